"""Questions asked of every row of a frame, and frames that are drawn."""

import math
from collections.abc import Callable
from functools import cache, partial
from itertools import starmap
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayesnet.base.seeds import generator
from bayesnet.base.text import counted, listing
from bayesnet.compile.expansion import Expansion
from bayesnet.data import typed
from bayesnet.data.dataset import Reading
from bayesnet.data.encoding import EMPTY
from bayesnet.data.frames import as_frame, is_dask, row_name
from bayesnet.data.runs import LongFormat, check_index
from bayesnet.data.typed import decode, filled, holds_numbers, mean_cells, state_cells
from bayesnet.engine import Engine
from bayesnet.engine.limits import current_resources, memory_limit, within
from bayesnet.errors import EvidenceError, warn
from bayesnet.inference.evidence import Evidence, by_node
from bayesnet.inference.questions import sampling
from bayesnet.inference.rows import coded
from bayesnet.inference.rows.readers import (
    LongReader,
    Reader,
    check_plates,
    reader_for,
    row_variable,
    rows_of,
)
from bayesnet.inference.sequences.unrolled import instance_nodes
from bayesnet.model.arguments import checked_count, items
from bayesnet.model.variable import Variable

if TYPE_CHECKING:
    from bayesnet.inference.refinement.graph import Numbers


def predict_proba(
    engine: Engine, frame: Any, target: str, reading: Reading, past: bool = False
) -> Any:
    """The target's posterior for each row, a column per state; NaN where the row is impossible."""
    frame = as_frame(frame)
    reader = reader_for(engine, frame, reading, target)
    states = _state_labels(engine.model.find(target)[0])

    def answer(part: pd.DataFrame) -> pd.DataFrame:
        beliefs = _posteriors(reader, part, target, reading, past)
        return pd.DataFrame(beliefs, part.index, states, copy=False)

    return _by_partition(frame, answer)


def _state_labels(variable: Variable) -> pd.Index:
    """The states as values of the variable's type. Bins keep their names."""
    if variable.scale.bins is None and typed.gives_values(variable, None):
        values = pd.Index(typed.as_column(typed.typed(np.arange(len(variable.states)), variable)))
        if values.is_unique:
            return values
    return pd.Index(variable.states)


def predict(
    engine: Engine,
    frame: Any,
    target: str,
    reading: Reading,
    as_data: bool | None = None,
    past: bool = False,
) -> pd.Series:
    """The target's most probable state for each row; the first declared where several tie."""
    _refuse_dask(frame, "predict")
    typed.check_as_data(as_data)
    frame = as_frame(frame)
    reader = reader_for(engine, frame, reading, target)
    beliefs = _posteriors(reader, frame, target, reading, past)
    best = np.where(np.isnan(beliefs[:, 0]), EMPTY, beliefs.argmax(axis=1))
    like = None if reader.target_label is None else frame[reader.target_label]
    variable = engine.model.find(target)[0]
    gives_values = typed.gives_values(variable, as_data)
    if as_data is None and like is not None and like.notna().any():
        gives_values = holds_numbers(like, variable) and not np.isnan(variable.scale.points).any()
    if gives_values:
        return pd.Series(typed.as_column(typed.typed(best, variable)), frame.index, name=target)
    values = decode(best, variable.state_index, like)
    return pd.Series(values, frame.index, values.dtype, name=target, copy=False)


def sample(
    engine: "Engine | Numbers", n: int, evidence: Evidence | None, seed: Any, as_data: bool | None
) -> pd.DataFrame:
    """Rows drawn from the posterior: values of the variables' types, or the names of states."""
    typed.check_as_data(as_data)
    random = generator(seed)
    drawn: dict[int, np.ndarray] = {}
    if isinstance(engine, Engine):
        codes = sampling.draw_codes(engine, n, evidence, random)
    else:
        from bayesnet.inference.refinement.sampling import sample

        (codes, drawn), engine = sample(engine, n, evidence, random), engine.engine
    given = {node: value for node, _, value in by_node(engine.expansion, evidence)}
    categories, gives_values = cache(pd.CategoricalDtype), cache(typed.gives_values)

    def column(node: int, variable: Variable) -> Any:
        line = codes[node]
        if (
            node in drawn
            and variable.is_number
            and (as_data is not False or not variable.scale.bins)
        ):
            return drawn[node]
        if not gives_values(variable, as_data):
            return pd.Categorical.from_codes(
                line, dtype=categories(variable.states), validate=False
            )
        if node in given and (number := typed.given_number(given[node], variable)) is not None:
            values = typed.of_type(np.full(len(line), number), typed.data_type(variable))
        elif node in drawn and not variable.scale.is_whole:  # the number that a formula read
            return drawn[node]
        else:
            values = typed.typed(line, variable, random)
        return typed.as_column(values)

    names, variables = engine.expansion.names, engine.expansion.variables
    columns = dict(zip(names, starmap(column, enumerate(variables)), strict=True))
    return pd.DataFrame(columns, index=pd.RangeIndex(codes.shape[1]), copy=False)


