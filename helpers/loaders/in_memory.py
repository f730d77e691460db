"""The fast path: decode once, keep uint8 on the device, and augment whole batches."""

import math
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from ..items import classes_of
from ..seeding import epoch_seeds
from .arguments import whole_number
from .augments import crops_for
from .decoding import image_shape, read_blocks
from .device import Device, resolve_device
from .finishing import BatchTransform, Scaling, TransformThenNormalize, checked_mean_and_std
from .resuming import Position, ResumableLoader
from .shares import batch_sizes
from .targets import Target, stack_targets

# Values made in one go: no more than a CPU's shared cache holds, and enough to keep a GPU busy.
_MOST_ON_CPU, _AT_ONCE_ON_GPU = 2**22, 2**26


class TensorLoader(ResumableLoader):
    """A loader for images of one size that fit in memory, many times faster than a DataLoader.

    It yields float32 ``N x C x H x W`` images and their targets on the device, or bare images if
    there are no targets. Each loop over it is the next epoch, unless you call ``set_epoch``.

    Args:
        dataset: Items of ``(image, target)``, or bare images: 8-bit Pillow images, arrays or
            tensors. A target is a number or a vector; integers become int64, and floats float32.
            It is read once, in parallel, so its transform must not be random.
        batch_size: Images in a batch.
        device: Where the pixels are kept. ``None`` means ``pick_device()``.
        shuffle: Whether each epoch has a new order.
        drop_last: Whether to give full batches only.
        augment: torchvision's ``RandomCrop`` or ``RandomResizedCrop``, its
            ``RandomHorizontalFlip``, or a ``Compose`` of a crop and a flip. The loader reads their
            settings, and draws again for each image in each epoch.
        batch_transform: Any other augmentation. It gets each float batch, from 0 to 1, after
            ``augment`` and before normalising, and returns the new batch. Kornia's augmentations
            draw for each image; torchvision's draw once for the whole batch.
        mean: A number for each channel, as in ``Normalize``. Without it, values run from 0 to 1.
        std: Likewise.
        seed: Fixes the order and the augmentation. Give every rank the same.
        rank: Which share of each epoch this process takes. Call ``set_epoch`` on every rank, or
            one that looks at an extra batch will be an epoch ahead of the others.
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
        batch_transform: BatchTransform | None = None,
        mean: Sequence[float] | None = None,
        std: Sequence[float] | None = None,
        seed: int = 0,
        rank: int = 0,
        world_size: int = 1,
    ) -> None:
        super().__init__()
        shape = image_shape(dataset)
        self.dataset, self.classes = dataset, classes_of(dataset)
        self.batch_size = self._batch_size = whole_number("batch_size", batch_size, least=1)
        self.device = resolve_device(device)
        self.shuffle, self.drop_last = shuffle, drop_last
        self.mean, self.std = mean, std
        self.world_size = whole_number("world_size", world_size)
        self._seed, self._rank = whole_number("seed", seed), whole_number("rank", rank)
        self._stored_shape = (len(dataset), *shape)
        self._sizes = batch_sizes(
            len(dataset), self.batch_size, drop_last, self._rank, self.world_size
        )

        self._transform = None
        if batch_transform is not None:
            self._transform = TransformThenNormalize(batch_transform, mean, std, self.device)
            mean = std = None  # so that it gets values from 0 to 1
        means, stds = checked_mean_and_std(mean, std, shape[0])
        self._crops = crops_for(augment, self._stored_shape, self.device)
        self._image_shape = (shape[0], *self._crops.size)
        self._scaling = Scaling(means, stds, self._image_shape, self.device)
        self._read(dataset, shape)

    def __len__(self) -> int:
        return len(self._sizes)

    def __repr__(self) -> str:
        return f"TensorLoader({len(self):,} batches on {self.device}, of {self.dataset!r})"

    def _read(self, dataset: Any, shape: Sequence[int]) -> None:
        targets: list[Target] = []
        for pixels, more in read_blocks(dataset, shape):
            images = torch.from_numpy(pixels).to(self.device).permute(0, 3, 1, 2)
            self._crops.put(len(targets), images)
            targets += more
        self._targets, self._targets_checksum = None, None
        if (stacked := stack_targets(targets)) is not None:
            self._targets = stacked.to(self.device)
            self._targets_checksum = zlib.crc32(stacked.numpy().tobytes())

    def _settings(self) -> dict[str, Any]:
        return {
            "the shape of the data": str(self._stored_shape),
            "the targets' checksum": self._targets_checksum,
            "batch_size": self._batch_size,
            "shuffle": bool(self.shuffle),
            "drop_last": bool(self.drop_last),
            "augment": self._crops.description,
            "seed": self._seed,
            "world_size": self.world_size,
            "the device that draws": self._drawing_device().type,
        }

    def _drawing_device(self) -> torch.device:
        # A CPU would draw more slowly than a GPU delivers, but only its order is alike everywhere.
        if self.device.type == "cuda" and self.world_size == 1:
            return self.device
        return torch.device("cpu")

    def _plan_epoch(self, epoch: int) -> tuple[Tensor, Tensor]:
        """Return this rank's indices in order, and the crop of each."""
        seeds = epoch_seeds(self._seed, epoch + 1, 1 + self.world_size)
        place, count = self._drawing_device(), self._stored_shape[0]
        generator = torch.Generator(place).manual_seed(seeds[0])
        if self.shuffle:
            order = torch.randperm(count, generator=generator, device=place)
        else:
            order = torch.arange(count, device=place)
        order = order[self._rank :: self.world_size]
        plan = self._crops.draw(order, generator.manual_seed(seeds[1 + self._rank]))
        return order.to(self.device), plan.to(self.device)

    def _batches_from(self, start: Position) -> Iterator[Any]:
        order, plan = self._plan_epoch(start.epoch)
        sizes = self._sizes[start.batch :]
        if not sizes:
            return iter([])
        left = slice(sum(self._sizes[: start.batch]), sum(self._sizes))
        images = self._images(plan[left], sizes)
        if self._transform is not None:
            images = self._transform(images, [self._seed, start.epoch, self._rank], start.batch)
        if self._targets is None:
            return images
        # All at once: between two batches, with the cache full of pixels, a small call is slow.
        targets = [part.clone() for part in self._targets[order[left]].split(sizes)]
        return zip(images, targets, strict=True)

    def _images(self, plan: Tensor, sizes: list[int]) -> Iterator[Tensor]:
        """Give each batch in memory of its own, so that keeping one keeps no other."""
        on_cpu = min(self._crops.values_at_once * torch.get_num_threads(), _MOST_ON_CPU)
        values = on_cpu if plan.is_cpu else _AT_ONCE_ON_GPU
        at_once = max(values // math.prod(self._image_shape), 1)
        if self._batch_size > at_once:
            return self._joined_from_pieces(plan, sizes, at_once)
        return self._taken_from_pieces(plan, sizes, at_once - at_once % self._batch_size)

    def _joined_from_pieces(self, plan: Tensor, sizes: list[int], at_once: int) -> Iterator[Tensor]:
        for rows in plan.split(sizes):
            images = rows.new_empty(len(rows), *self._image_shape, dtype=torch.float32)
            pieces = self._crops.cut(rows, at_once)
            for part in images.split(at_once):
                # A piece that had a name would take up the cache until the next was complete.
                self._scaling(next(pieces), out=part)
            yield images

    def _taken_from_pieces(self, plan: Tensor, sizes: list[int], at_once: int) -> Iterator[Tensor]:
        waiting = iter(sizes)
        for crops in self._crops.cut(plan, at_once):
            taken, left = [], crops.shape[0]
            while left:
                taken.append(next(waiting))
                left -= taken[-1]
            yield from map(self._scaling, crops.split(taken))
