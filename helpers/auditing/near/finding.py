"""From the thumbnails of some splits to their near copies."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from ...fast.workers import stopping
from .judging import NearDuplicate, near_duplicates_among
from .search import IMAGES_AT_ONCE, Search, pieces

_QUIET_SECONDS = 5
_MOST_THREADS = 8  # each needs memory, and they take turns at the Python between the products


def near_copies(
    thumbnails: np.ndarray, sizes: np.ndarray, splits: Sequence[range]
) -> list[NearDuplicate]:
    """Search each split by itself, so that a burst in one hides no leak."""
    search = Search(thumbnails)
    jobs = []
    for number, later in enumerate(splits):
        for earlier in filter(None, splits[: number + 1]):
            jobs += [(rows, earlier) for rows in pieces(later, IMAGES_AT_ONCE)]

    def run(job: tuple[slice, range]) -> list[NearDuplicate]:
        return near_duplicates_among(search.proposals(*job), search, thumbnails, sizes)

    # Our threads share out all of the work. NumPy's own would share only the matrix products.
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    with threadpool_limits(1, "blas"), stopping(ThreadPoolExecutor(threads)) as pool:
        results = tqdm(pool.map(run, jobs), "Near copies", len(jobs), delay=_QUIET_SECONDS)
        return [pair for found in results for pair in found]
