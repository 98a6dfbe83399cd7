"""Measurements and counts: answers against closed forms, whatever the bins."""

import math
import pickle

import numpy as np
import pytest
from scipy import integrate, stats

import bayesnet
from bayesnet import (
    BayesNetError,
    BayesNetWarning,
    EvidenceError,
    ImpossibleEvidenceError,
    ModelError,
    TooLargeError,
)
from tests.inference.closed_forms import ROWS, case, network, true_error

NORMAL = stats.norm()


def close(value, share=2e-3):
    return pytest.approx(value, rel=share, abs=0)


def risk():
    return network(
        Stress="normal(300, 30)",
        Strength="normal(400, 30)",
        Breaks="Stress > Strength",
        Loss="lognormal(9, 1) if Breaks else 0",
    )


BREAKS = NORMAL.sf(100 / 30 / 2**0.5)


@pytest.mark.parametrize("name", ROWS)
def test_hard_cases(name):
    build, question, evidence, right = ROWS[name]
    assert build().ask(question, evidence) == close(right, 3e-3)


@pytest.mark.parametrize("seed", range(1, 17))
def test_the_error_is_honest_on_random_models(seed):
    net, target, evidence, posterior = case(seed)
    with bayesnet.resources(tolerance=3e-3):
        answer = net.query(target, evidence)
    assert true_error(answer, posterior) < max(answer.error, 3e-3)
    assert posterior.cdf(answer.quantile(0.95)) == pytest.approx(0.95, abs=1e-3)


@pytest.mark.parametrize(
    ("formulas", "question", "right"),
    [
        ({"A": "normal(5, 1)", "B": "max(A - 5, 0)"}, "P(B=0)", 0.5),
        ({"A": "normal(0, 1)", "B": "round(A)"}, "P(B=0)", 2 * NORMAL.cdf(0.5) - 1),
        ({"A": "normal(0, 1)", "B": "A * A"}, "P(B > 9)", 2 * NORMAL.sf(3)),
        ({"A": "normal(0, 1)", "B": "2 * A"}, "E(A | B=2)", 1),
        ({"A": "normal(0, 1)", "B": "normal(A, 1)"}, "E(A | B=30)", 15),
        ({"A": "normal(0, 1)", "B": "normal(0, 1)", "C": "A + B"}, "E(A | C=25)", 12.5),
        ({"A": "normal(0, 1)", "B": "sqrt(A) if A > 0 else 0"}, "P(B > 1)", NORMAL.sf(1)),
        ({"A": "normal(0, 1)"}, "E(A | 1 < A < 2)", stats.truncnorm(1, 2).mean()),
        ({"A": "normal(0, 1)", "B": "normal(A, 1)"}, "P(B > 3 | do(A=1.5))", NORMAL.sf(1.5)),
        ({"A": "poisson(100)", "B": "binomial(A, 0.3)"}, "P(B > 45)", stats.poisson(30).sf(45)),
        ({"A": "0 if bernoulli(0.3) else poisson(2)"}, "P(A=0)", 0.3 + 0.7 * math.exp(-2)),
        ({"A": "0.5 if bernoulli(0.3) else poisson(2)"}, "P(A <= 1)", 0.3 + 2.1 * math.exp(-2)),
        ({"A": "poisson(2)", "B": "2.5 * A"}, "P(B=5)", stats.poisson(2).pmf(2)),
        ({"A": "gamma(0.001, 0.001)"}, "E(A)", 1),
        ({"A": "gamma(3, 1)", "B": "1 / A"}, "E(B)", 0.5),
        ({"A": "uniform(0, 1)", "B": "1 / A"}, "P(B > 100)", 0.01),
        ({"A": "pert(1, 2, 9)"}, "E(A)", 3),
        ({"A": "student_t(3, 1, 2)"}, "P(A > 20)", stats.t(3, 1, 2).sf(20)),
    ],
)
def test_points_counts_and_awkward_shapes(formulas, question, right):
    assert network(**formulas).ask(question) == close(right)


