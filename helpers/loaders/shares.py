"""How an epoch is divided into ranks' shares, and those into batches."""

import math
from typing import NamedTuple

from torch import distributed


class Share(NamedTuple):
    rank: int
    world_size: int


def job() -> Share:
    """Ask this as a loop starts: Lightning joins its processes only after the loaders are made."""
    if distributed.is_available() and distributed.is_initialized():
        return Share(distributed.get_rank(), distributed.get_world_size())
    return Share(0, 1)


def batch_sizes(count: int, size: int, drop_last: bool, rank: int, world_size: int) -> list[int]:
    """Return one rank's batch sizes: every rank has as many, and no sample comes twice."""
    if not 0 <= rank < world_size:
        raise ValueError(f"rank must be from 0 to world_size - 1, not {rank} of {world_size}")
    if drop_last:
        return [size] * (count // world_size // size)
    batches = math.ceil(math.ceil(count / world_size) / size)
    if count // world_size < batches:
        raise ValueError(
            f"{count:,} samples cannot give {world_size} ranks equally many batches of {size}. "
            "Use larger batches, fewer ranks or drop_last=True."
        )
    full, rest = divmod(len(range(rank, count, world_size)), size)
    if full < batches and not rest:  # one sample short of the other ranks' last batch
        return [size] * (full - 1) + [size - size // 2, size // 2]
    if rest:
        return [size] * full + [rest]
    return [size] * full
