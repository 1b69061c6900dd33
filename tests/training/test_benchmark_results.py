"""What a sweep ranks, reuses and writes. Trials run in this process, on tiny tasks."""

import sys
from dataclasses import replace
from pathlib import Path

import pytest
from matplotlib.figure import Figure
from scipy import stats

import blackjack_env
from blackjack_env.agents.catalogue import LEARNERS
from blackjack_env.training.benchmark import sources, workers
from blackjack_env.training.benchmark.agents import AgentSpec
from blackjack_env.training.benchmark.boards import Board
from blackjack_env.training.benchmark.rows import Row, read_rows, write_rows
from blackjack_env.training.benchmark.suite import CHECKPOINTS, TASKS
from blackjack_env.training.benchmark.trials import Trial, run_trial
from blackjack_env.training.reports.sweep_figure import _panel
from blackjack_env.training.reports.sweeps import write_sweep
from tests.commands import as_json, blackjack

pytestmark = pytest.mark.usefixtures("folder", "tiny", "rough_regret")
IN_A_NEW_PROCESS = workers.run_locally
OUT = Path("results/v2")
OUTSIDE = "played at tables from outside the casino"
MINE = "benchmark --task default --agent mine.py:Agent"
AGENT = """
from pathlib import Path
import gymnasium, blackjack_env
from blackjack_env.agents.baselines import _standing_on
from blackjack_env.wrappers import Tabular

class Agent:
    def __init__(self, casino, seed, hard=17):
        self.casino, self.env, self.hard = casino, casino.make(), hard

    def learn(self, steps):
        self.env.reset()
        self.env.clone().step(self.casino.game.flat_bet)
        {learning}

    def policy(self):
        return {policy}
"""


@pytest.fixture
def tiny(monkeypatch):
    for name, task in TASKS.items():
        monkeypatch.setitem(TASKS, name, replace(task, budget=8000, rounds=20_000, seeds=task.seeds[:3]))
    monkeypatch.setattr(workers, "run_locally", lambda trials, workers: ((each, run_trial(each)) for each in trials))
    ship(monkeypatch, [])


def ship(monkeypatch, rows):
    write_rows(path := Path.cwd().with_suffix(".csv"), rows)
    monkeypatch.setattr("blackjack_env.training.benchmark.rows.SHIPPED", path)


def write_agent(learning="pass", policy="_standing_on(self.hard, 18)"):
    Path("mine.py").write_text(AGENT.format(learning=learning, policy=policy))


def outcome_of(agent="mine.py:Agent", task="default", seed=1001):
    return run_trial(Trial(AgentSpec.named(agent), TASKS[task], seed))


def made_up(agent, values, **fields):
    """A curve for each seed, which ends at its value."""
    common = {"suite": "v2", "task": "default", "agent": agent, "metric": "regret", "train_seconds": 0} | fields
    return [
        Row(**common, seed=seed, budget=8000 * share, steps=8000 * share, value=value / share, standard_error=0)
        for seed, value in enumerate(values, 1001)
        for share in CHECKPOINTS
    ]


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("learning", "reason"),
    [
        ("gymnasium.make('Blackjack-Full-v0').observation_space", ""),
        ("self.casino.make_vec(2).reset(seed=1); self.env.reset(seed=2)", ""),
        ("gymnasium.make('Blackjack-Full-v0').reset()", OUTSIDE),
        ("gymnasium.make_vec('Blackjack-Full-v0', 2).reset()", OUTSIDE),
        ("gymnasium.make('Blackjack-v1').reset()", OUTSIDE),
        ("blackjack_env.simulate(self.policy(), rounds=100)", OUTSIDE),
        ("t = blackjack_env.Table(); t.place_bet(t.join('Al', 100), 10); t.deal()", OUTSIDE),
        ("blackjack_env.pettingzoo.env(seats=1).reset()", OUTSIDE),
        ("blackjack_env.solve()", "used the solver"),
        ("blackjack_env.agents.baselines.basic_strategy(self.casino.game)", "used the solver"),
        ("blackjack_env.evaluate(self.policy())", "used evaluate"),
        ("Tabular(self.env)", "used Tabular"),
    ],
)
def test_an_honest_mistake_earns_no_rank(learning, reason):
    write_agent(learning)
    assert {(row.standing, row.reason) for row in outcome_of().rows} == {("unranked" if reason else "ranked", reason)}


def test_a_mistake_in_an_imported_module_marks_every_trial_in_a_process():
    Path("helper.py").write_text("import blackjack_env; blackjack_env.solve()")
    write_agent("import helper")
    assert [outcome_of().rows[-1].reason for _ in range(2)] == ["used the solver"] * 2


