"""Each error that gives advice, and then that advice followed to the right data."""

import gzip
import io
import re
import shutil
import sys
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import helpers
from helpers import AnnotatedImages, CsvImages, CsvPixels, DataError, TinyImageNet

from ..making import audited, write

GOOD = "file,label\na.png,cat\nb.png,dog\nc.png,cat\n"
RIGHT = [("a", "cat"), ("b", "dog"), ("c", "cat")]
NUMBERS = GOOD.replace("cat", "0").replace("dog", "1")
POINTS = "file,x,y,breed\na.png,1,2,cat\nb.png,3,4,dog\nc.png,5,6,cat\n"
ONE_HOT = "file,cat,dog,age\na.png,1,0,8\nb.png,0,1,8\nc.png,1,0,8\n"


@pytest.fixture
def table(tmp_path):
    write(tmp_path / "set", "a.png b.png c.png")
    return tmp_path / "set" / "table.csv"


def load(table, content, reader=CsvImages, **args):
    write(table.parent, {table.name: content})
    dataset = reader(table, **args)
    pairs = zip(dataset.paths, dataset.targets, strict=True)
    return [(Path(path).stem, dataset.classes[target]) for path, target in pairs]


def as_options(args):
    for name, value in args.items():
        yield f"--{name.replace('_', '-')}"
        yield from value if isinstance(value, list) else [value]


@pytest.mark.parametrize(
    ("content", "args"),
    [
        (POINTS, {"label_column": "breed"}),
        (POINTS.partition("\n")[2], {"label_column": -1}),
        (ONE_HOT, {"label_column": ["cat", "dog"]}),
        ("left,right,label\nc.png,a.png,cat\na.png,b.png,dog\nb.png,c.png,cat", {"path_column": 1}),
        (GOOD.encode("utf-16-le"), {"encoding": "utf-16-le"}),
    ],
)
def test_an_argument_is_named_as_its_reader_types_it(content, args, table):
    (name,) = args
    with pytest.raises(DataError, match=f"with {name}="):
        load(table, content)
    assert load(table, content, **args) == RIGHT

    error = audited(table).error
    assert next(as_options(args)) in error and "=" not in error
    assert audited(table, *as_options(args)).splits == [("table", 3, 2)]


@pytest.mark.parametrize(
    ("content", "args", "advice"),
    [
        ("", {}, "Save or copy it again"),
        ("file,label\n", {}, "Add one row for each image"),
        (GOOD.replace("dog", ""), {}, "Fill it in"),
        (GOOD.replace("dog", "dgo"), {"classes": ["cat", "dog"]}, "Correct it"),
        (GOOD.replace("dog", '"dog'), {}, "Check the quotes"),
        (GOOD.replace("b.png", "x.png"), {}, "or correct the rows"),
        (GOOD.replace("b.png", "https://example.invalid/b.png"), {}, "list their file names"),
        ("1,a.png\n2,b.png\n3,c.png\n", {}, "has no labels.*Write each file's label"),
        ("<html>", {}, "Download the raw table"),
        (b"PK\x03\x04", {}, "Save it as CSV"),
        (b"BZh91AY", {}, "once it is unpacked"),
        (gzip.compress(GOOD.encode(), mtime=0)[:-9], {}, "cut off or damaged. Copy it again"),
        ("a.png cat\nb.png\n", {"reader": AnnotatedImages}, "Write the path, then the label"),
        ("a.png 1 2\n", {"reader": AnnotatedImages}, "Keep only the path and the label"),
        ("file,cat,dog\na.png,1,0\nb.png,1,1\nc.png,1,0", {}, "line 3: several.*Correct the row"),
        (
            "file,cat,dog\na.png,1,0\nb.png,0,0\nc.png,1,0",
            {},
            "line 3: no one-hot.*Correct the row",
        ),
        ("file,cat,cat\na.png,1,0\nb.png,0,1\n", {}, "one heading. Rename one"),
    ],
)
def test_a_file_is_corrected(content, args, advice, table):
    with pytest.raises(DataError, match=advice):
        load(table, content, **args)
    assert load(table, GOOD, **args) == RIGHT


