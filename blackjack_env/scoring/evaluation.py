"""One call that scores any policy."""

from typing import TYPE_CHECKING, Any, Literal, overload

from blackjack_env._util.checks import check_rounds
from blackjack_env._util.seeds import check_seed, derive_seed
from blackjack_env.envs.full import FullGame
from blackjack_env.envs.game import Game
from blackjack_env.envs.lookup import game_of
from blackjack_env.policies.runners import Wrapper
from blackjack_env.scoring.regret import Evaluation, score_play

if TYPE_CHECKING:
    from blackjack_env.scoring.winnings import CountingEvaluation

_SCORING = 0x5C0BE  # keeps the cards of a score apart from those of training with the same seed


def fitted(policy: Any, game: Game) -> Any:
    return policy.at(game) if callable(getattr(policy, "at", None)) else policy


@overload
def evaluate(
    policy: Any,
    env_id: Literal["Blackjack-Full-v0"] = ...,
    wrapper: Wrapper | None = ...,
    deterministic: bool = ...,
    **options: Any,
) -> Evaluation: ...
@overload
def evaluate(
    policy: Any, env_id: str, wrapper: Wrapper | None = ..., deterministic: bool = ..., **options: Any
) -> "Evaluation | CountingEvaluation": ...


def evaluate(
    policy: Any,
    env_id: str = "Blackjack-Full-v0",
    wrapper: Wrapper | None = None,
    deterministic: bool = True,
    *,
    rounds: int | None = None,
    seed: int | None = 0,
    workers: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> "Evaluation | CountingEvaluation":
    """Score a policy without bias, and with as little noise as its kind allows.

    Args:
        policy: A ``Chart``; a function from one observation to an action; or anything with Stable-Baselines3's
            ``predict``, which is given batches, and masks if it takes them. Such an object may set
            ``is_pure = True`` if its action depends on the observation alone, and is then asked far less often.
            An object with ``at(game)``, such as a counting system, is first fitted to the game by that call.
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
    options: dict[str, Any] = {
        "deterministic": deterministic,
        "rounds": None if rounds is None else check_rounds(rounds),
        "seed": derive_seed(check_seed(seed), _SCORING),
        "workers": workers,
        "progress": progress,
    }
    policy = fitted(policy, game)
    if isinstance(game, FullGame):
        return score_play(policy, game, wrapper, **options)
    from blackjack_env.scoring.winnings import score_counting

    return score_counting(policy, game, wrapper, **options)  # type: ignore[arg-type]
