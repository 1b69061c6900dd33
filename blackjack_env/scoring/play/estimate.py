"""A flat bettor's return, as a control's known return and an estimate of the difference."""

import math
from functools import lru_cache

import numpy as np

from blackjack_env._util.seeds import derive_seed
from blackjack_env._util.types import Array
from blackjack_env.game.rules import Rules
from blackjack_env.game.terms import STAND
from blackjack_env.policies.compiled import ASK, SPLIT_HAND, by_playbooks
from blackjack_env.policies.policy import Policy
from blackjack_env.policies.runners import NativeRunner
from blackjack_env.scoring.play.ledger import AIDS, CONTROL_ROUNDS, CONTROL_WON, LEDGER, played
from blackjack_env.scoring.play.result import Evaluation
from blackjack_env.scoring.ratios import Estimate, ratio
from blackjack_env.scoring.recording import ROUNDS, WON, Plan, Recording
from blackjack_env.scoring.simulation import Simulation, simulate
from blackjack_env.strategy.solution import solution_of

GOAL = 2.8e-5  # the standard error at which play stops
_PILOT = 100_000  # rounds
_DEPARTURE = 2.0  # bets: what one unseen departure from the control is assumed to change


def score(policy: Policy, plan: Plan) -> Evaluation:
    game = policy.game
    solution, shuffled = solution_of(game.rules), game.penetration == 0 or game.rules.decks is None
    recording = _pilot(policy, plan, solution.basic_strategy.playbook)
    if not shuffled:
        gain = _gain_over_control(recording)
        simulated = _basic_with_cut_card(
            game.rules, game.penetration, min(10 * _most(recording), 2**27), derive_seed(plan.seed, 1), plan.workers
        )
        basic = Estimate(simulated.expected_return, simulated.standard_error)
        return Evaluation.of(policy, recording, basic, gain)
    votes = played(recording.sums["votes"])
    control = np.where(votes.any(axis=-1), votes.argmax(axis=-1), solution.basic_strategy.playbook).astype(np.uint8)
    control = control if policy.playbook is None else policy.playbook
    recording.aids["control"] = control.ravel()
    gain = _gain_over_control(recording) if policy.playbook is None else Estimate(0.0, 0.0)
    lead = solution.solver.value_of(control) - solution.basic_return
    return Evaluation.of(
        policy, recording, Estimate(solution.basic_return, 0.0), Estimate(lead + gain.value, gain.standard_error)
    )


def _pilot(policy: Policy, plan: Plan, basic: Array) -> Recording:
    """It only shows how the policy plays. Its rounds are left out of the estimate, which is so unbiased."""
    most = _PILOT * (10 if policy.compiled and not policy.chart else 1)  # a table's chart is read from it
    shoes = min(most, plan.rounds or most) // policy.game.rounds_in_a_shoe
    recording = Recording(policy, LEDGER, np.zeros(1, AIDS), plan, shoes)
    recording.aids["control"] = basic.ravel()
    recording.play(shoes, derive_seed(plan.seed, 0))
    recording.sums["moments"] = 0
    votes = recording.sums["votes"]
    if (
        isinstance(recording.runner, NativeRunner)
        and policy.is_pure
        and (np.count_nonzero(votes[:SPLIT_HAND], axis=-1) <= 1).all()
    ):
        answers = np.where(votes.any(axis=-1), votes.argmax(axis=-1), ASK)
        answers[SPLIT_HAND] = ASK
        recording.known, recording.runner.most_rounds = by_playbooks(answers, STAND), 5 * 10**7
    return recording


def _most(recording: Recording) -> int:
    return recording.plan.rounds or (recording.runner.most_rounds if recording.runner else 5 * 10**7)


def _gain_over_control(recording: Recording) -> Estimate:
    """Play the rounds that were asked for, or else until the error is small enough."""
    most = _most(recording) // recording.game.rounds_in_a_shoe
    wanted, block = most if recording.plan.rounds else most // 20, 2
    while True:
        recording.play(wanted - recording.shoes, derive_seed(recording.plan.seed, block))
        moments = recording.sums["moments"]
        gain, error = ratio(moments, WON, ROUNDS, less=(CONTROL_WON, CONTROL_ROUNDS))
        # Seeing no departure does not show that there is none.
        error = math.hypot(error, _DEPARTURE / moments[0, ROUNDS])
        if error <= GOAL or recording.shoes >= most:
            return Estimate(gain, error)
        wanted, block = int(min(1.1 * recording.shoes * (error / GOAL) ** 2, most)), block + 1


@lru_cache(maxsize=16)
def _basic_with_cut_card(rules: Rules, penetration: float, rounds: int, seed: int, workers: int | None) -> Simulation:
    return simulate(solution_of(rules).basic_strategy, rules, rounds, seed, penetration, workers, progress=False)
