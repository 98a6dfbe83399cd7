"""Reading a frame as a Dataset. A variable without states takes them from its columns."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace
from typing import Any

from bayesnet.base.text import listing, quoted
from bayesnet.data.cutting import Cuttings
from bayesnet.data.dataset import Columns, Dataset, Reading, encoded
from bayesnet.data.kinds import NO_VALUES, Kinds
from bayesnet.data.measures import with_new_states, with_states
from bayesnet.data.measuring import Crowded, with_their_bins
from bayesnet.data.survey import survey
from bayesnet.data.weights import weighted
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
    kinds = Kinds.of(surveys, cuttings, needed)
    _report_left_out(kinds.left_out, {*needed, *cuttings.named}, len(variables))
    for name, why in kinds.unreadable.items():
        warn(f"The column {quoted(name)} is not cut into bins: {why}")

    for name in kinds.categories:
        variables[name] = with_states(variables[name], surveys[name])
    if kinds.measures:
        variables = with_their_bins(variables, kinds.measures, cuttings, labels, parts, crowded)
    kept = {c: variables[v.name] for c, v in columns.items() if v.name not in kinds.left_out}
    data = encoded(parts, kept, long, reading.unknown == "skip", reading.settings_label(frame))
    return replace(data, left_out=list(kinds.left_out))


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
