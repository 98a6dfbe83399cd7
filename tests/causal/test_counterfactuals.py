from itertools import product

import numpy as np
import pytest

import bayesnet
from bayesnet import BayesianNetwork, EvidenceError
from bayesnet.causal import counterfactual


def test_an_exclusive_or_turns_with_its_cause():
    net = BayesianNetwork().add("X", states=[0, 1], table=[0.5, 0.5])
    net.add("U", states=[0, 1], table=[0.7, 0.3], hidden=True)
    net.add("Y", states=[0, 1], parents=["X", "U"], table=np.eye(2)[[[0, 1], [1, 0]]])
    assert counterfactual(net, "Y", {"X": 1}, {"X": 0, "Y": 1})["1"] == 0


def test_a_table_of_chances_leaves_it_open():
    with pytest.raises(EvidenceError, match="table of GrassWet leaves this open"):
        counterfactual(bayesnet.example("sprinkler"), "GrassWet", {"Sprinkler": "off"}, {})


@pytest.mark.parametrize("seed", range(5))
def test_noisy_rules_and_gates_agree_with_enumerating_the_noise(seed):
    a, b, from_a, from_b, leak, to_d, d_leak = chances = np.random.default_rng(seed).random(7)
    net = BayesianNetwork().add("A", states=["yes", "no"], table=[a, 1 - a])
    net.add("B", states=["yes", "no"], table=[b, 1 - b])
    net.add(
        "C", parents=["A", "B"], noisy_or={"when": "yes", "link": [from_a, from_b], "leak": leak}
    )
    causes = {"C": {"yes": [1 - to_d, 0, to_d]}}
    states, rule = ["none", "mild", "bad"], {"causes": causes, "leak": [1 - d_leak, d_leak, 0]}
    net.add("D", states=states, noisy_max=rule)
    net.add(
        "E",
        parents=["B", "C", "D"],
        at_least={"k": 2, "when": {"B": "yes", "C": "yes", "D": ["mild", "bad"]}},
    )

    def world(a, b, from_a, from_b, leak, to_d, d_leak):
        c = (a and from_a) or (b and from_b) or leak
        d = max(2 * (c and to_d), d_leak)
        return d, int(b + c + (d > 0) < 2)

    joint = np.zeros((3, 2))
    for noise in product([0, 1], repeat=7):
        if world(*noise) == (2, 0):
            joint[world(0, *noise[1:])] += np.where(noise, chances, 1 - chances).prod()
    found = counterfactual(net, ["D", "E"], {"A": "no"}, {"D": "bad", "E": "yes"})
    assert found.values == pytest.approx(joint / joint.sum())


def test_an_instance_of_a_plate_can_be_set():
    net = (
        BayesianNetwork()
        .add_plate("i", 40)
        .add("Part[i]", states=["yes", "no"], table=[0.01, 0.99])
    )
    net.add("Down", parents=["Part[i]"], any={"when": "yes"})
    found = counterfactual(net, "Down", {"Part[1]": "no"}, {"Down": "yes"})
    assert found["yes"] == pytest.approx((1 - 0.99**39) / (1 - 0.99**40))


@pytest.mark.parametrize("seed", range(12))
def test_causes_of_several_states_agree_with_enumerating_their_luck(seed):
    """Every chance is in thirds, so three values of each luck are all that can be told apart."""
    random, degrees = np.random.default_rng(seed), ["none", "mild", "bad"]
    lucks = iter(np.indices([3] * 9).reshape(9, -1))
    net = BayesianNetwork().add("A", states=degrees, table=[1 / 3] * 3)
    worlds = {"A": np.stack([next(lucks), np.full(3**9, 1)])}
    for name, parents in ("B", "A"), ("C", "AB"), ("D", "BC"):
        order, levels, causes = random.choice([1, -1]), np.zeros((2, 3**9), int), {}
        for parent in parents:
            by_luck = np.sort(random.integers(3, size=(3, 3)))
            levels = np.maximum(levels, by_luck[worlds[parent], next(lucks)])
            rows = np.eye(3)[by_luck].mean(axis=1)[:, ::order]
            causes[parent] = dict(zip(degrees, rows.tolist(), strict=True))
        rule = {"causes": causes, "absent": "none", "leak": [2 / 3, 1 / 3, 0][::order]}
        net.add(name, states=degrees[::order], noisy_max=rule)
        worlds[name] = np.maximum(levels, next(lucks) == 0)
    net.add("N", parents=list("ABCD"), count={"when": "bad"})
    counts = sum(world == 2 for world in worlds.values())
    seen = worlds["D"][0, random.integers(3**9)]
    expected = np.bincount(counts[1, worlds["D"][0] == seen], minlength=5)
    found = counterfactual(net, "N", {"A": "mild"}, {"D": degrees[seen]})
    assert found.values == pytest.approx(expected / expected.sum())


@pytest.mark.parametrize("states", [["yes", "no"], ["no", "yes"]])
def test_a_tiny_link_keeps_its_digits(states):
    net = BayesianNetwork().add("A", states=["yes", "no"], table=[0.5, 0.5])
    net.add("B", states=states, noisy_or={"when": "yes", "then": "yes", "link": {"A": 1e-20}})
    found = counterfactual(net, "B", {"A": "yes"}, {"A": "no"})
    assert found["yes"] == pytest.approx(1e-20, rel=1e-12, abs=0)


@pytest.mark.parametrize(("k", "expected"), [(0, 1), (2, 0)])
@pytest.mark.parametrize("states", [["yes", "no"], ["no", "yes"]])
def test_a_gate_that_no_input_can_move_stays_as_it_is(states, k, expected):
    net = BayesianNetwork().add("A", states=["yes", "no"], table=[0.5, 0.5])
    net.add("B", states=states, parents=["A"], at_least={"when": "yes", "then": "yes", "k": k})
    assert counterfactual(net, "B", {"A": "yes"})["yes"] == expected
