"""The calls that need tables, on networks with measurements, against closed forms."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta, norm

import bayesnet
from bayesnet import faults, structure
from bayesnet.cli import main

SHOP = """
variables:
  Demand: {formula: "normal(100, 20)"}
  Survey: {formula: "normal(Demand, 10)", bins: [90, 110]}
  Order: {decision: [80, 100, 120], parents: [Survey]}
  Profit: {utility: "5 * min(Demand, Order) - 3 * Order"}
"""
WALK = """
plates: {t: 2}
variables:
  Depth[t]: {formula: "normal(Depth[t-1] + 1, 0.1)", initial: "normal(1, 0.3)"}
  Seen[t]: {formula: "normal(Depth[t], 0.2)"}
"""


@pytest.fixture(scope="module")
def tank():
    return bayesnet.example("tank")


def bursts(gauge, corroded=0.1):
    mean, sd = 300 + 0.9 * (gauge - 300), np.sqrt(90 + 900)
    return corroded * norm.cdf(mean, 420, sd) + (1 - corroded) * norm.cdf(mean, 500, sd)


def test_an_explanation_names_the_declared_variables_in_round_intervals(tank):
    best = tank.mpe({"Gauge": 390})
    assert list(best.states) == ["Corroded", "Strength", "Stress", "Bursts", "Loss"]
    assert best.states["Stress"] == "(380, 385]"
    best = tank.map("Bursts", {"Gauge": 390})
    assert 1 - best.probability == pytest.approx(bursts(390), rel=3e-3)
    density = norm.logpdf(390, 300, np.sqrt(1000))
    assert best.log_joint == pytest.approx(density + np.log(best.probability), abs=1e-3)


@pytest.mark.parametrize("sign, right", [(">=", "yes"), (">", "no")])
def test_a_reading_on_a_threshold_is_on_its_right_side(sign, right):
    net = bayesnet.BayesianNetwork().add("Load", formula="normal(150, 30)")
    net.add("Over", formula=f"Load {sign} 190")
    assert net.mpe({"Load": 190}).states == {"Over": right}


def test_a_reading_may_stand_beside_a_formula_whose_range_is_checked():
    net = bayesnet.BayesianNetwork().add("A", formula="normal(5, 1)")
    net.add("B", formula="normal(A, 1)", bins=[5], range=[-50, 50])
    assert net.mpe({"A": 6}).probability == pytest.approx(norm.cdf(1), 1e-3)


def test_tests_and_impacts_are_of_readings(tank):
    assert set(tank.next_test("Bursts", {"Gauge": 390}).index) == {
        *("Corroded", "Strength", "Stress", "Loss")
    }
    found = tank.impact("Bursts", {"Gauge": 390, "Corroded": "yes"}, state="yes")
    assert found.finding["Gauge"] == "390"
    assert found.without["Corroded"] == pytest.approx(bursts(390), rel=3e-3)


def test_a_decision_takes_a_reading_as_that_number():
    shop, mean, sd = bayesnet.loads(SHOP), 100 + 0.8 * 9, np.sqrt(80)
    z = (100 - mean) / sd
    right = 5 * (100 - sd * (z * norm.cdf(z) + norm.pdf(z))) - 300
    assert shop.decide({"Survey": 109}).expected_utility == pytest.approx(right, rel=3e-3)
    assert shop.ask("E(utility | Survey=109)") == pytest.approx(right, rel=3e-3)
    assert shop.decide().network.variables == shop.variables


def test_the_value_of_a_reading_is_that_of_the_number_and_not_of_its_bin():
    net = bayesnet.loads("""
variables:
  Gain: {formula: "normal(1, 4)"}
  Forecast: {formula: "normal(Gain, 3)", bins: [10]}
  Invest: {decision: [0, 1]}
  Profit: {utility: "Invest * Gain"}
