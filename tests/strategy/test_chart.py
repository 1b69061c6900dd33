"""Charts, as we save them and as people type them."""

import re

import numpy as np
import pytest

from blackjack_env import Action, Chart, Observation, Rules, evaluate
from tests.commands import as_json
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
        ("A3;H;H;H;D;D;H;H;H;H;H", "A3;H;H;H;D;D;H;H;H;H;H\nsixteen;;;;;;;;;R", "'sixteen' is not a row"),
        ("Hand;", "16;;;;;;;;;R\nHand;", "line 3: it holds moves, but no line above"),
        ("Hand;2", "Hand;2;2", "side by side"),
        ("12;h;h;s", "12;1;1;0", "numbers stand for other moves"),
        ("A,A;P;P", "Surrender\n17;;;;;;;;;;N\nPairs\nA,A;P;P", "as Rs and as no surrender"),
        ("A,A;P;P", "insurance;yes\ninsurance;no\nA,A;P;P", "insurance is given twice"),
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


RIGHT = published_chart("4-8d-s17-das-ls")
UPS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "A"]
GRID = [["hand", *UPS], *([label, *codes] for label, codes in RIGHT.rows())]


def spelt(**words):
    return lambda grid: [[words.get(cell, cell) for cell in line] for line in grid]


def labelled(**forms):
    def label(text):
        kind, _, number = text.partition(" ")
        return forms.get(kind, "{kind} {n}").format(
            kind=kind, n=number, low=(number.isdigit() and int(number) - 11) or ""
        )

    return lambda grid: [
        grid[0],
        *(
            [label(line[0]).replace("A:1", "A:A").replace("A:A0", "A:10"), *line[1:]]
            for line in grid[1:]
            if line[0] != "soft 12"
        ),
    ]


def with_ph(grid):
    return [[line[0], "Ph", "Y/N", *line[3:]] if line[0] == "pair 2" else line for line in grid]


def pairs_yes_no(grid):
    return [
        [line[0], *("Y" if code == "P" else "N" for code in line[1:])] if "pair" in line[0] else line for line in grid
    ]


def surrender_apart(*heading, prefix=""):
    def habit(grid):
        answers = [
            [prefix + str(total), *("Y" if RIGHT[total, up] == "Rh" else "N" for up in UPS)] for total in (16, 15)
        ]
        return [*spelt(Rh="H")(grid), *heading, *answers]

    return habit


def without_obvious_rows(grid):
    return [line for line in grid if not re.fullmatch(r"hard ([4-7]|1[89]|2.)|soft (12|2.)", line[0])]


def line_for_each_cell(grid):
    return [
        ["kind", "total", "upcard", "move"],
        *([*line[0].split(), *cell] for line in grid[1:] for cell in zip(grid[0][1:], line[1:], strict=True)),
    ]


def in_words(grid):
    names = "hand Two Three Four Five Six Seven Eight Nine Ten Ace Jack Queen King"
    return [names.split(), *([*line, *[line[9]] * 3] for line in grid[1:])]


def sideways(grid):
    return [list(column) for column in zip(*grid, strict=True)]


MOVES = {
    "codes": spelt(),
    "bare D": spelt(Dh="D", Ds="D", Rh="R"),
    "Sr": spelt(Rh="Sr"),
    "Uh": spelt(Rh="Uh"),
    "words": spelt(H="hit", S="stay", P="Split", Dh="double/hit", Ds="Double down / stand", Rh="surrender or hit"),
    "Ph": with_ph,
    "yes and no": pairs_yes_no,
    "obvious rows left out": without_obvious_rows,
    "rows for 2 and 3": lambda grid: [grid[0], *([f"hard {total}", *"H" * 10] for total in (2, 3)), *grid[1:]],
}
LAYOUTS = {
    "colons": labelled(hard="{n}", soft="A:{low}", pair="{n}:{n}"),
    "initials": labelled(hard="H{n}", soft="S{n}", pair="P{n},{n}"),
    "split8": labelled(pair="split{n}"),
    "surrender rows": surrender_apart(prefix="surrender"),
    "surrender block": surrender_apart([], ["Late surrender", *UPS]),
    "a line for each cell": line_for_each_cell,
    "upcards in words": in_words,
    "sideways": sideways,
    "notes": lambda grid: [["Decks", "6"], ["DAS", "yes"], *grid, ["H", "Hit", "S", "Stand"], ["Always split aces"]],
}


