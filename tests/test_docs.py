"""The docs' examples run. Only their budgets are cut down."""

import doctest
import itertools
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from imageio_ffmpeg import count_frames_and_secs

from blackjack_env.training.cli.main import main
from tests.commands import blackjack

pytestmark = pytest.mark.usefixtures("folder")
ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SMALL = {"train": "--steps 1500 --rounds 2000", "play": "--rounds 1"}
SMALL |= dict.fromkeys(["evaluate", "compare", "simulate"], "--rounds 2000")


def run_command(line):
    name, *arguments = words = shlex.split(line, comments=True)[1:]
    if name == "benchmark":  # sweeps have tests of their own
        assert main.commands[name].make_context(name, arguments).args == []
    else:
        options = dict(zip(*[iter(SMALL.get(name, "").split())] * 2, strict=True))
        words = [options.pop(before, word) for before, word in zip(["", *words], words, strict=False)]
        blackjack(shlex.join([*words, *itertools.chain(*options.items())]), typed="q\n")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.usefixtures("children_without_torch", "rough_regret")
def test_a_pages_examples_run_and_its_links_lead_somewhere(page, monkeypatch):
    monkeypatch.setattr("blackjack_env.policies.runners.NativeRunner.most_rounds", 200_000)
    text, names = page.read_text(encoding="utf-8"), {}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if re.match(r"# \S+\.(py|toml)\n", code):
            Path(code.split()[1]).write_text(code)  # its first line names the file
        elif language == "python":
            exec(re.sub(r"\b\d+_000_000\b", "20_000", code), names)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(code, names, page.name, str(page), 0)
            assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test, clear_globs=False).failed == 0
            names = test.globs
        elif language == "sh":
            for line in re.findall(r"^blackjack .*", code, re.MULTILINE):
                run_command(line)
    assert [link for link in re.findall(r"\]\((?!http|#)([^)#]+)", text) if not (page.parent / link).exists()] == []


def test_the_tutorials_loop_learns_to_split():
    """Dealt only a few pairs, it has enough rounds of each."""
    textbook, loop, *_ = re.findall(r"```python\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    loop = textbook[: textbook.index("env =")] + loop  # for its imports
    deals = ["8 7 8", "T 6 T", "9 5 9", "5 6 5", "4 T 4"]
    stacked = "env.reset(options={'cards': random.choice(deals)})"
    exec(re.sub(r"\b\d+_000_000\b", "150_000", loop).replace("env.reset()", stacked), names := {"deals": deals})
    moves = [names["policy"](names["env"].reset(options={"cards": cards})[0]) for cards in deals]
    assert moves == [3, 0, 3, 2, 1]  # split, stand, split, double, hit


def test_the_notebook_draws_its_figures_and_comes_close_to_the_exact_answers(monkeypatch):
    cells = json.loads((ROOT / "examples/textbook.ipynb").read_text(encoding="utf-8"))["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    drawn = []
    monkeypatch.setattr(plt, "show", lambda: (drawn.append(plt.gcf().canvas.draw()), plt.close()))
    exec(code.replace("500_000", "25_000"), names := {})
    assert len(drawn) == 5
    assert names["prediction_errors"][1] < 0.15 < names["prediction_errors"][0]
    assert (names["learned"].exact, names["learned"].regret < 0.01) == (True, True)
    assert [values[:, -1].mean() for values in names["sampled"].values()] == pytest.approx([-0.277204] * 2, abs=0.04)
    assert (names["largest_gap"], names["game_value"]) == (pytest.approx(0, abs=1e-12), pytest.approx(-0.0431131))


def example(name):
    return subprocess.check_output([sys.executable, ROOT / "examples" / name], text=True)


def test_the_search_agent_finds_basic_strategys_moves():
    assert re.findall(r": (\w+)", example("search_agent.py")) == ["double", "stand", "split", "hit"]


def test_a_minari_dataset_keeps_the_counting_signal(folder, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(folder))
    assert re.search(r"20 shoes, \d+ steps; every shoe is dealt past 7\d%", example("minari_dataset.py"))


def test_a_video_is_recorded():
    example("video.py")
    frames, seconds = count_frames_and_secs(next(Path("videos").glob("*.mp4")))
    assert frames == seconds >= 20


def test_an_optuna_search_scores_its_trials(capsys):
    exec((ROOT / "examples/optuna_search.py").read_text().replace("n_trials=5", "n_trials=2"), {})
    assert float(re.search(r"'entropy'.* regret (\S+)%", capsys.readouterr().out)[1]) < 5
