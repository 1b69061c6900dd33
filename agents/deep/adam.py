"""Adam's state, as checkpoints keep it."""

import torch

_PARTS = ("step", "exp_avg", "exp_avg_sq")


def start_state(optimizer: torch.optim.Optimizer) -> None:
    """Adam makes its state on the first step; making it now gives every checkpoint the same arrays."""
    for weights in optimizer.param_groups[0]["params"]:
        zeros = torch.zeros((), device=weights.device), torch.zeros_like(weights), torch.zeros_like(weights)
        optimizer.state[weights].update(zip(_PARTS, zeros, strict=True))


def named_state(optimizer: torch.optim.Optimizer, module: torch.nn.Module) -> dict[str, torch.Tensor]:
    return {
        f"adam.{part}.{name}": value
        for name, weights in module.named_parameters()
        for part, value in optimizer.state.get(weights, {}).items()
    }
