"""Small inputs with closed forms, for the kinds of fault that other libraries have had."""

import itertools
import math
import os
import pickle
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import bayesnet
from bayesnet import BayesianNetwork
from tests.inference.oracle import random_oracle, star, yes_no


def near(value):
    return pytest.approx(value, abs=1e-6)


@pytest.fixture
def sprinkler():
    return bayesnet.example("sprinkler")


def test_the_textbook(sprinkler, either_path):
    assert sprinkler.query("Rain", {"GrassWet": "yes"})["yes"] == near(0.357688)
    table = sprinkler.ask("P(Rain | GrassWet)")
    assert (table["yes", "yes"], table["no", "yes"]) == near((0.357688, 0.071825))


def test_likelihood_evidence_leaves_the_network_unchanged(sprinkler):
    assert sprinkler.query("Rain", {"GrassWet": {"yes": 0.9, "no": 0.1}})["yes"] == near(0.323311)
    assert sprinkler.query("Rain")["yes"] == near(0.2)


@pytest.mark.parametrize("scale", [1e-320, 1e-200, 1e200, 1e308])
def test_likelihoods_have_any_scale(sprinkler, scale, either_path):
    evidence = {"GrassWet": {"yes": scale}, "Sprinkler": {"on": scale, "off": scale}}
    assert sprinkler.query("Rain", evidence)["yes"] == near(0.357688)
    assert sprinkler.log_evidence(evidence) == near(math.log(0.44838) + 2 * math.log(scale))


@pytest.mark.parametrize(
    ("net", "seen", "expected", "log_evidence"),
    [
        (star(0.3, 162, (0.01, 0.0101)), ["yes"] * 162, 0.078765, -744.700252),
        (star(0.3, 2000, (0.9, 0.1)), ["yes"] * 1000 + ["no"] * 1000, 0.3, 1000 * math.log(0.09)),
    ],
    ids=["all tiny", "a state falls behind and catches up"],
)
def test_no_question_underflows(net, seen, expected, log_evidence, either_path):
    evidence = {"X": seen}
    assert net.query("C", evidence)["yes"] == near(expected)
    assert net.log_evidence(evidence) == near(log_evidence)
    assert net.marginals(evidence)["C"]["yes"] == near(expected)
    best = net.mpe(evidence)
    assert (best.states, best.probability) == ({"C": "no"}, near(1 - expected))
    frame = pd.DataFrame([[None, *seen], ["yes", *seen]], columns=net.variables)
    assert list(net.predict_proba(frame, "C")["yes"]) == near([expected] * 2)
    assert net.log_likelihood(frame)[0] == near(log_evidence)
    assert list(net.impute(frame)["C"]) == ["no", "yes"]
    share = (net.sample(1000, evidence, seed=0)["C"] == "yes").mean()
    assert share == pytest.approx(expected, abs=0.05)


def test_impossible_evidence_away_from_the_target():
    net = yes_no(yes_no(yes_no(BayesianNetwork(), "A", [], 0.5), "B", ["A"], 1, 0), "C", [], 0.5)
    yes_no(net, "D", ["B"], 0.5, 0.2)
    evidence = {"D": "yes", "A": "yes", "B": "no"}
    with pytest.raises(bayesnet.ImpossibleEvidenceError, match=r": A=yes, B=no cannot hold"):
        net.query("C", evidence)
    assert net.log_evidence(evidence) == -math.inf


def test_a_table_that_gains_a_zero_is_checked_again():
    net = yes_no(
        yes_no(yes_no(BayesianNetwork(), "A", [], 0.5), "B", ["A"], 0.9, 0.1), "C", [], 0.5
    )
    assert net.query("C", {"A": "yes", "B": "no"})["yes"] == 0.5
    net.set_table("B", [[1, 0], [0, 1]])
    with pytest.raises(bayesnet.ImpossibleEvidenceError):
        net.query("C", {"A": "yes", "B": "no"})


def test_equal_factors_each_count():
    assert star(0.01, 2, (0.9, 0.1)).query("C", {"X": ["yes", "yes"]})["yes"] == near(0.45)


def test_one_of_several_states():
    net = BayesianNetwork().add("A", states=["a", "b", "c"], table=[0.5, 0.3, 0.2])
    net.add("B", states=["yes", "no"], parents=["A"], table=[[0.1, 0.9], [0.5, 0.5], [1, 0]])
    assert net.query("B", {"A": {"b", "c"}})["yes"] == near(0.7)
    assert net.ask("P(B=yes | A={b, c})") == near(0.7)


def test_a_joint_has_the_axes_asked_and_owns_its_array(sprinkler):
    joint = sprinkler.query(["Sprinkler", "Rain"])
    assert joint["on", "no"] == joint.values[0, 1] == near(0.32)
    for result in (joint, sprinkler.query("Rain"), sprinkler.table("Rain")):
        assert result.values.flags.owndata
        result.values[...] = 0
    assert sprinkler.query(["Rain", "Sprinkler"]).values[1, 0] == near(0.32)


