"""The paths through the kernels that small networks of few states never take."""

import math
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bayesnet
from tests.inference.oracle import Oracle, random_table


def uneven_oracle(seed, entries):
    """Long and short axes in any order, with a joint of at most so many entries."""
    random, families = np.random.default_rng(seed), {}
    for size in random.choice([2, 2, 3, 4, 5, 7, 11, 33, 70, 300], 12):
        if size <= entries:
            entries //= size
            parents = [
                str(name) for name in random.permutation(list(families))[: random.integers(4)]
            ]
            shape = [*(len(families[parent][0]) for parent in parents), size]
            states = [f"s{i}" for i in range(size)]
            families[f"V{len(families)}"] = states, parents, random_table(random, shape, 0.2)
    return Oracle(families), random


def check(oracle, random):
    net, evidence = oracle.network(), dict(list(oracle.possible_evidence(random).items())[:1])
    targets = oracle.some(random, 2, 1)
    assert_allclose(net.query(targets, evidence), oracle.posterior(targets, evidence), atol=1e-12)
    joint = oracle.joint(evidence)
    for name, found in net.marginals(evidence).items():
        marginal = np.einsum(joint, range(joint.ndim), [oracle.names.index(name)])
        assert_allclose(found, marginal / marginal.sum(), atol=1e-12)
        assert_allclose(net.query(name, evidence), found, atol=1e-12)
    assert net.mpe(evidence).log_joint == pytest.approx(math.log(joint.max()))
    frame = net.sample(3, seed=random)
    frame = frame.mask(random.random(frame.shape) < 0.6)
    expected = [oracle.log_evidence(row.dropna().to_dict()) for _, row in frame.iterrows()]
    assert_allclose(net.log_likelihood(frame), expected, atol=1e-10)


def test_axes_of_any_length(either_path):
    for seed in range(80):
        check(*uneven_oracle(seed, 200_000))


def test_a_grid_is_planned_near_its_treewidth():
    """Its elimination adds many edges, and repays restarts."""
    random, families = np.random.default_rng(0), {}
    for i, j in np.ndindex(9, 9):
        parents = [f"{a},{b}" for a, b in ((i - 1, j), (i, j - 1)) if min(a, b) >= 0]
        table = random_table(random, [3] * (len(parents) + 1))
        families[f"{i},{j}"] = ["a", "b", "c"], parents, table
    plan = Oracle(families).network().plan("8,8")
    assert plan.peak_bytes < 8 * 3**12  # its treewidth is 9
    assert Oracle(families).network().plan("8,8") == plan


def test_many_coupled_chains_are_eliminated_along_a_straight_front():
    net = bayesnet.BayesianNetwork().add_plate("t", 100)
    for i in range(16):
        parents = [f"H{i}[t-1]", f"H{(i + 1) % 16}[t-1]"]
        net.add(f"H{i}[t]", states=[0, 1], parents=parents, table={"_": [1, 0]}, initial=[1, 0])
    seen = {f"H{i}[100]": {0: 0.9, 1: 0.1} for i in range(16)}
    assert net.plan("H0[50]", seen).peak_bytes < 2**29


def banded(random, shape):
    """Each row is above 0 in a few neighbouring states, as a discretised quantity's is."""
    middles = random.integers(shape[-1], size=[*shape[:-1], 1])
    table = (abs(np.arange(shape[-1]) - middles) < 3) * (random.random(shape) + 0.01)
    return table / table.sum(axis=-1, keepdims=True)


def test_large_sparse_tables():
    for seed in range(6):
        random, families = np.random.default_rng(seed), {}
        for name, size, parents in (("A", 9, ""), ("B", 11, "A"), ("C", 60, "BA"), ("D", 64, "AC")):
            shape = [*(len(families[parent][0]) for parent in parents), size]
            families[name] = [f"s{i}" for i in range(size)], list(parents), banded(random, shape)
        check(Oracle(families), random)


@pytest.mark.parametrize("threads", [1, 3])
def test_large_matrix_products_with_odd_sides(either_path, threads):
    random, net = np.random.default_rng(0), bayesnet.BayesianNetwork()
    tables = [random_table(random, shape, 0.5) for shape in ([331], [331, 263], [263, 307])]
    for name, parents, table in zip("ABC", ([], ["A"], ["B"]), tables, strict=True):
        net.add(name, states=list(range(table.shape[-1])), parents=parents, table=table)
    tracemalloc.start()
    with bayesnet.resources(threads=threads):
        joint = net.query(["C", "A"], max_memory=2**23)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**23
    assert_allclose(joint, (tables[0][:, None] * tables[1] @ tables[2]).T, rtol=1e-12)
