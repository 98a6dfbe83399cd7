"""What each format keeps of how a network looks, and the layout of one that has no positions."""

import re
from itertools import combinations

import pytest

import bayesnet
from bayesnet import BayesianNetwork, BayesNetWarning
from tests.formats.samples import NAMED, random_network, reloaded

TEXT = 'Größe <5> & "more";\n50% {sure} // so'
LOOK = {
    "label": TEXT,
    "labels": (TEXT, "Other"),
    "position": (120, 45),
    "color": "#ff8000",
    "group": "Engine",
    "description": "Text",
    "unit": "kg",
}
LOST = {
    "bif": {"labels", "color", "group", "unit"},
    "xmlbif": {"labels", "color", "group", "unit"},
    "net": {"labels", "color", "group", "unit"},
    "xdsl": {"labels", "unit"},
}
WORDS = {"labels": "state labels", "color": "colors", "group": "groups", "unit": "units"}


def shown():
    net = BayesianNetwork().add("A", states=["a", "b"], table=[0.5, 0.5], **LOOK)
    return net.add("B", states=["a"], table=[1], position=[300, 200])


@pytest.mark.parametrize("suffix", LOST)
def test_one_warning_lists_exactly_what_a_format_has_no_place_for(tmp_path, suffix):
    with pytest.warns(BayesNetWarning) as caught:
        back = reloaded(shown(), tmp_path / f"a.{suffix}")
    [warning] = caught
    listed = re.findall(r"the ([a-z ]+) of A", str(warning.message))
    assert set(listed) == {WORDS[key] for key in LOST[suffix]}
    assert back.about("A") == {key: LOOK[key] for key in LOOK.keys() - LOST[suffix]}
    assert back.about("B") == {"position": (300, 200)}


def test_netica_keeps_every_key(tmp_path):
    net = shown().add("C", states=["a"], table=[1], position=[9, 9], color="#000010")
    net.add("D", states=["a"], table=[1], position=[500, 9], group="Engine")
    back = reloaded(net, tmp_path / "a.dne")
    assert [back.about(name) for name in "ABCD"] == [net.about(name) for name in "ABCD"]


@pytest.mark.parametrize("suffix", ["bif", "xmlbif", "dne"])
def test_structure_is_saved_where_a_format_can_say_that_it_has_no_table(tmp_path, suffix):
    net = BayesianNetwork().add("A", states=["a", "b"]).add("B", states=["c", "d"], parents=["A"])
    back = reloaded(net.add("C", states=["e"], table=[1]), tmp_path / f"a.{suffix}")
    assert (back.states("B"), back.parents("B")) == (("c", "d"), ("A",))
    with pytest.raises(bayesnet.ModelError, match="no table yet for A, B"):
        back.query("B")


def assert_apart(net):
    points = [net.about(name)["position"] for name in net.variables]
    assert all(
        abs(a[0] - b[0]) >= 140 or abs(a[1] - b[1]) >= 60 for a, b in combinations(points, 2)
    )


@pytest.mark.parametrize("suffix", NAMED[1:])
def test_without_positions_nodes_keep_apart_and_arcs_point_down(tmp_path, suffix):
    for seed in range(8):
        net = reloaded(random_network(seed), tmp_path / f"a.{suffix}")
        assert_apart(net)
        for name in net.variables:
            x, y = net.about(name)["position"]
            assert min(x, y) > 0
            assert all(net.about(parent)["position"][1] < y for parent in net.parents(name))


def test_a_wide_layer_is_folded(tmp_path):
    net = BayesianNetwork().add("Class", states=["a"], table=[1])
    for number in range(100):
        net.add(f"F{number}", states=["a"], parents=["Class"], table={"a": [1]})
    back = reloaded(net, tmp_path / "a.xdsl")
    assert_apart(back)
    assert max(back.about(name)["position"][0] for name in back.variables) < 3000


def test_arcs_that_need_not_cross_do_not(tmp_path):
    net = BayesianNetwork()
    for name, parents in [
        ("A", []),
        ("B", []),
        ("C", []),
        ("c", ["C"]),
        ("a", ["A"]),
        ("b", ["B"]),
    ]:
        net.add(name, states=["s"], parents=parents, table={"_": [1]})
    back = reloaded(net, tmp_path / "a.xdsl")
    assert all(back.about(n)["position"][0] == back.about(n.upper())["position"][0] for n in "abc")


def test_a_new_node_goes_below_those_that_have_their_place(tmp_path):
    net = BayesianNetwork().add("A", states=["a"], table=[1], position=[100, 50])
    back = reloaded(net.add("B", states=["a"], table=[1]), tmp_path / "a.xdsl")
    assert back.about("A")["position"] == (100, 50)
    assert_apart(back)


def test_submodels_are_parted_on_one_canvas(tmp_path):
    net = BayesianNetwork().add("A", states=["a"], table=[1], position=[100, 50], group="One")
    net.add("B", states=["a"], table=[1], position=[105, 55], group="Two")
    assert_apart(reloaded(net, tmp_path / "a.dne"))
