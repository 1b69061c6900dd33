"""A recurrent network that learns what to remember of a shoe, by predicting the cards that it will yet be shown."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from blackjack_env.agents.compiled.fitted import FULL_SHARES, RANKS
from blackjack_env.kit.basics import Array

_SHARES = torch.tensor(FULL_SHARES, dtype=torch.float32)
_DEVIATIONS = _SHARES.sqrt()
_INPUT_SCALE = 0.3  # keeps the units where tanh is nearly straight
_OUTPUT_SCALE = 0.3  # with much less, the units must swing out of that range
_SHORTEST, _LONGEST = 30, 1000  # steps: how long the units start out remembering
_SOME_CARDS = 40
_BATCH, _PASSES = 64, 2  # shoes in a gradient step, and how often each is used


class Memory(nn.Module):
    """A stock GRU, and a linear read-out of each rank's excess share of the cards to come."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gru, self.read_out = nn.GRU(RANKS + 1, width), nn.Linear(width, RANKS)
        with torch.no_grad():
            # Update gates that start half open forget a card within a few steps, too soon to learn that it matters.
            update_gates = self.gru.get_parameter("bias_hh_l0")[width : 2 * width]
            update_gates.copy_(torch.linspace(math.log(_SHORTEST), math.log(_LONGEST), width))
            self.read_out.weight.zero_()
            self.read_out.bias.zero_()

    def forward(self, shown: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """From ``shown[step, table, rank]``, the excess shares after each step, and the last state."""
        cards = shown.sum(-1, keepdim=True)
        # Which cards apart from how many: plain counts would swamp the first with the second.
        inputs = torch.cat([(shown - cards * _SHARES) * _INPUT_SCALE, cards / 4], -1)
        states, state = self.gru(inputs, state)
        return self.read_out(states) * (_OUTPUT_SCALE * _DEVIATIONS), state

    @torch.inference_mode()
    def step(self, shown: Array, forget: Array, state: Array | None) -> tuple[Array, Array]:
        """The same for one step at each table."""
        kept = None if state is None else torch.from_numpy(state * ~forget[:, None])[None]
        excess, after = self(torch.from_numpy(shown)[None], kept)
        return excess[0].numpy(), after[0].numpy()

    def loss(self, shoes: Tensor) -> Tensor:
        """The error in predicting, at each step of ``shoes[step, shoe, rank]``, the shares of the later cards."""
        later = shoes.sum(0) - shoes.cumsum(0)
        cards = later.sum(-1, keepdim=True)
        errors: Tensor = (self(shoes)[0] - (later / cards.clamp(min=1) - _SHARES)) / (_OUTPUT_SCALE * _DEVIATIONS)
        # The shares of a few cards are mostly luck.
        return (errors.square() * cards / (cards + _SOME_CARDS)).mean()


def batches_of_shoes(shown: Array, shuffled: Array, seed: int) -> Iterator[tuple[float, Tensor]]:
    """The finished shoes of ``shown[step, table, rank]``, each padded with steps that show nothing.

    Each batch comes with the share of the batches that went before it.
    """
    tables, steps = np.nonzero(shuffled.T)
    is_finished = tables[:-1] == tables[1:]
    tables, first, stop = tables[:-1][is_finished], steps[:-1][is_finished], steps[1:][is_finished]
    chance = np.random.default_rng(seed)
    order = np.concatenate([chance.permutation(len(tables)) for _ in range(_PASSES)])
    for start in range(0, len(order), _BATCH):
        shoes = order[start : start + _BATCH]
        rows = first[shoes] + np.arange((stop - first)[shoes].max())[:, None]
        batch = shown[rows % len(shown), tables[shoes]] * (rows < stop[shoes])[..., None]
        yield start / len(order), torch.from_numpy(batch)
