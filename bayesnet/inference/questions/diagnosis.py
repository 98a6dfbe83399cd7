"""Diagnosis: what to test next, which findings mattered, and how much each arc does."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from bayesnet.base.arrays import largest_first
from bayesnet.base.progress import progress
from bayesnet.base.text import listing, printable, quoted
from bayesnet.compile.expansion import Expansion
from bayesnet.engine import Engine, Goal, Request, memory_limit, plan, run
from bayesnet.engine.openness import undecided, without_decisions
from bayesnet.errors import EvidenceError, warn
from bayesnet.inference.evidence import Evidence, Findings, read_evidence, spelled
from bayesnet.inference.questions.posteriors import joint, marginal_vector, read_targets
from bayesnet.model.distribution import Distribution

_OPERATIONS_PER_STEP = 500  # what planning and starting a step cost
_MOST_RULE_ENTRIES = 2**22  # a rule, unlike a table, may have any number of parents


def next_test(
    engine: Engine,
    targets: str | Iterable[str],
    evidence: Evidence | None,
    candidates: str | Iterable[str] | None,
) -> pd.Series:
    """The mutual information of the targets together and each candidate, given the evidence."""
    asked, findings = read_targets(engine, targets), read_evidence(engine, evidence)
    if candidates is None:
        known = {*asked, *findings.states(), *undecided(engine, findings)}
        nodes = [other for other in range(engine.flat.visible) if other not in known]
    else:
        nodes = list(dict.fromkeys(engine.expansion.select(candidates)))
    bits = _information(engine, asked, nodes, findings)
    names = pd.Index([engine.expansion.names[each] for each in nodes], name="variable")
    return pd.Series(bits, names, name="bits").iloc[largest_first(bits)].cummin()


def per_cost(
    expansion: Expansion,
    bits_of: Callable[[list[str]], pd.Series],
    candidates: str | Iterable[str] | None,
    costs: Mapping[str, float],
) -> pd.Series:
    """The bits for each unit of cost. The candidates are by default those that have a cost."""
    if not hasattr(costs, "items"):
        raise EvidenceError(f'costs is a mapping such as {{"Scan": 40}}, not {quoted(repr(costs))}')
    for name, cost in costs.items():
        if not (isinstance(cost, Real) and 0 < float(cost) < math.inf):
            raise EvidenceError(
                f"{printable(name)}: a cost is a number above 0, not {quoted(cost)}"
            )
    plates_first = sorted(costs, key=lambda name: -len(expansion.select(name)))
    prices = {expansion.name(v): float(costs[n]) for n in plates_first for v in expansion.select(n)}
    chosen = expansion.select(prices if candidates is None else candidates)
    names = list(map(expansion.name, chosen))
    if missing := [name for name in names if name not in prices]:
        raise EvidenceError(f"there is no cost for {listing(missing)}. Give each test one")
    bits = bits_of(names).rename("bits_per_cost")
    bits /= [prices[name] for name in bits.index]
    return bits.sort_values(ascending=False, kind="stable")


def _information(
    engine: Engine, targets: list[int], nodes: list[int], findings: Findings
) -> np.ndarray:
    """It is symmetric, so go through the targets' joint states or the nodes', whichever are few."""

    def divergences(given: list[int], posterior: Callable[[Findings], np.ndarray]) -> np.ndarray:
        chances, before = joint(engine, given, findings).values, posterior(findings)
        terms = np.zeros(before.shape)
        for states in np.argwhere(chances).tolist():
            after = posterior(Findings(findings | dict(zip(given, states, strict=True))))
            terms += chances[tuple(states)] * _divergence_terms(after, before)
            advance(1)
        return terms

    prior, states = joint(engine, targets, findings).values, engine.flat.sizes[nodes].sum()
    by_node = len(targets) > 1 and np.count_nonzero(prior) > states
    with progress("States", int(states if by_node else np.count_nonzero(prior))) as advance:
        if by_node:
            each = (divergences([v], lambda f: joint(engine, targets, f).values) for v in nodes)
            bits = np.array([terms.sum() for terms in each])
        else:
            terms = divergences(targets, lambda f: marginal_vector(engine, f, nodes))
            bits = np.add.reduceat(terms, engine.state_offsets[:-1])[nodes]
    return _denoised(bits, scale=max(1e-13, 1 - prior.max()))


def _divergence_terms(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    """Terms that add up to the Kullback-Leibler divergence. None is negative, so none cancels."""
    with np.errstate(all="ignore"):
        far = np.log(p) - np.log(np.maximum(q, 5e-324))
        log_ratio = np.where(abs(p - q) < q / 2, np.log1p((p - q) / q), far)
        return (np.where(p > 0, p * log_ratio, 0) + (q - p)) / np.log(2)


def _denoised(bits: np.ndarray, scale: float = 1) -> np.ndarray:
    return np.where(bits > 1e-15 * scale, bits, 0.0)


def impact(engine: Engine, target: str, evidence: Evidence | None, state: object) -> pd.DataFrame:
    """The posterior with all the findings against that with each one left out.

    The last three columns are about `state`, which by default is the most probable.
    """
    node, findings = engine.expansion.node(target), read_evidence(engine, evidence)
    posterior = joint(engine, [node], findings)
    seen = findings.only(n for n in findings if n not in engine.decisions)  # decisions stay set
    without = _posteriors_without(without_decisions(engine, [node], findings), node, seen)
    index = engine.expansion.variables[node].state_index
    best = None if state is None else index.position(state, target)
    return impact_table(posterior, without, seen.described(engine), best)


def impact_table(
    posterior: Distribution, without: np.ndarray, described: list[tuple[str, Any]], best: int | None
) -> pd.DataFrame:
    best = int(posterior.values.argmax()) if best is None else best
    distance = np.abs(posterior.values - without).sum(axis=1) / 2
    scale = max(1e-13, 1 - posterior.values.max())
    table = {
        "finding": [value if isinstance(value, str) else spelled(value) for _, value in described],
        "distance": distance,
        "bits": _denoised(_divergence_terms(posterior.values, without).sum(axis=1), scale),
        "state": posterior.states[best],
        "without": without[:, best],
        "change": posterior.values[best] - without[:, best],
    }
    names = pd.Index([name for name, _ in described], name="variable")
    return pd.DataFrame(table, names).iloc[largest_first(_denoised(distance))]


def _posteriors_without(engine: Engine, target: int, findings: Findings) -> np.ndarray:
    """A row for each finding: the posterior given all the others."""
    nodes, alike = list(findings), _likenesses(engine, target, findings)
    rows = _all_at_once(engine, target, findings, len(set(alike)))
    found: dict[object, np.ndarray] = {}
    missing = np.flatnonzero(~np.isfinite(rows).all(axis=1)).tolist()
    with progress("Findings", len(missing)) as advance:
        for i in missing:
            if alike[i] not in found:
                others = findings.only(nodes[:i] + nodes[i + 1 :])
                found[alike[i]] = joint(engine, [target], others).values
            rows[i] = found[alike[i]]
            advance(1)
    return rows


def _likenesses(engine: Engine, target: int, findings: Findings) -> list[object]:
    """Leaves with the same table, parents and state, as a plate has, have the same impact."""
    flat, inner = engine.flat, {target, *engine.flat.parents.tolist()}
    return [
        (flat.offsets[node], finding, *flat.parents_of(node))
        if isinstance(finding, int) and node not in inner
        else node
        for node, finding in findings.items()
    ]


def _all_at_once(engine: Engine, target: int, findings: Findings, queries: int) -> np.ndarray:
    """The rows by a backward pass for each state of the target, or NaN if queries cost less.

    The joint is linear in a finding's likelihoods, so its derivatives by them add up to the joint
    without that finding. But a finding then keeps its axis, which can make the plan much larger.
    """
    states = int(engine.flat.sizes[target])
    rows = np.full((len(findings), states), np.nan)
    if queries <= 2 * states:
        return rows
    sizes = engine.flat.sizes[list(findings)]
    whole = plan(engine, Request(Goal.DERIVATIVES, findings.likelihoods(engine), keep=(target,)))
    single = plan(engine, Request(Goal.POSTERIOR, findings, keep=(target,)))
    each = single.operations + _OPERATIONS_PER_STEP * (single.program.n_steps + len(findings))
    if whole.peak_bytes > memory_limit() or 2 * states * whole.operations > queries * each:
        return rows
    for in_logs in (False, True):
        forward = run(whole, in_logs=in_logs)
        with np.errstate(all="ignore"):
            for state in range(states):
                slopes = forward.derivatives(np.arange(states) == state, 0, likelihoods=True)
                rows[:, state] = np.add.reduceat(slopes, np.cumsum(sizes) - sizes)
            totals = rows.sum(axis=1, keepdims=True)
            rows = np.where((totals > 1e-100) & (totals < np.inf), rows / totals, np.nan)
        if forward.in_logs or np.isfinite(rows).all():
            break
        del forward
    return rows


def arc_bits(engine: Engine, expansion: Expansion) -> Iterator[tuple[str, str, float]]:
    """Each arc's parent and child, and I(child; parent | the child's other parents)."""
    too_wide = []
    with progress("Influence", expansion.size) as advance:
        for child, parents in enumerate(expansion.parents):
            family = [*parents, child]
            names = [expansion.names[node] for node in family]
            entries = math.prod(len(engine.expansion.variables[node].states) for node in family)
            if expansion.slot(child) is None and entries > _MOST_RULE_ENTRIES:
                too_wide.append(names[-1])
                yield from ((name, names[-1], math.nan) for name in names[:-1])
            elif parents:
                chances = joint(engine, family, Findings()).values
                for axis, name in enumerate(names[:-1]):
                    yield name, names[-1], _conditional_information(chances, axis)
            advance(1)
    if too_wide:
        warn(
            f"The arcs into {listing(too_wide)} have no bits (NaN): a family may have at most "
            f"{_MOST_RULE_ENTRIES:,} combinations of states. next_test tells what each parent "
            "says of the child alone"
        )


def _conditional_information(chances: np.ndarray, axis: int) -> float:
    """The bits that one axis shares with the last, given all the others."""
    without_parent = chances.sum(axis=axis, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        given_all = np.log2(chances / chances.sum(axis=-1, keepdims=True))
        given_others = np.log2(without_parent / without_parent.sum(axis=-1, keepdims=True))
        terms = chances * (given_all - given_others)
    return max(0.0, float(terms.sum(where=chances > 0)))
