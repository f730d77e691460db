"""The short recipes that open image files: lessons 02, 04 to 06, 20, 11 and 40."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from torchvision.datasets import ImageFolder

from helpers import Cifar10, Cifar100, locate

from .making import paste, save, save_16_bit, save_turned, upright


def through_02(path):
    return paste(2)["ImageList"]([path], [0])[0][0]


def through_04(path):
    table = pd.DataFrame({"file": [path.name], "label": [0]})
    return paste(4)["CsvDataset"](table, path.parent, [0])[0][0]


def through_11(path):
    path.with_name("t.txt").write_text(f"{path.name} 0")
    image = paste(20)["AnnotationDataset"](path.with_name("t.txt"), 16)[0][0]
    return Image.fromarray(((image + 0.5) * 255).round().byte().permute(1, 2, 0).numpy())


@pytest.mark.parametrize("read", [through_02, through_04, through_11])
def test_pictures_come_upright_and_on_white_or_are_named(read, tmp_path):
    path = tmp_path / "odd.png"
    assert read(save_turned(path, upright((16, 16)))).tobytes() == upright((16, 16)).tobytes()
    assert read(save(path, (0, 0, 0, 0), mode="RGBA")).getpixel((0, 0)) == (255, 255, 255)
    with pytest.raises((OSError, ValueError), match="odd.*16 or 32 bits"):
        read(save_16_bit(path))
    path.write_bytes(path.read_bytes()[:45])
    with pytest.raises(OSError, match="odd"):
        read(path)


def test_a_mode_with_alpha_or_more_bits_keeps_them(tmp_path):
    open_image = paste(4)["open_image"]
    clear = save(tmp_path / "clear.png", (1, 2, 3, 4), mode="RGBA")
    assert open_image(clear, "RGBA").getpixel((0, 0)) == (1, 2, 3, 4)
    assert open_image(save_16_bit(tmp_path / "deep.png"), "F").getpixel((0, 0)) == 30000


def test_cifar_arrays_are_the_published_sets_or_are_refused(tmp_path):
    read = paste(5)["read_cifar"]
    for (images, labels, classes), theirs in [
        (read(locate("cifar10")), Cifar10()),
        (read(locate("cifar100"), False, coarse=True), Cifar100(split="test", labels="coarse")),
    ]:
        assert labels.tolist() == theirs.targets and classes == theirs.classes
        assert np.array_equal(images[-1], theirs[len(theirs) - 1][0])
    with pytest.raises(ValueError, match="coarse"):
        read(locate("cifar10"), coarse=True)
    with pytest.raises(FileNotFoundError, match=tmp_path.name):
        read(tmp_path)


def test_tiny_imagenet_takes_image_folders_numbers_or_says_that_it_does_not(capsys):
    make, root = paste(6)["TinyImageNetSplit"], locate("tiny-imagenet")
    theirs = ImageFolder(root / "train")
    ours = make(root, "train", wnids=theirs.classes)
    assert [label for _, label in ours.samples] == theirs.targets
    assert "ImageFolder" not in capsys.readouterr().out
    assert make(root, "val").wnids == (root / "wnids.txt").read_text().split()
    assert "not ImageFolder's" in capsys.readouterr().out
    with pytest.raises(ValueError, match="have labels"):
        make(root, "test")
    with pytest.raises(FileNotFoundError, match="Give the folder tiny-imagenet-200"):
        make(root / "train", "train")


def test_annotation_lines(tmp_path):
    read, path = paste(20)["read_annotations"], tmp_path / "list.txt"
    picture = str(save(tmp_path / "a" / "café 1.png"))
    path.write_bytes("a\\café 1.png\t3\r\n\r\na/café 1.png -1".encode("utf-8-sig"))
    assert read(path) == [(picture, 3), (picture, -1)]
    for contents, cause in [
        ("a/café 1.png 3".encode("utf-16"), "as UTF-8"),
        (b"\nb.png cat", "line 2: write a path"),
        (b"b.png 1", "line 1: .*b.png is missing"),
        (b"", "lists no image"),
    ]:
        path.write_bytes(contents)
        with pytest.raises((ValueError, FileNotFoundError), match=cause):
            read(path)


def test_the_audit_finds_a_turned_copy_and_refuses_to_check_nothing(tmp_path):
    find, first = paste(11)["find_bad_files"], tmp_path / "a.png"
    upright().save(first)
    second = save_turned(tmp_path / "b.png", upright())
    assert find({"train": [first], "val": iter([second])})["leak"] == [(second, first)]
    with pytest.raises(TypeError, match="a list of files"):
        find({"train": str(tmp_path)})
    with pytest.raises(ValueError, match="train has no file"):
        find({"train": tmp_path.glob("*.jpg")})


def test_40_tf_data_turns_photos_upright(tmp_path):
    for orientation in range(2, 9):
        save_turned(tmp_path / f"{orientation}.jpg", upright((32, 64)), orientation)
    (tmp_path / "list.txt").write_text("\n".join(f"{n}.jpg {n}" for n in range(2, 9)))
    images, labels, _ = next(iter(paste(40)["annotation_pipeline"](tmp_path / "list.txt", 7, 8)))
    corners = (images.numpy()[:, ::7, ::7] + 0.5) * 255
    assert labels.numpy().tolist() == list(range(2, 9))
    assert np.abs(corners - np.array(upright((2, 2)))).max() < 10
