"""Merging rows of a table, each with the weight that the network gives its parents' states."""

from collections.abc import Mapping, Sequence

import numpy as np

from bayesnet.errors import BayesNetError, ModelError
from bayesnet.inference.prepared import Prepared
from bayesnet.language.slots import served_by, slot_parents
from bayesnet.model.model import Model
from bayesnet.model.tables import summed
from bayesnet.model.variable import Parent, Slot, Variable

_ROUNDING = 1e-13

Groups = Sequence[Sequence[int]]
"""For each new state of a variable, the positions of the old ones that it stands for."""


def merged_rows(
    model: Model, variable: Variable, groups: Mapping[Parent, Groups]
) -> dict[Slot, np.ndarray]:
    """Its tables given the merged states. Instances that now differ get their own."""
    network, tables = _ancestors(model, variable), {}
    for slot, table in variable.tables.items():
        parents = slot_parents(variable, slot, model.plates)
        axes = {axis: groups[p] for axis, p in enumerate(parents) if p in groups}
        differing = [parents[a] for a, each in axes.items() if not _rows_agree(table, a, each)]
        if not differing:  # then the network need not be asked
            tables[slot] = summed(table, {a: [g[:1] for g in each] for a, each in axes.items()})
            continue
        if decision := model.decisions.get(differing[0].name):
            cause = f"the rows of {variable} have no probabilities to be averaged by"
            raise ModelError(f"{decision} is a decision, so {cause}. Give the new rows with edit()")
        expansion, own = network.expansion().with_utilities, {}
        for members in served_by(variable, slot, model.plates):
            if members not in variable.fixed:
                above = expansion.parents_of(expansion.node_of(variable, members))
                own[members] = _average(table, _joint(network, variable, above), axes)
        usual = next(iter(own.values()), _average(table, np.ones(table.shape[:-1]), axes))
        tables |= {slot: usual} | {m: each for m, each in own.items() if not alike(each, usual)}
    return tables


def shares(model: Model, variable: Variable) -> np.ndarray:
    """How probable each of its own states is, over all its instances."""
    network, nothing = _ancestors(model, variable), np.zeros(len(variable.states))
    nodes = network.expansion().nodes(variable)
    return sum((_joint(network, variable, [node]) for node in nodes), nothing)


def alike(one: np.ndarray, other: np.ndarray) -> bool:
    return one.shape == other.shape and np.allclose(one, other, _ROUNDING, 0, equal_nan=True)


def _ancestors(model: Model, variable: Variable) -> Prepared:
    """The table has rows for each option of a parent that is a decision: any mix will do."""
    part = model.restricted(model.ancestors([variable.name]))
    for decision in filter(None, (model.decisions.get(p.name) for p in variable.parents)):
        table = np.ones(len(decision.states)) / len(decision.states)
        part.store(decision.changed(kind="chance", parents=(), tables={"table": table}))
    return Prepared(part)


def _joint(network: Prepared, variable: Variable, nodes: list[int]) -> np.ndarray:
    try:
        return network.answer("posterior", list(map(network.expansion().name, nodes)), None).values
    except BayesNetError as error:
        cause = f"{variable}: its rows are averaged by their probability, but {error.cause}"
        raise type(error)(cause, remedy=error.remedy) from None


def _rows_agree(table: np.ndarray, axis: int, groups: Groups) -> bool:
    return all((table.take(g, axis) == table.take(g[:1], axis)).all() for g in groups)


def _average(table: np.ndarray, weights: np.ndarray, axes: Mapping[int, Groups]) -> np.ndarray:
    """Where none of the merged rows can occur, they count equally."""
    weights = weights[..., None]
    totals = summed(weights, axes)
    even = summed(table, axes) / summed(np.ones_like(weights), axes)
    return np.divide(summed(table * weights, axes), totals, out=even, where=totals > 0)
