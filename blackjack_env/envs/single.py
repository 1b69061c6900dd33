"""One table as a Gymnasium environment."""

from operator import index
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy import empty, zeros

from blackjack_env._util.checks import one_of
from blackjack_env._util.notices import Use, notice
from blackjack_env._util.seeds import check_seed, seed_words
from blackjack_env._util.types import Array, Record
from blackjack_env.engine.jit import kernel
from blackjack_env.engine.records import from_bytes
from blackjack_env.engine.unseen import redraw_unseen
from blackjack_env.envs.game import Game, Options
from blackjack_env.envs.interface import RENDER_FPS, GameInterface, Screen
from blackjack_env.envs.kernels import OUT_OF_SPACE
from blackjack_env.game.cards import DECK_SIZE
from blackjack_env.game.rules import MAX_HANDS
from blackjack_env.render.view import TableView

# Mixed into a clone's seed. On the stream that the same seed gave the original, it would draw much the same cards.
_CLONES = 0x9E3779B97F4A7C15_F39CC0605CEDC834
_INT8 = np.dtype(np.int8)
_FIRST = np.zeros(1, np.int64)
# A flag is an array of no dimensions: TorchRL needs a dtype, and SyncVectorEnv stacks NumPy's booleans as objects.
_BOOL = np.dtype(bool)


class TableEnv(GameInterface, gymnasium.Env[Any, Any]):
    """A ``Game`` at one table. ``copy.deepcopy`` and ``pickle`` keep the future cards; ``clone`` does not."""

    metadata = {"render_modes": ["human", "ansi", "rgb_array"], "render_fps": RENDER_FPS}  # noqa: RUF012
    is_counted = False  # by a casino

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        self._open(self.game_class(**settings), render_mode)

    @classmethod
    def of(cls, game: Game) -> Self:
        env = object.__new__(cls)
        env._open(game, None)
        return env

    def _open(self, game: Game, render_mode: str | None) -> None:
        self.game = game
        self.render_mode = render_mode and one_of("render_mode", render_mode, self.metadata["render_modes"])
        self.observation_space, self.action_space = game.observation_space(), spaces.Discrete(game.actions)
        # Python finds these far sooner here than through the game, and every step needs them.
        self._shape, self._dtype, self._actions = len(game.fields), game.dtype, game.actions
        self._compiled, self._setup, self._strict = type(game), game.setup, game.strict
        self._gives_infos = game.gives_infos
        self._present = game.presenter()
        self._games = game.blank()
        self._screen = Screen()

    @property
    def view(self) -> TableView:
        """The cards that are face up."""
        return self.game.view(self._started())

    @property
    def record(self) -> bytes:
        """The whole state of play, hidden cards and all."""
        return self._games.tobytes()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Start an episode. ``options={"cards": "8 T 8 7"}`` stacks the next cards, in deal order."""
        if seed is not None or options is not None or self._seeded_by is not self._np_random:
            self._arrange(seed, {} if options is None else self.game.own_options(options))
        observation, mask = empty(self._shape, self._dtype), empty(self._actions, _INT8)
        self._compiled.reset_one(self._games, self._setup, observation, mask)
        if self.render_mode and self.render_mode == "human":
            self.render()
        if self._present:
            observation = self._present(observation)
        if not self._gives_infos:
            return observation, {}
        return observation, {"action_mask": mask, "illegal_action": zeros((), _BOOL), "hand_results": zeros(MAX_HANDS)}

    def _arrange(self, seed: int | None, options: Options) -> None:
        """Seed and stack a copy, so that bad input changes nothing."""
        games, seed = self._games, None if seed is None else check_seed(seed)
        shoe_seed = self._seed_of_generator() if seed is None else seed
        if shoe_seed is not None:
            if not self.is_counted:
                notice(Use.TABLES)
            games = self.game.blank()
            self.game.kernels.seed(games, _FIRST, seed_words([shoe_seed]))
        self._games = self.game.arranged(games, options) if options else games
        if shoe_seed is not None:
            super().reset(seed=seed)
            self._seeded_by = self._np_random

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, mask, results = empty(self._shape, self._dtype), empty(self._actions, _INT8), zeros(MAX_HANDS)
        try:
            number = index(action)
        except TypeError:
            number = int(action) if isinstance(action, np.bool_) else -1
        if not 0 <= number < self._actions:
            raise self.game.error(OUT_OF_SPACE, self._games[0], action)
        objection, reward, ended, illegal = self._compiled.step_one(
            self._games, self._setup, number, self._strict, observation, mask, results
        )
        if objection:
            raise self.game.error(objection, self._games[0], number)
        if self.render_mode and self.render_mode == "human":
            self.render()
        if self._present:
            observation = self._present(observation)
        if not self._gives_infos:
            return observation, reward, ended, False, {}
        flag = np.array(True) if illegal else zeros((), _BOOL)
        return observation, reward, ended, False, {"action_mask": mask, "illegal_action": flag, "hand_results": results}

    def action_masks(self) -> Array:
        """Which actions are legal, as booleans. MaskablePPO calls this."""
        observations, masks = empty((1, self._shape), self._dtype), empty((1, self.game.actions), _INT8)
        self._started()
        self.game.kernels.look(self._games, observations, masks)
        return masks.view(np.bool_).ravel()

    def unseen(self) -> Array:
        """How many cards of each rank are unseen, aces first, the hole card among them: for probing a memory."""
        self._started()
        return self.game.unseen(self._games).ravel()

    def clone(self, seed: int | None = None) -> Self:
        """A copy for a planner: all that the agent has seen is the same, and every unseen card is drawn afresh.

        It shares the original's spaces, and opens no window.
        """
        self._started()
        twin = object.__new__(type(self))
        twin.__setstate__(self.__getstate__())
        twin._np_random = twin._np_random_seed = twin._seeded_by = None  # the original's seed gives its cards away
        if twin.render_mode == "human":
            twin.render_mode = None
        _redraw(twin._games, seed_words([check_seed(seed) ^ _CLONES]), zeros(DECK_SIZE, np.int64))
        return twin

    def render(self) -> Any:
        if self.render_mode is None:
            gymnasium.logger.warn("Nothing is rendered unless the environment is made with a render_mode.")
            return None
        return self._screen.render(self.view, self.render_mode, self.metadata["render_fps"])

    def close(self) -> None:
        self._screen.close()

    def _started(self) -> Record:
        if self._seeded_by is False:
            raise ResetNeeded("No cards have been dealt: call reset() first.")
        return self._games[0]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_games": self.record, "_screen": Screen()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _games=from_bytes(state["_games"], state["game"].record))


@kernel
def _redraw(games: Array, words: Array, counts: Array) -> None:
    game = games[0]
    redraw_unseen(game.table, game.table.seat[game.seat], words[0], counts)
