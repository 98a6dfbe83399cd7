"""Merging rows of a table, each with the weight that the network gives its parents' states."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from bayesnet.base.text import printable
from bayesnet.compile.expansion import Expansion
from bayesnet.engine import Engine
from bayesnet.errors import BayesNetError, ModelError
from bayesnet.inference.questions.posteriors import posterior
from bayesnet.language.slots import slot_of, slot_parents
from bayesnet.model.model import Model
from bayesnet.model.variable import Members, Parent, Slot, Variable

_ROUNDING = 1e-13

Groups = Sequence[Sequence[int]]
"""For each new state of a variable, the positions of the old ones that it stands for."""


def summed(array: np.ndarray, axes: Mapping[int, Groups]) -> np.ndarray:
    """The array with each group's entries added up, along each of these axes."""
    for axis, groups in axes.items():
        parts = (array.take(np.array(group, np.intp), axis) for group in groups)
        array = np.concatenate([part.sum(axis, keepdims=True) for part in parts], axis)
    return array


class Averager:
    """Averages one variable's rows. The network is asked only if those rows differ."""

    def __init__(self, model: Model, variable: Variable) -> None:
        self.model, self.variable = model.restricted(model.ancestors([variable.name])), variable

    def merged(self, groups: Mapping[Parent, Groups]) -> dict[Slot, np.ndarray]:
        """Its tables given the merged states. Instances that now differ get their own."""
        tables: dict[Slot, np.ndarray] = {}
        for slot, table in self.variable.tables.items():
            parents = slot_parents(self.variable, slot, self.model.plates)
            axes = {axis: groups[p] for axis, p in enumerate(parents) if p in groups}
            differing = [parents[a] for a, each in axes.items() if not _rows_agree(table, a, each)]
            tables[slot] = _average(table, np.ones(table.shape[:-1]), axes)
            if not differing:
                firsts = {axis: [group[:1] for group in each] for axis, each in axes.items()}
                tables[slot] = summed(table, firsts)
            elif decision := self.model.decisions.get(differing[0].name):
                raise ModelError(
                    f"{printable(decision.label)} is a decision, so the rows of "
                    f"{printable(self.variable.label)} have no probabilities to be averaged by. "
                    "Give the new rows with edit()"
                )
            elif own := {
                members: _average(table, self._joint(self._expansion.parents_of(node)), axes)
                for members, node in self._instances[slot].items()
            }:
                tables[slot] = usual = next(iter(own.values()))
                tables |= {members: each for members, each in own.items() if not alike(each, usual)}
        return tables

    def shares(self) -> np.ndarray:
        """How probable each of its own states is, over all its instances."""
        nodes = self._expansion.nodes(self.variable)
        return sum((self._joint([node]) for node in nodes), np.zeros(len(self.variable.states)))

    @cached_property
    def _expansion(self) -> Expansion:
        return Expansion(self.model).with_utilities

    @cached_property
    def _instances(self) -> dict[Slot, dict[Members, int]]:
        by_slot: dict[Slot, dict[Members, int]] = defaultdict(dict)
        for node in self._expansion.nodes(self.variable):
            if (members := self._expansion.instance(node)[1]) not in self.variable.fixed:
                by_slot[slot_of(self.variable, members, self.model.plates)][members] = node
        return by_slot

    @cached_property
    def _engine(self) -> Engine:
        """The table has rows for each option of a parent that is a decision: any mix will do."""
        sources = (self.model.variables[parent.name] for parent in self.variable.parents)
        decisions = (source for source in sources if source.kind == "decision")
        return Engine(Expansion(self.model.updated(map(_at_random, decisions))))

    def _joint(self, nodes: list[int]) -> np.ndarray:
        names = [self._expansion.name(node) for node in nodes]
        try:
            return posterior(self._engine, names, None).values
        except BayesNetError as error:
            cause = f"{printable(self.variable.label)}: its rows are averaged by their probability"
            raise type(error)(f"{cause}, but {error.cause}", remedy=error.remedy) from None


def alike(one: np.ndarray, other: np.ndarray) -> bool:
    return bool(np.allclose(one, other, rtol=_ROUNDING, atol=0))


def _at_random(decision: Variable) -> Variable:
    table = np.full(len(decision.states), 1 / len(decision.states))
    return decision.changed(kind="chance", parents=(), tables={"table": table})


def _rows_agree(table: np.ndarray, axis: int, groups: Groups) -> bool:
    return all((table.take(g, axis) == table.take(g[:1], axis)).all() for g in groups)


def _average(table: np.ndarray, weights: np.ndarray, axes: Mapping[int, Groups]) -> np.ndarray:
    """Where none of the merged rows can occur, they count equally."""
    weights = weights[..., None]
    totals = summed(weights, axes)
    even = summed(table, axes) / summed(np.ones_like(weights), axes)
    return np.divide(summed(table * weights, axes), totals, out=even, where=totals > 0)
