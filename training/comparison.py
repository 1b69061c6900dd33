"""Scores side by side, in the words that the terminal and the report share."""

from dataclasses import replace
from typing import Any, NamedTuple

from blackjack_env import evaluate
from blackjack_env.agents.catalogue import BASELINES
from blackjack_env.kit.basics import MOVES
from blackjack_env.kit.games import Game, Score
from blackjack_env.training.candidates import Candidate
from blackjack_env.training.runs import Point

_RANDOM_ROUNDS = 10**6  # random play is far from everything else, and needs no finer score


class Scored(NamedTuple):
    candidate: Candidate
    score: Any  # from `evaluate`

    @property
    def name(self) -> str:
        """A run that is not finished says how far it got."""
        name, progress, budget = self.candidate.name, self.candidate.progress, self.candidate.budget
        if progress and budget and not progress.is_finished:
            return f"{name} (unfinished: {100 * progress.steps / budget:.2g}% of its steps)"
        return name

    @property
    def curve(self) -> list[Point]:
        """A run's, if it was trained on this environment."""
        progress, home = self.candidate.progress, self.candidate.home
        return progress.curve if progress and home and home.env_id == self.score.game.id else []

    def to_dict(self) -> dict[str, Any]:
        progress = self.candidate.progress
        run = progress and {"steps": progress.steps, "budget": self.candidate.budget, "finished": progress.is_finished}
        return {"policy": self.candidate.name, **(run or {}), **self.score.to_dict()}


def with_baselines(candidates: list[Candidate], game: Game) -> list[Candidate]:
    named = {candidate.name for candidate in candidates if candidate.is_baseline}
    return candidates + [
        Candidate.baseline(name) for name, (_, ids) in BASELINES.items() if game.id in ids and name not in named
    ]


def score_all(
    candidates: list[Candidate], game: Game, *, rounds: int | None = None, bankroll: float | None = None, **options: Any
) -> list[Scored]:
    """``options`` are for ``evaluate``. A candidate that is a score already is kept as it is."""
    if bankroll is not None and game.actions <= MOVES:
        raise ValueError(f"a bankroll is for the risk of ruin, and {game.id} has no bets")
    # Any that cannot play is refused before the others are scored.
    policies = [each.policy if isinstance(each.policy, Score) else each.at(game) for each in candidates]
    results = []
    for candidate, policy in zip(candidates, policies, strict=True):
        usual = _RANDOM_ROUNDS if candidate.is_baseline and candidate.name == "random" else None
        score = (
            policy
            if isinstance(policy, Score)
            else evaluate(policy, rounds=usual if rounds is None else rounds, **options)
        )
        results.append(Scored(candidate, score if bankroll is None else replace(score, bankroll=bankroll)))
    return results


def ranked(results: list[Scored]) -> list[Scored]:
    return sorted(results, key=lambda result: -result.score.expected_return)


def tabulate(results: list[Scored]) -> tuple[list[str], list[list[str]]]:
    """A header and rows, best first."""
    header = ["Policy", *(heading for heading, _ in results[0].score.columns())]
    return header, [[result.name, *(cell for _, cell in result.score.columns())] for result in ranked(results)]
