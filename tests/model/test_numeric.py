"""Numeric variables, and the keys that say how a variable looks."""

import pytest

import bayesnet
from bayesnet import BayesianNetwork, EvidenceError, ModelError


def binned(**keys):
    size = len(keys["bins"]) + 1
    return BayesianNetwork().add("X", table=[1 / size] * size, **keys)


@pytest.mark.parametrize(
    ("keys", "states"),
    [
        ({"bins": [2.5, 7]}, {"(-inf, 2.5]": [-9, 2.5], "(2.5, 7]": [7], "(7, inf)": [7.1]}),
        ({"bins": [2], "closed": "left"}, {"(-inf, 2)": [1.9], "[2, inf)": [2]}),
        ({"bins": [2], "range": [0, 5]}, {"[0, 2]": [0, 2], "(2, 5]": [5]}),
        ({"bins": [2], "range": [0, 5], "closed": "left"}, {"[0, 2)": [0], "[2, 5]": [2, 5]}),
        ({"bins": [0, 0]}, {"(-inf, 0)": [-1e-300], "0": [0], "(0, inf)": [1e-300]}),
        ({"bins": [1, 1], "closed": "left"}, {"(-inf, 1)": [0], "1": [1], "(1, inf)": [1.1]}),
        ({"bins": [0], "range": [0, ".inf"], "closed": "left"}, {"0": [0], "(0, inf)": [1]}),
        ({"bins": [5], "range": [0, 5]}, {"[0, 5)": [4.9], "5": [5]}),
    ],
)
def test_bins_name_their_states_and_sort_numbers(keys, states):
    net = binned(**keys)
    assert net.states("X") == tuple(states)
    for state, numbers in states.items():
        for number in numbers:
            assert net.marginals({"X": number})["X"][state] == 1


@pytest.mark.parametrize("number", [-0.1, 5.1, "6"])
def test_a_number_outside_the_range_is_an_error(number):
    with pytest.raises(EvidenceError, match="its range is 0 to 5"):
        binned(bins=[2], range=[0, 5]).marginals({"X": number})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("bins: [1, 1, 1]", "both be the one number 1"),
        ("bins: [2, 1]", "must rise"),
        ("bins: [7], range: [0, 5]", "the cut 7 lies outside"),
        ("bins: [1], range: [5, 0]", "range is the lowest"),
        ("range: [0, 5]", "range goes with bins"),
        ("bins: [1], closed: both", "closed is right or left"),
        ("states: [a, b], values: [1]", "1 item for 2 states"),
        ("states: [a, b], values: {a: 1}", "nothing for b"),
        ("states: [a, b], values: [1, inf]", "finite"),
        ("labels: [A]", "needs the states"),
        ("label: [A]", "label takes text"),
        ("position: [1]", "two finite numbers"),
        ("color: red", "hexadecimal"),
        ("colour: red", 'Did you mean "color".*noisy_or.*group$'),
    ],
)
def test_a_bad_key_is_named_with_its_line(keys, message):
    with pytest.raises(ModelError, match=message) as caught:
        bayesnet.loads(f"variables:\n  X: {{{keys}}}")
    assert caught.value.line == 2


def test_the_keys_are_saved(tmp_path):
    text = """\
variables:
  Heat:
    label: Bearing heat
    states: [normal, hot]
    labels: [All is well, "Hot, very"]
    bins: [65]
    range: [20, inf]
    values: [50, 80.5]
    closed: left
    unit: °C
    type: number
    table: [0.5, 0.5]
    position: [120, -4.5]
    color: "#ffcc00"
    group: Pump 1
"""
    bayesnet.loads(text).save(tmp_path / "net.yaml")
    assert (tmp_path / "net.yaml").read_text(encoding="utf-8") == text
