"""The frame calls on a network with measurements or counts: a reading goes in its fine cell."""

from typing import Any

import numpy as np
import pandas as pd

from bayesnet.base.text import printable, quoted
from bayesnet.data.dataset import Reading
from bayesnet.data.encoding import _SKIP_UNKNOWN, encode
from bayesnet.data.frames import as_frame, is_dask, row_name
from bayesnet.data.matching import match_columns
from bayesnet.data.runs import runs_by
from bayesnet.errors import EvidenceError, TooLargeError
from bayesnet.inference.refinement.assembly import number_name
from bayesnet.inference.refinement.discretising import Span
from bayesnet.inference.refinement.graph import Numbers
from bayesnet.inference.rows import frames
from bayesnet.inference.rows.readers import long_columns, reader_for, rows_of
from bayesnet.inference.tabled import Tabled
from bayesnet.inference.tabled import tabled as cut
from bayesnet.model.states import as_number
from bayesnet.model.variable import Variable

_SHORT, _UNSETTLED = 10, 0.2  # steps, and how much finer cells may move a step's log-likelihood


def predict_proba(
    numbers: Numbers, frame: Any, target: str, reading: Reading, past: bool = False
) -> Any:
    tabled = covering(cut(numbers), frame, reading, target)
    rows = renamed(tabled, frame, reading, target)
    return frames.predict_proba(tabled.engine, rows, target, reading, past)


def predict(
    numbers: Numbers, frame: Any, target: str, reading: Reading, as_data: bool | None, past: bool
) -> Any:
    """A number is predicted by its mean."""
    tabled = covering(cut(numbers), frame, reading, target)
    rows, fine = renamed(tabled, frame, reading, target), tabled.fine(target)
    if as_data is False or not tabled.shown.model.find(target)[0].is_number:
        return frames.predict(tabled.engine, rows, target, reading, as_data, past)
    beliefs = frames.predict_proba(tabled.engine, rows, fine, reading, past)
    points = np.array(tabled.engine.model.find(fine)[0].numbers)
    return frames._by_partition(beliefs, lambda part: part.dot(points).rename(target))


def impute(numbers: Numbers, frame: Any, reading: Reading, draws: int | None, seed: Any) -> Any:
    tabled, labels = covering(cut(numbers), frame, reading), as_frame(frame).columns
    found = frames.impute(tabled.engine, renamed(tabled, frame, reading), reading, draws, seed)
    for each in found if isinstance(found, list) else [found]:
        each.columns = labels
    return found


def log_likelihood(numbers: Numbers, frame: Any, reading: Reading) -> Any:
    """A measurement counts by its density: its cell's probability over the cell's width."""
    if is_dask(frame):
        return frames._by_partition(frame, lambda part: log_likelihood(numbers, part, reading))
    frame = as_frame(frame)
    fine, coarse, longest = _cuts(cut(numbers), frame, reading)
    found = _log_densities(fine, frame, reading)
    if coarse is None or (long := reading.long_format(frame)) is None:
        return found
    change = found - _log_densities(coarse, frame, reading)  # it falls as the squared width does
    rows = np.bincount(runs_by(frame, long.by)[0])
    _check_settled(change.iloc[rows.argmax()] / rows.max(), len(longest))
    if (ratio := fine.cells / coarse.cells) < 1.3:
        return found
    return found + change.where(np.isfinite(change), 0) / (ratio**2 - 1)


def total_log_width(tabled: Tabled, rows: Any, reading: Reading) -> float:
    """By how much the log probability of all the renamed rows' cells exceeds their log density."""
    widths = frames._by_partition(rows, lambda part: pd.Series(_log_widths(tabled, part, reading)))
    return float(widths.sum().compute() if is_dask(rows) else widths.sum())


def _log_densities(tabled: Tabled, frame: Any, reading: Reading) -> Any:
    rows = renamed(tabled, frame, reading)
    return frames.log_likelihood(tabled.engine, rows, reading) - _log_widths(tabled, rows, reading)


def _log_widths(tabled: Tabled, rows: Any, reading: Reading) -> np.ndarray:
    """For each run, the sum over the cells that its measurements fall in."""
    reader, long = reader_for(tabled.engine, rows, reading), reading.long_format(rows)
    coded = rows_of(reader, rows, reading)
    run = runs_by(coded.keys, long.by)[0] if long else np.arange(len(rows))
    logs = np.zeros(run.max(initial=-1) + 1)
    for codes, variable in zip(coded.codes, reader.columns.values(), strict=True):
        own, bins = tabled.shown.model.variables.get(variable.name), variable.scale.bins
        if bins and not variable.scale.is_whole and (own is None or not own.scale.bins):
            widths = np.diff(bins.edges)
            widths = np.where(widths < np.inf, widths, np.pad(widths[1:-1], 1, "edge"))
            owner = tabled.shown.model.variables[variable.name.removesuffix(number_name(""))]
            if (coarse := owner.scale.bins) and not owner.is_number:  # its table's bin counts whole
                widths /= np.diff(coarse.ends, axis=0)[0, coarse.find(np.array(variable.numbers))]
            at = np.flatnonzero((codes >= 0) & (widths[codes] > 0))
            keys = [*long.by, *map(long.index.get, variable.plates)] if long else [None]
            if None not in keys:  # several rows may tell of one instance
                at = at[np.unique(runs_by(coded.keys, keys)[0][at], return_index=True)[1]]
            logs += np.bincount(run[at], np.log(widths[codes[at]]), len(logs))
    return logs


