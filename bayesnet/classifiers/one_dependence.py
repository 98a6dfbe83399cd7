"""Naive Bayes, and the classifiers that give each feature one more parent."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.utils.validation import check_is_fitted

from bayesnet.base import limits
from bayesnet.base.text import quoted
from bayesnet.classifiers.base import NetworkClassifier, Smoothed
from bayesnet.classifiers.counts import LeaveOneOut, Tally, TrainingSet, check_size
from bayesnet.classifiers.features import NumericAs
from bayesnet.classifiers.joint import Joint
from bayesnet.data.encoding import EMPTY
from bayesnet.errors import ModelError
from bayesnet.learning.siblings import Siblings, heaviest_forest
from bayesnet.model.arguments import check_amount
from bayesnet.network import BayesianNetwork

_CANDIDATES = 40  # for the super-parent. Trying thousands of features would take quadratic time
_GROUP = 16_000  # counts; the allocator reuses arrays under 128 KiB, but maps larger ones afresh


@dataclass(eq=False, repr=False, kw_only=True)
class NaiveBayes(NetworkClassifier):
    """The features are independent given the class.

    `alpha` is the pseudo-count on every cell, the class prior's too. Numeric columns, and those
    named in `numeric_columns`, are cut into supervised bins or, with `numeric="gaussian"`, get a
    normal distribution in each class. `class_prior`, which is `"uniform"` or a mapping from each
    class to its probability, replaces the shares that the classes have in the training rows.
    `weighting` says what `sample_weight` is: `"counts"` of rows, or `"survey"` weights.
    """

    numeric: str = "bins"
    _has_fixed_structure = True

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.numeric not in ("bins", "gaussian"):
            raise ModelError(f'numeric is "bins" or "gaussian", not {quoted(self.numeric)}')

    @property
    def _numeric_as(self) -> NumericAs:
        return "gaussian" if self.numeric == "gaussian" else "bins"

    @property
    def network_(self) -> BayesianNetwork:
        """The fitted model as an ordinary network. With Gaussian columns there is none."""
        network = super().network_
        if self.numeric == "gaussian" or self._tally.schema.gaussian:
            raise AttributeError(
                'NaiveBayes(numeric="gaussian") is no discrete network, so it has no network_. '
                'Use numeric="bins"'
            )
        return network


@dataclass(eq=False, repr=False)
class SPODE(NetworkClassifier):
    """A super-parent one-dependence estimator.

    `parent` is a column's name or position. Without one, the feature with the least leave-one-out
    log loss is chosen; `parent_` holds it. The other parameters are those of `NaiveBayes`.
    """

    parent: Hashable | None = None

    def _structure(self, sample: TrainingSet) -> list[Siblings]:
        if self.parent is None:
            return [sample.schema.all_but(_best_parent(LeaveOneOut(sample, self.alpha)))]
        return [sample.schema.all_but(sample.schema.find(self.parent, "parent"))]

    def _estimate(self, sample: TrainingSet, tally: Tally) -> None:
        super()._estimate(sample, tally)
        ((children, _),) = tally.groups
        self.parent_ = sample.schema.labels[sample.schema.features[children.parents[0]].name]

    @property
    def _has_fixed_structure(self) -> bool:
        if self.parent is None:
            raise AttributeError("partial_fit needs a fixed structure: give SPODE its parent")
        return True


def _best_parent(held_out: LeaveOneOut) -> int:
    schema = held_out.sample.schema
    naive = held_out.probabilities(schema.every_feature)
    naive_odds = held_out.prior_odds + held_out.log_odds(naive)

    def loss(parent: int) -> float:
        children = schema.all_but(parent)
        if children.entries > limits.TABLE_ENTRIES:
            return np.inf
        odds = held_out.prior_odds + held_out.log_odds(naive[:, [parent]])
        odds += held_out.log_odds(held_out.probabilities(children))
        # Where the super-parent is empty, naive Bayes approximates summing it out.
        return held_out.mean_loss(np.where(held_out.codes[parent] < 0, naive_odds, odds))

    return min(held_out.sample.ranking()[:_CANDIDATES].tolist(), key=loss)


@dataclass(eq=False, repr=False)
class TAN(NetworkClassifier):
    """Tree-augmented naive Bayes: each feature but the root has one other as a parent.

    The tree has the most class-conditional mutual information. `root` is a column's name or
    position, by default the first. The other parameters are those of `NaiveBayes`.
    """

    root: Hashable | None = None

    def _structure(self, sample: TrainingSet) -> list[Siblings]:
        schema, sizes = sample.schema, sample.schema.sizes

        def information(parent: int, children: np.ndarray) -> np.ndarray:
            entries = np.cumsum(sizes[children]) * len(schema.classes) * int(sizes[parent])
            cuts = np.flatnonzero(np.diff((entries - 1) // _GROUP)) + 1
            groups = [schema.siblings(some, parent) for some in np.split(children, cuts)]
            return np.concatenate([*map(sample.information, groups, sample.count(*groups))])

        root = 0 if self.root is None else schema.find(self.root, "root")
        tree = heaviest_forest(len(sizes), information, root=root, least=-np.inf)
        below: dict[int, list[int]] = {feature: [] for feature in tree}
        for child, parent in sorted(tree.items()):
            if parent is not None:
                below[parent].append(child)
        return [schema.siblings(own, parent) for parent, own in below.items() if own]


@dataclass(eq=False, repr=False, kw_only=True)
class AODE(Smoothed):
    """Averaged one-dependence estimators: the mean of the SPODEs' joint probabilities.

    A SPODE has a say in a row only if its super-parent's value occurred in at least `min_count`
    training rows; where none has, naive Bayes decides. `alpha` goes on every cell of
    P(class, super-parent) as one table. The other parameters are those of `NaiveBayes`.
    """

    min_count: float = 0
    _has_fixed_structure = True

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_amount("min_count", self.min_count)

    def _structure(self, sample: TrainingSet) -> list[Siblings]:
        schema, sizes = sample.schema, sample.schema.sizes.astype(np.int64)
        check_size(schema, len(schema.classes) * int(sizes @ (sizes.sum() - sizes)))
        return [schema.all_but(parent) for parent in range(len(sizes))]

    def _estimate(self, sample: TrainingSet, tally: Tally) -> None:
        self._spodes = [
            Joint.smoothed(tally, [group], self.alpha, self.alpha * int(states))
            for group, states in zip(tally.groups, tally.schema.sizes, strict=True)
        ]
        self._naive = Joint.smoothed(tally, [], self.alpha, self.alpha)
        frequent = tally.plain.sum(axis=0) >= self.min_count
        self._frequent = np.split(frequent, tally.schema.starts[1:])

    def _log_scores(self, codes: np.ndarray) -> np.ndarray:
        total = np.full((codes.shape[1], len(self.classes_)), -np.inf)
        heard = np.zeros(len(total), bool)
        for parent, (spode, frequent) in enumerate(zip(self._spodes, self._frequent, strict=True)):
            for rows, completed in _completions(codes, parent, frequent):
                total[rows] = np.logaddexp(total[rows], spode.log_factors(completed))
                heard[rows] = True
        total[~heard] = self._naive.log_factors(codes[:, ~heard])
        return total

    @property
    def networks_(self) -> list[BayesianNetwork]:
        """The SPODEs as ordinary networks, in the order of their super-parents' columns."""
        check_is_fitted(self)
        return [spode.network for spode in self._spodes]


def _completions(
    codes: np.ndarray, parent: int, frequent: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows with a frequent value of the super-parent, and their codes.

    Rows in which it is empty come once for each such value, which sums it out.
    """
    is_empty = codes[parent] == EMPTY
    rows = np.flatnonzero(frequent[codes[parent]] & ~is_empty)
    yield rows, codes if len(rows) == len(is_empty) else codes.take(rows, axis=1)
    if len(rows := np.flatnonzero(is_empty)):
        completed = codes.take(rows, axis=1)
        for state in np.flatnonzero(frequent):
            completed[parent] = state
            yield rows, completed
