"""The checks on data, in the order of the report.

Each module has ``KINDS``, and ``check(splits)``, which yields an ``Issue`` for each case.
"""

from . import (
    appearance,
    balance,
    class_mapping,
    copies,
    files,
    labels,
    near_copies,
    odd_labels,
    passed_over,
)

CHECKS = [
    files,
    labels,
    class_mapping,
    copies,
    near_copies,
    odd_labels,
    balance,
    passed_over,
    appearance,
]