@pytest.mark.parametrize(
    ("formula", "law"),
    [
        ("lognormal(A, 0.5)", stats.lognorm(0.5, scale=math.e**2)),
        ("uniform(A - 1, 6)", stats.uniform(1, 5)),
        ("triangular(0, A, 8)", stats.triang(0.25, 0, 8)),
        ("pert(0, A, 8)", stats.beta(2, 4, scale=8)),
        ("gamma(A, 0.5)", stats.gamma(2, scale=2)),
        ("exponential(A)", stats.expon(scale=0.5)),
        ("weibull(A, 3)", stats.weibull_min(2, scale=3)),
        ("student_t(5, A, 2)", stats.t(5, 2, 2)),
        ("poisson(A)", stats.poisson(2)),
        ("binomial(40, A / 10)", stats.binom(40, 0.2)),
    ],
)
def test_each_distribution_is_observed_and_drawn(formula, law):
    net = network(A="uniform(1, 3)", B=formula).do({"A": 2})
    density = law.logpmf(3) if hasattr(law, "pmf") else law.logpdf(3)
    assert net.log_evidence({"B": 3}) == pytest.approx(density)
    drawn = net.sample(4000, seed=0)["B"]
    assert (drawn <= law.ppf(0.8)).mean() == pytest.approx(law.cdf(law.ppf(0.8)), abs=0.02)


@pytest.mark.parametrize(
    "formulas",
    [
        {"B": "student_t(1, 0, 1)"},
        {"A": "uniform(0, 1)", "B": "1 / A"},
        {"A": "normal(1, 1)", "B": "1 / A"},
    ],
)
def test_an_infinite_mean_is_refused(formulas):
    with pytest.raises(BayesNetError, match="mean of B does not settle"):
        network(**formulas).ask("E(B)")


def test_a_heavy_tail_has_quantiles_but_no_variance():
    answer = network(A="student_t(2, 5, 1)").query("A")
    assert answer.quantile(0.99) == close(stats.t(2, 5).ppf(0.99))
    assert str(answer).endswith("mean 5, sd undefined")
    with pytest.raises(BayesNetError, match="variance of A"):
        answer.variance()


@pytest.mark.parametrize(
    ("first", "second"),
    [("poisson(2)", "1 / A"), ("normal(1, 1)", "log(A)"), ("normal(1, 1)", "log(A) > 0")],
)
def test_an_undefined_formula_says_where(first, second):
    with pytest.raises(ModelError, match=r"B, formula: at character 1.*given A = .*not a finite"):
        network(A=first, B=second).query("B")


@pytest.mark.parametrize("bins", [None, [0], [100, 200], list(range(0, 600, 50))])
def test_no_answer_depends_on_the_bins(bins):
    net = network(Load={"formula": "normal(150, 40)", "bins": bins}, High="Load > 190")
    assert net.query("High")["yes"] == close(NORMAL.sf(1))
    assert [net.query("High", {"Load": x})["yes"] for x in (105, 199)] == [0, 1]
    assert net.query("Load").variance() == close(1600)


def test_a_reading_of_a_variable_with_a_table_reaches_formulas():
    load = {"bins": [100, 200], "range": [0, 300], "table": [0.3, 0.3, 0.4]}
    net = network(Load=load, High="Load > 190")
    answers = [net.query("High", {"Load": x})["yes"] for x in (105, 199, "(100, 200]")]
    assert answers == pytest.approx([0, 1, 0.1])


def test_a_point_mass_is_a_state_and_a_finding():
    net = risk()
    answer = net.query("Loss")
    assert answer["0"] == close(1 - BREAKS, 1e-5) and answer.quantile(0.9) == 0
    assert answer.expectation() == close(BREAKS * math.exp(9.5))
    assert [net.query("Breaks", {"Loss": x})["yes"] for x in (0, 5000)] == [0, 1]
    assert net.ask("E(Loss | Breaks)") == close([math.exp(9.5), 0])


