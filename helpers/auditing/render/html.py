"""A report for a notebook, with thumbnails."""

import base64
import io

import jinja2

from ...errors import printable
from ..findings import Example, Result
from ..scanning import picture_of
from .lines import examples_to_show, head

_MOST_THUMBNAILS = 4  # for one example

# Users' names go only inside <code>, where a notebook does not read $ as mathematics.
_TEMPLATE = """\
{% macro box(finding, colour) %}
<div style="border-left: 4px solid {{ colour }}; padding-left: 10px; margin: 10px 0">
<b>{{ finding.kind }}</b> · {{ finding._headline }}
{% for example in examples_to_show(finding, result) %}
<div>
{%- for source in thumbnails(example) -%}
<img src="{{ source }}" alt="thumbnail" height="40" \
style="display: inline; vertical-align: middle; margin: 2px 6px 2px 0">
{%- endfor -%}
<code>{{ printable(example.text) }}</code></div>
{% endfor %}
{{ finding._advice }}</div>
{% endmacro %}
<p><b>{{ result._verdict }}</b></p>
{% for line in head(result) %}
<div><code>{{ printable(line) }}</code></div>
{% endfor %}
{% for finding in result.findings %}
{{ box(finding, "#d9534f") }}
{%- endfor %}
{% if result.notes %}
<details><summary>Notes, which are no fault</summary>
{% for note in result.notes %}
{{ box(note, "#999999") }}
{%- endfor %}
</details>
{% endif %}
"""


def as_html(result: Result) -> str:
    template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(_TEMPLATE)
    return template.render(
        result=result,
        head=head,
        examples_to_show=examples_to_show,
        thumbnails=_thumbnails,
        printable=printable,
    )


def _thumbnails(example: Example) -> list[str]:
    """Return a small picture of each readable sample, as an address that holds the PNG itself."""
    sources = []
    for item in example.items[:_MOST_THUMBNAILS]:
        picture = picture_of(item.split, item.position)
        if picture is None:
            continue
        picture.thumbnail((96, 96))
        png = io.BytesIO()
        picture.save(png, "PNG")
        sources.append(f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}")
    return sources
