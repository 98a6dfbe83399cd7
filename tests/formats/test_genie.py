"""GeNIe's looks, submodels, noisy-MAX, deterministic, MAU and temporal nodes."""

from itertools import product
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import bayesnet
from bayesnet import BayesianNetwork, BayesNetWarning, ModelError
from tests.formats.samples import reloaded, through_yaml

STATES = '<state id="y"/><state id="n"/>'


def cpt(name, numbers, parents="", role=""):
    role = role and f' dynamic="{role}"'
    inside = f"{STATES}<parents>{parents}</parents><probabilities>{numbers}</probabilities>"
    return f'<cpt id="{name}"{role}>{inside}</cpt>\n'


def loaded(nodes, after=""):
    return bayesnet.loads(f"<smile><nodes>\n{nodes}</nodes>{after}</smile>", "xdsl")


def elements(path):
    return {node.get("id"): node for node in ElementTree.parse(path).find("nodes")}


def test_a_look_survives_a_trip_through_yaml(tmp_path):
    shown = """<extensions><genie><submodel id="s"><name>Chest</name><submodel id="Left">
        <node id="A"><name>Lung cancer</name><interior color="e5f6f7"/>
        <position>500 300 601 340</position>
        <comment>c</comment></node></submodel></submodel></genie></extensions>"""
    assert through_yaml(loaded(cpt("A", "0.3 0.7"), shown), tmp_path / "a.xdsl").about("A") == {
        "label": "Lung cancer",
        "position": (550.5, 320),
        "color": "#e5f6f7",
        "group": "Chest / Left",
        "description": "c",
    }
    assert ElementTree.parse(tmp_path / "a.xdsl").find(".//submodel/submodel/node") is not None


def test_a_submodel_takes_no_id_of_a_node(tmp_path):
    net = BayesianNetwork().add("Pump", states=["ok", "no"], table=[1, 0], group="Pump")
    assert reloaded(net, tmp_path / "a.xdsl").about("Pump")["group"] == "Pump"
    assert ElementTree.parse(tmp_path / "a.xdsl").find(".//submodel").get("id") != "Pump"


@pytest.mark.parametrize("suffix", ["xdsl", "dne"])
def test_a_deterministic_node_stays_one_and_a_table_of_ones_does_not_become_one(tmp_path, suffix):
    results = "<parents>A</parents><resultingstates>n y</resultingstates>"
    nodes = cpt("A", "0.3 0.7") + cpt("B", "0 1 1 0", "A")
    net = loaded(f'{nodes}<deterministic id="C">{STATES}{results}</deterministic>')
    through_yaml(net, tmp_path / f"a.{suffix}").save(tmp_path / "b.xdsl")
    written = elements(tmp_path / "b.xdsl")
    assert (written["B"].tag, written["C"].findtext("resultingstates")) == ("cpt", "n y")
    net.set_table("C", [[0.5, 0.5], [0, 1]]).save(tmp_path / "b.xdsl")
    assert elements(tmp_path / "b.xdsl")["C"].tag == "cpt"


def noisy(causes):
    names = [f"P{number}" for number in range(causes)]
    inside = f"<parents>{' '.join(names)}</parents><strengths>{'1 0 ' * causes}</strengths>"
    inside += f"<parameters>{'0.5 0.5 0 1 ' * causes}0.1 0.9</parameters>"
    roots = "".join(cpt(name, "0.8 0.2") for name in names)
    return loaded(f'{roots}<noisymax id="C">{STATES}{inside}</noisymax>')


def test_a_wide_noisy_max_is_never_a_table(tmp_path):
    net = through_yaml(noisy(40), tmp_path / "a.xdsl")
    assert net.ask("P(C=n)") == pytest.approx(0.9 * 0.9**40)
    assert elements(tmp_path / "a.xdsl")["C"].findtext("strengths").split() == ["1", "0"] * 40


def test_a_noisy_max_can_be_kept_or_given_a_table():
    rows = pd.DataFrame({"P0": list("yyyn"), "P1": list("yyyn"), "C": list("yyyn")})
    assert noisy(2).fit(rows, "uniform", keep=["C"]).table("C").values[0, 0, 0] == pytest.approx(
        0.1
    )
    assert noisy(2).set_table("C", {"_": [0.3, 0.7]}).ask("P(C=y)") == pytest.approx(0.3)


