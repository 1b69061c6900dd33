"""Draw what a run of ``recurrent`` remembers: ``python -m benchmarks.memory RUN [PICTURE]``.

It plays a few shoes. Before each bet, its memory's read-out is set beside the cards that are really unseen.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from blackjack_env._util.types import Array
from blackjack_env.agents.compiled.fitted import FULL_SHARES
from blackjack_env.agents.deep.recurrent_policy import RecurrentPolicy, cards_in
from blackjack_env.envs.single import TableEnv
from blackjack_env.game.cards import DECK_SIZE, HI_LO_TAGS
from blackjack_env.game.terms import MOVES
from blackjack_env.training.runs import Run

DRAWN, MEASURED = 3, 300  # shoes
TRUE, REMEMBERED, RAISED = "#000000", "#d55e00", "#56b4e9"


def play_shoe(policy: RecurrentPolicy, seed: int) -> tuple[Array, Array, Array]:
    """At each bet: the true excess shares, the remembered ones, and the bet."""
    env = TableEnv.of(policy.game.changed(episode="shoe"))
    observation, state, ended, rows = env.reset(seed=seed)[0], None, False, []
    while not ended:
        remembered = policy.memory.step(*cards_in(observation[None]), state)[0][0]
        action, state = policy.predict(observation, state)
        if action >= MOVES:
            unseen = env.unseen()
            rows.append((unseen / unseen.sum() - FULL_SHARES, remembered, policy.game.bets[int(action) - MOVES]))
        observation, _, ended, _, _ = env.step(int(action))
    true, remembered, bets = map(np.array, zip(*rows, strict=True))
    return true, remembered, bets


def true_count(excess: Array) -> Array:
    count: Array = -DECK_SIZE * excess @ HI_LO_TAGS[1:]
    return count


def draw(shoes: list[tuple[Array, Array, Array]], highest_bet: int) -> Figure:
    figure = Figure((9, 4.8), layout="constrained")
    grid = figure.subplots(2, len(shoes), sharex="col", sharey="row")
    for number, ((true, remembered, bets), (top, bottom)) in enumerate(zip(shoes, grid.T, strict=True), 1):
        rounds = np.arange(1, len(bets) + 1)
        for axes, measure in (top, true_count), (bottom, lambda excess: 100 * (excess + FULL_SHARES)[:, 0]):
            axes.plot(rounds, measure(true), color=TRUE, label="From the cards really unseen")
            axes.plot(rounds, measure(remembered), "--", color=REMEMBERED, label="From its memory")
            axes.spines[["top", "right"]].set_visible(False)
        raised, full_height = rounds[bets == highest_bet], top.get_xaxis_transform()
        top.bar(raised, 1, 1, color=RAISED, alpha=0.25, transform=full_height, label=f"It bets {highest_bet}")
        top.set_title(f"Shoe {number}", fontsize=10)
        bottom.set_xlabel("Round")
    grid[0, 0].set_ylabel("Hi-Lo true count")
    grid[1, 0].set_ylabel("Aces, % of the unseen cards")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    return figure


def main(run: str, picture: str = "docs/images/memory.png") -> None:
    policy = Run.open(run).load()[0]
    if not isinstance(policy, RecurrentPolicy):
        sys.exit(f"{run} is not a run of recurrent")
    shoes = [play_shoe(policy, seed) for seed in range(MEASURED)]
    draw(shoes[:DRAWN], max(policy.game.bets)).savefig(Path(picture), dpi=110)
    true, remembered, _ = map(np.concatenate, zip(*shoes, strict=True))
    for name, measure in ("unseen shares", np.asarray), ("Hi-Lo true count", true_count):
        explained = 1 - np.square(measure(remembered - true)).sum() / np.square(measure(true)).sum()
        print(f"Its read-out explains {explained:.1%} of the variance of the {name}, over {MEASURED} shoes.")


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
