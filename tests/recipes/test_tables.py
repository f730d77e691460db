"""Lesson 04's recipe: a DataFrame of files and labels."""

import pandas as pd
import pytest

from .making import paste, save

FILES = ["007.png", "café au lait.png", "sub/v1.2.png"]
CLASSES = ["sled", "kite", "NA", "box"]


@pytest.fixture
def make(tmp_path):
    for shade, name in enumerate(FILES):
        save(tmp_path / name, (shade, shade, shade))

    def make(table, classes=CLASSES, **more):
        return paste(4)["CsvDataset"](table, tmp_path, classes, **more)

    return make


@pytest.mark.parametrize(
    ("labels", "classes"), [(["box", "NA", "sled"], CLASSES), ([3, 2, 0], [0, 1, 2, 3])]
)
def test_a_shuffled_table_keeps_each_label_with_its_image(make, labels, classes):
    table = pd.DataFrame({"file": FILES, "label": labels}).iloc[[2, 0, 1]]
    dataset = make(table, classes, mode="L", transform=lambda image: image.getpixel((0, 0)))
    assert len(dataset) == 3 and list(dataset) == [(2, 0), (0, 3), (1, 2)]


@pytest.mark.parametrize(
    ("file", "label"),
    [
        (FILES[2], "Box"),
        (FILES[2], ""),
        (FILES[2], None),
        (FILES[1], "sled"),
        ("gone.png", "box"),
        ("sub", "box"),
    ],
)
def test_a_bad_row_is_shown_and_a_good_one_is_not(make, file, label):
    table = pd.DataFrame({"file": [*FILES[:2], file], "label": ["box", "box", label]})
    with pytest.raises(ValueError, match=file) as error:
        make(table, [*CLASSES, ""])
    assert FILES[0] not in str(error.value)


def test_other_column_names_are_listed(make):
    with pytest.raises(ValueError, match="file;label"):
        make(pd.DataFrame({"file;label": ["007.png;box"]}))
