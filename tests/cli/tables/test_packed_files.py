"""What is particular to .xlsx and Parquet files."""

import tracemalloc
import warnings
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bayesnet import BayesianNetwork, BayesNetError, BayesNetWarning, TooLargeError
from bayesnet.cli.data_file import columns_of
from bayesnet.cli.tables import parquet, table
from bayesnet.cli.tables.columns import tidy
from bayesnet.cli.tables.reading import read_table

SHEET = "xl/worksheets/sheet1.xml"


def values(path, *variables, **options):
    net = BayesianNetwork()
    for name in variables:
        net.add(name, states=["x", "y"])
    cells = read_table(path, variables, options.pop("encoding", "utf-8"))
    frame = tidy(cells, columns_of(net), **options)
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


@pytest.fixture
def workbook(tmp_path):
    def workbook(rows, merged=(), rewrite=None, **cells):
        book, path = openpyxl.Workbook(), tmp_path / "rows.xlsx"
        for row in rows:
            book.active.append(row)
        for name, value in cells.items():
            book.active[name] = value
        for block in merged:
            book.active.merge_cells(block)
        book.save(path)
        if rewrite:
            with zipfile.ZipFile(path) as archive:
                parts = {name: archive.read(name) for name in archive.namelist()}
            assert rewrite[0] in parts[SHEET]
            parts[SHEET] = parts[SHEET].replace(*rewrite)
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, content in parts.items():
                    archive.writestr(name, content)
        return path

    return workbook


@pytest.mark.parametrize("stray", ["XFD1", "XFD2", "XFD400"])
def test_a_stray_cell_costs_one_cell(workbook, stray):
    path = workbook([["A", "B"], *[["x", "y"]] * 500], **{stray: "note"})
    tracemalloc.start()
    with warnings.catch_warnings(action="ignore"):
        cells = read_table(path, ["A", "B"]).cells
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert cells[["A", "B"]].value_counts().to_dict() == {("x", "y"): 500}
    assert peak < 500 * 16_384  # less than a byte for each cell of the rectangle


def test_a_merged_value_stands_in_every_cell_but_a_merged_title_is_no_header(workbook):
    rows = [["Survey"], ["A", "B", "C"], ["x", "y"], [None, "x", "x"], [], ["y", None, "y"]]
    assert values(workbook(rows, ["A1:C1", "A3:A5", "B3:C3", "B6:B7"])) == {
        "A": ["x", "x", "x", "y"],
        "B": ["y", "x", None, None],
        "C": ["y", "x", None, "y"],
    }


def test_a_name_may_be_merged_with_the_cell_above_it(workbook):
    rows = [["A", "Signs"], [None, "B", "C"], ["x", "y", "x"]]
    assert values(workbook(rows, ["A1:A2", "B1:C1"])) == {"A": ["x"], "B": ["y"], "C": ["x"]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [("#DIV/0!", "the error #DIV/0!"), ("#REF!", "the error #REF!"), ("=A2", "a formula with no")],
)
def test_a_cell_with_no_value_is_an_error_where_its_column_is_used(workbook, content, cause):
    path = workbook([[content], ["A", "b"], ["x", "y"], ["y", content]])
    for variables in [(), ("A", "B")]:
        with pytest.raises(BayesNetError, match=f"rows.xlsx:4: cell B4 holds {cause}"):
            values(path, *variables)
    assert values(path, "A")["A"] == ["x", "y"]
    with pytest.warns(BayesNetWarning, match="Taking 1 such cell as empty"):
        assert values(path, "B", unknown="skip")["b"] == ["y", None]
    with pytest.raises(BayesNetError, match=f"cell B1 holds {cause}"):
        values(workbook([["A", content], ["x", "y"]]), "A")


@pytest.mark.parametrize(("saved", "value"), [(b"<v>y</v>", "y"), (b"<v></v>", None)])
def test_a_formula_gives_its_saved_value_and_not_available_is_a_gap(workbook, saved, value):
    plain = b'<c r="B2" t="n"><v>7</v></c>'
    formula = b'<c r="B2" t="str"><f>A2</f>' + saved + b"</c>"
    path = workbook([["A", "B"], ["x", 7], ["x", "#N/A"]], rewrite=(plain, formula))
    assert values(path, "B")["B"] == [value, None]