RISING = """
plates: {i: 2, t: 3}
variables:
  A[i]: {states: [y, n], table: [0.3, 0.7]}
  Harm:
    states: [none, mild, grave]
    noisy_max: {causes: {"A[i]": {y: [0.2, 0.3, 0.5]}}, leak: [0.9, 0.06, 0.04]}
  Pain:
    states: [off, on]
    noisy_max: {absent: off, causes: {Harm: {grave: [0.1, 0.9], mild: [0.6, 0.4]}}}
  Alarm: {states: [y, n], parents: [Harm], table: {none: n, mild: n, grave: y}}
  Call[t]:
    states: [y, n]
    parents: ["Call[t-1]", Pain]
    initial: {off: [0.1, 0.9], on: [0.7, 0.3]}
    table: {"y, on": [0.95, 0.05], "n, on": [0.4, 0.6], _: [0.2, 0.8]}
"""
AS_CHAIN = RISING.replace("i: 2, ", "").replace("A[i]", "A")
AS_DIAGRAM = AS_CHAIN + "  Gain: {parents: [Harm], utility: {none: 0, mild: -1, grave: -9}}\n"


@pytest.mark.filterwarnings("ignore:.*cannot spell")
@pytest.mark.parametrize("text", [RISING, AS_CHAIN, AS_DIAGRAM], ids=["plates", "chain", "utility"])
def test_a_noisy_max_that_starts_with_absent_is_reversed_for_genie(tmp_path, text):
    net, path = bayesnet.loads(text), tmp_path / "a.xdsl"
    back, harm = reloaded(net, path), elements(path)["Harm"]
    assert (harm.tag, harm.findall("state")[-1].get("id")) == ("noisymax", "none")
    as_genie_reads = bayesnet.loads(path.read_text().replace("reversed", ""), "xdsl")
    assert as_genie_reads.states("Harm") == back.states("Harm")[::-1] == ("grave", "mild", "none")
    for copy in (back, as_genie_reads, reloaded(back, path.with_suffix(".yaml"))):
        last = "Call[3]" if text == AS_CHAIN else "Call_3"
        for name in ("Harm", "Pain", "Alarm"):
            expected = net.query(name, {"Call[3]": "y"}).to_dict()
            assert copy.query(name, {last: "y"}).to_dict() == pytest.approx(expected)
        if net.utilities:
            assert copy.decide().expected_utility == pytest.approx(net.decide().expected_utility)


def test_a_noisy_max_that_differs_by_instance_is_saved_as_tables(tmp_path):
    net = BayesianNetwork().add_plate("i", 3).add("A", states=["yes", "no"], table=[0.5, 0.5])
    net.add("B[i]", states=["none", "bad"], noisy_max={"causes": {"A": {"yes": ["_", "i / 4"]}}})
    with pytest.warns(BayesNetWarning, match="written as a full table"):
        back = reloaded(net, tmp_path / "a.xdsl")
    assert [back.ask(f"P(B_{i}=bad)") for i in (1, 2, 3)] == pytest.approx([1 / 8, 2 / 8, 3 / 8])


def test_a_noisy_max_with_no_idle_state_is_a_table(tmp_path):
    rule = {"causes": {"A": {"y": [0.4, 0.6], "n": [0.1, 0.9]}}, "absent": "n"}
    net = loaded(cpt("A", "0.3 0.7")).add("C", states=["y", "n"], noisy_max=rule)
    with pytest.warns(BayesNetWarning, match=r"noisy-MAX \(written as a full table\) of C"):
        back = reloaded(net, tmp_path / "a.xdsl")
    assert back.table("C").values.tolist() == net.table("C").values.tolist()


def mau(name, parents, inside):
    return f'<mau id="{name}"><parents>{parents}</parents>{inside}</mau>\n'


UTILITIES = cpt("A", "0.3 0.7") + "".join(
    f'<utility id="{name}"><parents>A</parents><utilities>1 10</utilities></utility>\n'
    for name in "UVW"
)


def test_mau_weights_are_folded_into_the_utilities():
    inner, outer = "<weights>2 3</weights>", "<weights>10 -1</weights>"
    net = loaded(UTILITIES + mau("M", "U V", inner) + mau("N", "M U", outer))
    folded = {name: each.table.ravel().tolist() for name, each in net._model.utilities.items()}
    assert folded == {"U": [19, 190], "V": [30, 300], "W": [1, 10]}


