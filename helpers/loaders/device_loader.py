"""A DataLoader that delivers its batches on a device, with random numbers of its own."""

from collections.abc import Iterator
from typing import Any

import torch
from torch.utils.data import DataLoader, DistributedSampler

from ..seeding import epoch_seeds
from .arguments import whole_number
from .device import Device, resolve_device
from .epochs import EpochCounter
from .samplers import BatchesOfAllRanks, BatchesOfThisRank, ShuffledSampler
from .shares import job


class DeviceLoader(DataLoader[Any]):
    """A DataLoader with random numbers of its own, which moves whole batches to a device.

    Lightning makes copies with another sampler. It passes each argument that has an attribute of
    the same name, or else leaves it out and sets the attribute afterwards.
    """

    def __init__(
        self, dataset: Any, batch_size: int, device: Device = None, seed: int = 0, **args: Any
    ) -> None:
        seed = whole_number("seed", seed)
        if batch_size is not None:
            batch_size = whole_number("batch_size", batch_size, least=1)
        sampler = args.get("sampler")
        if args.get("shuffle") and sampler is None and batch_size is not None:
            args.update(shuffle=False, sampler=ShuffledSampler(len(dataset), batch_size, seed))
        elif _is_lightnings_and_repeats(sampler, dataset):
            args["sampler"] = None
        # Seeded now, because Accelerate keeps the generator and never calls our __iter__.
        args["generator"] = torch.Generator().manual_seed(epoch_seeds(seed, 0, 1)[0])
        super().__init__(dataset, batch_size, **args)
        self.device, self.seed = resolve_device(device), seed
        self._epochs = EpochCounter()
        if isinstance(self.sampler, ShuffledSampler):
            self._epochs = self.sampler.epochs
            # Given as batch_sampler=, it would hide the loader's sampler and batch_size.
            vars(self)["batch_sampler"] = BatchesOfAllRanks(self.sampler, self.drop_last)

    @property
    def _index_sampler(self) -> Any:
        """What a DataLoader reads its batches' indices from."""
        if isinstance(self.batch_sampler, BatchesOfAllRanks):
            return BatchesOfThisRank(self.batch_sampler)
        return super()._index_sampler

    def set_epoch(self, epoch: int) -> None:
        """Make every loop give this epoch, until another is set. The first epoch is 0."""
        if hasattr(self.sampler, "set_epoch"):
            self.sampler.set_epoch(epoch)
        self._epochs.set_epoch(epoch, hold=True)

    def __iter__(self) -> Iterator[Any]:  # type: ignore[override]
        if not isinstance(self.sampler, ShuffledSampler):
            yield from self._batches(self._epochs.begin(is_shared=False), rank=0)
            return
        rank, world_size = job()
        epoch = self.sampler.epoch = self._epochs.begin(is_shared=world_size > 1)
        yield from self._epochs.count(epoch, self._batches(epoch, rank), len(self))

    def _batches(self, epoch: int, rank: int) -> Iterator[Any]:
        workers_seed, transform_seed = epoch_seeds(self.seed, epoch, 2 * (rank + 1))[-2:]
        assert self.generator is not None
        self.generator.manual_seed(workers_seed)
        state = torch.Generator().manual_seed(transform_seed).get_state()
        batches = None
        while True:
            # Transforms draw from torch's global generator, so lend it our state for one batch.
            callers_state = torch.get_rng_state()
            torch.set_rng_state(state)
            try:
                if batches is None:
                    batches = super().__iter__()
                batch = next(batches, None)
                state = torch.get_rng_state()
            finally:
                torch.set_rng_state(callers_state)
            if batch is None:
                return
            yield self._move(batch)

    def _move(self, batch: Any) -> Any:
        if isinstance(batch, torch.Tensor):
            return batch.to(
                self.device, non_blocking=self.pin_memory and self.device.type == "cuda"
            )
        if isinstance(batch, dict):
            return {name: self._move(part) for name, part in batch.items()}
        if isinstance(batch, list | tuple):
            return [self._move(part) for part in batch]
        return batch


def _is_lightnings_and_repeats(sampler: Any, dataset: Any) -> bool:
    """Say whether Lightning is about to score some samples twice. Every rank then gets all."""
    if type(sampler) is not DistributedSampler or sampler.dataset is not dataset:
        return False  # users cannot have made a sampler of a dataset that we make
    return not sampler.shuffle and sampler.total_size > len(dataset)
