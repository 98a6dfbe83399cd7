"""`learn` with tiers, weights, a consensus and a picture."""

import re
from pathlib import Path

import pytest

import bayesnet
from tests.learning.graphs import D, lawn


def arcs_in(path):
    return set(bayesnet.load(path).graph.edges)


def headless(path):
    found = re.findall(r"(\w+) -> (\w+) \[.*arrowhead=none", Path(path).read_text())
    return {frozenset(arc) for arc in found}


@pytest.mark.parametrize(
    ("tiers", "arc"), [("--tier b --tier A", "BA"), ("--tier a --tier B", "AB")]
)
def test_tiers_direct_an_arc_in_the_network_and_its_picture(command, tiers, arc):
    D.value_counts().reset_index().to_csv("d.csv", index=False)
    command(f"learn d.csv --weights count {tiers} -o n.yaml --picture n.dot")
    assert arcs_in("n.yaml") == {tuple(arc)}
    assert "penwidth=3.00" in Path("n.dot").read_text()
    assert not headless("n.dot")


@pytest.mark.parametrize("options", ["", "--consensus --resamples 8", "--resamples 8"])
def test_the_picture_has_no_head_where_the_rows_cannot_tell(command, options):
    lawn()[1].to_csv("d.csv", index=False)
    said = command(
        f"learn d.csv {options} --tier 'Rain, Hose' --tier Wet -o n.yaml --picture n.dot"
    )
    assert ("8 resamples of 3,000 rows" in said) == bool(options)
    assert len(arcs_in("n.yaml")) == 4
    assert headless("n.dot") == {frozenset(["Summer", "Sun"])}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--picture n.txt", "names none"),
        ("--tier A,C", "no column"),
        ("--tier A --tier A,B", "two tiers"),
        ("--threshold 80", "at most 1"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_written(command, options, cause):
    D.to_csv("d.csv", index=False)
    assert cause in command.refusal(f"learn d.csv -o n.yaml {options}")
    assert not Path("n.yaml").exists()
