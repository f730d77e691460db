"""docs/errors.md stays true: each message is provoked, and each symptom is shown."""

import contextlib
import difflib
import functools
import io
import itertools
import mmap
import multiprocessing
import pickle
import re
import subprocess
import sys
import traceback
import zipfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import torch
from PIL import ExifTags, Image
from torch import nn
from torch.utils import data
from torch.utils.data import DataLoader, default_collate
from torchvision import transforms, tv_tensors
from torchvision.datasets import ImageFolder
from torchvision.models.detection import fasterrcnn_mobilenet_v3_large_320_fpn
from torchvision.ops import box_convert, box_iou
from torchvision.transforms import v2

from helpers import Cifar10, TinyImageNet, locate

PAGE = (Path(__file__).parents[1] / "docs" / "errors.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^### (.*)\n((?:(?!^##).*\n)*)", PAGE, re.MULTILINE))
QUOTED = {
    title: "".join(re.findall(r"```text\n(.*?)```", section, re.DOTALL)).splitlines()
    for title, section in SECTIONS.items()
}
ENTRIES = {}
# With the versions that the page quotes, a line must be exact. Others may reword a part of it.
EXACT = sys.version_info[:2] == (3, 11) and torch.__version__.startswith("2.14.")
# Parts of the lines that only some machines can print, and whether this one can.
POSSIBLE_HERE = {
    "Can't get attribute": sys.version_info < (3, 14),
    "module '__main__' has no attribute": sys.version_info >= (3, 14),
    "attribute lookup <lambda>": sys.version_info < (3, 14),
    "it's not found as": sys.version_info >= (3, 14),
    "Can't pickle local object '": sys.version_info < (3, 13),
    "Can't get local object": sys.version_info[:2] == (3, 13),
    "local object <function": sys.version_info >= (3, 14),
    "'_io.BufferedReader' object": sys.version_info < (3, 12),
    "'BufferedReader' instances": sys.version_info >= (3, 12),
    "BadZipFile": sys.platform == "linux",
    "</torch_": sys.platform == "linux",
    "unable to write to file": EXACT,  # later versions have only the other wording
    "unable to allocate shared memory": torch.__version__ >= "2.14",
    "device-side assert": sys.platform == "linux" and torch.version.cuda is not None,
    "no accelerator": not torch.accelerator.is_available(),
    "shared memory": sys.platform == "linux",
    "CUDA out of memory": sys.platform == "linux" and torch.version.cuda is not None,
    "no kernel image": sys.platform == "linux" and torch.version.cuda is not None,
}
# These need a GPU or a container, so their words are looked up in PyTorch's files.
IN_TORCHS_FILES = re.compile("cuda|shared memory|</torch_", re.IGNORECASE)
# These need another system, another package or an older PyTorch.
ELSEWHERE = re.compile(
    "WinError|MPS Tensor|TorchCodec|named arguments|total capacity;|Long but found Float"
)
NOT_PROVOKED = re.compile(f"{IN_TORCHS_FILES.pattern}|{ELSEWHERE.pattern}", re.IGNORECASE)
SPAWNED = "num_workers=1, multiprocessing_context='spawn'"


def lines_possible_here(title):
    absent = [part for part, possible in POSSIBLE_HERE.items() if not possible]
    lines = [line for line in QUOTED[title] if not ELSEWHERE.search(line)]
    return [line for line in lines if not any(part in line for part in absent)]


def entry(title):
    """Register a function. For an error it returns the messages; for a silent bug it asserts."""
    return lambda function: ENTRIES.setdefault(title, function)


def raised(function, *args, **kwargs):
    with pytest.raises(Exception) as caught:  # noqa: B017  (the page says which message)
        function(*args, **kwargs)
    return "".join(traceback.format_exception_only(caught.value))


def class_folders(folder, *names):
    for name in names:
        (folder / name).mkdir(parents=True)
        Image.new("L", (2, 2)).save(folder / name / "a.png")
    return folder


def stderr_of(*arguments):
    command = [sys.executable, *arguments]
    stderr = subprocess.run(command, capture_output=True, text=True, timeout=600).stderr
    return re.sub(r"\x1b\[[\d;]*m", "", stderr)


def tiny():
    return locate("tiny-imagenet")


