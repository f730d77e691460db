import random

import numpy as np
import pytest
import torch
from torch.nn.functional import pad
from torchvision.transforms import v2

import helpers
from helpers import load_cifar_10, load_cifar_100, load_prune_data, load_tiny_imagenet

SETS = {
    load_cifar_10: (helpers.Cifar10, "test", (0.491, 0.482, 0.447), (0.247, 0.243, 0.262)),
    load_cifar_100: (helpers.Cifar100, "test", (0.507, 0.487, 0.441), (0.267, 0.256, 0.276)),
    load_tiny_imagenet: (helpers.TinyImageNet, "val", (0.480, 0.448, 0.397), (0.276, 0.269, 0.282)),
}


def epoch(loader):
    images, labels = zip(*loader, strict=True)
    return torch.cat(images), torch.cat(labels)


def as_bytes(images, loader):
    mean, std = (torch.tensor(values).reshape(3, 1, 1) for values in (loader.mean, loader.std))
    return ((images * std + mean) * 255).round().to(torch.uint8)


def stored(dataset):
    return torch.stack([v2.functional.pil_to_tensor(image) for image, _ in dataset])


@pytest.mark.parametrize("load", SETS)
def test_evaluation_is_only_normalised_and_in_order(load):
    make, split, mean, std = SETS[load]
    _, loader = load(33, "cpu", drop_last=True, shuffle=True)
    images, labels = epoch(loader)
    assert (loader.mean, loader.std, loader.classes) == (mean, std, make().classes)
    assert type(images) is torch.Tensor
    assert (images.dtype, labels.dtype) == (torch.float32, torch.int64)
    assert torch.equal(as_bytes(images, loader), stored(make(split=split)))
    assert labels.tolist() == make(split=split).targets
    assert len(loader) == -(-len(images) // 33)


@pytest.mark.parametrize("load", SETS)
def test_training_is_shuffled_anew_each_epoch(load):
    loader, _ = load(64, "cpu")
    first, second = epoch(loader)[1].tolist(), epoch(loader)[1].tolist()
    assert sorted(first) == sorted(second) == sorted(loader.dataset.targets)
    assert loader.dataset.targets != first != second


@pytest.mark.parametrize("load", [load_cifar_10, load_cifar_100])
def test_cifar_is_cropped_from_black_padding_and_flipped(load):
    loader, _ = load(500, "cpu", sampler=[0] * 2500)
    padded = pad(stored([SETS[load][0]()[0]])[0], (4, 4, 4, 4))
    crops = [padded[:, y : y + 32, x : x + 32] for y in range(9) for x in range(9)]
    possible = {version.numpy().tobytes() for crop in crops for version in (crop, crop.flip(-1))}
    assert {image.numpy().tobytes() for image in as_bytes(epoch(loader)[0], loader)} == possible


def test_tiny_imagenet_gets_a_resized_crop_and_a_flip():
    loader, _ = load_tiny_imagenet(8, "cpu")
    crop, flip = loader.dataset.transform.transforms[:2]
    assert (tuple(crop.size), crop.scale, crop.ratio) == ((64, 64), (0.1, 1.0), (0.8, 1.25))
    assert isinstance(flip, v2.RandomHorizontalFlip) and flip.p == 0.5
    assert next(iter(loader))[0].shape == (8, 3, 64, 64)


@pytest.mark.parametrize("load", SETS)
def test_items_are_exactly_what_torchvisions_steps_make(load):
    dataset = load(8, "cpu")[0].dataset
    picture, (*augment, _) = SETS[load][0]()[3][0], dataset.transform.transforms
    finish = [v2.PILToTensor(), v2.ToDtype(torch.float32, True), v2.Normalize(*SETS[load][2:])]
    torch.manual_seed(0)
    ours = dataset[3][0]
    torch.manual_seed(0)
    assert torch.equal(ours, v2.Compose(augment + finish)(picture))


def test_val_is_a_seeded_tenth_without_augmentation():
    train, val, _ = load_cifar_10(64, "cpu", val=True)
    held_out = val.dataset.indices
    assert sorted(train.dataset.indices + held_out) == list(range(1000)) and len(held_out) == 100
    images, labels = epoch(val)
    assert torch.equal(as_bytes(images, val), stored(helpers.Cifar10())[held_out])
    assert labels.tolist() == val.dataset.targets
    assert len({train.dataset[0][0].sum().item() for _ in range(10)}) > 1
    assert load_cifar_10(8, "cpu", True)[1].dataset.indices == held_out
    assert load_cifar_10(8, "cpu", True, seed=1)[1].dataset.indices != held_out


@pytest.mark.parametrize("workers", [0, 2])
def test_the_seed_alone_decides(workers):
    def two_epochs(seed, disturb):
        loader, _ = load_cifar_100(100, "cpu", seed=seed, num_workers=workers, sampler=range(300))
        return [images for _ in range(2) for images, _ in loader if torch.rand(disturb) is not None]

    quiet, disturbed, other = two_epochs(0, 0), two_epochs(0, 7), two_epochs(1, 0)
    assert torch.equal(torch.cat(quiet), torch.cat(disturbed))
    assert not torch.equal(quiet[0], quiet[3]), "epochs differ"
    assert not torch.equal(quiet[0], other[0]) and not torch.equal(quiet[3], other[0])


def test_global_generators_are_untouched_and_break_changes_nothing():
    def states():
        return torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()

    before = states()
    whole, broken_off = (load_cifar_100(100, "cpu", val=True)[0] for _ in range(2))
    epoch(whole)
    next(iter(broken_off))
    assert torch.equal(epoch(whole)[0], epoch(broken_off)[0])
    assert states() == before


@pytest.mark.parametrize("device", ["meta", pytest.param(None, marks=pytest.mark.gpu)])
def test_whole_batches_move_so_spawned_workers_work(device):
    expected = device or helpers.pick_device().type
    if expected == "cpu":
        pytest.skip("no GPU here")
    train, _ = load_cifar_100(250, device, num_workers=1, multiprocessing_context="spawn")
    assert [(x.device.type, y.device.type) for x, y in train] == [(expected, expected)] * 2
    assert train.dataset[0][0].device.type == "cpu"


def test_wrong_arguments_are_refused_when_the_loader_is_made():
    with pytest.raises(ValueError, match="cuda:99"):
        load_cifar_10(8, "cuda:99")
    with pytest.raises(TypeError, match="val=True"):
        load_cifar_10(8, True)
    with pytest.raises(TypeError, match="seed="):
        load_cifar_10(8, generator=torch.Generator())
    with pytest.raises(TypeError, match="mean"):
        load_cifar_10(8, mean=[0.5])
    with pytest.raises(ValueError, match="batch_size"):
        load_cifar_10(0)
    with pytest.raises(ValueError, match="size"):
        load_prune_data((0, 3), 2)


def test_prune_data_is_bare_fresh_zeros():
    loader = load_prune_data((5, 3, 4), 2, "cpu")
    next(iter(loader)).add_(1)
    assert [tuple(batch.shape) for batch in loader] == [(2, 3, 4), (2, 3, 4), (1, 3, 4)]
    assert len(loader) == 3 and not any(batch.any() for batch in loader)


def test_prune_data_allocates_only_a_batch():
    loader = load_prune_data((10**10, 3, 224, 224), 2, "meta")  # six petabytes
    batch = next(iter(loader))
    assert batch.shape == (2, 3, 224, 224) and batch.is_meta and len(loader) == 5 * 10**9


@pytest.mark.parametrize("persistent", [False, True])
def test_set_epoch_gives_that_epochs_order_and_holds(persistent):
    counting = load_cifar_100(250, "cpu")[0]
    told = load_cifar_100(250, "cpu", num_workers=int(persistent), persistent_workers=persistent)[0]
    orders = [epoch(counting)[1].tolist() for _ in range(2)]
    for number in (1, 0):
        told.set_epoch(number)
        assert epoch(told)[1].tolist() == epoch(told)[1].tolist() == orders[number]
    assert told.batch_size == 250


def test_a_collate_functions_dict_moves_to_the_device():
    _, test = load_cifar_10(4, "meta", collate_fn=lambda items: {"first": items[0][0]})
    assert next(iter(test))["first"].is_meta
