"""The numbers of a node: a table, resulting states, a noisy-MAX, or utilities and their MAUs."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from bayesnet.base.arrays import over_scope
from bayesnet.base.limits import NESTING
from bayesnet.base.text import counted, printable
from bayesnet.formats.draft import too_deep
from bayesnet.formats.numbers import Family, deterministic, without_rounding_errors
from bayesnet.formats.xml import Element
from bayesnet.model.tables import check_rows
from bayesnet.reading.written_table import PlacedArray
from bayesnet.rules.effects import higher

TABLES = ("cpt", "deterministic", "noisymax")
# GeNIe needs a noisy-MAX's absent state last. One that has it first is written with its states
# reversed, and a property of this id and text, so that reading the file turns them back.
REVERSED = ("bayesnet_states", "reversed")
MAUS = ("mau", "maux")


def id_of(element: Element) -> str:
    return element.attribute("id")


def parents_of(node: Element) -> list[str]:
    return node.text_of("parents").split()


def table(node: Element, family: Family) -> PlacedArray:
    """A noisy-MAX needs one in a chain, as the rule would differ between the steps."""
    if node.tag == "cpt":
        return node.one("probabilities").numbers().in_row_order(family)
    if node.tag == "deterministic":
        results = node.one("resultingstates")
        return deterministic(results.text.split(), results.place, family)
    draws = _draws(node, family)[:, ::-1]
    highest = draws[-1]
    for rows in _rows_by_state(node, family):
        highest = higher(highest[..., None, :], draws[[rows[state] for state in sorted(rows)]])
    return PlacedArray(highest[..., ::-1], lambda _: node.place)


def noisy_max(node: Element, family: Family, parents: list[str], *, turned: bool) -> dict[str, Any]:
    """The rule. Each cause keeps its states in GeNIe's order, but for the last, inactive one."""
    draws, causes = _draws(node, family), {}
    effects = draws[:, ::-1] if turned else draws
    for parent, axis, rows in zip(parents, family.axes, _rows_by_state(node, family), strict=False):
        *active, weakest = rows
        listed = [*active, weakest] if draws[rows[weakest], :-1].any() or not active else active
        causes[parent] = {axis.states[state]: effects[rows[state]] for state in listed}
    return {"causes": causes, "leak": effects[-1], "absent": family.states[-1]}


def _draws(node: Element, family: Family) -> np.ndarray:
    """A distribution over the child for each state of each parent, and one for the leak."""
    label, shape = f"{family.label}, <parameters>", (sum(family.shape[:-1]) + 1, family.shape[-1])
    numbers = node.one("parameters").numbers()
    values, place_of_row = without_rounding_errors(numbers.shaped(label, shape))
    check_rows(values, lambda row: (f"{label}, row {row + 1}", place_of_row(row)))
    return values


def _rows_by_state(node: Element, family: Family) -> Iterator[dict[int, int]]:
    """For each parent, the row of `<parameters>` for each of its states, the strongest first."""
    starts = list(accumulate(family.shape[:-1], initial=0))
    as_declared = [str(state) for size in family.shape[:-1] for state in range(size)]
    strengths = node.text_of("strengths").split() or as_declared
    if len(strengths) != starts[-1]:
        cause = f"<strengths> has {counted(len(strengths), 'number')}, not {starts[-1]:,}"
        raise node.error(f"{cause}: one for each parent's state")
    for parent, (start, end) in zip(family.axes, pairwise(starts), strict=False):
        if set(strengths[start:end]) != set(map(str, range(end - start))):
            raise node.error(f"<strengths> must list each state of {printable(parent.name)} once")
        yield {int(state): row for row, state in enumerate(strengths[start:end], start)}


class Utilities:
    """GeNIe combines utilities in MAU nodes, by weights or by an expression. Here they only add up.

    `weights` has the terms of the total: utilities, and MAU nodes that have an expression.
    """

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
