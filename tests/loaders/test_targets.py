import numpy as np
import pytest
import torch
from PIL import Image
from torch.utils.data import Subset, TensorDataset

import helpers
from helpers import DataError, TensorLoader

from .test_in_memory import noise
from .test_ready_made import epoch


def numbered(targets):
    """Images whose every pixel is their index."""
    return [(Image.new("L", (4, 4), index), target) for index, target in enumerate(targets)]


@pytest.mark.parametrize(
    ("targets", "dtype"),
    [
        ([3, np.uint8(1), torch.tensor(2), True], torch.int64),
        ([2**60 + 1, 0, -1], torch.int64),
        ([0.5, np.float64(-2), torch.tensor(1.0)], torch.float32),
        ([1, 2, 2.5], torch.float32),
        ([[0.5], [1.5], [2.0]], torch.float32),
        ([(1, 2), np.array([3, 4]), torch.tensor([5, 6])], torch.int64),
        ([[1, 2], [3, 4], [5, 6.5]], torch.float32),
        (np.array([["a.png", 1, 2.5], ["b.png", 3, 4]], object)[:, 1:], torch.float32),
        ([np.array([True, False]), np.array([True, True])], torch.int64),
    ],
)
def test_targets_keep_their_values_and_their_images(targets, dtype):
    images, given = epoch(TensorLoader(numbered(targets), 2, shuffle=True))
    order = (images[:, 0, 0, 0] * 255).round().long().tolist()
    assert given.dtype == dtype
    assert given.tolist() == [np.asarray(targets[index]).tolist() for index in order]


def test_one_whole_number_in_a_tensor_is_a_class():
    _, labels = epoch(TensorLoader(numbered(torch.tensor([[4], [7]])), 2))
    assert labels.tolist() == [4, 7]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda pixels: pixels,
        TensorDataset,
        lambda pixels: pixels.permute(0, 2, 3, 1).numpy(),
        lambda pixels: [Image.fromarray(image.permute(1, 2, 0).numpy()) for image in pixels],
        lambda pixels: [(image, None) for image in pixels],
    ],
)
def test_without_targets_a_batch_is_a_bare_tensor(wrap):
    pixels = noise(5).tensors[0]
    torch.testing.assert_close(
        torch.cat(list(TensorLoader(wrap(pixels), 2, device="cpu"))), pixels / 255
    )


@pytest.mark.parametrize("make", [helpers.Mnist, helpers.TinyImageNet])
def test_our_datasets_may_be_given_other_targets(make):
    replaced, transformed = make(), make(target_transform=lambda label: label / 2)
    replaced.targets = [label / 2 for label in replaced.targets]
    for dataset in (replaced, transformed):
        _, targets = epoch(TensorLoader(Subset(dataset, [50, 3, 70]), 2))
        assert targets.tolist() == [make().targets[index] / 2 for index in (50, 3, 70)]


def test_a_target_array_that_the_dataset_reuses_is_copied():
    shared = np.zeros(2)

    def one_hot(label):
        shared[:] = label % 2 == np.arange(2)
        return shared

    dataset = helpers.Mnist(split="test", target_transform=one_hot)
    _, targets = epoch(TensorLoader(dataset, 64))
    assert targets.argmax(1).tolist() == [label % 2 for label in dataset.targets]


@pytest.mark.parametrize(
    ("targets", "index"),
    [
        ([0, "cat"], 1),
        ([{"age": 3}], 0),
        ([[[1], [2, 3]]], 0),
        ([1j], 0),
        ([np.zeros((4, 4))], 0),
        ([[1, 2], [1, 2], [1]], 2),
        ([1, None], 1),
        ([None, 0.5], 1),
    ],
)
def test_targets_that_make_no_batch_are_refused(targets, index):
    with pytest.raises(DataError, match=f"^Item {index} "):
        TensorLoader(numbered(targets), 2)


def test_a_dict_is_not_taken_for_a_pair():
    with pytest.raises(DataError, match="^Item 0 "):
        TensorLoader([{"image": Image.new("L", (4, 4)), "age": 3}], 2)


@pytest.mark.parametrize(
    "targets",
    [
        [1700000001.0, 1700000031.0, 1700000061.0],
        [0.0, 1700000001.0, 1700000031.0, float("nan")],
        [[0.5, 48.13700001], [0.7, 48.13700002]],
        [1e300, 1.0],
    ],
)
def test_targets_that_float32_cannot_tell_apart_are_refused(targets):
    with pytest.raises(DataError, match="float32"):
        TensorLoader(numbered(targets), 2)


@pytest.mark.parametrize(
    "targets", [[0.1, 0.1 + 1e-12, 0.9], [25_000_001.0, 30_000_001.0], [0.1, 0.1], [np.inf, 1.1]]
)
def test_rounding_that_loses_nothing_of_note_is_accepted(targets):
    _, given = epoch(TensorLoader(numbered(targets), 2))
    assert given.tolist() == np.float32(targets).tolist()
