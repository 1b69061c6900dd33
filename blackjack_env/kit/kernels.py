"""For writing compiled learners and policies."""

from blackjack_env.engine.counts import HI_LO_TAGS, ONE_DECK, running_count, true_count
from blackjack_env.engine.dealing import seed_shoe
from blackjack_env.engine.generator import below, seed_generator, uniform
from blackjack_env.engine.jit import inline, kernel, signed, threaded_kernel
from blackjack_env.engine.observation import FIELDS, FIRST_FINISHED
from blackjack_env.engine.playbook import OPTIONS, SITUATIONS, situation
from blackjack_env.engine.records import GENERATOR, layout
