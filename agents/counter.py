"""A card counter, whose tags, index plays and bets are data."""

import math
from functools import cache
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from blackjack_env import Chart
from blackjack_env.agents.index_plays import (
    AUTO,
    Count,
    IndexPlay,
    codes_by_level,
    every_play,
    fitted,
    index_of,
    worth_of,
)
from blackjack_env.agents.systems import HI_LO_PLAYS, TAGS
from blackjack_env.kit.basics import COUNTING, Array, Record, RulesLike
from blackjack_env.kit.games import (
    DEFAULT_BETS,
    CompiledCounter,
    CountingGame,
    CountingSteps,
    CountValues,
    FitsGame,
    Home,
    count_values,
    counting_game,
    game_for,
    solution_of,
)
from blackjack_env.kit.kernels import (
    COUNTER,
    FARTHEST,
    LEVELS,
    LOWEST,
    ONE_DECK,
    SITUATIONS,
    counter_of,
    inline,
    layout,
    level_of,
)

_BEYOND = 0.05  # of rounds: more than this past the farthest index would be played wrong


class CountingSystem(BaseModel, FitsGame):
    """Whatever is left out is derived for the game. ``evaluate`` takes one as it is; ``at(env)`` gives a policy.

    Attributes:
        tags: What each rank adds to the running count, aces first. By default, Hi-Lo's.
        count: Whether indices are held against the true count, floored and over the exact cards unseen, or against
            the running count. By default the true count, unless the tags are unbalanced.
        initial_count: The running count after a shuffle. For unbalanced tags it is by default the usual one, which
            for KO is 4 less 4 for each deck.
        plays: Departures from basic strategy; by default, all that the count can make. One for a hard total also
            covers a pair that is not split. One that surrenders decides only that.
        insure_at: The count from which it insures, or ``None`` or ``False`` for never.
        raise_at: The count from which it makes the highest bet, and not the smallest; by default, where it has an edge.
        ramp: In place of that, the units bet from each count up. Below the ramp it makes the smallest bet, which
            is 1 unless the game's bets are given.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    tags: tuple[Annotated[float, Field(ge=-1000, le=1000)], ...] = Field(TAGS["hi-lo"], min_length=10, max_length=10)
    count: Literal["true", "running"] | None = None
    initial_count: Annotated[float, Field(ge=-(10**6), le=10**6)] | None = None
    plays: Annotated[tuple[IndexPlay, ...], Field(max_length=2000)] | None = None
    insure_at: Count | Literal["auto"] | None = AUTO
    raise_at: Count | None = None
    ramp: dict[Count, Annotated[int, Field(ge=0)]] | None = None

    @field_validator("insure_at", "raise_at", mode="before")
    @classmethod
    def _never(cls, count: object, info: Any) -> object:
        """TOML has no None."""
        if info.field_name == "insure_at" and (count is False or str(count).lower() in ("never", "no", "none")):
            return None
        if isinstance(count, bool):
            raise ValueError("it is the count from which to insure or raise; insure_at = false never insures")
        return count

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        cells = [
            (*cell[:2], play.at, "r" in (play.play + play.otherwise).lower())
            for play in self.plays or ()
            for cell in play.cells()
        ]
        if len(set(cells)) < len(cells):
            raise ValueError("two plays are for the same hand and upcard at the same count")
        if self.ramp is not None and self.raise_at is not None:
            raise ValueError("give a ramp or raise_at, not both")
        if len(set(self.tags)) == 1:
            raise ValueError("tags that are all alike count nothing")
        if self._imbalance and self._has_indices and self.count is None and self.initial_count is None:
            raise ValueError("these tags are unbalanced, so give the initial_count that the indices are for")
        return self

    @property
    def _imbalance(self) -> float:
        return round(float(ONE_DECK[1:] @ self.tags), 9)

    @property
    def _has_indices(self) -> bool:
        counts = [self.insure_at, self.raise_at, *(play.at for play in self.plays or ()), *(self.ramp or ())]
        return any(isinstance(count, int) for count in counts)

    @property
    def home(self) -> Home:
        units = set((self.ramp or {}).values())
        fits = not units or (units <= set(DEFAULT_BETS) and max(units) == max(DEFAULT_BETS))
        return Home(COUNTING, {} if fits else {"bets": tuple(sorted(units | {1}))})

    def derive(self, rules: RulesLike = None, **settings: Any) -> Self:
        """The system with all that was left out filled in, for ``gymnasium.make``'s ``rules`` and ``settings``."""
        return self._derived(counting_game(game_for(self, COUNTING, {"rules": rules, **settings})))

    def at(self, game: Any) -> Counter:
        game = counting_game(game, by_rank=self.tags != TAGS["hi-lo"])
        return Counter(self, self._derived(game), game)

    def worths(self, rules: RulesLike = None, **settings: Any) -> list[tuple[IndexPlay, float]]:
        """Its derived plays and insurance, each with what it adds in units a round at its bets, the best first."""
        game = counting_game(game_for(self, COUNTING, {"rules": rules, **settings}))
        system, basic = self._derived(game), solution_of(game.rules).basic_strategy
        values, counts = system._values(game), range(LOWEST, FARTHEST + 1)
        bets = np.array([system.bet(count, game) for count in counts])
        gains = {play: worth_of(play, system.plays or (), values, basic) for play in system.plays or ()}
        if game.rules.insurance and isinstance(at := system.insure_at, int):
            gains[IndexPlay("insurance", "A", at, "yes", "no")] = (
                values.insurance * values.at_moves * (np.array(counts) >= at)
            )
        return sorted(((play, float(bets @ gain)) for play, gain in gains.items()), key=lambda pair: -pair[1])

    def _derived(self, game: CountingGame) -> Self:
        count = self.count or ("running" if self._imbalance else "true")
        usual = 0 if self._has_indices else self._imbalance * ((count == "running") - game.decks) + 0.0
        system = self.model_copy(
            update={"count": count, "initial_count": usual if self.initial_count is None else self.initial_count}
        )
        values, basic = cache(lambda: system._values(game)), solution_of(game.rules).basic_strategy
        found: dict[str, Any] = {}
        if self.plays is None:
            found["plays"] = tuple(every_play(values(), basic))
        elif any(play.at == AUTO for play in self.plays):
            found["plays"] = tuple(each for play in self.plays for each in fitted(play, values(), basic))
        if self.insure_at == AUTO:
            found["insure_at"] = index_of(values().insurance, values().at_moves)
        if self.ramp is None and self.raise_at is None:
            found["raise_at"] = index_of(values().edges, values().at_bets)
        return system.model_copy(update=found)

    def _values(self, game: CountingGame) -> CountValues:
        values = count_values(
            game.rules, game.penetration, self.tags, self.initial_count, per_deck=self.count == "true"
        )
        if values.at_moves[-1] > _BEYOND:
            raise ValueError(f"this count is too often past {FARTHEST}, the largest index: give smaller tags")
        return values

    def chart(self, count: int, game: CountingGame) -> Chart:
        """How it plays at one count."""
        return self.charts(game)[min(max(count, LOWEST), FARTHEST) - LOWEST]

    def charts(self, game: CountingGame) -> list[Chart]:
        """How it plays at each count from ``LOWEST`` up."""
        system = self._derived(game)
        codes = codes_by_level(system.plays or (), solution_of(game.rules).basic_strategy)
        at = system.insure_at if isinstance(system.insure_at, int) else math.inf
        return [Chart(each, insures=count >= at) for count, each in enumerate(codes, LOWEST)]

    def bet(self, count: int, game: CountingGame) -> int:
        if self.ramp is None and self.raise_at is None:
            return self._derived(game).bet(count, game)
        ramp = (self.ramp or {}) if self.raise_at is None else {self.raise_at: max(game.bets)}
        if others := set(ramp.values()) - set(game.bets):
            raise ValueError(f"the ramp bets {min(others)}, which is not among the game's bets, {game.bets}")
        reached = [step for step in ramp if step <= count]
        return ramp[max(reached)] if reached else min(game.bets)


