"""The recipes that work on tensors: lessons 01, 07 to 09, and 21 to 32."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from torch import nn
from torchvision.transforms import v2

from ..notebooks.reading import LESSON_NUMBERED, cells_of
from .making import paste

PIXELS = np.random.default_rng(0).integers(256, size=(20, 6, 8, 3), dtype=np.uint8)


@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
def test_show_tensor_keeps_text_and_says_what_it_cannot_show(capsys):
    show = paste(1)["show_tensor"]
    show(torch.full((3, 5, 5), 2.0), r"$\nonsense$")
    plt.gcf().canvas.draw()
    assert plt.gca().get_title() == r"$\nonsense$" and "clipped" in capsys.readouterr().out
    plt.close("all")
    for shape in [(5, 5), (5, 5, 3), (2, 3, 5, 5)]:
        with pytest.raises(ValueError, match="Expected C x H x W"):
            show(torch.zeros(shape))


def arrays(transform):
    """Return 20 items as a dataset with no Pillow would. An item's label is its index."""
    return [(transform(image), index) for index, image in enumerate(PIXELS)]


def test_splitting_measures_and_augments_the_training_part_alone():
    split = paste(7)["split_and_normalize"]
    train_set, val_set, mean, std = split(arrays, [v2.RandomHorizontalFlip(1)], seed=3)
    order = torch.randperm(20, generator=torch.Generator().manual_seed(3)).tolist()
    assert (train_set.indices, val_set.indices) == (order[:18], order[18:])
    measured = PIXELS[order[:18]] / 255
    assert np.allclose([mean, std], [measured.mean(axis=(0, 1, 2)), measured.std(axis=(0, 1, 2))])
    for part, expected in [(train_set, PIXELS[:, :, ::-1]), (val_set, PIXELS)]:
        for image, index in part:
            assert np.allclose(
                image.movedim(0, -1), (expected[index] / 255 - mean) / std, atol=1e-5
            )


def test_splitting_refuses_what_would_be_wrong_in_silence():
    split, shared = paste(7)["split_and_normalize"], arrays(v2.ToImage())
    training = paste(8)["make_transforms"](6, [0.5] * 3, [0.5] * 3)[0]
    with pytest.raises(ValueError, match="Normalize"):
        split(arrays, [training])
    with pytest.raises(ValueError, match="make_dataset"):
        split(lambda transform: shared)
    with pytest.raises(ValueError, match="val_fraction"):
        split(arrays, val_fraction=10)
    with pytest.raises(ValueError, match="uint8"):
        split(lambda transform: [(transform(image.astype("int64")), 0) for image in PIXELS])


def test_both_transforms_see_a_large_photo_at_one_scale():
    photo = Image.linear_gradient("L").resize((1024, 768))
    for transform in paste(8)["make_transforms"](32, [0], [1]):
        image = transform(photo)
        assert image.shape == (1, 32, 32) and image[0, 26, 16] - image[0, 5, 16] > 0.6


class Echo(nn.Module):
    """A model whose scores are its input."""

    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(()))

    def forward(self, scores):
        return scores * self.scale


def test_an_epoch_averages_over_items_and_trains_only_with_an_optimizer():
    run, model = paste(9)["run_epoch"], Echo()
    scores, labels = torch.tensor([[2.0, 0], [0, 1], [3, 0], [0, 1]]), torch.tensor([0, 1, 0, 0])
    batches = [(scores[:3], labels[:3]), (scores[3:], labels[3:])]
    loss = nn.functional.cross_entropy(scores, labels).item()
    assert run(model, batches) == pytest.approx((loss, 0.75))
    assert model.scale == 1 and not model.training
    run(model, batches, torch.optim.SGD(model.parameters(), lr=0.1))
    assert model.scale != 1 and model.training


@pytest.mark.parametrize(
    ("labels", "found"),
    [([0.0, 1.0], "float32"), ([[0], [1]], r"\(2, 1\)"), ([0, 2], "0 to 2"), ([-100, 1], "-100")],
)
def test_an_epoch_refuses_labels_that_are_not_its_classes(labels, found):
    with pytest.raises(ValueError, match=found):
        paste(9)["run_epoch"](Echo(), [(torch.zeros(2, 2), torch.tensor(labels))])


def test_an_epoch_says_that_it_takes_pairs_and_refuses_an_empty_loader():
    run, scores, labels = paste(9)["run_epoch"], torch.zeros(2, 2), torch.tensor([0, 1])
    for batch in [{"image": scores, "label": labels}, (scores, labels, labels), scores]:
        with pytest.raises(TypeError, match=r"\(input, label\)"):
            run(Echo(), [batch])
    with pytest.raises(ValueError, match="no batch"):
        run(Echo(), [])