@pytest.mark.parametrize(
    ("content", "args", "advice", "followed", "labels"),
    [
        (
            NUMBERS.replace(",1", ",J"),
            {},
            "list them all in classes=",
            {"classes": ["0", "J"]},
            "0J0",
        ),
        (
            NUMBERS.replace(",1", ",5000000"),
            {},
            "too large.*list them all in classes=",
            {"classes": [0, 5000000]},
            ["0", "5000000", "0"],
        ),
        (
            GOOD,
            {"classes": ["cat"]},
            "add its class to classes=",
            {"classes": ["cat", "dog"]},
            None,
        ),
        (GOOD, {"label_column": "kind"}, "Its columns are file, label", {"label_column": 1}, None),
        (GOOD, {"encoding": "cyrilic"}, "Some are utf-8", {"encoding": "utf-8"}, None),
        ("0,a.png\n1,b.png\n2,c.png", {}, "give label_column= as 0", {"label_column": 0}, "012"),
        (GOOD.replace(",", " "), {}, "use AnnotatedImages", {"reader": AnnotatedImages}, None),
        (
            POINTS,
            {"reader": AnnotatedImages},
            "CsvImages and its label_column=",
            {"label_column": "breed"},
            None,
        ),
    ],
)
def test_an_argument_is_corrected(content, args, advice, followed, labels, table):
    with pytest.raises(DataError, match=advice):
        load(table, content, **args)
    expected = RIGHT if labels is None else list(zip("abc", labels, strict=True))
    assert load(table, content, **followed) == expected


def test_a_table_with_no_labels_can_say_so(table):
    with pytest.raises(DataError, match=r"If none is, pass label_column=\[\]"):
        load(table, "file,width,height\na.png,8,8\n")
    assert CsvImages(table, label_column=[]).targets == [-1]


def test_a_cell_with_the_separator_is_quoted(table):
    with pytest.raises(DataError, match="Put quotes around"):
        load(table, "file,label\na.png,big, old\n")
    assert load(table, 'file,label\na.png,"big, old"\n') == [("a", "big, old")]


def test_the_whole_name_is_given(table):
    write(table.parent, "a.jpg")
    with pytest.raises(DataError, match="Give the whole name"):
        load(table, GOOD.replace(".png", ""))
    assert load(table, GOOD) == RIGHT


@pytest.mark.parametrize("start", ["", "/mnt/old/pets/", "D:\\data\\", "../input/pets/"])
@pytest.mark.parametrize("place", ["tables/table.csv", "table.csv"])
def test_the_folder_that_is_named_has_the_images(start, place, table, tmp_path):
    content = re.sub(r"\w\.png", lambda name: start + name[0], GOOD)
    with pytest.raises(DataError, match="image_dir=; some are in") as caught:
        load(tmp_path / place, content)
    folder = re.search(r"some are in (.*)\.$", str(caught.value))[1]
    assert load(tmp_path / place, content, image_dir=folder) == RIGHT
    assert audited(tmp_path / place, "--image-dir", folder).findings == {}


def test_the_command_names_its_own_option_for_the_folder(table, tmp_path):
    path = write(tmp_path, {"tables/train.csv": GOOD}) / "tables/train.csv"
    assert f"--image-dir; some are in {table.parent}" in audited(path).messages["missing"]


def test_load_annotated_names_no_argument_that_it_lacks(table):
    write(table.parent, {table.name: "a.png niño\nb.png gato\n".encode("cp1252")})
    with pytest.warns(UserWarning, match=r"Is that right\? Save it again as UTF-8"):
        helpers.load_annotated(table, 2, 4, 0)
    write(table.parent, {table.name: "id,file\n1,a.png\n"})
    with pytest.raises(DataError, match="no labels. Write a path and then a label"):
        helpers.load_annotated(table, 2, 4, 0)
    write(table.parent, {table.name: "a.png niño\nb.png gato\n"})
    assert helpers.load_annotated(table, 2, 4, 0).dataset.classes == ["gato", "niño"]


@pytest.mark.parametrize("lines", [False, True])
def test_json_is_converted_by_the_call_in_the_message(lines, table, monkeypatch):
    monkeypatch.chdir(table.parent)
    content = pd.read_csv(io.StringIO(GOOD)).to_json(orient="records", lines=lines)
    with pytest.raises(DataError, match="is JSON.*Lesson 04") as caught:
        load(table, content)
    eval(re.search(r"pandas\..*False\)", str(caught.value))[0], {"pandas": pd, "path": table})
    assert CsvImages("labels.csv").targets == [0, 1, 0]


