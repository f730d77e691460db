"""Laying a window of one thumbnail over another, and bringing out the fine detail of both."""

from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np

from .windows import SIDE, WHOLE, Span, sampling, softened, window

_MARGIN = 3  # pixels that are left out at each edge, so that there is room for a shift
_POINTS = SIDE - 2 * _MARGIN
_SHARP, _BLURRED = 0.6, 1.4  # fine detail is the difference between these two blurs

# Every zoom and shift that keeps the window on the thumbnail, give or take half a pixel.
_SPANS = [
    Span(zoom, shift)
    for zoom, shift in product(np.linspace(0.64, 1.12, 13), np.linspace(-5, 5, 21))
    if zoom * _POINTS / 2 + abs(shift) < SIDE / 2 + 0.6
]


@cache
def _samplings(blur: float) -> np.ndarray:
    return np.stack([sampling(_POINTS, blur, span, _MARGIN) for span in _SPANS])


@cache
def _squared_samplings() -> np.ndarray:
    squared: np.ndarray = _samplings(_SHARP).mT @ _samplings(_SHARP)
    return squared


@cache
def _number_of(span: Span) -> int:
    return int(np.abs(np.subtract(_SPANS, span)).sum(axis=1).argmin())


def aligned_detail(
    wide: np.ndarray, narrow: np.ndarray, guesses: Sequence[Span]
) -> tuple[np.ndarray, np.ndarray, list[tuple[Span, Span]]]:
    """Return the detail of each ``wide`` image's best window, its ``narrow`` one's, and the window.

    The best span down is found for the guessed span across, then the other way round, and then
    both once more.
    """
    whole = _number_of(WHOLE)
    middle = _samplings(_SHARP)[whole]
    source, target = _edges(wide), window(_edges(narrow), middle, middle)
    turned_source, turned_target = source.mT.copy(), target.mT.copy()
    across = np.array([_number_of(guess) for guess in guesses])
    for _ in range(2):
        down = _best_spans(turned_source, target, across)
        across = _best_spans(source, turned_target, down)
    windows = [(_SPANS[one], _SPANS[other]) for one, other in zip(down, across, strict=True)]
    return _detail(wide, down, across), _detail(narrow, whole, whole), windows


def _edges(images: np.ndarray) -> np.ndarray:
    sharp, blurred = sampling(SIDE, _SHARP), sampling(SIDE, 2.5)
    return softened(window(images, sharp, sharp) - window(images, blurred, blurred))


def _best_spans(source: np.ndarray, target: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Sample the source's rows by the known spans, and choose the best span of its columns.

    For a sampling matrix S, the product of ``rows @ S.T`` with the target, and its squared length,
    are both sums over the entries of S or ``S.T @ S``. So one product tries every span at once.
    """
    samplings = _samplings(_SHARP)
    rows = samplings[known] @ source
    products = _flat(target @ rows) @ _flat(samplings).T
    squared_lengths = _flat(rows.mT.copy() @ rows) @ _flat(_squared_samplings()).T
    best: np.ndarray = (products / np.sqrt(np.abs(squared_lengths) + 1e-6)).argmax(axis=1)
    return best


def _flat(matrices: np.ndarray) -> np.ndarray:
    return matrices.reshape(len(matrices), -1)


def _detail(images: np.ndarray, down: np.ndarray | int, across: np.ndarray | int) -> np.ndarray:
    """Return fine detail, with faint texture made about as strong as an outline.

    Two birds against the sky share an outline. Only two copies share the faint texture too.
    """
    sharp, blurred = _samplings(_SHARP), _samplings(_BLURRED)
    detail = window(images, sharp[down], sharp[across])
    detail -= window(images, blurred[down], blurred[across])
    energy = detail**2
    nearby = sampling(SIDE, 2)[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    floor = 0.05 * energy.mean(axis=(1, 2), keepdims=True) + 1e-3  # or plain ground would be noise
    evened: np.ndarray = detail / np.sqrt(window(energy, nearby, nearby) + floor)
    return evened
