"""KDB: up to k feature parents each (Sahami), selected by leave-one-out (Martínez et al.)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, takewhile

import numpy as np

from bayesnet.base.text import printable
from bayesnet.classifiers.base import NetworkClassifier
from bayesnet.classifiers.counts import LeaveOneOut, Tally, TrainingSet
from bayesnet.classifiers.joint import Family, Joint
from bayesnet.errors import ModelError
from bayesnet.learning.siblings import Siblings
from bayesnet.model.arguments import check_amount

_MOST_PARENTS = 5
_TABLE_ENTRIES, _ALL_ENTRIES = 2**18, 2**22  # no parent is added that takes the tables past these
_CANDIDATES = 64  # the most informative features may be parents, which keeps the time linear
_SWEEPS = 2

Parents = dict[int, tuple[int, ...]]
"""Each feature's parents besides the class, strongest first. Parents come before children."""


@dataclass(eq=False, repr=False)
class KDB(NetworkClassifier):
    """A selective k-dependence classifier: the most accurate single network.

    Leave-one-out on the counts chooses which features to keep and how many feature parents, up to
    `k`, each gets; `k_` is the most that any has. Each row of a table is smoothed toward the row
    with one parent fewer, which weighs as `smoothing` rows. `alpha` smooths the class prior and the
    tables given the class alone. The other parameters are those of `NaiveBayes`.
    """

    k: int = _MOST_PARENTS
    smoothing: float = field(default=5, kw_only=True)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_amount("smoothing", self.smoothing)
        if self.smoothing == 0:
            raise ModelError("smoothing must be above 0: most rows of a large table hold no data")
        if not (isinstance(self.k, int | np.integer) and 0 <= self.k <= _MOST_PARENTS):
            shown = printable(repr(self.k))
            raise ModelError(f"k is a whole number from 0 to {_MOST_PARENTS}, not {shown}")

    def _estimate(self, sample: TrainingSet, tally: Tally) -> None:
        held_out = LeaveOneOut(sample, self.alpha)
        graph = _Selection(held_out, _candidate_parents(sample, self.k), self.smoothing).best()
        families = [self._family(sample, child, parents) for child, parents in graph.items()]
        self._joint = Joint(tally, families, self.alpha, self.alpha)
        self.k_ = max(map(len, graph.values()), default=0)

    def _family(self, sample: TrainingSet, child: int, parents: Sequence[int]) -> Family:
        depths = _by_depth(sample, child, parents)
        plain, *deeper = sample.count(*depths)
        posterior = plain + self.alpha
        for fewer, counts in zip(depths, deeper, strict=False):
            posterior = counts + self.smoothing * fewer.normalised(posterior)[..., None, :]
        return depths[-1], posterior


def _by_depth(sample: TrainingSet, child: int, parents: Sequence[int]) -> list[Siblings]:
    """The child's family at each depth: with no parents, then with one more each time."""
    return [sample.schema.siblings([child], *parents[:k]) for k in range(len(parents) + 1)]


