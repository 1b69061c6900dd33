"""Each learner's hyperparameters, with tuned defaults. Nothing heavy is imported, so that ``--help`` is quick."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Steps = Annotated[int, Field(ge=1, le=10**12, description="The budget, in environment steps.")]
Epsilon = Annotated[float, Field(ge=0, le=1, description="The chance of a random legal move.")]
OpeningEpsilon = Annotated[float, Field(ge=0, le=1, description="That chance on a round's first two cards.")]
Recency = Annotated[float, Field(ge=1, le=1000, description="The nth sample weighs n to this power less 1.")]
Entropy = Annotated[float, Field(ge=0, le=10, description="The weight of the entropy bonus, at the start.")]
FinalEntropy = Annotated[float, Field(ge=0, le=10, description="That weight at the end.")]
GaeLambda = Annotated[float, Field(ge=0, le=1, description="Generalised advantage estimation's lambda.")]
Tables = Annotated[int, Field(ge=2, le=2**16, description="Tables played at once; fewer for a small budget.")]
Rollout = Annotated[int, Field(ge=1, le=256, description="Steps at each table between updates.")]
BatchSize = Annotated[
    int, Field(ge=2, le=2**20, description="Steps in each gradient step; for ppo, fewer on a small budget.")
]
LearningRate = Annotated[float, Field(gt=0, le=1, description="Adam's step size at the start; it falls to 0.")]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    steps: Steps


class TabularOptions(Options):
    steps: Steps = 200_000_000
    opening_epsilon: OpeningEpsilon = 0.8
    epsilon: Epsilon = 0.3
    recency: Recency = 2.0


class OnPolicyOptions(TabularOptions):
    """On-policy values include the cost of later exploring, so nearly all of it is done by exploring starts."""

    epsilon: Epsilon = 0.005


class FittedOptions(Options):
    epsilon: Epsilon = 0.1
    ridge: float = Field(1.0, gt=0, description="How hard card weights are drawn towards 0.")
    recency: Recency = 2.0


class LinearOptions(FittedOptions):
    steps: Steps = 800_000_000


class RecurrentOptions(FittedOptions):
    steps: Steps = 200_000_000
    memory_steps: int = Field(
        10_000_000, ge=1, le=10**12, description="The first steps, which train the memory; at most a third of all."
    )
    memory_units: int = Field(32, ge=1, le=1024, description="Units in the recurrent network.")
    learning_rate: LearningRate = 0.015


class DeepOptions(Options):
    tables: Tables = 4096
    width: int = Field(64, ge=1, le=4096, description="Units in each of the two hidden layers.")
    batch_size: BatchSize
    learning_rate: LearningRate


class PPOOptions(DeepOptions):
    """With less entropy early on, doubling dies out before it has been tried enough.

    With a lower lambda, a split is judged by the critic, which has seen too few of them, and nines are not split.
    """

    steps: Steps = 50_000_000
    tables: Tables = 8192
    batch_size: BatchSize = 16384
    learning_rate: LearningRate = 7e-3
    rollout: Rollout = 4
    epochs: int = Field(1, ge=1, le=100, description="Passes over each rollout.")
    entropy: Entropy = 0.15
    final_entropy: FinalEntropy = 0.02
    gae_lambda: GaeLambda = 0.7


class CountingPPOOptions(PPOOptions):
    tables: Tables = 2048
    batch_size: BatchSize = 4096
    learning_rate: LearningRate = 6e-3
    rollout: Rollout = 16
    entropy: Entropy = 0.1
    final_entropy: FinalEntropy = 0.005
    gae_lambda: GaeLambda = 0.5


class DQNOptions(DeepOptions):
    steps: Steps = 25_000_000
    batch_size: BatchSize = 5120
    learning_rate: LearningRate = 5e-3
    epsilon: Epsilon = 0.05
    temperature: float = Field(0.1, ge=0, le=10, description="Of the softmax that picks the other moves, in bets.")
    replay_size: int = Field(100_000, ge=1, le=10**7, description="Steps kept for replay.")
    target_interval: int = Field(100_000, ge=1, le=10**12, description="Steps between copies to the target network.")
    reward_scale: float = Field(0.125, gt=0, le=1, description="Keeps errors where the Huber loss is quadratic.")
