"""Lending the global random generators to other people's code, and taking them back."""

import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
import torch


def epoch_seeds(seed: int, epoch: int, count: int) -> list[int]:
    """Return unrelated seeds for an epoch; ``seed + epoch`` would make two runs overlap."""
    return [int(s) for s in np.random.SeedSequence([seed % 2**64, epoch]).generate_state(count)]


@contextmanager
def seeded(numbers: list[int], device: torch.device | None = None) -> Iterator[None]:
    """Seed Python's, NumPy's and PyTorch's generators for one block, and then put them back.

    ``torch.manual_seed`` would also seed every other GPU, so each generator is set by itself.
    """
    seeds = (
        np.random.SeedSequence([number % 2**64 for number in numbers]).generate_state(4).tolist()
    )
    with ExitStack() as afterwards:
        afterwards.callback(random.setstate, random.getstate())
        random.seed(seeds[0])
        afterwards.callback(np.random.set_state, np.random.get_state(legacy=False))
        np.random.seed(seeds[1])
        afterwards.callback(torch.set_rng_state, torch.get_rng_state())
        torch.default_generator.manual_seed(seeds[2])
        if device is not None and device.type not in ("cpu", "meta"):
            backend = torch.get_device_module(device)
            afterwards.callback(backend.set_rng_state, backend.get_rng_state(device), device)
            backend.set_rng_state(torch.Generator(device).manual_seed(seeds[3]).get_state(), device)
        yield


def next_draws() -> tuple[float, float, float]:
    """Draw from each global generator. Two equal results mean that it was in the same state."""
    return random.random(), np.random.random(), torch.rand((), dtype=torch.float64).item()
