"""Tables of files: what is verified and read, and each refusal with its advice followed."""

import gzip
from pathlib import Path

import pytest

from helpers import AnnotatedImages, CsvImages, DataError

from ..making import audited, write

CLEAN = "file,label\na.png,cat\né b.png,dog\n007.png,cat\n"
ROWS = CLEAN.partition("\n")[2]
RIGHT = [("a", "cat"), ("é b", "dog"), ("007", "cat")]


@pytest.fixture
def read(tmp_path):
    write(tmp_path, {"a.png": 1, "é b.png": 2, "007.png": 3})

    def read(content, reader=CsvImages, name="table.csv", **args):
        return reader(write(tmp_path, {name: content}) / name, **args)

    return read


def named(dataset):
    labels = [dataset.classes[target] if target >= 0 else None for target in dataset.targets]
    return list(zip([Path(path).stem for path in dataset.paths], labels, strict=True))


SAME = {
    "clean": CLEAN,
    "utf-8 with a BOM": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,\n\n"),
    **{f"separator {one!r}": CLEAN.replace(",", one) for one in ";\t| "},
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "quotes and spaces": '"file" , "label"\n "a.png" , cat\né b.png ,"dog" \n007.png,cat',
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "other order": "Class Label,File Name\ncat,a.png\ndog,é b.png\ncat,007.png\n",
    "extra columns": "id,IMAGE,note,target\n1,a.png,x,cat\n2,é b.png,,dog\n3,007.png,x,cat\n",
    "pandas' index": ",file_path,class\n0,a.png,cat\n1,é b.png,dog\n2,007.png,cat\n",
    "unnamed path column": CLEAN.replace("file", ""),
    "an address beside the id": "id,url,label\na,http://x/007.png,cat\né b,,dog\n007,,cat",
    "title": "My photos\nTaken in May, by the class\n\n" + CLEAN,
    "a title that names another file": "Exported as,table.csv\n" + CLEAN,
    "no header": ROWS,
    "no header, label first": "cat,a.png\ndog,é b.png\ncat,007.png\n",
    "no extensions": CLEAN.replace(".png", ""),
    "no extensions or header": ROWS.replace(".png", ""),
    "backslashes": CLEAN.replace("a.png", ".\\a.png"),
    "decomposed accent": CLEAN.replace("é", "e\u0301"),
    "annotation lines": '\r\n  a.png \t cat \r\n\r\n"é b.png"   dog\n007\tcat',
    "one-hot": "filename, cat, dog\na.png, 1, 0\né b.png, 0, 1\n007.png, 1, 0\n",
    "flags beside a label": "file,label,train,val,test\n"
    "a.png,cat,1,0,0\né b.png,dog,0,1,0\n007.png,cat,0,0,1\n",
    "one-hot, respelled": "dog;note;id;cat\n0e+00;x;a;1.00\nTRUE;y;é b;\n0;x;007;1\n",
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("reader", [CsvImages, AnnotatedImages])
@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_the_same_items(content, reader, read):
    assert named(read(content, reader)) == RIGHT


@pytest.mark.parametrize("cells", ["NA,0", "NA,1", "1,1"])
def test_a_row_that_is_not_one_hot_is_refused(cells, read):
    with pytest.raises(DataError, match="line 3"):
        read(f"file,cat,dog\na.png,0,1\n007.png,{cells}\n", label_column=["cat", "dog"])


def test_one_hot_columns_need_names_of_their_own(read):
    with pytest.raises(DataError, match="table.csv"):
        read("file,cat,cat\na.png,0,1\n007.png,1,0\n")


@pytest.mark.parametrize("argument", ["path_column", "label_column"])
def test_a_column_that_cannot_serve_is_refused(argument, read):
    for column in ("breed", 3, -3, "label" if argument == "path_column" else "file"):
        with pytest.raises(DataError, match=f"{argument}="):
            read(CLEAN, **{argument: column})


def test_an_annotation_file_needs_labels(read):
    with pytest.raises(DataError, match="list.txt"):
        read("a.png\n007.png\n", AnnotatedImages, "list.txt")


def test_gzip_is_known_by_its_extension(read):
    assert named(read(gzip.compress(CLEAN.encode()), name="table.csv.gz")) == RIGHT
    with pytest.raises(DataError, match="table.csv.gz"):
        read(gzip.compress(CLEAN.encode())[:-9], name="table.csv.gz")


@pytest.mark.parametrize(
    ("encoding", "label"),
    [("cp1251", "кошка"), ("gbk", "小狗"), ("shift_jis", "ねこ"), ("cp1252", "niño")],
)
def test_text_that_is_not_unicode_is_never_read_silently(encoding, label, read):
    table = ("a.png,cat\n" * 2000 + f"007.png,{label}\n").encode(encoding)
    with pytest.warns(UserWarning, match="encoding=") as caught:
        guessed = read(table).classes[1]
    assert [warning.filename for warning in caught] == [__file__]
    assert guessed == label.encode(encoding).decode("cp1252")
    assert read(table, encoding=encoding).classes == ["cat", label]


@pytest.mark.parametrize("text", ["a.png\tbig, old", "a.png;big, old", "a.png big, old"])
def test_a_comma_in_a_label_is_no_separator(text, read):
    assert read(text).classes == ["big, old"]


def test_a_first_row_that_names_a_file_is_never_the_header(read):
    assert len(read("a.png,label\n007.png,image\n")) == len(read("a,photo\n007,drawing\n")) == 2


@pytest.mark.parametrize(
    "table", ["id,file\n1,a.png\n2,007.png", "file\na.png\n007.png", "id\na\n007", "a.png\n007.png"]
)
def test_with_no_label_column_every_label_is_minus_one(table, read):
    assert named(read(table)) == [("a", None), ("007", None)]


UNUSUAL = ["breed", "width", "patient_id", "date", "is_valid", "price"]
REFUSED = [
    *((CLEAN.replace("label", name), "label_column", name) for name in UNUSUAL),
    ("id,file,number\n1,a.png,cat\n2,é b.png,dog\n3,007.png,cat", "label_column", "number"),
    ("file,label,class\na.png,1,cat\né b.png,1,dog\n007.png,1,cat", "label_column", "Class"),
    ("a.png,1,cat\né b.png,2,dog\n007.png,3,cat", "label_column", -1),
    ("file,cat,dog,old\na,1,0,1\né b,0,1,1\n007,1,0,0", "label_column", ["cat", "dog"]),
    ("left,right,label\n007,a,cat\na,é b,dog\né b,007,cat", "path_column", "right"),
]


@pytest.mark.parametrize(("content", "argument", "value"), REFUSED)
def test_a_refusal_names_the_argument_that_settles_it(content, argument, value, read, tmp_path):
    with pytest.raises(DataError, match=f"table.csv.*{argument}="):
        read(content)
    assert named(read(content, **{argument: value})) == RIGHT
    with pytest.raises(DataError, match="CsvImages"):
        read(content, AnnotatedImages)

    option, table = f"--{argument.replace('_', '-')}", tmp_path / "table.csv"
    assert option in audited(table).error
    values = value if isinstance(value, list) else [value]
    assert audited(table, option, *values).splits == [("table", 3, 2)]


@pytest.mark.parametrize("numbers", [[0, 1, 2], [1, 2, 3]])
def test_row_numbers_are_labels_only_when_asked(numbers, read):
    table = "{},a.png\n{},é b.png\n{},007.png\n".format(*numbers)
    with pytest.raises(DataError, match=r"label_column=0.*label_column=\[\]"):
        read(table)
    assert read(table, label_column=0).targets == numbers
    assert read(table, label_column=[]).targets == [-1] * 3


@pytest.mark.parametrize("name", ["val.csv", "test_labels.csv"])
def test_a_later_split_needs_the_training_classes(name, read):
    with pytest.raises(DataError, match=f"{name}.*classes="):
        read(CLEAN, name=name)
    assert read(CLEAN, name=name, classes=["bird", "cat", "dog"]).targets == [1, 2, 1]
    assert read("a.png,2\n007.png,0\n", name=name).targets == [2, 0]


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (CLEAN.replace("dog", ""), 3),
        (CLEAN.replace("dog", '"dog'), 3),
        (CLEAN.replace("dog", "big, old"), 3),
        (CLEAN.replace("é b", "gone"), 3),
        (CLEAN + "a.png,dog\n", 5),  # as in a table of boxes
        ('file,label,note\na.png,cat,"old\n007.png,dog,new"\n', 2),  # a quote swallows a row
        ("file,label\na.png,cat\nlabel,file\ndog,é b.png\ncat,007.png\n", 2),  # two tables in one
        ("file,label\na,cat\nlabel,file\ndog,é b\ncat,007\n", 2),
        ("gone.png,cat\n" + CLEAN, 1),
        ("gone.png,cat\n" + ROWS, 1),
        ("a.png cat\n\n007.png\n", 3),
        ("a.png 1 10 20\n", 1),
    ],
)
def test_a_bad_row_is_named_by_its_line(content, line, read):
    with pytest.raises(DataError, match=rf"table.csv.*line {line}\b"):
        read(content)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "content",
    [
        *("", "file,label\n", "<!DOCTYPE html><html>", '{"images": []}', b"PK\x03\x04\xff\0"),
        *("x" * 2_000_000, "file,label\n" + "x" * 100_000 + ".png,1\n"),
        "file," + ",".join(f"\x1b[2J{'h' * 5000}{n}" for n in range(50)) + "\na.png,1,2\n",
    ],
    ids=range(8),
)
def test_what_is_no_table_of_images_gets_a_short_printable_error(content, read):
    with pytest.raises(DataError, match="table.csv") as caught:
        read(content)
    assert len(str(caught.value)) < 2000 and str(caught.value).isprintable()


