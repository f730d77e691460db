"""An audited run is the same as one that was not audited."""

import itertools
import random
import threading

import numpy as np
import pytest
import torch
from torch.utils import data
from torch.utils.data import DataLoader
from torchvision.transforms import v2

import helpers
from helpers import audit_loader

from .test_loader import FLIP, IMAGES, MIXED, ByHand, OwnGenerator, Transformed

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # forking a threaded process

IN_PLACE = v2.Normalize([0.4] * 3, [0.9] * 3, inplace=True)
NOTEBOOKS_GENERATOR = np.random.default_rng()


class Stored(data.Dataset):
    def __init__(self, transform, as_list=False):
        self.images, self.transform = IMAGES.clone(), transform
        if as_list:
            self.images = [image.clone() for image in IMAGES]

    def __len__(self):
        return 100

    def __getitem__(self, index):
        return self.transform(self.images[index]), index % 4


class WritesBack(Stored):
    def __getitem__(self, index):
        self.images[index] = self.images[index] * 0.9
        return self.images[index], index % 4


class Cached(Stored):
    def __init__(self):
        super().__init__(FLIP)
        self.cache, self.visits = [None] * 100, np.zeros(100)

    def __getitem__(self, index):
        self.visits[index] += 1
        if self.cache[index] is None:
            self.cache[index] = self.images[index].clone()
        return self.transform(self.cache[index]), index % 4


class CountsEpochs(data.Sampler):
    epoch = 0

    def __iter__(self):
        self.epoch += 1
        return iter(np.random.default_rng(self.epoch).permutation(100).tolist())


class ShufflesItself(data.IterableDataset):
    def __init__(self, order):
        self.order, self.random = order, random.Random(0)

    def __iter__(self):
        self.random.shuffle(self.order)
        return (MIXED[index] for index in self.order)


class Wrapper:
    def __init__(self, inner):
        self.inner = inner

    def __iter__(self):
        return iter(self.inner)


def three_generators(image):
    return image * (random.random() + np.random.rand() + NOTEBOOKS_GENERATOR.random()) / 3


def seeded():
    return torch.Generator().manual_seed(1)


def lasting_workers():
    return DataLoader(Transformed(FLIP), 8, True, num_workers=1, persistent_workers=True)


RESTORED = {
    "the global generator": lambda: DataLoader(Transformed(FLIP), 8, shuffle=True),
    "the loader's": lambda: DataLoader(MIXED, 8, shuffle=True, generator=seeded()),
    "the sampler's": lambda: DataLoader(
        MIXED, 8, sampler=data.RandomSampler(MIXED, generator=seeded())
    ),
    "the transform's": lambda: DataLoader(Transformed(OwnGenerator()), 8),
    "Python's, NumPy's and a global one": lambda: DataLoader(Transformed(three_generators), 8),
    "a sampler that counts": lambda: DataLoader(MIXED, 8, sampler=CountsEpochs()),
    "a list shuffled in place": lambda: DataLoader(ShufflesItself(list(range(100))), 8),
    "an array shuffled in place": lambda: DataLoader(ShufflesItself(np.arange(100)), 8),
    "a cache": lambda: DataLoader(Cached(), 8, shuffle=True),
    "persistent workers": lasting_workers,
    "the same, in a wrapper": lambda: Wrapper(lasting_workers()),
    "TensorLoader": lambda: helpers.load_cifar_100(100, "cpu", fast=True)[0],
    "ready-made": lambda: helpers.load_cifar_100(250, "cpu")[0],
}
DRIFTING = {
    "Normalize": lambda: DataLoader(Stored(IN_PLACE), 8, shuffle=True),
    "on a list": lambda: DataLoader(Stored(IN_PLACE, as_list=True), 8, shuffle=True),
    "in workers": lambda: DataLoader(Stored(IN_PLACE), 8, shuffle=True, num_workers=1),
    "erasing": lambda: DataLoader(Stored(v2.RandomErasing(inplace=True)), 8, shuffle=True),
    "written back": lambda: DataLoader(WritesBack(None, as_list=True), 8, shuffle=True),
    "by hand": lambda: ByHand(lambda: torch.randperm(100).tolist(), Stored(IN_PLACE)),
}


