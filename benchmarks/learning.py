"""Each learner with its default options: ``python -m benchmarks.learning [AGENT...]``.

It prints the median regret over five seeds that tuning never saw. Runs are kept in ``runs/learning``, so an
interrupted measurement goes on.
"""

import itertools
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from blackjack_env._util.chunks import in_threads

SEEDS = range(201, 206)
GAMES = {
    "Default rules": "",
    "One deck, H17, no DAS": "--decks 1 --dealer H17 --no-double-after-split",
    "Eight decks, late surrender, insurance": "--decks 8 --surrender late --insurance",
}


def train(agent: str, game: str, seed: int) -> Any:
    folder = Path("runs/learning", f"{agent}-{list(GAMES).index(game)}-{seed}")
    if not (folder / "score.json").exists():
        options = f"--agent {agent} --seed {seed} --out {folder} --resume --workers 1 {GAMES[game]}"
        subprocess.run(
            [sys.executable, "-m", "blackjack_env.training", "train", *options.split()], check=True, capture_output=True
        )
    return json.loads((folder / "score.json").read_text())


def main(agents: list[str]) -> None:
    print(f"| Agent | Training time | {' | '.join(GAMES)} |\n|---|--:|--:|--:|--:|")
    for agent in agents:
        scores = list(in_threads(lambda job: train(*job), itertools.product([agent], GAMES, SEEDS), None))
        by_game = [scores[first : first + len(SEEDS)] for first in range(0, len(scores), len(SEEDS))]
        seconds = statistics.median(score["train_seconds"] for score in by_game[0])
        regrets = (f"{statistics.median(score['regret'] for score in group):.4%}" for group in by_game)
        print(f"| `{agent}` | {seconds:.0f} s | {' | '.join(regrets)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["q-learning", "monte-carlo", "sarsa", "ppo", "dqn"])