@entry("Items of different shapes in one batch")
def _(folder):
    lengths = [torch.ones(2), torch.ones(3)]
    modes = [v2.ToImage()(Image.new(mode, (64, 64))) for mode in ("RGB", "L")]
    boxes = [{"boxes": torch.ones(1, 4)}, {"boxes": torch.ones(3, 4)}]
    lists = [[1, 2], [1]]
    return "".join(raised(default_collate, items) for items in (lengths, modes, boxes, lists))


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
    return raised(pickle.loads, stored) + "".join(
        raised(as_bytes.__getitem__, key) for key in ("data", "labels")
    )


@entry("An error inside a worker")
def _(folder):
    return raised(list, DataLoader({"a": 1}, num_workers=1))


@entry("A worker exited unexpectedly")
def _(folder):
    if sys.platform != "linux":
        pytest.skip("this worker is forked")
    return stderr_of(
        "-c",  # the pause lets the main process reach the place where it waits for a batch
        "import os, signal, time, traceback\n"
        "from torch.utils.data import DataLoader\n"
        "def exits(items): time.sleep(2); os._exit(1)\n"
        "def is_killed(items): time.sleep(2); signal.raise_signal(signal.SIGKILL)\n"
        "forked = {'num_workers': 1, 'multiprocessing_context': 'fork'}\n"
        "for stop in exits, is_killed:\n"
        "    try: list(DataLoader([1], collate_fn=stop, **forked))\n"
        "    except RuntimeError: traceback.print_exc()",
    )


@entry("A Dataset defined in a notebook, with workers")
def _(folder):
    stderr = stderr_of(
        "-c",  # like a notebook, this has no file for a worker to import
        "from torch.utils.data import DataLoader\n"
        "class MyDataset(list): pass\n"
        f"list(DataLoader(MyDataset([1]), {SPAWNED}))",
    )
    assert "exited unexpectedly" in stderr
    return stderr


@entry("A lambda, with workers")
def _(folder):
    return stderr_of(
        "-c",
        "import traceback\n"
        "from torch.utils.data import DataLoader\n"
        f"def make_loader(): return DataLoader([1], collate_fn=lambda x: x, {SPAWNED})\n"
        f"for loader in make_loader(), DataLoader([1], collate_fn=lambda x: x, {SPAWNED}):\n"
        "    try: list(loader)\n"
        "    except Exception: traceback.print_exc()",
    )


@entry("Workers in a script with no main guard")
def _(folder):
    script = f"from torch.utils.data import DataLoader\nlist(DataLoader([1], {SPAWNED}))"
    (folder / "train.py").write_text(script)
    stderr = stderr_of("train.py")
    assert "exited unexpectedly" in stderr
    return " ".join(re.search(r"RuntimeError: *\n.*\n.*", stderr)[0].split())


class Zipped(data.Dataset):
    def __init__(self, file):
        self.archive = zipfile.ZipFile(file)

    def __getitem__(self, index):
        return self.archive.read(f"cat/{index}.png")


class Interrupted(io.FileIO):
    """Calls `meanwhile` between a seek and a read of `size` bytes, so that a race is certain."""

    size = meanwhile = None

    def read(self, size=-1):
        if self.meanwhile and size == self.size:
            meanwhile, self.meanwhile = self.meanwhile, None
            meanwhile()
        return super().read(size)


@entry("A zip file opened in `__init__`, with workers")
def _(folder):
    header, contents = 30, 100
    with zipfile.ZipFile("cats.zip", "w") as archive:
        for index in range(3):
            archive.writestr(f"cat/{index}.png", bytes([index]) * contents)
    spawned = {"num_workers": 1, "multiprocessing_context": "spawn"}
    forked = {"num_workers": 1, "multiprocessing_context": "fork"}
    messages = raised(iter, DataLoader(Zipped("cats.zip"), sampler=[0], **spawned))
    for size, other in [(header, 2), (header, 1), (contents, 1)] if sys.platform == "linux" else []:
        with Interrupted("cats.zip") as file:
            cats = Zipped(file)
            worker = DataLoader(cats, sampler=[other], **forked)
            file.size, file.meanwhile = size, functools.partial(list, worker)
            messages += raised(cats.__getitem__, 0)
    return messages


