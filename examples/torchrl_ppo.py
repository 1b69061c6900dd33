"""TorchRL's PPO, with the masks read from ``info``. It needs ``pip install ".[torchrl]"``."""

import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import DTypeCastTransform, GymEnv, SerialEnv
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from blackjack_env import evaluate

STEPS, BATCH, MINIBATCH, EPOCHS, RATE = 102_400, 2048, 512, 3, 1e-2


def make_table():
    """Registering the info tries a few random moves, legal or not, so the loop below counts illegal ones itself."""
    return GymEnv("Blackjack-Full-v0", encoding="one-hot", categorical_action_encoding=True).auto_register_info_dict()


torch.manual_seed(0)
env = SerialEnv(32, make_table).append_transform(DTypeCastTransform(torch.int8, torch.bool, in_keys=["action_mask"]))
env.set_seed(0)
inputs = env.observation_spec["observation"].shape[-1]
network = MLP(inputs, env.action_spec.n, num_cells=[64], activation_class=torch.nn.ReLU)
actor = ProbabilisticActor(
    TensorDictModule(network, in_keys=["observation"], out_keys=["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = ValueOperator(MLP(inputs, 1, num_cells=[64], activation_class=torch.nn.ReLU), in_keys=["observation"])
add_advantages = GAE(gamma=1.0, lmbda=0.8, value_network=critic)
ppo = ClipPPOLoss(actor, critic, entropy_coeff=0.02, loss_critic_type="l2")
optimizer = torch.optim.Adam(ppo.parameters(), RATE)
schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS // BATCH)

illegal = 0
for batch in Collector(env, actor, frames_per_batch=BATCH, total_frames=STEPS, auto_register_policy_transforms=False):
    illegal += int(batch["next", "illegal_action"].sum())
    with torch.no_grad():
        moves = add_advantages(batch).reshape(-1)
    for _ in range(EPOCHS):
        for rows in torch.randperm(BATCH).split(MINIBATCH):
            losses = ppo(moves[rows])
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()
    schedule.step()

print(f"{illegal} illegal actions in training")
print(evaluate(network, encoding="one-hot"))  # evaluate masks a module's logits itself
