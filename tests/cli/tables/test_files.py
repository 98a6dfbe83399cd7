import csv
import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest

from bayesnet import BayesianNetwork, BayesNetError, BayesNetWarning, TooLargeError
from bayesnet.cli.data_file import columns_of
from bayesnet.cli.tables.columns import tidy
from bayesnet.cli.tables.reading import read_table
from bayesnet.cli.tables.writing import write_table

CLEAN = "Sky,Code,Weight\nsun,01,1.5\nrain,02,\nNone,01,20\nsun,,0.25\n"
MEANING = {
    "Sky": ["sun", "rain", "None", "sun"],
    "Code": ["01", "02", "01", None],
    "Weight": [1.5, None, 20.0, 0.25],
}
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
AWKWARD = [
    *["=1", "-5", "+", "@x", "NA", "'=1", "'", "-inf", "\t=2", " =3", "a", " a", "A", "01", "1"],
    *["1.0", "1,5", 'say "x"', "two\nlines", "x;=4", "好", "#N/A", "?", "True"],
]


def values(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


def network(**states):
    net = BayesianNetwork()
    for name, keys in states.items():
        net.add(name, **(keys if isinstance(keys, dict) else {"states": keys}))
    return net


@pytest.fixture
def read(tmp_path):
    def read(content, net=None, name="rows.csv", encoding="utf-8", sheet=None, **options):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        table = read_table(path, net.variables if net else (), encoding, sheet)
        return tidy(table, columns_of(net) if net else {}, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        SEMICOLONS,
        CLEAN.replace(",", "\t"),
        SEMICOLONS.replace(";", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace("1.5", '"1,5"').replace("0.25", '"0,25"'),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("Weight\n", "Weight,,\n"),
        f"Weather log\n\n{CLEAN}",
        f"Weather log,,\nSource:,station 4,\n,,\n{CLEAN}",
        f"Weather, spring\n{CLEAN}",
        f"# Weather\n# Station 4\n{CLEAN}",
        f"sep=;\nWeather, wind, waves\n{SEMICOLONS}",
        *(CLEAN.replace("02,", f"02,{gap}") for gap in ["?", "NA", "N/A", "NaN", " nan "]),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, text):
    frame = read(text)
    assert values(frame) == MEANING
    assert frame["Weight"].dtype == np.float64


def test_gzip_and_other_encodings(read):
    assert values(read(gzip.compress(CLEAN.encode()), name="rows.CSV.gz")) == MEANING
    assert values(read(CLEAN.encode("utf-16"), encoding="utf-16")) == MEANING


def test_a_sheet_with_a_title_and_a_margin(read, tmp_path):
    book = openpyxl.Workbook()
    book.create_sheet("Other").append(["x"])
    for row in [["Log"], [], list(MEANING), *zip(*MEANING.values(), strict=True)]:
        book.active.append([None, *row])
    book.save(tmp_path / "rows.xlsx")
    with pytest.warns(BayesNetWarning, match=r"\(Other\), give --sheet"):
        assert values(read(None, name="rows.xlsx")) == MEANING
    assert read(None, name="rows.xlsx", sheet="sheet").index.tolist() == [4, 5, 6, 7]
    with pytest.raises(BayesNetError, match='no sheet "Third"'):
        read(None, name="rows.xlsx", sheet="Third")


@pytest.mark.parametrize(
    ("cover", "net"), [(["Read me"], None), (["Author", "Date"], network(Sky=["sun", "rain"]))]
)
def test_a_cover_sheet_is_passed_over(read, tmp_path, cover, net):
    book = openpyxl.Workbook()
    book.active.append(cover)
    data = book.create_sheet("Data")
    data.append(["Sky", "Code"])
    data.append(["sun", "a"])
    data["XFD2"].number_format = "0.0"
    book.save(tmp_path / "rows.xlsx")
    with pytest.warns(BayesNetWarning, match='reading the sheet "Data"'):
        assert values(read(None, net, "rows.xlsx")) == {"Sky": ["sun"], "Code": ["a"]}


def test_a_line_that_never_ends_is_refused(read):
    bomb = gzip.compress(b"x\n") + gzip.compress(b"a" * 2**22) * 2**10
    with pytest.raises(TooLargeError, match=r"rows.csv.gz:2: the line reaches the limit"):
        read(bomb, name="rows.csv.gz")


def test_parquet_keeps_its_declared_categories(read, tmp_path):
    level = pd.Categorical(["low", "NA", None, "low"], ["low", "NA", "high"])
    pd.DataFrame(MEANING | {"Level": level}, [9, 3, 3, 1]).to_parquet(tmp_path / "rows.parquet")
    frame = read(None, name="rows.parquet")
    assert values(frame) == MEANING | {"Level": ["low", "NA", None, "low"]}
    assert list(frame["Level"].cat.categories) == ["low", "NA", "high"]


@pytest.mark.parametrize(
    "column",
    [pd.to_datetime(["2020-01-02 08:30", "2020-01-03 09:00"]), pd.to_timedelta([1, 2], "D")],
)
def test_parquet_names_times_as_a_fit_in_python_does(read, tmp_path, column):
    frame = pd.DataFrame({"When": column})
    frame.to_parquet(tmp_path / "rows.parquet")
    net = BayesianNetwork.from_arcs([], ["When"]).fit(frame)
    assert values(read(None, net, "rows.parquet")) == {"When": list(net.states("When"))}


@pytest.mark.parametrize(
    ("text", "decimal", "expected"),
    [
        ("x,y\n1.234,a\n5,b\n", None, [1.234, 5]),
        ('x,y\n"1,234.5",a\n5,b\n', None, [1234.5, 5]),
        ('x,y\n"1,234",0.5\n5,2\n', None, [1234, 5]),
        ("x;y\n1,234;0,5\n5;2\n", None, [1.234, 5]),
        ("x;y\n1.234;0,5\n5;2\n", None, [1234, 5]),
        ("x;y\n1 234,5;a\n−5e-1;b\n", None, [1234.5, -0.5]),
        ("x;y\n1,234;a\n5;b\n", "comma", [1.234, 5]),
        ("x;y\n1,234;a\n5;b\n", "point", [1234, 5]),
        ("x,y\n1.0,a\n1,b\n", None, [1, 1]),
        ("x,y\n1,a\n01,b\n", None, ["1", "01"]),
        (
            "x\n12345678901234567\n12345678901234568\n",
            None,
            ["12345678901234567", "12345678901234568"],
        ),
    ],
)
def test_numbers(read, text, decimal, expected):
    assert read(text, decimal=decimal)["x"].tolist() == expected


def test_a_word_among_measurements_is_pointed_out(read):
    with pytest.warns(BayesNetWarning, match=r'rows.csv:32: .*"none" is not a plain number'):
        read("x\n" + "".join(f"{i}.5\n" for i in range(30)) + "none\n")


def test_spellings_that_differ_by_case_are_one_value_unless_kept(read):
    with pytest.warns(BayesNetWarning, match='"NO" is taken for "no".*--keep-case'):
        assert read("Sick\nNO\nno\n no \n")["Sick"].tolist() == ["no"] * 3
    text = "Gene\nAA\nAa\n Aa \n"
    assert read(text, keep_case=False)["Gene"].tolist() == ["Aa"] * 3
    assert read(text, keep_case=True)["Gene"].tolist() == ["AA", "Aa", "Aa"]


def test_a_bar_parts_columns_only_if_the_first_line_has_one(read):
    assert read("Genre\ncrime|drama\nwar|drama\n")["Genre"].tolist() == ["crime|drama", "war|drama"]


@pytest.mark.parametrize("keep_case", [None, True])
def test_an_accent_is_the_same_however_it_is_stored(read, keep_case):
    towns = read("Town\nZu\u0308rich\nZu\u0308rich\nZ\u00fcrich\n", keep_case=keep_case)["Town"]
    assert towns.tolist() == ["Z\u00fcrich"] * 3


def test_dates_that_are_states_may_have_another_spelling(read):
    days = ["2024-01-31", "2024-02-01"]
    assert read("Day\n31/01/2024\n01/02/2024\n", network(Day=days))["Day"].tolist() == days
    with pytest.raises(BayesNetError, match="may be 2024-01-02 or 2024-02-01"):
        read("Day\n01/02/2024\n", network(Day=days))


def test_a_network_gives_the_names_the_states_and_the_bins(read):
    net = network(
        HomeRegion=["EU", "NA"],
        Gene=["Aa", "aa"],
        Size={"states": ["small", "big"], "bins": [2.5]},
        Doors=["2", "4"],
    )
    rows = "Survey;of;four;things\n home region ;GENE;size;Doors\n"
    rows += "eu;aa;2,5;2,0\nNA;Aa;2,6;4\n?;NA;Big;\n"
    assert values(read(rows, net)) == {
        "home region": ["EU", "NA", None],
        "GENE": ["aa", "Aa", None],
        "size": ["small", "big", "big"],
        "Doors": ["2", "4", None],
    }


def test_an_unknown_value_names_its_line_or_is_skipped(read):
    net, rows = network(Rain=["yes", "no"]), 'Log\n\nRain,Note\nyes,"two\nlines"\n\nys,x\n'
    with pytest.raises(BayesNetError, match=r'rows.csv:7: Rain has no state "ys". Did you mean'):
        read(rows, net)
    with pytest.warns(BayesNetWarning, match="Taking 1 such cell as empty"):
        assert values(read(rows, net, unknown="skip"))["Rain"] == ["yes", None]


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "a.csv", "a.csv: the file is empty"),
        ("x,y\n", "a.csv", "no rows"),
        ("x,y\na,b\na,b,c\na,b\n", "a.csv", "a.csv:3: the row has 3 cells.*line 1 has 2"),
        ("x,y\na,b\na\na,b\n", "a.csv", "a.csv:3: the row has 1 cell"),
        ("x,y\n1,a,b\n2,a,b\n3,a,b\n", "a.csv", "a.csv:2: the header looks like a row of data"),
        ("x\n0,5\n1,5\n2,5\n", "a.csv", "a.csv:2: the header looks like a row of data"),
        ("Log\nx,y, x\na,b,c\n", "a.csv", 'a.csv:2: columns 1 and 3 are both named "x"'),
        ('x,y\na,b\na,"b\na,b\n', "a.csv", "a.csv:3: .*quote"),
        ("x;y\n1;a\n1,234;b\n", "a.csv", "a.csv:3: .*--decimal"),
        ("x;y\n1;a\n1.234;b\n", "a.csv", "a.csv:3: .*--decimal"),
        ("x;y\n1.5;a\n1,5;b\n", "a.csv", "a.csv:3: .*both a decimal point"),
        ("x\ncafé\n".encode("cp1252"), "a.csv", "--encoding"),
        (CLEAN.encode("utf-16"), "a.csv", "--encoding"),
        (CLEAN.encode("utf-16-le"), "a.csv", "--encoding"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "a.csv.gz", "cut off"),
        (CLEAN, "a.xlsx", "not a sound .xlsx"),
        (CLEAN, "a.parquet", "not a sound Parquet"),
        (CLEAN, "a.xls", "Save the table as"),
    ],
)
def test_a_bad_table_gets_its_place_and_cause(read, content, name, cause):
    with pytest.raises(BayesNetError, match=cause):
        read(content, name=name)


