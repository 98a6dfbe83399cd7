"""Cut sets, importance, explanations and tests' worth, against enumeration in fractions."""

import json
import math
import random
from collections import Counter
from fractions import Fraction
from itertools import product

import pytest
from pytest import approx

import bayesnet
from bayesnet import BayesianNetwork, BayesNetError, EvidenceError, ModelError, faults
from bayesnet.engine import costs
from tests.shared import SHARED, needs_shared

YES_NO = ["yes", "no"]


def close(expected, floor=0):
    return approx(expected, rel=1e-9, abs=floor)


class Tree:
    """A random tree with shared events, and each of its worlds with its exact probability."""

    def __init__(self, seed, negation=0.0):
        rng, self.net, gates = random.Random(seed), BayesianNetwork(), {}
        choices = rng.choice([[0.1], [0.9, 0.5, 0.2, 0.03], [1e-9, 3e-7, 2e-5]])
        self.chances = {f"e{i}": rng.choice(choices) for i in range(7)}
        for name, p in self.chances.items():
            self.net.add(name, states=YES_NO, table=[p, 1 - p])
        for i in range(5):
            parents = rng.sample([*self.chances, *gates], rng.randint(2, 5))
            parents = list(dict.fromkeys([*parents, *list(gates)[-1:]]))
            when = {p: YES_NO[rng.random() < negation] for p in parents}
            gates[f"g{i}"] = when, rng.randint(1, len(parents))
            self.net.add(f"g{i}", parents=parents, at_least={"when": when, "k": gates[f"g{i}"][1]})
        self.worlds = []
        for states in product(YES_NO, repeat=len(self.chances)):
            world = dict(zip(self.chances, states, strict=True))
            chances = zip(map(Fraction, self.chances.values()), states, strict=True)
            for name, (when, k) in gates.items():
                world[name] = YES_NO[sum(world[p] == s for p, s in when.items()) < k]
            self.worlds.append((world, math.prod(p if s == "yes" else 1 - p for p, s in chances)))

    def chance(self, **states):
        return sum(p for world, p in self.worlds if states.items() <= world.items())

    def prime_implicants(self):
        """Of the top event, as tuples with yes, no or None for each event."""
        cubes = {tuple(w[e] for e in self.chances) for w, _ in self.worlds if w["g4"] == "yes"}
        primes = set()
        while cubes:
            wider = set()
            for cube in cubes:
                pairs = [(cube[:i], s, cube[i + 1 :]) for i, s in enumerate(cube) if s]
                new = {(*a, None, *b) for a, s, b in pairs if (*a, YES_NO[s == "yes"], *b) in cubes}
                wider |= new
                primes |= set() if new else {cube}
            cubes = wider
        return primes


@pytest.fixture(params=["as typed", "rewired"])
def either_layout(request, monkeypatch):
    if request.param == "rewired":
        monkeypatch.setattr(costs, "REWIRING_PER_LEAF", 0)


@pytest.mark.parametrize("negation", [0, 0.04])
def test_cut_sets_are_the_prime_implicants_likeliest_first(negation, either_layout):
    answered = 0
    for seed in range(20):
        tree = Tree(seed, negation)
        try:
            found = faults.cut_sets(tree.net, "g4", 1000)
        except ModelError as error:
            assert negation and "no meaningful cut sets" in str(error)
            continue
        expected, answered = {}, answered + 1
        for cube in tree.prime_implicants():
            states = {e: s for e, s in zip(tree.chances, cube, strict=True) if s}
            events = tuple(e if s == "yes" else f"{e}=no" for e, s in states.items())
            expected[events] = float(tree.chance(**states))
        assert dict(zip(found.events, found.probability, strict=True)) == close(expected)
        assert list(found.probability) == close(sorted(expected.values(), reverse=True))
    assert answered >= 5


@pytest.mark.parametrize("negation", [0, 0.3])
def test_importance_agrees_with_enumeration(negation, either_layout):
    for seed in range(10):
        tree = Tree(seed, negation)
        if not (top := tree.chance(g4="yes")):
            continue
        for label, row in faults.importance(tree.net, "g4=yes").iterrows():
            name, *negated = label.split("=")
            on, off = ({name: s} for s in (YES_NO[::-1] if negated else YES_NO))
            p = tree.chance(**on)
            high, low = tree.chance(g4="yes", **on) / p, tree.chance(g4="yes", **off) / (1 - p)
            noise = 1e-13 * float(min(max(high, low), 1 - min(high, low)))
            assert row.probability == close(float(p))
            assert row.birnbaum == close(float(high - low), noise)
            assert row.birnbaum == approx(float(high - low), rel=1e-3, abs=noise if negation else 0)
            assert row.criticality == close(float((high - low) * p / top), noise * float(p / top))
            assert row.diagnostic == close(float(high * p / top))
            assert row.achievement == close(float(high / top))
            assert row.reduction == close(float(top / low) if low else math.inf)


