"""Playing a policy's actions at tables of scoring's own, and keeping sums of what happens.

The records lie beside the games and only read them, and no user's code can reach either.
"""

import itertools
import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from blackjack_env._util.chunks import chunks
from blackjack_env._util.seeds import derive_seed
from blackjack_env._util.types import Array, Record
from blackjack_env.engine.dealing import cut_card_reached
from blackjack_env.engine.jit import inline, signed, threaded_kernel
from blackjack_env.engine.playbook import SITUATIONS
from blackjack_env.engine.records import LONGEST_ROUND, from_bytes, layout
from blackjack_env.envs.batch import Batch
from blackjack_env.envs.kernels import Kernels, is_legal
from blackjack_env.game.rules import MAX_HANDS
from blackjack_env.game.terms import BETTING, DEALER
from blackjack_env.policies.compiled import ASK, by_playbooks
from blackjack_env.policies.policy import Policy
from blackjack_env.policies.runners import Runner, runner_for
from blackjack_env.scoring.luck import LUCK_KEY, luck_key, luck_of
from blackjack_env.scoring.ratios import add_shoe, ratio

# The totals of a shoe start with these; a ledger adds its own. Place 0 holds 1, which counts the shoes.
WON, ROUNDS, LUCK = 1, 2, 3  # WON is without the luck
_CHUNK = 2**18  # rounds
_UNCANNY = 7  # standard errors of luck


class Ledger:
    """What is recorded of one kind of game: a log for each table, sums of floats over all of them, and samples.

    ``note(game, log, aids, sums, samples, action)`` comes before each step, and ``close(game, log, aids, sums, luck)``
    after each round, with its luck in bets; it adds to the totals. ``aids`` holds whatever those need to read.
    """

    def __init__(
        self,
        note: Callable[..., None],
        close: Callable[..., None],
        totals: int,
        *,
        log: dict[str, Any],
        aids: dict[str, Any],
        sums: dict[str, Any],
        sample: np.dtype[Any],
    ) -> None:
        self.note, self.close, self.sample = note, close, sample
        self.log = layout(
            shoes_left="i8",
            tag="i8",  # random, and different for each table
            totals=("f8", totals),
            unseen=("f8", 11),  # before the round
            results=("f8", MAX_HANDS),
            made="i8",
            moves=("u1", LONGEST_ROUND),
            **log,
        )
        self.aids = layout(key=LUCK_KEY, others=("u1", SITUATIONS), **aids)
        self.sums = layout(moments=("f8", (totals, totals)), decisions="f8", illegal="f8", sampled="f8", **sums)


@cache
def _player(steps: Kernels, ledger: Ledger, choose: Callable[[Record, Record], int]) -> Callable[..., None]:
    begin, play, note, close = steps.begin, steps.play, ledger.note, ledger.close

    def play_on(games: Array, setup: Array, logs: Array, records: tuple[Array, ...], actions: Array) -> None:
        """At each table make the given actions, and then those that ``choose`` knows."""
        all_aids, parameters, all_sums, samples = records
        aids, sums = all_aids[0], all_sums[0]
        for row in range(len(games)):
            game, log, place = games[row], logs[row], 0
            table = game.table
            while True:
                if not game.in_play:
                    begin(game, setup)
                action = actions[row, place] if place < actions.shape[1] else ASK
                if action == ASK and log.shoes_left:
                    action = choose(parameters[0], game)
                if action == ASK:
                    break
                place, move = place + 1, action if is_legal(game, action) else game.passive
                if log.shoes_left:
                    _note_move(log, sums, table, move, is_legal(game, action))
                    note(game, log, aids, sums, samples, action)
                play(game, setup, move, log.results)
                if log.shoes_left and table.phase == BETTING:
                    if not log.totals[ROUNDS]:
                        fill(log.unseen, aids.key.full)
                    luck = luck_of(aids.key, log.unseen, table, signed(game.seat), log.moves, log.made, aids.others)
                    log.made = 0
                    log.totals[ROUNDS] += 1
                    close(game, log, aids, sums, luck)
                    if cut_card_reached(table.shoe):
                        _close_shoe(log, sums)

    return threaded_kernel(play_on)


@inline
def fill(counts: Array, source: Array) -> None:
    for points in range(11):
        counts[points] = source[points]


