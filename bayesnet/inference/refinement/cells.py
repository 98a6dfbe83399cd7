"""The cells into which a number is cut, what falls into each, and where to cut."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bayesnet.base.arrays import counted_off
from bayesnet.model.bins import Bins
from bayesnet.rules.formula.evaluation import ROUNDING

GAUSS, CORNERS, MIDDLE = 0.5 - 0.5 / math.sqrt(3), 0.0, 0.5
"""Where a cell is looked at: so far in from each end, as a share of its width."""

NONE = np.empty(0)
TINY = 1e-150  # no cell is narrower, so that the square of its width is a number
_GROWTH = 0.7  # a cell is at most this share wider than its distance from a narrow one
_WITHIN = np.r_[0, 1 / (1 + np.exp(np.linspace(12, -12, 25))), 1]  # finer towards a cell's ends


@dataclass(frozen=True, eq=False)
class Cells:
    """The intervals between `edges`, and then the single points `atoms`.

    A count is `whole`, and its edges lie halfway between whole numbers. The first and the last
    interval take whatever lies beyond them, unless that end is `trimmed`. Each of the
    `pins` is a narrow interval's position, and the very number that it counts as.
    """

    edges: np.ndarray
    atoms: np.ndarray
    whole: bool = False
    trimmed: tuple[bool, bool] = (False, False)
    pins: Sequence[tuple[int, float]] = ()

    @cached_property
    def intervals(self) -> int:
        return max(len(self.edges) - 1, 0)

    @cached_property
    def size(self) -> int:
        return self.intervals + len(self.atoms)

    @cached_property
    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest number in each cell."""
        lows = np.concatenate([self.edges[:-1] + self.whole / 2, self.atoms])
        highs = np.concatenate([self.edges[1:] - self.whole / 2, self.atoms])
        for at, number in self.pins:
            lows[at] = highs[at] = number
        return lows, highs

    @cached_property
    def middles(self) -> np.ndarray:
        return self.ends[0] / 2 + self.ends[1] / 2

    @cached_property
    def variances(self) -> np.ndarray:
        widths = self.ends[1] - self.ends[0]
        return widths * (widths + 2 * self.whole) / 12

    @cached_property
    def bounds(self) -> np.ndarray:
        bounds = self.edges.copy()
        bounds[[0, -1]] = np.where(self.trimmed, bounds[[0, -1]], (-np.inf, np.inf))
        return bounds

    def points(self, where: float, *, divides: bool) -> np.ndarray:
        """Two numbers in each cell, or for the MIDDLE one."""
        lows, highs = self.ends
        if where == MIDDLE or not self.variances.any():
            return (np.floor(self.middles) if self.whole else self.middles)[None]
        widths = highs - lows
        if self.whole:
            inward = np.round(widths / 2 - np.sqrt(self.variances)) if where else 0
        else:  # a corner stays clear of the cut, at which the formula may break
            clear = np.minimum(4 * ROUNDING * np.abs(self.middles), widths / 4)
            inward = np.maximum(widths * (where or 1e-9), clear)
            if divides:  # and far from 0, where it may be infinite
                inward = np.maximum(inward, widths / 100 * (np.array(self.ends) == 0))
        return np.array([lows, highs]) + inward * np.array([[1], [-1]])

    def pinned_near(self, peaks: dict[float, float]) -> "Cells":
        """Each interval within the radius of a peak counts as that peak."""
        middles = self.middles[: self.intervals]
        near = ((x, np.flatnonzero(np.abs(middles - x) < radius)) for x, radius in peaks.items())
        return replace(self, pins=[(int(at), x) for x, positions in near for at in positions])

    def find(self, numbers: np.ndarray) -> np.ndarray:
        """The cell of each number; -1 beyond a trimmed end."""
        if self.intervals:
            found = self.bounds.searchsorted(numbers) - 1
            found[found >= self.intervals] = -1
        if not len(self.atoms):
            return found
        nearest, is_there = nearest_of(self.atoms, numbers)
        return np.where(is_there, self.intervals + nearest, found) if self.intervals else nearest


