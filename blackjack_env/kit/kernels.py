"""For writing compiled learners and policies."""

from blackjack_env.engine.counts import COUNTER, FARTHEST, LEVELS, LOWEST, ONE_DECK, counter_of, level_of
from blackjack_env.engine.dealing import seed_shoe
from blackjack_env.engine.generator import below, seed_generator, uniform
from blackjack_env.engine.jit import inline, kernel, signed, threaded_kernel
from blackjack_env.engine.observation import FIELDS, FIRST_FINISHED
from blackjack_env.engine.playbook import OPTIONS, SITUATIONS, options_of, situation
from blackjack_env.engine.records import GENERATOR, LONGEST_ROUND, layout
