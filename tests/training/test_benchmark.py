"""Sweeps: users' agents, failures, interruptions and a real cluster on loopback."""

import csv
import json
import os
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
from blackjack_env import solve

class Agent:
    def __init__(self, casino, seed):
        self.tables, self.chart = casino.make_vec(500, "SameStep"), solve().basic_strategy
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


def rows(out="results/v1-quick"):
    with Path(out, "results.csv").open() as file:
        return [{name: row[name] for name in row if name != "train_seconds"} for row in csv.DictReader(file)]


def pids(folder):
    return [int(path.stem) for path in folder.glob("*.pid")]


def test_an_outside_agent_of_under_thirty_lines_is_scored_from_a_folder_with_its_own_agents_and_training():
    for name in ("agents", "training"):
        Path(name).mkdir()
        Path(name, "__init__.py").touch()
    assert len(shutil.copy(EXAMPLE, Path("agents/ppo.py")).read_text().splitlines()) < 30
    assert started(f"{QUICK} --agent agents.ppo:MyAgent --agent basic").wait() == 0
    mine = [row for row in rows() if row["agent"] == "agents.ppo:MyAgent"]
    assert [int(row["steps"]) for row in mine] == [12_500, 25_000, 50_000, 100_000] * 2
    assert all(0.02 < float(row["value"]) < 0.04 for row in mine[3::4])  # never doubling or splitting costs 0.02
    assert [row["value"] for row in rows() if row["agent"] == "basic"] == ["0.0", "0.0"]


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


def test_a_failing_cell_is_reported_and_the_rest_go_on():
    Path("=bad.py").write_text(FAILING)
    agents = "".join(f" --agent =bad.py:{name}" for name in ("Broken", "Greedy", "Crashing"))
    assert "6 of 8 trials failed" in blackjack(f"{QUICK} {agents} --agent q-learning", code=1)
    errors = {row["agent"]: row["error"] for row in rows()}
    assert errors["'=bad.py:Broken"] == "RuntimeError: =1+1 <script>"
    assert "its budget so far is 12,500" in errors["'=bad.py:Greedy"]
    assert "worker died 3 times" in errors["'=bad.py:Crashing"]
    assert errors["q-learning"] == ""
    assert "<script>" not in Path("results/v1-quick/report.html").read_text()


@pytest.mark.parametrize(
    ("agent", "message"),
    [("pppo", "is not an agent"), ("nowhere:Agent", "No module named"), ("os:getcwd", "has no learn")],
)
def test_a_wrong_agent_is_refused_at_once(agent, message, folder):
    assert message in blackjack(f"{QUICK} --agent {agent}", code=1)
    assert not any(folder.iterdir())


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler and two workers, each a process, in a folder that the caller does not use."""
    home, processes = tmp_path_factory.mktemp("cluster"), []

    def start(module, *arguments):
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
        processes.append(subprocess.Popen(command, cwd=home, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))

    card = home / "scheduler.json"
    try:
        start("dask_scheduler", "--port", "0", "--scheduler-file", str(card))
        wait_for(lambda: card.exists() and card.read_text().endswith("}"))
        address = json.loads(card.read_text())["address"]
        for _ in range(2):
            start("dask_worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", str(home))
        yield address
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_sweep_gives_the_same_numbers_wherever_it_runs_and_whoever_is_killed(folder, cluster):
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
    assert rows("cluster") == rows("local")
    assert len(as_json(f"{line} --out cluster")["results"]) == 16
