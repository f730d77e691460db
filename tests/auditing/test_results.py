"""What a report hands back: the table, the JSON's items, the CSV and the page."""

import base64
import csv
import io
import json
import shutil
import sys

import pandas as pd
import pytest
import torch
from bs4 import BeautifulSoup
from PIL import Image
from torch.utils.data import DataLoader, Subset, TensorDataset
from torchvision.datasets import ImageFolder

from helpers import audit, audit_loader
from helpers.__main__ import main
from helpers.auditing.report import as_csv, as_page, table_rows

from ..making import audited, in_threads, picture, write

COLUMNS = ["kind", "split", "index", "path", "label", "group"]
FILES = {
    **{"train/cat/1.png": 1, "train/cat/2.png": 2, "train/dog/2.png": 2, "train/dog/cut.png": b"x"},
    **{"val/cat/1.png": 1, "val/cat/3.png": 3, "val/dog/4.png": 4},
}
NAMED = [
    ("unreadable", "train", 3, "train/dog/cut.png", "dog", 0),
    ("duplicate", "train", 1, "train/cat/2.png", "cat", 1),
    ("duplicate", "train", 2, "train/dog/2.png", "dog", 1),
    ("label-conflict", "train", 1, "train/cat/2.png", "cat", 2),
    ("label-conflict", "train", 2, "train/dog/2.png", "dog", 2),
    ("leak", "val", 0, "val/cat/1.png", "cat", 3),
    ("leak", "train", 0, "train/cat/1.png", "cat", 3),
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "set", FILES))
    return tmp_path / "set"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*")}


def test_the_table_the_csv_and_the_json_name_the_same_images(folder, capsys):
    expected = [[*row[:3], str(folder / row[3]), *row[4:]] for row in NAMED]
    table = audit({name: ImageFolder(name) for name in ("train", "val")}).table()
    assert list(table) == COLUMNS and table.values.tolist() == expected

    before = contents(folder)
    with in_threads():
        assert main(["audit", ".", "--json", "--csv", "../a.csv", "--html", "../a.html"]) == 1
    assert pd.read_csv("../a.csv").values.tolist() == expected
    findings = json.loads(capsys.readouterr().out)["findings"]
    assert [[f["kind"], *item.values()] for f in findings for item in f["items"]] == expected
    assert list(findings[0]["items"][0]) == COLUMNS[1:]
    assert contents(folder) == before


def test_indices_are_the_splits_own_and_a_shared_twin_has_one_row():
    images = TensorDataset(torch.rand(9, 3, 8, 8), torch.arange(9) % 2)
    table = audit({"train": Subset(images, [4, 7]), "val": Subset(images, [0, 7, 7])}).table()
    leaks = table[table["kind"] == "leak"]
    assert leaks[["split", "index"]].values.tolist() == [["val", 1], ["train", 1], ["val", 2]]
    assert leaks[["path", "label"]].values.tolist() == [[None, 1]] * 3
    assert leaks["group"].nunique() == 1


def test_a_report_that_names_no_image_has_an_empty_table():
    for report in (audit({"a": [picture(1)]}), audit_loader(DataLoader(torch.rand(8, 3), 4))):
        assert list(report.table()) == COLUMNS and report.table().empty


FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "\r=1"]
HARMLESS = ["-1", "a;=1+1", 'a","=1', "a\n=1", "niño", "<script>alert(1)</script>", "{{ 7*7 }}"]


def test_no_name_becomes_a_formula_or_markup():
    report = audit({"=x": [(picture(1), label) for label in FORMULAS + HARMLESS]})
    text = as_csv(COLUMNS, table_rows(report))
    assert text.startswith("\ufeffkind,") and '"a;=1+1"' in text
    rows = [row for row in csv.reader(io.StringIO(text, newline="")) if row[0] == "duplicate"]
    assert [row[4] for row in rows] == [f"'{name}" for name in FORMULAS] + HARMLESS
    assert {row[1] for row in rows} == {"'=x"}
    assert report.table().query("kind == 'duplicate'")["label"].tolist() == FORMULAS + HARMLESS

    page = BeautifulSoup(as_page(report), "html.parser")
    assert page.find("script") is None
    assert all(name in page.get_text() for name in HARMLESS[-3:])


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_no_text(folder):
    shutil.copy(folder / "val/dog/4.png", folder / "val/dog/\udcff.png")
    assert audited(folder, "--csv", "../a.csv", "--html", "../a.html").status == 1
    for name in ("a.csv", "a.html"):
        assert "\\udcff.png" in (folder.parent / name).read_text(encoding="utf-8")


def test_reports_in_the_audited_folder_are_replaced_and_never_read_as_data(folder):
    options = "--csv", "found.csv", "--html", "found.html", "--manifest", "train.csv"
    first = audited(".", *options)
    assert audited(".", *options) == first
    assert len(pd.read_csv("found.csv")) == len(NAMED)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--csv", "../labels.csv"], "labels.csv"),
        (["--html", "val/cat/1.png"], "1.png"),
        (["--manifest", "../labels.csv"], "labels.csv"),
        (["--csv", "val"], "val"),
        (["--html", "out/a.html"], "a.html"),
        (["--csv", "a", "--html", "./a"], "--csv and --html"),
    ],
)
def test_no_file_of_the_users_is_replaced(options, message, folder):
    write(folder.parent, {"labels.csv": "file,label\n1.png,cat\n"})
    before = contents(folder.parent)
    result = audited(".", *options)
    assert result.status == 2 and message in result.error
    assert contents(folder.parent) == before


def many_leaks(count):
    images = [picture(seed) for seed in range(count)]
    return audit({"train": images, "val": images})


def test_the_page_names_every_image_even_when_it_cannot_draw_them_all(monkeypatch):
    monkeypatch.setattr("helpers.auditing.html.MOST_PICTURES_OF_A_KIND", 10)
    page = BeautifulSoup(as_page(many_leaks(250)), "html.parser").find(id="leak")
    assert (len(page("img")), len(page("figcaption"))) == (10, 500)
    assert ["open" in part.attrs for part in page("details", recursive=False)] == [
        True,
        False,
        False,
    ]


def test_the_page_holds_each_picture_shrunk():
    large = picture(1, (640, 1280, 3))
    page = BeautifulSoup(as_page(audit({"train": [large], "val": [large]})), "html.parser")
    stored = base64.b64decode(page.img["src"].partition(",")[2])
    assert Image.open(io.BytesIO(stored)).size == (640, 320)


def test_the_screen_has_a_few_examples_and_the_message_has_all():
    report = many_leaks(30)
    assert "item 0" in str(report) and "item 29" not in str(report)
    assert "item 29" in report.findings[0].message


@pytest.mark.slow
def test_in_a_browser_twins_stand_side_by_side(browser_page, server):
    (server.folder / "a.html").write_text(as_page(many_leaks(3000)), encoding="utf-8")
    browser_page.goto(f"{server.url}/a.html")
    browser_page.get_by_text("1901 to 2000 of 3000").click()
    later, twin = browser_page.locator("#leak .example").nth(1950).locator("img").all()
    twin.scroll_into_view_if_needed()
    left, right = later.bounding_box(), twin.bounding_box()
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
    assert twin.evaluate("image => image.decode().then(() => image.naturalWidth)") == 8
