"""One agent, on one task, with one seed."""

import hashlib
import os
import random
import sys
import threading
import time
import traceback
from contextlib import redirect_stdout
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, ConfigDict
from threadpoolctl import threadpool_limits

import blackjack_env
from blackjack_env.agents.casino import Casino
from blackjack_env.kit.basics import derive_seed
from blackjack_env.kit.games import as_policy
from blackjack_env.training.benchmark.agents import AgentSpec
from blackjack_env.training.benchmark.suite import CHECKPOINTS, VERSION, Task

# Learners draw on the process's own generators, so trials that shared a process at once would disturb each other.
_ONE_AT_A_TIME = threading.Lock()


class Checkpoint(BaseModel):
    budget: int  # the steps allowed so far
    steps: int  # those counted
    value: float
    standard_error: float
    train_seconds: float


class TrialResult(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    scores: list[Checkpoint] = []
    error: str | None = None


@dataclass(frozen=True)
class Trial:
    agent: AgentSpec
    task: Task
    seed: int

    @property
    def key(self) -> str:
        """Changes with anything that would change the outcome."""
        task = self.task
        identity = VERSION, blackjack_env.__version__, task.name, task.budget, self.agent.digest, self.seed
        return f"{task.name}-{self.seed}-{hashlib.sha256(repr(identity).encode()).hexdigest()[:16]}"

    def __str__(self) -> str:
        return f"{self.agent.name} on {self.task.name}, seed {self.seed}"


def run_trial(trial: Trial) -> TrialResult:
    """It uses one core. An agent's failure is an outcome, not an exception."""
    os.environ["OMP_NUM_THREADS"] = "1"  # for libraries that have yet to load
    with _ONE_AT_A_TIME, threadpool_limits(1), redirect_stdout(sys.stderr):  # stdout may be for JSON
        try:
            return TrialResult(scores=_train_and_score(trial))
        except (Exception, SystemExit):
            return TrialResult(error=traceback.format_exc())


def _train_and_score(trial: Trial) -> list[Checkpoint]:
    task, scores, seconds, budget = trial.task, [], 0.0, 0
    make = trial.agent.load()  # first, as it may import torch
    seed = derive_seed(trial.seed) % 2**31  # table i gets seed + i, so neighbouring seeds would share their cards
    random.seed(seed)
    np.random.seed(seed)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)
    casino = Casino(task.env_id, task.settings, task.budget, seed=seed)
    agent = make(casino, seed)
    for share in CHECKPOINTS if trial.agent.learns else CHECKPOINTS[-1:]:
        spent, budget = casino.steps or budget, round(share * task.budget)
        casino.allowance, started = budget, time.perf_counter()
        if spent < budget:
            agent.learn(budget - spent)
        seconds += time.perf_counter() - started
        policy, steps = as_policy(agent.policy(), casino.game, getattr(agent, "wrapper", None)), casino.steps
        score = blackjack_env.evaluate(
            policy,
            task.env_id,
            rounds=policy.usual_rounds // (1 if share == 1 else 10) // (20 if task.is_quick else 1),
            seed=derive_seed(trial.seed, budget),
            workers=1,
            progress=False,
            **task.settings,
        )
        value, error = getattr(score, casino.game.metric.name), score.standard_error
        scores.append(Checkpoint(budget=budget, steps=steps, value=value, standard_error=error, train_seconds=seconds))
    return scores
