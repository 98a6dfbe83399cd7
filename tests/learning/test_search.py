"""The native parts of the search, against NumPy and against their definitions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from _bayesnet_native import (
    CodedRows,
    Families,
    GapSampler,
    OrderSearch,
    count_side_by_side,
)
from sklearn.metrics import mutual_info_score

import bayesnet
from bayesnet.data.counting import count
from bayesnet.learning.search.binned import Binned
from bayesnet.learning.search.constraints import read_constraints
from bayesnet.learning.search.objective import Objective, Sample
from bayesnet.learning.siblings import Siblings
from tests.shared import SHARED, needs_shared


def order_search(sample, objective, order):
    return OrderSearch(Binned(sample, ()).families(replace(objective, sample=sample)), order)


def related_rows(sizes, rows, rng, weights=(1,)):
    codes = np.array([rng.integers(size, size=rows) for size in sizes], np.int16)
    for line in range(1, len(sizes)):
        follows = codes[rng.integers(line, size=2)].max(axis=0) % sizes[line]
        codes[line] = np.where(rng.random(rows) < 0.6, follows, codes[line])
    return Sample(codes, rng.choice(weights, rows).astype(float), sizes)


def objective_for(sample, score="bic", required=()):
    names = [str(each) for each in range(len(sample.sizes))]
    return Objective(sample, read_constraints(names, required, (), None, None), score)


def family_score(sample, objective, child, parents):
    lines = [*parents, child]
    table = count(sample.codes[lines], [sample.sizes[line] for line in lines], sample.weights)
    return objective.criterion.of_family(table)


@pytest.mark.parametrize("score", ["bic", "bdeu"])
@pytest.mark.parametrize(
    ("sizes", "rows", "weights"),
    [
        ([2, 1, 3, 200, 2, 7], 3000, [1]),
        ([2, 2, 3, 1, 2], 70_000, [1]),
        ([3] * 20, 300, [1, 2, 100, 255, 256, 0.25, 1e6]),
    ],
    ids=["odd sizes", "counts past 16 bits", "weights of every kind"],
)
def test_each_family_scores_as_its_table_of_counts_does(score, sizes, rows, weights):
    sample = related_rows(sizes, rows, np.random.default_rng(0), weights)
    objective = objective_for(sample, score)
    for seen in sample, sample.merged():
        search = order_search(seen, objective, list(range(len(sizes))))
        graph = search.parents()
        assert any(graph)
        expected = [family_score(sample, objective, *family) for family in enumerate(graph)]
        assert search.family_scores == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_a_family_is_grown_by_the_best_addition_and_then_shrunk(seed):
    rng = np.random.default_rng(seed)
    sample, order = related_rows([2, 3] * 5, 800, rng), rng.permutation(10).tolist()
    objective = objective_for(sample, "aic")

    def climbed(child, parents, changes):
        options = [parents, *(parents ^ {each} for each in changes(parents))]
        best = max(options, key=lambda option: family_score(sample, objective, child, option))
        return parents if best == parents else climbed(child, best, changes)

    for child, parents in enumerate(order_search(sample, objective, order).parents()):
        grown = climbed(child, set(), set(order[: order.index(child)]).difference)
        assert set(parents) == climbed(child, grown, set)


@pytest.mark.parametrize("seed", range(5))
def test_a_variable_moves_to_the_best_place_that_its_required_arcs_allow(seed):
    rng = np.random.default_rng(seed)
    sample = related_rows([2, 3] * 5, 500, rng)
    objective = objective_for(sample, required=[("7", "2")])
    search = order_search(
        sample, objective, objective.constraints.sorted(rng.permutation(10).tolist())
    )
    for variable in range(10):
        rest = [each for each in search.order if each != variable]
        orders = [[*rest[:place], variable, *rest[place:]] for place in range(10)]
        best = max(
            order_search(sample, objective, order).family_scores.sum()
            for order in orders
            if order.index(7) < order.index(2)
        )
        before = search.family_scores.sum()
        assert before + search.move([variable], [rng.random()], np.inf) == pytest.approx(best)
        assert search.family_scores.sum() == pytest.approx(best)


def test_turning_arcs_reports_its_gain_and_keeps_required_arcs():
    rng = np.random.default_rng(0)
    sample = related_rows([2, 3] * 6, 500, rng)
    objective = objective_for(sample, required=[("7", "2")])
    search = order_search(sample, objective, objective.constraints.sorted(range(11, -1, -1)))
    gains = []
    for allowance in 0, 1e9, 5, 0:
        before = search.family_scores.sum()
        gains.append(search.turn(rng.permutation(12), np.full(12, allowance)))
        afresh = order_search(sample, objective, search.order)
        assert afresh.family_scores.sum() == pytest.approx(before + gains[-1])
        assert 7 in search.parents()[2]
        assert search.order.index(7) < search.order.index(2)
    assert gains[0] > 0 > gains[1]


@needs_shared
@pytest.mark.parametrize("name", ["hepar2", "win95pts"])
def test_shuffled_columns_score_no_worse_than_the_true_arcs(name):
    truth = bayesnet.load(SHARED / f"networks/{name}.bif.gz")
    rows = truth.sample(5000, seed=0).sample(frac=1, axis=1, random_state=0)
    assert bayesnet.learn(rows).score(rows) >= truth.score(rows)


def test_required_parents_may_make_a_table_too_large_to_count():
    sample = related_rows([50] * 4 + [2], 200, np.random.default_rng(0))
    objective = objective_for(sample, required=[(parent, "3") for parent in "012"])
    assert order_search(sample, objective, list(range(5))).parents()[3] == (0, 1, 2)


def test_information_is_measured_on_the_rows_that_show_the_family():
    rng = np.random.default_rng(0)
    sample = related_rows([2, 3, 4, 2], 500, rng)
    codes = sample.codes
    codes[rng.random(codes.shape) < 0.2] = -1
    others = Siblings(np.array(sample.sizes), [2, 3], [0, 1])
    counts = others.count(codes, sample.weights)
    gains, rows = others.information(counts), others.by_child(counts).sum(axis=(0, 1))
    for other, gain, weight in zip([2, 3], gains, rows, strict=True):
        known = codes[:, codes[[0, 1, other]].min(axis=0) >= 0]
        strata = [known[:, known[0] == state] for state in range(2)]
        assert weight == known.shape[1]
        assert gain == pytest.approx(
            sum(mutual_info_score(*s[[1, other]]) * len(s.T) for s in strata)
        )


def test_gaps_are_drawn_given_both_parents_and_children():
    rng = np.random.default_rng(0)
    codes = (rng.random((3, 20_000)) < 0.2).cumsum(axis=0) % 2  # a chain, with flips of 0.2
    empty = np.zeros(codes.shape, bool)
    empty[1, :8000] = True
    rows = CodedRows(np.where(empty, 0, codes), np.ones(20_000), [2] * 3)
    sampler = GapSampler(rows, empty, [[0, 1], [1, 2]])
    for _ in range(20):
        drawn = sampler.sweep(rng.random(8000))
    assert (drawn[~empty] == codes[~empty]).all()
    first, middle, last = drawn[:, :8000]
    assert (middle == first)[first == last].mean() == pytest.approx(0.64 / 0.68, abs=0.015)


def two_rows(codes=((0, 1), (1, 0)), weights=(1, 1), sizes=(2, 2)):
    return CodedRows(np.array(codes), weights, sizes)


def families(rows=None, demands=((0, 0), (0, 0)), most_entries=100):
    return Families(rows or two_rows(), 1, 0, demands, 2, most_entries, 1e-5, ())


def sampler(empty=((1, 0), (0, 0)), members=(0, 1)):
    return GapSampler(two_rows(), empty, [members])


@pytest.mark.parametrize(
    "call",
    [
        lambda: two_rows(codes=[[0, 2], [0, 0]]),
        lambda: two_rows(codes=[[0, -2], [0, 0]]),
        lambda: two_rows(codes=[[0, 1]]),
        lambda: two_rows(weights=[1, np.nan]),
        lambda: two_rows(sizes=[2, 0]),
        lambda: families(two_rows(codes=[[0, -1], [0, 0]])),
        lambda: families(demands=[[0]]),
        lambda: families(demands=np.eye(2)),
        lambda: families(most_entries=2**20),
        lambda: OrderSearch(families(), [0, 0]),
        lambda: OrderSearch(families(), [0, 1]).move([2], [0.5], 1),
        lambda: OrderSearch(families(), [0, 1]).move([1], [], 1),
        lambda: count_side_by_side([[0, 1]], [2], [0, 3], 3, [1, 1]),
        lambda: sampler(empty=[[1, 0]]),
        lambda: sampler(members=[0, 5]),
        lambda: sampler().sweep(np.zeros(2)),
    ],
)
def test_the_boundary_refuses_what_is_out_of_range(call):
    with pytest.raises(ValueError, match=r"range|shape|length|own parent|once"):
        call()


@needs_shared
def test_columns_that_determine_each_other_do_not_trap_the_search():
    frame = pd.read_csv(SHARED / "data/mushroom.csv").fillna("?").astype("category")
    scores = [bayesnet.learn(frame, seed=seed).score(frame) for seed in range(8)]
    assert np.mean(scores) > -92_370  # sliding only a short way averages -92,550
