"""Simplifying, searching and slicing: forced on against enumeration, and on dense networks."""

import json
import math
import signal
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bayesnet
from bayesnet.base import progress
from bayesnet.engine import Engine, Goal, Request, costs, plan, refining, slices
from bayesnet.inference import conflicts
from tests.inference.oracle import Oracle, random_table, yes_no
from tests.inference.test_cases import all_pairs
from tests.shared import SHARED, needs_shared


def rich_oracle(seed):
    """Tables that are sparse, deterministic, copies of a parent, or blind to one."""
    random, families = np.random.default_rng(seed), {}
    for i in range(random.integers(3, 10)):
        parents = [f"V{j}" for j in random.permutation(i) if random.random() < 0.6][:3]
        sizes = [len(families[parent][0]) for parent in parents]
        kind, size = random.integers(6), int(random.choice([1, 2, 2, 2, 3, 3, 4]))
        table = random_table(random, [*sizes, size], random.choice([0, 0.3, 0.6]))
        if kind == 0 and parents:
            table = np.eye(size)[random.integers(size, size=sizes)]
        elif kind == 1 and parents:
            size = sizes[-1]
            table = np.broadcast_to(random.permutation(np.eye(size)), [*sizes, size])
        elif kind == 2 and parents:
            table = np.broadcast_to(table[0], table.shape)
        families[f"V{i}"] = [f"s{k}" for k in range(size)], parents, np.array(table)
    return Oracle(families), random


@pytest.fixture(params=["simplified", "sliced", "both"])
def forced(request, monkeypatch):
    """Every plan is treated as costly."""
    tally = []
    monkeypatch.setattr(Engine, "_usual_names", {})
    for name, value in (("CHEAP_OPERATIONS", -1), ("WORTH_SEARCHING", -1), ("SEARCH_SHARE", 1e3)):
        monkeypatch.setattr(costs, name, value)
    monkeypatch.setattr(costs, "LONGEST_SEARCH", 1e6)
    if request.param != "sliced":
        monkeypatch.setattr(costs, "SIMPLIFYING_PER_LEAF", -1e9)

    def slice_twice(plan):
        tree = refining.native.Tree(plan.program)
        for _ in range(2):
            tally.append(tree.slice_one(plan.request.goal is refining.Goal.BEST))
        return plan.following(refining._recipe_of(tree, plan))

    if request.param != "simplified":
        monkeypatch.setattr(refining, "_sliced", slice_twice)
        monkeypatch.setattr(refining, "work", lambda plan: 0)  # or the first plan would be kept
    yield
    assert request.param != "sliced" or any(tally)


def cases(count):
    for seed in range(count):
        oracle, random = rich_oracle(seed)
        yield oracle, oracle.network(), random


def close(found, expected):
    assert_allclose(found, expected, rtol=1e-10, atol=1e-14)


def test_posteriors_and_the_evidence(forced):
    for oracle, net, random in cases(150):
        targets, evidence = oracle.some(random, 3, 1), oracle.evidence(random)
        close(net.log_evidence(evidence), oracle.log_evidence(evidence))
        if oracle.joint(evidence).any():
            close(net.query(targets, evidence).values, oracle.posterior(targets, evidence))
        else:
            with pytest.raises(bayesnet.ImpossibleEvidenceError):
                net.query(targets, evidence)


def test_marginals(forced):
    for oracle, net, random in cases(100):
        evidence = oracle.possible_evidence(random)
        for name, found in net.marginals(evidence).items():
            close(found.values, oracle.posterior([name], evidence))


def test_explanations(forced):
    for oracle, net, random in cases(100):
        evidence = oracle.possible_evidence(random)
        for targets, best in (
            (oracle.names, net.mpe(evidence)),
            (some := oracle.some(random, 3, 1), net.map(some, evidence)),
        ):
            marginal = oracle.marginal(targets, evidence)
            close(best.log_joint, math.log(marginal.max()))
            close((oracle.joint(evidence) * (oracle.joint(best.states) > 0)).sum(), marginal.max())


def test_draws(forced):
    for oracle, net, random in cases(25):
        evidence = oracle.possible_evidence(random)
        rows = net.sample(2000, evidence, seed=0)
        expected = 2000 * oracle.posterior(oracle.names, evidence)
        counts = np.zeros(expected.shape)
        np.add.at(counts, tuple(rows[name].cat.codes for name in oracle.names), 1)
        assert not counts[expected == 0].any()
        assert (np.abs(counts - expected) <= 4.5 * np.sqrt(expected) + 3).all()


