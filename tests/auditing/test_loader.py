import itertools

import numpy as np
import pytest
import torch
from torch.utils import data
from torch.utils.data import DataLoader, TensorDataset
from torchvision.transforms import v2

import helpers
from helpers import DataError, audit_loader

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # forking a threaded process

IMAGES = torch.rand(100, 3, 8, 8, generator=torch.Generator().manual_seed(0))
LABELS = torch.arange(100) // 25
SET = TensorDataset(IMAGES, LABELS)
MIXED = TensorDataset(IMAGES, torch.arange(100) % 4)
NORMALIZE = v2.Normalize([0.49, 0.48, 0.45], [0.25, 0.24, 0.26])
FLIP = v2.RandomHorizontalFlip()


def shuffled(images=IMAGES, labels=LABELS, **args):
    return DataLoader(TensorDataset(images, labels), 8, shuffle=True, **args)


class Transformed(data.Dataset):
    def __init__(self, transform, seed_each_time=False):
        self.transform, self.seed_each_time = transform, seed_each_time

    def __len__(self):
        return 100

    def __getitem__(self, index):
        if self.seed_each_time:
            torch.manual_seed(0)
        return self.transform(IMAGES[index]), index % 4


class OwnGenerator:
    def __init__(self):
        self.generator = np.random.default_rng(0)

    def __call__(self, image):
        return image.flip(-1) if self.generator.random() < 0.5 else image


class Stream(data.IterableDataset):
    def __init__(self, is_shared_out, transform=torch.clone):
        self.is_shared_out, self.transform = is_shared_out, transform

    def __iter__(self):
        worker = data.get_worker_info()
        share = slice(worker.id, None, worker.num_workers) if self.is_shared_out else slice(None)
        return ((self.transform(IMAGES[index]), index % 4) for index in range(100)[share])


class ByHand:
    """A loader that is no DataLoader; `order` gives an epoch's indices."""

    def __init__(self, order, dataset=MIXED, **attributes):
        self.order, self.dataset = order, dataset
        vars(self).update(attributes)

    def __iter__(self):
        order = list(self.order())
        for start in range(0, len(order), 8):
            yield data.default_collate([self.dataset[i] for i in order[start : start + 8]])


def clamped(image):
    return NORMALIZE(image).clamp(0, 1)


def fixed_order():
    return torch.randperm(100, generator=torch.Generator().manual_seed(0)).tolist()


def new_order():
    return torch.randperm(100).tolist()


def kinds(loader, train=True):
    torch.manual_seed(0)
    return {finding.kind: finding.count for finding in audit_loader(loader, train=train).findings}


