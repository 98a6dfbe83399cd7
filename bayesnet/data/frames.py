"""The kinds of frame that users pass. Below this, a frame is pandas' or Dask's."""

import sys
from collections.abc import Hashable
from typing import Any

import pandas as pd

from bayesnet.errors import EvidenceError


def is_dask(frame: object) -> bool:
    """Whether this is a Dask DataFrame or Series. Dask is never imported to find out."""
    module = sys.modules.get("dask.dataframe")
    return module is not None and isinstance(frame, module.DataFrame | module.Series)


def as_frame(frame: Any) -> Any:
    """A pandas or a Dask DataFrame as it is; a Polars or an Arrow table as a pandas DataFrame."""
    if isinstance(frame, pd.DataFrame) or (is_dask(frame) and hasattr(frame, "columns")):
        return frame
    if hasattr(frame, "collect_schema") and hasattr(frame, "collect"):  # a Polars LazyFrame
        frame = frame.collect()
    if hasattr(frame, "__arrow_c_stream__") and hasattr(frame, "schema"):
        return _from_arrow(frame)
    raise EvidenceError(
        "The data must be a DataFrame (of pandas, Polars or Dask) or an Arrow table, with a column "
        f"per variable, not {type(frame).__name__}. Read a file with pandas.read_csv(…), or "
        "convert an array or a dict with pandas.DataFrame(…)"
    )


def _from_arrow(source: Any) -> pd.DataFrame:
    import pyarrow as pa

    # Polars' own conversion spares Arrow the dictionaries of string views, which it cannot read.
    return source.to_pandas() if hasattr(source, "to_pandas") else pa.table(source).to_pandas()


def find_label(frame: pd.DataFrame, name: object) -> Hashable | None:
    """The label of the column so named: `1` and `"1"` name the same one."""
    return next((label for label in frame.columns if str(label) == str(name)), None)
