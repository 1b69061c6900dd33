"""A counter's return."""

import math

import numpy as np

from blackjack_env._util.chunks import CHUNK
from blackjack_env._util.seeds import derive_seed
from blackjack_env.engine.counts import HI_LO_TAGS
from blackjack_env.policies.policy import Policy
from blackjack_env.scoring.counting.ledger import AIDS, LEDGER
from blackjack_env.scoring.counting.result import CountingEvaluation
from blackjack_env.scoring.ratios import ratio
from blackjack_env.scoring.recording import ROUNDS, WON, Plan, Recording

GOAL = 2e-4  # units a round: the standard error to which a compiled policy is played
_MOST_ROUNDS = 2**30


def score(policy: Policy, plan: Plan) -> CountingEvaluation:
    length, aids = policy.game.rounds_in_a_shoe, np.array([(HI_LO_TAGS,)], AIDS)
    recording = Recording(policy, LEDGER, aids, plan, (plan.rounds or _MOST_ROUNDS) // length)
    if recording.runner:
        recording.play((plan.rounds or recording.runner.most_rounds) // length, plan.seed)
        return CountingEvaluation.of(recording)
    rounds = plan.rounds
    if rounds is None:  # a pilot tells how many it takes
        recording.play(2 * CHUNK // length, derive_seed(plan.seed, 0))
        error = ratio(recording.sums["moments"], WON, ROUNDS).standard_error
        rounds = int(np.clip(2.1 * CHUNK * (error / GOAL) ** 2 - 2 * CHUNK, CHUNK, _MOST_ROUNDS))
    recording.play(math.ceil(rounds / length), derive_seed(plan.seed, 1))
    return CountingEvaluation.of(recording)
