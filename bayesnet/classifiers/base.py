"""What the classifiers share: scikit-learn's conventions, around a structure that each chooses."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from bayesnet.base.text import counted, listing, printable, quoted, suggestion
from bayesnet.classifiers import inputs
from bayesnet.classifiers.counts import Tally, TrainingSet
from bayesnet.classifiers.features import NumericAs, infer_schema, widen_schema
from bayesnet.classifiers.gaussian import log_density
from bayesnet.classifiers.joint import Joint
from bayesnet.classifiers.schema import Schema, unused_name
from bayesnet.data import weights
from bayesnet.data.dataset import encode_rows
from bayesnet.data.encoding import EMPTY
from bayesnet.data.frames import is_dask, is_table
from bayesnet.data.partitions import Partitions
from bayesnet.data.weights import Totals
from bayesnet.errors import EvidenceError, ImpossibleEvidenceError, ModelError, warn
from bayesnet.learning.siblings import Siblings, chunks
from bayesnet.model.arguments import check_amount
from bayesnet.network import BayesianNetwork


@dataclass(eq=False, repr=False, kw_only=True)
class Classifier(ClassifierMixin, BaseEstimator, ABC):
    """Reads frames, fits and predicts. A fit that fails leaves the classifier as it was."""

    numeric_columns: Iterable[Hashable] | None = None
    class_prior: inputs.ClassPrior = None
    weighting: str | None = None

    def _structure(self, sample: TrainingSet) -> list[Siblings]:
        """The features that have parents besides the class."""
        return []

    @abstractmethod
    def _estimate(self, sample: TrainingSet, tally: Tally) -> None:
        """Keep the tables. After `partial_fit`, the tally includes rows before the sample."""

    @abstractmethod
    def _log_scores(self, codes: np.ndarray) -> np.ndarray:
        """ln P(class | the discrete features), up to a constant in each row."""

    @abstractmethod
    def _check_parameters(self) -> None:
        """Raise unless the parameters make sense, as far as that shows without the rows."""

    @property
    def _has_fixed_structure(self) -> bool:
        """Whether the structure does not depend on the rows, as `partial_fit` needs."""
        return False

    @property
    def _numeric_as(self) -> NumericAs:
        return "bins"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a pandas or Dask DataFrame, or an array.

        Whole-number weights are counts of rows. Others are scaled to the effective number of rows,
        unless `weighting` says otherwise.
        """
        return self._start(X, y, None, sample_weight)

    def _start(self, X: Any, y: Any, classes: Any, sample_weight: Any) -> Self:
        self._check_parameters()
        frame = inputs.feature_frame(X)
        labels = list(frame.columns)
        parts, totals = inputs.training_rows(inputs.with_names(frame, labels), y, sample_weight)
        factor = totals.factor(self.weighting)
        parts, weight = weights.rescaled(parts, factor), totals.total * factor
        numeric = inputs.find_columns(self.numeric_columns, labels, "numeric_columns")
        schema = infer_schema(parts, labels, y, classes, numeric, self._numeric_as, weight)
        self._learn(schema, parts, totals, resumes=False)
        self._by_name = inputs.has_names(X)
        self.n_features_in_ = len(labels)
        self.__dict__.pop("feature_names_in_", None)
        if self._by_name and all(isinstance(label, str) for label in labels):
            self.feature_names_in_ = np.array(labels, dtype=object)
        return self

    @available_if(lambda classifier: classifier._has_fixed_structure)
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from more rows, which may bring new values and classes. Bins stay as they are."""
        if not hasattr(self, "classes_"):
            return self._start(X, y, classes, sample_weight)
        self._check_parameters()
        parts, totals = inputs.training_rows(self._select(X), y, sample_weight)
        # The weights of all the batches are scaled together, as one fit would scale them.
        totals = self._totals.merged(totals)
        parts = weights.rescaled(parts, totals.factor(self.weighting))
        self._learn(widen_schema(self._tally.schema, parts, classes), parts, totals, resumes=True)
        return self

    def _learn(self, schema: Schema, parts: Partitions, totals: Totals, *, resumes: bool) -> None:
        schema = replace(schema, class_prior=inputs.given_prior(self.class_prior, schema.target))
        sample, factor = TrainingSet(schema, parts), totals.factor(self.weighting)
        tally = sample.tally(self._structure(sample))
        if resumes:
            tally.include(self._tally, factor / self._factor)
        self._estimate(sample, tally)
        self._tally: Tally = tally
        self._totals: Totals = totals
        self._factor: float = factor
        self.classes_ = schema.classes

    def _select(self, X: Any) -> Any:
        """X with the columns that the fit used, out of all that it was given.

        They are matched by name if both X and the training frame have names, and else by position.
        """
        columns, names = self._tally.schema.columns, self._tally.schema.names
        frame = inputs.feature_frame(X)
        present = {str(label): label for label in frame.columns}
        if inputs.has_names(X) and (self._by_name or present.keys() >= set(names)):
            if absent := [name for name in names if name not in present]:
                raise EvidenceError(
                    f"X lacks {counted(len(absent), 'column')} of the fit: {listing(absent)}."
                    f"{suggestion(absent[0], sorted(present.keys() - set(names)))} "
                    "To sum a feature out, give it a column of empty cells"
                )
            frame = frame[[present[name] for name in names]]
            return inputs.with_names(frame, frame.columns)
        if len(frame.columns) != len(columns):
            raise EvidenceError(
                f"X has {len(frame.columns)} features, but {type(self).__name__} is expecting "
                f"{len(columns)} features as input: {listing(columns)}"
            )
        return inputs.with_names(frame, columns)

    def _encode(self, X: Any) -> tuple[np.ndarray, Iterator[np.ndarray]]:
        """The features' codes, and what each Gaussian column adds to the log scores."""
        check_is_fitted(self)
        if is_dask(X):
            raise EvidenceError(
                "To predict for a Dask frame, use "
                "X.map_partitions(classifier.predict, meta=classifier.classes_[:0])"
            )
        schema, frame = self._tally.schema, self._select(X)
        unseen: dict[Hashable, list[Any]] = {}
        rows = encode_rows(frame, {each.name: each for each in schema.features}, unseen=unseen)
        numbers = [g.numbers(frame, unseen.setdefault(g.name, [])) for g in schema.gaussian]
        if found := [f"{quoted(v)} in {printable(n)}" for n, own in unseen.items() for v in own]:
            warn(
                f"Values unseen in training count as empty cells: {listing(found, most=5)}. "
                "To give a value a state, declare it as a category of its column before the fit"
            )
        return rows.codes, map(log_density, self._tally.moments, numbers)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """ln P(class | row), a column for each of `classes_`. Empty cells are summed out."""
        codes, densities = self._encode(X)
        scores = sum(densities, self._log_scores(codes))
        best = scores.max(axis=1, keepdims=True)
        if impossible := int(np.isneginf(best).sum()):
            warn(
                f"No class can explain {counted(impossible, 'row')}: their probabilities are NaN, "
                "and they are predicted as the commonest class. Use an alpha above 0"
            )
        scores -= np.where(np.isneginf(best), np.nan, best)
        return scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))

    def predict_proba(self, X: Any) -> np.ndarray:
        """P(class | row), a column for each of `classes_`. Empty cells are summed out."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        """Each row's most probable class."""
        probabilities = self.predict_proba(X)
        best = probabilities.argmax(axis=1)
        best[np.isnan(probabilities[:, 0])] = self._tally.classes.argmax()
        return self.classes_[best]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class Smoothed(Classifier):
    """A classifier that adds `alpha` to its counts."""

    alpha: float = 1

    def _check_parameters(self) -> None:
        check_amount("alpha", self.alpha)


