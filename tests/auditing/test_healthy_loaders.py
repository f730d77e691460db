"""Healthy loaders of other kinds than one image and one class, and the comparison of two."""

import itertools

import numpy as np
import pytest
import torch
from torch.nn.utils.rnn import pack_sequence, pad_sequence
from torch.utils import data
from torch.utils.data import DataLoader, TensorDataset
from torchvision.transforms import v2

import helpers
from helpers import audit_loader

from .test_loader import FLIP, HEALTHY, IMAGES, MIXED, NORMALIZE, Stream, Transformed, shuffled

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # forking a threaded process

AUGMENT = v2.Compose([FLIP, v2.RandomCrop(8, padding=1), v2.ColorJitter(0.8, 0.8, 0.8)])


@pytest.fixture(autouse=True)
def short_streams(monkeypatch):
    monkeypatch.setattr("helpers.auditing.loaders.epochs.MOST_SAMPLES", 1200)


class Endless(data.IterableDataset):
    def __init__(self, is_random):
        self.is_random = is_random

    def __iter__(self):
        for step in itertools.count():
            yield MIXED[int(torch.randint(100, ())) if self.is_random else step % 100]


class Listed(data.IterableDataset):
    def __init__(self, items):
        self.items = items

    def __len__(self):
        return len(self.items)

    def __iter__(self):
        return (self.items[index] for index in torch.randperm(len(self.items)))


def views(pack, size=8, **args):
    return DataLoader(Transformed(lambda i: pack(AUGMENT(i), AUGMENT(i))), size, True, **args)


def as_triples(items):
    (first, second), labels = data.default_collate(items)
    return first, second, labels


def concatenated(items):
    both, labels = data.default_collate(items)
    return torch.cat(both), labels.repeat(2)


def sequences(features=None):
    lengths = torch.randint(1, 40, (100,)).tolist()
    if features:
        return [(torch.randn(n, features) * 20, n % 3) for n in lengths]
    return [(torch.randint(1, 5000, (n,)), n % 3) for n in lengths]


def padded(pack=lambda block, lengths, labels: (block, labels), batch_first=True):
    def collate(items):
        inputs, labels = zip(*items, strict=True)
        lengths = torch.tensor([len(one) for one in inputs])
        return pack(pad_sequence(inputs, batch_first), lengths, torch.tensor(labels))

    return collate


def packed(items):
    inputs, labels = zip(*items, strict=True)
    return pack_sequence(inputs, enforce_sorted=False), torch.tensor(labels)


def as_tokenized(block, lengths, labels):
    return {"input_ids": block, "attention_mask": block > 0, "labels": labels}


class Buckets:
    def __init__(self, items):
        self.lengths = torch.tensor([len(tokens) for tokens, _ in items])

    def __iter__(self):
        batches = (self.lengths + torch.rand(len(self.lengths))).argsort().split(5)
        return (batches[index].tolist() for index in torch.randperm(len(batches)))


def bucketed():
    items = [(torch.randint(1, 99, (n % 4 + 5,)), n % 3) for n in range(100)]
    return DataLoader(items, batch_sampler=Buckets(items), collate_fn=padded(lambda *all: all))


def with_boxes():
    items = [(image, {"boxes": torch.rand(n % 3, 4)}) for n, image in enumerate(IMAGES)]
    return DataLoader(items, 8, True, collate_fn=lambda items: tuple(zip(*items, strict=True)))


def mixed_up(items):
    return v2.MixUp(num_classes=4)(*data.default_collate(items))


