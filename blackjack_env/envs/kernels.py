"""The compiled entry points of an environment, for one table and for many.

A game supplies four steps, each over its own record, which has the fields of ``GAME_FIELDS``:

- ``prepare(game)`` readies the shoe for an episode. A second call changes nothing, so cards can be stacked between.
- ``start(game, setup)`` runs to the first decision.
- ``play(game, setup, action, results)`` makes a legal move, runs to the next decision and returns the reward.
- ``observe(game, observation)`` fills in every field.

``setup`` is whatever array all the game's tables share.
"""

from collections.abc import Callable

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.dealing import seed_shoe
from blackjack_env.engine.jit import inline, keep_apart, kernel, prefetch, routine
from blackjack_env.engine.records import TABLE
from blackjack_env.engine.settlement import hand_result
from blackjack_env.engine.unseen import stack
from blackjack_env.game.terms import MOVES

GAME_FIELDS = {
    "in_play": "?",  # an episode has started and not ended
    "seat": "u1",  # the agent's
    "passive": "u1",  # what an illegal action plays
    "hits": "u1",  # to be made before the next episode's first observation, for a chosen start
    "steps": "u8",  # taken since the record was seeded
    "began": "u8",  # `steps` as the episode began
    "limit": "u8",  # the steps after which an episode is cut short
    "table": TABLE,
}

NO_LIMIT = 2**62
_AHEAD = 4  # tables
_LINE, _FIRST_SEAT_ENDS, _SIX_DECKS_END = 64, 256, 384  # bytes: a cache line, and how far into a game and a shoe

# When a table whose episode is over starts the next: as Gymnasium's three modes.
NEXT_STEP, SAME_STEP, ON_RESET = range(3)
# Why a step was not taken.
TAKEN, NEEDS_RESET, OUT_OF_SPACE, REFUSED = range(4)


@inline
def is_legal(game: Record, action: int) -> bool:
    return bool(game.table.legal >> action & 1)


@inline
def report_hands(table: Record, seat: Record, bet: float, results: Array) -> None:
    results[0] = bet * hand_result(table, seat.hand[0])
    if seat.split:
        for place in range(1, seat.hands):
            results[place] = bet * hand_result(table, seat.hand[place])


@inline
def _fill_mask(game: Record, mask: Array) -> None:
    legal = game.table.legal
    if len(mask) == MOVES:  # a fixed count unrolls
        for action in range(MOVES):
            mask[action] = legal >> action & 1
    else:
        for action in range(len(mask)):
            mask[action] = legal >> action & 1


@inline
def _fetch(game: Record) -> None:
    """Many tables do not fit in the processor's nearest caches, so each is sent for a little before its turn."""
    for line in range(0, _FIRST_SEAT_ENDS, _LINE):
        prefetch(game, line)
    for line in range(0, _SIX_DECKS_END, _LINE):
        prefetch(game.table.shoe, line)


@inline
def _is_cut_short(game: Record) -> bool:
    return bool(game.steps - game.began >= game.limit)


@inline
def _objection(game: Record, action: int, actions: int, strict: bool) -> int:
    if not 0 <= action < actions:
        return OUT_OF_SPACE
    if not game.in_play or _is_cut_short(game):
        return NEEDS_RESET
    return REFUSED if strict and not is_legal(game, action) else TAKEN


class Kernels:
    """Each is compiled when it is first called. Outputs go into arrays that the caller makes.

    ``begin`` and ``play`` are steps for other kernels, such as those of learners and of scoring.
    """

    def __init__(
        self,
        prepare: Callable[[Record], None],
        start: Callable[[Record, Array], None],
        play: Callable[[Record, Array, int, Array], float],
        observe: Callable[[Record, Array], None],
    ) -> None:
        @inline
        def begin(game: Record, setup: Array) -> None:
            prepare(game)
            game.in_play, game.began = True, game.steps
            start(game, setup)

        @inline
        def show(game: Record, observation: Array, mask: Array) -> None:
            observe(game, observation)
            _fill_mask(game, mask)

        @routine
        def show_last(game: Record, observation: Array, mask: Array) -> None:
            keep_apart()
            show(game, observation, mask)

        def seed(games: Array, chosen: Array, words: Array) -> None:
            for row in range(len(chosen)):
                seed_shoe(games[chosen[row]].table.shoe, words[row])

        def arrange(games: Array, wanted: Array, hits: int, left: Array) -> int:
            prepare(games[0])
            games[0].hits = hits
            return stack(games[0].table.shoe, wanted, left)

        def look(games: Array, observations: Array, masks: Array) -> None:
            for row in range(len(games)):
                show(games[row], observations[row], masks[row])

        def reset_one(games: Array, setup: Array, observation: Array, mask: Array) -> None:
            begin(games[0], setup)
            show(games[0], observation, mask)

        def step_one(
            games: Array, setup: Array, action: int, strict: bool, observation: Array, mask: Array, results: Array
        ) -> tuple[int, float, bool, bool]:
            game = games[0]
            objection = _objection(game, action, len(mask), strict)
            if objection:
                return objection, 0.0, False, False
            legal = is_legal(game, action)
            reward = play(game, setup, action if legal else game.passive, results)
            show(game, observation, mask)
            return TAKEN, reward, not game.in_play, not legal

        def reset_many(games: Array, setup: Array, chosen: Array) -> None:
            for place, row in enumerate(chosen):
                _fetch(games[chosen[min(place + _AHEAD, len(chosen) - 1)]])
                begin(games[row], setup)

        def step_many(
            games: Array, setup: Array, actions: Array, strict: bool, restart: int, step: tuple[Array, ...]
        ) -> tuple[int, int]:
            """``step`` holds the arrays of a ``Step``. An objection comes with its row."""
            observations, masks, results, rewards, ended, truncated, illegal, last_observations, last_masks = step
            count = masks.shape[1]
            for row in range(len(games)):  # every table is checked before any is changed
                if strict or restart == ON_RESET or not 0 <= actions[row] < count:
                    objection = _objection(games[row], actions[row], count, strict)
                    if objection and not (restart == NEXT_STEP and objection == NEEDS_RESET):
                        return objection, row
            for row in range(len(games)):
                game = games[row]
                _fetch(games[min(row + _AHEAD, len(games) - 1)])
                is_due = (not game.in_play) | _is_cut_short(game)
                if not is_due:
                    legal = is_legal(game, actions[row])
                    rewards[row] = play(game, setup, actions[row] if legal else game.passive, results[row])
                    ended[row], truncated[row], illegal[row] = not game.in_play, _is_cut_short(game), not legal
                    if restart == SAME_STEP and ended[row] | truncated[row]:
                        show_last(game, last_observations[row], last_masks[row])
                        is_due = True
                if is_due:
                    begin(game, setup)
                show(game, observations[row], masks[row])
            return TAKEN, 0

        self.begin, self.play = begin, play
        self.seed, self.arrange, self.look = kernel(seed), kernel(arrange), kernel(look)
        self.reset_one, self.step_one = kernel(reset_one), kernel(step_one)
        self.reset_many, self.step_many = kernel(reset_many), kernel(step_many)
