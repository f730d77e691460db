"""Any set, in any layout: the dataset and the audit agree, and give that set or a DataError."""

import csv
import tempfile
import warnings
from pathlib import Path

import numpy as np
from hypothesis import event, given, settings
from hypothesis import strategies as st
from torchvision.datasets import ImageFolder

from helpers import AnnotatedImages, CsvImages, CsvPixels, DataError, audit
from helpers.__main__ import _parser
from helpers.auditing.command import audit_paths
from helpers.auditing.findings import Item
from helpers.auditing.scanning import picture_of

from ..making import in_threads, picture

WORDS = ["cat", "NA", "sea lion", "été", "猫", "image", "y", "J"]
STEMS = ["{}", "img_{}", "my dog {}", "00{}", "é{}"]
PATH_HEADINGS = ["file", "File Name", "image_path", "id", "", "Bild"]
LABEL_HEADINGS = ["label", "Class", "target", "category", "breed", "y"]
# Each makes its cell from the row's number.
EXTRAS = {
    "Unnamed: 0": str,
    "row_id": lambda row: str(row + 1),
    "x": lambda row: str(row * 7 % 5),
    "note": lambda row: ["ok", "", "blurred, dark"][row % 3],
    "is_checked": lambda row: str(row % 2),
    "url": lambda row: f"https://example.invalid/{row}.jpg",
    "split": lambda row: "train",
}


def write_table(path, columns, data, may_lack_header):
    """Write the columns, with extra ones, in any order. Return whether nothing is in doubt."""
    count = len(columns[0][1])
    extras = data.draw(st.lists(st.sampled_from(list(EXTRAS)), max_size=3, unique=True))
    columns = columns + [(name, [EXTRAS[name](row) for row in range(count)]) for name in extras]
    if len(columns) < 20:
        columns = data.draw(st.permutations(columns))
    else:  # pixels stay together, and the rest go before or after them
        cut = data.draw(st.integers(64, len(columns)))
        columns = columns[cut:] + columns[:cut]
    rows = list(zip(*[[heading, *cells] for heading, cells in columns], strict=True))
    has_header = not may_lack_header or bool(extras) or data.draw(st.booleans())
    encoding = data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=data.draw(st.sampled_from(",;\t")))
        writer.writerows(rows if has_header else rows[1:])
    return has_header and not extras


def lay_out(layout, folder, images, labels, data):
    """Write the set. Return its path, its dataset's maker, and whether it must be readable."""
    path = folder / "data.csv"
    if layout == "pixels":
        pixels = np.array([np.ravel(image) for image in images]).T
        columns = [(f"pixel{number}", cells) for number, cells in enumerate(pixels)]
        columns.append((data.draw(st.sampled_from(LABEL_HEADINGS[:4])), labels))
        is_clear = write_table(path, columns, data, may_lack_header=False)
        return path, lambda: CsvPixels(path, (8, 8)), is_clear

    stem = data.draw(st.sampled_from(STEMS))
    names = [f"{stem.format(number)}.png" for number in range(len(images))]
    if layout == "class folders":
        names = [f"{label}/{name}" for label, name in zip(labels, names, strict=True)]
    for name, image in zip(names, images, strict=True):
        (folder / name).parent.mkdir(exist_ok=True)
        image.save(folder / name)
    if layout == "class folders":
        return folder, lambda: ImageFolder(folder), True
    if layout == "annotations":
        path = folder / "data.txt"
        lines = [f"{name} {label}\n" for name, label in zip(names, labels, strict=True)]
        path.write_text("".join(lines), encoding="utf-8")
        return path, lambda: AnnotatedImages(path), True

    heading = data.draw(st.sampled_from(PATH_HEADINGS))
    if heading in ("id", "file") and data.draw(st.booleans()):
        names = [name.removesuffix(".png") for name in names]
    if layout == "one-hot":
        columns = [(name, [int(label == name) for label in labels]) for name in sorted(set(labels))]
    else:
        columns = [(data.draw(st.sampled_from(LABEL_HEADINGS)), labels)]
    may_lack_header = layout == "table" and names[0].endswith(".png")
    is_clear = write_table(path, [(heading, names), *columns], data, may_lack_header)
    if layout == "table" and columns[0][0] in ("breed", "y"):  # such a name needs label_column=
        is_clear = False
    if layout == "one-hot" and names[0] == "0":  # the zeros and ones name files too
        is_clear = False
    return path, lambda: CsvImages(path), is_clear


def or_none(read):
    try:
        return read()
    except DataError:
        return None


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(
    layout=st.sampled_from(["table", "table", "one-hot", "pixels", "annotations", "class folders"]),
    data=st.data(),
)
def test_the_dataset_and_the_audit_give_the_set_or_both_refuse(layout, data):
    names = {"one-hot": [WORDS[:5]], "class folders": [WORDS[:3] + WORDS[4:5]]}
    names = data.draw(st.sampled_from(names.get(layout, [WORDS, list("01237")])))
    labels = data.draw(st.lists(st.sampled_from(names), min_size=1, max_size=6))
    if layout in ("one-hot", "class folders"):
        labels += names[:2]
    images = [picture(seed, (8, 8)) for seed in range(len(labels))]
    expected = sorted(zip([image.tobytes() for image in images], labels, strict=True))

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path, make, must_read = lay_out(layout, Path(folder), images, labels, data)
        dataset = or_none(make)
        given_path = data.draw(st.sampled_from([str(path), folder]))
        arguments = _parser().parse_args(["audit", given_path])
        with in_threads():
            report = or_none(lambda: audit_paths(arguments))
        event(f"{layout}: {'refused' if dataset is None else 'read'}")
        if dataset is None:
            assert not must_read and (report is None or report.findings)
            return
        items = [(image.convert("L").tobytes(), dataset.classes[label]) for image, label in dataset]
        assert sorted(items) == expected

        (samples,) = report._splits
        pictures = [picture_of(Item(samples, at)).convert("L") for at in range(len(labels))]
        read = [samples.classes[target] for target in samples.targets]
        assert sorted(zip([image.tobytes() for image in pictures], read, strict=True)) == expected
        assert samples.classes == dataset.classes
        assert layout == "one-hot" or dataset.classes == sorted(dataset.classes)
        assert report.findings == audit({"data": dataset}).findings == []
