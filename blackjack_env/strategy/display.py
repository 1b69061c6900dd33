"""A chart as text, in a terminal's colours, and as HTML."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Protocol

from blackjack_env.game.cards import points_label
from blackjack_env.strategy.notation import UPCARDS

if TYPE_CHECKING:
    from rich.table import Table

# Tints of Okabe and Ito's palette, which also differ in lightness. The letters say the same as the colours.
COLOURS = {"H": "#ffffff", "S": "#f5ec7a", "D": "#7cc4ee", "P": "#39b795", "R": "#dfa6c6"}
LEGEND = {"H": "hit", "S": "stand", "D": "double", "P": "split", "R": "surrender"}
DOT = "·"
_FILLS = COLOURS | {DOT: "#eef0f2"}
_UPCARDS = [points_label(upcard) for upcard in UPCARDS]

_HTML = """\
{% set cell = "border:1px solid #c9ced4;padding:1px 0;width:2.3em;text-align:center;color:#111;" %}
<table style="border-collapse:collapse;font:13px/1.35 system-ui,sans-serif">
{% for kind, group in rows|groupby("kind")|sort(attribute="list.0.order") %}
<tr><th style="text-align:right;padding:8px 8px 2px">{{ kind }}</th>
{% for upcard in upcards %}<th scope="col" style="text-align:center;padding:8px 0 2px">{{ upcard }}</th>
{% endfor %}</tr>
{% for row in group %}
<tr><th scope="row" style="text-align:right;padding:0 8px;font-weight:400">{{ row.number }}</th>
{% for code in row.codes %}{% set mark = marks.get((row.label, upcards[loop.index0])) %}
<td style="{{ cell }}background:{{ colours[code[0]] }}
{%- if mark %};font-weight:700;box-shadow:inset 0 0 0 {{ mark[0] }}px #111" title="{{ mark[1] }}{% endif %}">
{{- code }}</td>
{% endfor %}</tr>
{% endfor %}{% endfor %}
{% for note in notes %}<tr><td colspan="11">{{ note }}</td></tr>{% endfor %}
</table>"""


class Grid(Protocol):
    unvisited: frozenset[tuple[str, str]]

    @property
    def insures(self) -> bool: ...

    def rows(self) -> Iterator[tuple[str, list[str]]]: ...


def shown_rows(chart: Grid) -> list[tuple[str, list[str]]]:
    return [
        (
            label,
            [DOT if (label, upcard) in chart.unvisited else code for upcard, code in zip(_UPCARDS, codes, strict=True)],
        )
        for label, codes in chart.rows()
    ]


def _is_plain_21(label: str, codes: list[str]) -> bool:
    return label.endswith("21") and set(codes) == {"S"}


def _notes(chart: Grid) -> list[str]:
    notes = {"Takes insurance.": chart.insures, f"Play never reached the cells with a {DOT}": chart.unvisited}
    return [note for note, applies in notes.items() if applies]


def chart_text(chart: Grid) -> str:
    lines = [
        f"{label:<8}" + "".join(f" {cell:<2}" for cell in cells)
        for label, cells in [("", _UPCARDS), *shown_rows(chart)]
    ]
    return "\n".join([line.rstrip() for line in lines] + _notes(chart))


def chart_table(chart: Grid) -> Table:
    from rich.table import Table
    from rich.text import Text

    legend = "  ".join(f"[black on {COLOURS[letter]}] {letter} [/] {move}" for letter, move in LEGEND.items())
    note = " ".join(["A small letter is the move to make otherwise.", *_notes(chart)])
    caption = Text.from_markup(f"{legend}\n{note}")
    table = Table(
        "", *(f" {upcard}" for upcard in _UPCARDS), box=None, padding=0, caption=caption, caption_style="none"
    )
    for label, codes in shown_rows(chart):
        if _is_plain_21(label, codes):
            table.add_row()
        else:
            table.add_row(f"{label:<9}", *(Text(f" {code:<4}", f"black on {_FILLS[code[0]]}") for code in codes))
    return table


def chart_html(
    chart: Grid,
    marks: Mapping[tuple[str, str], tuple[int, str]] | None = None,
) -> str:
    """``marks`` gives some cells, by row and upcard, a frame's width in pixels and a note."""
    import jinja2

    rows = [
        {"order": order, "label": label, "kind": label.split()[0], "number": label.split()[1], "codes": codes}
        for order, (label, codes) in enumerate(shown_rows(chart))
        if not _is_plain_21(label, codes)
    ]
    template = jinja2.Template(_HTML, autoescape=True, trim_blocks=True)
    page: str = template.render(rows=rows, upcards=_UPCARDS, colours=_FILLS, marks=marks or {}, notes=_notes(chart))
    return page
