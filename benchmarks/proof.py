"""The engine against exact values, over a billion rounds for each rule set: ``python -m benchmarks.proof [ROUNDS]``.

The tests run the same comparisons on fewer rounds. It exits with 1 if any is four standard errors out.
"""

import sys

from blackjack_env import simulate, solve
from tests.figures import PROOF_GAMES, published_chart, random_rules, rows, rules_of


def main(rounds: int) -> int:
    published = [row for row in rows("game_values") if row["rules_id"] in PROOF_GAMES]
    games = [(rules_of(row), published_chart(row["chart_id"]), float(row["ev_chart"])) for row in published]
    games += [(each.rules, each.basic_strategy, each.basic_return) for each in map(solve, random_rules())]
    print("| Rules | Exact | Simulated | Standard errors apart |\n|---|--:|--:|--:|")
    farthest = 0.0
    for seed, (rules, chart, exact) in enumerate(games):
        result = simulate(chart, rules, rounds, seed)
        apart = (result.expected_return - exact) / result.standard_error
        farthest = max(farthest, abs(apart))
        print(f"| {rules} | {exact:+.4%} | {result.expected_return:+.4%} | {apart:+.2f} |", flush=True)
    return farthest > 4


if __name__ == "__main__":
    sys.exit(main(int(float(sys.argv[1])) if sys.argv[1:] else 10**9))
