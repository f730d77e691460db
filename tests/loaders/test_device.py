"""Choosing a device. The GPUs here are stand-ins, which fail as PyTorch documents."""

import warnings

import pytest
import torch

from helpers import devices, load_prune_data, pick_device

OLD_DRIVER = "CUDA initialization: The NVIDIA driver on your system is too old"
OLD_CARD = "CUDA error: no kernel image is available for execution on the device"
ADVICE = "\n    Found GPU0, which is of an old kind.\n    pip install torch==2.14.1+cu126"
NO_MEMORY = "MPS backend out of memory"


@pytest.fixture
def gpus(monkeypatch):
    """The GPUs that are available: each name maps to None if it works, else to its error."""
    gpus, ones = {}, torch.ones

    def ones_on(*shape, device):
        kind = torch.device(device).type
        if gpus.get(kind):
            warnings.warn(ADVICE, stacklevel=1)
            raise RuntimeError(f"{gpus[kind]}\nSome more lines\nof advice.")
        return ones(*shape, device="cpu" if kind in gpus else device)

    def forget():
        devices._best_kind.cache_clear()
        devices._tested.cache_clear()

    monkeypatch.delenv("HELPERS_DEVICE", raising=False)
    monkeypatch.setattr("helpers.errors.in_notebook", lambda: False)
    monkeypatch.setattr(torch, "ones", ones_on)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: "cuda" in gpus)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.delenv("LOCAL_RANK", raising=False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: "mps" in gpus)
    forget()
    yield gpus
    forget()


@pytest.mark.parametrize(
    ("working", "expected"), [(["cuda", "mps"], "cuda:0"), (["mps"], "mps"), ([], "cpu")]
)
def test_the_best_device_is_picked_without_a_word(working, expected, gpus, capsys):
    gpus.update(dict.fromkeys(working))
    assert pick_device() == torch.device(expected)
    assert capsys.readouterr() == ("", "")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "error"), [("cuda", OLD_CARD), ("mps", NO_MEMORY)])
def test_a_gpu_that_fails_gives_way_with_its_cause_and_pytorchs_advice(name, error, gpus, capsys):
    gpus[name] = error
    assert pick_device() == torch.device("cpu")
    gpus[name] = None  # the choice holds, even if the GPU recovers
    assert next(iter(load_prune_data((2, 3), 2))).is_cpu
    out, err = capsys.readouterr()
    assert out == "" and err.count(error) == err.count(ADVICE.strip()) == 1


@pytest.mark.filterwarnings("error")
def test_a_drivers_warning_becomes_the_notice(gpus, monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: warnings.warn(OLD_DRIVER, stacklevel=1))
    assert pick_device() == torch.device("cpu")
    assert OLD_DRIVER in capsys.readouterr().err


def test_the_setting_overrides_the_choice_but_not_an_argument(gpus, monkeypatch):
    gpus["cuda"] = None
    for setting, expected in [
        ("cpu", "cpu"),
        ("cuda:1", "cuda:1"),
        ("", "cuda:0"),
        ("meta", "meta"),
    ]:
        monkeypatch.setenv("HELPERS_DEVICE", setting)
        assert pick_device() == torch.device(expected)
    assert next(iter(load_prune_data((2, 3), 2))).is_meta
    assert next(iter(load_prune_data((2, 3), 2, "cpu"))).is_cpu


@pytest.mark.filterwarnings("ignore:\\s*Found GPU0")
@pytest.mark.parametrize(("name", "cause"), [("gpu", "Expected one of cpu"), ("cuda", OLD_CARD)])
def test_a_device_that_is_asked_for_never_gives_way(name, cause, gpus, monkeypatch):
    gpus["cuda"] = OLD_CARD
    with pytest.raises(ValueError, match=f"^device.*'{name}'.*{cause}"):
        load_prune_data((2, 3), 2, name)
    monkeypatch.setenv("HELPERS_DEVICE", name)
    with pytest.raises(ValueError, match=f"HELPERS_DEVICE.*'{name}'.*{cause}"):
        pick_device()


@pytest.mark.parametrize(("local_rank", "index"), [("0", 0), ("1", 1), ("3", 1)])
def test_a_gpu_has_the_fixed_index_of_the_local_rank(local_rank, index, gpus, monkeypatch):
    gpus["cuda"] = None
    monkeypatch.setenv("LOCAL_RANK", local_rank)
    for device in (None, "cuda"):
        assert load_prune_data((2, 3), 2, device).device == torch.device("cuda", index)
    assert load_prune_data((2, 3), 2, "cuda:0").device.index == 0
