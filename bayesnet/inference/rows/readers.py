"""A frame's rows, or a partition's, as evidence: in wide format or in long."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesnet.base.text import listing, printable, quoted, suggestion
from bayesnet.compile import steps
from bayesnet.compile.expansion import Expansion
from bayesnet.data.dataset import Reading, Rows, encode_rows
from bayesnet.data.distinct import combined
from bayesnet.data.encoding import EMPTY, check_unknown
from bayesnet.data.matching import long_format_remedy, match_columns
from bayesnet.data.runs import LongFormat, PlateAxis, Runs, runs_by
from bayesnet.engine import Engine
from bayesnet.errors import EvidenceError
from bayesnet.inference.rows import coded
from bayesnet.inference.sequences.trellis import Trellis
from bayesnet.inference.sequences.unrolled import Codes, Unrolled
from bayesnet.model.model import Model
from bayesnet.model.plates import Plate
from bayesnet.model.variable import Variable


class WideReader:
    """Each row is a run of the whole network, and each line of codes is one of the `nodes`."""

    long = None

    def __init__(self, engine: Engine, frame: Any, target: str | None) -> None:
        asked, name = None, ""
        if target is not None:
            variable = engine.model.find(target)[0]
            try:
                asked, name = engine.expansion.node(target), variable.name
            except EvidenceError as error:
                remedy = long_format_remedy(variable.plates)
                raise EvidenceError(error.cause, remedy=remedy) from None
        by_node = match_columns(frame, engine.expansion, target=name)
        self.target_label = None if asked is None else by_node.pop(asked, None)
        self.columns = {label: engine.expansion.variables[node] for node, label in by_node.items()}
        self.engine, self.nodes = engine, list(by_node)

    def posteriors(self, rows: Rows, target: str, past: bool) -> np.ndarray:
        if past:
            raise EvidenceError(
                'past=True needs rows that follow one another. Pass index, such as {"t": "day"}'
            )
        asked = self.engine.expansion.node(target)
        return coded.posteriors(self.engine, asked, self.nodes, rows.codes)

    def gap_posteriors(self, rows: Rows, line: int) -> np.ndarray:
        """The posterior in each empty cell of a line."""
        codes = rows.codes.compress(rows.codes[line] < 0, axis=1)
        return coded.posteriors(self.engine, self.nodes[line], self.nodes, codes)

    def log_likelihoods(self, rows: Rows) -> pd.Series:
        logs = coded.log_likelihoods(self.engine, self.nodes, rows.codes)
        return pd.Series(logs, rows.labels, copy=False)

    def filled(self, rows: Rows, fill: coded.Fill, copies: int) -> np.ndarray:
        """Copies of the codes with their gaps filled. An impossible row keeps its gaps."""
        gaps = rows.codes.min(axis=0, initial=0) < 0
        result = np.tile(rows.codes, (copies, 1, 1))
        # Picking out most of the rows would cost more than it saves.
        at = slice(None) if gaps.mean() > 0.5 else gaps
        result[:, :, at] = fill(self.engine, self.nodes, np.ascontiguousarray(rows.codes[:, at]))
        return result


class LongReader:
    """Each row is one member of the plates in one run, and each line is one of the `names`."""

    def __init__(self, model: Model, frame: Any, long: LongFormat, target: str | None) -> None:
        name = "" if target is None else model.find(target)[0].name
        by_name = long_columns(model, frame, long, name)
        self.target_label = target and by_name.get(row_variable(model, long, target).name)
        self.columns = {label: model.variables[name] for name, label in by_name.items()}
        self.model, self.long, self.names = model, long, list(by_name)

    def posteriors(self, rows: Rows, target: str, past: bool) -> np.ndarray:
        variable = self.model.find(target)[0]
        if not len(rows.labels):
            return np.empty((0, len(variable.states)))
        in_runs = arranged(self.model, self.long, self.names, rows, variable.name)
        return in_runs.runs.unsorted(in_runs.filtered() if past else in_runs.smoothed())

    def gap_posteriors(self, rows: Rows, line: int) -> np.ndarray:
        in_runs = arranged(self.model, self.long, self.names, rows, self.names[line])
        return in_runs.runs.unsorted(in_runs.prepared().posteriors())[rows.codes[line] < 0]

    def sources(self, rows: Rows, line: int) -> np.ndarray:
        """For each empty cell, a row about the same instance: the first to show it, if any does."""
        variable, gaps = self.model.variables[self.names[line]], rows.codes[line] < 0
        keys = [self.long.index[plate] for plate in variable.plates]
        if None in keys:
            return np.arange(len(gaps))
        instance = runs_by(rows.keys, [*self.long.by, *keys])[0]
        order = np.lexsort([gaps, instance])
        first = order[np.flatnonzero(np.diff(instance[order], prepend=-1))]
        return np.where(gaps, first[instance], np.arange(len(gaps)))

    def log_likelihoods(self, rows: Rows) -> pd.Series:
        run, labels = runs_by(rows.keys, self.long.by)
        if not rows.codes.size:
            return pd.Series(0.0, labels)
        in_runs = arranged(self.model, self.long, self.names, rows)
        # The members of a plate round the whole model were answered as runs of their own.
        owners = run[in_runs.runs.order[in_runs.runs.starts]]
        return pd.Series(np.bincount(owners, in_runs.prepared().log_likelihoods()), labels)

    def filled(self, rows: Rows, fill: coded.Fill, copies: int) -> np.ndarray:
        in_runs = arranged(self.model, self.long, self.names, rows)
        completed = Unrolled(*in_runs).filled(fill, copies)
        return np.stack([in_runs.runs.unsorted(completed[n].T).T for n in self.names], axis=1)


Reader = WideReader | LongReader


def reader_for(engine: Engine, frame: Any, reading: Reading, target: str | None = None) -> Reader:
    """A frame's columns, matched to a network. In a wide frame the target's own is no evidence."""
    check_unknown(reading.unknown)
    model, long = engine.model, reading.long_format(frame)
    reader = LongReader(model, frame, long, target) if long else WideReader(engine, frame, target)
    names = model.variables if long else engine.expansion.names
    used = [reader.target_label, *(long.keys if long else ())]
    others = [label for label in frame.columns if label not in used]
    if others and not reader.columns and len(names) > (target is not None):
        raise EvidenceError(
            f"None of the columns ({listing(others)}) names a variable, so the rows hold no "
            f"evidence. Rename them after the variables: {listing(names)}"
        )
    return reader


def rows_of(reader: Reader, part: pd.DataFrame, reading: Reading) -> Rows:
    return encode_rows(part, reader.columns, reader.long, {} if reading.unknown == "skip" else None)


def long_columns(
    model: Model, frame: Any, long: LongFormat, target: str = ""
) -> dict[str, Hashable]:
    """The label of each variable's column, by bare name."""
    check_plates(model, long.index)
    bare = (
        Variable(v.name, (), v.states, look=v.look, scale=v.scale) for v in model.variables.values()
    )
    names = Expansion(steps.assembled({}, bare))
    keys = [key for key in long.keys if str(key) not in model.variables]
    matched = match_columns(frame, names, ignored=keys, target=target)
    found = {names.name(node): label for node, label in matched.items()}
    for name in found:
        row_variable(model, long, name)
    long.check_partitions(frame)
    return found


