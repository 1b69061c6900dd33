"""``blackjack evaluate``, ``compare`` and ``simulate``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from blackjack_env.agents.catalogue import BASELINES
from blackjack_env.kit.basics import FULL
from blackjack_env.training.cli.flags import (
    Flags,
    game_flags,
    penetration_flag,
    print_json,
    rule_flags,
    together,
    whole_number,
    workers_flag,
)

if TYPE_CHECKING:
    from blackjack_env.training.comparison import Scored

_RANDOM_ROUNDS = 10**6  # random play is far from everything else, and needs no finer score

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
    game_flags,
)


@click.command()
@click.argument("policy")
@_score_flags
def evaluate(policy: str, **flags: Any) -> None:
    """Score a policy beside basic strategy.

    POLICY is a run's folder, a chart's CSV file, a counting system's TOML file, or a baseline: basic, hi-lo,
    mimic-dealer, never-bust or random. A run is scored under its own rules, with any changes given here.
    """
    from blackjack_env.training.cli.terminal import show

    (result,) = _score([policy], flags, with_baselines=False)
    if flags["json"]:
        print_json(_as_dict(result))
    else:
        show(str(result.score))


@click.command()
@click.argument("policies", nargs=-1, required=True)
@_score_flags
def compare(policies: tuple[str, ...], **flags: Any) -> None:
    """Score runs, or anything else that evaluate takes, beside the baselines."""
    from blackjack_env.training.cli.terminal import show, table_of
    from blackjack_env.training.comparison import tabulate

    results = _score(list(policies), flags, with_baselines=True)
    game = results[0].score.game
    if flags["json"]:
        print_json({"env": game.id, "results": [_as_dict(result) for result in results]})
    else:
        show(str(game), table_of(*tabulate(results)))


@click.command()
@click.argument("chart", default="basic")
@click.option("--rounds", type=whole_number, metavar="N", default=10**8, help="[default: 1e8]")
@_seed_flag
@workers_flag
@penetration_flag
@rule_flags
def simulate(chart: str, rounds: int, seed: int, workers: int | None, **flags: Any) -> None:
    """Play a chart for many rounds. CHART is a CSV file, a tabular run or a baseline; by default, basic strategy."""
    import blackjack_env
    from blackjack_env.kit.games import game_of
    from blackjack_env.training.cli.candidates import common_game, find
    from blackjack_env.training.cli.terminal import show, table_of

    candidate = find(chart)
    game = game_of(FULL, **common_game([candidate], flags | {"env": FULL})[1])
    if (grid := candidate.at(game).chart) is None:
        raise ValueError(f"simulate plays a chart, and {chart} is not one; evaluate scores any policy")
    result = blackjack_env.simulate(grid, game.rules, rounds, seed, game.penetration, workers)
    if flags["json"]:
        print_json(result.to_dict())
    else:
        rows = [(f"{net:+g}", f"{share:.5%}") for net, share in result.distribution.items()]
        show(str(game), "", str(result), table_of(["Net result", "Share of rounds"], rows))


def _score(names: list[str], flags: Flags, *, with_baselines: bool) -> list["Scored"]:
    import blackjack_env
    from blackjack_env.kit.games import game_of
    from blackjack_env.training.cli.candidates import Candidate, common_game, find
    from blackjack_env.training.comparison import Scored

    report = flags["report"]
    if report and not report.parent.is_dir():
        raise ValueError(f"cannot write {report}: there is no folder {report.parent}")
    if report and report.exists() and report.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"{report} exists and is not a page, so the report will not replace it")
    candidates = [find(name) for name in dict.fromkeys(names)]
    env_id, settings = common_game(candidates, flags)
    if with_baselines:
        named = {candidate.name for candidate in candidates if candidate.policy is None}
        candidates += [Candidate(name) for name, (_, ids) in BASELINES.items() if env_id in ids and name not in named]
    game, results = game_of(env_id, **settings), []
    for candidate, policy in [(candidate, candidate.at(game)) for candidate in candidates]:
        is_baseline = candidate.policy is None
        rounds = flags["rounds"] or (_RANDOM_ROUNDS if is_baseline and candidate.name == "random" else flags["rounds"])
        score = blackjack_env.evaluate(
            policy, env_id, rounds=rounds, seed=flags["seed"], workers=flags["workers"], **settings
        )
        score = score if flags["bankroll"] is None else score.for_bankroll(flags["bankroll"])
        results.append(
            Scored(candidate.name, score, is_baseline, candidate.curve, candidate.env_id, candidate.card_weights)
        )
    if report:
        from blackjack_env.training.reports.pages import write_comparison

        write_comparison(report, results)
    return results


def _as_dict(result: "Scored") -> dict[str, Any]:
    return {"policy": result.name, **result.score.to_dict()}
