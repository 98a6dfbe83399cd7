"""The ordinary network in which every decision follows its policy."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from bayesnet.base.arrays import over_scope
from bayesnet.compile.expansion import Expansion
from bayesnet.inference.decisions.diagram import Policy
from bayesnet.inference.decisions.solving import Solution
from bayesnet.model.cycles import find_cycle
from bayesnet.model.model import Model
from bayesnet.model.tables import checked_shape
from bayesnet.model.variable import Parent, Slot, Variable


def following(solution: Solution) -> Model:
    """The plates stay, unless a decision in one goes by something that it only remembers."""
    expansion, policies = solution.diagram.expansion, dict(solution.policies)
    for node in expansion.decisions.intersection(solution.findings):  # always the option given
        options = np.arange(solution.diagram.sizes[node])
        policies[node] = Policy((), options != solution.findings[node])
    if all(_suits_its_plate(expansion, node, policy) for node, policy in policies.items()):
        model = _with_policies(expansion, policies)
        if find_cycle(model.variables) is None:
            return model
    whole = expansion.with_utilities
    plain = Model(expansion.model.name, expansion.model.description)
    plain = plain.updated(_on_its_own(whole, node) for node in range(whole.size))
    return _with_policies(Expansion(plain), policies)


def _on_its_own(expansion: Expansion, node: int) -> Variable:
    """An instance as a variable outside any plate, with its full table."""
    variable, table = expansion.variables[node], expansion.table(node)
    return replace(
        variable,
        name=expansion.names[node],
        plates=(),
        parents=tuple(Parent(expansion.names[parent]) for parent in expansion.parents[node]),
        tables={} if table is None else {"table": np.ascontiguousarray(table)},
        kind="chance" if variable.kind == "decision" and table is not None else variable.kind,
        look=variable.look._replace(label="", position=None) if variable.plates else variable.look,
        rule=None,
        shared=True,
        counts={},
        fixed={},
    )


def _suits_its_plate(expansion: Expansion, node: int, policy: Policy) -> bool:
    variable = expansion.variables[node]
    return not variable.plates or (
        set(policy.known) <= set(expansion.parents[node])
        and not any(map(variable.free_plates, variable.parents))
    )


def _with_policies(expansion: Expansion, policies: Mapping[int, Policy]) -> Model:
    """A decision in a plate keeps its parents. Any other has only those that it goes by."""
    model = expansion.model.copy()
    for decision in expansion.model.decisions.values():
        tables: dict[Slot, np.ndarray] = {}
        for node in filter(policies.__contains__, expansion.nodes(decision)):
            policy = policies[node]
            family = [*(expansion.parents[node] if decision.plates else policy.known), node]
            sizes = [len(expansion.variables[each].states) for each in family]
            table = np.zeros(checked_shape(expansion.name(node), sizes))
            table += over_scope(policy.taken, (*policy.known, node), family)
            table.flags.writeable = False
            tables[expansion.instance(node)[1] or "table"] = table
        chance = replace(decision, kind="chance", tables=tables, shared=not decision.plates)
        if not decision.plates:
            chance = replace(chance, parents=tuple(map(expansion.as_parent, policy.known)))
        model.store(chance)
    return model
