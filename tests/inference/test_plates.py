"""Plates answer as their hand-expanded twins do, and aggregates as their full tables do."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bayesnet
from bayesnet import BayesianNetwork
from tests.inference.oracle import Oracle, random_table, star, yes_no

YES_NO = ["yes", "no"]


def near(value):
    return pytest.approx(value, abs=1e-6)


def agree(net, oracle, random, rounds=3):
    assert list(net.variables) == oracle.names
    for name, (_, parents, table) in oracle.families.items():
        assert list(net.parents(name)) == parents
        assert_allclose(net.table(name).values, table, atol=1e-12)
    for _ in range(rounds):
        targets, evidence = oracle.some(random, 2, 1), oracle.evidence(random)
        assert net.log_evidence(evidence) == pytest.approx(oracle.log_evidence(evidence), abs=1e-9)
        joint = oracle.joint(evidence)
        if not joint.any():
            with pytest.raises(bayesnet.ImpossibleEvidenceError):
                net.query(targets, evidence)
            continue
        assert_allclose(
            net.query(targets, evidence), oracle.posterior(targets, evidence), atol=1e-12
        )
        for name, found in net.marginals(evidence).items():
            assert_allclose(found, oracle.posterior([name], evidence), atol=1e-12)
        best = net.mpe(evidence)
        assert best.log_joint == pytest.approx(math.log(joint.max()), abs=1e-9)
        assert joint[oracle.joint(best.states) > 0].max() == pytest.approx(joint.max())
        top = oracle.marginal(targets, evidence).max()
        assert net.map(targets, evidence).log_joint == pytest.approx(math.log(top), abs=1e-9)
        rows = net.sample(30, evidence, seed=random)
        assert joint[tuple(rows[name].cat.codes for name in oracle.names)].all()
        frame = rows[:3].mask(random.random((3, len(oracle.names))) < 0.5)
        seen = [row.dropna().to_dict() for _, row in frame.iterrows()]
        assert_allclose(net.log_likelihood(frame), list(map(oracle.log_evidence, seen)), atol=1e-9)
        for row, (_, filled) in zip(seen, net.impute(frame).iterrows(), strict=True):
            assert oracle.joint(filled.to_dict()).sum() == pytest.approx(oracle.joint(row).max())


@pytest.mark.parametrize("seed", range(4))
def test_nested_and_crossed_plates(seed, either_path):
    random = np.random.default_rng(seed)
    students, courses = range(1, 2 + seed % 3), ["algebra", "logic"]
    year, ability, difficulty, grade = (random_table(random, [2] * n, 0.1) for n in (1, 2, 1, 3))
    net = BayesianNetwork().add_plate("s", len(students)).add_plate("c", courses)
    net.add("Year", states=YES_NO, table=year)
    net.add("Able[s]", states=YES_NO, parents=["Year"], table=ability)
    net.add("Hard[c]", states=YES_NO, table=difficulty)
    net.add("Pass[s, c]", states=YES_NO, parents="Hard[c], Able[s]", table=grade)
    families = {"Year": (YES_NO, [], year)}
    families |= {f"Able[{s}]": (YES_NO, ["Year"], ability) for s in students}
    families |= {f"Hard[{c}]": (YES_NO, [], difficulty) for c in courses}
    for s, c in itertools.product(students, courses):
        families[f"Pass[{s},{c}]"] = (YES_NO, [f"Hard[{c}]", f"Able[{s}]"], grade)
    agree(net, Oracle(families), random)


@pytest.mark.parametrize("seed", range(4))
def test_coupled_chains_inside_a_plate(seed, either_path):
    random, steps = np.random.default_rng(seed), range(1, 2 + seed % 3)
    a, a0, b, b0 = (random_table(random, [2] * n, 0.1) for n in (3, 1, 3, 2))
    net = BayesianNetwork().add_plate("u", 2).add_plate("t", len(steps))
    net.add("A[u, t]", states=YES_NO, parents="A[u, t-1], B[u, t-1]", table=a, initial=a0)
    net.add("B[u, t]", states=YES_NO, parents="B[u, t-1], A[u, t]", table=b, initial=b0)
    first, second = {}, {}
    for u, t in itertools.product((1, 2), steps):
        before = [f"A[{u},{t - 1}]", f"B[{u},{t - 1}]"] if t > 1 else []
        first[f"A[{u},{t}]"] = (YES_NO, before, a if before else a0)
        second[f"B[{u},{t}]"] = (YES_NO, [*before[1:], f"A[{u},{t}]"], b if before else b0)
    agree(net, Oracle(first | second), random)


def full_table(kind, settings, sizes):
    """An aggregate's table, row by row from its definition."""
    count, rows = len(sizes), []
    for states in itertools.product(*map(range, sizes)):
        fired = np.array(states, int) == 1
        if kind == "count":
            rows.append(np.eye(count + 1)[fired.sum()])
            continue
        if kind == "noisy_or":
            p = 1 - (1 - settings["leak"]) * np.prod(1 - np.array(settings["link"]) * fired)
        else:
            p = fired.sum() >= {"any": 1, "all": count, "at_least": settings.get("k")}[kind]
        rows.append([p, 1.0 - p])
    return np.reshape(rows, [*sizes, -1])


