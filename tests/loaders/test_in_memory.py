import multiprocessing
import pickle
import random
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from torch.utils.data import ConcatDataset, Subset, TensorDataset
from torchvision.transforms import v2

import helpers
from helpers import DataError, TensorLoader, audit_loader
from helpers.fast import crops, reading

from .test_ready_made import SETS, as_bytes, epoch, stored

SHIFT = v2.Compose([v2.RandomCrop(8, padding=2), v2.RandomHorizontalFlip()])
ZOOM = v2.Compose([v2.RandomResizedCrop(8), v2.RandomHorizontalFlip()])


def noise(count, shape=(3, 8, 8)):
    """Random pictures, labelled with their index."""
    generator = torch.Generator().manual_seed(0)
    pixels = torch.randint(0, 256, (count, *shape), dtype=torch.uint8, generator=generator)
    return TensorDataset(pixels, torch.arange(count))


@pytest.mark.parametrize("load", SETS)
def test_fast_gives_what_the_ordinary_loader_gives(load):
    args = {"seed": 3} if load is helpers.load_tiny_imagenet else {"seed": 3, "val": True}
    fast, ordinary = load(33, "cpu", fast=True, **args), load(33, "cpu", **args)
    for ours, theirs in zip(fast, ordinary, strict=True):
        assert isinstance(ours, TensorLoader) and len(ours) == len(theirs)
        assert (ours.mean, ours.std, ours.classes) == (theirs.mean, theirs.std, theirs.classes)
        assert ours.dataset.targets == theirs.dataset.targets
    for ours, theirs in zip(fast[1:], ordinary[1:], strict=True):
        assert torch.equal(ours.dataset[1][0], theirs.dataset[1][0])
        for our_batch, their_batch in zip(ours, theirs, strict=True):
            torch.testing.assert_close(list(our_batch), their_batch, rtol=0, atol=1e-5)
            assert our_batch[0].is_contiguous()
    images, labels = epoch(fast[0])
    their_images, their_labels = epoch(ordinary[0])
    assert sorted(labels.tolist()) == sorted(their_labels.tolist())
    assert abs(images.mean() - their_images.mean()) < 0.05
    assert abs(images.std() - their_images.std()) < 0.05


@pytest.mark.parametrize("load", SETS)
def test_fast_evaluation_equals_the_real_pixels(load, real_data):
    make, split = SETS[load][:2]
    loader = load(100, "cpu", root=real_data, fast=True)[1]
    assert torch.equal(as_bytes(epoch(loader)[0], loader), stored(make(real_data, split)))


@pytest.mark.parametrize("name", ["num_workers", "sampler", "pin_memory", "collate_fn"])
def test_fast_refuses_what_it_would_ignore(name):
    with pytest.raises(TypeError, match=name):
        helpers.load_cifar_10(8, fast=True, **{name: None})