def test_an_agent_that_takes_no_steps_or_hides_its_overrun_earns_no_rank():
    write_agent("self.casino.steps = 0")
    assert outcome_of().rows[-1].reason == "took no steps in the casino"
    write_agent("with __import__('contextlib').suppress(RuntimeError): self.casino.count(10**6)")
    assert "OverBudget" in outcome_of().error


def test_a_recount_makes_a_reference_only_where_the_task_is_to_remember(monkeypatch):
    monkeypatch.setattr("blackjack_env.training.benchmark.trials.CHECKPOINTS", (1,))  # only the last row is read
    write_agent(policy="lambda observation, action_mask, env: env.unseen()[0] * 0 + action_mask.argmax()")
    cases = [("linear", "counting"), ("linear", "two-deck-memory"), ("mine.py:Agent", "two-deck-memory")]
    last = [outcome_of(*case).rows[-1] for case in cases]
    assert [(row.standing, row.reason) for row in last] == [("ranked", ""), *[("reference", "handed a recount")] * 2]
    assert last[2].value > 0.1  # it never draws: that is a regret, and a return would be below 0


def test_a_learner_enters_only_the_tasks_whose_settings_it_needs(monkeypatch):
    class NeedsCards(type(LEARNERS["linear"])):
        settings = {"observation": "cards"}  # noqa: RUF012

    monkeypatch.setitem(LEARNERS, "linear", NeedsCards(*LEARNERS["linear"]))
    entered = [name for name, task in TASKS.items() if AgentSpec.named("linear").enters(task)]
    assert entered == ["two-deck-memory", "counting-from-memory"]


def test_torch_is_seeded_though_the_agent_imports_it_late():
    pytest.importorskip("torch")
    write_agent("import torch; raise SystemExit(torch.initial_seed() == self.casino._seed)")
    trial = Trial(AgentSpec.named("mine.py:Agent"), TASKS["default"], 1001)
    [(_, outcome)] = IN_A_NEW_PROCESS([trial], 1)
    assert outcome.error.endswith("SystemExit: True\n")


def test_a_worker_says_why_it_cannot_run_a_trial():
    write_agent("import sibling")
    assert outcome_of().error.endswith("The worker has no module sibling: install it there, or share its folder.\n")
    trial = Trial(AgentSpec.named("basic"), TASKS["default"], 1001, source="another")
    assert "blackjack-env differs from the caller's" in run_trial(trial).error


def test_an_agent_may_be_annotated_with_names_that_only_a_type_checker_imports():
    write_agent()
    Path("mine.py").write_text(Path("mine.py").read_text().replace("casino, seed,", "casino: Casino, seed,"))
    assert {row["standing"] for row in as_json(MINE)["results"]} == {"ranked"}


def test_a_result_is_reused_only_if_nothing_that_made_it_has_changed():
    def run(line=MINE):
        result = as_json(line)
        return result["reused"], result["results"][-1]["value"]

    write_agent("from parts import limit; self.hard += limit.MORE")
    Path("parts").mkdir()
    Path("parts/limit.py").write_text("MORE = 0")
    reused, first = run()
    assert (reused, run()) == (0, (3, first))
    assert "Reused 3 of 3 trials" in blackjack(MINE)
    table = (OUT / "results.csv").read_text()

    Path("parts/limit.py").write_text("MORE = -1")
    edited = run()
    assert edited[0] == 0
    assert edited[1] != first
    assert run(f"{MINE}'(hard=21)'") == (0, first)  # four steps down from 21
    write_agent("self.hard = 17")
    assert run() == (0, first)
    assert (OUT / "results.csv").read_text().startswith(table)
    assert len(read_rows(OUT / "results.csv")) == 4 * 12
    assert len(list(OUT.glob("cells/default-mine.py-Agent-hard=21-*"))) == 3
    assert "hard=21" not in (OUT / "table.md").read_text()  # its file has changed since


def test_an_edit_to_our_own_source_changes_a_trials_key(monkeypatch, folder):
    monkeypatch.setattr(blackjack_env.agents, "__path__", [str(folder)])
    keys = []
    for text in ("RATE = 1", "RATE = 2", "RATE = 1"):
        Path("learner.py").write_text(text)
        keys.append(Trial(AgentSpec("basic"), TASKS["default"], 1001, sources.our_source.__wrapped__()).key)
    assert keys[0] == keys[2] != keys[1]


