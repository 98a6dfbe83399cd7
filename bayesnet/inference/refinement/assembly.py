"""The variables and tables of an ordinary network, from the numbers' cells and their tables."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from typing import Any, cast

import numpy as np

from bayesnet.inference.refinement.answers import interval_names
from bayesnet.inference.refinement.cells import Cells
from bayesnet.inference.refinement.graph import Graph, Node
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
    def __init__(
        self, graph: Graph, cells: Mapping[Hashable, Cells], tables: list[tuple[Node, np.ndarray]]
    ) -> None:
        self.graph, self.cells, self.numbers = graph, cells, graph.numbers
        self.order = {key: np.argsort(each.middles, kind="stable") for key, each in cells.items()}
        self.outlines: dict[Hashable, Variable] = {}
        self.tables: dict[str, Tables] = defaultdict(dict)
        self._sorted: dict[int, np.ndarray] = {}
        for node, table in tables:
            self._add(node, table)
        for key, outline in list(self.outlines.items()):
            self._add_view(key, outline)

    def _outline(self, node: Node) -> Variable:
        if node.key in self.outlines:
            return self.outlines[node.key]
        owner = self.numbers.variables[node.owner]
        outline = owner.changed(rule=None, tables={})
        if not node.step.size:
            states, scale = _states(self.cells[node.key], Scale() if node.part else owner.scale)
            if node.part or owner.scale.bins:
                steps = sum(
                    each.name.startswith(f"{owner.name} (step") for each in self.outlines.values()
                )
                name = f"{owner.name} (step {steps + 1})" if node.part else number_name(owner.name)
                outline = Variable(name, owner.plates, look=Look(group=owner.look.group))
            outline = outline.changed(states=states, scale=scale, fixed={})
        return self.outlines.setdefault(node.key, outline)

    def _add(self, node: Node, table: np.ndarray) -> None:
        owner, members = self.numbers.instance(node.owner)
        parents = list(node.states)
        for each, number in node.numbers.items():
            other = self._outline(number)
            parents.append(
                each._replace(name=other.name) if isinstance(each, Parent) else other.as_parent
            )
        if id(table) not in self._sorted:
            axes = list(map(np.arange, node.step.states.values()))
            axes += [self.order[number.key] for number in node.numbers.values()]
            axes.append(np.arange(node.step.size) if node.step.size else self.order[node.key])
            rows = table.reshape(list(map(len, axes)))[np.ix_(*axes)].reshape(table.shape)
            rows[~rows.any(axis=1)] = (
                1  # where the formula is undefined, and which is all but never reached
            )
            self._sorted[id(table)] = rows / rows.sum(axis=1, keepdims=True)
        rows = self._sorted[id(table)]
        if owner.is_number and node.owner in node.states.values():  # its table says the bin
            own = cast(np.ndarray, self.numbers.table(node.owner))
            parents = (
                []
                if members in owner.fixed
                else list(slot_parents(owner, members, self.numbers.model.plates))
            )
            rows = own.reshape(-1, len(rows)) @ rows
        self.tables[self._outline(node).name][members] = parents, rows

    def _add_view(self, key: Any, outline: Variable) -> None:
        """The variable with bins, as a child of its number."""
        owner = self.numbers.model.variables.get(key[0])
        if (
            owner
            and owner.is_number
            and owner.scale.bins
            and outline.name == number_name(owner.name)
        ):
            middles = (
                self.cells[key].middles[self.order[key]].clip(*owner.scale.bins.edges[[0, -1]])
            )
            table = np.eye(len(owner.states))[owner.scale.bins.find(middles)]
            view = owner.changed(
                rule=None, parents=(outline.as_parent,), tables={"table": table}, fixed={}
            )
            self.outlines[owner.name] = view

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
    variable = outline.changed(parents=parents, shorthand={})
    found: dict[Slot, np.ndarray] = {}

    def widened(given: tuple[list[Parent], np.ndarray], slot: Slot) -> np.ndarray:
        (own, rows), axes = given, slot_parents(variable, slot, model.plates)
        size = {parent: len(model.variables[parent.name].states) for parent in axes}
        table = rows.reshape(*(size[p] for p in own), -1)
        table = table.transpose(*(own.index(p) for p in axes if p in own), len(own))
        table = table.reshape(*(size[p] if p in own else 1 for p in axes), -1)
        return np.ascontiguousarray(np.broadcast_to(table, (*size.values(), rows.shape[1])))

    unused: Any = [], np.eye(1, len(outline.states))
    slots: list[Slot] = ["table", "initial"] if variable.chain else ["table"]
    for slot in slots:
        served = {
            m: each
            for m, each in tables.items()
            if is_first(variable, m, model.plates) == (slot == "initial")
        }
        counts = Counter(id(rows) for _, rows in served.values())
        shared = max(served.values(), key=lambda each: counts[id(each[1])], default=unused)
        found[slot] = widened(shared, slot)
        found |= {m: widened(each, m) for m, each in served.items() if each[1] is not shared[1]}
    return variable.changed(tables=found, shared=len(found) <= 1 + bool(variable.chain))


def with_fine_names(model: Model, before: Model) -> Model:
    names: dict[str, str] = {}
    for name, variable in before.variables.items():
        if variable.is_number and number_name(name) in model.variables:
            names |= {name: f"{name} (bins)", number_name(name): name}
    renamed = model.copy()
    renamed.variables, renamed.utilities, renamed.decisions = {}, {}, {}
    renamed.instance_total, renamed.arc_total, renamed._children = 0, 0, {}
    declared = {**model.variables, **model.utilities}
    sources = {new: old for old, new in names.items()}
    for name in dict.fromkeys([*(sources.get(name, name) for name in before.variables), *declared]):
        variable = declared[name]
        if name in before.variables and name in names and not model.children(variable):
            continue
        rule = variable.rule
        for old in {parent.name for parent in variable.parents} & names.keys():
            rule = rule and rule.with_parent_renamed(old, names[old])
        parents = tuple(p._replace(name=names.get(p.name, p.name)) for p in variable.parents)
        if names.get(name) in before.variables:
            own = before.variables[names[name]]
            variable = variable.changed(
                description=own.description, look=own.look._replace(labels=())
            )
        elif name in names:
            variable = variable.changed(look=Look(labels=variable.look.labels))
        renamed.store(variable.changed(name=names.get(name, name), parents=parents, rule=rule))
    return renamed
