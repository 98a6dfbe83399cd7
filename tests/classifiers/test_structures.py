"""Each classifier's structure and tables, against its definition."""

import math
from itertools import combinations, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score
from sklearn.naive_bayes import CategoricalNB
from sklearn.preprocessing import OrdinalEncoder

from bayesnet import ModelError, TooLargeError
from bayesnet.classifiers import AODE, KDB, SPODE, TAN, NaiveBayes
from tests.classifiers.samples import chained


def feature_arcs(model):
    return {arc for arc in model.network_.graph.edges if "Y" not in arc}


@pytest.mark.parametrize("alpha", [0.1, 1, 4])
def test_naive_bayes_equals_scikit_learns(alpha):
    X, y = chained()
    prior = (y.value_counts().sort_index() + alpha) / (len(y) + 3 * alpha)
    codes = OrdinalEncoder().fit_transform(X)
    peer = CategoricalNB(alpha=alpha, class_prior=prior.to_numpy()).fit(codes, y)
    ours = NaiveBayes(alpha=alpha).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), peer.predict_proba(codes), atol=1e-12)


@pytest.mark.parametrize("parent", ["f2", 2])
def test_a_super_parent_is_given_by_name_or_position(parent):
    model = SPODE(parent).fit(*chained())
    assert model.parent_ == "f2"
    assert feature_arcs(model) == {("f2", f"f{i}") for i in (0, 1, 3, 4)}


@pytest.mark.parametrize("seed", range(3))
def test_the_chosen_super_parent_is_that_of_refitting_without_each_row(seed):
    X, y = chained(24, 3, seed)

    def loss(parent):
        models = (SPODE(parent).fit(X.drop(i), y.drop(i)) for i in X.index)
        return -sum(
            model.predict_log_proba(X[i : i + 1])[0, "xyz".index(y[i])]
            for i, model in enumerate(models)
        )

    assert SPODE().fit(X, y).parent_ == min(X, key=loss)


@pytest.mark.parametrize("root", [None, "f3"])
def test_tan_is_the_heaviest_tree_over_the_features_alone(root):
    X, y = chained(150, 7)
    graph = nx.Graph()
    for a, b in combinations(X, 2):
        nats = sum(len(part) * mutual_info_score(part[a], part[b]) for _, part in X.groupby(y))
        graph.add_edge(a, b, weight=nats)
    model = TAN(root).fit(X, y)
    assert feature_arcs(model) == set(nx.bfs_edges(nx.maximum_spanning_tree(graph), root or "f0"))
    assert all("Y" in model.network_.parents(column) for column in X)


def test_tans_tables_are_those_of_fitting_its_network():
    X, y = chained()
    network = TAN(alpha=0.5).fit(X, y).network_
    refitted = network.copy().fit(X.join(y), prior="uniform", strength=0.5)
    for name in network.variables:
        np.testing.assert_allclose(network.table(name).values, refitted.table(name).values)


def aode_by_the_book(X, y, row, min_count):
    def spode(i, own):
        both = own & (X[i] == row[i])
        rest = (((both & (X[j] == row[j])).sum() + 1) / (both.sum() + 3) for j in X if j != i)
        return (both.sum() + 1) / (len(y) + 9) * math.prod(rest)

    parents = [i for i in X if (X[i] == row[i]).sum() >= min_count]
    return np.array([sum(spode(i, y == c) for i in parents) for c in "xyz"])


@pytest.mark.parametrize("min_count", [0, 18])
def test_aode_follows_the_books_formulas(min_count):
    X, y = chained(60, 4)
    scores = np.array([aode_by_the_book(X, y, X.loc[i], min_count) for i in range(6)])
    found = AODE(min_count=min_count).fit(X, y).predict_proba(X[:6])
    np.testing.assert_allclose(found, scores / scores.sum(axis=1, keepdims=True))


def test_aode_sums_empty_cells_out_of_the_average():
    X, y = chained(60, 3)
    rows = [{"f0": a, "f1": "b", "f2": c} for a, c in product("abc", repeat=2)]
    scores = sum(aode_by_the_book(X, y, row, 0) for row in rows)
    found = AODE().fit(X, y).predict_proba(pd.DataFrame({"f0": [None], "f1": "b", "f2": None}))
    np.testing.assert_allclose(found[0], scores / scores.sum())


