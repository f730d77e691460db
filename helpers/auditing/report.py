"""What an audit returns."""

from typing import TYPE_CHECKING

from .findings import Result
from .render.table import COLUMNS, rows_of
from .render.text import as_text

if TYPE_CHECKING:
    import pandas


class Report(Result):
    """``findings`` are faults to fix. ``notes`` are worth knowing, and are no fault."""

    def table(self) -> "pandas.DataFrame":
        """Return a row for each image that a finding or a note names.

        The columns are ``kind``, ``split``, ``index`` (in that split's dataset), ``path``
        (absolute, or None), ``label`` and ``group``. Copies of one picture share a group.
        """
        import pandas  # here, so that the command need not wait for it

        # As objects, since pandas would turn None into NaN, and whole labels beside it into floats.
        table = pandas.DataFrame(rows_of(self), columns=COLUMNS, dtype=object)
        return table.astype({"index": "int64", "group": "int64"})

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        from .render.html import as_html  # here, so that the command need not wait for Jinja2

        return as_html(self)
