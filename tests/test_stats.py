import numpy as np
import pytest
import torch
from PIL import Image
from torch.utils.data import DataLoader
from torchvision.transforms import v2

from helpers import Cifar10, DataError, channel_stats

TO_FLOATS = v2.Compose([v2.ToImage(), v2.ToDtype(torch.float32, scale=True)])


@pytest.mark.parametrize("transform", [None, np.array, v2.PILToTensor(), TO_FLOATS])
def test_equals_numpy_over_all_pixels(transform):
    pixels = np.stack([image for image, _ in Cifar10(split="test")]) / 255
    mean, std = channel_stats(Cifar10(split="test", transform=transform))
    assert mean == pytest.approx(pixels.mean((0, 1, 2)))
    assert std == pytest.approx(pixels.std((0, 1, 2)))


def test_a_larger_image_counts_for_more():
    mean, std = channel_stats([Image.new("L", (1, 1), 255), Image.new("L", (3, 1), 0)])
    assert mean == (0.25,) and std == pytest.approx([0.75**0.5 / 2])


def test_a_dataset_that_never_raises_index_error():
    class Endless:
        def __len__(self):
            return 2

        def __getitem__(self, index):
            return torch.full((1, 2, 2), float(index)), 0

    assert channel_stats(Endless()) == ((0.5,), (0.5,))


def test_mistakes_are_named():
    with pytest.raises(DataError, match="empty"):
        channel_stats([])
    with pytest.raises(DataError, match="Image 1 "):
        channel_stats([Image.new("RGB", (2, 2)), Image.new("L", (2, 2))])
    with pytest.raises(TypeError, match="loader.dataset"):
        channel_stats(DataLoader([]))
