"""Two epochs of a loader to findings."""

import copy
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sized
from itertools import cycle, islice
from typing import Any

import numpy as np
from torch.utils import data

from ..errors import DataError, first_few
from .epochs import Epoch, digest, has_indices, run_epoch, with_batches
from .items import image_and_label, parts_of, without_transform
from .kinds import FAULTS
from .report import Example, Finding, Report

_Found = Iterator[tuple[str, int, str]]  # kind, count, example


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

    coverage = _coverage_by_content if first.indices is None else _coverage_by_index
    found = [
        *coverage(loader, first, second, train),
        *_randomness(loader, first, second, train),
        *_values(first),
        *_float_labels(first),
    ]
    if train:
        found += [*_order(loader, first, second), *_one_class_batches(first)]
    if not first.is_whole:
        found.append(("cut-short", len(first.digests), "missed samples were not looked for"))
    entries = [Finding(kind, count, [Example(text)]) for kind, count, text in found if count]
    scope = f"2 epochs of {len(first.digests):,} samples in {len(first.batch_sizes):,} batches"
    faults = [entry for entry in entries if entry.kind in FAULTS]
    return Report(scope, faults, [entry for entry in entries if entry.kind not in FAULTS])


def _dropped_by_design(loader: Any, count: int, first: Epoch, train: bool) -> bool:
    holders = (loader, getattr(loader, "batch_sampler", None))
    drops = any(getattr(holder, "drop_last", False) for holder in holders)
    workers = max(getattr(loader, "num_workers", 0), 1) if first.indices is None else 1
    return train and drops and count < max(first.batch_sizes) * workers


def _coverage_by_index(loader: Any, first: Epoch, second: Epoch, train: bool) -> _Found:
    sampler = getattr(loader.batch_sampler, "sampler", loader.batch_sampler)
    wanted: Any = range(len(loader.dataset)) if isinstance(loader.dataset, Sized) else ()
    if isinstance(sampler, data.SubsetRandomSampler):
        wanted = [int(index) for index in sampler.indices]
    counts = min(Counter(first.indices), Counter(second.indices), key=len)
    is_countable = first.is_whole and all(isinstance(index, int) for index in counts)
    missed = [index for index in wanted if index not in counts] if is_countable else []
    repeated = [index for index, count in counts.items() if count > 1]

    if len(counts) >= 10 and len(set(first.digests)) == 1 and not first.flat:
        yield "repeated-samples", len(first.digests) - 1, "every index gives the same image"
        return

    is_weighted = isinstance(sampler, data.WeightedRandomSampler)
    if is_weighted and len(sampler.weights) != len(wanted):
        weights = f"{len(sampler.weights):,} weights for {len(wanted):,} samples"
        yield "missed-samples", len(missed), f"the sampler has {weights}; it needs one for each"
    elif is_weighted and train:
        yield (
            "sampling",
            len(missed),
            "a WeightedRandomSampler draws some samples in place of others",
        )
    else:
        is_share = isinstance(sampler, data.DistributedSampler)
        is_meant = is_share or _dropped_by_design(loader, len(missed), first, train)
        yield (
            "sampling" if is_meant else "missed-samples",
            len(missed),
            f"items {first_few(missed)}",
        )
        yield "repeated-samples", counts.total() - len(counts), f"items {first_few(repeated)}"


def _coverage_by_content(loader: Any, first: Epoch, second: Epoch, train: bool) -> _Found:
    """With no indices, go by counts and pixels, and allow for a few true duplicates."""
    seen, dataset = len(first.digests), getattr(loader, "dataset", None)
    expected = None
    if isinstance(dataset, Sized) and getattr(loader, "batch_size", 1) is not None:
        expected = len(dataset)
    elif isinstance(dataset, data.IterableDataset) and getattr(loader, "num_workers", 0) > 1:
        alone = data.DataLoader(dataset, loader.batch_size, collate_fn=loader.collate_fn)
        try:
            expected = len(run_epoch(alone).digests)
        except (AttributeError, TypeError):  # it asks get_worker_info() for its share, as it should
            expected = None

    telling = [value for value in first.digests if value not in first.flat]
    copies = len(telling) - len(set(telling))
    last = first.batch_sizes[-1]
    wraps = [k for k in range(1, min(last, len(telling))) if telling[-k:] == telling[:k]]
    if expected is not None and seen > expected:
        yield "repeated-samples", seen - expected, f"{seen:,} samples came from {expected:,}"
    elif wraps and expected is None:
        yield "repeated-samples", max(wraps), "the epoch ends with the samples that began it"
    elif copies > len(telling) / 5:
        yield "repeated-samples", copies, "their pixels are identical; audit the dataset too"

    if first.is_whole:
        fewest, most = sorted([seen, len(second.digests)])
        most = most if expected is None else expected
        is_share = getattr(loader, "world_size", 1) > 1
        is_meant = is_share or _dropped_by_design(loader, most - fewest, first, train)
        text = f"the epochs had {seen:,} and {len(second.digests):,} samples, of {most:,}"
        yield "sampling" if is_meant else "missed-samples", max(most - fewest, 0), text


def _same_labels(first: Epoch, second: Epoch) -> bool:
    pairs = zip(first.labels, second.labels, strict=False)
    return len(first.labels) == len(second.labels) and all(np.array_equal(*pair) for pair in pairs)


