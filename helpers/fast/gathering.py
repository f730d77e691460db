"""Evaluation shares that Accelerate's ``gather_for_metrics`` can gather.

It needs equally large batches on all ranks. Accelerate's own loaders fill up their last batches
with repeats, and tell it how many samples are real. This does the same.
"""

import math
import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any

import torch


def is_under_accelerate(world_size: int) -> Any:
    state = sys.modules.get("accelerate.state")
    return state and state.is_initialized() and state.AcceleratorState().num_processes == world_size


class FilledShare:
    end_of_dataloader = True  # Accelerate reads this, and the remainder

    def __init__(self, count: int, size: int, rank: int, world_size: int) -> None:
        full_steps = (count - 1) // (size * world_size)
        start = full_steps * size * world_size
        self.remainder = count - start
        last_size = math.ceil(self.remainder / world_size)
        # Gathering joins the ranks' batches and then drops the end, so the repeats come last.
        last = (start + rank * last_size + torch.arange(last_size)).clamp(max=count - 1)
        self.indices = torch.cat([torch.arange(start)[rank::world_size], last])
        self.sizes = [size] * full_steps + [last_size]

    def announced(self, batches: Iterator[Any], length: int) -> Iterator[Any]:
        """Pass on the batches, and tell Accelerate of the repeats just before the last."""
        yield from islice(batches, length - 1)
        state = sys.modules["accelerate.state"].GradientState()
        state._add_dataloader(self)
        try:
            yield from batches
        finally:
            state._remove_dataloader(self)
