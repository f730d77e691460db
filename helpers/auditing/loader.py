"""The audit of a loader: run two epochs, and then every check."""

from collections.abc import Iterable
from typing import Any

from torch.utils import data

from ..errors import DataError
from .epochs import Run, has_indices, run_epoch, with_batches
from .findings import Example, collect
from .loader_checks import CHECKS
from .report import Report


def audit_loader(loader: Iterable[Any], *, train: bool = True) -> Report:
    """Run two epochs of a loader, and look for faults in its order, randomness and values.

    Args:
        loader: A DataLoader, or anything else that yields batches: tuples that start with the
            images and the labels, dicts, or bare tensors.
        train: ``False`` for validation and test loaders, which must give every sample once and
            unchanged, and need not shuffle.

    Returns:
        A report like that of ``audit``.
    """
    if isinstance(loader, data.Dataset) and not isinstance(loader, data.IterableDataset):
        raise TypeError("audit_loader takes a loader. For a dataset, use audit.")
    watched: Any = loader
    if has_indices(loader):
        watched = with_batches(loader, watched.batch_sampler)
    first, second = run_epoch(watched), run_epoch(watched)
    if not first.digests:
        raise DataError("The loader gave no batch. Check its dataset's length, and drop_last.")

    run = Run(loader, first, second, train)
    examples: list[Example] = []
    for module in CHECKS:
        examples += module.check(run)
    findings, notes = collect(examples, [kind for module in CHECKS for kind in module.KINDS])
    scope = f"2 epochs of {len(first.digests):,} samples in {len(first.batch_sizes):,} batches"
    return Report(findings, notes, scope)
