"""Checks, files, seeds and the terms of the game. It loads no compiler."""

from blackjack_env._util.checks import one_of
from blackjack_env._util.chunks import chunks, cores
from blackjack_env._util.extras import MissingExtra, lazily, needs_extra
from blackjack_env._util.files import PARTIAL, read_bytes, write_atomically, write_file
from blackjack_env._util.notices import Use, notice, watching
from blackjack_env._util.progress import progress_bar
from blackjack_env._util.seeds import MAX_SEED, check_seed, derive_seed, seed_words
from blackjack_env._util.signatures import signature_of
from blackjack_env._util.types import Array, Record
from blackjack_env._util.words import did_you_mean, plural
from blackjack_env.game.cards import HI_LO_TAGS, points_label, points_of
from blackjack_env.game.ids import COUNTING, ENV_IDS, FULL, TEXTBOOK
from blackjack_env.game.rules import MAX_HANDS, RULE_NAMES, RulesLike
from blackjack_env.game.terms import (
    BETTING,
    DEALER,
    INSURANCE_OFFER,
    INSURE,
    MOVES,
    ONLY_STAND,
    PLAYING,
    SPLIT,
    STAND,
    SURRENDER,
    actions_in,
)
from blackjack_env.game.totals import SOFT, STATES, TOTAL
