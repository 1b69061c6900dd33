"""Values by observation, against play from those observations."""

import itertools

import gymnasium
import numpy as np
import pytest

from blackjack_env import Action, Observation, Rules, Shoe, Table, solve
from blackjack_env.game.ids import FULL, TEXTBOOK

GAMES = [
    Rules(decks=None, insurance=True, surrender="late", resplit_aces=True),
    Rules(
        decks=None, insurance=True, surrender="early", peek=False, hit_split_aces=True, max_hands=3, double_on="9-11"
    ),
    Rules(insurance=True, surrender="early"),
]


def eager(rules):
    """It reaches split and insured hands often."""
    cells = {(f"pair {points}", up): "P" for points in "23456789TA" for up in range(1, 11)}
    return solve(rules).basic_strategy.replace(cells, insures=True)


def gaps(rules, chart, policy, steps=150):
    """Each step's observation and action, and how far what followed was from its value. Some moves are random."""
    env, chance, solution = (
        gymnasium.make_vec(FULL, 8192, autoreset_mode="SameStep", rules=rules),
        np.random.default_rng(0),
        solve(rules),
    )
    (seen, info), history = env.reset(seed=0), []
    for _ in range(steps):
        explores = chance.random(len(seen)) < 1 / 6
        actions = np.where(explores, (info["action_mask"] * chance.random((len(seen), 6))).argmax(1), chart(seen))
        values = solution.q_values(seen, policy)
        assert (np.isnan(values) == (info["action_mask"] == 0)).all()
        after, reward, ended, _, info = env.step(actions)
        # What the action led to: the result, or the value of the next observation.
        target = np.where(ended, reward, solution.state_values(after, policy))
        history.append((seen, actions, target - values[range(len(seen)), actions]))
        seen = after
    return map(np.concatenate, zip(*history, strict=True))


@pytest.mark.parametrize("is_best", [True, False])
@pytest.mark.parametrize("rules", GAMES, ids=str)
def test_each_value_is_the_mean_of_what_follows(rules, is_best):
    seen, actions, gap = gaps(rules, eager(rules), None if is_best else eager(rules))
    seen = Observation(*seen.T)
    kinds = [
        seen.split_rank > 0,
        seen.hands_waiting > 1,
        seen.finished_stake_2 > 0,
        seen.finished_stake_1 == 2,
        seen.insured > 0,
    ]
    kinds += [*(seen.phase == phase for phase in range(4)), *(actions == action for action in Action), seen.upcard == 1]
    kinds.append((seen.split_rank > 0) & (actions == Action.SPLIT))
    slack = 0.004 if rules.decks else 1e-12
    for kind in (kind for kind in kinds if kind.sum() > 100):
        assert gap[kind].mean() == pytest.approx(0, abs=3.7 * gap[kind].std() / kind.sum() ** 0.5 + slack)


@pytest.mark.parametrize("rules", GAMES[:2], ids=str)
def test_with_an_infinite_deck_a_split_is_worth_exactly_the_mean_of_what_it_deals(rules):
    solution, env = solve(rules), gymnasium.make(FULL, rules=rules)
    for policy, pair in itertools.product((None, eager(rules)), "852"):
        total = 0
        for card in "A23456789TJQK":
            seen, _ = env.reset(options={"cards": f"{pair} 6 {pair} {'9' * rules.peek} {card} 7"})
            seen = env.step(Action.STAND)[0] if rules.surrender == "early" else seen
            after = env.step(Action.SPLIT)[0]
            total += solution.state_values(after, policy) / 13
        assert solution.q_values(seen, policy)[Action.SPLIT] == pytest.approx(total, abs=1e-12)


@pytest.mark.parametrize(("decks", "mean", "most"), [(6, 0.005, 0.012), (1, 0.03, 0.08)])
def test_with_a_finite_shoe_values_after_a_split_are_as_close_as_the_docs_say(decks, mean, most):
    solution, env, errors = solve(Rules(decks=decks)), gymnasium.make(FULL, decks=decks), []
    basic = solution.basic_strategy
    for pair, up in itertools.product("23456789", repeat=2):
        if basic[f"pair {pair}", up] == "P":
            total = 0
            for card in "A23456789TJQK":
                seen, _ = env.reset(options={"cards": f"{pair} {up} {pair} K {card}"})
                chance = (4 * decks - [pair, up, pair].count(card)) / (52 * decks - 3)
                total += chance * solution.state_values(env.step(Action.SPLIT)[0], basic)
            errors.append(abs(total - solution.q_values(seen, basic)[Action.SPLIT]))
    assert (np.mean(errors), max(errors)) == pytest.approx((mean, most), rel=0.05)


def test_a_finite_shoe_averages_over_the_cards_that_reach_the_observation():
    solution = solve(Rules(decks=1))
    ten_six, nine_seven = (solution.action_values(cards, 9) for cards in ("T 6", "9 7"))
    expected = [(16 * 4 * ten_six[move] + 3 * 4 * nine_seven[move]) / (16 * 4 + 3 * 4) for move in ten_six]
    assert solution.q_values(Observation(16, 9, can_hit=1, can_double=1))[:3] == pytest.approx(expected, abs=1e-12)


def test_observations_come_in_any_of_the_environments_forms():
    solution = solve()
    plain, hot = (gymnasium.make_vec(FULL, 3, encoding=kind).reset(seed=0)[0] for kind in ("fields", "one-hot"))
    assert np.array_equal(solution.q_values(plain), solution.q_values(hot), equal_nan=True)
    by_field, book = gymnasium.make_vec(TEXTBOOK, 3).reset(seed=0)[0], solve(Rules.textbook())
    assert (book.q_values(by_field) == book.q_values(list(zip(*by_field, strict=True)))).all()
    assert book.basic_strategy(by_field).tolist() == book.q_values(by_field).argmax(1).tolist()
    assert np.isnan(solution.q_values(Observation(16, 9, can_hit=1, can_double=1, can_surrender=1))).all()


@pytest.mark.parametrize(
    ("observations", "policy", "message"),
    [
        ((16, 9, 0), None, "Rules.textbook"),
        (np.zeros((2, 30)), None, "has 18 fields"),
        (np.zeros((2, 155)), None, "not one-hot"),
        ((16, 9, 0), print, "values a Chart"),
    ],
)
def test_what_cannot_be_valued_is_refused(observations, policy, message):
    with pytest.raises(ValueError, match=message):
        solve().q_values(observations, policy)


@pytest.mark.parametrize(("chips", "moves"), [(100, "insure split double stand"), (10, "stand stand")])
def test_a_chart_plays_at_a_table_within_its_players_means(chips, moves):
    table, made = Table(Rules(insurance=True), Shoe.stacked("8 A 8 7 3 9 T")), []
    chart = solve().basic_strategy.replace({("11", "A"): "Dh", ("16", "A"): "S"}, insures=True)
    table.place_bet(player := table.join("Ann", chips), 10)
    table.deal()
    while table.current_player:
        made.append(chart(table))
        table.act(player, made[-1])
    assert " ".join(map(str, made)) == moves
