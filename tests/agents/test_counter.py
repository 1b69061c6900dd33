"""Counting systems, and the indices that the solver gives them."""

import re
from dataclasses import replace

import gymnasium
import pytest

from blackjack_env import Action, evaluate
from blackjack_env.agents.counter import HI_LO, CountingSystem
from blackjack_env.agents.systems import TAGS
from blackjack_env.envs.lookup import game_of
from blackjack_env.game.cards import points_of
from blackjack_env.game.ids import COUNTING
from tests.commands import as_json, blackjack
from tests.figures import rows

KO = TAGS["ko"]


def test_derived_hi_lo_indices_are_within_one_of_the_published_ones():
    system = HI_LO.derive({"surrender": "late"})
    ours = {
        (play.hand.replace("T,T", "10-10"), points_of(play.upcard), play.play, play.otherwise): play.at
        for play in system.plays
    }
    ours["insurance", 1, "insure", "decline"] = system.insure_at
    published = {
        (row["hand"], int(row["upcard"]), row["at_or_above"], row["below"]): int(row["index"])
        for row in rows("hilo_indices")
    }
    assert (ours, system.raise_at) == (pytest.approx(published, abs=1), 1)
    assert sum(ours[play] == index for play, index in published.items()) >= 18


@pytest.mark.usefixtures("rough_regret")
def test_with_no_hole_card_hi_lo_does_not_double_eleven_against_an_ace():
    game = game_of(COUNTING, peek=False)
    assert HI_LO.chart(5, game)["11", "A"] == "H"
    score = evaluate(HI_LO, peek=False, rounds=3 * 10**6)
    assert score.per_100_rounds == pytest.approx(1.28, abs=300 * score.standard_error + 0.02)


@pytest.mark.usefixtures("rough_regret")
def test_other_tags_get_their_own_count_indices_and_bets():
    system = CountingSystem(tags=KO).derive()
    assert (system.count, system.initial_count, system.raise_at) == ("running", -20, -4)  # as Vancura and Fuchs give
    score = evaluate(CountingSystem(tags=KO), rounds=10**6)
    assert score.per_100_rounds > 1.5
    assert {row.mean_bet for row in score.by_count if row.true_count < -4} == {1}
    assert [row.edge > 0 for row in score.by_count] == sorted(row.edge > 0 for row in score.by_count)


def test_doubling_the_tags_doubles_the_indices():
    single, double = (
        {play[:2]: play.at for play in system.derive().plays}
        for system in (HI_LO, HI_LO.model_copy(update={"tags": tuple(2 * tag for tag in HI_LO.tags)}))
    )
    assert double == pytest.approx({cell: 2 * at for cell, at in single.items()}, abs=1)


def test_a_cell_may_have_several_plays_and_a_pairs_own_comes_before_its_totals():
    plays = [
        ("soft 18", 2, 1, "Ds", "S"),
        ("soft 18", 2, -9, "S", "H"),
        ("5,5", 10, 9, "D", "H"),
        ("10", 10, 4, "D", "H"),
    ]
    charts = [CountingSystem(plays=plays).chart(count, game_of(COUNTING)) for count in (-10, 0, 5)]
    assert [chart["soft 18", 2] for chart in charts] == ["H", "S", "Ds"]
    assert (charts[2]["10", 10], charts[2]["5,5", 10]) == ("Dh", "H")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"tags": KO, "insure_at": 3}, "give the initial_count"),
        ({"tags": [1] * 10}, "count nothing"),
        ({"tags": [50 * tag for tag in TAGS["hi-lo"]]}, "give smaller tags"),
        ({"plays": [("16", 10, 0, "S", "H")] * 2}, "same hand and upcard"),
        ({"ramp": {1: 8}, "raise_at": 2}, "not both"),
    ],
)
def test_a_system_that_would_be_played_wrong_is_refused(fields, message):
    with pytest.raises(ValueError, match=message):
        CountingSystem(**fields).derive()


@pytest.mark.usefixtures("folder", "rough_regret")
def test_indices_prints_by_worth_and_writes_a_file_that_plays_the_same():
    assert re.findall(r"^(.+?) against (\S+)", blackjack("indices zen --decks 2 --out zen.toml"), re.MULTILINE)[:2] == [
        ("insurance", "A"),
        ("hard 16", "10"),
    ]
    named, saved = (as_json(f"evaluate {name} --decks 2 --rounds 2e4") for name in ("zen", "zen.toml"))
    assert named | {"policy": "zen.toml"} == saved
    assert "already exists" in blackjack("indices --out zen.toml", code=1)


@pytest.mark.parametrize(
    ("text", "message"), [("# nothing", "mine.toml is empty"), ('insure_at = ""', "mine.toml: insure_at: Input")]
)
def test_a_file_that_is_no_system_is_refused_in_plain_words(folder, text, message):
    (folder / "mine.toml").write_text(text)
    assert message in blackjack("indices mine.toml", code=1)


@pytest.mark.parametrize(
    ("seen", "deal", "rules", "move"),
    [
        ("", "T T 6 7", {}, Action.HIT),  # the two tens on the table take the count below 0
        ("2 3 4 A", "T T 6 7", {}, Action.STAND),
        ("2 3 4 A", "8 T 8 7", {}, Action.SPLIT),
        ("2 3 4 A", "T T 6 7", {"surrender": "late"}, Action.SURRENDER),
        ("", "T T 5 7", {"surrender": "late"}, Action.HIT),
        ("2 3 4 A", "5 A 6 7", {}, Action.INSURE),
        ("2 3 4 A", "5 T 5 7", {}, Action.DOUBLE),  # a pair that is not split follows its total's index
    ],
)
def test_hi_lo_plays_by_its_indices(seen, deal, rules, move):
    env = gymnasium.make(COUNTING, decks=1, **rules)
    env.reset(seed=0, options={"cards": f"{seen and '2 3 4 4 T'} {deal}"})
    for action in [6, Action.STAND] if seen else []:  # a round of 2 4 against 3 4 T: a running count of +3
        env.step(action)
    assert HI_LO.at(env)(env.step(6)[0]) == move


@pytest.mark.usefixtures("rough_regret")
def test_hi_lo_wins_what_the_reference_simulation_does():
    score = evaluate(HI_LO, COUNTING, rounds=5 * 10**6)
    assert score.per_100_rounds == pytest.approx(1.72, abs=3 * 100 * score.standard_error)
    flat = sum(row.share * row.edge for row in score.by_true_count)
    assert flat == pytest.approx(-0.00347, abs=2e-4)
    assert {row.true_count: row.mean_bet for row in score.by_true_count} == {
        n: 8 if n >= 1 else 1 for n in range(-10, 11)
    }
    assert score.return_per_unit_bet == pytest.approx(score.expected_return / score.mean_bet)
    known = replace(score, expected_return=0.02, standard_deviation=5.0)
    assert (known.score, known.risk_of_ruin(1000)) == pytest.approx((16, 0.201897), abs=1e-6)
