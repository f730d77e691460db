"""A DataLoader that delivers its batches on a device, with random numbers of its own."""

from collections.abc import Iterator
from typing import Any

import torch
from torch.utils.data import DataLoader

from ..seeding import epoch_seeds
from .arguments import whole_number
from .device import Device, resolve_device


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
        # Seeded now, because Accelerate keeps the generator and never calls our __iter__.
        args["generator"] = torch.Generator().manual_seed(epoch_seeds(seed, 0, 1)[0])
        super().__init__(dataset, batch_size, **args)
        self.device, self.seed = resolve_device(device), seed
        self._epoch = 0

    def __iter__(self) -> Iterator[Any]:  # type: ignore[override]
        order_seed, transform_seed = epoch_seeds(self.seed, self._epoch, 2)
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
