"""Filling the report's templates."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup

import blackjack_env
from blackjack_env.envs.lookup import game_of
from blackjack_env.scoring.ratios import Z95
from blackjack_env.strategy.display import COLOURS, LEGEND, chart_html
from blackjack_env.strategy.solution import solution_of
from blackjack_env.training.comparison import Standing, describe_game, tabulate
from blackjack_env.training.files import write_atomically
from blackjack_env.training.reports import plots
from blackjack_env.training.reports.plots import Series

if TYPE_CHECKING:
    from blackjack_env.training.benchmark.suite import Task
    from blackjack_env.training.benchmark.sweep import Results

FRAMES = ((1e-4, 4), (1e-5, 2), (0.0, 1))  # a wrong cell's frame, in pixels, from each cost up
_FAR_BEHIND = 0.02  # a baseline that trails by this much a round would flatten the plot of returns
_RARE = 0.001  # of rounds: a true count that is too noisy to plot
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("blackjack_env.training.reports"), autoescape=True, undefined=jinja2.StrictUndefined
)
_TEMPLATES.filters["percent"] = "{:.4%}".format


def _write(path: Path, template: str, **values: Any) -> None:
    page = _TEMPLATES.get_template(template).render(version=blackjack_env.__version__, **values)
    write_atomically(path, page.encode(errors="replace"))


def write_comparison(path: Path, game: str, standings: list[Standing], bankroll: float) -> None:
    ranked = sorted(standings, key=lambda standing: -standing.score.expected_return)
    best = ranked[0].score
    trained = [each.score.expected_return for each in ranked if not each.is_baseline]
    lowest = min([best.expected_return - _FAR_BEHIND * getattr(best, "mean_bet", 1), *trained])
    near = [each for each in ranked if each.score.expected_return >= lowest]
    counting = not hasattr(best, "regret")
    returns = plots.intervals(
        [each.name for each in near],
        [100 * each.score.expected_return for each in near],
        [100 * Z95 * each.score.standard_error for each in near],
        "Units won per 100 rounds" if counting else "Expected return, % of the bet (the line is basic strategy)",
        0 if counting else 100 * best.basic_return,
    )
    curves = [
        Series(
            each.name,
            [point.steps for point in each.curve],
            [100 * (point.expected_return if point.regret is None else point.regret) for point in each.curve],
            [
                100 * Z95 * (point.standard_error if counting else point.regret_standard_error or 0)
                for point in each.curve
            ],
        )
        for each in ranked
        if each.curve and (each.curve[0].regret is None) == counting
    ]
    _write(
        path,
        "counting.html" if counting else "play.html",
        game=game,
        table=tabulate(standings, bankroll),
        returns=returns,
        left_out=[each.name for each in ranked[len(near) :]],
        curves=curves and _by_steps(curves, counting=counting),
        **(_counting_parts(near) if counting else _chart_parts(ranked)),
    )


def _by_steps(curves: list[Series], *, counting: bool) -> str:
    label = "Units won per 100 rounds" if counting else "Regret, % of the bet"
    return plots.lines(curves, "Environment steps", label, log_x=True, log_y=not counting)


def _chart_parts(standings: list[Standing]) -> dict[str, Any]:
    charts = []
    for standing in [each for each in standings if not each.is_baseline] or standings[:1]:
        marks = {
            (wrong.hand, wrong.upcard): (next(width for cost, width in FRAMES if wrong.cost >= cost), str(wrong))
            for wrong in standing.score.mistakes
        }
        charts.append((standing, Markup(chart_html(standing.score.chart, marks, standing.score.unvisited))))
    basic = Markup(chart_html(solution_of(standings[0].score.rules).basic_strategy))
    return {
        "charts": charts,
        "basic": basic,
        "frames": FRAMES,
        "moves": [(key, LEGEND[key], COLOURS[key]) for key in LEGEND],
    }


def _counting_parts(standings: list[Standing]) -> dict[str, Any]:
    bets, edges = [], []
    for standing in standings:
        rows = [row for row in standing.score.by_true_count if row.share > _RARE and abs(row.true_count) < 10]
        counts = [row.true_count for row in rows]
        bets.append(Series(standing.name, counts, [row.mean_bet for row in rows]))
        margins = [100 * Z95 * row.edge_standard_error for row in rows]
        edges.append(Series(standing.name, counts, [100 * row.edge for row in rows], margins))
    tags = {standing.name: standing.tags for standing in standings if standing.tags}
    label = "Hi-Lo true count at the bet, floored"
    return {
        "bets": plots.lines(bets, label, "Mean bet, units"),
        "edges": plots.lines(edges, label, "Edge, % of the opening bet"),
        "weights": tags and plots.card_weights(tags),
    }


def write_sweep(path: Path, tasks: list["Task"], results: "Results") -> None:
    from blackjack_env.training.benchmark.sweep import leaderboard, means, suite_name

    sections = []
    for task in tasks:
        curves, counting = means(results, task), task.metric != "regret"
        series = [
            Series(agent, *zip(*((mean.budget, 100 * mean.value, 100 * mean.margin) for mean in curve), strict=True))
            for agent, curve in sorted(curves.items())  # so that an agent keeps its colour from task to task
            if agent != ("random" if counting else "basic")  # each lies off its plot's scale
        ]
        game = describe_game(task.env_id, game_of(task.env_id, **task.settings))
        sections.append((task, game, leaderboard(results, task), series and _by_steps(series, counting=counting)))
    failures = [(cell, outcome.error) for cell, outcome in results if outcome.error]
    _write(path, "sweep.html", suite=suite_name(tasks[0]), sections=sections, failures=failures)
