"""A card counter, whose tags, index plays and bets are data."""

import math
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, field_validator

from blackjack_env import Action, Chart
from blackjack_env.kit.basics import COUNTING, Array, Record, points_of
from blackjack_env.kit.games import (
    CODES,
    DEFAULT_BETS,
    PREFERENCES,
    ROWS,
    CompiledCounter,
    CountingGame,
    CountingSteps,
    FitsGame,
    Home,
    code_for,
    counting_game,
    read_code,
    read_rows,
    solution_of,
    state_of_row,
)
from blackjack_env.kit.kernels import HI_LO_TAGS, SITUATIONS, inline, layout, running_count, true_count

FARTHEST = 40  # the largest index, either way
_LOWEST, _LEVELS = -FARTHEST - 1, 2 * FARTHEST + 2
Count = Annotated[int, Field(ge=-FARTHEST, le=FARTHEST)]


class IndexPlay(NamedTuple):
    """With ``hand`` against ``upcard``, play one chart code from ``count`` up, and another below it."""

    hand: str
    upcard: int | str
    at: Count
    play: str
    otherwise: str


# Don Schlesinger's indices, as the Wizard of Odds quotes them. The eighteenth is insurance.
ILLUSTRIOUS_18 = (
    IndexPlay("16", 10, 0, "S", "H"),
    IndexPlay("15", 10, 4, "S", "H"),
    IndexPlay("T,T", 5, 5, "P", "S"),
    IndexPlay("T,T", 6, 4, "P", "S"),
    IndexPlay("10", 10, 4, "D", "H"),
    IndexPlay("12", 3, 2, "S", "H"),
    IndexPlay("12", 2, 3, "S", "H"),
    IndexPlay("11", "A", 1, "D", "H"),
    IndexPlay("9", 2, 1, "D", "H"),
    IndexPlay("10", "A", 4, "D", "H"),
    IndexPlay("9", 7, 3, "D", "H"),
    IndexPlay("16", 9, 5, "S", "H"),
    IndexPlay("13", 2, -1, "S", "H"),
    IndexPlay("12", 4, 0, "S", "H"),
    IndexPlay("12", 5, -2, "S", "H"),
    IndexPlay("12", 6, -1, "S", "H"),
    IndexPlay("13", 3, -2, "S", "H"),
)
FAB_4 = (
    IndexPlay("14", 10, 3, "R", "H"),
    IndexPlay("15", 10, 0, "R", "H"),
    IndexPlay("15", 9, 2, "R", "H"),
    IndexPlay("15", "A", 1, "R", "H"),
)


