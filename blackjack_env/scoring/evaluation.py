"""One call that scores any policy."""

from pkgutil import resolve_name
from typing import Any

from blackjack_env._util.checks import check_rounds, switch
from blackjack_env._util.chunks import cores
from blackjack_env._util.notices import Use, notice
from blackjack_env._util.progress import progress_bar
from blackjack_env._util.seeds import check_seed, derive_seed
from blackjack_env.envs.game import Game
from blackjack_env.policies.door import as_policy, game_for
from blackjack_env.policies.policy import Wrapper
from blackjack_env.scoring.ratios import FEWEST_SHOES
from blackjack_env.scoring.recording import Plan

_SCORING = 0x5C0BE  # keeps the cards of a score apart from those of training with the same seed


def evaluate(
    policy: Any,
    env_id: str | None = None,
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
        policy: A ``Chart``; a dict or an array of actions or of their values; a torch module; a function from one
            observation to an action, which may also take ``action_mask`` and ``env``; or anything with
            Stable-Baselines3's ``predict``, which is given batches, and masks if it takes them. Such an object may
            set ``is_pure = True`` if its action depends on the observation alone, and is then asked far less often.
        env_id: The environment: by default the policy's own, with its settings, or else ``Blackjack-Full-v0``.
        wrapper: What the environment was wrapped in for training, such as ``Tabular``. A model that is attached to
            its environment brings its own.
        deterministic: Passed to ``predict``. Without it, a module's actions are sampled from its logits.
        rounds: About how many to play. By default, play stops at a small error or at a limit for the policy's kind.
        seed: Fixes the cards, which are unrelated to those that the same seed gives an environment, and
            the generators of ``random``, NumPy and torch while it plays.
        workers: Threads for compiled play; by default one for each core. The result does not depend on them.
        progress: Whether a terminal shows a bar.
        settings: Rules and other arguments of the environment, as for ``gymnasium.make``.
    """
    notice(Use.EVALUATE)
    game = game_for(policy, env_id, settings)
    if not game.scorer:
        raise ValueError(f"{type(game).__name__} names no scorer of its own, and is not scored as its parent")
    rounds, seed = None if rounds is None else check_enough(rounds, game), derive_seed(check_seed(seed), _SCORING)
    ready = as_policy(policy, game, wrapper, deterministic=switch("deterministic", deterministic))
    with progress_bar("Scoring", 1, show=progress) as update, ready.seeded(seed):
        return resolve_name(game.scorer)(ready, Plan(rounds, seed, cores(workers), update))


def check_enough(rounds: object, game: Game) -> int:
    if (count := check_rounds(rounds)) < (fewest := FEWEST_SHOES * game.rounds_in_a_shoe):
        raise ValueError(
            f"an honest interval takes {FEWEST_SHOES} shoes: rounds must be at least {fewest:,}, not {count:,}"
        )
    return count
