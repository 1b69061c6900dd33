"""solve, simulate, evaluate, compare and play, with their flags, files and reports."""

import json
import re
import sys
from pathlib import Path

import pytest

from blackjack_env import Chart, DealerRule, Rules, evaluate, solve
from blackjack_env.envs.lookup import game_of
from blackjack_env.game.ids import COUNTING
from blackjack_env.training import Run, report
from blackjack_env.training.cli.terminal import wrapped
from tests.commands import STORED, as_json, blackjack
from tests.test_installs import run

pytestmark = pytest.mark.usefixtures("folder", "rough_regret")


def test_solve_prints_the_chart_and_the_edge():
    output = blackjack("solve --csv basic.csv")
    assert re.search(r"soft 18 +S +Ds +Ds +Ds +Ds +S +S +H +H +H", output)
    assert "0.40592%" in output
    assert Chart.from_csv("basic.csv") == solve().basic_strategy
    assert "already exists" in blackjack("solve --csv basic.csv", code=1)


def test_solve_values_one_hand():
    result = as_json("solve --hand 'T 6' --upcard T --surrender late")
    assert (result["best"], list(result["action_values"])) == ("surrender", ["surrender", "hit", "stand", "double"])


@pytest.mark.parametrize(
    "text",
    [
        'decks = "infinite"\ndealer = {hard = 16, soft = 18}\nblackjack_pays = 1.2\npeek = false',
        '\ufeff# mine\r\n[Rules]\r\nDecks = "Inf"\r\nDealer = "16/18"\r\n'
        'blackjack-pays = "6:5"\r\npeek = "no"\r\n[train]\r\nsteps = 1e6',
    ],
)
def test_rules_come_from_a_file_and_flags_win(text):
    Path("rules.toml").write_text(text, encoding="utf-8")
    expected = Rules(decks=None, dealer=DealerRule(16, 18), blackjack_pays="6:5", max_hands=2)
    assert as_json("solve --rules rules.toml --peek --max-hands 2")["rules"] == expected.to_dict()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("deks = 2", "did you mean 'decks'"),
        ("decks = 2.5", "'2.5' is not a whole number"),
        ("dealer = H17", "line 1"),
        ("decks = 2\n[rules]\ndecks = 3", "decks is given twice"),
    ],
)
def test_a_bad_file_is_named(text, message):
    Path("rules.toml").write_text(text)
    assert message in blackjack("solve --rules rules.toml", code=2 if "2.5" in text else 1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("solve --decks 40", "from 1 to 16"),
        ("solve --composition 1,1,1", "ten counts"),
        ("evaluate nothing.csv", "nothing.csv is no run"),
        ("evaluate basic --bets 1,2", "add --env Blackjack-Counting-v0"),
        ("evaluate basic --report no/such/page.html", "no folder"),
        ("train --agent dqn --env Blackjack-Counting-v0", "are linear, ppo"),
        ("train --entropy 1", "q-learning has no option entropy"),
        ("train --epsilon 2", "epsilon: Input should be less than or equal to 1"),
        ("train --agent ppo --device abacus", "cannot use the device 'abacus'"),
        (f"evaluate {STORED}/linear --observation hi-lo", "needs more than the Hi-Lo count"),
        (f"evaluate {STORED}/ppo-counting --bets 0,1,2,4", "only as it was trained to"),
        ("train --device cuda", "device has no effect on q-learning"),
        ("evaluate basic --bankroll 10", "has no bets"),
        ("evaluate basic --wrapper blackjack_env.wrappers:Tabular", "--wrapper has no effect"),
        ("evaluate nowhere.py:policy", "cannot load nowhere.py:policy"),
        ("solve --decks 2 --composition 9,9,9,9,9,9,9,9,9,9", "--decks has no effect"),
        ("play basic --chips 5", "--chips has no effect"),
        ("play --delay 5", "--delay has no effect"),
        ("train --resume nowhere", "nowhere is not a run"),
    ],
)
def test_bad_input_gets_a_message_and_changes_nothing(line, message, folder):
    assert message in blackjack(line, code=1)
    assert not any(folder.iterdir())


def test_a_table_named_after_a_command_is_for_that_command():
    Path("all.toml").write_text("decks = 1\n[train]\nrounds = 5\n[simulate]\nrounds = 700")
    assert as_json("simulate --config all.toml")["rounds"] == 700
    assert "benchmark fixes its own rules" in blackjack("benchmark --config all.toml", code=1)