class Spread(NamedTuple):
    """In some rows, a number is its centre plus two even errors, a wide one and a narrow one."""

    rows: np.ndarray
    weight: np.ndarray
    centre: np.ndarray
    wide: np.ndarray
    narrow: np.ndarray

    def where(self, chosen: np.ndarray) -> "Spread":
        return Spread(*(part[chosen] for part in self))

    def below(self, x: np.ndarray) -> np.ndarray:
        narrow = np.maximum(self.narrow, 1e-12 * self.wide)
        x = np.clip(x - self.centre + (self.wide + narrow) / 2, 0, self.wide + narrow)

        def ramp(x: np.ndarray) -> np.ndarray:
            bend = np.minimum(x, narrow)
            return bend / narrow * bend / 2 + (x - bend)

        return (ramp(x) - ramp(np.maximum(x - self.wide, 0))) / self.wide

    def density(self, x: float) -> np.ndarray:
        narrow = np.maximum(self.narrow, 3e-3 * self.wide)  # so that neighbours share their edge
        inside = (self.wide + narrow) / 2 - np.abs(x - self.centre)
        return np.clip(inside / narrow, 0, 1) / self.wide

    def add_to(self, table: np.ndarray, cells: Cells) -> None:
        """A row reaches few cells, and only those are worked out."""
        if not len(self.rows):
            return
        points, rest = self.where(self.wide == 0), self.where(self.wide > 0)
        found = cells.find(points.centre)
        table[points.rows[found >= 0], found[found >= 0]] += points.weight[found >= 0]
        if not cells.intervals:
            table[rest.rows, cells.find(rest.centre)] += rest.weight
            return
        half, inner = (rest.wide + rest.narrow) / 2, cells.edges[1:-1]
        first = inner.searchsorted(rest.centre - half, "right")
        counts = np.maximum(inner.searchsorted(rest.centre + half) - first, 0) + 1
        which, place = counted_off(counts)
        each, columns = rest.where(which), first[which] + place
        masses = each.below(cells.bounds[columns + 1]) - each.below(cells.bounds[columns])
        table[each.rows, columns] += each.weight * np.maximum(masses, 0)


def point(number: float) -> Cells:
    return Cells(NONE, np.array([number]))


def nearest_bin(bins: Bins, numbers: np.ndarray) -> np.ndarray:
    return bins.find(np.clip(numbers, *bins.edges[[0, -1]]))


