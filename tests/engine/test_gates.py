"""Gates that the planner lays out anew give the answers that enumeration does."""

import json
import math

import numpy as np
import pytest

import bayesnet
from bayesnet.engine import Goal, Request, costs, plan, refining, run
from bayesnet.engine.rewiring import rewired
from bayesnet.inference.evidence import read_evidence
from tests.inference.oracle import Oracle
from tests.shared import SHARED, needs_shared

YES_NO = ["yes", "no"]


@pytest.fixture(params=["first", "searched"])
def rewiring(request, monkeypatch):
    """Every plan is rewired, however cheap it is."""
    monkeypatch.setattr(costs, "CHEAP_OPERATIONS", -1)
    monkeypatch.setattr(refining, "simplified", lambda p: rewired(p, p.flat) if p.flat else p)
    if request.param == "searched":
        monkeypatch.setattr(costs, "WORTH_SEARCHING", 0)
        monkeypatch.setattr(costs, "REWIRING_PER_LEAF", 0)


def random_tree(seed):
    """Shared events, negation, votes, certain events, three states, and tables among the gates."""
    random, net, families = np.random.default_rng(seed), bayesnet.BayesianNetwork(), {}
    for number in range(15):
        name, earlier = f"V{number}", list(families)
        if number < 6 or random.random() < 0.1:
            states = [*YES_NO, "worn"] if random.random() < 0.15 else YES_NO
            parents = [each for each in earlier if random.random() < 0.08]
            table = random.dirichlet(np.ones(len(states)), [len(families[p][0]) for p in parents])
            if not parents and random.random() < 0.1:
                table = np.eye(len(states))[random.integers(2)]
            net.add(name, states=states, parents=parents, table=table)
        else:
            parents = list(map(str, random.permutation(earlier)[: random.integers(1, 7)]))
            when = {p: "no" if random.random() < 0.15 else "yes" for p in parents}
            k = int(random.choice([1, len(parents), random.integers(len(parents) + 2)]))
            states = YES_NO[:: random.choice([1, -1])]
            net.add(name, states=states, at_least={"when": when, "k": k, "then": "yes"})
            marks = [np.array(families[p][0]) == when[p] for p in parents]
            fires = sum(each.astype(int) for each in np.meshgrid(*marks, indexing="ij")) >= k
            table = np.stack([fires == (state == "yes") for state in states], axis=-1)
        families[name] = states, parents, table
    return net, Oracle(families), random


@pytest.mark.parametrize("seed", range(12))
def test_posteriors_and_marginals_match_enumeration(rewiring, seed):
    net, oracle, random = random_tree(seed)
    for evidence in ({}, oracle.possible_evidence(random)):
        for targets in (["V14"], oracle.some(random, 3, 1)):
            expected = oracle.posterior(targets, evidence)
            np.testing.assert_allclose(net.query(targets, evidence).values, expected, rtol=1e-10)
        assert net.log_evidence(evidence) == pytest.approx(oracle.log_evidence(evidence))
        for name, found in net.marginals(evidence).items():
            np.testing.assert_allclose(found.values, oracle.posterior([name], evidence), rtol=1e-10)


@pytest.mark.parametrize("seed", range(12))
def test_the_best_explanation_matches_enumeration(rewiring, seed):
    net, oracle, random = random_tree(seed)
    evidence = oracle.possible_evidence(random, soft=False)
    free = [name for name in oracle.names if name not in evidence]
    for targets in (free, free[:6], [name for name in free if random.random() < 0.6] or free):
        found, joint = net.map(targets, evidence), oracle.marginal(targets, evidence)
        chosen = tuple(oracle.states[name].index(found.states[name]) for name in targets)
        assert joint[chosen] == pytest.approx(joint.max())
        assert found.log_joint == pytest.approx(math.log(joint.max()))


@pytest.mark.parametrize("seed", range(6))
def test_derivatives_match_those_of_the_gates_as_written(rewiring, monkeypatch, seed):
    net, oracle, random = random_tree(seed)
    engine = net._engine()
    findings = read_evidence(engine, oracle.possible_evidence(random))
    request = Request(Goal.DERIVATIVES, findings, keep=(14,))

    def slopes():
        """Of the posterior, with each row of a table kept at a sum of 1."""
        result = run(plan(engine, request))
        marks = np.eye(len(result.joint()), dtype=bool)
        parts = [result.derivatives(each, 0, likelihoods=False) for each in marks]
        gradient = parts[0] - result.joint()[0] * sum(parts)
        return np.concatenate([np.diff(b.of(gradient)).ravel() for b in engine.flat.blocks])

    found = slopes()
    monkeypatch.undo()
    np.testing.assert_allclose(found, slopes(), atol=1e-10)


