"""A column, a header or a numbering is taken only on clear evidence, and the dataset says which."""

import gzip
import warnings
from pathlib import Path

import numpy as np
import pytest

from helpers import AnnotatedImages, CsvImages, CsvPixels, DataError

from ..making import write

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def read(tmp_path):
    write(tmp_path, "a.png b.png c.png d.jfif img_1.png img_2.png")

    def read(content, reader=CsvImages, **args):
        return reader(write(tmp_path, {"table.csv": content}) / "table.csv", **args)

    return read


def named(dataset):
    labels = [dataset.classes[target] if target >= 0 else None for target in dataset.targets]
    return dict(zip([Path(path).stem for path in dataset.paths], labels, strict=True))


def pixel_rows(*labels):
    return "".join(f"{label},0,0,0,{number}\n" for number, label in enumerate(labels))


@pytest.mark.parametrize(
    ("labels", "classes", "targets"),
    [
        ([1, 2], ["1", "2", "J", "K", "Q"], [0, 1]),
        ([2, 10], ["0", "1", "10", "2"], [3, 2]),
        (["2.0", "01"], ["0", "1", "10", "2"], [3, 1]),
        ([2024, 2019], np.array([2019, 2024]), [1, 0]),
        ([2, 0], ["cat", "dog", "fox"], [2, 0]),
    ],
)
def test_labels_that_are_all_names_are_matched_by_name(labels, classes, targets, read):
    table = "file,label\na.png,{}\nb.png,{}\n".format(*labels)
    assert read(table, classes=classes).targets == targets
    pixels = read(
        "label,p0,p1,p2,p3\n" + pixel_rows(*labels), CsvPixels, shape=(2, 2), classes=classes
    )
    assert pixels.targets == targets


def test_labels_of_which_only_some_are_names(read):
    with pytest.raises(DataError, match="line 3: the label '2021' is outside"):
        read("file,label\na.png,2019\nb.png,2021\n", classes=[2019, 2020])
    with pytest.warns(UserWarning, match="taken as positions.*1 means '2'"):
        assert read("a.png,1\nb.png,3\n", classes=["1", "2", "J", "K"]).targets == [1, 3]


@pytest.mark.parametrize("first", ["d.jfif", "d", "img_2"])
def test_a_first_row_that_is_unlike_the_rest_is_data(first, read):
    assert list(named(read(f"{first},bird\na.png,cat\nb.png,dog\n")).values()) == [
        "bird",
        "cat",
        "dog",
    ]


@pytest.mark.parametrize("first", ["c.pgn", "cpng", "img_7", "img_2,png", "old/c"])
def test_a_typo_in_the_first_row_is_not_taken_for_a_header(first, read):
    with pytest.raises(DataError, match=r"missing.*\(line 1\)"):
        read(f'"{first}",bird\n./img_1.png,cat\nimg_2.png,dog\n')


@pytest.mark.parametrize(
    "table",
    [
        "id,file\n1,a.png\n2,b.png\n",
        "file\na.png\nb.png\n",
        "id\na\nb\n",
        "a.png\nb.png\n",
        "id_code\na\nb\n",
        "No,file\n1,a.png\n2,b.png\n",
        "image,mask\na.png,c.png\nb.png,c.png\n",
        ",image,url\n0,a.png,https://example.invalid/1\n1,b.png,https://example.invalid/2\n",
    ],
)
def test_with_no_label_column_every_label_is_minus_one(table, read):
    dataset = read(table)
    assert (named(dataset), dataset.targets) == ({"a": None, "b": None}, [-1, -1])
    assert "no labels" in repr(dataset)


@pytest.mark.parametrize("heading", ["ImageId", "id", "filename", "Usage"])
def test_an_id_beside_pixels_is_no_label(heading, read):
    table = f"{heading},pixel0,pixel1,pixel2,pixel3\n" + pixel_rows(1, 2)
    assert read(table, CsvPixels, shape=(2, 2)).targets == [-1, -1]


@pytest.mark.parametrize(
    "table",
    [
        "filename, dog, cat\na.png, 0, 1\nb.png, 1, 0\n",
        "dog,cat,id,image\n0.0,1.0,7,a\n1.0,0.0,8,b\n",
        "file;dog;cat\na.png;FALSE;TRUE\nb.png;TRUE;FALSE\n",
        "file,dog,cat\na.png,,1\nb.png,1,\n",
        "file,dog,Remarks,cat\na.png,0e+00,dark,1.00\nb.png,1e+00,,0\n",
    ],
)
def test_one_hot_columns_are_the_classes(table, read):
    assert (read(table).classes, named(read(table))) == (["dog", "cat"], {"a": "cat", "b": "dog"})
    assert read(table, classes=["cat", "fox", "dog"]).targets == [0, 2]


