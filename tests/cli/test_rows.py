import io
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx


def table(text):
    return pd.read_csv(io.StringIO(text), keep_default_na=False, dtype={"Id": str})


def test_predict_keeps_each_row_as_typed_and_ignores_the_targets_column(command):
    Path("r.csv").write_text("Id;grass wet;RAIN\n007;YES;maybe\n\n008;no;yes\n009;?;\n")
    rows = table(command("predict sprinkler r.csv --target rain"))
    assert rows.iloc[0, :4].tolist() == ["007", "YES", "maybe", "no"]
    assert list(rows)[3:] == ["predicted Rain", "P(Rain=yes)", "P(Rain=no)"]
    assert rows["P(Rain=yes)"].tolist() == approx([0.357688, 0.071825, 0.2], abs=1e-6)


def test_predict_sorts_numbers_into_bins(command):
    Path("r.csv").write_text("Age;Id\n40;1\n40,5;2\nold;3\n")
    rows = table(command("predict screening r.csv --target Disease"))
    assert rows["P(Disease=yes)"].tolist() == approx([0.002, 0.01, 0.03])


def test_predict_takes_instances_as_columns(command):
    Path("r.csv").write_text("Umbrella[1],Umbrella[ 2 ]\nyes,yes\n")
    rows = table(command("predict umbrella r.csv --target Rain[2] --plate t=2"))
    assert rows["P(Rain[2]=yes)"].tolist() == approx([0.883357], abs=1e-6)


def test_an_impossible_row_gets_no_prediction(command):
    Path("r.csv").write_text("Rain,Sprinkler,GrassWet\nno,off,yes\nno,on,yes\n")
    Path("n.yaml").write_text(
        "variables:\n  Rain: {states: [yes, no], table: [0.5, 0.5]}\n"
        "  Sprinkler: {states: [on, off], table: [1, 0]}\n"
    )
    status, out, err = command.run("predict n.yaml r.csv --target Rain")
    assert status == 0 and "row 2" in err
    assert out.splitlines()[1:] == ["no,off,yes,,,", "no,on,yes,yes,0.5,0.5"]


def test_an_unknown_value_stops_predict_unless_skipped(command):
    Path("r.csv").write_text("GrassWet\nyes\ndamp\n")
    line = "predict sprinkler r.csv --target Rain -o out.csv"
    assert "r.csv:3: " in (message := command.refusal(line)) and "--skip-unknown" in message
    assert not Path("out.csv").exists()
    assert command.run(f"{line} --skip-unknown").status == 0
    assert pd.read_csv("out.csv")["P(Rain=yes)"][1] == approx(0.2)


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "xlsx", "parquet"])
def test_samples_and_predictions_read_back(command, suffix):
    command("sample sprinkler -n 20 --seed 1 -o plain.csv")
    command(f"sample sprinkler -n 20 --seed 1 -o a.{suffix}")
    assert "20 rows" in command(f"predict sprinkler a.{suffix} --target Rain -o b.{suffix}")
    again = command(f"predict sprinkler b.{suffix} --target Rain")
    assert again == command("predict sprinkler plain.csv --target Rain")


def test_samples_follow_the_posterior_and_the_seed(command):
    line = "sample sprinkler -n 4000 -e GrassWet=yes --seed"
    rows = table(text := command(f"{line} 1"))
    assert set(rows["GrassWet"]) == {"yes"} and len(rows) == 4000
    assert (rows["Rain"] == "yes").mean() == approx(0.357688, abs=0.03)
    assert command(f"{line} 1") == text != command(f"{line} 2")


def test_an_encoding_is_asked_for_and_obeyed(command):
    Path("r.csv").write_bytes("GrassWet,Town\nyes,Zürich\n".encode("cp1252"))
    line = "predict sprinkler r.csv --target Rain"
    assert "--encoding" in command.refusal(line)
    assert '"hex" is unknown' in command.refusal(f"{line} --encoding hex")
    assert "Zürich" in command(f"{line} --encoding cp1252")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sample sprinkler -n -1", "--rows"),
        ("sample sprinkler -n 1000000000000", "--max-memory"),
        ("sample sprinkler -o out.doc", "no table format"),
        ("predict sprinkler absent.csv --target Rain", "absent.csv: No such file"),
        ("predict sprinkler absent.csv --target Snow", 'no variable "Snow"'),
        ("predict sprinkler absent.csv", "--target"),
    ],
)
def test_a_mistake_gets_one_line(command, line, cause):
    assert cause in command.refusal(line)


def test_predict_keeps_row_names_that_have_no_header(command):
    Path("r.csv").write_text(",GrassWet\nMon,yes\nTue,no\n")
    status, out, err = command.run("predict sprinkler r.csv --target Rain")
    assert (status, "has no name" in err) == (0, True)
    assert [line.split(",")[0] for line in out.splitlines()] == ["", "Mon", "Tue"]


def test_a_date_is_the_same_state_in_any_file(command):
    Path("n.yaml").write_text(
        "variables:\n  Day: {states: [2020-01-01, 2020-01-02], table: [0.5, 0.5]}\n"
        "  Open: {states: [yes, no], parents: [Day], table: [[0, 1], [0.9, 0.1]]}\n"
    )
    days = pd.DataFrame({"Day": pd.to_datetime(["2020-01-02", "2020-01-01"])})
    days.to_excel("r.xlsx", index=False)
    days.to_parquet("r.parquet")
    days.to_csv("r.csv", index=False)
    for name in ("r.xlsx", "r.parquet", "r.csv"):
        rows = table(command(f"predict n.yaml {name} --target Open"))
        assert rows["P(Open=yes)"].tolist() == approx([0.9, 0])


def test_predict_says_which_variables_had_no_column(command, tmp_path):
    (tmp_path / "rows.csv").write_text("grass wet\nyes\n")
    outcome = command.run("predict sprinkler rows.csv --target Rain")
    assert outcome.err == "note: no column for Sprinkler\n"
    (tmp_path / "rows.csv").write_text("GrassWet,sprinkler_status\nyes,on\n")
    assert "states of Sprinkler" in command.refusal("predict sprinkler rows.csv --target Rain")


def test_predict_needs_a_column_that_names_a_variable(command):
    Path("rows.csv").write_text("Snow,rain\nyes,no\n")
    assert "(Snow) names a variable" in command.refusal("predict sprinkler rows.csv --target Rain")


def test_sample_gives_a_number_back_as_it_was_given(command, tmp_path):
    text = "variables: {Heat: {bins: [65], range: [0, 99], type: integer, table: [0.5, 0.5]}}"
    (tmp_path / "n.yaml").write_text(text)
    assert command("sample n.yaml -n 2 -e Heat=70").split() == ["Heat", "70", "70"]


def test_predict_tells_variables_apart_by_their_case(command):
    chain = "{states: [x, y], table: [0.5, 0.5]}"
    Path("n.yaml").write_text(f"plates: {{t: 2}}\nvariables:\n  a[t]: {chain}\n  A[t]: {chain}\n")
    Path("r.csv").write_text("a,A\nx,y\ny,y\n")
    assert command.run("predict n.yaml r.csv --target A --index t=")[::2] == (0, "")
