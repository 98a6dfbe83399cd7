"""`ranked`: a degree that lies near the weighted mean of its parents' degrees.

The method is Fenton, Neil and Caballero's (2007).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate
from typing import Any, NamedTuple, Self

import numpy as np

from bayesnet.base import limits
from bayesnet.base.text import counted
from bayesnet.model.variable import Parent
from bayesnet.rules.nodes import Nodes, chosen
from bayesnet.rules.rule import PARENTS_SHOWN, Codes, Inputs, Rule
from bayesnet.rules.settings import RuleReading
from bayesnet.rules.wording import Names, chance, itemised

_MOST_ROWS_AS_TABLE = 4096
_FEW_ENTRIES = 2**20  # small tables beat sums, which some questions must write out in full
_SAME_SUM = 1e-14  # sums that are this close differ by rounding alone


class _Sums(NamedTuple):
    """The running sum of the parents' shares, which takes few values when weights are round.

    Each parent either adds some `units` by its state, or has `steps` from the sum so far and its
    state to the next of the distinct sums. `means` are what the last sums stand for.
    """

    units: Sequence[tuple[int, ...]] = ()
    steps: Sequence[tuple[int, ...]] = ()
    means: np.ndarray = np.empty(0)


@dataclass(frozen=True, eq=False)
class Ranked(Rule):
    key = "ranked"
    weights: dict[Parent, float]
    sd: float

    @classmethod
    def read(cls, reading: RuleReading) -> Self:
        settings = reading.settings(["weights", "sd"])
        if not reading.outline.states:
            raise reading.error("list the variable's states, from the lowest degree to the highest")
        listed = settings["weights"]
        if isinstance(listed, list | tuple | np.ndarray) and reading.has_parents:
            if len(listed) != (count := len(reading.parents)):
                cause = f"weights has {counted(len(listed), 'number')}"
                raise reading.error(f"{cause} for {counted(count, 'parent')}", listed)
            by_parent = dict(zip(reading.parents, listed, strict=True))
        else:
            by_parent = reading.by_parent("weights", listed, complete=True)
        weights = {parent: reading.number("weights", each) for parent, each in by_parent.items()}
        if not (any(weights.values()) and all(map(math.isfinite, weights.values()))):
            raise reading.error("the weights must be finite, and at least one not 0", listed)
        sd = reading.number("sd", settings["sd"])
        if not 0 < sd < math.inf:
            raise reading.error(f"sd is {sd:g}: give a number above 0, such as 0.1", settings["sd"])
        return cls(weights, sd)

    def check(self, inputs: Inputs) -> None:
        inputs.require_states(self.key)
        if not any(self.weights[parent] for parent in inputs.parents):
            cure = " at the first step: add initial" if inputs.first else ""
            raise inputs.error(f"ranked has no parent to take the mean of{cure}")

    def _shares(self, inputs: Inputs) -> list[np.ndarray]:
        """What each state of each parent adds to the weighted mean."""
        weights = np.array([self.weights[parent] for parent in inputs.parents])
        weights /= np.abs(weights).max()
        weights /= np.abs(weights).sum()
        shares = []
        for weight, size in zip(weights.tolist(), inputs.sizes, strict=True):
            middles = (np.arange(size) + 0.5) / size
            shares.append(abs(weight) * (middles[::-1] if weight < 0 else middles))
        return shares

    def rows(self, inputs: Inputs, codes: Codes) -> np.ndarray:
        each = zip(self._shares(inputs), codes, strict=True)
        return self._around(inputs, sum((share[code] for share, code in each), np.array(0.0)))

    def _around(self, inputs: Inputs, means: np.ndarray) -> np.ndarray:
        """The normal round each mean, cut to [0, 1] and into equal intervals."""
        from scipy.special import erf, erfc

        edges = np.linspace(0, 1, len(inputs.child.states) + 1)
        with np.errstate(over="ignore"):
            scores = (edges - means[..., None]) / self.sd / math.sqrt(2)
        low, high = scores[..., :-1], scores[..., 1:]
        # erf is 1 far from the mean, where only its complement still has the digits.
        in_tail = (low > 1) | (high < -1)
        masses = np.where(in_tail, abs(np.diff(erfc(abs(scores)))), np.diff(erf(scores)))
        return masses / masses.sum(axis=-1, keepdims=True)

    def lay_out(self, nodes: Nodes, node: int, inputs: Inputs) -> None:
        """Each node of the chain is the sum of the shares so far."""
        parents, (units, steps, _) = nodes.parents[node], inputs.once(self._sums)
        if units:
            total = nodes.total(list(zip(parents, units, strict=True)))
            nodes.connect(node, [total], nodes.derive(self._by_sum, inputs))
        elif steps:
            so_far: list[int] = []
            for parent, step in zip(parents, steps, strict=True):
                offset = nodes.derive(chosen, step, max(step) + 1)
                so_far = [nodes.add(max(step) + 1, [*so_far, parent], offset, determined=True)]
            nodes.connect(node, so_far, nodes.derive(self._by_sum, inputs))
        else:
            super().lay_out(nodes, node, inputs)

    def _by_sum(self, inputs: Inputs) -> np.ndarray:
        return self._around(inputs, inputs.once(self._sums).means)

    def _sums(self, inputs: Inputs) -> _Sums:
        """The cheaper of the distinct sums and the shares in units. Neither, if the table is."""
        rows, found = math.prod(inputs.sizes), _Sums()
        if rows <= _MOST_ROWS_AS_TABLE:
            return found
        room = min(rows * len(inputs.child.states), limits.TABLE_ENTRIES)
        shares, units = self._shares(inputs), self._in_units(inputs)
        tops = [max(each) + 1 for each in units]
        work = sum(total * top for total, top in zip(accumulate(tops), tops, strict=True))
        if units and (cost := max(work, _FEW_ENTRIES)) < room:
            size = 1 + sum(max(1, *each) for each in units)  # of the last sum's node
            ends = sum(map(min, shares)), sum(map(max, shares))
            means = np.interp(np.arange(size), (0, sum(map(max, units))), ends)
            found, room = _Sums(units, means=means), cost
        sums, steps = np.zeros(1), []
        for share in shares:
            following = np.add.outer(sums, share).ravel()
            rising = np.unique(following)
            sums = rising[np.diff(rising, prepend=-1) > _SAME_SUM]
            steps.append(tuple(np.searchsorted(sums, following, side="right") - 1))
            room -= following.size * len(sums)
            if room < 0:
                return found
        return _Sums(steps=steps, means=sums)

    def _in_units(self, inputs: Inputs) -> list[tuple[int, ...]]:
        """Each share less its parent's lowest, as multiples of one unit, if there is one."""
        weights = np.array([self.weights[parent] for parent in inputs.parents])
        weights /= np.abs(weights).max()
        ratios = [Fraction(weight).limit_denominator() for weight in weights]
        if not np.allclose(np.array(ratios, float), weights, rtol=_SAME_SUM, atol=0):
            return []
        strides = [ratio / size for ratio, size in zip(ratios, inputs.sizes, strict=True)]
        numerators, denominators = zip(*(each.as_integer_ratio() for each in strides), strict=True)
        unit = Fraction(math.gcd(*numerators), math.lcm(*denominators))
        return [
            tuple(int(abs(stride) / unit) * i for i in range(size))[:: -1 if stride < 0 else 1]
            for stride, size in zip(strides, inputs.sizes, strict=True)
        ]

    def written(self) -> dict[str, Any]:
        return {"weights": {str(parent): w for parent, w in self.weights.items()}, "sd": self.sd}

    def sentence(self, inputs: Inputs, names: Names) -> list[str]:
        weights = [self.weights[parent] for parent in inputs.parents]
        first, *_, last = inputs.child.state_titles * 2
        items = []
        for name, parent, weight in zip(names.parents, inputs.parents, weights, strict=True):
            raising = inputs.sources[parent].state_titles[0 if weight < 0 else -1]
            items.append(f"{name}, with weight {abs(weight):g}: {raising} pulls towards {last}")
        return itemised(
            f"On its scale from {first} to {last}, {names.own} lies near the weighted average of "
            f"these, give or take {chance(self.sd)} of the scale:",
            items,
        )

    def summary(self, parents: Sequence[Parent]) -> list[str]:
        weights = [f"{parent} × {weight:.3g}" for parent, weight in self.weights.items()]
        return [f"ranked, sd {self.sd:.3g}", *(weights if len(weights) <= PARENTS_SHOWN else ())]
