"""Long format: a row for each member of a plate, in runs that are independent of each other."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesnet.base.arrays import representatives
from bayesnet.base.text import counted, listing, printable, quoted
from bayesnet.data.distinct import combined, factorize
from bayesnet.data.encoding import EMPTY, date_readings, is_gap
from bayesnet.data.frames import find_label, is_dask, no_column, row_name
from bayesnet.data.partitions import Partitions
from bayesnet.errors import EvidenceError, Remedy
from bayesnet.model.plates import Plate
from bayesnet.model.states import as_number, state_name

_ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?Z?)?)?")
_UNITS = (7 * 86_400, 86_400, 3_600, 60, 1)  # in seconds
_DIGITS = re.compile(r"\d{1,100}")


@dataclass(frozen=True)
class LongFormat:
    """`index` has the column that holds each plate's member, or None for the rows' own order.

    The columns `by` tell the runs apart. A level of the frame's index may stand for a column.
    """

    index: dict[str, Hashable | None]
    by: tuple[Hashable, ...]

    @classmethod
    def read(cls, frame: Any, index: Any, by: Any) -> "LongFormat":
        """The arguments `index` and `by`, checked against the frame."""
        check_index(index)
        names = [] if by is None else by if isinstance(by, list | tuple) else [by]
        long = cls(
            {str(p): None if c is None else _label(frame, "index", c) for p, c in index.items()},
            tuple(_label(frame, "by", name) for name in names),
        )
        if len(set(long.keys)) < len(long.keys):
            raise EvidenceError(f"index and by name a column twice: {listing(long.keys)}")
        return long

    @property
    def keys(self) -> list[Hashable]:
        """The columns that say where a row belongs."""
        return [*self.by, *(label for label in self.index.values() if label is not None)]

    def check_partitions(self, frame: Any) -> None:
        """Raise if a run of a Dask frame lies in several partitions. It reads the `by` columns."""
        if not is_dask(frame) or frame.npartitions == 1:
            return
        cure = "frame.repartition(npartitions=1), or name the runs with by"
        if self.by:
            own = frame[[label for label in self.by if label in frame.columns]]
            labels = Partitions.of(own).map(lambda part: runs_by(part, self.by)[1])
            runs = labels.reduce(pd.Index.append)
            if runs.is_unique:
                return
            cure = f"frame.shuffle({list(self.by)!r})"
        run = f"The run {quoted(runs[runs.duplicated()].tolist()[0])}" if self.by else "The one run"
        raise EvidenceError(f"{run} lies in several partitions. Gather its rows with {cure}")


def check_index(index: object) -> None:
    if not isinstance(index, Mapping) or not index:
        raise EvidenceError(
            "long format needs an index, which maps a plate to the column of its members",
            remedy=Remedy(
                'Pass index={"t": "visit"}, or index={"t": None} for rows that are in order',
                "Give --index t=visit, or --index t= for rows that are in order",
            ),
        )


def _label(frame: Any, argument: str, name: object) -> Hashable:
    if not isinstance(name, Hashable) or (hasattr(name, "index") and not isinstance(name, str)):
        raise EvidenceError(f"{argument} takes a column's name, not a {type(name).__name__}")
    if (label := find_label(frame, name)) is not None:
        return label
    if name is not None and name in (frame._meta if is_dask(frame) else frame).index.names:
        return name
    raise EvidenceError(f"{argument}: the data has {no_column(name, frame.columns)}")


class PlateAxis(NamedTuple):
    """How the values of an index column become positions in a plate."""

    plate: Plate
    ordered: bool  # along a chain, a row's position is its rank
    declared: bool  # the members differ, so every run has the plate as it is declared
    within: tuple[str, ...] = ()  # the plates in each of whose members it starts afresh


@dataclass(frozen=True)
class Runs:
    """A frame's rows, sorted by run and then by member. Each array follows that order."""

    order: np.ndarray  # each row's position in the frame
    run: np.ndarray  # each row's run, numbered from 0
    members: dict[str, np.ndarray]  # each row's position in each plate
    labels: pd.Index  # of the runs
    row_labels: pd.Index  # in the frame's own order

    @classmethod
    def of(cls, frame: pd.DataFrame, long: LongFormat, axes: Sequence[PlateAxis]) -> "Runs":
        """The runs of a frame. `axes` has one for each plate of the index, the outer ones first."""
        run, labels = runs_by(frame, long.by)
        members: dict[str, np.ndarray] = {}
        for axis in axes:
            groups = combined([run, *(members[outer] for outer in axis.within)])
            members[axis.plate.name] = _positions(frame, long.index[axis.plate.name], groups, axis)
        places = combined([run, *members.values()])
        order = np.argsort(places, kind="stable")
        if len(twice := np.flatnonzero(np.diff(places[order]) == 0)):
            first, second = (row_name(frame, order[twice[0] + i]) for i in (0, 1))
            cure = "Drop one or, if they belong to different runs, name the runs' column in"
            raise EvidenceError(
                f"Two rows have the same {listing(long.keys)}: {first} and {second}",
                remedy=Remedy(f"{cure} by", f"{cure} --by"),
            )
        in_order = {plate: positions[order] for plate, positions in members.items()}
        return cls(order, run[order], in_order, labels, frame.index)

    @cached_property
    def follows(self) -> np.ndarray:
        """For each row, whether its run has one before it."""
        return np.diff(self.run, prepend=-1) == 0

    @cached_property
    def starts(self) -> np.ndarray:
        """Each run's first row."""
        return np.flatnonzero(~self.follows)

    def unsorted(self, values: np.ndarray) -> np.ndarray:
        """Values that follow the sorted rows, in the frame's own order."""
        result = np.empty_like(values)
        result[self.order] = values
        return result

    def shared(self, codes: np.ndarray, plates: Sequence[str], label: Hashable) -> np.ndarray:
        """The codes of a variable in only these plates: its rows must agree, and fill its gaps."""
        if len(plates) == len(self.members):
            return codes
        instance = combined([self.run, *(self.members[plate] for plate in plates)])
        known = np.flatnonzero(codes >= 0)
        witness = np.full(instance.max(initial=0) + 1, -1)
        witness[instance[known[::-1]]] = known[::-1]
        source = witness[instance]
        agreed = np.where(source >= 0, codes[source], EMPTY).astype(codes.dtype)
        if len(clash := known[codes[known] != agreed[known]]):
            first, second = map(self.row_name, (source[clash[0]], clash[0]))
            raise EvidenceError(
                f"The column {quoted(label)} differs between {first} and {second}, but its "
                f"variable has one value for each {' and '.join(plates) or 'run'}. "
                "Correct the cell, or declare the variable inside the plate"
            )
        return agreed

    def weights(self, by_row: np.ndarray | None) -> np.ndarray:
        """Each run's weight, from a weight for each row in the frame's order."""
        if by_row is None:
            return np.ones(len(self.labels))
        by_row = by_row[self.order]
        by_run = by_row[self.starts]
        if len(odd := np.flatnonzero(by_row != by_run[self.run])):
            raise EvidenceError(
                f"weights: {self.row_name(odd[0])} has another weight than the row before it in "
                "its run. A run counts as a whole, so give all its rows the same weight"
            )
        return by_run

    def row_name(self, row: int | np.integer) -> str:
        return row_name(self.row_labels, self.order[row])


