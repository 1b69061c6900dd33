"""Training in stages. Each ends with a point on the curve and a checkpoint."""

import time
from contextlib import closing
from typing import Any

from tensorboardX import SummaryWriter

from blackjack_env import evaluate
from blackjack_env.agents.agent import Learner
from blackjack_env.kit.basics import derive_seed, progress_bar
from blackjack_env.kit.games import as_policy
from blackjack_env.training.config import RunConfig
from blackjack_env.training.runs import STAGES, Point, Progress, Run

_FEWEST_ROUNDS, _FEWEST_STEPS = 10_000, 20_000


def train_to_end(run: Run, threads: int, device: str) -> None:
    """Call it while the folder is ``locked``."""
    config, (learner, progress) = run.config, run.learner(threads, device)
    _train_stages(run, learner, progress)
    run.score = run.score_of(learner.policy(), threads)
    result = {"agent": config.agent, "env": config.env_id, "seed": config.seed, "steps": progress.steps}
    run.save_score(result | {"train_seconds": progress.train_seconds, **run.score.to_dict()})


def _train_stages(run: Run, learner: Learner[Any], progress: Progress) -> None:
    """Go on from ``progress``, which is kept up to date, to the end of the budget."""
    casino, config = learner.casino, run.config
    board = SummaryWriter(str(run.folder / "tensorboard"))
    with closing(board), progress_bar(f"Training {config.agent}", casino.budget) as update:
        update(completed=casino.steps)
        casino.on_steps = lambda steps: update(completed=steps)
        for share in STAGES[progress.stages :]:
            started = time.perf_counter()
            learner.learn(max(round(share * casino.budget) - casino.steps, 0))
            progress.train_seconds += time.perf_counter() - started
            progress.stages += 1
            progress.steps, measured = casino.steps, progress.curve[-1].steps if progress.curve else 0
            # A point takes longer to score than a few steps take to learn from.
            if progress.steps - measured >= (1 if progress.is_finished else _FEWEST_STEPS):
                progress.curve.append(point := _measure(learner, config, progress))
                for name, value in point.model_dump(exclude={"steps"}, exclude_none=True).items():
                    board.add_scalar(f"blackjack/{name}", value, point.steps)
                board.flush()
                update(description=f"Training {config.agent}: regret {point.regret:.3%}")
            run.save(learner, progress)
    run.save_curve(progress)  # in case it was stopped between a checkpoint and its curve


def _measure(learner: Learner[Any], config: RunConfig, progress: Progress) -> Point:
    policy = as_policy(learner.policy(), learner.casino.game)
    score = evaluate(
        policy,
        config.env_id,
        rounds=max(min(policy.usual_rounds, learner.casino.budget) // 20, _FEWEST_ROUNDS),
        seed=derive_seed(config.seed, progress.stages),
        workers=learner.casino.threads,
        progress=False,
        **config.settings,
    )
    return Point(steps=progress.steps, train_seconds=progress.train_seconds, **score.figures())