def saved(grid, path, separator=","):
    path.write_text("\n".join(map(separator.join, grid)))
    return path


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("moves", MOVES)
def test_peoples_habits_read_alike_in_any_mixture(moves, layout, path):
    for separator in ",;":
        assert Chart.from_csv(saved(LAYOUTS[layout](MOVES[moves](GRID)), path, separator)) == RIGHT


@pytest.mark.parametrize("turn", [list, sideways])
def test_three_files_are_read_together(turn, tmp_path):
    parts = [
        saved(
            turn([GRID[0], *([line[0].split()[1], *line[1:]] for line in GRID if kind in line[0])]),
            tmp_path / f"{kind}s.csv",
        )
        for kind in ("pair", "soft", "hard")
    ]
    assert Chart.from_csv(*parts) == Chart.from_csv(parts) == RIGHT
    assert as_json(f"evaluate {' '.join(map(str, parts))} --surrender late")["chart"] == dict(RIGHT.rows())


def test_ph_splits_only_where_the_rules_allow_a_double_after_it(path):
    Chart.from_csv(saved(with_ph(GRID), path)).to_csv(path)
    chart, no_das = Chart.from_csv(path), Rules(double_after_split=False)
    assert [chart.under(rules)["2,2", up] for rules in (Rules(), no_das) for up in (2, 3)] == ["P", "P", "H", "H"]
    hitting = RIGHT.replace({("2,2", 2): "H", ("2,2", 3): "H"}).expected_return(no_das)
    assert (
        chart.expected_return(no_das)
        == hitting
        == pytest.approx(evaluate(chart, rules=no_das).expected_return, abs=1e-15)
    )


def test_ten_point_columns_that_disagree_are_an_error(path):
    grid = in_words(GRID)
    grid[8][-1] = "S"
    with pytest.raises(ValueError, match="row hard 11, column 10 is given twice"):
        Chart.from_csv(saved(grid, path))


def test_a_no_break_space_in_a_windows_file_is_a_space(path):
    path.write_bytes("\n".join(map(",".join, GRID)).replace(" ", "\xa0").encode("cp1252"))
    assert Chart.from_csv(path) == RIGHT


@pytest.mark.parametrize(("name", "advice"), [("agent.py", "agent.py:policy"), ("ppo.zip", "load a saved model")])
def test_a_script_or_a_saved_model_is_not_read_as_a_chart(name, advice, tmp_path):
    with pytest.raises(ValueError, match=advice):
        Chart.from_csv(saved(GRID, tmp_path / name))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Chart(np.full((38, 11), 257)), "row hard 4, column A holds 257"),
        (lambda: Chart(np.full((38, 11), np.nan)), "holds nan"),
        (lambda: Chart(np.zeros((100, 11))), r"not float64 of shape \(100, 11\)"),
        (lambda: Chart(np.full((38, 11), 4)), "only a pair can split"),
        (lambda: CHART.replace(insures="no"), "insures must be True or False"),
        (lambda: CHART(Observation(total=11, upcard=6)), "can_hit=1"),
        (lambda: CHART(Observation(16, 11, can_hit=1)), "with the ace as 1, not 11"),
        (lambda: CHART.predict(np.full((2, 18), 0.5)), "total must be a whole number"),
        (lambda: CHART(np.zeros(30, np.float32)), "reads the 18 fields"),
    ],
)
def test_what_is_no_chart_or_no_observation_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_whole_numbers_may_be_floats():
    assert CHART(np.array(Observation(11, 6, can_hit=1, can_double=1), np.float32)) == Action.DOUBLE
