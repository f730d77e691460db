"""Deciding which proposed pairs show one picture.

Two handwritten 1s agree more closely than a photo and its own JPEG do. So the simpler an image is,
the more closely a copy of it has to agree. A doubtful pair gets a second look if it is large
enough. If not, it must agree more closely the more images look like it.
"""

from typing import NamedTuple

import numpy as np
from PIL import Image

from .aligning import aligned_detail
from .search import Proposals, Search, View
from .second_look import LEAST_SIDE
from .windows import SIDE, unit_vectors

# The agreement that is needed: points to draw straight lines between.
_NEEDED_BY_ENTROPY = {0.8: 0.99, 1.4: 0.96, 2.0: 0.87, 2.6: 0.78}
_NEEDED_BY_EFFECTIVE_RANK = {1.1: 1.01, 1.5: 0.985, 3.0: 0.9, 5.0: 0.78}
_NEEDED_BY_CROWD = {0.6: 0.78, 0.9: 0.96, 0.96: 0.997}
_LEAST_AGREEMENT, _BEYOND_DOUBT = 0.78, 0.96

_NOISE = 0.2  # of an image's contrast: frames of one scene differ by less
_NOT_INK = 2.0  # bits of entropy
_PLAIN_GROUND = 2.5  # bits of entropy
_FEW, _CROWD = 10, 80  # images; a burst of fewer than 80 is not taken for a crowd
_MOST_IMAGES_TO_POLL = 20_000


class NearDuplicate(NamedTuple):
    later: int
    earlier: int
    agreement: float
    doubt: View | None  # how to line the two up, if they need a second look


def near_duplicates_among(
    pairs: Proposals, search: Search, thumbnails: np.ndarray, sizes: np.ndarray
) -> list[NearDuplicate]:
    """Judge the pairs. ``sizes`` has each image's width and height."""
    if len(pairs.later) == 0:
        return []
    views = [search.views[number] for number in pairs.views]
    crops_earlier = np.array([view.crops_earlier for view in views])
    is_mirrored = np.array([view.is_mirrored for view in views])
    wide_ones = np.where(crops_earlier, pairs.earlier, pairs.later)
    narrow_ones = np.where(crops_earlier, pairs.later, pairs.earlier)

    smaller = np.minimum(sizes[wide_ones], sizes[narrow_ones])
    wide = _no_sharper_than(smaller, thumbnails[wide_ones], sizes[wide_ones])
    narrow = _no_sharper_than(smaller, thumbnails[narrow_ones], sizes[narrow_ones])
    frames = _differ_by_noise(wide, narrow)
    wide[is_mirrored] = wide[is_mirrored, :, ::-1]
    wide_detail, detail, windows = aligned_detail(wide, narrow, [view.across for view in views])
    agreement = (unit_vectors(wide_detail) * unit_vectors(detail)).sum(axis=1)

    # The other measures are dearer, so they are taken only of the pairs that could pass.
    hopeful = np.flatnonzero(agreement > _LEAST_AGREEMENT)
    effective_rank = _effective_rank(detail[hopeful])
    entropy = np.maximum(_entropy(wide[hopeful]), _entropy(narrow[hopeful]))
    needed = np.maximum(
        _needed(effective_rank, _NEEDED_BY_EFFECTIVE_RANK), _needed(entropy, _NEEDED_BY_ENTROPY)
    )
    passes = agreement[hopeful] > needed
    left, entropy = hopeful[passes], entropy[passes]
    is_large = smaller[left].min(axis=1) >= LEAST_SIDE
    in_crowd = _needed_in_crowd(search.whole[narrow_ones[left]], search.whole, entropy)
    is_certain = agreement[left] > np.maximum(in_crowd, _BEYOND_DOUBT * is_large)

    doubts: dict[int, View | None] = {}
    for index in left[is_large]:
        down, across = windows[index]
        doubts[index] = views[index]._replace(down=down, across=across)
    doubts |= dict.fromkeys(frames, View()) | dict.fromkeys(left[is_certain], None)
    return [
        NearDuplicate(int(pairs.later[index]), int(pairs.earlier[index]), agreement[index], doubt)
        for index, doubt in doubts.items()
    ]


def _differ_by_noise(images: np.ndarray, others: np.ndarray) -> list[int]:
    """Find the pairs that are nearly equal as they lie. Their fine detail may be all noise."""
    close = np.flatnonzero((images - others).std(axis=(1, 2)) < _NOISE * images.std(axis=(1, 2)))
    return list(close[_entropy(images[close]) > _NOT_INK])


def _needed(values: np.ndarray, points: dict[float, float]) -> np.ndarray:
    needed: np.ndarray = np.interp(values, list(points), list(points.values()))
    return needed


def _no_sharper_than(limits: np.ndarray, thumbnails: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Take away the detail that a very small copy has lost, so that the two can be compared."""
    images = thumbnails.astype(np.float32)
    for index in np.flatnonzero((np.minimum(sizes, SIDE) > limits).any(axis=1)):
        small = Image.fromarray(thumbnails[index]).resize(np.minimum(limits[index], SIDE).tolist())
        images[index] = np.asarray(small.resize((SIDE, SIDE)))
    return images


def _entropy(images: np.ndarray) -> np.ndarray:
    """Return the entropy of ten grey levels: about 1 for ink on paper, and 3 for a photo."""
    pixels = images.reshape(-1, SIDE * SIDE)
    darkest, lightest = pixels.min(axis=1, keepdims=True), pixels.max(axis=1, keepdims=True)
    levels = ((pixels - darkest) / (lightest - darkest + 1) * 10).astype(np.uint8)
    fractions = np.stack([(levels == level).mean(axis=1) for level in range(10)], axis=1)
    bits: np.ndarray = -(fractions * np.log2(fractions + 1e-9)).sum(axis=1)
    return bits


def _effective_rank(detail: np.ndarray) -> np.ndarray:
    """Return how many different rows there are, in effect: 1 for stripes, and 7 for a photo."""
    row_products = detail @ detail.mT
    energy = np.trace(row_products, axis1=1, axis2=2)
    ranks: np.ndarray = energy**2 / (row_products**2).sum(axis=(1, 2))
    return ranks


def _needed_in_crowd(sketches: np.ndarray, everyone: np.ndarray, entropy: np.ndarray) -> np.ndarray:
    """Return the agreement that is needed, going by how many other images look like each."""
    polled = everyone[:: len(everyone) // _MOST_IMAGES_TO_POLL + 1]
    similarities = sketches @ polled.T
    needed = _needed(_reached_by(_CROWD, similarities), _NEEDED_BY_CROWD)
    # On plain ground, as in a shop's catalogue, a few look-alikes are already a reason for doubt.
    among_few = _needed(_reached_by(_FEW, similarities), _NEEDED_BY_CROWD)
    among_few = np.minimum(among_few, _BEYOND_DOUBT)
    return np.where(entropy < _PLAIN_GROUND, np.maximum(needed, among_few), needed)


def _reached_by(count: int, similarities: np.ndarray) -> np.ndarray:
    """Return the similarity that so many images of each row reach."""
    if similarities.shape[1] <= count:
        return np.zeros(len(similarities))
    return np.partition(similarities, -count, axis=1)[:, -count]
