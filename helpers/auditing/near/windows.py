"""Cropping, resizing and blurring a stack of thumbnails, all as one matrix product.

Each row of a sampling matrix holds the weights of a blur round one point. With one matrix for each
axis, ``down @ image @ across.T`` is a window of the image, blurred and resized.
"""

from typing import NamedTuple

import numpy as np

SIDE = 32  # of a thumbnail, in pixels


class Span(NamedTuple):
    """A part of one axis: its length as a fraction of the whole, and its shift in pixels."""

    zoom: float = 1.0
    shift: float = 0.0


WHOLE = Span()


def sampling(points: int, blur: float, span: Span = WHOLE, margin: int = 0) -> np.ndarray:
    """Return the ``points x SIDE`` matrix that samples a span, less a margin at each end."""
    from_middle = ((np.arange(points) + 0.5) / points - 0.5) * (SIDE - 2 * margin)
    centres = SIDE / 2 + span.shift + span.zoom * from_middle
    distances = centres[:, None] - (np.arange(SIDE) + 0.5)
    weights = np.exp(-0.5 * (distances / (blur * span.zoom)) ** 2)
    weights[weights < 1e-4] = 0  # a CPU multiplies very small floats many times more slowly
    matrix: np.ndarray = weights / weights.sum(axis=1, keepdims=True)
    return matrix.astype(np.float32)


def window(images: np.ndarray, down: np.ndarray, across: np.ndarray) -> np.ndarray:
    sampled: np.ndarray = down @ images @ np.ascontiguousarray(across.mT)
    return sampled


def softened(contrasts: np.ndarray) -> np.ndarray:
    """Take a square root, so that one strong edge does not outweigh all the rest."""
    soft: np.ndarray = np.copysign(np.sqrt(np.abs(contrasts)), contrasts)
    return soft


def unit_vectors(images: np.ndarray) -> np.ndarray:
    """Flatten each image to length 1. The product of two such vectors is their similarity."""
    vectors = images.reshape(len(images), -1)
    units: np.ndarray = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)
    return units