@pytest.mark.parametrize("seed", range(4))
def test_draws_follow_the_posterior(rewiring, seed):
    net, oracle, random = random_tree(seed)
    evidence = oracle.possible_evidence(random, soft=False)
    rows = net.sample(4000, evidence=evidence, seed=0)
    codes = tuple(rows[name].map(oracle.states[name].index).to_numpy(int) for name in oracle.names)
    assert (oracle.joint(evidence)[codes] > 0).all()
    for name, column in zip(oracle.names, codes, strict=True):
        assert np.mean(column == 0) == pytest.approx(
            oracle.posterior([name], evidence)[0], abs=0.04
        )


@pytest.mark.parametrize("seed", range(6))
def test_other_rules_among_the_gates_keep_their_answers(rewiring, monkeypatch, seed):
    net, _, random = random_tree(seed)
    causes = [f"V{i}" for i in random.permutation(15)[:7]]
    net.add("Noisy", parents=causes, noisy_or={"when": "yes", "link": 0.3, "leak": 0.1})
    net.add("Count", parents=causes, count={"when": "yes"})
    net.add("Last", any={"when": {"Noisy": "yes", "Count": ["2", "3"], "V14": "yes"}})
    evidence = {"Last": "yes"}

    def answers():
        explained = (net.mpe(evidence), net.map([*causes[:5], "Noisy"], evidence))
        return [*net.query("Count", evidence).values, *(each.log_joint for each in explained)]

    found = answers()
    monkeypatch.undo()
    assert found == pytest.approx(answers())


def ring(size, chance, width=12):
    """It fails if every run of `width` events has one that fails. Each run is typed shuffled."""
    random, net = np.random.default_rng(0), bayesnet.BayesianNetwork()
    for i in range(size):
        net.add(f"E{i}", states=YES_NO, table=[chance, 1 - chance])
    for i in range(size):
        run_of = [f"E{(i + j) % size}" for j in random.permutation(width)]
        net.add(f"G{i}", parents=run_of, any={"when": "yes"})
    net.add("Top", parents=[f"G{i}" for i in random.permutation(size)], all={"when": "yes"})
    return net


def test_inputs_typed_in_any_order_are_cheap_and_exact_for_a_rare_event():
    """Only the twelve ways to fail every twelfth event count, to a part in 1e20."""
    net = ring(60, 1e-25)
    assert net.ask("P(Top=yes)") == pytest.approx(12e-125, rel=1e-12, abs=0)
    assert net.plan("Top").operations < 1e8


def test_a_plan_is_kept_for_other_numbers_but_not_past_a_certain_event(rewiring):
    net = ring(6, 0.5, width=3)
    net.query("Top")
    for chance in (0.1, 1, 0, 0.3):
        net.set_table("E0", [chance, 1 - chance])
        fresh = ring(6, 0.5, width=3)
        fresh.set_table("E0", [chance, 1 - chance])
        assert net.ask("P(Top=yes)") == pytest.approx(fresh.ask("P(Top=yes)"))


def test_an_interrupted_search_is_made_again(monkeypatch):
    def interrupt(cost):
        raise KeyboardInterrupt

    monkeypatch.setattr(costs, "WORTH_SEARCHING", 0)
    monkeypatch.setattr(costs, "REWIRING_PER_LEAF", 0)
    net = ring(60, 0.1)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(refining, "_budget", interrupt)
        net.plan("Top")
    assert net.plan("Top").operations == ring(60, 0.1).plan("Top").operations


def test_a_rewired_plan_is_sliced_to_fit():
    net = ring(60, 0.1)
    limit = net.plan("Top").peak_bytes // 3
    assert net.plan("Top", max_memory=limit).slices > 1
    np.testing.assert_allclose(net.query("Top", max_memory=limit), net.query("Top"))


@needs_shared
@pytest.mark.parametrize("name", ["baobab1", "das9204", "edf9203", "edfpa14o", "edfpa15r"])
def test_industrial_trees_agree_with_scram(name):
    expected = json.loads((SHARED / "faults/expected.json").read_text())[f"{name}.xml.gz"]
    found = bayesnet.load(SHARED / f"faults/{name}.xml.gz").ask("P(r1=yes)")
    assert float(f"{found:.6g}") == expected["probability"]
