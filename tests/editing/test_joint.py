"""Edits against the joint distribution, which is multiplied out here from the tables."""

import networkx as nx
import numpy as np
import pytest

import bayesnet
from bayesnet import BayesNetWarning, ModelError
from tests.inference.oracle import Oracle, random_oracle, yes_no

SEEDS = range(25)
CHAIN = """
plates: {t: 3}
variables:
  Climate: {states: [wet, dry], table: [0.4, 0.6]}
  Rain[t]:
    states: [yes, no]
    parents: Rain[t-1], Climate
    initial: {wet: [0.9, 0.1], dry: [0.2, 0.8]}
    table: {"yes, _": [0.7, 0.3], "no, wet": [0.4, 0.6], "no, dry": [0, 1]}
  Road[t]:
    states: [flooded, damp, dry]
    parents: Rain[t]
    table: {yes: [0.2, 0.7, 0.1], no: [0, 0.1, 0.9]}
    tables: {2: {yes: [0.5, 0.5, 0], no: [0.1, 0.1, 0.8]}}
  Late[t]:
    states: [yes, no]
    parents: Road[t]
    table: {flooded: [1, 0], damp: [0.3, 0.7], dry: [0.1, 0.9]}
"""


def oracle_of(net):
    return Oracle({n: (net.states(n), net.parents(n), net.table(n).values) for n in net.variables})


def joint(net, names):
    return oracle_of(net).marginal(list(names))


def assert_same_joint(edited, net):
    assert joint(edited, edited.variables) == pytest.approx(joint(net, edited.variables), abs=1e-12)


def assert_conditional(edited, net, child):
    """The child's table is P(child | its parents) as it was, wherever those can occur."""
    family = joint(net, [*edited.parents(child), child])
    table = edited.table(child).values
    assert table * family.sum(axis=-1, keepdims=True) == pytest.approx(family, abs=1e-12)
    assert table.sum(axis=-1) == pytest.approx(np.ones(table.shape[:-1]))


def random_network(seed):
    return random_oracle(seed, most=6)[0].network()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_new_arc_changes_no_answer_and_a_cycle_is_refused(seed):
    net = random_network(seed)
    for parent in net.variables:
        for child in set(net.variables) - set(net.graph[parent]):
            if nx.has_path(net.graph, child, parent):
                with pytest.raises(ModelError, match="cycle"):
                    net.add_arc(parent, child)
                continue
            edited = net.copy().add_arc(parent, child)
            assert edited.parents(child) == (*net.parents(child), parent)
            assert_same_joint(edited, net)
            undone = edited.remove_arc(parent, child).table(child).values
            assert np.array_equal(undone, net.table(child).values)


@pytest.mark.parametrize("seed", SEEDS)
def test_removing_an_arc_leaves_the_conditional(seed):
    net = random_network(seed)
    for parent, child in net.graph.edges:
        edited = net.copy().remove_arc(parent, child)
        assert parent not in edited.parents(child)
        assert_conditional(edited, net, child)


@pytest.mark.parametrize("seed", SEEDS)
def test_reversing_an_arc_keeps_the_joint(seed):
    net = random_network(seed)
    for parent, child in net.graph.edges:
        if len(list(nx.all_simple_paths(net.graph, parent, child))) > 1:
            with pytest.raises(ModelError, match="cycle"):
                net.reverse_arc(parent, child)
            continue
        edited = net.copy().reverse_arc(parent, child)
        assert child in edited.parents(parent) and parent not in edited.parents(child)
        assert_same_joint(edited, net)


@pytest.mark.parametrize("seed", SEEDS)
def test_summing_out_keeps_the_joint_of_the_rest(seed):
    net = random_network(seed)
    for name in net.variables[: len(net.variables) - 1]:
        edited = net.copy().remove(name, sum_out=True)
        assert set(edited.variables) == set(net.variables) - {name}
        assert_same_joint(edited, net)


