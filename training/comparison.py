"""Scores side by side, in the words that the terminal and the report share."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from blackjack_env import evaluate
from blackjack_env.agents.catalogue import BASELINES
from blackjack_env.kit.basics import MOVES
from blackjack_env.kit.games import Game, Score, mean_and_margin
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


class SeedMean(NamedTuple):
    """Of runs that differ only in their seed. A margin is half of Student's 95% interval."""

    name: str
    seeds: int
    expected_return: float
    margin: float
    regret: float
    regret_margin: float

    @classmethod
    def of(cls, name: str, scores: list[dict[str, Any]]) -> SeedMean:
        returns, regrets = (mean_and_margin([each[key] for each in scores]) for key in ("expected_return", "regret"))
        return cls(name, len(scores), *returns, *regrets)


def seed_means(results: list[Scored]) -> list[SeedMean]:
    groups: dict[str, dict[int | None, Scored]] = defaultdict(dict)
    for result in results:
        if result.candidate.recipe:
            groups[result.candidate.recipe][result.candidate.seed] = result  # a copy of a run is no new seed
    means = []
    for group in (list(group.values()) for group in groups.values() if len(group) > 1):
        name = re.sub(r"\W*(seed)?\W*\d+\W*$", "", group[0].name) or group[0].name  # less its number
        means.append(SeedMean.of(name, [each.score.figures() for each in group]))
    return means


def tabulate_means(means: list[SeedMean]) -> tuple[list[str], list[list[str]]]:
    pair = "{:.4f} ± {:.4f}".format
    rows = [
        [
            each.name,
            str(each.seeds),
            pair(100 * each.expected_return, 100 * each.margin),
            pair(100 * each.regret, 100 * each.regret_margin),
        ]
        for each in means
    ]
    return ["Mean per 100 rounds", "Seeds", "Return (95%)", "Regret (95%)"], rows


def briefly_named(results: list[Scored]) -> list[Scored]:
    """Each run's path is cut to the last parts that tell it from the others."""
    paths = [Path(result.candidate.name).parts for result in results]

    def brief(name: str) -> str:
        parts = Path(name).parts
        fewest = 2 if parts and parts[-1].startswith("seed-") else 1
        for count in range(fewest, len(parts)):
            if sum(other[-count:] == parts[-count:] for other in paths) == 1:
                return "/".join(parts[-count:])
        return name

    return [
        Scored(replace(candidate, name=brief(candidate.name)) if candidate.progress else candidate, score)
        for candidate, score in results
    ]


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
