"""Questions asked of every row of a frame."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayesnet._seeds import generator
from bayesnet._text import counted, listing
from bayesnet.data import typed
from bayesnet.data.decoding import decode, filled
from bayesnet.data.distinct import factorize
from bayesnet.data.encoding import EMPTY, check_unknown, encode_columns, match_columns, row_name
from bayesnet.data.frames import as_frame, is_dask
from bayesnet.errors import EvidenceError, warn
from bayesnet.inference import rows, sampling
from bayesnet.inference.engine import Engine
from bayesnet.inference.evidence import Evidence


def predict_proba(
    engine: Engine,
    frame: Any,
    target: str,
    threads: int | None,
    max_memory: float,
    unknown: str = "error",
) -> Any:
    """The target's posterior for each row, a column per state; NaN where the row is impossible."""
    node = engine.expansion.node(target)
    frame = as_frame(frame)
    reader = _Reader.of(engine, frame, threads, max_memory, unknown)

    def answer(part: pd.DataFrame) -> pd.DataFrame:
        states = pd.Index(engine.expansion.variables[node].states)
        return pd.DataFrame(reader.posteriors(part, node), part.index, states, copy=False)

    return _by_partition(frame, answer)


def predict(
    engine: Engine,
    frame: Any,
    target: str,
    threads: int | None,
    max_memory: float,
    unknown: str = "error",
    as_data: bool | None = None,
) -> pd.Series:
    """The target's most probable state for each row; the first declared where several tie."""
    _refuse_dask(frame, "predict")
    typed.check_as_data(as_data)
    node = engine.expansion.node(target)
    frame = as_frame(frame)
    reader = _Reader.of(engine, frame, threads, max_memory, unknown)
    beliefs = reader.posteriors(frame, node)
    best = np.where(np.isnan(beliefs[:, 0]), EMPTY, beliefs.argmax(axis=1))
    like = frame[reader.columns[node]] if node in reader.columns else None
    variable = engine.expansion.variables[node]
    if as_data and typed.data_type(variable) != "text":
        return pd.Series(typed.as_column(typed.typed(best, variable)), frame.index, name=target)
    values = decode(best, variable.state_index, like)
    # Where the target's own column holds text, so should the answer.
    if as_data is None and _holds_text(values) and (like is None or not _holds_text(like)):
        typed.warn_of_text([variable])
    return pd.Series(values, frame.index, values.dtype, name=target, copy=False)


def _holds_text(column: Any) -> bool:
    return any(isinstance(value, str) for value in factorize(pd.Series(column))[1])


def sample(
    engine: Engine,
    n: int,
    evidence: Evidence | None,
    seed: Any,
    max_memory: float,
    as_data: bool | None,
) -> pd.DataFrame:
    """Rows drawn from the posterior: states or, with `as_data`, values of the training types."""
    typed.check_as_data(as_data)
    random = generator(seed)
    states = sampling.sample(engine, n, evidence, random, max_memory)
    if as_data is None:
        typed.warn_of_text(engine.model.variables.values())
    if not as_data:
        return states
    columns = {
        name: column.array
        if typed.data_type(variable) == "text"
        else typed.as_column(typed.typed(column.array.codes, variable, random))
        for (name, column), variable in zip(states.items(), engine.expansion.variables, strict=True)
    }
    return pd.DataFrame(columns, states.index, copy=False)


def log_likelihood(
    engine: Engine, frame: Any, threads: int | None, max_memory: float, unknown: str = "error"
) -> Any:
    """ln P(row) for each row; minus infinity where it is impossible."""
    frame = as_frame(frame)
    reader = _Reader.of(engine, frame, threads, max_memory, unknown)

    def answer(part: pd.DataFrame) -> pd.Series:
        nodes = list(reader.columns)
        logs = rows.log_likelihoods(engine, nodes, reader.codes(part, nodes), **reader.resources)
        return pd.Series(logs, part.index, name="log_likelihood", copy=False)

    return _by_partition(frame, answer)


def impute(
    engine: Engine, frame: Any, threads: int | None, max_memory: float, unknown: str = "error"
) -> pd.DataFrame:
    """A copy of the frame with each row's gaps filled by their most probable joint completion."""
    _refuse_dask(frame, "impute")
    frame = as_frame(frame)
    reader = _Reader.of(engine, frame, threads, max_memory, unknown)
    nodes = list(reader.columns)
    codes = reader.codes(frame, nodes)
    empty = codes < 0
    completed = rows.completions(engine, nodes, codes, **reader.resources)
    impossible = completed.min(axis=0, initial=0) < 0
    _warn_of_impossible(frame, impossible, "their gaps stay empty")
    result = frame.copy()
    for (node, label), gaps, line in zip(reader.columns.items(), empty, completed, strict=True):
        if len(at := np.flatnonzero(gaps & ~impossible)):
            result[label] = filled(frame[label], at, line[at], engine.expansion.variables[node])
    return result


@dataclass(frozen=True)
class _Reader:
    """Reads a frame's rows, or a partition's, as evidence."""

    engine: Engine
    columns: dict[int, Hashable]
    resources: dict[str, Any]
    skips_unknown: bool

    @classmethod
    def of(
        cls, engine: Engine, frame: Any, threads: int | None, max_memory: float, unknown: str
    ) -> "_Reader":
        check_unknown(unknown)
        columns = match_columns(frame.columns, engine.expansion)
        if len(frame.columns) and not columns:
            warn(
                f"None of the columns ({listing(frame.columns)}) names a variable, so the rows "
                f"hold no evidence. The variables: {listing(engine.expansion.names)}"
            )
        if threads is None and is_dask(frame):
            threads = 1  # Dask spreads the partitions over the cores itself
        return cls(
            engine, columns, {"threads": threads, "max_memory": max_memory}, unknown == "skip"
        )

    def codes(self, part: pd.DataFrame, nodes: list[int]) -> np.ndarray:
        indexes = [self.engine.expansion.variables[node].state_index for node in nodes]
        labels = [self.columns[node] for node in nodes]
        return encode_columns(part, labels, indexes, unseen={} if self.skips_unknown else None)

    def posteriors(self, part: pd.DataFrame, target: int) -> np.ndarray:
        nodes = [node for node in self.columns if node != target]
        codes = self.codes(part, nodes)
        beliefs = rows.posteriors(self.engine, target, nodes, codes, **self.resources)
        _warn_of_impossible(part, np.isnan(beliefs[:, 0]), "the answer there is NaN")
        return beliefs


def _by_partition(frame: Any, answer: Callable[[pd.DataFrame], Any]) -> Any:
    if not is_dask(frame):
        return answer(frame)
    return frame.map_partitions(answer, meta=answer(frame._meta))


def _refuse_dask(frame: Any, method: str) -> None:
    if is_dask(frame):
        raise EvidenceError(
            f"{method} takes a pandas frame, since its result's type depends on the rows. "
            "Use predict_proba, or call it on each partition with frame.map_partitions(…, meta=…)"
        )


def _warn_of_impossible(frame: pd.DataFrame, impossible: np.ndarray, outcome: str) -> None:
    if impossible.any():
        warn(
            f"The network gives probability 0 to {counted(int(impossible.sum()), 'row')}, "
            f"beginning with {row_name(frame, impossible.argmax())}: {outcome}. "
            "Pass such a row to query to see which findings conflict"
        )
