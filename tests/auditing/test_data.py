import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image
from torch.utils.data import ConcatDataset, DataLoader, Dataset, Subset, TensorDataset, random_split
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

import helpers
from helpers import CsvImages, DataError, audit, locate
from helpers.__main__ import main
from helpers.auditing import kinds
from helpers.auditing.loaders import run

from ..conftest import ROOT
from ..making import picture

AUGMENT = v2.Compose([v2.RandomCrop(6, padding=2), v2.ToImage(), v2.ToDtype(torch.float32, True)])


def save(folder, seeds):
    for name, seed in seeds.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        picture(seed).save(folder / name)
    return folder


def exact(splits):
    """Audit the emoji stand-ins, which do hold near copies."""
    return audit(splits, near=False)


def counts(entries):
    return {entry.kind: entry.count for entry in entries}


@pytest.fixture
def faulty(tmp_path):
    save(tmp_path / "train", {"a/1.png": 1, "a/2.png": 2, "a/2 again.bmp": 2, "a/2 more.png": 2})
    save(tmp_path / "train", {"a/3.png": 3, "b/3.png": 3, "b/cut.jpg": 4, "c/5.png": 5})
    save(tmp_path / "val", {"a/1.png": 1, "a/6.png": 6, "c/5.bmp": 5})
    cut = tmp_path / "train/b/cut.jpg"
    cut.write_bytes(cut.read_bytes()[:-40])
    (tmp_path / "val/c/empty.png").touch()
    return tmp_path


PLANTED = {"unreadable": 2, "class-mapping": 1, "duplicate": 2, "label-conflict": 1, "leak": 2}


class Theirs(Dataset):
    """Somebody else's class, which always calls its transform."""

    def __init__(self, folder, transform):
        self.classes = sorted(path.name for path in folder.iterdir())
        self.files, self.transform = sorted(folder.glob("*/*")), transform

    def __len__(self):
        return len(self.files)

    def __getitem__(self, index):
        path = self.files[index]
        return self.transform(Image.open(path)), self.classes.index(path.parent.name)


@pytest.mark.parametrize("make", [ImageFolder, Theirs])
def test_planted_faults_are_found_beneath_a_random_transform(make, faulty):
    splits = {name: make(faulty / name, AUGMENT) for name in ("train", "val")}
    assert counts(audit(splits).findings) == PLANTED
    assert splits["train"].transform is AUGMENT


def test_messages_give_every_example_the_fix_and_the_lesson(faulty):
    report = audit({name: ImageFolder(faulty / name) for name in ("train", "val")})
    messages = {finding.kind: finding.message for finding in report.findings}
    assert "train/b/cut.jpg" in messages["unreadable"] and "empty.png" in messages["unreadable"]
    assert "'c' is 1, but 2 in train" in messages["class-mapping"]
    assert "val/c/5.bmp = train/c/5.png" in messages["leak"]
    assert "lesson 07" in messages["leak"]
    assert "[leak]" in str(report) and report._repr_html_().count("<img") == 11


def test_files_that_vanished_after_the_dataset_was_made(copy_sample):
    folder = copy_sample("photos")
    dataset = CsvImages(folder / "labels.csv")
    shutil.rmtree(folder / "cat")
    (finding,) = audit({"all": dataset}).findings
    assert (finding.kind, finding.count, finding.message.count("cat/IMG")) == ("missing", 16, 16)


@pytest.mark.parametrize(
    "convert",
    [
        lambda image: image,
        np.array,
        v2.functional.pil_to_tensor,
        lambda image: v2.functional.pil_to_tensor(image) / 255,
        lambda image: v2.functional.pil_to_tensor(image).repeat(2, 1, 1).float(),
    ],
)
@pytest.mark.parametrize(
    "pack", [lambda *pair: pair, lambda i, n: {"image": i, "label": torch.tensor(n)}]
)
def test_any_kind_of_item(convert, pack):
    train = [pack(convert(picture(seed)), n) for seed, n in [(1, 0), (1, 1), (2, 1), (3, -2)]]
    report = audit({"train": train, "val": [pack(convert(picture(2)), 1)]})
    assert counts(report.findings) == {
        "bad-label": 1,
        "duplicate": 1,
        "label-conflict": 1,
        "leak": 1,
    }
    assert "<img" in report._repr_html_()


