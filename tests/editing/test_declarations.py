"""An edit keeps what it does not touch, and says why where it cannot apply."""

import numpy as np
import pandas as pd
import pytest

import bayesnet
from bayesnet import BayesNetWarning, ModelError, TooLargeError
from bayesnet.model.model import Model
from tests.inference.decisions.diagrams import MACHINE, OIL
from tests.shared import ROOT

PLANT = """
variables:
  Age:  {states: [new, used, old], table: [0.2, 0.5, 0.3], description: Years, color: "#ffcc00"}
  Load: {states: ["1", "2"], table: [0.6, 0.4]}
  Clog: {states: [yes, no], labels: [Blocked, Clear], table: [0.1, 0.9]}
  Wear: {states: [low, medium, high], ranked: {weights: {Age: 2}, sd: 0.2}}
  Shake:
    states: [calm, rough]
    noisy_max: {absent: calm, causes: {Wear: {high: [0.2, 0.8]}, Clog: {yes: [0.5, 0.5]}}}
  Heat: {bins: [65, 80], range: [0, 160], unit: C, formula: "normal(55 + 14 * Load, 8)"}
  Worry: {formula: Wear >= medium and Clog == yes}
  Stop: {states: [run, halt], any: {when: {Shake: rough, Worry: yes}, then: halt}}
  Size: {bins: [1, 2], values: [0.5, 1.5, 4], table: [0.5, 0.3, 0.2]}
  Alarm:
    states: [on, off]
    parents: [Clog, Load]
    table: {"yes, 1": [0.7, 0.3], "yes, 2": [0.9, 0.1], "no, 1": [0.1, 0.9], "no, 2": [0.2, 0.8]}
"""


@pytest.fixture
def plant():
    return bayesnet.loads(PLANT)


@pytest.fixture
def saved(tmp_path):
    def text_of(net):
        net.save(tmp_path / "net.yaml")
        return (tmp_path / "net.yaml").read_text(encoding="utf-8")

    return text_of


def tables(net):
    return [net.table(name).values.tolist() for name in net.variables]


@pytest.mark.parametrize(
    "text",
    [PLANT, OIL, MACHINE]
    + [p.read_text("utf-8") for p in sorted((ROOT / "networks").glob("*.yaml"))]
    + [p.read_text("utf-8") for p in sorted((ROOT / "tests/formats/released").glob("*.yaml"))],
    ids=lambda _: "",
)
def test_an_empty_edit_changes_nothing(text, saved):
    net = bayesnet.loads(text)
    before = saved(net)
    for name in net._model.with_utilities().variables:
        net.edit(name)
    assert saved(net) == saved(net.resized({})) == before


@pytest.mark.parametrize("new", ["X", "two words", "medium", "yes", "max"])
def test_a_new_name_reaches_rules_and_formulas(plant, saved, new):
    for name in plant.variables:
        renamed = bayesnet.loads(saved(plant.copy().rename(name, new)))
        assert renamed.variables == tuple(new if n == name else n for n in plant.variables)
        assert tables(renamed) == tables(plant)


def test_new_names_of_states_reach_rules_and_formulas(plant, saved):
    before = tables(plant)
    plant.set_states("Wear", {"medium": "so so", "high": "low", "low": "high"})
    plant.set_states("Clog", {"yes": "Age"}).set_states("Shake", {"rough": "wild"})
    plant.set_states("Worry", {"yes": "true", "no": "false"}).set_states("Stop", {"halt": "trip"})
    assert tables(bayesnet.loads(saved(plant))) == before
    assert plant.about("Clog") == {"labels": ("Blocked", "Clear")}


def test_rules_that_go_by_name_follow_a_new_order(plant):
    before = plant.query("Stop").values
    plant.set_states("Clog", ["no", "yes"])
    assert plant.query("Stop").values == pytest.approx(before)
    assert plant.about("Clog") == {"labels": ("Clear", "Blocked")}


def test_neighbouring_bins_merge_with_their_mean(plant):
    plant.set_states("Size", {"(-inf, 1]": "small", "(1, 2]": "small"})
    assert plant.bins("Size") == (2,)
    assert plant.table("Size").to_dict() == pytest.approx({"small": 0.8, "(2, inf)": 0.2})
    assert plant._model.variables["Size"].scale.values == pytest.approx((0.7 / 0.8, 4))


