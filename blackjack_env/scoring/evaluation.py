"""One call that scores any policy."""

from typing import Any

from blackjack_env.engine.generator import check_seed, derive_seed
from blackjack_env.envs.full import FullGame
from blackjack_env.envs.lookup import game_of
from blackjack_env.scoring.chunks import check_rounds
from blackjack_env.scoring.drivers import Wrapper
from blackjack_env.scoring.regret import score_play

_SCORING = 0x5C0BE  # keeps the cards of a score apart from those of training with the same seed


def evaluate(
    policy: Any,
    env_id: str = "Blackjack-Full-v0",
    wrapper: Wrapper | None = None,
    deterministic: bool = True,
    *,
    rounds: int | None = None,
    seed: int | None = 0,
    progress: bool = True,
    **settings: Any,
) -> Any:
    """Score a policy without bias, and with as little noise as its kind allows."""
    game = game_of(env_id, **settings)
    rounds = None if rounds is None else check_rounds(rounds)
    seed = derive_seed(check_seed(seed), _SCORING)
    assert isinstance(game, FullGame)
    return score_play(policy, game, wrapper, deterministic=deterministic, rounds=rounds, seed=seed, progress=progress)