def test_a_chart_file_is_simulated_and_scored():
    solve().basic_strategy.replace({("hard 11", 6): "S"}).to_csv("mine.csv")
    score, played = as_json("evaluate mine.csv --decks 2"), as_json("simulate mine.csv --decks 2 --rounds 2e6")
    assert (score["exact"], score["mistakes"][0]["hand"], played["rounds"]) == (True, "hard 11", 2_000_000)
    assert played["expected_return"] == pytest.approx(score["expected_return"], abs=4 * played["standard_error"])


def test_a_counting_system_comes_from_a_file():
    Path("flat.toml").write_text("plays = []\n[ramp]\n-40 = 2")
    score = as_json("evaluate flat.toml --rounds 1e5 --decks 8")
    assert (score["env"], round(score["mean_bet"], 2)) == ("Blackjack-Counting-v0", 2)
    assert "units per 100 rounds dealt" in blackjack("evaluate hi-lo --env Blackjack-Counting-v0 --rounds 1e5")


def test_a_report_is_one_file_with_marked_cells_and_users_text_stays_text():
    name = "<b>$x^$[red]"
    blackjack(f"train --steps 1e5 --out '{name}'")
    table = blackjack(f"compare '{name}' --rounds 5000 --report page.html")
    assert re.findall(r"^(\S+) .*%", table, re.MULTILINE)[1:] == [
        "basic",
        name,
        "mimic-dealer",
        "never-bust",
        "random",
    ]
    page = Path("page.html").read_text()
    assert "<b>" not in page
    assert "&lt;b&gt;$x^$[red]" in page
    assert re.findall(r'(?:src|href)="(.{10})', page) == ["data:image"] * 2
    assert page.count('title="') == len(
        [m for m in as_json(f"evaluate '{name}'")["mistakes"] if m["hand"] != "insurance"]
    )


def test_a_counting_report_has_its_plots():
    blackjack("train --agent linear --steps 4e4 --rounds 1e4 --out run")
    blackjack("compare run --rounds 1e4 --report page.html")
    assert Path("page.html").read_text().count("<img") == 5
    assert "The costliest mistakes of run" in Path("page.html").read_text()


def test_runs_under_different_rules_are_compared_only_under_chosen_ones():
    for decks in (1, 2):
        blackjack(f"train --steps 1000 --decks {decks} --out {decks}")
    assert "differ in decks (1 and 2): choose with --decks" in blackjack("compare 1 2", code=1)
    assert {row["rules"]["decks"] for row in as_json("compare 1 2 --decks 4 --rounds 1000")["results"]} == {4}


def test_play_hints_refuses_and_prices_each_mistake():
    values = solve().action_values("5 6", 6)
    output = blackjack("play --cards '5 6 6 T T' --no-hints", "9999\n100\n?\np\nx\nstand\nq\n")
    assert "Cannot bet 9999" in output
    assert f"Hint: double {values[2]:+.1%}" in output
    assert "not a pair" in output
    assert f"double was better, by {values[2] - values[0]:.2%} of the bet" in output
    assert f"+100 chips in 1 round. 1 mistake in 1 decision cost {100 * (values[2] - values[0]):.2f}" in output


def test_a_policy_can_be_watched():
    assert "It plays stand: double was better" in blackjack("play mimic-dealer --cards 'A 6 7 T' --rounds 1")
    assert as_json("play hi-lo --observation cards --cards 'A 9 K 7' --rounds 1") == {"rounds": 1, "won": 1.5}


def test_several_files_of_options_are_merged_and_none_is_dropped():
    Path("casino.toml").write_text('decks = 2\ndealer = "H17"')
    Path("hyper.toml").write_text('steps = 1000\nout = "runs/\u03b10.1"', encoding="utf-8")
    result = as_json("train --rules casino.toml --config hyper.toml")
    assert (result["rules"]["decks"], result["run"], result["steps"] < 2000) == (2, "runs/\u03b10.1", True)
    Path("other.toml").write_text("decks = 3\nbets = [1, 2]")
    assert "decks is given twice, as 2 and 3" in blackjack(
        "evaluate basic --rules casino.toml --rules other.toml", code=1
    )
    assert "simulate has no use for bets" in blackjack("simulate --rules other.toml", code=1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evaluate basic --seed 1 --seed 2", "--seed is given 2 times"),
        ("solve --peek --no-peek", "--peek is given 2 times"),
        ("train --steps 1e999999999", "is not a whole number below"),
        ("evaluate basic random", "compare takes several"),
    ],
)
def test_a_misused_option_is_named(line, message):
    assert message in blackjack(line, code=2)


def test_a_ramp_in_a_file_makes_the_bets():
    Path("ramp.toml").write_text("insure_at = false\nramp = {1=3, 2=6, 3=12}")
    assert as_json("evaluate ramp.toml --rounds 1e4")["bets"] == [1, 3, 6, 12]
    assert "the ramp bets 3" in blackjack("evaluate ramp.toml --bets 1,2,4,8", code=1)


