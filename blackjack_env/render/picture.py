"""A table as a picture, and a window to show it in."""

import os
from functools import lru_cache

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

import numpy as np
import pygame
from numpy.typing import NDArray
from pygame import Surface

from blackjack_env.game.cards import Card
from blackjack_env.game.hand import Hand
from blackjack_env.game.rules import Rules
from blackjack_env.game.terms import Outcome, Phase
from blackjack_env.render.sprites import GOLD, INK, RED, WHITE, Colour, card_sprite, centre, chip_sprite, lettering
from blackjack_env.render.view import TableView

WIDTH, HEIGHT = 880, 560
_MARGIN = 30
_CARD_WIDTH = 84
_HANDS_IN_A_ROW = 10
_SHADE, _PRINT = (10, 48, 32), (176, 214, 184)
_OUTCOME_COLOURS = {Outcome.WIN: (GOLD, INK), Outcome.BLACKJACK: (GOLD, INK), Outcome.PUSH: (WHITE, INK)}
_PROMPTS = {Phase.SURRENDER: "Surrender?", Phase.INSURANCE: "Insurance?"}


def as_pixels(view: TableView) -> NDArray[np.uint8]:
    """The picture as an array of shape (height, width, 3)."""
    data = bytearray(pygame.image.tobytes(_paint(view), "RGB"))
    return np.frombuffer(data, np.uint8).reshape(HEIGHT, WIDTH, 3)


class Window:
    """Shows pictures at a steady rate. If the user closes it, it stays shut and the game goes on."""

    def __init__(self, frames_per_second: int) -> None:
        pygame.display.init()
        pygame.display.set_caption("Blackjack")
        self._is_open, self._clock, self._rate = True, pygame.time.Clock(), frames_per_second
        pygame.display.set_mode((WIDTH, HEIGHT))

    def show(self, view: TableView) -> None:
        screen = pygame.display.get_surface()  # a process has one, which another environment may have closed
        if screen is None or pygame.event.get(pygame.QUIT):
            self.close()
        elif self._is_open:
            pygame.event.clear()
            screen.blit(_paint(view), (0, 0))
            pygame.display.flip()
            self._clock.tick(self._rate)

    def close(self) -> None:
        if self._is_open:
            pygame.display.quit()
        self._is_open = False


@lru_cache(maxsize=4)
def _felt(rules: Rules) -> Surface:
    across, down = np.ogrid[-1 : 1 : WIDTH * 1j, -1 : 1 : HEIGHT * 1j]
    light = 1 - 0.24 * (across**2 + down**2)
    felt = Surface((WIDTH, HEIGHT))
    pygame.surfarray.blit_array(felt, (light[..., None] * (26, 118, 76)).astype(np.uint8))
    pygame.draw.rect(felt, (62, 38, 24), felt.get_rect().inflate(40, 40), 34, border_radius=60)
    pygame.draw.rect(felt, (150, 112, 58), felt.get_rect().inflate(-26, -26), 2, border_radius=27)
    headline = f"BLACKJACK PAYS {str(rules.blackjack_pays).replace(':', ' TO ')}"
    centre(felt, lettering(headline, 34, GOLD), WIDTH / 2, 226)
    small_print = str(rules).replace(f" pays {rules.blackjack_pays},", "").replace(", ", "  ·  ")
    centre(felt, lettering(small_print, min(21, 2400 // len(small_print)), _PRINT), WIDTH / 2, 253)
    return felt


def _paint(view: TableView) -> Surface:
    table = _felt(view.rules).copy()
    if not view.seats:
        _badge(table, "Place your bet", WIDTH / 2, 390, 32, GOLD, INK)
        return table
    hole = [None] * view.hole_is_down
    _fan(table, [*view.dealer.cards, *hole], WIDTH / 2, 40, _CARD_WIDTH, WIDTH / 2, overlap=1.06)
    _badge(table, "Dealer" if hole else f"Dealer: {view.dealer.worth}", WIDTH / 2, 179, 24)
    if view.phase in _PROMPTS:
        _badge(table, _PROMPTS[view.phase], WIDTH - 150, 100, 34, GOLD, INK)

    places = [(number, place) for number, seat in enumerate(view.seats) for place in range(len(seat.hands))]
    rows = 1 if len(places) <= _HANDS_IN_A_ROW else 2
    columns = -(-len(places) // rows)
    room = min((WIDTH - 2 * _MARGIN) / columns, 260)
    scale = min(1 / rows, room / 150)
    for order, (number, place) in enumerate(places):
        row, column = divmod(order, columns)
        seat = view.seats[number]
        box = pygame.Rect(0, 282 + row * 128, room - 6, 248 * scale)
        box.centerx = round(WIDTH / 2 + (column - (columns - 1) / 2) * room)
        if view.turn == (number, place):
            pygame.draw.rect(table, GOLD, box, 3, border_radius=14)
        _draw_hand(table, seat.hands[place], seat.name + ", insured" * (seat.insured and place == 0), box, scale)
    return table


def _draw_hand(table: Surface, hand: Hand, caption: str, box: pygame.Rect, scale: float) -> None:
    x, size = box.centerx, round(24 * max(scale, 0.62))
    _fan(table, list(hand.cards), x, box.top + 12 * scale, round(_CARD_WIDTH * scale), box.width - 14, overlap=0.42)
    _badge(table, hand.worth, x, box.top + 150 * scale, size)
    centre(table, chip_sprite(hand.stake, round(46 * scale)), x, box.top + 192 * scale)
    centre(table, lettering(caption, size - 3, _PRINT), x, box.top + 231 * scale)
    if hand.outcome:
        colours = _OUTCOME_COLOURS.get(hand.outcome, (RED, WHITE))
        _badge(table, hand.outcome.name, x, box.top + 104 * scale, size, *colours)


def _fan(
    table: Surface, cards: list[Card | None], x: float, top: float, width: int, room: float, overlap: float
) -> None:
    gaps = len(cards) - 1
    step = min(width * overlap, (room - width) / max(gaps, 1))
    for place, card in enumerate(cards):
        table.blit(card_sprite(card, width), (round(x - (width + step * gaps) / 2 + step * place), round(top)))


def _badge(
    table: Surface, text: str, x: float, y: float, size: int, back: Colour = _SHADE, ink: Colour = WHITE
) -> None:
    words = lettering(text, size, ink)
    plate = words.get_rect(center=(round(x), round(y))).inflate(size * 0.8, size * 0.4)
    pygame.draw.rect(table, back, plate, border_radius=plate.height // 2)
    centre(table, words, x, y + 1)
