"""Choosing a device, and making sure that it works."""

import functools
import os
import warnings

import torch

from .errors import notify

Device = torch.device | str | int | None


def pick_device() -> torch.device:
    """Return the best device that works: CUDA, else Apple's MPS, else the CPU.

    A CUDA device has an index: in a job of several processes, that of the local rank. If a GPU is
    there but cannot be used, a notice says why, once. The environment variable ``HELPERS_DEVICE``,
    such as ``cpu`` or ``cuda:1``, overrides the choice.

    Raises:
        ValueError: The device in ``HELPERS_DEVICE`` cannot be used.
    """
    name = os.environ.get("HELPERS_DEVICE", "").strip()
    if name:
        return _named_device(name, "HELPERS_DEVICE")
    return _with_index(_best_kind())


def resolve_device(device: Device) -> torch.device:
    """Return the device that was asked for, and refuse at once one that does not work."""
    if device is None:
        return pick_device()
    if isinstance(device, bool):
        raise TypeError(f"device must be a device, not {device}. Did you mean val={device}?")
    return _named_device(device, "device")


def _named_device(name: Device, setting: str) -> torch.device:
    try:
        return _tested(_with_index(name))
    except Exception as error:  # its type depends on the device and on the build of PyTorch
        raise ValueError(
            f"{setting} is {name!r}, which cannot be used here ({_first_line(error)}). "
            "Set it to cpu, or leave it out to get the best device that works."
        ) from None


def _with_index(name: Device) -> torch.device:
    """Plain "cuda" means whichever GPU is current, and Lightning changes that later."""
    device = torch.device(name)  # type: ignore[arg-type]
    if device != torch.device("cuda"):
        return device
    index = int(os.environ.get("LOCAL_RANK", torch.cuda.current_device()))
    # A launcher may show each process only its own GPU.
    return torch.device("cuda", index % torch.cuda.device_count())


@functools.cache
def _tested(device: torch.device) -> torch.device:
    """Do one tiny sum. A card may be called available, and be too old for this PyTorch."""
    total = torch.ones(1, device=device) + 1
    if not total.is_meta:
        total.item()  # a GPU may report a failure only when we wait for the result
    return device


@functools.cache  # so that a program never changes to the CPU, or from it, halfway
def _best_kind() -> str:
    for kind, backend in ("cuda", torch.cuda), ("mps", torch.backends.mps):
        works = False
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                works = backend.is_available() and bool(_tested(_with_index(kind)))
            except Exception as error:
                warnings.warn(_first_line(error), stacklevel=1)
        # PyTorch's warnings name the build to install. With an old driver, they are all there is.
        reasons = "\n".join(str(warning.message).strip() for warning in caught)
        if reasons:
            notify(reasons if works else f"Using the CPU, because {kind} cannot be used: {reasons}")
        if works:
            return kind
    return "cpu"


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0][:200]  # PyTorch's messages can run to a page
