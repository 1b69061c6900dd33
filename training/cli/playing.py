"""A seat at the table in the terminal, for a person or for a policy to be watched."""

import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import click

from blackjack_env import Action, IllegalAction, Phase, Shoe, Table
from blackjack_env.kit.basics import MOVES
from blackjack_env.kit.games import Game, Policy, TableEnv, TableView, as_text, solution_of

Say = Callable[[str], None]
_KEYS = dict(zip("shdpri", Action, strict=True))
_PROMPTS = dict(zip(Action, ["[s]tand", "[h]it", "[d]ouble", "s[p]lit", "su[r]render", "[i]nsure"], strict=True))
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
        self._say(
            f"{summary['won']:+} chips in {summary['rounds']} round(s). {summary['mistakes']} mistake(s) in "
            f"{summary['decisions']} decision(s) cost {summary['cost_of_mistakes']:.2f} chips on average."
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
        self._say(f"\n{table}" + f"\n{hint}" * self._hints)
        while True:
            answer = self._ask(", ".join(_PROMPTS[move] for move in table.legal_actions))
            move = _KEYS.get(answer, Action.__members__.get(answer.upper()))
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


def watch(policy: Policy, rounds: int, seed: int | None, cards: str | None, delay: float, say: Say) -> dict[str, Any]:
    game = policy.game
    env = TableEnv.of(game)
    observation, info = env.reset(seed=seed, options={"cards": cards})
    won, played, ended = 0.0, 0, True
    while played < rounds:
        mask, view = info["action_mask"], env.view
        action = int(policy.act_at([env], [observation], [ended])[0])
        if action >= MOVES:
            say(f"\nIt plays {game.action_names[action]}.")
        elif view.turn is not None:
            values = _values(view, [move for move in Action if mask[move]])
            # A counter rightly departs from the values of a full shoe.
            say(
                f"\n{as_text(view)}\n  It plays {Action(action)}"
                + ("." if game.penetration else f": {_verdict(values, Action(action))[1]}.")
            )
        time.sleep(delay if sys.stdout.isatty() else 0)
        observation, reward, ended, _, info = env.step(action)
        if env.view.phase == Phase.BETTING:
            won, played = won + reward, played + 1
            say(f"\n{as_text(env.view)}\n  {reward:+g}, and {won:+g} after {played} round(s)")
        if ended:
            observation, info = env.reset()
    return {"rounds": played, "won": won}