def test_a_value_is_never_a_position():
    net = BayesianNetwork().add("A", states=[1, 0], table=[0.5, 0.5])
    for zero in (0, 0.0, "0", False, np.int8(0)):
        assert list(net.query("A", {"A": zero}).values) == [0, 1]


def test_values_are_matched_loosely_and_gaps_are_unobserved(sprinkler):
    for wet in (" YES ", True, np.str_("yes")):
        for gap in (None, math.nan, pd.NA):
            evidence = {"GrassWet": wet, "Sprinkler": gap}
            assert sprinkler.query("Rain", evidence)["yes"] == near(0.357688)
    assert sprinkler.query("Rain", pd.Series({"GrassWet": "yes"}))["yes"] == near(0.357688)


def test_a_target_that_is_observed(sprinkler):
    assert sprinkler.query("Rain", {"Rain": "no"}).to_dict() == {"yes": 0, "no": 1}


def test_no_answer_is_stale(sprinkler):
    assert sprinkler.query("Sprinkler")["on"] == near(0.322)
    twin = sprinkler.copy()
    sprinkler.set_table("Rain", [1, 0])
    assert sprinkler.query("Sprinkler")["on"] == near(0.01)
    assert twin.query("Sprinkler")["on"] == near(0.322)


def all_pairs(roots):
    net = BayesianNetwork()
    for i in range(roots):
        yes_no(net, f"R{i}", [], 0.5)
    for i, j in itertools.combinations(range(roots), 2):
        yes_no(net, f"C{i}_{j}", [f"R{i}", f"R{j}"], 0.51, 0.5, 0.5, 0.5)
    return net, dict.fromkeys(net.variables[roots:], "yes")


@pytest.mark.parametrize("roots", [40, 70])
def test_too_dense_a_network_is_refused_before_anything_is_allocated(roots):
    net, evidence = all_pairs(roots)
    tracemalloc.start()
    for call in (lambda e: net.query("R0", e), net.marginals, net.mpe, net.log_evidence):
        with pytest.raises(bayesnet.TooLargeError, match=r"limit is 4 GiB.*approximate"):
            call(evidence)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**25


def test_an_estimate_serves_where_elimination_cannot():
    net, evidence = all_pairs(40)
    weights = [math.comb(40, k) * 1.02 ** math.comb(k, 2) for k in range(41)]
    exact = np.average(np.arange(41) / 40, weights=weights)
    estimate = net.approximate("R0", evidence, samples=50_000, seed=0)
    assert estimate["yes"] == pytest.approx(exact, abs=4 * estimate.standard_error["yes"])


def test_a_query_stays_within_its_plans_memory():
    net, evidence = all_pairs(19)
    peak_bytes = net.plan("R0", evidence).peak_bytes
    assert net.plan("R0", evidence, max_memory=peak_bytes - 1).peak_bytes < peak_bytes
    tracemalloc.start()
    net.query("R0", evidence, max_memory=peak_bytes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 2**18 < peak < 1.1 * peak_bytes


def test_results_do_not_follow_the_hash_seed(tmp_path):
    program = """if True:
        import sys, bayesnet
        net = bayesnet.example("machine")
        *_, first, last = net.variables
        evidence = {first: set(net.states(first)), last: net.states(last)[0]}
        print(net.query(set(net.variables[:2]), evidence).values.tobytes())
        print(net.plan(net.variables[0], evidence), net.mpe(evidence))
        learned = bayesnet.learn(net.sample(300, seed=0))
        learned.save(sys.argv[1])
        print(open(sys.argv[1]).read(), learned.to_graphviz().source)
    """
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", program, tmp_path / "learned.yaml"],
            env=os.environ | {"PYTHONHASHSEED": seed},
        )
        for seed in ("1", "2")
    }
    assert len(outputs) == 1


def test_the_mpe_is_not_the_marginal_map():
    net = yes_no(yes_no(BayesianNetwork(), "A", [], 0.4), "B", ["A"], 1, 0.5)
    assert (net.mpe().states, net.mpe().probability) == ({"A": "yes", "B": "yes"}, near(0.4))
    assert (net.map("A").states, net.map("A").probability) == ({"A": "no"}, near(0.6))


def test_ties_go_to_the_first_state(either_path):
    net = yes_no(yes_no(BayesianNetwork(), "A", [], 0.5), "B", ["A"], 0.5, 0.5)
    assert net.mpe().states == {"A": "yes", "B": "yes"}
    assert net.set_table("B", [[0, 1], [1, 0]]).mpe().states == {"A": "yes", "B": "no"}


