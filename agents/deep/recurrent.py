"""Counting from memory: a GRU learns what to keep of the cards shown, and the fits of ``linear`` learn to use it.

The memory trains on the first part of the budget and is then held fixed. Its read-out means the same throughout, so
the fits learn from every step.
"""

import numpy as np
import torch
from gymnasium.vector import AutoresetMode

from blackjack_env.agents.casino import Casino
from blackjack_env.agents.compiled.batched import learn_paid_rounds, play_to_learn, seed_notes
from blackjack_env.agents.compiled.fitted import NOTES, FittedLearner, model_of
from blackjack_env.agents.deep import adam
from blackjack_env.agents.deep.memory import Memory, batches_of_shoes
from blackjack_env.agents.deep.recurrent_policy import RecurrentPolicy, cards_in, game_of_cards
from blackjack_env.agents.deep.threads import one_thread
from blackjack_env.agents.options import RecurrentOptions
from blackjack_env.kit.basics import Array, derive_seed, seed_words

_TABLES = 1024
_SITTING = 1000  # steps at each table: several shoes, so that every depth is met about as often
_MOST_FOR_MEMORY = 1 / 3  # of the budget
_EXPLORING, _BATCHES = range(2)  # streams of a sitting's seed


class Recurrent(FittedLearner[RecurrentOptions]):
    def __init__(self, casino: Casino, seed: int, options: RecurrentOptions, device: str = "cpu") -> None:
        super().__init__(casino, seed, options)
        if device not in ("cpu", "auto"):
            raise ValueError(f"recurrent takes turns with compiled code, and trains on the cpu, not on {device!r}")
        self.game = game_of_cards(casino.game)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self._next_seed() % 2**32)
            self.memory = Memory(options.memory_units)
        self._optimizer = torch.optim.Adam(self.memory.parameters(), betas=(0.9, 0.99))
        adam.start_state(self._optimizer)
        self._memory_steps = min(options.memory_steps, _MOST_FOR_MEMORY * casino.budget)

    def _play(self, steps: int) -> Array:
        casino, sums = self.casino, np.zeros(self.sums.shape)
        model, stop = model_of(self._weights(untried=0), self.game), casino.steps + steps
        with one_thread():
            while (before := casino.steps) < stop:
                tables = min(max((stop - before) // _SITTING, 1), _TABLES)
                length = (stop - before) // tables
                seed = self._next_seed()
                cards = self._sit(tables, length if length < 2 * _SITTING else _SITTING, seed, model, sums)
                if before < self._memory_steps:
                    self._train_memory(cards, before, derive_seed(seed, _BATCHES))
        return sums

    def _sit(self, tables: int, length: int, seed: int, model: Array, sums: Array) -> list[tuple[Array, Array]]:
        """Play fresh tables for ``length`` steps each, add to ``sums``, and return the cards that each step showed."""
        env, notes = self.casino.make_vec(tables, AutoresetMode.SAME_STEP), np.zeros(tables, NOTES)
        seed_notes(notes, seed_words([derive_seed(seed, _EXPLORING) + table for table in range(tables)]))
        observations, _ = env.reset(seed=seed)
        cards, state, actions, bet = [], None, np.empty(tables, np.int64), float(max(self.game.bets))
        for _ in range(length):
            cards.append(cards_in(observations))
            excess, state = self.memory.step(*cards[-1], state)
            play_to_learn(model, notes, observations, excess, self.options.epsilon, actions)
            observations, rewards, _, _, info = env.step(actions)
            results = info["hand_results"]
            if "final_info" in info:
                results = results + info["final_info"]["hand_results"]
            learn_paid_rounds(notes, observations, results, rewards, bet, sums)
        return cards

    def _train_memory(self, cards: list[tuple[Array, Array]], before: int, seed: int) -> None:
        """On the shoes of the steps since ``before``, over which the learning rate goes on falling to 0."""
        shown, shuffled = map(np.array, zip(*cards, strict=True))
        stop = min(self.casino.steps, self._memory_steps)
        for done, batch in batches_of_shoes(shown, shuffled, seed):
            left = 1 - (before + done * (stop - before)) / self._memory_steps
            self._optimizer.param_groups[0]["lr"] = self.options.learning_rate * left
            self._optimizer.zero_grad()
            self.memory.loss(batch).backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(self.memory.parameters(), 1.0)
            self._optimizer.step()

    def policy(self) -> RecurrentPolicy:
        return RecurrentPolicy(self.memory, self._weights(), self.game)

    def state(self) -> dict[str, Array]:
        """The arrays share the tensors' storage, so restoring them restores the network."""
        tensors = dict(self.memory.named_parameters()) | adam.named_state(self._optimizer, self.memory)
        return super().state() | {name: tensor.detach().numpy() for name, tensor in tensors.items()}
