"""How far data supports a network: the G-test, the consensus of resamples, cross-validation."""

import math
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2, chi2_contingency, fisher_exact

import bayesnet
from bayesnet import BayesianNetwork, BayesNetWarning, EvidenceError, ModelError
from bayesnet.learning import dependence
from bayesnet.learning.resampling import Votes
from bayesnet.learning.search.constraints import read_constraints
from bayesnet.model.graphs import arcs_of
from bayesnet.structure import compare, consensus, cross_validate, independence_test
from tests.learning.graphs import D, equivalent, lawn, skeleton

RANDOM = pd.DataFrame(np.random.default_rng(0).integers([3, 4, 2, 3], size=(400, 4))).rename(
    columns=dict(enumerate("XYZW"))
)


def test_the_g_test_of_two_columns():
    found = independence_test(D, "A", "B")
    assert (found.statistic, found.df) == (pytest.approx(38.548951), 1)
    assert found.p_value == pytest.approx(chi2.sf(38.548951, 1), rel=1e-5)


def test_the_g_test_sums_over_the_strata_and_counts_only_the_states_that_each_has():
    frame = RANDOM[(RANDOM.Z == 0) | (RANDOM.Y > 1)]
    strata = [
        chi2_contingency(pd.crosstab(rows.X, rows.Y), correction=False, lambda_="log-likelihood")
        for _, rows in frame.groupby(["Z", "W"])
    ]
    found = independence_test(frame, "X", "Y", ["Z", "W"])
    assert found.statistic == pytest.approx(sum(each.statistic for each in strata))
    assert found.df == sum(each.dof for each in strata) == 24


@pytest.mark.parametrize("given", [[], ["Z"], ["Z", "W"]])
def test_the_g_test_is_pgmpys(given):
    peer = pytest.importorskip("pgmpy.ci_tests").GSq(RANDOM)
    statistic, p_value = peer.run_test("X", "Y", given)[:2]
    found = independence_test(RANDOM, "X", "Y", given)
    assert found.statistic == pytest.approx(statistic)
    if len(given) < 2:  # with both, the cells are too thin for the chi-squared distribution
        assert found.p_value == pytest.approx(p_value)


def test_thin_cells_get_the_exact_test():
    frame = pd.DataFrame({"A": [0, 0, 1, 1], "B": [0, 1, 0, 1], "n": [4, 1, 1, 4]})
    found = independence_test(frame, "A", "B", weights="n")
    assert found.p_value == pytest.approx(fisher_exact([[4, 1], [1, 4]]).pvalue, abs=0.03)
    assert found == independence_test(frame.loc[frame.index.repeat(frame["n"])][::-1], "A", "B")


@pytest.mark.parametrize("weighted", [False, True])
def test_a_coin_is_rejected_one_time_in_twenty(weighted, monkeypatch):
    monkeypatch.setattr(dependence, "_SHUFFLES", 99)
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.integers([2, 6, 5, 4], size=(400, 4)), columns=list("YUVW"))
    weights = random.uniform(0.5, 2, 400) if weighted else None
    coins = (frame.assign(X=random.random(400) < 0.5) for _ in range(100))
    found = [independence_test(f, "X", "Y", list("UVW"), weights=weights).p_value for f in coins]
    assert np.mean(np.less_equal(found, 0.05)) <= 0.1
    assert np.mean(found) == pytest.approx(0.5, abs=0.08)
    assert independence_test(frame.assign(X=frame["Y"]), "X", "Y", list("UVW")).p_value < 1e-6


def test_a_measurement_is_tested_in_groups():
    found = independence_test(D.assign(C=np.arange(100) / 7), "A", "C")
    assert (found.df, found.p_value < 1e-6) == (4, True)


def test_the_g_test_skips_gaps_and_takes_weights_and_integer_names():
    expected = independence_test(D, "A", "B")
    gapped = pd.concat([D, pd.DataFrame({"A": [None] * 50, "B": 1})], ignore_index=True)
    for found in (
        independence_test(gapped, "A", "B"),
        independence_test(D.value_counts().reset_index(), "A", "B", weights="count"),
        independence_test(D.set_axis([0, 1], axis=1).assign(C="c"), 0, 1, "C"),
    ):
        assert (found.statistic, found.df) == (pytest.approx(expected.statistic), 1)


