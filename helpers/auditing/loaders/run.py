"""Copy a loader, run two epochs of the copy, and then run every check."""

import itertools
from collections.abc import Iterable
from typing import Any

from torch.utils.data import Dataset, IterableDataset

from ...errors import DataError, counted
from ..findings import Issue, collect
from ..report import Report
from . import coverage, dtypes, likeness, order, randomness, values
from .copying import copy_of, generators_restored
from .epochs import Run, run_epoch, watched

CHECKS = [coverage, randomness, values, likeness, dtypes, order]  # in the order of the report
KINDS = [kind for module in CHECKS for kind in module.KINDS]


def audit_loader(
    loader: Iterable[Any], *, train: bool = True, like: Iterable[Any] | None = None
) -> Report:
    """Run two epochs of a loader, and look for faults in its order, randomness and values.

    It runs a copy, and puts the random generators back afterwards, so a seeded run is the same with
    and without the audit. The report says if something could not be copied.

    Args:
        loader: A DataLoader, or anything else that yields batches: tuples that start with the
            images and the labels, dicts, or bare tensors.
        train: ``False`` for validation and test loaders, which must give every sample once and
            unchanged, and need not shuffle.
        like: The training loader, whose scale and order of colours this one must share.

    Returns:
        A report like that of ``audit``.
    """
    if _is_no_loader(loader):
        raise TypeError("audit_loader takes a loader. For a dataset, use audit.")
    if _is_no_loader(like):
        raise TypeError("like= takes the training loader, such as like=train_loader.")

    remarks: list[str] = []
    if isinstance(loader, itertools.cycle):
        remarks.append("itertools.cycle keeps its first epoch in memory, and replays it unchanged.")
    issues: list[Issue] = []
    with generators_restored([loader, like]):
        training = None
        if like is not None:
            training = run_epoch(copy_of(like, remarks))
            if not training.digests:
                raise DataError("The loader given as like= gave no batch. Check its dataset.")
            remarks.append(f"Compared with {counted(len(training.digests), 'sample')} of like=.")

        loader = copy_of(loader, remarks)
        recording = watched(loader)
        first = run_epoch(recording)
        if not first.digests:
            raise DataError("The loader gave no batch. Check its dataset's length, and drop_last.")
        run = Run(loader, first, run_epoch(recording), train, training)
        for module in CHECKS:
            issues += module.check(run)

    findings, notes = collect(issues, KINDS)
    scope = f"2 epochs of {len(first.digests):,} samples in {len(first.batches):,} batches"
    return Report(findings, notes, scope, _remarks=remarks)


def _is_no_loader(value: Any) -> bool:
    return isinstance(value, Dataset | str | int) and not isinstance(value, IterableDataset)
