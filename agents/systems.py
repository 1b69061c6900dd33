"""The counting systems that have names. It is only data, so that ``--help`` is quick."""

from blackjack_env.kit.basics import HI_LO_TAGS

# Aces first.
TAGS = {
    "hi-lo": tuple(HI_LO_TAGS[1:].tolist()),
    "ko": (-1, 1, 1, 1, 1, 1, 1, 0, 0, -1),
    "zen": (-1, 1, 1, 2, 2, 2, 1, 0, 0, -2),
    "omega-ii": (0, 1, 1, 2, 2, 2, 1, 0, -1, -2),
    "hi-opt-ii": (0, 1, 1, 2, 2, 1, 1, 0, 0, -2),
    "halves": (-1, 0.5, 1, 1, 1.5, 1, 0.5, 0, -0.5, -1),
}
# Don Schlesinger's Illustrious 18, whose last is insurance, and Fab 4: a play, what it replaces, and its cells.
HI_LO_PLAYS: dict[tuple[str, str], list[tuple[str, int | str]]] = {
    ("S", "H"): [("16", 10), ("16", 9), ("15", 10), ("13", 2), ("13", 3), *(("12", upcard) for upcard in range(2, 7))],
    ("P", "S"): [("T,T", 5), ("T,T", 6)],
    ("D", "H"): [("11", "A"), ("10", 10), ("10", "A"), ("9", 2), ("9", 7)],
    ("R", "H"): [("14", 10), ("15", 10), ("15", 9), ("15", "A")],
}
