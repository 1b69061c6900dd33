"""A seat at the table in the terminal, for a person or for a policy to be watched."""

import sys
import time
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from typing import Any

import click
import numpy as np

from blackjack_env import Action, IllegalAction, Phase, Shoe, Table
from blackjack_env.kit.basics import MOVES, check_seed, plural
from blackjack_env.kit.games import Game, Policy, TableEnv, TableView, as_text, ask, solution_of

Say = Callable[[str], None]
_KEYS = dict(zip("shdpri", Action, strict=True))
_PROMPTS = dict(zip(Action, ["[s]tand", "[h]it", "[d]ouble", "s[p]lit", "su[r]render", "[i]nsure"], strict=True))
_OFFERS = {Phase.INSURANCE: Action.INSURE, Phase.SURRENDER: Action.SURRENDER}
_FREE = 1e-12


def _values(view: TableView, legal: Sequence[Action]) -> dict[Action, float]:
    """Each legal move's value, best first, as if the shoe were full but for this hand and the upcard."""
    assert view.turn is not None
    hand = view.seats[view.turn[0]].hands[view.turn[1]]
    values = solution_of(view.rules).action_values(hand, view.dealer.cards[0], view.phase)
    return {move: values[move] for move in sorted(legal, key=lambda move: -values[move])}


def _verdict(values: dict[Action, float], move: Action) -> tuple[float, str]:
    best = next(iter(values))
    cost = values[best] - values[move]
    return (cost, f"{best} was better, by {cost:.2%} of the bet") if cost > _FREE else (0.0, "the best move")


class Person:
    """A person in a seat."""

    def __init__(self, game: Game, chips: int, seed: int | None, cards: str | None, say: Say, *, hints: bool) -> None:
        self._table = Table(game.rules, Shoe.stacked(cards or "", game.rules.decks, game.penetration, seed))
        self._player = self._table.join("Player", chips)
        self._say, self._hints, self._bet = say, hints, min(10, chips)
        self._summary = {"rounds": 0, "won": 0, "decisions": 0, "mistakes": 0, "cost_of_mistakes": 0.0}

    def play(self, rounds: int | None) -> dict[str, Any]:
        table, player, summary = self._table, self._player, self._summary
        self._say(f"{table.rules}. Type ? for a hint and q to leave.")
        try:
            while player.balance and summary["rounds"] != rounds:
                before = player.balance
                self._take_bet()
                table.deal()
                while table.phase != Phase.BETTING:
                    self._take_move()
                summary["rounds"] += 1
                summary["won"] += player.balance - before
                self._say(f"\n{table}\n  {player.balance - before:+} chips")
        except click.Abort:
            self._say("")
        rounds_played, mistakes, decisions = (
            plural(int(summary[f"{noun}s"]), noun) for noun in ("round", "mistake", "decision")
        )
        cost = summary["cost_of_mistakes"]
        self._say(
            f"{summary['won']:+} chips in {rounds_played}. {mistakes} in {decisions} cost {cost:.2f} chips on average."
        )
        return summary

    def _ask(self, question: str, default: str | None = None) -> str:
        answer = str(click.prompt(question, default=default, err=True)).strip().lower()
        if answer in ("q", "quit"):
            raise click.Abort
        return answer

    def _take_bet(self) -> None:
        while not self._player.bet:
            answer = self._ask(
                f"\nYou have {self._player.balance} chips. Bet", str(min(self._bet, self._player.balance))
            )
            try:
                self._table.place_bet(self._player, int(answer) if answer.isdecimal() else answer)  # type: ignore[arg-type]
            except IllegalAction as refusal:
                self._say(str(refusal))
        self._bet = self._player.bet

    def _take_move(self) -> None:
        table = self._table
        values = _values(table.view, table.legal_actions)
        hint = "  Hint: " + ", ".join(f"{move} {value:+.1%}" for move, value in values.items())
        self._say(f"\n{table}\n{hint}" if self._hints else f"\n{table}")
        while True:
            answer = self._ask(", ".join(_PROMPTS[move] for move in table.legal_actions))
            move = _KEYS.get(answer, Action.__members__.get(answer.upper()))
            if table.phase != Phase.PLAYING and answer in ("y", "yes", "n", "no"):
                move = Action.STAND if answer.startswith("n") else _OFFERS[table.phase]
            if move is None:
                self._say(hint if answer in ("?", "hint") else f"{answer!r} is not a move. Type its letter, ? or q.")
                continue
            try:
                table.act(self._player, move)
                break
            except IllegalAction as refusal:
                self._say(str(refusal))
        cost, words = _verdict(values, move)
        self._say(f"  You {move}: {words}.")
        self._summary["decisions"] += 1
        self._summary["mistakes"] += cost > 0
        self._summary["cost_of_mistakes"] += cost * self._bet


class _Narrated(TableEnv):
    """It tells of each action that reaches it, which a wrapper may have changed. Its clones tell nobody."""

    say: Say | None
    delay: float
    won, rounds = 0.0, 0

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        view, mask = self.view, self.action_masks()
        outcome = super().step(action)
        if self.say is None:
            return outcome
        if not mask[int(action)]:
            self.say(f"\n{as_text(view)}\n  It tries {self.game.action_names[int(action)]}, which is not legal.")
        elif view.phase == Phase.BETTING:
            self.say(f"\nIt plays {self.game.action_names[int(action)]}.")
        elif view.turn is not None:
            move, values = Action(int(action)), _values(view, [Action(move) for move in np.flatnonzero(mask).tolist()])
            # A counter rightly departs from the values of a full shoe.
            verdict = "" if self.game.actions > MOVES else f": {_verdict(values, move)[1]}"
            self.say(f"\n{as_text(view)}\n  It plays {move}{verdict}.")
        time.sleep(self.delay if sys.stdout.isatty() else 0)
        if self.view.phase == Phase.BETTING:
            self.won, self.rounds = self.won + outcome[1], self.rounds + 1
            self.say(
                f"\n{as_text(self.view)}\n  {outcome[1]:+g}, and {self.won:+g} after {plural(self.rounds, 'round')}"
            )
        return outcome

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"say": None}


def watch(policy: Policy, rounds: int, seed: int | None, cards: str | None, delay: float, say: Say) -> dict[str, Any]:
    table = _Narrated.of(policy.game)
    table.say, table.delay = say, delay
    env = policy.wrap(table)
    observation, ended = env.reset(seed=seed, options={"cards": cards})[0], True
    with policy.seeded(check_seed(seed) % 2**63):
        while table.rounds < rounds:
            with redirect_stdout(sys.stderr):
                (action,) = ask(policy, [env], [observation], [ended])
            observation, _, ended, truncated, _ = env.step(action)
            if ended or truncated:
                observation = env.reset()[0]
    return {"rounds": table.rounds, "won": table.won}