def test_a_workbook_that_unpacks_to_too_much_is_refused(workbook):
    path = workbook([["A"], ["x"]], rewrite=(b"</sheetData>", b"<row/>" * 2**22 + b"</sheetData>"))
    with pytest.raises(TooLargeError, match=r"unpacks to 24.* the limit is 1.* 200 times"):
        read_table(path)


def test_a_vast_merged_range_is_refused(workbook):
    path = workbook([["A", "B"], ["x"]], ["A2:B2"], rewrite=(b'"A2:B2"', b'"A2:XFD1048576"'))
    with pytest.raises(TooLargeError, match="merged ranges"):
        read_table(path)


def test_a_folder_that_dask_wrote_is_read_in_the_order_of_its_rows(tmp_path):
    dd = pytest.importorskip("dask.dataframe")
    frame = pd.DataFrame({"N": range(24), "Site": ["a", "01"] * 12})
    dd.from_pandas(frame, 12).to_parquet(tmp_path / "rows", write_metadata_file=True)
    assert values(tmp_path / "rows") == frame.to_dict("list")
    dd.from_pandas(frame, 2).to_parquet(tmp_path / "keyed.parquet", partition_on="Site")
    assert values(tmp_path / "keyed.parquet") == frame.sort_values(["Site", "N"]).to_dict("list")


def test_a_folder_must_hold_one_table(tmp_path):
    with pytest.raises(BayesNetError, match=r"holds no \.parquet files"):
        read_table(tmp_path)
    pq.write_table(pa.table({"A": ["x"]}), tmp_path / "1.parquet")
    pq.write_table(pa.table({"B": ["x"]}), tmp_path / "2.parquet")
    with pytest.raises(BayesNetError, match=r"2\.parquet: .* differ in their columns: A, B"):
        read_table(tmp_path)


@pytest.mark.parametrize("kind", [pa.binary(), pa.large_binary(), pa.binary(1), pa.string()])
@pytest.mark.parametrize("stored", [None, "PLAIN", "DELTA_BYTE_ARRAY"])
def test_binary_columns_are_text(tmp_path, kind, stored):
    column, path = pa.array([b"x", None, b"y"], kind), tmp_path / "rows.parquet"
    options = {"use_dictionary": False, "column_encoding": stored} if stored else {}
    pq.write_table(pa.table({"A.a": column}), path, row_group_size=2, **options)
    assert values(path) == {"A.a": ["x", None, "y"]}


def test_bytes_that_are_no_text_are_an_error_where_their_column_is_used(tmp_path):
    pq.write_table(pa.table({"A": ["x"], "B": [b"\xe9"]}), path := tmp_path / "rows.parquet")
    with pytest.raises(BayesNetError, match=r'"B" holds bytes .* --encoding'):
        values(path)
    assert values(path, "A")["A"] == ["x"]
    assert values(path, encoding="cp1252")["B"] == ["é"]


def test_parquet_past_a_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "MOST_CELLS", 10_000)
    monkeypatch.setattr(parquet, "_UNPACKED_BYTES", 100_000)
    path, texts = tmp_path / "rows.parquet", pa.table({"A": ["x" * 1000] * 1000})
    pq.write_table(pa.table({"A": np.zeros(6000), "B": np.zeros(6000)}), path)
    with pytest.raises(TooLargeError, match="6,000 rows and 2 columns; the limit"):
        read_table(path)
    for stored in ["PLAIN", "DELTA_BYTE_ARRAY"]:
        pq.write_table(texts, path, use_dictionary=False, column_encoding=stored)
        with pytest.raises(TooLargeError, match="unpacks to"):
            read_table(path)
    pq.write_table(texts, path)  # as a dictionary, the text is held once
    assert len(read_table(path).cells) == 1000
