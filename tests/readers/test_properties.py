"""A round trip gives the same items, and a damaged file gives right data or a DataError."""

import csv
import gzip
import io
import pickle
import struct
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import AnnotatedImages, Cifar10, CsvImages, CsvPixels, DataError, Mnist

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # damage makes odd labels
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)

NAMES = ["a.png", "007.png", "my dog.JPG", "é,ü;x.png", "猫.jpeg", "it's.png", "my label.png"]
WORDS = ["cat", "NA", "None", "sea lion", "a,b", "c;d", 'the "one"', "été", "$x$", "class"]
label_lists = st.one_of(
    st.lists(st.integers(0, 12), min_size=1, max_size=8),
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=8),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("properties")
    for name in NAMES:
        (folder / name).touch()
    return folder


def as_table(rows, data):
    text = io.StringIO()
    style = {
        "delimiter": data.draw(st.sampled_from(",;\t")),
        "lineterminator": data.draw(st.sampled_from(["\n", "\r\n", "\r"])),
        "quoting": data.draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    }
    csv.writer(text, **style).writerows(rows)
    return text.getvalue().encode(data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))


def damaged(stored, data):
    at = data.draw(st.integers(0, len(stored) - 1) | st.integers(0, min(len(stored) - 1, 200)))
    return (
        stored[:at] + data.draw(st.binary(max_size=3)) + stored[at + data.draw(st.integers(0, 3)) :]
    )


def cut(stored, data):
    return stored[: data.draw(st.integers(0, len(stored) - 1))]


def assert_a_cut_is_refused_then_damage(reader, files, data):
    path = list(files)[data.draw(st.integers(0, 1))]
    stored = path.read_bytes()
    path.write_bytes(cut(stored, data))
    with pytest.raises(DataError):
        reader(path.parent, "test")
    path.write_bytes(damaged(stored, data))


def random_pixels(shape, data):
    return np.random.default_rng(data.draw(st.integers(0, 99))).integers(0, 256, shape, np.uint8)


def items(dataset):
    return [(np.array(image).tolist(), label) for image, label in dataset]


def listed(dataset):
    pairs = zip(dataset.paths, dataset.targets, strict=True)
    names = {-1: None, **dict(enumerate(dataset.classes))}
    return [(Path(path).name, names[label]) for path, label in pairs]


@seeded
@given(labels=label_lists, reader=st.sampled_from([CsvImages, AnnotatedImages]), data=st.data())
def test_label_tables(folder, labels, reader, data):
    rows = list(zip(data.draw(st.permutations(NAMES)), map(str, labels), strict=False))
    if reader is AnnotatedImages:
        stored = "".join(f"{name} {label}\n" for name, label in rows).encode()
    else:
        step = data.draw(st.sampled_from([1, -1]))
        # With no header, "c;d,a.png" could be split in two ways that both look right.
        needs_header = step == -1 and ("c;d" in labels or labels[:3] in ([0, 1, 2], [1, 2, 3]))
        header = [("File Name", "label")] * (needs_header or data.draw(st.booleans()))
        stored = as_table([row[::step] for row in header + rows], data)
    path = folder / "table.csv"
    path.write_bytes(stored)
    assert listed(reader(path)) == rows

    # Text has no checksum: a cut can shorten the last label, and other damage can respell one.
    path.write_bytes(cut(stored, data))
    with suppress(DataError, UserWarning), warnings.catch_warnings():
        warnings.filterwarnings("error", ".*not Unicode")  # the cut went through a letter
        *whole, (name, label) = listed(reader(path))
        assert whole == rows[: len(whole)]
        last_name, last_label = rows[len(whole)]
        assert name == last_name and last_label.startswith(label or "")
    path.write_bytes(damaged(stored, data))
    with suppress(DataError):
        assert {name for name, _ in listed(reader(path))} <= set(NAMES)


@seeded
@given(labels=st.lists(st.integers(0, 9), min_size=1, max_size=4), data=st.data())
def test_pixel_tables(folder, labels, data):
    pixels = random_pixels((len(labels), 2, 3), data)
    header = [["label", *(f"pixel{n}" for n in range(6))]] * data.draw(st.booleans())
    rows = [[label, *image.flat] for label, image in zip(labels, pixels, strict=True)]
    stored, path = as_table(header + rows, data), folder / "pixels.csv"
    expected = list(zip(pixels.tolist(), labels, strict=True))
    path.write_bytes(stored)
    assert items(CsvPixels(path, (2, 3), label_column=None if header else 0)) == expected

    path.write_bytes(cut(stored, data))
    with suppress(DataError):
        whole = items(CsvPixels(path, (2, 3)))[:-1]
        assert whole == expected[: len(whole)]
    path.write_bytes(damaged(stored, data))
    with suppress(DataError):
        assert all(image.size == (3, 2) for image, _ in CsvPixels(path, (2, 3)))


@seeded
@given(labels=st.lists(st.integers(0, 9), min_size=1, max_size=4), data=st.data())
def test_idx(folder, labels, data):
    pixels = random_pixels((len(labels), *data.draw(st.tuples(*[st.integers(1, 5)] * 2))), data)
    is_zipped = data.draw(st.booleans())
    files = {
        folder / "t10k-images-idx3-ubyte": struct.pack(">4I", 2051, *pixels.shape)
        + pixels.tobytes(),
        folder / "t10k-labels-idx1-ubyte": struct.pack(">2I", 2049, len(labels)) + bytes(labels),
    }
    for path, stored in files.items():
        path.write_bytes(gzip.compress(stored, mtime=0) if is_zipped else stored)
    expected = list(zip(pixels.tolist(), labels, strict=True))
    assert items(Mnist(folder, "test")) == expected

    assert_a_cut_is_refused_then_damage(Mnist, files, data)
    with suppress(DataError):
        found = items(Mnist(folder, "test"))
        assert (
            found == expected if is_zipped else len(found) == len(expected)
        )  # gzip has a checksum


@seeded
@given(labels=st.lists(st.integers(0, 2), min_size=1, max_size=3), data=st.data())
def test_cifar(folder, labels, data):
    planes, protocol = random_pixels((len(labels), 3, 32, 32), data), data.draw(st.integers(2, 5))
    files = {
        folder / "test_batch": {"labels": labels, "data": planes.reshape(-1, 3072)},
        folder / "batches.meta": {"label_names": ["a", "b", "c"]},
    }
    for path, content in files.items():
        path.write_bytes(pickle.dumps(content, protocol))
    expected = list(zip(planes.transpose(0, 2, 3, 1).tolist(), labels, strict=True))
    assert items(Cifar10(folder, "test")) == expected

    batch = folder / "test_batch"
    stray = data.draw(st.sampled_from([-1, 3]))
    batch.write_bytes(pickle.dumps({**files[batch], "labels": [*labels[1:], stray]}))
    with pytest.raises(DataError, match="test_batch"):
        Cifar10(folder, "test")
    batch.write_bytes(pickle.dumps(files[batch], protocol))

    assert_a_cut_is_refused_then_damage(Cifar10, files, data)
    with suppress(DataError):  # a pickle has no checksum, so a changed pixel cannot be noticed
        dataset = Cifar10(folder, "test")
        assert [image.size for image, _ in dataset] == [(32, 32)] * len(labels)
        assert max(dataset.targets) < len(dataset.classes)