def test_labels_out_of_range():
    shifted = helpers.Cifar10(split="test", target_transform=lambda label: label + 1)
    assert counts(audit({"test": shifted}).findings) == {"bad-label": 20}
    odd = [(picture(n), label) for n, label in enumerate([0, None, float("nan"), -1])]
    assert counts(audit({"train": odd}).findings) == {"bad-label": 3}


def test_tiny_imagenets_two_traps():
    root, val = locate("tiny-imagenet"), helpers.TinyImageNet(split="val")
    train = ImageFolder(root / "train")
    assert counts(exact({"train": train, "val": val}).findings) == {"class-mapping": 10}
    flat = ImageFolder(root / "val")
    assert counts(exact({"train": train, "val": flat}).findings) == {"class-mapping": 1}
    mended = helpers.TinyImageNet(split="val", wnids=train.classes)
    assert exact({"train": train, "val": mended}).findings == []


def test_overlapping_subsets_leak():
    digits = helpers.Mnist(split="test", transform=AUGMENT)
    joined = ConcatDataset([Subset(digits, range(10)), Subset(Subset(digits, range(50)), [30, 9])])
    report = audit({"train": joined, "val": Subset(digits, range(28, 40))})
    assert counts(report.findings) == {"duplicate": 1, "leak": 1}


def healthy_sets():
    images = torch.rand(20, 3, 8, 8)
    yield {s: helpers.Mnist(split=s, transform=AUGMENT) for s in ("train", "test")}
    yield {s: helpers.Cifar100(split=s, labels="both") for s in ("train", "test")}
    yield {s: helpers.TinyImageNet(split=s) for s in ("train", "val", "test")}
    yield dict(enumerate(loader.dataset for loader in helpers.load_cifar_10(8, "cpu", val=True)))
    yield dict(enumerate(random_split(CsvImages(locate("photos") / "labels.csv"), [45, 3])))
    yield {"regression": TensorDataset(images, torch.randn(20, 1))}
    yield {"multi-label": TensorDataset(images, torch.rand(20, 30).round())}
    yield {"masks": TensorDataset(images, torch.randint(3, (20, 8, 8)))}
    yield {"bare": list(images), "words": [(picture(1), "cat")]}
    yield {"same bytes": [Image.new("L", (2, 3)), Image.new("L", (3, 2))]}
    yield {"one level apart": [Image.new("L", (2, 2), 7), Image.new("L", (2, 2), 8)]}


def test_healthy_sets_give_no_finding():
    for splits in healthy_sets():
        assert exact(splits).findings == [], list(splits)


def test_notes_are_no_findings(tmp_path):
    save(tmp_path, {f"{'ab'[n % 2]}/{n}.png": n for n in range(24)} | {"c/1.png": 99})
    Image.new("L", (4, 4), 9).save(tmp_path / "a" / "blank.png")
    (tmp_path / "d").mkdir()
    report = audit({"train": ImageFolder(tmp_path, allow_empty=True)})
    assert report.findings == []
    expected = {"empty-classes": 1, "rare-classes": 1, "modes": 2, "sizes": 2, "blank": 1}
    assert counts(report.notes) == {"class-counts": 26, **expected}


def test_names_stay_text():
    name = "<b>$x$\x1b[2J"
    report = audit({name: [(picture(1), name), (picture(1), "other")]})
    assert "\x1b" not in str(report) and "<b>$x$\\x1b[2J" in str(report)
    assert "<b>$" not in report._repr_html_() and "<code>&lt;b&gt;$x$" in report._repr_html_()


