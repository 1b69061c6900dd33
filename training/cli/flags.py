"""The options that commands share. Any option can also come from a TOML file; a flag wins over the file."""

import re
from collections.abc import Callable
from dataclasses import fields
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, TypeVar

import click

from blackjack_env import Rules
from blackjack_env.kit.basics import COUNTING, ENV_IDS, RULE_NAMES, did_you_mean
from blackjack_env.training.files import as_json, read_toml

F = TypeVar("F", bound=Callable[..., Any])
Flags = dict[str, Any]

_COUNTING_NAMES = ("bets", "observation", "episode", "seats", "seat")
_INFINITE = "infinite"


def whole_number(text: object) -> int:
    """Reads ``1000000``, ``1_000_000``, ``1,000,000`` and ``1e6``."""
    text = str(text)
    try:
        number = Decimal(text.replace(",", "") if re.fullmatch(r"\d{1,3}(,\d{3})+", text) else text)
        if abs(number) < 2**128 and number == int(number):
            return int(number)
    except InvalidOperation:
        pass
    raise ValueError(f"{text!r} is not a whole number")


def whole_numbers(text: str) -> tuple[int, ...]:
    return tuple(map(whole_number, text.replace(",", " ").split()))


def _decks(text: str) -> int | str:
    return _INFINITE if text.lower() in ("inf", "infinite", "none") else whole_number(text)


def _load_file(ctx: click.Context, _parameter: click.Parameter, path: Path | None) -> None:
    """Make a file's values the command's defaults. A table that is named after another command is left to it."""
    if path is None:
        return
    commands = ctx.find_root().command.commands  # type: ignore[attr-defined]
    known = {
        parameter.name
        for command in commands.values()
        for parameter in command.params
        if isinstance(parameter, click.Option)
    }
    repeated = {parameter.name for parameter in ctx.command.params if parameter.multiple}
    values: dict[str, Any] = {}
    entries = list(read_toml(path).items())
    for name, value in entries:
        if isinstance(value, dict) and name == "dealer" and set(value) <= {"hard", "soft"}:
            value = [value.get("hard", 17), value.get("soft", 17)]
        if isinstance(value, dict):
            entries += value.items() if name == ctx.command.name or name not in commands else ()
        elif name in RULE_NAMES and all(parameter.name != name for parameter in ctx.command.params):
            raise ValueError(f"{path}: {ctx.command.name} fixes its own rules, so it cannot take {name}")
        elif name not in known - {"config"}:
            hint = did_you_mean(name, map(str, known))
            raise ValueError(f"{path}: unknown setting {name!r}{hint}; the rules are {', '.join(RULE_NAMES)}")
        elif name in values:
            raise ValueError(f"{path}: {name} is given twice")
        else:  # as text, so that it is read exactly as a flag is
            words = [str(item).strip() for item in (value if isinstance(value, list) else [value])]
            values[name] = words if name in repeated else ",".join(words)
    ctx.default_map = values


def together(*options: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def choice(*words: str) -> click.Choice[str]:
    return click.Choice(words, case_sensitive=False)


def _rule_flag(rule: Any) -> Callable[[F], F]:
    name, text = rule.name.replace("_", "-"), f"{rule.metadata['meaning']}  [default: {rule.default}]"
    if rule.type is bool:
        return click.option(f"--{name}/--no-{name}", default=None, help=text)
    if words := rule.metadata["words"]:
        return click.option(f"--{name}", type=choice(*words), help=text)
    kinds: dict[Any, Any] = {int: whole_number, int | None: _decks}
    return click.option(
        f"--{name}", type=kinds.get(rule.type, str), metavar="N" if rule.type in kinds else "TEXT", help=text
    )


json_flag = click.option("--json", is_flag=True, help="Print one JSON object.")
config_flag = click.option(
    "--config",
    "--rules",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    is_eager=True,
    expose_value=False,
    callback=_load_file,
    help="A TOML file of rules, or of any of these options.",
)
rule_flags = together(config_flag, *map(_rule_flag, fields(Rules)), json_flag)
penetration_flag = click.option(
    "--penetration",
    type=float,
    help="The share of the shoe dealt before a shuffle.  [default: 0, but 0.75 for counting]",
)
game_flags = together(
    click.option("--env", type=choice(*ENV_IDS), metavar="ID", help=f"{', '.join(ENV_IDS)}.  [default: the first]"),
    rule_flags,
    penetration_flag,
    click.option("--bets", type=whole_numbers, metavar="SIZES", help="Counting: the bets.  [default: 1,2,4,8]"),
    click.option(
        "--observation", type=choice("composition", "hi-lo", "cards"), help="Counting: what is seen of the shoe."
    ),
    click.option("--episode", type=choice("shoe", "round"), help="Counting: what an episode is."),
    click.option("--seats", type=int, help="Counting: the seats in play, 1 to 7."),
    click.option("--seat", type=int, help="Counting: the agent's seat, from 0."),
)
workers_flag = click.option("--workers", type=click.IntRange(1), help="Cores to use.  [default: all]")


def given(flags: Flags, names: Any) -> Flags:
    return {name: flags[name] for name in names if flags.get(name) is not None}


def rules_given(flags: Flags) -> Flags:
    rules = given(flags, RULE_NAMES)
    return rules | {"decks": None} if rules.get("decks") == _INFINITE else rules


def settings_given(flags: Flags, env_id: str) -> Flags:
    """The arguments for the environment that the user chose."""
    counting = given(flags, _COUNTING_NAMES)
    if counting and env_id != COUNTING:
        raise ValueError(f"--{next(iter(counting))} is a setting of {COUNTING}: add --env {COUNTING}")
    return rules_given(flags) | given(flags, ["penetration"]) | counting


def print_json(value: Any) -> None:
    click.echo(as_json(value).decode(), nl=False)
