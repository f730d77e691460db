"""Which epoch a loop gives, counted so that the ranks of a job stay in step."""

from collections.abc import Iterator
from typing import Any

from torch.utils.data import Sampler

from .arguments import whole_number


class EpochCounter(Sampler[int]):
    """Ranks that share a loader never talk to each other, so each must count alike.

    In one process, every loop uses up an epoch. Among ranks only a finished loop does, since one
    of them may have looked at a batch alone.
    """

    def __init__(self) -> None:
        self.next, self.is_held = 0, False
        self._unfinished = 0  # batches given since a loop last reached its end

    def set_epoch(self, epoch: int, hold: bool = False) -> None:
        """Choose the next loop's epoch, or with ``hold``, that of all later loops."""
        self.next, self.is_held = whole_number("epoch", epoch, least=0), hold
        self._unfinished = 0

    def begin(self, is_shared: bool) -> int:
        epoch = self.next
        if self.is_held:
            return epoch
        if not is_shared:
            self.next += 1
        elif self._unfinished > 1:
            raise RuntimeError(
                "An earlier loop over this loader stopped early, and the other ranks' may not "
                "have. Call loader.set_epoch(epoch) on every rank before each epoch."
            )
        return epoch

    def count(self, epoch: int, batches: Iterator[Any], length: int) -> Iterator[Any]:
        for given, batch in enumerate(batches, 1):
            self._unfinished += 1
            if given == length > 1:  # zip, for one, never asks for more than the last batch
                self._finish(epoch)
            yield batch
        self._finish(epoch)

    def _finish(self, epoch: int) -> None:
        self._unfinished = 0
        if self.next == epoch and not self.is_held:
            self.next += 1
