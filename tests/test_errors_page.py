"""docs/errors.md stays true: each message is provoked, and each symptom is shown."""

import inspect
import io
import multiprocessing
import pickle
import re
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import torch
from PIL import ExifTags, Image
from torch.utils import data
from torch.utils.data import DataLoader, default_collate
from torchvision import transforms
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

from helpers import Cifar10, TinyImageNet, locate

PAGE = (Path(__file__).parents[1] / "docs" / "errors.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^### (.*)\n((?:(?!^##).*\n)*)", PAGE, re.MULTILINE))
ENTRIES = {}
# The lines that only some machines can print, and whether this one can.
POSSIBLE_HERE = {
    "Can't get attribute 'MyDataset'": sys.version_info < (3, 14),
    "module '__main__' has no attribute 'MyDataset'": sys.version_info >= (3, 14),
    "insufficient shared memory (shm)": sys.platform != "win32",  # Windows builds leave it out
}


def entry(title):
    """Register a function. For an error it returns the messages; for a silent bug it asserts."""
    return lambda function: ENTRIES.setdefault(title, function)


def raised(function, *args, **kwargs):
    with pytest.raises(Exception) as caught:  # noqa: B017  (the page says which message)
        function(*args, **kwargs)
    return f"{caught.typename}: {caught.value}\n"


def class_folders(folder, *names):
    for name in names:
        (folder / name).mkdir(parents=True)
        Image.new("L", (2, 2)).save(folder / name / "a.png")
    return folder


