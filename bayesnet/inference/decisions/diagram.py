"""An influence diagram as nodes and arrays, and the pieces that its solution is made of."""

from collections.abc import Iterable, Mapping
from copy import copy
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import _bayesnet_native as native
import numpy as np

from bayesnet.base.arrays import log
from bayesnet.base.text import listing, printable
from bayesnet.compile.decision_order import decision_sequence
from bayesnet.engine import Engine, Finding
from bayesnet.engine.limits import memory_limit, too_large
from bayesnet.engine.openness import check_tables
from bayesnet.errors import EvidenceError, ModelError, Remedy

if TYPE_CHECKING:
    from bayesnet.inference.tabled import Tabled

Scope = tuple[int, ...]

_CURE = "or simplify the diagram: a decision goes by all that it remembers of what is hidden"
SIMPLER = Remedy(f"Raise max_memory, {_CURE}", f"Raise --max-memory, {_CURE}")


class Factor(NamedTuple):
    """An array with an axis for each node of its scope."""

    scope: Scope
    values: np.ndarray


class Policy(NamedTuple):
    """`losses` has an axis for each node that is `known` and requisite, and one for the options.

    It holds how much less each option can expect than the best one.
    """

    known: Scope
    losses: np.ndarray

    @property
    def taken(self) -> np.ndarray:
        """Over the same axes, whether the option is the first of the best."""
        return self.losses.argmin(axis=-1, keepdims=True) == np.arange(self.losses.shape[-1])


class Diagram:
    """An influence diagram before any evidence. In the engine's network the decisions are roots."""

    def __init__(self, engine: Engine, cut: "Tabled | None" = None) -> None:
        self.engine, self.expansion, self.cut = engine, engine.expansion, cut
        if not engine.model.utilities:
            raise ModelError(
                "the network has no utility, so no option is better than another. Add one, such as "
                "Profit: {parents: [Sell], utility: {yes: 100, no: 0}}"
            )
        self.sizes: list[int] = engine.flat.sizes.tolist()
        self.decisions, self.is_ordered = decision_sequence(self.expansion)
        self.known = [self.expansion.parents[node] for node in self.decisions]
        utilities = engine.model.utilities.values()
        self.scopes = [row for each in utilities for row in self.expansion.parent_rows(each)]
        self.tables = _utility_tables(engine)
        check_tables(engine, chain(*self.scopes, *self.known))

    @cached_property
    def compiled(self) -> native.Diagram:
        factors = self.engine.factors
        return native.Diagram(factors, self.decisions, self.known, self.scopes, self.tables)

    def name(self, node: int) -> str:
        """For a message."""
        return printable(self.expansion.name(node))

    def decision(self, name: str) -> int:
        """The node of the decision so named."""
        if (node := self.expansion.node(name)) not in self.engine.decisions:
            names = listing(each.label for each in self.engine.model.decisions.values())
            was_one = self.expansion.variables[node].kind == "decision"
            cause = "was set by do()" if was_one else "is not a decision"
            raise EvidenceError(f"{printable(name)} {cause}. The decisions: {names or 'none'}")
        return node

    def changed(self, **parts: Any) -> "Diagram":
        twin = copy(self)
        vars(twin).update(parts)
        vars(twin).pop("compiled", None)
        return twin

    def with_numbers(self, engine: Engine) -> "Diagram":
        """The diagram for an engine of the same structure."""
        tables = _utility_tables(engine)
        return self.changed(engine=engine, expansion=engine.expansion, tables=tables)

    def utilities(self, findings: Mapping[int, Finding]) -> list[Factor]:
        pairs = zip(self.scopes, self.tables, strict=True)
        return [self.given(findings, tuple(scope), table) for scope, table in pairs]

    def log_factors(self, nodes: Iterable[int], findings: Mapping[int, Finding]) -> list[Factor]:
        """The logarithms of the nodes' tables, and of the likelihoods of those that have some."""
        flat, factors, written = self.engine.flat, [], 0
        for node in nodes:
            scope = (*flat.parents_of(node).tolist(), node)
            if flat.sums[node]:
                written += int(flat.sizes[list(scope)].prod())
                check_memory(2 * written)  # with their logarithms
                first, second, total = np.indices([self.sizes[n] for n in scope], sparse=True)
                table = (first + second == total).astype(float)
            else:
                table = flat.table_of(node)
            factors.append(self.given(findings, scope, table))
            if not isinstance(finding := findings.get(node, 0), int):
                factors.append(self.given(findings, (node,), np.array(finding)))
        return [Factor(scope, log(values)) for scope, values in factors]

    def given(self, findings: Mapping[int, Finding], scope: Scope, values: np.ndarray) -> Factor:
        """The factor without the axes of nodes that are observed, or have only one state."""
        states = {node: findings.get(node) if self.sizes[node] > 1 else 0 for node in scope}
        fixed = {node: state for node, state in states.items() if isinstance(state, int)}
        where: list[Any] = [fixed.get(node, slice(None)) for node in scope]
        values = values.reshape([self.sizes[node] for node in scope])[(*where, ...)]
        return Factor(tuple(node for node in scope if node not in fixed), values)


def check_memory(entries: float, job: str = "the strategy") -> None:
    if 8 * entries > memory_limit():
        raise too_large(8 * entries, job, SIMPLER)


def _utility_tables(engine: Engine) -> list[np.ndarray]:
    utilities = engine.model.utilities.values()
    return [table for each in utilities for table in engine.expansion.tables(each)]
