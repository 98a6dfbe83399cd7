"""Questions whose time or memory must not outgrow the job, and numbers at a float's limits."""

import itertools
import tracemalloc
from fractions import Fraction

import _bayesnet_native as native
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bayesnet
from bayesnet import BayesianNetwork
from tests.inference.oracle import Oracle, random_oracle, random_table, yes_no


@pytest.fixture
def steps_run(monkeypatch):
    """A list that gains the number of steps of every forward pass."""
    steps, start = [], native.run

    def counted(factors, program, *rest):
        steps.append(program.n_steps)
        return start(factors, program, *rest)

    monkeypatch.setattr(native, "run", counted)
    return steps


def test_the_next_test_of_a_wide_target_stays_within_memory():
    table = random_table(np.random.default_rng(0), [500, 2])
    net = BayesianNetwork().add_plate("i", 20_000)
    net.add("T", states=list(range(500)), table=np.full(500, 1 / 500))
    net.add("X[i]", states=["yes", "no"], parents=["T"], table=table).query("T")
    tracemalloc.start()
    bits = net.next_test("T", None, ["X[7]"], max_memory=2**26)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert bits["X[7]"] == pytest.approx((table * np.log2(table / table.mean(axis=0))).sum() / 500)
    assert peak < 2**24


def test_the_search_for_a_conflict_is_bounded(steps_run):
    net = yes_no(BayesianNetwork().add_plate("i", 4000), "Part[i]", [], 0.5)
    net.add("Any", states=["yes", "no"], parents=["Part[i]"], any={"when": "yes"})
    with pytest.raises(bayesnet.ImpossibleEvidenceError, match="may not be minimal") as caught:
        net.query("Part[1]", {"Part": ["no"] * 4000, "Any": "yes"})
    assert len(caught.value.conflict) == 4001
    assert len(steps_run) < 100


@pytest.mark.parametrize("hidden", [False, True])
def test_impact_on_an_observed_chain_is_linear(hidden, steps_run):
    random, net = np.random.default_rng(0), BayesianNetwork().add_plate("t", 400)
    keys = {"states": ["a", "b"], "table": [[0.9, 0.1], [0.2, 0.8]]}
    net.add("H[t]", parents=["H[t-1]"], initial=[0.5, 0.5], **keys).add(
        "R[t]", parents=["H[t]"], **keys
    )
    seen = {
        f"{'R' if hidden else 'H'}[{t}]": random.choice(["a", "b"]).item() for t in range(1, 401)
    }
    seen.pop("H[200]", None)
    table = net.impact("H[200]", seen, state="a")
    assert sum(steps_run) < 20 * 400
    for name in [*table.index[:4], *table.index[::57]]:
        others = {other: state for other, state in seen.items() if other != name}
        assert table["without"][name] == pytest.approx(net.query("H[200]", others)["a"], abs=1e-12)


def test_distant_findings_are_possible_or_not_as_enumeration_says():
    """Two chains of copies hang from one root. Some of the findings are rare, and some clash."""
    net = yes_no(yes_no(BayesianNetwork(), "Target", [], 0.25), "Root", [], 1e-9)
    for side, i in itertools.product("LR", range(15)):
        yes_no(net, f"{side}{i}", [f"{side}{i - 1}" if i else "Root"], 1, 0)
    for left, right, middle in itertools.product(["yes", "no"], ["yes", "no"], ["yes", "no", None]):
        evidence = {"L14": left, "R14": right} | ({"L3": middle} if middle else {})
        if len(set(evidence.values())) == 1:
            assert net.query("Target", evidence)["yes"] == 0.25
        else:
            with pytest.raises(bayesnet.ImpossibleEvidenceError):
                net.query("Target", evidence)
    assert net.plan("Target", {"L14": "no", "R14": "no"}).order == ()


def with_tiny_entries(seed):
    oracle, random = random_oracle(seed, most=4, sizes=(2,), zeros=0)
    for _, _, table in oracle.families.values():
        tiny = random.random(table.shape[:-1]) < 0.6
        table[..., 0] = np.where(tiny, 10.0 ** -random.uniform(100, 305, tiny.shape), table[..., 0])
        table[..., 1] = 1 - table[..., 0]
    return oracle, random


def exact_marginal(families, target, evidence):
    """P(target, evidence) in fractions, which cannot underflow."""
    totals = [Fraction(0), Fraction(0)]
    for states in itertools.product([0, 1], repeat=len(families)):
        world, product = dict(zip(families, states, strict=True)), Fraction(1)
        for name, (_, parents, table) in families.items():
            product *= Fraction(table[tuple(world[each] for each in (*parents, name))])
        totals[world[target]] += product * all(world[name] == 0 for name in evidence)
    return totals


def test_sensitivity_with_entries_near_the_least_float():
    for seed in range(150):
        oracle, random = with_tiny_entries(seed)
        target, *observed = oracle.some(random, 4, 1)
        table = oracle.network().sensitivity(target, "s0", dict.fromkeys(observed, "s0"))
        a, b = exact_marginal(oracle.families, target, observed)
        for row in table[table["state"] == "s0"].head(3).itertuples():
            states, parents, values = oracle.families[row.variable]
            ends = []
            for end in np.eye(2):
                moved = values.copy()
                moved[tuple(int(part[-1]) for part in row.given.split(", ") if part)] = end
                families = oracle.families | {row.variable: (states, parents, moved)}
                ends.append(exact_marginal(families, target, observed))
            da, db = (one - other for one, other in zip(*ends, strict=True))
            cancelled = float((abs(b * da) + abs(a * db)) / (a + b) ** 2)
            expected = float((b * da - a * db) / (a + b) ** 2)
            assert row.derivative == pytest.approx(expected, abs=1e-10 * max(cancelled, 1))


def test_expected_counts_that_need_logarithms():
    """Each row has a probability near 1e-450, and the hidden cause still gets its exact share."""
    families = {"H": (["a", "b"], [], np.array([0.3, 0.7]))}
    for name in "XYZ":
        families[name] = ["a", "b"], ["H"], np.array([[2e-150, 1], [1e-150, 1]])
    frame = pd.DataFrame({"X": ["a", "a", "b"], "Y": ["a", None, "b"], "Z": ["a", "a", None]})
    shares = [0.3 * 2**seen / (0.3 * 2**seen + 0.7) for seen in (3, 2, 0)]
    net = Oracle(families).network()
    with pytest.warns(bayesnet.BayesNetWarning, match="not converged"):
        net.fit(frame, prior="current", strength=0, max_iter=1, restarts=1)
    assert_allclose(net.table("H")["a"], np.mean(shares), rtol=1e-12)
    assert_allclose(net.table("X")["a", "a"], sum(shares[:2]) / sum(shares), rtol=1e-12)
