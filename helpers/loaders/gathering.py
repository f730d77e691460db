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
from torch import Tensor


def is_under_accelerate(world_size: int) -> bool:
    state = sys.modules.get("accelerate.state")
    if state is None or not state.is_initialized():
        return False
    return bool(state.AcceleratorState().num_processes == world_size)


class FilledShare:
    def __init__(self, count: int, size: int, rank: int, world_size: int) -> None:
        full_steps = (count - 1) // (size * world_size)
        start = full_steps * size * world_size
        self.remainder, self.end_of_dataloader = count - start, True  # Accelerate reads these two
        last_size = math.ceil(self.remainder / world_size)
        # Gathering joins the ranks' batches and then cuts off the end, so the repeats come last.
        last = (start + rank * last_size + torch.arange(last_size)).clamp(max=count - 1)
        self.indices: Tensor = torch.cat([torch.arange(start)[rank::world_size], last])
        self.sizes = [size] * full_steps + [last_size]

    def announced(self, batches: Iterator[Any], length: int) -> Iterator[Any]:
        yield from islice(batches, max(length - 1, 0))
        state = sys.modules["accelerate.state"].GradientState()
        state._add_dataloader(self)
        try:
            yield from batches
        finally:
            state._remove_dataloader(self)