def renamed(tabled: Tabled, frame: Any, reading: Reading, target: str | None = None) -> Any:
    """The frame in which each column of readings has the name of its number's fine cells."""
    frame, shown = as_frame(frame), tabled.shown
    name = "" if target is None else shown.model.find(target)[0].name
    labels = _labels(tabled, frame, reading, name)
    if target is not None and not reading.long_format(frame):
        own = labels.pop(shown.name(shown.select(target)[0]), None)
        if own is not None and tabled.fine(target) != target:
            frame = frame.drop(columns=own)
    head, names = frame.partitions[0].compute() if is_dask(frame) else frame, {}
    for name, label in labels.items():
        words = [state for state in shown.model.find(name)[0].states if as_number(state) is None]
        if tabled.fine(name) != name and not head[label].isin(words).any():
            names[label] = tabled.fine(name)
        if reading.unknown == "error" and shown.model.find(name)[0].is_number:
            _check_cells(head[label], name, tabled.engine.model.find(names.get(label, name))[0])
    return frame.rename(columns=names)


def _labels(tabled: Tabled, frame: Any, reading: Reading, target: str) -> dict[str, Any]:
    """The label of each variable's column, by the variable's name."""
    shown = tabled.shown
    if long := reading.long_format(frame):
        return long_columns(shown.model, frame, long, target)
    by_node = match_columns(frame, shown, target=target)
    return {shown.name(node): label for node, label in by_node.items()}


def _check_cells(column: pd.Series, name: str, cells: Variable) -> None:
    """The usual error would list the fine cells, which the user never declared."""
    unseen: list[Any] = []
    encode(column, cells.state_index, unseen=unseen)
    if unseen:
        place = row_name(column, int(np.argmax(column.isin(unseen[:1]))))
        cause = f"{printable(name)} is a number, and {quoted(unseen[0])} is none"
        if as_number(str(unseen[0])) is not None:
            cause = f"{printable(name)} can never be {unseen[0]}"
        raise EvidenceError(f"Column {quoted(column.name)}, {place}: {cause}", remedy=_SKIP_UNKNOWN)


def _far_spans(tabled: Tabled, frame: Any, reading: Reading, target: str) -> dict[str, Span]:
    """For each number that has readings in the wide cells of its tails, the range of them all."""
    shown, found = tabled.shown, dict[str, Span]()
    for name, label in _labels(tabled, frame, reading, target).items():
        variable, cells = shown.model.find(name)[0], tabled.engine.model.find(tabled.fine(name))[0]
        if name == target or not (variable.is_number and variable.rule and cells.scale.bins):
            continue
        column = frame[label].compute() if is_dask(frame) else frame[label]
        values, bins = pd.to_numeric(column, errors="coerce").astype(float), cells.scale.bins
        if len(values := values[np.isfinite(values)]):
            widths, ends = np.diff(bins.edges), np.array([values.min(), values.max()])
            at = bins.find(ends.clip(*bins.edges[[0, -1]]))
            is_outer = np.minimum(at, len(widths) - at) < len(widths) / 8
            if (is_outer & (widths[at] > 2.5 * np.median(widths)) | (bins.find(ends) < 0)).any():
                first = shown.name(shown.nodes(variable)[0])  # instances share their cells
                both = [*ends, *found.get(first, ()), np.median(bins.edges)]
                found[first] = float(min(both)), float(max(both))
    return {name: (a - (b - a) / 50, b + (b - a) / 50) for name, (a, b) in found.items()}


def covering(tabled: Tabled, frame: Any, reading: Reading, target: str | None = None) -> Tabled:
    """Cells that hold the frame's readings, and are fine enough for its longest run."""
    fine, coarse, longest = _cuts(tabled, as_frame(frame), reading, target)
    if coarse is not None:
        plain = Reading(reading.unknown, reading.index, reading.by)
        change = _log_densities(fine, longest, plain) - _log_densities(coarse, longest, plain)
        _check_settled(change.sum() / len(longest), len(longest))
    return fine


def _cuts(
    tabled: Tabled, frame: Any, reading: Reading, target: str | None = None
) -> tuple[Tabled, Tabled | None, Any]:
    """Fine cells, and for a long chain coarser ones and the rows of its longest run.

    A number may wander, so a long table has its chains cut as far as that run goes.
    """
    model = tabled.shown.model
    chains = {variable.chain for variable in model.variables.values() if variable.is_number}
    if not (long := reading.long_format(frame)) or chains.isdisjoint(long.index):
        spans = _far_spans(tabled, frame, reading, model.find(target)[0].name if target else "")
        return tabled.recut(12, {}, spans) if spans else tabled, None, None
    long_columns(model, frame, long, "")  # which tells of a column that is missing
    frame, sizes = frame.compute() if is_dask(frame) else frame, {}
    for plate in filter(chains.__contains__, long.index):
        keys = [*long.by, *(c for p, c in long.index.items() if p != plate and c is not None)]
        runs = runs_by(frame, keys)[0] if keys else np.zeros(len(frame), int)
        counts = np.bincount(runs, minlength=1)
        sizes[plate], longest = max(int(counts.max()), 2), frame[runs == counts.argmax()]
    coarse = tabled.recut(6, sizes, {}) if len(longest) > _SHORT else None
    return tabled.recut(16, sizes, {}), coarse, longest


def _check_settled(change_per_step: float, steps: int) -> None:
    if abs(change_per_step) > _UNSETTLED:
        raise TooLargeError(
            f"over a run of {steps:,} steps, the numbers range too far for one set of cells. "
            "Follow each run with filter(), or ask about it with marginals()"
        )