def nearest_of(rising: np.ndarray, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The position of the nearest to each number, and whether it is the same but for rounding."""
    nearest = (rising[:-1] / 2 + rising[1:] / 2).searchsorted(numbers)
    return nearest, np.abs(rising[nearest] - numbers) <= ROUNDING * np.abs(numbers)


def edges_at(cuts: np.ndarray, whole: bool) -> np.ndarray:
    """The edges that keep what is below each cut apart from what is above it."""
    return np.union1d(np.ceil(cuts) - 0.5, np.floor(cuts) + 0.5) if whole else np.unique(cuts)


def around(cuts: np.ndarray, whole: bool) -> np.ndarray:
    """Edges at the cuts alone, with a cell beyond each end."""
    edges = edges_at(cuts if len(cuts) else np.zeros(1), whole)
    margin = np.ceil(np.abs(edges).max() + 1)
    return np.r_[edges[0] - margin, edges, edges[-1] + margin]


def tidied(edges: np.ndarray, cuts: np.ndarray, whole: bool) -> np.ndarray:
    """The edges and the cuts in order, without an edge that is too near to another."""
    if whole:
        return np.union1d(np.floor(edges) + 0.5, cuts)
    if len(cuts):
        edges = edges[np.abs(cuts[nearest_of(cuts, edges)[0]] - edges) > 1e-12 * np.abs(edges)]
    edges = np.unique(edges)
    apart = np.diff(edges, prepend=-np.inf) > 1e-12 * np.abs(edges) + TINY
    return np.union1d(edges[apart], cuts) if len(cuts) else edges[apart]


def fitted(edges: np.ndarray, low: float, high: float, cuts: np.ndarray, whole: bool) -> np.ndarray:
    """The edges within what the number can reach: as far as its cuts, and its ends if near."""
    low, high = (np.round(low) - 0.5, np.round(high) + 0.5) if whole else (low, high)
    cuts = edges_at(cuts, whole)
    cuts = cuts[(cuts > low) & (cuts < high)]
    first, last = np.clip(edges[[0, -1]], low, high)
    span = (last - first) or min(high - low, abs(first) or 1.0)
    first = first if cuts.min(initial=np.inf) > first else cuts[0] - span
    last = last if cuts.max(initial=-np.inf) < last else cuts[-1] + span
    first, last = low if first - low <= span else first, high if high - last <= span else last
    inner = edges[(edges > first) & (edges < last)]
    edges = tidied(np.concatenate([[first], inner, [last]]), cuts, whole)
    return edges if len(edges) > 1 else np.array([first, first + 1e-12 * (abs(first) or 1)])


def divided(edges: np.ndarray, parts: int, whole: bool) -> np.ndarray:
    """Each interval in so many equal parts."""
    inner = edges[:-1, None] + np.diff(edges)[:, None] * (np.arange(parts) / parts)
    edges = np.append(inner, edges[-1])
    return np.unique(np.floor(edges) + 0.5 if whole else edges)


def bulk(edges: np.ndarray, masses: np.ndarray, negligible: float) -> tuple[float, float]:
    """The ends beyond which no row of masses has more than a negligible share."""
    below, above = masses.cumsum(axis=1), masses[:, ::-1].cumsum(axis=1)[:, ::-1]
    kept = (np.minimum(below, above) > negligible * below[:, -1:]).any(axis=0)
    return edges[kept.argmax()], edges[len(kept) - kept[::-1].argmax()]


def peaks(cells: Cells, masses: np.ndarray, cuts: np.ndarray, unit: float) -> dict[float, float]:
    """The cuts and round numbers at which a posterior is as narrow as cells go, with a radius."""
    narrow = cells.middles[: cells.intervals][np.diff(cells.edges) < 1e-7 * np.abs(cells.edges[1:])]
    rounded = sorted({float(f"{x:.7g}") for x in narrow}, key=lambda x: len(str(x)))
    found = {}
    for x in [*cuts.tolist(), 0.0, *rounded]:
        away, radius = np.abs(cells.middles[: cells.intervals] - x), 2e-7 * abs(x) or 2e-10 * unit
        if masses[away < radius].sum() > 0.9 * masses[away < 30 * radius].sum():
            found[x] = radius
            masses = masses * (away > 30 * radius)
    return found


def changes(cells: Cells, masses: np.ndarray, most: float) -> np.ndarray:
    """By how much the log density changes across each interval, in the steepest row of masses."""
    widths, slopes = np.diff(cells.edges), np.zeros(cells.intervals + 1)
    steps = np.abs(np.diff(np.log(masses + 1e-300) - np.log(widths)))
    steps = (steps * (masses[:, 1:] + masses[:, :-1] > 0)).max(axis=0)
    slopes[1:-1] = np.minimum(steps, most) * 2 / (widths[1:] + widths[:-1])
    return np.maximum(slopes[:-1], slopes[1:]) * widths


def shares(cells: Cells, masses: np.ndarray) -> np.ndarray:
    """For each row of masses, the share of the cuts that each interval should get.

    An interval's error is about its mass times the squared change of log density across it, and
    the sum of the errors is least where the cuts are as dense as the cube root of that.
    """
    change = changes(cells, masses, 4)
    wanted = np.cbrt(masses * (change**2 + np.minimum(2 * masses, 0.15) ** 2))  # if it is flat, too
    return wanted / np.maximum(wanted.sum(axis=1, keepdims=True), 1e-300)


def poles(masses: np.ndarray) -> np.ndarray:
    """For each row, the intervals that count for far more in it than in the first, and the most.

    A moment may be infinite within one, though it looks tame at Gauss's points. On a plateau,
    rounding alone decides which is the highest.
    """
    gains = np.pad(masses / (masses[0] + 1e-300), [(0, 0), (1, 1)])
    lower, higher = np.sort([gains[:, :-2], gains[:, 2:]], axis=0)
    is_highest = gains[:, 1:-1] > np.maximum(np.maximum(higher, 1.1 * lower), 30)
    return is_highest & (masses > 1e-3)


def graded(edges: np.ndarray, widths: np.ndarray, cuts: np.ndarray, whole: bool) -> np.ndarray:
    """New edges, about `widths` apart within each old interval, and with like neighbours.

    A wide cell beside a narrow one would spread its mass up to where it matters.
    """
    lows, highs = edges[:-1, None], edges[1:, None]
    between = np.maximum(lows - highs.T, lows.T - highs)
    reached = widths + _GROWTH * np.maximum(between, 0)
    from_below = np.where(np.tri(len(widths), k=-1, dtype=bool), reached, np.inf).min(axis=1)
    from_above = np.where(np.tri(len(widths), dtype=bool), np.inf, reached).min(axis=1)
    spans, centres = highs - lows, (_WITHIN[1:] + _WITHIN[:-1]) / 2
    rising = from_below[:, None] + _GROWTH * spans * centres
    falling = from_above[:, None] + _GROWTH * spans * (1 - centres)
    density = spans * np.diff(_WITHIN) / np.minimum(np.minimum(rising, falling), widths[:, None])
    numbers = np.append(edges[0], lows + spans * _WITHIN[1:])
    counts = np.append(0, density.cumsum())
    cuts = edges_at(cuts, whole)
    cuts = cuts[(cuts > edges[0]) & (cuts < edges[-1])]
    stops = np.interp([edges[0], *cuts, edges[-1]], numbers, counts)
    inner = [np.linspace(a, b, math.ceil(b - a - 0.2) + 1)[1:-1] for a, b in pairwise(stops)]
    found = np.interp(np.concatenate(inner), counts, numbers)
    return tidied(np.append(found, edges[[0, -1]]), cuts, whole)


def quantiles(cells: Cells, masses: np.ndarray, levels: Sequence[float]) -> np.ndarray:
    """The least number with at least so much up to it, if the mass is even within each cell."""
    order = np.argsort(cells.middles, kind="stable")
    ends = np.column_stack(cells.ends)[order].ravel()
    total = np.append(0, masses[order].cumsum()) / masses.sum()
    return np.interp(levels, np.column_stack([total[:-1], total[1:]]).ravel(), ends)
