"""`approximate` against exact answers, above all where the evidence is unlikely."""

import math
import warnings

import numpy as np
import pytest

import bayesnet
from bayesnet import BayesianNetwork
from bayesnet.inference.approximation import factor_graph, factors, proposal
from tests.inference.oracle import Oracle, random_oracle, star, yes_no

YES_NO = ["yes", "no"]


@pytest.fixture(params=["summed exactly", "by messages alone"])
def either_guide(request, monkeypatch):
    """Small networks are summed exactly, unless that is ruled out as it is in dense ones."""
    if request.param == "by messages alone":
        monkeypatch.setattr(proposal, "_GROUP_ENTRIES", range(1, 1))


def assert_within_errors(estimate, exact, errors=4):
    assert (
        np.abs(estimate.values - exact) <= errors * estimate.standard_error.values + 1e-12
    ).all()


def diagnosis(positive):
    """300 diseases and their findings, and a small network that has the same posterior.

    In the small one, the 200 negative findings are folded into the priors by hand.
    """
    random, net, small = np.random.default_rng(0), BayesianNetwork(), BayesianNetwork()
    priors = random.uniform(0.001, 0.05, 300)
    odds = priors / (1 - priors)
    findings = [(random.choice(300, 10, False), random.uniform(0.1, 0.9, 10)) for _ in range(220)]
    for causes, links in findings[:200]:
        odds[causes] *= 1 - links
    for i in range(300):
        yes_no(net, f"D{i}", [], priors[i])
        yes_no(small, f"D{i}", [], odds[i] / (1 + odds[i]))
    for j, (causes, links) in enumerate(findings[: 200 + positive]):
        rule = {"when": "yes", "link": links.tolist(), "leak": 0.001}
        for each in [net] if j < 200 else [net, small]:
            each.add(f"F{j}", states=YES_NO, parents=[f"D{i}" for i in causes], noisy_or=rule)
    return net, small, {f"F{j}": YES_NO[j < 200] for j in range(200 + positive)}


@pytest.mark.parametrize("positive", [0, 10, 20])
def test_hundreds_of_noisy_or_findings_are_weighed(positive):
    net, small, evidence = diagnosis(positive)
    exact = small.marginals({name: "yes" for name, state in evidence.items() if state == "yes"})
    target = min((f"D{i}" for i in range(300)), key=lambda name: abs(exact[name]["yes"] - 0.5))
    estimate = net.approximate(target, evidence, samples=20_000, seed=0)
    assert estimate["yes"] == pytest.approx(exact[target]["yes"], abs=0.02)
    assert_within_errors(estimate, exact[target].values)


def test_a_noisy_or_with_weak_links_is_as_good_as_its_full_table():
    net, causes = BayesianNetwork(), [f"C{i}" for i in range(8)]
    for name in causes:
        yes_no(net, name, [], 0.3)
    rule = {"when": "yes", "link": 0.02, "leak": 0.001}
    for j in range(5):
        net.add(f"F{j}", states=YES_NO, parents=causes, noisy_or=rule)
    estimate = net.approximate("C0", {f"F{j}": "yes" for j in range(5)}, seed=0)
    assert estimate["yes"] == pytest.approx(0.569, abs=0.006)
    assert estimate.standard_error["yes"] < 0.004


def test_a_rare_fault_that_explains_the_alarms_is_found():
    estimate = star(1e-6, 3, (0.99, 0.001)).approximate("C", {"X": ["yes"] * 3}, seed=0)
    assert 0 < estimate.standard_error["yes"] < 1e-3
    assert estimate["yes"] == pytest.approx(0.998970, abs=2 * estimate.standard_error["yes"])


def test_only_what_the_evidence_rules_out_has_no_error():
    net = BayesianNetwork().add("A", states=["a", "b", "c"], table=[1e-30, 0.5, 0.5])
    estimate = net.approximate("A", {"A": {"a", "b"}}, samples=101, seed=0)
    assert (estimate.standard_error.values > 0).tolist() == [True, True, False]
    assert not net.approximate("A", {"A": "a"}).standard_error.values.any()


def test_evidence_too_unlikely_for_a_float_is_no_obstacle():
    net = star(0.3, 2000, (0.1, 0.1001))
    evidence = {"X": ["yes"] * 2000}
    assert_within_errors(net.approximate("C", evidence, seed=0), net.query("C", evidence).values)


def test_a_long_observed_chain_keeps_most_of_its_samples():
    net = bayesnet.example("umbrella", plates={"t": 300})
    evidence = {"Umbrella": np.random.default_rng(0).choice(YES_NO, 300).tolist()}
    estimate = net.approximate("Rain[150]", evidence, samples=4000, seed=0)
    assert_within_errors(estimate, net.query("Rain[150]", evidence).values)
    assert estimate.standard_error.values.max() < 0.012