def test_a_module_that_is_edited_during_a_trial_is_not_taken_for_what_ran():
    Path("helper.py").touch()
    write_agent("import helper, time; time.sleep(0.02); Path('helper.py').write_text('EDITED = True')")
    assert [as_json(MINE)["reused"] for _ in range(2)] == [0, 0]
    assert "helper" not in sys.modules


def test_a_folder_gains_rows_and_its_tables_keep_earlier_agents():
    blackjack("benchmark --task textbook --agent sarsa --agent 'sarsa(epsilon=0.5)'")
    before = read_rows(OUT / "results.csv")
    assert [row.value for row in before[:12]] != [row.value for row in before[12:]]
    blackjack("benchmark --task default --agent basic")
    assert "sarsa(epsilon=0.5)" in (OUT / "table.tex").read_text()
    for path in OUT.glob("cells/*"):
        path.unlink()
    blackjack("benchmark --task default --agent basic")
    assert read_rows(OUT / "results.csv")[:-1] == before


@pytest.mark.parametrize("name", ["results.csv", "report.html", "figure.pdf", "table.tex", "table.md"])
def test_a_file_that_is_not_ours_is_left_alone(name):
    Path(name).write_text("suite,task\nv1,default\n")
    before = files()
    assert "will not be replaced" in blackjack("benchmark --agent basic --out .", code=1)
    assert files() == before


def test_references_and_unranked_agents_stand_apart_everywhere():
    write_agent("blackjack_env.solve()")
    shown = [blackjack(f"{MINE} --agent basic --agent sarsa")]
    for text in shown + [(OUT / name).read_text() for name in ("report.html", "table.md", "table.tex")]:
        words = ["sarsa", "References", "fixed baseline", "Not ranked", "used the solver"]
        assert sorted(words, key=text.index) == words
    assert "1. sarsa" in shown[0]


def test_an_agent_is_ranked_beside_the_shipped_results_which_quick_ones_never_meet(monkeypatch):
    theirs = [0.001, 0.002, 0.004]
    stale = made_up("ppo", [0.9] * 3, code="old")
    ship(monkeypatch, stale + made_up("ppo", theirs) + made_up("dqn", [0.5] * 3) + made_up("sarsa", [0.0] * 2))
    result = as_json("benchmark --task default --agent q-learning")
    lines = result["leaderboards"]["default"]
    assert [(line["agent"], line["shipped"], line["reason"]) for line in lines] == [
        ("ppo", True, ""),
        ("q-learning", False, ""),
        ("dqn", True, ""),
        ("sarsa", True, "finished 2 of 3 seeds"),
    ]
    value, margin = lines[0]["difference"].values()
    expected = stats.ttest_rel(theirs, [row["value"] for row in result["results"][3::4]]).confidence_interval()
    assert (value - margin, value + margin) == pytest.approx(tuple(expected))
    assert {row.agent for row in read_rows(OUT / "results.csv")} == {"q-learning"}
    assert "minus q-learning" in (OUT / "table.tex").read_text()
    assert "| ppo | 0.233 ± 0.379 |" in blackjack("benchmark --leaderboard")

    quick = "benchmark --quick --task default --agent basic"
    assert [line["agent"] for line in as_json(quick)["leaderboards"]["default"]] == ["basic"]
    assert "not mixed with v2-quick" in blackjack(f"{quick} --out {OUT}", code=1)


def test_a_name_stays_text_in_every_file(folder):
    name = r"=a_b|<i>\input{x}$%"
    rows = made_up(name, [0.01, 0.02, 0.03])
    write_sweep(folder, [Board.of(TASKS["default"], rows)], [])
    write_rows(Path("results.csv"), rows)
    assert f",'{name}," in Path("results.csv").read_text()
    assert read_rows(Path("results.csv")) == rows
    assert "<i>" not in Path("report.html").read_text()
    assert r"| =a\_b\|\<i\>\\input{x}\$% |" in Path("table.md").read_text()
    assert r"=a\_b\textbar{}\textless{}i\textgreater{}\textbackslash{}input\{x\}\$\% &" in Path("table.tex").read_text()
    assert Path("figure.pdf").read_bytes().startswith(b"%PDF")


def test_neither_a_wide_band_nor_a_far_baseline_squashes_the_curves():
    far = made_up("random", [0.4], standing="reference")[-1:]
    board = Board.of(TASKS["default"], made_up("wide", [0.0, 0.001, 0.008]) + far)
    _panel(axes := Figure().add_subplot(), board, ["wide", "random"])
    assert axes.get_ylim() == pytest.approx((0.15, 4.8))
