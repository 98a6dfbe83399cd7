"""Reading a table from a Parquet file, or from a folder of them as Dask and Spark write it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pandas.api.types import union_categoricals

from bayesnet.base.text import byte_size, listing, printable, quoted
from bayesnet.cli.tables.table import Header, Table, categorical, check_size
from bayesnet.data.distinct import factorize
from bayesnet.errors import BayesNetError, Place, TooLargeError, warn
from bayesnet.model.states import state_name

_SUFFIXES = (".parquet", ".pq")
_UNPACKED_BYTES = 2**31
_ROW_NUMBERS = ("__index_level_", "__null_dask_index__")
_NO_KEY = "__HIVE_DEFAULT_PARTITION__"
_DELTAS = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}
_BATCH = 256  # rows


def read_parquet(path: Path, encoding: str) -> Table:
    """The table in the file or folder. `encoding` is that of the text in binary columns."""
    files = _files(path) if path.is_dir() else [path]
    _check_sizes(files, str(path))
    parts = [_read_part(file, path, encoding) for file in files]
    parts = [part for part in parts if len(part.cells)] or parts[:1]
    for part in parts:
        if odd := set(part.cells) ^ set(parts[0].cells):
            cause = f"the folder's files differ in their columns: {listing(sorted(odd))}"
            raise BayesNetError(cause, place=Place(part.source))
    joined = {name: union_categoricals([p.cells[name] for p in parts]) for name in parts[0].cells}
    cells = pd.DataFrame(joined, pd.RangeIndex(1, sum(len(part.cells) for part in parts) + 1))
    faults = {name: fault for part in parts for name, fault in part.faults.items()}
    return replace(parts[0], source=str(path), cells=cells, faults=faults)


def _files(folder: Path) -> list[Path]:
    """The folder's files in the order in which they were written: part.9 before part.10."""
    files = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in _SUFFIXES
        and path.is_file()
        and not any(name.startswith(("_", ".")) for name in path.relative_to(folder).parts)
    ]
    if not files:
        cause = "this is a folder, and it holds no .parquet files. Name the table's file"
        raise BayesNetError(cause, place=Place(str(folder)))
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))


def _keys(folders: Path) -> dict[str, str]:
    """The columns that folders named like `year=2020` stand for."""
    pairs = (name.split("=", 1) for name in folders.parts if "=" in name)
    return {unquote(key): "" if value == _NO_KEY else unquote(value) for key, value in pairs}


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    with path.open("rb") as stream:
        try:
            yield stream
        except MemoryError:
            raise
        except (pa.ArrowException, OSError, ValueError) as error:
            cause = f"this is not a sound Parquet file: {printable(error)}"
            raise BayesNetError(cause, place=Place(str(path))) from None


def _chunks(footer: Any) -> Iterator[tuple[Any, Any]]:
    """Each stored piece of each column that holds no lists: its column's schema, and its facts."""
    for position, column in enumerate(footer.schema):
        if column.path == column.name and not column.max_repetition_level:
            for group in range(footer.num_row_groups):
                yield column, footer.row_group(group).column(position)


def _prefixed(footer: Any) -> set[str]:
    """The columns of text stored as its difference from the cell above. No footer sizes those."""
    return {c.name for c, chunk in _chunks(footer) if _DELTAS.intersection(chunk.encodings)}


def _check_sizes(files: list[Path], source: str) -> None:
    """Refuse a table that would unpack to too much."""
    rows = columns = 0
    for path in files:
        with _opened(path) as stream:
            footer = pq.read_metadata(stream)
            rows += sum(footer.row_group(i).num_rows for i in range(footer.num_row_groups))
            columns = max(columns, footer.num_columns)
    check_size(rows, columns, source)
    for unpacked in accumulate(_unpacked_sizes(files)):
        if unpacked > _UNPACKED_BYTES:
            raise TooLargeError(
                f"the table unpacks to {byte_size(unpacked)} or more; the limit is "
                f"{byte_size(_UNPACKED_BYTES)}. Save fewer rows or columns",
                place=Place(source),
            )


def _unpacked_sizes(files: list[Path]) -> Iterator[int]:
    for path in files:
        with _opened(path) as stream:
            file = pq.ParquetFile(stream)
            for column, chunk in _chunks(file.metadata):
                yield max(chunk.total_uncompressed_size, column.length * chunk.num_values)
            for name in _prefixed(file.metadata):
                yield from (rows.nbytes for rows in file.iter_batches(_BATCH, columns=[name]))


def _read_part(path: Path, whole: Path, encoding: str) -> Table:
    columns, declared, faults, place = {}, set(), {}, Place(str(whole))
    with _opened(path) as stream:
        footer = pq.read_metadata(stream)
        schema, rows, prefixed = footer.schema.to_arrow_schema(), footer.num_rows, _prefixed(footer)
        # Read as a dictionary, a text is held once, however many cells repeat it.
        once = [i for i, column in enumerate(footer.schema) if column.path not in prefixed]
        file = pq.ParquetFile(stream, metadata=footer, read_dictionary=once)
        for position, name in Header(Place(str(whole), 1), schema.names).names().items():
            field = schema.field(position)
            if pa.types.is_nested(field.type):
                warn(f"ignoring the column {quoted(name)}: its cells hold lists", place=place)
            elif not name.startswith(_ROW_NUMBERS):
                if pa.types.is_dictionary(field.type):
                    declared.add(name)
                stored = file.read([field.name]).column(0)
                codes, values = factorize(stored.to_pandas(integer_object_nulls=True))
                try:
                    values = [v.decode(encoding) if isinstance(v, bytes) else v for v in values]
                except UnicodeError:
                    faults[name] = BayesNetError(
                        f"the column {quoted(name)} holds bytes that are not {printable(encoding)} "
                        "text. Give --encoding, such as cp1252, or leave the column out",
                        place=place,
                    )
                columns[name] = categorical(codes, [*map(state_name, values), ""])
        for name, text in _keys(path.relative_to(whole).parent).items():
            columns.setdefault(name, categorical(np.zeros(rows, np.int8), [text]))
        cells = pd.DataFrame(columns, pd.RangeIndex(rows))
    return Table(str(path), cells, declared=declared, faults=faults)
