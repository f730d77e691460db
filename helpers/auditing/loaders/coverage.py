"""Whether an epoch has each sample once."""

from collections import Counter
from collections.abc import Iterator, Sized
from contextlib import suppress
from typing import Any

from torch.utils import data

from ...errors import first_few
from ..findings import Issue, Kind
from .epochs import Run, run_epoch

MISSED = Kind(
    "missed-samples",
    "Samples left out of an epoch",
    advice="Check the sampler and drop_last, and start again in __iter__. To use only a part of a "
    "dataset, make a Subset.",
    lesson="20",
)
REPEATED = Kind(
    "repeated-samples",
    "Repeats within an epoch",
    advice="Do not fill up the last batch or draw with replacement, and give each worker of an "
    "IterableDataset its own share.",
    lesson="20",
)
SAMPLING = Kind(
    "sampling", "Samples that this rank, sampler or drop_last leaves out of an epoch by design"
)
CUT_SHORT = Kind("cut-short", "Samples after which the audit stopped each epoch")
KINDS = [MISSED, REPEATED, SAMPLING, CUT_SHORT]

_TOO_MANY_COPIES = 0.2  # a smaller fraction of the samples may be true duplicates in the data


def check(run: Run) -> Iterator[Issue]:
    if run.is_endless:
        yield from _between_workers(run)
    elif run.first.indices:
        yield from _by_index(run)
    else:
        yield from _by_count(run)
    if not run.first.is_whole:
        text = "missed samples were not looked for"
        if run.is_endless:
            text = "it may be endless, so missed and repeated samples and order were not looked at"
        yield Issue(CUT_SHORT, text, weight=len(run.first.digests))


def _between_workers(run: Run) -> Iterator[Issue]:
    """Workers take turns, so if each runs the same stream, the first few batches are equal."""
    first, *others = run.first.batches[: run.workers]
    if not first.blanks and all(first.digests == other.digests for other in others):
        repeats = len(run.first.digests) * len(others) // run.workers
        yield Issue(REPEATED, "every worker gives the same samples", weight=repeats)


def _by_index(run: Run) -> Iterator[Issue]:
    sampler: Any = getattr(run.loader.batch_sampler, "sampler", None)
    wanted: Any = []
    if isinstance(sampler, data.SubsetRandomSampler):
        wanted = [int(index) for index in sampler.indices]
    elif isinstance(run.dataset, Sized):
        wanted = range(len(run.dataset))
    counts = min(Counter(run.first.indices), Counter(run.second.indices), key=len)  # the worse one
    missed = []
    if run.first.is_whole and isinstance(run.first.indices[0], int):
        missed = [index for index in wanted if index not in counts]

    is_weighted = isinstance(sampler, data.WeightedRandomSampler)
    if len(counts) >= 10 and len(set(run.first.digests)) == 1 and not run.first.blanks:
        yield Issue(REPEATED, "every index gives the same image", weight=len(counts) - 1)
    elif is_weighted and len(sampler.weights) != len(wanted):
        text = f"the sampler needs a weight for each sample, and has {len(sampler.weights):,}"
        yield Issue(MISSED, text, weight=len(missed))
    elif is_weighted and run.is_training:
        text = "a WeightedRandomSampler draws some samples in place of others"
        yield Issue(SAMPLING, text, weight=len(missed))
    else:
        yield _left_out(run, len(missed), f"items {first_few(missed)}")
        repeated = [index for index, count in counts.items() if count > 1]
        yield Issue(REPEATED, f"items {first_few(repeated)}", weight=counts.total() - len(counts))


def _by_count(run: Run) -> Iterator[Issue]:
    """With no indices, go by counts and pixels."""
    first = len(run.first.digests)
    second = len(run.second.digests)
    expected = _expected_count(run) or max(first, second)
    text = f"the epochs had {first:,} and {second:,} samples, of {expected:,}"
    yield _left_out(run, max(expected - min(first, second), 0), text)

    blanks = set(run.first.blanks)
    digests = [digest for digest in run.first.digests if digest not in blanks]
    copies = len(digests) - len(set(digests))
    are_tokens = not run.first.images and run.first.batches[0].dtype.kind != "f"  # which recur
    if first > expected:
        yield Issue(REPEATED, text, weight=first - expected)
    elif copies > len(digests) * _TOO_MANY_COPIES and not are_tokens:
        yield Issue(REPEATED, "their pixels are identical; audit the dataset too", weight=copies)


def _expected_count(run: Run) -> int | None:
    """Return the length of an epoch, if the dataset knows it or one process alone can show it."""
    if isinstance(run.dataset, Sized) and getattr(run.loader, "batch_size", 1) is not None:
        return len(run.dataset)
    if isinstance(run.dataset, data.IterableDataset) and run.workers > 1:
        with suppress(AttributeError, TypeError):  # it relies on get_worker_info() for its share
            collate = run.loader.collate_fn
            alone = data.DataLoader(run.dataset, run.loader.batch_size, collate_fn=collate)
            return len(run_epoch(alone).digests)
    return None


def _left_out(run: Run, count: int, text: str) -> Issue:
    """Give a note if ranks, or drop_last in training, explain the count, and else a finding."""
    batch_sampler = getattr(run.loader, "batch_sampler", None)
    sampler = getattr(batch_sampler, "sampler", None)
    ranks = max(getattr(sampler, "num_replicas", 1), getattr(run.loader, "world_size", 1))
    drops = getattr(run.loader, "drop_last", False) or getattr(batch_sampler, "drop_last", False)
    last_batches = 1 if run.first.indices else run.workers  # each worker of a stream has its own
    is_dropped = run.is_training and drops and count < max(run.first.sizes) * last_batches
    return Issue(SAMPLING if ranks > 1 or is_dropped else MISSED, text, weight=count)
