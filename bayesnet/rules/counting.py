"""`any`, `all`, `at_least` and `count`: the rules that depend on how many parents fire."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Self

import numpy as np

from bayesnet.model.parameters import Worked
from bayesnet.model.tables import certain
from bayesnet.model.variable import Parent
from bayesnet.rules.aggregate import Aggregate, Gate, read_then, read_when
from bayesnet.rules.nodes import Nodes, Term, Vote
from bayesnet.rules.rule import Codes, Counted, Inputs
from bayesnet.rules.settings import RuleReading
from bayesnet.rules.wording import Names, itemised

_LONGEST_TALLY = 7  # to add two counts takes a table of the cube of this


class Counting(Aggregate):
    @abstractmethod
    def combining(self, inputs: Inputs) -> Counted: ...

    def rows(self, inputs: Inputs, codes: Codes) -> np.ndarray:
        fires, states = self.combining(inputs)
        fired = sum(np.array(each, int)[code] for each, code in zip(fires, codes, strict=True))
        return np.equal.outer(states[fired], np.arange(len(inputs.child.states))).astype(float)

    def terms(self, nodes: Nodes, node: int, inputs: Inputs) -> list[Term]:
        parents, fires = nodes.parents[node], inputs.once(self.fires)
        return [(parents[i], fires[i]) for i in nodes.folding_order(node)]


class Count(Counting):
    """How many parents fire."""

    key = "count"

    @classmethod
    def read(cls, reading: RuleReading) -> Self:
        reading.settings(["when"])
        return cls(read_when(reading))

    def usual_states(self, parents: int) -> tuple[str, ...]:
        return tuple(map(str, range(parents + 1)))

    def implies_states(self, inputs: Inputs) -> bool:
        return inputs.child.states == self.usual_states(sum(inputs.spans))

    def combining(self, inputs: Inputs) -> Counted:
        return Counted(inputs.once(self.fires), np.arange(len(inputs.parents) + 1))

    def lay_out(self, nodes: Nodes, node: int, inputs: Inputs) -> None:
        if inputs.is_small:
            super().lay_out(nodes, node, inputs)
        else:
            nodes.total(self.terms(nodes, node, inputs), node)

    def sentence(self, inputs: Inputs, names: Names) -> list[str]:
        said = f"{names.own} counts how many of these hold:"
        return itemised(said, self.conditions(inputs, names))


class Threshold(Counting, Gate):
    """A gate that fires when enough of its parents do."""

    @abstractmethod
    def needed(self, parents: int) -> int:
        """How many of so many parents must fire."""

    @classmethod
    def read(cls, reading: RuleReading) -> Self:
        reading.settings(["when"], ["then"])
        return cls(read_when(reading), read_then(reading))

    def combining(self, inputs: Inputs) -> Counted:
        count, fired = len(inputs.parents), int(self.is_reversed(inputs))
        by_count = _voting(self.needed(count), fired, range(count + 1))
        return Counted(inputs.once(self.fires), by_count.argmax(axis=1))

    def lay_out(self, nodes: Nodes, node: int, inputs: Inputs) -> None:
        fires, fired = inputs.once(self.fires), int(self.is_reversed(inputs))
        count, needed = len(fires), self.needed(len(fires))
        if min(needed, count - needed + 1) <= _LONGEST_TALLY:
            nodes.gates[node] = Vote(nodes.parents[node], fires, needed, fired)
        if inputs.is_small:
            nodes.offsets[node] = nodes.derive(_voting, needed, fired, *fires)
        elif not 0 < needed <= count:
            nodes.connect(node, [], nodes.derive(certain, 2, 1 - fired if needed else fired))
        elif 2 * min(needed, count - needed) ** 2 <= max(count, 8):
            _count_to_threshold(nodes, node, self.terms(nodes, node, inputs), needed, fired)
        else:
            total = nodes.total(self.terms(nodes, node, inputs))
            nodes.connect(node, [total], nodes.derive(_voting, needed, fired, range(count + 1)))

    def sentence(self, inputs: Inputs, names: Names) -> list[str]:
        (fires, silent), count = self.outcomes(inputs), len(inputs.parents)
        needed = self.needed(count)
        enough = {count: "all of these hold", 1: "any of these holds"}
        when = enough.get(needed, f"at least {needed} of these hold")
        said = f"{names.own} = {fires} if {when}, and otherwise {names.own} = {silent}:"
        return itemised(said, self.conditions(inputs, names))


class AnyGate(Threshold):
    key = "any"

    def needed(self, parents: int) -> int:
        return 1


class AllGate(Threshold):
    key = "all"

    def needed(self, parents: int) -> int:
        return parents


@dataclass(frozen=True)
class AtLeastGate(Threshold):
    key = "at_least"
    k: float  # whole, but it may remember its arithmetic

    @classmethod
    def read(cls, reading: RuleReading) -> Self:
        k = reading.number("k", reading.settings(["when", "k"], ["then"])["k"])
        if k < 0 or not k.is_integer():
            raise reading.error(f"k is {k:g}, not a whole number, 0 or more")
        return cls(read_when(reading), read_then(reading), k)

    def needed(self, parents: int) -> int:
        return int(self.k)

    def written(self) -> dict[str, Any]:
        return super().written() | {"k": self.k if isinstance(self.k, Worked) else int(self.k)}

    def summary(self, parents: Sequence[Parent]) -> list[str]:
        return self._headed(f"at least {self.k:.0f}")


def _voting(needed: int, fired: int, *votes: Sequence[int]) -> np.ndarray:
    """A gate's table, by parents whose states count for so many votes."""
    firing = reduce(np.add.outer, votes, np.array(0))
    return np.eye(2)[np.where(firing >= needed, fired, 1 - fired)]


def _count_to_threshold(
    nodes: Nodes, node: int, terms: list[Term], needed: int, fired: int
) -> None:
    """A counter that stops at the threshold. It counts silent parents if that is shorter."""
    top = min(needed, len(terms) - needed + 1)
    silent, causes = top < needed, [parent for parent, _ in terms]
    start = nodes.add(top + 1, [], nodes.derive(certain, top + 1, 0), determined=True)
    steps = [nodes.derive(_saturating, top, fires, silent) for _, fires in terms]
    total = nodes.chain(start, causes, steps, [True] * len(terms))
    nodes.connect(node, [total], nodes.derive(_voting, top, fired ^ silent, range(top + 1)))


def _saturating(top: int, fires: tuple[int, ...], silent: bool) -> np.ndarray:
    following = np.add.outer(np.arange(top + 1), np.array(fires) != silent)
    return np.eye(top + 1)[np.minimum(following, top)]
