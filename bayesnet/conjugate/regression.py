"""Bayesian linear regression on polynomial terms.

The rows are kept as the triangle R of a QR decomposition of [Φ | y]. RᵀR holds all that the
posterior needs, so more rows can be stacked on it; and as ΦᵀΦ is never formed, a high degree
costs half the digits that it would by the normal equations.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.linalg import cho_solve, solve_triangular
from scipy.optimize import nnls
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.validation import check_is_fitted, validate_data

from bayesnet.base import limits
from bayesnet.base.text import counted
from bayesnet.conjugate.distributions import positive
from bayesnet.errors import EvidenceError, ModelError, TooLargeError
from bayesnet.model.arguments import check_choice, check_count

_BLOCK_ENTRIES = 2**20
_MOST_TERMS = math.isqrt(limits.TABLE_ENTRIES)


class _NoClosedFormError(ModelError, AttributeError):
    """Also an AttributeError, so that `hasattr` answers."""


class _Gaussian(NamedTuple):
    """The weights' posterior. Its precision is rootᵀ root."""

    mean: np.ndarray
    root: np.ndarray
    noise_variance: float
    log_evidence: float


@dataclass(eq=False, repr=False)
class BayesianRegression(RegressorMixin, BaseEstimator):
    """y = wᵀφ(x) + noise, where φ holds every product of the features up to `degree`.

    The noise has precision `beta`. Each weight, the constant too, has a normal prior of precision
    `alpha` or, with `prior="laplace"`, a density proportional to exp(−alpha·|w|). `coef_` is the
    posterior's mode, from the constant up in the order of scikit-learn's PolynomialFeatures.
    """

    alpha: float = 1.0
    beta: float = 1.0
    degree: int = 1
    prior: str = "gaussian"

    def fit(self, X: Any, y: Any) -> Self:
        """Find the posterior given these rows alone."""
        return self._learn(X, y, afresh=True)

    def partial_fit(self, X: Any, y: Any) -> Self:
        """Learn from more rows. The result is that of one `fit` on them all."""
        return self._learn(X, y, afresh=not hasattr(self, "coef_"))

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The predictive mean and, if asked, the standard deviation √(1/β + φᵀSφ)."""
        check_is_fitted(self)
        posterior = self._closed_form("return_std") if return_std else None
        means, deviations = [], []
        for _, design in self._blocks(self._validated(X, reset=False)):
            means.append(design @ self.coef_)
            if posterior is not None:
                whitened = solve_triangular(posterior.root, design.T, trans="T")
                deviations.append(np.sqrt(posterior.noise_variance + (whitened**2).sum(axis=0)))
        mean = np.concatenate(means)
        return (mean, np.concatenate(deviations)) if return_std else mean

    @property
    def covariance_(self) -> np.ndarray:
        """The weights' posterior covariance, S = (αI + βΦᵀΦ)⁻¹."""
        root = self._closed_form("covariance_").root
        return cho_solve((root, False), np.eye(len(root)))

    @property
    def log_evidence_(self) -> float:
        """ln p(y | X) of all the rows so far, with the weights integrated out."""
        return self._closed_form("log_evidence_").log_evidence

    def _closed_form(self, wanted: str) -> _Gaussian:
        check_is_fitted(self)
        if self._posterior is None:
            raise _NoClosedFormError(
                f'{wanted} has no closed form under a Laplace prior. Fit with prior="gaussian"'
            )
        return self._posterior

    def _learn(self, X: Any, y: Any, *, afresh: bool) -> Self:
        check_choice("prior", self.prior, ("gaussian", "laplace"))
        check_count("degree", self.degree, 0)
        alpha, beta = positive(self.alpha, "alpha"), positive(self.beta, "beta")
        before = dict(vars(self))
        try:
            self._absorb(X, y, afresh=afresh)
            self._posterior: _Gaussian | None = None
            if self.prior == "gaussian":
                self._posterior = _gaussian(self._triangle, self._rows, alpha, beta)
                self.coef_: np.ndarray = self._posterior.mean
            else:
                self.coef_ = _lasso(self._triangle, alpha / beta)
        except BaseException:
            self.__dict__ = before
            raise
        return self

    def _absorb(self, X: Any, y: Any, *, afresh: bool) -> None:
        X, y = self._validated(X, y, reset=afresh, y_numeric=True)
        if afresh:
            self._terms = _polynomial(X, self.degree)
            self._triangle = np.empty((0, self._terms.n_output_features_ + 1))
            self._rows = 0
        elif self.degree != self._terms.degree:
            raise ModelError(
                f"degree was {self._terms.degree} for the earlier rows and is now {self.degree}. "
                "Call fit with all the rows"
            )
        for rows, design in self._blocks(X):
            self._triangle = _merged(self._triangle, np.column_stack([design, y[rows]]))
        self._rows += len(X)

    def _validated(self, *data: Any, **options: Any) -> Any:
        try:
            return validate_data(self, *data, dtype=np.float64, **options)
        except ValueError as error:
            raise EvidenceError(str(error)) from None

    def _blocks(self, X: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Φ, some rows at a time, since it can be far larger than X."""
        terms = self._terms.n_output_features_
        step = max(terms, _BLOCK_ENTRIES // terms)
        for start in range(0, len(X), step):
            rows = slice(start, start + step)
            with np.errstate(over="ignore", invalid="ignore"):
                design = self._terms.transform(X[rows])
            if not np.isfinite(design).all():
                raise EvidenceError(
                    f"X to the power {self._terms.degree} overflows. Scale X, or lower the degree"
                )
            yield rows, design


def _polynomial(X: np.ndarray, degree: int) -> PolynomialFeatures:
    features = X.shape[1]
    if degree >= _MOST_TERMS or math.comb(features + degree, degree) > _MOST_TERMS:
        raise TooLargeError(
            f"a polynomial of degree {degree} in {counted(features, 'feature')} has more terms "
            f"than the limit of {_MOST_TERMS:,}. Lower the degree, or use fewer features"
        )
    return PolynomialFeatures(degree).set_output(transform="default").fit(X)


def _merged(triangle: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The triangle that stands for these rows as well."""
    return np.asarray(np.linalg.qr(np.vstack([triangle, rows]), mode="r"))


def _gaussian(triangle: np.ndarray, rows: int, alpha: float, beta: float) -> _Gaussian:
    """The prior is one more row for each weight, which says that it is 0 with precision α."""
    terms = triangle.shape[1] - 1
    prior = math.sqrt(alpha) * np.eye(terms, terms + 1)
    joint = _merged(math.sqrt(beta) * triangle, prior)
    root, target, misfit = joint[:terms, :terms], joint[:terms, terms], joint[terms, terms]
    scales = terms * math.log(alpha) + rows * math.log(beta / math.tau)
    log_evidence = (scales - misfit**2) / 2 - np.log(np.abs(np.diag(root))).sum()
    return _Gaussian(solve_triangular(root, target), root, 1 / beta, float(log_evidence))


def _lasso(triangle: np.ndarray, penalty: float) -> np.ndarray:
    """The w that minimises ½‖y − Φw‖² + penalty·‖w‖₁.

    The dual asks for the point θ nearest to y with |Φᵀθ| ≤ penalty, and w is the multipliers of
    those bounds. Non-negative least squares solves such a least-distance problem exactly, where
    coordinate descent stalls on high powers and LARS goes astray on repeated columns.
    """
    unit = float(np.linalg.norm(triangle[:, -1])) or 1.0
    signed = np.hstack([triangle[:, :-1], -triangle[:, :-1]])
    excess = (triangle[:, -1] @ signed - penalty) / unit
    system = np.vstack([signed, excess])
    lengths = np.linalg.norm(system, axis=0)
    goal = np.append(np.zeros(len(signed)), 1.0)
    solution = nnls(system / lengths, goal, maxiter=100 * len(excess))[0] / lengths
    rising, falling = np.split(solution * unit / (1 - excess @ solution), 2)
    return rising - falling