def test_ranks_need_the_fast_path():
    loaders = helpers.load_cifar_10(8, fast=True, rank=1, world_size=2)
    assert [len(epoch(one)[1]) for one in loaders] == [len(one.dataset) // 2 for one in loaders]
    with pytest.raises(TypeError, match="fast=True"):
        helpers.load_cifar_10(8, rank=1, world_size=2)


@settings(deadline=None)
@given(st.integers(1, 40), st.integers(1, 9), st.integers(1, 5), st.booleans(), st.booleans())
def test_ranks_share_each_sample_out_once_in_equally_many_batches(count, size, ranks, drop, mix):
    args = {"device": "cpu", "shuffle": mix, "drop_last": drop, "world_size": ranks}
    if not drop and count % ranks and (size == 1 or count < ranks):
        with pytest.raises(ValueError, match="drop_last=True"):
            TensorLoader(noise(count), size, **args)
        return
    loaders = [TensorLoader(noise(count), size, rank=rank, **args) for rank in range(ranks)]
    for _ in range(2):
        shares = [[labels.tolist() for _, labels in loader] for loader in loaders]
        assert {len(share) for share in shares} == {len(loaders[0])}
        seen = [index for share in shares for batch in share for index in batch]
        sizes = {len(batch) for share in shares for batch in share}
        assert sizes <= ({size} if drop else set(range(1, size + 1)))
        assert len(seen) == len(set(seen)) == (count - count % (size * ranks) if drop else count)


@pytest.mark.parametrize("augment", [SHIFT, ZOOM])
def test_the_seed_fixes_everything_and_the_global_generators_are_left_alone(augment):
    def two_epochs(seed):
        loader = TensorLoader(noise(1100), 64, shuffle=True, augment=augment, seed=seed)
        return epoch(loader)[0], epoch(loader)[0]

    before = torch.get_rng_state(), np.random.get_state()[1].copy(), random.getstate()
    first, second = two_epochs(1)
    assert torch.equal(before[0], torch.get_rng_state())
    assert (before[1] == np.random.get_state()[1]).all() and before[2] == random.getstate()
    torch.rand(5)
    assert all(map(torch.equal, (first, second), two_epochs(1)))
    assert not torch.equal(first, second)
    assert not any(torch.equal(one, second) for one in two_epochs(2))


def test_ranks_draw_their_own_augmentation():
    copies = Subset(noise(1), [0] * 40)
    first, second = (
        epoch(TensorLoader(copies, 8, augment=SHIFT, rank=rank, world_size=2))[0] for rank in (0, 1)
    )
    assert not torch.equal(first, second)


def make_at_once(values, monkeypatch):
    for kind in (crops.BatchRandomCrop, crops.BatchRandomResizedCrop):
        monkeypatch.setattr(kind, "values_at_once", values)


@pytest.mark.parametrize("augment", [None, SHIFT, ZOOM])
def test_batches_are_the_callers_own_however_many_are_made_at_once(augment, monkeypatch):
    expected = None
    for values in (1, 1000, 5000, 10**8):
        make_at_once(values, monkeypatch)
        loader = TensorLoader(noise(50), 8, device="cpu", augment=augment)
        kept = list(loader)
        for images, labels in loader:
            images.zero_(), labels.zero_()
        made = epoch(kept), epoch(loader)
        expected = expected or made
        torch.testing.assert_close(made, expected)
        assert made[1][1].tolist() == list(range(50)) and made[1][0].flatten(1).any(1).all()


@pytest.mark.parametrize("size", [1, 8, 5000])
@pytest.mark.parametrize("augment", [None, SHIFT, ZOOM])
def test_a_batch_holds_no_memory_but_its_own(augment, size):
    for batch in TensorLoader(noise(4100 if size > 8 else 50), size, augment=augment):
        assert all(part.untyped_storage().nbytes() == part.nbytes for part in batch)


def test_numpy_integers_do_what_pythons_do():
    numbers = {"batch_size": 8, "seed": 3, "rank": 1, "world_size": 2}
    plain, numpy = (
        TensorLoader(noise(40), shuffle=True, **{name: kind(n) for name, n in numbers.items()})
        for kind in (int, np.int64)
    )
    plain.set_epoch(2), numpy.set_epoch(np.uint8(2))
    torch.testing.assert_close(epoch(numpy), epoch(plain))
    assert repr(numpy.state_dict()) == repr(plain.state_dict())
    for fast in (False, True):
        plain, numpy = (
            helpers.load_cifar_10(kind(8), val=True, seed=kind(3), fast=fast)[0]
            for kind in (int, np.int32)
        )
        torch.testing.assert_close(next(iter(numpy)), next(iter(plain)))


class Changed:
    def __init__(self, transform, seeds_itself=False):
        self.items, self.transform, self.seeds_itself = noise(20), transform, seeds_itself

    def __len__(self):
        return len(self.items)

    def __getitem__(self, index):
        if self.seeds_itself:
            torch.manual_seed(index)
        image, label = self.items[index]
        return self.transform(image), label


def flip_by(draw):
    return lambda image: image.flip(-1) if draw() < 0.05 else image


@pytest.mark.parametrize(
    "transform",
    [
        v2.RandomHorizontalFlip(0.05),
        v2.Compose([v2.Identity(), v2.RandomApply([v2.Grayscale(3)], p=1e-9)]),
        torch.nn.Sequential(v2.RandomVerticalFlip(1e-9)),
        flip_by(random.random),
        flip_by(np.random.rand),
        flip_by(np.random.default_rng(0).random),
    ],
)
def test_a_rarely_random_transform_is_refused_whatever_the_seed(transform):
    for seed in range(30):
        torch.manual_seed(seed), random.seed(seed), np.random.seed(seed)
        with pytest.raises(ValueError, match="augment="):
            TensorLoader(Changed(transform), 4)
        assert random.random() == random.Random(seed).random()


def test_a_random_part_among_others_is_found_and_left_as_it_was():
    flip = v2.RandomHorizontalFlip(0.01)
    with pytest.raises(ValueError, match="augment="):
        TensorLoader(ConcatDataset([noise(450), Changed(flip), noise(450)]), 4)
    assert flip.p == 0.01


@pytest.mark.parametrize("crop", [v2.RandomCrop, v2.RandomResizedCrop])
def test_a_crops_size_may_be_numpys(crop):
    plain, numpy = (
        epoch(TensorLoader(noise(9), 2, augment=crop((kind(4), kind(6)))))
        for kind in (int, np.uint8)
    )
    torch.testing.assert_close(numpy, plain)


def test_setting_batch_size_afterwards_cannot_part_images_from_labels():
    loader = TensorLoader(noise(5000), 48)
    loader.batch_size = 100
    assert [len(images) for images, _ in loader] == [48] * 104 + [8]


@pytest.mark.parametrize(
    "dataset",
    [
        Changed(v2.RandomHorizontalFlip(0)),
        Changed(v2.RandomHorizontalFlip(1)),
        Changed(v2.Compose([v2.Grayscale(), v2.RandomGrayscale(0.1)])),
        Changed(v2.RandomApply([v2.RandomHorizontalFlip()], p=0)),
        Changed(v2.RandomHorizontalFlip(), seeds_itself=True),
    ],
)
def test_draws_that_change_nothing_are_accepted(dataset):
    expected = torch.stack([dataset[index][0] for index in range(20)])
    torch.testing.assert_close(epoch(TensorLoader(dataset, 8, device="cpu"))[0], expected / 255)


def test_files_are_read_in_blocks_as_they_are_one_by_one(copy_sample, monkeypatch):
    monkeypatch.setattr(reading, "_VALUES_IN_A_BLOCK", 30 * 3 * 64 * 64)
    dataset = helpers.TinyImageNet(copy_sample("tiny-imagenet-200"))
    picks = Subset(dataset, [index * 7 % len(dataset) for index in range(400)])
    images, labels = epoch(TensorLoader(picks, 64, device="cpu"))
    torch.testing.assert_close(images, stored(picks) / 255)
    assert labels.tolist() == [label for _, label in picks]
    Path(dataset.paths[7]).write_bytes(b"no picture")
    with pytest.raises(DataError, match=Path(dataset.paths[7]).name) as caught:
        TensorLoader(picks, 64)
    assert "BytesIO" not in str(caught.value)


@pytest.mark.parametrize("load", SETS)
def test_memory_and_audit(load):
    train, test = load(32, "cpu", fast=True)
    held = [one for part in (train, train._crops) for one in vars(part).values()]
    stores = [one.untyped_storage() for one in held if isinstance(one, torch.Tensor)]
    size = sum({store.data_ptr(): store.nbytes() for store in stores}.values())
    assert 1 <= size / (len(train.dataset) * train.dataset[0][0].numel()) < 2.6
    share = load(32, "cpu", fast=True, rank=1, world_size=3, drop_last=True)[0]
    assert audit_loader(train).findings == audit_loader(share).findings == []
    assert audit_loader(test, train=False).findings == []


@pytest.mark.parametrize(
    "convert",
    [
        lambda image: image,
        np.asarray,
        v2.ToImage(),
        v2.Compose([v2.ToImage(), v2.ToDtype(torch.float32, scale=True)]),
        lambda image: np.asarray(image).astype(np.int64),
    ],
)
@pytest.mark.parametrize("make", [helpers.Mnist, helpers.Cifar10])
def test_any_8_bit_image_is_taken(make, convert):
    expected = stored(Subset(make(), [5, 2, 9]))
    for transform in (convert, None):
        loader = TensorLoader(Subset(make(transform=transform), [5, 2, 9]), 2, device="cpu")
        torch.testing.assert_close(epoch(loader)[0], expected / 255)
        assert loader.classes == make().classes


def test_a_datasets_own_changes_are_kept():
    class Inverted(helpers.Mnist):
        def __getitem__(self, index):
            image, label = super().__getitem__(index)
            return 255 - np.asarray(image), label

    plain = epoch(TensorLoader(helpers.Mnist(split="test"), 99))
    torch.testing.assert_close(epoch(TensorLoader(Inverted(split="test"), 99))[0], 1 - plain[0])
    shifted = helpers.Mnist(split="test", target_transform=lambda label: label + 1)
    assert torch.equal(epoch(TensorLoader(shifted, 99))[1], plain[1] + 1)


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods()[:2])
def test_parallel_decoding_keeps_the_order_and_names_a_bad_item(method, monkeypatch):
    monkeypatch.setattr(multiprocessing, "get_start_method", lambda allow_none: method)
    items = list(noise(1100))
    images, labels = epoch(TensorLoader(items, 500, device="cpu", num_workers=2))
    torch.testing.assert_close(images, noise(1100).tensors[0] / 255)
    assert labels.tolist() == list(range(1100))
    items[1000] = (Image.new("L", (8, 8)), 0)
    with pytest.raises(DataError, match="Item 1000 "):
        TensorLoader(items, 500, num_workers=2)


