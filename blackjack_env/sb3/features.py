"""How an observation enters a network."""

import copy
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, cast

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from blackjack_env import Observation
from blackjack_env._util.types import Array
from blackjack_env.engine.counts import ONE_DECK
from blackjack_env.engine.jit import kernel
from blackjack_env.engine.observation import FIELD_SIZES, FIELDS, FIRST_FINISHED
from blackjack_env.envs.counting_observation import HAND_SCALES, SHOE_FIELDS, bounds_of, fields_of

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
_FEW = 64  # rows
_PLACE_VALUES = np.cumprod([1, *FIELD_SIZES[:-1]])  # which give each observation a number of its own


class Features(BaseFeaturesExtractor):
    """Fixed, not learned: each input is a sum over fields, clipped. With ``own_hand``, other bets are left out."""

    weights: torch.Tensor
    offsets: torch.Tensor
    limits: torch.Tensor

    def __init__(self, space: spaces.Space[Any], *, own_hand: bool = False) -> None:
        fields = fields_of_space(space)
        as_given = np.eye(len(fields))
        field = defaultdict(lambda: np.zeros(len(fields)), zip(fields, as_given, strict=True))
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
        return torch.addmm(self.offsets, observations.float(), self.weights).clamp_(-self.limits, self.limits)


def fields_of_space(space: spaces.Space[Any]) -> tuple[str, ...]:
    for fields in (FIELDS, 3):
        if isinstance(space, spaces.MultiDiscrete) and np.array_equal(space.nvec, FIELD_SIZES[:fields]):
            return Observation._fields[:fields]
    for kind in SHOE_FIELDS:
        if space == spaces.Box(*bounds_of(kind)):
            return fields_of(kind)
    raise ValueError(f"this network makes its own inputs from an environment's plain observations, not from {space}")


def distinct(observations: torch.Tensor, masks: torch.Tensor | None = None) -> tuple[Any, Any]:
    """The first row of each kind, and each row's place among those. Both are ``None`` where rows seldom repeat.

    A batch of whole-numbered observations has a few hundred kinds, and a network need only be run for those.
    """
    if observations.shape[1] > FIELDS or len(observations) < _FEW:
        return None, None
    rows = np.ascontiguousarray(observations.detach().cpu().numpy(), np.int32)
    legal = np.zeros((len(rows), 0), np.int8) if masks is None else np.ascontiguousarray(masks.cpu().numpy(), np.int8)
    slots, keys = np.zeros(1 << (2 * len(rows)).bit_length(), np.int32), np.empty(len(rows), np.int64)
    firsts, places = np.empty_like(keys), np.empty_like(keys)
    kinds = _find_kinds(rows, legal, slots, keys, firsts, places)
    return torch.as_tensor(firsts[:kinds], device=observations.device), torch.as_tensor(
        places, device=observations.device
    )


@kernel
def _find_kinds(rows: Array, legal: Array, slots: Array, keys: Array, firsts: Array, places: Array) -> int:
    """``slots`` is a hash table of kinds, counted from 1."""
    kinds, last = 0, len(slots) - 1
    for row in range(len(rows)):
        key = 0
        for field in range(rows.shape[1]):
            key += rows[row, field] * _PLACE_VALUES[field]
        for action in range(legal.shape[1]):
            key = 2 * key + legal[row, action]
        slot = (key * 0x1E3779B97F4A7C15 >> 40) & last
        while slots[slot] and keys[slots[slot] - 1] != key:
            slot = (slot + 1) & last
        if not slots[slot]:
            keys[kinds], firsts[kinds], slots[slot] = key, row, kinds + 1
            kinds += 1
        places[row] = slots[slot] - 1
    return kinds


def of_rows(values: torch.Tensor, rows: torch.Tensor | None) -> torch.Tensor:
    return values if rows is None else values.index_select(0, rows)


def as_module(features: Features, layers: Iterable[torch.nn.Module]) -> torch.nn.Sequential:
    """A copy of a network in torch's own layers, from observations as floats. ``layers`` start with a linear one."""
    first, *rest = (copy.deepcopy(layer).cpu() for layer in layers)
    limits = features.limits.cpu()
    inputs = linear_of(features.weights.T.cpu() / limits[:, None], features.offsets.cpu() / limits)
    scaled = linear_of(cast(torch.Tensor, first.weight) * limits, cast(torch.Tensor, first.bias))
    return torch.nn.Sequential(inputs, torch.nn.Hardtanh(), scaled, *rest).eval()


def linear_of(weight: torch.Tensor, bias: torch.Tensor) -> torch.nn.Linear:
    layer = torch.nn.utils.skip_init(torch.nn.Linear, weight.shape[1], weight.shape[0])  # type: ignore[no-untyped-call]
    layer.load_state_dict({"weight": weight, "bias": bias})
    return cast(torch.nn.Linear, layer)
