"""Predictions and explanations, against the fitted network's own answers."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import bayesnet
from bayesnet import BayesNetWarning, EvidenceError, ModelError
from bayesnet.classifiers import AODE, KDB, SPODE, TAN, NaiveBayes
from tests.classifiers.samples import NETWORKS, chained, every_kind, every_network, mixed, with_gaps


@every_network
@pytest.mark.parametrize("table", [chained, mixed])
def test_predictions_equal_the_saved_networks_queries(kind, table, tmp_path):
    X, y = table()
    model = kind().fit(with_gaps(X, 0.1), y)
    model.network_.save(tmp_path / "model.yaml")
    network = bayesnet.load(tmp_path / "model.yaml")
    rows = with_gaps(X[:15], 0.3, seed=2)
    queries = [network.query("Y", row).values for row in rows.to_dict("records")]
    np.testing.assert_allclose(model.predict_proba(rows), queries, atol=1e-12)


@every_kind
def test_an_unseen_value_is_an_empty_cell_with_one_warning(kind):
    X, y = chained()
    model = kind().fit(X, y)
    with pytest.warns(BayesNetWarning, match='"new" in f0, "odd" in f2') as caught:
        found = model.predict_proba(X[:4].assign(f0="new", f2="odd"))
    assert len(caught) == 1
    np.testing.assert_array_equal(found, model.predict_proba(X[:4].assign(f0=None, f2=np.nan)))


@every_kind
def test_a_constant_column_a_single_class_and_one_feature_all_fit(kind):
    X, y = chained()
    padded = X.assign(same="k", none=None)
    assert kind().fit(padded, y).score(padded, y) == pytest.approx(
        kind().fit(X, y).score(X, y), abs=0.05
    )
    assert kind().fit(X, ["x"] * len(X)).predict_proba(X[:2]).tolist() == [[1], [1]]
    assert kind().fit(X[["f0"]], y).score(X, y) > 0.6
    assert kind().fit(X[:1], y[:1]).predict(X[:1]) == y[0]
    assert kind().fit(X.assign(same="k")[["same"]], y).predict([["k"]]) == y.mode()[0]
    assert kind().fit(X, y).predict_proba(X[:0]).shape == (0, 3)


def test_a_thousand_features_do_not_underflow():
    X = np.repeat([[1], [1], [0], [0], [0]], 1000, axis=1)
    model = NaiveBayes().fit(X, ["a", "a", "b", "b", "b"])
    row = np.arange(1000) < 540  # its likelihoods, exp(-793) and exp(-972), are no floats
    odds = np.log(3 / 4) + 540 * np.log(0.75 / 0.2) + 460 * np.log(0.25 / 0.8)
    np.testing.assert_allclose(model.predict_log_proba([row.astype(int)]), [[0, -odds]])


@pytest.mark.parametrize("kind", [SPODE, TAN, KDB])
def test_empty_parents_are_summed_out_of_wide_rows(kind):
    X, y = chained(60, 200)
    rows = X[:3].astype(object)
    rows.iloc[:, ::7] = None
    assert kind().fit(X, y).predict(rows).tolist() == y[:3].tolist()


@pytest.mark.parametrize("kind", [*NETWORKS, AODE])
def test_without_smoothing_an_impossible_row_is_nan_with_a_warning(kind):
    X = pd.DataFrame({"f": pd.Categorical(list("aabbb") * 4, list("abc"))})
    model = kind(alpha=0).fit(X, list("xxyyy") * 4)
    with pytest.warns(BayesNetWarning, match="No class can explain 1 row"):
        found = model.predict_proba(pd.DataFrame({"f": ["a", "c"]}))
    np.testing.assert_array_equal(found, [[1, 0], [np.nan, np.nan]])


def test_gaussian_columns_follow_the_normal_density_and_skip_empty_cells():
    X, y = mixed()
    X = with_gaps(X[["fever", "age"]])
    model = NaiveBayes(numeric="gaussian").fit(X, y)
    by_class = X.groupby(y)
    joint = (by_class.size() + 1) * norm.pdf(38, by_class.mean()["fever"], by_class.std()["fever"])
    found = model.predict_proba(pd.DataFrame({"fever": [38], "age": None}))
    np.testing.assert_allclose(found[0], joint / joint.sum())
    assert not hasattr(model, "network_")


def test_a_gaussian_column_may_be_constant_in_a_class_but_not_infinite():
    X, y = pd.DataFrame({"x": [0.5, 0.5, 1.5, 2.5, 9.5], "same": 0.1}), list("aabbc")
    assert NaiveBayes(numeric="gaussian").fit(X, y).predict(X).tolist() == y
    with pytest.raises(EvidenceError, match='"x", row 0: inf is too large'):
        NaiveBayes(numeric="gaussian").fit(X.replace(0.5, np.inf), y)


@pytest.mark.parametrize(
    "model", [NaiveBayes(), NaiveBayes(numeric="gaussian"), SPODE(), TAN(), KDB()], ids=repr
)
def test_an_explanations_parts_sum_to_the_log_odds(model):
    X, y = mixed()
    y = y.mask(X["age"] > 75, "old")
    rows = with_gaps(X[:6])
    for i, logs in enumerate(model.fit(X, y).predict_log_proba(rows)):
        parts = model.explain(rows.iloc[i])
        assert list(parts.index) == ["prior", *X]
        assert parts.sum() == pytest.approx(np.diff(np.sort(logs))[-1])
        assert (parts[1:][rows.iloc[i].isna()] == 0).all()


def test_naive_bayes_is_explained_by_its_likelihood_ratios():
    model = NaiveBayes().fit(pd.DataFrame({"f": list("aaab")}), list("xxxy"))
    for row in {"f": "a"}, ["a"], pd.DataFrame({"f": ["a"]}):
        parts = model.explain(row)
        assert parts.to_dict() == pytest.approx({"prior": np.log(2), "f": np.log(0.8 * 3)})
        assert parts.name == 'log odds of "x" against "y"'


def test_explain_needs_one_row_and_two_classes():
    X, y = chained()
    with pytest.raises(EvidenceError, match="one row, not 2"):
        TAN().fit(X, y).explain(X[:2])
    with pytest.raises(ModelError, match="single class"):
        TAN().fit(X, ["x"] * len(X)).explain(X[:1])


def test_changing_the_network_leaves_the_classifier_alone():
    X, y = chained()
    model, rows = TAN().fit(X, y), with_gaps(X[:10])
    before = model.predict_proba(rows)
    model.network_.set_table("Y", [1, 0, 0])
    np.testing.assert_array_equal(model.predict_proba(rows), before)
