import random

import numpy as np
import pytest
import torch
from torch.utils.data import Subset
from torchvision.transforms import v2

import helpers
from helpers import TensorLoader, audit_loader

from .test_in_memory import SHIFT, ZOOM, noise
from .test_ready_made import SETS, epoch


def draw_from_all(images):
    """Put a draw from each global generator into the first pixels."""
    images[:, 0, 0, 0] = torch.rand(len(images), device=images.device)
    images[:, 0, 0, 1] = torch.rand(()).item()
    images[:, 0, 0, 2] = np.random.rand()
    images[:, 0, 0, 3] = random.random()
    return images


def global_states():
    _, keys, *numpy_rest = np.random.get_state()
    return torch.get_rng_state().tolist(), keys.tolist(), numpy_rest, random.getstate()


@pytest.mark.parametrize("augment", [None, SHIFT, ZOOM])
def test_it_comes_after_the_crop_and_before_normalising(augment):
    given = []

    def square(images):
        given.append(images)
        return images**2

    args = {"shuffle": True, "augment": augment}
    crops, labels = epoch(TensorLoader(noise(50), 8, **args))
    normalised = {"mean": [0.1, 0.2, 0.3], "std": [0.5, 0.6, 0.7]}
    ours = epoch(TensorLoader(noise(50), 8, batch_transform=square, **normalised, **args))
    torch.testing.assert_close(ours, (v2.Normalize(**normalised)(crops**2), labels))
    torch.testing.assert_close(torch.cat(given), crops)
    assert [len(images) for images in given] == [8] * 6 + [2]


def test_white_is_never_above_1():
    white = [torch.full((3, 50, 31), 255, dtype=torch.uint8)] * 64
    args = {"augment": v2.RandomResizedCrop(13), "batch_transform": torch.clone}
    assert 0.9999 < next(iter(TensorLoader(white, 64, **args))).max() <= 1


def test_draws_follow_the_seed_the_epoch_the_rank_and_the_batch():
    def draws(seed=0, rank=0, disturb=False):
        args = {"seed": seed, "rank": rank, "world_size": 2, "batch_transform": draw_from_all}
        loader, made = TensorLoader(noise(16), 4, **args), []
        for _ in range(2):
            for images, _ in loader:
                made += images[0, 0, 0, :4].tolist()
                if disturb:
                    draw_from_all(images)
        return made

    np.random.normal()  # which keeps a second number in the generator
    before = global_states()
    every = draws() + draws(seed=-1) + draws(rank=1)
    assert global_states() == before
    assert len(set(every)) == len(every)
    assert draws(disturb=True) == draws()


def test_the_generators_are_put_back_after_an_error():
    before = global_states()
    with pytest.raises(ZeroDivisionError):
        epoch(TensorLoader(noise(4), 2, batch_transform=lambda x: (draw_from_all(x), 1 / 0)))
    assert global_states() == before


@pytest.mark.gpu
@pytest.mark.skipif(helpers.pick_device().type == "cpu", reason="needs a GPU")
def test_the_gpus_generator_is_seeded_and_put_back():
    backend = torch.get_device_module(helpers.pick_device())
    before = backend.get_rng_state()
    first = epoch(TensorLoader(noise(16), 4, batch_transform=draw_from_all))
    assert torch.equal(backend.get_rng_state(), before)
    draw_from_all(first[0].clone())
    second = epoch(TensorLoader(noise(16), 4, batch_transform=draw_from_all))
    torch.testing.assert_close(first, second)


def test_it_may_change_the_size_and_what_it_keeps_is_left_alone():
    kept = torch.ones(2, 5, 3, 3, dtype=torch.float64).permute(0, 3, 1, 2)
    for images, _ in TensorLoader(
        noise(4), 2, device="cpu", mean=[0.5], std=[0.25], batch_transform=lambda images: kept
    ):
        torch.testing.assert_close(images, torch.full((2, 3, 5, 3), 2.0))
        assert images.is_contiguous()


def test_grey_may_become_colour_before_normalising():
    args = {"mean": [0, 1, 2], "std": [1], "batch_transform": v2.RGB(), "device": "cpu"}
    images, _ = epoch(TensorLoader(noise(4, (1, 8, 8)), 2, **args))
    grey = noise(4, (1, 8, 8)).tensors[0] / 255
    torch.testing.assert_close(images, torch.cat([grey, grey - 1, grey - 2], dim=1))


@pytest.mark.parametrize("load", SETS)
def test_only_the_training_loader_gets_it(load):
    args = {} if load is helpers.load_tiny_imagenet else {"val": True}
    train, *others = load(32, fast=True, batch_transform=torch.zeros_like, **args)
    assert next(iter(train))[0].std(dim=(0, 2, 3)).max() < 1e-6
    for ours, plain in zip(others, load(32, fast=True, **args)[1:], strict=True):
        assert torch.equal(epoch(ours)[0], epoch(plain)[0])
    with pytest.raises(TypeError, match="fast=True"):
        load(32, batch_transform=torch.zeros_like)


@pytest.mark.parametrize(
    ("transform", "error"),
    [
        ([torch.clone], TypeError),
        (lambda images: None, TypeError),
        (lambda images: (images, 0), TypeError),
        (lambda images: (images * 255).byte(), TypeError),
        (lambda images: images[:1], ValueError),
        (lambda images: images.flatten(1), ValueError),
        (lambda images: images.to("meta"), ValueError),
        (v2.Grayscale(), ValueError),
    ],
)
def test_refusals(transform, error):
    with pytest.raises(error, match="batch_transform"):
        epoch(TensorLoader(noise(4), 2, mean=[0] * 3, std=[1] * 3, batch_transform=transform))


def test_kornia_draws_for_each_image_and_torchvision_once():
    kornia = pytest.importorskip("kornia.augmentation")

    def versions(transform):
        loader = TensorLoader(Subset(noise(1), [0] * 16), 16, batch_transform=transform)
        return epoch(loader)[0]

    both = torch.nn.Sequential(kornia.ColorJitter(0.4, 0.4, 0.4), kornia.RandomErasing())
    assert len(versions(both).unique(dim=0)) == 16
    assert torch.equal(versions(both), versions(both))
    assert len(versions(v2.ColorJitter(0.4, 0.4, 0.4)).unique(dim=0)) == 1
    train, _ = helpers.load_cifar_10(64, fast=True, batch_transform=both)
    assert audit_loader(train).findings == []