@pytest.mark.parametrize("targets", [None, ["e0", "g1", "e3", "g3"], ["e2"]])
def test_explanations_agree_with_enumeration(targets, either_layout):
    for seed in range(5):
        tree, expected = Tree(seed, 0.2), Counter()
        seen = {"g4": tree.worlds[37][0]["g4"]}
        names = targets or tree.net.variables[:-1]
        for world, p in tree.worlds:
            if world["g4"] == seen["g4"]:
                expected[tuple(world[name] for name in names)] += p / tree.chance(**seen)
        found = tree.net.explanations(12, seen, targets)
        states = [tuple(each.states[name] for name in names) for each in found]
        chances = [each.probability for each in found]
        assert len(set(states)) == len(states)
        assert chances == close([float(expected[each]) for each in states])
        assert chances == close([float(p) for _, p in expected.most_common(12)])


def test_explanations_of_many_states_under_uncertain_findings_cover_the_joint():
    net, seen = bayesnet.example("k_out_of_n"), {"Cooling": {"holds": 0.1, "fails": 0.9}}
    joint = net.query(["Repairs", "Power"], seen)
    found = net.explanations(99, seen, ["Repairs", "Power"])
    assert {tuple(e.states.values()): e.probability for e in found} == close(dict(joint.items()))


def test_a_long_chain_has_explanations():
    net = bayesnet.example("umbrella", plates={"t": 500})
    logs = [each.log_joint for each in net.explanations(3)]
    assert logs == sorted(logs, reverse=True) and len(logs) == 3


def test_events_with_a_common_cause_are_not_taken_as_independent():
    net = bayesnet.example("k_out_of_n")
    found = faults.cut_sets(net, "Cooling=fails")
    assert len(set(found.events)) == math.comb(5, 3)
    assert list(found.probability) == close([0.98 * 0.05**3 + 0.02 * 0.5**3] * 10)
    row = faults.importance(net, "Cooling=fails").loc["Pump[2]"]
    high, low = (net.ask(f"P(Cooling=fails | Pump[2]={s})") for s in ("stopped", "runs"))
    assert row.birnbaum == close(high - low)
    assert row.diagnostic == close(net.ask("P(Pump[2]=stopped | Cooling=fails)"))


def test_failure_modes_house_events_formulas_and_truth_tables():
    net = bayesnet.loads("""
variables:
  Valve: {states: [ok, open, shut], table: [_, 0.01, 0.02]}
  Pump: {states: [ok, failed], table: [_, 0.1]}
  Winter: {states: [yes, no], table: [1, 0]}
  Spare: {states: [yes, no], table: [0, 1]}
  Leak: {formula: Valve == open and Pump == failed}
  Ice: {parents: [Valve, Winter], all: {when: {Valve: shut, Winter: yes}}}
  Either: {parents: [Ice, Spare], any: {when: yes}}
  Top: {states: [ok, lost], parents: [Leak, Either], table: [[[0, 1], [0, 1]], [[0, 1], [1, 0]]]}
""")
    found = faults.cut_sets(net, "Top=lost")
    assert list(found.events) == [("Valve=shut",), ("Valve=open", "Pump")]
    assert list(found.probability) == close([0.02, 0.001])
    birnbaum = faults.importance(net, "Top=lost").birnbaum
    assert birnbaum["Spare"] == close(1 - 0.021)
    assert birnbaum["Valve=open"] == close(0.1 - 0.02 / 0.99)


def test_explanations_and_costs_take_measurements():
    net = BayesianNetwork().add("A", states=YES_NO, table=[0.3, 0.7])
    net.add("B", states=YES_NO, table=[0.4, 0.6])
    net.add("Heat", formula="normal(1 if A == yes else 0, 1)")
    found = net.explanations(2, {"Heat": 0.5}, ["A", "B"])
    assert [each.probability for each in found] == approx([0.42, 0.28], rel=1e-2)
    bits = net.next_test(["A", "B"])["Heat"]
    assert net.next_test(["A", "B"], costs={"Heat": 4})["Heat"] == approx(bits / 4)


def test_too_many_dependent_cut_sets_are_refused(monkeypatch):
    monkeypatch.setattr("bayesnet.faults._MOST_WAITING", 5)
    with pytest.raises(bayesnet.TooLargeError, match="common cause"):
        faults.cut_sets(bayesnet.example("k_out_of_n"), "Cooling=fails")


def test_a_wide_vote_has_cut_sets():
    net = BayesianNetwork().add_plate("i", 20).add("X[i]", states=YES_NO, table=[0.01, 0.99])
    net.add("Top", parents=["X[i]"], at_least={"when": "yes", "k": 10})
    assert list(faults.cut_sets(net, "Top", 3).probability) == close([1e-20] * 3)
    birnbaum = faults.importance(net, "Top").birnbaum
    assert list(birnbaum) == close([math.comb(19, 9) * 0.01**9 * 0.99**10] * 20)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("targets", [["e0", "e1"], ["e0", "e1", "e2", "e3", "g0"]])