def _key(frame: pd.DataFrame, label: Hashable) -> tuple[np.ndarray, pd.Index]:
    """Each row's position among a key column's sorted values, and those values."""
    column = frame[label] if label in frame.columns else frame.index.get_level_values(label)
    if column.ndim > 1:
        raise EvidenceError(f"The data has two columns for {printable(label)}. Drop or rename one")
    try:
        codes, values = column.factorize(sort=True)
    except TypeError:  # values of several kinds have no order
        codes, distinct = factorize(pd.Series(column))
        values = pd.Index(distinct, dtype=object)
    blank = codes < 0  # not every marker of `is_gap`, since NA may be the name of a run
    if values.dtype.kind == "O":
        blank |= np.array([*(str(v).strip() in ("", "?") for v in values), True])[codes]
    if blank.any():
        raise EvidenceError(
            f"Column {quoted(label)}, {row_name(frame, blank.argmax())}: the cell is empty, so "
            "the row has no place in a run. Fill it in, or drop the row"
        )
    return codes, values.rename(label)


def runs_by(frame: pd.DataFrame, by: Sequence[Hashable]) -> tuple[np.ndarray, pd.Index]:
    """Each row's run, and the runs' labels in sorted order."""
    if not by:
        return np.zeros(len(frame), np.int64), pd.RangeIndex(min(len(frame), 1))
    keys = [_key(frame, label) for label in by]
    if len(keys) == 1:
        return keys[0]
    run = combined([codes for codes, _ in keys])
    example = representatives(run)
    return run, pd.MultiIndex.from_arrays([values[codes[example]] for codes, values in keys])


def _positions(
    frame: pd.DataFrame, label: Hashable | None, groups: np.ndarray, axis: PlateAxis
) -> np.ndarray:
    """Each row's position in the plate."""
    plate, codes = axis.plate, np.arange(len(frame))
    if label is not None:
        codes, values = _key(frame, label)
        if axis.ordered:
            codes = _in_time_order(frame, codes, values, groups, plate)
        elif axis.declared:
            found = [plate.find(state_name(value).strip()) for value in values]
            if None in found:
                row = row_name(frame, (codes == found.index(None)).argmax())
                cause = plate.unknown(state_name(values[found.index(None)]))
                raise EvidenceError(f"Column {quoted(label)}, {row}: {cause}")
            return np.array(found, np.int64)[codes]
    places = combined([groups, codes])
    ranks = places - np.flatnonzero(np.diff(groups[representatives(places)], prepend=-1))[groups]
    if axis.declared and (longest := ranks.max(initial=-1) + 1) > plate.size:
        raise EvidenceError(
            f"A run has {counted(int(longest), 'step')}, but the plate {printable(plate.name)} has "
            f"{plate.size:,}, and cannot grow because its members differ. Declare a larger plate"
        )
    return ranks


