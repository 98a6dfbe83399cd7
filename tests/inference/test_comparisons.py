"""Comparisons and sets in questions."""

import pytest

import bayesnet
from bayesnet import EvidenceError, ImpossibleEvidenceError

NET = """
variables:
  Heat: {states: [normal, warm, hot], bins: [65, 80], range: [20, 120], table: [0.5, 0.3, 0.2]}
  Wear:
    states: [low, medium, high]
    parents: [Heat]
    table: {normal: [0.8, 0.2, 0], warm: [0.5, 0.3, 0.2], hot: [0.1, 0.3, 0.6]}
  Size: {states: [big, small, mid], values: [9, 1, 5], table: [0.1, 0.2, 0.7]}
  Age: {bins: [40, 60], type: integer, table: [0.5, 0.3, 0.2]}
  Calls: {states: [0, 1, 2+], bins: [0, 1], table: [0.6, 0.3, 0.1]}
  Faults: {bins: [0, 2], range: [0, 4], formula: "binomial(4, 0.5)"}
  Day: {bins: [2024-03-01], type: date, table: [0.25, 0.75]}
  Age>60: {states: [yes, no], table: [0.4, 0.6]}
"""


@pytest.fixture(scope="module")
def net():
    return bayesnet.loads(NET)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("P(Heat > 80)", 0.2),
        ("P(Heat>=80)", 0.2),
        ("P(Heat < 65)", 0.5),
        ("P(Heat ≤ warm)", 0.8),
        ("P(Heat != warm)", 0.7),
        ("P(Heat == warm)", 0.3),
        ("P(Heat > 120)", 0),
        ("P(Heat > -5)", 1),
        ("P(80 < Heat)", 0.2),
        ("P(65 < Heat <= 80)", 0.3),
        ("P(Heat > 65, Heat <= 80)", 0.3),
        ("P(Wear={medium, high} | Heat != normal)", (0.3 * 0.5 + 0.2 * 0.9) / 0.5),
        ("P(Wear != {low, medium} | Heat > 65, Heat < hot)", 0.2),
        ("P(Wear >= medium, Heat > 80)", 0.18),
        ("P(Wear=high | do(Heat=hot), Wear > low)", 2 / 3),
        ("P(Size > 4)", 0.8),
        ("P(Size > big)", 0.9),
        ("P(Age >= 61)", 0.2),
        ("P(Age < 41)", 0.5),
        ("P(Calls >= 1)", 0.4),
        ("P(Faults >= 3)", 5 / 16),
        ("P(Faults >= 2)", 11 / 16),
        ("P(Day > 2024-03-01)", 0.75),
        ("P(Age>60=yes)", 0.4),
        ("P(Age > 60)", 0.2),
        ('P("Age>60" != yes)', 0.6),
    ],
)
def test_a_comparison_is_the_states_that_satisfy_it(net, question, expected):
    assert net.ask(question) == pytest.approx(expected)


def test_a_comparison_for_each_state_of_what_is_given(net):
    answer = net.ask("P(Wear > low | Heat)")
    assert answer.states == ("{medium, high}",)
    assert answer.values.ravel() == pytest.approx([0.2, 0.5, 0.9])


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ("P(Heat > 70)", 'part of the state "warm".*nearest cuts: 65 and 80'),
        ("P(Wear | Heat <= 100)", "nearest cuts: 80 and 120"),
        ("P(Age >= 60)", "nearest cuts: 40 and 60"),
        ("P(Wear > 1)", "stand for no numbers"),
        ("P(Wear > medum)", 'Did you mean "medium"'),
        ("P(Wear > {low, high})", "not a set"),
        ("P(Haet > 80)", 'Did you mean "Heat"'),
        ("P(Heat >)", "expected a"),
        ("P(Wear | do(Heat > 80))", 'expected "="'),
    ],
)
def test_a_bad_comparison_says_why(net, question, message):
    with pytest.raises(EvidenceError, match=message):
        net.ask(question)


def test_a_finding_that_no_state_satisfies_is_impossible(net):
    with pytest.raises(ImpossibleEvidenceError):
        net.ask("P(Wear | Heat > 120)")


def test_a_comparison_on_a_number_heads_its_column_as_it_was_asked():
    answer = bayesnet.example("tank").ask("P(Stress > 350 | Corroded)")
    assert repr(answer).splitlines()[1].split("  ") == ["Corroded", "Stress > 350"]
