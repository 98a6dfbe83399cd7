"""Naive Bayes: the class is every feature's only parent."""

from dataclasses import dataclass

from bayesnet.base.text import quoted
from bayesnet.classifiers.base import NetworkClassifier
from bayesnet.classifiers.features import NumericAs
from bayesnet.errors import ModelError
from bayesnet.network import BayesianNetwork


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
