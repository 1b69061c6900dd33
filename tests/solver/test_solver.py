"""The solver against Eric Farmer's figures, and against itself where there are none."""

import pytest

from blackjack_env import Action, DealerRule, Hand, Rules, solve
from blackjack_env.strategy.solution import solution_of
from tests.figures import published_chart, rows, rules_named, rules_of

GAMES = rows("game_values") + rows("game_values_no_peek_and_early_surrender")
CHARTS = sorted({row["chart_id"] for row in rows("basic_strategy_charts")})


def exactly(figure):
    return pytest.approx(float(figure), abs=1e-9, rel=0)


def card(points):
    return "A" if points == "1" else points


@pytest.mark.parametrize("row", GAMES, ids=lambda row: row["rules_id"])
def test_game_value(row):
    rules = rules_of(row)
    assert solution_of(rules).expected_return == exactly(row["ev_cdz"])
    if row.get("ev_chart"):
        assert published_chart(row["chart_id"]).expected_return(rules) == exactly(row["ev_chart"])


def test_infinite_deck():
    assert solve(Rules(decks=None)).expected_return == pytest.approx(-0.00511734, abs=5e-9)


@pytest.mark.parametrize("rules_id", sorted({row["rules_id"] for row in rows("hand_values")}))
def test_every_two_card_hand(rules_id):
    solution = solve(rules_named(rules_id))
    columns = {Action.STAND: "stand", Action.HIT: "hit", Action.DOUBLE: "double", Action.SPLIT: "split_cdz"}
    for row in (row for row in rows("hand_values") if row["rules_id"] == rules_id):
        hand = Hand([card(row["card1"]), card(row["card2"])])
        values = solution.action_values(hand, int(row["upcard"]))
        assert (Action.DOUBLE in values) == (row["double_allowed"] == "1" and not hand.is_blackjack)
        assert (Action.SPLIT in values) == (hand.is_pair and solution.rules.max_hands > 1)
        for action, value in values.items():
            assert value == exactly(row[columns[action]] if action in columns else -0.5), (row, action)


def test_dealer_outcomes():
    for row in rows("dealer_outcomes"):
        solution = solution_of(Rules(decks=int(row["decks"]), dealer=row["soft17"]))
        outcomes = solution.dealer_outcomes(row["upcard"], peeked=row["given_no_blackjack"] == "1")
        assert list(outcomes.values()) == [exactly(figure) for name, figure in row.items() if name.startswith("p")]


@pytest.mark.parametrize("row", rows("depleted_shoes"), ids=lambda row: row["shoe"])
def test_part_dealt_shoe(row):
    composition = [int(row[f"n{points}"]) for points in range(1, 11)]
    assert solve(rules_of(row), composition).expected_return == exactly(row["ev_cdz"])


def test_effects_of_removal():
    for row in rows("effects_of_removal"):
        effects = solution_of(rules_named(row["rules_id"])).effects_of_removal
        assert effects[int(row["removed_rank"])] == exactly(row["eor_cdz_reoptimised"])


@pytest.mark.parametrize("chart_id", CHARTS)
def test_derived_chart_is_at_least_as_good_as_the_published_one(chart_id):
    decks, dealer, das, surrender = chart_id.rsplit("-", 3)
    rules = Rules(
        decks={"1d": 1, "2d": 2, "4-8d": 6}[decks],
        dealer=dealer,
        double_after_split=das == "das",
        surrender="none" if surrender == "ns" else "late",
    )
    solution = solution_of(rules)
    assert solution.expected_return >= solution.basic_return >= published_chart(chart_id).expected_return(rules) - 1e-14


def test_default_basic_strategy_is_the_published_chart():
    assert solve().basic_strategy == published_chart("4-8d-s17-das-ns")


@pytest.mark.parametrize(
    "rules",
    [
        Rules(decks=1, surrender="early", peek=False, hit_split_aces=True, resplit_aces=True),
        Rules(decks=2, dealer=DealerRule(16, 19), double_on="9-11", surrender="late", max_hands=3),
    ],
    ids=str,
)
def test_no_change_of_one_cell_improves_the_derived_chart(rules):
    solution = solve(rules)
    chart = solution.basic_strategy
    for upcard in (1, 6, 10):
        best = solution.solver.value_of(chart.playbook, upcard)
        for label, _ in chart.rows():
            for code in ["S", "H", "Dh", "Ds", "Rh", "Rs", *["P", "Rp"] * label.startswith("pair")]:
                changed = chart.replace({(label, upcard): code})
                assert solution.solver.value_of(changed.playbook, upcard) <= best + 1e-13, (label, upcard, code)


def test_insurance_is_valued_before_the_peek():
    values = solve(Rules(decks=1, insurance=True)).action_values("A T", "A", phase="insurance")
    assert values[Action.INSURE] == pytest.approx(1)  # even money
    assert values[Action.STAND] == pytest.approx(1.5 * (1 - 15 / 49))


def test_early_surrender_is_valued_before_the_peek():
    solution = solve(Rules(surrender="early"))
    after_peek = max(solution.action_values("T 6", "A").values())
    natural = 95 / 309
    assert solution.action_values("T 6", "A", phase="surrender") == {
        Action.STAND: pytest.approx((1 - natural) * after_peek - natural),
        Action.SURRENDER: -0.5,
    }


def test_a_longer_hand_may_only_hit_or_stand():
    values = solve().action_values("4 5 7", "T")
    assert set(values) == {Action.HIT, Action.STAND}
    assert values[Action.STAND] > values[Action.HIT]  # the best-known exception to the chart


@pytest.mark.parametrize(
    ("composition", "message"),
    [
        ([4, 4, 4, 0, 0, 0, 0, 0, 0, 2], "too small for an exact answer"),
        ([4] * 9, "ten counts"),
        ([-1] + [4] * 9, "count of As"),
    ],
)
def test_bad_composition_is_refused(composition, message):
    with pytest.raises(ValueError, match=message):
        solve(Rules(), composition)


def test_a_hand_that_the_shoe_cannot_deal_is_refused():
    with pytest.raises(ValueError, match="holds 4 of card A"):
        solve(Rules(decks=1)).action_values("A A A A", "A")
