"""A flat bettor's return, as a control's known return and an estimate of the difference."""

import math
from functools import lru_cache

import numpy as np

from blackjack_env._util.seeds import derive_seed
from blackjack_env._util.types import Array
from blackjack_env.envs.game import Game
from blackjack_env.game.terms import STAND
from blackjack_env.policies.compiled import ASK, SPLIT_HAND, by_playbooks
from blackjack_env.policies.door import as_policy
from blackjack_env.policies.policy import Policy
from blackjack_env.policies.runners import NativeRunner
from blackjack_env.scoring.play.ledger import CONTROL_ROUNDS, CONTROL_WON, LEDGER, played
from blackjack_env.scoring.play.result import Evaluation
from blackjack_env.scoring.ratios import Estimate, ratio
from blackjack_env.scoring.recording import ROUNDS, WON, Plan, Recording
from blackjack_env.strategy.solution import solution_of

GOAL = 2.8e-5  # the standard error at which play stops
_PILOT = 100_000  # rounds
_BASIC_ROUNDS = 10**7
_DEPARTURE = 2.0  # bets: what one unseen departure from the control is assumed to change


def score(policy: Policy, plan: Plan) -> Evaluation:
    game = policy.game
    solution = solution_of(game.rules)
    recording = _pilot(policy, plan, solution.basic_strategy.playbook)
    if game.penetration and game.rules.decks:
        gain = _gain_over_control(recording)
        rounds = min(10 * (plan.rounds or _BASIC_ROUNDS), _BASIC_ROUNDS)
        return Evaluation.of(
            recording, _basic_with_cut_card(game, rounds, derive_seed(plan.seed, 1), plan.workers), gain
        )
    votes = played(recording.sums["votes"])
    control = np.where(votes.any(axis=-1), votes.argmax(axis=-1), solution.basic_strategy.playbook).astype(np.uint8)
    control = control if policy.playbook is None else policy.playbook
    recording.aids["control"] = control.ravel()
    # With few states, a policy that never wavers in a whole pilot has shown all that it does.
    is_shown = (
        game.has_few_states
        and not game.rules.decks
        and plan.rounds is None
        and (np.count_nonzero(votes, axis=-1) <= 1).all()
    )
    gain = Estimate(0.0, 0.0) if policy.playbook is not None or is_shown else _gain_over_control(recording)
    lead = solution.solver.value_of(control) - solution.basic_return + gain.value
    return Evaluation.of(recording, Estimate(solution.basic_return, 0.0), Estimate(lead, gain.standard_error))


def _pilot(policy: Policy, plan: Plan, basic: Array) -> Recording:
    """It only shows how the policy plays. Its rounds are left out of the estimate, which is so unbiased."""
    most = _PILOT * (10 if policy.compiled and not policy.chart else 1)  # a table's chart is read from it
    rounds = min(most, plan.rounds or most)
    recording = Recording(policy, LEDGER, plan, rounds)
    recording.aids["control"] = basic.ravel()
    recording.play(rounds, derive_seed(plan.seed, 0))
    recording.sums["moments"] = 0
    votes = recording.sums["votes"]
    is_steady = (np.count_nonzero(votes[:SPLIT_HAND], axis=-1) <= 1).all()
    if isinstance(recording.runner, NativeRunner) and policy.is_pure and is_steady:
        answers = np.where(votes.any(axis=-1), votes.argmax(axis=-1), ASK)
        answers[SPLIT_HAND] = ASK
        recording.known, recording.most_rounds = by_playbooks(answers, STAND), 5 * 10**7
    return recording


def _gain_over_control(recording: Recording) -> Estimate:
    def gain() -> Estimate:
        value, error = ratio(recording.sums["moments"], WON, ROUNDS, less=(CONTROL_WON, CONTROL_ROUNDS))
        # Seeing no departure does not show that there is none.
        return Estimate(value, math.hypot(error, _DEPARTURE / recording.rounds))

    recording.play_until(lambda: gain().standard_error, GOAL, _PILOT * (1 if recording.most_rounds <= 10**6 else 5))
    return gain()


@lru_cache(maxsize=16)
def _basic_with_cut_card(game: Game, rounds: int, seed: int, workers: int | None) -> Estimate:
    basic = solution_of(game.rules).basic_strategy
    recording = Recording(as_policy(basic, game), LEDGER, Plan(rounds, seed, workers, lambda **_: None), rounds)
    recording.aids["control"] = basic.playbook.ravel()
    recording.play(rounds, seed)
    return ratio(recording.sums["moments"], WON, ROUNDS)