def test_wrong_arguments_are_explained():
    with pytest.raises(TypeError, match="dict of datasets"):
        audit(helpers.Mnist())
    with pytest.raises(TypeError, match="audit_loader"):
        audit({"train": DataLoader([1])})
    with pytest.raises(DataError, match="'val' is empty"):
        audit({"val": []})


def command(capsys, *paths):
    status = main(["audit", *map(str, paths), "--json"])
    report = json.loads(capsys.readouterr().out)
    assert all(
        list(e) == ["kind", "count", "message", "items"]
        for e in report["findings"] + report["notes"]
    )
    assert status == bool(report["findings"])
    return {finding["kind"]: finding["count"] for finding in report["findings"]}


def test_the_command_on_class_folders(faulty, capsys):
    for clutter in (".ipynb_checkpoints/1.png", "a/._1.png", "__MACOSX/a/1.png"):
        save(faulty / "train", {clutter: 1})
    assert command(capsys, faulty / "train", faulty / "val") == command(capsys, faulty) == PLANTED
    result = subprocess.run([sys.executable, "-m", "helpers", "audit", faulty], capture_output=True)
    assert result.returncode == 1 and b"[duplicate]" in result.stdout and b"100%" in result.stderr


@pytest.mark.parametrize(("suffix", "separator"), [(".csv", ";"), (".txt", " ")])
def test_the_command_reports_every_bad_row_of_a_table(suffix, separator, faulty, capsys):
    train = ["a/1.png 0", "gone.png 1", "a/2.png n/a", "lost.png 1", "a/3.png 2.5", "c/5.png 1"]
    paths = [faulty / "train" / f"train{suffix}", faulty / "val" / f"val{suffix}"]
    for path, rows in zip(paths, [train, ["a/1.png 0", "a/6.png 7"]], strict=True):
        path.write_text("\n".join(rows).replace(" ", separator))
    assert command(capsys, *paths) == {"missing": 2, "bad-label": 3, "leak": 1}


def test_a_validation_table_that_lacks_a_class_is_healthy(tmp_path, capsys):
    save(tmp_path, {f"{n}.png": n for n in range(3)})
    (tmp_path / "train.csv").write_text("file,label\n0.png,cat\n1.png,dog\n")
    (tmp_path / "val.csv").write_text("file,label\n2.png,dog\n")
    assert command(capsys, tmp_path / "train.csv", tmp_path / "val.csv") == {}


def test_the_command_on_a_pixel_table(tmp_path, capsys):
    rows = [
        [label, *np.array(picture(seed, (8, 8))).flat] for seed, label in [(1, 0), (1, 0), (2, 1)]
    ]
    np.savetxt(tmp_path / "pixels.csv", rows, "%d", ",")
    assert command(capsys, tmp_path / "pixels.csv", "--label-column", 0) == {"duplicate": 1}


SETS = ["mnist", "mnist-csv", "cifar-10-batches-py", "cifar-100-python", "tiny-imagenet-200"]


@pytest.mark.parametrize("name", [*SETS, "photos", "photos/labels.csv", "photos/cat"])
def test_the_samples_are_clean(name, capsys):
    options = [] if "mnist" in name else ["--exact-only"]
    assert command(capsys, locate("photos").parent / name, *options) == {}


@pytest.mark.parametrize("name", SETS)
def test_the_real_sets_have_no_exact_copy(name, real_data, capsys):
    assert command(capsys, real_data / name, "--exact-only") == {}


def test_every_labelled_split_of_a_published_set_is_read(copy_sample, capsys):
    root = copy_sample("tiny-imagenet-200")
    for number in (3, 4):
        (root / f"val/images/val_{number}.JPEG").unlink()
    shutil.copy(next(root.glob("train/*/images/*")), root / "val/images/val_5.JPEG")
    assert command(capsys, root.parent, "--exact-only") == {"missing": 2, "leak": 1}