def stacked(wide: pd.DataFrame, expansion: Expansion, index: Any, by: Any) -> pd.DataFrame:
    """Each row of `wide` as a run. Several runs are numbered from 1, by default in `run`."""
    model = expansion.model
    check_index(index)
    check_plates(model, index)
    names = tuple(items(by)) if by is not None else ("run",) if len(wide) != 1 else ()
    long = LongFormat(dict(index), names)
    taken = [*long.keys, *model.variables]
    if len(names) > 1 or len(set(map(str, taken))) < len(taken):
        raise EvidenceError(
            f"index and by name the sample's new columns ({listing(long.keys)}). Give by one "
            "name, and use none twice or that a variable has"
        )
    shape = [len(wide), *(model.plates[plate].size for plate in index)]
    run, *positions = np.unravel_index(np.arange(math.prod(shape)), shape)
    members = dict(zip(index, positions, strict=True))
    columns: dict[Any, Any] = dict.fromkeys(names, run + 1)
    for name, label in index.items():
        if label is not None and (named := model.plates[name].names):
            columns[label] = pd.Categorical.from_codes(members[name], named, ordered=True)
        elif label is not None:
            columns[label] = members[name] + 1
    for name in model.variables:
        nodes = expansion.nodes(row_variable(model, long, name))
        cells = [wide.iloc[:, node] for node in nodes]
        at = (instance_nodes(expansion, name, members, len(run)) - nodes.start) * len(wide) + run
        columns[name] = pd.concat(cells, ignore_index=True).array.take(at) if cells else []
    return pd.DataFrame(columns)


def log_likelihood(engine: Engine, frame: Any, reading: Reading) -> Any:
    """ln P(row) for each row, or in long format for each run; minus infinity if impossible."""
    frame = as_frame(frame)
    reader = reader_for(engine, frame, reading)

    def answer(part: pd.DataFrame) -> pd.Series:
        return reader.log_likelihoods(rows_of(reader, part, reading)).rename("log_likelihood")

    logs = _by_partition(frame, answer)
    return logs.clear_divisions() if is_dask(logs) and reading.index is not None else logs


def impute(
    engine: Engine, frame: Any, reading: Reading, draws: int | None = None, seed: Any = None
) -> pd.DataFrame | list[pd.DataFrame]:
    """A copy of the frame with its gaps filled or, given `draws`, that many from the posterior.

    Without draws a measurement takes its posterior mean, and the rest their best joint states.
    """
    _refuse_dask(frame, "impute")
    frame = as_frame(frame)
    copies = 1 if draws is None else checked_count("draws", draws, 1)
    random = None if draws is None else generator(seed)
    reader = reader_for(engine, frame, reading)
    rows = rows_of(reader, frame, reading)
    gaps = rows.codes < 0
    columns = {i: each for i, each in enumerate(reader.columns.items()) if gaps[i].any()}
    averaged = [
        line
        for line, (label, variable) in columns.items()
        if random is None
        and holds_numbers(frame[label], variable)
        and not np.isnan(variable.scale.points).any()
    ]
    if len(averaged) < len(columns):
        fill = coded.completions if random is None else partial(coded.draws, copies, random)
        completed = reader.filled(rows, fill, copies)
    results, impossible = [frame.copy() for _ in range(copies)], np.zeros(len(frame), bool)
    for line, (label, variable) in columns.items():
        at = np.flatnonzero(gaps[line])
        if line in averaged:
            beliefs = reader.gap_posteriors(rows, line)
            possible = ~np.isnan(beliefs[:, 0])
            values = mean_cells(beliefs[possible], variable, frame[label])
        else:
            possible = completed[0, line, at] >= 0
            codes = completed[:, line].take(at[possible], axis=1).ravel()
            values = state_cells(codes, variable, frame[label], random)
        impossible[at[~possible]] = True
        if possible.any():
            versions = filled(frame[label], at[possible], values)
            if isinstance(reader, LongReader):  # the rows of one instance must hold one number
                sources = reader.sources(rows, line)
                versions = iter([each.take(sources).set_axis(frame.index) for each in versions])
            for result, column in zip(results, versions, strict=True):
                result[label] = column
    _warn_of_impossible(frame, impossible, "their gaps stay empty")
    return results[0] if draws is None else results


def _posteriors(
    reader: Reader, part: pd.DataFrame, target: str, reading: Reading, past: bool
) -> np.ndarray:
    beliefs = reader.posteriors(rows_of(reader, part, reading), target, past)
    _warn_of_impossible(part, np.isnan(beliefs[:, 0]), "the answer there is NaN")
    return beliefs


def _by_partition(frame: Any, answer: Callable[[pd.DataFrame], Any]) -> Any:
    if not is_dask(frame):
        return answer(frame)
    # Dask answers later, and spreads the partitions over the cores itself.
    limit, threads = memory_limit(), current_resources().threads or 1

    def later(part: pd.DataFrame) -> Any:
        with within(limit, threads):
            return answer(part)

    return frame.map_partitions(later, meta=answer(frame._meta))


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
