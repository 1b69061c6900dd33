"""``Blackjack-Textbook-v0``: Sutton and Barto's game, in place of Gymnasium's Blackjack-v1."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.jit import inline, keep_apart, routine
from blackjack_env.engine.observation import FIELD_SIZES, Observation
from blackjack_env.engine.round import act, deal
from blackjack_env.engine.unseen import wanted_cards
from blackjack_env.envs.full import FullGame, play, prepare
from blackjack_env.envs.game import Game, Options
from blackjack_env.envs.kernels import Kernels
from blackjack_env.envs.single import TableEnv
from blackjack_env.envs.textbook_model import NATURAL_MARK, STARTS, Model, State, initial_states, transitions, written
from blackjack_env.envs.vector import TableVectorEnv
from blackjack_env.game.ids import FULL, TEXTBOOK
from blackjack_env.game.rules import Rules, RulesLike
from blackjack_env.game.terms import HIT
from blackjack_env.game.totals import SOFT, TOTAL


@inline
def start(game: Record, _setup: Array) -> None:
    deal(game.table, 1)
    if game.hits:
        _hit_to_start(game)


@routine
def _hit_to_start(game: Record) -> None:
    keep_apart()
    act(game.table, 1, HIT)
    game.hits = 0


@inline
def observe(game: Record, observation: Array) -> None:
    state = game.table.seat[0].hand[0].state
    observation[0], observation[1], observation[2] = state & TOTAL, game.table.upcard, state >= SOFT


class TextbookGame(Game):
    id = TEXTBOOK
    scorer, regret_label = FullGame.scorer, FullGame.regret_label
    usual_rounds, record = FullGame.usual_rounds, FullGame.record
    kernels = Kernels(prepare, start, play, observe)
    dtype = np.dtype(np.int64)
    fields = Observation._fields[:3]
    ending_weights = (22, 2, 1)
    reset_options = ("cards", "state")
    gives_infos, has_few_states = False, True
    actions = 2

    def __init__(
        self,
        rules: RulesLike = None,
        penetration: float = 0.0,
        on_illegal: str = "stand",
        encoding: str = "fields",
        *,
        sab: bool | None = None,
        natural: bool | None = None,
        **changes: Any,
    ) -> None:
        usual = Rules.textbook(sab=True if sab is None else sab, natural=False if natural is None else natural)
        if rules is None or isinstance(rules, Mapping):
            rules = usual.to_dict() | dict(rules or {})
        if (sab, natural) != (None, None):
            changes |= {"natural_beats_21": usual.natural_beats_21, "blackjack_pays": usual.blackjack_pays}
        super().__init__(self.rules_from(rules, changes), penetration, on_illegal, encoding)
        if not self.rules.hit_21:
            raise ValueError(f"the rules of {self.id} start from Rules.textbook(), and {FULL} plays {self.rules}")

    def bounds(self) -> tuple[Array, Array]:
        return np.zeros(3, self.dtype), np.array(FIELD_SIZES[:3], self.dtype) - 1

    def observation_space(self) -> spaces.Space[Any]:
        return self.array_space() if self.one_hot else spaces.Tuple([spaces.Discrete(size) for size in self.levels])

    def presented(self, observations: Array) -> Any:
        return self.encoded(observations) if self.one_hot else tuple(observations.T.copy())

    def each_of(self, observations: Array) -> Iterable[Any]:
        return super().each_of(observations) if self.one_hot else map(_as_tuple, observations)

    def presenter(self) -> Callable[[Array], Any] | None:
        return super().presenter() or _as_tuple

    def opening(self, options: Options) -> tuple[Array, int]:
        if "state" not in options:
            return super().opening(options)
        try:
            wanted = _opening(tuple(options["state"]))
        except KeyError, TypeError:
            raise ValueError(
                f"a state is (total, upcard, usable ace): 4 to 21, or 12 to 21 with one, against 1 to 10; or "
                f"(21, upcard, 1, {NATURAL_MARK!r}). It is not {options['state']!r}"
            ) from None
        return np.vstack([wanted, wanted_cards(options["cards"])]) if "cards" in options else wanted, len(wanted) - 3


def _as_tuple(observation: Array) -> tuple[int, ...]:
    return tuple(observation.tolist())


@cache
def _opening(state: State) -> Array:
    return wanted_cards(written(STARTS[state]))


class TextbookEnv(TableEnv):
    """Gymnasium's Blackjack-v1: an infinite deck, hit or stick, and a 21 that may be hit.

    ## Action space
    ``Discrete(2)``: stick, hit.

    ## Observation space
    A tuple of the player's total, the upcard with the ace as 1, and whether the player has a usable ace.

    ## Rewards
    1 for a win, -1 for a loss and 0 for a draw, on the last step. See ``Rules.textbook`` for naturals.

    ## Starting state
    Two cards, or ``options={"state": (13, 2, 1)}``. With that, ``options["cards"]`` are the next ones drawn.

    ## Episode end
    The player sticks or busts.

    ## Information
    None.

    ## Arguments
    ``sab`` and ``natural``, as for Blackjack-v1; and those of ``Blackjack-Full-v0``, such as ``decks`` and ``dealer``.

    ## Version history
    - v0: the first.
    """

    game_class = TextbookGame

    @cached_property
    def P(self) -> Model:  # noqa: N802
        """``P[state][action]`` lists (probability, next state, reward, terminated), as FrozenLake's does."""
        return transitions(self.game)

    @property
    def player(self) -> list[int]:
        """The cards' points. To choose them, give ``reset`` a state or cards."""
        return [card.points for card in self.view.seats[0].hands[0]]

    @property
    def dealer(self) -> list[int]:
        return [card.points for card in self.view.dealer]

    @property
    def initial_state_distrib(self) -> dict[State, float]:
        """The chance of each state at the start."""
        return initial_states(self.game)


class TextbookVectorEnv(TableVectorEnv):
    game_class = TextbookGame
