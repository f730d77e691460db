"""Which samples make each batch: the epoch, its seeds and order, and each rank's share of it.

Every launcher must share a shuffled loader out exactly once. Lightning leaves a DistributedSampler
alone. Accelerate takes the loader's batch sampler, and gives its batches to the ranks in turn. So
that sampler lists the batches of all ranks, and without Accelerate each rank picks its own in the
same way.
"""

import math
import operator
import random
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any

import numpy as np
import torch
from torch import distributed
from torch.utils.data import DistributedSampler, Sampler


def epoch_seeds(seed: int, epoch: int, count: int) -> list[int]:
    """Return unrelated seeds for an epoch; ``seed + epoch`` would make two runs overlap."""
    return _spread([seed, epoch], count)


def _spread(numbers: list[int], count: int) -> list[int]:
    sequence = np.random.SeedSequence([number % 2**64 for number in numbers])
    return list(map(int, sequence.generate_state(count)))


def torch_rng(seed: int, device: torch.device | None = None) -> torch.Generator:
    return torch.Generator(device).manual_seed(seed)


@contextmanager
def seeded(numbers: list[int], device: torch.device | None = None) -> Iterator[None]:
    """Seed Python's, NumPy's and PyTorch's generators for one block, and then put them back.

    ``torch.manual_seed`` would also seed every other GPU, so each generator is set by itself.
    """
    python_seed, numpy_seed, cpu_seed, gpu_seed = _spread(numbers, 4)
    with ExitStack() as afterwards:
        afterwards.callback(random.setstate, random.getstate())
        random.seed(python_seed)
        afterwards.callback(np.random.set_state, np.random.get_state(legacy=False))
        np.random.seed(numpy_seed)
        afterwards.callback(torch.set_rng_state, torch.get_rng_state())
        torch.default_generator.manual_seed(cpu_seed)
        if device and device.type not in ("cpu", "meta"):
            backend = torch.get_device_module(device)
            afterwards.callback(backend.set_rng_state, backend.get_rng_state(device), device)
            backend.set_rng_state(torch_rng(gpu_seed, device).get_state(), device)
        yield


def whole_number(name: str, value: Any, least: int | None = None) -> int:
    """Return an argument as a Python int. PyTorch often refuses NumPy's."""
    with suppress(TypeError):
        if least is None or value >= least:
            return operator.index(value)
    bound = "" if least is None else f", {least} or more"
    raise ValueError(f"{name} must be a whole number{bound}, not {value!r}")


def rank_and_world_size() -> tuple[int, int]:
    """Ask this as a loop starts: Lightning joins its processes only after the loaders are made."""
    if distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return 0, 1


