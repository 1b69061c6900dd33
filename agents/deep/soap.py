"""The networks' optimiser."""

from typing import Any

import torch

from blackjack_env.agents.deep import adam

_REFRESH = 20  # gradient steps for which a basis is kept
_MEMORY = 0.99


class Soap(torch.optim.Adam):
    """Adam, along the principal axes of each layer's inputs: one-sided SOAP (Vyas and others, 2024).

    Inputs here are much alike, and what sets a rare hand apart is a faint direction among them. Plain Adam, which
    scales each weight by itself, loses it in the noise of the common hands, and ends with twice the regret.
    """

    def __init__(self, parameters: Any, lr: float) -> None:
        super().__init__(parameters, lr, betas=(0.9, _MEMORY), fused=True)
        for weights in self._matrices():
            basis = torch.eye(weights.shape[1], device=weights.device)
            self.state[weights] = {"basis": basis, "gram": torch.zeros_like(basis)}
        adam.start_state(self)

    def _matrices(self) -> list[torch.Tensor]:
        return [weights for weights in self.param_groups[0]["params"] if weights.dim() == 2]

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        matrices: list[Any] = [weights for weights in self._matrices() if weights.grad is not None]
        for weights in matrices:
            state = self.state[weights]
            state["gram"].addmm_(weights.grad.T, weights.grad, beta=_MEMORY)
            if state["step"].item() % _REFRESH == 0:
                _refresh(state)
            weights.grad = weights.grad @ state["basis"]
            weights.copy_(weights @ state["basis"])
        super().step()
        for weights in matrices:
            weights.copy_(weights @ self.state[weights]["basis"].T)


def _refresh(state: dict[str, torch.Tensor]) -> None:
    """Find the axes again, and carry Adam's moments over to them. Single precision can fail on repeated inputs."""
    basis = torch.linalg.eigh(state["gram"].cpu().double()).eigenvectors.to(state["basis"]).contiguous()
    turn = state["basis"].T @ basis
    state.update(basis=basis, exp_avg=state["exp_avg"] @ turn, exp_avg_sq=state["exp_avg_sq"] @ turn.square())
