"""What a picture shows, read back from Graphviz's own layout of it."""

import json
import random
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

import bayesnet
from bayesnet import BayesianNetwork, TooLargeError, example

needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="dot is not installed")
SVG = "{http://www.w3.org/2000/svg}"
MARKUP = [
    *("a:b", "node", "<5", "{x|y}", '"q"', "\\N", "好瓜", "[red]", "]", "a\\", "&amp;", "#1"),
    *('x" URL="y', '<IMG SRC="a.png"/>', "</FONT>>]; a -> b //"),
]


@pytest.fixture
def draw(tmp_path):
    """Draws a network, and gives the SVG's groups of one kind by their titles."""

    def groups(net, kind="node", **options):
        net.draw(tmp_path / "net.svg", **options)
        every = ElementTree.parse(tmp_path / "net.svg").iter(f"{SVG}g")
        return {g.findtext(f"{SVG}title"): g for g in every if g.get("class") == kind}

    return groups


def words(group):
    return [text.text.strip() for text in group.iter(f"{SVG}text")]


def outline(node):
    """Its shape, which a tooltip wraps in a link."""
    return next(each for each in node.iter() if "stroke" in each.attrib)


def fill(node):
    return outline(node).get("fill")


def layout(net, **options):
    """Graphviz's nodes and boxes, with their places."""
    return json.loads(net.to_graphviz(**options).pipe("json0"))["objects"]


def places(net):
    nodes = [each for each in layout(net, expand=True) if "pos" in each]
    return {node["name"]: json.loads(f"[{node['pos']}]") for node in nodes}


def coupled():
    net = BayesianNetwork().add_plate("t", 4)
    net.add("A[t]", parents="A[t-1], B[t-1]").add("B[t]", parents="A[t-1], B[t-1]")
    return net.add("C[t]", parents="A[t], B[t]").add("End", parents="C[4]")


def test_every_variable_and_arc_is_drawn_even_without_tables(draw):
    net = BayesianNetwork.from_arcs([("A", "B"), ("A", "C")], variables=["Alone"])
    shown = {name: words(node) for name, node in draw(net, tables=True).items()}
    assert shown == {name: [name] for name in net.variables}
    assert set(draw(net, "edge")) == {"A->B", "A->C"}


def test_an_empty_network_and_an_empty_plate_draw(draw):
    assert not draw(BayesianNetwork())
    net = example("k_out_of_n", plates={"pump": 0})
    assert "Pump[pump]" in draw(net, evidence={})
    assert set(draw(net, expand=True)) == {"Power", "Cooling", "Repairs"}


@pytest.mark.parametrize("name", ["grades", "umbrella", "k_out_of_n", "naive_bayes", "machine"])
def test_an_expanded_picture_is_the_networks_graph(draw, name):
    net = example(name, plates={"student": 4} if name == "grades" else None)
    assert set(draw(net, expand=True)) == set(net.variables)
    assert set(draw(net, "edge", expand=True)) == {f"{a}->{b}" for a, b in net.graph.edges}


@needs_dot
@pytest.mark.parametrize("seed", range(8))
def test_a_variable_lies_in_one_box_for_each_of_its_plates(seed):
    choose, net, plates = random.Random(seed), BayesianNetwork(), {"i": 2, "j": 3, "k": 5}
    for plate, size in plates.items():
        net.add_plate(plate, size)
    expected = {}
    for name in "ABCDE":
        own = choose.sample(list(plates), choose.randint(1, 3))
        net.add(label := f"{name}[{', '.join(own)}]")
        expected[label] = sorted(f"{plate} ({plates[plate]})" for plate in own)
    objects = layout(net)
    boxes = [
        (re.sub("<.*?>", "", box["label"]), json.loads(f"[{box['bb']}]"))
        for box in objects
        if "bb" in box
    ]
    for node in (each for each in objects if "pos" in each):
        x, y = json.loads(f"[{node['pos']}]")
        around = [label for label, (x0, y0, x1, y1) in boxes if x0 < x < x1 and y0 < y < y1]
        assert sorted(around) == expected.pop(node["name"])
    assert not expected


def test_nested_plates_are_drawn_once(draw):
    net = BayesianNetwork().add_plate("word", 9).add_plate("doc", 2)
    net.add("Word[word, doc]").add("Theme[doc]")
    assert [words(box) for box in draw(net, "cluster").values()] == [["doc (2)"], ["word (9)"]]


