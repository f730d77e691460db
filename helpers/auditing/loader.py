"""The audit of a loader: run two epochs and then every check, and put everything back."""

import itertools
from collections.abc import Iterable
from typing import Any

from torch.utils import data

from ..errors import DataError, counted
from .epochs import Epoch, Run, has_indices, run_epoch, with_batches
from .findings import Issue, collect
from .loader_checks import CHECKS
from .report import Report
from .snapshot import Snapshot


def audit_loader(
    loader: Iterable[Any], *, train: bool = True, like: Iterable[Any] | None = None
) -> Report:
    """Run two epochs of a loader, and look for faults in its order, randomness and values.

    Random generators, epoch counters and stored data are put back afterwards, so a seeded run is
    the same with and without the audit. The report says if something could not be put back.

    Args:
        loader: A DataLoader, or anything else that yields batches: tuples that start with the
            images and the labels, dicts, or bare tensors.
        train: ``False`` for validation and test loaders, which must give every sample once and
            unchanged, and need not shuffle.
        like: The training loader, whose scale and order of colours this one must share.

    Returns:
        A report like that of ``audit``.
    """
    _refuse_if_no_loader(loader, "audit_loader takes a loader. For a dataset, use audit.")
    if like is not None:
        _refuse_if_no_loader(like, "like= takes the training loader, such as like=train_loader.")
    before = Snapshot([loader, like])
    try:
        _set_workers_aside(before)
        reference = None if like is None else _epoch_of_like(like)
        watched: Any = loader
        if has_indices(loader):
            watched = with_batches(loader, watched.batch_sampler)
        first = run_epoch(watched)
        if not first.digests:
            raise DataError("The loader gave no batch. Check its dataset's length, and drop_last.")
        run = Run(loader, first, run_epoch(watched), train, reference, before)
        examples: list[Issue] = []
        for module in CHECKS:
            examples += module.check(run)
    finally:
        before.restore()

    findings, notes = collect(examples, [kind for module in CHECKS for kind in module.KINDS])
    samples, batches = len(first.digests), len(first.batch_sizes)
    scope = f"2 epochs of {samples:,} samples in {batches:,} batches"
    return Report(findings, notes, scope, _remarks=_remarks(run))


def _refuse_if_no_loader(loader: Any, message: str) -> None:
    is_dataset = isinstance(loader, data.Dataset) and not isinstance(loader, data.IterableDataset)
    if is_dataset or isinstance(loader, str | int):
        raise TypeError(message)


def _set_workers_aside(before: Snapshot) -> None:
    """What a running worker has drawn cannot be put back, so make each loader start new ones."""
    for loader in before.data_loaders:
        vars(loader)["_iterator"] = None


def _epoch_of_like(like: Iterable[Any]) -> Epoch:
    epoch = run_epoch(like)
    if not epoch.digests:
        raise DataError("The loader given as like= gave no batch. Check its dataset's length.")
    return epoch


def _remarks(run: Run) -> list[str]:
    """Say what was compared, and where the loader is not as it was found."""
    remarks = []
    if run.like is not None:
        remarks.append(f"Compared with {counted(len(run.like.digests), 'sample')} of like=.")
    if any(loader.persistent_workers for loader in run.before.data_loaders):
        remarks.append(
            "The state of persistent workers cannot be restored, so the audit started its own."
        )
    if run.before.iterators:
        remarks.append(
            "Not restored: a one-shot iterator, which the audit may have advanced or used up. "
            "Make it again before you train."
        )
    if any(isinstance(iterator, itertools.cycle) for iterator in run.before.iterators):
        remarks.append("itertools.cycle keeps its first epoch in memory, and replays it unchanged.")
    if run.before.has_lost_data():
        remarks.append("Not restored: stored data that was too large to copy. Load it again.")
    return remarks
