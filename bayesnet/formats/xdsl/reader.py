"""Reading an XDSL file."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from bayesnet.base.text import printable
from bayesnet.formats.draft import Draft
from bayesnet.formats.errors import unsupported
from bayesnet.formats.numbers import Family, TableReader
from bayesnet.formats.xdsl import looks
from bayesnet.formats.xdsl.definitions import REVERSED, TABLES, id_of, noisy_max, parents_of, table
from bayesnet.formats.xdsl.dynamic import Steps
from bayesnet.formats.xdsl.utilities import MAUS, Utilities
from bayesnet.formats.xml import Element, parse
from bayesnet.model.model import Model
from bayesnet.model.tables import Axis
from bayesnet.model.variable import UTILITY_STATES, Kind
from bayesnet.reading.written_table import PlacedArray

_KINDS: dict[str, Kind] = {"decision": "decision", **dict.fromkeys(("utility", *MAUS), "utility")}
_READ = "state parents probabilities resultingstates strengths parameters utilities expression"
_LAST_AGRUM_KNOWN = (3, 3, 1)


def read(content: str | bytes, source: str, plates: Mapping[str, Any] | None = None) -> Model:
    """`plates` may give a dynamic network another number of steps."""
    root, draft = parse(content, source, "smile"), Draft(source)
    draft.name = root.attributes.get("id", "")
    nodes, shown = root.one("nodes", "the file").children, {}
    for genie in (each for section in root.all("extensions") for each in section.all("genie")):
        draft.name = genie.attributes.get("name", draft.name)
        draft.description = genie.text_of("comment")
        shown = looks.read(genie, draft.annotations)
        _undo_agrums_order(genie, nodes)
    for section in root.children:
        if section.tag not in ("nodes", "dynamic", "extensions"):
            draft.annotations.add(f"<{printable(section.tag)}> section")
    steps = Steps(root, plates or {}, draft.dropped)
    reader = _NodeReader(draft, nodes, steps)
    for node in nodes:
        reader.declare(node, shown.get(id_of(node), {}))
    return draft.model(steps.plates)


def _undo_agrums_order(genie: Element, nodes: list[Element]) -> None:
    """aGrUM has the first parent fastest. Rows add up to 1 either way, so only its name tells."""
    app = genie.attributes.get("app", "")
    lists = [each for node in nodes for each in node.all("parents") if each.text.split()[1:]]
    if not (lists and app.startswith("aGrUM")):
        return
    if tuple(map(int, re.findall("[0-9]{1,9}", app)[:3])) > _LAST_AGRUM_KNOWN:
        cause = f"{printable(app)} may not order a table's rows as GeNIe does"
        raise genie.error(f"{cause}. Save the network from aGrUM as BIF")
    for parents in lists:
        parents.text = " ".join(reversed(parents.text.split()))


class _NodeReader:
    """`axes` has each node's states as the file lists them. Those of the `turned` are reversed."""

    def __init__(self, draft: Draft, nodes: list[Element], steps: Steps) -> None:
        self.draft, self.steps, self.utilities = draft, steps, Utilities(nodes)
        self.axes = {id_of(n): Axis(id_of(n), tuple(map(id_of, n.all("state")))) for n in nodes}
        self.axes |= {name: Axis(name, UTILITY_STATES) for name in self.utilities.nodes}
        self.turned = {id_of(node) for node in nodes if any(map(_says_reversed, node.children))}

    def declare(self, node: Element, look: dict[str, Any]) -> None:
        draft, name = self.draft, id_of(node)
        if node.tag not in (*TABLES, *_KINDS):
            raise unsupported(name, f"{node.tag} nodes", node.place)
        if node.tag in MAUS:
            draft.annotations.add("MAU nodes (now folded into the utilities)", name)
        if name in self.utilities.nodes and name not in self.utilities.weights:
            return
        states = self.axes[name].states[:: -1 if name in self.turned else 1]
        draft.add_variable(name, states, node.place, _KINDS.get(node.tag, "chance"), **look)
        draft.variables[name] = draft.variables[name]._replace(name=self.steps.indexed(name))
        self._define(node, name)
        if node.tag == "deterministic":
            draft.deterministic.add(name)
        for child in node.children:
            if child.tag not in _READ.split() and not _says_reversed(child):
                draft.annotations.add(f"<{printable(child.tag)}> elements", name)
            elif child.tag == "state" and child.attributes.keys() & {"label", "fault", "default"}:
                draft.annotations.add("labels and roles of states in diagnosis", name)
        if node.attributes.keys() & {"diagtype", "target"}:
            draft.annotations.add("targets and roles in diagnosis", name)

    def _define(self, node: Element, name: str) -> None:
        own, later = self.utilities.scopes.get(name) or parents_of(node), self.steps.later.get(name)
        define = partial(self.draft.add_table, name, parents := self.steps.parents(node, own))
        axes = [self.axes.get(each, Axis(each, ())) for each in (*own, name)]
        if node.tag == "decision":
            define(None, node.place)
        elif name in self.utilities.nodes:
            define(self._in_order(partial(self.utilities.table, name), node, own), node.place)
        elif later:
            first = self.draft.probabilities(self._in_order(partial(table, node), node, own))
            anchors = [own.index(anchor) for anchor in self.steps.anchors(own)]
            lasting = [parent for parent in own if parent not in self.steps.anchors(own)]
            read = self._in_order(
                partial(table, later), later, lasting + parents_of(later), anchors
            )
            define(read, node.place, initial=first)
        elif node.tag == "noisymax" and own and all(axis.states for axis in axes):
            rule = noisy_max(node, Family(axes, []), parents, turned=name in self.turned)
            define(None, node.place, noisy_max=rule)
        else:
            define(self._in_order(partial(table, node), node, own), node.place)

    def _in_order(
        self, read: TableReader, node: Element, parents: list[str], lacking: Sequence[int] = ()
    ) -> TableReader:
        """The file's table, with states turned back, and repeated along the axes that it lacks."""
        scope = [*parents, id_of(node)]
        turned = tuple(axis for axis, name in enumerate(scope) if name in self.turned)

        def reordered(family: Family) -> PlacedArray:
            written = read(Family([self.axes[name] for name in scope], []))
            if not (turned or lacking):
                return written
            values = np.expand_dims(np.flip(written.values, turned), lacking)
            return PlacedArray(np.broadcast_to(values, family.shape), lambda _: node.place)

        return reordered


def _says_reversed(element: Element) -> bool:
    return (element.attributes.get("id"), element.text) == REVERSED
