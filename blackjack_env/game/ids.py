"""The environments' ids. Nothing heavy is imported, so that registering them is quick."""

import gymnasium

FULL, COUNTING, TEXTBOOK = "Blackjack-Full-v0", "Blackjack-Counting-v0", "Blackjack-Textbook-v0"
ENV_IDS = {
    FULL: "blackjack_env.envs.full:Full",
    COUNTING: "blackjack_env.envs.counting:Counting",
    TEXTBOOK: "blackjack_env.envs.textbook:Textbook",
}


def register() -> None:
    # The environments enforce the order of calls themselves: Gymnasium's two wrappers would cost as much as a step.
    for env_id, home in ENV_IDS.items():
        gymnasium.register(
            env_id, f"{home}Env", vector_entry_point=f"{home}VectorEnv", order_enforce=False, disable_env_checker=True
        )
