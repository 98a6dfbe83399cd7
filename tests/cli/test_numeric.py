"""Comparisons in -e, and the means that the command prints."""

from pathlib import Path

import pytest

NET = """
variables:
  Heat: {states: [ok, warm, hot], bins: [60, 80], range: [20, 120], unit: °C, table: [0.5, 0.3, _]}
  Wear:
    states: ["<5", "{some}", high]
    parents: [Heat]
    table: {ok: [0.8, 0.2, 0], warm: [0.5, 0.3, 0.2], hot: [0.1, 0.3, 0.6]}
"""


@pytest.fixture(autouse=True)
def net(command):
    Path("net.yaml").write_text(NET, encoding="utf-8")


@pytest.mark.parametrize(
    ("findings", "expected"),
    [
        ("-e 'Heat>80'", 0.6),
        ("-e 'Heat != ok'", 0.36),
        ("-e 'Heat={warm, hot}'", 0.36),
        ("-e 'Heat > 60' -e 'Heat <= 80'", 0.2),
        ("-e '60 < Heat <= 80'", 0.2),
        ("-e 'Heat==hot, Wear != <5'", 2 / 3),
        ("-e 'Wear={some}'", 0),
        ("-e 'Wear=<5'", 0),
    ],
)
def test_findings_may_be_comparisons(command, findings, expected):
    assert command.json(f"query net.yaml Wear {findings}")["high"] == pytest.approx(expected)


def test_a_bound_inside_a_bin_is_refused(command):
    assert "nearest cuts: 60 and 80" in command.refusal("query net.yaml Wear -e 'Heat>70'")


def test_a_numeric_posterior_has_its_mean(command):
    for line in ("Heat", "--marginals"):
        assert "  mean 61 °C, sd 23.4 °C\n" in command(f"query net.yaml {line}")
    assert "given Wear=high: mean 90 °C, sd 14.1 °C" in command("query net.yaml 'P(Heat | Wear)'")
    assert command("query net.yaml 'P(Heat > 60)'") == "P(Heat > 60) = 0.5000\n"


def test_a_mean_needs_a_state_for_each_condition(command):
    assert command("query net.yaml 'E(Heat | Wear=high)'") == "E(Heat | Wear=high) = 90\n"
    for line in ("'E(Heat | Wear)'", "'E(Heat | Wear)' --json", "'E(Heat | do(Wear))'"):
        assert "the condition Wear needs a state" in command.refusal(f"query net.yaml {line}")
