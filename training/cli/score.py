"""``blackjack evaluate``, ``compare`` and ``simulate``."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from blackjack_env.kit.basics import FULL
from blackjack_env.training.cli.flags import (
    Command,
    Flags,
    as_one,
    game_flags,
    named,
    own_policy_flags,
    penetration_flag,
    print_json,
    rule_flags,
    together,
    whole_number,
    workers_flag,
)

if TYPE_CHECKING:
    from blackjack_env.training.comparison import Scored


_seed_flag = click.option("--seed", type=whole_number, metavar="N", default=0, help="Fixes the cards.  [default: 0]")
_score_flags = together(
    click.option("--report", "--html", type=click.Path(dir_okay=False, path_type=Path), help="Write an HTML report."),
    click.option(
        "--rounds", type=whole_number, metavar="N", help="Rounds to play.  [default: until the error is small]"
    ),
    _seed_flag,
    workers_flag,
    click.option(
        "--bankroll",
        type=click.FloatRange(0, 1e15, min_open=True),
        help="Counting: units, for the risk of ruin.  [default: 1000]",
    ),
    own_policy_flags,
    game_flags,
)


@click.command(cls=Command)
@click.argument("policy", nargs=-1, required=True)
@_score_flags
def evaluate(policy: tuple[str, ...], **flags: Any) -> None:
    """Score a policy beside basic strategy.

    POLICY is a run's folder, a chart's CSV file or files, a counting system's TOML file, your own Python policy as
    path.py:name or module:name, or a baseline such as basic, hi-lo or random. A run is scored under its own rules,
    with any changes given here.
    """
    from blackjack_env.training.cli.terminal import show

    (result,) = _score([as_one(policy)], flags, baselines=False)
    if flags["json"]:
        print_json(result.to_dict())
    else:
        show(result.name, str(result.score))


@click.command(cls=Command)
@click.argument("policies", nargs=-1, required=True)
@click.option("--baselines/--no-baselines", default=True, help="Show the baselines too.  [default: on]")
@_score_flags
def compare(policies: tuple[str, ...], **flags: Any) -> None:
    """Score runs, or anything else that evaluate takes, beside the baselines. Join one chart's files with +.

    Runs that differ only in their seed, or a folder of them, also get a mean with its interval.
    """
    from blackjack_env.training.candidates import each_seed
    from blackjack_env.training.cli.terminal import show, table_of
    from blackjack_env.training.comparison import seed_means, tabulate, tabulate_means

    results = _score([run for name in policies for run in each_seed(name)], flags, baselines=flags["baselines"])
    game, means = results[0].score.game, seed_means(results)
    if flags["json"]:
        print_json(
            {
                "env": game.id,
                "results": [result.to_dict() for result in results],
                "means": [mean._asdict() for mean in means],
            }
        )
    else:
        show(str(game), table_of(*tabulate(results)))
        if means:
            show(table_of(*tabulate_means(means)))


@click.command(cls=Command)
@click.argument("chart", nargs=-1)
@click.option("--rounds", type=whole_number, metavar="N", default=10**8, help="[default: 1e8]")
@_seed_flag
@workers_flag
@penetration_flag
@rule_flags
def simulate(chart: tuple[str, ...], rounds: int, seed: int, workers: int | None, **flags: Any) -> None:
    """Play a chart for many rounds. CHART is a CSV file, a tabular run or a baseline; by default, basic strategy."""
    import blackjack_env
    from blackjack_env.training.cli.terminal import show, table_of

    (candidate,), game = named([as_one(chart) or "basic"], flags | {"env": FULL})
    if (grid := candidate.at(game).chart) is None:
        raise ValueError(f"simulate plays a chart, and {candidate.name} is not one; evaluate scores any policy")
    result = blackjack_env.simulate(grid, game.rules, rounds, seed, game.penetration, workers)
    if flags["json"]:
        print_json(result.to_dict())
    else:
        rows = [(f"{net:+g}", f"{share:.5%}") for net, share in result.distribution.items()]
        show(str(game), "", str(result), table_of(["Net result", "Share of rounds"], rows))


def _score(names: list[str], flags: Flags, *, baselines: bool) -> list[Scored]:
    from blackjack_env.training.comparison import score_all, with_baselines

    if report := flags["report"]:
        from blackjack_env.training.reports.pages import require_ours, write_comparison

        require_ours(report)
    candidates, game = named(names, flags)
    with redirect_stdout(sys.stderr):  # a user's policy may print, and stdout may be for JSON
        options = {name: flags[name] for name in ("rounds", "bankroll", "seed", "workers")}
        results = score_all(with_baselines(candidates, game) if baselines else candidates, game, **options)
    if report:
        write_comparison(report, results)
    return results
