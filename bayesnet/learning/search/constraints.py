"""What the user demands of the arcs, checked."""

from collections.abc import Collection, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from bayesnet.base.text import counted, listing, printable, quoted
from bayesnet.data.frames import no_column
from bayesnet.errors import ModelError
from bayesnet.language import building
from bayesnet.model.arguments import is_whole, items
from bayesnet.model.graphs import Graph, arcs_of

Arcs = Iterable[tuple[str, str]]

FORBIDDEN, FREE, REQUIRED = -1, 0, 1


@dataclass(frozen=True, eq=False)
class Constraints:
    """`demands[child, parent]` is FORBIDDEN, FREE or REQUIRED."""

    demands: np.ndarray
    max_parents: int

    @cached_property
    def required(self) -> list[tuple[int, ...]]:
        """The graph of the required arcs alone."""
        return [tuple(np.flatnonzero(row == REQUIRED).tolist()) for row in self.demands]

    def pins(self, parent: int, child: int) -> bool:
        """Whether this arc may not be turned round."""
        return self.demands[child, parent] == REQUIRED or self.demands[parent, child] == FORBIDDEN

    def beyond(self, graph: Graph) -> "Constraints":
        """Those on further arcs among the first variables, which have these parents already."""
        demands = self.demands[: len(graph), : len(graph)].copy()
        for child, parents in enumerate(graph):
            if len(parents) >= self.max_parents:
                demands[child] = FORBIDDEN
            demands[child, [parent for parent in parents if parent < len(graph)]] = REQUIRED
        return Constraints(demands, self.max_parents)

    def sorted(self, variables: Iterable[int]) -> list[int]:
        """The variables, with required parents moved ahead of their children."""
        graph = TopologicalSorter[int](dict.fromkeys(variables, ()))
        for child, parents in enumerate(self.required):
            graph.add(child, *parents)
        return list(graph.static_order())


def read_constraints(
    names: Sequence[str],
    required: Arcs,
    forbidden: Arcs,
    tiers: Any,
    max_parents: int | None,
    left_out: Collection[str] = (),
) -> Constraints:
    """The constraints over these variables, if some network can meet them.

    Columns that are `left_out` of the network may be in a tier or a forbidden arc, to no effect.
    """
    most = len(names) if max_parents is None else max_parents
    if not is_whole(most) or most < 0:
        raise ModelError(f"max_parents is a whole number, 0 or more, not {quoted(max_parents)}")
    numbers = {name: position for position, name in enumerate([*names, *left_out])}
    demands = np.zeros((len(numbers), len(numbers)), np.int8)
    needed = _pairs("required", required, numbers)
    for parent, child in _pairs("forbidden", forbidden, numbers):
        demands[child, parent] = FORBIDDEN
    tier = _tier_numbers(tiers, numbers)
    for parent, child in needed:
        arc = " -> ".join(printable(list(numbers)[end]) for end in (parent, child))
        if max(parent, child) >= len(names):
            raise ModelError(f"The arc {arc} is required, but one of its columns is left out")
        if demands[child, parent] == FORBIDDEN:
            raise ModelError(
                f"The arc {arc} is both required and forbidden. Take it out of one of the lists"
            )
        if tier[parent] > tier[child]:
            raise ModelError(
                f"The arc {arc} is required, but points to an earlier tier. The first tier holds "
                "the causes, and the last the effects"
            )
        demands[child, parent] = REQUIRED
    demands[np.less.outer(tier, tier)] = FORBIDDEN
    constraints = Constraints(demands[: len(names), : len(names)], min(int(most), len(names)))
    _check_required(names, constraints)
    return constraints


def _check_required(names: Sequence[str], constraints: Constraints) -> None:
    for name, parents in zip(names, constraints.required, strict=True):
        if len(parents) > constraints.max_parents:
            raise ModelError(
                f"{printable(name)} has {counted(len(parents), 'required parent')} "
                f"({listing(names[p] for p in parents)}), but max_parents is "
                f"{constraints.max_parents}. Raise it, or require fewer arcs"
            )
    try:
        building.from_arcs((names[a], names[b]) for a, b in arcs_of(constraints.required))
    except ModelError as cycle:
        raise ModelError(f"required: {cycle}") from None


def _pairs(argument: str, arcs: Any, numbers: Mapping[str, int]) -> list[tuple[int, int]]:
    pairs = []
    for arc in items(arcs):
        if isinstance(arc, str | set | frozenset) or not isinstance(arc, Sized) or len(arc) != 2:
            raise ModelError(
                f'{argument} is a list of pairs, such as [("parent", "child")]; '
                f"{quoted(arc)} is no such pair"
            )
        parent, child = (_number(argument, name, numbers) for name in items(arc))
        pairs.append((parent, child))
    return pairs


def _tier_numbers(tiers: Any, numbers: Mapping[str, int]) -> np.ndarray:
    """Each variable's tier. One that is in none has NaN, which is neither earlier nor later."""
    if isinstance(tiers, str | set | frozenset | Mapping):
        raise ModelError(
            'tiers is a list of lists of columns, the earliest first, such as [["Age", "Sex"], '
            f'["Illness"]], not {quoted(tiers)}'
        )
    found = np.full(len(numbers), np.nan)
    for tier, columns in enumerate(items(tiers)):
        for name in items(columns):
            if found[number := _number("tiers", name, numbers)] < tier:
                raise ModelError(f"tiers: {quoted(name)} is in two tiers. Keep it in one")
            found[number] = tier
    return found


def _number(argument: str, name: object, numbers: Mapping[str, int]) -> int:
    if str(name) not in numbers:
        raise ModelError(f"{argument}: the data has {no_column(name, numbers)}")
    return numbers[str(name)]
