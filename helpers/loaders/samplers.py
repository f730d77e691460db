"""The order of a shuffled ordinary loader, in a form that every launcher shares out only once.

Lightning leaves a DistributedSampler alone. Accelerate takes the loader's batch sampler, and gives
its batches to the ranks in turn. So that sampler lists the batches of all ranks, and without
Accelerate each rank picks its own in the same way.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import torch
from torch.utils.data import DistributedSampler, Sampler

from ..seeding import epoch_seeds
from .epochs import EpochCounter
from .shares import batch_sizes, job


class ShuffledSampler(DistributedSampler[int]):
    """Every index, in an order that depends on the seed and the epoch alone."""

    def __init__(self, count: int, batch_size: int, seed: int) -> None:
        super().__init__(range(count), num_replicas=1, rank=0, seed=seed)  # type: ignore[arg-type]
        self.batch_size, self.epochs = batch_size, EpochCounter()

    def set_epoch(self, epoch: int) -> None:
        self.epochs.set_epoch(epoch)
        self.epoch = epoch

    def __iter__(self) -> Iterator[int]:
        generator = torch.Generator().manual_seed(epoch_seeds(self.seed, self.epoch, 1)[0])
        # A DataLoader draws its workers' seed first. This gives the order that it would give.
        torch.empty((), dtype=torch.int64).random_(generator=generator)
        return iter(torch.randperm(len(self), generator=generator).tolist())


class BatchesOfAllRanks(Sampler[list[int]]):
    """For each step, rank 0's batch, then rank 1's, and so on."""

    def __init__(self, sampler: ShuffledSampler, drop_last: bool, batch_size: None = None) -> None:
        self.sampler, self.drop_last = sampler, drop_last  # Lightning's copy passes batch_size too
        self._unfinished: list[int] = []  # the epochs of the loops since one reached its end

    @property
    def batch_size(self) -> int | None:
        """Accelerate would fill every batch up to this size with repeats."""
        return self.sampler.batch_size if job().world_size == 1 else None

    def _sizes(self) -> list[list[int]]:
        count, size, ranks = len(self.sampler), self.sampler.batch_size, job().world_size
        return [batch_sizes(count, size, self.drop_last, rank, ranks) for rank in range(ranks)]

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


@dataclass
class BatchesOfThisRank:
    batches: BatchesOfAllRanks

    def __len__(self) -> int:
        return len(self.batches) // job().world_size

    def __iter__(self) -> Iterator[list[int]]:
        rank, world_size = job()
        return islice(self.batches.in_turn(), rank, None, world_size)
