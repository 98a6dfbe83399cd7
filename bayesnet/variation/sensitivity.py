"""How an answer moves with each of a network's numbers: by its derivative, and by a real step.

A posterior has exact derivatives by plain tables, links and leaks. Every other number is moved.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice, product
from operator import eq, indexOf
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesnet.base.arrays import largest_first, sum_of_others
from bayesnet.base.progress import progress
from bayesnet.base.text import listing, quoted
from bayesnet.editing.drafts import has_arithmetic
from bayesnet.engine import Engine, Goal, Request
from bayesnet.errors import BayesNetError, EvidenceError, ModelError, Remedy, TooLargeError, warn
from bayesnet.inference.evidence import Evidence, read_evidence
from bayesnet.inference.questions.posteriors import execute
from bayesnet.language.slots import slot_label
from bayesnet.model.arguments import check_count, check_share
from bayesnet.model.parameters import arithmetic_in
from bayesnet.model.tables import with_entry
from bayesnet.model.variable import Variable
from bayesnet.rules.nodes import RuleRow
from bayesnet.variation.answers import single
from bayesnet.variation.numbers import Number, numbers_of, parameters_of, row_labels

_TRIED_FOR_EACH = 3  # derivatives pick so many entries to try, for each bar that is asked for
_ROUNDING, _CLOSE = 1e-12, 1e-3
# As shares of the number. An answer about measurements has too few digits for the small step.
_STEP, _COARSE_STEP, _SIZE_OF_ZERO = 1e-4, 1e-2, 1e-3
_HALVINGS = 6
_COLUMNS = ["variable", "given", "state", "value", "derivative"]
_UNSIMPLIFIED = "Derivatives cannot be simplified under the findings, so they can cost far more"
_FEWER_FINDINGS = Remedy(
    f"{_UNSIMPLIFIED} than a query. Give fewer findings, raise max_memory, or allow more with "
    "bayesnet.resources(operations=…)",
    f"{_UNSIMPLIFIED} than a query. Give fewer findings, or raise --max-memory or --max-operations",
)


class Swing(NamedTuple):
    """One number, its two other values, and the answers at those."""

    number: Number
    ends: tuple[float, ...]
    answers: tuple[float, ...]


class Sensitivity:
    """A question, and the numbers behind it. Without a `state`, the target is text for `ask`."""

    def __init__(self, net: Any, target: str, state: object, evidence: Evidence | None) -> None:
        self.net, self.target, self.evidence, model = net, target, evidence, net._model
        self.position = None
        if state is not None:
            self.position = model.find(target)[0].state_index.position(state, target)
        elif str(target) in model.variables:
            raise EvidenceError(f'give a state of {quoted(target)} too, or ask for "E({target})"')
        self.now = self.answer(net)
        self.moved = list((model.with_utilities() if state is None else model).variables.values())
        self.entries = pd.DataFrame(columns=_COLUMNS)
        if self.position is not None and self._engine_agrees():
            plain = {variable.name for variable in self.moved if _has_gradient(variable)}
            self.moved = [variable for variable in self.moved if variable.name not in plain]
            self.engine = engine = net._engine()
            if any(v.rule and v.rule.has_parameters for v in engine.model.variables.values()):
                self.engine = Engine(engine.expansion, expose=True)  # links become entries too
            self.entries = self._by_entry(plain)

    def _by_entry(self, names: set[str]) -> pd.DataFrame:
        """The derivatives by these variables' entries, links and leaks."""
        engine, flat, labels = self.engine, self.engine.flat, list[tuple[str, ...]]()
        target = engine.expansion.node(self.target)
        gradient = _gradient(engine, target, self.position, self.evidence)
        numbers, slopes = [np.empty(0)], [np.empty(0)]
        for block in (each for each in flat.blocks if each.variable.name in names):
            name, states = slot_label(block.variable, block.slot), block.variable.states
            labels += product([name], row_labels(engine.model, *block[:2]), states)
            numbers.append(block.of(flat.values))
            slopes.append(_along_rows(block.of(flat.values), block.of(gradient)))
        for row in (each for each in flat.rule_rows if each.variable.name in names):
            variable, shown = row.variable, list(row.shown)
            labels += [(variable.label, row.given, variable.states[each]) for each in shown]
            numbers.append(row.of(flat.values)[shown])
            slopes.append(_along_rows(row.of(flat.values), row.of(gradient))[shown])
        table = pd.DataFrame(labels, columns=_COLUMNS[:3])
        table["value"] = np.concatenate(numbers, axis=None)
        table["derivative"] = np.concatenate(slopes, axis=None)
        if not np.isfinite(table.derivative).all():
            warn("some derivatives are too large for a float, and came back as infinity or NaN")
        return table

    def _engine_agrees(self) -> bool:
        """The engine has one grid for any measurements, which may be too coarse for this answer."""
        if not self.net._prepared.numbers():
            return True
        with suppress(BayesNetError):
            return math.isclose(self.answer(self._on(self.net._engine())), self.now, rel_tol=_CLOSE)
        return False

    def _on(self, engine: Engine) -> Any:
        net = self.net._of(engine.model)
        net._prepared.ready = engine
        return net

    def answer(self, net: Any) -> float:
        if self.position is None:
            return single(net.ask(self.target, self.evidence))
        return float(net.query(self.target, self.evidence).values[self.position])

    def derivatives(self) -> pd.DataFrame:
        """Largest first. A number that cannot move has none, and comes last."""
        table = self.entries
        if rows := [(*number[:4], self._slope(number)) for number in self._numbers()]:
            moved = pd.DataFrame(rows, columns=_COLUMNS)
            table = pd.concat([table, moved]) if len(table) else moved
        sizes = np.nan_to_num(np.abs(table.derivative.to_numpy(float)), nan=-1, posinf=np.inf)
        table = table.iloc[order := largest_first(sizes)].reset_index(drop=True)
        falling = np.minimum.accumulate(sizes[order])  # ties no longer differ by rounding
        return table.assign(derivative=np.sign(table.derivative) * falling)

    def swings(self, change: float, top: int) -> list[Swing]:
        """The widest, as each number moves by `change` times its size or its distance from 1."""
        check_share("change", change, 0.1)
        check_count("top", top, 1)
        swings = []
        for number in chain(islice(self._steepest(), _TRIED_FOR_EACH * top), self._numbers()):
            value = number.value
            step = change * (min(value, 1 - value) if number.kind == "probability" else abs(value))
            if step and number.kind != "fixture":
                ends, answers = zip(*(self._toward(number, s) for s in (-step, step)), strict=True)
                swings.append(Swing(number, ends, answers))
        if stuck := [f"{n.variable} ({n.value:g})" for n, (low, high), _ in swings if low == high]:
            warn(f"no bar for numbers that the network allows no nearby value: {listing(stuck)}")
        wide = (s for s in swings if np.ptp(s.answers) > _ROUNDING * np.abs(s.answers).max())
        return sorted(wide, key=lambda swing: -np.ptp(swing.answers))[:top]

    def _numbers(self) -> Iterator[Number]:
        written = (number for variable in self.moved for number in numbers_of(self.net, variable))
        numbers = [*parameters_of(self.net), *written]
        with progress("Moving each number", len(numbers)) as advance:
            for number in numbers:
                yield number
                advance(1)

    def _steepest(self) -> Iterator[Number]:
        """The entries, by their likely swing. Of the two in a two-state row, only the smaller."""

        def moved(row: RuleRow, column: int, value: float) -> Any:
            values = self.engine.flat.values.copy()
            row.of(values)[:] = with_entry(row.of(values), column, value)
            return self._on(self.engine.with_values(values))

        entries = self.entries
        guess = (entries.derivative * np.minimum(entries.value, 1 - entries.value)).abs()
        for i in guess[guess > 0].sort_values(ascending=False).index:
            variable, given, state, value, _ = entries.loc[i]
            row = _row_named(self.engine, variable, given)
            column = row.variable.states.index(state)
            if len(row.shown) != 2 or column == row.of(self.engine.flat.values).argmin():
                move = partial(moved, row, column)
                yield Number(variable, given, state, value, "probability", move)

    def _toward(self, number: Number, step: float) -> tuple[float, float]:
        """A value and the answer there: a step away, or as much of one as the network allows."""
        for value in (number.value + step / 2.0 ** np.arange(_HALVINGS)).tolist():
            with suppress(ModelError, EvidenceError):
                moved = number.moved(value)
                states = (each.states(self.target) for each in (moved, self.net))
                if self.position is None or eq(*states):
                    return value, self.answer(moved)
        return number.value, self.now

    def _slope(self, number: Number) -> float:
        share = _COARSE_STEP if self.net._prepared.numbers() else _STEP
        step = share * (abs(number.value) or _SIZE_OF_ZERO)
        (low, below), (high, above) = (self._toward(number, each) for each in (-step, step))
        return (above - below) / (high - low) if low < high else np.nan


