"""A step's table, over the cells of the numbers that it reads.

A distribution is averaged over Gauss's points in its parents' cells. A plain number, or a
distribution much narrower than those cells, is taken as linear across them.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from bayesnet.base.arrays import counted_off
from bayesnet.inference.refinement.cells import CORNERS, GAUSS, MIDDLE, TINY, Cells, Spread
from bayesnet.model.variable import Parent
from bayesnet.rules.formula.evaluation import ROUNDING, Grid
from bayesnet.rules.formula.pieces import Piece
from bayesnet.rules.formula.steps import Input, Step

_BLOCK = 2**15  # entries: few enough to stay in the processor's cache
_MOST_VALUES = 2**21  # of a mix of counts, that are worked out one by one
_TRIALS = 256
_NARROW = 3  # standard deviations. Gauss's points would show as lumps in a cell that is wider
_SCORES, _SCORE_WEIGHTS = np.array([-1, 0, 1]) * math.sqrt(3), np.array([1, 4, 1]) / 6
_BESIDE_A_MASS = -200.0  # the logarithm of what a density counts for, where a point has mass
_NO_ROWS = Spread(np.empty(0, int), *np.empty((4, 0)))


class Reach(NamedTuple):
    """All that a number can be: these points, and the interval from `low` to `high` if any."""

    atoms: np.ndarray
    low: float = math.inf
    high: float = -math.inf

    def joined(self, other: "Reach") -> "Reach":
        atoms = np.union1d(self.atoms, other.atoms)
        return Reach(atoms, min(self.low, other.low), max(self.high, other.high))


@dataclass(eq=False)
class Family:
    """A step with what it reads. A known state or number takes no axis of the table.

    A `part` of a formula is 0 where it is undefined, since its branch is not taken there.
    """

    step: Step
    states: Mapping[Parent, Any]  # None where it is not known
    numbers: Mapping[Input, Any]  # Cells where it is not known
    part: bool = False
    faulty: set[Step] = field(default_factory=set)  # the step joins them if it is ever undefined
    is_blurred: bool = False  # it is a mix of more counts than could be taken one by one

    @cached_property
    def cells(self) -> dict[Input, Cells]:
        return {name: each for name, each in self.numbers.items() if isinstance(each, Cells)}

    def given(self, known: Iterable[Any]) -> "Family":
        """With other known states, and then other known numbers."""
        rest = iter(known)
        states = {p: s if s is None else next(rest).astype(int) for p, s in self.states.items()}
        numbers = {i: self.cells[i] if i in self.cells else next(rest) for i in self.numbers}
        return replace(self, states=states, numbers=numbers)

    @cached_property
    def shape(self) -> tuple[int, ...]:
        sizes = [self.step.states[p] for p, s in self.states.items() if s is None]
        return (*sizes, *(cells.size for cells in self.cells.values()))

    @property
    def rows(self) -> int:
        return math.prod(self.shape)

    def _worked(self, where: float) -> tuple[Any, np.ndarray, np.ndarray]:
        """The step's term and where it is undefined, by point of a cell and row; and the sides.

        Those say, for each number and each point, at which end of its cell the point lies.
        """
        axes = iter(np.indices((1, *self.shape), sparse=True)[1:])
        codes = {p: next(axes) if s is None else s for p, s in self.states.items()}
        points = {i: c.points(where, divides=self.step.divides) for i, c in self.cells.items()}
        sides = np.array(list(product(*(range(len(each)) for each in points.values()))), int).T
        numbers = {i: np.asarray(n, float) for i, n in self.numbers.items() if i not in points}
        for (name, each), side in zip(points.items(), sides, strict=True):
            numbers[name] = each[side.reshape(-1, *[1] * len(self.shape)), next(axes)]
        grid = Grid(codes, numbers, faults=[])
        found = self.step.term(grid)
        if grid.faults:
            self.faulty.add(self.step)
        return found, grid.faulty(), sides

    def _flat(self, array: np.ndarray, points: int) -> np.ndarray:
        return np.full((points, *self.shape), array).reshape(points, -1)

    def _pieces(self, where: float) -> tuple[list[Piece], np.ndarray, np.ndarray]:
        pieces, faulty, sides = self._worked(where)
        defined = self._flat(~faulty, sides.shape[1])
        pieces = [piece.changed(lambda a: self._flat(a, len(defined))) for piece in pieces]
        if defined.all():
            return pieces, defined, sides
        pieces = [p._replace(weight=np.where(defined, p.weight, 0)) for p in pieces]
        if self.part and not defined.any(axis=0).all():
            nowhere = np.broadcast_to(1.0 * ~defined.any(axis=0), defined.shape)
            pieces.append(Piece(nowhere, None, [0 * nowhere]))
        return pieces, defined, sides

    @cached_property
    def _at_corners(self) -> tuple[list[Piece], np.ndarray, np.ndarray]:
        return self._pieces(CORNERS)

    @cached_property
    def _plain(self) -> list[Spread]:
        """The branches that draw nothing."""
        if not (self.step.plain or self.part):
            return []
        pieces, defined, sides = self._at_corners
        found = []
        for piece in (piece for piece in pieces if piece.law is None):
            rows = np.flatnonzero(piece.weight.any(axis=0))
            weights, values = piece.weight[:, rows], piece.arguments[0][:, rows]
            if not (taken := weights > 0).all():
                usual = np.where(taken, values, 0).sum(axis=0) / taken.sum(axis=0)
                values = np.where(taken, values, usual)
            weight = weights.sum(axis=0) / np.maximum(defined[:, rows].sum(axis=0), 1)
            weight = np.minimum(weight, 1)
            widths, ends = _widths(values, sides), (values.min(axis=0), values.max(axis=0))
            spread = _spread(rows, weight, values.mean(axis=0), widths, ends)
            if self.step.rounds:
                spread.centre[spread.wide == 0] = spread.centre[spread.wide == 0].round()
            found.append(spread)
        return found

    def _drawn(self) -> Iterator[tuple[Piece, np.ndarray, Spread]]:
        """Each law in the rows where it has weight, and those of them where it is narrow."""
        if not self.step.draws:
            return
        pieces, _, sides = self._pieces(GAUSS)
        for whole in (piece for piece in pieces if piece.law is not None):
            rows = np.flatnonzero(whole.weight.any(axis=0))
            piece = whole if len(rows) == self.rows else whole.at(np.s_[:, rows])
            yield piece, rows, _narrow(piece, sides)

    @cached_property
    def reach(self) -> Reach:
        atoms, lows, highs = [np.empty(0)], [math.inf], [-math.inf]
        for spread in self._plain:
            atoms.append(spread.centre[spread.wide == 0])
            spread = spread.where(spread.wide > 0)
            lows.append((spread.centre - (spread.wide + spread.narrow) / 2).min(initial=np.inf))
            highs.append((spread.centre + (spread.wide + spread.narrow) / 2).max(initial=-np.inf))
        for piece in self._at_corners[0] if self.step.draws else ():
            if piece.law is not None:
                (low, high), taken = piece.support(), piece.weight > 0
                low, high = np.where(taken, low, np.inf), np.where(taken, high, -np.inf)
                low, high = low.min(axis=0), high.max(axis=0)
                atoms.append(low[low == high])
                lows.append(low[low < high].min(initial=np.inf))
                highs.append(high[low < high].max(initial=-np.inf))
        points = np.unique(np.concatenate(atoms))
        if len(points) < _BLOCK / 8:  # so that 0.1 + 0.2 is 0.3
            points = np.array([float(f"{x:.14g}") + 0 for x in points.tolist()])
        return Reach(points, min(lows), max(highs))

    def trial(self, random: np.random.Generator, furthest: float) -> np.ndarray:
        """Numbers from all over its rows, and from its laws as far out as this normal score."""
        found = [self.reach.atoms[:: 1 + len(self.reach.atoms) // 32]]
        for spread in self._plain:
            if len((spread := spread.where(spread.wide > 0)).rows):
                each = spread.where(random.integers(len(spread.rows), size=_TRIALS))
                found.append(each.centre + each.wide * random.uniform(-0.5, 0.5, _TRIALS))
        scores = furthest * np.append(random.normal(0, 1 / 3, _TRIALS - 2).clip(-1, 1), [-1, 1])
        for piece, rows, _ in self._drawn():
            if len(rows):
                chosen = random.choice(np.flatnonzero(piece.weight), _TRIALS)
                found.append(piece.at(np.divmod(chosen, len(rows))).quantile(scores))
        return np.concatenate(found).clip(-1e150, 1e150)

    def table(self, cells: Cells | None) -> np.ndarray:
        """A row for each combination of cells and states. A number has its own `cells`."""
        if cells is None:
            masses, faulty, sides = self._worked(GAUSS)
            defined = np.broadcast_to(~faulty, (sides.shape[1], *self.shape))[..., None]
            average = np.where(defined, masses, 0).sum(axis=0) / np.maximum(defined.sum(axis=0), 1)
            return average.reshape(self.rows, -1)
        table = np.zeros((self.rows, cells.size))
        for spread in self._plain:
            spread.add_to(table, cells)
        for piece, rows, narrow in self._drawn():
            wide = np.delete(np.arange(len(rows)), narrow.rows)
            narrow._replace(rows=rows[narrow.rows]).add_to(table, cells)
            length = max(1, _BLOCK // (cells.size * len(piece.weight)))
            for start in range(0, len(wide) if cells.intervals else 0, length):
                block = piece.at(np.s_[:, wide[start : start + length]])
                masses = block.masses(cells.bounds)
                masses[(block.weight == 0) | ~np.isfinite(masses[..., 0] + masses[..., -1])] = 0
                average = np.einsum("pr,prc->rc", block.weight / len(block.weight), masses)
                table[rows[wide[start : start + length]], : cells.intervals] += average
        return table

    def recount(self, table: np.ndarray, cells: Cells, cuts: np.ndarray) -> None:
        """Work a mix of counts out value by value, in the rows that reach one of its cuts."""
        corners = self._at_corners[0][0].arguments[0]
        margin = ROUNDING * np.abs(corners).max(axis=0)
        below = cuts.searchsorted(corners.min(axis=0) - margin)
        rows = np.flatnonzero(below < cuts.searchsorted(corners.max(axis=0) + margin, "right"))
        axes = iter(np.unravel_index(rows, self.shape))
        codes = {p: next(axes) if s is None else s for p, s in self.states.items()}
        ends = {name: np.array(each.ends)[:, next(axes)] for name, each in self.cells.items()}
        sizes = np.prod([highs - lows + 1 for lows, highs in ends.values()], axis=0)
        smallest = np.argsort(sizes)[np.sort(sizes).cumsum() <= _MOST_VALUES]
        self.is_blurred = len(smallest) < len(rows)
        which, place = counted_off(sizes[smallest].astype(int))
        at, numbers = smallest[which], dict(self.numbers)
        for name, (lows, highs) in ends.items():
            place, offset = np.divmod(place, (highs - lows + 1).astype(int)[at])
            numbers[name] = lows[at] + offset
        codes = {p: code[at] if np.ndim(code) else code for p, code in codes.items()}
        grid = Grid(codes, numbers, faults=[])
        found = cells.find(self.step.term(grid)[0].arguments[0])
        kept = (found >= 0) & ~grid.faulty()
        tally = np.bincount((which * cells.size + found)[kept], None, len(smallest) * cells.size)
        table[rows[smallest]] = tally.reshape(-1, cells.size) / sizes[smallest, None]

    def log_likelihood(self, value: float, whole: bool) -> np.ndarray:
        """For each row, the logarithm of a number's density, or of a point's or a state's mass."""
        if self.step.size:
            return np.log(self.table(None)[:, int(value)])
        masses, logs = np.zeros(self.rows), np.full(self.rows, -np.inf)
        spreads = list(self._plain)
        for piece, rows, narrow in self._drawn():
            own = np.logaddexp.reduce(piece.log_density(value)) - math.log(len(piece.weight))
            own[narrow.rows] -= 20  # what is left only leads the cuts towards the number
            logs[rows] = np.logaddexp(logs[rows], own)
            spreads.append(narrow._replace(rows=rows[narrow.rows]))
        for spread in (spread for spread in spreads if len(spread.rows)):
            points, rest = spread.where(spread.wide == 0), spread.where(spread.wide > 0)
            is_there = np.abs(points.centre - value) <= ROUNDING * abs(value)
            masses[points.rows] += points.weight * is_there
            if whole:
                density = rest.below(np.array(value + 0.5)) - rest.below(np.array(value - 0.5))
                density = np.maximum(density, 0) * (value == round(value))
            else:
                density = rest._replace(wide=rest.wide * self._stretch[rest.rows]).density(value)
            logs[rest.rows] = np.logaddexp(logs[rest.rows], np.log(rest.weight * density))
        return np.logaddexp(np.log(masses), logs + _BESIDE_A_MASS * (masses.any() and not whole))

    @cached_property
    def _stretch(self) -> np.ndarray:
        """For each row, how much wider its narrowest cell is than the corners that stand for it."""
        found = np.ones(self.shape)
        for axis, cells in enumerate(self.cells.values(), len(self.shape) - len(self.cells)):
            spanned = np.ptp(cells.points(CORNERS, divides=False), axis=0)
            own = np.ptp(cells.ends, axis=0) / spanned
            found = np.fmax(found, own.reshape(-1, *[1] * (len(self.shape) - axis - 1)))
        return found.ravel()

    def miss(self, value: float) -> np.ndarray:
        """For each row, how far a reading is from all that the laws can give at its middle."""
        supports = (piece.support() for piece in self._pieces(MIDDLE)[0])
        misses = [np.maximum(low - value, value - high) for low, high in supports]
        return np.resize(np.min(np.broadcast_arrays(*misses), axis=0), self.rows)

    def log_likelihoods(self, values: np.ndarray) -> np.ndarray:
        """As `log_likelihood` at the cells' middles, for many readings along the first axis."""
        found, faulty, _ = self._worked(MIDDLE)
        if self.step.size:
            logs = np.log(np.where(values[..., None] == range(self.step.size), found, 0).sum(-1))
        else:
            logs = reduce(np.logaddexp, (piece.log_density(values) for piece in found))
        return self._flat(np.where(faulty, -np.inf, logs) if faulty.any() else logs, len(values))