def second_and_third_epochs(make, between):
    for seed in (torch.manual_seed, np.random.seed, random.seed):
        seed(0)
    NOTEBOOKS_GENERATOR.bit_generator.state = np.random.PCG64(0).state
    loader = make()
    list(loader)
    between(loader)
    return torch.cat([images for _ in range(2) for images, _ in loader])


@pytest.mark.parametrize("name", [*RESTORED, *DRIFTING])
def test_a_run_is_the_same_with_an_audit_in_it(name):
    make, reports = (RESTORED | DRIFTING)[name], []
    audited = second_and_third_epochs(make, lambda loader: reports.append(audit_loader(loader)))
    assert torch.equal(audited, second_and_third_epochs(make, lambda loader: None))
    found = [finding.kind for finding in reports[0].findings]
    assert found == (["stored-data-changes"] if name in DRIFTING else [])
    assert "Not restored" not in str(reports[0])


def test_like_is_left_as_it_was_too():
    def audit_another(loader):
        audit_loader(DataLoader(MIXED, 8), train=False, like=loader)

    make = RESTORED["TensorLoader"]
    audited = second_and_third_epochs(make, audit_another)
    assert torch.equal(audited, second_and_third_epochs(make, lambda loader: None))


def test_a_loader_that_raises_is_restored_too():
    loader = DataLoader(Transformed(lambda image: image[torch.randint(9, ())]), 8, shuffle=True)
    before = torch.manual_seed(0).get_state()
    with pytest.raises(IndexError):
        audit_loader(loader)
    assert torch.equal(torch.get_rng_state(), before)


def test_drift_is_not_taken_for_a_random_transform():
    report = audit_loader(DataLoader(Stored(IN_PLACE), 8), train=False)
    assert [finding.kind for finding in report.findings] == ["stored-data-changes"]


def test_our_loaders_keep_their_epoch_even_if_the_dataset_cannot_be_copied():
    def make():
        loader = RESTORED["TensorLoader"]()
        loader.dataset.lock = threading.Lock()
        return loader

    audited = second_and_third_epochs(make, audit_loader)
    assert torch.equal(audited, second_and_third_epochs(make, lambda loader: None))
    assert "Cifar100" in str(audit_loader(make()))


def test_an_object_with_a_finalizer_is_never_copied():
    closed = []

    class Closes(Transformed):
        def __del__(self):
            closed.append(self)

    loader = DataLoader(Closes(torch.clone), 8, shuffle=True)
    assert "Closes" in str(audit_loader(loader)) and closed == []


def test_an_iterator_is_named_as_not_restored(monkeypatch):
    assert "generator" in str(audit_loader(batch for batch in DataLoader(MIXED, 8)))
    assert "Wrapper" in str(audit_loader(Wrapper(iter(DataLoader(MIXED, 8)))))
    monkeypatch.setattr("helpers.auditing.loaders.epochs.MOST_SAMPLES", 400)
    assert "itertools.cycle" in str(audit_loader(itertools.cycle(DataLoader(MIXED, 8))))


def test_large_arrays_are_not_copied_but_still_watched(monkeypatch):
    monkeypatch.setattr("helpers.auditing.loaders.copying.MOST_BYTES_TO_COPY", 100)
    loader = DataLoader(Stored(IN_PLACE), 8)
    assert [one.kind for one in audit_loader(loader).findings] == ["stored-data-changes"]
    assert not torch.equal(loader.dataset.images, IMAGES)


def test_an_unseeded_generator_is_no_change_to_stored_data():
    dataset = Stored(lambda image: image * np.random.default_rng().random())
    dataset.paths = np.array(["a.png", None])
    assert audit_loader(DataLoader(dataset, 8, shuffle=True)).findings == []