HI_LO = CountingSystem(
    plays=tuple(IndexPlay(*cell, AUTO, *codes) for codes, cells in HI_LO_PLAYS.items() for cell in cells)
)


def named_system(name: str) -> CountingSystem:
    return HI_LO if name == "hi-lo" else CountingSystem(tags=TAGS[name])


_PARAMETERS = layout(counter=COUNTER, bets=("u1", LEVELS), playbooks=("u1", (LEVELS, SITUATIONS)))


@inline
def _bet(parameters: Record, unseen: Array) -> int:
    return int(parameters.bets[level_of(parameters.counter, unseen)])


@inline
def _move(parameters: Record, unseen: Array, place: int) -> int:
    return int(parameters.playbooks[level_of(parameters.counter, unseen), place])


class Counter(CompiledCounter):
    """A ``CountingSystem`` at one game, for which it has been ``derived``."""

    steps = CountingSteps(_bet, _move)

    def __init__(self, system: CountingSystem, derived: CountingSystem, game: CountingGame) -> None:
        super().__init__(game)
        self.system, self.parameters = system, np.zeros(1, _PARAMETERS)
        self.counter = counter_of(
            derived.tags, game.decks, derived.initial_count or 0, per_deck=derived.count == "true"
        )
        self.parameters["counter"] = self.counter
        self.parameters["bets"] = [game.bets.index(derived.bet(count, game)) for count in range(LOWEST, FARTHEST + 1)]
        self.parameters["playbooks"] = [chart.playbook.ravel() for chart in derived.charts(game)]

    def at(self, game: Any) -> Counter:
        return self if counting_game(game) == self.game else self.system.at(game)
