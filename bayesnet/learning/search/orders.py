"""Searching over orders of the variables, in which each takes its parents from those before it.

Moving one variable turns, adds and removes many arcs at once, which gets past the points where
changing one arc at a time sticks (the best order score search of Andrews and others, 2023).
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from bayesnet.learning.search.families import TIE, Choice, Families
from bayesnet.learning.search.sets import set_of

_WORTH_GOING_ON = 0.05  # a sweep's gain by variable: wide frames yield crumbs for a long time
_ALL = -1  # every bit is set
_UNDECIDED = Choice(0.0, 0, _ALL)


class Effort(NamedTuple):
    """How hard to look."""

    slack: float  # a variable slides on until the score has fallen this far
    patience: int  # sweeps in a row that may gain next to nothing


class Order:
    """An order of the variables, changed in place, and the family that it gives each."""

    def __init__(self, variables: list[int], families: Families) -> None:
        self.variables, self._families = variables, families
        self._before = [0] * len(variables)
        self.choices = [_UNDECIDED] * len(variables)
        self._choose_again(0, len(variables), _ALL)

    def improve(
        self, effort: Effort, rng: np.random.Generator, advance: Callable[[float], None]
    ) -> None:
        """Move each variable in turn to its best place, while that gains. `advance` gets 1."""
        idle, left = 0, 1.0
        while idle < effort.patience:
            gained = 0.0
            for variable in rng.permutation(len(self.variables)).tolist():
                gained += self._move_to_best_place(variable, effort.slack, rng)
                advance(step := left / (4 * len(self.variables)))  # the sweeps cannot be foreseen
                left -= step
            idle = 0 if gained > _WORTH_GOING_ON * len(self.variables) else idle + 1
        advance(left)

    def _move_to_best_place(self, variable: int, slack: float, rng: np.random.Generator) -> float:
        start = self.variables.index(variable)
        earlier = list(self._gains(variable, reversed(self.variables[:start]), slack))
        later = list(self._gains(variable, self.variables[start + 1 :], slack))
        gains = np.array([*reversed(earlier), 0.0, *later])
        # A move that gains nothing turns arcs into an equivalent graph, which may lead on.
        (ties,) = (gains > (top := gains.max()) - TIE).nonzero()
        place = start - len(earlier) + int(ties[int(rng.random() * len(ties))])
        self.variables.insert(place, self.variables.pop(start))
        self.choices[variable] = _UNDECIDED
        self._choose_again(min(start, place), max(start, place) + 1, 1 << variable)
        return float(top)

    def _gains(self, variable: int, others: Iterable[int], slack: float) -> Iterator[float]:
        """What the score has gained as the variable slides past each of the others."""
        best, required = self._families.best, self._families.required
        itself, allowed, own, gain = (
            1 << variable,
            self._before[variable],
            self.choices[variable],
            0.0,
        )
        for passed in others:
            allowed ^= (other := 1 << passed)
            if (theirs := self.choices[passed]).hinges_on & itself:
                if required[passed] & itself:
                    return
                gain += best(passed, self._before[passed] ^ itself).score - theirs.score
            if own.hinges_on & other:
                if required[variable] & other:
                    return
                gain -= own.score
                own = best(variable, allowed)
                gain += own.score
            yield gain
            if gain < -slack:
                return

    def _choose_again(self, start: int, stop: int, moved: int) -> None:
        """Bring these places up to date, now that the `moved` set has changed its place."""
        before = set_of(self.variables[:start])
        for variable in self.variables[start:stop]:
            self._before[variable] = before
            if self.choices[variable].hinges_on & moved:
                self.choices[variable] = self._families.best(variable, before)
            before |= 1 << variable
