"""``BlackjackPolicy`` is faster, and otherwise the policy that the library would run."""

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

from blackjack_env import evaluate
from blackjack_env.sb3 import BlackjackPolicy, SlicedBuffer, distinct, make_vec_env


@pytest.mark.parametrize("env_id", ["Blackjack-Full-v0", "Blackjack-Counting-v0", "Blackjack-Textbook-v0"])
def test_sharing_work_between_equal_rows_changes_no_value_and_no_gradient(env_id):
    env = make_vec_env(env_id, 500, seed=0)
    policy, observations = MaskablePPO(BlackjackPolicy, env, n_steps=16, batch_size=500, seed=0).policy, env.reset()
    for _ in range(3):
        actions = policy.predict(observations, action_masks=env.action_masks())[0]
        observations = env.step(actions)[0]
    observations, masks = torch.as_tensor(observations), env.action_masks()
    actions = policy(observations, action_masks=masks)[0]
    assert masks[np.arange(500), actions].all()

    def gradient(parts):
        return torch.autograd.grad(sum(part.square().sum() for part in parts), list(policy.parameters()))

    library = policy.get_distribution(observations, masks)
    plain = (
        torch.cat([policy.predict_values(row[None]) for row in observations]),
        library.log_prob(actions),
        library.entropy(),
    )
    shared = policy.evaluate_actions(observations, actions, masks)
    torch.testing.assert_close(shared, plain)
    torch.testing.assert_close(gradient(shared), gradient(plain), rtol=1e-3, atol=1e-3)


def test_rows_are_of_one_kind_only_if_they_are_equal():
    env = make_vec_env(n_envs=5000, seed=1)
    env.reset()
    observations = torch.as_tensor(env.step(np.where(env.action_masks()[:, 3], 3, 1))[0])
    firsts, places = distinct(observations)
    assert torch.equal(observations[firsts][places], observations)
    assert len(firsts) == len(observations.unique(dim=0))


def test_a_users_script_learns_with_it_and_saves_its_model(tmp_path):
    fast = {"n_steps": 8, "batch_size": 1024, "n_epochs": 1, "rollout_buffer_class": SlicedBuffer}
    model = MaskablePPO(
        BlackjackPolicy, make_vec_env(n_envs=512, lean=True), gamma=1, learning_rate=5e-3, seed=0, **fast
    )
    model.learn(300_000).save(tmp_path / "model.zip")
    score = evaluate(MaskablePPO.load(tmp_path / "model.zip"), rounds=10_000)
    assert score.chart == evaluate(model, rounds=10_000).chart
    assert score.regret < 0.03  # copying the dealer has 5.3%