@entry("Too many open files")
def _(folder):
    if sys.platform != "linux":
        pytest.skip("only Linux sends tensors as open files")
    return stderr_of(
        "-c",
        "import os, resource, torch, traceback\n"
        "forked = {'num_workers': 1, 'multiprocessing_context': 'fork'}\n"
        "loader = torch.utils.data.DataLoader(range(200), **forked)\n"
        "copied, batches, kept = iter(loader), iter(loader), []\n"
        "resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))\n"
        "copies = [batch.clone() for batch in copied]\n"
        "try: kept.extend(batches)\n"
        "except RuntimeError as error: errors = [error, error.__context__]\n"
        "try: [os.pipe() for _ in range(5)]\n"
        "except OSError as error: errors.append(error)\n"
        "kept.clear()\n"
        "for error in errors: traceback.print_exception(error)",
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


@entry("An array flipped with `[::-1]`")
def _(folder):
    flipped = np.arange(3)[::-1]
    assert torch.from_numpy(flipped.copy()).equal(torch.arange(3).flip(0))
    return raised(torch.from_numpy, flipped) + raised(lambda: torch.arange(3)[::-1])


@entry("A file that is not an image")
def _(folder):
    root = class_folders(Path("data"), "cat")
    (root / "cat" / "._a.png").write_bytes(b"\0\5\26\7\0\2\0\0Mac OS X")
    assert len(ImageFolder(root, is_valid_file=lambda path: Path(path).name[0] != ".")) == 1
    return raised(Image.open, "data/cat/._a.png") + raised(ImageFolder(root).__getitem__, 0)


@entry("A truncated JPEG")
def _(folder):
    half = (locate("photos") / "bird" / "IMG_0001.jpg").read_bytes()[:3000]
    Image.open(io.BytesIO(half)).verify()
    return raised(Image.open(io.BytesIO(half)).load)


@entry("Three means for a grey image")
def _(folder):
    return raised(transforms.Normalize([0.5] * 3, [0.5] * 3), torch.ones(1, 28, 28))


@entry("A Pillow image or `None` as an item")
def _(folder):
    batches = [Image.new("L", (2, 2))], [(1, 2), None], [torch.ones(1), None]
    return "".join(raised(default_collate, items) for items in batches)


@entry("A `float64` batch for a `float32` model")
def _(folder):
    batch = default_collate([np.ones((1, 4, 4))])
    layers = [nn.Conv2d(1, 1, 1), nn.Linear(4, 1), nn.Conv2d(1, 1, 1, bias=False)]
    assert "unsigned char" in raised(layers[0], batch.byte())
    assert "Byte" in raised(layers[1], batch.byte())
    of_targets = raised(nn.BCELoss(), torch.ones(1), torch.ones(1).double())
    return "".join(raised(layer, batch) for layer in layers) + of_targets


@entry("Labels left as text")
def _(folder):
    _, labels = default_collate([(0, "cat")])
    return (
        raised(lambda: labels.to("cpu"))
        + raised(lambda: default_collate([{"label": "cat"}])["label"].to("cpu"))
        + raised(nn.functional.cross_entropy, torch.ones(1, 2), labels)
    )


@entry("A last batch of one sample")
def _(folder):
    *_, last = DataLoader(torch.ones(41, 8), batch_size=8)
    nn.BatchNorm1d(8).eval()(last)
    return raised(nn.BatchNorm1d(8), last)


@entry("A label beyond the model's outputs")
def _(folder):
    loss, scores = nn.functional.cross_entropy, torch.zeros(1, 2, 1, 2)
    mask = torch.tensor([[[0, 255]]])
    assert loss(scores, mask, ignore_index=255) > 0 and loss(scores, (mask == 255).long()) > 0
    return raised(loss, torch.ones(1, 10), torch.tensor([10])) + raised(loss, scores, mask)


@entry("A sampler together with `shuffle=True`")
def _(folder):
    return raised(DataLoader, [1], sampler=[0], shuffle=True)


@entry("`ImageFolder` on a flat folder")
def _(folder):
    with contextlib.chdir(tiny().parent):
        return raised(ImageFolder, "tiny-imagenet-200/val/images")


@entry("An extra or empty folder among the classes")
def _(folder):
    (class_folders(folder, "cat") / ".ipynb_checkpoints").mkdir()
    assert ImageFolder(folder, allow_empty=True).targets == [1]
    return raised(ImageFolder, folder)


@entry("A wrong root folder")
def _(folder):
    assert list(DataLoader([])) == []
    return raised(DataLoader, list(folder.glob("*.JPEG")), shuffle=True)


@entry("A file is not where the dataset looks")
def _(folder):
    class_folders(Path("tiny-imagenet-200/val"), "n01")
    return raised(Image.open, "tiny-imagenet-200/val/images/val_0.JPEG")


@entry("A table with a column of text")
def _(folder):
    table = pd.DataFrame({"mass": [3.5, 4.0], "island": ["Dream", "Biscoe"]})
    encoded = pd.get_dummies(table)
    assert torch.tensor(encoded.to_numpy(dtype="float32")).shape == (2, 3)
    return raised(torch.tensor, table.to_numpy()) + raised(torch.tensor, encoded.to_numpy())


@entry("A mask with a channel axis, or of the wrong dtype")
def _(folder):
    scores, masks = torch.zeros(2, 3, 4, 4), torch.zeros(2, 1, 4, 4, dtype=torch.uint8)
    loss = nn.CrossEntropyLoss()
    assert loss(scores, masks.squeeze(1).long()) > 0
    return raised(loss, scores, masks) + raised(loss, scores, masks.squeeze(1))


def detector_losses(boxes, labels):
    small = {"min_size": 64, "box_batch_size_per_image": 8}
    model = fasterrcnn_mobilenet_v3_large_320_fpn(weights_backbone=None, num_classes=2, **small)
    target = {"boxes": boxes, "labels": torch.tensor(labels, dtype=torch.int64)}
    with torch.no_grad():
        return model([torch.rand(3, 64, 64)], [target])


@entry("A box with no area")
def _(folder):
    boxes = torch.tensor([[30.0, 10, 20, 40]])
    assert detector_losses(box_convert(boxes, "xywh", "xyxy"), [1])
    return raised(detector_losses, boxes, [1])


@entry("An image with no boxes")
def _(folder):
    assert detector_losses(torch.tensor([]).reshape(-1, 4), [])
    return raised(detector_losses, torch.tensor([]), [])


@entry("A token id beyond the embedding")
def _(folder):
    vocabulary = {"[PAD]": 0, "[UNK]": 1, "cat": 2}
    ids = torch.tensor([vocabulary["cat"]])
    assert nn.Embedding(len(vocabulary), 4)(ids).shape == (1, 4)
    return raised(nn.Embedding(1, 4), ids)


@entry("A missing value among the texts")
def _(folder):
    table = "text,label\nGood,1\nNA,0\n,0\n"
    kept = pd.read_csv(io.StringIO(table), keep_default_na=False)["text"]
    assert [text.lower() for text in kept] == ["good", "na", ""]
    return raised(lambda: [text.lower() for text in pd.read_csv(io.StringIO(table))["text"]])


@entry("An HDF5 file opened in `__init__`, with workers")
def _(folder):
    h5py = pytest.importorskip("h5py")
    with h5py.File(folder / "a.h5", "w") as file:
        return raised(pickle.dumps, file)


@entry("An HDF5 array indexed with a shuffled list")
def _(folder):
    h5py = pytest.importorskip("h5py")
    with h5py.File(folder / "a.h5", "w") as file:
        array = file.create_dataset("x", data=np.arange(9))
        increasing, places = np.unique([7, 2, 7], return_inverse=True)
        assert array[increasing][places].tolist() == [7, 2, 7]
        return raised(lambda: array[[7, 2]])


@entry("A wrong column name")
def _(folder):
    assert "label" in pd.read_csv(io.StringIO("file;label\na;1"), sep=";")
    return raised(lambda: pd.read_csv(io.StringIO("file;label\na;1"))["label"])


@entry("A table saved by Excel")
def _(folder):
    messages = raised("Á".encode().decode, "cp1252")
    for encoding in ("cp1252", "utf-16"):
        stored = "café,label\na,1\n".encode(encoding)
        assert "café" in pd.read_csv(io.BytesIO(stored), encoding=encoding)
        messages += raised(pd.read_csv, io.BytesIO(stored)) + raised(stored.decode)
    return messages


@entry("Pinned memory with no GPU")
def _(folder):
    if torch.accelerator.is_available():
        pytest.skip("this machine has a GPU")
    with pytest.warns(UserWarning) as caught:
        assert list(DataLoader([7], None, pin_memory=True)) == [7]
    return "\n".join(f"UserWarning: {warning.message}" for warning in caught)


@entry("Four channels for three means")
def _(folder):
    return raised(v2.Normalize([0.5] * 3, [0.5] * 3), torch.ones(4, 8, 8))


@entry("The wrong channels for a convolution")
def _(folder):
    return raised(nn.Conv2d(3, 64, 7), torch.ones(32, 1, 28, 28))


@entry("Transforms in the wrong order")
def _(folder):
    picture, normalize = Image.new("L", (2, 2)), v2.Normalize([0.5], [0.5])
    assert normalize(v2.ToDtype(torch.float32, scale=True)(v2.ToImage()(picture))).max() == -1
    return (
        raised(transforms.ToTensor(), torch.ones(1, 2, 2))
        + raised(transforms.Normalize([0.5], [0.5]), picture)
        + raised(normalize, picture)
        + raised(normalize, v2.ToImage()(picture))
    )


@entry("Class labels that are not `int64`")
def _(folder):
    loss, scores, labels = nn.CrossEntropyLoss(), torch.ones(2, 3), torch.ones(2)
    assert loss(scores, labels.long()) > 0
    return raised(loss, scores, labels) + raised(loss, scores, labels.int())


@entry("Targets of the wrong shape for the loss")
def _(folder):
    loss, scores, labels = nn.BCEWithLogitsLoss(), torch.ones(8, 1), torch.zeros(8).long()
    assert loss(scores, labels.float().unsqueeze(1)) > 0
    return (
        raised(loss, scores, labels.float())
        + raised(nn.BCELoss(), scores, labels.float())
        + raised(loss, scores, labels.unsqueeze(1))
        + raised(nn.CrossEntropyLoss(), torch.ones(8, 3), labels.unsqueeze(1))
    )


@entry("A stream has no length")
def _(folder):
    datasets = pytest.importorskip("datasets")
    return raised(len, DataLoader(datasets.Dataset.from_dict({"a": [1]}).to_iterable_dataset()))


@entry("A random transform in `map` is frozen")
def _(folder):
    rows = pytest.importorskip("datasets").Dataset.from_dict({"a": [1.0]})
    frozen = rows.map(lambda row: {"a": torch.rand(()).item()})
    fresh = rows.with_transform(lambda rows: {"a": torch.rand(1)})
    assert frozen[0] == frozen[0] and fresh[0] != fresh[0]


@entry("A leak: test images are copies of training images")
def _(folder):
    generator = torch.Generator().manual_seed(0)
    train, new = torch.rand(2, 200, 1, 4, 4, generator=generator)
    labels = torch.randint(10, (200,), generator=generator)
    assert accuracy(train, train.clone(), labels) == 1 and accuracy(train, new, labels) < 0.3


@entry("A change never reaches persistent workers")
def _(folder):
    items = ["old"]
    loader = DataLoader(items, None, num_workers=1, persistent_workers=True)
    list(loader)
    items[0] = "new"
    assert list(loader) == ["old"]


@entry("A language model never stops")
def _(folder):
    end, ids, scores = 2, torch.tensor([1, 2]), torch.zeros(2, 3, requires_grad=True)
    nn.functional.cross_entropy(scores, torch.where(ids == end, -100, ids)).backward()
    assert (scores.grad[:, end] >= 0).all()  # no step ever raises the end token's score


@entry("Every label is -100")
def _(folder):
    assert nn.functional.cross_entropy(torch.ones(2, 3), torch.tensor([-100, -100])).isnan()


@entry("Packed conversations see one another")
def _(folder):
    transformers = pytest.importorskip("transformers")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2}
    model = transformers.LlamaModel(transformers.LlamaConfig(vocab_size=9, **sizes))
    row, positions = torch.tensor([[3, 4, 5, 6]]), torch.tensor([[0, 1, 0, 1]])
    alone = model(row[:, 2:])[0]
    assert not torch.allclose(model(row)[0][:, 2:], alone, atol=1e-3)
    packed = model(row, position_ids=positions, use_cache=False)[0]
    assert torch.allclose(packed[:, 2:], alone, atol=1e-3)


