"""A posterior and its standard error, from weighted rows."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from bayesnet.base.limits import QUERY_BYTES
from bayesnet.base.seeds import generator
from bayesnet.base.text import printable
from bayesnet.engine import Engine, within
from bayesnet.engine.openness import without_decisions
from bayesnet.errors import EvidenceError, Remedy, TooLargeError
from bayesnet.inference.approximation.factor_graph import Contradiction, FactorGraph, Misleading
from bayesnet.inference.approximation.proposal import Proposal
from bayesnet.inference.conflicts import impossible
from bayesnet.inference.evidence import Evidence, Findings, read_evidence
from bayesnet.inference.questions import posteriors
from bayesnet.inference.questions.sampling import chunks
from bayesnet.model.arguments import checked_count
from bayesnet.model.distribution import Distribution

_FEW_EFFECTIVE_SAMPLES = 100
_EXACT_CHECK_BYTES = QUERY_BYTES / 8
_MORE_SAMPLES = Remedy("Draw more samples", "Draw more with --samples")


def approximate(
    engine: Engine, targets: str | Iterable[str], evidence: Evidence | None, samples: int, seed: Any
) -> Distribution:
    """P(targets | evidence), by importance sampling from a proposal that the evidence guides."""
    nodes, random = posteriors.read_targets(engine, targets), generator(seed)
    findings, samples = read_evidence(engine, evidence), checked_count("samples", samples, 1)
    with within(_EXACT_CHECK_BYTES):
        posteriors.check_joint(engine, nodes)
        engine = without_decisions(engine, nodes, findings)
        try:
            graph = FactorGraph(engine.expansion, nodes, findings.likelihoods(engine))
            proposal = Proposal(graph)
        except Contradiction:
            raise impossible(engine, findings) from None
        except Misleading as count:
            return _exactly(engine, nodes, findings, engine.expansion.name(count.node))
        allowed = [graph.allowed[node] for node in nodes]
        tally = Tally([len(states) for states in allowed])
        for rows in chunks(samples, proposal.bytes_per_row):
            states, logs = proposal.draw(rows.stop - rows.start, random)
            tally.add([states[node] for node in nodes], logs)
        if not tally.mass.any():
            posteriors.check_possible(engine, findings)
    tally.check(samples)
    shape = engine.flat.sizes[nodes]
    values, errors = np.zeros(shape), np.zeros(shape)
    values[np.ix_(*allowed)], errors[np.ix_(*allowed)] = tally.estimate(), tally.standard_error()
    return posteriors.labelled(engine, nodes, values, error=errors)


def _exactly(engine: Engine, nodes: list[int], findings: Findings, count: str) -> Distribution:
    """The exact answer, in place of an estimate that could be far off and not show it."""
    try:
        values = posteriors.joint(engine, nodes, findings).values
    except TooLargeError:
        raise TooLargeError(
            f"{printable(count)} counts too many parents that depend on each other for an estimate "
            "that can be trusted. Observe what they share, or count them in groups"
        ) from None
    return posteriors.labelled(engine, nodes, values, error=np.zeros_like(values))


class Tally:
    """The weights in each cell of the targets' joint table, and their squares."""

    def __init__(self, shape: list[int]) -> None:
        self.mass, self._squares = np.zeros((2, *shape))
        self._unit = -math.inf  # the logarithm of the weight that counts as 1

    def add(self, states: list[np.ndarray], logs: np.ndarray) -> None:
        if (highest := logs.max()) == -math.inf:
            return
        shrink = math.exp(min(0.0, self._unit - highest))
        self._unit = max(self._unit, highest)
        cells, weights = np.ravel_multi_index(states, self.mass.shape), np.exp(logs - self._unit)
        for sums, power in (self.mass, 1), (self._squares, 2):
            sums *= shrink**power
            sums += np.bincount(cells, weights**power, sums.size).reshape(sums.shape)

    @property
    def effective_samples(self) -> float:
        return self.mass.sum() ** 2 / self._squares.sum()

    def check(self, samples: int) -> None:
        if not self.mass.any():
            raise EvidenceError(
                f"none of {samples:,} samples agrees with the evidence: it is impossible, or too "
                "rare for this many",
                remedy=_MORE_SAMPLES,
            )
        if self.effective_samples < min(_FEW_EFFECTIVE_SAMPLES, samples / 10):
            raise EvidenceError(
                f"the effective sample size is only {self.effective_samples:.3g} of {samples:,}, "
                "so neither the estimate nor its standard error can be trusted",
                remedy=_MORE_SAMPLES,
            )

    def estimate(self) -> np.ndarray:
        return self.mass / self.mass.sum()

    def standard_error(self) -> np.ndarray:
        """The delta method's error, and that of one more effective sample in the cell.

        The rows cannot show what none of them reached, and that much could well have been missed.
        """
        estimate, squares = self.estimate(), self._squares
        spread = squares * (1 - estimate) ** 2 + (squares.sum() - squares) * estimate**2
        unseen = 1 / (1 + self.effective_samples) if estimate.size > 1 else 0
        return np.sqrt(np.maximum(spread, 0) / self.mass.sum() ** 2 + unseen**2)
