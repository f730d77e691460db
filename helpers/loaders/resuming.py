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
        self._next_epoch = 0  # that of the next loop
        self._is_held = False  # whether set_epoch has been called
        self._reached = Position(0, 0)  # where a resumed run would carry on
        self._loaded: Position | None = None  # kept until that epoch is finished, or another begins
        self._latest_loop = [0]  # its epoch, which can be changed until it gives a batch

    def __len__(self) -> int:
        raise NotImplementedError

    def _batches_from(self, start: Position) -> Iterator[Any]:
        raise NotImplementedError

    def _settings(self) -> dict[str, Any]:
        """Return what must be equal for a position to mean the same in another loader."""
        raise NotImplementedError

    def __iter__(self) -> Iterator[Any]:
        self._latest_loop = [self._next_epoch]
        self._reached = self._start_of(self._next_epoch)
        if not self._is_held:
            self._next_epoch += 1
        return self._counted_batches(self._latest_loop)

    def _start_of(self, epoch: int) -> Position:
        if self._loaded is not None and self._loaded.epoch == epoch:
            return self._loaded
        return Position(epoch, 0)

    def _counted_batches(self, loop: list[int]) -> Iterator[Any]:
        start = self._start_of(loop[0])
        if start != self._loaded:
            self._loaded = None
        for given, batch in enumerate(self._batches_from(start), start.batch + 1):
            self._reached = Position(start.epoch, given)
            yield batch
        self._reached, self._loaded = Position(start.epoch + 1, 0), None

    def set_epoch(self, epoch: int) -> None:
        """Make every loop give this epoch, until another is set. The first epoch is 0.

        After ``load_state_dict``, setting the epoch that was interrupted keeps the place in it.
        """
        self._next_epoch, self._is_held = whole_number("epoch", epoch, least=0), True
        self._reached = self._start_of(self._next_epoch)
        self._latest_loop[0] = self._next_epoch  # Lightning calls iter() first, and this second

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
            "held_epoch": self._next_epoch if self._is_held else None,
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
        self._loaded = Position(epoch, batch)
        self._next_epoch, self._is_held = epoch, False
        if state["held_epoch"] is not None:
            self.set_epoch(state["held_epoch"])
        self._reached = self._loaded