@entry("A clip starts at the wrong time")
def _(folder):
    av = pytest.importorskip("av")
    with av.open(str(locate("clips") / "long.mp4")) as container:
        container.seek(11 * av.time_base)
        assert next(container.decode(video=0)).time == 10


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


@entry("`Normalize(inplace=True)` changes the stored images")
def _(folder):
    for inplace, expected in [(True, [-1, -3, -7]), (False, [-1, -1, -1])]:
        stored, normalize = torch.zeros(1, 1, 1, 1), v2.Normalize([0.5], [0.5], inplace=inplace)
        assert [normalize(stored[0]).item() for epoch in range(3)] == expected


def accuracy(train, val, labels):
    """Give each validation image the label of the nearest training image."""
    nearest = torch.cdist(val.flatten(1), train.flatten(1)).argmin(1)
    return (labels[nearest] == labels).float().mean()


@entry("Only the training images are normalised")
def _(folder):
    images, labels = torch.tensor([0.2, 0.8]).reshape(2, 1, 1, 1), torch.arange(2)
    normalize = v2.Normalize([0.5], [0.3])
    assert accuracy(normalize(images), normalize(images), labels) == 1
    assert accuracy(normalize(images), images, labels) == 0.5


@entry("Training in BGR, and validating in RGB")
def _(folder):
    rgb = torch.stack([v2.ToImage()(Image.new("RGB", (2, 2), name)) for name in ("red", "blue")])
    assert accuracy(rgb.flip(1).float(), rgb.float(), torch.arange(2)) == 0


