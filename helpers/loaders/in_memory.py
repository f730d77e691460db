"""The fast path: decode once, keep uint8 on the device, and augment whole batches."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from ..items import classes_of
from ..pixels import mean_and_std
from .augments import crops_for
from .decoding import image_shape, read_blocks
from .device import Device, resolve_device
from .device_loader import epoch_seeds

# Values made in one go: on a CPU about what its cache holds, and on a GPU enough to keep it busy.
_AT_ONCE_ON_CPU, _AT_ONCE_ON_GPU = 2**20, 2**26


class TensorLoader:
    """A loader for images of one size that fit in memory, many times faster than a DataLoader.

    It yields float32 ``N x C x H x W`` images and int64 labels on the device.

    Args:
        dataset: Items of ``(image, int)``, with 8-bit Pillow images, arrays or tensors. It is read
            once, in parallel, so its transform must not be random.
        batch_size: Images in a batch.
        device: Where the pixels are kept. ``None`` means ``pick_device()``.
        shuffle: Whether each epoch has a new order.
        drop_last: Whether to give full batches only.
        augment: torchvision's ``RandomCrop`` or ``RandomResizedCrop``, its
            ``RandomHorizontalFlip``, or a ``Compose`` of a crop and a flip. The loader reads their
            settings, and draws again for each image in each epoch.
        mean: A number for each channel, as in ``Normalize``. Without it, values run from 0 to 1.
        std: Likewise.
        seed: Fixes the order and the augmentation. Give every rank the same.
        rank: Which share of each epoch this process takes. Every ``iter(loader)`` starts the next
            epoch, so all ranks must call it equally often.
        world_size: How many processes share an epoch. They get equally many batches.
    """

    def __init__(
        self,
        dataset: Any,
        batch_size: int,
        *,
        device: Device = None,
        shuffle: bool = False,
        drop_last: bool = False,
        augment: Any = None,
        mean: Sequence[float] | None = None,
        std: Sequence[float] | None = None,
        seed: int = 0,
        rank: int = 0,
        world_size: int = 1,
    ) -> None:
        shape = image_shape(dataset)
        self.dataset, self.batch_size, self.device = dataset, batch_size, resolve_device(device)
        self.shuffle, self.drop_last, self.world_size = shuffle, drop_last, world_size
        self.mean, self.std = mean, std
        self.classes = classes_of(dataset)
        self._seed, self._rank, self._epoch = seed, rank, 0
        self._sizes = _batch_sizes(len(dataset), batch_size, drop_last, rank, world_size)
        scale, shift = _scale_and_shift(mean, std, shape[0])

        self._crops = crops_for(augment, (len(dataset), *shape), self.device)
        labels: list[int] = []
        for pixels, more in read_blocks(dataset, shape):
            self._crops.put(len(labels), torch.from_numpy(pixels).to(self.device))
            labels += more
        self._labels = torch.tensor(labels, dtype=torch.int64, device=self.device)
        # As large as an image, because addcmul is slow when two of its inputs are stretched.
        self._scale, self._shift = (
            part.expand(-1, *self._crops.size).contiguous().to(self.device)
            for part in (scale, shift)
        )

    def __len__(self) -> int:
        return len(self._sizes)

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        self._epoch += 1
        return self._batches(*self._plan_epoch())

    def __repr__(self) -> str:
        return f"TensorLoader({len(self):,} batches on {self.device}, of {self.dataset!r})"

    def _plan_epoch(self) -> tuple[Tensor, Tensor]:
        seeds = epoch_seeds(self._seed, self._epoch, 1 + self.world_size)
        # A CPU would draw more slowly than a GPU delivers, but only its order is alike everywhere.
        place = self.device if self.device.type == "cuda" and self.world_size == 1 else "cpu"
        generator, count = torch.Generator(place).manual_seed(seeds[0]), len(self._labels)
        if self.shuffle:
            order = torch.randperm(count, generator=generator, device=place)
        else:
            order = torch.arange(count, device=place)
        order = order[self._rank :: self.world_size]
        plan = self._crops.draw(order, generator.manual_seed(seeds[1 + self._rank]))
        return plan.to(self.device), self._labels[order.to(self.device)]

    def _batches(self, plan: Tensor, labels: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        values = _AT_ONCE_ON_CPU if plan.is_cpu else _AT_ONCE_ON_GPU
        at_once = max(values // self._scale.numel(), 1)
        together, start = max(at_once // self.batch_size, 1), 0
        for first in range(0, len(self), together):
            sizes = self._sizes[first : first + together]
            stop = start + sum(sizes)
            images = self._make(plan[start:stop], at_once)
            yield from zip(images.split(sizes), labels[start:stop].split(sizes), strict=True)
            start = stop

    def _make(self, plan: Tensor, at_once: int) -> Tensor:
        if len(plan) <= at_once:
            images = self._crops.cut(plan)
            return torch.addcmul(self._shift, images, self._scale, out=images)
        images = self._scale.new_empty(len(plan), *self._scale.shape)
        pieces = math.ceil(len(plan) / at_once)
        for rows, part in zip(plan.chunk(pieces), images.chunk(pieces), strict=True):
            torch.addcmul(self._shift, self._crops.cut(rows), self._scale, out=part)
        return images


def _batch_sizes(count: int, size: int, drop_last: bool, rank: int, world_size: int) -> list[int]:
    """Return one rank's batch sizes: every rank has as many, and no sample comes twice."""
    if not isinstance(size, int) or isinstance(size, bool) or size < 1:
        raise ValueError(f"batch_size must be a whole number, 1 or more, not {size!r}")
    if not 0 <= rank < world_size:
        raise ValueError(f"rank must be from 0 to world_size - 1, not {rank} of {world_size}")
    if drop_last:
        return [size] * (count // world_size // size)
    batches = math.ceil(math.ceil(count / world_size) / size)
    if count // world_size < batches:
        raise ValueError(
            f"{count:,} samples cannot give {world_size} ranks equally many batches of {size}. "
            "Use larger batches, fewer ranks or drop_last=True."
        )
    full, rest = divmod(len(range(rank, count, world_size)), size)
    if full < batches and not rest:  # one sample short of the other ranks' last batch
        return [size] * (full - 1) + [size - size // 2, size // 2]
    if rest:
        return [size] * full + [rest]
    return [size] * full


def _scale_and_shift(mean: Any, std: Any, channels: int) -> tuple[Tensor, Tensor]:
    """Fold ``(pixel / 255 - mean) / std`` into ``pixel * scale + shift``."""
    means, stds = mean_and_std(mean, std, channels)
    if not (means.isfinite().all() and (stds > 0).all()):
        raise ValueError(f"mean must be finite and std above 0, but they are {mean} and {std}.")
    scale, shift = 1 / (255 * stds), -means / stds
    return scale.float().expand(channels, 1, 1), shift.float().expand(channels, 1, 1)
