"""TensorLoader: decode once, keep uint8 on the device, and augment whole batches.

Start at ``loader``. ``reading`` gets the pixels, once ``transforms`` has found that they may be
frozen; ``crops`` holds and augments them; and ``normalizing`` makes the floats that a model gets.
"""
