"""How often 95% intervals cover the truth, and whether luck averages zero: ``python -m benchmarks.coverage [SEEDS]``.

The truth is taken to be the mean over all the seeds. The last row pools the intervals of the others.
"""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from blackjack_env import evaluate, solve
from blackjack_env._util.types import Array
from blackjack_env.agents.baselines import RandomPlayer
from blackjack_env.agents.counter import HI_LO
from blackjack_env.envs.game import Game
from blackjack_env.envs.lookup import game_of
from blackjack_env.game.ids import COUNTING
from blackjack_env.policies.door import as_policy
from blackjack_env.scoring.counting.ledger import LEDGER
from blackjack_env.scoring.ratios import Z95, ratio
from blackjack_env.scoring.recording import LUCK, ROUNDS, WON, Plan, Recording

GAMES: dict[str, dict[str, Any]] = {
    "Default": {},
    "No hole card": {"peek": False},
    "Early surrender": {"surrender": "early"},
    "One deck, 90% dealt": {"decks": 1, "penetration": 0.9},
    "Seven seats": {"seats": 7, "seat": 3},
}
ROUNDS_A_SCORE = 20_000


class Superstitious:
    """Basic strategy, with the highest bet after a round of three decisions or more, when it also insures."""

    def __init__(self, game: Game) -> None:
        self._game, self._chart = game, solve(game.rules).basic_strategy.replace(insures=True)

    def predict(self, observations: Array, state: Any) -> tuple[Array, Array]:
        moves, betting = 0 if state is None else state, self._game.awaits_bet(observations)
        actions = np.where(
            betting, np.where(moves >= 3, 9, 6), self._chart.predict(self._game.hands_of(observations))[0]
        )
        return actions, np.where(betting, 0, moves + 1)


def covered(estimates: Sequence[tuple[float, float]]) -> list[bool]:
    """A value is nearer to a mean that includes it than to the truth, so the intervals shrink to match."""
    values, errors = np.transpose(estimates)
    return list(np.abs(values - values.mean()) <= Z95 * errors * (1 - 1 / len(values)) ** 0.5)


def short_scores(shoes: int, seeds: int = 1000) -> float:
    """How often Hi-Lo's return is covered, with few shoes."""
    policy, estimates = as_policy(HI_LO, game := game_of(COUNTING)), []
    others = solve(game.rules).basic_strategy.playbook.ravel()
    for seed in range(seeds):
        recording = Recording(policy, LEDGER, Plan(None, 0, None, lambda **_: None), shoes * game.rounds_in_a_shoe)
        recording.aids["others"] = others
        recording.play(shoes * game.rounds_in_a_shoe, seed)
        estimates.append(ratio(recording.sums["moments"], WON, ROUNDS))
    return float(np.mean(covered(estimates)))


def main(seeds: int) -> None:
    print("| Game | Policy | Luck, in standard errors | Return covered | Regret covered |\n|---|---|--:|--:|--:|")
    pooled = []
    for name, settings in GAMES.items():
        game = game_of(COUNTING, **settings)
        for kind, given in {"Hi-Lo": HI_LO, "random": RandomPlayer(), "stateful": Superstitious(game)}.items():
            policy = as_policy(given, game)
            scores = [evaluate(policy, rounds=ROUNDS_A_SCORE, seed=seed, progress=False) for seed in range(seeds)]
            recording = Recording(policy, LEDGER, Plan(None, 0, None, lambda **_: None), 10**6)
            recording.aids["others"] = solve(game.rules).basic_strategy.playbook.ravel()
            recording.play(2 * 10**6, 0)
            luck, error = ratio(recording.sums["moments"], LUCK, ROUNDS)
            returns = covered([(each.expected_return, each.standard_error) for each in scores])
            regrets = covered([(each.regret, each.regret_standard_error) for each in scores])
            pooled += list(zip(returns, regrets, strict=True))
            shares = f"{np.mean(returns):.0%} | {np.mean(regrets):.0%}"
            print(f"| {name} | {kind} | {luck / error:+.1f} | {shares} |", flush=True)
    print("| All | | | {:.1%} | {:.1%} |".format(*np.mean(pooled, axis=0)))
    print(*(f"With {shoes} shoes: {short_scores(shoes):.1%}" for shoes in (30, 100, 300)), sep="\n")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20)
