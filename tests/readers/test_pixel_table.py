import pickle

import numpy as np
import pandas as pd
import pytest

from helpers import CsvPixels, DataError, Mnist

PIXELS = [[[0, 10], [20, 255]], [[1, 2], [3, 4]]]


@pytest.fixture
def read(tmp_path):
    def read(text, shape=(2, 2), **args):
        (tmp_path / "pixels.csv").write_text(text)
        return CsvPixels(tmp_path / "pixels.csv", shape, **args)

    return read


@pytest.mark.parametrize(
    ("text", "args", "labels"),
    [
        ("label,p0,p1,p2,p3\n7,0,10,20,255\n3,1,2,3,4\n", {}, [7, 3]),
        ("7;0;10;20;255\n3;1;2;3.0;4\n", {"label_column": 0}, [7, 3]),
        ("Digits\n\np0,p1,p2,p3,Class\n0,10,20,255,7\n1,2,3,4,3\n", {}, [7, 3]),
        ("p0,p1,p2,p3,digit\n0,10,20,255,7\n1,2,3,4,3\n", {"label_column": "digit"}, [7, 3]),
        ('mood,pixels,Usage\n7,0 10 20 255,Training\n3,"[1, 2, 3, 4]",Test\n', {}, [7, 3]),
        (",label,0,1,2,3\n0,7,0,10,20,255\n1,3,1,2,3,4\n", {}, [7, 3]),
        ("0,10,20,255,7\n1,2,3,4,3\n", {"label_column": -1}, [7, 3]),
        ("label,p1,p10,p2,p9\n7,0,255,10,20\n3,1,4,2,3\n", {}, [7, 3]),
        ("7.00e+00,0e0,1.0e+01,2e1,2.55e2\n3.00e+00,1,2,3,4\n", {"label_column": 0}, [7, 3]),
        ("shoe,0,10,20,255\nbag,1,2,3,4\n", {}, [1, 0]),
        ("p0,p1,p2,p3\n0,10,20,255\n1,2,3,4\n", {}, [-1, -1]),
        ("id,p0,p1,p2,p3\n1,0,10,20,255\n2,1,2,3,4\n", {}, [-1, -1]),
        ("0,10,20,255\n1,2,3,4\n", {}, [-1, -1]),
    ],
)
def test_same_pixels(text, args, labels, read):
    dataset = pickle.loads(pickle.dumps(read(text, **args)))
    assert [np.array(image).tolist() for image, _ in dataset] == PIXELS
    assert dataset.targets == labels


@pytest.mark.parametrize("header", [True, False])
def test_digits_written_by_pandas(header, read):
    digits = [Mnist(split="test")[index] for index in range(5)]
    table = pd.DataFrame([[label, *np.array(image).flat] for image, label in digits])
    assert list(read(table.to_csv(header=header, index=False), (28, 28))) == digits


def test_colour_by_pixel_or_by_plane(read):
    row = ",".join(map(str, range(12)))
    assert read(row, (2, 2, 3))[0][0].getpixel((1, 0)) == (3, 4, 5)
    assert read(row, (3, 2, 2))[0][0].getpixel((1, 0)) == (1, 5, 9)
    with pytest.raises(ValueError, match="shape must be"):
        read(row, (12,))


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("0,10,20,255,17\n1,2,3,4,3\n", -1),
        ("17,0,10,20,255\n3,1,2,3,4\n", 0),
        ("writer,digit,p0,p1,p2,p3\n5,17,0,10,20,255\n5,3,1,2,3,4\n", "digit"),
    ],
)
def test_a_label_that_cannot_be_verified_needs_label_column(text, column, read):
    with pytest.raises(DataError, match="label_column="):
        read(text)
    dataset = read(text, label_column=column)
    assert [np.array(image).tolist() for image, _ in dataset] == PIXELS
    assert dataset.targets == [17, 3]


@pytest.mark.parametrize("row", ["3,1,2,3", "3,1,2,3,256", "3,0.5,0,0,0", "3,-1,0,0,0", "3,,0,0,0"])
def test_a_bad_row_is_named_by_its_line(row, read):
    with pytest.raises(DataError, match="pixels.csv, line 2"):
        read(f"7,0,0,0,0\n{row}\n")


def test_a_wrong_shape_or_no_rows_is_refused(read):
    with pytest.raises(DataError, match="shape="):
        read("7,0,0,0,0\n", (3, 3))
    with pytest.raises(DataError, match="pixels.csv"):
        read("label,p0,p1,p2,p3\n")


def test_a_short_cell_of_pixels_is_named_by_its_line(read):
    with pytest.raises(DataError, match="line 3"):
        read("label,pixels\n7,0 10 20 255\n3,1 2 3\n")