def test_columns_must_match_variables_once(read):
    net = network(Rain=["yes", "no"])
    with pytest.raises(BayesNetError, match='"rain" and "RAIN" both stand for "Rain"'):
        read("rain,RAIN\nyes,no\n", net)


def test_rows_and_columns_that_may_not_be_data_get_warnings(read):
    with pytest.warns(BayesNetWarning, match="looks like a row of data"):
        read("a,b\na,c\nd,b\n")
    with pytest.warns(BayesNetWarning, match="ignoring column 1"):
        assert values(read(",x\n0,a\n1,b\n")) == {"x": ["a", "b"]}


@pytest.mark.parametrize("suffix", ["csv", "tsv", "csv.gz", "tsv.gz", "xlsx", "parquet"])
@pytest.mark.parametrize("columns", [["=x"], ["=x", "G[1,a]"]])
def test_our_own_output_reads_back(read, tmp_path, suffix, columns):
    frame = pd.DataFrame({name: pd.Categorical(AWKWARD) for name in columns})
    write_table(frame, tmp_path / f"out.{suffix}")
    net = network(**dict.fromkeys(columns, AWKWARD))
    assert values(read(None, net, f"out.{suffix}")) == dict.fromkeys(columns, AWKWARD)


def test_no_written_cell_is_a_formula(tmp_path):
    frame = pd.DataFrame({"=x": AWKWARD, "p": -0.1})
    write_table(frame, tmp_path / "out.csv")
    with open(tmp_path / "out.csv", encoding="utf-8", newline="") as stream:
        cells = {cell for row in csv.reader(stream) for cell in row}
    assert {cell for cell in cells if cell.strip().startswith(tuple("=+-@"))} == {"-5", "-0.1"}
    write_table(frame, tmp_path / "out.xlsx")
    rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert {cell.data_type for row in rows for cell in row} == {"s", "n"}


@pytest.mark.parametrize(
    ("name", "cause"), [("out.xlsx", "a sheet cannot hold"), ("out.doc", "no table format")]
)
def test_a_refused_table_leaves_the_old_file(tmp_path, name, cause):
    (tmp_path / name).write_text("old")
    with pytest.raises(BayesNetError, match=cause):
        write_table(pd.DataFrame({"x": ["\x1b"]}), tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_spreadsheets_error_among_numbers_is_an_empty_cell(read):
    with pytest.warns(BayesNetWarning, match="rows.csv:3: .*#DIV/0!. Taking 2 such cells as empty"):
        frame = read("Sky,Ratio\nsun,1.5\nrain,#DIV/0!\nsun,2\nrain,#VALUE!\n")
    assert np.array_equal(frame["Ratio"], [1.5, np.nan, 2, np.nan], equal_nan=True)
