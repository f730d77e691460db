from pathlib import Path

import pytest
import torch
from PIL import Image

from helpers import load_annotated


@pytest.fixture
def listing(tmp_path):
    """Write a file for each label; image n is a flat grey of 255 - n."""

    def listing(labels):
        for n in range(len(labels)):
            Image.new("L", (5, 3), 255 - n).save(tmp_path / f"{n}.png")
        lines = [f"{n}.png {label}" for n, label in enumerate(labels)]
        (tmp_path / "list.txt").write_text("\n".join(lines))
        return tmp_path / "list.txt"

    return listing


def numbers(loader):
    return [[int(Path(path).stem) for path in paths] for *_, paths in loader]


def aims(loader):
    return torch.cat([targets for _, _, targets, _ in loader]).tolist()


def test_a_batch(listing):
    images, labels, targets, paths = next(iter(load_annotated(listing([0, 2, 0]), 2, 4, 1)))
    assert images.shape == (2, 3, 4, 4) and images.dtype == torch.float32
    assert images[0].eq(0.5).all() and images[1].eq(torch.tensor(254) / 255 - 0.5).all()
    assert labels.dtype == targets.dtype == torch.int64
    assert (labels.tolist(), targets.tolist()) == ([0, 2], [1, 1])
    assert all(type(path) is str and Path(path).is_file() for path in paths)


def test_an_image_of_the_target_class_aims_elsewhere(listing):
    path = listing([1] * 60 + [0, 2, 3])
    state = torch.get_rng_state()
    loader = load_annotated(path, 16, 2, 1)
    assert set(aims(loader)[:60]) == {0, 2, 3} and aims(loader)[60:] == [1, 1, 1]
    assert aims(loader) == aims(load_annotated(path, 7, 2, 1))
    assert aims(loader) != aims(load_annotated(path, 16, 2, 1, seed=1))
    assert aims(load_annotated(path, 16, 2, 1, targeted=False)) == [1] * 63
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(
    ("count", "fill_last", "expected"),
    [
        (5, False, [[0, 1, 2, 3], [4]]),
        (5, True, [[0, 1, 2, 3], [4, 0, 1, 2]]),
        (4, True, [[0, 1, 2, 3]]),
        (3, True, [[0, 1, 2, 0]]),
        (1, True, [[0, 0, 0, 0]]),
    ],
)
def test_epochs(count, fill_last, expected, listing):
    loader = load_annotated(listing([1] * count), 4, 2, 0, fill_last=fill_last)
    for _ in loader:
        break
    assert numbers(loader) == numbers(loader) == expected and len(loader) == len(expected)


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("fill_last", [False, True])
def test_shuffling(fill_last, workers, listing):
    def two_epochs(seed):
        args = {"shuffle": True, "fill_last": fill_last, "num_workers": workers, "seed": seed}
        loader = load_annotated(listing([0, 1] * 9), 8, 2, 0, **args)
        return [sum(numbers(loader), []) for _ in range(2)]

    state = torch.get_rng_state()
    first, second = two_epochs(0)
    assert torch.equal(state, torch.get_rng_state())
    for order in (first, second):
        assert sorted(order[:18]) == list(range(18)) and order[18:] == order[: 6 * fill_last]
    torch.rand(3)
    assert first != second and two_epochs(0) == [first, second] != two_epochs(1)


def test_spawned_workers(listing):
    args = {"fill_last": True, "num_workers": 1, "multiprocessing_context": "spawn"}
    assert numbers(load_annotated(listing([0, 1, 1]), 2, 2, 0, **args)) == [[0, 1], [2, 0]]


@pytest.mark.parametrize("targeted", [True, False])
@pytest.mark.parametrize("target", [-1, 3, 1.5, "cat"])
def test_a_target_outside_the_classes_is_refused(target, targeted, listing):
    with pytest.raises(ValueError, match="target=.*classes="):
        load_annotated(listing([0, 2]), 2, 2, target, targeted=targeted)


def test_one_class_cannot_be_targeted(listing):
    with pytest.raises(ValueError, match="targeted=False"):
        load_annotated(listing([0, 0]), 2, 2, 0)
    assert aims(load_annotated(listing([0, 0]), 2, 2, 0, targeted=False)) == [0, 0]
    assert aims(load_annotated(listing([0, 0]), 2, 2, 0, classes=["a", "b"])) == [1, 1]


def test_other_wrong_arguments(listing):
    with pytest.raises(ValueError, match="image_size"):
        load_annotated(listing([0, 1]), 2, (4, 4), 0)
    with pytest.raises(ValueError, match="batch_size"):
        load_annotated(listing([0, 1]), 0, 4, 0, fill_last=True)
    with pytest.raises(ValueError, match="sampler"):
        load_annotated(listing([0, 1]), 2, 4, 0, fill_last=True, sampler=[0])
