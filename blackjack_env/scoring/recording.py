"""Playing a policy's actions at tables of scoring's own, and keeping sums of what happens.

The records lie beside the games and only read them, and no user's code can reach either.
"""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from blackjack_env._util.chunks import CHUNK, chunks
from blackjack_env._util.types import Array, Record
from blackjack_env.engine.dealing import cut_card_reached
from blackjack_env.engine.jit import inline, threaded_kernel
from blackjack_env.engine.records import from_bytes, layout
from blackjack_env.envs.batch import Batch
from blackjack_env.envs.kernels import Kernels, is_legal
from blackjack_env.game.rules import MAX_HANDS
from blackjack_env.game.terms import BETTING, DEALER
from blackjack_env.policies.compiled import ASK, by_playbooks
from blackjack_env.policies.policy import Policy
from blackjack_env.policies.runners import Runner, runner_for
from blackjack_env.scoring.ratios import add_shoe

# The totals of a shoe start with these; a ledger adds its own. Place 0 holds 1, which counts the shoes.
WON, ROUNDS = 1, 2


class Ledger:
    """What is recorded of one kind of game: a log for each table, and sums of floats over all of them.

    ``note(game, log, sums, aids, action)`` comes before each step, and ``close(game, log, sums, aids, reward)``
    after each round. ``aids`` is whatever record those need to read.
    """

    def __init__(
        self,
        note: Callable[..., None],
        close: Callable[..., None],
        totals: int,
        log: dict[str, Any],
        sums: dict[str, Any],
    ) -> None:
        self.note, self.close = note, close
        self.log = layout(shoes_left="i8", totals=("f8", totals), results=("f8", MAX_HANDS), **log)
        self.sums = layout(moments=("f8", (totals, totals)), decisions="f8", illegal="f8", **sums)


@cache
def _player(steps: Kernels, ledger: Ledger, choose: Callable[[Record, Record], int]) -> Callable[..., None]:
    begin, play, note, close = steps.begin, steps.play, ledger.note, ledger.close

    def play_on(
        games: Array, setup: Array, logs: Array, all_sums: Array, aids: Array, parameters: Array, actions: Array
    ) -> None:
        """At each table make the given actions, and then those that ``choose`` knows."""
        sums = all_sums[0]
        for row in range(len(games)):
            game, log, place = games[row], logs[row], 0
            while True:
                if not game.in_play:
                    begin(game, setup)
                action = actions[row, place] if place < actions.shape[1] else ASK
                if action == ASK and log.shoes_left:
                    action = choose(parameters[0], game)
                if action == ASK:
                    break
                place, legal = place + 1, is_legal(game, action)
                if log.shoes_left:
                    sums.decisions += game.table.phase != DEALER
                    sums.illegal += game.table.phase != DEALER and not legal
                    note(game, log, sums, aids[0], action)
                reward = play(game, setup, action if legal else game.passive, log.results)
                if log.shoes_left and game.table.phase == BETTING:
                    log.totals[WON] += reward
                    log.totals[ROUNDS] += 1
                    close(game, log, sums, aids[0], reward)
                    if cut_card_reached(game.table.shoe):
                        _close_shoe(log, sums)

    return threaded_kernel(play_on)


@inline
def _close_shoe(log: Record, sums: Record) -> None:
    log.totals[0] = 1
    add_shoe(sums.moments, log.totals)
    for place in range(len(log.totals)):
        log.totals[place] = 0
    log.shoes_left -= 1


class Plan(NamedTuple):
    """How a score is to be taken; see ``evaluate``."""

    rounds: int | None
    seed: int
    workers: int | None
    update: Callable[..., None]  # of the progress bar


class Recording:
    """Each table plays a set number of whole shoes: stopping at a set step would favour the short ones.

    Attributes:
        known: The actions that are made without asking the policy.
    """

    def __init__(self, policy: Policy, ledger: Ledger, aids: Array, plan: Plan, shoes: int) -> None:
        """``shoes`` is about how many the first call of ``play`` will ask for."""
        self.game, self.ledger, self.aids, self.plan = policy.game, ledger, aids, plan
        self.known = policy.compiled or by_playbooks()
        self.runner = None if policy.compiled else runner_for(policy, int(np.clip(shoes // 16, 1, 2048)))
        self._sums = np.zeros(1, ledger.sums)

    @property
    def sums(self) -> Record:
        return self._sums[0]

    @property
    def shoes(self) -> int:
        return int(self.sums["moments"][0, 0])

    def play(self, shoes: int, seed: int) -> None:
        """Add about that many shoes to the sums."""
        shoes = max(shoes, 1)
        self.plan.update(total=self.shoes + shoes)
        if self.runner:
            self._ask(self.runner, shoes, seed)
            return
        for sums in chunks(self._play_compiled, shoes, seed, self.plan.workers, CHUNK // self.game.rounds_in_a_shoe):
            self._sums.view(float)[:] += sums.view(float)
            self.plan.update(completed=self.shoes)

    def _play_compiled(self, seed: int, shoes: int) -> Array:
        sums = np.zeros(1, self.ledger.sums)
        self._deal([seed], shoes, sums)
        return sums

    def _ask(self, runner: Runner, shoes: int, seed: int) -> None:
        seeds = list(range(seed, seed + runner.tables))
        batch, logs, play_on = self._deal(seeds, math.ceil(shoes / runner.tables), self._sums)
        runner.start(seeds)
        while logs["shoes_left"].any():
            play_on(runner.actions(batch))
            runner.check(batch)
            self.plan.update(completed=self.shoes)

    def _deal(self, seeds: list[int], shoes: int, sums: Array) -> tuple[Batch, Array, Callable[[Array], None]]:
        """Open a table for each seed, and play as far as the actions are known."""
        batch, logs = Batch(self.game, len(seeds)), np.zeros(len(seeds), self.ledger.log)
        batch.seed(seeds)
        logs["shoes_left"] = shoes
        choose, parameters = self.known
        scratch = (from_bytes(each.tobytes(), each.dtype) for each in (self.aids, parameters))  # threads write to them
        play_on = partial(
            _player(self.game.kernels, self.ledger, choose), batch.games, self.game.setup, logs, sums, *scratch
        )
        play_on(np.zeros((len(seeds), 0), np.int64))
        return batch, logs, play_on
