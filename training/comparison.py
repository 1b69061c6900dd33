"""Scores side by side, in the words that the terminal and the report share."""

from dataclasses import dataclass, field
from typing import Any

from blackjack_env.envs.game import Game
from blackjack_env.scoring.ratios import Z95
from blackjack_env.training.runs import Point


@dataclass
class Standing:
    name: str
    score: Any  # from `evaluate`
    is_baseline: bool = False
    curve: list[Point] = field(default_factory=list)
    tags: list[float] | None = None  # a counting learner's weight for each rank


def describe_game(env_id: str, game: Game) -> str:
    settings = game.settings
    parts = [str(game.rules), f"{game.penetration:.0%} dealt" if game.penetration else "shuffled every round"]
    if "bets" in settings:
        parts.append(f"bets {' '.join(map(str, game.bets))}")
        parts += [f"seat {settings['seat'] + 1} of {game.seats}"] * (game.seats > 1)
    return f"{env_id}: {', '.join(parts)}"


def tabulate(standings: list[Standing], bankroll: float) -> tuple[list[str], list[list[str]]]:
    """A header and rows, best first."""
    ranked = sorted(standings, key=lambda standing: -standing.score.expected_return)
    if hasattr(ranked[0].score, "regret"):
        header = ["Policy", "Return a round", "± (95%)", "Regret", "± (95%)", "Cells agreeing", "Decisions agreeing"]
        return header, [[standing.name, *_play_cells(standing.score)] for standing in ranked]
    header = [
        "Policy",
        "Units per 100 rounds",
        "± (95%)",
        "Return per unit bet",
        "SD a round",
        "SCORE",
        f"Ruin of {bankroll:,g} units",
    ]
    return header, [[standing.name, *_counting_cells(standing.score, bankroll)] for standing in ranked]


def _play_cells(score: Any) -> list[str]:
    errors = score.standard_error, score.regret_standard_error
    margin, regret_margin = ("exact" if score.exact else f"{Z95 * error:.4%}" for error in errors)
    shares = f"{score.agreement:.1%}", f"{score.weighted_agreement:.1%}"
    return [f"{score.expected_return:+.4%}", margin, f"{score.regret:.4%}", regret_margin, *shares]


def _counting_cells(score: Any, bankroll: float) -> list[str]:
    return [
        f"{score.per_100_rounds:+.3f}",
        f"{100 * Z95 * score.standard_error:.3f}",
        f"{score.return_per_unit_bet:+.3%}",
        f"{score.standard_deviation:.2f}",
        f"{score.score:.1f}",
        f"{score.risk_of_ruin(bankroll):.1%}",
    ]
