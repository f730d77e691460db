"""Labels as people write them."""

import numpy as np
import pytest

from helpers import CsvImages, DataError

from ..making import write

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def read(tmp_path):
    def read(labels, **args):
        rows = [f'{number}.png,"{label}"\n' for number, label in enumerate(labels)]
        write(tmp_path, {f"{number}.png": b"" for number in range(len(rows))})
        write(tmp_path, {"table.csv": "".join(["file,label\n", *rows])})
        return CsvImages(tmp_path / "table.csv", **args)

    return read


@pytest.mark.parametrize(
    ("labels", "classes", "targets"),
    [
        ([3, "3.0", "03", "3.0e+00", 0], None, [3, 3, 3, 3, 0]),
        (["null", "NA", "cat", "None"], None, [3, 0, 2, 1]),
        (["A", 7, "B"], None, [1, 0, 2]),
        (["a", "A", "sea lion", "lion", "cat, tabby"], None, [1, 0, 4, 3, 2]),
        (["null", "cat"], ["cat", "dog", "null"], [2, 0]),
        ([1, 2], ["1", "2", "J", "K", "Q"], [0, 1]),
        (["2.0", "01"], ["0", "1", "10", "2"], [3, 1]),
        ([2024, 2019], np.array([2019, 2024]), [1, 0]),
        ([2, 0], ["cat", "dog", "fox"], [2, 0]),
    ],
)
def test_numbers_stay_and_names_are_sorted_or_matched(labels, classes, targets, read):
    assert read(labels, classes=classes).targets == targets


@pytest.mark.parametrize(
    "labels",
    [
        *([1, odd, 2] for odd in ("n/a", 2.5, -1, "J", 10**12, "1,000", "1,0", "1E2")),
        [7, "07", "007"],
        ["cat", "#N/A", "dog"],
    ],
)
def test_a_doubtful_label_is_refused_until_classes_lists_it(labels, read):
    with pytest.raises(DataError, match=r"line [23]\b.*classes="):
        read(labels)
    assert read(labels, classes=labels).targets == [0, 1, 2]


@pytest.mark.parametrize("label", ["fox", 2, ""])
def test_a_label_outside_classes_is_an_error(label, read):
    with pytest.raises(DataError, match="line 2"):
        read([label], classes=["cat", "dog"])


def test_numbers_of_which_only_some_are_names_are_positions_and_that_is_said(read):
    with pytest.warns(UserWarning, match="classes="):
        assert read([1, 3], classes=["1", "2", "J", "K"]).targets == [1, 3]


@pytest.mark.parametrize(
    "labels",
    [
        ["torn", "torn|faded"],
        ["1 5", "torn"],
        ["cat", "Cat"],
        ["cat", "cat."],
        ["cat", "\uff43\uff41\uff54"],
        ["sea lion", "sealion"],
        ["caf\u00e9", "cafe\u0301"],
        [f"id{number}" for number in range(30)],
    ],
)
def test_odd_labels_are_read_as_written_with_one_warning(labels, read):
    with pytest.warns(UserWarning, match="classes=") as caught:
        assert read(labels).classes == sorted(labels)
    assert len(caught) == 1
    assert read(labels, classes=labels).targets == list(range(len(labels)))
