"""Cards, chips and lettering. Each is drawn large and scaled down, which smooths its edges."""

import math
from functools import lru_cache

import pygame
from pygame import Surface

from blackjack_env.game.cards import Card, Suit

Colour = tuple[int, int, int]
WHITE, INK, RED, GOLD, NAVY = (252, 250, 244), (28, 30, 36), (196, 30, 48), (240, 200, 90), (32, 58, 122)
_WIDTH, _HEIGHT = 280, 392

# Where the pips of each rank sit, from -1 to 1 across and down the card.
_CORNERS = [(-1, -1), (1, -1), (-1, 1), (1, 1)]
_SIX = [*_CORNERS, (-1, 0), (1, 0)]
_EIGHT = [*_CORNERS, *((x, y / 3) for x, y in _CORNERS)]
_PIPS: dict[int, list[tuple[float, float]]] = {
    2: [(0, -1), (0, 1)],
    3: [(0, -1), (0, 0), (0, 1)],
    4: [*_CORNERS],
    5: [*_CORNERS, (0, 0)],
    6: [*_SIX],
    7: [*_SIX, (0, -0.5)],
    8: [*_SIX, (0, -0.5), (0, 0.5)],
    9: [*_EIGHT, (0, 0)],
    10: [*_EIGHT, (0, -2 / 3), (0, 2 / 3)],
}


@lru_cache(maxsize=1024)
def lettering(text: str, size: int, colour: Colour) -> Surface:
    pygame.font.init()  # the user's own code may have shut it down
    return pygame.font.Font(None, size).render(text, True, colour)


def centre(target: Surface, sprite: Surface, x: float, y: float) -> None:
    target.blit(sprite, sprite.get_rect(center=(round(x), round(y))))


def _heart(flip: int) -> list[tuple[float, float]]:
    points = []
    for step in range(120):
        t = step * math.tau / 120
        height = 13 * math.cos(t) - 5 * math.cos(2 * t) - 2 * math.cos(3 * t) - math.cos(4 * t)
        points.append((100 + 88 * math.sin(t) ** 3, (84 - 6.3 * height) if flip > 0 else (96 + 5.4 * height)))
    return points


@lru_cache(maxsize=32)
def _pip(suit: Suit, size: int) -> Surface:
    """Suits are shapes, as the font that pygame brings has no glyphs for them."""
    pip = Surface((200, 200), pygame.SRCALPHA)
    colour = RED if suit.is_red else INK
    pip.fill((*colour, 0))
    if suit == Suit.DIAMONDS:
        pygame.draw.polygon(pip, colour, [(100, 2), (176, 100), (100, 198), (24, 100)])
    elif suit == Suit.CLUBS:
        for x, y, radius in ((100, 50, 44), (50, 118, 44), (150, 118, 44), (100, 104, 24)):
            pygame.draw.circle(pip, colour, (x, y), radius)
    else:
        pygame.draw.polygon(pip, colour, _heart(1 if suit.is_red else -1))
    if not suit.is_red:
        pygame.draw.polygon(pip, colour, [(100, 100), (108, 165), (134, 196), (66, 196), (92, 165)])
    return pygame.transform.smoothscale(pip, (size, size))


@lru_cache(maxsize=512)
def card_sprite(card: Card | None, width: int) -> Surface:
    """A card's face, or for ``None`` its back."""
    sprite = Surface((_WIDTH, _HEIGHT), pygame.SRCALPHA)
    pygame.draw.rect(sprite, WHITE, sprite.get_rect(), border_radius=24)
    pygame.draw.rect(sprite, (120, 124, 128), sprite.get_rect(), 4, border_radius=24)
    if card is None:
        _draw_back(sprite)
    else:
        _draw_face(sprite, card)
    return pygame.transform.smoothscale(sprite, (width, width * _HEIGHT // _WIDTH))


def _draw_back(sprite: Surface) -> None:
    panel = sprite.get_rect().inflate(-36, -36)
    pygame.draw.rect(sprite, NAVY, panel, border_radius=12)
    sprite.set_clip(panel.inflate(-20, -20))
    for x in range(-_HEIGHT, _WIDTH, 36):
        pygame.draw.line(sprite, (110, 140, 205), (x, 0), (x + _HEIGHT, _HEIGHT), 5)
        pygame.draw.line(sprite, (110, 140, 205), (x, _HEIGHT), (x + _HEIGHT, 0), 5)
    sprite.set_clip(None)


def _draw_face(sprite: Surface, card: Card) -> None:
    colour = RED if card.suit.is_red else INK
    x, y = _WIDTH / 2, _HEIGHT / 2
    index = Surface((_WIDTH, _HEIGHT), pygame.SRCALPHA)
    centre(index, lettering(card.label, 84 if card.rank == 10 else 100, colour), 42, 52)
    centre(index, _pip(card.suit, 46), 42, 112)
    sprite.blit(index, (0, 0))
    sprite.blit(pygame.transform.rotate(index, 180), (0, 0))
    if card.rank == 1:
        centre(sprite, _pip(card.suit, 124), x, y)
    elif card.rank > 10:
        frame = pygame.Rect(82, 64, _WIDTH - 164, _HEIGHT - 128)
        pygame.draw.rect(sprite, (250, 236, 196), frame, border_radius=10)
        pygame.draw.rect(sprite, colour, frame, 4, border_radius=10)
        centre(sprite, lettering(card.label, 160, colour), x, y - 42)
        centre(sprite, _pip(card.suit, 72), x, y + 58)
    else:
        pip = _pip(card.suit, 50)
        for across, down in _PIPS[card.rank]:
            centre(sprite, pygame.transform.flip(pip, False, down > 0), x + 37 * across, y + 112 * down)


@lru_cache(maxsize=64)
def chip_sprite(stake: int, width: int) -> Surface:
    sprite = Surface((160, 160), pygame.SRCALPHA)
    pygame.draw.circle(sprite, RED, (80, 80), 79)
    for step in range(8):
        rim = pygame.Vector2(1, 0).rotate(step * 45)
        corners = [rim.rotate(turn) * reach + (80, 80) for turn, reach in ((-9, 78), (9, 78), (9, 60), (-9, 60))]
        pygame.draw.polygon(sprite, WHITE, corners)
    pygame.draw.circle(sprite, WHITE, (80, 80), 52)
    centre(sprite, lettering(str(stake), min(104, 220 // len(str(stake))), INK), 80, 83)
    return pygame.transform.smoothscale(sprite, (width, width))