def test_a_rare_loss_has_a_mean_given_a_high_stress():
    stress = np.linspace(350, 600, 2001)
    bursts = 0.1 * NORMAL.cdf((stress - 420) / 30) + 0.9 * NORMAL.cdf((stress - 500) / 30)
    chance = integrate.trapezoid(
        bursts * stats.truncnorm(5 / 3, np.inf, 300, 30).pdf(stress), stress
    )
    found = bayesnet.example("tank").ask("E(Loss | Stress > 350)")
    assert found == close(chance * math.exp(11 + 1.5**2 / 2))


def test_marginals_agree_with_queries():
    net = bayesnet.example("pump_station")
    found = net.marginals({"Alarm": "sounds", "Heat[1]": 83})
    for name in ("Rain", "Overflow", "Heat[2]"):
        answer = net.query(name, {"Alarm": "sounds", "Heat[1]": 83})
        assert found[name].values == close(answer.values, 3e-3)
    assert found["Heat[1]"].expectation() == 83


def test_plates_of_readings():
    x = np.random.default_rng(0).uniform(0, 10, 30)
    y = 1 + 2 * x + np.random.default_rng(1).normal(0, 0.5, 30)
    wide = "normal(0, 100)"
    net = network({"i": 30}, A=wide, B=wide, X_i="uniform(0, 10)", Y_i="normal(A + B * X[i], 0.5)")
    assert net.ask("E(B)", {"X": x, "Y": y}) == close(np.polyfit(x, y, 1)[0], 1e-4)
    coin = network({"i": 500}, P="beta(1, 1)", Heads_i="bernoulli(P)")
    assert coin.ask("E(P)", {"Heads": ["yes"] * 400 + ["no"] * 100}) == close(401 / 502, 1e-4)


def test_sharp_readings_of_the_same_sum():
    net = network(
        A="normal(0, 1)", B="normal(0, 1)", C="normal(A + B, 1e-3)", D="normal(A + B, 1e-3)"
    )
    assert net.ask("E(A | C=1, D=1)") == close(0.5)


def test_readings_that_allow_only_a_sliver():
    net = network({"i": 3}, A="normal(0, 10)", Y_i="uniform(A - 0.001, A + 0.001)")
    assert net.ask("E(A)", {"Y": [2, 2.0004, 2.001]}) == pytest.approx(2.0005, abs=1e-6)


def test_a_second_narrow_peak_is_not_lost():
    net = network({"i": 20}, A="normal(0.001, 10)", Y_i="normal(A * A, 0.01)")
    assert net.ask("P(A > 0)", {"Y": [4] * 20}) == close(0.5)


@pytest.mark.parametrize(("name", "mean"), [("sum", 2), ("mean", 0.5), ("min", 0.2), ("max", 0.8)])
def test_aggregates_over_a_plate(name, mean):
    assert network({"i": 4}, X_i="uniform(0, 1)", Y=f"{name}(X[i])").ask("E(Y)") == close(mean)


def test_a_sum_of_states_is_exact():
    die = {"states": [1, 2, 3, 4, 5, 6], "table": [1 / 6] * 6}
    answer = network({"i": 12}, Die_i=die, Total="sum(Die[i])").ask("P(Total >= 71)")
    assert answer == close(13 / 6**12, 1e-9)


def test_a_chain_is_saved_renamed_and_intervened_on(tmp_path):
    walk = {"formula": "normal(X[t-1] + t, 1)", "initial": "normal(Start, 1)"}
    net = network({"t": 4}, Start="uniform(0, 2)", X_t=walk).rename("Start", "S")
    assert net.ask("E(X[4])") == close(10)
    net.do({"X[2]": 0.5}).save(tmp_path / "net.yaml")
    loaded = pickle.loads(pickle.dumps(bayesnet.load(tmp_path / "net.yaml")))
    assert loaded.ask("E(X[4])") == close(7.5)
    assert loaded.discretised().query("X[4]").expectation() == close(7.5)


