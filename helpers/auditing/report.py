"""What an audit returns."""

from .findings import Result
from .render.text import as_text


class Report(Result):
    """``findings`` are faults to mend. ``notes`` are worth knowing, and are no fault."""

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        from .render.html import as_html  # here, so that the command need not wait for Jinja2

        return as_html(self)
