"""A DataLoader that delivers its batches on a device, with random numbers of its own."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader

from .device import Device, resolve_device


def epoch_seeds(seed: int, epoch: int, count: int) -> list[int]:
    """Return unrelated seeds for an epoch; ``seed + epoch`` would make two runs overlap."""
    return [int(s) for s in np.random.SeedSequence([seed % 2**64, epoch]).generate_state(count)]


class DeviceLoader(DataLoader[Any]):
    """A DataLoader with random numbers of its own, which moves whole batches to a device."""

    def __init__(
        self, dataset: Any, batch_size: int, device: Device, seed: int, **args: Any
    ) -> None:
        if "generator" in args:
            raise TypeError("This loader makes its own generator. Pass seed= instead.")
        super().__init__(dataset, batch_size, generator=torch.Generator(), **args)
        self.device = resolve_device(device)
        self._seed = seed
        self._epoch = 0

    def __iter__(self) -> Iterator[Any]:  # type: ignore[override]
        order_seed, transform_seed = epoch_seeds(self._seed, self._epoch, 2)
        self._epoch += 1
        assert self.generator is not None
        self.generator.manual_seed(order_seed)  # the workers' seeds come from it too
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
