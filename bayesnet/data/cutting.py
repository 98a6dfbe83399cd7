"""Cutting measurements as the argument `bins` says, and finding each bin's mean and spread."""

import math
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Integral
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from bayesnet.base.seeds import generator
from bayesnet.base.text import listing, printable, quoted, suggestion
from bayesnet.data import binning
from bayesnet.data.binning import FEWEST_ROWS
from bayesnet.data.counting import count
from bayesnet.data.encoding import EMPTY, as_numbers, encode
from bayesnet.data.kinds import Measure, with_bins
from bayesnet.data.partitions import Partitions
from bayesnet.data.survey import FEW, MOST_NUMBERS
from bayesnet.data.weights import Weighted
from bayesnet.errors import ModelError
from bayesnet.model.bins import Bins
from bayesnet.model.dates import as_days
from bayesnet.model.states import as_number
from bayesnet.model.variable import Variable

Cutting = Literal["auto"] | int | tuple[Any, ...] | None
"""Cuts that the binner chooses, a count of equally full bins, the user's own cuts, or no bins."""
Crowded = Callable[[Mapping[str, Variable]], Collection[str]]
"""Of variables that have their states, those that make a table or a plan too large."""

_MOST_BINS = 1000
_GLANCE = 4096  # the rows of a partition in which to look for heaps
_PAIRS_COUNTED = 2_000_000  # rows times pairs of columns, in a partition


@dataclass(frozen=True)
class Cuttings:
    """The cutting for every column of many numbers, and those for columns by name."""

    general: Cutting
    named: Mapping[str, Cutting]

    @classmethod
    def read(cls, bins: Any, names: Collection[str]) -> "Cuttings":
        """From "auto", a count, or a mapping from some of the `names` to one of those or cuts."""
        if not isinstance(bins, Cuttings):
            bins = cls(None, bins) if isinstance(bins, Mapping) else cls(bins, {})
        general, by_name = bins.general, bins.named
        if isinstance(general, Iterable) and not isinstance(general, str):
            raise ModelError('bins: cuts belong to a column, as in bins={"Age": [18, 65]}')
        for name in map(str, by_name):
            if name not in names:
                raise ModelError(
                    f"bins: there is no column {quoted(name)}.{suggestion(name, names)} "
                    f"The columns: {listing(names)}"
                )
        named = {str(name): _checked(how, f"bins for {name}") for name, how in by_name.items()}
        return cls(_checked(general, "bins"), named)

    def of(self, name: str) -> Cutting:
        """How the measurement so named is cut."""
        return self.named.get(name, self.general or "auto")

    def naming(self, measurements: Iterable[str]) -> "Cuttings":
        """The cuttings for just these columns, which are then cut however few their values."""
        return Cuttings(None, {name: self.of(name) for name in measurements})


def _checked(how: Any, subject: str) -> Cutting:
    if how is None or (isinstance(how, str) and how == "auto"):
        return None if how is None else "auto"
    if isinstance(how, Integral) and 2 <= int(how) <= _MOST_BINS:
        return int(how)
    if isinstance(how, Iterable) and not isinstance(how, str | Mapping):
        return tuple(how)
    raise ModelError(
        f'{printable(subject)} cannot be {quoted(how)}. Give "auto", a count from 2 to '
        f"{_MOST_BINS:,} or, for one column, a list of cuts"
    )


def own_cuts(given: Iterable[Any], name: str, *, dated: bool) -> tuple[float, ...]:
    """The user's cuts as numbers. Infinite ends, which `pandas.cut` needs, are dropped."""
    cuts = []
    for cut in given:
        number = as_number(str(cut))
        if number is not None and math.isinf(number):
            continue
        if (number := as_days(cut) if dated else number) is None:
            kind = "date, such as 2024-03-01" if dated else "number"
            raise ModelError(f"bins for {printable(name)}: the cut {quoted(cut)} is no {kind}")
        cuts.append(number)
    if not 0 < len(cuts) < _MOST_BINS or any(low >= high for low, high in pairwise(cuts)):
        raise ModelError(
            f"bins for {printable(name)}: give 1 to {_MOST_BINS - 1} cuts, each above the last"
        )
    return tuple(cuts)


