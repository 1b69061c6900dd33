"""A counter's return without its luck, and its regret from a sample of its rounds."""

import numpy as np

from blackjack_env._util.seeds import derive_seed
from blackjack_env.engine.counts import counter_of
from blackjack_env.game.cards import HI_LO_TAGS
from blackjack_env.policies.policy import Policy
from blackjack_env.scoring.counting.ledger import LEDGER
from blackjack_env.scoring.counting.regret import RegretSample
from blackjack_env.scoring.counting.result import CountingEvaluation
from blackjack_env.scoring.ratios import ratio
from blackjack_env.scoring.recording import ROUNDS, WON, Plan, Recording
from blackjack_env.strategy.solution import solution_of

GOAL = 2.4e-5  # of the highest bet: the standard error of a round's return, and of its regret, at which play stops
_FIRST = 10**6  # rounds, which tell how many more it takes
_MOVE_RATE, _BETS_FOR_A_MOVE = 1 / 60, 6  # the share of rounds whose moves are valued, and how many more bets are
_SAMPLED = 4000, 300_000  # the fewest and the most rounds whose moves are valued


def score(policy: Policy, plan: Plan) -> CountingEvaluation:
    game = policy.game
    recording = Recording(policy, LEDGER, plan, plan.rounds or 20 * _FIRST)
    hi_lo = counter_of(HI_LO_TAGS[1:].tolist(), game.rules.decks or 0)
    recording.aids["counts"] = [hi_lo, hi_lo if policy.counter is None else policy.counter]
    if game.seats > 1 or 0 in game.bets:
        recording.aids["others"] = solution_of(game.rules).basic_strategy.playbook.ravel()
    first, most = plan.rounds or _FIRST, plan.rounds or recording.most_rounds // (2 if policy.compiled else 1)
    move_rate = min(np.clip(_MOVE_RATE * most, _SAMPLED[0] * (1 if plan.rounds else 20), _SAMPLED[1]) / most, 1)
    recording.sample_rate = min(_BETS_FOR_A_MOVE * move_rate, 1)
    recording.aids["move_rate"], recording.aids["bet_rate"] = move_rate, recording.sample_rate
    recording.most_rounds = most
    sample = RegretSample(game, recording.sample_rate / move_rate, plan.workers)

    def error() -> float:
        sample.add(np.concatenate(recording.samples))
        recording.samples.clear()
        return max(ratio(recording.sums["moments"], WON, ROUNDS).standard_error, 1.15 * sample.rough().standard_error)

    recording.play_until(error, goal := GOAL * max(*game.bets, 4), first)
    most_checks = min(most // 20_000, 480)
    return CountingEvaluation.of(recording, sample.regret(derive_seed(plan.seed, 1), goal, most_checks))
