"""Full casino blackjack for reinforcement learning, with an exact answer key.

Importing the package registers its environments. Whatever needs numba, torch or pygame loads on first use.
"""

from typing import TYPE_CHECKING

from blackjack_env._util.extras import lazily
from blackjack_env.game.cards import Card, Deck, Suit
from blackjack_env.game.hand import Hand
from blackjack_env.game.ids import register
from blackjack_env.game.rules import DealerRule, Rules
from blackjack_env.game.terms import Action, IllegalAction, Outcome, Phase

__version__ = "0.2.0"
__all__ = [
    "Action",
    "Card",
    "Chart",
    "DealerRule",
    "Deck",
    "Hand",
    "IllegalAction",
    "Observation",
    "Outcome",
    "Phase",
    "Player",
    "Rules",
    "Shoe",
    "Suit",
    "Table",
    "evaluate",
    "simulate",
    "solve",
]

if TYPE_CHECKING:
    from blackjack_env.engine.observation import Observation
    from blackjack_env.scoring.evaluation import evaluate
    from blackjack_env.scoring.simulation import simulate
    from blackjack_env.strategy.chart import Chart
    from blackjack_env.strategy.solution import solve
    from blackjack_env.table.shoe import Shoe
    from blackjack_env.table.table import Player, Table
else:
    _HOMES = {
        "Chart": "strategy.chart",
        "Observation": "engine.observation",
        "Player": "table.table",
        "Shoe": "table.shoe",
        "Table": "table.table",
        "evaluate": "scoring.evaluation",
        "simulate": "scoring.simulation",
        "solve": "strategy.solution",
    }

    __getattr__ = lazily(__name__, _HOMES | dict.fromkeys(["agents", "pettingzoo", "sb3", "training", "wrappers"], ""))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


register()
