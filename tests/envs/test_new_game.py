"""Another environment is its own module and a registration, and is never taken for ours."""

import gymnasium
import pytest

from blackjack_env import evaluate, solve
from blackjack_env.envs.full import FullEnv, FullGame
from blackjack_env.envs.single import TableEnv


class SingleDeckGame(FullGame):
    id, scorer = "SingleDeck-v0", FullGame.scorer

    def __init__(self, rules=None, **settings):
        super().__init__(rules or {"decks": 1}, **settings)


class SingleDeckEnv(TableEnv):
    game_class = SingleDeckGame


class UndeclaredGame(FullGame):
    pass


class UndeclaredEnv(TableEnv):
    game_class = UndeclaredGame


class DoubledEnv(FullEnv):
    def step(self, action):
        observation, reward, *rest = super().step(action)
        return observation, 2 * reward, *rest


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    for env_id, kind in {
        "SingleDeck-v0": SingleDeckEnv,
        "Undeclared-v0": UndeclaredEnv,
        "Doubled-v0": DoubledEnv,
    }.items():
        monkeypatch.setitem(gymnasium.registry, env_id, gymnasium.envs.registration.EnvSpec(env_id, kind))


def test_a_game_that_names_its_scorer_is_scored_under_its_own_id():
    score = evaluate(solve({"decks": 1}).basic_strategy, "SingleDeck-v0")
    assert (score.regret, str(score).split(",")[0]) == (0, "SingleDeck-v0: 1 deck")


@pytest.mark.parametrize(
    ("env_id", "message"), [("Undeclared-v0", "not scored as its parent"), ("Doubled-v0", "changes our")]
)
def test_a_subclass_is_not_scored_as_its_parent(env_id, message):
    with pytest.raises(ValueError, match=message):
        evaluate(solve().basic_strategy, env_id)
