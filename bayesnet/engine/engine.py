"""The Engine: a network in the form that the native module reads."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise, starmap
from typing import Any

import _bayesnet_native as native
import numpy as np

from bayesnet.compile.expansion import Expansion
from bayesnet.compile.flat import Block, Flat, flatten
from bayesnet.engine import costs
from bayesnet.model.distribution import Distribution
from bayesnet.model.variable import Variable

Labeller = Callable[[np.ndarray], Distribution]

_MOST_INSTANCES = 100  # to look up the names of a larger plate would take longer than it saves
_STRUCTURE = ("sizes", "starts", "parents", "offsets", "sums", "table_starts")


class Engine:
    """A network as flat arrays. Only its caches change, so several threads may use it at once.

    `decided` and `expose` choose how rules become nodes, as `flatten` describes.
    """

    def __init__(
        self, expansion: Expansion, decided: np.ndarray | None = None, *, expose: bool = False
    ) -> None:
        self.expansion = expansion
        self.model = expansion.model
        self.decisions, self.waiting = expansion.decisions, expansion.waiting
        self.flat = flat = flatten(expansion, decided, expose=expose)
        self.factors = native.Factors(graph_of(flat), flat.values)

    def with_values(self, values: np.ndarray) -> "Engine":
        """The same structure, and so the same plans, with other numbers."""
        flat = replace(self.flat, values=np.array(values, np.float64))
        return self.with_flat(flat, self.factors.graph)

    def with_tables(self, expansion: Expansion, variables: Iterable[Variable]) -> "Engine | None":
        """The engine for a model that differs in these variables alone, if only tables changed."""
        values, blocks = self.flat.values.copy(), list(self.flat.blocks)
        for variable in variables:
            before, tables = self.model.variables[variable.name], variable.tables
            if before.rule or before.fixed or before.tables.keys() != tables.keys():
                return None
            first = self._first_blocks[variable.name]
            own = blocks[first : first + len(tables)]
            numbers = np.concatenate([tables[block.slot] for block in own], axis=None)
            values[own[0].start : own[0].start + len(numbers)] = numbers
            blocks[first : first + len(own)] = [Block(variable, *block[1:]) for block in own]
        twin = self.with_flat(replace(self.flat, values=values, blocks=blocks), self.factors.graph)
        twin.expansion, twin.model = expansion, expansion.model
        return twin

    def with_numbers(self, expansion: Expansion, changed: Iterable[str]) -> "Engine":
        """The engine for a model with other numbers in these variables, or in their rules."""
        now, before = expansion.model.variables, self.model.variables
        variables = [now[name] for name in changed if name in now]
        is_alike = all(variable.states == before[variable.name].states for variable in variables)
        if is_alike and (twin := self.with_tables(expansion, variables)):
            return twin
        twin = Engine(expansion)
        if all(np.array_equal(getattr(twin.flat, f), getattr(self.flat, f)) for f in _STRUCTURE):
            twin.factors = native.Factors(self.factors.graph, twin.flat.values)
        return twin

    @cached_property
    def _first_blocks(self) -> dict[str, int]:
        """Where each variable's blocks start. They lie together."""
        return {block.variable.name: i for i, block in reversed(list(enumerate(self.flat.blocks)))}

    def with_flat(self, flat: Flat, graph: native.Graph | None = None) -> "Engine":
        """The engine over these nodes, of which the first are still the expansion's."""
        twin = copy(self)
        twin.flat, twin.factors = flat, native.Factors(graph or graph_of(flat), flat.values)
        if graph is None:
            vars(twin).pop("state_offsets", None)
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """What a copy or a pickle takes. The shortcut holds this engine's own numbers."""
        return {name: part for name, part in vars(self).items() if name != "shortcut"}

    @cached_property
    def state_offsets(self) -> np.ndarray:
        """Where each visible node's states start in a vector of them all, and then its length."""
        return np.concatenate([[0], np.cumsum(self.flat.sizes[: self.flat.visible])])

    @cached_property
    def labels(self) -> list[tuple[str, Labeller, slice]]:
        """By visible node: its name, what labels its marginal, and its part of `state_offsets`."""
        spans = starmap(slice, pairwise(self.state_offsets.tolist()))
        nodes = zip(self.expansion.names, self.expansion.variables, spans, strict=True)
        return [(name, _labeller(name, variable), span) for name, variable, span in nodes]

    @cached_property
    def shortcut(self) -> native.Shortcut:
        """Answers the usual questions, as the user put them, and returns None for any other."""
        limits = costs.CHEAP_OPERATIONS, costs.SIMPLIFYING_PER_ENTRY, costs.SIMPLIFYING_PER_LEAF
        return native.Shortcut(self.factors, self._usual_names, limits)

    @cached_property
    def _usual_names(self) -> dict[str, tuple[int, tuple[str, ...], Labeller]]:
        if self.decisions or self.waiting:
            return {}
        if not self.model.plates:
            variables = self.expansion.variables
            return {v.name: (n, v.states, _labeller(v.name, v)) for n, v in enumerate(variables)}
        known = {}
        for variable in self.model.variables.values():
            nodes = self.expansion.nodes(variable)
            if len(nodes) <= _MOST_INSTANCES:
                for node in nodes:
                    name = self.expansion.name(node)
                    known[name] = node, variable.states, _labeller(name, variable)
        return known


def _labeller(name: str, variable: Variable) -> Labeller:
    return partial(Distribution, (name,), (variable.axis,))


def graph_of(flat: Flat) -> native.Graph:
    """Each node's factor is over its parents and then itself."""
    nodes = np.arange(len(flat.sizes) + 1)
    starts, scopes = flat.starts + nodes, np.empty(len(flat.parents) + len(flat.sizes), np.int64)
    lasts, is_own = starts[1:] - 1, np.zeros(len(scopes), bool)
    is_own[lasts] = True
    scopes[~is_own], scopes[lasts] = flat.parents, nodes[:-1]
    bounds = np.array([*flat.table_starts.tolist(), len(flat.values)], np.int64)
    tables = bounds.searchsorted(flat.offsets)
    return native.Graph(
        flat.sizes, starts, scopes, tables, bounds, flat.sums, flat.visible, directed=True
    )