@pytest.mark.parametrize(
    ("keys", "question", "ends", "drop"),
    [
        (
            {"formula": "exponential(1e-6)", "bins": [1000], "range": [0, 8760]},
            "P(X <= 1000)",
            0.0009995,
            0.1146,
        ),
        ({"formula": "poisson(5)", "states": [0, 1, 2, 3]}, "P(X=0)", 0.006738, 0.02542),
    ],
)
def test_what_falls_outside_must_be_said(keys, question, ends, drop):
    with pytest.raises(ModelError, match=r"Add outside: ends .* or outside: drop"):
        network(X=keys)
    found = [network(X={**keys, "outside": way}).ask(question) for way in ("ends", "drop")]
    assert found == close([ends, drop])


def test_outside_is_asked_for_once_a_parent_without_bins_is_cut():
    net = network(A="normal(0, 5)", B={"formula": "normal(A, 1)", "bins": [0], "range": [-9, 9]})
    with pytest.raises(ModelError, match="Add outside"):
        net.query("B")


def test_conflicting_numbers_are_named():
    net = network(A="uniform(0, 1)", B="uniform(0, 1)", C="A + B", D="normal(0, 1)")
    with pytest.raises(ImpossibleEvidenceError) as caught:
        net.query("B", {"C": 1.9, "A": 0.2, "D": 1})
    assert caught.value.conflict == {"C": 1.9, "A": 0.2}
    with pytest.raises(EvidenceError, match="A is a number"):
        net.query("B", {"A": "high"})


def test_a_table_needs_the_bins_of_its_parent():
    with pytest.raises(ModelError, match="A is a number without bins"):
        network(A="normal(0, 1)", B={"states": ["a", "b"], "parents": "A", "table": [[0.5, 0.5]]})


def test_the_tolerance_is_met_warned_of_or_refused():
    net = network(A="lognormal(0, 1)", B="lognormal(0, 1)", C="A * B > 500")
    with bayesnet.resources(tolerance=1e-4):
        answer = net.query("C")
    assert answer.error < 1e-4 and answer["yes"] == close(5.5542e-6, 2e-4)
    with (
        bayesnet.resources(tolerance=1e-9, operations=1e8),
        pytest.warns(BayesNetWarning, match="error"),
    ):
        net.query("C")
    with pytest.raises(TooLargeError, match="approximate"):
        net.query("C", max_memory=2000)


@pytest.mark.parametrize(
    ("formulas", "question", "right"),
    [
        ({"B": "A ** 2"}, "P(B < 1e-6)", stats.chi2.cdf(1e-6, 1)),
        ({"B": "A * (2 - A)"}, "P(B > 0.999999)", NORMAL.cdf(1.001) - NORMAL.cdf(0.999)),
        ({"B": "normal(0, 1)", "C": "A ** 2 + B ** 2"}, "P(C < 1e-4)", stats.chi2.cdf(1e-4, 2)),
        ({"B": "round(A, 1)"}, "P(B = 0.2)", NORMAL.cdf(0.25) - NORMAL.cdf(0.15)),
        ({"N": "poisson(1e4)", "B": "N / 2"}, "P(B = 5000)", stats.poisson.pmf(1e4, 1e4)),
        (
            {"M": "poisson(1500)", "N": "poisson(1500)", "B": "(M + N) / 2"},
            "P(B > 1500)",
            stats.poisson.sf(3000, 3000),
        ),
        ({"N": "poisson(1e4)", "B": "100 * N"}, "P(B > 1e6)", stats.poisson.sf(1e4, 1e4)),
        ({"B": "exp(-(A - 2) ** 2 / 2e-6)"}, "E(B)", 1e-3 * math.exp(-2)),
        ({"B": "normal(A, 0.01)", "C": "B - A"}, "P(C > 0.02)", NORMAL.sf(2)),
        ({"Z": "normal(0, 0.01)", "B": "A + Z", "C": "B - A"}, "P(C > 0.02)", NORMAL.sf(2)),
    ],
)
def test_what_happens_within_a_cell_is_not_lost(formulas, question, right):
    assert network(A="normal(0, 1)", **formulas).ask(question) == close(right)


