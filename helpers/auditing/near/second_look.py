"""Looking at a doubtful pair again, at three times the size of a thumbnail.

Two hands that make one sign have the same thumbnail, but not the same creases.
"""

from functools import cache

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter1d, map_coordinates

from .search import View
from .windows import SIDE, window

LEAST_SIDE = 80  # in a smaller image, a JPEG's blocks can hide the finer detail
_SIDE, _MARGIN = 96, 9
_OFFSETS = np.arange(_MARGIN, _SIDE - _MARGIN) - (_SIDE - 1) / 2
_POINTS = np.stack(np.broadcast_arrays(_OFFSETS[:, None], _OFFSETS, 1.0))  # down, across and 1

# The correlation that is enough, for the detail at each blur, from coarse to fine. A smooth scene
# has nothing but noise in its fine detail, so coarse detail counts too, if it is nearly equal.
_ENOUGH = {4.0: 0.99, 1.5: 0.95, 0.5: 0.75}


def is_one_picture(later: Image.Image, earlier: Image.Image, view: View) -> bool:
    """Line two grey images up, starting from the view in which their thumbnails agreed."""
    size = min(later.width, earlier.width, _SIDE), min(later.height, earlier.height, _SIDE)
    wide, narrow = (
        np.asarray(image.resize(size, reducing_gap=2).resize((_SIDE, _SIDE)), np.float32)
        for image in ((earlier, later) if view.crops_earlier else (later, earlier))
    )
    if view.is_mirrored:
        wide = wide[:, ::-1]
    down, across, scale = view.down, view.across, _SIDE / SIDE
    warp = np.array([[down.zoom, 0, scale * down.shift], [0, across.zoom, scale * across.shift]])
    for blur, enough in _ENOUGH.items():
        target = _detail(narrow[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN], blur)
        for _ in range(2):
            places = np.tensordot(warp, _POINTS, 1) + (_SIDE - 1) / 2
            detail = _detail(map_coordinates(wide, places, order=1, mode="nearest"), blur)
            if np.vdot(detail, target) > enough:
                return True
            warp -= _misalignment(detail, target)
    return False


def _misalignment(detail: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Estimate the small warp between the two, by least squares (Lucas and Kanade's method)."""
    changes = [slope * point for slope in np.gradient(target) for point in _POINTS]
    basis = np.reshape([target, *changes], (7, -1))
    gain, *steps = np.linalg.lstsq(basis @ basis.T, basis @ detail.ravel())[0]
    return np.reshape(steps, (2, 3)) / max(float(gain), 0.5)


def _detail(image: np.ndarray, blur: float) -> np.ndarray:
    """Return what lies between a blur and one three times as wide, scaled to the length 1."""
    sharp, blurred = _blurring(blur), _blurring(3 * blur)
    detail = window(image, sharp, sharp) - window(image, blurred, blurred)
    unit: np.ndarray = detail / (np.linalg.norm(detail) + 1e-6)
    return unit


@cache
def _blurring(blur: float) -> np.ndarray:
    matrix: np.ndarray = gaussian_filter1d(np.eye(len(_OFFSETS), dtype=np.float32), blur, axis=0)
    return matrix
