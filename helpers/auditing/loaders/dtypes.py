"""Types that a model or a loss function refuses."""

from collections.abc import Iterator, Sized

import numpy as np

from ...fast.wrappers import classes_of
from ..findings import Issue, Kind
from .epochs import Run

FLOAT64 = Kind(
    "float64",
    "Batches whose inputs are float64",
    advice="A model's weights are float32. Convert with .float(), or .astype('float32') in NumPy.",
    lesson="04",
)
TEXT_LABELS = Kind(
    "text-labels",
    "Batches whose class labels are text",
    advice="Number the classes with one mapping for every split, and return the number.",
    lesson="04",
)
FLOAT_LABELS = Kind(
    "float-labels",
    "Batches whose class labels are floats",
    advice="Return each label as an int. If they are amounts to predict, and not classes, give "
    "each the shape (1,), as the model's output has.",
    lesson="04",
)
KINDS = [FLOAT64, TEXT_LABELS, FLOAT_LABELS]

_MOST_UNNAMED_CLASSES = 20


def check(run: Run) -> Iterator[Issue]:
    epoch = run.first
    doubles = sum(batch.dtype == np.float64 for batch in epoch.batches)
    yield Issue(FLOAT64, f"of {len(epoch.batches):,}", weight=doubles)
    if not epoch.labels:
        return

    labels = np.concatenate(epoch.labels, axis=None)
    values = set(labels.tolist())
    if isinstance(labels[0], str):
        # Classes repeat. File names and captions, which rightly stay text, do not.
        if len(values) <= len(labels) / 2 and not run.is_endless:
            yield Issue(TEXT_LABELS, f"such as '{labels[0]:.80}'", weight=len(epoch.labels))
    elif labels.dtype.kind == "f" and epoch.labels[0].ndim == 1:
        classes = classes_of(run.dataset) if isinstance(run.dataset, Sized) else None
        count = min(len(values), _MOST_UNNAMED_CLASSES) if classes is None else len(classes)
        if len(values) > 2 and values <= set(range(count)):  # yes-or-no targets are rightly floats
            text = f"they are {labels.dtype}, 0 to {count - 1}"
            yield Issue(FLOAT_LABELS, text, weight=len(epoch.labels))
