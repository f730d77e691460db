"""Whole-batch crops against torchvision: the same pixels for a box, and the same boxes."""

from collections import Counter

import numpy as np
import pytest
import torch
from torchvision import transforms
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional

from helpers import TensorLoader, TinyImageNet
from helpers.fast import crops
from helpers.fast.crops import crops_for

from .test_in_memory import noise
from .test_ready_made import epoch, stored

CPU = torch.device("cpu")


def with_flip(crop, p=0.5):
    return v2.Compose([crop, v2.RandomHorizontalFlip(p)])


def cropped(crops, plan):
    return torch.cat(list(crops.crop(plan, at_once=7)))


def plan_for(crops, order):
    return crops.draw(order, torch.Generator().manual_seed(0))


@pytest.mark.parametrize("module", [v2, transforms])
@pytest.mark.parametrize(("size", "pad"), [((5, 7), 2), ((3, 4), 0), ((7, 9), 1), ((6, 3), 1)])
def test_every_shift_and_flip_is_torchvisions_and_equally_likely(module, size, pad):
    dataset = noise(3, (3, 5, 7))
    steps = [module.RandomHorizontalFlip(), module.RandomCrop(size, padding=pad)]
    loader = TensorLoader(list(dataset) * 2, 6, device="cpu", augment=module.Compose(steps))
    seen = Counter(
        (label % 3, (image * 255).round().byte().numpy().tobytes())
        for _ in range(2000)
        for images, labels in loader
        for image, label in zip(images, labels.tolist(), strict=True)
    )
    possible = set()
    for image, label in dataset:
        padded = functional.pad(image, [pad])
        for top, left in np.ndindex(padded.shape[1] - size[0] + 1, padded.shape[2] - size[1] + 1):
            crop = functional.crop(padded, top, left, *size)
            possible |= {(int(label), one.numpy().tobytes()) for one in (crop, crop.flip(-1))}
    assert set(seen) == possible
    mean = seen.total() / len(possible)
    assert max(abs(count - mean) for count in seen.values()) < 4.5 * mean**0.5


@pytest.mark.parametrize("p", [0, 0.2, 1])
@pytest.mark.parametrize("crop", [v2.RandomCrop(8), v2.RandomResizedCrop(8, (1, 1), (1, 1))])
def test_flips_are_as_likely_as_asked(crop, p):
    pixels = noise(1000).tensors[0] / 255
    images = epoch(TensorLoader(noise(1000), 64, device="cpu", augment=with_flip(crop, p)))[0]
    flipped = images.isclose(pixels.flip(-1)).flatten(1).all(1)
    assert (flipped | images.isclose(pixels).flatten(1).all(1)).all()
    assert abs(flipped.float().mean() - p) <= (0.04 if 0 < p < 1 else 0)


@pytest.mark.parametrize(
    ("shape", "size"), [((3, 64, 64), (64, 64)), ((1, 50, 31), (8, 12)), ((4, 9, 20), (30, 7))]
)
def test_a_resized_crop_equals_torchvisions_on_the_same_box(shape, size):
    pixels = noise(150, shape).tensors[0]
    crops = crops_for(with_flip(v2.RandomResizedCrop(size, (0.002, 1))), pixels.shape, CPU)
    crops.put(0, pixels.permute(0, 2, 3, 1))
    plan = plan_for(crops, torch.arange(150).flip(0))
    for ours, (index, *box, flip) in zip(cropped(crops, plan), plan.tolist(), strict=True):
        theirs = functional.resized_crop(pixels[index].float(), *box, size)
        torch.testing.assert_close(ours, theirs.flip(-1) if flip else theirs, rtol=0, atol=0.01)


def test_a_resized_crop_is_within_a_level_of_pillows():
    dataset = TinyImageNet(split="val")
    pixels = stored(dataset)
    crops = crops_for(v2.RandomResizedCrop(64, (0.1, 1), (0.8, 1.25)), pixels.shape, CPU)
    crops.put(0, pixels.permute(0, 2, 3, 1))
    plan = plan_for(crops, torch.arange(len(pixels)))
    for ours, (index, *box, _) in zip(cropped(crops, plan), plan.tolist(), strict=True):
        theirs = functional.resized_crop(dataset[index][0], *box, [64, 64])
        assert (ours - functional.pil_to_tensor(theirs)).abs().max() <= 1.01


@pytest.mark.parametrize(
    ("shape", "scale", "ratio"),
    [
        ((3, 64, 64), (0.1, 1.0), (0.8, 1.25)),
        ((3, 20, 64), (0.3, 1.0), (0.75, 1.33)),  # most tries fail, and the box is centred
        ((3, 64, 20), (0.08, 1.0), (0.5, 1.0)),
    ],
)
def test_boxes_are_distributed_as_torchvisions(shape, scale, ratio):
    count, crop = 8000, v2.RandomResizedCrop(64, scale, ratio)
    ours = plan_for(crops_for(crop, (1, *shape), CPU), torch.zeros(count).long())[:, 1:5].numpy()
    with torch.random.fork_rng():
        torch.manual_seed(0)
        image = torch.empty(shape)
        theirs = np.array([crop.get_params(image, scale, ratio) for _ in range(count)])

    def measures(boxes):
        top, left, height, width = boxes.T
        return [*boxes.T, height * width, width / height, top + height, left + width, top - left]

    for our, their in zip(measures(ours), measures(theirs), strict=True):
        places = np.union1d(our, their)
        shares = [np.searchsorted(np.sort(one), places, "right") / count for one in (our, their)]
        assert np.abs(shares[0] - shares[1]).max() < 0.031  # Kolmogorov-Smirnov, at p = 0.001


@pytest.mark.parametrize(
    "augment",
    [
        v2.ColorJitter(0.2),
        v2.Compose([v2.RandomCrop(8), v2.Normalize([0.5], [0.5])]),
        v2.Compose([v2.RandomCrop(8), v2.RandomCrop(8)]),
        with_flip(v2.RandomHorizontalFlip()),
        v2.RandomCrop(8, padding=2, padding_mode="reflect"),
        v2.RandomCrop(8, padding=2, fill=255),
        v2.RandomCrop(8, padding=(1, 2)),
        v2.RandomResizedCrop(8, interpolation=v2.InterpolationMode.NEAREST),
        lambda images: images,
        "flip",
    ],
)
def test_what_cannot_be_done_exactly_is_refused(augment):
    with pytest.raises(ValueError, match="batch_transform="):
        TensorLoader(noise(4), 2, augment=augment)


def test_a_crop_that_is_too_large_is_refused():
    with pytest.raises(ValueError, match="8 x 8"):
        TensorLoader(noise(4), 2, augment=v2.RandomCrop(11, padding=1))


def test_large_sources_are_made_float_a_few_at_a_time(monkeypatch):
    sizes, weighted_rows = [], crops.weighted_rows

    def watched(table, *sums):
        sizes.append(table.numel())
        return weighted_rows(table, *sums)

    monkeypatch.setattr(crops, "weighted_rows", watched)
    images = [torch.zeros(3, 512, 512, dtype=torch.uint8)] * 200
    next(iter(TensorLoader(images, 200, device="meta", augment=v2.RandomResizedCrop(64))))
    assert 0 < max(sizes) <= 2**26
