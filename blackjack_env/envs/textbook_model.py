"""The states of the textbook game, and its transition model, which is worked out by playing the engine."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from blackjack_env.engine.counts import ONE_DECK
from blackjack_env.engine.house import dealer_draws, house_of
from blackjack_env.envs.game import Game
from blackjack_env.envs.single import TableEnv
from blackjack_env.game.cards import DECK_SIZE, points_label
from blackjack_env.game.rules import Rules
from blackjack_env.game.terms import HIT, STAND
from blackjack_env.game.totals import ACE, TEN, add_points, state_of

State = tuple[Any, ...]  # an observation; a natural also has NATURAL_MARK
Transition = tuple[float, State, float, bool]  # its chance, the next state, the reward, and whether it ends
Model = dict[State, dict[int, list[Transition]]]
NATURAL_MARK = "natural"
_HANDS: dict[State, tuple[int, ...]] = {
    **{(total, 0): (min(total - 2, TEN), total - min(total - 2, TEN)) for total in range(4, 21)},
    **{(total, 1): (ACE, total - 11) for total in range(12, 21)},
    (21, 0): (TEN, 9, 2),
    (21, 1): (ACE, 5, 5),
    (21, 1, NATURAL_MARK): (ACE, TEN),
}
# Each state, and cards that lead to it, in deal order.
STARTS: dict[State, tuple[int, ...]] = {
    (total, upcard, *rest): (hand[0], upcard, *hand[1:])
    for (total, *rest), hand in _HANDS.items()
    for upcard in range(1, 11)
}
_CHANCES = dict(enumerate((ONE_DECK[1:] / DECK_SIZE).tolist(), 1))


def written(points: Iterable[int]) -> str:
    return " ".join(map(points_label, points))


def initial_states(game: Game) -> dict[State, float]:
    env, chances = _probe(game), defaultdict[State, float](float)
    for cards in itertools.product(_CHANCES, repeat=3):
        seen = env.reset(options={"cards": written(cards)})[0]
        chances[(*seen, NATURAL_MARK) if seen[0] == 21 else seen] += math.prod(_CHANCES[points] for points in cards)
    return dict(chances)


def _probe(game: Game) -> TableEnv:
    if game.rules.decks:
        raise ValueError("with a finite shoe, an observation does not fix the odds: the model needs decks=None")
    return TableEnv.of(game.changed(encoding="fields"))


def transitions(game: Game) -> Model:
    """Found by dealing the engine each card that could come. A bust state leads only to itself."""
    env = _probe(game)

    def outcomes(state: State, action: int, deals: Mapping[Any, float]) -> list[Transition]:
        chances: dict[tuple[State, float, bool], float] = defaultdict(float)
        for cards, chance in deals.items():
            env.reset(options={"state": state, "cards": written(cards)})
            chances[env.step(action)[:3]] += chance
        return [(chance, *outcome) for outcome, chance in chances.items()]

    hits, stands = (
        {(points,): chance for points, chance in _CHANCES.items()},
        {up: _dealers_hands(game.rules, up) for up in _CHANCES},
    )
    model = {
        state: {STAND: outcomes(state, STAND, stands[state[1]]), HIT: outcomes(state, HIT, hits)} for state in STARTS
    }
    busts = {after for moves in model.values() for _, after, *_ in moves[HIT] if after not in model}
    return model | {state: {action: [(1.0, state, 0.0, True)] for action in (STAND, HIT)} for state in sorted(busts)}


def _dealers_hands(rules: Rules, upcard: int) -> dict[tuple[int, ...], float]:
    """For each total and number of cards that the dealer can end on, one way to draw it, and the chance of all ways."""
    house = house_of(rules).view(np.recarray)[0]
    ended: dict[tuple[int, ...], float] = {}
    drawing: dict[int, tuple[tuple[int, ...], float]] = {state_of([upcard]): ((), 1.0)}
    while drawing:
        after: dict[int, tuple[tuple[int, ...], float]] = {}
        for (state, (cards, chance)), (points, odds) in itertools.product(drawing.items(), _CHANCES.items()):
            way, before = after.get(total := add_points(state, points), ((*cards, points), 0.0))
            after[total] = way, before + chance * odds
        drawing = {state: way for state, way in after.items() if dealer_draws(house, state)}
        ended |= dict(way for state, way in after.items() if state not in drawing)
    return ended
