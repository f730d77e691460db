"""Whether an epoch has each sample once."""

from collections import Counter
from collections.abc import Iterator, Sized
from itertools import islice
from typing import Any

from torch.utils import data

from ...errors import first_few
from ..epochs import Epoch, Run, run_epoch
from ..findings import Issue, Kind

MISSED = Kind(
    "missed-samples",
    "Samples left out of an epoch",
    advice="Check the sampler and drop_last, and start again in __iter__. To use only a part of a "
    "dataset, make a Subset.",
    lesson="11",
)
REPEATED = Kind(
    "repeated-samples",
    "Repeats within an epoch",
    advice="Do not fill up the last batch or draw with replacement, and give each worker of an "
    "IterableDataset its own share.",
    lesson="11",
)
SAMPLING = Kind(
    "sampling", "Samples that this rank, sampler or drop_last leaves out of an epoch by design"
)
CUT_SHORT = Kind("cut-short", "Samples after which the audit stopped each epoch")
KINDS = [MISSED, REPEATED, SAMPLING, CUT_SHORT]

_TOO_MANY_COPIES = 0.2  # a smaller share of the samples may be true duplicates in the data


def check(run: Run) -> Iterator[Issue]:
    if run.is_endless:
        yield from _repeats_between_workers(run)
    elif run.first.indices is None:
        expected = _expected_count(run.loader)
        yield from _repeats_by_content(run.first, expected)
        yield from _missed_by_count(run, expected)
    else:
        yield from _by_index(run)
    if not run.first.is_whole:
        text = "missed samples were not looked for"
        if run.is_endless:
            text = "it may be endless, so missed and repeated samples and order were not looked at"
        yield Issue(CUT_SHORT, text, weight=len(run.first.digests))


def _by_index(run: Run) -> Iterator[Issue]:
    loader, first = run.loader, run.first
    sampler = getattr(loader.batch_sampler, "sampler", loader.batch_sampler)
    wanted: Any = []
    if isinstance(sampler, data.SubsetRandomSampler):
        wanted = [int(index) for index in sampler.indices]
    elif isinstance(loader.dataset, Sized):
        wanted = range(len(loader.dataset))
    counts = min(Counter(first.indices), Counter(run.second.indices), key=len)  # the worse epoch
    missed = []
    if first.is_whole and all(isinstance(index, int) for index in counts):
        missed = [index for index in wanted if index not in counts]

    if len(counts) >= 10 and len(set(first.digests)) == 1 and not first.flat:
        yield Issue(REPEATED, "every index gives the same image", weight=len(first.digests) - 1)
        return
    is_weighted = isinstance(sampler, data.WeightedRandomSampler)
    if is_weighted and len(sampler.weights) != len(wanted):
        weights = f"{len(sampler.weights):,} weights for {len(wanted):,} samples"
        text = f"the sampler has {weights}; it needs one for each"
        yield Issue(MISSED, text, weight=len(missed))
        return
    if is_weighted and run.is_training:
        text = "a WeightedRandomSampler draws some samples in place of others"
        yield Issue(SAMPLING, text, weight=len(missed))
        return

    is_meant = getattr(sampler, "num_replicas", 1) > 1 or _is_drop_last(run, len(missed))
    yield Issue(SAMPLING if is_meant else MISSED, f"items {first_few(missed)}", weight=len(missed))
    repeated = [index for index, count in counts.items() if count > 1]
    yield Issue(REPEATED, f"items {first_few(repeated)}", weight=counts.total() - len(counts))


def _repeats_between_workers(run: Run) -> Iterator[Issue]:
    """Workers take turns, so if each runs the same stream, the first few batches are equal."""
    workers = getattr(run.loader, "num_workers", 0)
    first, *others = islice(run.first.digests_by_batch(), max(workers, 1))
    if len(set(first) - run.first.flat) > 1 and others and all(first == other for other in others):
        repeats = len(run.first.digests) * len(others) // workers
        yield Issue(REPEATED, "every worker gives the same samples", weight=repeats)


def _expected_count(loader: Any) -> int | None:
    """Return the length of an epoch, if the dataset knows it or one process alone can show it."""
    dataset = getattr(loader, "dataset", None)
    if isinstance(dataset, Sized) and getattr(loader, "batch_size", 1) is not None:
        return len(dataset)
    if isinstance(dataset, data.IterableDataset) and getattr(loader, "num_workers", 0) > 1:
        alone = data.DataLoader(dataset, loader.batch_size, collate_fn=loader.collate_fn)
        try:
            return len(run_epoch(alone).digests)
        except (AttributeError, TypeError):  # it asks get_worker_info() for its share, as it should
            return None
    return None


def _repeats_by_content(epoch: Epoch, expected: int | None) -> Iterator[Issue]:
    """With no indices, go by counts and pixels."""
    seen = len(epoch.digests)
    telling = [digest for digest in epoch.digests if digest not in epoch.flat]
    copies = len(telling) - len(set(telling))
    are_tokens = not epoch.has_images and epoch.dtypes[0].kind != "f"  # short ones often recur
    wrapped = 0  # how many samples at the end repeat the start, as in a last batch that was filled
    for count in range(1, min(epoch.batch_sizes[-1], len(telling))):
        if telling[-count:] == telling[:count]:
            wrapped = count
    if expected is not None and seen > expected:
        yield Issue(REPEATED, f"{seen:,} samples came from {expected:,}", weight=seen - expected)
    elif wrapped and expected is None:
        yield Issue(REPEATED, "the epoch ends with the samples that began it", weight=wrapped)
    elif copies > len(telling) * _TOO_MANY_COPIES and not are_tokens:
        yield Issue(REPEATED, "their pixels are identical; audit the dataset too", weight=copies)


def _missed_by_count(run: Run, expected: int | None) -> Iterator[Issue]:
    first, second = len(run.first.digests), len(run.second.digests)
    if expected is None:
        expected = max(first, second)
    missed = max(expected - min(first, second), 0)
    is_meant = getattr(run.loader, "world_size", 1) > 1 or _is_drop_last(run, missed)
    text = f"the epochs had {first:,} and {second:,} samples, of {expected:,}"
    yield Issue(SAMPLING if is_meant else MISSED, text, weight=missed)


def _is_drop_last(run: Run, missed: int) -> bool:
    """Say whether dropping the last batch, which is right in training, explains what is missed."""
    holders = (run.loader, getattr(run.loader, "batch_sampler", None))
    drops = any(getattr(holder, "drop_last", False) for holder in holders)
    last_batches = 1
    if run.first.indices is None:  # each worker of a stream has a last batch of its own
        last_batches = max(getattr(run.loader, "num_workers", 0), 1)
    return run.is_training and drops and missed < max(run.first.batch_sizes) * last_batches