@pytest.mark.parametrize(
    "table",
    [
        "ImageId,URL,label\na,https://example.invalid/b.png,cat\nb,https://example.invalid/a.png,dog",
        "key,image,label\na,https://example.invalid/b.png,cat\nb,https://example.invalid/a.png,dog",
        ",animal\na.png,cat\nb.png,dog\n",
        "label,\ncat,a.png\ndog,b.png\n",
        ",label\na,cat\nb,dog\n",
        "file,x,y,label\na.png,1,2,cat\nb.png,3,4,dog\n",
        "x,y\na.png,cat\nb.png,dog\n",
        "id_code,diagnosis\na,cat\nb,dog\n",
        "Unnamed: 0,breed\na,cat\nb,dog\n",
        "id,name,label\na,Tom,cat\nb,Rex,dog\n",
        "id,original,label\na,IMG_8.JPG,cat\nb,IMG_9.JPG,dog\n",
        "file,usage\na.png,cat\nb.png,dog\n",
        ",0,1\n0,a.png,cat\n1,b.png,dog\n",
        "Pets, 2024\n# made by make.py, v2\nfile,label\na.png,cat\nb.png,dog\n",
        "file,animal,split\na.png,cat,train\nb.png,dog,test\n",
        gzip.compress(b"file,label\na.png,cat\nb.png,dog\n", mtime=0),
    ],
)
def test_the_right_columns_are_found(table, read):
    assert named(read(table)) == {"a": "cat", "b": "dog"}


@pytest.mark.parametrize(
    ("labels", "said"),
    [
        (["torn", "torn|faded"], r"'torn\|faded' joins"),
        (["1 5", "torn"], "'1 5' joins"),
        (["cat", "Cat"], "'Cat' and 'cat' differ"),
        (["sea lion", "sealion"], "'sea lion' and 'sealion' differ"),
        (["caf\u00e9", "cafe\u0301"], r"e\\u0301.*\\xe9"),
        ([f"id{number}" for number in range(30)], "30 images have 30 different labels"),
    ],
)
def test_odd_labels_are_read_as_written_with_one_warning(labels, said, read):
    table = "file,label\n" + "".join(f"a.png,{label}\n" for label in labels)
    with pytest.warns(UserWarning, match=said) as caught:
        assert read(table).classes == sorted(labels)
    assert [warning.filename for warning in caught] == [__file__]
    assert read(table, classes=labels).targets == list(range(len(labels)))  # as it advises


def test_ordinary_names_are_not_odd(read):
    labels = ["a", "A", "sea lion", "lion", "T-shirt/top", "cat, tabby", "cat"]
    assert len(read("".join(f'a.png,"{label}"\n' for label in labels)).classes) == 7


@pytest.mark.parametrize("reader", [CsvImages, AnnotatedImages])
@pytest.mark.parametrize(
    ("encoding", "label"),
    [("cp1251", "кошка"), ("gbk", "小狗"), ("shift_jis", "ねこ"), ("cp1252", "niño")],
)
def test_a_guessed_encoding_is_shown(encoding, label, reader, read):
    table = ("a.png,cat\n" * 2000 + f"b.png,{label}\n").encode(encoding)
    with pytest.warns(UserWarning, match="not Unicode, and was read as .*encoding=") as caught:
        guessed = read(table, reader).classes[1]
    assert len(caught) == 1 and repr(guessed) in str(caught[0].message)
    assert read(table, reader, encoding=encoding).classes == ["cat", label]


@pytest.mark.parametrize("shift", range(4))
def test_a_character_may_lie_anywhere_in_a_long_file(shift, read):
    table = "file,label" + " " * shift + "\n" + "a.png,cat\nb.png,猫\n" * 300
    for encoding in ("utf-8", "utf-16"):
        assert read(table.encode(encoding)).classes == ["cat", "猫"]


def test_pixels_may_share_a_cell(read):
    table = "mood,pixels,Usage\nsad,0 1 2 3,Training\nglad,4 5 6 7,Test\n"
    dataset = read(table, CsvPixels, shape=(2, 2))
    assert [(np.array(image).ravel().tolist(), label) for image, label in dataset] == [
        ([0, 1, 2, 3], 1),
        ([4, 5, 6, 7], 0),
    ]