def _has_gradient(variable: Variable) -> bool:
    rule = variable.rule
    if rule is not None and (rule.key in ("formula", "ranked") or arithmetic_in(rule.written())):
        return False
    return not has_arithmetic(variable)


def _row_named(engine: Engine, variable: str, given: str) -> RuleRow:
    """The row of a table or a rule that is so named among the entries."""
    for row in engine.flat.rule_rows:
        if (row.variable.label, row.given) == (variable, given):
            return row
    block = next(b for b in engine.flat.blocks if slot_label(b.variable, b.slot) == variable)
    size, position = block.shape[-1], indexOf(row_labels(engine.model, *block[:2]), given)
    return RuleRow(block.variable, given, block.start + position * size, range(size))


def _along_rows(table: np.ndarray, partial: np.ndarray) -> np.ndarray:
    """As an entry gains, the others lose in proportion to their values, or equally if all are 0."""
    if table.shape[-1] == 1:
        return np.zeros(table.shape)
    with np.errstate(invalid="ignore", divide="ignore"):
        rest = sum_of_others(table)
        in_proportion = sum_of_others(np.where(table > 0, table * partial, 0)) / rest
        equally = sum_of_others(partial) / (table.shape[-1] - 1)
        return partial - np.where(rest > 0, in_proportion, equally)


