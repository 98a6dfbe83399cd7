"""Ensemble: the average of networks that differ in their bins and their arcs."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from _bayesnet_native import grow_member, member_log_likelihoods, tune_member
from scipy.special import softmax
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, check_random_state

from bayesnet.base.arrays import log
from bayesnet.base.text import quoted
from bayesnet.classifiers.base import Explained
from bayesnet.classifiers.counts import Tally, TrainingSet, check_size
from bayesnet.classifiers.member import Levels, Member, places
from bayesnet.errors import ModelError
from bayesnet.learning.siblings import chunks
from bayesnet.model.arguments import check_count, is_whole
from bayesnet.network import BayesianNetwork

_LEAST_CELLS, _MOST_CELLS = 512, 2048  # a table may have a cell for each row, within these
_MEMBER_ENTRIES = 2**19  # no parent is added that takes a table past its equal share of these
_MOST_SEARCHED = 8192  # rows on which a member chooses its parents
_MANY_ROWS = 100  # with fewer distinct rows, repeats are always put down to chance
_HARDLY_ANY = 0.05  # as a share of the distinct rows
_GOLDEN = 0.381966  # steps of this around a circle spread evenly, however many are taken
_SEARCHED_VOTE = 1e-9  # a member's weight in the evidence on a row that chose its parents
_LEAST_SHARPNESS = 0.01  # sharpness is 1 over the temperature
_SHARPNESS_VARIANCE = 4  # of a normal prior, which keeps it finite when no row is wrong
_MOST_STEPS = 160  # of tuning, one member at a time
_WORTHWHILE = 0.05  # the share of the log loss that a round must gain for another to follow


@dataclass(eq=False, repr=False)
class Ensemble(Explained):
    """An average of networks that differ in their bins and arcs: the one to pick for accuracy.

    A class's log posterior is its log prior, plus the mean of ln P(row | class) over `networks_`
    divided by `temperature_`. `random_state` seeds the members' bins and arcs, and `n_jobs` threads
    grow them; it does not change the result. The other parameters are those of `NaiveBayes`.
    """

    n_members: int = 20
    random_state: Any = 0
    n_jobs: int | None = None
    _numeric_as = "levels"

    def _check_parameters(self) -> None:
        check_count("n_members", self.n_members, 1)
        if not (self.n_jobs is None or (is_whole(self.n_jobs) and self.n_jobs)):
            raise ModelError(
                f"n_jobs is a number of threads, or -1 for every core, not {quoted(self.n_jobs)}"
            )

    def _estimate(self, sample: TrainingSet, tally: Tally) -> None:
        counted = (tally.classes + 1) / (tally.classes + 1).sum()
        self._members, self.temperature_ = self._train(sample, counted)
        self._prior = counted if tally.schema.class_prior is None else tally.schema.class_prior
        self._networks: list[BayesianNetwork] = []

    def _train(self, sample: TrainingSet, prior: np.ndarray) -> tuple[list[Member], float]:
        """Grow the members, find the temperature, and then tune them together."""
        count, random = int(self.n_members), _generator(self.random_state)
        schema, levels, cell_limit = sample.schema, Levels(sample), _cell_limit(sample, count)
        codes, weights = sample.gathered()
        rows = _Examples(places(codes[:-1], schema.starts), codes[-1].astype(np.int64), weights)
        rows = _without_copies(rows, schema.sizes)
        # Each row's random number is a hash of its cells. So the halves do not depend on the order
        # of the rows, and a row of weight 3 falls where its three copies would.
        lots = rows.hashed(random.random(int(schema.sizes.sum()) + 1))

        def grow(turn: int, own: np.random.Generator) -> tuple[Member, np.ndarray, np.ndarray]:
            """A member, the rows that chose its parents, and all the rows' leave-one-out logs."""
            groups, order = levels.draw_groups(own), own.permutation(len(schema.features))
            is_searched = (lots + turn * _GOLDEN) % 1 < min(0.5, _MOST_SEARCHED / len(lots))
            tables, left_out = grow_member(
                groups.take(rows.places[order]),
                np.maximum.reduceat(groups, schema.starts)[order] + 1,
                rows.labels,
                rows.weights,
                is_searched,
                classes=len(prior),
                cell_limit=cell_limit,
                seed=int(own.integers(2**63)),
            )
            return Member(groups, order, *tables), is_searched, left_out

        members, evidence, votes = [], np.zeros((len(lots), len(prior))), np.zeros((len(lots), 1))
        threads = Parallel(self.n_jobs, require="sharedmem", return_as="generator")
        growing = (delayed(grow)(*job) for job in enumerate(random.spawn(count)))
        for member, is_searched, left_out in threads(growing):
            # Parents that were picked for some rows flatter them, even with each one left out.
            vote = np.where(is_searched, _SEARCHED_VOTE, 1)[:, None]
            evidence += left_out * vote
            votes += vote
            members.append(member)
        evidence = (evidence - evidence.max(axis=1, keepdims=True)) / votes
        sharpness = _best_sharpness(np.log(prior), evidence, rows)
        _tune(members, np.log(prior) + sharpness * evidence, sharpness / count, rows)
        return members, 1 / sharpness

    def _log_scores(self, codes: np.ndarray) -> np.ndarray:
        evidence = np.zeros((codes.shape[1], len(self._prior)))
        for part in chunks(len(evidence), len(codes) + len(self._prior), at_least=2**19):
            rows = places(codes[:, part], self._tally.schema.starts)
            for member in self._members:
                evidence[part] += member_log_likelihoods(*member.on(rows), len(self._prior))
        return log(self._prior) + evidence / (len(self._members) * self.temperature_)

    @property
    def networks_(self) -> list[BayesianNetwork]:
        """The members as ordinary networks. Changing one does not change the classifier."""
        check_is_fitted(self)
        if not self._networks:
            schema, rows = self._tally.schema, self._tally.plain.sum(axis=0)
            self._networks += [each.network(schema, self._prior, rows) for each in self._members]
        return list(self._networks)