class _Part(NamedTuple):
    """A partition's rows, and the numbers in each column of each measured variable."""

    frame: pd.DataFrame
    weights: np.ndarray | None
    numbers: dict[str, list[np.ndarray]]

    def some_rows(self, most: int) -> np.ndarray:
        rows = len(self.frame)
        return np.arange(rows) if rows <= most else generator(0).choice(rows, most, replace=False)


class _Histogram(NamedTuple):
    """What lies at each of a column's rising values or, where those were thinned, just below."""

    values: np.ndarray
    rows: np.ndarray  # a whole weight counts for so many, and any other for one
    weights: np.ndarray
    offsets: np.ndarray  # the weighted sum of the numbers less the value
    squares: np.ndarray  # and that of their squares

    def take(self, chosen: np.ndarray) -> "_Histogram":
        return _Histogram(*(each[chosen] for each in self))

    def moments(self) -> tuple[float, float]:
        """The mean and the standard deviation."""
        shares, total = self.weights / self.weights.sum(), self.weights.sum()
        with np.errstate(over="ignore", invalid="ignore"):
            mean = min(shares @ self.values + self.offsets.sum() / total, self.values[-1])
            away = self.values - mean
            variance = shares @ away**2 + (2 * away @ self.offsets + self.squares.sum()) / total
        return float(mean), math.sqrt(variance) if 0 < variance < math.inf else 0.0


def with_their_bins(
    variables: Mapping[str, Variable],
    measures: Mapping[str, Measure],
    cuttings: Cuttings,
    labels: Mapping[str, Sequence[Hashable]],
    parts: Partitions,
    crowded: Crowded | None,
) -> dict[str, Variable]:
    """The variables, with the measured ones cut. Under "auto", `crowded` ones get fewer bins."""

    def with_numbers(part: Weighted) -> _Part:
        numbers = {
            name: [as_numbers(part.frame[label], dated=measure.dated) for label in labels[name]]
            for name, measure in measures.items()
        }
        return _Part(*part, numbers)

    parts, found = parts.map(with_numbers), dict(variables)
    histograms = _histograms(parts, {name: measure.values for name, measure in measures.items()})
    most = {name: binning.MOST_BINS for name in measures if cuttings.of(name) == "auto"}
    others = {labels[n][0]: v for n, v in variables.items() if len(labels[n]) == 1}
    partners = _partners(parts, {name: histograms[name] for name in most}, others)
    waiting = list(measures)
    while waiting:
        for name in waiting:
            measure, (values, rows, weights, *_) = measures[name], histograms[name]
            if isinstance(cutting := cuttings.of(name), tuple):
                cuts = own_cuts(cutting, name, dated=measure.dated)
            elif isinstance(cutting, int):
                cuts = binning.even_cuts(values, weights, rows, cutting, dated=measure.dated)
            else:
                own = partners.get(name)
                cuts = binning.auto_cuts(values, weights, rows, most[name], measure.type, own)
            found[name] = _described(found[name], measure, cuts, histograms[name])
        too_large = crowded(found) if crowded and most else ()
        finest = max([3, *(most.get(name, 0) for name in too_large)])
        waiting = [name for name in too_large if most.get(name) == finest]
        most |= dict.fromkeys(waiting, finest - 1)
    return found


def _histograms(parts: Partitions, values: dict[str, np.ndarray]) -> dict[str, _Histogram]:
    if thinned := [name for name in values if len(values[name]) == MOST_NUMBERS]:
        for name, heaps in parts.map(_likely_heaps, thinned).reduce(list.__add__):
            values[name] = np.union1d(values[name], [heaps, np.nextafter(heaps, -np.inf)])
    sums = zip(values, parts.sum(_sums_by_value, values), strict=True)
    return {name: _Histogram(values[name], *each).take(each[1] > 0) for name, each in sums}


def _likely_heaps(part: _Part, names: list[str]) -> list[tuple[str, np.ndarray]]:
    """The numbers that thinning must not pass over."""
    rows, found = part.some_rows(_GLANCE), []
    for name in names:
        values, times = np.unique([line[rows] for line in part.numbers[name]], return_counts=True)
        is_heap = (times > max(1, binning.HEAP_SHARE / 2 * times.sum())) & np.isfinite(values)
        found.append((name, values[is_heap]))
    return found