def test_a_test_tells_of_several_targets_together(targets, seed):
    tree, prices = Tree(seed), {"g1": 2, "g3": 0.5, "e0": 4}

    def entropy(names):
        joint = Counter()
        for world, p in tree.worlds:
            joint[tuple(world[name] for name in names)] += p
        return -sum(p * math.log2(p) for p in joint.values())

    bits = {t: entropy(targets) + entropy([t]) - entropy([*targets, t]) for t in prices}
    found = tree.net.next_test(targets, costs=prices)
    assert found.to_dict() == close({t: bits[t] / prices[t] for t in prices}, 1e-14)
    assert found.is_monotonic_decreasing


def test_a_very_rare_target_keeps_its_bits():
    net = BayesianNetwork().add_plate("i", 2).add("X[i]", states=YES_NO, table=[1e-10, 1 - 1e-10])
    net.add("Top", parents=["X[i]"], all={"when": "yes"})
    assert list(net.next_test("Top")) == approx([1e-20 * math.log2(1e10)] * 2, rel=1e-3, abs=0)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda net: faults.cut_sets(net, "Mains"), "Mains is no gate"),
        (lambda net: faults.cut_sets(net, "Flood", 0), "n is a whole number"),
        (lambda net: faults.importance(net, "Flood=ys"), 'Did you mean "yes"'),
        (lambda net: faults.importance(net, "Stuck"), "one instance"),
        (lambda net: net.explanations(0), "k is a whole number"),
        (lambda net: net.next_test("Flood", costs={"Mains": 0}), "above 0"),
        (lambda net: net.next_test("Flood", None, "PumpA", costs={"Mains": 1}), "cost for PumpA"),
    ],
)
def test_mistakes_are_named(call, words):
    with pytest.raises(BayesNetError, match=words):
        call(bayesnet.example("sump"))


def test_a_top_event_without_yes_needs_its_state():
    with pytest.raises(EvidenceError, match="holds, fails"):
        faults.importance(bayesnet.example("k_out_of_n"), "Cooling")


@needs_shared
@pytest.mark.parametrize("name", ["chinese.xml.gz", "baobab2.xml.gz"])
def test_industrial_cut_sets_agree_with_scram(name):
    expected = json.loads((SHARED / "faults/expected.json").read_text())[name]
    net = bayesnet.load(SHARED / "faults" / name)
    assert list(faults.cut_sets(net, "r1").probability) == close(expected["likeliest_cut_sets"])


def test_house_events_have_no_importance_and_certain_events_come_last():
    chances = {"Sure": 1, "A": 0.1, "B": 0.2}
    events = "".join(
        f'<define-basic-event name="{name}"><float value="{p}"/></define-basic-event>'
        for name, p in chances.items()
    )
    text = f"""<opsa-mef><define-fault-tree name="tree">{events}
      <define-house-event name="Winter"><constant value="true"/></define-house-event>
      <define-gate name="Top"><and>
        <event name="Winter"/><event name="Sure"/><or><event name="A"/><event name="B"/></or>
      </and></define-gate></define-fault-tree></opsa-mef>"""
    net = bayesnet.loads(text, format="opsa")
    found = faults.importance(net, "Top")
    assert list(found.index) == ["B", "A", "Sure"]
    assert list(found.birnbaum) == close([0.9, 0.8, 0.28])
    assert list(faults.importance(net.do({"A": "no"}), "Top").index) == ["B", "Sure"]


@pytest.mark.parametrize("wide", [2, 300])
def test_a_birnbaum_measure_far_below_the_top_keeps_its_digits(wide):
    net = BayesianNetwork().add_plate("i", wide).add("Far[i]", states=YES_NO, table=[1e-12, "_"])
    for name, chance in {"Likely": 0.1, "Idle": 0.2, "Faint": 0.3}.items():
        net.add(name, states=YES_NO, table=[chance, "_"])
    net.add("Absorbed", parents=["Likely", "Idle"], all={"when": "yes"})
    net.add("Two", parents="Far[i]", at_least={"when": "yes", "k": 2})
    net.add("Rare", parents=["Two", "Faint"], all={"when": "yes"})
    net.add("Top", parents=["Likely", "Absorbed", "Rare"], any={"when": "yes"})
    birnbaum = faults.importance(net, "Top").birnbaum
    assert birnbaum["Faint"] == approx(0.9 * math.comb(wide, 2) * 1e-24, rel=1e-6, abs=0)
    assert birnbaum["Idle"] == 0


@needs_shared
def test_importance_agrees_with_scram():
    found = faults.importance(bayesnet.load(SHARED / "faults" / "baobab2.xml.gz"), "r1")
    scram = {  # version 0.16, with --bdd --importance true
        "e3": [0.01, 0.00060584, 0.00849683, 0.0184119, 1.84119, 1.00857],
        "e8": [0.01, 2.4593e-05, 0.000344914, 0.0103415, 1.03415, 1.00035],
        "e13": [0.01, 0.000820919, 0.0115133, 0.0213982, 2.13982, 1.01165],
    }
    for event, row in scram.items():
        assert list(found.loc[event]) == approx(row, rel=1e-5)


@pytest.mark.parametrize("question", [faults.cut_sets, faults.importance])
def test_a_file_name_is_no_network(question):
    with pytest.raises(ModelError, match="Give a BayesianNetwork, not str"):
        question("sump.yaml", "Flood")