@pytest.mark.parametrize("divisor", ["normal(3, 1)", "poisson(9)"])
def test_a_ratio_has_no_mean_if_its_divisor_may_be_zero(divisor):
    with pytest.raises(BayesNetError, match="divisor may be 0"):
        network(B=divisor, R="1 / B").ask("E(R)")


def test_readings_with_bounded_noise_leave_a_narrow_window():
    net = network({"i": 3}, X="normal(0, 100)", Y_i="uniform(X - 1, X + 1)")
    assert net.query("X", {"Y": [4.0005, 5.9995, 5]}).variance() == close(0.001**2 / 12)


@pytest.mark.parametrize(
    ("means", "weights"),
    [((4e4, 6e4), (2.5, 1.5)), ((2e3, 3), (2.5, 1.5)), ((4e3, 6e3), (2, 2))],
)
def test_a_mix_of_counts_in_the_thousands_has_its_ties(means, weights):
    (m, n), (a, b), cost = map(stats.poisson, means), weights, np.dot(means, weights)
    net = network(M=f"poisson({means[0]})", N=f"poisson({means[1]})", Cost=f"{a} * M + {b} * N")
    counts = np.arange(*m.interval(1 - 1e-12))
    chances, rest = m.pmf(counts), (cost - a * counts) / b
    assert net.ask(f"P(Cost > {cost})") == close(chances @ n.sf(rest), 1e-4)
    assert net.ask(f"P(Cost = {cost})") == close(chances @ n.pmf(rest), 1e-3)


def test_one_value_of_a_mix_of_huge_counts_is_refused():
    net = network(M="poisson(4e8)", N="poisson(6e8)", Cost="2.5 * M + 1.5 * N")
    with pytest.raises(TooLargeError, match="interval"):
        net.ask("P(Cost = 1.9e9)")
    with pytest.raises(TooLargeError, match="interval"):
        net.add("Hit", formula="Cost == 1.9e9").query("Hit")


def test_a_mix_of_counts_in_the_hundreds_is_exact():
    net, m = network(M="poisson(400)", N="poisson(600)", Cost="2.5 * M + 1.5 * N"), np.arange(999)
    chances, n, rest = stats.poisson.pmf(m, 400), stats.poisson(600), (1900 - 2.5 * m) / 1.5
    assert net.ask("P(Cost = 1900)") == close(chances @ n.pmf(rest), 1e-4)
    assert net.ask("P(Cost > 1900)") == close(chances @ n.sf(rest), 1e-4)


@pytest.mark.parametrize(
    ("formula", "value", "question", "right"),
    [
        ("min(A, B)", 1, "P(A = 1)", 0.25),
        ("min(A, B)", 1, "P(A > 1)", 0.75),
        ("min(2 * A, B)", 1, "P(A = 0.5)", 1 / 7),
        ("max(A - 1, 1 - A)", 0.5, "P(A = 0.5)", 1 / (1 + math.exp(-1))),
        ("min(A - 1, B - 1)", 0, "P(A = 1)", 0.25),
        ("A + B", 2, "P(A = 1)", 0),
    ],
)
def test_an_exact_reading_may_give_one_value_a_chance(formula, value, question, right):
    net = network(A="exponential(1)", B="exponential(3)", M=formula)
    assert net.ask(question, {"M": value}) == close(right)


def test_an_exact_reading_may_be_zero():
    net = network(A="normal(0, 1)", B="normal(0, 1)", M="max(A, B)")
    assert net.ask("P(A = 0)", {"M": 0}) == close(0.5)


@pytest.mark.parametrize(
    ("parent", "formula"),
    [
        ("gamma(0.5, 0.5)", "normal(0, 1 / sqrt(G))"),
        ("uniform(0, 1)", "normal(3, 1 / (1 - G))"),
        ("exponential(1)", "exponential(G)"),
    ],
)
def test_a_tail_that_is_heavy_through_a_parent_has_no_mean(parent, formula):
    with pytest.raises(BayesNetError, match="does not settle"):
        network(G=parent, X=formula).ask("E(X)")


def test_a_heavy_tail_may_still_have_a_mean():
    assert network(G="gamma(1.5, 1)", X="exponential(G)").ask("E(X)") == close(2)