def test_the_mpe_of_a_long_chain_builds_no_joint():
    net = yes_no(BayesianNetwork(), "X0", [], 0.6)
    for i in range(1, 4000):
        yes_no(net, f"X{i}", [f"X{i - 1}"], 0.7, 0.4)
    best = net.mpe(max_memory=2**21)
    assert set(best.states.values()) == {"yes"}
    assert best.log_joint == near(math.log(0.6) + 3999 * math.log(0.7))


def test_seeing_is_not_doing(sprinkler):
    assert sprinkler.ask("P(GrassWet=yes | Sprinkler=on)") == near(0.900559)
    assert sprinkler.ask("P(GrassWet=yes | do(Sprinkler=on))") == near(0.918)


def test_the_value_of_a_test():
    net = yes_no(yes_no(BayesianNetwork(), "D", [], 0.5), "Weak", ["D"], 0.6, 0.4)
    bits = yes_no(net, "Strong", ["D"], 0.9, 0.1).next_test("D")
    assert list(bits.index) == ["Strong", "Weak"]
    assert list(bits) == near([0.531004, 0.029049])


def test_threads_and_pickles_get_the_same_answers(either_path):
    oracle, random = random_oracle(5, most=9, zeros=0)
    net = oracle.network()
    questions = [(oracle.some(random, 2, 1), oracle.possible_evidence(random)) for _ in range(60)]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda question: net.query(*question), questions))
    twin = pickle.loads(pickle.dumps(net))
    for question, answer in zip(questions, answers, strict=True):
        np.testing.assert_allclose(answer, oracle.posterior(*question), atol=1e-12)
        np.testing.assert_allclose(twin.query(*question), answer, atol=1e-12)


def test_an_empty_network():
    net = BayesianNetwork()
    assert (net.marginals(), net.log_evidence(), net.mpe().states) == ({}, 0, {})
    assert net.sample(3).shape == (3, 0)


@pytest.mark.parametrize(
    ("targets", "evidence", "message"),
    [
        ("Rian", None, 'no variable "Rian". Did you mean "Rain"'),
        ("Rain", {"GrassWet": "ys"}, 'no state "ys". Did you mean "yes". Its states: yes, no'),
        ("Rain", {"GrassWet": 0}, 'no state "0"'),
        ("Rain", {"GrassWet": [0.9, 0.1]}, "takes no list"),
        ("Rain", {"GrassWet": {"yes": -1}}, "finite number, 0 or more"),
        ("Rain", {"GrassWet": {"yes": math.nan}}, "finite number, 0 or more"),
        ("Rain", {"GrassWet": set()}, "impossible"),
        ("Rain", {"GrassWet": {"yes": 0}}, "impossible"),
        ("Rain", "GrassWet=yes", "evidence is a mapping"),
        (["Rain", "Rain"], None, "asked for twice"),
        ([], None, "no target"),
        (3, None, "named by text"),
    ],
)
def test_a_bad_query_says_why(sprinkler, targets, evidence, message):
    with pytest.raises(bayesnet.EvidenceError, match=message):
        sprinkler.query(targets, evidence)


def test_marginals_go_a_few_leaves_at_a_time_where_the_whole_is_too_dense():
    net, evidence = all_pairs(40)
    evidence = dict(list(evidence.items())[::100])
    found, bits = net.marginals(evidence), net.next_test("R0", evidence)
    for name in net.variables[::7]:
        np.testing.assert_allclose(found[name], net.query(name, evidence), rtol=1e-12)
    assert bits.index[0].startswith("C0_")


def test_a_short_file_cannot_ask_for_any_number_of_large_tables():
    roots = [f"R{i}" for i in range(24)]
    lines = [f"  {name}: {{states: [a, b], table: [0.5, 0.5]}}" for name in roots]
    child = f"{{states: [a, b], parents: [{', '.join(roots)}], table: {{_: [0.5, 0.5]}}}}"
    with pytest.raises(bayesnet.TooLargeError, match=r":33: .*entries together"):
        bayesnet.loads("\n".join(["variables:", *lines, *(f"  C{i}: {child}" for i in range(50))]))


def test_the_largest_derivative_comes_first_however_small():
    table = star(0.3, 30, (0.9, 0.1)).sensitivity("C", "yes", {"X": ["yes"] * 30})
    assert table["derivative"].abs().is_monotonic_decreasing
    assert table.loc[0, ["given", "state"]].tolist() == ["C=no", "yes"]
    assert table.loc[0, "derivative"] / 9.0**-30 == near(-0.7 / 0.3 * 30 / 0.1)


def test_a_derivative_beyond_a_float_is_warned_of():
    """A sliver of prior for C=yes would outweigh evidence whose probability is 1e-400."""
    with pytest.warns(bayesnet.BayesNetWarning, match="too large for a float"):
        table = star(0, 2, (0.5, 1e-200)).sensitivity("C", "yes", {"X": ["yes", "yes"]})
    assert not np.isfinite(table["derivative"][table["variable"] == "C"]).any()
