"""Training in stages. Each ends with a point on the curve and a checkpoint."""

import time
from contextlib import closing
from typing import Any

from tensorboardX import SummaryWriter

from blackjack_env import evaluate
from blackjack_env._util.progress import progress_bar
from blackjack_env._util.seeds import derive_seed
from blackjack_env.agents.agent import Learner
from blackjack_env.agents.catalogue import FULL
from blackjack_env.policies.compiled import is_compiled
from blackjack_env.training.config import Recipe
from blackjack_env.training.runs import Point, Progress, Run

# Shares of the budget. The early ones are for the curve's log scale. Stages seed the cards, so they are part of
# the run format.
STAGES = (1 / 256, 1 / 128, 1 / 64, 1 / 32, *(stage / 20 for stage in range(1, 21)))
_CURVE_ROUNDS = {"full": 50_000, "counting": 500_000, "compiled": 8_000_000}
_FEWEST_ROUNDS = 10_000


def train(run: Run, learner: Learner[Any], progress: Progress) -> None:
    """Go on from ``progress``, which is kept up to date, to the end of the budget."""
    casino, recipe = learner.casino, run.recipe
    board = SummaryWriter(str(run.folder / "tensorboard"))
    with closing(board), progress_bar(f"Training {recipe.agent}", casino.budget) as update:
        update(completed=casino.steps)
        casino.on_steps = lambda steps: update(completed=steps)
        for share in STAGES[progress.stages :]:
            started = time.perf_counter()
            learner.learn(max(round(share * casino.budget) - casino.steps, 0))
            progress.train_seconds += time.perf_counter() - started
            progress.stages += 1
            if casino.steps > progress.steps:
                progress.steps = casino.steps
                progress.curve.append(point := _measure(learner, recipe, progress))
                for name, value in point.model_dump(exclude={"steps"}, exclude_none=True).items():
                    board.add_scalar(f"blackjack/{name}", value, point.steps)
                board.flush()
                update(description=f"Training {recipe.agent}: return {point.expected_return:+.3%}")
                run.save(learner, progress)
    run.save(learner, progress)


def _measure(learner: Learner[Any], recipe: Recipe, progress: Progress) -> Point:
    policy = learner.policy()
    kind = "full" if recipe.env_id == FULL else "compiled" if is_compiled(policy) else "counting"
    score = evaluate(
        policy,
        recipe.env_id,
        rounds=min(_CURVE_ROUNDS[kind], max(learner.casino.budget // 20, _FEWEST_ROUNDS)),
        seed=derive_seed(recipe.seed, progress.stages),
        workers=learner.casino.threads,
        progress=False,
        **recipe.settings,
    )
    return Point(
        steps=progress.steps,
        train_seconds=progress.train_seconds,
        expected_return=score.expected_return,
        standard_error=score.standard_error,
        regret=getattr(score, "regret", None),
        regret_standard_error=getattr(score, "regret_standard_error", None),
    )
