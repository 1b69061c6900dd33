"""Prints the speed table: ``python -m benchmarks.speed [PATTERN]``, or ``make speed``.

Each figure is a ratio to one step of Gymnasium's Blackjack-v1, on one core and without compilation. The yardstick
is timed before and after every trial, so a machine that changes pace moves both, and the median trial is given.
Actions are random, stand or hit, and resets are included.
"""

import importlib.util
import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
import numpy as np

import blackjack_env
from blackjack_env import Action, Rules, Shoe, Table, evaluate, simulate, solve
from blackjack_env.game.ids import COUNTING, FULL, TEXTBOOK

TRIALS = 7
Work = Callable[[], float]  # does some, and returns how much
_ROOT = Path(__file__).parents[1]
_NETWORKS = _ROOT / "tests/runs/format-1"
_COIN = np.random.default_rng(0)


class Case(NamedTuple):
    name: str
    prepare: Callable[[], Work]
    target: str = ""
    needs: str = "gymnasium"


def single(env_id: str, steps: int = 40_000, **settings: Any) -> Work:
    env, actions = gymnasium.make(env_id, **settings), _COIN.integers(2, size=steps).tolist()
    env.reset(seed=0)

    def work() -> float:
        for action in actions:  # at a bet these are illegal, and make the smallest
            if env.step(action)[2]:
                env.reset()
        return steps

    return work