""")
    for name, sd in ("Gain", 4), ("Forecast", 16 / 5):  # of the expected gain, given the reading
        right = sd * norm.pdf(1 / sd) - norm.cdf(-1 / sd)
        assert net.value_of_information(name, "Invest") == pytest.approx(right, rel=3e-3)


def test_a_formula_on_measurements_is_a_basic_event_by_its_own_name():
    net = bayesnet.BayesianNetwork().add("A", formula="normal(0, 1)")
    net.add("B", formula="normal(0, 1)", states=["ok", "high"], bins=[1])
    net.add("C", formula="normal(0, 1)").add("Over", formula="A + C > 2")
    net.add("Top", any={"when": {"B": "high", "Over": "yes"}})
    cuts = faults.cut_sets(net, "Top")
    assert list(cuts.events) == [("B",), ("Over",)]
    assert list(cuts.probability) == pytest.approx(norm.sf([1, np.sqrt(2)]), 3e-3)
    assert list(faults.importance(net, "Top").index) == ["B", "Over"]


def test_a_number_that_a_reading_settles_is_shown_in_a_narrow_interval():
    net = bayesnet.BayesianNetwork().add("C", formula="normal(20, 5)")
    net.add("F", formula="1.8 * C + 32")
    assert net.mpe({"C": 25}).states == {"F": "(76.99, 77.01]"}
    assert net.query("C", {"F": 77}).to_dict() == {"(24.99, 25.01]": 1}


def kalman(readings):
    """The walk's mean and variance after each, and the log density of those so far."""
    mean, variance, total = 0.0, 0.08, 0.0
    for seen in readings:
        mean, variance = mean + 1, variance + 0.01
        total += norm.logpdf(seen, mean, np.sqrt(variance + 0.04))
        gain = variance / (variance + 0.04)
        mean, variance = mean + gain * (seen - mean), variance * (1 - gain)
        yield mean, variance, total


def test_a_filter_follows_a_number_beyond_its_plate_and_past_a_surprise():
    following, readings = bayesnet.loads(WALK).filter(), (1.1, 2.3, 3.2, 7, 6.4)
    for seen, right in zip(readings, kalman(readings), strict=True):
        depth = following.step({"Seen": seen})["Depth"]
        found = depth.expectation(), depth.variance(), following.log_evidence
        assert found == pytest.approx(right, 2e-3)
    assert following.forecast(1)[0]["Depth"].expectation() == pytest.approx(right[0] + 1, 1e-3)


def test_a_filter_carries_states_beside_a_number():
    net = bayesnet.loads("""
plates: {t: 3}
variables:
  S[t]: {states: [a, b], parents: ["S[t-1]"], initial: [.5, .5], table: [[.9, .1], [.2, .8]]}
  X[t]: {formula: "normal(X[t-1] + (0 if S[t] == a else t), 1)", initial: "normal(0, 1)", bins: [3]}
  Y[t]: {formula: "normal(X[t], 1)"}
""")
    following = net.filter()
    *_, last = [following.step({"Y": y}) for y in (0, 2, 3)]
    for name in "SX":
        right = net.query(f"{name}[3]", {"Y": [0, 2, 3]})
        assert last[name].values == pytest.approx(right.values, 3e-3)


def test_frames_hold_readings(tank):
    rows = pd.DataFrame({"gauge": [300.0, 350, 390]})
    assert list(tank.predict_proba(rows, "Bursts").yes) == pytest.approx(bursts(rows.gauge), 0.02)
    assert list(tank.predict(rows, "Stress")) == pytest.approx([300, 345, 381], abs=1)
    densities = norm.logpdf(rows.gauge, 300, np.sqrt(1000))
    assert list(tank.log_likelihood(rows)) == pytest.approx(densities, abs=0.02)
    filled = tank.impute(rows.assign(Stress=np.nan))
    assert list(filled) == ["gauge", "Stress"]
    assert list(filled.Stress) == pytest.approx([300, 345, 381], abs=1)


def test_frames_hold_readings_far_outside_the_prior(tank):
    rows = pd.DataFrame({"Gauge": [300.0, 500, 900]})
    assert list(tank.predict(rows, "Stress")) == pytest.approx([300, 480, 840], abs=0.3)
    densities = norm.logpdf(rows.Gauge, 300, np.sqrt(1000))
    assert list(tank.log_likelihood(rows)) == pytest.approx(densities, abs=0.1)


def test_a_long_frame_counts_each_reading_by_its_density():
    walk, rows = bayesnet.loads(WALK), pd.DataFrame({"Seen": [1.1, 2.3]})
    right = norm.logpdf(1.1, 1, np.sqrt(0.13))
    right += norm.logpdf(2.3, 2 + 0.9 / 13, np.sqrt(0.09 * 4 / 13 + 0.05))
    assert walk.log_likelihood(rows, index={"t": None}).item() == pytest.approx(right, abs=0.05)


def test_a_run_may_be_longer_than_its_plate():
    seen = np.arange(1, 12) + np.random.default_rng(0).normal(0, 0.2, 11)
    found = bayesnet.loads(WALK).log_likelihood(pd.DataFrame({"Seen": seen}), index={"t": None})
    assert found.item() == pytest.approx(list(kalman(seen))[-1][2], abs=0.1)


