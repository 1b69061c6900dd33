"""How an observation enters a network."""

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from blackjack_env import Observation
from blackjack_env._util.types import Array
from blackjack_env.engine.counts import ONE_DECK
from blackjack_env.engine.observation import FIELDS, FIRST_FINISHED
from blackjack_env.envs.counting_observation import HAND_SCALES

# A whole-numbered field becomes one input for each of these levels: whether it has reached that level.
# Neighbouring totals then share most of their inputs, and so most of what is learned.
_OWN_HAND = {
    "total": range(5, 22),
    "upcard": range(2, 11),
    "phase": range(1, 5),
    **{flag: [1] for flag in ("soft", "can_hit", "can_double", "can_split", "can_surrender", "pair")},
}
# Soft hands and pairs have charts of their own. These levels of the total count only with the flag set.
_TOTALS_WITH = {"soft": range(13, 21), "pair": range(6, 21, 2)}
_GATE = 32
# These add to what the round is worth, but do not change the best move.
_OTHER_BETS = {
    "insured": [1],
    "split_rank": [1, 2, 4, 7, 8, 9, 10],
    "hands_waiting": [1, 2],
    **{name: [1, 18, 19, 20, 21, 22] if "total" in name else [2] for name in Observation._fields[FIRST_FINISHED:-2]},
}
_CARD_WEIGHT = 6.0  # a rank's share strays by about a twentieth of its square root, so this input by about 0.3
_LIMIT = 4.0


class Features(BaseFeaturesExtractor):
    """Fixed, not learned: each input is a sum over fields, clipped. With ``own_hand``, other bets are left out."""

    weights: torch.Tensor
    offsets: torch.Tensor
    limits: torch.Tensor

    def __init__(self, space: spaces.Box, fields: tuple[str, ...], *, own_hand: bool = False) -> None:
        as_given = np.eye(len(fields))
        field = dict(zip(fields, as_given, strict=True))
        if len(fields) > FIELDS:
            as_given[:FIELDS] *= HAND_SCALES[:, None]  # whole numbers again
        inputs: list[tuple[Array, float, float]] = []  # the weight of each field, an offset, and the limit
        for name, levels in (_OWN_HAND if own_hand else _OWN_HAND | _OTHER_BETS).items():
            inputs += [(field[name], 0.5 - level, 0.5) for level in levels]
        for flag, levels in _TOTALS_WITH.items():
            inputs += [(field["total"] + _GATE * field[flag], 0.5 - level - _GATE, 0.5) for level in levels]
        for place, name in enumerate(fields[FIELDS:]):
            if name.startswith("unseen"):
                share = ONE_DECK[place] / ONE_DECK[0]
                weight = _CARD_WEIGHT / share**0.5
                inputs.append((weight * field[name], -weight * share, _LIMIT))
            elif not (own_hand and name == "bet"):
                inputs.append((field[name] * (2 if name == "true_count" else 1), 0.0, _LIMIT))
        super().__init__(space, len(inputs))
        weights, offsets, limits = (
            torch.tensor(np.array(part), dtype=torch.float32) for part in zip(*inputs, strict=True)
        )
        for name, values in {"weights": weights.T.contiguous(), "offsets": offsets, "limits": limits}.items():
            self.register_buffer(name, values, persistent=False)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return torch.addmm(self.offsets, observations, self.weights).clamp_(-self.limits, self.limits)
