"""The two recipes that read a CSV, on tables as people, Windows and spreadsheets save them."""

import gzip
from pathlib import Path

import pytest

from .making import paste, save, table

NAMES = ["007.png", "café au lait.png", "sub/v1.2.png"]
PLAIN = "file,label\n007.png,10\ncafé au lait.png,2\nsub/v1.2.png,0\n"


@pytest.fixture(params=["lesson 04", "lesson 10"])
def read(request, tmp_path):
    """Return a function from a table's bytes to {name: target}."""
    for name in NAMES:
        save(tmp_path / "images" / name)
    names, path = paste(4, 10), tmp_path / "labels.csv"

    def read(contents, file="file", label="label", folder=tmp_path / "images"):
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        if request.param == "lesson 04":
            dataset = names["CsvDataset"](path, folder, file, label)
            pairs = zip(dataset.paths, dataset.labels, strict=True)
        else:
            columns = {"file_column": file, "label_column": label, "image_dir": folder}
            dataset = names["photo_loaders"](path, val_fraction=0, **columns)[0].dataset
            pairs = zip(dataset.paths, dataset.targets, strict=True)
        return {Path(file).relative_to(folder).as_posix(): target for file, target in pairs}

    return read


SAME = {
    "plain": PLAIN,
    "BOM and CRLF": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "semicolons": PLAIN.replace(",", ";"),
    "tabs": PLAIN.replace(",", "\t"),
    "spaces": PLAIN.replace(",", " , "),
    "quotes": '"file","label"\n"007.png","10"\n"café au lait.png","2"\n"sub/v1.2.png","0"',
    "quotes after spaces": PLAIN.replace(",2", ', "2"'),
    "empty rows": f"\n{PLAIN},\n\n",
    "trailing separators": PLAIN.replace("\n", ",\n"),
    "an index column": "," + PLAIN.strip().replace("\n", "\n9,"),
    "no endings": PLAIN.replace(".png", ""),
    "backslashes": PLAIN.replace("/", "\\"),
    "whole floats": PLAIN.replace(",10", ",10.0").replace(",2", ",02"),
}


@pytest.mark.parametrize("contents", SAME.values(), ids=SAME)
def test_the_same_table_in_another_form(read, contents):
    assert read(contents) == dict(zip(NAMES, [10, 2, 0], strict=True))


REFUSED = {
    "Windows-1252": (PLAIN.encode("cp1252"), "as a UTF-8 CSV"),
    "UTF-16": (PLAIN.encode("utf-16"), "as a UTF-8 CSV"),
    "empty": ("", "as a UTF-8 CSV"),
    "a long row": (PLAIN + "007.png,big,cat", "line 5"),
    "no header": (PLAIN.partition("\n")[2], r"\['007.png', '10'\]. Line 1 must name the columns"),
    "two of one name": (PLAIN.replace("label", "label,label"), "label_column="),
    "a blank label": (PLAIN.replace(",2", ","), "Fill in or delete .*café"),
    "a short row": (PLAIN.replace(",2", ""), "Fill in or delete .*café"),
    "a fraction": (PLAIN.replace(",2", ",2.5"), "2.5 is no class"),
    "a decimal comma": (PLAIN.replace(",", ";").replace(";2", ";0,25"), "0,25 is no class"),
}


@pytest.mark.parametrize(("contents", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_names_the_cause(read, contents, cause):
    with pytest.raises(ValueError, match=cause):
        read(contents)


def test_words_under_other_headings(read):
    contents = "Kind;Picture\nsled;007\nbox;café au lait\nNA;sub/v1.2"
    assert read(contents, "Picture", "Kind") == dict(zip(NAMES, [2, 1, 0], strict=True))


def test_missing_and_ambiguous_files(read, tmp_path):
    with pytest.raises(FileNotFoundError, match="3 files are missing.*image_dir="):
        read(PLAIN, folder=tmp_path)
    save(tmp_path / "images" / "007.jpg")
    with pytest.raises(FileNotFoundError, match="1 files are missing or ambiguous.*007"):
        read(PLAIN.replace(".png", ""))


def test_a_second_split_takes_the_first_ones_classes(tmp_path, capsys):
    def make(name, labels, **more):
        path = table(tmp_path / name, labels)
        return paste(4)["CsvDataset"](path, path.parent, "file", "label", **more)

    train = make("train", ["sled", "box", "delta"])
    assert "classes=['box', 'delta', 'sled']" in capsys.readouterr().out
    assert make("val", ["sled"], classes=train.classes).labels == [2]
    with pytest.raises(ValueError, match=r"\['kite'\] are not in classes="):
        make("test", ["kite"], classes=train.classes)
    with pytest.raises(ValueError, match="'J' is among numbers.*classes="):
        make("cards", [2, "J"])
    assert make("cards", [2, "J"], classes=[1, 2, "J"]).labels == [1, 2]
    assert make("unlabelled", [-1, 3]).labels == [-1, 3]


def test_a_packed_table_with_an_unnamed_column_and_signs(tmp_path):
    path = save(tmp_path / "a.png").with_name("labels.csv.gz")
    path.write_bytes(gzip.compress(b",smiles\na.png,+1\na.png,-1"))
    assert paste(4)["CsvDataset"](path, tmp_path, "Unnamed: 0", "smiles").labels == [1, -1]
