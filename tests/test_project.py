"""Rules that hold across the project."""

import base64
import re
import tomllib
from pathlib import Path

import nbformat
import pytest
import torch
import yaml
from packaging.markers import Marker
from packaging.requirements import Requirement

import conftest
import helpers

ROOT = Path(__file__).parents[1]


def test_the_conda_environment_is_in_step():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = project["dependencies"] + project["optional-dependencies"]["test"]
    renamed = {"torch": "pytorch", "matplotlib": "matplotlib-base"}
    wanted = [re.sub(r"^\w+", lambda name: renamed.get(name[0], name[0]), need) for need in wanted]
    listed = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    python, pip = f"python{project['requires-python']}", ["pip", {"pip": ["--editable ."]}]
    assert listed == [python, *wanted, *pip]


HOSTED = {
    "Colab": "torch==2.11.0 torchvision==0.26.0 pandas==2.2.3 numpy==2.1.3 ipykernel==6.17.1 "
    "psutil==5.9.5 pillow==11.3.0 matplotlib==3.10.0 requests==2.32.4 urllib3==2.5.0 tqdm==4.67.3",
    "Kaggle": "torch==2.10.0 torchvision==0.25.0 pandas==2.2.2",
}


@pytest.mark.parametrize("host", HOSTED)
def test_our_bounds_allow_what_hosted_notebooks_have(host):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    ours = {need.name: need.specifier for need in map(Requirement, project["dependencies"])}
    for pin in HOSTED[host].split():
        name, version = pin.split("==")
        assert version in ours[name], name


@pytest.mark.parametrize(
    ("extra", "python", "has_build"),
    [
        ("mindspore", "3.12", True),
        ("mindspore", "3.13", False),
        ("tensorflow", "3.14", True),
        ("big-files", "3.14", True),
        ("big-files", "3.15", False),
    ],
)
def test_all_skips_only_an_extra_that_has_no_build(extra, python, has_build, monkeypatch):
    evaluate = Marker.evaluate
    monkeypatch.setattr(Marker, "evaluate", lambda self: evaluate(self, {"python_version": python}))
    monkeypatch.setattr(conftest, "find_spec", lambda name: None)
    packages = dict(conftest.EXTRAS.values())[extra]
    if has_build:
        assert conftest.why_skip(extra, packages, needs_all=True) is None
        assert f"%pip install {packages[0]}" in conftest.why_skip(extra, packages, needs_all=False)
    else:
        for needs_all in (False, True):
            reason = conftest.why_skip(extra, packages, needs_all)
            assert f"{packages[0]}, which has no build for Python" in reason


def test_every_public_name_exists_and_is_documented():
    reference = (ROOT / "docs" / "helpers.md").read_text(encoding="utf-8")
    for name in helpers.__all__:
        assert getattr(helpers, name).__doc__ and re.search(rf"`{name}[`(]", reference), name


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_links_in_the_docs_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "data" / "README.md"]:
        text = re.sub(r"`[^`\n]*`", "", page.read_text(encoding="utf-8"))  # code holds no link
        for link in re.findall(r"\]\((?!https://|attachment:)([^)]+)", text):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {link}"
            if anchor and target.suffix == ".md":
                assert anchor in anchors(target), f"{page.name}: {link}"


def test_the_readme_and_the_map_list_every_lesson():
    for page in (ROOT / "README.md", ROOT / "notebooks" / "00_start_here.ipynb"):
        text = page.read_text(encoding="utf-8")
        for lesson in sorted((ROOT / "notebooks").glob("*.ipynb"))[1:]:
            assert lesson.name in text, page.name


def test_the_cheat_sheets_code_trains():
    sheet = (ROOT / "docs" / "cheatsheet.md").read_text(encoding="utf-8")
    (code,) = re.findall(r"```python\n(.*?)```", sheet, re.DOTALL)
    paths = sorted(helpers.locate("photos").glob("cat/*"))
    model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(3 * 224 * 224, 2))
    before = model[1].bias.clone()
    names = {"model": model, "optimizer": torch.optim.SGD(model.parameters(), 0.1), "device": "cpu"}
    names |= {"mean": [0.5] * 3, "std": [0.5] * 3, "train_paths": paths, "val_paths": paths}
    names |= {"train_labels": [1] * len(paths), "val_labels": [1] * len(paths)}
    exec(code, names)
    assert model[1].bias[1] > before[1]
    assert next(iter(names["val_loader"]))[0].shape == (16, 3, 224, 224)


def test_the_readme_shows_the_map_of_lesson_00():
    cells = nbformat.read(ROOT / "notebooks" / "00_start_here.ipynb", 4).cells
    (stored,) = [cell.attachments["course-map.png"] for cell in cells if cell.get("attachments")]
    assert base64.b64decode(stored["image/png"]) == (ROOT / "docs" / "course_map.png").read_bytes()
