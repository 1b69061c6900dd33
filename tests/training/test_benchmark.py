"""Sweeps: users' agents, failures, interruptions and a real cluster on loopback."""

import csv
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands import as_json, blackjack, started, wait_for

pytestmark = pytest.mark.usefixtures("folder")
EXAMPLE = Path(__file__).parents[2] / "examples" / "my_agent.py"
QUICK = "benchmark --quick --task default"

# Its cells say which process runs them, and wait while a file named `hold` exists.
WAITING = """
import os, time
from pathlib import Path
import numpy as np
from sibling import CHART

class Agent:
    def __init__(self, casino, seed):
        self.tables, self.chart = casino.make_vec(500, "SameStep"), CHART
        self.tables.reset()
        Path({folder!r}, f"{{os.getpid()}}.pid").touch()
        while Path({folder!r}, "hold").exists():
            time.sleep(0.01)

    def learn(self, steps):
        won = self.tables.step(np.random.randint(2, size=500))[1].sum()
        self.chart = self.chart.replace({{(f"hard {{5 + int(won) % 12}}", 10): "S"}})

    def policy(self):
        return self.chart
"""

FAILING = """
import os

class Broken:
    def __init__(self, casino, seed):
        self.tables = casino.make_vec(1000, "SameStep")
    def learn(self, steps):
        raise RuntimeError("=1+1 <script>")
    def policy(self):
        return lambda observation: 0

class Greedy(Broken):
    def learn(self, steps):
        self.tables.reset()
        while True:
            self.tables.step(self.tables.action_space.sample())

class Crashing(Broken):
    def learn(self, steps):
        os._exit(3)
"""

DYING = """
import os, pathlib, sys

for life in pathlib.Path().glob("*.doomed") if "--multiprocessing-fork" in sys.orig_argv else ():
    life.unlink()
    os._exit(9)
"""


def rows(out="results/v2-quick"):
    with Path(out, "results.csv").open() as file:
        return [{name: row[name] for name in row if name != "train_seconds"} for row in csv.DictReader(file)]


def pids(folder):
    return [int(path.stem) for path in folder.glob("*.pid")]


@pytest.mark.usefixtures("children_without_torch")
def test_an_outside_agent_of_under_thirty_lines_is_scored_from_a_folder_with_its_own_agents_and_training():
    for name in ("agents", "training"):
        Path(name).mkdir()
        Path(name, "__init__.py").touch()
    assert len(shutil.copy(EXAMPLE, Path("agents/ppo.py")).read_text().splitlines()) < 30
    assert started(f"{QUICK} --agent agents.ppo:MyAgent --agent basic").wait() == 0
    mine = [row for row in rows() if row["agent"] == "agents.ppo:MyAgent"]
    assert [int(row["steps"]) for row in mine] == [12_500, 25_000, 50_000, 100_000] * 2
    assert all(0.02 < float(row["value"]) < 0.04 for row in mine[3::4])  # never doubling or splitting costs 0.02
    assert [row["value"] for row in rows() if row["agent"] == "basic"] == ["0.0"]


@pytest.mark.usefixtures("children_without_torch")
def test_an_agent_in_a_package_may_import_its_neighbours_and_print():
    Path("mine").mkdir()
    Path("mine/textbook.py").write_text(EXAMPLE.read_text() + "print('hello')")
    Path("mine/agent.py").write_text("from .textbook import MyAgent")
    command = [
        sys.executable,
        "-m",
        "blackjack_env.training",
        *QUICK.split(),
        "--agent",
        "mine.agent:MyAgent",
        "--json",
    ]
    assert len(json.loads(subprocess.check_output(command))["results"]) == 8


