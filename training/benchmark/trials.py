"""One agent, on one task, with one seed."""

import importlib
import os
import random
import sys
import threading
import time
import traceback
from collections.abc import Iterable
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from importlib.util import find_spec

import numpy as np
from pydantic import BaseModel
from threadpoolctl import threadpool_limits

import blackjack_env
from blackjack_env.agents.casino import Casino
from blackjack_env.kit.basics import Use, derive_seed, notice
from blackjack_env.kit.games import as_policy
from blackjack_env.training.benchmark.agents import AgentSpec
from blackjack_env.training.benchmark.conduct import Conduct
from blackjack_env.training.benchmark.rows import Row
from blackjack_env.training.benchmark.sources import digest, our_source
from blackjack_env.training.benchmark.suite import CHECKPOINTS, Task

# Learners draw on the process's own generators, so trials that shared a process at once would disturb each other.
_ONE_AT_A_TIME = threading.Lock()


class Outcome(BaseModel, ser_json_inf_nan="constants"):
    rows: list[Row] = []
    error: str | None = None
    # What made it: the trial's key, a digest of our source, and one of each of the user's files.
    key: str = ""
    source: str = ""
    files: dict[str, str | None] = {}


@dataclass(frozen=True)
class Trial:
    agent: AgentSpec
    task: Task
    seed: int
    source: str = field(default_factory=our_source)

    @property
    def key(self) -> str:
        """Changes with anything that would change the outcome, but for the modules that it will import."""
        return digest(self.source, self.task, self.agent.name, self.agent.files, self.seed)

    def __str__(self) -> str:
        return f"{self.agent.name} on {self.task.name}, seed {self.seed}"


def trials_of(agents: Iterable[AgentSpec], task: Task) -> list[Trial]:
    """A fixed baseline is the same with every seed, so it is scored once."""
    return [
        Trial(agent, task, seed)
        for agent in agents
        if agent.enters(task)
        for seed in task.seeds[: None if agent.learns else 1]
    ]


def run_trial(trial: Trial) -> Outcome:
    """It uses one core. An agent's failure is an outcome, not an exception."""
    if trial.source != our_source():
        return Outcome(error="this worker's blackjack-env differs from the caller's: install the same, and restart it")
    os.environ["OMP_NUM_THREADS"] = "1"  # for libraries that have yet to load
    with _ONE_AT_A_TIME, threadpool_limits(1), redirect_stdout(sys.stderr):  # stdout may be for JSON
        try:
            seed = derive_seed(trial.seed) % 2**31  # table i gets seed + i, so near seeds would share their cards
            _seed_process(seed, trial.agent.may_use_torch)
            with trial.agent.importing() as imported:
                rows = _train_and_score(trial, seed)
        except (Exception, SystemExit) as error:
            if isinstance(error, ModuleNotFoundError):
                error.add_note(f"The worker has no module {error.name}: install it there, or share its folder.")
            return Outcome(error=traceback.format_exc())
    files = imported | trial.agent.files
    code = digest(trial.source, sorted(files.items()))
    rows = [row.model_copy(update={"code": code}) for row in rows]
    return Outcome(rows=rows, key=trial.key, source=trial.source, files=files)


def _seed_process(seed: int, with_torch: bool) -> None:
    """Torch is imported here, as an agent that imported it later would find it unseeded."""
    if with_torch and find_spec("torch"):
        importlib.import_module("torch").manual_seed(seed)
    random.seed(seed)
    np.random.seed(seed)


def _train_and_score(trial: Trial, seed: int) -> list[Row]:
    task, conduct, scores, seconds, budget = trial.task, Conduct(), [], 0.0, 0
    casino = Casino(task.env_id, task.settings, task.budget, seed=seed)
    with conduct.learning():
        agent = trial.agent.make(casino, seed)
    for share in CHECKPOINTS if trial.agent.learns else CHECKPOINTS[-1:]:
        spent, budget = casino.steps or budget, round(share * task.budget)
        casino.allowance, started = budget, time.perf_counter()
        with conduct.learning():
            if spent < budget:
                agent.learn(budget - spent)
            seconds += time.perf_counter() - started
            learned = agent.policy()
        casino.count(0)  # an agent may have caught the error for going over its budget
        steps = casino.steps
        with conduct.scoring():
            policy = as_policy(learned, casino.game, getattr(agent, "wrapper", None))
            if policy.game != casino.game:
                notice(Use.RECOUNT)
            score = blackjack_env.evaluate(
                policy,
                task.env_id,
                rounds=task.rounds // (1 if share == 1 else 10),
                seed=derive_seed(trial.seed, budget),
                workers=1,
                progress=False,
                **task.settings,
            )
        scores.append((budget, steps, score, seconds))
    standing, reason = conduct.verdict(learns=trial.agent.learns, steps=casino.steps, needs_memory=task.needs_memory)
    return [
        Row(
            suite=task.suite,
            task=task.name,
            agent=trial.agent.name,
            seed=trial.seed,
            budget=budget,
            steps=steps,
            metric="regret",
            value=score.regret,
            standard_error=score.regret_standard_error,
            train_seconds=round(seconds, 2),
            standing=standing,
            reason=reason,
        )
        for budget, steps, score, seconds in scores
    ]
