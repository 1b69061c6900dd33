"""``Blackjack-Full-v0``: one round an episode."""

from typing import Any

import numpy as np

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.dealing import cut_card_reached, shuffle
from blackjack_env.engine.jit import inline
from blackjack_env.engine.observation import FIELD_SIZES, FIELDS, Observation, observe_seat
from blackjack_env.engine.records import layout
from blackjack_env.engine.round import act, deal
from blackjack_env.engine.settlement import finish, seat_result
from blackjack_env.envs.game import ENDINGS, Game
from blackjack_env.envs.kernels import GAME_FIELDS, Kernels, report_hands
from blackjack_env.envs.single import TableEnv
from blackjack_env.envs.vector import TableVectorEnv
from blackjack_env.game.ids import FULL
from blackjack_env.game.rules import RulesLike
from blackjack_env.game.terms import DEALER


@inline
def prepare(game: Record) -> None:
    if cut_card_reached(game.table.shoe):
        shuffle(game.table.shoe)


@inline
def start(game: Record, _setup: Array) -> None:
    deal(game.table, 1)  # if that leaves no decision, the dealer waits for the forced step


@inline
def play(game: Record, _setup: Array, action: int, results: Array) -> float:
    table = game.table
    game.steps += 1
    if table.phase != DEALER:
        act(table, 1, action)
        if table.phase != DEALER:
            return 0.0
    game.in_play = False
    finish(table, 1)
    report_hands(table, table.seat[0], 1.0, results)
    return seat_result(table, table.seat[0])


@inline
def observe(game: Record, observation: Array) -> None:
    observe_seat(game.table, game.table.seat[0], observation)


class FullGame(Game):
    id = FULL
    scorer = "blackjack_env.scoring.play.estimate:score"
    regret_label = "Regret, % of the bet"
    usual_rounds = 10**6, 10**6
    record = layout(**GAME_FIELDS)
    kernels = Kernels(prepare, start, play, observe)
    dtype = np.dtype(np.int32)
    fields = Observation._fields
    ending_weights = Observation(total=44, upcard=4, soft=2, insured=1, split_rank=ENDINGS)

    def __init__(
        self,
        rules: RulesLike = None,
        penetration: float = 0.0,
        on_illegal: str = "stand",
        encoding: str = "fields",
        **changes: Any,
    ) -> None:
        super().__init__(self.rules_from(rules, changes), penetration, on_illegal, encoding)

    def bounds(self) -> tuple[Array, Array]:
        return np.zeros(FIELDS, self.dtype), np.array(FIELD_SIZES, self.dtype) - 1


class FullEnv(TableEnv):
    """One round of casino blackjack an episode, for a bet of one unit.

    ## Action space
    ``Discrete(6)``: stand (which also declines an offer), hit, double, split, surrender, insure.

    ## Observation space
    ``MultiDiscrete``, with the fields of ``blackjack_env.Observation``. It is the same under all rules.

    ## Rewards
    The round's net result on the last step, and 0 before it.

    ## Starting state
    The cards are dealt. A round that leaves no decision has one forced step, in which only stand is legal.

    ## Episode end
    The round is settled. Episodes are never truncated.

    ## Information
    ``action_mask``, ``illegal_action``, and ``hand_results``: what each of the seat's hands won.

    ## Arguments
    ``rules`` and any field of ``Rules``; ``penetration`` (0 shuffles every round); ``on_illegal``, ``"stand"``
    or ``"raise"``; ``encoding``, ``"fields"`` or ``"one-hot"``; ``render_mode``.

    ## Version history
    - v0: the first.
    """

    game_class = FullGame


class FullVectorEnv(TableVectorEnv):
    game_class = FullGame