@pytest.mark.usefixtures("children_without_torch")
def test_a_failing_cell_is_reported_and_the_rest_go_on():
    Path("=bad.py").write_text(FAILING)
    agents = "".join(f" --agent =bad.py:{name}" for name in ("Broken", "Greedy", "Crashing"))
    output = blackjack(f"{QUICK} {agents} --agent q-learning", code=1)
    assert "6 of 8 trials failed" in output
    assert "=bad.py:Broken on default, seed 1001: RuntimeError: =1+1 <script>" in output
    assert re.search("Greedy.*its budget so far is 12,500", output)
    assert re.search("Crashing.*worker died 3 times, last with code 3", output)
    assert [row["agent"] for row in rows()] == ["q-learning"] * 8
    assert "<script>" not in Path("results/v2-quick/report.html").read_text()


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ("pppo", "is not an agent"),
        ("nowhere:Agent", "No module named"),
        ("os:getcwd", "has no learn"),
        ("'sarsa(epsilom=0.1)'", "no option epsilom here; its options are opening_epsilon"),
        ("'sarsa(steps=5)'", "no option steps"),
        ("'sarsa(epsilon=2)'", "less than or equal to 1"),
        ("'sarsa(0.1)'", "name each option once"),
        ("'sarsa(epsilon=0.1, epsilon=0.2)'", "name each option once"),
        ("'sarsa(epsilon=print(1))'", "Python literal"),
        ("'basic(epsilon=0.1)'", "has no options"),
        (f"'{EXAMPLE}:MyAgent(rate=1)'", "unexpected keyword argument 'rate'"),
        ("sarsa --agent linear", "linear plays none of those tasks"),
        ("sarsa --task counting", "none of those agents plays counting"),
        ("sarsa --leaderboard", "--agent has no effect with --leaderboard"),
    ],
)
def test_a_wrong_agent_is_refused_at_once(agent, message, folder):
    assert message in blackjack(f"{QUICK} --agent {agent}", code=1)
    assert not any(folder.iterdir())


def test_a_worker_that_dies_as_it_starts_is_replaced(folder, monkeypatch):
    Path("sitecustomize.py").write_text(DYING)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    lives = [Path(f"{number}.doomed") for number in range(5)]
    for life in lives:
        life.touch()
    output = blackjack(f"{QUICK} --agent never-bust --agent mimic-dealer --workers 1", code=1)
    assert "never-bust on default, seed 1001: its worker died 3 times, last as it started" in output
    assert [row["agent"] for row in rows()] == ["mimic-dealer"]
    assert not any(life.exists() for life in lives)


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler and two workers, each a process, in a folder that the caller does not use.

    The scheduler cannot import our package.
    """
    home, processes = tmp_path_factory.mktemp("cluster"), []

    bare = tmp_path_factory.mktemp("scheduler")
    (bare / "blackjack_env.py").write_text("raise ImportError('it is not installed here')")

    def start(module, *arguments, cwd=home):
        command = [
            sys.executable,
            "-m",
            f"distributed.cli.{module}",
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            *arguments,
        ]
        command += ["--dashboard-address", "127.0.0.1:0"]
        processes.append(subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))

    card = home / "scheduler.json"
    try:
        start("dask_scheduler", "--port", "0", "--scheduler-file", str(card), cwd=bare)
        wait_for(lambda: card.exists() and card.read_text().endswith("}"))
        address = json.loads(card.read_text())["address"]
        for _ in range(2):
            start("dask_worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", str(home))
        yield address
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.usefixtures("children_without_torch")
def test_a_sweep_gives_the_same_numbers_wherever_it_runs_and_whoever_is_killed(folder, cluster):
    Path("sibling.py").write_text("from blackjack_env.agents.baselines import never_bust\nCHART = never_bust(None)")
    Path("waiting.py").write_text(WAITING.format(folder=str(folder)))
    line, hold = f"{QUICK} --agent sarsa --agent waiting:Agent", Path("hold")

    def held(arguments, cells):
        for path in folder.glob("*.pid"):
            path.unlink()
        hold.touch()
        process = started(f"{line} {arguments}")
        wait_for(lambda: len(pids(folder)) >= cells)
        return process

    caller = held("--out local --workers 2", 2)
    wait_for(lambda: len(list(Path("local/cells").glob("*.json"))) == 2)
    os.killpg(caller.pid, signal.SIGKILL)
    caller.wait()
    kept = {path: path.stat().st_mtime_ns for path in Path("local/cells").glob("*.json")}

    for arguments in ("--out local --workers 1", f"--out cluster --scheduler {cluster}"):
        caller = held(arguments, 1)
        os.kill(pids(folder)[0], signal.SIGKILL)
        hold.unlink()
        assert caller.wait() == 0
    assert {path: path.stat().st_mtime_ns for path in kept} == kept
    assert len({row["value"] for row in rows("local")}) > 12
    assert sorted(map(str, rows("cluster"))) == sorted(map(str, rows("local")))  # a kill may change their order
    assert as_json(f"{line} --out cluster")["reused"] == 4