@pytest.mark.parametrize("bound", [20, 30, 50])
def test_a_very_rare_event_is_found(bound):
    net = network(A="normal(0, 1)", X="normal(A, 1)")
    assert net.ask(f"P(X > {bound})") == close(NORMAL.sf(bound / math.sqrt(2)))


def test_a_very_rare_sum_is_found():
    net = network(A="exponential(1)", B="exponential(1)", X="A + B")
    assert net.ask("P(X > 300)") == close(stats.gamma(2).sf(300))


@pytest.mark.parametrize("level", [1e-8, 1e-3, 1 - 1e-6])
def test_far_quantiles(level):
    net = network(A="gamma(0.5, 1)", B="gamma(2, 1)", X="A + B")
    for name, law in ("A", stats.gamma(0.5)), ("X", stats.gamma(2.5)):
        found = net.query(name).quantile(level)
        assert min(law.cdf(found), law.sf(found)) == close(min(level, 1 - level), 5e-3)


def test_a_number_is_compared_with_any_number_and_no_variable():
    assert risk().ask("P(Stress < inf)") == close(1)
    with pytest.raises(EvidenceError, match="add a third"):
        risk().ask("P(Stress > Strength)")


def test_a_quantile_stops_at_a_point_that_just_reaches_it():
    assert network(X="lognormal(9, 1) if bernoulli(0.1) else 0").query("X").quantile(0.9) == 0


def test_a_reading_in_another_unit_may_put_a_number_just_on_a_cut():
    net = network(C="normal(90, 10)", F="1.8 * C + 32", Boils="C >= 100")
    assert net.ask("P(Boils=yes | F = 212)") == net.ask("P(C = 100 | F = 212)") == 1
    assert net.marginals({"F": 212})["Boils"]["yes"] == 1


def test_a_greatest_number_is_not_compared_with_its_own_candidate():
    net = network(A="normal(0, 1)", B="normal(0, 1)", M="max(A, B)", First="M == A")
    with pytest.raises(ModelError, match="write A >= B"):
        net.query("First")


def test_samples_are_the_numbers_themselves():
    rows = risk().sample(4000, {"Breaks": "yes"}, seed=0)
    assert (rows.Stress > rows.Strength).all() and rows.Loss.nunique() == 4000
    assert rows.Stress.mean() == pytest.approx(risk().ask("E(Stress | Breaks=yes)"), abs=1.5)


def test_approximate_draws_the_numbers():
    net = network(A="normal(0, 1)", B="normal(A, 0.001)", C="B - A > 0.001", D="normal(A, 1)")
    answer = net.approximate("C", seed=0)
    assert answer["yes"] == pytest.approx(NORMAL.sf(1), abs=4 * answer.standard_error["yes"])
    assert net.approximate("A", {"D": 2}, seed=0).expectation() == pytest.approx(1, abs=0.02)


def test_the_discretised_network_is_ordinary(tmp_path):
    risk().discretised().save(tmp_path / "net.yaml")
    assert "formula" not in (tmp_path / "net.yaml").read_text()
    plain = bayesnet.load(tmp_path / "net.yaml")
    assert plain.query("Breaks")["yes"] == close(BREAKS, 0.01) and plain.query("Loss").error == 0
    assert plain.query("Breaks", {"Stress": 350})["yes"] == close(NORMAL.sf(5 / 3), 0.03)


def test_a_utility_reads_the_number():
    net = network(D={"decision": ["a", "b"]}, X="normal(10 if D == a else 12, 2)")
    assert net.ask("E(X | D=b)") == close(12)
    assert net.add("U", utility="X - 0.05 * X * X").decide().expected_utility == close(4.8)


def test_a_quantile_in_a_coarse_cell_is_cut_afresh():
    net, target, evidence, posterior = case(79)  # one cell holds more than the lowest 1%
    found = net.query(target, evidence).quantile(0.01)
    assert posterior.cdf(np.array([found])) == pytest.approx(0.01, rel=2e-3)