@pytest.mark.parametrize("reader", [CsvImages, AnnotatedImages, CsvPixels])
@pytest.mark.parametrize(
    "content",
    [
        "x" * 2_000_000,
        "1" * 100_000 + "x,y\n",
        "file,label\n" + "x" * 100_000 + ".png,1\n",
        "file,label\na.png,1\na.png,1\na.png," + "y" * 100_000,
        "file,"
        + ",".join(f"\x1b[2J{'h' * 5000}{number}" for number in range(50))
        + "\na.png,1,2\n",
    ],
    ids=range(5),
)
def test_messages_are_short_and_printable(content, reader, read):
    with pytest.raises(DataError) as caught:
        read(content, reader)
    assert len(str(caught.value)) < 2000 and str(caught.value).replace("\n", "").isprintable()


def test_a_dataset_says_what_it_read(read, tmp_path):
    dataset = read("n\x1bote,Image,Class\nx,a.png,cat\ny,b.png,dog\n")
    assert repr(dataset) == (
        f"CsvImages(2 images, 2 classes, from the table {tmp_path / 'table.csv'}: file names in "
        f"column 'Image', labels in column 'Class', not using 'n\\x1bote'; images in {tmp_path})"
    )
    assert "a path, then a label; images in" in repr(read("a.png 1\n", AnnotatedImages))
    pixels = read(pixel_rows(1, 2), CsvPixels, shape=(2, 2))
    assert repr(pixels).endswith("2 x 2 pixels on each row, labels in column 0)")


def test_only_a_guess_is_warned_of(read):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert len(read("Bild,Tier\na.png,1\nb.png,0\n")) == 2
        assert len(read("Bild,Tier\na.png,cat\nb.png,dog\n", label_column="Tier")) == 2
        assert not caught
        assert len(read("Bild,Tier\na.png,cat\nb.png,dog\n")) == 2
    assert "line 1 ('Bild', 'Tier') was taken for the header" in str(caught[0].message)


@pytest.mark.parametrize("name", ["target", "y", "fold", "a", "0"])
def test_a_one_hot_class_may_be_called_anything(name, read):
    dataset = read(f"file,{name},cat,dog\na.png,1,0,0\nb.png,0,0,1\nc.png,0,1,0\n")
    assert named(dataset) == {"a": name, "b": "dog", "c": "cat"}


def test_a_position_counts_the_columns_of_the_file(read):
    table = 'pixels,mood,writer\n"[9, 8, 7, 6]",1,5\n"[5, 4, 3, 2]",0,5\n'
    dataset = read(table, CsvPixels, shape=(2, 2), label_column=1)
    assert dataset.targets == [1, 0] and np.ravel(dataset[0][0]).tolist() == [9, 8, 7, 6]


def test_a_first_image_that_could_be_pandas_header_is_kept_aloud(read):
    table = ",".join(map(str, range(17))) + "\n" + ",".join(["1"] * 17)
    with pytest.warns(UserWarning, match="line 1 was read as an image"):
        assert len(read(table, CsvPixels, shape=(4, 4))) == 2


def test_bare_names_may_lie_in_several_folders_but_not_in_another_split(read, tmp_path):
    write(tmp_path, "all/part1/x.png all/part2/y.png all/test/x.png all/test/z.png")
    dataset = read("id,label\nx,cat\ny,dog\n", image_dir=tmp_path / "all")
    assert [Path(path).parent.name for path in dataset.paths] == ["part1", "part2"]
    with pytest.raises(DataError, match="missing"):
        read("/old/val/z.png,cat\n", image_dir=tmp_path / "all" / "test")


def test_a_long_table_finds_what_a_short_one_does(read, tmp_path):
    write(tmp_path, "in/e.png")
    names = ["a.png", "b", "in/e.png", "in\\e", "./c.png", str(tmp_path / "d.jfif"), "in/../a.png"]
    rows = "".join(f"{name},cat\n" for name in names)
    assert read(rows * 200).paths == read(rows).paths * 200
    with pytest.raises(DataError, match="2 of the 1,402 listed files are missing"):
        read(rows * 200 + "in,cat\nout/e.png,cat\n")


@pytest.mark.parametrize("header", ["file,x,y", "file,sick,is_valid", "file,y,breed"])
def test_two_columns_that_could_be_labels_are_not_guessed_between(header, read):
    rows = "a.png,1,0\nb.png,0,1\nc.png,1,0" if "is_" in header else "a.png,5,2\nb.png,3,4"
    with pytest.raises(DataError, match="could each be the label.*label_column="):
        read(f"{header}\n{rows}")


def test_row_numbers_beside_a_label_are_not_one_hot(read):
    assert read("file,label,Unnamed: 0,row_id\na.png,0,0,1\n").classes == ["0"]