TRAINING = {
    "two views": lambda: views(lambda *both: both),
    "two views, two at a time": lambda: views(lambda *both: both, size=2),
    "two views, stacked": lambda: views(lambda *both: torch.stack(both)),
    "two views in a dict": lambda: views(lambda one, other: {"one": one, "other": other}),
    "two views and a label": lambda: views(lambda *both: both, collate_fn=as_triples),
    "two views, concatenated": lambda: views(lambda *both: both, collate_fn=concatenated),
    "views of two sizes": lambda: views(lambda one, other: [one, other[:, :4, :4]]),
    "strong augmentation": lambda: DataLoader(Transformed(AUGMENT), 8, True),
    "jitter, then Normalize": lambda: DataLoader(Transformed(v2.Compose([AUGMENT, NORMALIZE])), 8),
    "MixUp": lambda: shuffled(collate_fn=mixed_up),
    "buckets, with lengths": bucketed,
    "an endless stream": lambda: DataLoader(Endless(is_random=True), 8),
    "an endless cycle": lambda: DataLoader(Endless(is_random=False), 8),
    "an endless sampler": lambda: DataLoader(
        MIXED, 8, sampler=data.RandomSampler(MIXED, True, num_samples=10**9)
    ),
    "ages from 0": lambda: shuffled(labels=torch.randint(0, 60, (100,)).float()),
    "ages as ints": lambda: shuffled(labels=torch.randint(0, 90, (100,))),
    "ratings in a column": lambda: shuffled(labels=(torch.arange(100.0) % 5)[:, None]),
    "masks": lambda: shuffled(labels=torch.randint(3, (100, 8, 8))),
    "boxes": with_boxes,
    "file names": lambda: DataLoader([(i, f"{n}.jpg") for n, i in enumerate(IMAGES)], 8, True),
    "decibels": lambda: shuffled(torch.rand(100, 1, 32, 32) * -80),
    "windows of a series": lambda: shuffled(torch.randn(100, 24, 16) * 50, torch.randn(100)),
    "greys that tell the index": lambda: shuffled(torch.rand(100, 1, 1, 1).repeat(1, 3, 4, 4)),
    "two blank images": lambda: shuffled(IMAGES * (torch.arange(100) > 1).view(-1, 1, 1, 1)),
    "TensorLoader": lambda: helpers.load_cifar_100(64, "cpu", fast=True, seed=torch.seed())[0],
}
EITHER = {
    "padded tokens": lambda: DataLoader(sequences(), 8, True, collate_fn=padded()),
    "time first": lambda: DataLoader(sequences(), 8, True, collate_fn=padded(batch_first=False)),
    "padded features": lambda: DataLoader(sequences(24), 8, True, collate_fn=padded()),
    "a tokenizer's dict": lambda: DataLoader(sequences(), 8, True, collate_fn=padded(as_tokenized)),
    "packed": lambda: DataLoader(sequences(3), 8, True, collate_fn=packed),
    "a padded stream": lambda: DataLoader(Listed(sequences()), 8, collate_fn=padded()),
    "that, time first": lambda: DataLoader(
        Listed(sequences()), 8, collate_fn=padded(batch_first=False)
    ),
    "a stream of views": lambda: DataLoader(Listed([([i, 1 - i], 0) for i in IMAGES]), 8),
}
QUICK = [name for name in HEALTHY if not any(w in name for w in ("worker", "ready", "str", "dig"))]


def found(make, seed, train=True):
    torch.manual_seed(seed)
    return [finding.message for finding in audit_loader(make(), train=train).findings]


@pytest.mark.parametrize("seeds", [range(2), pytest.param(range(2, 20), marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", [*TRAINING, *EITHER, *QUICK])
def test_no_seed_gives_a_finding(name, seeds):
    for seed in seeds:
        assert found((HEALTHY | TRAINING | EITHER)[name], seed) == [], seed
        if name in EITHER:
            assert found(EITHER[name], seed, train=False) == [], seed


@pytest.mark.parametrize("name", [name for name in TRAINING | EITHER if "view" in name])
def test_views_are_counted_as_samples_once(name):
    samples = 200 if "concatenated" in name else 100
    assert f" {samples} samples" in str(audit_loader((TRAINING | EITHER)[name]()))


def test_an_endless_stream_is_still_checked_for_workers_that_repeat_each_other():
    def kinds(dataset):
        return [one.kind for one in audit_loader(DataLoader(dataset, 50, num_workers=2)).findings]

    assert kinds(Endless(is_random=False)) == ["repeated-samples"]
    assert kinds(Endless(is_random=True)) == kinds(Stream(True)) == []


def images_of(dataset):
    return torch.stack([v2.functional.to_image(image) for image, _ in dataset]) / 255


def compared(train, val):
    loaders = [DataLoader(images, 64) for images in (train, val)]
    return [one.kind for one in audit_loader(loaders[1], train=False, like=loaders[0]).findings]


def check_comparisons(train, val):
    normalize = v2.Normalize(train.mean((0, 2, 3)).tolist(), train.std((0, 2, 3)).tolist())
    halves = v2.Normalize([0.5] * 3, [0.5] * 3)
    augment = v2.Compose([v2.RandomCrop(32, padding=4), v2.ColorJitter(0.4), v2.RandomErasing()])
    augmented = torch.stack([augment(image) for image in train])
    assert compared(augmented, val) == compared(normalize(augmented), normalize(val)) == []
    for ours, theirs in itertools.permutations([normalize, halves, torch.clone], 2):
        assert compared(ours(augmented), theirs(val)) == ["different-scale"]
    assert compared(augmented.flip(1), val) == ["swapped-channels"]
    assert compared(normalize(augmented), normalize(val.flip(1))) == ["swapped-channels"]
    for seed in range(20):
        few = val[np.random.default_rng(seed).permutation(len(val))[: 1 + 3 * seed]]
        assert compared(normalize(augmented[:300]), normalize(few)) == [], seed


def test_like_on_the_samples():
    check_comparisons(*(images_of(helpers.Cifar10(split=s)) for s in ("train", "test")))


def test_like_on_real_photos(real_data):
    check_comparisons(*(images_of(helpers.Cifar10(real_data, s)) for s in ("train", "test")))


def test_like_on_tables_and_tokens():
    table, tokens = torch.randn(200, 5) * 10 + 50, torch.randint(5000, (200, 9))
    assert compared((table[:150] - 50) / 10, table[150:]) == ["different-scale"]
    assert compared(table[:150], table[150:]) == compared(tokens, tokens // 9) == []
    assert audit_loader(shuffled(), like=DataLoader(TensorDataset(IMAGES), 8)).findings == []