def test_a_run_that_wanders_too_far_for_one_set_of_cells_is_refused():
    walk, rows = bayesnet.loads(WALK), pd.DataFrame({"Seen": np.zeros(11)})
    with pytest.raises(bayesnet.TooLargeError, match="over a run of 11 steps"):
        walk.log_likelihood(rows, index={"t": None})
    with pytest.raises(bayesnet.TooLargeError, match="over a run of 11 steps"):
        walk.predict(rows, "Depth", index={"t": None})


def test_a_bad_cell_is_told_of_by_its_own_column(tank):
    with pytest.raises(bayesnet.EvidenceError, match='"Gauge", row 1: Gauge is a number, and "a'):
        tank.predict_proba(pd.DataFrame({"Gauge": [300, "abc"]}), "Bursts")


def test_a_dask_frame_gets_means(tank):
    rows = pytest.importorskip("dask.dataframe").from_pandas(pd.DataFrame({"Gauge": [300, 390]}), 2)
    assert list(tank.predict(rows, "Stress").compute()) == pytest.approx([300, 381], abs=0.2)


def test_a_score_and_folds_count_readings_by_their_density():
    net = bayesnet.BayesianNetwork().add("A", states=["no", "yes"], table=[0.5, 0.5])
    net.add("B", formula="normal(3 if A == yes else 0, 2)").add("C", formula="B > 1")
    rows = net.sample(200, seed=0)
    is_yes = (rows.A == "yes").to_numpy()
    logs = np.log(np.where(is_yes, is_yes.mean(), 1 - is_yes.mean()))
    logs += norm.logpdf(rows.B, 3 * is_yes, 2)
    assert net.score(rows) == pytest.approx(logs.sum() - np.log(200) / 2, abs=0.5)
    folds = structure.cross_validate(rows, net, 2, "A")
    assert folds.log_loss.mean() == pytest.approx(-logs.mean(), abs=0.03)


def test_a_plan_and_a_strategy_name_the_declared_variables(tank):
    plan = tank.plan("Bursts", {"Gauge": 390})
    assert set(plan.order) == {"Corroded", "Strength", "Stress"}
    assert str(plan).startswith("Plan for P(Bursts | Gauge=390)")
    shop = bayesnet.loads(SHOP.replace(", bins: [90, 110]", ""))
    following = shop.decide().network
    assert following.variables == shop.variables
    assert following.query("Order", {"Survey": 140})["120"] == pytest.approx(1)


def test_a_fit_learns_tables_through_formulas_and_keeps_them(tank):
    rows = tank.copy().set_table("Corroded", [0.6, 0.4]).sample(1000, seed=1)
    fitted = tank.copy().fit(rows.drop(columns="Corroded"))
    assert fitted.variables == tank.variables
    learned = fitted.table("Corroded")["yes"]
    assert learned == pytest.approx((rows.Corroded == "yes").mean(), abs=0.03)
    assert fitted.ask("P(Bursts=yes | Gauge=390)") == pytest.approx(bursts(390, learned), 3e-3)


@pytest.mark.filterwarnings("ignore:.*no place for")
def test_another_format_gets_fine_bins(tank, tmp_path):
    with pytest.warns(bayesnet.BayesNetWarning, match="fine bins"):
        tank.save(tmp_path / "tank.xml")
    right = 0.1 * norm.cdf(-120 / np.sqrt(1800)) + 0.9 * norm.cdf(-200 / np.sqrt(1800))
    saved = bayesnet.load(tmp_path / "tank.xml")
    assert saved.variables == tank.variables
    assert saved.query("Bursts")["yes"] == pytest.approx(right, 0.03)


def test_a_picture_keeps_bins_in_order_and_shows_a_reading(tank):
    net = tank.copy().edit("Loss", bins=[1000 * 2**i for i in range(19)])
    source = net.to_graphviz({"Gauge": 390}).source
    places = [source.index(state) for state in net.states("Loss")]
    assert places == sorted(places)
    assert "others" not in source
    assert "Gauge = 390" in source


def test_the_plot_of_a_tail_is_the_survival_function(tank):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    ax = bayesnet.plot.distribution(tank, "Loss", {"Bursts": "yes"}, True, ax=figure.subplots())
    x, tail = ax.lines[0].get_data()
    assert tail == pytest.approx(norm.sf(np.log(x), 11, 1.5), rel=0.01)
    assert tail.min() < 1e-5