FAULTY = {
    "a sampler skips": (lambda: DataLoader(MIXED, 8, sampler=range(90)), {"missed-samples": 10}),
    "a sampler wraps": (
        lambda: DataLoader(MIXED, 8, sampler=sorted([*range(100), 0, 1])),
        {"repeated-samples": 2},
    ),
    "class weights": (
        lambda: DataLoader(MIXED, 8, sampler=data.WeightedRandomSampler([1, 3], 100)),
        {"missed-samples": 98},
    ),
    "a stream in two workers": (
        lambda: DataLoader(Stream(False), 10, num_workers=2),
        {"repeated-samples": 100},
    ),
    "an augmented one": (
        lambda: DataLoader(Stream(False, v2.GaussianNoise()), 10, num_workers=2),
        {"repeated-samples": 100},
    ),
    "wrap-around": (lambda: ByHand(lambda: [*range(100), 0, 1, 2, 3]), {"repeated-samples": 4}),
    "by hand, too short": (lambda: ByHand(lambda: new_order()[:96]), {"missed-samples": 4}),
    "by hand, half twice": (lambda: ByHand(lambda: [*range(50)] * 2), {"repeated-samples": 50}),
    "a used-up generator": (lambda: iter(shuffled()), {"missed-samples": 100}),
    "no set_epoch": (
        lambda: DataLoader(SET, 8, sampler=data.DistributedSampler(SET, 2, 0)),
        {"same-order": 50},
    ),
    "one shuffle": (lambda: DataLoader(SET, 8, sampler=fixed_order()), {"same-order": 100}),
    "seeded each epoch": (lambda: ByHand(fixed_order, shuffle=True), {"same-order": 100}),
    "a generator on the dataset": (
        lambda: DataLoader(Transformed(OwnGenerator()), 8, shuffle=True, num_workers=2),
        {"same-augmentation": 2},
    ),
    "the same, with lasting workers": (
        lambda: DataLoader(
            Transformed(OwnGenerator()), 8, True, num_workers=2, persistent_workers=True
        ),
        {"same-augmentation": 1},
    ),
    "seeded in __getitem__": (
        lambda: DataLoader(Transformed(FLIP, seed_each_time=True), 8),
        {"same-augmentation": 1},
    ),
    "sorted by class": (lambda: DataLoader(SET, 5), {"one-class-batches": 20}),
    "0..255": (lambda: shuffled(IMAGES * 255), {"unscaled": 13}),
    "0..255, normalised": (lambda: shuffled(NORMALIZE(IMAGES * 255)), {"unscaled": 13}),
    "divided twice": (lambda: shuffled(IMAGES / 255), {"scaled-twice": 13}),
    "divided twice, normalised": (lambda: shuffled(NORMALIZE(IMAGES / 255)), {"scaled-twice": 13}),
    "normalised twice": (lambda: shuffled(NORMALIZE(NORMALIZE(IMAGES))), {"scaled-twice": 13}),
    "scaled as int64": (lambda: shuffled(IMAGES * 2.8e-17), {"scaled-twice": 13}),
    "one NaN": (
        lambda: shuffled(IMAGES.index_fill(0, torch.tensor([7]), torch.nan)),
        {"not-finite": 1},
    ),
    "a NaN target": (lambda: shuffled(labels=torch.arange(100).log() * 0), {"not-finite": 1}),
    "the index is ignored": (lambda: shuffled(IMAGES[[0] * 100]), {"repeated-samples": 99}),
    "NHWC": (lambda: shuffled(IMAGES.permute(0, 2, 3, 1)), {"channels-last": 13}),
    "float64": (lambda: shuffled(IMAGES.double()), {"float64": 13}),
    "a float64 table": (lambda: shuffled(IMAGES[:, 0, 0].double()), {"float64": 13}),
    "text labels": (
        lambda: DataLoader([(image, "abcd"[label]) for image, label in SET], 8, shuffle=True),
        {"text-labels": 13},
    ),
    "jitter after Normalize": (
        lambda: DataLoader(Transformed(v2.Compose([NORMALIZE, v2.ColorJitter(0.2)])), 8, True),
        {"clipped": 13},
    ),
    "clamped by hand": (lambda: shuffled(NORMALIZE(IMAGES).clamp(0, 1)), {"clipped": 13}),
    "clamped within a choice": (
        lambda: DataLoader(Transformed(v2.Compose([v2.RandomChoice([clamped])])), 8, True),
        {"clipped": 13},
    ),
    "cast to integers": (lambda: shuffled(IMAGES.byte().float()), {"blank-batches": 13}),
    "blank and normalised": (lambda: shuffled(NORMALIZE(IMAGES * 0)), {"blank-batches": 13}),
    "errors hidden as zeros": (
        lambda: DataLoader(Transformed(lambda image: image * (image[0, 0, 0] > 0.4)), 50),
        {"blank-batches": 2},
    ),
    "float labels": (lambda: shuffled(labels=LABELS.float()), {"float-labels": 13}),
}


@pytest.mark.parametrize(("make", "expected"), FAULTY.values(), ids=FAULTY)
def test_a_planted_fault_is_the_only_finding(make, expected):
    assert kinds(make()) == expected