@pytest.mark.parametrize(
    ("start", "what", "lesson"),
    [
        (b"PAR1\x15\x04", "a Parquet", 26),
        (b"\x93NUMPY\x01\0", "a NumPy", 26),
        (b"\x89HDF\r\n\x1a\n", "an HDF5", 26),
        (b'{"images": [], "annotations": []}', "JSON", 24),
        (b"<annotation>\n<filename>a.jpg</filename>", "Pascal VOC", 24),
        (b'<?xml version="1.0"?>\r\n<annotation verified="yes">', "Pascal VOC", 24),
    ],
)
def test_another_format_is_named_with_its_lesson(start, what, lesson, table):
    with pytest.raises(DataError, match=rf"is {what}.*[Ll]esson {lesson}"):
        load(table, start)


@pytest.mark.parametrize("line", ["3 0.5 0.5 0.25 0.125", "0.png 10 20 30 40"])
def test_a_file_of_boxes_names_their_lesson(line, tmp_path):
    (tmp_path / "boxes.txt").write_text(line)
    with pytest.raises(DataError, match="more than one label.*lesson 24"):
        AnnotatedImages(tmp_path / "boxes.txt")


DIGITS = np.array([[0, 90, 200, 0], [0, 30, 250, 0], [0, 70, 10, 0]])
BRIGHT = np.array([[130, 90, 200, 17], [240, 30, 250, 99], [66, 70, 10, 180]])


def pixel_table(header, *columns):
    return header + "\n".join(",".join(map(str, row)) for row in np.column_stack(columns))


@pytest.mark.parametrize(
    ("content", "pixels", "args", "advice", "followed"),
    [
        (
            pixel_table("", DIGITS, [2, 0, 1]),
            DIGITS,
            {},
            "label_column= as -1",
            {"label_column": -1},
        ),
        (
            pixel_table("", BRIGHT, [2, 0, 1]),
            BRIGHT,
            {},
            "label_column= as -1",
            {"label_column": -1},
        ),
        (
            pixel_table("", DIGITS, list("cab")),
            DIGITS,
            {},
            "pass label_column=",
            {"label_column": 4},
        ),
        (
            pixel_table("writer,digit,p0,p1,p2,p3\n", [7, 7, 8], [2, 0, 1], DIGITS),
            DIGITS,
            {},
            "'writer', 'digit' could each be the label.*label_column=",
            {"label_column": "digit"},
        ),
        (pixel_table("", [2, 0, 1], DIGITS), DIGITS, {"shape": (3, 3)}, r"\(2, 2\) would fit", {}),
    ],
)
def test_a_table_of_pixels(content, pixels, args, advice, followed, table):
    write(table.parent, {table.name: content})
    with pytest.raises(DataError, match=advice):
        CsvPixels(table, **{"shape": (2, 2), **args})
    dataset = CsvPixels(table, (2, 2), **followed)
    assert [np.ravel(image).tolist() for image, _ in dataset] == pixels.tolist()
    assert dataset.targets == [2, 0, 1]


def test_pixels_that_are_no_square_or_go_to_the_wrong_class(table):
    write(table.parent, {table.name: pixel_table("", [1, 0], np.arange(140).reshape(2, 70))})
    with pytest.raises(DataError, match="Read it with CsvPixels"):
        CsvImages(table)
    call = re.search(r"helpers\.audit.*\)", audited(table).error)[0]
    report = eval(call, {"helpers": helpers, "path": table, "height": 7, "width": 10})
    assert "2 images, 2 classes" in str(report)


def test_a_heic_photo_needs_its_plug_in(table, monkeypatch):
    write(table.parent, {"d.HEIC": b"\0\0\0\x18ftypheic", table.name: "d.HEIC,0"})
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    monkeypatch.delitem(Image.OPEN, "HEIF", raising=False)
    with pytest.raises(DataError, match="d.HEIC is a HEIC photo.*pillow-heif.*save the photo"):
        CsvImages(table)[0]
    monkeypatch.delitem(sys.modules, "pillow_heif")
    pillow_heif = pytest.importorskip("pillow_heif")
    pillow_heif.from_pillow(Image.new("RGB", (64, 32))).save(table.with_name("d.HEIC"))
    assert CsvImages(table)[0][0].size == (64, 32)


