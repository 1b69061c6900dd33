"""Stable-Baselines3 support. It needs the ``train`` extra."""

from blackjack_env._util.extras import needs_extra

with needs_extra("train"):
    from blackjack_env.sb3.callback import RegretCallback
    from blackjack_env.sb3.vec_env import TableVecEnv, make_vec_env

__all__ = ["RegretCallback", "TableVecEnv", "make_vec_env"]