@pytest.mark.parametrize(
    ("parents", "inside", "cause"),
    [
        ("U V", "<expression>U*W</expression>", "unknown"),
        ("U V", "<weights>1</weights>", "1 number, not 2"),
        ("U A", "<weights>1 1</weights>", "its parent A is no utility"),
        ("U M", "<weights>1 1</weights>", "its parent M is no utility"),
    ],
)
def test_a_faulty_mau_is_refused(parents, inside, cause):
    with pytest.raises(ModelError, match=f":6: M.*{cause}"):
        loaded(UTILITIES + mau("M", parents, inside))


LATER = np.array([[[0.9, 0.1], [0.3, 0.7]], [[0.6, 0.4], [0.2, 0.8]]])  # by Fixed, then X before
IN_TIME = (
    cpt("Start", "0.25 0.75", role="init")
    + cpt("Fixed", "0.5 0.5")
    + cpt("X", "1 0 0.5 0.5 0.4 0.6 0 1", "Start Fixed", "plate")
    + cpt("End", "0.8 0.2 0.1 0.9", "X", "terminal")
)


def dynamic(order=1, parents="X", steps=3):
    numbers = " ".join(map(str, LATER.ravel()))
    inside = f"<parents>{parents}</parents><probabilities>{numbers}</probabilities>"
    return f'<dynamic numslices="{steps}"><cpt id="X" order="{order}">{inside}</cpt></dynamic>'


def test_a_dynamic_network_is_a_chain_and_is_written_back_as_one(tmp_path):
    first = np.array([[[1, 0], [0.5, 0.5]], [[0.4, 0.6], [0, 1]]])
    expected = sum(
        (0.25, 0.75)[start] * 0.5 * first[start, fixed] @ LATER[fixed] @ LATER[fixed] @ [0.8, 0.1]
        for start, fixed in product(range(2), repeat=2)
    )
    net = loaded(IN_TIME, dynamic())
    for each in (net, through_yaml(net, tmp_path / "a.xdsl")):
        assert each.variables == ("Start", "Fixed", "X[1]", "X[2]", "X[3]", "End")
        assert each.ask("P(End=y)") == pytest.approx(expected)
    roles = [node.get("dynamic") for node in elements(tmp_path / "a.xdsl").values()]
    assert roles == [None, None, "plate", "terminal"]


def test_the_parents_of_the_step_before_are_written_last(tmp_path):
    net = BayesianNetwork().add_plate("t", 4).add("U[t]", states=["y", "n"], table=[0.3, 0.7])
    net.add("X[t]", states=["y", "n"], parents="X[t-1], U[t]", table=LATER, initial=LATER[0])
    back = reloaded(net, tmp_path / "a.xdsl")
    assert back.parents("X") == ("U[t]", "X[t-1]")
    assert back.query("X[4]").values == pytest.approx(net.query("X[4]").values)


def test_a_chain_whose_steps_differ_is_unrolled(tmp_path):
    net = loaded(IN_TIME, dynamic()).do({"X[2]": "y"})
    with pytest.warns(BayesNetWarning, match=r'X_1 for "X\[1\]"'):
        back = reloaded(net, tmp_path / "a.xdsl")
    assert back.ask("P(End=y)") == pytest.approx(net.ask("P(End=y)"))


def test_a_dynamic_network_is_resized_as_it_loads():
    net = bayesnet.loads(
        f"<smile><nodes>{IN_TIME}</nodes>{dynamic()}</smile>", "xdsl", plates={"t": 5}
    )
    assert net.parents("End") == ("X[5]",)


@pytest.mark.parametrize(
    ("nodes", "after", "cause"),
    [
        (IN_TIME, dynamic(order=2), "X: a temporal arc of order 2"),
        (IN_TIME, dynamic(parents=""), "X: its table in <dynamic> lists no <parents>"),
        (
            IN_TIME,
            dynamic(parents="Fixed"),
            "Fixed has a temporal arc, but is no node of the plate",
        ),
        (IN_TIME, dynamic(steps="many"), "numslices"),
        (IN_TIME, '<dynamic numslices="3"/>', "Start is its parent in the first step only"),
        (
            IN_TIME.replace(' dynamic="terminal"', ""),
            dynamic(),
            "End: its parent X is in the plate",
        ),
    ],
    ids=lambda value: value[-20:],
)
def test_a_faulty_dynamic_network_is_refused(nodes, after, cause):
    with pytest.raises(ModelError, match=rf":\d+: .*{cause}"):
        loaded(nodes, after)