def _widths(values: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """How much the values change from the one side of a cell to the other, along each axis."""
    signs = (2 * sides - 1) * sides.any(axis=1, keepdims=True) * 2 / len(values)
    return np.abs(signs @ (values - values[0]))


def _spread(
    rows: np.ndarray,
    weight: np.ndarray,
    centre: np.ndarray,
    widths: np.ndarray,
    ends: tuple[np.ndarray, np.ndarray],
) -> Spread:
    """The sum of even errors so wide, as two of them, drawn in where they would pass the ends."""
    widths = np.sort(np.vstack([widths, np.zeros_like(centre)]), axis=0)
    rest = np.hypot.reduce(widths[:-1], axis=0)
    wide, narrow = np.maximum(widths[-1], rest), np.minimum(widths[-1], rest)
    room = 2 * np.minimum(centre - ends[0], ends[1] - centre)
    scale = np.fmin(room / (wide + narrow), 1) * (wide > ROUNDING * np.abs(centre) + TINY)
    return Spread(rows, weight, centre, wide * np.maximum(scale, 0), narrow * np.maximum(scale, 0))


def _narrow(piece: Piece, sides: np.ndarray) -> Spread:
    """The rows in which a law moves across the cell by much more than its own width."""
    assert piece.law is not None
    weight, is_point = piece.weight, np.atleast_2d(piece.is_point)
    if len(weight) == 1 and not is_point.any():
        return _NO_ROWS
    numbers = piece.quantile(_SCORES[:, None, None])
    means = np.einsum("s,spr->pr", _SCORE_WEIGHTS, numbers)
    variance = np.einsum("s,spr->r", _SCORE_WEIGHTS / len(weight), (numbers - means) ** 2)
    widths = _widths(means, sides) * math.sqrt(3)
    moves = widths.max(axis=0, initial=0) > _NARROW * np.sqrt(variance + piece.law.discrete)
    rows = np.flatnonzero((moves & (weight > 0).all(axis=0)) | is_point.all(axis=0))
    if not len(rows):
        return _NO_ROWS
    low, high = piece.support()
    if np.ndim(low) or np.ndim(high):  # an end that moves goes further than at Gauss's points
        lows, highs = (np.broadcast_to(end, weight.shape)[:, rows] for end in (low, high))
        low = np.fmax(lows.min(axis=0) - np.ptp(lows, axis=0), -np.inf)
        high = np.fmin(highs.max(axis=0) + np.ptp(highs, axis=0), np.inf)
    widths = np.vstack([widths[:, rows], np.sqrt(12 * variance[rows])])
    centre = means[:, rows].mean(axis=0)
    return _spread(rows, weight[:, rows].mean(axis=0), centre, widths, (low, high))