def test_a_new_state_has_uniform_rows_in_the_children():
    net = bayesnet.example("sprinkler")
    with pytest.warns(BayesNetWarning, match=r"GrassWet \(uniform\)"):
        net.set_states("Rain", [*net.states("Rain"), "hail"])
    assert net.table("Rain")["hail"] == 0
    assert net.table("Sprinkler")["hail"].values.tolist() == [0.5, 0.5]


def test_set_rows_changes_only_those_rows(plant):
    plant.set_rows("Alarm", {"yes, 2": [1, 0]}).set_rows(
        "Alarm", {"no": {"_": {"on": 0, "off": 1}}}
    )
    assert plant.table("Alarm").values[..., 0].tolist() == [[0.7, 1], [0, 0]]


def test_set_rows_of_one_instance_and_of_a_utility():
    net = bayesnet.loads(MACHINE).set_rows("State[2]", {"good, no": [0.5, 0.5]})
    assert [net.table(f"State[{t}]")["good", "no", "bad"] for t in (2, 3)] == [0.5, 0.3]
    assert net.table("State[2]")["bad", "no", "bad"] == 1
    assert net.set_rows("Earned", {"bad": -2}).table("Earned").values.tolist() == [[10], [-2]]


@pytest.mark.parametrize("name", ["Age", "Alarm", "Wear"])
def test_a_tables_own_dictionary_changes_nothing(plant, name):
    before = tables(plant)
    assert tables(plant.set_table(name, plant.table(name).to_dict())) == before


def test_edit_replaces_and_removes_keys(plant):
    plant.edit("Age", label="Its age", color=None, table=[0, 0, 1])
    assert plant.about("Age") == {"label": "Its age", "description": "Years"}
    assert plant.query("Age")["old"] == 1


def test_a_rule_and_a_table_take_each_others_place(plant):
    plant.edit("Alarm", noisy_or={"when": {"Clog": "yes", "Load": "2"}, "link": 0.5, "then": "on"})
    assert plant.table("Alarm")["yes", "2", "on"] == 0.75
    plant.edit("Worry", formula="Load > 1")
    assert plant.parents("Worry") == ("Load",)
    plant.edit("Worry", table={"1": [0, 1], "2": [0.5, 0.5]})
    assert plant.query("Worry")["yes"] == pytest.approx(0.2)


def test_rows_follow_their_parents_and_states_by_name(plant):
    plant.edit("Alarm", parents=["Load", "Clog"], states=["off", "on"])
    assert plant.table("Alarm")["1", "yes", "on"] == 0.7
    plant.edit("Clog", states=["stuck", "free"])
    assert plant.table("Alarm")["1", "stuck", "on"] == 0.7


def test_formulas_below_follow_new_values(plant):
    expected = bayesnet.loads(PLANT.replace('["1", "2"],', '["1", "2"], values: [0, 3],'))
    assert tables(plant.edit("Load", values=[0, 3])) == tables(expected)
    assert plant.edit("Size", bins=[1, 3]).states("Size")[1] == "(1, 3]"


def test_counts_stay_with_their_rows_and_go_with_their_table():
    frame = pd.DataFrame({"A": list("aab"), "B": list("xyy")})
    net = bayesnet.BayesianNetwork.from_arcs([("A", "B")]).fit(frame)
    twice = net.copy().partial_fit(frame).table("B")["a", "x"]
    net.rename("A", "C").edit("B", label="Bee").set_states("C", ["b", "a"])
    assert net.partial_fit(frame.rename(columns={"A": "C"})).table("B")["a", "x"] == twice
    assert not net.edit("B", table={"_": [1, 0]})._model.variables["B"].counts


def test_numbers_renamed_to_words_are_sampled_as_words():
    net = bayesnet.learn(pd.DataFrame({"A": [0, 1, 1]})).set_states("A", {0: "none", 1: "some"})
    assert set(net.sample(50, seed=0, as_data=True).A) == {"none", "some"}


def test_structure_alone_can_be_edited():
    net = bayesnet.BayesianNetwork.from_arcs([("A", "B"), ("B", "C"), ("C", "D")])
    net.add_arc("A", "D").reverse_arc("B", "C").remove_arc("A", "B").remove("C", sum_out=True)
    assert set(map(frozenset, net.graph.edges)) == set(map(frozenset, ["AB", "AD", "BD"]))
    assert net.set_states("A", ["x", "y"]).states("A") == ("x", "y")


