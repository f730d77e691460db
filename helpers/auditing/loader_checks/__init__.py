"""The checks on a loader, in the order of the report. Unlike those on data, they need torch.

Each module has ``KINDS``, and ``check(run)``, which yields an ``Example`` for each case. One whose
weight is 0 is no case.
"""

from . import coverage, float_labels, one_class_batches, order, randomness, values

CHECKS = [coverage, randomness, values, float_labels, order, one_class_batches]
