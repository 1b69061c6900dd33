"""Everything that decides what a training run learns."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic_core import to_jsonable_python

from blackjack_env.agents.catalogue import options_for
from blackjack_env.agents.options import Options
from blackjack_env.kit.basics import ENV_IDS, MAX_SEED, one_of
from blackjack_env.kit.games import Game, flat_settings, game_of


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
        self.settings = spelt_out(self.env_id, self.settings)
        if self.settings["encoding"] != "fields":
            raise ValueError("our learners make their own inputs from the fields, and take no encoding")
        return self

    @property
    def game(self) -> Game:
        return game_of(self.env_id, **self.settings)

    @property
    def hyperparameters(self) -> Options:
        return options_for(self.agent, self.env_id)(**self.options)
