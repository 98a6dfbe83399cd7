"""What to test next, which findings mattered, and which numbers in the model do."""

from collections.abc import Iterable
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from bayesnet._progress import progress
from bayesnet.engine import Engine
from bayesnet.engine.openness import undecided
from bayesnet.errors import warn
from bayesnet.inference.derivatives import posterior_gradient, with_parameters
from bayesnet.inference.evidence import Evidence, Findings, read_evidence, spelled
from bayesnet.inference.leaving_out import posteriors_without, seen
from bayesnet.inference.marginals import marginal_vector
from bayesnet.inference.posteriors import joint
from bayesnet.model.slots import slot_axes, slot_label

if TYPE_CHECKING:
    import pandas as pd


def next_test(
    engine: Engine,
    target: str,
    evidence: Evidence | None,
    candidates: str | Iterable[str] | None,
    max_memory: float,
) -> "pd.Series":
    """The mutual information of the target and each candidate, given the evidence."""
    import pandas as pd

    node, findings = engine.expansion.node(target), read_evidence(engine, evidence)
    if candidates is None:
        known = {node, *findings.states(), *undecided(engine, findings)}
        nodes = [other for other in range(engine.flat.visible) if other not in known]
    else:
        nodes = list(dict.fromkeys(engine.expansion.select(candidates)))
    prior = joint(engine, [node], findings, max_memory).values
    states = np.flatnonzero(prior).tolist()
    with progress("States of the target", 1 + len(states)) as advance:
        before = marginal_vector(engine, findings, max_memory, nodes)
        terms = np.zeros(len(before))
        advance(1)
        for state in states:
            after = marginal_vector(engine, Findings(findings | {node: state}), max_memory, nodes)
            terms += prior[state] * (_log_ratio_terms(after, before) + (before - after) / np.log(2))
            advance(1)
    bits = _denoised(np.add.reduceat(terms, engine.state_offsets[:-1])[nodes])
    names = pd.Index([engine.expansion.names[each] for each in nodes], name="variable")
    return pd.Series(bits, names, name="bits").iloc[_largest_first(bits)].cummin()


def _log_ratio_terms(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    """The terms p log2(p / q) of a Kullback-Leibler divergence."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(p > 0, p * (np.log2(p) - np.log2(np.maximum(q, 5e-324))), 0)


def _denoised(bits: np.ndarray) -> np.ndarray:
    return np.where(bits > 1e-15, bits, 0.0)


def _largest_first(values: np.ndarray) -> np.ndarray:
    """Positions by falling value. Values that differ only by rounding keep their order."""
    fraction, exponent = np.frexp(values)
    return np.argsort(-np.ldexp(fraction.round(10), exponent), kind="stable")


def impact(
    engine: Engine,
    target: str,
    evidence: Evidence | None,
    max_memory: float,
    state: object = None,
) -> "pd.DataFrame":
    """The posterior with all the findings against that with each one left out.

    The last three columns are about `state`, which by default is the most probable.
    """
    import pandas as pd

    node, findings = engine.expansion.node(target), read_evidence(engine, evidence)
    posterior = joint(engine, [node], findings, max_memory)
    without = posteriors_without(engine, node, findings, max_memory)
    described = findings.only(seen(engine, findings)).described(engine)
    index = engine.expansion.variables[node].state_index
    best = int(posterior.values.argmax()) if state is None else index.position(state, target)
    distance = np.abs(posterior.values - without).sum(axis=1) / 2
    table = {
        "finding": [value if isinstance(value, str) else spelled(value) for _, value in described],
        "distance": distance,
        "bits": _denoised(_log_ratio_terms(posterior.values, without).sum(axis=1)),
        "state": posterior.states[best],
        "without": without[:, best],
        "change": posterior.values[best] - without[:, best],
    }
    names = pd.Index([name for name, _ in described], name="variable")
    return pd.DataFrame(table, names).iloc[_largest_first(_denoised(distance))]


def sensitivity(
    engine: Engine, target: str, state: object, evidence: Evidence | None, max_memory: float
) -> "pd.DataFrame":
    """The derivative by each entry, link and leak, as the rest of its row varies in proportion."""
    import pandas as pd

    engine = with_parameters(engine)
    node, model = engine.expansion.node(target), engine.model
    position = engine.expansion.variables[node].state_index.position(state, target)
    _, gradient = posterior_gradient(engine, node, position, evidence, max_memory)
    labels: list[tuple[str, str, str]] = []
    for block in engine.flat.blocks:
        *parents, own = slot_axes(block.variable, block.slot, model.variables, model.plates)
        name = slot_label(block.variable, block.slot)
        for row in product(*([f"{p.name}={s}" for s in p.states] for p in parents)):
            given = ", ".join(row)
            labels += [(name, given, each) for each in own.states]
    values = engine.flat.values
    numbers = [values[: len(labels)]]
    slopes = [_along_rows(block.of(values), block.of(gradient)) for block in engine.flat.blocks]
    for parameter in engine.flat.parameters:
        variable, shown = parameter.variable, list(parameter.shown)
        labels += [(variable.label, parameter.given, variable.states[each]) for each in shown]
        numbers.append(parameter.of(values)[shown])
        slopes.append(_along_rows(parameter.of(values), parameter.of(gradient))[shown])
    table = pd.DataFrame(labels, columns=["variable", "given", "state"])
    table["value"] = np.concatenate(numbers)
    derivative = np.concatenate([np.empty(0), *slopes], axis=None)
    if not np.isfinite(derivative).all():
        warn("some derivatives are too large for a float, and came back as infinity or NaN")
    order = _largest_first(np.abs(derivative))
    falling = np.minimum.accumulate(np.abs(derivative[order]))  # ties no longer differ by rounding
    table = table.iloc[order].reset_index(drop=True)
    return table.assign(derivative=np.copysign(falling, derivative[order]))


def _along_rows(table: np.ndarray, partial: np.ndarray) -> np.ndarray:
    """As an entry gains, the others lose in proportion to their values, or equally if all are 0."""
    if table.shape[-1] == 1:
        return np.zeros(table.shape)
    with np.errstate(invalid="ignore", divide="ignore"):
        rest = _others(table)
        in_proportion = _others(np.where(table > 0, table * partial, 0)) / rest
        return partial - np.where(rest > 0, in_proportion, _others(partial) / (table.shape[-1] - 1))


def _others(rows: np.ndarray) -> np.ndarray:
    """For each entry, the sum of the others in its row. Subtracting it would cancel digits."""
    sums = np.zeros(rows.shape)
    sums[..., 1:] += rows[..., :-1].cumsum(axis=-1)
    sums[..., :-1] += rows[..., :0:-1].cumsum(axis=-1)[..., ::-1]
    return sums
