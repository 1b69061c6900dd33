"""Charts, as we save them and as people type them."""

import pytest

from blackjack_env import Action, Chart, Observation
from tests.figures import published_chart

CHART = published_chart("4-8d-h17-das-ls")

TYPED = """\
My chart: six decks; dealer hits soft 17

Hand;2;3;4;5;6;7;8;9;T;11
8 or less;h;h;h;h;h;h;h;h;h;h
9;h;d;d;d;d;h;h;h;h;h
10;d;d;d;d;d;d;d;d;h;h
11;d;d;d;d;d;d;d;d;d;d
12;h;h;s;s;s;h;h;h;h;h
13-14;s;s;s;s;s;h;h;h;h;h
15;s;s;s;s;s;h;h;h;rh;rh
16;s;s;s;s;s;h;h;rh;rh;rh
17;s;s;s;s;s;s;s;s;s;rs
18+;s;s;s;s;s;s;s;s;s;s
;;;;;;;;;;
A,2;H;H;H;D;D;H;H;H;H;H
A3;H;H;H;D;D;H;H;H;H;H
A-4;H;H;D;D;D;H;H;H;H;H
Soft 16;H;H;D;D;D;H;H;H;H;H
a,6;H;D;D;D;D;H;H;H;H;H
A,7;Ds;Ds;Ds;Ds;Ds;S;S;H;H;H
A,8;S;S;S;S;D/S;S;S;S;S;S
A,9;S;S;S;S;S;S;S;S;S;S

2,2;P;P;P;P;P;P;H;H;H;H
3-3;P;P;P;P;P;P;H;H;H;H
4,4;H;H;H;P;P;H;H;H;H;H
5,5;D;D;D;D;D;D;D;D;H;H
6,6;P;P;P;P;P;H;H;H;H;H
7,7;P;P;P;P;P;P;H;H;H;H
8,8;P;P;P;P;P;P;P;P;P;Rp
9,9;P;P;P;P;P;S;P;P;S;S
T,T;S;S;S;S;S;S;S;S;S;S
A,A;P;P;P;P;P;P;P;P;P;P
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "chart.csv"


@pytest.mark.parametrize("chart", [CHART, CHART.replace(insures=True)], ids=["plain", "insuring"])
def test_a_saved_chart_reads_back(chart, path):
    chart.to_csv(path)
    assert Chart.from_csv(path) == chart


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("separator", "newline"), [(";", "\n"), ("\t", "\r\n"), (",", "\r"), (" ; ", "\n")])
def test_a_typed_chart_reads_the_same(encoding, separator, newline, path):
    path.write_text(TYPED.replace(";", separator).replace("My", "Zoë's"), encoding=encoding, newline=newline)
    assert Chart.from_csv(path) == CHART


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("12;h;h;s", "12;h;x;s", "row hard 12, column 3 holds 'X'"),
        ("12;h;h;s", "12;h;;s", "row hard 12, column 3 is empty"),
        ("12;h;h;s", "12;p;h;s", "row hard 12, column 2 holds P, but only a pair"),
        ("A,9;S;S;S;S;S;S;S;S;S;S", "A,9;S;S;S;S;S;S;S;S;S", "row soft 20, column A is empty"),
        ("7,7;P;P;P;P;P;P;H;H;H;H\n", "", "row pair 7 is missing"),
        ("18+", "17+", "row hard 17, column A is given twice"),
        (";T;11", ";T", "column A is missing"),
        ("A,A;P;P;P;P;P;P;P;P;P;P", "Pairs\nA,A;P;P;P;P;P;P;P;P;P;P\nSurrender\n16;;;;;;;;R;R;R", "'16' is not a row"),
        ("A3;", "A33;", "'a33' is not a row"),
    ],
)
def test_a_fault_is_named_by_row_and_column(old, new, message, path):
    path.write_text(TYPED.replace(old, new))
    with pytest.raises(ValueError, match=message):
        Chart.from_csv(path)


def test_a_huge_file_is_refused(path):
    path.write_text(TYPED * 2000)
    with pytest.raises(ValueError, match="limit of 1,000,000 bytes"):
        Chart.from_csv(path)


@pytest.mark.parametrize(
    ("observation", "action"),
    [
        (Observation(18, 6, soft=1, can_hit=1, can_double=1), Action.DOUBLE),
        (Observation(18, 6, soft=1, can_hit=1), Action.STAND),
        (Observation(11, 6, can_hit=1), Action.HIT),
        (Observation(16, 1, can_hit=1, can_split=1, pair=1), Action.SPLIT),
        (Observation(16, 1, can_hit=1, can_split=1, pair=1, can_surrender=1), Action.SURRENDER),
        (Observation(16, 6, can_hit=1, can_double=1, split_rank=8), Action.STAND),
        (Observation(12, 6, soft=1, split_rank=1), Action.STAND),
    ],
)
def test_a_code_makes_the_first_of_its_moves_that_is_legal(observation, action):
    assert CHART(observation) == CHART.predict(observation)[0] == action


def test_a_chart_prints_as_text_and_in_colour():
    assert "soft 18  Ds Ds Ds Ds Ds S  S  H  H  H" in str(CHART)
    assert CHART._repr_html_().count("background:#dfa6c6") == 7  # the surrenders
