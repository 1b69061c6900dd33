"""``blackjack solve``."""

from pathlib import Path
from typing import Any

import click

from blackjack_env.training.cli.flags import (
    Command,
    choice,
    print_json,
    refuse_given,
    rule_flags,
    rules_given,
    whole_numbers,
)


@click.command(cls=Command)
@click.option("--hand", metavar="CARDS", help='Value the moves of this hand, such as "T 6". It needs --upcard.')
@click.option("--upcard", metavar="CARD", help="The dealer's card.")
@click.option("--phase", type=choice("playing", "surrender", "insurance"), default="playing", help="Value an offer.")
@click.option("--composition", type=whole_numbers, metavar="COUNTS", help="A part-dealt shoe: ten counts, aces first.")
@click.option("--csv", type=click.Path(dir_okay=False, path_type=Path), help="Save the chart in this new file.")
@rule_flags
def solve(hand: str | None, upcard: str | None, phase: str, composition: Any, csv: Path | None, **flags: Any) -> None:
    """Print basic strategy and the house edge, exactly, or the value of one hand's moves."""
    import blackjack_env
    from blackjack_env.training.cli.terminal import show, table_of

    if (hand is None) != (upcard is None):
        raise click.UsageError("--hand and --upcard go together.")
    if hand is None and phase != "playing":
        raise click.UsageError("--phase values an offer to one hand: give --hand and --upcard.")
    if composition is not None:
        refuse_given(["decks"], "beside --composition, which says what the shoe holds")
    if csv and csv.exists():
        raise ValueError(f"{csv} already exists: choose a new file for the chart")
    solution = blackjack_env.solve(rules_given(flags), composition)
    result: dict[str, Any] = {"rules": solution.rules.to_dict(), "composition": composition}
    title = str(solution.rules)
    if composition is not None:
        title += f"; a shoe of {sum(solution.composition)} cards"
    if hand is not None and upcard is not None:
        values = solution.action_values(hand, upcard, phase)
        ranking = sorted(values, key=lambda move: -values[move])
        result |= {"hand": hand, "upcard": upcard, "best": str(ranking[0])}
        result["action_values"] = {str(move): values[move] for move in ranking}
        rows = [(str(move), f"{values[move]:+.4%}", f"{values[ranking[0]] - values[move]:.4%}") for move in ranking]
        shown = [table_of([f"{hand} against {upcard}", "Value", "Cost"], rows)]
    else:
        result |= {
            "expected_return": solution.expected_return,
            "basic_return": solution.basic_return,
            "house_edge": -solution.basic_return,
            "chart": dict(solution.basic_strategy.rows()),
        }
        edges = (
            f"House edge  {-solution.basic_return:.5%} against this chart\n"
            f"            {-solution.expected_return:.5%} against play by the hand's exact cards"
        )
        shown = ["", solution.basic_strategy, "", edges]  # type: ignore[list-item]
    if csv:
        solution.basic_strategy.to_csv(csv)
    if flags["json"]:
        print_json(result)
    else:
        show(title, *shown)