def test_errors_are_honest_under_unlikely_evidence(either_guide):
    """Tables with entries down to 1e-6, and findings in the states that they make rarest."""
    within = []
    for seed in range(220):
        random, families = np.random.default_rng(seed), {}
        for i in range(10):
            parents = [f"V{j}" for j in random.permutation(i)[: random.integers(1, 4)]]
            table = 10 ** -random.uniform(0, 6, [2] * (len(parents) + 1))
            families[f"V{i}"] = (YES_NO, parents, table / table.sum(axis=-1, keepdims=True))
        oracle = Oracle(families)
        target, *observed = oracle.some(random, 6, 4)
        chances = oracle.marginal(observed)
        rarest = np.unravel_index(chances.argmin(), chances.shape)
        evidence = {name: YES_NO[state] for name, state in zip(observed, rarest, strict=True)}
        with warnings.catch_warnings(record=True, action="always") as caught:
            estimate = oracle.network().approximate(target, evidence, samples=4000, seed=seed)
        if not caught:
            miss = abs(estimate["yes"] - oracle.posterior([target], evidence)[0])
            within.append(miss <= 2 * estimate.standard_error["yes"])
    assert len(within) >= 200
    assert np.mean(within) >= 0.9


@pytest.mark.parametrize("seed", range(30))
def test_joint_estimates_agree_with_enumeration_among_zeros_and_soft_findings(seed, either_guide):
    oracle, random = random_oracle(seed)
    targets, evidence = oracle.some(random, 2, 1), oracle.evidence(random)
    if oracle.log_evidence(evidence) == -math.inf:
        with pytest.raises(bayesnet.ImpossibleEvidenceError):
            oracle.network().approximate(targets, evidence, samples=3000, seed=seed)
        return
    estimate = oracle.network().approximate(targets, evidence, samples=3000, seed=seed)
    assert_within_errors(estimate, oracle.posterior(targets, evidence))


def effects(row):
    return {f"X{i}": {"bad": row, "worn": [0.4, 0.2, 0.4]} for i in range(12)}


DEGREES = ["low", "medium", "high"]
RULES = {
    "any": {"states": YES_NO, "any": {"when": "bad"}},
    "all": {"states": YES_NO, "all": {"when": "bad"}},
    "at least 3": {"states": YES_NO, "at_least": {"when": "bad", "k": 3}},
    "at least 10": {"states": YES_NO, "at_least": {"when": "bad", "k": 10}},
    "count": {"count": {"when": "bad"}},
    "noisy-OR": {"states": YES_NO, "noisy_or": {"when": "bad", "link": 0.3, "leak": 1e-9}},
    "then": {"states": ["up", "down"], "noisy_or": {"when": "bad", "link": 1, "then": "down"}},
    "gate, then": {"states": ["up", "down"], "any": {"when": ["worn", "bad"], "then": "down"}},
    "noisy-MAX": {"states": DEGREES, "noisy_max": {"causes": effects([0.2, 0.5, 0.3])}},
    "falling noisy-MAX": {
        "states": DEGREES[::-1],
        "noisy_max": {"causes": effects([0.3, 0.5, 0.2]), "absent": "low", "leak": [0, 0.1, 0.9]},
    },
}


def parts_under(rule, **keys):
    """Twelve parts with a common cause, the rule over them, and a noisy reading of its result."""
    net = yes_no(BayesianNetwork(), "Storm", [], 0.01)
    parts = [f"X{i}" for i in range(12)]
    for i, name in enumerate(parts):
        table = [[0.9 - i / 100, 0.05, 0.05 + i / 100], [0.98, 0.01, 0.01]]
        net.add(name, states=["ok", "worn", "bad"], parents=["Storm"], table=table)
    net.add("Y", **{"parents": parts, **rule, **keys})
    chances = np.linspace(0.999, 0.001, len(net.states("Y")))
    return net.add("Read", states=YES_NO, parents=["Y"], table=np.c_[chances, 1 - chances])


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_every_rule_is_weighed_observed_or_not(rule):
    net = parts_under(rule)
    first, *_, last = net.states("Y")
    for targets, evidence in [
        (["X3"], {"Y": first}),
        (["Storm", "X11"], {"Y": last, "X5": {"worn", "bad"}}),
        (["Y"], {"Read": "yes", "X0": "bad"}),
        (["X7"], {"Y": {first: 1, last: 1e-3}, "Read": "no"}),
    ]:
        if net.log_evidence(evidence) > -math.inf:
            estimate = net.approximate(targets, evidence, samples=3000, seed=0)
            assert_within_errors(estimate, net.query(targets, evidence).values)


def guide_counts_by_messages(monkeypatch):
    monkeypatch.setattr(factor_graph, "_COUNT_ENTRIES", 0)
    monkeypatch.setattr(factor_graph.FactorGraph, "_are_related", lambda *_: False)


@pytest.mark.parametrize("rule", ["at least 3", "at least 10", "count"])
def test_a_count_too_wide_for_tables_is_still_weighed(monkeypatch, rule):
    guide_counts_by_messages(monkeypatch)
    test_every_rule_is_weighed_observed_or_not(RULES[rule])


