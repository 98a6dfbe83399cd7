"""Checks follow the names of variables and states, and go with what they ask about."""

import pytest

import bayesnet
from bayesnet.cli.files import run_checks

TEXT = """
plates: {t: 2}
variables:
  Wear: {states: [low, high], table: [0.7, 0.3]}
  Wearer: {states: [low, Wear], parents: Wear, table: {low: [0.9, 0.1], high: [0.5, 0.5]}}
  Up[t]: {states: [yes, no], table: [0.8, 0.2]}
  Cost: {parents: Wear, utility: {low: 1, high: 5}}
checks:
  - P(Wear=low | Wearer = low) > P(Wearer=Wear | do(Wear=high))
  - P(Wear={low, high}) > P(Up[2]=yes | Wear != low)
  - E(Cost | Wear=low) < 2
"""


def test_checks_follow_renamed_variables_and_states(tmp_path):
    path = tmp_path / "net.yaml"
    path.write_text(TEXT)
    net = bayesnet.load(path).rename("Wear", "Use").rename("Up", "On").rename("Cost", "Bill")
    net.set_states("Use", {"low": "high", "high": "a, b"}).save(path)
    saved = bayesnet.load(path)
    assert saved._model.checks == (
        'P(Use=high | Wearer = low) > P(Wearer=Wear | do(Use="a, b"))',
        'P(Use={high, "a, b"}) > P(On[2]=yes | Use != high)',
        "E(Bill | Use=high) < 2",
    )
    run_checks(saved)


GRADED = """
plates: {t: 3}
variables:
  Wear: {states: [low, medium, high], table: [0.6, 0.3, 0.1], label: Use}
  Leak: {states: [yes, no], parents: Wear, table: {high: [0.5, 0.5], _: [0.1, 0.9]}}
  Up[t]: {states: [yes, no], table: [0.8, 0.2]}
checks:
  - P(Wear=high) < 0.2
  - P(Wear > low) < 0.5
  - P(Leak=yes | Use={medium, high}) < 0.3
  - P(Up[3]=yes) > 0.7
"""


@pytest.mark.parametrize(
    ("change", "lost"),
    [
        (lambda n: n.remove("Leak"), [2]),
        (lambda n: n.remove("Wear", sum_out=True), [0, 1, 2]),
        (lambda n: n.remove("Leak").remove("Wear").resized({"t": 1}), [0, 1, 2, 3]),
        (lambda n: n.set_states("Wear", {"medium": "worn", "high": "worn"}), [0]),
        (lambda n: n.set_states("Wear", ["high", "medium", "low"]), [1]),
        (lambda n: n.edit("Leak", states=[1, 2, 3], table={"_": 1}), [2]),
        (lambda n: n.edit("Wear", label=None), [2]),
        (lambda n: n.rename("Up", "Use"), [2]),
        (lambda n: n.resized({"t": 2}), [3]),
    ],
)
def test_a_check_goes_with_what_it_asks_about(tmp_path, change, lost):
    net = bayesnet.loads(GRADED)
    checks = net._model.checks
    with pytest.warns(bayesnet.BayesNetWarning) as warnings:
        change(net).save(tmp_path / "net.yaml")
    assert sorted(i for w in warnings for i, c in enumerate(checks) if c in str(w.message)) == lost
    saved = bayesnet.load(tmp_path / "net.yaml")
    assert len(saved._model.checks) == len(checks) - len(lost)
    run_checks(saved)


def test_a_number_in_a_check_stays_when_its_bin_is_renamed():
    net = bayesnet.loads("""
    variables:
      Age: {states: [young, old], bins: [40], table: [0.3, 0.7]}
    checks:
      - P(Age < 40) < P(Age=55)
      - P(Age=young) < 0.5
    """).set_states("Age", {"young": "junior", "old": "senior"})
    assert net._model.checks == ("P(Age < 40) < P(Age=55)", "P(Age=junior) < 0.5")
    run_checks(net)