def _sums_by_value(part: _Part, values: Mapping[str, np.ndarray]) -> list[np.ndarray]:
    weights = np.ones(len(part.frame)) if part.weights is None else part.weights
    rows = np.where(weights % 1 == 0, weights, 1)
    sums = [np.zeros((4, len(own))) for own in values.values()]
    for (name, own), total in zip(values.items(), sums, strict=True):
        for numbers in part.numbers[name]:
            finite = np.isfinite(numbers)
            above = np.searchsorted(own, numbers[finite]).clip(max=len(own) - 1)
            away, shares = numbers[finite] - own[above], weights[finite]
            terms = rows[finite], shares, shares * away, shares * away**2
            total += [np.bincount(above, each, len(own)) for each in terms]
    return sums


def _partners(
    parts: Partitions, histograms: Mapping[str, _Histogram], others: Mapping[Hashable, Variable]
) -> dict[str, binning.Partners]:
    """For each of these variables, the counts of the other columns that have few states."""
    few = {label: v for label, v in others.items() if 1 < len(v.states) <= FEW}
    edges = {name: binning.narrow_groups(each.weights) for name, each in histograms.items()}
    tops = {name: histograms[name].values[own[1:] - 1] for name, own in edges.items() if own[-1]}
    if not (few and tops):
        return {}
    starts = np.cumsum([0, *(len(variable.states) for variable in few.values())])[:-1]
    counts = zip(tops, parts.sum(_counts_by_partner, tops, few), strict=True)
    return {name: binning.Partners(edges[name], each, starts) for name, each in counts}


def _counts_by_partner(
    part: _Part, tops: Mapping[str, np.ndarray], partners: Mapping[Hashable, Variable]
) -> list[np.ndarray]:
    rows = part.some_rows(max(_GLANCE, _PAIRS_COUNTED // (len(tops) * len(partners))))
    weights = None if part.weights is None else part.weights[rows]
    coded = [
        (encode(part.frame[label].iloc[rows], v.state_index, unseen=[]), len(v.states))
        for label, v in partners.items()
    ]

    def counts(numbers: np.ndarray, own: np.ndarray) -> np.ndarray:
        groups = np.where(np.isfinite(numbers), np.searchsorted(own[:-1], numbers), EMPTY)
        return np.hstack([count([groups, codes], [len(own), n], weights) for codes, n in coded])

    return [np.sum([counts(x[rows], tops[name]) for x in part.numbers[name]], 0) for name in tops]


def _described(
    variable: Variable, measure: Measure, cuts: tuple[float, ...], histogram: _Histogram
) -> Variable:
    """The variable with these cuts. A bin of too few rows has its middle, or its one cut."""
    bins, values = Bins(cuts), histogram.values
    tops = bins.tops
    with np.errstate(over="ignore"):
        if (values == values.astype(np.float32)).all():  # a float32 that stands for a cut is on it
            tops = np.where(bins.held_below, tops.astype(np.float32), tops)
    states = np.searchsorted(tops, values)
    means, spreads, ends = [], [], []
    for state, interval in enumerate(bins.intervals):
        own = histogram.take(states == state)
        if own.rows.sum() < FEWEST_ROWS:
            mean = binning.stand_in(interval)
            spread, outer = 0.0, [mean, mean]
        else:
            mean, spread = own.moments()
            before = own.rows.cumsum() - own.rows, own.rows.sum() - own.rows.cumsum()
            outer = [own.take(rows < FEWEST_ROWS).moments()[0] for rows in before]
        mean, *outer = (binning.within(interval, _rounded(x, measure)) for x in (mean, *outer))
        means.append(mean)
        spreads.append(float(f"{spread:.3g}"))
        ends += outer
    if not cuts and histogram.rows.sum() < FEWEST_ROWS:
        return with_bins(variable, measure, cuts, None)
    variable = with_bins(variable, measure, cuts, tuple(means))
    scale = replace(variable.scale, spreads=tuple(spreads), extent=(ends[0], ends[-1]))
    return replace(variable, scale=scale)


def _rounded(mean: float, measure: Measure) -> float:
    """The mean without the digits that summing made up; for dates, to the day or the second."""
    if measure.dated:
        per_day = 1 if measure.type == "date" else 24 * 60 * 60
        return round(mean * per_day) / per_day
    return float(f"{mean:.12g}")
