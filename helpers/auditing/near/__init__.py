"""Finding near copies in grey thumbnails, with no model.

``search`` proposes a few pairs for each image from coarse sketches. ``aligning`` lays the two
images of a pair over each other, and ``judging`` decides from their fine detail, or leaves the pair
to ``second_look``. docs/audit.md has the sets on which the thresholds were chosen and measured.
"""