class Endless:
    def __len__(self):
        return 10**6

    def __getitem__(self, index):
        return torch.zeros((), dtype=torch.uint8).expand(3, 2000, 2000), 0


@pytest.mark.parametrize(
    ("dataset", "args", "error", "named"),
    [
        ([], {}, DataError, "empty"),
        (iter([]), {}, TypeError, "map-style"),
        (Endless(), {}, DataError, "12,000.0 GB"),
        ([(torch.rand(3, 8, 8), 0)], {}, DataError, "Item 0 .*mean="),
        ([(-torch.ones(3, 8, 8), 0)], {}, DataError, "Item 0 .*mean="),
        ([(torch.zeros(3, 8, 8), 0, 1)], {}, DataError, "Item 0 "),
        (helpers.Mnist(transform=v2.RandomCrop(28, 4)), {}, ValueError, "augment="),
        (noise(4), {"batch_size": 0}, ValueError, "batch_size"),
        (noise(4), {"batch_size": 2.0}, ValueError, "batch_size"),
        (noise(4), {"num_workers": -1}, ValueError, "num_workers"),
        (noise(4), {"seed": 0.5}, ValueError, "seed"),
        (noise(4), {"rank": 2, "world_size": 2}, ValueError, "rank"),
        (noise(4), {"mean": [0.5]}, ValueError, "std"),
        (noise(4), {"mean": [0.5] * 2, "std": [1] * 2}, ValueError, "mean.*3"),
        (noise(4), {"mean": [0.5], "std": [0]}, ValueError, "std"),
        (noise(4), {"device": "cuda:99"}, ValueError, "cuda:99"),
    ],
)
def test_refusals(dataset, args, error, named):
    with pytest.raises(error, match=named):
        TensorLoader(dataset, **{"batch_size": 2, **args})


