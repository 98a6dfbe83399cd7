"""Reading a frame as a Dataset. A variable without states takes them from its columns."""

import re
from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayesnet.base.text import listing, quoted
from bayesnet.data.cutting import Crowded, Cuttings, with_their_bins
from bayesnet.data.dataset import Columns, Dataset, Reading, Rows, encode_rows
from bayesnet.data.encoding import is_gap
from bayesnet.data.frames import Names, row_name
from bayesnet.data.kinds import NO_VALUES, Kinds, with_new_states, with_states
from bayesnet.data.survey import survey
from bayesnet.data.weights import Weighted, weighted
from bayesnet.errors import EvidenceError, Remedy, warn


def read(
    frame: Any,
    columns: Columns,
    reading: Reading,
    cuttings: Cuttings,
    needed: Collection[str] = (),
    crowded: Crowded | None = None,
) -> Dataset:
    """A pandas or a Dask frame, encoded.

    Identifiers and empty columns are left out, which for a `needed` variable is an error.
    """
    long = reading.long_format(frame)
    parts = weighted(frame, reading.weights, reading.weighting, long)
    variables = {variable.name: variable for variable in columns.values()}
    labels: dict[str, list[Hashable]] = {name: [] for name in variables}
    for label, variable in columns.items():
        labels[variable.name].append(label)

    if reading.unknown == "add":
        growing = [name for name, v in variables.items() if v.states and v.scale.bins is None]
        for name, column in survey(parts, {name: labels[name] for name in growing}).items():
            variables[name] = with_new_states(variables[name], column)
    surveys = survey(parts, {name: labels[name] for name, v in variables.items() if not v.states})
    kinds = Kinds.of(surveys, cuttings.named, needed)
    _report_left_out(kinds.left_out, {*needed, *cuttings.named}, len(variables))

    for name in kinds.categories:
        variables[name] = with_states(variables[name], surveys[name])
    if kinds.measures:
        variables = with_their_bins(variables, kinds.measures, cuttings, labels, parts, crowded)
    kept = {c: variables[v.name] for c, v in columns.items() if v.name not in kinds.left_out}
    skips_unknown, intervened = reading.unknown == "skip", reading.settings_label(frame)

    def encoded(part: Weighted) -> Rows:
        rows = encode_rows(part.frame, kept, long, {} if skips_unknown else None)
        was_set = None if intervened is None else _set_cells(part.frame[intervened], kept, rows)
        return rows._replace(weights=part.weights, was_set=was_set)

    return Dataset(kept, parts.map(encoded), long, list(kinds.left_out))


def _report_left_out(reasons: Mapping[str, str], needed: Collection[str], variables: int) -> None:
    if name := next((name for name in reasons if name in needed), None):
        if reasons[name] == NO_VALUES:
            raise EvidenceError(
                f"The column {quoted(name)} is empty, so it cannot give the states. "
                "Use rows that have values, or declare the states"
            )
        raise EvidenceError(
            f"The network needs the column {quoted(name)}, which holds nothing to learn from: "
            f"{reasons[name]}",
            remedy=_or_keep("Leave it out of the arcs"),
        )
    if not reasons:
        return
    described = listing(f"{name} ({reason})" for name, reason in reasons.items())
    remedy = None if set(reasons.values()) == {NO_VALUES} else _or_keep("Drop such a column")
    if len(reasons) == variables:
        raise EvidenceError(f"The data has no column to learn from: {described}", remedy=remedy)
    warn(f"Leaving out {described}", remedy=remedy)


def _or_keep(cure: str) -> Remedy:
    start = f"{cure} or, for a state per value,"
    return Remedy(f"{start} pass bins={{column: None}}", f"{start} give --bins COLUMN=none")


def _set_cells(column: pd.Series, labels: Iterable[Hashable], rows: Rows) -> np.ndarray:
    """Whether each of the codes was set and not observed, by the column `intervened`."""
    lines = {str(label): line for line, label in enumerate(labels)}
    names, was_set = Names(lines), np.zeros(rows.codes.shape, bool)
    cells = [tuple(c) if isinstance(c, list | set | np.ndarray) else c for c in column.tolist()]
    positions, distinct = pd.Series(cells, dtype=object).factorize()
    for position, cell in enumerate(distinct):
        here = positions == position
        for name in _listed(cell, names):
            line = lines.get(names.respelled(name))
            wrong = here if line is None else here & (rows.codes[line] < 0)
            if wrong.any():
                cause = "is none of the variables with a column" if line is None else "has no value"
                raise EvidenceError(
                    f"intervened, {row_name(column, wrong.argmax())}: {quoted(name)} {cause}. Name "
                    f"those that were set, with commas, or leave the cell empty: {listing(lines)}"
                )
            was_set[line, here] = True
    return was_set


def _listed(cell: Any, names: Names) -> list[str]:
    if isinstance(cell, tuple | frozenset):
        return list(map(str, cell))
    if names.find(text := str(cell)) is not None:
        return [text]
    return [] if is_gap(cell) else list(filter(None, map(str.strip, re.split("[,;]", text))))