@pytest.mark.parametrize("seed", SEEDS)
def test_new_names_and_orders_keep_the_joint(seed):
    net = random_network(seed)
    before = joint(net, net.variables)
    for axis, name in enumerate(net.variables):
        edited = net.copy().rename(name, "New").set_states("New", {"s0": "first"})
        assert edited.variables[axis] == "New" and edited.states("New")[0] == "first"
        assert joint(edited, edited.variables) == pytest.approx(before)
        edited.set_states("New", edited.states("New")[::-1])
        assert joint(edited, edited.variables) == pytest.approx(np.flip(before, axis))
        with pytest.warns(BayesNetWarning, match="probability 0"):
            edited.set_states("New", ["extra", *edited.states("New")])
        after = np.delete(joint(edited, edited.variables), 0, axis)
        assert after == pytest.approx(np.flip(before, axis))


@pytest.mark.parametrize("seed", SEEDS)
def test_merged_states_keep_each_familys_conditional(seed):
    net = random_network(seed)
    for name in (name for name in net.variables if len(net.states(name)) > 2):
        edited = net.copy().set_states(name, {"s0": "ends", "s2": "ends"})
        assert edited.states(name)[:2] == ("ends", "s1")
        for child in (name, *net.graph[name]):
            family = [*net.parents(child), child]
            old = np.moveaxis(joint(net, family), family.index(name), 0)
            merged = np.moveaxis([old[0] + old[2], old[1], *old[3:]], 0, family.index(name))
            rows = merged.sum(axis=-1, keepdims=True)
            assert edited.table(child).values * rows == pytest.approx(merged, abs=1e-12)


def test_b_summed_out():
    net = yes_no(bayesnet.BayesianNetwork(), "A", [], 0.3)
    yes_no(yes_no(net, "B", ["A"], 0.9, 0.2), "C", ["B"], 0.6, 0.1)
    assert net.remove("B", sum_out=True).table("C")["yes", "yes"] == pytest.approx(0.55)


@pytest.mark.parametrize(
    "change",
    [
        lambda net: net.add_arc("Climate", "Late"),
        lambda net: net.add_arc("Rain", "Late"),
        lambda net: net.add_arc("Late[t-1]", "Road"),
        lambda net: net.add_arc("Road[t-1]", "Rain[t]"),
        lambda net: net.add_arc("Rain[1]", "Late"),
        lambda net: net.reverse_arc("Rain", "Road"),
        lambda net: net.reverse_arc("Road[t]", "Late[t]"),
        lambda net: net.reverse_arc("Road", "Late").reverse_arc("Rain", "Late"),
        lambda net: net.remove("Road", sum_out=True),
    ],
)
def test_edits_in_a_chain_keep_the_joint_and_the_plate(change, tmp_path):
    net = bayesnet.loads(CHAIN)
    change(net.copy()).save(tmp_path / "edited.yaml")
    edited = bayesnet.load(tmp_path / "edited.yaml")
    assert edited.plates == net.plates
    assert_same_joint(edited, net)


@pytest.mark.parametrize("arc", [("Rain[t-1]", "Rain"), ("Climate", "Rain"), ("Road", "Late")])
def test_removing_an_arc_in_a_chain_gives_each_step_its_conditional(arc):
    net = bayesnet.loads(CHAIN)
    edited = net.copy().remove_arc(*arc)
    for step in "123":
        assert len(edited.parents(f"{arc[1]}[3]")) == len(net.parents(f"{arc[1]}[3]")) - 1
        assert_conditional(edited, net, f"{arc[1]}[{step}]")


def test_the_states_of_a_chain_change_on_both_axes():
    net = bayesnet.loads(CHAIN)
    edited = net.copy().set_states("Rain", ["no", "yes"])
    names = ["Rain[2]", "Rain[3]"]
    assert joint(edited, names) == pytest.approx(joint(net, names)[::-1, ::-1])
    edited.set_states("Road", {"flooded": "wet", "damp": "wet"})
    assert joint(edited, ["Late[2]", "Late[3]"])[0].sum() == pytest.approx(
        joint(net, ["Late[2]"])[0]
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda net: net.reverse_arc("Climate", "Rain"),
        lambda net: net.reverse_arc("Rain[t-1]", "Rain"),
        lambda net: net.remove("Rain", sum_out=True),
        lambda net: net.remove("Climate", sum_out=True),
    ],
)
def test_what_would_tie_instances_together_is_refused(change):
    with pytest.raises(ModelError, match="different steps or plates"):
        change(bayesnet.loads(CHAIN))