def test_diagnosis(forced):
    for oracle, net, random in cases(25):
        (target,), evidence = oracle.some(random, 1, 1), oracle.possible_evidence(random)
        for name, bits in net.next_test(target, evidence).items():
            p = oracle.posterior([target, name], evidence)
            apart = np.outer(p.sum(axis=1), p.sum(axis=0))[p > 0]
            assert bits == pytest.approx((p[p > 0] * np.log2(p[p > 0] / apart)).sum(), abs=1e-12)
        whole = oracle.posterior([target], evidence)
        for name, distance in net.impact(target, evidence)["distance"].items():
            without = oracle.posterior([target], {n: v for n, v in evidence.items() if n != name})
            assert distance == pytest.approx(abs(whole - without).sum() / 2, abs=1e-12)


def test_derivatives_at_entries_of_zero(forced):
    """The joint is linear in a table's row, so a derivative has a closed form."""
    for oracle, net, random in cases(25):
        (target,), evidence = oracle.some(random, 1, 1), oracle.possible_evidence(random)
        table, before = net.sensitivity(target, "s0", evidence), oracle.marginal([target], evidence)
        for row in table[table["value"] == 0].head(6).itertuples():
            states, parents, values = oracle.families[row.variable]
            given = tuple(int(part.split("=s")[1]) for part in row.given.split(", ") if part)
            moved = values.copy()
            moved[given] = np.eye(len(states))[states.index(row.state)]
            twin = Oracle(oracle.families | {row.variable: (states, parents, moved)})
            slope = twin.marginal([target], evidence) - before
            expected = (slope[0] - before[0] * slope.sum() / before.sum()) / before.sum()
            assert row.derivative == pytest.approx(expected, rel=1e-8, abs=1e-11)


def test_frames(forced):
    for oracle, net, random in cases(15):
        frame = net.sample(4, seed=0)
        frame = frame.mask(random.random(frame.shape) < 0.5)
        logs, filled = net.log_likelihood(frame), net.impute(frame)
        found = net.predict_proba(frame, "V0")
        for label, row in frame.iterrows():
            seen = row.dropna().to_dict()
            close(logs[label], oracle.log_evidence(seen))
            close(oracle.joint(filled.loc[label].to_dict()).sum(), oracle.joint(seen).max())
            seen.pop("V0", None)
            close(found.loc[label], oracle.posterior(["V0"], seen))


def test_a_count_is_simplified_too(forced):
    net = yes_no(bayesnet.BayesianNetwork().add_plate("i", 9), "Cause[i]", [], 0.3)
    net.add("Count", parents=["Cause[i]"], count={"when": "yes"})
    yes_no(yes_no(net, "A", ["Cause[1]"], 0.9, 0.2), "B", ["A"], 1, 0)
    found = net.marginals({"Count": 2, "Cause[2]": "yes"})
    close([found["Cause[1]"]["yes"], found["B"]["yes"]], [1 / 8, 0.9 / 8 + 0.2 * 7 / 8])


def pairs_posterior(roots):
    weights = [math.comb(roots, k) * 1.02 ** math.comb(k, 2) for k in range(roots + 1)]
    return np.average(np.arange(roots + 1) / roots, weights=weights)


@pytest.mark.parametrize("call", ["query", "marginals", "mpe", "sample"])
def test_slices_stay_within_the_memory_limit(call):
    net, evidence = all_pairs(22)
    ask = {
        "query": lambda limit: net.query("R0", evidence, max_memory=limit)["yes"],
        "marginals": lambda limit: net.marginals(evidence, max_memory=limit)["R0"]["yes"],
        "mpe": lambda limit: net.mpe(evidence, max_memory=limit).states["R0"],
        "sample": lambda limit: len(net.sample(5, evidence, seed=0, max_memory=limit)),
    }[call]
    net.sample(1)
    tracemalloc.start()
    found = ask(2**21)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == {"mpe": "yes", "sample": 5}.get(call, pytest.approx(pairs_posterior(22)))
    assert peak < 2**21 + 2**20  # the plans themselves take the rest


def test_a_plan_shows_its_slices():
    net, evidence = all_pairs(22)
    whole, sliced = net.plan("R0", evidence), net.plan("R0", evidence, max_memory=2**16)
    assert whole.slices == 1 < sliced.slices
    assert sliced.peak_bytes <= 2**16 and sliced.operations >= 2**22
    assert f"{sliced.slices:,} slices, one for each state of R" in repr(sliced)


def test_too_much_work_is_refused_with_both_figures():
    net, evidence = all_pairs(22)
    with bayesnet.resources(operations=1e6):
        with pytest.raises(
            bayesnet.TooLargeError, match=r"needs \S+e\+\d+ mul.* 1e\+06 are allowed"
        ):
            net.query("R0", evidence, max_memory=2**16)
        assert net.query("R0", evidence)["yes"] == pytest.approx(pairs_posterior(22))