def test_aode_without_a_frequent_value_is_naive_bayes():
    X, y = chained()
    found = AODE(min_count=1000).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(found, NaiveBayes().fit(X, y).predict_proba(X))


def test_aode_is_the_average_of_its_networks():
    X, y = chained()
    model, row = AODE().fit(X, y), X.loc[0].to_dict()
    joint = sum(n.query("Y", row).values * math.exp(n.log_evidence(row)) for n in model.networks_)
    np.testing.assert_allclose(model.predict_proba(X[:1])[0], joint / joint.sum())
    assert not hasattr(model, "explain")
    assert not hasattr(model, "network_")


def test_aode_refuses_more_pairs_than_fit_in_memory():
    X = pd.DataFrame({i: pd.Categorical([0, 1], range(900)) for i in range(12)})
    with pytest.raises(TooLargeError, match="Use NaiveBayes or KDB"):
        AODE().fit(X, ["a", "b"])


def test_kdb_learns_what_no_pair_of_features_shows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(2, size=(2000, 4)))
    y = (X.sum(axis=1) % 2).rename("Y")
    model = KDB().fit(X, y)
    assert (model.k_, model.score(X, y)) == (3, 1)
    limited = KDB(k=2).fit(X, y)
    assert limited.k_ <= 2
    assert limited.score(X, y) < 0.6


def test_a_feature_that_kdb_drops_stays_unconnected():
    X, y = chained(500, 3)
    X["noise"] = np.random.default_rng(5).integers(15, size=len(y))
    network = KDB().fit(X, y).network_
    assert network.graph.degree("noise") == 0
    shares = (X["noise"].value_counts().sort_index() + 1) / (len(y) + 15)
    np.testing.assert_allclose(network.table("noise").values, shares)


@pytest.mark.parametrize("seed", range(4))
def test_kdb_never_drops_the_parent_of_a_feature_that_it_keeps(seed):
    X, y = chained(250, 12, seed)
    X = X.join(X.iloc[:, :4].add_prefix("copy of "))
    network = KDB().fit(X, y).network_
    assert all(network.graph.degree(c) == 0 or "Y" in network.parents(c) for c in X)


def test_kdb_smooths_a_row_toward_the_row_with_fewer_parents():
    X, y = chained(400, 2)
    network = KDB(smoothing=3).fit(X, y).network_
    ((parent, child),) = (arc for arc in network.graph.edges if "Y" not in arc)
    own = X[y == "x"]
    fewer = ((own[child] == "a").sum() + 1) / (len(own) + 3)
    cells = own[child][own[parent] == "b"]
    wanted = ((cells == "a").sum() + 3 * fewer) / (len(cells) + 3)
    assert network.table(child)["x", "b", "a"] == pytest.approx(wanted)


def test_kdbs_tables_are_bounded():
    rng = np.random.default_rng(0)
    base = rng.integers(60, size=4000)
    y = pd.Series(rng.integers(2, size=4000), name="Y")
    X = pd.DataFrame({i: pd.Categorical((base + i * y) % 60) for i in range(7)})
    model = KDB().fit(X, y)
    assert model.k_ == 1
    assert max(model.network_.table(str(c)).values.size for c in X) <= 2**18


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (NaiveBayes(alpha=-1), "alpha is a finite number, 0 or more"),
        (NaiveBayes(numeric="normal"), '"bins" or "gaussian"'),
        (NaiveBayes(numeric_columns=["f9"]), 'numeric_columns: X has no column "f9"'),
        (SPODE("F1"), 'Did you mean "f1"'),
        (TAN("Y"), 'root: X has no column "Y"'),
        (AODE(min_count="3"), "min_count is a finite number"),
        (KDB(k=6), "from 0 to 5"),
        (KDB(smoothing=0), "above 0"),
    ],
)
def test_a_bad_parameter_is_named(model, message):
    with pytest.raises(ModelError, match=message):
        model.fit(*chained())
