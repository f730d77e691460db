"""Types that a model or a loss function refuses."""

from collections.abc import Iterator

import numpy as np

from ...errors import quoted
from ...items import classes_of
from ..epochs import Run
from ..findings import Issue, Kind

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

_MOST_UNNAMED_CLASSES = 20  # more whole numbers than this may well be ages or counts


def check(run: Run) -> Iterator[Issue]:
    doubles = sum(dtype == np.float64 for dtype in run.first.dtypes)
    yield Issue(FLOAT64, f"of {len(run.first.dtypes):,}", weight=doubles)
    yield from _text_labels(run)
    yield from _float_labels(run)


def _text_labels(run: Run) -> Iterator[Issue]:
    texts = [text for batch in run.first.text_labels for text in batch]
    # Classes repeat. File names and captions, which rightly stay text, do not.
    if texts and len(set(texts)) <= len(texts) / 2 and not run.is_endless:
        yield Issue(TEXT_LABELS, f"such as {quoted(texts[0])}", weight=len(run.first.text_labels))


def _float_labels(run: Run) -> Iterator[Issue]:
    batches = [labels for labels in run.first.labels if labels.dtype.kind == "f"]
    if not batches or any(labels.ndim > 1 for labels in batches):
        return
    values, counts = np.unique(np.concatenate(batches), return_counts=True)
    # Regression and yes-or-no targets are rightly floats; class numbers count up from 0.
    is_counting = len(values) > 2 and values[0] == 0 and values[-1] < 2 * len(values)
    if not is_counting or not np.array_equal(values, values.round()):
        return
    is_few_and_even = len(values) <= _MOST_UNNAMED_CLASSES and counts.min() >= counts.max() / 3
    if is_few_and_even or _names_classes(run):
        text = f"they are {batches[0].dtype}, 0 to {values[-1]:.0f}"
        yield Issue(FLOAT_LABELS, text, weight=len(batches))


def _names_classes(run: Run) -> bool:
    dataset = getattr(run.loader, "dataset", None)
    return hasattr(dataset, "__len__") and classes_of(dataset) is not None
