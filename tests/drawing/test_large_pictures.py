"""Parts of a large network, and pictures that are folded to fit a page."""

import json
import shutil
from itertools import combinations

import networkx as nx
import pytest

from bayesnet import BayesianNetwork, BayesNetError, EvidenceError, example
from tests.inference.oracle import random_oracle

pytestmark = pytest.mark.skipif(not shutil.which("dot"), reason="dot is not installed")


def laid_out(net, **options):
    graph = net.to_graphviz(**options)
    graph.attr(splines="line")  # quicker, and the nodes lie where they would
    return json.loads(graph.pipe("json0"))


def nodes_of(picture):
    return {node["name"]: node for node in picture["objects"] if "pos" in node}


def centre(node):
    return json.loads(f"[{node['pos']}]")


@pytest.mark.parametrize("seed", range(4))
def test_a_part_holds_what_lies_within_its_depth(seed):
    net, depth = random_oracle(seed, most=12)[0].network(), seed % 3
    middle = net.variables[-1]
    near = nx.ego_graph(net.graph, middle, depth, undirected=True)
    picture = laid_out(net, around=middle, depth=depth)
    assert set(nodes_of(picture)) == set(near)
    assert len(picture.get("edges", [])) == len(near.edges)


def test_a_part_counts_what_it_leaves_out_and_answers_for_the_whole():
    nodes = nodes_of(laid_out(example("machine"), evidence={"Start": "fails"}, around="Lamp"))
    assert set(nodes) == {"Lamp", "BatteryFlat"}
    assert "+ 1 parent, 3 children" in nodes["BatteryFlat"]["label"]
    whole = example("machine").query("BatteryFlat", {"Start": "fails"})
    assert f"{whole['yes']:.1%}" in nodes["BatteryFlat"]["label"]


def test_a_part_of_a_chain_too_long_to_draw_whole():
    net = example("umbrella", plates={"t": 6000})
    nodes = nodes_of(laid_out(net, expand=True, around=["Rain[50]", "Umbrella[3]"]))
    assert set(nodes) == {*(f"Rain[{t}]" for t in (3, 49, 50, 51)), "Umbrella[3]", "Umbrella[50]"}


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"around": "Rian"}, EvidenceError, 'Did you mean "Rain"'),
        ({"around": []}, BayesNetError, "name at least one"),
        ({"around": "Rain", "depth": -1}, BayesNetError, "0 or more"),
        ({"depth": 2}, BayesNetError, "name one"),
    ],
)
def test_a_part_that_makes_no_sense_is_refused(options, error, cause):
    with pytest.raises(error, match=cause):
        example("sprinkler").to_graphviz(**options)


@pytest.mark.parametrize(
    "net",
    [
        example("umbrella", plates={"t": 100}),
        example("grades", plates={"student": 17}),
        example("k_out_of_n", plates={"pump": 80}),
        BayesianNetwork.from_arcs([("Class", f"Feature {i}") for i in range(100)]),
        BayesianNetwork.from_arcs([(f"Cause {i}", "Effect") for i in range(40)]),
    ],
    ids=["chain", "crossed plates", "plate", "children", "parents"],
)
def test_a_wide_picture_is_folded_and_no_node_covers_another(net):
    picture = laid_out(net, expand=True)
    *_, width, height = json.loads(f"[{picture['bb']}]")
    assert 1 / 3 < width / height < 3 and width < 2500
    assert set(nodes_of(picture)) == set(net.variables)
    boxes = [
        (*centre(node), 36 * float(node["width"]), 36 * float(node["height"]))
        for node in nodes_of(picture).values()
    ]
    for (x, y, w, h), (x2, y2, w2, h2) in combinations(boxes, 2):
        assert abs(x - x2) > w + w2 or abs(y - y2) > h + h2


def test_a_folded_chain_reads_like_lines_of_text():
    nodes = nodes_of(laid_out(example("umbrella", plates={"t": 50}), expand=True))
    order = [(-y, x) for x, y in (centre(nodes[f"Rain[{t}]"]) for t in range(1, 51))]
    assert order == sorted(order)
