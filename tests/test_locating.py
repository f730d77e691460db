import sys

import pytest

from helpers import Mnist, data, locate


def test_falling_back_is_said_once_with_a_command_for_the_shell(home, capsys, monkeypatch):
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    assert locate("cifar10") == locate("cifar10") == data.SAMPLES / "cifar-10-batches-py"
    out, err = capsys.readouterr()
    assert err.count("python -m helpers download cifar10") == 1 and "stand-ins" in err
    assert not out and not home.exists()


def test_in_a_notebook_the_command_is_python(home, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "ipykernel", object())
    locate("mnist")
    assert 'download("mnist")' in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "folder"),
    [
        ("mnist", "mnist"),
        ("mnist-csv", "mnist-csv"),
        ("cifar10", "cifar-10-batches-py"),
        ("cifar100", "cifar-100-python"),
        ("tiny-imagenet", "tiny-imagenet-200"),
    ],
)
def test_an_existing_copy_just_works(name, folder, home, copy_sample, capsys):
    copy_sample(folder, home)
    assert locate(name) == home / folder
    assert capsys.readouterr() == ("", "")


def test_a_partial_copy_is_not_taken_for_whole(home, copy_sample, capsys):
    (copy_sample("mnist", home) / "t10k-labels-idx1-ubyte.gz").unlink()
    assert "bundled sample" in repr(Mnist())
    assert "lacks t10k-labels" in "".join(capsys.readouterr())


def test_the_data_folder_without_the_variable(monkeypatch):
    monkeypatch.delenv("HELPERS_DATA")
    assert data.data_folder() == data.SAMPLES.parent
    monkeypatch.setattr(data, "_IS_CHECKOUT", False)
    assert "files-to-batches" in data.data_folder().parts


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match="'cifar-10'.*cifar10, cifar100"):
        locate("cifar-10")


def test_the_samples_stay_small():
    assert sum(p.stat().st_size for p in data.SAMPLES.rglob("*") if p.is_file()) < 16_000_000