def test_drawing_with_replacement_misses_and_repeats():
    found = kinds(DataLoader(SET, 8, sampler=data.RandomSampler(SET, replacement=True)))
    assert list(found) == ["missed-samples", "repeated-samples"] and len(set(found.values())) == 1


def test_evaluation_is_held_to_more():
    assert list(kinds(DataLoader(Transformed(FLIP), 8), train=False)) == ["random-transform"]
    assert list(kinds(ByHand(lambda: range(100), Transformed(FLIP)), False)) == ["random-transform"]
    assert kinds(DataLoader(SET, 8, drop_last=True), train=False) == {"missed-samples": 4}
    listing = helpers.locate("mnist-csv") / "mnist_test.csv"
    topped_up = helpers.load_annotated(listing, 16, 28, 0, fill_last=True)
    assert kinds(topped_up, train=False) == {"repeated-samples": 4}


def digits(*steps):
    transform = v2.Compose([*steps, v2.ToImage(), v2.ToDtype(torch.float32, scale=True)])
    return helpers.Mnist(
        split="test", transform=v2.Compose([transform, v2.Normalize([0.13], [0.31])])
    )


HEALTHY = {
    "plain": shuffled,
    "drop_last": lambda: shuffled(drop_last=True),
    "batches of one": lambda: DataLoader(SET, 1, shuffle=True),
    "batches of two": lambda: DataLoader(TensorDataset(IMAGES, LABELS // 2), 2, shuffle=True),
    "unshuffled but mixed": lambda: DataLoader(MIXED, 8),
    "true duplicates": lambda: shuffled(IMAGES[:50].repeat(2, 1, 1, 1)),
    "a rare class": lambda: shuffled(labels=(torch.arange(100) < 2).long()),
    "one class": lambda: shuffled(labels=LABELS * 0),
    "a part by sampler": lambda: DataLoader(
        SET, 8, sampler=data.SubsetRandomSampler(range(10, 90))
    ),
    "weighted": lambda: DataLoader(SET, 8, sampler=data.WeightedRandomSampler(LABELS + 1, 100)),
    "a batch sampler": lambda: DataLoader(
        SET, batch_sampler=data.BatchSampler(data.RandomSampler(SET), 8, True)
    ),
    "flips in workers": lambda: DataLoader(Transformed(FLIP), 8, shuffle=True, num_workers=2),
    "rare flips": lambda: DataLoader(Transformed(v2.RandomHorizontalFlip(0.01)), 8, shuffle=True),
    "certain flips": lambda: DataLoader(Transformed(v2.RandomHorizontalFlip(1)), 8, shuffle=True),
    "own generator, no workers": lambda: DataLoader(Transformed(OwnGenerator()), 8, shuffle=True),
    "a shared-out stream": lambda: DataLoader(Stream(True), 10, num_workers=2),
    "by hand": lambda: ByHand(new_order, Transformed(FLIP)),
    "dicts": lambda: DataLoader([{"image": i, "label": n} for i, n in SET], 8, shuffle=True),
    "arrays": lambda: [(images.numpy(), labels.numpy()) for images, labels in shuffled()],
    "lists of images": lambda: shuffled(collate_fn=lambda items: tuple(zip(*items, strict=True))),
    "normalised": lambda: shuffled(NORMALIZE(IMAGES)),
    "dark": lambda: shuffled(IMAGES * 0.2),
    "three wide": lambda: shuffled(IMAGES[..., :3]),
    "digits": lambda: DataLoader(digits(v2.RandomCrop(28, padding=2)), 64, shuffle=True),
    "regression": lambda: shuffled(labels=torch.rand(100)),
    "ages": lambda: shuffled(labels=torch.arange(100.0) % 60 + 18),
    "yes or no": lambda: shuffled(labels=(LABELS > 1).float()),
    "one-hot": lambda: shuffled(labels=torch.eye(4)[LABELS]),
    "tokens": lambda: shuffled(torch.randint(5000, (100, 12))),
    "ready-made CIFAR": lambda: helpers.load_cifar_100(64, "cpu", num_workers=2)[0],
    "ready-made Tiny-ImageNet": lambda: helpers.load_tiny_imagenet(64, "cpu")[0],
}


@pytest.mark.parametrize("make", HEALTHY.values(), ids=HEALTHY)
def test_a_healthy_training_loader_gives_no_finding(make):
    assert kinds(make()) == {}


def test_a_healthy_evaluation_loader_gives_no_finding():
    for loader in (DataLoader(SET, 5), shuffled(), ByHand(new_order), helpers.load_cifar_10(64)[1]):
        assert kinds(loader, train=False) == {}


def test_real_loaders_give_no_finding(real_data):
    for load in (helpers.load_cifar_100, helpers.load_tiny_imagenet):
        train, other = load(128, root=real_data)
        assert kinds(train) == kinds(other, train=False) == {}


def test_an_endless_loader_is_cut_short(monkeypatch):
    monkeypatch.setattr("helpers.auditing.loaders.epochs.MOST_SAMPLES", 40)
    report = audit_loader(torch.rand(8, 3, 4, 4) for _ in itertools.count())
    assert report.findings == [] and [note.kind for note in report.notes] == ["cut-short"]


def test_a_last_batch_of_one_is_a_note_in_training_only():
    def notes(size, train):
        report = audit_loader(DataLoader(SET, size, shuffle=True), train=train)
        return {note.kind: note.count for note in report.notes}

    assert notes(9, True) == {"batch-of-one": 1}
    assert notes(9, False) == notes(8, True) == notes(1, True) == {}


def test_what_is_left_out_by_design_is_a_note():
    def notes(loader):
        return {note.kind: note.count for note in audit_loader(loader).notes}

    assert notes(shuffled(drop_last=True)) == {"sampling": 4}
    one_rank = data.DistributedSampler(MIXED, 5, 0, shuffle=False)
    assert notes(DataLoader(MIXED, 4, sampler=one_rank)) == {"sampling": 80, "not-shuffled": 20}


def test_many_float_classes_are_known_by_their_names():
    dataset = TensorDataset(IMAGES, torch.arange(100.0) % 50)
    assert kinds(DataLoader(dataset, 8, shuffle=True)) == {}
    dataset.classes = [f"class {number}" for number in range(50)]
    assert kinds(DataLoader(dataset, 8, shuffle=True)) == {"float-labels": 13}


def test_wrong_arguments_are_explained():
    with pytest.raises(TypeError, match="like="):
        audit_loader(shuffled(), like=SET)
    with pytest.raises(DataError, match="like="):
        audit_loader(shuffled(), like=[])
    with pytest.raises(TypeError, match=r"\baudit\b"):
        audit_loader(SET)
    with pytest.raises(DataError, match="drop_last"):
        audit_loader(DataLoader(SET, 101, drop_last=True))


def test_padded_batches_are_audited_by_their_first_feature():
    collate = helpers.pad_collate({"stops": "float", "label": "int"}, {"stops": 0})
    trips = [([float(n)] * (n % 5 + 1), n // 20) for n in range(1, 61)]
    shuffled = DataLoader(trips, 6, shuffle=True, collate_fn=collate)
    assert helpers.audit_loader(shuffled).findings == []
    trips[0][0][0] = float("nan")
    in_order = helpers.audit_loader(DataLoader(trips, 6, collate_fn=collate))
    assert {finding.kind for finding in in_order.findings} == {"not-finite", "one-class-batches"}


def test_the_two_traps_of_random_split():
    train, val = data.random_split(Transformed(torch.clone), [80, 20])
    assert kinds(DataLoader(val, 8), train=False) == {}
    train.dataset.transform = FLIP
    assert list(kinds(DataLoader(val, 8), train=False)) == ["random-transform"]
    (leak,) = helpers.audit({"train": train.dataset, "val": val}).findings
    assert (leak.kind, leak.count) == ("leak", 20)
