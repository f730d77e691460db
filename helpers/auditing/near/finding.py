"""From the thumbnails of some splits to their near copies."""

from collections.abc import Iterator, Sequence

import numpy as np
from tqdm import tqdm

from .judging import Twins, twins_among
from .search import Search

_QUIET_SECONDS = 5


def near_copies(
    thumbnails: np.ndarray, sizes: np.ndarray, splits: Sequence[range]
) -> Iterator[Twins]:
    """Yield twins. Each split is searched by itself, so that a burst in one hides no leak."""
    search = Search(thumbnails)
    jobs = [(later, earlier) for n, later in enumerate(splits) for earlier in splits[: n + 1]]
    total = sum(len(later) for later, earlier in jobs if earlier)
    with tqdm(total=total, desc="Near copies", unit="image", delay=_QUIET_SECONDS) as bar:
        for later, earlier in jobs:
            for pairs in search.proposals(later, earlier):
                yield from twins_among(pairs, search, thumbnails, sizes)
                bar.update(pairs.images_searched)