def test_the_pieces_of_a_crossed_plate_share_a_colour(draw):
    colours = {}
    for box in draw(example("grades"), "cluster").values():
        colours.setdefault(words(box)[0], []).append(fill(box))
    first, second = colours["course (2)"]
    assert [first] == [second] != colours["student (30)"]


def test_an_arc_from_another_instance_says_which(draw):
    arcs = draw(coupled(), "edge")
    assert words(arcs["A[t]->A[t]"]) == words(arcs["B[t]->A[t]"]) == ["t−1"]
    assert words(arcs["C[t]->End"]) == ["t = 4"]
    dashed = {name for name, arc in arcs.items() if arc[1].get("stroke-dasharray")}
    assert dashed == {f"{parent}[t]->{child}[t]" for parent in "AB" for child in "AB"}


@needs_dot
def test_time_runs_from_left_to_right():
    at = places(coupled())
    for name in "ABC":
        xs, ys = zip(*(at[f"{name}[{t}]"] for t in range(1, 5)), strict=True)
        assert list(xs) == sorted(xs) and len(set(ys)) == 1


@needs_dot
def test_chains_inside_a_plate_are_not_interleaved():
    net = BayesianNetwork().add_plate("p", 3).add_plate("t", 3)
    at = places(net.add("A[p, t]", parents="A[p, t-1]").add("B[p, t]", parents="A[p, t]"))
    row = sorted((name for name in at if name.startswith("A")), key=at.get)
    for p in "123":
        first = row.index(f"A[{p},1]")
        assert row[first : first + 3] == [f"A[{p},{t}]" for t in "123"]


@needs_dot
def test_the_pieces_of_a_crossed_plate_lie_side_by_side():
    heights = {n["name"]: n["pos"].split(",")[1] for n in layout(example("grades")) if "pos" in n}
    assert heights["Difficulty[course]"] == heights["Grade[student, course]"]


def test_plate_notation_expands_nothing():
    small, large = (example("umbrella", plates={"t": size}) for size in (7, 400_000))
    source = large.to_graphviz(tables=True).source
    assert "t (400000)" in source
    assert source.count("\n") == small.to_graphviz(tables=True).source.count("\n")
    assert not {"names", "parents", "variables"} & vars(large._expansion()).keys()


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ({"any": {"when": "on"}}, ["any: on"]),
        ({"all": {"when": "on"}}, ["all: on"]),
        ({"count": {"when": "off"}}, ["count: off"]),
        ({"at_least": {"when": "on", "k": 3}}, ["at least 3: on"]),
        ({"noisy_or": {"when": "on", "link": 0.8}}, ["noisy-OR: on", "link 0.8", "leak 0"]),
        (
            {"noisy_or": {"when": "on", "link": np.linspace(0.1, 0.9, 70), "leak": 0.01}},
            ["noisy-OR: on", "link 0.1 to 0.9", "leak 0.01"],
        ),
    ],
)
def test_an_aggregate_says_its_rule_in_place_of_a_table(draw, rule, said):
    net = BayesianNetwork().add_plate("i", 70).add("X[i]", states=["on", "off"], table=[0.5, 0.5])
    net.add("Y", parents="X[i]", **rule)
    assert words(draw(net, tables=True)["Y"]) == ["Y", *said]


def test_a_noisy_or_names_the_parent_of_each_link(draw):
    links = words(draw(example("machine"))["Start"])[-4:-1]
    assert links == ["BatteryFlat 0.95", "PlugFouled 0.6", "TankEmpty 1"]


def test_evidence_shades_the_observed_and_gives_the_rest_bars(draw):
    nodes = draw(example("sprinkler"), evidence={"GrassWet": "yes"})
    assert words(nodes["GrassWet"]) == ["GrassWet = yes"]
    assert words(nodes["Rain"]) == ["Rain", "yes", "35.8%", "no", "64.2%"]
    assert fill(nodes["GrassWet"]) != fill(nodes["Rain"]) == fill(nodes["Sprinkler"])
    xs = [
        [float(point.split(",")[0]) for point in piece.get("points").split()]
        for piece in nodes["Rain"].iter(f"{SVG}polygon")
    ]
    bar, rest = np.ptp(xs[0]), np.ptp(xs[1])
    assert bar / (bar + rest) == pytest.approx(0.3577, abs=0.01)


def test_an_uncertain_finding_is_shaded_and_keeps_its_bars(draw):
    nodes = draw(example("sprinkler"), evidence={"GrassWet": {"yes": 0.9, "no": 0.1}})
    assert words(nodes["GrassWet"])[1:4] == ["uncertain finding", "yes", "88.0%"]
    assert fill(nodes["GrassWet"]) != fill(nodes["Rain"])