@entry("`ColorJitter` after `Normalize`")
def _(folder):
    image = v2.Normalize([0.5] * 3, [0.25] * 3)(torch.linspace(0, 1, 48).reshape(3, 4, 4))
    jittered = v2.ColorJitter(brightness=0.1)(image)
    assert (image.min(), image.max(), jittered.min(), jittered.max()) == (-2, 2, 0, 1)


@entry("A `v2` transform leaves an array or a mask unchanged")
def _(folder):
    flip, array = v2.RandomHorizontalFlip(p=1), np.array([[0, 1]], np.uint8)
    image, mask = v2.ToImage()(array), torch.tensor(array)
    assert flip(array) is array and flip(image).tolist() == [[[1, 0]]]
    assert flip(image, mask)[1].tolist() == [[0, 1]]
    assert flip(image, tv_tensors.Mask(mask))[1].tolist() == [[1, 0]]


@entry("Looking at one batch changes a seeded run")
def _(folder):
    generator = torch.Generator().manual_seed(0)
    loader = DataLoader(range(50), None, shuffle=True, generator=generator)
    order = list(loader)
    generator.manual_seed(0)
    next(iter(loader))
    assert list(loader) != order
    generator.manual_seed(0)
    assert list(loader) == order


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


@entry("Photos are rotated")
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
    fixed = v2.ToDtype(torch.float32, scale=True)(v2.ToImage()(image))
    assert fixed.max().item() == pytest.approx(40000 / 65535)


