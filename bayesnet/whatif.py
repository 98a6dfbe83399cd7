"""What if the numbers were otherwise: sweeps, draws and thresholds over a network's parameters."""

from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from bayesnet.base.progress import progress
from bayesnet.base.seeds import generator
from bayesnet.base.text import listing, printable, quoted
from bayesnet.errors import BayesNetError, ModelError
from bayesnet.inference.decisions.solving import LOG_OF_STRAYING, Solution
from bayesnet.inference.evidence import Evidence
from bayesnet.model.arguments import check_count
from bayesnet.network import BayesianNetwork, checked_network
from bayesnet.reading.declaration import read_number
from bayesnet.variation.answers import answers, singles
from bayesnet.variation.batches import batches, with_derived, with_value

__all__ = ["draws", "sweep", "thresholds"]

Question = str | Callable[[BayesianNetwork], float]

# Where a search for thresholds starts, as shares of its range: even steps, and finer at the ends.
_NEAR_END = np.geomspace(1e-9, 1 / 128, 12)
_FIRST_TRIES = np.r_[np.linspace(0, 1, 65), _NEAR_END, 1 - _NEAR_END]
_RESOLUTION, _TIED = 1e-12, 1e-14


def sweep(
    net: BayesianNetwork,
    question: Question,
    values: Mapping[str, Iterable[Any]],
    *,
    evidence: Evidence | None = None,
) -> pd.Series:
    """The answer for each value of a parameter, or for each combination of several."""
    if not (isinstance(values, Mapping) and values):
        raise BayesNetError('give the values by parameter, as in {"rate": [1e-5, 2e-5]}')
    axes = [_numbers(net, name, each) for name, each in values.items()]
    index = pd.MultiIndex.from_product(axes, names=list(values))
    columns = {name: index.get_level_values(name).to_numpy() for name in values}
    found = answers(net, question, evidence, batches(net._model, columns, len(index)), len(index))
    labels = index if len(axes) > 1 else index.get_level_values(0)
    return pd.Series(singles(found), labels, name="answer")


def draws(
    net: BayesianNetwork,
    question: Question,
    n: int = 1000,
    seed: Any = 0,
    *,
    evidence: Evidence | None = None,
) -> pd.DataFrame:
    """The `answer` for `n` draws of the uncertain parameters, and of the tables with counts."""
    check_count("n", n, 1)
    model, random = checked_network(net)._model, generator(seed)
    uncertain = [name for name, each in model.parameters.items() if each.uncertainty]
    counted = [variable for variable in model.variables.values() if variable.counts]
    if not (uncertain or counted):
        raise ModelError("nothing is uncertain: give a parameter an uncertainty, or a table counts")
    if "answer" in uncertain:
        raise ModelError("the column answer is taken: rename the parameter of that name")
    scores = {name: random.standard_normal(n) for name in uncertain}
    drawn = with_derived(model, scores, are_draws=True, scores=True)
    columns = {name: drawn[name] for name in uncertain}
    found = answers(net, question, evidence, batches(model, columns, n, counted, random), n)
    return pd.DataFrame({**columns, "answer": singles(found)}).rename_axis("draw")


def thresholds(
    net: BayesianNetwork, parameter: str, low: float, high: float, evidence: Evidence | None = None
) -> list[float]:
    """The values between `low` and `high` at which the best strategy changes, rising."""
    low, high = _numbers(net, parameter, [low, high])
    if not low < high:
        raise BayesNetError(f"low ({low:g}) must be less than high ({high:g})")
    best: dict[float, Solution] = {}
    untried = (low + (high - low) * _FIRST_TRIES).clip(low, high).tolist()
    with progress("Searching", None) as advance:
        while untried:
            for value in untried:
                best[value] = with_value(net, parameter, value).decide(evidence)._solution
                _check_comparable(best[low], best[value])
            untried = [(a + b) / 2 for a, b in _in_doubt(best) if not _close(a, b, high - low)]
            advance(1)
    changes = ((a + b) / 2 for a, b in pairwise(sorted(best)) if _differ(best[a], best[b]))
    inside = (x for x in changes if not any(_close(x, end, high - low) for end in (low, high)))
    return [0.0 if _close(x, 0, high - low) else float(f"{x:.10g}") for x in inside]


def _check_comparable(one: Solution, other: Solution) -> None:
    own, others = one.diagram.expansion.variables, other.diagram.expansion.variables
    for decision, (known, _) in one.policies.items():
        if moved := [own[node].label for node in known if own[node].states != others[node].states]:
            raise ModelError(
                f"{one.diagram.name(decision)} goes by {listing(moved)}, whose cells move with the "
                "parameter, so its policies cannot be compared. Give that number bins"
            )


def _in_doubt(best: Mapping[float, Solution]) -> set[tuple[float, float]]:
    """Neighbours whose strategies differ, or between which another option may catch up and lead."""
    values = sorted(best)
    doubts = {(a, b) for a, b in pairwise(values) if _differ(best[a], best[b])}
    policies = [best[value].policies.values() for value in values]
    losses = np.array([np.concatenate([[], *(p.losses for p in own)], None) for own in policies])
    left, here, right = losses[:-2], losses[1:-1], losses[2:]
    is_dip = (here > 0) & (here <= np.minimum(left, right)) & (2 * here < np.maximum(left, right))
    for i in np.flatnonzero(is_dip.any(axis=1)):
        doubts.update(pairwise(values[i : i + 3]))
    return doubts


def _differ(one: Solution, other: Solution) -> bool:
    """Whether they choose otherwise, but for rounding, in a situation that both come to."""
    for node in one.policies:
        unlike = _choices(one, node) != _choices(other, node)
        if unlike.any():
            rarer = np.minimum(*(each.situations(node).log_probability for each in (one, other)))
            if (unlike & (rarer > LOG_OF_STRAYING / 2)).any():
                return True
    return False


def _choices(solution: Solution, decision: int) -> np.ndarray:
    is_best = solution.policies[decision].losses <= _TIED * abs(solution.expected_utility)
    return np.asarray(is_best.argmax(axis=-1))


def _close(a: float, b: float, span: float) -> bool:
    return abs(a - b) <= _RESOLUTION * max(abs(a), abs(b), 0.01 * span)


def _numbers(net: BayesianNetwork, name: str, values: Any) -> list[float]:
    checked_network(net)._model.check_parameter(name)
    is_one = isinstance(values, str) or not isinstance(values, Iterable)
    numbers = [read_number(value, printable(name)) for value in ([values] if is_one else values)]
    if not (numbers and np.isfinite(numbers).all()):
        raise BayesNetError(f"{printable(name)} takes finite numbers, not {quoted(numbers)}")
    return numbers