def test_resized_is_as_loading_with_those_plates(saved):
    net = bayesnet.example("k_out_of_n")
    [plate] = net.plates
    assert saved(net.resized({plate: 9})) == saved(
        bayesnet.example("k_out_of_n", plates={plate: 9})
    )
    assert len(net.plates[plate]) == 5


def test_resized_drops_what_belonged_to_lost_members():
    net = bayesnet.loads(MACHINE).set_rows("State[3]", {"_": [0, 1]}).do({"Repair[3]": "no"})
    assert net.resized({"t": 4}).table("State[3]")["good", "yes", "bad"] == 1
    assert net.resized({"t": 2}).resized({"t": 4}).table("State[3]")["good", "yes", "bad"] == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda n: n.add_arc("Age", "Stop"), r'rule \(any\).*edit\("Stop", any='),
        (lambda n: n.remove_arc("Load", "Heat"), r"rule \(formula\).*set_table"),
        (lambda n: n.reverse_arc("Age", "Wear"), "rule"),
        (lambda n: n.remove("Wear", sum_out=True), "rule"),
        (lambda n: n.set_rows("Wear", {"new": [1, 0, 0]}), "rule"),
        (lambda n: n.add_arc("Alarm", "Clog"), "cycle: .*Alarm -> Clog"),
        (lambda n: n.add_arc("Age", "Age"), "cycle"),
        (lambda n: n.add_arc("Clog", "Alarm"), "already"),
        (lambda n: n.remove_arc("Clg", "Alarm"), 'Did you mean "Clog"'),
        (lambda n: n.remove_arc("Age", "Alarm"), "not a parent.*Clog, Load"),
        (lambda n: n.rename("Age", "Load"), "has a Load"),
        (lambda n: n.rename("Age", " "), "blank"),
        (lambda n: n.set_states("Alarm", ["on"]), "leaves out off"),
        (lambda n: n.set_states("Alarm", {"of": "x"}), 'Did you mean "off"'),
        (lambda n: n.set_states("Alarm", {"on": "_"}), "any state"),
        (lambda n: n.set_states("Age", ["old", "used", "new"]), "Wear.*order"),
        (lambda n: n.set_states("Age", {"used": "old"}), "rule"),
        (lambda n: n.set_states("Load", {"1": "3"}), "Heat.*numbers"),
        (lambda n: n.set_states("Size", {"(-inf, 1]": "(2, inf)"}), "neighbours"),
        (lambda n: n.set_rows("Alarm", {"yes, 1": [1, 1]}), "add up to 2"),
        (lambda n: n.set_rows("Alarm", {"maybe, 1": [1, 0]}), "maybe"),
        (lambda n: n.edit("Alarm", parents=["Clog", "Stop"]), "new table too"),
        (lambda n: n.edit("Alarm", states=["a", "b", "c"]), "new table too"),
        (lambda n: n.edit("Load", states=[1, 2, 3], table=[1, 0, 0]), "Alarm has rows"),
        (lambda n: n.edit("Alarm", tabel=[1]), 'Did you mean "table"'),
        (lambda n: n.edit("Age", utility=3), "has children"),
        (lambda n: n.resized({"t": 3}), "no plate"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(plant, saved, change, message):
    before = saved(plant)
    with pytest.raises(bayesnet.BayesNetError, match=message):
        change(plant)
    assert saved(plant) == before


def test_one_instance_is_not_edited_alone():
    with pytest.raises(ModelError, match="as a whole"):
        bayesnet.loads(MACHINE).add_arc("State[1]", "Bill[2]")


def test_a_table_past_the_limit_is_refused_before_it_is_made():
    net = bayesnet.BayesianNetwork()
    for name in "ABC":
        net.add(name, states=range(600), table=np.full(600, 1 / 600))
    with pytest.raises(TooLargeError):
        net.add_arc("A", "C").add_arc("B", "C")


def test_removing_a_leaf_does_not_look_at_the_other_variables(monkeypatch):
    class Unlisted(dict):
        def values(self):
            raise AssertionError("every variable was visited")

    net = bayesnet.BayesianNetwork.from_arcs((f"V{i}", f"V{i + 1}") for i in range(50))
    net._model.variables = Unlisted(net._model.variables)
    monkeypatch.setattr(Model, "copy", None)
    for i in range(50, 0, -1):
        net.remove(f"V{i}")
    assert list(net._model.variables) == ["V0"]


@pytest.mark.parametrize("name", ["Wear", "Clog", "Vibration", "Heat", "Power"])
def test_a_rule_turns_into_a_table_as_the_message_says(name):
    net = bayesnet.example("pump_station")
    before = net.query("Alarm").values
    with pytest.raises(ModelError, match=rf'set_table\("{name}", net.table\("{name}"\)\)'):
        net.add_arc("Season", name)
    net.set_table(name, net.table(name)).add_arc("Season", name)
    assert np.allclose(net.query("Alarm").values, before)


def test_no_table_is_offered_for_a_rule_over_a_plate():
    with pytest.raises(ModelError, match=r"count=…\)$"):
        bayesnet.example("pump_station").add_arc("Season", "Running")


def test_a_gate_that_names_its_parents_may_name_others():
    gate = {"when": {"Clog": "yes", "Worry": "yes"}, "then": "halt"}
    assert bayesnet.loads(PLANT).edit("Stop", any=gate).parents("Stop") == ("Clog", "Worry")


def test_a_utility_does_not_print_as_a_probability():
    lines = repr(bayesnet.example("roof").table("Fee")).splitlines()
    assert lines[:3] == ["U(Fee | Survey)", "Survey  utility", "yes     -600"]


@pytest.mark.parametrize(
    "change",
    [lambda n: n.set_states("A", ["z", "y", "x"]), lambda n: n.edit("C", parents=["B", "A"])],
)
def test_a_new_order_does_not_change_what_more_rows_teach(change):
    frame = pd.DataFrame({"A": list("xxxxxyzx"), "B": list("uuuvuuvu"), "C": list("ppppqqqp")})
    net = bayesnet.BayesianNetwork.from_arcs([("A", "C"), ("B", "C")]).fit(frame)
    turned, row = change(net.copy()).partial_fit(frame), {"A": "y", "B": "v"}
    assert turned.query("C", row)["p"] == pytest.approx(net.partial_fit(frame).query("C", row)["p"])
    assert not net.set_table("C", {"_": "p"})._model.variables["C"].seen


def test_spreads_follow_their_states(saved):
    net = bayesnet.BayesianNetwork().add("S", states=[1, 2, 3], spreads=[0, 0, 2], table=[0, 0, 1])
    assert net.set_states("S", [3, 2, 1]).query("S").variance() == 4
    assert bayesnet.loads(saved(net.set_states("S", {2: 1}))).states("S") == ("3", "1")


def test_a_number_that_do_has_set_outlasts_new_names_for_its_bins():
    net = bayesnet.BayesianNetwork().add_plate("t", 2)
    net = net.add("S[t]", states=["a", "b"], bins=[1], formula="normal(0, 1)").do({"S[1]": 0.3})
    assert net.set_states("S", {"a": "low"}).ask("E(S[1])") == pytest.approx(0.3)


def test_a_number_that_formulas_read_cannot_become_one_state():
    net = bayesnet.BayesianNetwork().add("X", formula="normal(1, 1)").add("Y", formula="2 * X")
    with pytest.raises(ModelError, match="Y, formula"):
        net.set_table("X", [1])
    with pytest.raises(ModelError, match="Y, formula"):
        net.edit("X", decision=net.states("X"))
    assert net.ask("E(Y)") == pytest.approx(2, rel=1e-3)


def test_a_new_name_does_not_capture_a_word_of_a_formula(saved):
    net = bayesnet.BayesianNetwork().add_plate("t", 2).add("S", states=[1, 2], table=[0.2, 0.8])
    net.add("Coin", formula="low if bernoulli(0.3) else high").add("F[t]", formula="S + t")
    with pytest.raises(ModelError, match="index of that plate"):
        net.rename("S", "t")
    again = bayesnet.loads(saved(net.rename("S", "low")))
    assert again.parents("Coin") == ()
    assert again.query("Coin")["low"] == pytest.approx(0.3)
