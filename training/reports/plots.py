"""The report's plots. Series differ in marker as well as in Okabe and Ito's colours, for colour-blind readers."""

import base64
import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, MaxNLocator, NullFormatter

from blackjack_env.kit.basics import HI_LO_TAGS, points_label

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "os^DvPX*"
STYLE: Any = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e4e7ea",
    "font.size": 10,
    "text.parse_math": False,  # names are users' text
    "svg.hashsalt": "blackjack",
}
_WIDTH = 5.2  # inches: at a phone's width, text stays legible
_LOWEST_REGRET = 1e-4  # percent; a log scale cannot show 0


class Series(NamedTuple):
    name: str
    x: Sequence[float]
    y: Sequence[float]
    margin: Sequence[float] | None = None


def look_of(number: int, size: float = 4.5) -> dict[str, Any]:
    return {"color": _COLOURS[number % len(_COLOURS)], "marker": _MARKERS[number % len(_MARKERS)], "markersize": size}


def _axes(height: float = 3.1) -> Axes:
    return Figure((_WIDTH, height), layout="constrained").add_subplot()


def picture_of(axes: Axes) -> str:
    """As a data URL, so that the page needs no other file."""
    svg = io.BytesIO()
    axes.figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))  # type: ignore[union-attr]
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def shortened(name: str) -> str:
    return name if len(name) <= 32 else "…" + name[-31:]


def _legend(axes: Axes, handles: list[Any], names: list[str]) -> None:
    columns = 3 if max(map(len, names), default=0) <= 16 else 1
    figure: Any = axes.figure
    figure.set_figheight(figure.get_figheight() + 0.22 * len(names[::columns]))
    figure.legend(handles, [*map(shortened, names)], frameon=False, loc="outside lower center", ncols=columns)


@mpl.rc_context(STYLE)
def lines(series: list[Series], x_label: str, y_label: str, *, log_x: bool = False, log_y: bool = False) -> str:
    """A series of one point is drawn as a level."""
    axes, handles = _axes(), []
    floor = _LOWEST_REGRET if log_y else -np.inf
    for number, (_, x, y, margin) in enumerate(series):
        heights, look = np.maximum(y, floor), look_of(number)
        if len(x) == 1 and any(len(other.x) > 1 for other in series):
            handles.append(
                axes.axhline(heights[0], color=look["color"], linestyle=(0, (2 + number % 4 * 2, 2)), linewidth=1.2)
            )
            continue
        handles += axes.plot(x, heights, linewidth=1.4, **look)
        if margin is not None and np.isfinite(margin).all():
            low, high = np.maximum(np.subtract(y, margin), floor), np.maximum(np.add(y, margin), floor)
            low = np.maximum(low, heights**2 / high / 2) if log_y else low  # or one near 0 would squash the curves
            axes.fill_between(x, low, high, color=look["color"], alpha=0.15, linewidth=0)
    axes.set(xlabel=x_label, ylabel=y_label, xscale="log" if log_x else "linear", yscale="log" if log_y else "linear")
    if log_x:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.xaxis.set_minor_formatter(NullFormatter())
        if len(ticks := sorted({x for each in series for x in each.x})) < 6:
            axes.set_xticks(ticks)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if log_y:
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
    _legend(axes, handles, [each.name for each in series])
    return picture_of(axes)


@mpl.rc_context(STYLE)
def intervals(names: list[str], values: list[float], margins: list[float], label: str, mark: float) -> str:
    """A dot and an interval for each name, and a line at ``mark``."""
    axes = _axes(0.9 + 0.35 * len(names))
    axes.axvline(mark, color="#555555", linewidth=1, linestyle="--")
    axes.errorbar(
        values, range(len(names)), xerr=np.nan_to_num(margins, posinf=0), fmt="o", color=_COLOURS[0], capsize=4
    )
    axes.set_yticks(range(len(names)), map(shortened, names))
    axes.set(xlabel=label, ylim=(len(names) - 0.5, -0.5))
    axes.ticklabel_format(axis="x", useOffset=False)
    axes.locator_params(axis="x", nbins=4)  # close returns have long labels
    return picture_of(axes)


@mpl.rc_context(STYLE)
def card_weights(learned: dict[str, list[float]]) -> str:
    """Each learner's weights are scaled to the size of Hi-Lo's tags."""
    axes, order = _axes(3.2), [*range(2, 11), 1]
    handles: list[Any] = [axes.bar(range(10), HI_LO_TAGS[order], color="#c9ced4", width=0.6)]
    for number, weights in enumerate(learned.values()):
        scaled = np.array([0, *weights]) * np.linalg.norm(HI_LO_TAGS) / (np.linalg.norm(weights) or 1)
        handles += axes.plot(range(10), scaled[order], linestyle="none", **look_of(number, 8))
    axes.set_xticks(range(10), map(points_label, order))
    axes.set(xlabel="Card seen", ylabel="Weight")
    _legend(axes, handles, ["Hi-Lo's tags", *learned])
    return picture_of(axes)
