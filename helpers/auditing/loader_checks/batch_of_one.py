"""A last training batch of one sample."""

from collections.abc import Iterator

from ..epochs import Run
from ..findings import Issue, Kind

BATCH_OF_ONE = Kind("batch-of-one", "Training batches that hold one sample")
KINDS = [BATCH_OF_ONE]


def check(run: Run) -> Iterator[Issue]:
    sizes = run.first.batch_sizes
    if run.is_training and max(sizes) > 1:
        text = "batch normalisation may refuse such a batch; drop_last=True leaves it out"
        yield Issue(BATCH_OF_ONE, text, weight=sizes.count(1))