def _order(loader: Any, first: Epoch, second: Epoch) -> _Found:
    count = len(first.digests)
    if first.indices is not None:
        is_same = first.indices == second.indices
        shuffles = first.indices != sorted(first.indices)
    else:
        labels = np.concatenate(first.labels) if first.labels else np.zeros(0)
        is_telling = (labels[1:] != labels[:-1]).sum() >= 30  # too many changes to match by luck
        is_same = first.digests == second.digests or (is_telling and _same_labels(first, second))
        stored = getattr(getattr(loader, "dataset", None), "targets", None)
        is_reordered = is_telling and stored is not None and list(stored)[:count] != labels.tolist()
        shuffles = getattr(loader, "shuffle", None) is True or is_reordered
    if is_same and count >= 10:
        yield "same-order" if shuffles else "not-shuffled", count, "both epochs had one order"


def _one_class_batches(epoch: Epoch) -> _Found:
    batches = [b for b in epoch.labels if len(b) > 1 and np.array_equal(b, b.round())]
    if not batches:
        return
    _, counts = np.unique(np.concatenate(batches), return_counts=True)
    by_chance = sum(float(((counts / counts.sum()) ** len(batch)).sum()) for batch in batches)
    single = sum(bool((batch == batch[0]).all()) for batch in batches)
    if single >= max(len(batches) / 4, by_chance + 4 * math.sqrt(by_chance) + 1):
        yield "one-class-batches", single, f"of {len(batches):,}; chance would give {by_chance:.0f}"


def _randomness(loader: Any, first: Epoch, second: Epoch, train: bool) -> _Found:
    if first.indices is None:
        changed = (Counter(first.digests) - Counter(second.digests)).total()
        is_comparable = first.is_whole and len(first.digests) == len(second.digests)
        if not train and is_comparable:
            yield "random-transform", changed, f"of {len(first.digests):,}"
        elif (
            is_comparable and not changed and _transform_is_random(getattr(loader, "dataset", None))
        ):
            yield "same-augmentation", 1, "every epoch has the same images"
        return

    # Ask every worker for the same few samples, four times over. Equal random numbers then show
    # as equal pixels, whatever the transform is.
    chosen = list(islice(cycle(first.indices), 32))
    size, workers = min(first.batch_sizes[0], 32), max(loader.num_workers, 1)
    batches = [chosen[start : start + size] for start in range(0, 32 - size + 1, size)]
    probe = with_batches(loader, [batch for batch in batches * 4 for _ in range(workers)])
    runs = np.array([run_epoch(probe).digests for _ in range(2)], np.uint64)
    if runs.size != 2 * 4 * len(batches) * workers * size:  # its collate function adds or drops
        return
    runs = runs.reshape(2, 4, len(batches), workers, size)
    if not train:
        changed = (runs != runs[:1, :1, :, :1]).any(axis=(0, 1, 3))
        yield "random-transform", int(changed.sum()), f"of {changed.size} that were tried"
        return
    ways = []
    if (runs[0, 1:, :, 0] != runs[0, :1, :, 0]).sum() >= 12:  # too many to be equal by luck
        if workers > 1 and (runs == runs[..., :1, :]).all():
            ways.append("every worker draws the same")
        if np.array_equal(*runs):
            ways.append("every epoch draws the same")
    elif (runs == runs[:1, :1, :, :1]).all() and _transform_is_random(loader.dataset):
        ways.append("the transform is random, but each image always comes out the same")
    yield "same-augmentation", len(ways), "; ".join(ways)


def _transform_is_random(dataset: Any) -> bool:
    """Apply a dataset's transform to one stored image, out of reach of any seeding in between."""
    try:
        inner, index = next(parts_of(dataset, [0]))
        plain = without_transform(inner)
        image = image_and_label(plain[index])[0]
        versions = Counter(digest(inner.transform(copy.deepcopy(image))) for _ in range(40))
    except Exception:  # no dataset, no transform, or one that takes other arguments
        return False
    return plain is not inner and max(versions.values()) <= 32


def _values(epoch: Epoch) -> _Found:
    yield "not-finite", epoch.not_finite, f"of {len(epoch.batch_sizes):,}"
    yield "channels-last", epoch.channels_last, f"a batch has the shape {epoch.shape}"
    if not epoch.lows:
        return
    lows, highs = np.min(epoch.lows, axis=0), np.max(epoch.highs, axis=0)
    text = f"the values run from {lows.min():.3g} to {highs.max():.3g}"
    # Scaled and normalised images have a std near 1 at most, and span far more than 0.05.
    spread = np.median(epoch.spreads)
    if highs.max() > 30 and spread > 2.5:
        yield "unscaled", len(epoch.lows), text
    elif spread > 2.5 or ((highs - lows).max() < 0.05 and np.any([lows, highs])):
        yield "scaled-twice", len(epoch.lows), text


def _float_labels(epoch: Epoch) -> _Found:
    floats = [batch for batch in epoch.labels if batch.dtype.kind == "f"]
    values = np.unique(np.concatenate(floats)) if floats else np.zeros(0)
    # Regression and yes-or-no targets are rightly floats; class numbers count up from 0.
    is_counting = len(values) > 2 and values[0] == 0 and values[-1] < 2 * len(values)
    if is_counting and np.array_equal(values, values.round()):
        yield "float-labels", len(floats), f"they are {floats[0].dtype}, 0 to {values[-1]:.0f}"
