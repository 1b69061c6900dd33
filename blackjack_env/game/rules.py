"""The house rules."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from blackjack_env._util.checks import one_of, switch, whole
from blackjack_env._util.words import did_you_mean
from blackjack_env.game.terms import Outcome

MAX_DECKS = 16
MAX_HANDS = 4
MAX_SEATS = 7
_MAX_PAYS = 100
_MAX_DENOMINATOR = 10**6


@dataclass(frozen=True)
class DealerRule:
    """The lowest hard and soft totals that the dealer stands on, each from 15 to 19."""

    hard: int = 17
    soft: int = 17

    def __post_init__(self) -> None:
        for name in ("hard", "soft"):
            object.__setattr__(self, name, whole(f"the dealer's {name} total", getattr(self, name), 15, 19))

    def __str__(self) -> str:
        return f"dealer stands on hard {self.hard} and soft {self.soft}"


_DEALERS = {"S17": DealerRule(17, 17), "H17": DealerRule(17, 18)}


def _rule(default: Any, meaning: str, words: tuple[str, ...] = ()) -> Any:
    """The commands make their flags from these."""
    return field(default=default, metadata={"meaning": meaning, "words": words})


@dataclass(frozen=True)
class Rules:
    """The house rules, checked when they are made. Two spellings of one game compare equal."""

    decks: int | None = _rule(6, "1 to 16, or infinite (None).")
    dealer: str | DealerRule = _rule("S17", "S17, H17, or the lowest hard and soft totals stood on, as 17/18.")
    blackjack_pays: str | Fraction | float = _rule("3:2", "A ratio, such as 6:5 or 1.2.")
    double_on: str = _rule("any", "The hard totals that may double.", ("any", "9-11", "10-11", "none"))
    double_after_split: bool = _rule(True, "Whether a split hand may double. Split aces never do.")
    max_hands: int = _rule(4, "The most hands that a seat may split into, 1 to 4.")
    resplit_aces: bool = _rule(False, "Whether split aces may be split again.")
    hit_split_aces: bool = _rule(False, "Whether split aces may take more than one card each.")
    surrender: str = _rule("none", "Late comes after the peek, and early before it.", ("none", "late", "early"))
    insurance: bool = _rule(False, "Whether it is offered on an ace. Counting turns it on.")
    peek: bool = _rule(True, "Whether the dealer checks a hole card for a natural. Without, it is the European game.")
    hit_21: bool = _rule(False, "Whether a 21, even a natural, may be hit, as in the textbook game.")
    natural_beats_21: str = _rule(
        "both", "Whose natural beats a drawn 21, in the textbook game.", ("both", "player", "neither")
    )

    def __post_init__(self) -> None:
        pays = _read_ratio(self.blackjack_pays)
        vars(self).update(
            decks=check_decks(self.decks),
            dealer=_read_dealer(self.dealer),
            blackjack_pays=f"{pays.numerator}:{pays.denominator}",
            max_hands=whole("max_hands", self.max_hands, 1, MAX_HANDS),
        )
        for rule in fields(self):
            value = getattr(self, rule.name)
            if rule.type is bool:
                vars(self)[rule.name] = switch(rule.name, value)
            elif rule.metadata["words"]:
                vars(self)[rule.name] = one_of(rule.name, value, rule.metadata["words"])
        if self.surrender == "late" and not self.peek:
            raise ValueError("late surrender follows the peek: with peek=False, surrender is 'none' or 'early'")
        has_more = self.peek or self.insurance or self.max_hands > 1 or {self.double_on, self.surrender} != {"none"}
        if has_more and (self.hit_21 or self.natural_beats_21 != "both"):
            raise ValueError(
                "hit_21 and natural_beats_21 are for games of hit and stand with no peek: start from Rules.textbook()"
            )

    @classmethod
    def textbook(cls, *, sab: bool = True, natural: bool = False) -> Rules:
        """Sutton and Barto's game, with the two arguments of Gymnasium's Blackjack-v1.

        With ``sab``, the player's natural beats a drawn 21. Without it, ``natural`` pays 3:2 on a natural that wins.
        """
        sab, natural = switch("sab", sab), switch("natural", natural)
        pays, beats = "3:2" if natural and not sab else "1:1", "player" if sab else "neither"
        return cls(
            None, blackjack_pays=pays, double_on="none", max_hands=1, peek=False, hit_21=True, natural_beats_21=beats
        )

    @classmethod
    def of(cls, rules: RulesLike = None, /, **changes: Any) -> Rules:
        """Rules from ``Rules``, a dict or nothing, with some fields changed. A misspelt field is refused."""
        if isinstance(rules, Mapping):
            return cls.of(None, **{**rules, **changes})
        if rules is not None and not isinstance(rules, Rules):
            raise ValueError(f"rules must be a Rules or a dict of its fields, not {rules!r}")
        for name in changes:
            if name not in RULE_NAMES:
                raise ValueError(
                    f"unknown rule {name!r}{did_you_mean(name, RULE_NAMES)}; the rules are {', '.join(RULE_NAMES)}"
                )
        if rules is None:
            return cls(**changes)
        return replace(rules, **changes) if changes else rules

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain JSON values, which ``Rules.of`` reads back."""
        return asdict(self)

    @property
    def dealer_rule(self) -> DealerRule:
        return _DEALERS[self.dealer] if isinstance(self.dealer, str) else self.dealer

    @cached_property
    def payouts(self) -> dict[Outcome, Fraction]:
        """What each outcome wins for each unit staked."""
        return {
            Outcome.PENDING: Fraction(0),
            Outcome.LOSE: Fraction(-1),
            Outcome.PUSH: Fraction(0),
            Outcome.WIN: Fraction(1),
            Outcome.BLACKJACK: _read_ratio(self.blackjack_pays),
            Outcome.BUST: Fraction(-1),
            Outcome.SURRENDER: Fraction(-1, 2),
        }

    def __str__(self) -> str:
        splits = self.max_hands > 1
        doubles = self.double_on != "none"
        parts = [
            "infinite deck" if self.decks is None else f"{self.decks} deck{'s' * (self.decks > 1)}",
            str(self.dealer),
            f"pays {self.blackjack_pays}",
            f"double {self.double_on}" if doubles else "no doubling",
            splits and doubles and ("DAS" if self.double_after_split else "no DAS"),
            f"{self.max_hands} hands" if splits else "no splitting",
            splits and self.resplit_aces and "resplit aces",
            splits and self.hit_split_aces and "hit split aces",
            self.surrender != "none" and f"{self.surrender} surrender",
            self.insurance and "insurance",
            not self.peek and "no hole card",
            self.hit_21 and "21 may be hit",
            {"player": "only the player's natural beats 21", "neither": "no natural beats 21"}.get(
                self.natural_beats_21
            ),
        ]
        return ", ".join(part for part in parts if part)


