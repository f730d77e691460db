"""The fast path: decode once, keep uint8 on the device, and augment whole batches."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..items import as_array, classes_of
from ..seeding import epoch_seeds
from .arguments import whole_number, whole_number_or_none
from .augments import crops_for
from .decoding import image_shape, read_blocks
from .device import Device, resolve_device
from .finishing import BatchTransform, Scaling, TransformThenNormalize, checked_mean_and_std
from .gathering import FilledShare, is_under_accelerate
from .resuming import Position, ResumableLoader
from .shares import Share, batch_sizes, job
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
            It is read once, so a random transform is refused.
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
        num_workers: How many workers read the dataset. ``None`` means one for each core if it is
            one of ours or torchvision's, with torchvision's transforms, and otherwise none.
        rank: Which share of each epoch this process takes. ``None`` means its rank in the job.
        world_size: How many processes share an epoch, in equally many batches. ``None`` means all
            of the job's if the loader shuffles or has a ``rank``, and otherwise 1.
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
        num_workers: int | None = None,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        super().__init__()
        shape = image_shape(dataset)
        self.dataset, self.classes = dataset, classes_of(dataset)
        self.batch_size = self._batch_size = whole_number("batch_size", batch_size, least=1)
        self.device = resolve_device(device)
        self.shuffle, self.drop_last = shuffle, drop_last
        self.mean, self.std = mean, std
        self._seed = whole_number("seed", seed)
        self._rank = whole_number_or_none("rank", rank)
        self._world_size = whole_number_or_none("world_size", world_size)
        num_workers = whole_number_or_none("num_workers", num_workers, least=0)
        self._stored_shape = (len(dataset), *shape)
        self._sizes(self._share())  # so that a share that cannot work is refused before the reading

        self._normalization = {"mean": _as_text(mean), "std": _as_text(std)}
        self._transform = None
        if batch_transform is not None:
            self._transform = TransformThenNormalize(batch_transform, mean, std, self.device)
            mean = std = None  # so that it gets values from 0 to 1
        means, stds = checked_mean_and_std(mean, std, shape[0])
        self._crops = crops_for(augment, self._stored_shape, self.device)
        self._image_shape = (shape[0], *self._crops.size)
        self._scaling = Scaling(means, stds, self._image_shape, self.device)
        self._read(dataset, shape, num_workers)

    def __len__(self) -> int:
        return len(self._sizes(self._share()))

    def __repr__(self) -> str:
        return f"TensorLoader({len(self):,} batches on {self.device}, of {self.dataset!r})"

    @property
    def world_size(self) -> int:
        return self._share().world_size

    def _share(self) -> Share:
        rank, world_size = job()
        if self._world_size is not None:
            world_size = self._world_size
        elif self._rank is None and not self.shuffle:
            world_size = 1
        if self._rank is not None:
            return Share(self._rank, world_size)
        return Share(rank if world_size > 1 else 0, world_size)

    def _is_shuffled_among_ranks(self) -> bool:
        return self.shuffle and self.world_size > 1

    def _sizes(self, share: Share) -> list[int]:
        return batch_sizes(self._stored_shape[0], self._batch_size, self.drop_last, *share)

    def _read(self, dataset: Any, shape: Sequence[int], num_workers: int | None) -> None:
        targets: list[Target] = []
        self._pixels_checksum = 0
        for pixels, more in read_blocks(dataset, shape, num_workers):
            self._pixels_checksum = zlib.crc32(np.ascontiguousarray(pixels), self._pixels_checksum)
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
            "the pixels' checksum": self._pixels_checksum,
            **self._normalization,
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

    def _batches_from(self, start: Position) -> Iterator[Any]:
        share, count, place = self._share(), self._stored_shape[0], self._drawing_device()
        seeds = epoch_seeds(self._seed, start.epoch + 1, 1 + share.world_size)
        generator = torch.Generator(place).manual_seed(seeds[0])
        if self.shuffle:
            order = torch.randperm(count, generator=generator, device=place)
        else:
            order = torch.arange(count, device=place)
        generator.manual_seed(seeds[1 + share.rank])

        is_uneven_evaluation = count % share.world_size and not (self.shuffle or self.drop_last)
        if is_uneven_evaluation and is_under_accelerate(share.world_size):
            filled = FilledShare(count, self._batch_size, *share)
            batches = self._batches(filled.indices, filled.sizes, generator, start)
            return filled.announced(batches, len(filled.sizes) - start.batch)
        indices = order[share.rank :: share.world_size]
        return self._batches(indices, self._sizes(share), generator, start)

    def _batches(
        self, indices: Tensor, all_sizes: list[int], generator: torch.Generator, start: Position
    ) -> Iterator[Any]:
        plan = self._crops.draw(indices, generator).to(self.device)
        sizes = all_sizes[start.batch :]
        if not sizes:
            return iter([])
        left = slice(sum(all_sizes[: start.batch]), sum(all_sizes))
        images = self._images(plan[left], sizes)
        if self._transform is not None:
            seeds = [self._seed, start.epoch, self._share().rank]
            images = self._transform(images, seeds, start.batch)
        if self._targets is None:
            return images
        # All at once: between two batches, with the cache full of pixels, a small call is slow.
        chosen = self._targets[indices[left].to(self.device)]
        targets = [part.clone() for part in chosen.split(sizes)]
        return zip(images, targets, strict=True)

    def _images(self, plan: Tensor, sizes: list[int]) -> Iterator[Tensor]:
        """Give each batch in memory of its own, so that keeping one keeps no other."""
        on_cpu = min(self._crops.values_at_once * torch.get_num_threads(), _MOST_ON_CPU)
        values = on_cpu if plan.is_cpu else _AT_ONCE_ON_GPU
        at_once = max(values // self._crops.values_for_an_image, 1)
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


def _as_text(numbers: Any) -> str | None:
    """Five digits, so that statistics which were measured again, elsewhere, still match."""
    if numbers is None:
        return None
    return ", ".join(f"{number:.5g}" for number in as_array(numbers).astype(np.float32).flat)