@entry("The loss is `nan` on a table")
def _(folder):
    table = pd.read_csv(io.StringIO("mass,year\n3.5,2007\n,2007\n4.0,2007"))
    layer = nn.Linear(2, 3)
    layer(torch.tensor(table.to_numpy(dtype="float32"))).square().mean().backward()
    assert layer.weight.grad.isnan().all()
    assert ((table - table.mean()) / table.std())["year"].isna().all()


@entry("One-hot columns change their meaning")
def _(folder):
    train, new = pd.get_dummies(["Biscoe", "Dream"]), pd.get_dummies(["Dream", "Torgersen"])
    assert train.shape == new.shape and list(train).index("Dream") != list(new).index("Dream")


@entry("A forecast is good in validation and poor in use")
def _(folder):
    windows = torch.arange(200).unfold(0, 12, 1)
    train, val = data.random_split(windows, [0.8, 0.2], torch.Generator().manual_seed(0))
    assert torch.isin(windows[val.indices], windows[train.indices]).float().mean() > 0.95


@entry("Masks belong to other images")
def _(folder):
    assert sorted(["1.jpg", "10.jpg"]) == ["1.jpg", "10.jpg"]
    assert sorted(["1_mask.png", "10_mask.png"]) == ["10_mask.png", "1_mask.png"]


@entry("A mask gains or loses classes")
def _(folder):
    stored, enlarge = Image.fromarray(np.array([[0, 3]], np.uint8)), v2.Resize((1, 4))
    assert np.array(enlarge(stored)).tolist() == [[0, 1, 2, 3]]
    assert not transforms.ToTensor()(stored).long().any()
    mask = tv_tensors.Mask(np.array(stored), dtype=torch.int64)
    assert v2.ToDtype(torch.float32, scale=True)(enlarge(mask)).tolist() == [[0, 0, 3, 3]]


@entry("A detector never finds the first class")
def _(folder):
    boxes = torch.tensor([[10.0, 10, 50, 50]])
    assert detector_losses(boxes, [0])["loss_box_reg"] == 0
    assert detector_losses(boxes, [1])["loss_box_reg"] > 0


@entry("Boxes miss their objects")
def _(folder):
    boxes = torch.tensor([[10.0, 10, 20, 20]])
    assert box_iou(boxes, box_convert(boxes, "xywh", "xyxy")) == 0.25
    flip, image = v2.RandomHorizontalFlip(1), tv_tensors.Image(torch.zeros(3, 50, 100))
    wrapped = tv_tensors.BoundingBoxes(boxes, format="XYXY", canvas_size=(50, 100))
    assert flip(image, boxes)[1].tolist() == [[10, 10, 20, 20]]
    assert flip(image, wrapped)[1].tolist() == [[80, 10, 90, 20]]


