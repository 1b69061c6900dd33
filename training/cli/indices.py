"""``blackjack indices``."""

import json
from pathlib import Path
from typing import Any

import click

from blackjack_env.agents.systems import TAGS
from blackjack_env.kit.basics import write_file
from blackjack_env.training.cli.flags import Command, game_flags, print_json, settings_given


def _tags(text: str) -> list[float]:
    return [float(tag) for tag in text.replace(",", " ").split()]


@click.command(cls=Command)
@click.argument("system", required=False)
@click.option("--tags", type=_tags, metavar="TAGS", help="In place of SYSTEM: ten tags, aces first.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Save the system in this new TOML file.")
@game_flags
def indices(system: str | None, tags: list[float] | None, out: Path | None, **flags: Any) -> None:
    """Derive a counting system's indices for a game, and print them by their worth.

    SYSTEM is a TOML file, or one of hi-lo, ko, zen, omega-ii, hi-opt-ii and halves. By default it is hi-lo.
    """
    from blackjack_env.agents.counter import CountingSystem, named_system
    from blackjack_env.kit.games import flat_settings
    from blackjack_env.training.candidates import Candidate, common_game, read_system
    from blackjack_env.training.cli.terminal import show, table_of

    if system and tags:
        raise click.UsageError("Give SYSTEM or --tags, not both.")
    if out and out.exists():
        raise ValueError(f"{out} already exists: choose a new file for the system")
    if tags:
        chosen = CountingSystem(tags=tuple(tags))
    elif (name := (system or "hi-lo").lower()) in TAGS:
        chosen = named_system(name)
    elif system and Path(system).is_file():
        chosen = read_system(Path(system))
    else:
        raise ValueError(f"{system} is no file, and the counting systems are {', '.join(TAGS)}")
    game = common_game([Candidate("", chosen)], flags["env"], settings_given(flags))
    derived, worths = chosen.derive(**flat_settings(game)), chosen.worths(**flat_settings(game))
    if out:
        write_file(out, _as_toml(derived.model_dump(), worths, game).encode())
    if flags["json"]:
        plays = [play._asdict() | {"worth": worth} for play, worth in worths if play.hand != "insurance"]
        print_json({"game": str(game), **derived.model_dump(), "plays": plays})
        return
    bets = f"bets {derived.ramp}" if derived.raise_at is None else f"raises from {derived.raise_at:+}"
    rows = [
        [f"{play.hand} against {play.upcard}", f"{play.at:+}", *play[3:], f"{100 * worth:.4f}"]
        for play, worth in worths
    ]
    header = ["Hand", "Index", "From there up", "Below it", "Units per 100 rounds"]
    show(
        str(game),
        f"By the {derived.count} count, from {derived.initial_count:g}; it {bets}.",
        "",
        table_of(header, rows),
    )


def _as_toml(system: dict[str, Any], worths: list[tuple[Any, float]], game: object) -> str:
    """These values are written alike in JSON and TOML."""
    system |= {"plays": None, "insure_at": False if system["insure_at"] is None else system["insure_at"]}
    ramp = system.pop("ramp")
    lines = [f"# {game}", *(f"{name} = {json.dumps(value)}" for name, value in system.items() if value is not None)]
    if ramp is not None:
        lines.append(f"ramp = {{{', '.join(f'{count} = {units}' for count, units in ramp.items())}}}")
    lines.append("plays = [  # hand, upcard, index, from there up, below it; and the units that it adds in 100 rounds")
    lines += [f"  {json.dumps(play)},  # {100 * worth:.4f}" for play, worth in worths if play.hand != "insurance"]
    return "\n".join([*lines, "]\n"])
