"""A table means what it says, or the command asks."""

from datetime import date, timedelta
from pathlib import Path

import pandas as pd
import pytest

import bayesnet


@pytest.fixture
def learned(command):
    def learned(name, text, flags=""):
        Path(name).write_text(text)
        command(f"learn {name} -o out.yaml {flags}")
        return bayesnet.load("out.yaml")

    return learned


@pytest.mark.parametrize(
    ("cells", "flag", "states"),
    [
        ("NA EU APAC", "--na value", {"NA", "EU", "APAC"}),
        ("NA EU APAC", "--na empty", {"EU", "APAC"}),
        ("AA Aa aa", "--keep-case", {"AA", "Aa", "aa"}),
        ("mW mW MW kW", "--ignore-case", {"mW", "kW"}),
        ("a b Total", "--last-row total", {"a", "b"}),
        ("a b Total", "--last-row data", {"a", "b", "Total"}),
    ],
)
def test_an_ambiguous_table_is_refused_by_the_flag(command, learned, cells, flag, states):
    text = "X\n" + cells.replace(" ", "\n")
    assert set(learned("a.csv", text, flag).states("X")) == states
    assert flag in command.refusal("learn a.csv -o other.yaml")


@pytest.mark.parametrize("cells", ["YES NO NA", "M F NA", "HIGH LOW NA", "north south NA"])
def test_na_among_words_is_empty(learned, cells):
    assert len(learned("a.csv", "X\n" + cells.replace(" ", "\n")).states("X")) == 2


def test_spaces_part_columns_unless_the_file_says_otherwise(learned):
    text = "Rain  Wet\nyes yes\n no no \n"
    assert learned("a.txt", text).variables == ("Rain", "Wet")
    assert len(learned("a.csv", text).variables) == 1
    assert len(learned("a.txt", "The sky\nvery dark\nclear\n").variables) == 1


def test_a_case_file_has_gaps_weights_and_numbered_rows(command, learned):
    text = "// ~->[CASE-1]->~\n\nIDnum NumCases\t\tRain\n1 90\tyes // wet\n2 10\tno\n3 5\t*\n"
    net = learned("a.cas", text)
    assert (net.variables, net.states("Rain")) == (("Rain",), ("no", "yes"))
    command("fit out.yaml a.cas --strength 0 -o fitted.yaml")
    assert bayesnet.load("fitted.yaml").ask("P(Rain=yes)") == pytest.approx(0.9, abs=1e-4)
    assert "NumCases" in command.refusal("classify a.cas --target Rain")


@pytest.mark.parametrize("notes", [["Source: census"], ["Source: census", "* estimated"]])
def test_notes_below_a_table_become_no_states_unasked(command, learned, notes):
    rows = "Sky,Wind\nsun,calm\nrain,gale\n"
    text = rows + ",\n" + "".join(f"{note},\n" for note in notes)
    assert set(learned("a.csv", text, "--last-row data").states("Sky")) == {"sun", "rain", *notes}
    assert "may be a note below the table" in command.refusal("learn a.csv -o other.yaml")
    for last in "snow,\n", "\nsnow,calm\n":
        assert "snow" in learned("a.csv", rows + last).states("Sky")


def test_dates_with_short_years_are_named_as_the_cause(command):
    days = (date(2020, 1, 1) + timedelta(n) for n in range(50))
    Path("a.csv").write_text("Day,Wet\n" + "".join(f"{d:%d-%b-%y},{d.month}\n" for d in days))
    assert "dates have no one clear reading" in command.run("learn a.csv -o out.yaml").err


@pytest.mark.parametrize(
    "form", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%m/%d/%Y 12:00 AM"]
)
def test_dates_in_any_clear_spelling_are_the_same_dates(command, learned, form):
    days = [date(2020, 1, 1) + timedelta(n) for n in range(150)]
    rows = ["Day,Wet\n" + "".join(f"{d:{f}},{d.month}\n" for d in days) for f in ("%Y-%m-%d", form)]
    assert learned("a.csv", rows[0]).states("Day") == learned("b.csv", rows[1]).states("Day")
    command("predict out.yaml b.csv --target Wet")
    Path("c.csv").write_text("Day\n01/02/2020\n")
    assert "2024-03-01" in command.refusal("predict out.yaml c.csv --target Wet")


