"""The agents of a sweep: ours by name, and users' by where they live. Either may have options, as in a call."""

import ast
import re
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from blackjack_env.agents.agent import Agent
from blackjack_env.agents.casino import Casino
from blackjack_env.agents.catalogue import FIXED, LEARNERS, make_baseline, make_learner
from blackjack_env.agents.options import Options
from blackjack_env.kit.basics import signature_of
from blackjack_env.training.benchmark.sources import file_digest, users_imports
from blackjack_env.training.benchmark.suite import Task
from blackjack_env.training.files import explain
from blackjack_env.training.loading import file_of, is_reference, loading, run_and_find, source_of


@dataclass(frozen=True)
class AgentSpec:
    """A user's file travels as its ``source``, so workers need not see it."""

    kind: str  # the name without the options
    options: dict[str, Any] = field(default_factory=dict)
    folder: Path = field(default_factory=Path.cwd)  # where the user's imports start
    path: Path | None = None
    source: str | None = None
    files: dict[str, str | None] = field(default_factory=dict)  # the digest of `path`

    @classmethod
    def named(cls, text: str) -> AgentSpec:
        kind, options = _read_call(text.strip())
        if kind.lower() in FIXED and options:
            raise ValueError(f"{kind} is a fixed baseline, and has no options")
        if kind.lower() in LEARNERS or kind.lower() in FIXED:
            spec = cls(kind.lower(), options)
            for env_id in LEARNERS[spec.kind].options if spec.learns else ():
                spec._our_options(env_id, 1)
            return spec
        if not is_reference(kind):
            ours = ", ".join([*LEARNERS, *FIXED])
            raise ValueError(f"{kind!r} is not an agent: give one of {ours}, my_module:MyAgent or path.py:MyAgent")
        spec = cls(kind, options)
        with loading(kind), spec.importing():
            if path := file_of(kind):
                spec = replace(spec, path=path, source=source_of(path), files={str(path): file_digest(path)})
            found = run_and_find(kind, spec.path, spec.source)
        for method in (method for method in ("learn", "policy") if not hasattr(found, method)):
            raise ValueError(
                f"{kind} has no {method}(): an agent has __init__(casino, seed), learn(steps) and policy()"
            )
        try:
            signature_of(found).bind("casino", "seed", **options)
        except TypeError as error:
            raise ValueError(f"{spec.name} cannot be made from a casino, a seed and its options: {error}") from None
        return spec

    @property
    def name(self) -> str:
        options = ", ".join(f"{name}={value!r}" for name, value in sorted(self.options.items()))
        return f"{self.kind}({options})" if options else self.kind

    @property
    def learns(self) -> bool:
        return self.kind not in FIXED

    @property
    def may_use_torch(self) -> bool:
        return LEARNERS[self.kind].needs_torch if self.kind in LEARNERS else self.learns

    def enters(self, task: Task) -> bool:
        if entry := LEARNERS.get(self.kind):
            return task.env_id in entry.options and entry.settings.items() <= task.settings.items()
        return self.learns or task.env_id in FIXED[self.kind][1]

    def importing(self) -> AbstractContextManager[dict[str, str | None]]:
        if not (home := self.kind.rpartition(":")[0]):
            return nullcontext({})
        return users_imports(self.folder, "" if home.endswith(".py") else home.partition(".")[0])

    def make(self, casino: Casino, seed: int) -> Agent:
        if self.kind in FIXED:
            return _Baseline(make_baseline(self.kind, casino.game))
        if self.kind in LEARNERS:
            return make_learner(self.kind, casino, seed, self._our_options(casino.env_id, casino.budget))
        agent: Agent = run_and_find(self.kind, self.path, self.source)(casino, seed, **self.options)
        return agent

    def _our_options(self, env_id: str, budget: int) -> Options:
        model = LEARNERS[self.kind].options[env_id]
        allowed = [name for name in model.model_fields if name != "steps"]  # the task fixes those
        if unknown := set(self.options) - set(allowed):
            raise ValueError(f"{self.kind} has no option {min(unknown)} here; its options are {', '.join(allowed)}")
        try:
            return model(steps=budget, **self.options)
        except ValidationError as error:
            raise ValueError(f"{self.name}: {explain(error)}") from None


def _read_call(text: str) -> tuple[str, dict[str, Any]]:
    """Splits ``ppo(width=128)``. Nothing in it is run."""
    if not (parts := re.fullmatch(r"([\w-]+|.*?:[\w.]+) *(\(.*\))", text, re.DOTALL)):
        return text, {}
    try:
        match ast.parse(f"agent{parts[2]}", mode="eval").body:
            case ast.Call(func=ast.Name(), args=[], keywords=keywords):
                options = {each.arg: ast.literal_eval(each.value) for each in keywords if each.arg}
                if len(options) == len(keywords):
                    return parts[1], options
    except SyntaxError, TypeError, ValueError:
        pass
    raise ValueError(f"{text}: name each option once, with a Python literal, as in {parts[1]}(rate=0.1, kind='wide')")


class _Baseline:
    def __init__(self, policy: Any) -> None:
        self._policy = policy

    def learn(self, steps: int) -> None:
        """It has nothing to learn."""

    def policy(self) -> Any:
        return self._policy
