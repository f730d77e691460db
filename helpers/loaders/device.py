"""Choosing a device, and making sure that it works."""

import functools
import os
import warnings

import torch

from ..notices import notify

Device = torch.device | str | int | None

MOST_REASON_CHARACTERS = 200  # torch's messages can run to a page


def pick_device() -> torch.device:
    """Return the best device that works: CUDA, else Apple's MPS, else the CPU.

    If a GPU is there but cannot be used, one line says why, once. The environment variable
    ``HELPERS_DEVICE``, such as ``cpu`` or ``cuda:1``, overrides the choice.

    Raises:
        ValueError: The device in ``HELPERS_DEVICE`` cannot be used.
    """
    chosen = os.environ.get("HELPERS_DEVICE", "").strip()
    if not chosen:
        return _best_device()
    try:
        return _proven(chosen)
    except Exception as error:
        raise ValueError(
            f"HELPERS_DEVICE is {chosen!r}, which cannot be used here ({_first_line(error)}). "
            "Set it to cpu, or remove it to get the best device that works."
        ) from None


def resolve_device(device: Device) -> torch.device:
    """Return the device that was asked for, and refuse at once one that does not work."""
    if device is None:
        return pick_device()
    if isinstance(device, bool):
        raise TypeError(f"device must be a device, not {device}. Did you mean val={device}?")
    try:
        return _proven(device)
    except (AssertionError, RuntimeError) as error:  # torch asserts if it was built without CUDA
        raise ValueError(
            f"The device {device!r} cannot be used here ({_first_line(error)}). Leave device out "
            "to get the best available one."
        ) from None


@functools.cache
def _proven(device: torch.device | str | int) -> torch.device:
    """Do one tiny sum on the device. What a failure raises depends on the device and the build."""
    total = torch.ones(1, device=device) + 1
    if not total.is_meta:
        total.item()  # a GPU may report a failure only when we wait for the result
    return torch.device(device)


@functools.cache  # so that a program never changes its device halfway
def _best_device() -> torch.device:
    for name, backend in (("cuda", torch.cuda), ("mps", torch.backends.mps)):
        problems: list[object] = []
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                # Being available is not enough: a card may be too old for this build of PyTorch.
                if backend.is_available():
                    return _proven(name)
            except Exception as error:
                problems.append(error)
        # With a driver that is too old, there is only a warning.
        problems += [warning.message for warning in caught]
        if problems:
            notify(f"Using the CPU, because {name} cannot be used: {_first_line(problems[0])}")
    return torch.device("cpu")


def _first_line(problem: object) -> str:
    line = str(problem).strip().partition("\n")[0]
    return line[:MOST_REASON_CHARACTERS]
