"""From an environment's id to its game."""

from typing import Any

import gymnasium
from gymnasium.envs.toy_text.blackjack import BlackjackEnv
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker

from blackjack_env.envs.game import Game, UnknownArgument
from blackjack_env.envs.single import TableEnv
from blackjack_env.game.ids import TEXTBOOK


def game_of(env_id: str, **settings: Any) -> Game:
    """The game that ``gymnasium.make(env_id, **settings)`` plays."""
    if not isinstance(env_id, str):
        raise ValueError(f"the environment is given by its id, such as 'Blackjack-Full-v0', not {env_id!r}")
    if name := next((name for name in ("max_episode_steps", "render_mode") if settings.get(name) is not None), None):
        raise ValueError(f"{name} has no use here: every episode is played to its end, and none is shown")
    try:
        env = gymnasium.make(TEXTBOOK if env_id == "Blackjack-v1" else env_id, **settings)
    except UnknownArgument as error:  # Gymnasium adds every argument to the message
        raise error.__cause__ or error from None
    while type(env) in (OrderEnforcing, PassiveEnvChecker):
        env = env.env  # type: ignore[attr-defined]
    return game_played_by(env)


def game_played_by(env: gymnasium.Env[Any, Any]) -> Game:
    if type(env) is BlackjackEnv:  # Gymnasium's own, which has a stand-in
        return game_of(TEXTBOOK, sab=bool(env.sab), natural=bool(env.natural))
    if not isinstance(env.unwrapped, TableEnv):
        raise ValueError(f"{env} is not one of this package's environments")
    if not isinstance(env, TableEnv) or "game_class" not in vars(type(env)):
        raise ValueError(f"{env} changes our environment, and only its Game would be played: use a wrapper for that")
    return env.game


def flat_settings(game: Game) -> dict[str, Any]:
    """Its arguments, with each rule by itself."""
    settings = game.settings
    return {**settings.pop("rules").to_dict(), **settings}
