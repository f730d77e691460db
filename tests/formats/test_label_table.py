from pathlib import Path

import pytest
from PIL import Image

from helpers import AnnotatedImages, CsvImages, DataError

CLEAN = "file,label\na.png,2\né b.png,0\n007.png,2\n"
NAMES = ["a.png", "é b.png", "007.png"]


@pytest.fixture
def read(tmp_path):
    for name in NAMES:
        Image.new("L", (2, 2)).save(tmp_path / name)

    def read(content, reader=CsvImages, **args):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return reader(path, **args)

    return read


def with_labels(*labels):
    return "file,label\n" + "".join(f"a.png,{label}\n" for label in labels)


SAME = {
    "clean": CLEAN,
    "utf-8 with a BOM": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,\n\n"),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "quotes and spaces": '"file" , "label"\n "a.png" , 2\né b.png ,"0" \n007.png,2',
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "other order": "Class Label,File Name\n2,a.png\n0,é b.png\n2,007.png\n",
    "extra columns": "id,IMAGE,note,target\n1,a.png,x,2\n2,é b.png,,0\n3,007.png,x,2\n",
    "pandas index": ",file_path,class\n0,a.png,2\n1,é b.png,0\n2,007.png,2\n",
    "title": "My photos\nTaken in May, by the class\n\n" + CLEAN,
    "unknown header": CLEAN.replace("file,label", "Bild,Tier"),
    "no header": CLEAN.removeprefix("file,label\n"),
    "no header, label first": "2,a.png\n0,é b.png\n2,007.png\n",
    "number spellings": "file,label\na.png,2.0\né b.png,00\n007.png,02\n",
    "no extensions": CLEAN.replace(".png", "").replace("file,label", "id,breed"),
    "no extensions or header": "a,2\né b,0\n007,2\n",
    "backslashes": CLEAN.replace("a.png", ".\\a.png"),
    "decomposed accent": CLEAN.replace("é", "e\u0301"),
}


@pytest.mark.parametrize("reader", [CsvImages, AnnotatedImages])
@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_same_items(content, reader, read, tmp_path):
    dataset = read(content, reader)
    # macOS finds a file by either Unicode form of its name, so compare files, not spellings.
    for path, name in zip(dataset.paths, NAMES, strict=True):
        assert Path(path).samefile(tmp_path / name)
    assert dataset.targets == [2, 0, 2] and dataset.classes == ["0", "1", "2"]


def test_text_labels_are_sorted_or_follow_classes(read):
    table = with_labels("null", "NA", "cat", "None")
    assert read(table).classes == ["NA", "None", "cat", "null"]
    assert read(table).targets == [3, 0, 2, 1]
    assert read(table, classes=["cat", "dog", "null", "NA", "None"]).targets == [2, 3, 0, 4]


def test_digits_among_names_are_names(read):
    assert read(with_labels("A", "7", "B")).classes == ["7", "A", "B"]
    assert read(with_labels("1", "2", "x"), classes=["x", "1", "2"]).targets == [1, 2, 0]


def test_a_first_row_that_sounds_like_a_header_is_kept(read):
    assert len(read("a.png,label\n007.png,image\n")) == 2
    assert len(read("a,photo\n007,drawing\n")) == 2


@pytest.mark.parametrize("text", ["a.png\tbig, old", "a.png;big, old", "big, old\ta.png"])
def test_a_comma_in_a_cell_is_not_taken_for_the_separator(text, read):
    assert read(text).classes == ["big, old"]


def test_columns_can_be_chosen(read):
    table = "file,label,class\na.png,1,0\n"
    assert read(table, label_column="Class").targets == [0]
    assert read(table, path_column=0, label_column=1).targets == [1]
    with pytest.raises(DataError, match="no columns that match label_column='kind'.*label, class"):
        read(table, label_column="kind")


def test_the_base_folder_is_found(read, tmp_path, monkeypatch):
    for folder in ("table", "elsewhere"):
        (tmp_path / folder).mkdir()
        Image.new("L", (2, 2)).save(tmp_path / folder / f"{folder}.png")
    assert read("table.png,0").paths == [str(tmp_path / "table" / "table.png")]
    expected = [str(tmp_path / "elsewhere" / "elsewhere.png")]
    assert read("elsewhere.png,0", image_dir=tmp_path / "elsewhere").paths == expected
    assert read(f"{expected[0]},0").paths == expected
    monkeypatch.chdir(tmp_path / "elsewhere")
    assert read("elsewhere.png,0").paths == expected
    with pytest.raises(DataError, match="1 of the 2 listed files are missing"):
        read("a.png,0\ntable.png,0")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_labels(1, "", 2), "line 3: the label is empty"),
        (with_labels("cat", ""), "line 3: the label is empty"),
        (with_labels(1, 2, "n/a"), "line 4: the label 'n/a' is not a whole number"),
        (with_labels(1, "n/a", "n/a", "n/a"), "line 3: the label 'n/a'"),
        (with_labels(2.5, 1), "line 2: the label '2.5'"),
        (with_labels(1, -1), "line 3: the label '-1'"),
        (with_labels(10**12), "line 2: the label 1000000000000 is too large"),
        ("file,label,class\na.png,1,2\n", "'label', 'class' could each be.*label_column="),
        ("a.png,1,2\n", "could each be the label.*label_column="),
        ("a.png\n007.png,1\n", "line 1: the label is empty"),
        ("a.png 1\n007.png 1\n", "a row needs a file name and a label.*AnnotatedImages"),
        ("file,label\na.png,1,5\n", "line 2: 3 cells"),
        ('file,label\na.png,"cat\n007.png,dog\n', "line 2.*quotes"),
        ("file,label\nx.png,1\na.png,1\n,1\n", r"2 of the 3 .*'x.png' \(line 2\), '' \(line 4\)"),
        ("", "is empty"),
        ("file,label\n", "header but no rows"),
        (b"PK\x03\x04rest", "Excel workbook"),
        ("\n<!DOCTYPE html><html>", "web page"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not text"),
    ],
)
def test_errors_name_the_file_the_line_and_the_cause(content, message, read):
    with pytest.raises(DataError, match=f"table.csv.*{message}"):
        read(content)


@pytest.mark.parametrize("label", ["fox", 2])
def test_a_label_outside_classes_is_an_error(label, read):
    with pytest.raises(DataError, match=f"line 2: the label '{label}' is outside the 2 classes"):
        read(with_labels(label), classes=["cat", "dog"])


def test_a_name_that_fits_two_files_is_an_error(read, tmp_path):
    Image.new("L", (2, 2)).save(tmp_path / "a.jpg")
    with pytest.raises(DataError, match="line 2: 'a' fits .*a.jpg.*a.png"):
        read("id,label\na,0\n")


def test_a_table_over_the_size_limit_is_refused_unread(read, monkeypatch):
    monkeypatch.setattr("helpers.formats.common.files.MAX_FILE_BYTES", 10)
    with pytest.raises(DataError, match="table.csv is over the limit of 2 GiB"):
        read(CLEAN)


@pytest.mark.slow
def test_a_million_rows(read):
    dataset = read("file,label\n" + "a.png,cat\n007,dog\n" * 500_000)
    assert dataset.targets == [0, 1] * 500_000 and dataset.paths[-1].endswith("007.png")