def batched(make: Callable[[int], Any], tables: int, steps: int = 2_000_000, *, idles: bool = True) -> Work:
    """It counts the actions played. Where a finished table spends the next call on its reset, that is none."""
    env, actions = make(tables), _COIN.integers(2, size=(min(max(steps // tables, 8), 10_000), tables))
    env.reset()
    played = actions.size - idles * sum(int(env.step(row)[2].sum()) for row in actions)

    def work() -> float:
        for row in actions:
            env.step(row)
        return int(played)

    return work


def vector(env_id: str, tables: int = 1024, steps: int = 2_000_000, **settings: Any) -> Work:
    return batched(
        lambda count: gymnasium.make_vec(env_id, count, **settings),
        tables,
        steps,
        idles="autoreset_mode" not in settings,
    )


def sb3(env_id: str) -> Work:
    return batched(partial(blackjack_env.sb3.make_vec_env, env_id), 1024, 300_000, idles=False)


def envpool() -> Work:
    import envpool

    return batched(lambda count: envpool.make_gymnasium("Blackjack-v1", num_envs=count, num_threads=1), 1024, 100_000)


def open_spiel() -> Work:
    import pyspiel

    game, actions = pyspiel.load_game("blackjack"), _COIN.integers(2, size=10_000).tolist()
    draws = _COIN.random(10 * len(actions)).tolist()

    def work() -> float:
        state, chances = game.new_initial_state(), iter(draws)
        for action in actions:
            while state.current_player() < 0:
                if state.is_terminal():
                    state = game.new_initial_state()
                cards = state.legal_actions()
                state.apply_action(cards[int(next(chances) * len(cards))])
            state.observation_tensor(0)
            state.apply_action(action)
        return len(actions)

    return work


def table(seats: int = 1, rounds: int = 3000) -> Work:
    """Every seat looks at its hand, and hits below 17."""
    felt = Table(Rules(), Shoe(seed=0))
    players = [felt.join(str(seat), 10**9) for seat in range(seats)]

    def work() -> float:
        for _ in range(rounds):
            for player in players:
                felt.place_bet(player, 10)
            felt.deal()
            while (turn := felt.current_player) and (hand := felt.current_hand):
                felt.act(turn, Action.HIT if hand.value < 17 else Action.STAND)
        return rounds

    return work


def simulation(workers: int = 1, penetration: float = 0.75, **rules: Any) -> Work:
    chart = solve(rules).basic_strategy
    return lambda: simulate(chart, rules, workers * 2**23, 0, penetration, workers, progress=False).rounds


def resets(env_id: str, options: dict[str, Any] | None = None, times: int = 5000) -> Work:
    env = gymnasium.make(env_id)
    return lambda: len([env.reset(options=options) for _ in range(times)])


def q_values() -> Work:
    env, solution = gymnasium.make_vec(FULL, 100_000), solve()
    env.reset(seed=0)
    observations = env.step(_COIN.integers(4, size=100_000))[0]
    return lambda: len(solution.q_values(observations))


def cases() -> Iterator[Case]:
    yield Case("make, steps", partial(single, FULL), "20")
    yield Case("OpenSpiel, steps", open_spiel, needs="pyspiel")
    yield Case("make_vec, 1,024 tables, steps", partial(vector, FULL), "600")
    yield Case("EnvPool, 1,024 tables, steps", envpool, needs="envpool")
    for tables in (1, 64, 100_000):
        yield Case(f"make_vec, {tables:,} table(s), steps", partial(vector, FULL, tables))
    for decks in (1, 8):
        yield Case(f"make_vec, {decks} deck(s), steps", partial(vector, FULL, decks=decks))
    yield Case(
        "make_vec, same-step reset, steps", partial(vector, FULL, steps=500_000, autoreset_mode="SameStep"), "450"
    )
    yield Case("make_vec, one-hot, steps", partial(vector, FULL, steps=500_000, encoding="one-hot"), "250")
    yield Case("Stable-Baselines3 VecEnv, steps", partial(sb3, FULL), "60", "stable_baselines3")
    yield Case("Textbook: make, steps", partial(single, TEXTBOOK), "15")
    yield Case("Textbook: make_vec, steps", partial(vector, TEXTBOOK))
    yield Case("Table, rounds", table, "1")
    yield Case("Table, seven seats, rounds", partial(table, 7, 500))
    yield Case("simulate, 75% dealt, rounds", simulation, "700")
    yield Case("simulate, two cores, rounds", partial(simulation, 2), "1.8 times one core")
    yield Case("simulate, shuffled every round, rounds", partial(simulation, penetration=0))
    yield Case("simulate, one deck, rounds", partial(simulation, decks=1))
    yield Case("Counting: make, steps", partial(single, COUNTING), "8")
    for kind in ("composition", "hi-lo", "cards"):
        yield Case(f"Counting: make_vec, {kind}, steps", partial(vector, COUNTING, observation=kind), "250")
    yield Case("Counting: make_vec, seven seats, steps", partial(vector, COUNTING, steps=500_000, seats=7, seat=3))
    yield Case("Counting: Stable-Baselines3 VecEnv, steps", partial(sb3, COUNTING), needs="stable_baselines3")
    yield Case("q_values, observations", q_values, "60")


def waits() -> Iterator[tuple[str, Callable[[], object], str]]:
    """Calls that take seconds, each to its usual precision."""
    from blackjack_env.agents.counter import HI_LO, CountingSystem
    from blackjack_env.training import Run

    games = (Rules(decks=decks) for decks in (4, 5))  # a game's indices are cached
    score = partial(evaluate, workers=1, progress=False)
    yield "Hi-Lo's return and regret", lambda: score(HI_LO, COUNTING), "30 s"
    yield "indices for one system and game", lambda: CountingSystem(tags=HI_LO.tags).derive(next(games)), "20 s"
    if importlib.util.find_spec("sb3_contrib"):
        yield (
            "a network's regret, 75% dealt",
            lambda: score(Run.open(_NETWORKS / "ppo").policy, penetration=0.75),
            "60 s",
        )
        yield "a network's counting score", lambda: score(Run.open(_NETWORKS / "ppo-counting").policy, COUNTING), "60 s"


def rate(work: Work) -> float:
    started = time.perf_counter()
    return work() / (time.perf_counter() - started)


def ratio(work: Work, yardstick: Work) -> float:
    work()
    marks, ratios = [rate(yardstick)], []
    for _ in range(TRIALS):
        speed = rate(work)
        marks.append(rate(yardstick))
        ratios.append(speed / statistics.mean(marks[-2:]))
    return statistics.median(ratios)


def in_a_new_process(*arguments: str, **environment: str) -> tuple[float, str]:
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, *arguments], env=os.environ | environment, check=True, capture_output=True, text=True
    )
    return time.perf_counter() - started, done.stdout


def start_up() -> Iterator[tuple[str, str, str]]:
    first_step = f"import blackjack_env, gymnasium; env = gymnasium.make('{FULL}'); env.reset(); env.step(0)"
    with tempfile.TemporaryDirectory() as cache:
        cold, *warm = (in_a_new_process("-c", first_step, NUMBA_CACHE_DIR=cache)[0] for _ in range(4))
    with tempfile.TemporaryDirectory() as cache:
        example = (_ROOT / "README.md").read_text(encoding="utf-8").split("```python")[1].split("```")[0]
        seconds = in_a_new_process("-c", example, NUMBA_CACHE_DIR=cache)[0]
    yield "Start-up and the README's example, no cache", f"{seconds:.1f} s", "14 s"
    yield "Start-up to the first step, no cache", f"{cold:.1f} s", "15 s"
    yield "Start-up to the first step", f"{statistics.median(warm):.2f} s", "1.5 s"
    yield (
        "Start-up of blackjack --help",
        f"{min(in_a_new_process('-m', 'blackjack_env.training', '--help')[0] for _ in range(3)):.2f} s",
        "",
    )
    if sys.platform == "linux":
        million = (
            f"import blackjack_env, gymnasium, numpy; env = gymnasium.make_vec('{FULL}', 10**6); env.reset(seed=0); "
            "[len(env.step(numpy.ones(10**6, int))) for _ in range(3)]; "
            "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
        )
        yield (
            "Start-up of a million tables, peak memory",
            f"{int(in_a_new_process('-c', million)[1]) * 1024 / 1e9:.2f} GB",
            "2 GB",
        )


def keep_to(cores: list[int]) -> None:
    """Threads started from here on stay on these cores. EnvPool would otherwise work on a second one."""
    if sys.platform == "linux":
        os.sched_setaffinity(0, cores)


def main(pattern: str = "") -> None:
    def row(*cells: str) -> None:
        print("|", " | ".join(cells), "|", flush=True)

    cores = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []
    yardstick = single("Blackjack-v1", 2000)
    step = 1e6 / statistics.median(rate(yardstick) for _ in range(TRIALS))
    print(f"{platform.machine()}, Python {platform.python_version()}; a step of Blackjack-v1 takes {step:.1f} µs\n")
    row("Interface", "Times Blackjack-v1", "Target")
    row("---", "--:", "---")
    for case in cases():
        if re.search(pattern, case.name) and importlib.util.find_spec(case.needs):
            keep_to(cores if "two cores" in case.name else cores[:1])
            row(case.name, f"{ratio(case.prepare(), yardstick):,.{1}f}", case.target)
    for env_id, options in ((FULL, {"cards": "8 6 8"}), (TEXTBOOK, {"state": (13, 2, 1)})):
        if re.search(pattern, name := f"reset with chosen {next(iter(options))}"):
            row(name, f"the time of {ratio(resets(env_id), resets(env_id, options)):.1f} plain resets", "5 resets")
    for name, call, target in waits():
        if re.search(pattern, name):
            row(name, f"{1 / max(rate(lambda: call() is not None) for _ in range(2)):.1f} s", target)  # noqa: B023
    if re.search(pattern, "solve"):
        steps = 1 / ratio(lambda: solve(Rules()).expected_return < 1, yardstick)
        row("solve, the expected return", f"the time of {steps:,.0f} steps", "2,500 steps")
        row(
            "solve, the chart",
            f"{1 / max(rate(lambda: bool(solve(Rules()).basic_strategy)) for _ in range(3)):.2f} s",
            "1 s",
        )
    if re.search(pattern, "Start-up"):
        for cells in start_up():
            row(*cells)


if __name__ == "__main__":
    main(*sys.argv[1:])