def _gradient(
    engine: Engine, target: int, state: int | None, evidence: Evidence | None
) -> np.ndarray:
    """The partial derivatives of P(target = state | evidence), laid out as `flat.values`.

    With a = P(state, evidence) and b = P(another state, evidence), the posterior is a / (a + b),
    and its gradient is (P(another | evidence) ∇a − P(state | evidence) ∇b) / (a + b).
    """
    request = Request(Goal.DERIVATIVES, read_evidence(engine, evidence), keep=(target,))
    chosen = np.arange(engine.flat.sizes[target]) == state
    for in_logs in (False, True):
        try:
            result = execute(engine, request, in_logs=in_logs)
        except TooLargeError as error:
            raise TooLargeError(error.cause, remedy=_FEWER_FINDINGS) from None
        logs, gradient = result.log_joint(), np.zeros(len(engine.flat.values))
        for sign, entries in ((1, chosen), (-1, ~chosen)):
            if (log_share := np.logaddexp.reduce(logs[~entries], initial=-np.inf)) > -np.inf:
                with np.errstate(invalid="ignore"):
                    gradient += sign * result.derivatives(entries, log_share, likelihoods=False)
        if result.in_logs or np.isfinite(gradient).all():
            break
        del result  # a derivative at an entry of 0 has overflowed, so run again in logarithms
    return gradient