def test_a_report_replaces_only_a_report():
    Path("mine.html").write_text("<p>My own page</p>")
    assert "not one of our reports" in blackjack("evaluate basic --report mine.html", code=1)
    assert Path("mine.html").read_text() == "<p>My own page</p>"
    for policy in ("basic", "never-bust"):
        blackjack(f"evaluate {policy} --report ours.html")
    assert "never-bust" in Path("ours.html").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="it limits files as Linux does")
def test_a_write_that_fails_names_its_file_and_leaves_none(folder):
    script = (
        "import resource, signal; from blackjack_env import solve; from blackjack_env.training.cli.main import main\n"
        "solve().basic_strategy; signal.signal(signal.SIGXFSZ, signal.SIG_IGN)\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)); main(['solve', '--csv', 'basic.csv'])"
    )
    assert "cannot write: File too large: 'basic.csv'" in run(sys.executable, "-c", script, code=1)
    assert not any(folder.iterdir())


def test_a_terminal_without_unicode_gets_letters_and_plain_json():
    command = sys.executable, "-m", "blackjack_env.training"
    assert "AS 7D (soft 18)" in run(*command, "play", "basic", "--cards", "AS 6H 7D", PYTHONIOENCODING="cp1252")
    solve().basic_strategy.to_csv("\u03b1.csv")
    assert (
        json.loads(run(*command, "evaluate", "\u03b1.csv", "--json", PYTHONIOENCODING="cp1252"))["policy"]
        == "\u03b1.csv"
    )


def test_an_offer_takes_yes_or_no():
    output = blackjack("play --insurance --cards 'T A 9 K  T A 9 K' --penetration 1", "10\ny\n10\nno\nq\n")
    assert re.findall(r"You (\w+):", output) == ["insure", "stand"]


def test_long_lines_break_between_words(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    lines = wrapped(text := str(game_of(COUNTING, surrender="late"))).splitlines()
    assert (max(map(len, lines)) <= 80, " ".join(lines).split()) == (True, text.split())


MINE = """
import numpy as np
from blackjack_env.wrappers import Tabular

print("loaded")
table = np.zeros((32, 11, 2), int)


def by_key(key):
    return {key: int(key[0] < 17)}[key]


def made():
    return lambda observation, action_mask: int(observation[0] < 17)
"""


def test_the_commands_take_a_users_own_python():
    Path("mine.py").write_text(MINE)
    assert as_json("evaluate mine.py:table")["exact"]
    mimic = as_json("evaluate mimic-dealer")["regret"]
    assert as_json("evaluate mine:by_key --wrapper mine:Tabular --rounds 5e4")["regret"] == pytest.approx(
        mimic, abs=1e-3
    )
    assert "mine.py:made" in blackjack("compare mine.py:made --no-baselines --rounds 1000 --report page.html")
    assert "It plays hit: stand was better" in blackjack(
        "play mine:by_key --wrapper mine:Tabular --cards 'T 6 5' --rounds 1"
    )


ANNOTATED = """
from typing import TYPE_CHECKING
import torch

if TYPE_CHECKING:
    from numpy import ndarray

def function(observation: ndarray):
    return 0

class Model:
    def predict(self, observations: ndarray):
        return observations[:, 0].astype(int) * 0, None

class Network(torch.nn.Module):
    def forward(self, observations: ndarray):
        return -torch.arange(6.0).expand(len(observations), 6)

model, network = Model(), Network()
"""


@pytest.mark.parametrize("name", ["function", "model", "network"])
def test_a_policy_may_be_annotated_with_names_that_only_a_type_checker_imports(name):
    Path("mine.py").write_text(ANNOTATED)
    assert as_json(f"evaluate mine.py:{name} --rounds 5000")["expected_return"] == pytest.approx(-0.16, abs=0.01)


def test_report_makes_the_commands_page_from_python():
    blackjack(f"compare {STORED / 'q-learning'} never-bust --rounds 1000 --report command.html")
    rules = Run.open(STORED / "q-learning").config.game.rules
    scores = report({str(STORED / "q-learning"): Run.open(STORED / "q-learning")}, "python.html", rounds=1000)
    assert Path("python.html").read_text() == Path("command.html").read_text()
    assert set(
        report({"mine": scores["basic"], "stand": lambda _: 0}, "python.html", rounds=1000, baselines=False)
    ) == {"mine", "stand"}
    with pytest.raises(ValueError, match="differ in decks"):
        report({"one": scores["basic"], "other": evaluate(solve().basic_strategy, rules=rules, decks=3)}, "python.html")