@pytest.mark.parametrize(("dtype", "top", "factor"), [(np.uint16, 4095, 16), (np.int32, 255, 257)])
def test_dim_images_warn_once_and_are_stretched(dtype, top, factor, table):
    values = np.array([[0, top]], dtype)
    Image.fromarray(values).save(table.with_name("dim.tif"))
    write(table.parent, {table.name: "dim.tif,0\ndim.tif,1\n"})
    with pytest.warns(
        UserWarning, match=f"dim.tif comes out nearly black.*times {factor}"
    ) as caught:
        assert len(list(CsvImages(table))) == 2
    assert len(caught) == 1
    Image.fromarray(values * factor).save(table.with_name("dim.tif"))
    assert CsvImages(table, mode="L")[0][0].getextrema() == (0, 255)


@pytest.mark.parametrize(
    ("damage", "advice"),
    [
        (lambda path: path.unlink(), "Put it back"),
        (lambda path: path.write_bytes(b"x"), "Replace it"),
        (lambda path: Image.new("F", (2, 2)).save(path, "TIFF"), "save it with 8 or 16 bits"),
    ],
)
def test_an_image_is_replaced(damage, advice, table):
    dataset = CsvImages(write(table.parent, {table.name: GOOD}) / table.name)
    expected = dataset[0]
    damage(table.with_name("a.png"))
    with pytest.raises(DataError, match=advice):
        dataset[0]
    write(table.parent, "a.png")
    assert dataset[0] == expected


@pytest.mark.parametrize(
    ("make", "folder", "file"),
    [
        (helpers.Mnist, "mnist", "train-labels-idx1-ubyte.gz"),
        (helpers.Cifar10, "cifar-10-batches-py", "data_batch_2"),
        (helpers.Cifar100, "cifar-100-python", "meta"),
    ],
)
def test_a_published_set_is_copied_again_or_unpacked(make, folder, file, copy_sample, tmp_path):
    root = copy_sample(folder)
    with tarfile.open(tmp_path / f"{folder}.tar.gz", "w:gz") as archive:
        archive.add(root, folder)
    (root / file).write_bytes(b"x")
    with pytest.raises(DataError, match="Delete the file, then copy"):
        make(root)
    (root / file).unlink()
    with pytest.raises(DataError, match="is missing. Give the folder of a whole copy"):
        make(root)
    shutil.rmtree(root)
    with pytest.raises(DataError, match="Unpack it where it is"):
        make(tmp_path)
    with tarfile.open(tmp_path / f"{folder}.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    assert make(tmp_path).targets == make().targets


def test_tiny_imagenet_is_mended_step_by_step(copy_sample):
    root = copy_sample("tiny-imagenet-200")
    wnids, words = (root / "wnids.txt").read_text(), (root / "words.txt").read_text()
    write(root, {"wnids.txt": f"{wnids}\nn1\nn1"})
    with pytest.raises(DataError, match="List each once"):
        TinyImageNet(root)
    write(root, {"wnids.txt": f"{wnids}\nn1"})
    with pytest.raises(DataError, match="add a line for each: the id, a tab, the name"):
        TinyImageNet(root)
    write(root, {"words.txt": f"{words}\nn1\tkite"})
    with pytest.raises(DataError, match="take those ids out of wnids.txt or wnids="):
        TinyImageNet(root)
    assert TinyImageNet(root, wnids=wnids.split()).targets == TinyImageNet().targets

    (root / "val" / "n1").mkdir()
    moved = Path(shutil.move(root / "val/images/val_0.JPEG", root / "val" / "n1"))
    with pytest.raises(DataError, match="Move it to that folder") as caught:
        TinyImageNet(root, "val")
    moved.parent.rename(root / "val" / re.search(r"the class (\w+)", str(caught.value))[1])
    assert TinyImageNet(root, "val").targets == TinyImageNet(split="val").targets
