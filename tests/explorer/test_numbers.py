"""A page of a network with measurements."""

import pytest

import bayesnet
from tests.inference.test_tabled import SHOP


def test_a_typed_number_is_that_number(visit):
    station = bayesnet.example("pump_station")
    reader = visit(station)
    for rain in (31, 44):
        reader.go(f"#Rain={rain}")
        bars = reader.bars()
        assert list(bars) == list(station.variables)
        right = station.query("Overflow", {"Rain": rain}).values
        assert bars["Overflow"] == pytest.approx(right, rel=0.03)


def test_a_number_without_bins_shows_round_intervals_and_its_own_mean(visit):
    reader = visit(bayesnet.example("tank"), {"Gauge": 390})
    assert reader.findings() == ["Gauge = 390 MPa"]
    assert reader.text("[data-name=Stress] .mean") == "mean 381 ± 9.5"
    assert all(len(bars) <= 20 for bars in reader.bars().values())
    assert reader.bars()["Bursts"][0] == pytest.approx(0.010828, rel=0.01)
    reader.go("#;")
    assert reader.text("[data-name=Stress] .mean") == "mean 300 ± 30"
    assert reader.bars()["Bursts"][0] == pytest.approx(2.3498e-4, rel=0.05)
    reader.go("#Gauge=340")
    assert reader.bars()["Bursts"][0] == pytest.approx(3.7968e-4, rel=0.04)


def test_a_decision_goes_by_the_typed_number(visit):
    reader = visit(bayesnet.loads(SHOP), address="#Survey=109")
    right = bayesnet.loads(SHOP).decide({"Survey": 109}).options("Order").iloc[0]
    assert reader.numbers("utility", "[data-name=Order]") == pytest.approx(list(right), rel=0.01)


def test_a_page_with_measurements_is_small_and_its_tables_still_add_up(visit):
    tank = bayesnet.example("tank")
    assert len(tank.explore().html.encode()) < 700_000
    reader = visit(tank, address="#Corroded=yes")
    assert reader.bars()["Stress"] == pytest.approx(
        reader.press("Clear all").bars()["Stress"], 1e-9
    )
