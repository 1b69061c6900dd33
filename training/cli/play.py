"""``blackjack play``."""

from typing import Any

import click

from blackjack_env.kit.basics import FULL
from blackjack_env.training.cli.flags import game_flags, print_json, whole_number


@click.command()
@click.argument("policy", required=False)
@click.option("--rounds", type=click.IntRange(1), help="Stop after this many.  [default: 10 when watching]")
@click.option("--seed", type=whole_number, metavar="N", help="Fixes the cards.")
@click.option("--cards", help='Stack the first cards, in deal order, such as "8 T 8 7".')
@click.option("--chips", type=click.IntRange(1), default=1000, show_default=True, help="What you sit down with.")
@click.option("--hints/--no-hints", default=True, help="Show the best move before you choose. ? always shows it.")
@click.option(
    "--delay", type=click.FloatRange(0, 60), default=1.0, show_default=True, help="Seconds between watched moves."
)
@game_flags
def play(policy: str | None, rounds: int | None, seed: int | None, cards: str | None, **flags: Any) -> None:
    """Play at the table, with the solver's hints and the cost of each mistake.

    With POLICY, a run or anything else that evaluate takes, watch it play instead.
    """
    from blackjack_env.kit.games import game_of
    from blackjack_env.training.cli.candidates import common_game, find
    from blackjack_env.training.cli.playing import Person, watch

    candidates = [find(policy)] if policy else []
    env_id, settings = common_game(candidates, flags)
    game = game_of(env_id, **settings)

    def say(text: str) -> None:
        click.echo(text, err=flags["json"])

    if candidates:
        summary = watch(candidates[0].at(game), rounds or 10, seed, cards, flags["delay"], say)
    elif env_id != FULL:
        raise ValueError("you play at a plain table; for a shoe that you can count, give --penetration 0.75")
    else:
        summary = Person(game, flags["chips"], seed, cards, say, hints=flags["hints"]).play(rounds)
    if flags["json"]:
        print_json(summary)
