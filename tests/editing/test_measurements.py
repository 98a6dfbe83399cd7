"""Edits beside formulas that read numbers, and so have no table."""

import pytest
from scipy.stats import norm

import bayesnet

TEXT = """
variables:
  Kind:   {states: [a, b, c], table: [0.2, 0.3, 0.5]}
  Size:   {formula: "normal(5 if Kind == a else 0, 1)", bins: [0, 3]}
  Gauge:  {formula: "normal(Size, 1)"}
  High:   {formula: "Gauge > (2 if Kind == a else 1)"}
  Alarm:  {states: [on, off], parents: [High], table: {yes: [0.9, _], no: [0.2, _]}}
  Profit: {utility: "2 * Gauge if Kind == a else 1"}
"""
HIGH = 0.2 * norm.sf(2, 5, 2**0.5) + 0.8 * norm.sf(1, 0, 2**0.5)
ALARM = 0.9 * HIGH + 0.2 * (1 - HIGH)


@pytest.mark.parametrize(
    "edit",
    [
        lambda net: net.set_states("Kind", {"a": "first"}),
        lambda net: net.set_states("Kind", ["c", "b", "a"]),
        lambda net: net.set_states("Kind", ["c", "d", "b", "a"]),
        lambda net: net.edit("Kind", states=["b", "c", "a"]),
        lambda net: net.set_states("Size", {"(0, 3]": "middle"}),
        lambda net: net.set_states("High", {"yes": "over", "no": "under"}),
        lambda net: net.remove_arc("High", "Alarm"),
    ],
)
@pytest.mark.filterwarnings("ignore:Kind. each new state")
def test_the_answers_stay(edit):
    assert edit(bayesnet.loads(TEXT)).query("Alarm")["on"] == pytest.approx(ALARM, rel=1e-3)


def test_a_formula_that_goes_by_the_order_of_states_is_refused():
    net = bayesnet.loads(TEXT.replace("2 * Gauge if Kind == a", "2 * Gauge if Kind < c"))
    with pytest.raises(bayesnet.ModelError, match=r"Profit .* goes by the order"):
        net.set_states("Kind", ["c", "b", "a"])


def test_so_is_the_formula_of_a_first_step():
    net = bayesnet.loads("""
plates: {t: 2}
variables:
  Kind:  {states: [a, b, c], table: [0.2, 0.3, 0.5]}
  On[t]: {formula: "On[t-1]", initial: Kind < c, states: [yes, no]}
""")
    with pytest.raises(bayesnet.ModelError, match="goes by the order"):
        net.set_states("Kind", ["c", "b", "a"])
    assert net.set_states("Kind", ["b", "a", "c"]).query("On[2]")["yes"] == pytest.approx(0.5)


def test_the_states_of_a_parent_that_is_summed_over_a_plate_can_move():
    net = bayesnet.loads("""
plates: {i: 3}
variables:
  Part[i]: {states: [ok, bad], table: [0.9, 0.1]}
  Stop:    {formula: "sum(Part[i] == bad) > 1"}
""")
    net.set_states("Part", {"bad": "failed"}).set_states("Part", ["failed", "ok"])
    assert net.query("Stop")["yes"] == pytest.approx(3 * 0.01 * 0.9 + 0.001)


def test_states_that_are_the_numbers_of_a_formula_cannot_swap_names():
    net = bayesnet.loads(TEXT).add("Level", formula="min(1, round(abs(Gauge)))", states=[0, 1])
    with pytest.raises(bayesnet.ModelError, match="goes by the order or the numbers"):
        net.set_states("Level", {0: 1, 1: 0})
