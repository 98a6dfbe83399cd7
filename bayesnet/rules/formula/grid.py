"""Where a formula is worked out: some of its parents' states and numbers."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from bayesnet.base.text import listing
from bayesnet.model.variable import Parent, Variable
from bayesnet.rules.formula.tree import Term


class Grid(NamedTuple):
    """Arrays that broadcast together: the positions of some parents' states, and others' numbers.

    Given a list of `faults`, it notes where they are. Otherwise it raises the first, with the
    states' names from `variables`. `guards` are the conditions of the branch in hand: elsewhere a
    fault does not count.
    """

    codes: Mapping[Parent, Any] = {}
    numbers: Mapping[Any, Any] = {}
    faults: list[np.ndarray] | None = None
    variables: Mapping[str, Variable] = {}
    guards: tuple[np.ndarray, ...] = ()

    def where(self, condition: np.ndarray) -> "Grid":
        return self._replace(guards=(*self.guards, condition))

    def matters(self) -> np.ndarray:
        """Where the branch in hand is taken."""
        return reduce(np.logical_and, self.guards, np.array(True))

    def require(self, holds: Any, term: Term, cause: Callable[..., str], *shown: Any) -> None:
        """Raise where something fails to hold. `cause` is given the values of `shown` there."""
        if holds.all() or not (fails := ~holds & self.matters()).any():
            return
        if self.faults is not None:
            self.faults.append(fails)
            return
        parents = {**self.codes, **self.numbers}
        fails, *arrays = np.broadcast_arrays(fails, *parents.values(), *shown)
        found = [array.flat[fails.argmax()].item() for array in arrays]
        states = [
            f"{p} = {f'{x:.6g}' if p in self.numbers else self.variables[p.name].states[x]}"
            for p, x in zip(parents, found, strict=False)
        ]
        given = f"given {listing(states, 30)}, " if states else ""
        raise term.error(given + cause(*found[len(states) :]))

    def faulty(self) -> np.ndarray:
        return reduce(np.logical_or, self.faults or (), np.array(False))
