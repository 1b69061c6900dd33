"""Filling the report's templates."""

import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

import blackjack_env
from blackjack_env.kit.basics import write_file
from blackjack_env.kit.games import (
    COLOURS,
    FRAMES,
    LEGEND,
    Z95,
    CountingEvaluation,
    Evaluation,
    Score,
    chart_html,
    solution_of,
)
from blackjack_env.training.candidates import Candidate, common_game
from blackjack_env.training.comparison import (
    Scored,
    briefly_named,
    ranked,
    score_all,
    seed_means,
    tabulate,
    tabulate_means,
    with_baselines,
)
from blackjack_env.training.reports import plots
from blackjack_env.training.reports.plots import Series

_Page = tuple[str, str, float, dict[str, Any]]  # a template, the returns' label and mark, and the other parts
_FAR_BEHIND = 0.02  # a baseline that trails by this much a round would flatten the plot of returns
_FOOTER = rb"<footer>Made by blackjack-env [^<]+</footer>\s*</body>\s*</html>\s*$"
_RARE = 0.001  # of rounds: a true count that is too noisy to plot
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("blackjack_env.training.reports"), autoescape=True, undefined=jinja2.StrictUndefined
)
_TEMPLATES.filters["percent"] = "{:.4%}".format


def write_page(path: Path, template: str, **values: Any) -> None:
    page = _TEMPLATES.get_template(template).render(version=blackjack_env.__version__, **values)
    require_ours(path)
    write_file(path, page.encode(errors="replace"))


def require_ours(path: Path) -> None:
    """A report replaces only another report."""
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.parent}")
    if path.is_dir() or (path.is_file() and not re.search(_FOOTER, path.read_bytes()[-200:])):
        raise ValueError(f"{path} exists and is not one of our reports, so it will not be replaced")


def report(
    policies: Mapping[str, Any],
    path: str | PathLike[str],
    env_id: str | None = None,
    *,
    baselines: bool = True,
    rounds: int | None = None,
    seed: int | None = 0,
    workers: int | None = None,
    bankroll: float | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Write the page that ``blackjack compare --report`` does, and return the scores on it by name.

    Args:
        policies: By name: scores, runs, or anything that ``evaluate`` takes. All are shown for one game.
        path: A new file, or an earlier report.
        env_id: As for ``evaluate``, as are ``rounds``, ``seed``, ``workers`` and ``settings``.
        baselines: Whether the baselines are shown too.
        bankroll: Units, for the risk of ruin at counting.
    """
    if (
        not isinstance(policies, Mapping)
        or not policies
        or not all(isinstance(name, str) and each is not None for name, each in policies.items())
    ):
        raise ValueError('policies is a dict by name, such as {"mine": score, "ours": run}')
    require_ours(Path(path))
    candidates = [Candidate.of(name, given) for name, given in policies.items()]
    game = common_game(candidates, env_id, settings)
    for name, score in policies.items():
        if isinstance(score, Score) and str(score.game) != str(game):
            raise ValueError(f"{name} was scored on {score.game}, and the report is of {game}")
    candidates = with_baselines(candidates, game) if baselines else candidates
    results = score_all(candidates, game, rounds=rounds, bankroll=bankroll, seed=seed, workers=workers)
    write_comparison(Path(path), results)
    return {result.candidate.name: result.score for result in results}


def write_comparison(path: Path, results: list[Scored]) -> None:
    results = ranked(briefly_named(results))
    best = results[0].score
    trained = [each.score.expected_return for each in results if not each.candidate.is_baseline]
    lowest = min([best.expected_return - _FAR_BEHIND * max(best.game.bets), *trained])
    near = [each for each in results if each.score.expected_return >= lowest]
    template, label, mark, parts = _PAGES[type(best)](results, near)
    returns = plots.intervals(
        [each.name for each in near],
        [100 * each.score.expected_return for each in near],
        [100 * Z95 * each.score.standard_error for each in near],
        label,
        100 * mark,
    )
    curves = [
        Series(each.name, *zip(*((point.steps, *point.regret_percent()) for point in each.curve), strict=True))
        for each in results
        if each.curve and each.curve[0].regret is not None  # older counting runs kept none
    ]
    left_out = [each.name for each in results[len(near) :]]
    by_steps = curves and plots.lines(curves, "Environment steps", best.game.regret_label, log_x=True, log_y=True)
    pictures = {"returns": returns, "curves": by_steps}
    parts["means"] = tabulate_means(seed_means(results))
    write_page(path, template, game=best.game, table=tabulate(results), left_out=left_out, **pictures, **parts)


def _play_page(results: list[Scored], _near: list[Scored]) -> _Page:
    shown = [each for each in results if not each.candidate.is_baseline] or results[:1]
    charts = [(result, Markup(result.score.chart_html())) for result in shown]
    basic = Markup(chart_html(solution_of(results[0].score.rules).basic_strategy))
    label = "Expected return, % of the bet\n(the line is basic strategy)"
    parts = {
        "charts": charts,
        "basic": basic,
        "frames": FRAMES,
        "moves": [(key, LEGEND[key], COLOURS[key]) for key in LEGEND],
    }
    return "play.html", label, results[0].score.basic_return, parts


def _counting_page(everyone: list[Scored], results: list[Scored]) -> _Page:
    bets, edges = [], []
    for result in results:
        rows = [row for row in result.score.by_true_count if row.share > _RARE and abs(row.true_count) < 10]
        counts = [row.true_count for row in rows]
        bets.append(Series(result.name, counts, [row.mean_bet for row in rows]))
        margins = [100 * Z95 * row.edge_standard_error for row in rows]
        edges.append(Series(result.name, counts, [100 * row.edge for row in rows], margins))
    tags = {result.name: result.candidate.card_weights for result in results if result.candidate.card_weights}
    label = "Hi-Lo true count at the bet, floored"
    parts = {
        "results": [each for each in everyone if not each.candidate.is_baseline] or everyone[:1],
        "bets": plots.lines(bets, label, "Mean bet, units"),
        "edges": plots.lines(edges, label, "Edge, % of the opening bet"),
        "weights": tags and plots.card_weights(tags),
    }
    return "counting.html", "Units won per 100 rounds", 0, parts


_PAGES = {Evaluation: _play_page, CountingEvaluation: _counting_page}
