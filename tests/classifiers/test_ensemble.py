"""The ensemble: that its networks give its answers, and that it learns what counting cannot."""

import numpy as np
import pandas as pd
import pytest
from _bayesnet_native import grow_member, member_log_likelihoods, tune_member
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_predict

import bayesnet
from bayesnet import ModelError, TooLargeError
from bayesnet.classifiers import KDB, Ensemble
from tests.classifiers.samples import chained, mixed, with_gaps


def awkward(rows=400):
    """Mixed columns, with many categories, a constant, an empty column, and a name in the way."""
    X, y = mixed(rows)
    rng = np.random.default_rng(0)
    town = rng.integers(8, size=rows) + 4 * (y == "flu")
    return X.assign(
        town=[f"t{number}" for number in town],
        constant=0.5,
        empty=np.nan,
        **{"town group": rng.random(rows) < 0.5},
    ), y


def pooled(model, networks, rows):
    """The average as the manual gives it, by the general engine."""
    prior = np.log(networks[0].query("Y").values)
    logs = np.mean([np.log(network.predict_proba(rows, "Y")) for network in networks], axis=0)
    odds = np.exp(prior + (logs - prior) / model.temperature_)
    return odds / odds.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("make", [awkward, lambda: chained(features=12)])
@pytest.mark.parametrize("class_prior", [None, "uniform"])
def test_the_networks_give_the_predictions_whatever_is_empty(make, class_prior):
    X, y = make()
    model = Ensemble(5, class_prior=class_prior).fit(with_gaps(X, 0.1), y)
    rows = pd.concat([with_gaps(X[:15], share) for share in (0, 0.2, 0.6, 0.9)], ignore_index=True)
    np.testing.assert_allclose(model.predict_proba(rows), pooled(model, model.networks_, rows))


def test_saved_networks_give_them_too_also_on_the_cuts(tmp_path):
    X, y = awkward()
    model, loaded = Ensemble(2).fit(X, y), []
    for network in model.networks_:
        network.save(tmp_path / "member.yaml")
        loaded.append(bayesnet.load(tmp_path / "member.yaml"))
    fevers = [*loaded[0].bins("fever"), -np.inf, 1e300]
    rows = X[: len(fevers)].assign(fever=fevers)
    np.testing.assert_allclose(model.predict_proba(rows), pooled(model, loaded, rows))
    assert any("town group_" in network.variables for network in loaded)


def test_members_differ_in_bins_and_arcs_and_each_is_a_fair_classifier():
    X, y = mixed(600)
    networks = Ensemble(6).fit(X[:400], y[:400]).networks_
    assert len({network.bins("fever") for network in networks}) == 6
    assert len({frozenset(network.graph.edges) for network in networks}) == 6
    for network in networks:
        assert (network.predict(X[400:], "Y") == y[400:]).mean() > 0.85


def test_a_row_of_gaps_gets_the_prior():
    X, y = chained()
    found = Ensemble(3).fit(X, y).predict_proba(with_gaps(X[:1], 1))
    np.testing.assert_allclose(found[0], (y.value_counts().sort_index() + 1) / 303)


def test_explain_adds_the_columns_in_turn():
    X, y = mixed()
    model, row = Ensemble(4).fit(X, y), X[:1].assign(visits=None)
    parts = model.explain(row)
    winner = model.predict_proba(row).argmax()
    for known in range(len(X.columns) + 1):
        logs = model.predict_log_proba(row.assign(**dict.fromkeys(X.columns[known:])))[0]
        assert parts.iloc[: known + 1].sum() == pytest.approx(logs[winner] - logs[1 - winner])
    assert parts["visits"] == 0


def test_only_the_seed_changes_the_result():
    X, y = mixed()
    first = Ensemble(4).fit(X, y).predict_proba(X)
    np.testing.assert_array_equal(Ensemble(4, n_jobs=2).fit(X, y).predict_proba(X), first)
    np.testing.assert_allclose(Ensemble(4).fit(X[::-1], y[::-1]).predict_proba(X), first)
    for seed in 1, None, np.random.RandomState(1), np.random.default_rng(1):
        assert not np.allclose(Ensemble(4, seed).fit(X, y).predict_proba(X), first)


@pytest.mark.parametrize(("bits", "columns"), [(2, 30), (3, 15), (4, 8)])
def test_it_finds_features_that_only_matter_together(bits, columns):
    X = np.random.default_rng(bits).random((1200, columns)) < 0.5
    y = X[:, -bits:].sum(axis=1) % 2
    assert Ensemble().fit(X[:800], y[:800]).score(X[800:], y[800:]) > 0.98


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer])
def test_it_beats_one_network_on_numbers(load):
    X, y = load(return_X_y=True)
    ours, one = (
        cross_val_predict(m, X, y, cv=3, method="predict_proba") for m in (Ensemble(), KDB())
    )
    assert (ours.argmax(axis=1) == y).mean() > 0.95
    assert log_loss(y, ours) < log_loss(y, one)


def test_noise_gives_no_confidence():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2000, 8))).assign(
        code=pd.Categorical(rng.integers(150, size=2000))
    )
    y = rng.integers(2, size=2000)
    assert log_loss(y[1000:], Ensemble().fit(X[:1000], y[:1000]).predict_proba(X[1000:])) < 0.72