@inline
def _note_move(log: Record, sums: Record, table: Record, move: int, legal: bool) -> None:
    if table.phase != DEALER:
        sums.decisions += 1
        sums.illegal += not legal
    if table.phase < DEALER:
        log.moves[log.made] = move
        log.made += 1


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
        sample_rate: The share of rounds, at most, of which the ledger keeps samples.
        most_rounds: Roughly what it plays in some seconds.
    """

    def __init__(self, policy: Policy, ledger: Ledger, plan: Plan, rounds: int) -> None:
        """``rounds`` is about how many the first call of ``play`` will ask for."""
        self.policy, self.game, self.ledger, self.plan = policy, policy.game, ledger, plan
        self.known = policy.compiled or by_playbooks()
        tables = int(np.clip(rounds // self.game.rounds_in_a_shoe // 16, 1, 2048))
        self.runner = None if policy.compiled else runner_for(policy, tables)
        self.most_rounds = self.runner.most_rounds if self.runner else 5 * 10**7
        self._aids, self._sums = np.zeros(1, ledger.aids), np.zeros(1, ledger.sums)
        self._aids["key"] = luck_key(self.game.rules, self.game.seats)
        self.samples: list[Array] = []
        self.sample_rate = 0.0

    @property
    def aids(self) -> Record:
        return self._aids[0]

    @property
    def sums(self) -> Record:
        return self._sums[0]

    @property
    def shoes(self) -> int:
        return int(self.sums["moments"][0, 0])

    @property
    def rounds(self) -> int:
        return int(self.sums["moments"][0, ROUNDS])

    def play(self, rounds: int, seed: int) -> None:
        """Add about that many rounds to the sums."""
        length = self.game.rounds_in_a_shoe
        shoes = max(rounds // length, 1)
        self.plan.update(total=self.shoes + shoes)
        if self.runner:
            self._ask(self.runner, shoes, seed)
        else:
            for tables in chunks(self._play_compiled, shoes, seed, self.plan.workers, _CHUNK // length):
                self._sums.view(float)[:] += tables.sums.view(float)
                self.samples += tables.samples
                self.plan.update(completed=self.shoes)
        luck, error = ratio(self.sums["moments"], LUCK, ROUNDS)
        if abs(luck) > _UNCANNY * error + 1e-9:
            raise ValueError(
                f"the policy's luck is {abs(luck) / error:.0f} standard errors from zero, so it sees cards that are "
                "hidden, as a planner does on a deep copy: plan on env.clone()"
            )

    def play_until(self, error: Callable[[], float], goal: float, first: int) -> None:
        """Play the rounds that were asked for; or else ``first``, and more until ``error()`` is small enough."""
        most = self.plan.rounds or self.most_rounds
        more, played = self.plan.rounds or first, 0
        for block in itertools.count(2):
            self.play(more, derive_seed(self.plan.seed, block))
            played += more
            if (excess := error() / goal) <= 1 or played >= most:
                return
            more = int(min(1.05 * played * excess**2, most)) - played

    def _play_compiled(self, seed: int, shoes: int) -> _Tables:
        return _Tables(self, [seed], shoes, np.zeros(1, self.ledger.sums))

    def _ask(self, runner: Runner, shoes: int, seed: int) -> None:
        seeds = list(range(seed, seed + runner.tables))
        tables = _Tables(self, seeds, math.ceil(shoes / runner.tables), self._sums)
        runner.start(seeds)
        while tables.logs["shoes_left"].any():
            tables.play_on(runner.actions(tables.batch))
            runner.check(tables.batch)
            self.plan.update(completed=self.shoes)
        self.samples += tables.samples


class _Tables:
    """One for each seed, played at once as far as the actions are known."""

    def __init__(self, recording: Recording, seeds: list[int], shoes: int, sums: Array) -> None:
        game, ledger, (choose, parameters) = recording.game, recording.ledger, recording.known
        self.batch, self.logs, self.sums = Batch(game, len(seeds)), np.zeros(len(seeds), ledger.log), sums
        self.batch.seed(seeds)
        self.logs["shoes_left"] = shoes
        self.logs["tag"] = np.random.default_rng(seeds[0]).integers(2**62, size=len(seeds))
        self.samples: list[Array] = []
        # A round averages under four decisions, however it is played, and a policy that is asked makes few at once.
        room = 2**14 + (0 if recording.runner else int(8 * recording.sample_rate * shoes * game.rounds_in_a_shoe))
        # Threads write to these, so each has its own.
        scratch = (from_bytes(each.tobytes(), each.dtype) for each in (recording.aids, parameters))
        self._records = *scratch, sums, np.empty(room, ledger.sample)
        self._play_on = _player(game.kernels, ledger, choose)
        self.play_on(np.zeros((len(seeds), 0), np.int64))

    def play_on(self, actions: Array) -> None:
        self._play_on(self.batch.games, self.batch.game.setup, self.logs, self._records, actions)
        if sampled := int(self.sums["sampled"][0]):
            assert sampled < len(self._records[-1]), "the samples have run out of room"
            self.samples.append(self._records[-1][:sampled].copy())
            self.sums["sampled"] = 0