PEOPLE = [
    ["Sex", "Height", "Weight"],
    *(["fm"[n % 2], 150 + n % 30, 50.5 + n % 7] for n in range(40)),
]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("units", [["", "cm", "kg"], ["-", "[cm]", ""], ["Unit", "m^2", "%"]])
def test_a_row_of_units_is_left_out(command, suffix, units):
    for name, rows in ("clean", PEOPLE[1:]), ("units", [units, *PEOPLE[1:]]):
        frame = pd.DataFrame(rows, columns=PEOPLE[0])
        (frame.to_csv if suffix == "csv" else frame.to_excel)(f"{name}.{suffix}", index=False)
    command(f"learn clean.{suffix} -o clean.yaml")
    warning = command.run(f"learn units.{suffix} -o units.yaml").err
    assert (
        warning.startswith(f"warning: units.{suffix}:2: leaving out this row")
        and units[1] in warning
    )
    assert Path("units.yaml").read_text() == Path("clean.yaml").read_text()
    predicted = command.run(f"predict clean.yaml units.{suffix} --target Sex").out
    assert predicted == command(f"predict clean.yaml clean.{suffix} --target Sex")


@pytest.mark.parametrize(
    ("first", "other"), [("P1", "P2"), ("2024-01-31", "2024-02-01"), ("a", "a"), ("7", "8")]
)
def test_a_first_row_with_any_cell_like_data_is_data(command, first, other):
    Path("a.csv").write_text(f"X,Doors\n{first},more\n" + f"{other},2\n{other},4\n" * 5)
    assert "from 11 rows" in command("learn a.csv -o out.yaml")


def test_a_state_above_numbers_is_no_unit(command):
    Path("a.csv").write_text("Age\nold\n" + "40.5\n" * 9)
    assert len(command("predict screening a.csv --target Disease").splitlines()) == 11


@pytest.mark.parametrize("mark", ["unknown", "..", "<0.5", "inf", "not measured", "n.d.", "90+"])
def test_what_stands_in_for_a_number_is_no_unit(command, mark):
    rows = "".join(f"{name},{n},{n}\n" for n, name in enumerate("BCDEFG"))
    Path("a.csv").write_text(f"Name,Lead,Zinc\nA,{mark},{mark}\n{rows}")
    assert "from 7 rows" in command("learn a.csv -o out.yaml")


def test_a_name_beside_one_word_among_numbers_is_data(command):
    rows = "".join(f"{name},{n}\n" for n, name in enumerate("BCDEFG"))
    Path("a.csv").write_text(f"Name,Mark\nA,excused\n{rows}")
    assert "from 7 rows" in command("learn a.csv -o out.yaml")


@pytest.mark.parametrize(
    "text",
    [
        "Sky,Wind\r\r\nsun,calm\r\r\nrain,gale\r\r\nsnow,\r\r\n",
        'Sky,Wind\nsun,calm\nrain,"gale,\nthen calm"\nsnow,\n',
        "Sky,Wind\nsun,calm\nrain,gale\n,\n?,\n",
    ],
    ids=["double spacing", "a cell of two lines", "a gap"],
)
def test_a_last_row_with_one_cell_is_no_note(command, text):
    Path("a.csv").write_text(text, newline="")
    assert "from 3 rows" in command("learn a.csv -o out.yaml")


def test_a_state_below_an_empty_row_is_no_note(command):
    Path("a.csv").write_text("Rain,Sprinkler\nyes,off\n,\nno,\n")
    assert command("predict sprinkler a.csv --target GrassWet").splitlines()[-1].startswith("no,")
