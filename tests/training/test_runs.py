"""Run folders: what they hold, how they resume, and what happens when they are damaged."""

import csv
import json
import random
import shutil
import signal
import time
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from blackjack_env.policies.door import as_policy
from blackjack_env.training.files import locked
from blackjack_env.training.runs import Run
from tests.commands import STORED, as_json, blackjack, started, wait_for

pytestmark = pytest.mark.usefixtures("folder", "rough_regret")


def curve(run):
    with Path(run, "curve.csv").open() as file:
        return [(int(row["steps"]), float(row["regret"])) for row in csv.DictReader(file)]


def test_a_run_holds_its_recipe_curve_and_score():
    Path("run.toml").write_text('agent = "sarsa"\nsteps = 200_000\n[rules]\ndealer = "H17"')
    result = as_json("train --config run.toml --seed 4 --out run")
    saved = json.loads(Path("run/run.json").read_text())
    assert (saved["format"], saved["recipe"]["seed"], saved["recipe"]["settings"]["dealer"]) == (1, 4, "H17")
    assert {"blackjack-env", "numba", "python"} <= set(saved["versions"])
    assert result == {"run": "run", **json.loads(Path("run/score.json").read_text())}
    assert result["train_seconds"] > 0
    assert curve("run")[0][1] > 3 * result["regret"] == 3 * curve("run")[-1][1]
    logged = EventAccumulator("run/tensorboard").Reload().Scalars("blackjack/regret")
    assert [(event.step, pytest.approx(event.value)) for event in logged] == curve("run")
    assert as_json("evaluate run")["regret"] == result["regret"]


def test_nothing_is_overwritten():
    assert [as_json("train --steps 1000")["run"] for _ in range(2)] == ["runs/q-learning-1", "runs/q-learning-2"]
    assert "already holds a run" in blackjack("train --out runs/q-learning-1", code=1)
    assert "not empty" in blackjack("train --out runs", code=1)
    assert "started with decks 6, not 2" in blackjack("train --resume runs/q-learning-1 --decks 2", code=1)
    with locked(Path("runs/q-learning-1")):
        assert "in use by another process" in blackjack("train --resume runs/q-learning-1", code=1)


@pytest.mark.usefixtures("children_without_torch")
def test_a_run_killed_at_random_moments_ends_as_an_unbroken_one():
    chance, line = random.Random(0), "train --steps 6e6 --seed 3 --out"
    unbroken = as_json(f"{line} whole")
    checkpoint = Path("broken/checkpoint.safetensors")

    def written():
        return checkpoint.exists() and checkpoint.stat().st_mtime_ns

    for number, stop in enumerate([signal.SIGKILL, signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGKILL]):
        before, process = written(), started(f"{line} broken --resume")
        wait_for(lambda before=before, number=number: written() != before if number else Path("broken").exists())
        time.sleep(chance.uniform(0, 0.1) * bool(number))
        process.send_signal(stop)
        assert process.wait() == (130 if stop == signal.SIGINT else -stop)
    assert len(curve("broken")) < len(curve("whole"))
    assert as_json(f"{line} broken --resume")["chart"] == unbroken["chart"]
    assert curve("broken") == curve("whole")


@pytest.mark.parametrize("agent", sorted(path.name for path in STORED.iterdir() if path.is_dir()))
def test_a_run_of_the_first_format_opens_with_its_score(agent):
    stored = json.loads((STORED / agent / "score.json").read_text())
    score = as_json(f"evaluate {STORED / agent} --rounds 1e5 --seed {stored['seed']}")
    error = np.hypot(stored["standard_error"], score["standard_error"])
    assert score["expected_return"] == pytest.approx(stored["expected_return"], abs=1e-9 + 3 * error)
    # The very actions that the release which stored it took.
    run, taken = Run.open(STORED / agent), json.loads((STORED / "actions.json").read_text())[agent]
    env = gymnasium.make(run.config.env_id, **run.config.settings)
    ready, observation, actions = as_policy(run.load()[0], env.game), env.reset(seed=0)[0], ""
    for _ in taken:
        action = int(ready.act_at([env], [observation], [False])[0])
        observation, _, ended, _, _ = env.step(action)
        observation, actions = env.reset()[0] if ended else observation, actions + str(action)
    assert actions == taken
    assert Run.open(STORED / agent).load()[1].curve[-1].steps == stored["steps"]


@pytest.mark.parametrize(
    "stored", sorted(STORED.with_name("format-1-unfinished").iterdir()), ids=lambda path: path.name
)
def test_an_unfinished_run_of_the_first_format_can_be_finished(stored):
    before = curve(shutil.copytree(stored, "run"))
    assert as_json("train --resume run --rounds 5000")["steps"] == pytest.approx(60_000, rel=0.03)
    assert before == curve("run")[: len(before)] != curve("run")


def edit(old, new):
    return lambda data: data.replace(old, new)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("checkpoint.safetensors", lambda data: data[:-9], "checkpoint.safetensors is damaged"),
        ("checkpoint.safetensors", lambda data: data[:-1] + b"x", "do not match its checksum"),
        ("checkpoint.safetensors", lambda _: b"\x80\x04K\x01.", "checkpoint.safetensors is damaged"),
        (
            "checkpoint.safetensors",
            lambda _: (STORED / "linear/checkpoint.safetensors").read_bytes(),
            "not those of the agent",
        ),
        ("run.json", lambda data: data[:50], "run.json is damaged"),
        ("run.json", lambda _: b"[]", "run.json is damaged"),
        ("run.json", edit(b'"format": 1', b'"format": 2'), "format 2, and this release reads 1"),
        ("run.json", edit(b"Blackjack-Full-v0", b"this:Blackjack-Full-v0"), "env_id"),
        ("run.json", edit(b'"q-learning"', b'"os:getcwd"'), "agent must be one of"),
        ("run.json", edit(b'"peek": true', b'"render_mode": "human"'), "render_mode has no use here"),
    ],
)
def test_a_damaged_run_gets_a_clear_error(name, damage, message):
    path = shutil.copytree(STORED / "q-learning", Path("run")) / name
    path.write_bytes(damage(path.read_bytes()))
    assert message in blackjack("evaluate run", code=1)


def test_a_network_is_scored_under_other_rules_but_not_on_other_observations():
    assert as_json(f"evaluate {STORED / 'ppo'} --no-peek --rounds 5000")["rules"]["peek"] is False
    assert "only as it was trained to" in blackjack(f"evaluate {STORED / 'ppo'} --env Blackjack-Counting-v0", code=1)


def test_an_unfinished_run_says_how_far_it_got(monkeypatch):
    def interrupt(run, learner, progress, save=Run.save):
        save(run, learner, progress)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Run, "save", interrupt)
        blackjack("train --steps 1e6 --out run", code=130)
    assert [as_json("evaluate run")[name] for name in ("finished", "budget")] == [False, 10**6]
    assert "run (unfinished: 0.39% of its steps)" in blackjack("compare run --rounds 1000 --report page.html")
    assert "unfinished: 0.39%" in Path("page.html").read_text()


@pytest.mark.parametrize("change", [edit(b'"q-learning"', b'"sarsa"'), edit(b'"decks": 6', b'"decks": 1')])
def test_an_edited_run_json_is_noticed(change):
    blackjack("train --steps 1000 --out run")
    Path("run/run.json").write_bytes(change(Path("run/run.json").read_bytes()))
    score = Path("run/score.json").read_bytes()
    for line in ("evaluate run", "train --resume run"):
        assert "another agent, seed, rule or option" in blackjack(line, code=1)
    assert Path("run/score.json").read_bytes() == score
