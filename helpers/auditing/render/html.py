"""A report for a notebook, with thumbnails."""

import jinja2

from ...errors import printable
from ..findings import Issue, Result
from .lines import examples_to_show, head
from .thumbnails import thumbnail_address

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
<details><summary>Notes, which are not faults</summary>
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


def _thumbnails(example: Issue) -> list[str]:
    sources = [thumbnail_address(item, 96, "PNG") for item in example.items[:_MOST_THUMBNAILS]]
    return [source for source in sources if source]
