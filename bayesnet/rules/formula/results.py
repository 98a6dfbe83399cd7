"""A formula's result as one of the variable's states, or as a probability for each."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from bayesnet.base import limits
from bayesnet.base.text import listing, printable
from bayesnet.model.bins import Bins
from bayesnet.model.states import as_number
from bayesnet.rules.formula.distributions import DISTRIBUTIONS
from bayesnet.rules.formula.evaluation import ROUNDING, Grid, arguments, chances, evaluate
from bayesnet.rules.formula.pieces import Piece
from bayesnet.rules.formula.terms import Terms, is_state, yes_and_no
from bayesnet.rules.formula.tree import Term, constant

_SAME_VALUE = 1e-11  # a state that is named for a result has its first twelve digits


class Results:
    """`lost` is the most of a distribution's mass that fell outside the states."""

    def __init__(self, terms: Terms) -> None:
        self.terms, self.child = terms, terms.inputs.child
        self.name, self.bins = printable(self.child.name), self.child.scale.bins
        if self.bins is None and self.child.is_number:
            self.bins = Bins(())
        self.to_ends = self.child.scale.outside == "ends"
        self.lost = self._surcharges = 0.0

    # Binding

    def position(self, term: Term) -> Term:
        """The position of the state that the term comes to, unless that is a distribution."""
        terms = self.terms
        if term.op == "if":
            test, *branches = term.parts
            return term.with_parts([terms.chance(test), *map(self.position, branches)])
        if term.is_truth or (term.op == "bernoulli" and self.bins is None):
            return Term("if", (terms.chance(term), *map(constant, self._yes_and_no(term))))
        takes_numbers = self.bins is not None or len(self._order) > 0
        by_name = is_state(term) or terms.owner(term) is not None
        if by_name and not (takes_numbers and terms.has_numbers(term)):
            return self._by_name(term)
        number = terms.result(term)
        if self.bins is None:
            self._check_values(term)
        if number.draws:
            return number
        cuts = tuple(self.bins.cuts) if self.bins else ()
        return replace(term, op="to state", parts=(number,), name=cuts, value=self._holding)

    def _yes_and_no(self, term: Term) -> tuple[int, int]:
        positions, states = yes_and_no(self.child), self.child.states
        if positions is None:
            last, first = printable(states[-1]), printable(states[0])
            raise term.error(
                f"this is true or false, but the states of {self.name} are {listing(states)}. "
                f"Say which is meant, as in: {last} if … else {first}, or the other way round"
            )
        return positions

    def _by_name(self, term: Term) -> Term:
        owner = self.terms.owner(term)
        if owner is None or not set(owner.states) & set(self.child.states):
            if owner is not None and self.terms.has_numbers(term):
                self._check_values(term)  # which says that the variable needs numbers too
            if owner is not None and owner.scale.bins is not None:
                self.terms.number(term)  # which says that a bin has no end
            return self.terms.state(term, self.child, ordered=False)
        own = np.array([*(self.child.state_index.exact.get(s, -1) for s in owner.states), -1])

        def fault(position: int) -> str:
            result = f"is {printable(owner.states[position])}, which " if position >= 0 else ""
            return f"the result {result}is no state of {self.name} ({listing(self.child.states)})"

        def namesake(numbers: np.ndarray, grid: Grid, term: Term) -> np.ndarray:
            theirs = numbers.astype(int)
            grid.require(own[theirs] >= 0, term, fault, theirs)
            return own[theirs]

        state = self.terms.state(term, owner, ordered=False)
        return replace(term, op="to state", parts=(state,), name=(), value=namesake)

    @cached_property
    def _values(self) -> np.ndarray:
        """The number that each state is, where it has no bins; NaN for a state that is none."""
        numbers = self.child.scale.values or list(map(as_number, self.child.states))
        return np.array(numbers, np.float64)

    @cached_property
    def _order(self) -> np.ndarray:
        """The states that are numbers, from the least up."""
        return np.argsort(self._values)[: np.count_nonzero(~np.isnan(self._values))]

    def _check_values(self, term: Term) -> None:
        law, values = DISTRIBUTIONS.get(term.op), self._values[self._order]
        if law and (not law.discrete or len(values) < len(self._values)):
            raise term.error(f"to share this out among its states, {self.name} needs bins")
        if not len(values):
            cause = f"this is a number, but the states of {self.name} stand for none"
            for_a_chance = ". For a chance, write bernoulli(…)" if len(self._values) == 2 else ""
            raise term.error(f"{cause}. Give it bins or values{for_a_chance}")
        if (twice := values[1:][np.diff(values) == 0]).size:
            raise term.error(f"two states of {self.name} have the value {twice[0]:g}")

    # Working out

    def _holding(self, numbers: np.ndarray, grid: Grid, term: Term) -> np.ndarray:
        """The position of the bin that holds each number, or of the state that has it as value."""
        if (bins := self.bins) is not None:
            (low, *_, high), tops = bins.edges.tolist(), bins.tops
            fits = (numbers >= low - ROUNDING * abs(low)) & (numbers <= high + ROUNDING * abs(high))
            fits = fits | self.to_ends
            fault = f"outside the range of {self.name}, {low:g} to {high:g}"
            margins = np.where(bins.held_below, ROUNDING, -ROUNDING) * np.abs(tops)
            positions = bins.state_of(np.searchsorted(tops + margins, numbers))
        else:
            values = self._values[self._order]
            numbers = np.clip(numbers, values[0], values[-1]) if self.to_ends else numbers
            nearest = np.searchsorted(values[:-1] / 2 + values[1:] / 2, numbers)
            fits = np.abs(numbers - values[nearest]) <= _SAME_VALUE * np.abs(numbers)
            fault = f"which fits no state of {self.name} ({listing(self.child.states)})"
            positions = self._order[nearest]
        grid.require(fits, term, lambda number: f"the result is {number:.12g}, {fault}", numbers)
        return positions

    def masses(self, term: Term, grid: Grid) -> np.ndarray:
        """For what `position` gave, the probability of each state, on a new last axis."""
        if term.op in DISTRIBUTIONS:
            return self._shared_out(term, grid)
        if not term.draws:
            return self._certain(evaluate(term, grid, int))
        (test, *branches), total = term.parts, np.array(0.0)
        for chance, branch in zip(chances(test, grid), branches, strict=True):
            masses = self.masses(branch, grid.where(chance > 0))
            total = total + np.where(chance[..., None] > 0, chance[..., None] * masses, 0)
        return total

    def _certain(self, positions: np.ndarray) -> np.ndarray:
        return positions[..., None] == np.arange(len(self.child.states))

    def _shared_out(self, draw: Term, grid: Grid) -> np.ndarray:
        law, values = DISTRIBUTIONS[draw.op], arguments(draw, grid)
        piece, (bounds, columns) = Piece(np.array(1.0), law, values), self._bounds(law.discrete)
        if law.surcharge is not None:  # work that could not be foreseen is counted before it's done
            self._surcharges += len(bounds) * float(np.nansum(abs(law.surcharge(*values))))
        if self._surcharges > limits.FORMULA_STEPS:
            cause = "with such large parameters this takes too long. Use normal in its place"
            raise draw.error(cause)
        masses = piece.masses(bounds)[..., columns]
        if (single := piece.is_point).any():
            position = self._holding(values[0], grid.where(single), draw)
            masses = np.where(single[..., None], self._certain(position), masses)
        total = masses.sum(axis=-1)
        self._check_total(total, grid, draw)
        return masses / total[..., None]

    def _bounds(self, is_count: bool) -> tuple[np.ndarray, slice | np.ndarray]:
        """Rising numbers, and for each state the interval between them that has its mass."""
        columns: slice | np.ndarray
        if (bins := self.bins) is None:
            values, columns = self._values[self._order], 2 * np.argsort(self._order)
            bounds = np.column_stack([np.ceil(values) - 1, values]).ravel()
        else:
            bounds, columns = bins.edges, np.s_[::-1] if bins.falls else np.s_[:]
            if is_count:
                bounds = np.r_[np.ceil(bounds[0]) - 1, bins.tops, bounds[-1]]
        return np.r_[-np.inf, bounds[1:-1], np.inf] if self.to_ends else bounds, columns

    def _check_total(self, total: np.ndarray, grid: Grid, draw: Term) -> None:
        where = "within the range" if self.bins is not None else "on the states"
        cure = "If the end states are to take it, add outside: ends"
        grid.require(total > 0, draw, lambda: f"none of this falls {where} of {self.name}. {cure}")
        lost = np.where(grid.matters() & (total < 1), 1 - total, 0)
        self.lost = max(self.lost, float(lost.max()))
        if self.to_ends:
            fault = f"of this falls between the states of {self.name}"
            grid.require(total > 1 - 1e-9, draw, lambda kept: f"{1 - kept:.3g} {fault}", total)
