"""What sets one environment apart from another, whichever interface it is used through."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from blackjack_env._util.checks import one_of, share
from blackjack_env._util.signatures import signature_of
from blackjack_env._util.types import Array, Record
from blackjack_env._util.words import did_you_mean
from blackjack_env.engine.jit import direct
from blackjack_env.engine.records import from_bytes
from blackjack_env.engine.round import set_table
from blackjack_env.engine.unseen import stacking_error, wanted_cards
from blackjack_env.envs.encoding import ENCODINGS, OneHot
from blackjack_env.envs.kernels import NEEDS_RESET, NO_LIMIT, OUT_OF_SPACE, Kernels
from blackjack_env.game.cards import DECK_SIZE
from blackjack_env.game.ids import COUNTING, TEXTBOOK
from blackjack_env.game.rules import RULE_NAMES, Rules, RulesLike
from blackjack_env.game.terms import MOVES, STAND, Action, IllegalAction, Phase, actions_in
from blackjack_env.render.view import TableView

Options = Mapping[str, Any]  # of a reset
ENDINGS = 2048  # see `Game.ending_weights`
_CARDS_A_HAND = 2.7
_OTHERS_OPTIONS = ("minari_autoseed", "options")  # what Minari and PettingZoo's tests pass to every reset
_ELSEWHERE = {
    **dict.fromkeys(("sab", "natural"), f"it is a setting of {TEXTBOOK}: add --env {TEXTBOOK}, or that id"),
    **dict.fromkeys(
        ("bets", "observation", "episode", "seats", "seat"),
        f"it is a setting of {COUNTING}: add --env {COUNTING}, or that id",
    ),
    "autoreset_mode": 'with vectorization_mode="sync" or "async", give vector_kwargs={"autoreset_mode": ...}',
    **dict.fromkeys(
        (
            "wrapper_class",
            "wrapper_kwargs",
            "vec_env_cls",
            "vec_env_kwargs",
            "monitor_dir",
            "monitor_kwargs",
            "start_index",
        ),
        "use stable_baselines3.common.env_util.make_vec_env, which makes an environment for each table",
    ),
}


class UnknownArgument(ValueError, TypeError):
    """Also the error that Python would raise, on which TorchRL tries again without its own arguments."""


class Game:
    """A game's settings and kernels. It holds no state of play: that is in the records that it makes.

    A subclass is another game: it inherits neither ``id`` nor ``scorer``.
    """

    id: ClassVar[str]
    scorer: ClassVar[str]  # "module:function"; scoring is built on the games, so it is named and not imported
    regret_label: ClassVar[str]  # of a hundred times the regret
    usual_rounds: ClassVar[tuple[int, int]]  # of a score for ranking: of most policies, and of compiled ones
    record: ClassVar[np.dtype[np.void]]
    kernels: ClassVar[Kernels]
    arrange: Callable[..., Any]
    reset_one: Callable[..., Any]
    step_one: Callable[..., Any]
    step_many: Callable[..., Any]
    dtype: ClassVar[np.dtype[Any]]  # of an observation
    fields: tuple[str, ...]
    # If there are any: an episode's last observation is fixed by its weighted sum, where that is below ENDINGS.
    ending_weights: ClassVar[tuple[int, ...]] = ()
    reset_options: ClassVar[tuple[str, ...]] = ("cards",)
    gives_infos = True
    has_few_states = False  # so few that a pilot meets every one many times
    actions = MOVES
    seats = 1
    bets: tuple[int, ...] = (1,)

    def __init_subclass__(cls) -> None:
        for name in {"id", "scorer"} - set(vars(cls)):
            setattr(cls, name, "")
        # Choosing among types would be a third of a step.
        for name in ("arrange", "reset_one", "step_one", "step_many"):
            direct(cls, name, getattr(cls.kernels, name))

    def __init__(self, rules: Rules, penetration: float, on_illegal: str, encoding: str) -> None:
        self.rules = rules
        self.penetration = share("penetration", penetration)
        self.strict = one_of("on_illegal", on_illegal, ("stand", "raise")) == "raise"
        self.encoding = one_of("encoding", encoding, ENCODINGS)
        self.setup: Array = np.zeros(0, np.uint8)

    @classmethod
    def rules_from(cls, rules: RulesLike, changes: dict[str, Any]) -> Rules:
        """``changes`` are the arguments that the game has no other use for."""
        for name in (name for name in changes if name not in RULE_NAMES):
            own = [each for each in signature_of(cls).parameters if each != "changes"]
            known = f"the rules are {', '.join(RULE_NAMES)}, and the other arguments {', '.join(own)}"
            hint = did_you_mean(name, [*RULE_NAMES, *own])
            raise UnknownArgument(
                f"{cls.id} got an unexpected keyword argument {name!r}{hint}: {_ELSEWHERE.get(name, known)}"
            )
        return Rules.of(rules, **changes)

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments that make this game again."""
        on_illegal = "raise" if self.strict else "stand"
        return {
            "rules": self.rules,
            "penetration": self.penetration,
            "on_illegal": on_illegal,
            "encoding": self.encoding,
        }

    @property
    def rounds_in_a_shoe(self) -> int:
        """Roughly."""
        return 1 + int(self.penetration * (self.rules.decks or 0) * DECK_SIZE / (_CARDS_A_HAND * (self.seats + 1)))

    @property
    def flat_bet(self) -> int:
        """The action of a player who does not count, wherever there is no move to make."""
        return STAND

    def changed(self, **changes: Any) -> Self:
        return type(self)(**self.settings | changes)

    def bounds(self) -> tuple[Array, Array]:
        """The lowest and highest value of each field."""
        raise NotImplementedError

    @property
    def levels(self) -> tuple[int, ...]:
        """How many values each of the first fields takes."""
        return tuple((self.bounds()[1] + 1).tolist())

    @cached_property
    def one_hot(self) -> OneHot | None:
        return OneHot(self.fields, self.levels, *self.bounds()) if self.encoding == "one-hot" else None

    def encoded(self, observations: Array) -> Array:
        """A batch as the interfaces give it."""
        return self.one_hot(observations) if self.one_hot else observations

    def presented(self, observations: Array) -> Any:
        """The same, as Gymnasium's vector interface batches them."""
        return self.encoded(observations)

    def each_of(self, observations: Array) -> Iterable[Any]:
        """A batch as single observations that cannot be changed."""
        encoded = self.encoded(observations)
        encoded.flags.writeable = False
        return encoded

    def presenter(self) -> Callable[[Array], Any] | None:
        """What makes one observation of the plain fields, unless they are given as they are."""
        return self.one_hot and self.one_hot.single

    def observation_space(self) -> spaces.Space[Any]:
        return self.array_space()

    def array_space(self) -> spaces.Space[Any]:
        low, high = self.one_hot.bounds if self.one_hot else self.bounds()
        return (
            spaces.Box(low, high) if low.dtype.kind == "f" else spaces.MultiDiscrete(list(self.levels), self.dtype.type)
        )

    def hands_of(self, observations: Array) -> Array:
        """The fields of ``Observation``, from one observation or a batch."""
        return observations

    def awaits_bet(self, observations: Array) -> Array:
        return np.zeros(len(observations), bool)

    def unseen(self, games: Array) -> Array:
        raise ValueError(f"{self.id} keeps no count of the cards: {COUNTING} does")

    def view(self, game: Record) -> TableView:
        return TableView.of(game["table"], self.rules, ["Player"], [1])

    def blank(self) -> Array:
        """One record, not yet seeded."""
        games = np.zeros(1, self.record)
        games["limit"] = NO_LIMIT
        set_table(games["table"], self.rules, self.penetration, self.seats)
        return games

    def own_options(self, options: object, *others: str) -> Options:
        """Those of a reset's options that arrange the cards. An unknown one is refused."""
        if type(options) is dict and len(options) == 1:  # a chosen start is often in a learner's inner loop
            ((name, value),) = options.items()
            if name in self.reset_options and value is not None:
                return options
        if not isinstance(options, Mapping):
            raise ValueError(f'options is a dict, such as {{"cards": "8 T 8 7"}}, not {options!r}')
        known = [*self.reset_options, *others]
        for name in (name for name in options if name not in known and name not in _OTHERS_OPTIONS):
            hint = did_you_mean(str(name), known)
            raise ValueError(
                f"unknown option {name!r}{hint}: reset takes {', '.join(known)}, and rules are given to make"
            )
        return {name: options[name] for name in self.reset_options if options.get(name) is not None}

    def arranged(self, games: Array, options: Options) -> Array:
        """A copy of one record, ready for an episode that starts as ``own_options`` ask."""
        (wanted, hits), arranged = self.opening(options), from_bytes(games.tobytes(), self.record)
        if refusal := self.arrange(arranged, wanted, hits, np.zeros(DECK_SIZE, np.int64)):
            raise stacking_error(refusal, wanted)
        return arranged

    def opening(self, options: Options) -> tuple[Array, int]:
        """The cards to stack, and how many of them are hit before the first observation."""
        return wanted_cards(options["cards"]), 0

    def error(self, objection: int, game: Record, action: object) -> Exception:
        """What to raise for a step that a kernel would not take."""
        if objection == NEEDS_RESET:
            return ResetNeeded("No episode is in play: call reset() before step().")
        if objection == OUT_OF_SPACE:
            names = ", ".join(f"{number} {name}" for number, name in enumerate(self.action_names))
            return ValueError(f"{action!r} is not an action{self.moment(game)}; the actions are {names}")
        return self.refusal(game, int(action))  # type: ignore[call-overload]

    def moment(self, game: Record) -> str:
        """For a message: the decision at hand, if there is one."""
        if not game["in_play"]:
            return ""
        view = self.view(game)
        if view.phase == Phase.BETTING:
            return " (at a bet)"
        seat, place = view.turn or (int(game["seat"]), 0)
        return f" (on {view.seats[seat].hands[place]} against {view.dealer.cards[0]})"

    def refusal(self, game: Record, action: int) -> IllegalAction:
        return self.view(game).refusal(Action(action), actions_in(int(game["table"]["legal"])))

    @property
    def action_names(self) -> Sequence[str]:
        return [str(action) for action in Action][: self.actions]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and (type(self), self.settings) == (type(other), other.settings)

    def __hash__(self) -> int:
        return hash((type(self), self.rules))

    def __repr__(self) -> str:
        dealt = f"{self.penetration:.0%} dealt" if self.penetration else "shuffled every round"
        return f"{self.id or type(self).__name__}: {self.rules}, {dealt}"
