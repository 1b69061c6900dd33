"""A fast policy for MaskablePPO."""

import math
from typing import Any, cast

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import MlpExtractor

from blackjack_env.sb3.features import Features, as_module, distinct, of_rows

_NEVER = -1e8


class BlackjackPolicy(MaskableActorCriticPolicy):
    """For ``MaskablePPO(BlackjackPolicy, env)``, on plain observations. ``policy_kwargs`` are as usual.

    Its inputs are designed by hand, and its networks are run once for each distinct observation in a batch. The critic
    sees all the seat's bets. The actor sees only the hand in play, and so plays a split hand as the same one unsplit.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        fixed: dict[str, Any] = {"features_extractor_class": Features, "share_features_extractor": False}
        for name in (name for name in fixed if options.get(name, fixed[name]) != fixed[name]):
            raise ValueError(f"BlackjackPolicy makes its own inputs, and takes no {name}")
        usual: dict[str, Any] = {"activation_fn": torch.nn.ReLU, "optimizer_kwargs": {"fused": True, "eps": 1e-8}}
        if "optimizer_class" in options:
            del usual["optimizer_kwargs"]
        super().__init__(*arguments, **usual | options | fixed)

    def _build_mlp_extractor(self) -> None:
        self.pi_features_extractor = own_hand = Features(self.observation_space, own_hand=True)
        super()._build_mlp_extractor()
        actor = MlpExtractor(own_hand.features_dim, self.net_arch, self.activation_fn, self.device)
        self.mlp_extractor.policy_net, self.mlp_extractor.latent_dim_pi = actor.policy_net, actor.latent_dim_pi

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> tuple[Any, Any, Any]:
        seen, log_odds, places = self._log_odds(obs, action_masks)
        if deterministic:
            actions = of_rows(log_odds.argmax(1), places)
        else:
            upper = _exp(log_odds).cumsum(1)
            upper = of_rows(upper / upper[:, -1:], places)
            actions = torch.searchsorted(upper, torch.rand(len(obs), 1, device=obs.device), right=True).squeeze(1)
        return actions, of_rows(self._values(seen), places), _of_actions(log_odds, places, actions)

    def evaluate_actions(self, obs: Any, actions: Any, action_masks: Any = None) -> tuple[Any, Any, Any]:
        seen, log_odds, places = self._log_odds(obs, action_masks)
        entropy = -(_exp(log_odds) * log_odds).sum(1)
        return of_rows(self._values(seen), places), _of_actions(log_odds, places, actions), of_rows(entropy, places)

    def predict_values(self, obs: Any) -> torch.Tensor:
        firsts, places = distinct(obs)
        return of_rows(self._values(of_rows(obs, firsts)), places)

    def get_distribution(self, obs: Any, action_masks: Any = None) -> Any:
        distribution = self.action_dist.proba_distribution(action_logits=self._logits(obs))
        if action_masks is not None:
            distribution.apply_masking(action_masks)
        return distribution

    def _predict(self, observation: Any, deterministic: bool = False, action_masks: Any = None) -> Any:
        if not deterministic:
            return self(observation, action_masks=action_masks)[0]
        _, log_odds, places = self._log_odds(observation, action_masks)
        return of_rows(log_odds.argmax(1), places)

    def as_module(self) -> torch.nn.Sequential:
        """The actor in torch's own layers, from observations as floats to logits, which are not masked."""
        return as_module(cast(Features, self.pi_features_extractor), [*self.mlp_extractor.policy_net, self.action_net])

    def _log_odds(self, observations: torch.Tensor, action_masks: Any) -> tuple[torch.Tensor, torch.Tensor, Any]:
        """The distinct observations, their actions' log-probabilities, and each observation's place among them."""
        masks = (
            None
            if action_masks is None
            else torch.as_tensor(action_masks, device=self.device).reshape(len(observations), -1)
        )
        firsts, places = distinct(observations, masks)
        logits = self._logits(seen := of_rows(observations, firsts))
        if masks is not None:
            logits = torch.where(of_rows(masks, firsts).bool(), logits, _NEVER)
        # Down columns, the softmax is six times as fast as along such short rows.
        return seen, logits.T.contiguous().log_softmax(0).T.contiguous(), places

    def _logits(self, observations: torch.Tensor) -> Any:
        return self.action_net(self.mlp_extractor.forward_actor(self.pi_features_extractor(observations)))

    def _values(self, observations: torch.Tensor) -> Any:
        return self.value_net(self.mlp_extractor.forward_critic(self.vf_features_extractor(observations)))


def _exp(log_odds: torch.Tensor) -> torch.Tensor:
    """Torch's own takes ten times as long over the illegal actions, which underflow."""
    return (log_odds / math.log(2)).exp2()


def _of_actions(log_odds: torch.Tensor, places: torch.Tensor | None, actions: torch.Tensor) -> torch.Tensor:
    rows = torch.arange(len(actions), device=actions.device) if places is None else places
    return log_odds.flatten().index_select(0, rows * log_odds.shape[1] + actions)
