"""The compile cache, and running without the compiler."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from blackjack_env.engine.cache import ingredients
from blackjack_env.envs.full import FullGame
from tests.test_installs import FIRST_STEP, run

pytestmark = pytest.mark.usefixtures("folder")
MINE = """
import helpers
from blackjack_env.engine.jit import kernel
from limits import STANDS_ON

@kernel
def stands(total):
    return helpers.best(total) >= STANDS_ON

print(stands(7), sum(stands.stats.cache_hits.values()))
"""
HELPERS = "from blackjack_env.engine.jit import inline\nbest = inline(lambda total: total + {ace})"


def test_a_users_kernel_is_compiled_again_only_when_a_callee_or_a_constant_changes():
    def stands(ace, limit):
        Path("helpers.py").write_text(HELPERS.format(ace=ace))
        Path("limits.py").write_text(f"STANDS_ON = {limit}")
        return run(sys.executable, "-B", "mine.py").strip()

    Path("mine.py").write_text(MINE)
    assert [stands(10, 17), stands(10, 17), stands(9, 17), stands(10, 18)] == ["True 0", "True 1", "False 0", "False 0"]
    for pattern in ("*.nbc", "*.nbi"):  # a cache that was cut short is made again
        for path in Path("__pycache__").glob(pattern):
            path.write_bytes(path.read_bytes()[:100])
        assert stands(10, 17) == "True 0"
    assert stands(10, 17) == "True 1"


@pytest.mark.parametrize("body", ["cards[:{}].sum()", "cards[0] in {{1, {}}}", "cards[0] * {}j"])
def test_a_kernel_typed_at_a_prompt_has_each_kind_of_constant_in_its_key(body):
    two, again, three = (list(ingredients(eval(f"lambda cards: {body.format(n)}"), set())) for n in (2, 2, 3))
    assert two == again != three


def test_a_sets_key_does_not_depend_on_its_order():
    one, other = frozenset([2, 10]), frozenset([10, 2])
    assert list(one) != list(other)
    assert list(ingredients(one, set())) == list(ingredients(other, set()))


def test_an_environments_key_holds_the_rules_of_play_and_no_renderer():
    seen = set()
    list(ingredients(FullGame.kernels.step_one, seen))
    files = {Path(each).stem for each in seen if isinstance(each, str)}
    assert {"house", "round", "settlement"} <= files
    assert not {"text", "view", "single"} & files


def test_processes_that_compile_at_once_leave_a_sound_cache(folder):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder)}
    racers = [
        subprocess.Popen([sys.executable, "-c", FIRST_STEP], env=environment, stdout=subprocess.PIPE) for _ in range(2)
    ]
    assert [racer.communicate()[0] for racer in racers] == [b"1.0"] * 2
    hits = "; print('', sum(env.game.kernels.step_one.stats.cache_hits.values()))"
    assert run(sys.executable, "-c", FIRST_STEP + hits, NUMBA_CACHE_DIR=str(folder)) == "1.0 1\n"


def test_the_playthroughs_are_the_same_without_the_compiler():
    tests = Path(__file__).parents[1] / "envs" / "test_envs.py"
    options = "-k", "playthrough_of_a_released_id", "-p", "no:cacheprovider"
    assert "3 passed" in run(sys.executable, "-m", "pytest", tests, *options, NUMBA_DISABLE_JIT="1")
