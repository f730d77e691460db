"""Where a loader is in its epochs, and how a checkpoint keeps that.

An epoch's order and draws follow from the seed and the epoch's number. So a checkpoint needs no
generator's state: two numbers say where to carry on.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from .arguments import whole_number

STATE_FORMAT = 1


class Position(NamedTuple):
    epoch: int
    batch: int  # how many of that epoch's batches have been given


class ResumableLoader:
    """Counts epochs and batches, for a subclass that can start at any of them."""

    def __init__(self) -> None:
        self._start = Position(0, 0)  # of the next loop
        self._reached = Position(0, 0)  # by the latest loop
        self._is_held = False  # whether set_epoch has been called

    def __len__(self) -> int:
        raise NotImplementedError

    def _batches_from(self, start: Position) -> Iterator[Any]:
        raise NotImplementedError

    def _settings(self) -> dict[str, Any]:
        """Return what must be equal for a position to mean the same in another loader."""
        raise NotImplementedError

    def __iter__(self) -> Iterator[Any]:
        start = self._reached = self._start
        if not self._is_held:
            self._start = Position(start.epoch + 1, 0)
        return self._counted_batches(start)

    def _counted_batches(self, start: Position) -> Iterator[Any]:
        for given, batch in enumerate(self._batches_from(start), start.batch + 1):
            self._reached = Position(start.epoch, given)
            yield batch
        if self._start == start:  # a resumed epoch is over; if it is asked for again, it is whole
            self._start = Position(start.epoch, 0)

    def set_epoch(self, epoch: int) -> None:
        """Make every loop give this epoch, until another is set. The first epoch is 0.

        After ``load_state_dict``, setting the epoch that was interrupted keeps the place in it.
        """
        epoch = whole_number("epoch", epoch, least=0)
        if epoch != self._start.epoch:
            self._start = Position(epoch, 0)
        self._reached, self._is_held = self._start, True

    def state_dict(self) -> dict[str, Any]:
        """Return the place after the last batch that was given, as a few plain values.

        ``state["epoch"]`` is the epoch at which to carry on, and ``state["batch"]`` is how many of
        its batches are done. The state is the same on every rank, so one rank's will do for all.
        """
        epoch, batch = self._reached
        if batch == len(self) and not self._is_held:
            epoch, batch = epoch + 1, 0
        return {
            "format": STATE_FORMAT,
            "epoch": epoch,
            "batch": batch,
            "is_held": self._is_held,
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
        if state["format"] != STATE_FORMAT:
            raise ValueError("This state is from a later version of helpers. Update the course.")
        differences = []
        for name, value in self._settings().items():
            saved = state["settings"].get(name)
            if saved != value:
                differences.append(f"{name} was {saved!r} and is now {value!r}")
        if differences:
            raise ValueError(
                f"The state is from a different loader: {'; '.join(differences)}. Make the loader "
                "as it was. Or leave the state out, and begin a whole epoch with set_epoch."
            )
        epoch = whole_number("The state's epoch", state["epoch"], least=0)
        batch = whole_number("The state's batch", state["batch"], least=0)
        if batch > len(self):
            raise ValueError(f"The state is at batch {batch}, but an epoch has only {len(self)}.")
        self._start = self._reached = Position(epoch, batch)
        self._is_held = bool(state["is_held"])
