"""The counting table with an agent in every seat, for PettingZoo. It needs the ``pettingzoo`` extra."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from blackjack_env._util.checks import one_of
from blackjack_env._util.extras import needs_extra
from blackjack_env._util.notices import Use, notice
from blackjack_env._util.seeds import check_seed, seed_words
from blackjack_env._util.types import Array
from blackjack_env.engine.counts import COUNT, count_hole, mark, restart
from blackjack_env.engine.jit import kernel
from blackjack_env.engine.records import from_bytes
from blackjack_env.engine.settlement import seat_result
from blackjack_env.envs.counting import CountingGame, count_shown, observe, run_on
from blackjack_env.envs.interface import FRAME_MODES, RENDER_FPS, Screen
from blackjack_env.envs.kernels import NEEDS_RESET, OUT_OF_SPACE
from blackjack_env.game.terms import BETTING, MOVES, ONLY_STAND, STAND
from blackjack_env.render.view import TableView

with needs_extra("pettingzoo"):
    from pettingzoo import AECEnv


class TableAECEnv(AECEnv):  # type: ignore[misc]
    """Agents ``seat_0``, ``seat_1`` and so on bet in seat order, and then play in seat order.

    The actions, rewards and arguments are those of ``Blackjack-Counting-v0``, without ``seat``. An observation is
    a dict of that environment's ``observation`` and of the ``action_mask``, which is all zero out of turn.
    """

    metadata = {  # noqa: RUF012
        "name": "blackjack_table_v0",
        "render_modes": ["human", *FRAME_MODES],
        "render_fps": RENDER_FPS,
        "is_parallelizable": False,
    }

    def __init__(self, seats: int = 3, render_mode: str | None = None, **settings: Any) -> None:
        super().__init__()
        if "seat" in settings:
            raise ValueError("every seat has an agent here, so there is no seat to choose")
        self.game = game = CountingGame(seats=seats, **settings)
        self.render_mode = render_mode and one_of("render_mode", render_mode, ("human", *FRAME_MODES))
        self.fields = (game.one_hot or game).fields
        self._screen = Screen()
        self.possible_agents = [f"seat_{seat}" for seat in range(game.seats)]
        self.agents: list[str] = []
        self.action_spaces = {agent: spaces.Discrete(game.actions) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=game.observation_space(), action_mask=spaces.Box(0, 1, (game.actions,), np.int8)
            )
            for agent in self.possible_agents
        }
        self._games = game.blank()
        self._counts = np.zeros(game.seats, COUNT)  # one each, as each has its own last step
        self._bets = np.zeros(game.seats)
        self._next_bets: list[int] = []
        self._seeded = False

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        game, games = self.game, self._games
        if seed is not None or not self._seeded:
            notice(Use.TABLES)
            games = game.blank()
            game.kernels.seed(games, np.zeros(1, np.int64), seed_words([check_seed(seed)]))
        abandoned = games[0]["table"]["phase"] != BETTING
        if options is not None and (own := game.own_options(options)):
            games = game.arranged(games, own)
        _open(games, game.setup, self._counts, bool(abandoned))
        self._games, self._seeded, self._next_bets = games, True, []
        self.agents = list(self.possible_agents)
        self.agent_selection = self.agents[0]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {"illegal_action": False} for agent in self.agents}

    def observe(self, agent: str) -> dict[str, Array]:
        if not self._seeded:
            raise ResetNeeded("No cards have been dealt: call reset() first.")
        seat, observation = self.possible_agents.index(agent), np.empty((1, len(self.game.fields)), np.float32)
        _observe(self._games, self._counts, self._bets, seat, observation[0])
        legal = self._legal if agent == self.agent_selection and self._games[0]["in_play"] else 0
        return {
            "observation": self.game.encoded(observation)[0],
            "action_mask": (legal >> np.arange(self.game.actions) & 1).astype(np.int8),
        }

    @property
    def _legal(self) -> int:
        table = self._games[0]["table"]
        return int(self.game.setup["bet_actions"][0] if table["phase"] == BETTING else table["legal"])

    def step(self, action: Any) -> None:
        game, record = self.game, self._games[0]
        if not self.agents:
            raise game.error(NEEDS_RESET, record, action)
        agent = self.agent_selection
        if self.terminations[agent]:
            self._was_dead_step(action)
            return
        action = bool(action) if isinstance(action, np.bool_) else action
        if action not in self.action_spaces[agent]:
            raise game.error(OUT_OF_SPACE, record, action)
        betting, legal = record["table"]["phase"] == BETTING, bool(self._legal >> int(action) & 1)
        if game.strict and not legal:
            raise game.refusal(record, int(action))
        move = int(action) if legal else int(game.setup["smallest_bet"][0]) if betting else STAND
        _mark(self._counts, self.possible_agents.index(agent))
        results = np.zeros(game.seats)
        if betting:
            self._next_bets.append(game.bets[move - MOVES])
        if len(self._next_bets) == game.seats:
            self._bets[:], self._next_bets = self._next_bets, []
        if not self._next_bets:
            _advance(self._games, game.setup, self._counts, self._bets, move, results)
        self._cumulative_rewards[agent] = 0.0
        self.infos[agent] = {"illegal_action": not legal}
        self.rewards = dict(zip(self.agents, results.tolist(), strict=True))
        self.terminations = dict.fromkeys(self.agents, not record["in_play"])
        self._accumulate_rewards()
        table = record["table"]
        self.agent_selection = self.agents[len(self._next_bets) if table["phase"] == BETTING else table["turn"]]
        if self.render_mode == "human":
            self.render()

    @property
    def view(self) -> TableView:
        """The cards that are face up."""
        record = self._games[0]
        names = self.possible_agents if record["on_view"] else []
        return TableView.of(record["table"], self.game.rules, names, [int(bet) for bet in self._bets[: len(names)]])

    def render(self) -> Any:
        return self.render_mode and self._screen.render(self.view, self.render_mode, self.metadata["render_fps"])  # type: ignore[arg-type]

    def close(self) -> None:
        self._screen.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_games": self._games.tobytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _games=from_bytes(state["_games"], CountingGame.record))


_begin = CountingGame.kernels.begin
env = raw_env = TableAECEnv  # the names that PettingZoo's users look for


@kernel
def _open(games: Array, setups: Array, counts: Array, abandoned: bool) -> None:
    game = games[0]
    _begin(game, setups)
    for seat in range(len(counts)):
        if game.table.shoe.dealt == 0:
            restart(counts[seat], game.table.shoe.decks)
        elif abandoned:
            count_hole(counts[seat], game.table)


@kernel
def _mark(counts: Array, seat: int) -> None:
    mark(counts[seat])


@kernel
def _advance(games: Array, setups: Array, counts: Array, bets: Array, action: int, results: Array) -> None:
    table, staked = games[0].table, 0
    for seat in range(table.seats):
        staked |= int(bets[seat] > 0) << seat
    run_on(games[0], setups, action, staked)
    for seat in range(table.seats):
        count_shown(counts[seat], table)
        if table.phase == BETTING:
            results[seat] += bets[seat] * seat_result(table, table.seat[seat])


@kernel
def _observe(games: Array, counts: Array, bets: Array, seat: int, observation: Array) -> None:
    game = games[0]
    legal = game.table.legal
    game.seat, game.bet, game.count = seat, bets[seat], counts[seat]
    if game.table.turn != seat:
        game.table.legal = ONLY_STAND
    observe(game, observation)
    game.table.legal = legal