def stderr_of(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr


def tiny():
    return locate("tiny-imagenet")


@entry("Sequences or images of different sizes")
def _(folder):
    return raised(default_collate, [torch.ones(2), torch.ones(3)])


@entry("Grey files among colour ones")
def _(folder):
    return raised(default_collate, [v2.ToImage()(Image.new(m, (64, 64))) for m in ("RGB", "L")])


@entry("Different sizes, with workers")
def _(folder):
    return raised(list, DataLoader([torch.ones(3, 4, 4), torch.ones(1, 4, 4)], 2, num_workers=1))


@entry("A pandas column indexed after a split")
def _(folder):
    return raised(lambda: pd.Series([7, 8, 9]).iloc[1:][0])


@entry("Unpickling CIFAR")
def _(folder):
    stored = (locate("cifar10") / "test_batch").read_bytes()
    as_bytes = pickle.loads(stored, encoding="bytes")
    return raised(pickle.loads, stored) + raised(lambda: as_bytes["data"])


@entry("A Dataset defined in a notebook, with workers")
def _(folder):
    return stderr_of(  # like a notebook, `python -c` has no file for a worker to import
        "from torch.utils.data import DataLoader\n"
        "class MyDataset(list): pass\n"
        "list(DataLoader(MyDataset([1]), num_workers=1, multiprocessing_context='spawn'))"
    )


@entry("A lambda, with workers")
def _(folder):
    return stderr_of(
        "from torch.utils.data import DataLoader\n"
        "spawned = {'num_workers': 1, 'multiprocessing_context': 'spawn'}\n"
        "list(DataLoader([1], collate_fn=lambda x: x, **spawned))"
    )


@entry("The GPU used in `__getitem__`")
def _(folder):
    return inspect.getsource(torch.cuda)


@entry("Workers in a container")
def _(folder):
    return inspect.getsource(data._utils.worker) + "".join(
        found.decode()
        for library in Path(torch.__file__).parent.glob("lib/*torch_python*")
        for found in re.findall(rb"insufficient shared memory \(shm\)", library.read_bytes())
    )


@entry("New workers after a loader failed")
def _(folder):
    worker = multiprocessing.Process()
    worker._parent_pid = -1  # as it looks from inside another worker
    return raised(worker.is_alive)


@entry("Calling `.next()`")
def _(folder):
    return raised(lambda: iter(DataLoader([1])).next())


@entry("A tensor given to Matplotlib")
def _(folder):
    messages = [raised(plt.imshow, torch.ones(shape)) for shape in [(3, 32, 32), (1, 28, 28)]]
    plt.close("all")
    return "".join(messages)


@entry("A cut-off JPEG")
def _(folder):
    half = (locate("photos") / "bird" / "IMG_0001.jpg").read_bytes()[:3000]
    Image.open(io.BytesIO(half)).verify()
    return raised(Image.open(io.BytesIO(half)).load)


@entry("Three means for a grey image")
def _(folder):
    return raised(transforms.Normalize([0.5] * 3, [0.5] * 3), torch.ones(1, 28, 28))


@entry("A Pillow image or `None` as an item")
def _(folder):
    return raised(default_collate, [Image.new("L", (2, 2))]) + raised(
        default_collate, [(1, 2), None]
    )


@entry("A label beyond the model's outputs")
def _(folder):
    return raised(torch.nn.functional.cross_entropy, torch.ones(1, 10), torch.tensor([10]))


@entry("A sampler together with `shuffle=True`")
def _(folder):
    return raised(DataLoader, [1], sampler=[0], shuffle=True)


@entry("`ImageFolder` on a flat folder")
def _(folder):
    return raised(ImageFolder, tiny() / "val" / "images")


@entry("A stray or empty folder among the classes")
def _(folder):
    (class_folders(folder, "cat") / ".ipynb_checkpoints").mkdir()
    assert ImageFolder(folder, allow_empty=True).targets == [1]
    return raised(ImageFolder, folder)


@entry("A wrong root folder")
def _(folder):
    assert list(DataLoader([])) == []
    return raised(DataLoader, list(folder.glob("*.JPEG")), shuffle=True)


@entry("Tiny-ImageNet's `val` after it was sorted")
def _(folder):
    return raised(Image.open, class_folders(folder, "n01") / "images" / "a.png")


@entry("Every validation label is 0")
def _(folder):
    val = ImageFolder(tiny() / "val")
    assert val.classes == ["images"] and set(val.targets) == {0}


@entry("Two lists of classes disagree")
def _(folder):
    pairs = zip(ImageFolder(tiny() / "train").classes, TinyImageNet().wnids, strict=True)
    assert all(ours != theirs for ours, theirs in pairs)


@entry("A class is absent from validation")
def _(folder):
    assert ImageFolder(class_folders(folder, "a", "c")).class_to_idx["c"] == 1


@entry("Folders named 1, 2 and 10")
def _(folder):
    assert ImageFolder(class_folders(folder, "1", "2", "10")).class_to_idx == {
        "1": 0,
        "2": 2,
        "10": 1,
    }


@entry("One transform for both parts of a split")
def _(folder):
    train, val = data.random_split(Cifar10(), [0.8, 0.2])
    val.transform = lambda image: "changed"
    assert val[0][0] != "changed"
    val.dataset.transform = val.transform
    assert train[0][0] == "changed"


@entry("Training on `train.dataset`")
def _(folder):
    train, _ = data.random_split(range(100), [80, 20])
    assert (len(train), len(train.dataset)) == (80, 100)


@entry("Nine small grey copies")
def _(folder):
    planes = np.zeros((3, 32, 32))
    planes[:, 12:18, 12:18] = 1
    wrong = planes.reshape(32, 32, 3).any(axis=2)
    assert [(np.diff(wrong.any(axis).astype(int)) == 1).sum() for axis in (0, 1)] == [3, 3]


@entry("A table is one row short")
def _(folder):
    assert len(pd.read_csv(io.StringIO("a.png,1\n" * 100))) == 99


@entry("`ToTensor` does not scale")
def _(folder):
    assert transforms.ToTensor()(np.full((2, 2), 255)).max() == 255


@entry("`ToDtype` makes everything black")
def _(folder):
    scaled = v2.ToDtype(torch.float32, scale=True)(torch.full((1, 2, 2), 255))
    assert f"{scaled.max():.2g}" == "2.8e-17"


@entry("Labels are wrong after shuffling a table")
def _(folder):
    column = pd.Series([7, 8, 9]).iloc[::-1]
    assert (column[0], column.values[0]) == (7, 9)


@entry("A grey image gains three channels")
def _(folder):
    assert v2.Normalize([0.5] * 3, [0.5] * 3)(torch.ones(1, 28, 28)).shape == (3, 28, 28)


@entry("A batch of lists comes out transposed")
def _(folder):
    assert [part.shape for part in default_collate([[1, 2, 3], [4, 5, 6]])] == [(2,)] * 3


@entry("`DistributedSampler` repeats its order")
def _(folder):
    sampler = data.DistributedSampler(range(50), num_replicas=2, rank=0)
    first, second = list(sampler), list(sampler)
    sampler.set_epoch(1)
    assert first == second != list(sampler)


class Stream(data.IterableDataset):
    def __iter__(self):
        return iter(range(2))


class Draws(data.Dataset):
    def __init__(self, generator=None):
        self.generator = generator

    def __len__(self):
        return 4

    def __getitem__(self, index):
        return (self.generator or np.random).random()


@entry("An `IterableDataset` repeats every sample")
def _(folder):
    assert list(DataLoader(Stream(), None, num_workers=2)) == [0, 0, 1, 1]


@entry("Workers draw the same random numbers")
def _(folder):
    loader = DataLoader(Draws(np.random.default_rng(0)), None, num_workers=2)
    first, second = list(loader), list(loader)
    assert first == second and first[::2] == first[1::2]


@entry("NumPy's global generator in workers")
def _(folder):
    assert len(set(DataLoader(Draws(), None, num_workers=2))) == 4


@entry("`WeightedRandomSampler` draws only the first samples")
def _(folder):
    assert set(data.WeightedRandomSampler([0.5, 0.5], num_samples=100)) == {0, 1}


@entry("Photos lie on their side")
def _(folder):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("L", (40, 20)).save(class_folders(folder, "a") / "a" / "a.png", exif=exif)
    assert ImageFolder(folder)[0][0].size == (40, 20)


@entry("16-bit images turn white or negative")
def _(folder):
    image = Image.fromarray(np.full((2, 2), 40000, np.uint16))
    image.save(class_folders(folder, "a") / "a" / "a.png")
    assert ImageFolder(folder)[0][0].getpixel((0, 0)) == (255, 255, 255)
    assert transforms.ToTensor()(image).max() == -25536
    cured = v2.ToDtype(torch.float32, scale=True)(v2.ToImage()(image))
    assert cured.max().item() == pytest.approx(40000 / 65535)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("title", ENTRIES)
def test_the_entry_is_true(title, tmp_path):
    messages = ENTRIES[title](tmp_path)
    quoted = re.search(r"```text\n(.*?)```", SECTIONS[title], re.DOTALL)
    assert bool(quoted) == bool(messages)
    for line in quoted[1].splitlines() if quoted else []:
        assert (line in messages) == POSSIBLE_HERE.get(line, True), f"{line!r} and {messages}"


def test_every_entry_is_covered_and_complete():
    assert SECTIONS.keys() - ENTRIES.keys() == {"Workers' memory keeps growing"}
    for section in SECTIONS.values():
        assert "**Cause:**" in section and "**Cure:**" in section and "../notebooks/" in section