@pytest.mark.parametrize("name", ["nowhere", "empty", "set.tar.gz"])
def test_what_cannot_be_read_ends_in_status_2(name, tmp_path, capsys):
    (tmp_path / "empty").mkdir()
    (tmp_path / "set.tar.gz").write_bytes(b"\x1f\x8b\0")
    assert main(["audit", str(tmp_path / name)]) == 2
    out, err = capsys.readouterr()
    assert not out and name in err


def test_every_kind_is_in_the_docs_and_names_a_lesson():
    page = (ROOT / "docs" / "audit.md").read_text(encoding="utf-8")
    every = kinds.KINDS + run.KINDS
    assert [kind.name for kind in every if f"`{kind.name}`" not in page] == []
    assert all(any(ROOT.glob(f"notebooks/{kind.lesson}_*")) for kind in every if kind.advice)


def test_without_class_names_the_training_labels_set_the_range():
    flat, labels = torch.rand(40, 784), torch.arange(20) % 4
    train = TensorDataset(flat[:20], labels)
    assert audit({"train": train, "val": TensorDataset(flat[20:], labels)}).findings == []
    shifted = TensorDataset(flat[20:], labels + 1)
    assert counts(audit({"train": train, "val": shifted}).findings) == {"bad-label": 5}


def test_amounts_are_told_from_classes_by_their_type_as_the_advice_says():
    def findings(kind):
        train = [(picture(age), kind(age)) for age in range(20)]
        return counts(audit({"train": train, "val": [(picture(99), kind(85))]}).findings)

    assert (findings(int), findings(float)) == ({"bad-label": 1}, {})


def test_a_transform_may_be_called_transforms():
    class Plural(list):
        transforms = AUGMENT

        def __getitem__(self, index):
            return self.transforms(super().__getitem__(index)), 0

    pictures = [picture(seed) for seed in range(9)]
    assert counts(audit({"train": Plural(pictures), "val": Plural(pictures)}).findings) == {
        "leak": 9
    }


def test_the_command_knows_other_usual_layouts(tmp_path, capsys):
    named = save(tmp_path / "named", {"seg_test/a/1.png": 1, "seg_train/a/1.png": 1})
    assert command(capsys, named) == {"leak": 1}
    contest = save(tmp_path / "contest", {"train/1.png": 1, "test/2.png": 2})
    (contest / "train.csv").write_text("id,label\n1,cat\n3,dog\n")
    assert command(capsys, contest) == {"missing": 1}
    beside = save(tmp_path / "beside", {"images/1.png": 1})
    (beside / "labels.csv").write_text("1.png,cat\n")
    assert command(capsys, beside) == command(capsys, beside / "labels.csv") == {}


def test_clutter_is_a_note(tmp_path, capsys):
    save(tmp_path, {"a/1.png": 1, "a/._1.png": 1, ".ipynb_checkpoints/1.png": 1})
    assert main(["audit", str(tmp_path)]) == 0
    assert "would take for data: 2" in capsys.readouterr().out


def test_labels_are_checked_after_the_target_transform(tmp_path):
    save(tmp_path, {"a/1.png": 1, "b/2.png": 2})
    shifted = ImageFolder(tmp_path, target_transform=lambda label: label + 1)
    assert counts(audit({"train": shifted}).findings) == {"bad-label": 1}


def test_images_with_no_label_are_counted():
    report = audit({"train": [(picture(1), 0)], "test": [picture(2), (picture(3), -1)]})
    assert report.findings == [] and counts(report.notes)["unlabelled"] == 2


def test_a_grey_image_and_its_colour_copy_are_identical():
    grey = picture(1, (8, 8))
    assert counts(exact({"train": [grey], "val": [grey.convert("RGB")]}).findings) == {"leak": 1}
