"""The fits' steps over a batch of observations, for a learner that brings its own estimate of the excess shares."""

from blackjack_env import Observation
from blackjack_env.agents.compiled.fitted import RANKS, complete, greedy_bet, greedy_move, learn_round, try_move
from blackjack_env.kit.basics import BETTING, INSURANCE_OFFER, INSURE, MOVES, SOFT, STATES, Array
from blackjack_env.kit.games import HAND_SCALES
from blackjack_env.kit.kernels import FIELDS, FIRST_FINISHED, OPTIONS, inline, kernel, options_of, seed_generator

_TOTAL, _UPCARD, _SOFT, _PAIR, _PHASE = map(Observation._fields.index, ("total", "upcard", "soft", "pair", "phase"))
_CAN_HIT = Observation._fields.index("can_hit")


@inline
def _field(observation: Array, field: int) -> int:
    return int(observation[field] * HAND_SCALES[field] + 0.5)


@inline
def _situation(observation: Array) -> int:
    legal = (_field(observation, _PHASE) == INSURANCE_OFFER) << INSURE
    for move in range(1, INSURE):  # their fields are in the order of their actions
        legal |= _field(observation, _CAN_HIT + move - 1) << move
    state = _field(observation, _TOTAL) + SOFT * _field(observation, _SOFT)
    return (_field(observation, _UPCARD) * STATES + state) * OPTIONS + options_of(legal, observation[_PAIR] > 0)


@inline
def _finished_hands(observation: Array) -> int:
    hands = 0
    for stake in range(FIRST_FINISHED + 1, FIELDS, 2):
        hands += observation[stake] > 0
    return hands


@inline
def _describe(excess: Array, features: Array) -> None:
    for rank in range(RANKS):
        features[1 + rank] = excess[rank]
    complete(features)


@kernel
def play_greedily(models: Array, observations: Array, excess: Array, actions: Array) -> None:
    model = models[0]
    for row in range(len(actions)):
        _describe(excess[row], model.features)
        if _field(observations[row], _PHASE) == BETTING:
            actions[row] = MOVES + greedy_bet(model, model.features)
        else:
            actions[row] = greedy_move(model, model.features, _situation(observations[row]))


@kernel
def seed_notes(notebooks: Array, words: Array) -> None:
    for row in range(len(notebooks)):
        seed_generator(notebooks[row].trail.generator, words[row])


@kernel
def play_to_learn(
    models: Array, notebooks: Array, observations: Array, excess: Array, epsilon: float, actions: Array
) -> None:
    """Every bet is the highest, since a round's result for each unit does not depend on it."""
    model = models[0]
    for row in range(len(actions)):
        notes, observation = notebooks[row], observations[row]
        if _field(observation, _PHASE) == BETTING:
            _describe(excess[row], notes.at_bet)
            actions[row] = MOVES + model.high_bet
        else:
            _describe(excess[row], notes.at_move[notes.trail.length])
            notes.current = _finished_hands(observation)
            actions[row] = try_move(model, notes, _situation(observation), epsilon)


@kernel
def learn_paid_rounds(
    notebooks: Array, observations: Array, results: Array, rewards: Array, bet: float, sums: Array
) -> None:
    """A round has been paid wherever a step has led to a bet."""
    for row in range(len(rewards)):
        if _field(observations[row], _PHASE) == BETTING:
            learn_round(notebooks[row], results[row], rewards[row], bet, sums)