@pytest.mark.parametrize(
    "values", [[1e-310, 2e-310, 3e-310], [-1.7e308, 0.5, 1.7e308], 1 + np.arange(3) * 2.0**-52]
)
def test_numbers_of_any_size_are_told_apart(values):
    X, y = pd.DataFrame({"x": np.repeat(values, 20)}), np.repeat(list("abc"), 20)
    model = Ensemble(3).fit(X, y)
    assert model.score(X, y) == 1
    assert (model.networks_[0].predict(X, "class") == y).all()


def test_whole_numbers_are_cut_unless_floats_cannot_tell_them_apart():
    y = np.arange(60) % 3
    network = Ensemble(1).fit(pd.DataFrame({"few": 2 * y, "code": 2**60 + y}), y).networks_[0]
    assert (network.bins("few"), len(network.states("code"))) == ((1, 3), 3)


@pytest.mark.parametrize(
    "wrong", [{"n_members": 0}, {"n_members": 2.5}, {"n_jobs": 0}, {"random_state": "x"}]
)
def test_a_wrong_parameter_is_named(wrong):
    with pytest.raises(ModelError, match=next(iter(wrong))):
        Ensemble(**wrong).fit(*chained(30))


def test_too_many_members_are_refused():
    with pytest.raises(TooLargeError, match="fewer members"):
        Ensemble(10**9).fit(*chained(30))


def test_an_empty_parent_of_thousands_does_not_underflow():
    children, table = 3000, [[0.9, 0.6], [0.1, 0.4], [0.3, 0.5], [0.7, 0.5]]
    parents = np.full((children + 1, 5), -1)
    parents[1:, 0] = 0
    tables = np.full(children + 1, 2), parents, np.array([[0.5, 0.5]] * 2 + table * children)
    codes = np.array([[-1]] + [[0], [1]] * (children // 2), np.int32)
    by_parent = children / 2 * np.log(table).reshape(2, 2, 2).sum(axis=1)
    np.testing.assert_allclose(
        member_log_likelihoods(codes, *tables, 2)[0], np.logaddexp(*by_parent) - np.log(2)
    )


def test_a_row_is_scored_as_if_it_had_not_been_counted():
    rng = np.random.default_rng(0)
    codes, labels = rng.integers(3, size=(4, 3000), dtype=np.int32), rng.integers(2, size=3000)
    nowhere = np.zeros(3000, bool)  # so that both fits choose the same parents and smoothing

    def grow(weights):
        return grow_member(
            codes, np.full(4, 3), labels, weights, nowhere, classes=2, cell_limit=100, seed=0
        )

    counted, left_out = grow(np.ones(3000))
    without, _ = grow((np.arange(3000) > 0).astype(float))
    wanted = member_log_likelihoods(codes[:, :1], *without, 2)[0]
    np.testing.assert_allclose(left_out[0], wanted, atol=1e-4)
    assert not np.allclose(member_log_likelihoods(codes[:, :1], *counted, 2)[0], wanted, atol=0.01)


def test_tuning_keeps_the_scores_true_to_the_tables():
    codes = np.random.default_rng(0).integers(2, size=(3, 200), dtype=np.int32)
    labels, weights = (codes[0] & codes[1]).astype(np.int64), np.ones(200)
    parents = np.array([[-1] * 5, [0] + [-1] * 4, [1] + [-1] * 4])
    tables = np.full(3, 2), parents, np.full((10, 2), 0.5)
    scores = 0.5 * member_log_likelihoods(codes, *tables, 2)
    for _ in range(5):
        tune_member(codes, *tables, labels, weights, scores, 0.5)
    np.testing.assert_allclose(scores, 0.5 * member_log_likelihoods(codes, *tables, 2))
    assert (scores.argmax(axis=1) == labels).all()


@pytest.mark.parametrize(
    ("parents", "cells", "code"),
    [([-1, 0, 1], 10, 2), ([-1, 0, 1], 9, 0), ([1, -1, -1], 8, 0), ([-1, 0, 7], 10, 0)],
)
def test_the_native_module_checks_what_it_is_given(parents, cells, code):
    padded = np.full((3, 5), -1)
    padded[:, 0] = parents
    with pytest.raises(ValueError, match=r"wrong|range"):
        member_log_likelihoods(np.full((3, 1), code), np.full(3, 2), padded, np.ones((cells, 2)), 2)


def noisy_measurements(rows):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, rows)
    return pd.DataFrame(rng.normal(0.4 * y[:, None], size=(rows, 5))), y


def test_survey_weights_and_copies_do_not_make_it_too_sure():
    X, y = noisy_measurements(1300)
    rows, survey = np.arange(300), np.random.default_rng(0).lognormal(6, 0.5, 300)

    def loss(rows, weights=None):
        model = Ensemble(8).fit(X.iloc[rows], y[rows], weights)
        return log_loss(y[300:], model.predict_proba(X[300:]))

    plain, copied = loss(rows), loss(rows.repeat(3))
    assert copied == pytest.approx(loss(rows, np.full(300, 3)))
    assert copied < plain + 0.02
    assert loss(rows, survey) == pytest.approx(loss(rows, survey / survey.mean()), abs=0.03)


def test_weights_that_count_the_rows_of_each_combination_stay_counts():
    cells = pd.DataFrame(np.indices([2] * 8).reshape(8, -1).T)
    X, y = cells.iloc[:, 1:], cells[0]
    sure = y == X[1] ^ X[2]
    model = Ensemble().fit(X, y, np.where(sure, 990, 10))
    assert model.predict_proba(X[sure]).max(axis=1) == pytest.approx(0.99, abs=0.01)
