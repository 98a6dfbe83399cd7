from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

import bayesnet

ROWS = "A,B\n" + "a,x\n" * 30 + "a,y\n" * 10 + "b,y\n" * 60


@pytest.fixture(autouse=True)
def files(command):
    Path("n.yaml").write_text("variables: {A: , B: {parents: A}}")
    Path("r.csv").write_text(ROWS)


def fitted(name="B"):
    return bayesnet.load("out.yaml").table(name)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", 31 / 42),
        ("--strength 0", 30 / 40),
        ("--prior bdeu --strength 8", 32 / 44),
        ("--estimate map --strength 3", 32 / 44),
    ],
)
def test_fit_gives_the_closed_form(command, options, expected):
    assert "fitted to 100 rows\nWorst fit: " in command(f"fit n.yaml r.csv -o out.yaml {options}")
    assert fitted()["a", "x"] == approx(expected)


def test_weights_stand_for_repeated_rows(command):
    Path("w.csv").write_text("a;b;Times\na;x;29,5\na;x;0,5\na;y;10\nb;y;60\n")
    command("fit n.yaml w.csv -o out.yaml --weights times")
    each = 100 / (29.5**2 + 0.5**2 + 10**2 + 60**2)
    assert fitted()["a", "x"] == approx((30 * each + 1) / (40 * each + 2))
    command("learn w.csv -o out.yaml --weights times --weighting counts --require a->b")
    assert fitted("b")["a", "x"] == approx(31 / 42)
    command("fit n.yaml w.csv -o out.yaml --weights times --weighting counts")
    assert fitted()["a", "x"] == approx(31 / 42)


def test_an_update_equals_one_fit_to_all_the_rows(command):
    command("fit n.yaml r.csv -o out.yaml")
    command("fit out.yaml r.csv -o out.yaml --update")
    assert fitted()["a", "x"] == approx(61 / 82)


def test_rows_with_gaps_are_kept(command):
    Path("g.csv").write_text("A,B\n" + "a,x\n" * 50 + "b,y\n" * 10 + "NA,y\n" * 40)
    assert "of EM" in command("fit n.yaml g.csv -o out.yaml --strength 0")
    assert fitted("A")["a"] == approx(0.5, abs=1e-3)
    assert "Raise --max-iter" in command.run("fit n.yaml g.csv -o out.yaml --max-iter 1").err


def test_written_tables_can_be_the_prior(command):
    command("sample sprinkler -n 50 --seed 1 -o s.csv")
    command("fit sprinkler s.csv -o out.yaml --prior current --strength 1e9")
    assert fitted("Rain")["yes"] == approx(0.2)


@pytest.mark.parametrize(
    ("options", "arcs"),
    [
        ("--require 'b -> a'", [("B", "A")]),
        ("--forbid 'B->A'", [("A", "B")]),
        ("--max-parents 0", []),
        ("--ignore b", []),
    ],
)
def test_learn_obeys_its_constraints(command, options, arcs):
    command(f"learn r.csv -o out.yaml {options}")
    learned = bayesnet.load("out.yaml")
    assert list(learned.graph.edges) == arcs
    assert learned.query("A")["a"] == approx(0.4, abs=0.02)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit n.yaml r.csv --weights A", 'r.csv:2: the column "A" holds "a"'),
        ("fit n.yaml r.csv --weights W", 'no column "W"'),
        ("fit n.yaml r.csv --strength -1", "0 or more"),
        ("fit n.yaml r.csv --update --prior bdeu", "drop --prior"),
        ("fit sprinkler r.csv", "none of its columns (A, B) names a variable"),
        ("learn r.csv --require A", "is no arc"),
        ("learn r.csv --require 'A->C'", 'no column "C"'),
        ("learn r.csv --score best", "bic"),
        ("learn empty.csv --require 'A->B'", "is empty"),
    ],
)
def test_a_refusal_leaves_the_old_file(command, line, cause):
    Path("out.yaml").write_text("old")
    Path("empty.csv").write_text("A,B\na,\nb,\n")
    assert cause in command.refusal(f"{line} -o out.yaml")
    assert Path("out.yaml").read_text() == "old"


def test_a_long_sample_can_be_fitted(command):
    command("sample umbrella -n 3 --index t=day --by town --seed 0 -o days.csv")
    days = pd.read_csv("days.csv")
    assert list(days) == ["town", "day", "Rain", "Umbrella"]
    assert days.town.unique().tolist() == [1, 2, 3]
    command("fit umbrella days.csv --index t=day --by town -o fitted.yaml")
