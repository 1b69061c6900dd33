"""The learner that counts from memory."""

import gymnasium
import numpy as np
import pytest

from blackjack_env import evaluate
from blackjack_env.agents.casino import Casino
from blackjack_env.agents.compiled import batched
from blackjack_env.agents.compiled.fitted import FULL_SHARES
from blackjack_env.agents.deep.memory import batches_of_shoes
from blackjack_env.agents.deep.recurrent import Recurrent
from blackjack_env.agents.deep.recurrent_policy import cards_in
from blackjack_env.agents.options import RecurrentOptions
from blackjack_env.engine.observation import situation_of
from blackjack_env.engine.playbook import PLAYBOOK_SHAPE
from blackjack_env.envs.batch import Batch
from blackjack_env.game.ids import COUNTING
from blackjack_env.game.terms import BETTING
from blackjack_env.training.config import RunConfig
from tests.commands import blackjack

ONE_DECK = {"observation": "cards", "decks": 1}


def random_play(steps, **settings):
    env = gymnasium.make_vec(COUNTING, 64, autoreset_mode="SameStep", **settings)
    (observations, info), chance = env.reset(seed=0), np.random.default_rng(0)
    for _ in range(steps):
        yield env.unwrapped, observations
        observations, *_, info = env.step((chance.random(info["action_mask"].shape) * info["action_mask"]).argmax(1))


@pytest.fixture(scope="module")
def policy():
    options = RecurrentOptions(steps=3_000_000, memory_steps=400_000)
    learner = Recurrent(Casino(COUNTING, ONE_DECK, options.steps), 1, options)
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(Batch, "unseen")  # it has only what it is shown
        learner.learn(options.steps)
    return learner.policy()


def test_its_memory_learns_the_composition_without_being_told_it(policy):
    state, guessed, true = None, [], []
    for env, observations in random_play(200, **ONE_DECK):
        excess, state = policy.memory.step(*cards_in(observations), state)
        guessed.append(excess)
        true.append(env.unseen() / env.unseen().sum(1, keepdims=True) - FULL_SHARES)
    assert np.corrcoef(np.ravel(guessed), np.ravel(true))[0, 1] > 0.9


@pytest.mark.usefixtures("rough_regret")
def test_it_wins_by_its_memory(policy):
    class Forgetful:
        def predict(self, observations):
            return policy.predict(observations)

    score, without = evaluate(policy, rounds=50_000), evaluate(Forgetful(), COUNTING, rounds=50_000, **ONE_DECK)
    assert score.illegal_rate == 0
    assert score.per_100_rounds > 6
    assert without.per_100_rounds < score.per_100_rounds - 5


@pytest.mark.parametrize(("episode", "forgets"), [("shoe", True), ("round", False)])
def test_it_forgets_at_a_shuffle_and_not_before(policy, episode, forgets):
    env = gymnasium.make(COUNTING, episode=episode, **ONE_DECK)
    player, top = policy.at(env), env.reset(seed=0)[0]
    action, blank = player.predict(top)
    dealt, full = env.step(action)[0], np.ones_like(blank)
    assert np.array_equal(player.predict(top, full, np.array([False]))[1], blank)
    assert np.array_equal(player.predict(dealt, full, np.array([True]))[1], player.predict(dealt)[1]) == forgets


def test_observations_give_the_engines_situation_and_hand():
    hands = set()
    for env, observations in random_play(150, observation="cards", surrender="early", resplit_aces=True):
        for table, observation in zip(env.batch.games["table"], observations, strict=True):
            if table["phase"] != BETTING:
                hands.add(hand := int(table["seat"][0]["current"]))
                place = np.ravel_multi_index(situation_of(env.game.hands_of(observation)), PLAYBOOK_SHAPE)
                assert (batched._situation(observation), batched._finished_hands(observation)) == (place, hand)
    assert {0, 1} <= hands


def test_a_batch_holds_whole_shoes_only():
    shown = np.arange(1, 13, dtype=np.float32).reshape(2, 6, 1).swapaxes(0, 1)
    shuffled = np.array([[1, 0, 0, 1, 0, 1], [1, 0, 1, 0, 0, 0]], bool).T
    shoes = {tuple(shoe) for _, batch in batches_of_shoes(shown, shuffled, 0) for shoe in batch[..., 0].T.tolist()}
    assert shoes == {(1, 2, 3), (4, 5, 0), (7, 8, 0)}


def test_it_refuses_other_observations(policy):
    with pytest.raises(ValueError, match="observation must be 'cards', not 'composition'"):
        evaluate(policy, observation="composition")
    for observation in ("composition", "hi-lo"):
        with pytest.raises(ValueError, match="observation='cards'"):
            policy.predict(gymnasium.make(COUNTING, observation=observation).reset(seed=0)[0])


@pytest.mark.usefixtures("folder")
def test_the_command_shows_it_cards():
    assert "observation must be 'cards', not 'hi-lo'" in blackjack(
        "train --agent recurrent --observation hi-lo", code=1
    )
    assert "trains on the cpu" in blackjack("train --agent recurrent --device cuda", code=1)
    assert RunConfig(agent="recurrent", env_id=COUNTING, seed=0, settings={}, options={}).game.observation == "cards"
