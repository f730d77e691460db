"""The commands' exit statuses and JSON."""

import json
import shutil
import subprocess
import sys

import pytest

from helpers import locate


def run(*arguments):
    command = [sys.executable, "-m", "helpers", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_audit_has_three_statuses_and_its_json_keys(copy_sample, tmp_path):
    folder = copy_sample("mnist-csv")
    assert run("audit", folder).returncode == 0
    shutil.copyfile(folder / "mnist_train" / "0.png", next(folder.glob("mnist_test/*.png")))
    result = run("audit", folder / "mnist_train.csv", folder / "mnist_test.csv", "--json")
    assert result.returncode == 1
    report = json.loads(result.stdout)
    assert [(entry["kind"], entry["count"]) for entry in report["findings"]] == [("leak", 1)]
    assert "class-counts" in [entry["kind"] for entry in report["notes"]]
    assert all(isinstance(entry["message"], str) for entry in report["findings"] + report["notes"])
    result = run("audit", tmp_path / "nowhere", "--json")
    assert (result.returncode, result.stdout) == (2, "")


def test_a_folder_of_several_published_sets_is_refused():
    assert run("audit", locate("photos").parent).returncode == 2


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["start", "FOLDER", "--copy-only"], 0),
        (["labs", "FOLDER", "--lessons", "1", "2"], 0),
        (["labs", "FOLDER", "--lessons", "99"], 2),
        (["download", "cifar10", "--from", "FOLDER"], 2),
        (["download", "no-such-set"], 2),
        (["audit"], 2),
        ([], 2),
    ],
)
def test_the_other_statuses(arguments, status, tmp_path, home):
    arguments = [tmp_path if argument == "FOLDER" else argument for argument in arguments]
    assert run(*arguments).returncode == status