def test_a_first_plan_that_fits_is_never_given_up_for_one_that_does_not(monkeypatch):
    net, evidence = all_pairs(12)
    hopeless, findings = all_pairs(70)
    request = Request(Goal.TOTAL, dict.fromkeys(range(70, 70 + len(findings)), 0))
    worse = plan(hopeless._engine(), request)
    monkeypatch.setattr(refining, "simplified", lambda first: worse)
    monkeypatch.setattr(refining, "searched", lambda plan: plan)
    monkeypatch.setattr(Engine, "_usual_names", {})
    close(net.query("R0", evidence)["yes"], pairs_posterior(12))


def test_a_rare_row_of_a_conditional_survives_slicing():
    net, evidence = all_pairs(16)
    yes_no(yes_no(net, "A", ["R0"], 1e-200, 1e-200), "B", ["A"], 1e-200, 0)
    yes_no(net, "C", ["B"], 0.25, 0.5)
    assert net.plan("P(C | B)", evidence, max_memory=2**16).slices > 1
    close(net.ask("P(C | B)", evidence, max_memory=2**16).values, [[0.25, 0.75], [0.5, 0.5]])


def negative_findings():
    random, net = np.random.default_rng(0), bayesnet.BayesianNetwork()
    for i in range(200):
        yes_no(net, f"D{i}", [], 0.02)
    for j in range(100):
        causes = [f"D{i}" for i in random.choice(200, 10, replace=False)]
        net.add(
            f"F{j}", states=["yes", "no"], parents=causes, noisy_or={"when": "yes", "link": 0.5}
        )
    return net, dict.fromkeys(net.variables[200:], "no")


def test_a_limit_too_small_to_simplify_in_is_told_what_would_do():
    net, evidence = negative_findings()
    with pytest.raises(bayesnet.TooLargeError, match=r"needs \d\.\d+ MiB"):
        net.query("D0", evidence, max_memory=10_000)
    assert net.query("D0", evidence, max_memory=10 * 2**20)["yes"] < 0.02


def test_refused_derivatives_do_not_recommend_an_estimate():
    net, evidence = negative_findings()
    with pytest.raises(bayesnet.TooLargeError, match="Give fewer findings") as caught:
        net.sensitivity("D0", "yes", evidence)
    assert "approximate" not in str(caught.value)


def test_the_search_for_a_conflict_is_bounded_in_work(monkeypatch):
    net, evidence = all_pairs(16)
    yes_no(yes_no(net, "A", ["R0"], 1, 0), "B", ["R0"], 0, 1)
    evidence = {"A": "yes", **evidence, "B": "yes"}
    with pytest.raises(bayesnet.ImpossibleEvidenceError, match="A=yes, B=yes cannot hold"):
        net.query("R1", evidence)
    monkeypatch.setattr(conflicts, "_OPERATIONS", 1)
    with pytest.raises(bayesnet.ImpossibleEvidenceError, match="may not be minimal") as caught:
        net.query("R1", evidence)
    assert net.log_evidence(caught.value.conflict) == -math.inf