def test_the_commands_take_and_print_numbers(tmp_path, capsys):
    main(["query", "tank", "Stress", "-e", "Gauge=390"])
    assert "5%: 365.4 MPa, 50%: 381 MPa" in capsys.readouterr().out
    main(["query", "tank", "Stress", "-e", "Gauge=390", "--summary"])
    found = json.loads(capsys.readouterr().out)
    assert (found["mean"], found["percentiles"]["5"]) == pytest.approx((381, 365.4), 1e-3)
    (tmp_path / "rows.csv").write_text("Gauge\n390.5\n")
    main(["predict", "tank", str(tmp_path / "rows.csv"), "--target", "Stress"])
    line = capsys.readouterr().out.splitlines()[1]
    assert float(line.split(",")[1]) == pytest.approx(381.45, abs=1)


def test_a_sampled_number_within_a_bin_is_the_one_that_its_child_read():
    net = bayesnet.BayesianNetwork().add("A", bins=[10], range=[0, 20], table=[0.5, 0.5])
    rows = net.add("B", formula="A > 13").sample(300, seed=0, as_data=True)
    assert ((rows.A > 13) == (rows.B == "yes")).all()
    assert net.fit(rows).table("A").values[1] == pytest.approx((rows.A > 10).mean(), abs=0.01)


def either(formula, **keys):
    """X follows the formula, which may read a fair coin K."""
    net = bayesnet.BayesianNetwork().add("K", states=["a", "b"], table=[0.5, 0.5], **keys)
    return net.add("X", formula=formula)


@pytest.mark.parametrize("question", ["P(Bursts | Gauge=390)", "E(Loss | Stress > 351)"])
def test_a_plan_takes_the_numbers_in_a_question_as_they_are(tank, question):
    assert str(tank.plan(question)).startswith(f"Plan for P{question[1:]}\n")


@pytest.mark.parametrize("reading", [0, 1e-12, -1e-7])
def test_a_reading_near_zero_has_a_cell(reading):
    found = either("normal(1 if K == b else 0.2, 1)").map("K", {"X": reading})
    expected = norm.pdf(0.2) / (norm.pdf(0.2) + norm.pdf(1))
    assert found.probability == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("formula", "densities"),
    [
        ("exponential(2 if K == b else 1)", {-1: 0, -0.01: 0, 0: 1.5}),
        ("poisson(3 if K == b else 1)", {-1: 0, 0: (np.exp(-3) + np.exp(-1)) / 2}),
        ("uniform(0, 2 if K == b else 1)", {-0.1: 0, 0: 0.75, 2: 0.25, 2.1: 0}),
        ("exponential(1) if K == b else 0", {-1: 0, 0: 0.5}),
    ],
)
def test_a_reading_that_the_number_can_never_be_is_impossible(formula, densities):
    net = either(formula)
    logs = net.log_likelihood(pd.DataFrame({"X": list(densities)}))
    assert np.exp(logs).tolist() == pytest.approx(list(densities.values()), rel=5e-3, abs=0)
    with pytest.raises(bayesnet.ImpossibleEvidenceError, match=f"X={min(densities)} has prob"):
        net.map("K", {"X": min(densities)})


def test_a_count_is_never_a_fraction():
    with pytest.raises(bayesnet.ImpossibleEvidenceError, match=r"X=2\.5 has probability 0"):
        either("poisson(3 if K == b else 1)").mpe({"X": 2.5})


def test_the_credible_interval_of_a_number_without_bins():
    net = either("normal(2 if K == b else 0, 1)", counts=[5, 5])
    row = net.credible_interval("X").loc["(1.5, 2]"]
    given_a, given_b = (norm.cdf(2, mean) - norm.cdf(1.5, mean) for mean in (0, 2))
    shares = np.array([beta.ppf(0.05, 5, 5), 0.5, beta.ppf(0.95, 5, 5)])
    assert row.tolist() == pytest.approx(given_a + shares * (given_b - given_a), rel=0.03)


def test_a_count_of_zero_does_not_draw_the_cells_out_to_its_far_tail():
    net = either("poisson(3 if K == b else 1)").add("Y", formula="abs(X - 1)")
    net.add("Z", formula="X - 0.5 * Y")
    found = net.predict(pd.DataFrame({"X": [0, 4]}), "Z", max_memory=2**28)
    assert found.tolist() == pytest.approx([-0.5, 2.5])


def test_a_column_of_a_number_with_few_values_goes_by_its_own_name():
    net = either("uniform(1, 3)").add("Whole", formula="round(X)")
    with pytest.raises(bayesnet.EvidenceError, match='"Whole", row 1: Whole can never be 7'):
        net.predict_proba(pd.DataFrame({"Whole": [2, 7]}), "K")
