import matplotlib.pyplot as plt
import numpy as np
import pytest
import torch
from PIL import Image
from torchvision.transforms import v2

from helpers import imshow, pick_device, show_batch

BYTES = torch.arange(3 * 5 * 6, dtype=torch.uint8).reshape(3, 5, 6) * 2
FLOATS = BYTES / 255
PICTURE = FLOATS.permute(1, 2, 0).numpy()


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def drawn(position=0):
    return np.asarray(plt.gcf().axes[position].images[0].get_array())


def titles():
    return [ax.get_title() for ax in plt.gcf().axes]


@pytest.mark.parametrize(
    "image",
    [
        BYTES,
        FLOATS,
        FLOATS.bfloat16(),
        FLOATS.clone().requires_grad_(),
        FLOATS.permute(1, 2, 0),
        FLOATS.numpy(),
        PICTURE,
        v2.ToImage()(BYTES),
        Image.fromarray(BYTES.permute(1, 2, 0).numpy()),
        Image.fromarray(BYTES.permute(1, 2, 0).numpy()).convert(
            "P", palette=Image.Palette.ADAPTIVE
        ),
    ],
)
def test_colour(image):
    imshow(image)
    assert drawn() == pytest.approx(PICTURE, abs=0.004)


@pytest.mark.parametrize("image", [BYTES[0], FLOATS[:1], Image.fromarray(BYTES[0].numpy())])
def test_grey_is_not_stretched(image):
    imshow(image)
    assert drawn() == pytest.approx(PICTURE[..., 0])
    assert plt.gca().images[0].get_clim() == (0, 1) and plt.gca().images[0].cmap.name == "gray"


@pytest.mark.gpu
def test_a_tensor_on_a_gpu():
    if pick_device().type == "cpu":
        pytest.skip("no GPU here")
    show_batch(FLOATS[None].to(pick_device()), torch.tensor([0], device=pick_device()), ["a"])
    assert drawn() == pytest.approx(PICTURE) and titles() == ["a"]


@pytest.mark.parametrize("kind", [list, torch.tensor, np.array])
def test_normalisation_is_undone_on_a_copy(kind):
    mean, std = [0.1, 0.5, 0.7], [0.2, 0.3, 0.4]
    image = v2.Normalize(mean, std)(FLOATS).double()
    before = image.clone()
    imshow(image, mean=kind(mean), std=kind(std))
    assert drawn() == pytest.approx(PICTURE, abs=1e-6) and torch.equal(image, before)


def test_clipping_a_given_ax_and_a_list_title():
    _, (left, right) = plt.subplots(1, 2)
    imshow(torch.tensor([[-1.0, 0.5, 2.0]]), ["cat", torch.tensor(3)], ax=right)
    assert drawn(1).tolist() == [[0, 0.5, 1]] and titles() == ["", "cat, 3"] and not left.images


def test_each_name_is_with_its_picture():
    images = torch.linspace(-1, 1, 11).reshape(11, 1, 1, 1).expand(11, 1, 5, 5)
    show_batch(images, torch.tensor([1, 0] * 5 + [-1]), ["cat", "dog"], mean=0.5, std=0.5)
    assert titles() == ["dog", "cat"] * 5 + ["no label"]
    assert [drawn(at)[0, 0] for at in range(11)] == pytest.approx(np.linspace(0, 1, 11), abs=1e-6)


def test_names_stay_text():
    name = r"$\nope{$ <b>"
    for draw in (lambda: imshow(BYTES, name), lambda: show_batch([BYTES], [0], [name])):
        draw()
        plt.gcf().canvas.draw()
        assert titles() == [name]


def test_a_huge_batch_says_that_it_was_cut(monkeypatch):
    monkeypatch.setattr("helpers.show._MOST_PICTURES", 2)
    show_batch(torch.zeros(5, 1, 2, 2))
    assert len(titles()) == 2 and plt.gcf().get_suptitle() == "The first 2 of 5 images"


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: imshow(BYTES[None]), "show_batch"),
        (lambda: imshow(BYTES[:1], mean=[0, 0, 0], std=[1, 1, 1]), "mean.*1.*3"),
        (lambda: imshow(BYTES, mean=0.5), "std"),
        (lambda: show_batch(BYTES), r"image\[None\]"),
        (lambda: show_batch([]), "empty"),
        (lambda: show_batch([BYTES], [0, 1]), "1.*2"),
        (lambda: show_batch([BYTES], [2], ["a", "b"]), "label 2"),
    ],
)
def test_mistakes_are_named_and_leave_no_figure(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()
    assert not plt.get_fignums()


def test_sixteen_bits_are_scaled_by_their_own_range():
    imshow(np.array([[0, 13107, 65535]], np.uint16))
    assert drawn() == pytest.approx(np.array([[0, 0.2, 1]]))


def test_labels_need_no_classes():
    show_batch([FLOATS] * 3, [torch.tensor(7), 0.12345, "cat"])
    assert titles() == ["7", "0.123", "cat"]
