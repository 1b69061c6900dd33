"""Games, policies, charts and scores."""

from blackjack_env.envs.batch import Batch, Step
from blackjack_env.envs.counting import DEFAULT_BETS, CountingGame
from blackjack_env.envs.counting_observation import HAND_SCALES, OF_SHOE, SHOWN_SCALE
from blackjack_env.envs.full import FullGame
from blackjack_env.envs.game import Game
from blackjack_env.envs.kernels import NEXT_STEP, SAME_STEP
from blackjack_env.envs.lookup import flat_settings, game_of
from blackjack_env.envs.single import TableEnv
from blackjack_env.envs.vector import TableVectorEnv
from blackjack_env.policies.compiled import CompiledCounter, CountingSteps, FitsGame, Home, counting_game
from blackjack_env.policies.door import as_policy, common_home, game_for, home_of
from blackjack_env.policies.policy import Policy, Wrapper
from blackjack_env.policies.runners import ask
from blackjack_env.render.text import as_text
from blackjack_env.render.view import TableView
from blackjack_env.scoring.counting.result import CountingEvaluation
from blackjack_env.scoring.evaluation import check_enough
from blackjack_env.scoring.play.result import FRAMES, Evaluation
from blackjack_env.scoring.ratios import Z95, mean_and_margin
from blackjack_env.scoring.score import Score
from blackjack_env.strategy.display import COLOURS, LEGEND, chart_html
from blackjack_env.strategy.indices import CountValues, count_values
from blackjack_env.strategy.notation import (
    CODES,
    IS_INSURANCE_OFFER,
    IS_SURRENDER_OFFER,
    LEGAL,
    PREFERENCES,
    ROW_OF,
    ROWS,
    TOTAL_ROW,
    UPCARDS,
    code_for,
    row_label,
    state_of_row,
)
from blackjack_env.strategy.solution import solution_of
from blackjack_env.strategy.spellings import read_code, read_rows