@pytest.mark.parametrize("step", [1, -1])
def test_padding_keeps_fractions_in_any_order(step):
    collate = paste(21)["collate_padded"]
    (cell,) = [cell for cell in cells_of(LESSON_NUMBERED[21]) if cell.source.startswith("def pad(")]
    by_hand = {"torch": torch}
    exec(cell.source.split("\n\n\n")[0], by_hand)
    expected = torch.tensor([[1, 2, 3], [0.5, 2.7, 0]][::step])
    assert torch.equal(by_hand["pad"]([[1, 2, 3], [0.5, 2.7]][::step], 0), expected)
    for floats in ([0.5, 2.7], np.array([0.5, 2.7])):
        padded = collate([([1, 2, 3], 0), (floats, 1)][::step])[0]
        assert padded.dtype == torch.float32 and torch.equal(padded, expected)
    assert collate([([], 0), ([7], 1)][::step])[0].dtype == torch.int64
    assert collate([([], 0), ([[1, 2]], 1)][::step])[0].shape == (2, 1, 2)
    with pytest.raises(ValueError, match="at least 1"):
        collate([([1], 0)], cap=0)


def test_balanced_loaders_split_as_asked(capsys):
    make, labels = paste(30)["balanced_loaders"], [0] * 10 + [1] * 5 + [2]
    items = list(enumerate(labels))
    train, val = make(items, items, np.array(labels), batch_size=4)
    assert val.dataset.indices == [4, 1, 13], "the released split for this seed"
    assert [len(batch[0]) for batch in train] == [4, 4, 4]
    assert "Class 2 has one item" in capsys.readouterr().out
    assert len(make(items, items, torch.tensor(labels), val_fraction=0)[1].dataset) == 0
    for odd in (0.5, -1, "cat"):
        with pytest.raises(ValueError, match="is no class number"):
            make(items, items, [odd, *labels[1:]])
    with pytest.raises(ValueError, match="16 and 3 items"):
        make(items, items[:3], labels)


def test_worker_loader_keeps_its_order_whatever_the_workers():
    make = paste(31)["worker_loader"]
    loaders = [make(range(9), 4, workers=workers) for workers in (0, 1)]
    alone, helped = ([torch.cat(list(one)).tolist() for epoch in range(3)] for one in loaders)
    assert alone == helped and alone[0] != alone[1]


def test_worker_loader_passes_arguments_on():
    make = paste(31)["worker_loader"]
    assert list(make(range(5), 2, False, num_workers=0, collate_fn=sum, drop_last=True)) == [1, 5]


def test_fast_loader_can_leave_images_as_they_are():
    make, pixels = paste(32)["FastLoader"], torch.randint(256, (5, 1, 4, 6)).byte()
    mean, std = np.array([0.5]), np.array([2.0])
    loader = make(pixels.numpy(), range(5), 5, mean, std, "cpu", 0, False, shuffle=False)
    images, order = next(iter(loader))
    torch.testing.assert_close(images, (pixels / 255 - 0.5) / 2)
    assert order.tolist() == list(range(5)) and loader.scale.dtype == torch.float32


def test_fast_loader_follows_its_generator_alone():
    make, pixels = paste(32)["FastLoader"], torch.randint(256, (50, 3, 8, 8)).byte()

    def first_batch(seed):
        generator = torch.Generator().manual_seed(seed)
        return next(iter(make(pixels, range(50), 9, 0.5, 0.5, "cpu", generator=generator)))[0]

    assert torch.equal(first_batch(1), first_batch(1))
    assert not torch.equal(first_batch(1), first_batch(2))


def test_fast_loader_refuses_floats_and_other_layouts():
    make, pixels = paste(32)["FastLoader"], torch.zeros(5, 8, 8, 3).byte()
    for wrong, cause in [(pixels / 255, "uint8"), (pixels, "permute"), (pixels[..., 0], "None")]:
        with pytest.raises(ValueError, match=cause):
            make(wrong, range(5), 5, [0.5], [2.0], "cpu")


def test_fast_loader_refuses_on_mps_a_size_that_it_would_get_wrong(monkeypatch):
    make, pixels = paste(32)["FastLoader"], torch.empty(2**12, 1, 504, 504, device="meta")
    arguments = pixels.byte(), range(len(pixels)), 8, [0.5], [2.0], "meta"
    monkeypatch.setattr(torch.Tensor, "is_mps", True)  # so that no Mac is needed
    assert len(make(*arguments, flip=False)) == len(make(*arguments, pad=3)) == 2**9
    with pytest.raises(ValueError, match="On mps"):
        make(*arguments)


def test_a_shuffled_pandas_column_is_taken_in_its_order():
    names, labels = paste(5, 32), pd.Series([7, 8, 9], index=[2, 0, 1])
    dataset = names["ArrayDataset"](np.zeros((3, 8, 8), np.uint8), labels)
    loader = names["FastLoader"](torch.zeros(3, 1, 8, 8).byte(), labels, 3, 0.5, 0.5, "cpu")
    assert [label for _, label in dataset] == loader.labels.tolist() == [7, 8, 9]


def test_a_mean_of_0_to_255_does_not_pass_in_silence():
    with pytest.raises(ValueError, match="255"):
        paste(8)["make_transforms"](8, [125.3], [63.0])
    with pytest.raises(ValueError, match="divide mean and std by 255"):
        paste(32)["FastLoader"](torch.zeros(1, 1, 8, 8).byte(), [0], 1, 125.3, 63.0, "cpu")
