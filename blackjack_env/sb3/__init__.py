"""Stable-Baselines3 support. It needs the ``train`` extra."""

from blackjack_env._util.extras import needs_extra

with needs_extra("train"):
    from blackjack_env.sb3.buffer import SlicedBuffer
    from blackjack_env.sb3.callback import RegretCallback
    from blackjack_env.sb3.features import Features, as_module, distinct, linear_of, of_rows
    from blackjack_env.sb3.policy import BlackjackPolicy
    from blackjack_env.sb3.vec_env import LeanVecEnv, TableVecEnv, make_vec_env

__all__ = [
    "BlackjackPolicy",
    "Features",
    "LeanVecEnv",
    "RegretCallback",
    "SlicedBuffer",
    "TableVecEnv",
    "as_module",
    "distinct",
    "linear_of",
    "make_vec_env",
    "of_rows",
]
