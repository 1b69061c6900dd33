"""The parts of the deep learners that are our own."""

import numpy as np
import pytest
import torch

from blackjack_env import Action, Observation
from blackjack_env.agents.deep.soap import Soap
from tests.agents.test_learners import untrained


def test_soap_learns_a_faint_difference_between_inputs_that_adam_misses():
    def error_left(optimiser):
        torch.manual_seed(0)
        inputs = torch.randn(256, 1) + 0.02 * torch.randn(256, 2)
        layer = torch.nn.Linear(2, 1)
        optimizer = optimiser(layer.parameters(), lr=0.02)
        for _ in range(300):
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(layer(inputs), inputs @ torch.tensor([[3.0], [-2.0]])).backward()
            optimizer.step()
        return (layer.weight - torch.tensor([3, -2])).abs().max()

    assert error_left(Soap) < 0.1 < 1 < error_left(torch.optim.Adam)


def test_dqn_tries_a_close_second_often_a_bad_move_seldom_and_an_illegal_one_never():
    model = untrained("dqn", 10**6).model
    with torch.no_grad():
        last = model.q_net.q_net[-1]
        last.weight.zero_()
        last.bias.copy_(torch.tensor([0, -0.1, -5, 9, 9, 9]))  # in bets: a hit is one temperature behind
    model._last_obs = np.array([Observation(16, 10, can_hit=1, can_double=1)] * 100_000)
    shares = np.bincount(model._sample_action(0, None, 100_000)[0], minlength=6) / 100_000
    by_softmax = np.array([np.e, 1, 0]) / (np.e + 1)
    assert shares[: Action.SPLIT] == pytest.approx(0.95 * by_softmax + 0.05 / 3, abs=0.004)
    assert not shares[Action.SPLIT :].any()


def test_a_dqn_batch_holds_every_newest_step_and_replays_older_ones():
    model = untrained("dqn", 10**6).model
    replay, tables = model.replay_buffer, model.n_envs
    seen, nothing = np.zeros((tables, len(Observation._fields))), np.zeros(tables)
    for step in range(replay.buffer_size + 3):  # past the end of the ring
        replay.add(seen, seen, nothing, step * tables + np.arange(tables), nothing, [])
    numbers = replay.sample(model.batch_size).rewards.numpy().ravel()
    assert set(step * tables + np.arange(tables)) < set(numbers)