@entry("Validation has no unknown tokens")
def _(folder):
    train, val = ["the", "cat"], ["the", "dog"]
    words = sorted({*train, *val})
    embedding = nn.Embedding(len(words), 4)
    embedding(torch.tensor([words.index(word) for word in train])).sum().backward()
    is_trained = embedding.weight.grad.any(dim=1).tolist()
    assert dict(zip(words, is_trained, strict=True)) == {"cat": True, "dog": False, "the": True}


@entry("Sound is too fast or too slow")
def _(folder):
    soxr = pytest.importorskip("soxr")

    def strongest(wave):
        return np.abs(np.fft.rfft(wave)).argmax() * 16_000 / len(wave)

    time = np.arange(48_000) / 48_000
    low, high = np.sin(2 * np.pi * 600 * time), np.sin(2 * np.pi * 12_000 * time)
    assert strongest(low) == 200 and strongest(soxr.resample(low, 48_000, 16_000)) == 600
    assert strongest(high[::3]) == 4000 and soxr.resample(high, 48_000, 16_000).std() < 0.01


@entry("An HDF5 file is slow only when shuffled")
def _(folder):
    h5py = pytest.importorskip("h5py")
    with h5py.File(folder / "a.h5", "w") as file:
        assert file.create_dataset("x", (60_000, 28, 28), "u1", compression="gzip").chunks[0] > 100


@entry("A memory map fills the memory when workers start")
def _(folder):
    np.save(folder / "a.npy", np.zeros(100_000, np.uint8))
    assert len(pickle.dumps(np.load(folder / "a.npy", mmap_mode="r"))) > 100_000


@entry("A checkpoint that was cut off")
def _(folder):
    torch.save({"weights": torch.ones(100_000)}, "last.pt")
    Path("last.pt").write_bytes(Path("last.pt").read_bytes()[:200_000])
    return raised(torch.load, "last.pt").split(". ")[0]


@entry("A checkpoint with NumPy's state")
def _(folder):
    torch.save([np.random.get_state()[1].tolist(), float(np.float64(1))], "plain.pt")
    assert torch.load("plain.pt")[1] == 1
    torch.save(np.random.get_state(), "last.pt")
    assert len(torch.load("last.pt", weights_only=False)) == 5
    return re.sub(r"\x1b\[\d*m", "", raised(torch.load, "last.pt"))


@entry("A DataLoader has no state")
def _(folder):
    return raised(lambda: DataLoader([1]).state_dict())


@entry("Every epoch is the same with `itertools.cycle`")
def _(folder):
    loader = DataLoader(range(50), 50, shuffle=True)
    first, second = itertools.islice(itertools.cycle(loader), 2)
    assert first is second and not torch.equal(next(iter(loader)), first)


@entry("A resumed run sees the same batches again")
def _(folder):
    def first_batch_of_a_start():
        torch.manual_seed(0)
        return next(iter(DataLoader(range(500), 50, shuffle=True)))

    assert torch.equal(first_batch_of_a_start(), first_batch_of_a_start())


def with_a_draw(items):
    return items, torch.rand(()).item()


@entry("A resumed run has the same images with other crops")
def _(folder):
    stateful = pytest.importorskip("torchdata.stateful_dataloader").StatefulDataLoader
    first, second = (stateful(range(6), 2, collate_fn=with_a_draw, num_workers=1) for _ in range(2))
    batches = iter(first)
    next(batches)
    second.load_state_dict(first.state_dict())
    for (items, draw), (resumed_items, resumed_draw) in zip(batches, second, strict=True):
        assert items == resumed_items and draw != resumed_draw