def _candidate_parents(sample: TrainingSet, k: int) -> Parents:
    """For each feature by rank, the k earlier ones that tell most about it given the class."""
    schema, ranking = sample.schema, sample.ranking()
    ranking = ranking[schema.sizes[ranking] > 1]
    if k == 0:
        return dict.fromkeys(ranking.tolist(), ())
    sizes = schema.sizes[ranking].astype(np.int64)
    room = min(_TABLE_ENTRIES, _ALL_ENTRIES // max(len(ranking), 1)) // len(schema.classes)
    weights = np.full((len(ranking), _CANDIDATES), -np.inf)
    for rank, parent in enumerate(ranking[:_CANDIDATES]):
        later = np.flatnonzero((np.arange(len(ranking)) > rank) & (sizes * sizes[rank] <= room))
        if len(later):
            edges = schema.siblings(ranking[later], parent)
            weights[later, rank] = sample.corrected_information(edges, *sample.count(edges))
    parents: Parents = {}
    for child, entries, own in zip(ranking.tolist(), sizes, weights, strict=True):
        parents[child] = ()
        for rank in np.argsort(-own, kind="stable")[: np.isfinite(own).sum()]:
            if len(parents[child]) < k and entries * sizes[rank] <= room:
                parents[child] += (int(ranking[rank]),)
                entries *= sizes[rank]
    return parents


class _Selection:
    """Chooses how many of its candidate parents each feature takes. A depth of None drops it."""

    def __init__(self, held_out: LeaveOneOut, candidates: Parents, smoothing: float) -> None:
        self.held_out, self.candidates, self.smoothing = held_out, candidates, float(smoothing)
        self._eligible = set(chain(*candidates.values()))
        self.depths, self.odds = self._best_prefix()

    def best(self) -> Parents:
        """The features kept, with their parents."""
        for _ in range(_SWEEPS):
            before = dict(self.depths)
            for child in reversed(self.candidates):
                self._adjust(child)
            if self.depths == before:
                break
        return {c: self._parents(c) for c, depth in self.depths.items() if depth is not None}

    def _parents(self, child: int) -> tuple[int, ...]:
        return self.candidates[child][: self.depths[child] or 0]

    def _terms(self, child: int) -> list[np.ndarray]:
        """What the child adds to the held-out rows' log odds, at each depth."""
        plain, *deeper = _by_depth(self.held_out.sample, child, self.candidates[child])
        tables = [self.held_out.probabilities(plain)]
        for counts, totals in map(self.held_out.counts, deeper):
            tables.append((counts + self.smoothing * tables[-1]) / (totals + self.smoothing))
        return [self.held_out.log_odds(table) for table in tables]

    def _best_prefix(self) -> tuple[dict[int, int | None], np.ndarray]:
        """Among the models that keep the first n features with one k, the simplest good one.

        On few rows the very best is often a fluke, so a larger k must win by two standard errors.
        """
        held_out = self.held_out
        by_k = [held_out.prior_odds] * (max(map(len, self.candidates.values()), default=0) + 1)
        best_odds, lengths, losses = list(by_k), [0] * len(by_k), [*map(held_out.mean_loss, by_k)]
        for n, child in enumerate(self.candidates, 1):
            terms = self._terms(child)
            by_k = [odds + terms[min(k, len(terms) - 1)] for k, odds in enumerate(by_k)]
            for k, odds in enumerate(by_k):
                if (loss := held_out.mean_loss(odds)) < losses[k]:
                    best_odds[k], lengths[k], losses[k] = odds, n, loss
        least, k = held_out.losses(best_odds[np.argmin(losses)]), 0
        while held_out.beats(least, held_out.losses(best_odds[k]), standard_errors=2):
            k += 1
        first = list(self.candidates.items())[: lengths[k]]
        kept = {child: min(k, len(parents)) for child, parents in first}
        return {child: kept.get(child) for child in self.candidates}, best_odds[k]

    def _adjust(self, child: int) -> None:
        """Drop the child or change its depth, where that gains more than a standard error."""
        terms: dict[int | None, np.ndarray] = {None: np.zeros(1, np.float32)}
        terms.update(enumerate(self._terms(child)))
        without, losses = self.odds - terms[self.depths[child]], self.held_out.losses(self.odds)
        for depth in self._other_depths(child):
            trial = self.held_out.losses(odds := without + terms[depth])
            if self.held_out.beats(trial, losses, standard_errors=1):
                self.depths[child], self.odds, losses = depth, odds, trial

    def _other_depths(self, child: int) -> list[int | None]:
        """The depths that leave no dropped feature as a parent."""
        usable = takewhile(lambda parent: self.depths[parent] is not None, self.candidates[child])
        is_parent = child in self._eligible and any(child in self._parents(c) for c in self.depths)
        depths = [*([] if is_parent else [None]), *range(len(list(usable)) + 1)]
        return [depth for depth in depths if depth != self.depths[child]]