def batch_sizes(count: int, size: int, drop_last: bool, rank: int, world_size: int) -> list[int]:
    """Return one rank's batch sizes: every rank has as many, and no sample comes twice."""
    if not 0 <= rank < world_size:
        raise ValueError(f"rank must be from 0 to world_size - 1, not {rank} of {world_size}")
    if drop_last:
        return [size] * (count // world_size // size)
    steps = math.ceil(count / (world_size * size))
    if count // world_size < steps:
        raise ValueError(
            f"{count:,} samples cannot give {world_size} ranks equally many batches of {size}. "
            "Use larger batches, fewer ranks or drop_last=True."
        )
    samples = len(range(rank, count, world_size))
    last = samples - size * (steps - 1)
    if last:
        return [size] * (steps - 1) + [last]
    # Nothing is left for this rank's last step, so it halves the batch before.
    return [size] * (steps - 2) + [size - size // 2, size // 2]


class EpochCounter(Sampler[int]):
    """Which epoch a loop gives. Ranks never talk to each other, so each must count alike.

    In one process, every loop uses up an epoch. Among ranks only a finished loop does, since one
    of them may have looked at a batch alone.
    """

    next = 0
    is_held = False
    _unfinished = 0  # batches given since a loop last reached its end

    def set_epoch(self, epoch: int, hold: bool = False) -> None:
        """Choose the next loop's epoch, or with ``hold``, that of all later loops."""
        self.next = whole_number("epoch", epoch, least=0)
        self.is_held = hold
        self._unfinished = 0

    def begin(self, is_shared: bool) -> int:
        """Return the epoch of a loop that starts now."""
        epoch = self.next
        if self.is_held:
            return epoch
        if not is_shared:
            self.next += 1
        elif self._unfinished > 1:
            raise RuntimeError(
                "An earlier loop over this loader stopped early, and the other ranks' may not "
                "have. Call loader.set_epoch(epoch) on every rank before each epoch."
            )
        return epoch

    def count(self, epoch: int, batches: Iterable[Any], length: int) -> Iterator[Any]:
        """Pass on a loop's batches, and notice whether it reaches its end."""
        for given, batch in enumerate(batches, 1):
            self._unfinished += 1
            if given == length > 1:  # zip, for one, never asks for more than the last batch
                self._finish(epoch)
            yield batch
        self._finish(epoch)

    def _finish(self, epoch: int) -> None:
        self._unfinished = 0
        if self.next == epoch and not self.is_held:
            self.next += 1


class ShuffledSampler(DistributedSampler[int]):
    """Every index, in an order that depends on the seed and the epoch alone."""

    def __init__(self, count: int, batch_size: int, seed: int) -> None:
        super().__init__(range(count), num_replicas=1, rank=0, seed=seed)  # type: ignore[arg-type]
        self.batch_size = batch_size
        self.epochs = EpochCounter()

    def set_epoch(self, epoch: int) -> None:
        self.epochs.set_epoch(epoch)
        self.epoch = epoch

    def __iter__(self) -> Iterator[int]:
        rng = torch_rng(epoch_seeds(self.seed, self.epoch, 1)[0])
        # A DataLoader draws its workers' seed first. This gives the order that it would give.
        torch.tensor(0).random_(generator=rng)
        return iter(torch.randperm(len(self), generator=rng).tolist())


class FillLastSampler(ShuffledSampler):
    """Every index, and then the first ones again until the last batch of every rank is full."""

    def __len__(self) -> int:
        step = self.batch_size * rank_and_world_size()[1]
        return math.ceil(self.total_size / step) * step

    def __iter__(self) -> Iterator[int]:
        rng = torch_rng(epoch_seeds(self.seed, self.epoch, 2)[1])
        order = torch.randperm(self.total_size, generator=rng).tolist()
        return islice(cycle(order), len(self))


class BatchesOfAllRanks(Sampler[list[int]]):
    """For each step, rank 0's batch, then rank 1's, and so on."""

    # Lightning's copy passes batch_size too.
    def __init__(self, sampler: ShuffledSampler, drop_last: bool, batch_size: None = None) -> None:
        self.sampler = sampler
        self.drop_last = drop_last
        self._unfinished: list[int] = []  # the epochs of the loops since one reached its end

    @property
    def batch_size(self) -> int | None:
        """Accelerate would fill every batch up to this size with repeats."""
        return self.sampler.batch_size if rank_and_world_size()[1] == 1 else None

    def __len__(self) -> int:
        return sum(map(len, self._sizes()))

    def __iter__(self) -> Iterator[list[int]]:
        # Accelerate moves to the next epoch only after a whole loop. One look does no harm.
        self._unfinished.append(self.sampler.epoch)
        if self._unfinished.count(self.sampler.epoch) > 2:
            raise RuntimeError(
                "Loops over this loader stop early, so each would give the same samples. Call "
                "loader.set_epoch(epoch) before each epoch."
            )
        yield from self.in_turn()
        self._unfinished.clear()

    def in_turn(self) -> Iterator[list[int]]:
        order = iter(self.sampler)
        for sizes in zip(*self._sizes(), strict=True):
            for size in sizes:
                yield list(islice(order, size))

    def _sizes(self) -> Iterator[list[int]]:
        _, ranks = rank_and_world_size()
        sampler = self.sampler
        for rank in range(ranks):
            yield batch_sizes(len(sampler), sampler.batch_size, self.drop_last, rank, ranks)


@dataclass
class BatchesOfThisRank:
    batches: BatchesOfAllRanks

    def __len__(self) -> int:
        return len(self.batches) // rank_and_world_size()[1]

    def __iter__(self) -> Iterator[list[int]]:
        rank, world_size = rank_and_world_size()
        return islice(self.batches.in_turn(), rank, None, world_size)
