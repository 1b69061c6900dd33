"""Everything that decides what a training run learns."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic_core import to_jsonable_python

from blackjack_env.agents.catalogue import LEARNERS, options_for
from blackjack_env.agents.options import Options
from blackjack_env.kit.basics import ENV_IDS, MAX_SEED, RULE_NAMES, one_of
from blackjack_env.kit.games import Game, flat_settings, game_of

_OPTIONS = {name for entry in LEARNERS.values() for kind in entry.options.values() for name in kind.model_fields}


def spelt_out(env_id: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Every rule and setting of a game, checked, as flat JSON values. Later defaults so cannot change a run."""
    flat: dict[str, Any] = to_jsonable_python(flat_settings(game_of(env_id, **settings)))
    return flat


class RunConfig(BaseModel):
    """Once made, ``settings`` and ``options`` are checked and complete."""

    model_config = ConfigDict(extra="forbid")

    agent: str
    env_id: str
    seed: int = Field(ge=0, le=MAX_SEED)
    settings: dict[str, Any]
    options: dict[str, Any]

    @model_validator(mode="after")
    def _complete(self) -> Self:
        one_of("env_id", self.env_id, ENV_IDS)  # any other id could name a module to import
        allowed = options_for(self.agent, self.env_id).model_fields
        if unknown := set(self.options) - set(allowed):
            raise ValueError(f"{self.agent} has no option {min(unknown)}; its options are {', '.join(allowed)}")
        self.options = self.hyperparameters.model_dump()
        self.settings = spelt_out(self.env_id, {**LEARNERS[self.agent].settings, **self.settings})
        if self.settings["encoding"] != "fields":
            raise ValueError("our learners make their own inputs from the fields, and take no encoding")
        return self

    @classmethod
    def asked(
        cls, base: RunConfig | None, agent: str | None, env_id: str | None, seed: int | None, given: dict[str, Any]
    ) -> Self:
        """What is not said is as in ``base``, or the default. ``given`` has both hyperparameters and settings."""
        usual = LEARNERS[one_of("agent", agent or "q-learning", LEARNERS)]
        env_id = one_of("env_id", env_id or (base.env_id if base else next(iter(usual.options))), ENV_IDS)
        agent = agent or (base.agent if base else next(name for name in LEARNERS if env_id in LEARNERS[name].options))
        same = base if base and (base.agent, base.env_id) == (agent, env_id) else None
        kept = {
            name: value
            for name, value in (same.settings if same else {}).items()
            if not (name in RULE_NAMES and "rules" in given)
        }
        return cls(
            agent=agent,
            env_id=env_id,
            seed=seed if seed is not None else base.seed if base else 0,
            settings=kept | {name: value for name, value in given.items() if name not in _OPTIONS},
            options=(same.options if same else {}) | {name: value for name, value in given.items() if name in _OPTIONS},
        )

    @property
    def game(self) -> Game:
        return game_of(self.env_id, **self.settings)

    @property
    def hyperparameters(self) -> Options:
        return options_for(self.agent, self.env_id)(**self.options)
