"""One call that scores any policy."""

from pkgutil import resolve_name
from typing import Any

from blackjack_env._util.checks import check_rounds
from blackjack_env._util.progress import progress_bar
from blackjack_env._util.seeds import check_seed, derive_seed
from blackjack_env.envs.lookup import game_of
from blackjack_env.game.ids import FULL
from blackjack_env.policies.door import as_policy
from blackjack_env.policies.policy import Wrapper
from blackjack_env.scoring.recording import Plan

_SCORING = 0x5C0BE  # keeps the cards of a score apart from those of training with the same seed


def evaluate(
    policy: Any,
    env_id: str = FULL,
    wrapper: Wrapper | None = None,
    deterministic: bool = True,
    *,
    rounds: int | None = None,
    seed: int | None = 0,
    workers: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> Any:
    """Score a policy without bias, and with as little noise as its kind allows.

    Args:
        policy: A ``Chart``; a function from one observation to an action; or anything with Stable-Baselines3's
            ``predict``, which is given batches, and masks if it takes them. Such an object may set
            ``is_pure = True`` if its action depends on the observation alone, and is then asked far less often.
            A ``FitsGame``, such as a counting system, is first fitted to the game.
        env_id: The environment.
        wrapper: What the environment was wrapped in for training, such as ``Tabular``.
        deterministic: Passed to ``predict``.
        rounds: About how many to play. By default, play stops at a small error or at a limit for the policy's kind.
        seed: Fixes the cards, which are unrelated to those that the same seed gives an environment.
        workers: Threads for compiled play; by default one for each core. The result does not depend on them.
        progress: Whether a terminal shows a bar.
        settings: Rules and other arguments of the environment, as for ``gymnasium.make``.
    """
    game = game_of(env_id, **settings)
    if not game.scorer:
        raise ValueError(f"{type(game).__name__} names no scorer of its own, and is not scored as its parent")
    rounds = None if rounds is None else check_rounds(rounds)
    ready = as_policy(policy, game, wrapper, deterministic=deterministic)
    with progress_bar("Scoring", 1, show=progress) as update:
        return resolve_name(game.scorer)(ready, Plan(rounds, derive_seed(check_seed(seed), _SCORING), workers, update))
