"""The checks on a loader, in the order of the report. Unlike those on data, they need torch.

Each module has ``KINDS``, and ``check(run)``, which yields an ``Issue`` for each case. One whose
weight is 0 is no case.
"""

from . import (
    batch_of_one,
    blanks,
    clipping,
    coverage,
    dtypes,
    likeness,
    one_class_batches,
    order,
    randomness,
    stored_data,
    values,
)

CHECKS = [
    coverage,
    stored_data,
    randomness,
    values,
    clipping,
    blanks,
    likeness,
    dtypes,
    order,
    one_class_batches,
    batch_of_one,
]