RulesLike = Rules | Mapping[str, Any] | None
RULE_NAMES = tuple(rule.name for rule in fields(Rules))


def check_decks(decks: object) -> int | None:
    return None if decks is None else whole("decks (None for an infinite deck)", decks, 1, MAX_DECKS)


def _read_dealer(dealer: object) -> str | DealerRule:
    if totals := re.fullmatch(r"(\d+)\s*[/,]\s*(\d+)", str(dealer)):
        dealer = DealerRule(*map(int, totals.groups()))
    if isinstance(dealer, Mapping) and set(dealer) <= {"hard", "soft"}:  # as a saved spec brings it back
        dealer = DealerRule(**dealer)
    if isinstance(dealer, DealerRule):
        return next((name for name, rule in _DEALERS.items() if rule == dealer), dealer)
    return one_of("dealer, unless it is a DealerRule(hard, soft),", dealer, _DEALERS)


def _read_ratio(pays: object) -> Fraction:
    match = re.fullmatch(r"(\d*\.?\d+)(?:\s*(?::|/|to)\s*(\d*\.?\d+))?", str(pays).strip())
    if match and (stake := Fraction(match[2] or 1)):
        # A float such as 4 / 3 means the simple ratio beside it.
        ratio = (Fraction(match[1]) / stake).limit_denominator(_MAX_DENOMINATOR)
        if 0 < ratio <= _MAX_PAYS:
            return ratio
    raise ValueError(
        f"blackjack_pays must be a ratio above 0 and up to {_MAX_PAYS}:1, such as '3:2', '6:5' or 1.2, not {pays!r}"
    )
