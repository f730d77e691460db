"""Where a loader is in its epochs, and how a checkpoint keeps that.

An epoch's order and draws follow from the seed and the epoch's number. So a checkpoint needs no
generator's state: two numbers say where to carry on.
"""

from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any, NamedTuple

from .arguments import whole_number
from .epochs import EpochCounter

STATE_FORMAT = 2  # format 1 has fewer settings


class Position(NamedTuple):
    epoch: int
    batch: int  # how many of that epoch's batches have been given


class ResumableLoader:
    """Counts epochs and batches, for a subclass that can start at any of them."""

    def __init__(self) -> None:
        self._epochs = EpochCounter()
        self._reached = Position(0, 0)  # where a resumed run would carry on
        self._loaded: Position | None = None  # kept until that epoch is finished, or another begins
        self.batch_sampler = SimpleNamespace(sampler=self._epochs)  # where Lightning sets the epoch

    def __len__(self) -> int:
        raise NotImplementedError

    def _batches_from(self, start: Position) -> Iterator[Any]:
        raise NotImplementedError

    def _settings(self) -> dict[str, Any]:
        """Return what must be equal for a position to mean the same in another loader."""
        raise NotImplementedError

    def _is_shuffled_among_ranks(self) -> bool:
        raise NotImplementedError

    def __iter__(self) -> Iterator[Any]:
        # This runs at the first batch, which matters: Lightning sets the epoch after iter().
        start = self._start_of(self._epochs.begin(self._is_shuffled_among_ranks()))
        if start != self._loaded:
            self._loaded = None
        batches = self._epochs.count(
            start.epoch, self._batches_from(start), len(self) - start.batch
        )
        for given, batch in enumerate(batches, start.batch + 1):
            self._reached = Position(start.epoch, given)
            yield batch
        self._reached, self._loaded = Position(start.epoch + 1, 0), None

    def _start_of(self, epoch: int) -> Position:
        if self._loaded is not None and self._loaded.epoch == epoch:
            return self._loaded
        return Position(epoch, 0)

    def set_epoch(self, epoch: int) -> None:
        """Make every loop give this epoch, until another is set. The first epoch is 0.

        After ``load_state_dict``, setting the epoch that was interrupted keeps the place in it.
        """
        self._epochs.set_epoch(epoch, hold=True)
        self._reached = self._start_of(self._epochs.next)

    def state_dict(self) -> dict[str, Any]:
        """Return the place after the last batch that was given, as a few plain values.

        ``state["epoch"]`` is the epoch at which to carry on, and ``state["batch"]`` is how many of
        its batches are done. The state is the same on every rank, so one rank's will do for all.
        """
        epoch, batch = self._reached
        if batch == len(self) and not self._epochs.is_held:
            epoch, batch = epoch + 1, 0
        return {
            "format": STATE_FORMAT,
            "epoch": epoch,
            "batch": batch,
            "held_epoch": self._epochs.next if self._epochs.is_held else None,
            "settings": self._settings(),
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Make the next loop carry on from the place that ``state_dict`` returned.

        Raises:
            ValueError: The state is from a loader with other data or settings.
        """
        if not isinstance(state, Mapping) or state.keys() != self.state_dict().keys():
            raise ValueError(
                f"This is not the state of a {type(self).__name__}. Pass what its state_dict() "
                "returned, and not the whole checkpoint or another kind of loader's state."
            )
        if state["format"] not in (1, STATE_FORMAT):
            raise ValueError("This state is from a later version of helpers. Update the course.")
        differences = []
        settings = self._settings()
        for name, saved in state["settings"].items():
            if saved != settings.get(name):
                differences.append(f"{name} was {saved!r} and is now {settings.get(name)!r}")
        if differences:
            raise ValueError(
                f"The state is from a different loader: {'; '.join(differences)}. Make the loader "
                "as it was. Or leave the state out, and begin a whole epoch with set_epoch."
            )
        epoch = whole_number("The state's epoch", state["epoch"], least=0)
        batch = whole_number("The state's batch", state["batch"], least=0)
        if batch > len(self):
            raise ValueError(f"The state is at batch {batch}, but an epoch has only {len(self)}.")
        self._loaded = Position(epoch, batch)
        self._epochs.set_epoch(epoch)
        if state["held_epoch"] is not None:
            self.set_epoch(state["held_epoch"])
        self._reached = self._loaded