def test_a_bad_g_test_is_named():
    with pytest.raises(EvidenceError, match=r'no column "a". Did you mean "A"'):
        independence_test(D, "a", "B")
    with pytest.raises(EvidenceError, match="named twice"):
        independence_test(D, "A", "B", ["A"])
    names = [f"row {number}" for number in range(100)]
    for columns in ["A", "same"], ["A", "name"], ["A", "B", "name"]:
        with pytest.raises(EvidenceError, match="nothing to test"):
            independence_test(D.assign(same="c", name=names), *columns)


def test_the_consensus_is_the_true_class_fitted_to_all_the_rows():
    truth, frame = lawn()
    net = consensus(frame, resamples=10)
    assert compare(truth, net).distance == 0
    refitted = BayesianNetwork.from_arcs(net.graph.edges).fit(frame)
    assert net.table("Wet").values == pytest.approx(refitted.table("Wet").values)


def test_the_threshold_decides_a_weak_link_and_the_seed_the_result():
    frame = pd.DataFrame([(0, 0), (1, 1)] * 30 + [(0, 1), (1, 0)] * 20, columns=["A", "B"])
    assert len(consensus(frame, 0.2, 40).graph.edges) == 1
    assert not consensus(frame, 0.8, 40).graph.edges
    runs = [[len(consensus(frame, 1, 1, seed=s).graph.edges) for s in range(12)] for _ in "12"]
    assert runs[0] == runs[1]
    assert set(runs[0]) == {0, 1}


def test_the_consensus_keeps_the_options_of_learn():
    net = consensus(lawn()[1], resamples=5, tiers=[["Sun"], ["Summer"]], required=[("Sun", "Rain")])
    assert {("Sun", "Summer"), ("Sun", "Rain")} <= set(net.graph.edges)


def random_graph(rng, order, density):
    graph = [[] for _ in order]
    for parent, child in combinations(order, 2):
        graph[child] += [parent] * (rng.random() < density)
    return graph


@pytest.mark.parametrize("seed", range(30))
def test_graphs_that_agree_have_their_own_class_as_consensus(seed):
    rng = np.random.default_rng(seed)
    graph = random_graph(rng, rng.permutation(8).tolist(), 0.35)
    found, dropped = Votes([graph], read_constraints("abcdefgh", (), (), None, None)).consensus(1)
    assert equivalent(set(arcs_of(found)), set(arcs_of(graph)))
    assert not dropped


def test_the_children_of_a_hub_do_not_become_its_parents():
    star = [[], *[[0]] * 300]
    free = read_constraints([f"V{i}" for i in range(301)], (), (), None, None)
    assert max(map(len, Votes([star] * 20, free).consensus(0.5)[0])) == 1


@pytest.mark.parametrize("seed", range(20))
def test_graphs_that_disagree_give_one_without_cycles_that_has_every_common_link(seed):
    rng, most = np.random.default_rng(seed), [None, 2][seed % 2]
    graphs = [random_graph(rng, rng.permutation(6).tolist(), 0.5) for _ in range(5)]
    found, dropped = Votes(graphs, read_constraints("abcdef", (), (), None, most)).consensus(0.4)
    links = [link for graph in graphs for link in skeleton(arcs_of(graph))]
    assert skeleton(arcs_of(found) + dropped) == {link for link in links if links.count(link) >= 2}
    assert nx.is_directed_acyclic_graph(nx.DiGraph(arcs_of(found)))
    assert max(map(len, found)) <= 2 if most else not dropped


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"threshold": 50}, ModelError, "at most 1"),
        ({"resamples": 0}, ModelError, "1 or more"),
        ({"tier": []}, TypeError, 'Did you mean "tiers"'),
    ],
)
def test_bad_options_of_a_consensus_are_named(options, error, cause):
    with pytest.raises(error, match=cause):
        consensus(D, **options)


def test_leaving_one_row_out_has_a_closed_form():
    rows, net = D[::5], BayesianNetwork.from_arcs([("A", "B")])  # 8, 2, 2 and 8 of each
    table = cross_validate(rows, net, folds=20, target="B")
    usual, odd = 10 / 21 * 8 / 11, 10 / 21 * 2 / 11
    assert sorted(table.log_loss) == pytest.approx([-math.log(usual)] * 16 + [-math.log(odd)] * 4)
    assert table.accuracy.mean() == pytest.approx(0.8)
    assert not net.states("A")


