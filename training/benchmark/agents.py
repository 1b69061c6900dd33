"""The agents of a sweep: ours by name, and users' by where they live."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from blackjack_env.agents.agent import Agent
from blackjack_env.agents.casino import Casino
from blackjack_env.agents.catalogue import FIXED, LEARNERS, make_baseline, make_learner, options_for
from blackjack_env.training.loading import file_of, is_reference, loading, run_and_find, source_of


@dataclass(frozen=True)
class AgentSpec:
    """A user's file travels as its ``source``, so workers need not see it. An edit makes it a new agent."""

    name: str
    path: Path | None = None
    source: str | None = None
    installed_source: str | None = None  # of an agent that each worker imports

    @classmethod
    def named(cls, name: str) -> "AgentSpec":
        if name.lower() in LEARNERS or name.lower() in FIXED:
            return cls(name.lower())
        if not is_reference(name):
            ours = ", ".join([*LEARNERS, *FIXED])
            raise ValueError(f"{name!r} is not an agent: give one of {ours}, my_module:MyAgent or path.py:MyAgent")
        with loading(name):
            path = file_of(name)
            spec = cls(name, path, source_of(path))
            kind = spec.load()
        for method in (method for method in ("learn", "policy") if not hasattr(kind, method)):
            raise ValueError(
                f"{name} has no {method}(): an agent has __init__(casino, seed), learn(steps) and policy()"
            )
        return spec if path else replace(spec, installed_source=inspect.getsource(sys.modules[kind.__module__]))

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.name, self.source, self.installed_source)).encode()).hexdigest()[:16]

    @property
    def learns(self) -> bool:
        return self.name not in FIXED

    def enters(self, env_id: str) -> bool:
        if self.name in LEARNERS:
            return env_id in LEARNERS[self.name].options
        return env_id in FIXED[self.name][1] if self.name in FIXED else True

    def load(self) -> Callable[[Casino, int], Agent]:
        if self.name in FIXED:
            return partial(_Baseline, name=self.name)
        return self._our_learner if self.name in LEARNERS else run_and_find(self.name, self.path, self.source)

    def _our_learner(self, casino: Casino, seed: int) -> Agent:
        return make_learner(self.name, casino, seed, options_for(self.name, casino.env_id)(steps=casino.budget))


class _Baseline:
    def __init__(self, casino: Casino, seed: int, name: str = "basic") -> None:
        self._policy = make_baseline(name, casino.game)

    def learn(self, steps: int) -> None:
        """It has nothing to learn."""

    def policy(self) -> Any:
        return self._policy
