"""The fast loader: its arguments, its epochs, its batches and its state."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor

from ..devices import Device, resolve_device
from ..items import as_array
from ..samplers import (
    EpochCounter,
    batch_sizes,
    epoch_seeds,
    rank_and_world_size,
    torch_rng,
    whole_number,
)
from .crops import crops_for
from .gathering import FilledShare, is_under_accelerate
from .normalizing import BatchTransform, Normalize, TransformThenNormalize
from .reading import image_shape, read_blocks
from .targets import stack_targets
from .wrappers import classes_of

# Values made in one go: no more than a CPU's shared cache holds, and enough to keep a GPU busy.
_MOST_ON_CPU, _AT_ONCE_ON_GPU = 2**22, 2**26


class TensorLoader:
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

    # An epoch's order and draws follow from the seed and its number. So a place is two numbers:
    # the epoch, and how many of its batches have been given.
    _reached = 0, 0  # where a resumed run would carry on
    _loaded: dict[int, int] = {}  # a state's place, until that epoch is finished or another begins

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
        height, width, channels = shape = image_shape(dataset)
        self.dataset, self.classes = dataset, classes_of(dataset)
        self.batch_size = self._batch_size = whole_number("batch_size", batch_size, least=1)
        self.device = resolve_device(device)
        self.shuffle, self.drop_last = shuffle, drop_last
        self.mean, self.std = mean, std
        self._seed = whole_number("seed", seed)
        self._rank = _whole_or_none("rank", rank)
        self._world_size = _whole_or_none("world_size", world_size)
        self._count = len(dataset)
        len(self)  # so that a share that cannot work is refused before the reading
        self._epochs = EpochCounter()
        self.batch_sampler = SimpleNamespace(sampler=self._epochs)  # where Lightning sets the epoch

        stored_shape = self._count, channels, height, width
        self._crops = crops_for(augment, stored_shape, self.device)
        self._transform = None
        if batch_transform is not None:
            self._transform = TransformThenNormalize(batch_transform, mean, std, self.device)
            mean = std = None  # so that it gets values from 0 to 1
        self._normalize = Normalize(mean, std, self._crops.shape, self.device)

        targets: list[Any] = []
        pixels_checksum = 0
        for pixels, more in read_blocks(dataset, shape, _whole_or_none("num_workers", num_workers)):
            pixels_checksum = zlib.crc32(pixels.ravel().data, pixels_checksum)
            self._crops.put(len(targets), torch.from_numpy(pixels).to(self.device))
            targets += more
        self._targets = targets_checksum = None
        if (stacked := stack_targets(targets)) is not None:
            self._targets = stacked.to(self.device)
            targets_checksum = zlib.crc32(stacked.numpy().tobytes())
        self._fixed_settings = {
            "the shape of the data": str(stored_shape),
            "the targets' checksum": targets_checksum,
            "the pixels' checksum": pixels_checksum,
            "mean": _as_text(self.mean),
            "std": _as_text(self.std),
            "batch_size": self._batch_size,
            "augment": self._crops.description,
            "seed": self._seed,
        }

    def __len__(self) -> int:
        return len(self._sizes())

    def __repr__(self) -> str:
        return f"TensorLoader({len(self):,} batches on {self.device}, of {self.dataset!r})"

    @property
    def world_size(self) -> int:
        return self._share()[1]

    def _share(self) -> tuple[int, int]:
        """Return this loader's rank and world size: from its arguments, or else from the job."""
        rank, world_size = rank_and_world_size()
        if self._world_size is not None:
            world_size = self._world_size
        elif self._rank is None and not self.shuffle:
            world_size = 1
        if self._rank is not None:
            return self._rank, world_size
        return rank if world_size > 1 else 0, world_size

    def _sizes(self) -> list[int]:
        return batch_sizes(self._count, self._batch_size, self.drop_last, *self._share())

    def _drawing_device(self) -> torch.device:
        # A CPU would draw more slowly than a GPU delivers, but only its order is alike everywhere.
        if self.device.type == "cuda" and self.world_size == 1:
            return self.device
        return torch.device("cpu")

    def __iter__(self) -> Iterator[Any]:
        # This runs at the first batch, which matters: Lightning sets the epoch after iter().
        epoch = self._epochs.begin(is_shared=self.shuffle and self.world_size > 1)
        if epoch not in self._loaded:
            self._loaded = {}
        done = self._loaded.get(epoch, 0)
        left = len(self) - done
        batches = self._batches(epoch, done) if left else []
        for given, batch in enumerate(self._epochs.count(epoch, batches, left), done + 1):
            self._reached = epoch, given
            yield batch
        self._reached = epoch + 1, 0
        self._loaded = {}

    def _batches(self, epoch: int, done: int) -> Iterator[Any]:
        """Return this rank's batches of an epoch, except for the first ``done``."""
        rank, world_size = self._share()
        order_seed, *crop_seeds = epoch_seeds(self._seed, epoch + 1, 1 + world_size)
        rng = torch_rng(order_seed, self._drawing_device())
        if self.shuffle:
            order = torch.randperm(self._count, generator=rng, device=rng.device)
        else:
            order = torch.arange(self._count, device=rng.device)
        indices, sizes = order[rank::world_size], self._sizes()
        filled = None
        is_evaluation = not (self.shuffle or self.drop_last)
        if is_evaluation and self._count % world_size and is_under_accelerate(world_size):
            filled = FilledShare(self._count, self._batch_size, rank, world_size)
            indices, sizes = filled.indices, filled.sizes

        plan = self._crops.draw(indices, rng.manual_seed(crop_seeds[rank]))
        left = slice(sum(sizes[:done]), sum(sizes))
        sizes = sizes[done:]
        batches: Iterator[Any] = self._images(plan[left].to(self.device), sizes)
        if self._transform:
            # Seeded by its number, a batch of a resumed epoch needs none of the earlier ones.
            seeds = ([self._seed, epoch, rank, done + number] for number in range(len(sizes)))
            batches = map(self._transform, batches, seeds)
        if self._targets is not None:
            # All at once: between two batches, with the cache full of pixels, a small call is slow.
            chosen = self._targets[indices[left].to(self.device)]
            targets = [part.clone() for part in chosen.split(sizes)]
            batches = zip(batches, targets, strict=True)
        return filled.announced(batches, len(sizes)) if filled else batches

    def _images(self, plan: Tensor, sizes: list[int]) -> Iterator[Tensor]:
        """Give each batch in memory of its own, so that keeping one keeps no other."""
        on_cpu = min(self._crops.values_at_once * torch.get_num_threads(), _MOST_ON_CPU)
        values = on_cpu if plan.is_cpu else _AT_ONCE_ON_GPU
        at_once = max(values // self._crops.values_for_an_image, 1)
        if self._batch_size > at_once:  # several pieces make a batch
            for rows in plan.split(sizes):
                images = rows.new_empty(len(rows), *self._crops.shape, dtype=torch.float32)
                pieces = self._crops.crop(rows, at_once)
                for part in images.split(at_once):
                    # A piece that had a name would take up the cache until the next was complete.
                    self._normalize(next(pieces), out=part)
                yield images
        else:  # one piece makes several batches
            waiting = iter(sizes)
            for piece in self._crops.crop(plan, at_once - at_once % self._batch_size):
                taken, left = [], len(piece)
                while left:
                    taken.append(next(waiting))
                    left -= taken[-1]
                yield from map(self._normalize, piece.split(taken))

    def set_epoch(self, epoch: int) -> None:
        """Make every loop give this epoch, until another is set. The first epoch is 0.

        After ``load_state_dict``, setting the epoch that was interrupted keeps the place in it.
        """
        self._epochs.set_epoch(epoch, hold=True)
        epoch = self._epochs.next
        self._reached = epoch, self._loaded.get(epoch, 0)

    def state_dict(self) -> dict[str, Any]:
        """Return the place after the last batch that was given, as a few plain values.

        ``state["epoch"]`` is the epoch at which to carry on, and ``state["batch"]`` is how many of
        its batches are done. The state is the same on every rank, so one rank's will do for all.
        """
        epoch, batch = self._reached
        if batch == len(self) and not self._epochs.is_held:
            epoch, batch = epoch + 1, 0
        return {
            "format": 2,  # format 1 has fewer settings
            "epoch": epoch,
            "batch": batch,
            "held_epoch": self._epochs.next if self._epochs.is_held else None,
            # What must be equal for the place to mean the same in another loader.
            "settings": {
                **self._fixed_settings,
                "shuffle": bool(self.shuffle),
                "drop_last": bool(self.drop_last),
                "world_size": self.world_size,
                "the device that draws": self._drawing_device().type,
            },
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Make the next loop carry on from the place that ``state_dict`` returned.

        Raises:
            ValueError: The state is from a loader with other data or settings.
        """
        own = self.state_dict()
        if not isinstance(state, Mapping) or state.keys() != own.keys():
            raise ValueError(
                "This is not the state of a TensorLoader. Pass what its state_dict() returned, "
                "and not the whole checkpoint or another kind of loader's state."
            )
        if state["format"] not in (1, 2):
            raise ValueError("This state is from a later version of helpers. Update the course.")
        differences = [
            f"{name} was {saved!r} and is now {own['settings'].get(name)!r}"
            for name, saved in state["settings"].items()
            if saved != own["settings"].get(name)
        ]
        if differences:
            raise ValueError(
                f"The state is from a different loader: {'; '.join(differences)}. Make the loader "
                "as it was. Or leave the state out, and begin a whole epoch with set_epoch."
            )
        batch = whole_number("The state's batch", state["batch"], least=0)
        if batch > len(self):
            raise ValueError(f"The state is at batch {batch}, but an epoch has only {len(self)}.")
        self._epochs.set_epoch(state["epoch"])
        self._reached = self._epochs.next, batch
        self._loaded = dict([self._reached])
        if state["held_epoch"] is not None:
            self._epochs.set_epoch(state["held_epoch"], hold=True)


def _whole_or_none(name: str, value: Any) -> int | None:
    return None if value is None else whole_number(name, value, least=0)


def _as_text(numbers: Any) -> str | None:
    """Five digits, so that statistics which were measured again, elsewhere, still match."""
    if numbers is None:
        return None
    return ", ".join(f"{number:.5g}" for number in as_array(numbers).astype("float32").flat)
