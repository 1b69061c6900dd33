"""The options that commands share. Any option can also come from a TOML file; a flag wins over the file."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from blackjack_env import Rules
from blackjack_env.kit.basics import ENV_IDS, RULE_NAMES, did_you_mean
from blackjack_env.training.files import as_json, read_toml

if TYPE_CHECKING:
    from blackjack_env.kit.games import Game
    from blackjack_env.training.candidates import Candidate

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
    except ArithmeticError:
        pass
    raise ValueError(f"{text!r} is not a whole number below 2^128")


def whole_numbers(text: str) -> tuple[int, ...]:
    return tuple(map(whole_number, text.replace(",", " ").split()))


def _decks(text: str) -> int | str:
    return _INFINITE if text.lower() in ("inf", "infinite", "none") else whole_number(text)


class Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click would keep the last of an option that is given twice."""
        for parameter, times in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
            if times > 1 and not parameter.multiple:
                raise click.UsageError(f"{parameter.opts[0]} is given {times} times, and takes one value.", ctx)
        return super().parse_args(ctx, args)


def _load_files(ctx: click.Context, _parameter: click.Parameter, paths: tuple[Path, ...]) -> None:
    """Make the files' values the command's defaults."""
    repeated = {parameter.name for parameter in ctx.command.params if parameter.multiple}
    values: dict[str, Any] = {}
    for path in paths:
        for name, value in _settings_in(path, ctx):
            # As text, so that it is read exactly as a flag is.
            words = [str(item).strip() for item in (value if isinstance(value, list) else [value])]
            text = words if name in repeated else ",".join(words)
            if values.setdefault(name, text) != text:
                raise ValueError(f"{path}: {name} is given twice, as {values[name]} and {text}")
    ctx.default_map = values


def _settings_in(path: Path, ctx: click.Context) -> Iterator[tuple[str, Any]]:
    """A table that is named after another command is left to it."""
    commands, here = ctx.find_root().command.commands, ctx.command.name  # type: ignore[attr-defined]
    takes = {
        name: {parameter.name for parameter in command.params if isinstance(parameter, click.Option)} - {"config"}
        for name, command in commands.items()
    }
    entries = list(read_toml(path).items())
    for name, value in entries:
        if isinstance(value, dict) and name == "dealer" and set(value) <= {"hard", "soft"}:
            yield name, [value.get("hard", 17), value.get("soft", 17)]
        elif isinstance(value, dict):
            entries += value.items() if name == here or name not in commands else ()
        elif name in takes[here]:
            yield name, value
        elif name in RULE_NAMES:
            raise ValueError(f"{path}: {here} fixes its own rules, so it cannot take {name}")
        elif owner := next((command for command in takes if name in takes[command]), None):
            raise ValueError(f"{path}: {here} has no use for {name}; to keep it for {owner}, put it under [{owner}]")
        else:
            hint = did_you_mean(name, map(str, takes[here]))
            raise ValueError(f"{path}: unknown setting {name!r}{hint}; the rules are {', '.join(RULE_NAMES)}")


def refuse_given(names: Iterable[str], why: str) -> None:
    """For options that have no effect in this use of a command."""
    ctx = click.get_current_context()
    for name in (name for name in names if ctx.get_parameter_source(name) != click.core.ParameterSource.DEFAULT):
        raise ValueError(f"--{name.replace('_', '-')} has no effect {why}")


def together[F: Callable[..., Any]](*options: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def choice(*words: str) -> click.Choice[str]:
    return click.Choice(words, case_sensitive=False)


def _rule_flag[F: Callable[..., Any]](rule: Any) -> Callable[[F], F]:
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
    multiple=True,
    callback=_load_files,
    help="A TOML file of rules, or of any of these options. Several are merged.",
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
    click.option("--sab/--no-sab", default=None, help="Textbook: a natural beats a drawn 21.  [default: on]"),
    click.option("--natural/--no-natural", default=None, help="Textbook, without sab: a winning natural pays 3:2."),
    click.option("--bets", type=whole_numbers, metavar="SIZES", help="Counting: the bets.  [default: 1,2,4,8]"),
    click.option(
        "--observation", type=choice("composition", "hi-lo", "cards"), help="Counting: what is seen of the shoe."
    ),
    click.option("--episode", type=choice("shoe", "round"), help="Counting: what an episode is."),
    click.option("--seats", type=int, help="Counting: the seats in play, 1 to 7."),
    click.option("--seat", type=int, help="Counting: the agent's seat, from 0."),
)
own_policy_flags = together(
    click.option("--wrapper", metavar="NAME", help="What your policy plays behind, as path.py:name or module:name."),
    click.option("--encoding", type=choice("fields", "one-hot"), help="What your policy is shown.  [default: fields]"),
)
workers_flag = click.option("--workers", type=click.IntRange(1), help="Cores to use.  [default: all]")


def given(flags: Flags, names: Any) -> Flags:
    return {name: flags[name] for name in names if flags.get(name) is not None}


def rules_given(flags: Flags) -> Flags:
    rules = given(flags, RULE_NAMES)
    return rules | {"decks": None} if rules.get("decks") == _INFINITE else rules


def settings_given(flags: Flags) -> Flags:
    """The arguments for the environment that the user chose."""
    return rules_given(flags) | given(flags, ["penetration", "encoding", "sab", "natural", *_COUNTING_NAMES])


def named(names: Iterable[str], flags: Flags) -> tuple[list[Candidate], Game]:
    """What the user named, and the game to play it in."""
    from blackjack_env.training.candidates import common_game, find
    from blackjack_env.training.loading import load

    wrapper = load(flags["wrapper"]) if flags.get("wrapper") else None
    candidates = [find(name, wrapper) for name in dict.fromkeys(names)]
    if not any(candidate.wrapper for candidate in candidates):
        refuse_given(["wrapper"] if wrapper else [], "on runs and baselines")
    return candidates, common_game(candidates, flags.get("env"), settings_given(flags))


def as_one(names: tuple[str, ...]) -> str:
    """Several files that are given where one policy belongs are the parts of a chart."""
    if len(names) > 1 and not all(Path(name).is_file() and not name.endswith(".toml") for name in names):
        raise click.UsageError("Give one policy, or the files of one chart. compare takes several policies.")
    return "+".join(names)


def print_json(value: Any) -> None:
    """In ASCII, which every terminal and pipe can carry."""
    click.echo(json.dumps(json.loads(as_json(value)), indent=2))
