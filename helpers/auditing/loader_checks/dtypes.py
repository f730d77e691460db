"""Class numbers that come as floats, which cross_entropy refuses."""

from collections.abc import Iterator

import numpy as np

from ..epochs import Run
from ..findings import Example, Kind

FLOAT_LABELS = Kind(
    "float-labels",
    "Batches whose class labels are floats",
    advice="Return each label as an int.",
    lesson="04",
)
KINDS = [FLOAT_LABELS]


def check(run: Run) -> Iterator[Example]:
    batches = [labels for labels in run.first.labels if labels.dtype.kind == "f"]
    if not batches:
        return
    values = np.unique(np.concatenate(batches))
    # Regression and yes-or-no targets are rightly floats; class numbers count up from 0.
    is_counting = len(values) > 2 and values[0] == 0 and values[-1] < 2 * len(values)
    if is_counting and np.array_equal(values, values.round()):
        text = f"they are {batches[0].dtype}, 0 to {values[-1]:.0f}"
        yield Example(FLOAT_LABELS, text, weight=len(batches))