def check_plates(model: Model, plates: Iterable[str]) -> None:
    if unknown := [plate for plate in plates if plate not in model.plates]:
        raise EvidenceError(
            f"index: the network has no plate {quoted(unknown[0])}."
            f"{suggestion(unknown[0], model.plates)} Its plates: {listing(model.plates) or 'none'}"
        )


def row_variable(model: Model, long: LongFormat, name: str) -> Variable:
    """The variable so named, if each row speaks of one of its instances."""
    variable, members = model.find(name)
    if members:
        raise EvidenceError(
            f"In long format each row is one member of a plate: write "
            f"{printable(variable.name)}, not {printable(name)}"
        )
    if unplaced := [plate for plate in variable.plates if plate not in long.index]:
        raise EvidenceError(
            f"A row does not say which instance of {printable(variable.label)} it is about. "
            f"Add {listing(unplaced)} to the index"
        )
    return variable


class Arranged(NamedTuple):
    """Rows as runs, and the part of the model that bears on them."""

    model: Model
    runs: Runs
    axes: list[PlateAxis]
    codes: Codes
    target: str  # empty if there is none

    def prepared(self) -> Trellis | Unrolled:
        """Step by step where the model allows it and that is cheap, and otherwise unrolled."""
        axis, *others = self.axes
        # The trellis would sum over the options of an open decision, which the engine refuses.
        decided = all(d in self.codes and self.codes[d].min() >= 0 for d in self.model.decisions)
        differ = steps.why_members_differ(self.model, axis.plate.name)
        alike = not (others or differ or steps.summaries(self.model, axis.plate.name))
        if decided and alike and not any(v.waits for v in self.model.variables.values()):
            trellis = Trellis(self.model, self.runs, self.codes, self.target)
            if trellis.is_affordable():
                return trellis
        return Unrolled(*self)

    def hiding_target(self) -> "Arranged":
        return self._replace(codes={n: line for n, line in self.codes.items() if n != self.target})

    def filtered(self) -> np.ndarray:
        """The target's posterior in each row, from the rows before it and its own other columns."""
        plate = self.time.plate.name
        seen = np.full(len(self.runs.run), EMPTY)
        if plate in self.model.variables[self.target].plates:
            seen = self.codes.get(self.target, seen)
        if isinstance(prepared := self.hiding_target().prepared(), Trellis):
            return prepared.filtered(seen)
        return Unrolled(*self._replace(codes={**self.codes, self.target: seen})).filtered(plate)

    def smoothed(self) -> np.ndarray:
        """The target's posterior in each row, from the other columns of its whole run.

        Along a chain, the rows after the target's last value have its values as evidence too.
        """
        beliefs = self.hiding_target().prepared().posteriors()
        plate = self.time.plate.name
        if self.target in self.codes and self.time.ordered:
            others = [line for name, line in self.runs.members.items() if name != plate]
            series, step = combined([self.runs.run, *others]), self.runs.members[plate]
            last = np.full(series.max() + 1, -1)
            np.maximum.at(last, series, np.where(self.codes[self.target] >= 0, step, -1))
            if (ahead := (step > last[series]) & (last[series] >= 0)).any():
                beliefs[ahead] = self.prepared().posteriors()[ahead]
        return beliefs

    @property
    def time(self) -> PlateAxis:
        """The plate along which one row comes before another."""
        return next((axis for axis in self.axes if axis.ordered), self.axes[-1])


