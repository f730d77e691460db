from pathlib import Path

import pytest
from PIL import Image

from helpers import AnnotatedImages, DataError

CLEAN = "a.png 2\nmy photos/é 1.png 0\n"


@pytest.fixture
def read(tmp_path):
    (tmp_path / "my photos").mkdir()
    for name in ("a.png", "my photos/é 1.png"):
        Image.new("L", (2, 2)).save(tmp_path / name)

    def read(text, encoding="utf-8", **args):
        (tmp_path / "list.txt").write_bytes(text.encode(encoding))
        return AnnotatedImages(tmp_path / "list.txt", **args)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\r\n  a.png \t 2.0 \r\n\r\nmy photos\\é 1.png\t00",
        'path label\n"a.png" 2\n"my photos/é 1.png"   0\n',
        CLEAN.replace(".png", ""),
    ],
)
def test_same_items(text, encoding, read):
    dataset = read(text, encoding)
    assert [Path(path).name for path in dataset.paths] == ["a.png", "é 1.png"]
    assert dataset.targets == [2, 0] and dataset[1][0].mode == "RGB"


def test_commas_in_a_path_or_a_label_do_not_make_a_table(read, tmp_path):
    Image.new("L", (2, 2)).save(tmp_path / "a, b.png")
    assert read("a, b.png cat, tabby\n").classes == ["cat, tabby"]


def test_text_labels_may_hold_spaces(read):
    text = "a.png sea lion\nmy photos/é 1\tpolar bear\n"
    assert read(text).classes == ["polar bear", "sea lion"]
    assert read(text, classes=["sea lion", "cat", "polar bear"]).targets == [0, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.png 1\n\na.png\n", "line 3: 'a.png' has no label"),
        ("a.png 1\nmy photos/é 1.png\n", "line 2: .* has no label"),
        ("a.png 1 10 20\n", "line 1: '1 10 20' is more than one label"),
        ("a.png 1\na.png n/a\n", "line 2: the label 'n/a'"),
        ("a.png 1\nb.png 1\n", r"1 of the 2 .*'b.png' \(line 2\)"),
        ("path label\n", "header but no rows"),
        ("\n", "is empty"),
    ],
)
def test_errors_name_the_line(text, message, read):
    with pytest.raises(DataError, match=f"list.txt.*{message}"):
        read(text)