@pytest.mark.parametrize("folder", ["table", "images"])
def test_a_folder_beside_the_table_is_found(folder, tmp_path):
    write(tmp_path, {f"{folder}/x.png": 1, "table.csv": "x.png,0"})
    assert CsvImages(tmp_path / "table.csv").paths == [str(tmp_path / folder / "x.png")]


def test_a_farther_folder_never_stands_in_for_one_that_lacks_a_file(tmp_path):
    write(tmp_path, "train/a.png train/b.png masks/a.png masks/b.png masks/c.png")
    write(tmp_path, {"train.csv": "a.png,0\nb.png,1\nc.png,0"})
    with pytest.raises(DataError, match="line 3.*image_dir="):
        CsvImages(tmp_path / "train.csv")


def test_the_working_directory_never_silently_stands_in(tmp_path, monkeypatch):
    write(tmp_path, {"set/images/x.png": 1, "set/table.csv": "x.png,0", "here/x.png": 2})
    monkeypatch.chdir(tmp_path / "here")
    with pytest.raises(DataError, match="image_dir="):
        CsvImages("../set/table.csv")
    assert CsvImages("../set/table.csv", "../set/images").paths == [
        str(tmp_path / "set/images/x.png")
    ]
    (tmp_path / "set/images/x.png").unlink()
    assert CsvImages("../set/table.csv").paths == [str(tmp_path / "here/x.png")]


