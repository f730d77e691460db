"""Bilinear resizing for a batch in which every image has a box of its own.

Each new row is a weighted sum of a few old rows. To resize the columns too, we transpose.
"""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor


class ResizeWeights:
    """For a crop of every length, which of its lines make each line of the result, and how much.

    The weights are those of Pillow's bilinear filter, which widens when it shrinks an image. Kind
    ``length - 1`` resizes ``length`` lines, and kind ``longest + length - 1`` mirrors them too.
    """

    def __init__(self, longest: int, size: int, device: torch.device) -> None:
        length = torch.arange(1, longest + 1).double().view(-1, 1, 1)
        centre = (torch.arange(size)[:, None] + 0.5) * length / size - 0.5
        reach = (length / size).clamp(min=1)
        self._longest = longest
        self._terms = math.ceil(2 * reach.max())  # in each sum
        near = (centre - reach).floor() + 1 + torch.arange(self._terms)
        lines = near.clamp(min=0).minimum(length - 1)
        weights = (1 - (near - centre).abs() / reach).clamp(min=0) * (near == lines)
        weights /= weights.sum(-1, keepdim=True)
        self._lines = _with_mirrored(lines).int().to(device)
        self._weights = _with_mirrored(weights).float().to(device)

    def sums(self, start: Tensor, kind: Tensor, planes: int, at_once: int) -> Iterator[Any]:
        """Yield the sums for ``at_once`` images at a time, whose planes lie one below another.

        They are the old rows of every sum, where each sum starts among those, and their weights.
        """
        plane = torch.arange(len(start) * planes, dtype=torch.int32, device=start.device)
        plane %= at_once * planes  # each piece counts from 0
        first_row = plane.view(-1, planes, 1) * self._longest + start.view(-1, 1, 1)
        rows = first_row + self._lines.index_select(0, kind)[:, None]
        weights = self._weights.index_select(0, kind)[:, None].expand_as(rows)

        step = rows[:at_once].numel()
        bounds = torch.arange(0, step + 1, self._terms, dtype=torch.int32, device=start.device)
        pieces = zip(rows.flatten().split(step), weights.flatten().split(step), strict=True)
        for rows, weights in pieces:
            yield rows, bounds[: rows.numel() // self._terms + 1], weights


def _with_mirrored(table: Tensor) -> Tensor:
    return torch.cat([table, table.flip(1)]).flatten(1)


def weighted_rows(table: Tensor, rows: Tensor, bounds: Tensor, weights: Tensor) -> Tensor:
    # embedding_bag is PyTorch's one call for "gather some rows, weigh them and add them up". Its
    # wrapper in nn.functional checks the arguments again, which would cost a twentieth of a resize.
    return torch.embedding_bag(
        table, rows, bounds, per_sample_weights=weights, include_last_offset=True
    )[0]


def transpose_each(table: Tensor, rows: int) -> Tensor:
    """Transpose each block of ``rows`` rows, and put the results one below another.

    On a CPU, a plain copy would be the slowest step of a resize. Shuffling ``rows`` groups of
    channels moves the numbers in the same way, and has vectorised code for channels that come last
    in memory. So each block poses as one pixel with very many channels.
    """
    columns = table.shape[1]
    if not table.is_cpu:
        return table.view(-1, rows, columns).mT.contiguous().view(-1, rows)
    pixels = table.view(1, -1, 1, rows * columns).permute(0, 3, 1, 2)
    return torch.channel_shuffle(pixels, rows).permute(0, 2, 3, 1).reshape(-1, rows)