def test_each_fold_learns_arcs_that_beat_none_and_near_the_truth():
    truth, frame = lawn()
    learned = cross_validate(frame)
    assert (list(learned), len(learned)) == (["log_loss"], 5)
    assert learned.log_loss.mean() == pytest.approx(-truth.log_likelihood(frame).mean(), abs=0.02)
    assert (learned.log_loss < cross_validate(frame, max_parents=0).log_loss - 0.3).all()
    assert cross_validate(frame, truth).log_loss.mean() < learned.log_loss.mean() + 0.01


@pytest.mark.parametrize("net", [None, BayesianNetwork.from_arcs([("A", "B"), ("A", "C")])])
def test_a_state_that_only_a_held_out_row_has_is_no_error(net):
    frame = D.assign(C=["rare"] + ["usual"] * 98 + [None])
    table = cross_validate(frame, net, target="C")
    assert np.isfinite(table.log_loss).all()
    assert sorted(table.accuracy)[1:] == [1] * 4


def test_cuts_are_chosen_without_the_held_out_rows():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"X": rng.random(300), "Noise": rng.random(300)})
    frame["Y"] = np.where(frame.X > 0.3, "high", "low")
    table = cross_validate(frame, target="Y", bins="auto")
    assert table.accuracy.mean() > 0.97


def test_a_weight_counts_as_that_many_rows_in_the_folds():
    net, counted = BayesianNetwork.from_arcs([("A", "B")]), D.value_counts().reset_index()
    weighted = cross_validate(counted, net, folds=100, weights="count")
    assert sorted(weighted.log_loss) == pytest.approx(sorted(cross_validate(D, net, 100).log_loss))


@pytest.mark.parametrize("folds", [1, 101, 2.5])
def test_the_folds_must_be_possible(folds):
    with pytest.raises(ModelError, match="from 2 to the 100 rows"):
        cross_validate(D, folds=folds)


def visits(runs=60, steps=8):
    """Long rows: Ill lingers from visit to visit, Cough shows it, and Old goes with Frail."""
    rng = np.random.default_rng(0)
    ill = (rng.random((runs, steps)) < 0.1).cumsum(axis=1) % 2
    old = np.repeat(rng.integers(2, size=runs), steps)
    columns = {"Ill": ill.ravel(), "Cough": ill.ravel() ^ (rng.random(ill.size) < 0.1)}
    rows = pd.DataFrame(columns | {"Old": old, "Frail": old})
    return rows.assign(Patient=rows.index // steps, Visit=rows.index % steps)


LONG = {"index": {"t": "Visit"}, "by": "Patient"}


def test_long_rows_are_held_out_run_by_run():
    rows = visits(runs=6).sample(frac=1, random_state=0)
    net = bayesnet.learn(visits(), **LONG)
    table = cross_validate(rows, net, 6, **LONG)
    expected = [
        -net.copy().fit(rows.drop(own.index), **LONG).log_likelihood(own, **LONG).sum() / 8
        for _, own in rows.groupby("Patient")
    ]
    assert sorted(table.log_loss) == pytest.approx(sorted(expected))
    assert cross_validate(visits(), target="Cough", **LONG).accuracy.mean() > 0.85
    with pytest.raises(EvidenceError, match="these rows are one run"):
        cross_validate(visits().drop(columns=["Patient", "Visit"]), index={"t": None})


def test_long_rows_are_resampled_for_the_arcs_outside_the_plate_too():
    table = bayesnet.arc_strength(visits(), 5, **LONG)
    sure = table[table.either_direction == 1]
    assert {("Ill[t-1]", "Ill"), ("Old", "Frail")} <= set(zip(sure.parent, sure.child, strict=True))
    assert not consensus(visits(), resamples=5, **LONG).independent("Old", "Frail")


def test_a_column_that_is_left_out_is_warned_of_once_and_stays_out_of_every_fold():
    with pytest.warns(BayesNetWarning, match="Leaving out Id") as caught:
        table = cross_validate(D.assign(Id=range(100)), tiers=iter([["Id", "A"], ["B"]]))
    assert len(caught) == 1
    pd.testing.assert_frame_equal(table, cross_validate(D, tiers=[["A"], ["B"]]))