class CountingSystem(BaseModel, FitsGame):
    """Hi-Lo, unless told otherwise. ``evaluate`` takes one as it is; ``at(env)`` gives a policy to call.

    Attributes:
        tags: What each rank adds to the running count, aces first.
        count: Whether indices are held against the true count, floored and over the exact cards unseen, or
            against the running count, which starts at 0.
        plays: Departures from basic strategy. One for a hard total also covers a pair that is not split. One
            that surrenders decides only that, and under early surrender never withdraws basic strategy's.
        insure_at: The count from which it insures, or ``None``.
        ramp: The units bet from each count up. Below the ramp it makes the smallest bet, which is 1 unless the
            game's bets are given. By default it makes the highest from a count of 1.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    tags: tuple[Annotated[float, Field(ge=-1000, le=1000)], ...] = Field(
        tuple(HI_LO_TAGS[1:].tolist()), min_length=10, max_length=10
    )
    count: Literal["true", "running"] = "true"
    plays: tuple[IndexPlay, ...] = Field(ILLUSTRIOUS_18 + FAB_4, max_length=2000)
    insure_at: Count | None = 3
    ramp: dict[Count, Annotated[int, Field(ge=0)]] | None = None

    @field_validator("insure_at", mode="before")
    @classmethod
    def _never(cls, count: object) -> object:
        """TOML has no None."""
        if count is True:
            raise ValueError("it is the count from which to insure, or false for never")
        return None if count is False or str(count).lower() in ("never", "no", "none") else count

    @field_validator("plays")
    @classmethod
    def _readable(cls, plays: tuple[IndexPlay, ...]) -> tuple[IndexPlay, ...]:
        for play in plays:
            for row in read_rows(play.hand):
                for code in (play.play, play.otherwise):
                    read_code(code, row, points_of(play.upcard))
        return plays

    @property
    def home(self) -> Home:
        units = set((self.ramp or {}).values())
        fits = not units or (units <= set(DEFAULT_BETS) and max(units) == max(DEFAULT_BETS))
        return Home(COUNTING, {} if fits else {"bets": tuple(sorted(units | {1}))})

    def at(self, game: Any) -> "Counter":
        return Counter(self, counting_game(game, by_rank=list(self.tags) != HI_LO_TAGS[1:].tolist()))

    def chart(self, count: int, game: CountingGame) -> Chart:
        """How it plays at one count."""
        basic = solution_of(game.rules).basic_strategy.codes
        surrenders = np.isin(basic, [code for code, name in enumerate(CODES) if name.startswith("R")])
        kept = surrenders & (game.rules.surrender == "early")
        codes = np.array(
            [code_for([move for move in moves if move != Action.SURRENDER]) for moves in PREFERENCES.values()]
        )[basic]
        for play in self.plays:
            upcard = points_of(play.upcard)
            for row in read_rows(play.hand):
                above, below = (read_code(code, row, upcard) for code in (play.play, play.otherwise))
                code = above if count >= play.at else below
                for place, other in enumerate(ROWS):
                    unsplit = other[0] == "pair" and CODES[codes[place, upcard]] != "P"
                    if other == row or (unsplit and state_of_row(other) == state_of_row(row)):
                        if CODES[above].startswith("R") or CODES[below].startswith("R"):
                            surrenders[place, upcard] = CODES[code].startswith("R")
                        else:
                            codes[place, upcard] = code
        surrendering = np.array([code_for([Action.SURRENDER, *moves]) for moves in PREFERENCES.values()])
        insures = self.insure_at is not None and count >= self.insure_at
        return Chart(np.where(surrenders | kept, surrendering[codes], codes), insures=insures)

    def bet(self, count: int, game: CountingGame) -> int:
        ramp = {1: max(game.bets)} if self.ramp is None else self.ramp
        if others := set(ramp.values()) - set(game.bets):
            raise ValueError(f"the ramp bets {min(others)}, which is not among the game's bets, {game.bets}")
        reached = [step for step in ramp if step <= count]
        return ramp[max(reached)] if reached else min(game.bets)


HI_LO = CountingSystem()

_PARAMETERS = layout(
    tags=("f8", 11), decks="i8", per_deck="?", bets=("u1", _LEVELS), playbooks=("u1", (_LEVELS, SITUATIONS))
)


@inline
def _level(parameters: Record, unseen: Array) -> int:
    running = running_count(parameters.tags, unseen, parameters.decks)
    count = math.floor(true_count(running, unseen) if parameters.per_deck else running)
    return min(max(count - _LOWEST, 0), _LEVELS - 1)


@inline
def _bet(parameters: Record, unseen: Array) -> int:
    return int(parameters.bets[_level(parameters, unseen)])


@inline
def _move(parameters: Record, unseen: Array, place: int) -> int:
    return int(parameters.playbooks[_level(parameters, unseen), place])


class Counter(CompiledCounter):
    """A ``CountingSystem`` at one game."""

    steps = CountingSteps(_bet, _move)

    def __init__(self, system: CountingSystem, game: CountingGame) -> None:
        super().__init__(game)
        self.system, self.parameters = system, np.zeros(1, _PARAMETERS)
        record = self.parameters[0]
        record["tags"][1:], record["decks"], record["per_deck"] = system.tags, game.decks, system.count == "true"
        changes = {_LOWEST, system.insure_at, *(play.at for play in system.plays)}
        for level, count in enumerate(range(_LOWEST, _LOWEST + _LEVELS)):
            record["bets"][level] = game.bets.index(system.bet(count, game))
            if count in changes:
                record["playbooks"][level:] = system.chart(count, game).playbook.ravel()

    def at(self, game: Any) -> "Counter":
        return self.system.at(game)