def arranged(
    model: Model, long: LongFormat, names: Sequence[str], rows: Rows, target: str = ""
) -> Arranged:
    """One or more rows as runs. Each line of their codes is one of the `names`."""
    chains = {variable.chain for variable in model.variables.values()}
    model = steps.ancestral(model, [*names, target] if target else names)
    model, long = _with_plates_as_runs(model, long)
    axes = list(plate_axes(model, long, chains))
    runs, codes = Runs.of(rows.keys, long, axes), {}
    for name, line in zip(names, rows.codes, strict=True):
        plates = [plate for plate in model.variables[name].plates if plate in long.index]
        codes[name] = runs.shared(line[runs.order], plates, name)
    return Arranged(model, runs, axes, codes, target)


def _with_plates_as_runs(model: Model, long: LongFormat) -> tuple[Model, LongFormat]:
    """The members of a plate round the whole model are independent, so each may be a run."""
    index, by, plates = dict(long.index), list(long.by), dict(model.plates)
    for plate, label in long.index.items():
        encloses = all(plate in v.plates and v.chain != plate for v in model.variables.values())
        separable = encloses and not steps.why_members_differ(model, plate)
        if separable and label is not None and len(index) > 1:
            by.append(index.pop(plate))
            plates[plate] = Plate(plate, 1)
    resized = steps.assembled(plates, model.variables.values(), model.values)
    return resized, LongFormat(index, tuple(by))


def plate_axes(model: Model, long: LongFormat, chains: set[str | None]) -> Iterator[PlateAxis]:
    """The plates of the index, with each after those in which it is nested."""
    variables = model.variables.values()
    held = {plate: {v.name for v in variables if plate in v.plates} for plate in long.index}
    order = sorted(long.index, key=lambda p: (-len(held[p]), p in chains, long.index[p] is None))
    for position, plate in enumerate(order):
        within = tuple(outer for outer in order[:position] if held[plate] <= held[outer])
        declared = steps.why_members_differ(model, plate, but_indices=plate in chains) is not None
        yield PlateAxis(model.plates[plate], plate in chains, declared, within)