def test_plate_notation_tells_partly_observed_from_observed(draw):
    net = example("naive_bayes")
    findings = ([None] * 4, ["present", None, None, None], ["present"] * 4)
    none, some, every = (draw(net, evidence={"Word": each}) for each in findings)
    assert words(some["Word[d]"]) == ["Word[d]", "1 of 4 observed"]
    assert words(some["Class"])[1:3] == ["spam", "94.5%"]
    assert len({fill(nodes["Word[d]"]) for nodes in (none, some, every)}) == 3


def test_an_intervention_on_an_instance_shows(draw):
    net = example("umbrella").do({"Rain[3]": "no"})
    assert words(draw(net)["Rain[t]"]) == ["Rain[t]", "1 of 5 set by do"]
    assert words(draw(net, expand=True, tables=True)["Rain[3]"]) == ["Rain[3]", "set to no by do"]
    assert "Rain[2]->Rain[3]" not in draw(net, "edge", expand=True)


def test_rounding_never_claims_certainty(draw):
    net = BayesianNetwork().add("A", states=["a", "b", "c"], table=[1 - 1e-6, 1e-6, 0])
    shown = words(draw(net, evidence={}, tables=True)["A"])
    assert shown[2:7:2] == [">99.9%", "1e-6", "0%"]
    assert shown[-3:] == [">0.999", "1e-06", "0"]


def test_a_table_has_a_row_for_each_combination(draw):
    shown = " ".join(words(draw(example("sprinkler"), tables=True)["GrassWet"]))
    rows = "on yes 0.99 0.01 on no 0.9 0.1 off yes 0.8 0.2 off no 0 1"
    assert shown == f"GrassWet Sprinkler Rain yes no {rows}"


def test_each_instance_shows_the_table_that_it_uses(draw):
    net = example("umbrella").set_table("Rain[3]", {"_": [0.25, 0.75]})
    nodes = draw(net, expand=True, tables=True)
    assert [words(nodes[f"Rain[{t}]"])[-1] for t in (1, 2, 3)] == ["0.5", "0.7", "0.75"]
    assert {"initial", "Rain[3]", "0.75"} <= set(words(draw(net, tables=True)["Rain[t]"]))


def test_many_states_rows_and_tables_are_abridged(draw):
    net, states = BayesianNetwork().add_plate("i", 9), [f"s{i}" for i in range(100)]
    net.add("A", states=states, table=np.arange(100) / 4950)
    net.add("B", states=states, parents=["A"], table=np.eye(100))
    net.add("C[i]", states=["x"], tables={i: [1] for i in range(1, 10)})
    bars, nodes = words(draw(net, evidence={})["A"]), draw(net, tables=True)
    assert bars[1::2] == [*states[89:], "89 others"]
    assert bars[-1] == f"{sum(range(89)) / 4950:.1%}"
    assert words(nodes["B"])[-1] == "88 more rows and 92 more states"
    assert "4 of 9 tables shown" in words(nodes["C[i]"])


@pytest.mark.parametrize("installed", [True, False], ids=["dot", "pygraphviz"])
def test_names_that_are_markup_are_drawn_as_typed(draw, installed, monkeypatch):
    if not installed:
        pytest.importorskip("pygraphviz")
        monkeypatch.setenv("PATH", "")
    net = BayesianNetwork('"><a href="x">')
    for i, name in enumerate(MARKUP):
        net.add(name, states=[name], parents=MARKUP[:i][-1:], table={"_": [1]})
    assert sorted(map(words, draw(net).values())) == sorted([name] for name in MARKUP)
    assert len(draw(net, "edge")) == len(MARKUP) - 1
    (whole,) = draw(net, "graph", evidence={"<5": "<5"}, tables=True).values()
    assert set(words(whole)) == {*MARKUP, "<5 = <5", "1", "100%"}
    tags = {each.tag.removeprefix(SVG) for each in whole.iter()}
    assert tags <= {"g", "title", "text", "path", "polygon", "polyline"}


def test_plates_and_rules_that_are_markup_are_drawn_as_typed(draw):
    net = BayesianNetwork().add_plate("<b>", ['"\\G'])
    net.add("A[<b>]", states=["&"], table=[1]).add("B", parents='A["\\G]', any={"when": "&"})
    (whole,) = draw(net, "graph").values()
    assert set(words(whole)) == {"A[<b>]", "<b> (1)", "B", "any: &", '<b> = "\\G'}


