"""One question, for every draw of a batch."""

import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from bayesnet.base.progress import progress
from bayesnet.engine import memory_limit, within
from bayesnet.errors import BayesNetError, BayesNetWarning, EvidenceError
from bayesnet.inference.evidence import Evidence
from bayesnet.inference.prepared import Prepared
from bayesnet.inference.questions import asking
from bayesnet.model.distribution import Distribution
from bayesnet.rules.formula.syntax import spell_state
from bayesnet.variation.batches import DRAW, Batch

Question = str | Callable[[Any], Any]

_MEMORY_AT_ONCE = 2**29


def answers(
    net: Any, question: Question, evidence: Evidence | None, lots: Iterable[Batch], count: int
) -> list[np.ndarray]:
    """For each draw, the answer's one number or its probabilities."""
    if callable(question) and evidence is not None and len(evidence):
        raise BayesNetError("evidence goes with a question in text. A function gives its own")
    ask = question if callable(question) else lambda n: n._prepared.built.ask(question, evidence)
    found = []
    with progress("What if", count) as advance:
        for batch in lots:
            rows = [] if callable(question) else _at_once(net, batch, question, evidence)
            shared: dict[str, list[Any]] = {}
            advance(len(rows))
            for draw in range(len(rows), batch.size):
                drawn = object.__new__(type(net))
                vars(drawn).update(vars(net), _prepared=_Draw(net, batch, draw, shared))
                with batch.naming(draw):
                    rows.append(_numbers(ask(drawn)))
                advance(1)
            found += rows
    return found


class _Draw:
    """Stands in for the Prepared of one draw's network, which is not `built` until it must be.

    What a function asks of the first draw is answered for all of them at once, and `shared`.
    """

    ready = None

    def __init__(self, net: Any, batch: Batch, draw: int, shared: dict[str, list[Any]]) -> None:
        self._net, self._batch, self._draw, self._shared = net, batch, draw, shared

    @cached_property
    def built(self) -> Prepared:
        return self._batch.network(self._net, self._draw)._prepared

    def __getattr__(self, name: str) -> Any:
        return getattr(self.built, name)

    @property
    def values(self) -> dict[str, float]:
        return self._net.parameters | self._batch.values_at(self._draw)

    def engine_for(self, *query: Any) -> None:
        """It has none, so that a query comes to `answer`."""

    def answer(self, question: str, *arguments: Any) -> Any:
        if question == "posterior" and isinstance(target := arguments[0], str):
            return self._once(about(target), arguments[1], "answer", question, *arguments)
        return self.built.answer(question, *arguments)

    def ask(self, text: str, evidence: Evidence | None) -> Any:
        return self._once(text, evidence, "ask", text, evidence)

    def _once(self, text: str, evidence: Any, method: str, *arguments: Any) -> Any:
        findings = evidence.values() if isinstance(evidence, dict) else [evidence]
        is_plain = all(isinstance(each, str | Real | None) for each in findings)  # so repr is whole
        key = repr((text, evidence)) if is_plain else ""
        if self._shared.get(key):
            return self._shared[key][self._draw]
        answer = getattr(self.built, method)(*arguments)
        is_vector = isinstance(answer, Distribution) and answer.values.ndim == 1
        if key and self._draw == 0 and (is_vector or isinstance(answer, float)):
            self._shared[key] = [
                Distribution(answer.variables, answer._states, row) if is_vector else float(row[0])
                for row in _at_once(self._net, self._batch, text, evidence)
            ]
        return answer


def about(variable: str) -> str:
    """The question for a variable's posterior."""
    return f"P({spell_state(variable, bare=False)})"


def single(answer: Any) -> float:
    return singles([_numbers(answer)]).item()


def singles(found: list[np.ndarray]) -> np.ndarray:
    """The one number of each answer."""
    if sizes := set(map(len, found)) - {1}:
        raise EvidenceError(
            f"the question gives {max(sizes)} numbers, not one number. Name a state, as in "
            "P(Rain=yes), or ask for a mean, as in E(Loss) or E(utility)"
        )
    return np.concatenate(found)


def _numbers(answer: Any) -> np.ndarray:
    numbers = np.ravel(answer.values if isinstance(answer, Distribution) else answer)
    if numbers.dtype.kind not in "fiub":
        raise EvidenceError(f"the question must give a number, not {type(answer).__name__}")
    return numbers.astype(float)


def _at_once(net: Any, batch: Batch, question: str, evidence: Evidence | None) -> list[np.ndarray]:
    """By one question, given the draw. Empty if that fails: then one by one will say why."""
    if not net._prepared.numbers() and (model := batch.together()):
        strict = warnings.catch_warnings(action="error", category=BayesNetWarning)
        limited = within(min(memory_limit(), _MEMORY_AT_ONCE))
        with suppress(BayesNetError, BayesNetWarning), strict, limited:
            numbers = _numbers(asking.answer(Prepared(model), question, evidence, [DRAW]))
            if np.isfinite(numbers).all():
                return list(numbers.reshape(batch.size, -1))
    return []
