"""scikit-learn's conventions, learning in batches, and Dask."""

import pickle

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import check_estimator

from bayesnet import EvidenceError
from bayesnet.classifiers import AODE, KDB, SPODE, TAN, Ensemble, NaiveBayes
from tests.classifiers.samples import chained, every_kind, mixed, with_gaps


@pytest.mark.filterwarnings("ignore::bayesnet.errors.BayesNetWarning")
@pytest.mark.parametrize(
    "model",
    [
        NaiveBayes(),
        NaiveBayes(numeric="gaussian"),
        SPODE(),
        SPODE(0),
        TAN(),
        AODE(),
        KDB(),
        Ensemble(4),
    ],
    ids=repr,
)
def test_scikit_learns_checks_pass(model):
    results = check_estimator(model, on_fail=None, on_skip=None)
    assert len(results) > 50
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_a_grid_search_over_a_pipeline_finds_the_dependence():
    X, y = chained(600)
    pick = make_column_transformer(("passthrough", ["f1", "f2", "f3"]))
    pipeline = Pipeline([("pick", pick), ("model", KDB())])
    search = GridSearchCV(pipeline, {"model__k": [0, 1]}, cv=3, scoring="neg_log_loss").fit(X, y)
    assert search.best_params_ == {"model__k": 1}


@every_kind
def test_a_pickle_predicts_the_same(kind):
    X, y = mixed()
    model, rows = kind().fit(X, y), with_gaps(X[:10])
    before = model.predict_proba(rows)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(rows), before)


@every_kind
def test_a_weight_is_that_many_rows(kind):
    X, y = mixed()
    X = with_gaps(X, 0.05)
    weights = np.random.default_rng(0).integers(4, size=len(y))
    rows = X.index.repeat(weights)
    np.testing.assert_allclose(
        kind().fit(X, y, sample_weight=weights).predict_proba(X[:20]),
        kind().fit(X.loc[rows], y[rows]).predict_proba(X[:20]),
    )


@pytest.mark.parametrize("make", [NaiveBayes, lambda: SPODE("f1"), AODE])
def test_batches_that_bring_new_values_and_classes_equal_one_fit(make):
    X, y = chained()
    X, model = with_gaps(X, 0.1), make()
    first = (y == "z") & (X["f1"] == "c")
    for rows in first, ~first:
        model.partial_fit(X[rows], y[rows])
    np.testing.assert_allclose(model.predict_proba(X[:30]), make().fit(X, y).predict_proba(X[:30]))


def test_gaussian_batches_equal_one_fit():
    X, y = mixed()
    model = NaiveBayes(numeric="gaussian")
    whole = model.fit(X, y).predict_proba(X)
    model.fit(X[y == "well"], y[y == "well"]).partial_fit(X[y == "flu"], y[y == "flu"])
    np.testing.assert_allclose(model.predict_proba(X), whole)


def test_later_batches_keep_the_bins():
    X, y = mixed()
    model = NaiveBayes().partial_fit(X, y)
    cuts = model.network_.bins("fever")
    assert model.partial_fit(X.assign(fever=X["fever"] + 1), y).network_.bins("fever") == cuts


def test_only_a_fixed_structure_has_partial_fit():
    assert not any(hasattr(model, "partial_fit") for model in (SPODE(), TAN(), KDB()))


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_failed_fit_changes_nothing(method):
    X, y = mixed()
    model = NaiveBayes().fit(X, y)
    before = model.predict_proba(X)
    with pytest.raises(EvidenceError, match="cannot name a state"):
        getattr(model, method)(X.assign(cough="_"), y)
    np.testing.assert_array_equal(model.predict_proba(X), before)


@pytest.mark.parametrize(
    "make", [NaiveBayes, lambda: NaiveBayes(numeric="gaussian"), SPODE, TAN, AODE, KDB, Ensemble]
)
def test_a_dask_frame_fits_as_its_rows_do(make):
    dd = pytest.importorskip("dask.dataframe")
    X, y = mixed()
    X = with_gaps(X, 0.1)
    frame = X.join(y).assign(w=np.arange(len(y)) % 3).sort_values("Y", ignore_index=True)
    frame["keep"] = frame.index // 100 != 1
    lazy = dd.from_pandas(frame, npartitions=3)
    lazy, frame = lazy[lazy["keep"]], frame[frame["keep"]]  # leaves a partition empty
    np.testing.assert_allclose(
        make().fit(lazy[list(X)], lazy["Y"], lazy["w"]).predict_proba(X[:20]),
        make().fit(frame[list(X)], frame["Y"], frame["w"]).predict_proba(X[:20]),
    )


def test_a_wrong_shape_is_an_evidence_error():
    X, y = chained()
    with pytest.raises(EvidenceError, match="2-dimensional"):
        NaiveBayes().fit(X.iloc[:, 0], y)
    with pytest.raises(EvidenceError, match="1d array"):
        NaiveBayes().fit(X, X)


def test_a_dask_frame_needs_a_dask_target():
    dd = pytest.importorskip("dask.dataframe")
    X, y = chained()
    with pytest.raises(EvidenceError, match="must all be Dask"):
        TAN().fit(dd.from_pandas(X, npartitions=2), y)