AGGREGATES = [
    ("any", {}),
    ("all", {}),
    ("count", {}),
    *(("at_least", {"k": k}) for k in (0, 2, 4, 6, 9)),
    ("noisy_or", {"link": 0.8, "leak": 0.1}),
    ("noisy_or", {"link": 1, "leak": 0}),
    ("noisy_or", {"link": [0.1, 0.9, 1, 0, 0.5, 0.6, 0.7, 0.3], "leak": 0}),
]


@pytest.mark.parametrize(("kind", "settings"), AGGREGATES)
def test_an_aggregate_answers_as_its_full_table(kind, settings, either_path):
    for count in (0, 1, 3, 8) if np.ndim(settings.get("link")) == 0 else (8,):
        random = np.random.default_rng(count)
        states = ["a", "b", "c"] if count == 3 else ["a", "b"]
        shared, cause = random_table(random, [2]), random_table(random, [2, len(states)])
        table = full_table(kind, settings, [len(states)] * count)
        own = [str(i) for i in range(count + 1)] if kind == "count" else YES_NO
        effect = random_table(random, [len(own), 2, 2])
        net = BayesianNetwork().add_plate("i", count).add("Z", states=YES_NO, table=shared)
        net.add("X[i]", states=states, parents=["Z"], table=cause)
        net.add("Y", parents="X[i]", **{kind: {"when": "b", **settings}})
        net.add("W", states=YES_NO, parents=["Y", "Z"], table=effect)
        causes = {f"X[{i + 1}]": (states, ["Z"], cause) for i in range(count)}
        rest = {"Y": (own, list(causes), table), "W": (YES_NO, ["Y", "Z"], effect)}
        oracle = Oracle({"Z": (YES_NO, [], shared)} | causes | rest)
        agree(net, oracle, random, rounds=8)


def test_aggregates_of_aggregates_over_ordinary_parents(either_path):
    random, net, families = np.random.default_rng(0), BayesianNetwork(), {}
    for i in range(7):
        families[f"X{i}"] = (["a", "b"], [], random_table(random, [2]))
        net.add(f"X{i}", states=["a", "b"], table=families[f"X{i}"][2])
    roots = list(families)
    for name, kind, settings, parents, states in [
        ("N", "count", {}, roots, [str(i) for i in range(8)]),
        ("M", "count", {}, roots[:0:-1], [str(i) for i in range(7)]),
        ("K", "at_least", {"k": 4}, roots, ["b", "a"]),
    ]:
        families[name] = (states, parents, full_table(kind, settings, [2] * len(parents)))
        named = None if kind == "count" else states
        net.add(name, states=named, parents=parents, **{kind: {"when": "b", **settings}})
    table = full_table("all", {}, [2] * 6)[::-1]
    families["T"] = (YES_NO, ["K", *roots[:5]], table)
    net.add("T", parents=["K", *roots[:5]], all={"when": "b"})
    agree(net, Oracle(families), random, rounds=20)


def test_repeated_tests():
    assert star(0.01, 3, (0.9, 0.1)).query("C", {"X": ["yes", "yes", "no"]})["yes"] == near(
        0.083333
    )
    assert star(0.01, 0, (0.9, 0.1)).query("C", {"X": []})["yes"] == near(0.01)


def test_crossed_plates_take_instances_and_nested_lists():
    net = bayesnet.example("grades", plates={"student": 4})
    for evidence in (
        {f"Grade[{s}, logic]": "pass" for s in (1, 2, 3)},
        {"Grade": [[None, "pass"]] * 3 + [None]},
    ):
        assert net.query("Difficulty[logic]", evidence)["hard"] == near(0.143802)


def test_a_chain_filters_smooths_and_predicts():
    net = bayesnet.example("umbrella", plates={"t": 3})
    found = net.marginals({"Umbrella": ["yes", "yes", None]})
    expected = [0.883357, 0.883357, 0.3 + 0.4 * 0.883357]
    assert [found[f"Rain[{t}]"]["yes"] for t in (1, 2, 3)] == near(expected)


def test_a_long_chain_equals_the_forward_algorithm():
    seen = np.random.default_rng(0).integers(2, size=20_000)
    belief, log_evidence = np.array([0.5, 0.5]), 0
    for each in seen:
        belief = belief @ [[0.7, 0.3], [0.3, 0.7]] * [[0.9, 0.2], [0.1, 0.8]][each]
        log_evidence += math.log(belief.sum())
        belief /= belief.sum()
    net = bayesnet.example("umbrella", plates={"t": len(seen)})
    evidence = {"Umbrella": np.array(YES_NO)[seen]}
    assert_allclose(net.query("Rain[20000]", evidence), belief, rtol=1e-10)
    assert_allclose(net.marginals(evidence)["Rain[20000]"], belief, rtol=1e-10)
    assert net.log_evidence(evidence) == pytest.approx(log_evidence, rel=1e-12)


