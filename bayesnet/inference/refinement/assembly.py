"""The variables and tables of an ordinary network, from the numbers' cells and their tables."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Any, cast

import numpy as np

from bayesnet.base.arrays import over_scope
from bayesnet.inference.refinement.answers import interval_names
from bayesnet.inference.refinement.cells import Cells, nearest_bin
from bayesnet.inference.refinement.graph import Node
from bayesnet.inference.refinement.layout import Layout
from bayesnet.language.slots import is_first, slot_parents
from bayesnet.model.bins import Bins, spelled
from bayesnet.model.model import Model
from bayesnet.model.scale import Scale
from bayesnet.model.variable import Look, Members, Parent, Slot, Variable

Tables = dict[Members, tuple[list[Parent], np.ndarray]]
"""For each instance, the parents of its table, and the table as a matrix."""


def number_name(name: str) -> str:
    """What holds the fine cells of a variable that keeps its bins."""
    return f"{name} (number)"


class Assembly:
    """`outlines` are the new variables by their nodes' key, whose cells are put in rising order."""

    def __init__(self, layout: Layout) -> None:
        self.cells, self.numbers = layout.cells, layout.graph.numbers
        self.order = {key: c.middles.argsort(kind="stable") for key, c in self.cells.items()}
        self.outlines: dict[Hashable, Variable] = {}
        self.tables: dict[str, Tables] = defaultdict(dict)
        self._steps = Counter[str]()
        self._sorted: dict[int, np.ndarray] = {}
        for node, table in list(layout.tables()):
            self._add(node, table)

    def _outline(self, node: Node) -> Variable:
        if node.key in self.outlines:
            return self.outlines[node.key]
        owner = self.numbers.variables[node.owner]
        outline = owner.changed(rule=None, tables={})
        if not node.step.size:
            if node.part or owner.scale.bins:
                self._steps[owner.name] += node.part
                step = f"{owner.name} (step {self._steps[owner.name]})"
                name = step if node.part else number_name(owner.name)
                outline = Variable(name, owner.plates, look=Look(group=owner.look.group))
            states, scale = _states(self.cells[node.key], Scale() if node.part else owner.scale)
            outline = outline.changed(states=states, scale=scale, fixed={})
            if owner.is_number and owner.scale.bins and not node.part:
                bins = nearest_bin(owner.scale.bins, np.sort(self.cells[node.key].middles))
                tables = {"table": np.eye(len(owner.states))[bins]}
                view = owner.changed(rule=None, parents=(outline.as_parent,), tables=tables)
                self.outlines[owner.name] = view.changed(fixed={})
        return self.outlines.setdefault(node.key, outline)

    def _add(self, node: Node, table: np.ndarray) -> None:
        owner, members = self.numbers.instance(node.owner)
        parents = list(node.states)
        for each, number in node.numbers.items():
            other = self._outline(number)
            indices = each.indices if isinstance(each, Parent) else other.as_parent.indices
            parents.append(Parent(other.name, indices))
        if id(table) not in self._sorted:
            axes = list(map(np.arange, node.step.states.values()))
            axes += [self.order[number.key] for number in node.numbers.values()]
            axes.append(np.arange(node.step.size) if node.step.size else self.order[node.key])
            rows = table.reshape(list(map(len, axes)))[np.ix_(*axes)].reshape(table.shape)
            rows[~rows.any(axis=1)] = 1  # the formula is undefined there, which is all but never
            self._sorted[id(table)] = rows / rows.sum(axis=1, keepdims=True)
        rows = self._sorted[id(table)]
        if owner.is_number and node.owner in node.states.values():  # its table says the bin
            declared = slot_parents(owner, members, self.numbers.model.plates)
            parents = [] if members in owner.fixed else list(declared)
            rows = cast(np.ndarray, self.numbers.table(node.owner)).reshape(-1, len(rows)) @ rows
        self.tables[self._outline(node).name][members] = parents, rows

    def model(self) -> Model:
        before = self.numbers.model
        model = before.updated(self.outlines.values())
        for outline in self.outlines.values():
            if outline.name in self.tables:
                model.store(_with_tables(outline, self.tables[outline.name], model))
        for utility in before.utilities.values():
            if not utility.tables and (number := model.variables.get(number_name(utility.name))):
                model.store(utility.changed(tables={"table": np.array(number.numbers)[:, None]}))
        return model


def _states(cells: Cells, own: Scale) -> tuple[tuple[str, ...], Scale]:
    """In rising order. The ends are open, so that any reading has its cell."""
    middles = tuple(np.sort(cells.middles).tolist())
    if not cells.intervals:
        return tuple(map(spelled, middles)), Scale(unit=own.unit, type="number")
    first, *cuts, last = np.sort(np.append(cells.edges, cells.atoms)).tolist()
    ends = first if first in cuts else -np.inf, last if last in cuts else np.inf
    closed = own.bins.closed if own.bins else "right"
    bins = Bins(tuple(cuts), ends if np.isfinite(ends).any() else None, closed)
    kind = "integer" if cells.whole else "number"
    return interval_names(bins, cells.whole), Scale(bins, middles, own.unit, kind)


def _with_tables(outline: Variable, tables: Tables, model: Model) -> Variable:
    """The commonest table is shared. Each is repeated along the parents that only others have."""
    parents = tuple(dict.fromkeys(parent for own, _ in tables.values() for parent in own))
    variable, plates = outline.changed(parents=parents, shorthand={}), model.plates
    found: dict[Slot, np.ndarray] = {}

    def widened(given: tuple[list[Parent], np.ndarray], slot: Slot) -> np.ndarray:
        (own, rows), axes = given, slot_parents(variable, slot, plates)
        size = {parent: len(model.variables[parent.name].states) for parent in axes}
        table = rows.reshape(*(size[parent] for parent in own), -1)
        table = over_scope(table, [*own, variable], [*axes, variable])
        return np.ascontiguousarray(np.broadcast_to(table, (*size.values(), rows.shape[1])))

    unused: Any = [], np.eye(1, len(outline.states))
    slots: list[Slot] = ["table", "initial"] if variable.chain else ["table"]
    for slot in slots:
        is_initial = slot == "initial"
        served = {m: t for m, t in tables.items() if is_first(variable, m, plates) == is_initial}
        counts = Counter(id(rows) for _, rows in served.values())
        shared = max(served.values(), key=lambda each: counts[id(each[1])], default=unused)
        found[slot] = widened(shared, slot)
        found |= {m: widened(each, m) for m, each in served.items() if each[1] is not shared[1]}
    return variable.changed(tables=found, shared=len(found) <= 1 + bool(variable.chain))
