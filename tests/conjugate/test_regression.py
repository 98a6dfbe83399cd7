from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Lasso, Ridge
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.estimator_checks import parametrize_with_checks

from bayesnet.conjugate import BayesianRegression, regression
from bayesnet.errors import EvidenceError, ModelError, TooLargeError

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(40, 2))
Y = 1 + 2 * X[:, 0] - X[:, 0] * X[:, 1] + RANDOM.normal(scale=0.3, size=40)
DESIGN = PolynomialFeatures(2).fit_transform(X)


@parametrize_with_checks([BayesianRegression(), BayesianRegression(prior="laplace")])
def test_it_keeps_scikit_learns_conventions(estimator, check):
    check(estimator)


def test_a_gaussian_prior_gives_ridge():
    ridge = Ridge(3 / 10, fit_intercept=False).fit(DESIGN, Y)
    assert BayesianRegression(3, 10, degree=2).fit(X, Y).coef_ == pytest.approx(ridge.coef_)


@pytest.mark.parametrize("rows", [1, 3, 40])
def test_the_posterior_has_the_textbooks_closed_forms(rows):
    model, design = BayesianRegression(3, 10, degree=2).fit(X[:rows], Y[:rows]), DESIGN[:rows]
    covariance = np.linalg.inv(3 * np.eye(6) + 10 * design.T @ design)
    marginal = stats.multivariate_normal(cov=np.eye(rows) / 10 + design @ design.T / 3)
    mean, deviation = model.predict(X, return_std=True)
    assert model.covariance_ == pytest.approx(covariance)
    assert model.log_evidence_ == pytest.approx(marginal.logpdf(Y[:rows]))
    assert mean == pytest.approx(DESIGN @ covariance @ design.T @ Y[:rows] * 10)
    assert deviation**2 == pytest.approx(1 / 10 + np.diag(DESIGN @ covariance @ DESIGN.T))


def test_a_laplace_prior_gives_the_lasso_with_exact_zeros():
    lasso = Lasso(40 / 10 / len(Y), fit_intercept=False, tol=1e-12).fit(DESIGN, Y)
    weights = BayesianRegression(40, 10, degree=2, prior="laplace").fit(X, Y).coef_
    assert weights == pytest.approx(lasso.coef_, abs=1e-9)
    assert 0 < np.count_nonzero(weights) == np.count_nonzero(lasso.coef_) < 6


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("features", "degree"),
    [
        pytest.param(lambda r: r.uniform(size=(30, 1)), 9, id="high powers"),
        pytest.param(lambda r: r.integers(2, size=(30, 4)), 2, id="repeated columns"),
        pytest.param(lambda r: r.normal(size=(8, 20)), 1, id="more terms than rows"),
    ],
)
def test_the_lasso_is_optimal_on_awkward_designs(features, degree, seed):
    random = np.random.default_rng(seed)
    x = features(random)
    y, alpha = np.sin(6 * x[:, 0]) + random.normal(size=len(x)), 10.0 ** (seed - 4)
    weights = BayesianRegression(alpha, 1, degree, "laplace").fit(x, y).coef_
    design = PolynomialFeatures(degree).fit_transform(x)
    pull = design.T @ (y - design @ weights) / alpha
    assert np.abs(pull).max() < 1 + 1e-4
    assert pull[weights != 0] == pytest.approx(np.sign(weights[weights != 0]), abs=1e-4)


def test_what_has_no_closed_form_raises():
    model = BayesianRegression().fit(X, Y).set_params(prior="laplace").fit(X, Y)
    asks = (lambda: model.covariance_, lambda: model.log_evidence_, lambda: model.predict(X, True))
    for ask in asks:
        with pytest.raises(ModelError, match="no closed form"):
            ask()
    with pytest.raises(NotFittedError):
        _ = BayesianRegression().log_evidence_


@pytest.mark.parametrize("prior", ["gaussian", "laplace"])
def test_partial_fits_equal_one_fit(prior):
    whole, pieces = (BayesianRegression(3, 10, 2, prior) for _ in range(2))
    whole.fit(X, Y)
    for rows in np.split(np.arange(40), [1, 3, 25]):
        pieces.partial_fit(X[rows], Y[rows])
    assert pieces.coef_ == pytest.approx(whole.coef_, abs=1e-12)
    if prior == "gaussian":
        assert pieces.log_evidence_ == pytest.approx(whole.log_evidence_, abs=1e-10)


def test_working_in_blocks_changes_nothing(monkeypatch):
    expected = BayesianRegression(degree=2).fit(X, Y).predict(X, return_std=True)
    monkeypatch.setattr(regression, "_BLOCK_ENTRIES", 1)
    assert np.allclose(BayesianRegression(degree=2).fit(X, Y).predict(X, True), expected)


def test_years_as_inputs_keep_their_digits():
    x, y, alpha = np.arange(2000, 2020), Y[:20], 2.0**-60
    design = np.array([[Fraction(int(year)) ** power for power in range(4)] for year in x])
    exact = design.T @ np.column_stack([design, [Fraction(value) for value in y]])
    exact[range(4), range(4)] += Fraction(alpha)
    for row in range(4):  # Gauss-Jordan elimination, in rational numbers
        pivot = exact[row] / exact[row, row]
        exact -= np.outer(exact[:, row], pivot)
        exact[row] = pivot
    model = BayesianRegression(alpha, 1, degree=3).fit(x[:, None], y)
    assert model.coef_ == pytest.approx(exact[:, -1].astype(float), rel=1e-5)


def test_a_failed_fit_changes_nothing():
    frame = pd.DataFrame(X, columns=["a", "b"])
    model = BayesianRegression(degree=2).fit(frame, Y)
    expected = model.predict(frame)
    with pytest.raises(EvidenceError, match="overflows"):
        model.fit([[1e200]], [1])
    with pytest.raises(EvidenceError, match="NaN"):
        model.partial_fit(frame, Y * np.nan)
    with pytest.raises(ModelError, match="degree was 2"):
        model.set_params(degree=3).partial_fit(frame, Y)
    assert np.array_equal(model.predict(frame), expected)


@pytest.mark.parametrize(
    ("parameters", "error", "message"),
    [
        ({"alpha": 0}, ModelError, "alpha is 0"),
        ({"beta": np.inf}, ModelError, "beta is inf"),
        ({"degree": 1.5}, ModelError, "whole number"),
        ({"prior": "lasso"}, ModelError, "one of: gaussian, laplace"),
        ({"degree": 1000}, TooLargeError, "Lower the degree"),
    ],
)
def test_bad_parameters_are_named(parameters, error, message):
    with pytest.raises(error, match=message):
        BayesianRegression(**parameters).fit(X, Y)