def test_inner_work_makes_the_outer_bar_appear(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", -1)
    monkeypatch.setenv("TERM", "xterm")
    with progress.progress("Outer", 2), progress.progress("Inner", 5) as advance:
        advance(1)
    shown = capsys.readouterr().err
    assert "Outer" in shown and "Inner" not in shown


@pytest.mark.parametrize(
    "options", [{"operations": 0}, {"operations": "many"}, {"threads": 0}, {"executor": 2}]
)
def test_bad_resources_are_named(options):
    with pytest.raises(bayesnet.BayesNetError, match=f"{next(iter(options))} is "):
        bayesnet.resources(**options).__enter__()


def test_slices_run_on_a_dask_cluster(monkeypatch):
    distributed = pytest.importorskip("distributed")
    net, evidence = all_pairs(18)
    monkeypatch.setattr(slices, "_MOST_TASKS", 4)
    monkeypatch.setattr(slices.Job, "share", None)  # no slice may run in this process
    with (
        distributed.Client(n_workers=1, threads_per_worker=2, dashboard_address=None) as client,
        bayesnet.resources(executor=client.get_executor()),
    ):
        found = net.marginals(evidence, max_memory=2**18)["R0"]["yes"]
    assert found == pytest.approx(pairs_posterior(18))


def test_a_finding_stays_certain_however_the_slices_are_grouped(monkeypatch):
    net, evidence = all_pairs(14)
    monkeypatch.setattr(slices, "_MOST_TASKS", 3)
    with ThreadPoolExecutor(2) as pool, bayesnet.resources(executor=pool):
        found = net.marginals(evidence, max_memory=2**13)
    assert {found[name][state] for name, state in evidence.items()} == {1}
    close(found["R0"]["yes"], pairs_posterior(14))


def test_threads_and_executors_change_nothing():
    net, evidence = all_pairs(24)
    for threads in (1, 3):
        with bayesnet.resources(threads=threads):
            close(net.marginals(evidence)["R3"]["yes"], pairs_posterior(24))
    with ThreadPoolExecutor(2) as pool, bayesnet.resources(executor=pool):
        close(net.query("R0", evidence, max_memory=2**18)["yes"], pairs_posterior(24))


@pytest.mark.parametrize("max_memory", [2**22, 2**32])
def test_ctrl_c_is_heard(max_memory, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job has none
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    net, evidence = all_pairs(35)
    timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
    with bayesnet.resources(operations=1e15), pytest.raises(KeyboardInterrupt):
        timer.start()
        net.query("R0", evidence, max_memory=max_memory)
    timer.join()
    assert net.query("R0")["yes"] == 0.5


@pytest.mark.parametrize("positive", [0, 10, 20])
def test_negative_findings_of_noisy_ors_fold_into_the_priors(positive):
    random, net, small = np.random.default_rng(0), *(bayesnet.BayesianNetwork() for _ in "ab")
    odds, rules = np.full(300, 0.02 / 0.98), []
    for i in range(300):
        yes_no(net, f"D{i}", [], 0.02)
    for j in range(220):
        causes, links = random.choice(300, 10, replace=False), random.uniform(0.2, 0.9, 10)
        keys = {"parents": [f"D{i}" for i in causes], "states": ["yes", "no"]}
        rules.append(keys | {"noisy_or": {"when": "yes", "link": list(links), "leak": 0.01}})
        net.add(f"F{j}", **rules[-1])
        odds[causes] *= 1 - links if j < 200 else 1
    for i in range(300):
        yes_no(small, f"D{i}", [], odds[i] / (1 + odds[i]))
    for j in range(200, 220):
        small.add(f"F{j}", **rules[j])
    seen = {f"F{j}": "yes" for j in range(200, 200 + positive)}
    found = net.marginals({f"F{j}": "no" for j in range(200)} | seen)
    for name, expected in small.marginals(seen).items():
        close(found[name], expected)
    assert "Simplifying under the findings left" in repr(
        net.plan("D0", dict.fromkeys(net.variables[300:], "no"))
    )


def test_a_grid_costs_alike_in_either_direction():
    random, net = np.random.default_rng(0), bayesnet.BayesianNetwork()
    for i, j in np.ndindex(19, 19):
        parents = [f"{a},{b}" for a, b in ((i - 1, j), (i, j - 1)) if min(a, b) >= 0]
        yes_no(net, f"{i},{j}", parents, *random.uniform(0.1, 0.9, 2 ** len(parents)))
    for target, observed in (("0,0", "18,18"), ("18,18", "0,0")):
        assert net.plan(target, {observed: "yes"}).operations < 19**2 * 2**21  # a diagonal front


def test_imputing_the_readings_of_a_hidden_chain_names_the_cure():
    net = bayesnet.BayesianNetwork().add_plate("t", 16)
    stay = {"states": [0, 1], "table": [[0.9, 0.1], [0.2, 0.8]], "initial": [0.5, 0.5]}
    net.add("H[t]", parents=["H[t-1]"], **stay)
    table = random_table(np.random.default_rng(0), [2, 20])
    net.add("R[t]", states=list(range(20)), parents=["H[t]"], table=table)
    frame = pd.DataFrame([[3, *[None] * 15]], columns=[f"R[{t}]" for t in range(1, 17)])
    with pytest.raises(bayesnet.TooLargeError, match=r"H\[1\].*Add an empty column for each"):
        net.impute(frame)
    assert net.impute(frame.reindex(columns=net.variables)).notna().all(axis=None)


@needs_shared
@pytest.mark.parametrize(
    "name",
    [
        "grid-24-1e20",
        "grid-26-1e40",
        "grid-30-1e80",
        "grid-34-1e80",
        "grid-38-1e80",
        "BN_30",
        "BN_34",
        "BN_38",
        "BN_69",
        "BN_70",
        "BN_72",
        "BN_74",
    ],
)
def test_the_competition_problems(name):
    problem = json.loads((SHARED / "hard" / "problems.json").read_text())[name]
    net = bayesnet.load(SHARED / "hard" / f"{name}.uai.gz")
    evidence = {net.variables[int(v)]: state for v, state in problem["evidence"].items()}
    found = net.query(net.variables[int(problem["target"])], evidence, max_memory=2**31)
    assert_allclose(found, problem["posterior"], atol=1e-8)
    total = net.log_evidence(evidence, max_memory=2**31)
    assert total == pytest.approx(problem["log_evidence"], abs=1e-8)