def _in_time_order(
    frame: pd.DataFrame, codes: np.ndarray, values: pd.Index, groups: np.ndarray, plate: Plate
) -> np.ndarray:
    """The rows' codes, renumbered to follow time. A few skipped steps are an error."""
    column, times, ranks = f"The column {quoted(values.name)}", _times(values, plate), codes
    if not getattr(values, "ordered", False):  # a categorical may declare its order
        ranks = pd.factorize(values.astype(str) if times is None else times, sort=True)[0][codes]
        # Where text tells no order, but rises down each run, both readings of the data agree.
        if times is None and (pd.Series(ranks).groupby(groups).diff() < 0).any():
            raise EvidenceError(
                f"{column} holds text, such as {quoted(values[0])}, that does not tell the order "
                "of the steps. Use numbers, or dates such as 2024-03-01",
                remedy=_in_row_order("If the rows are in order already", plate),
            )
    if times is None or (steps := _whole_steps(times)) is None:
        return ranks
    order = representatives(combined([groups, ranks]))
    follows = np.flatnonzero(np.diff(groups[order]) == 0)
    apart = np.diff(steps[codes[order]])[follows]
    if (apart > 1).any() and (apart == 1).mean() > 0.5:
        at, skipped = follows[(apart > 1).argmax()], int(apart[apart > 1][0]) - 1
        first, second = row_name(frame, order[at]), row_name(frame, order[at + 1])
        cure = "Add a row with empty cells for each or, to take the rows in their order as steps"
        raise EvidenceError(
            f"{column} skips {counted(skipped, 'step')} between {first} and {second}",
            remedy=_in_row_order(cure, plate),
        )
    return ranks


def _in_row_order(start: str, plate: Plate) -> Remedy:
    return Remedy(
        f"{start}, pass index={{{quoted(plate.name)}: None}}",
        f"{start}, give --index {printable(plate.name)}=",
    )


def _times(values: pd.Index, plate: Plate) -> pd.Index | None:
    """What to sort the values by. Text must be members, numbers, dates, or like `visit 12`."""
    if isinstance(values, pd.CategoricalIndex):
        values = values.astype(values.categories.dtype)
    if isinstance(values, pd.PeriodIndex):
        return pd.Index(values.asi8)
    if values.dtype.kind in "iufmM" or not len(values):
        return pd.Timestamp(0) + values if values.dtype.kind == "m" else values
    texts = [state_name(value).strip() for value in values]
    for keys in (map(plate.find, texts), map(as_number, texts)):
        if None not in (found := list(keys)):
            return pd.Index(found)
    if gap := next(filter(is_gap, texts), None):
        raise EvidenceError(
            f"The column {quoted(values.name)} holds {quoted(gap)}, so that row has no place in "
            "its run. Fill it in, or drop the row"
        )
    if len(dates := date_readings(texts)) == 1:
        texts = [dates[0].get(text, text) for text in texts]
    if all(map(_ISO_DATE.fullmatch, texts)):
        moments = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
        return pd.Index(texts) if moments.hasnans else moments
    shapes = {_DIGITS.sub("0", text) for text in texts}
    if len(shapes) == 1 and shapes.pop().count("0") == 1:
        return pd.Index([int(_DIGITS.findall(text)[0]) for text in texts])
    return None if pd.api.types.infer_dtype(values).startswith(("string", "mixed")) else values


def _whole_steps(times: pd.Index) -> np.ndarray | None:
    """Whole numbers as they are, and dates counted in the longest unit that they all keep to."""
    if times.dtype.kind in "iuf":
        numbers = times.to_numpy(np.float64)
        return numbers if (numbers == numbers.round()).all() else None
    if times.dtype.kind != "M":
        return None
    dates = pd.DatetimeIndex(times)
    if dates.is_normalized and (dates.is_month_start.all() or dates.is_month_end.all()):
        return (12 * dates.year + dates.month).to_numpy()
    # A day is a day on the local clock, however long, and an hour is one on the clock of UTC.
    seconds = (dates.tz_localize(None) if dates.is_normalized else dates).as_unit("s").asi8
    seconds = seconds - seconds[:1]
    return seconds // next(unit for unit in _UNITS if not (seconds % unit).any())
