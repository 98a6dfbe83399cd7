"""GeNIe combines utilities in MAU nodes, by weights or by an expression. Here they only add up."""

import re
from functools import cache

import numpy as np

from bayesnet.base.arrays import over_scope
from bayesnet.base.limits import NESTING
from bayesnet.base.text import printable
from bayesnet.formats.errors import too_deep
from bayesnet.formats.numbers import Family
from bayesnet.formats.xdsl.definitions import id_of, parents_of
from bayesnet.formats.xml import Element
from bayesnet.reading.written_table import PlacedArray

MAUS = ("mau", "maux")


class Utilities:
    """`weights` has the terms of the total: utilities, and MAU nodes that have an expression."""

    def __init__(self, nodes: list[Element]) -> None:
        self.nodes = {id_of(node): node for node in nodes if node.tag == "utility"}
        self.scopes = {name: parents_of(node) for name, node in self.nodes.items()}
        depths = dict.fromkeys(self.nodes, 0)
        for mau in (node for node in nodes if node.tag in MAUS):  # GeNIe lists parents first
            name, parents = id_of(mau), parents_of(mau)
            if others := [parent for parent in parents if parent not in self.nodes]:
                cause = f"its parent {printable(others[0])} is no utility or MAU node before it"
                raise mau.error(cause)
            depths[name] = 1 + max(map(depths.__getitem__, parents), default=0)
            if depths[name] > NESTING:
                raise too_deep(mau.place)
            self.nodes[name] = mau
            self.scopes[name] = list(dict.fromkeys(v for p in parents for v in self.scopes[p]))
        used = {p for node in self.nodes.values() if node.tag in MAUS for p in parents_of(node)}
        self.weights = {name: 1.0 for name in self.nodes if name not in used}
        for name, node in reversed(self.nodes.items()):
            if name in self.weights and node.tag in MAUS and not node.all("expression"):
                share = self.weights.pop(name)
                for parent, weight in _weights(node):
                    self.weights[parent] = self.weights.get(parent, 0.0) + weight * share

    def table(self, name: str, family: Family) -> PlacedArray:
        """A term of the total, over all that the utilities behind it depend on."""
        sizes = {axis.name: len(axis.states) for axis in family.axes}

        @cache
        def values(name: str) -> np.ndarray:
            node, scope = self.nodes[name], self.scopes[name]
            if node.tag == "utility":
                shape = (*(sizes[parent] for parent in scope), 1)
                table = node.one("utilities").numbers().shaped(printable(name), shape)
                return over_scope(table.values[..., 0], scope, list(sizes))
            if node.all("expression"):
                return _evaluated(node, {parent: values(parent) for parent in parents_of(node)})
            return np.asarray(sum(weight * values(parent) for parent, weight in _weights(node)))

        with np.errstate(over="ignore", invalid="ignore"):  # the check of utilities names those
            total = np.broadcast_to(values(name), family.shape) * self.weights[name]
        return PlacedArray(total, lambda _: self.nodes[name].place)


def _weights(mau: Element) -> list[tuple[str, float]]:
    parents, label = parents_of(mau), f"{printable(id_of(mau))}, <weights>"
    weights = mau.one("weights").numbers().shaped(label, (len(parents),)).values
    return list(zip(parents, weights.tolist(), strict=True))


def _evaluated(mau: Element, values: dict[str, np.ndarray]) -> np.ndarray:
    """GeNIe writes a power with ^, and its functions in any letter case."""
    from bayesnet.rules.arithmetic import evaluated, placed

    text = mau.one("expression").text.replace("^", "**")
    text = re.sub(r"\b\w++(?=\s*\()", lambda function: function[0].lower(), text)
    with placed(text, printable(id_of(mau)), mau.place):
        return evaluated(text, values)