@pytest.mark.parametrize("start", ["", "/mnt/old/pets/", "D:\\data\\", "../input/pets/"])
def test_another_machines_paths_are_found_below_image_dir(start, tmp_path):
    write(tmp_path, {"set/x.png": 1, "set/y.png": 2, "t/table.csv": f"{start}x.png,0\n{start}y,1"})
    table, folder = tmp_path / "t/table.csv", tmp_path / "set"
    with pytest.raises(DataError, match="image_dir="):
        CsvImages(table)
    assert CsvImages(table, folder).paths == [str(folder / "x.png"), str(folder / "y.png")]
    assert "--image-dir" in audited(table).error
    assert audited(table, "--image-dir", folder).status == 0


def test_a_name_must_fit_exactly_one_file_and_never_one_of_another_split(read, tmp_path):
    write(tmp_path, "a.jpg all/part1/x.png all/part2/y.png test/z.png")
    with pytest.raises(DataError, match="line 2.*a.jpg"):
        read("id,label\na,0\n")
    assert named(read("x,cat\ny,dog\n", image_dir=tmp_path / "all")) == [("x", "cat"), ("y", "dog")]
    with pytest.raises(DataError):
        read("/old/val/z.png,cat\n", image_dir=tmp_path / "test")


def test_a_dataset_says_what_it_read_and_what_it_left(read, tmp_path):
    said = repr(read("n\x1bote,Image,Class\nx,a.png,cat\ny,007.png,dog\n"))
    assert all(part in said for part in ("'Image'", "'Class'", "'n\\x1bote'", f"{tmp_path})"))


def test_a_table_over_the_size_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr("helpers.files.MAX_FILE_BYTES", 10)
    with pytest.raises(DataError, match="table.csv.*2 GiB"):
        read(CLEAN)


def test_rows_beyond_those_that_are_searched_are_verified_too(read):
    assert named(read(ROWS * 400)) == RIGHT * 400
    with pytest.raises(DataError, match="line 1201"):
        read(ROWS * 400 + "gone.png,cat\n")