def causes(size, **aggregate):
    net = yes_no(BayesianNetwork().add_plate("i", size), "Cause[i]", [], 0.05)
    return net.add("Effect", parents="Cause[i]", **aggregate)


def test_many_causes():
    net = causes(70, noisy_or={"when": "yes", "link": 0.8, "leak": 0.01})
    net.add("Several", parents="Cause[i]", at_least={"when": "yes", "k": 3})
    assert net.ask("P(Effect=yes)") == near(0.943164)
    assert net.ask("P(Cause[7]=yes | Effect=yes)") == near(0.052385)
    assert net.ask("P(Several=yes)") == near(0.686264)
    assert len(net.variables) == len(net.graph) == len(net.marginals()) == 72
    best = net.mpe({"Effect": "yes", "Several": "no"})
    assert list(best.states.values()).count("yes") == 1
    assert best.log_joint == near(math.log(0.05 * 0.95**69 * 0.802))


def test_a_count_of_a_thousand_is_binomial_in_quadratic_memory():
    from scipy.stats import binom

    net = causes(1000, count={"when": "yes"})
    expected = binom.pmf(np.arange(1001), 1000, 0.05)
    found = net.query("Effect", max_memory=8 * 1000**2)
    assert_allclose(found, expected, rtol=1e-9, atol=1e-300)
    assert (found.expectation(), found.variance()) == near((50, 47.5))
    assert net.marginals({"Effect": 900}, max_memory=64 * 1000**2)["Cause[9]"]["yes"] == near(0.9)


def test_an_instance_takes_an_intervention():
    net = bayesnet.example("umbrella", plates={"t": 3}).do({"Rain[2]": "yes"})
    assert [net.ask(f"P(Rain[{t}]=yes)") for t in (1, 2, 3)] == near([0.5, 1, 0.7])


@pytest.mark.parametrize(
    "seen",
    [
        ("yes", None, "no"),
        {3: "no", "1": "yes"},
        pd.Series({3: "no", 1: "yes"}),
        [True, math.nan, False],
    ],
)
def test_a_plates_evidence_comes_in_any_container(seen):
    found = star(0.5, 3, (0.9, 0.2)).marginals({"X": seen})
    assert [found[f"X[{i}]"]["yes"] for i in (1, 2, 3)] == near([1, 0.452, 0])


@pytest.mark.parametrize(
    ("evidence", "message"),
    [
        ({"X": ["yes"] * 2}, "2 values for the 3 members"),
        ({"X": "yes"}, "give a list"),
        ({"X[4]": "yes"}, '"4"'),
        ({"X": ["yes"] * 3, "X[ 2 ]": "no"}, r"X\[2\] is given twice"),
        ({"X": ["yes", "maybe", "no"]}, r'X\[2\] has no state "maybe"'),
    ],
)
def test_bad_evidence_for_a_plate_says_why(evidence, message):
    with pytest.raises(bayesnet.EvidenceError, match=message):
        star(0.5, 3, (0.9, 0.2)).query("C", evidence)


def test_new_tables_for_a_plate_an_instance_and_an_aggregate():
    net = causes(3, any={"when": "yes"})
    assert net.query("Effect")["no"] == near(0.95**3)
    assert net.set_table("Cause", [0.5, 0.5]).query("Effect")["no"] == near(0.125)
    assert net.set_table("Cause[2]", [0, 1]).query("Effect")["no"] == near(0.25)
    assert net.set_table("Cause[2]", [0.6, 0.4]).query("Effect")["no"] == near(0.1)
    net.add("Copy", parents=["Effect"], all={"when": "yes"})
    assert net.query("Copy")["no"] == near(0.1)
    assert net.set_table("Copy", [[0, 1], [1, 0]]).query("Copy")["no"] == near(0.9)


@pytest.mark.parametrize("seen", [0, 30, 60])
def test_the_best_explanation_through_a_noisy_or_does_not_underflow(seen):
    """Every cause is certain, and the chance that all 60 fail is 2^-1800."""
    net = BayesianNetwork().add_plate("i", 60).add("Cause[i]", states=YES_NO, table=[1, 0])
    net.add("Effect", parents="Cause[i]", noisy_or={"when": "yes", "link": 1 - 2**-30, "leak": 0.5})
    evidence = {"Effect": "no", "Cause": ["yes"] * seen + [None] * (60 - seen)}
    for best in (net.mpe(evidence), net.map(["Cause[59]", "Cause[60]"], evidence)):
        assert best.log_joint == near(-1801 * math.log(2))
        assert best.probability == near(1)
