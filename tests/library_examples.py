"""The examples for other libraries, at their full budgets. Only ``make examples`` collects this file."""

import pytest
from torchrl.envs import GymEnv, check_env_specs

from tests.test_examples import check_it_learns_legally


@pytest.mark.parametrize("name", ["torchrl_ppo.py", "tianshou_dqn.py", "rllib_ppo.py"])
def test_it_learns(name, folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder))  # RLlib makes a folder there for each run
    check_it_learns_legally(name)


def test_torchrl_takes_the_id_alone_and_reads_the_info():
    env = GymEnv("blackjack_env:Blackjack-Full-v0")
    check_env_specs(env)
    steps = env.auto_register_info_dict().rollout(200, break_when_any_done=False)
    legal = (steps["action_mask"] * steps["action"]).any(-1)
    assert 0 < legal.sum() < 200  # it plays at random
    assert steps["next", "illegal_action"].equal(~legal)
