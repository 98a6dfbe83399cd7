"""Each rule in plain words, with the names of one instance."""

import pytest

from bayesnet import BayesianNetwork, example
from bayesnet.explorer.contents import contents


def said(net, name):
    variables = contents(net._model, net._engine(), None)["variables"]
    return " | ".join(next(each["rule"] for each in variables if each["name"] == name))


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        (
            {"states": ["ok", "bad"], "any": {"when": {"A[i]": "high"}, "then": "bad"}},
            "X[2] = bad if any of these holds, and otherwise X[2] = ok: | A[2] = high",
        ),
        (
            {"all": {"when": {"A[i]": ["low", "high"], "B": "yes"}, "then": "yes"}},
            "yes if all of these hold, and otherwise X[2] = no: | A[2] = low or high | Bolt = yes",
        ),
        ({"count": {"when": {"B": "no"}}}, "X[2] counts how many of these hold: | Bolt = no"),
        (
            {"noisy_or": {"when": {"B": "yes"}, "link": 0.999999, "leak": 1e-7, "then": "no"}},
            "= no. If none does, X[2] = yes. | Bolt = yes: 99.9999% | Anything else: 0.00001%",
        ),
        (
            {
                "states": ["severe", "mild", "none"],
                "noisy_max": {"causes": {"A[i]": {"high": [0.1, 0.3, 0.6]}}, "absent": "none"},
            },
            "prevails. | A[2] = high: mild 30%, severe 10%",
        ),
        (
            {"states": ["cool", "hot"], "ranked": {"weights": {"A[i]": -2}, "sd": 0.1}},
            "10% of the scale: | A[2], with weight 2: low pulls towards hot",
        ),
        (
            {"formula": "A[i] >= mid and (not B or N in (1, 2))"},
            "X[2] is yes if A[2] is at least mid and ((it is false that Bolt holds) or "
            "N is one of 1, 2), otherwise no.",
        ),
        (
            {"formula": "10 - (N - 1) * 2 + 3 * (A[i] == high)"},
            "X[2] is 10 − (N − 1) × 2 + (3 if A[2] is high).",
        ),
        (
            {"formula": "up if bernoulli(min(N / 4, 0.4)) else down"},
            "X[2] is up with probability (the least of N / 4 and 0.4), otherwise down.",
        ),
        (
            {"bins": [0], "formula": "normal(sd=2, mean=-N)"},
            "from the normal distribution with mean −N and standard deviation 2.",
        ),
    ],
)
def test_a_rule_names_the_instance_and_its_own_parents(rule, words):
    net = BayesianNetwork().add_plate("i", 2)
    net.add("A[i]", states=["low", "mid", "high"], table=[0.2, 0.3, 0.5])
    net.add("B", label="Bolt", states=["yes", "no"], table=[0.5, 0.5])
    net.add("N", states=[1, 2, 3], table=[0.2, 0.3, 0.5])
    assert said(net.add("X[i]", **rule), "X[2]").endswith(words)


def test_a_rule_over_a_large_plate_lists_its_first_members():
    words = said(example("k_out_of_n", plates={"pump": 40}), "Cooling")
    assert "at least 3 of these hold" in words and words.endswith("Pump[30] = runs | and 10 more")
