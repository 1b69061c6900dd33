"""Training from Python, several seeds, starting from a run, and taking a network away."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from scipy import stats
from stable_baselines3 import DQN

from blackjack_env import Rules, evaluate
from blackjack_env.sb3 import make_vec_env
from blackjack_env.training import Run, report, train
from tests.commands import blackjack

QUICK = {"steps": 100_000, "rounds": 10_000}


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_train_gives_the_run_that_the_command_gives():
    run = train("sarsa", steps=1e5, seed=3, dealer="H17", epsilon=0.01)
    printed = json.loads(blackjack("train --agent sarsa --steps 1e5 --seed 3 --dealer H17 --epsilon 0.01 --json"))
    assert (str(run.folder), printed["run"]) == ("runs/sarsa-1", "runs/sarsa-2")
    assert run.score.regret == printed["regret"] == run.curve[-1].regret == Run.open(run.folder).score.regret
    assert evaluate(run.policy, dealer="H17").regret == run.score.regret > 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"entropy": 0.1}, "q-learning has no option entropy"),
        ({"deck": 1}, "deck"),
        ({"seed": [1, 1]}, "different numbers"),
        ({"seed": []}, "different numbers"),
        ({"seed": [1, -1]}, "seed"),
        ({"resume": True}, "needs the run's folder"),
        ({"device": "cuda"}, "no effect"),
        ({"start_from": "nowhere"}, "not a run"),
    ],
)
def test_a_bad_call_names_its_cause_and_writes_nothing(tmp_path, arguments, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        train(**arguments)
    assert not list(tmp_path.iterdir())


def test_resuming_under_other_rules_is_refused_however_they_are_given():
    train(out="a", **QUICK)
    with pytest.raises(ValueError, match="started with decks 6, not 1"):
        train(out="a", resume=True, rules=Rules(decks=1))


@pytest.mark.usefixtures("children_without_torch")
def test_seeds_side_by_side_are_the_runs_trained_alone_and_compare_gives_their_mean():
    runs = train(seed=[1, 2, 3], out="q", **QUICK)
    regrets = [run.score.regret for run in runs]
    assert regrets[1] == train(seed=2, out="again", **QUICK).score.regret != regrets[0]
    train(seed=4, out="longer", steps=200_000)
    (mean,) = json.loads(blackjack("compare q again longer --json"))["means"]
    low, high = stats.ttest_1samp(regrets, 0).confidence_interval()
    assert (mean["name"], mean["seeds"]) == ("q", 3)
    assert (mean["regret"], mean["regret_margin"]) == pytest.approx((np.mean(regrets), (high - low) / 2))
    assert json.loads(blackjack("train --resume q --json"))["mean"] == pytest.approx(mean)
    with pytest.raises(ValueError, match="several seeds"):
        Run.open("q")


@pytest.mark.parametrize(("agent", "steps"), [("q-learning", 3e6), ("ppo", 3e5), ("dqn", 3e5)])
def test_a_run_starts_from_a_finished_ones_weights_and_needs_it_no_more(agent, steps):
    first = train(agent, steps=steps, out="first", decks=2, rounds=10_000)
    slow = {"steps": 2000, "rounds": 10_000} | ({} if agent == "q-learning" else {"learning_rate": 1e-5})
    second = train(start_from=first, out="second", dealer="H17", **slow)
    assert (second.config.agent, second.config.settings["decks"], second.config.seed) == (agent, 2, 1)
    assert second.score.regret < first.score.regret + 0.01 < train(agent, **slow).score.regret / 2
    with pytest.raises(ValueError, match="can only start another such run"):
        train("sarsa", start_from="first")
    shutil.rmtree("first")
    assert train(out="second", resume=True, rounds=10_000).score.regret == second.score.regret


@pytest.mark.parametrize(("agent", "library"), [("ppo", MaskablePPO), ("dqn", DQN)])
def test_an_exported_network_plays_as_its_run_does(agent, library):
    run = train(agent, out="run", **QUICK)
    blackjack("export run model.zip")
    run.export("module.pt")
    for taken in (library.load("model.zip"), torch.load("module.pt", weights_only=False)):
        assert evaluate(taken, rounds=10_000).chart == run.score.chart
    further = library.load("model.zip", env=make_vec_env(n_envs=8))
    before = further.policy.parameters_to_vector()
    assert (further.learn(64).policy.parameters_to_vector() != before).any()
    alone = "import sys, torch; sys.modules['blackjack_env'] = None; torch.load('module.pt', weights_only=False)"
    subprocess.run([sys.executable, "-c", alone], check=True)
    with pytest.raises(ValueError, match="will not be replaced"):
        run.export("model.zip")


def test_a_report_names_runs_by_the_end_of_their_paths(tmp_path):
    for seed, name in enumerate(["a/q", "b/q", "b/other"]):
        train(out=tmp_path / "deep" / name, seed=seed, **QUICK)
    report({str(path.parent): Run.open(path.parent) for path in tmp_path.rglob("run.json")}, "report.html")
    page = (tmp_path / "report.html").read_text()
    assert all(f"<h2>{name}</h2>" in page for name in ("a/q", "b/q", "other"))
    assert "deep" not in page.split("<img")[0]
