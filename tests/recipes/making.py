"""Recipes taken from the lessons, and small inputs for them."""

import numpy as np
from PIL import ExifTags, Image

from ..notebooks.reading import LESSON_NUMBERED, cells_of, tagged


def sources(number):
    cells = cells_of(LESSON_NUMBERED[number])
    return [cells[at].source for at in tagged(cells, "recipe")]


def paste(*numbers):
    """Return the names that these lessons' recipes define, pasted in turn into one notebook."""
    names = {"__name__": "__main__"}
    for number in numbers:
        for source in sources(number):
            exec(source, names)
    return names


def save(path, colour="red", size=(12, 8), mode="RGB"):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new(mode, size, colour).save(path)
    return path


def class_folders(folder, **counts):
    for number, (name, count) in enumerate(counts.items()):
        for index in range(count):
            save(folder / name / f"{index}.png", (index, 200 * (number % 2), 100 * number % 256))
    return folder


def table(folder, labels, groups=None):
    """Write a picture for each label, and return the CSV that lists them."""
    rows = ["file,label,group"]
    for index, label in enumerate(labels):
        save(folder / f"{index}.png")
        rows.append(f"{index}.png,{label},{groups[index] if groups else index}")
    (folder / "labels.csv").write_text("\n".join(rows), encoding="utf-8")
    return folder / "labels.csv"


def upright(size=(16, 32)):
    """Return a picture with a different colour in each corner."""
    corners = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 0]]], np.uint8)
    return Image.fromarray(corners).resize(size, Image.Resampling.NEAREST)


def save_turned(path, picture, orientation=6):
    """Save a picture as a camera would, with the EXIF note that makes it upright again."""
    undo = {2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 4: "FLIP_TOP_BOTTOM", 5: "TRANSPOSE"}
    undo |= {6: "ROTATE_90", 7: "TRANSVERSE", 8: "ROTATE_270"}
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.transpose(Image.Transpose[undo[orientation]]).save(path, exif=exif)
    return path


def save_16_bit(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.full((8, 8), 30000, np.uint16)).save(path)
    return path