@pytest.mark.parametrize(
    ("count", "augment"),
    [(2**13, None), (2**12, v2.RandomHorizontalFlip()), (2**13, v2.RandomResizedCrop(8))],
)
def test_mps_is_refused_a_size_that_it_would_get_wrong(count, augment, monkeypatch):
    monkeypatch.setattr("helpers.fast.loader.resolve_device", torch.device)  # no Mac is needed
    images = [(torch.zeros(1, 2**9, 2**9, dtype=torch.uint8), 0)] * count
    with pytest.raises(DataError, match='device="cpu"'):
        TensorLoader(images, 8, device="mps", augment=augment)


def test_mps_is_given_a_size_just_below_its_limit(monkeypatch):
    monkeypatch.setattr(torch, "zeros", lambda shape, dtype, device: (shape, device.type))
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=2**32))
    assert crops._zeros([2**31 - 1], torch.device("mps")) == ([2**31 - 1], "mps")


@pytest.mark.parametrize("augment", [None, SHIFT, ZOOM])
def test_pixels_and_batches_live_on_the_device(augment):
    images, labels = next(iter(TensorLoader(noise(9), 4, device="meta", augment=augment)))
    assert (images.device.type, labels.device.type, images.shape) == ("meta", "meta", (4, 3, 8, 8))


def test_a_pickled_loader_carries_on():
    loader = TensorLoader(noise(20), 8, device="cpu", shuffle=True, augment=SHIFT)
    twin = pickle.loads(pickle.dumps(loader))
    torch.testing.assert_close(epoch(twin), epoch(loader))


@pytest.mark.gpu
@pytest.mark.skipif(helpers.pick_device().type == "cpu", reason="needs a GPU")
@pytest.mark.parametrize("augment", [None, SHIFT, ZOOM])
def test_a_gpu_gives_what_the_cpu_gives(augment):
    args = {"shuffle": True, "augment": augment, "mean": [0.4], "std": [0.2]}
    there, here = (
        epoch(TensorLoader(noise(999), 64, device=device, world_size=2, **args))
        for device in (None, "cpu")
    )
    torch.testing.assert_close(there, here, check_device=False)
    labels = epoch(TensorLoader(noise(999), 64, **args))[1]
    assert not labels.is_cpu and Counter(labels.tolist()) == Counter(range(999))