class Explained(Classifier):
    """A classifier whose log odds can be split among the features."""

    def _order(self) -> Iterable[int]:
        """The discrete features, in the order in which an explanation makes them known."""
        return range(len(self._tally.schema.features))

    def explain(self, row: Any) -> pd.Series:
        """The log odds of the row's likeliest class against the next, split into parts.

        The first part is the prior's. Each feature's is how far it moves the odds once the features
        before it are known. The row is a mapping, a Series or a frame of one row.
        """
        check_is_fitted(self)
        schema = self._tally.schema
        if len(self.classes_) < 2:
            raise ModelError("There are no odds to explain: the fit saw a single class")
        codes, densities = self._encode(_one_row(row, self._by_name))
        filled = [feature for feature in self._order() if codes[feature, 0] != EMPTY]
        scores = self._running_scores(codes, filled)
        scores = np.vstack([scores[:-1], *accumulate(densities, initial=scores[-1])])
        names = [schema.features[i].name for i in filled] + [each.name for each in schema.gaussian]
        if not (scores[-1] > -np.inf).any():
            raise ImpossibleEvidenceError("No class can explain this row. Use an alpha above 0")
        first, second = np.argsort(-scores[-1], kind="stable")[:2]
        odds = scores[:, first] - scores[:, second]
        before = np.concatenate([[0], odds[:-1]])
        moves = np.subtract(odds, before, out=np.zeros_like(odds), where=np.isfinite(before))
        parts = {unused_name("prior", schema.columns): moves[0], **dict.fromkeys(schema.columns, 0)}
        parts.update(zip(map(schema.labels.get, names), moves[1:], strict=True))
        first, second = (quoted(schema.target.states[i]) for i in (first, second))
        return pd.Series(parts, dtype=float, name=f"log odds of {first} against {second}")

    def _running_scores(self, codes: np.ndarray, filled: list[int]) -> np.ndarray:
        """One row's log scores: line k is for the first k `filled` features, so 0 is the prior."""
        turn, steps = np.zeros_like(codes, np.intp), np.arange(len(filled) + 1)
        turn[filled, 0] = steps[:-1]
        parts = chunks(len(steps), len(codes), at_least=2**22)
        return np.vstack([self._log_scores(np.where(turn < steps[p], codes, EMPTY)) for p in parts])


class NetworkClassifier(Smoothed, Explained):
    """A classifier that is one network."""

    def _estimate(self, sample: TrainingSet, tally: Tally) -> None:
        self._joint = Joint.smoothed(tally, tally.groups, self.alpha, self.alpha)

    def _log_scores(self, codes: np.ndarray) -> np.ndarray:
        return self._joint.log_scores(codes)

    def _order(self) -> Iterable[int]:
        return self._joint.order

    @property
    def network_(self) -> BayesianNetwork:
        """The fitted model as an ordinary network. Its class variable has the name of `y`."""
        check_is_fitted(self)
        return self._joint.network


def _one_row(row: Any, by_name: bool) -> Any:
    if isinstance(row, Mapping) or (isinstance(row, pd.Series) and by_name):
        return pd.DataFrame([dict(row)])
    is_frame = isinstance(row, pd.DataFrame) or is_table(row)
    rows = inputs.feature_frame(row) if is_frame else np.atleast_2d(np.array(row, dtype=object))
    if len(rows) != 1:
        raise EvidenceError(f"explain takes one row, not {len(rows):,}")
    return rows
