from collections import Counter
from itertools import combinations
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import BayesianRidge

from bayesnet import BayesianNetwork, EvidenceError, causal
from bayesnet.causal.regression import _by_splines, _penalised
from tests.causal.worlds import D, exact_rows, marked, random_world, rows_of
from tests.shared import SHARED, needs_shared

arcs = BayesianNetwork.from_arcs
BACK_DOOR = [("Z", "X"), ("Z", "Y"), ("X", "Y")]
FRONT_DOOR = [("H", "X"), ("H", "Y"), ("X", "M"), ("M", "Y")]
NAPKIN = [("W", "Z"), ("Z", "X"), ("X", "Y"), ("H0", "W"), ("H0", "X"), ("H1", "W"), ("H1", "Y")]


def confounded(seed, rows=400):
    """The effect of X on Y is 2."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=rows)
    x = (rng.random(rows) < expit(z)).astype(int)
    return pd.DataFrame({"Z": z, "X": x, "Y": 2 * x + x * z + z**2 + rng.normal(size=rows)})


def mediated(seed, rows=400):
    """The effect of X on Y is 1.5."""
    rng = np.random.default_rng(seed)
    hidden = rng.normal(size=rows)
    x = (rng.random(rows) < expit(hidden)).astype(int)
    m = 0.75 * x + rng.normal(size=rows)
    return pd.DataFrame({"X": x, "M": m, "Y": 2 * m + 2 * hidden + rng.normal(size=rows)})


def with_tables(pairs, seed):
    rng, graph, net = np.random.default_rng(seed), nx.DiGraph(pairs), BayesianNetwork()
    for name in nx.topological_sort(graph):
        chances = rng.uniform(0.1, 0.9, [2] * graph.in_degree(name))
        table = np.stack([1 - chances, chances], axis=-1)
        net.add(name, states=[0, 1], parents=list(graph.pred[name]), table=table)
    return net


def true_effect(net, cause, outcome):
    return np.diff(net.ask(f"P({outcome}=1 | do({cause}))").values.ravel()).item()


def test_what_is_identified_is_the_true_effect_and_the_bounds_hold_it():
    methods = Counter()
    for seed in range(60):
        world = random_world(seed, hidden=2 + seed % 2)
        net, rows = marked(world), exact_rows(world)
        cause = f"V{seed % 3}"
        found = causal.effect(net, rows, f"{cause}=1", "V4=1", weights="n")
        truth = true_effect(world, cause, "V4")
        assert found.bounds[0] - 1e-6 <= truth <= found.bounds[1] + 1e-6
        if found.identified:
            assert found.difference == pytest.approx(truth, abs=1e-6), (seed, found)
            assert found.treated == pytest.approx(world.ask(f"P(V4=1 | do({cause}=1))"), abs=1e-6)
        methods[found.method[:10]] += 1
    assert methods.keys() >= {"by adjustm", "by the fro", "by the gen", "not identi", "no path of"}


def test_the_napkin_needs_the_general_algorithm():
    world = with_tables(NAPKIN, 1)
    found = causal.effect(arcs(NAPKIN), exact_rows(world), "X=1", "Y", weights="n")
    assert "Tian" in found.method
    assert found.difference == pytest.approx(true_effect(world, "X", "Y"), abs=1e-6)


def test_the_front_door():
    world = BayesianNetwork().add("H", states=[0, 1], table=[0.5, 0.5])
    world.add("X", states=[0, 1], parents=["H"], table=[[0.8, 0.2], [0.2, 0.8]])
    world.add("M", states=[0, 1], parents=["X"], table=[[0.9, 0.1], [0.1, 0.9]])
    table = [[[0.9, 0.1], [0.5, 0.5]], [[0.6, 0.4], [0.1, 0.9]]]
    world.add("Y", states=[0, 1], parents=["M", "H"], table=table)
    found = causal.effect(marked(world), exact_rows(world), "X=1", "Y=1", weights="n")
    assert (found.treated, found.method) == (pytest.approx(0.615), "by the front door, M")
    assert marked(world).do({"X": 1}).query("Y")["1"] == pytest.approx(0.615)


def test_a_hidden_confounder_leaves_bounds_one_apart():
    found = causal.effect(arcs([("U", "A"), ("U", "B"), ("A", "B")]), D, "A=1", "B=1")
    assert not found.identified and found.difference is None and "hidden U" in str(found)
    assert found.bounds == pytest.approx((-0.2, 0.8))


def test_an_instrument_gives_the_bounds_of_the_vitamin_a_trial():
    counts = {(0, 0, 0): 74, (0, 0, 1): 11514, (1, 0, 0): 34, (1, 0, 1): 2385}
    rows = rows_of(counts | {(1, 1, 0): 12, (1, 1, 1): 9663}, ["Z", "X", "Y"])
    net = arcs([("Z", "X"), ("X", "Y"), ("U", "X"), ("U", "Y")])
    found = causal.effect(net, rows, "X=1", "Y=1")
    assert found.bounds == pytest.approx((-0.1946, 0.0054), abs=5e-5)


@needs_shared
def test_quitting_smoking_adds_the_textbook_weight():
    rows = pd.read_csv(SHARED / "data" / "nhefs.csv")
    pairs = [(z, end) for z in rows.loc[:, "sex":"wt71"] for end in ("qsmk", "wt82_71")]
    found = causal.effect(arcs([*pairs, ("qsmk", "wt82_71")]), rows, "qsmk=1", "wt82_71")
    assert 3.4 <= found.difference <= 3.5
    low, high = found.interval  # the textbook's two methods give 2.4 to 4.5, and 2.6 to 4.5
    assert 2.4 <= low <= 2.6 and high == pytest.approx(4.5, abs=0.1)
    plain = causal.effect(arcs([("qsmk", "wt82_71")]), rows, "qsmk=1", "wt82_71")
    assert plain.difference == pytest.approx(2.54, abs=0.005)


@pytest.mark.parametrize(
    ("pairs", "draw", "truth"), [(BACK_DOOR, confounded, 2), (FRONT_DOOR, mediated, 1.5)]
)
def test_the_interval_covers_the_truth(pairs, draw, truth):
    intervals = [causal.effect(arcs(pairs), draw(s), "X=1", "Y").interval for s in range(30)]
    assert np.mean([low <= truth <= high for low, high in intervals]) >= 0.9
    assert np.ptp(intervals, axis=1).mean() < 1.2


def test_the_order_of_the_rows_does_not_matter_and_counts_are_rows():
    rows = confounded(0)
    doubled = causal.effect(arcs(BACK_DOOR), pd.concat([rows, rows[::-1]]), "X=1", "Y")
    counted = causal.effect(arcs(BACK_DOOR), rows.assign(n=2), "X=1", "Y", weights="n")
    assert counted.interval == pytest.approx(doubled.interval, abs=0.005)


def test_the_report_says_what_became_of_empty_cells():
    rows = confounded(0)
    rows.loc[:9, "Z"], rows.loc[10:29, "Y"] = np.nan, np.nan
    report = str(causal.effect(arcs(BACK_DOOR), rows, "X=1", "Y"))
    assert "from 390 rows, leaving out 10 with an empty cell in Z" in report
    assert "the outcome is empty in 20" in report


@pytest.mark.parametrize(("share", "identified"), [(0.05, True), (0.5, False)])
def test_groups_that_do_not_overlap(share, identified):
    rows = confounded(0, 2000)
    rows["Z"] = np.where(rows.index < share * 2000, "north", "south")
    rows.loc[rows.Z == "north", "X"] = 1
    found = causal.effect(arcs(BACK_DOOR), rows, "X=1", "Y")
    assert found.identified == identified
    assert "with Z=north: hardly any has X=0" in str(found)


def test_a_treatment_of_three_states_needs_one_to_compare_with():
    rows = pd.DataFrame({"X": list("abc") * 4, "Y": [1, 3, 7] * 4})
    with pytest.raises(EvidenceError, match=r"several other states: b, c.*against"):
        causal.effect(arcs([("X", "Y")]), rows, "X=a", "Y")
    assert causal.effect(arcs([("X", "Y")]), rows, "X=c", "Y", "b").difference == pytest.approx(4)


def test_adjustment_sets_are_the_minimal_subsets_that_give_the_true_effect():
    sizes = Counter()
    for seed in range(40):
        world = random_world(seed, visible=7, hidden=1, density=0.4)
        truth, others = world.ask("P(V6 | do(V4))").values, ["V0", "V1", "V2", "V3", "V5"]
        minimal = []
        for subset in (c for size in range(6) for c in combinations(others, size)):
            joint = world.query(["V4", "V6", *subset]).values.reshape(2, 2, -1)
            adjusted = joint / joint.sum(axis=1, keepdims=True) @ joint.sum(axis=(0, 1))
            if abs(adjusted - truth).max() < 1e-12 and not any({*m} < {*subset} for m in minimal):
                minimal.append(subset)
        assert sorted(causal.adjustment_sets(marked(world), "V4", "V6")) == sorted(minimal)
        sizes[len(minimal)] += 1
    assert sizes.keys() >= {0, 1, 2}


def test_check_keeps_a_true_graph_and_rejects_a_false_one():
    def chain(seed):
        rng = np.random.default_rng(seed)
        a = rng.normal(size=300)
        b = a + rng.normal(size=300) / 2
        return pd.DataFrame({"A": a, "B": b, "C": rng.random(300) < expit(2 * b)})

    true, false = arcs([("A", "B"), ("B", "C")]), arcs([("B", "A"), ("A", "C")])
    assert sum(causal.check(true, chain(seed)).rejected.any() for seed in range(30)) <= 2
    assert causal.check(false, chain(0)).iloc[0].tolist()[:3] == ["B", "C", ("A",)]
    assert causal.check(false, chain(0)).rejected.all()


def test_check_skips_what_only_a_hidden_variable_separates():
    assert causal.check(arcs([("U", "A"), ("U", "B")]), D).empty
    assert causal.check(arcs([], ["A", "B"]), D).rejected.tolist() == [True]


def test_a_network_of_formulas_gives_its_arcs_to_its_own_sample():
    net = BayesianNetwork().add("Z", formula="normal(0, 1)")
    net.add("X", formula="bernoulli(0.8 if Z > 0 else 0.2)")
    net.add("Y", formula="normal(Z + (2 if X == yes else 0), 1)")
    low, high = causal.effect(net, net.sample(1000, seed=0), "X=yes", "Y", level=0.99).interval
    assert 1.6 < low < 2 < high < 2.4


@pytest.mark.parametrize("is_chance", [False, True])
def test_a_row_is_predicted_as_it_is_from_the_others_alone(is_chance):
    rng, ones = np.random.default_rng(0), np.ones(200)
    design = np.column_stack([ones, rng.normal(size=(200, 3))])
    values = design @ [0, 1, -2, 0.5] + rng.logistic(size=200)
    values = values > 0 if is_chance else values
    given = design, np.array([0, 1, 1, 1]), values, SimpleNamespace(weights=ones, squares=ones)
    found = _by_splines(*given, ones > 0)[0]
    apart = [_by_splines(*given, np.arange(200) != row)[0, row] for row in range(10)]
    assert found[:10] == pytest.approx(apart, abs=2e-3)


def test_the_penalty_is_that_of_bayesian_ridge_regression():
    rng, ones = np.random.default_rng(0), np.ones(300)
    columns = rng.normal(size=(300, 20))
    values = columns @ rng.normal(0, 0.1, 20) + rng.normal(size=300)
    found, _ = _penalised(np.column_stack([ones, columns]), np.arange(21).clip(0, 1), values, ones)
    assert found[1:] == pytest.approx(BayesianRidge().fit(columns, values).coef_, abs=5e-4)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_units_do_not_matter(unit):
    rows = confounded(0)
    plain = causal.effect(arcs(BACK_DOOR), rows, "X=1", "Y")
    scaled = causal.effect(arcs(BACK_DOOR), rows * [unit, 1, unit], "X=1", "Y")
    assert np.divide(scaled.interval, unit) == pytest.approx(plain.interval, rel=1e-4)


def test_a_skewed_confounder_is_adjusted_for():
    rows = confounded(0, 2000).eval("Y = 2 * X + Z + sin(1000 * Z)")
    found = causal.effect(arcs(BACK_DOOR), rows.assign(Z=np.exp(3 * rows.Z)), "X=1", "Y")
    assert found.difference == pytest.approx(2, abs=0.15)


def test_two_doses_among_many_are_compared_as_named():
    rows = pd.DataFrame({"X": np.arange(900) % 30}).eval("Y = X ** 2")
    assert causal.effect(arcs([("X", "Y")]), rows, "X=5", "Y", 3).difference == pytest.approx(16)


def test_adjustment_sets_show_themselves_and_are_false_if_there_is_none():
    sets = causal.adjustment_sets(arcs(BACK_DOOR), "X", "Y")
    assert sets and repr(sets) == "[('Z',)]" and list(sets) == [("Z",)]
    assert not causal.adjustment_sets(arcs(BACK_DOOR), "Y", "X")


def test_check_sees_a_curved_dependence_on_a_skewed_column():
    rng = np.random.default_rng(0)
    a = rng.normal(size=600)
    b = a + rng.normal(size=600) / 2
    rows = pd.DataFrame({"A": np.exp(a), "B": np.exp(b), "C": rng.random(600) < expit(b + a**2)})
    assert causal.check(arcs([("A", "B"), ("B", "C")]), rows).rejected.all()
