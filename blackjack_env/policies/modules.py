"""A ``torch.nn.Module`` as a policy."""

import re
from typing import Any

import numpy as np
import torch

from blackjack_env._util.signatures import signature_of
from blackjack_env._util.types import Array
from blackjack_env.envs.game import Game
from blackjack_env.game.terms import MOVES
from blackjack_env.policies.kinds import MASK_NAMES
from blackjack_env.policies.policy import Policy, PolicyError, Wrapper
from blackjack_env.strategy.lookup_table import best_legal

_RECURRENT = "give a recurrent module a predict(observations, state, episode_start), as in Stable-Baselines3"


class ModulePolicy(Policy):
    """From observations to logits or action values, perhaps with the state's value beside them."""

    def __init__(self, module: torch.nn.Module, game: Game, wrapper: Wrapper | None, *, deterministic: bool) -> None:
        super().__init__(game, wrapper)
        if any(isinstance(part, torch.nn.RNNBase | torch.nn.RNNCellBase) for part in module.modules()):
            raise ValueError(f"nothing here says what to do with this module's memory: {_RECURRENT}")
        self._module, self.is_pure = module, deterministic
        like = next((each for each in module.parameters() if each.is_floating_point()), torch.zeros(()))
        self._device, self._dtypes = like.device, [like.dtype, torch.long]
        takes = signature_of(module.forward).parameters if not isinstance(module, torch.jit.ScriptModule) else ()
        self._mask_name = next((name for name in MASK_NAMES if name in takes), None)

    def act(self, observations: Any, masks: Array, starts: Array) -> Array:
        modes = [(part, part.training) for part in self._module.modules()]
        try:
            self._module.eval()
            with torch.no_grad():
                values = self._values_in(self._forward(observations, masks), len(masks))
        finally:
            for part, was_training in modes:
                part.training = was_training
        if (np.isnan(values) & masks[:, : values.shape[1]]).any():
            raise PolicyError("the module gives NaN for a legal action")
        if not self.is_pure:  # adding Gumbel noise to logits samples from their softmax
            values = values + np.random.gumbel(size=values.shape)
        return best_legal(values, masks)

    def _forward(self, observations: Any, masks: Array) -> Any:
        extras = {self._mask_name: torch.tensor(masks, device=self._device)} if self._mask_name else {}
        try:
            return self._module(self._tensor(observations), **extras)
        except (RuntimeError, IndexError) as error:  # an embedding takes whole numbers
            if len(self._dtypes) == 1 or not re.search("Long|long|index|indices", str(error)):
                raise
            del self._dtypes[0]
            return self._forward(observations, masks)

    def _tensor(self, observations: Any) -> Any:
        if isinstance(observations, dict):
            return {key: self._tensor(part) for key, part in observations.items()}
        dtype = (
            self._dtypes[0] if observations.dtype.kind != "f" or len(self._dtypes) > 1 else torch.get_default_dtype()
        )
        return torch.as_tensor(observations).to(self._device, dtype)

    def _values_in(self, output: Any, tables: int) -> Array:
        parts = [*output] if isinstance(output, tuple | list) else [output]
        parts = [part.logits if isinstance(part, torch.distributions.Categorical) else part for part in parts]
        shapes = [tuple(part.shape) if isinstance(part, torch.Tensor) else type(part).__name__ for part in parts]
        wide = [place for place, shape in enumerate(shapes) if shape not in ((tables,), (tables, 1))]
        widths = range(2 if self.game.actions <= MOVES else self.game.actions, self.game.actions + 1)
        if len(wide) != 1 or shapes[wide[0]] not in [(tables, width) for width in widths]:
            raise PolicyError(
                f"a module gives logits or action values of shape {(tables, self.game.actions)}, and this one gives "
                f"{', '.join(map(str, shapes))}; {_RECURRENT}"
            )
        values: Array = parts[wide[0]].double().cpu().numpy()
        return values
