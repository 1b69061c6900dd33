"""``blackjack play``."""

from typing import Any

import click

from blackjack_env.kit.basics import FULL
from blackjack_env.training.cli.flags import (
    Command,
    as_one,
    game_flags,
    named,
    own_policy_flags,
    print_json,
    refuse_given,
    whole_number,
)


@click.command(cls=Command)
@click.argument("policy", nargs=-1)
@click.option("--rounds", type=click.IntRange(1), help="Stop after this many.  [default: 10 when watching]")
@click.option("--seed", type=whole_number, metavar="N", help="Fixes the cards.")
@click.option("--cards", help='Stack the first cards, in deal order, such as "8 T 8 7".')
@click.option("--chips", type=click.IntRange(1), default=1000, show_default=True, help="What you sit down with.")
@click.option("--hints/--no-hints", default=True, help="Show the best move before you choose. ? always shows it.")
@click.option(
    "--delay", type=click.FloatRange(0, 60), default=1.0, show_default=True, help="Seconds between watched moves."
)
@own_policy_flags
@game_flags
def play(policy: tuple[str, ...], rounds: int | None, seed: int | None, cards: str | None, **flags: Any) -> None:
    """Play at the table, with the solver's hints and the cost of each mistake.

    With POLICY, a run or anything else that evaluate takes, watch it play instead.
    """
    from blackjack_env.training.cli.playing import Person, watch
    from blackjack_env.training.cli.terminal import wrapped

    candidates, game = named([as_one(policy)] if policy else [], flags)

    def say(text: str) -> None:
        click.echo(wrapped(text), err=flags["json"])

    if candidates:
        refuse_given(["chips", "hints"], "when you watch a policy")
        summary = watch(candidates[0].at(game), rounds or 10, seed, cards, flags["delay"], say)
    elif game.id != FULL:
        raise ValueError("you play at a plain table; for a shoe that you can count, give --penetration 0.75")
    else:
        refuse_given(["delay", "encoding"], "when you play yourself")
        summary = Person(game, flags["chips"], seed, cards, say, hints=flags["hints"]).play(rounds)
    if flags["json"]:
        print_json(summary)