def test_a_count_tells_of_the_common_cause_of_its_parents():
    net = BayesianNetwork().add_plate("i", 200).add("C", states=YES_NO, table=[0.3, 0.7])
    net.add("P[i]", states=YES_NO, parents=["C"], table=[[0.2, 0.8], [0.05, 0.95]])
    net.add("N", parents=["P[i]"], count={"when": "yes"})
    odds = 0.3 / 0.7 * (0.2 / 0.05) ** 22 * (0.8 / 0.95) ** 178
    estimate = net.approximate("C", {"N": 22}, samples=3000, seed=0)
    assert_within_errors(estimate, np.array([odds, 1]) / (odds + 1))


@pytest.mark.parametrize(("length", "count"), [(80, 20), (400, 150)])
def test_a_count_along_a_chain_tells_of_its_start(length, count):
    net, steps = BayesianNetwork().add_plate("t", length), [[0.97, 0.03], [0.02, 0.98]]
    net.add("P[t]", states=YES_NO, parents=["P[t-1]"], initial=[0.3, 0.7], table=steps)
    net.add("N", parents=["P[t]"], count={"when": "yes"})
    estimate = net.approximate("P[1]", {"N": count}, samples=5000, seed=0)
    assert_within_errors(estimate, net.query("P[1]", {"N": count}).values)


def test_a_wide_count_of_related_parents_is_exact_or_refused(monkeypatch):
    monkeypatch.setattr(factor_graph, "_COUNT_ENTRIES", 0)
    net = BayesianNetwork().add_plate("i", 200).add("C", states=YES_NO, table=[0.3, 0.7])
    net.add("P[i]", states=YES_NO, parents=["C"], table=[[0.2, 0.8], [0.05, 0.95]])
    net.add("N", parents=["P[i]"], count={"when": "yes"})
    odds = 0.3 / 0.7 * (0.2 / 0.05) ** 22 * (0.8 / 0.95) ** 178
    estimate = net.approximate("C", {"N": 22})
    assert estimate["yes"] == pytest.approx(odds / (odds + 1))
    assert estimate.standard_error["yes"] == 0
    assert net.approximate("P[1]", {"N": 22, "C": "yes"}, samples=500).standard_error["yes"] > 0
    monkeypatch.setattr("bayesnet.inference.approximation.estimate._EXACT_CHECK_BYTES", 1e4)
    with pytest.raises(bayesnet.TooLargeError, match="N counts too many parents that depend"):
        net.approximate("C", {"N": 23})


def test_a_count_too_wide_to_look_ahead_is_still_weighed(monkeypatch):
    guide_counts_by_messages(monkeypatch)
    monkeypatch.setattr(factors, "_MOST_COUNTS_AHEAD", 0)
    net = parts_under(RULES["count"])
    estimate = net.approximate("X3", {"Y": "1"}, samples=5000, seed=0)
    assert_within_errors(estimate, net.query("X3", {"Y": "1"}).values)


def test_a_formula_is_weighed_by_its_table():
    net = parts_under({"formula": "X0 == bad and (X1 != ok or X2 == worn)"}, parents=None)
    evidence = {"Y": "yes", "X1": "ok"}
    estimate = net.approximate("Storm", evidence, samples=3000, seed=0)
    assert_within_errors(estimate, net.query("Storm", evidence).values)


def test_an_estimate_that_rests_on_a_few_heavy_samples_is_refused(monkeypatch):
    """Twelve coins cannot all differ, and the guide misses the best compromises."""
    monkeypatch.setattr(proposal, "_GROUP_ENTRIES", range(1, 1))
    net = BayesianNetwork()
    for i in range(12):
        yes_no(net, f"X{i}", [], 0.5)
    pairs = [(i, j) for i in range(12) for j in range(i)]
    for i, j in pairs:
        yes_no(net, f"Same{i}_{j}", [f"X{i}", f"X{j}"], 0.99, 0.01, 0.01, 0.99)
    evidence = {f"Same{i}_{j}": "no" for i, j in pairs}
    with pytest.raises(bayesnet.EvidenceError, match="effective sample size"):
        net.approximate("X0", evidence, samples=200, seed=0)


def test_impossible_evidence_is_told_from_rare():
    net = yes_no(BayesianNetwork(), "A", [], 1e-12)
    net.add("B", states=YES_NO, parents=["A"], table=np.eye(2))
    with pytest.raises(bayesnet.ImpossibleEvidenceError) as caught:
        yes_no(net, "C", [], 0.5).approximate("C", {"A": "yes", "B": "no", "C": "no"}, seed=0)
    assert caught.value.conflict == {"A": "yes", "B": "no"}
    assert net.approximate("A", {"B": "yes"}, samples=200, seed=0)["yes"] == 1


def test_a_contradiction_round_a_loop_is_found_though_no_message_shows_it():
    net = BayesianNetwork()
    for name in "ABC":
        yes_no(net, name, [], 0.5)
    for pair in "AB", "BC", "AC":
        yes_no(net, pair, list(pair), 0, 1, 1, 0)
    with pytest.raises(bayesnet.ImpossibleEvidenceError):
        net.approximate("A", dict.fromkeys(["AB", "BC", "AC"], "yes"), samples=200, seed=0)
