"""The numbers of one node: a table, resulting states or a noisy-MAX."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from bayesnet.base.text import counted, printable
from bayesnet.formats.numbers import Family, deterministic, without_rounding_errors
from bayesnet.formats.xml import Element
from bayesnet.model.tables import check_rows
from bayesnet.reading.written_table import PlacedArray
from bayesnet.rules.effects import higher

TABLES = ("cpt", "deterministic", "noisymax")
# GeNIe needs a noisy-MAX's absent state last. One that has it first is written with its states
# reversed, and a property of this id and text, so that reading the file turns them back.
REVERSED = ("bayesnet_states", "reversed")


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
