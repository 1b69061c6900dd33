"""The agents of a sweep: ours by name, and users' by where they live."""

import hashlib
import inspect
import linecache
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import decode_source
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from blackjack_env.agents.agent import Agent
from blackjack_env.agents.casino import Casino
from blackjack_env.agents.catalogue import BASELINES, LEARNERS, make_baseline, make_learner, options_for
from blackjack_env.kit.basics import read_bytes


@dataclass(frozen=True)
class AgentSpec:
    """A user's file travels as its ``source``, so workers need not see it. An edit makes it a new agent."""

    name: str
    path: str | None = None
    source: str | None = None
    installed_source: str | None = None  # of an agent that each worker imports

    @classmethod
    def named(cls, name: str) -> "AgentSpec":
        if name.lower() in LEARNERS or name.lower() in BASELINES:
            return cls(name.lower())
        home, _, attribute = name.rpartition(":")
        if not home or not attribute.isidentifier():
            ours = ", ".join([*LEARNERS, *BASELINES])
            raise ValueError(f"{name!r} is not an agent: give one of {ours}, my_module:MyAgent or path.py:MyAgent")
        path = Path(home if home.endswith(".py") else home.replace(".", "/") + ".py")
        travels = path.is_file() or home.endswith(".py")
        try:
            spec = cls(name, str(path.resolve()), decode_source(read_bytes(path))) if travels else cls(name)
            with redirect_stdout(sys.stderr):
                kind = spec.load()
        except Exception as error:
            raise ValueError(f"cannot load {name}: {type(error).__name__}: {error}") from None
        for method in (method for method in ("learn", "policy") if not hasattr(kind, method)):
            raise ValueError(
                f"{name} has no {method}(): an agent has __init__(casino, seed), learn(steps) and policy()"
            )
        return spec if travels else replace(spec, installed_source=inspect.getsource(sys.modules[kind.__module__]))

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.name, self.source, self.installed_source)).encode()).hexdigest()[:16]

    @property
    def learns(self) -> bool:
        return self.name not in BASELINES

    def enters(self, env_id: str) -> bool:
        if self.name in LEARNERS:
            return env_id in LEARNERS[self.name].options
        return env_id in BASELINES[self.name][1] if self.name in BASELINES else True

    def load(self) -> Callable[[Casino, int], Agent]:
        if self.name in BASELINES:
            return partial(_Baseline, name=self.name)
        return self._our_learner if self.name in LEARNERS else self._users_class()

    def _our_learner(self, casino: Casino, seed: int) -> Agent:
        return make_learner(self.name, casino, seed, options_for(self.name, casino.env_id)(steps=casino.budget))

    def _users_class(self) -> Any:
        folders = [Path.cwd(), *([Path(self.path).parent] if self.path else [])]
        sys.path[:0] = [str(folder) for folder in folders if str(folder) not in sys.path]  # as for a script
        if self.source is None or self.path is None:
            return resolve_name(self.name)
        # Run afresh for each trial, so that nothing carries over from the last one.
        module = sys.modules[f"agent_{self.digest}"] = ModuleType(f"agent_{self.digest}")
        home, _, attribute = self.name.rpartition(":")
        module.__file__, module.__package__ = self.path, "" if home.endswith(".py") else home.rpartition(".")[0]
        linecache.cache[self.path] = len(self.source), None, self.source.splitlines(keepends=True), self.path
        exec(compile(self.source, self.path, "exec"), vars(module))
        return getattr(module, attribute)


class _Baseline:
    def __init__(self, casino: Casino, seed: int, name: str = "basic") -> None:
        self._policy = make_baseline(name, casino.game)

    def learn(self, steps: int) -> None:
        """It has nothing to learn."""

    def policy(self) -> Any:
        return self._policy
