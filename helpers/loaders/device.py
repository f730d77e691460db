"""Choosing a device, and making sure that it works."""

import functools
import os
import warnings

import torch

from ..errors import notify

Device = torch.device | str | int | None

MOST_REASON_CHARACTERS = 200  # torch's messages can run to a page


def pick_device() -> torch.device:
    """Return the best device that works: CUDA, else Apple's MPS, else the CPU.

    A CUDA device has an index: in a job of several processes, that of the local rank. If a GPU is
    there but cannot be used, a notice says why, once. The environment variable ``HELPERS_DEVICE``,
    such as ``cpu`` or ``cuda:1``, overrides the choice.

    Raises:
        ValueError: The device in ``HELPERS_DEVICE`` cannot be used.
    """
    chosen = os.environ.get("HELPERS_DEVICE", "").strip()
    if not chosen:
        return _with_index(_best_kind())
    try:
        return _proven(_with_index(chosen))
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
        return _proven(_with_index(device))
    except (AssertionError, RuntimeError) as error:  # torch asserts if it was built without CUDA
        raise ValueError(
            f"The device {device!r} cannot be used here ({_first_line(error)}). Leave device out "
            "to get the best available one."
        ) from None


def _with_index(name: torch.device | str | int) -> torch.device:
    """Plain "cuda" means whichever GPU is current, and Lightning changes that later."""
    device = torch.device(name)
    if device.type != "cuda" or device.index is not None:
        return device
    index = torch.cuda.current_device()
    if "LOCAL_RANK" in os.environ:  # a launcher may show each process only its own GPU
        index = int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count()
    return torch.device("cuda", index)


@functools.cache
def _proven(device: torch.device) -> torch.device:
    """Do one tiny sum on the device. What a failure raises depends on the device and the build."""
    total = torch.ones(1, device=device) + 1
    if not total.is_meta:
        total.item()  # a GPU may report a failure only when we wait for the result
    return device


@functools.cache  # so that a program never changes to the CPU, or from it, halfway
def _best_kind() -> str:
    for kind, backend in (("cuda", torch.cuda), ("mps", torch.backends.mps)):
        works, errors = False, []
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                # Being available is not enough: a card may be too old for this build of PyTorch.
                works = backend.is_available() and bool(_proven(_with_index(kind)))
            except Exception as error:
                errors.append(_first_line(error))
        # PyTorch's warnings name the build to install. With an old driver, they are all there is.
        reasons = "\n".join([*errors, *(str(warning.message).strip() for warning in caught)])
        if works:
            if reasons:
                notify(reasons)
            return kind
        if reasons:
            notify(f"Using the CPU, because {kind} cannot be used: {reasons}")
    return "cpu"


def _first_line(problem: object) -> str:
    line = str(problem).strip().partition("\n")[0]
    return line[:MOST_REASON_CHARACTERS]