def test_control_characters_and_endless_names_draw(draw):
    net = BayesianNetwork().add("a\x00\nb").add("x" * 50_000).add("x" * 50_001)
    shown = sorted("".join(words(node)) for node in draw(net).values())
    assert shown == ["a\\x00\\nb", "x" * 240 + "…", "x" * 240 + "…"]


def test_too_many_instances_are_refused_before_they_are_expanded():
    net = example("umbrella", plates={"t": 100_000})
    with pytest.raises(TooLargeError, match=r"200,000 variables.*unexpanded"):
        net.to_graphviz(expand=True)
    assert "parents" not in vars(net._expansion())


def test_a_chain_whose_parent_is_still_to_come_is_an_error():
    net = BayesianNetwork().add_plate("t", 3).add("A[t]", parents="B[t-1]")
    with pytest.raises(bayesnet.ModelError, match="unknown parent"):
        net.to_graphviz()


def test_plate_notation_computes_no_posterior_that_it_does_not_show():
    net = example("grades", plates={"student": 30, "course": 30})
    evidence = {"Grade": [["pass"] * 30] * 30}
    with bayesnet.resources(operations=1e6):
        with pytest.raises(TooLargeError):
            net.marginals(evidence)
        assert net.to_graphviz(evidence).source != net.to_graphviz().source
    with pytest.raises(bayesnet.ImpossibleEvidenceError):
        net.to_graphviz({"Ability[1]": set()})


def test_a_small_probability_is_drawn_with_its_digits(draw):
    net = BayesianNetwork().add("A", states=["a", "b", "c"], table=[3.3e-5, 0.002, 0.997967])
    assert words(draw(net, evidence={})["A"])[2::2] == ["0.0033%", "0.2%", "99.8%"]


@pytest.mark.parametrize("installed", [True, False], ids=["dot", "pygraphviz"])
def test_a_description_is_a_tooltip_as_typed(draw, installed, monkeypatch):
    if not installed:
        pytest.importorskip("pygraphviz")
        monkeypatch.setenv("PATH", "")
    said = " ".join(["&foo;", "\\n", *MARKUP, "\\"])
    (link,) = draw(BayesianNetwork().add("A", description=said))["A"].iter(f"{SVG}a")
    assert link.attrib == {"{http://www.w3.org/1999/xlink}title": said}


def test_an_intervention_outside_the_plates_shows_until_its_table_changes(draw):
    net = example("sprinkler").do({"Sprinkler": "on"})
    nodes = draw(net)
    assert words(nodes["Sprinkler"]) == ["Sprinkler", "set to on by do"]
    assert [outline(nodes[name]).get("stroke-width") for name in ("Sprinkler", "Rain")] == [
        "3",
        None,
    ]
    assert words(draw(net.set_table("Sprinkler", [0.5, 0.5]))["Sprinkler"]) == ["Sprinkler"]


def test_labels_stand_for_names_in_titles_bars_and_tables(draw):
    net = BayesianNetwork().add_plate("t", 2)
    net.add("A", states=["a", "b"], table=[0.5, 0.5], label="Lung\n<cancer>", labels=["Yes", "No"])
    net.add("B[t]", states=["c"], parents="A", table={"_": [1]}, label="X-ray", labels=["Clear"])
    nodes = draw(net, evidence={"B[1]": "c"}, expand=True, tables=True)
    assert words(nodes["A"])[:5] == ["Lung <cancer>", "Yes", "50.0%", "No", "50.0%"]
    assert words(nodes["B[1]"])[:4] == ["X-ray[1] = Clear", "Lung <cancer>", "Clear", "Yes"]
    assert words(draw(net)["B[t]"]) == ["X-ray[t]"]


def test_a_colour_fills_a_node_unless_it_would_hide_the_text_or_the_shading(draw):
    net = BayesianNetwork()
    for name, colour in {"Pale": "#ffcc00", "Dark": "#000080", "Seen": "#ffcc00"}.items():
        net.add(name, states=["x"], table=[1], color=colour)
    nodes = draw(net, evidence={"Seen": "x"})
    assert fill(nodes["Pale"]) == "#ffcc00" != fill(nodes["Seen"])
    assert fill(nodes["Dark"]) == "#bfbfdf"
    assert [nodes[name][1].get("stroke") for name in ("Dark", "Seen")] == ["#000080", "#ffcc00"]
