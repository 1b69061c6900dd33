"""A sweep's learning curves, with a panel for each task."""

import io
import math
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, NullLocator

from blackjack_env.training.benchmark.boards import Board
from blackjack_env.training.benchmark.suite import CHECKPOINTS
from blackjack_env.training.reports.plots import STYLE, look_of, picture_of, shortened

_ACROSS = 3
_ROOM = 2  # the axis reaches this factor past the mean curves, wherever the bands and levels lie


@mpl.rc_context({**STYLE, "pdf.fonttype": 42})  # journals refuse Type 3 fonts
def pictures(boards: list[Board], creator: str) -> tuple[str, bytes]:
    """As a data URL, and as a PDF."""
    across, down = min(len(boards), _ACROSS), math.ceil(len(boards) / _ACROSS)
    figure = Figure((max(3.3 * across, 6), 2.8 * down + 0.9), layout=ConstrainedLayoutEngine(hspace=0.08))
    lines = [line for board in boards for line in board.lines]
    agents = list(dict.fromkeys(line.agent for line in sorted(lines, key=lambda line: len(line.curve) == 1)))
    handles: dict[str, Any] = {}
    for place, board in enumerate(boards, 1):
        handles |= _panel(figure.add_subplot(down, across, place), board, agents)
    if handles:
        columns = max(across, 2)
        figure.legend(handles.values(), handles, frameon=False, loc="outside lower center", ncols=columns, fontsize=9)
    pdf = io.BytesIO()
    figure.savefig(pdf, format="pdf", metadata={"Creator": creator, "CreationDate": None})
    return picture_of(figure.axes[0]), pdf.getvalue()


def _panel(axes: Axes, board: Board, agents: list[str]) -> dict[str, Any]:
    """A band spans the seeds: Student's interval can reach below 0, where a log axis has no end."""
    lines, handles = [line for line in board.lines if line.standing != "unranked"], {}
    curves = [line for line in lines if len(line.curve) > 1]
    heights = [100 * mean for line in curves or lines for mean in line.curve.values() if mean > 0] or [1]
    low, high = min(heights) / _ROOM, max(heights) * _ROOM
    for line in lines:
        look, means = look_of(agents.index(line.agent)), [100 * mean for mean in line.curve.values()]
        name = shortened(line.agent) + (f" ({line.reason})" if line.reason else "")
        if line in curves:
            style = "--" if line.reason else "-"
            (handles[name],) = axes.plot(list(line.curve), means, linewidth=1.4, linestyle=style, **look)
            seeds = [[100 * row.value for row in rows] for rows in line.by_budget.values()]
            band = [min(each) for each in seeds], [max(each) for each in seeds]
            axes.fill_between(list(line.curve), *band, color=look["color"], alpha=0.15, linewidth=0)
        elif low < means[0] < high:
            handles[name] = axes.axhline(means[0], color=look["color"], linestyle=":", linewidth=1.4)
    budget = board.task.budget
    axes.set(ylim=(low, high), xlim=(budget / 9, budget * 1.125))
    axes.set(xscale="log", yscale="log", xlabel="Environment steps", ylabel=board.task.game.regret_label)
    axes.set_title(board.task.name)
    axes.set_xticks([share * budget for share in CHECKPOINTS])
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 300 else (1,)))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_minor_locator(NullLocator())
    return handles