@entry("Lightning resumes in the wrong epoch's order")
def _(folder):
    lightning = pytest.importorskip("lightning")
    stateful = pytest.importorskip("torchdata.stateful_dataloader").StatefulDataLoader

    class Watcher(lightning.LightningModule):
        def training_step(self, batch):
            seen.append(batch.tolist())
            return torch.zeros((), requires_grad=True)

        def configure_optimizers(self):
            return torch.optim.SGD([torch.zeros(1, requires_grad=True)])

    def fit(steps, resume_from=None, epoch=0):
        sampler = data.DistributedSampler(range(30), num_replicas=1, rank=0)
        sampler.set_epoch(epoch)
        saver = lightning.pytorch.callbacks.ModelCheckpoint(
            folder, "saved", every_n_train_steps=4, enable_version_counter=False
        )
        trainer = lightning.Trainer(
            accelerator="cpu", max_steps=steps, callbacks=saver, logger=False
        )
        trainer.fit(Watcher(), stateful(range(30), 10, sampler=sampler), ckpt_path=resume_from)
        return seen[-1]

    seen = []
    expected = fit(5)
    assert fit(5, "saved.ckpt", torch.load("saved.ckpt")["epoch"]) == expected
    if lightning.__version__.startswith("2.6."):
        assert fit(5, "saved.ckpt") == seen[1] != expected


@entry("A whole batch gets the same augmentation")
def _(folder):
    copies = torch.rand(1, 3, 4, 4).expand(8, -1, -1, -1)
    assert len(v2.ColorJitter(0.5)(copies).unique(dim=0)) == 1


def comparable(line):
    """Remove what differs between runs: addresses, process numbers, and Windows's backslashes."""
    line = re.sub(r"0x\w{6,}|(?<=pid )\d+|(?<=pid\(s\) )\d+|\d+(?= bytes)", "0", line.strip())
    return re.sub(r"\\+", "/", line)


def is_among(line, messages):
    line, printed = comparable(line), [comparable(one) for one in messages.splitlines()]
    if EXACT:
        return line in printed
    of_its_type = [one for one in printed if one.split(":")[0] == line.split(":")[0]]
    return bool(difflib.get_close_matches(line, of_its_type, cutoff=0.6))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("title", ENTRIES)
def test_the_entry_is_true(title, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    messages = ENTRIES[title](tmp_path)
    assert bool(QUOTED[title]) == bool(messages)
    for line in lines_possible_here(title):
        assert NOT_PROVOKED.search(line) or is_among(line, messages), f"{line}\n\n{messages}"


@functools.cache
def is_in_torch(words):
    folder = Path(torch.__file__).parent
    if words in re.sub(r'"\s+"', "", (folder / "cuda" / "__init__.py").read_text(encoding="utf-8")):
        return True
    patterns = ["lib/*c10_cuda.*", "lib/*torch_python.*", "../nvidia/*/lib/libcudart.so*"]
    for pattern in [*patterns, "lib/*torch_cpu.*"]:
        for library in folder.glob(pattern):
            with (
                library.open("rb") as file,
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as contents,
            ):
                if contents.find(words.encode()) >= 0:
                    return True
    return False


@pytest.mark.parametrize(
    "title", [title for title in QUOTED if any(map(IN_TORCHS_FILES.search, QUOTED[title]))]
)
def test_a_line_that_needs_a_gpu_or_a_container_is_in_pytorchs_files(title):
    if not any((Path(torch.__file__).parent / "lib").glob("*torch_cpu.*")):
        pytest.skip("this installation keeps PyTorch's libraries elsewhere")
    filled_in = r"[\d.]+ [GM]iB|cuda:0|\bcpu\b|torch\.[\w.]+Tensor|mat1|wrapper_\w+|9167|GPU 0"
    joints = r"/torch_.*|Bus error|CUDA error: |\. | has(?= \d)|(?<=PyTorch, )and "
    for line in filter(IN_TORCHS_FILES.search, lines_possible_here(title)):
        kind, message = line.split(": ", 1)
        assert not kind.startswith("torch.") or hasattr(torch, kind.removeprefix("torch."))
        pieces = re.split(f"{filled_in}|{joints}", message)
        # A compiler does not always store a short piece whole.
        pieces = [piece for piece in pieces if len(piece) > 16]
        missing = [piece for piece in pieces if not is_in_torch(piece)]
        assert not missing if EXACT else missing != pieces, missing


def test_every_entry_is_covered_and_complete():
    looked_up = {
        title for title, lines in QUOTED.items() if lines and all(map(NOT_PROVOKED.search, lines))
    }
    assert SECTIONS.keys() - ENTRIES.keys() == looked_up | {"Workers' memory keeps growing"}
    for section in SECTIONS.values():
        assert "**Cause:**" in section and "**Fix:**" in section and "../notebooks/" in section


def test_every_line_has_its_type_and_belongs_to_one_entry():
    lines = [line for quoted in QUOTED.values() for line in quoted]
    assert len(lines) == len(set(lines))
    assert not [
        line for line in lines if not re.match(r"[\w.]+(Error|Warning|BadZipFile): |ERROR: ", line)
    ]
