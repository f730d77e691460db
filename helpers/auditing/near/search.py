"""Proposing pairs: for each image, the few earlier ones whose coarse sketches are most alike."""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from .windows import WHOLE, Span, sampling, softened, unit_vectors, window

# Every image is compared with every other in every view, so a large set gets fewer views.
MOST_IMAGES_FOR_ALL_VIEWS = 8_000

_POINTS = 10  # of a sketch, along each side
_MIDDLE = Span(zoom=0.8)
_SPANS = [WHOLE, _MIDDLE, Span(zoom=0.78, shift=-3.3), Span(zoom=0.78, shift=3.3)]
_PROPOSALS = 3  # for each image
_LEAST_SIMILARITY = 0.55
IMAGES_AT_ONCE, _MOST_IN_A_TILE = 256, 1024  # so that their similarities stay in the CPU's cache

# Judging a pair costs far more than proposing it. In a large set, that is kept for the pairs
# that are well ahead of the twelfth best.
_RIVALS, _LEAD_OVER_RIVAL, _SIMILAR_ENOUGH = 12, 0.06, 0.85


class View(NamedTuple):
    """A way to compare a pair: a window of one image, perhaps mirrored, with all of the other."""

    down: Span = WHOLE
    across: Span = WHOLE
    is_mirrored: bool = False
    crops_earlier: bool = False  # which of the two has the window


class Proposals(NamedTuple):
    """Pairs of images, by their positions, and the number of the view that brought each up."""

    later: np.ndarray
    earlier: np.ndarray
    views: np.ndarray


class Search:
    def __init__(self, thumbnails: np.ndarray) -> None:
        self._is_large = len(thumbnails) > MOST_IMAGES_FOR_ALL_VIEWS
        self.views = _views(self._is_large)
        self.whole = _sketches(thumbnails, View())
        of_window = cache(lambda view: _sketches(thumbnails, view))
        self._sides = []  # for each view, the sketches for the later and for the earlier image
        for view in self.views:
            windows = of_window(view._replace(crops_earlier=False))
            if view.crops_earlier:
                self._sides.append((self.whole, windows))
            else:
                self._sides.append((windows, self.whole))

    def proposals(self, rows: slice, references: range) -> Proposals:
        """Look among the references for each of these images, but only at those before it."""
        # A tile gives one winner in each view, so even a small set is cut into several.
        tile_size = min(max(len(references) // 4, 1), _MOST_IN_A_TILE)
        before = range(references.start, min(references.stop, rows.stop))
        winners = []
        for columns in pieces(before, tile_size):
            winners += self._winners(rows, columns)
        return self._best_of(winners, rows)

    def _winners(self, rows: slice, columns: slice) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return each row's best column and its similarity, in each view."""
        too_late = None
        if columns.stop > rows.start:
            too_late = np.less_equal.outer(np.r_[rows], np.r_[columns])
        winners = []
        for of_later, of_earlier in self._sides:
            similarities = of_later[rows] @ of_earlier[columns].T
            if too_late is not None:
                np.putmask(similarities, too_late, -1)
            best = similarities.argmax(axis=1)
            winners.append((columns.start + best, similarities[np.arange(len(best)), best]))
        return winners

    def _best_of(self, winners: list[tuple[np.ndarray, np.ndarray]], rows: slice) -> Proposals:
        positions = np.stack([position for position, _ in winners], axis=1)
        similarities = np.stack([similarity for _, similarity in winners], axis=1)
        order = np.argsort(-similarities, axis=1)
        ranked = np.take_along_axis(similarities, order, axis=1)
        best = ranked[:, :_PROPOSALS]
        is_proposed = best > _LEAST_SIMILARITY
        if self._is_large:
            rival = ranked[:, :_RIVALS][:, -1:]
            is_proposed &= best > rival + _LEAD_OVER_RIVAL
            is_proposed[:, 0] |= best[:, 0] > _SIMILAR_ENOUGH  # in a burst, none has a lead
        row, rank = np.nonzero(is_proposed)
        winner = order[row, rank]
        return Proposals(rows.start + row, positions[row, winner], winner % len(self.views))


def _views(is_large: bool) -> list[View]:
    if is_large:
        middle = View(_MIDDLE, _MIDDLE)
        return [View(), View(is_mirrored=True), middle, middle._replace(crops_earlier=True)]
    views = [View(), View(is_mirrored=True)]
    for down, across, is_mirrored in product(_SPANS, _SPANS, [False, True]):
        if (down, across) != (WHOLE, WHOLE):
            views.append(View(down, across, is_mirrored, crops_earlier=False))
            views.append(View(down, across, is_mirrored, crops_earlier=True))
    return views


def _sketches(thumbnails: np.ndarray, view: View) -> np.ndarray:
    """Reduce each image to where it is lighter or darker than its surroundings."""
    sharp = [sampling(_POINTS, 1.5, span, margin=2) for span in (view.down, view.across)]
    blurred = [sampling(_POINTS, 4, span, margin=2) for span in (view.down, view.across)]
    sketches = []
    for rows in pieces(range(len(thumbnails)), IMAGES_AT_ONCE):
        images = thumbnails[rows].astype(np.float32)
        if view.is_mirrored:
            images = images[:, :, ::-1].copy()
        contrasts = softened(window(images, *sharp) - window(images, *blurred))
        sketches.append(unit_vectors(contrasts - contrasts.mean(axis=(1, 2), keepdims=True)))
    return np.concatenate(sketches)


def pieces(positions: range, size: int) -> list[slice]:
    return [slice(start, min(start + size, positions.stop)) for start in positions[::size]]