def _generator(random_state: Any) -> np.random.Generator:
    """A generator of our own, from any of the seeds that scikit-learn and NumPy take."""
    if isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state.integers(2**31))
    try:
        return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))
    except ValueError:
        raise ModelError(
            f"random_state is a whole number from 0 to 2**32 - 1, a NumPy generator or None, "
            f"not {quoted(random_state)}"
        ) from None


class _Examples(NamedTuple):
    """All the training rows, as the members take them."""

    places: np.ndarray  # as `places` gives them
    labels: np.ndarray
    weights: np.ndarray

    def hashed(self, by_level: np.ndarray) -> np.ndarray:
        return sum((by_level[line] for line in self.places), np.zeros(1, by_level.dtype))


def _cell_limit(sample: TrainingSet, members: int) -> int:
    """The most entries for one class that parents may give a table. Refuses too many in all."""
    schema, classes = sample.schema, len(sample.classes)
    wanted = round(float(np.clip(sample.classes.sum(), _LEAST_CELLS, _MOST_CELLS)))
    limit = max(min(wanted, _MEMBER_ENTRIES // (len(schema.features) * classes)), 1)
    widths = [1 if each.name in schema.measured else len(each.states) for each in schema.features]
    check_size(schema, members * classes * int(np.maximum(widths, limit).sum()), members=members)
    return limit


def _without_copies(rows: _Examples, sizes: np.ndarray) -> _Examples:
    """The rows, with each distinct one weighing 1 on average if chance did not repeat them.

    Leaving a row out does not leave out its copies, so survey weights and oversampling would
    flatter every table. Rows that repeat by chance fill much of the space of possible rows, or
    leave many that occur only once, or disagree on the class.
    """
    by_level = np.random.default_rng(0).integers(2**64, size=int(sizes.sum()) + 1, dtype=np.uint64)
    features = rows.hashed(by_level)
    which = np.unique(features + rows.labels.astype(np.uint64), return_inverse=True)[1]
    totals = np.bincount(which, rows.weights)
    distinct = len(totals)
    by_chance = (
        distinct < _MANY_ROWS
        or np.log(sizes).sum() < math.log(distinct / _HARDLY_ANY**2)
        or np.mean(totals <= 1) > _HARDLY_ANY
        or distinct - len(np.unique(features)) > _HARDLY_ANY * distinct
    )
    return rows if by_chance else rows._replace(weights=rows.weights / totals.mean())


def _best_sharpness(log_prior: np.ndarray, evidence: np.ndarray, rows: _Examples) -> float:
    """The factor on the evidence that gives the least log loss, by Newton's method."""
    of_label = evidence[np.arange(len(evidence)), rows.labels]
    sharpness = _LEAST_SHARPNESS
    for _ in range(50):
        weighted = softmax(log_prior + sharpness * evidence, axis=1) * evidence
        mean = weighted.sum(axis=1)
        slope = rows.weights @ (of_label - mean) - sharpness / _SHARPNESS_VARIANCE
        variance = rows.weights @ ((weighted * evidence).sum(axis=1) - mean**2).clip(0)
        step = float(slope / (variance + 1 / _SHARPNESS_VARIANCE))
        before, sharpness = sharpness, max(sharpness + step, sharpness / 2, _LEAST_SHARPNESS)
        if abs(sharpness - before) < before / 100:
            break
    return sharpness


def _tune(members: list[Member], scores: np.ndarray, share: float, rows: _Examples) -> None:
    """Tune the members in turn until a round gains little. `scores` start as leave-one-out ones."""
    loss = _log_loss(scores, rows)
    for _ in range(math.ceil(_MOST_STEPS / len(members))):
        for member in members:
            tune_member(*member.on(rows.places), rows.labels, rows.weights, scores, share)
        before, loss = loss, _log_loss(scores, rows)
        if before - loss < max(_WORTHWHILE * before, 1):
            break


def _log_loss(scores: np.ndarray, rows: _Examples) -> float:
    of_label = softmax(scores, axis=1)[np.arange(len(scores)), rows.labels]
    return float(-rows.weights @ np.log(of_label.clip(1e-300)))
