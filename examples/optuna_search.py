"""Search PPO's hyperparameters by exact regret. It needs the ``train`` extra, and ``pip install optuna``."""

import optuna

from blackjack_env.training import train


def regret(trial):
    entropy = trial.suggest_float("entropy", 0.01, 0.5, log=True)
    learning_rate = trial.suggest_float("learning_rate", 1e-3, 3e-2, log=True)
    return train("ppo", steps=2e5, seed=trial.number, entropy=entropy, learning_rate=learning_rate).score.regret


study = optuna.create_study(direction="minimize", sampler=optuna.samplers.TPESampler(seed=0))
study.optimize(regret, n_trials=5)
print(study.best_params, f"regret {study.best_value:.2%}")
