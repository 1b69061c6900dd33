"""The fits that ``linear`` and ``recurrent`` share."""

import json
import shutil

import numpy as np
import pytest
import safetensors.numpy

from blackjack_env import Action
from blackjack_env.agents.casino import Casino
from blackjack_env.agents.compiled.credit import cell_of
from blackjack_env.agents.compiled.linear import Linear
from blackjack_env.agents.options import LinearOptions
from blackjack_env.engine.observation import Observation, situation_of
from blackjack_env.engine.playbook import PLAYBOOK_SHAPE
from blackjack_env.envs.counting_observation import OF_SHOE, PHASE
from blackjack_env.game.ids import COUNTING
from blackjack_env.training import runs
from tests.commands import STORED, as_json


def trained(steps, **settings):
    learner = Linear(Casino(COUNTING, settings, steps), 1, LinearOptions(steps=steps))
    learner.learn(steps)
    return learner


def test_linear_does_not_raise_off_the_top_of_a_shoe_that_favours_the_house():
    """The house has 0.43% there. Over all depths the player has the edge, which a straight fit would take for it."""
    top = np.zeros(OF_SHOE + 11, np.float32)
    top[PHASE], top[OF_SHOE:-1] = 1, np.array([1] * 9 + [4]) / 13
    rules = {"decks": 1, "dealer": "H17", "double_on": "10-11", "double_after_split": False}
    policy = trained(15_000_000, bets=(1, 3), **rules).policy()
    assert policy.game.action_names[policy(top)] == "bet 1"


def test_exploring_goes_to_the_close_calls():
    tries = trained(2_000_000).sums[..., 0, 0]

    def share_of_hits(total):
        place = np.ravel_multi_index(situation_of(Observation(total, 10, can_hit=1)), PLAYBOOK_SHAPE)
        moves = tries[cell_of(int(place))[0]]
        return moves[Action.HIT] / moves.sum()

    assert 0.35 < share_of_hits(16) < 0.65
    assert 0 < share_of_hits(19) < 0.1


@pytest.mark.usefixtures("rough_regret")
def test_an_unfinished_run_from_before_the_spread_is_finished(tmp_path):
    folder = shutil.copytree(STORED / "linear", tmp_path / "run")
    path, saved = folder / "checkpoint.safetensors", json.loads((folder / "run.json").read_text())
    with safetensors.safe_open(path, "np") as file:
        state, progress = {"sums": file.get_tensor("sums")}, json.loads(file.metadata()["progress"])
    notes = json.dumps(progress | {"stages": len(runs.STAGES) - 1})
    safetensors.numpy.save_file(state, path, {"progress": notes, "sha256": runs._digest(state, notes)})
    saved["recipe"]["options"]["steps"] *= 2
    (folder / "run.json").write_text(json.dumps(saved))

    assert not runs.Run.open(folder).load()[0].weights[..., -1].any()
    assert as_json(f"train --resume {folder} --rounds 1e4")["steps"] >= 600_000
    policy, finished = runs.Run.open(folder).load()
    assert finished.is_finished
    assert policy.weights[..., -1].any()
