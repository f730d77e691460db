"""Random numbers that follow from a seed alone, and leave the global generators as they were."""

import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
import torch


def epoch_seeds(seed: int, epoch: int, count: int) -> list[int]:
    """Return unrelated seeds for an epoch; ``seed + epoch`` would make two runs overlap."""
    return _spread([seed, epoch], count)


def _spread(numbers: list[int], count: int) -> list[int]:
    sequence = np.random.SeedSequence([number % 2**64 for number in numbers])
    return list(map(int, sequence.generate_state(count)))


def torch_rng(seed: int, device: torch.device | None = None) -> torch.Generator:
    return torch.Generator(device).manual_seed(seed)


@contextmanager
def seeded(numbers: list[int], device: torch.device | None = None) -> Iterator[None]:
    """Seed Python's, NumPy's and PyTorch's generators for one block, and then put them back.

    ``torch.manual_seed`` would also seed every other GPU, so each generator is set by itself.
    """
    python_seed, numpy_seed, cpu_seed, gpu_seed = _spread(numbers, 4)
    with ExitStack() as afterwards:
        afterwards.callback(random.setstate, random.getstate())
        random.seed(python_seed)
        afterwards.callback(np.random.set_state, np.random.get_state(legacy=False))
        np.random.seed(numpy_seed)
        afterwards.callback(torch.set_rng_state, torch.get_rng_state())
        torch.default_generator.manual_seed(cpu_seed)
        if device and device.type not in ("cpu", "meta"):
            backend = torch.get_device_module(device)
            afterwards.callback(backend.set_rng_state, backend.get_rng_state(device), device)
            backend.set_rng_state(torch_rng(gpu_seed, device).get_state(), device)
        yield
