"""Sweeps, draws, thresholds, sensitivity and checks, against closed forms."""

import json
import math

import jsonschema
import numpy as np
import pytest
import yaml
from scipy import stats

import bayesnet
from bayesnet import BayesianNetwork, BayesNetWarning, EvidenceError, ModelError, whatif
from bayesnet.cli import main
from bayesnet.variation.sensitivity import Sensitivity
from tests.shared import ROOT

SURVEY = """
parameters:
  fee: 5
  p: {value: 0.3, uncertainty: "beta(3, 7)"}
variables:
  Oil: {states: [yes, no], table: [p, _]}
  Test: {decision: [yes, no]}
  Seen: {states: [yes, no, none], formula: Oil if Test else none}
  Drill: {decision: [yes, no], parents: [Test, Seen]}
  Fee: {utility: -fee if Test else 0}
  Gain: {parents: [Drill, Oil], utility: {"yes, yes": 100, "yes, no": -50, "no, _": 0}}
"""


def survey_value(p, fee):
    return np.maximum.reduce([0 * p, 150 * p - 50, 100 * p - fee])


def cohort(drug, price=1500, care=6000, risk=0.06, relative_risk=0.6, quality=0.65):
    """The example's cost and health, by multiplying out its chain."""
    shares, cost, health = np.array([1.0, 0, 0]), 0.0, 0.0
    for t in range(1, 21):
        ill, dead = risk * relative_risk**drug, 0.01 * 1.05**t
        if t > 1:
            shares = shares @ [[1 - ill - dead, ill, dead], [0, 0.88, 0.12], [0, 0, 1]]
        cost -= shares @ [price * drug, care, 0] / 1.03 ** (t - 1)
        health += 30000 * (shares @ [1, quality, 0]) / 1.03 ** (t - 1)
    return np.array([cost, health])


def test_the_breakdown_adds_up_under_the_best_policies():
    net = bayesnet.loads(SURVEY)
    assert net.decide().breakdown().to_dict() == pytest.approx({"Fee": -5, "Gain": 30})
    assert net.ask("E(utility)") == pytest.approx(25)
    assert net.ask("E(Gain | Test=no, Drill=yes)") == pytest.approx(-5)
    assert net.ask("E(utility | do(Oil=yes))") == pytest.approx(100)
    with pytest.raises(EvidenceError, match="Oil needs a state"):
        net.ask("E(utility | Oil)")


def test_one_instance_of_a_utility_has_an_expectation():
    net = bayesnet.BayesianNetwork().add_plate("i", 3)
    net.add("Sold[i]", states=["yes", "no"], table=[0.25, 0.75])
    net.add("Pay[i]", parents=["Sold[i]"], utility={"yes": 8, "no": 0})
    parts = [net.ask(f"E(Pay[{i}] | Sold[2]=yes)") for i in (1, 2, 3, "i")]
    assert parts == pytest.approx([2, 8, 2, 12])
    with pytest.raises(EvidenceError, match=r"Pay\[4\]"):
        net.ask("E(Pay[4])")


def test_a_sweep_takes_every_combination():
    found = whatif.sweep(
        bayesnet.loads(SURVEY), "E(utility)", {"p": [0, 0.3, 0.95], "fee": [5, 40]}
    )
    assert found.index.names == ["p", "fee"]
    np.testing.assert_allclose(found, [survey_value(*each) for each in found.index], atol=1e-12)


@pytest.mark.parametrize("as_text", [True, False])
def test_each_draw_is_answered_as_its_own_network(as_text):
    question = "E(Cost | Treat=drug)"
    drawn = whatif.draws(
        bayesnet.example("treatment"), question if as_text else lambda net: net.ask(question), 20
    )
    expected = [cohort(1, **row)[0] for row in drawn.drop(columns="answer").to_dict("records")]
    np.testing.assert_allclose(drawn.answer, expected, rtol=1e-12)


def test_each_draw_has_its_own_best_strategy():
    drawn = whatif.draws(bayesnet.loads(SURVEY), "E(utility)")
    np.testing.assert_allclose(drawn.answer, survey_value(drawn.p, 5), atol=1e-12)
    assert stats.kstest(drawn.p, stats.beta(3, 7).cdf).pvalue > 0.01
    assert drawn.equals(whatif.draws(bayesnet.loads(SURVEY), "E(utility)"))


@pytest.mark.parametrize(
    "rule",
    [{"formula": "bernoulli(q) if A else no"}, {"noisy_or": {"when": {"A": "yes"}, "link": "q"}}],
)
def test_draws_reach_rules_through_derived_parameters(rule):
    net = BayesianNetwork(parameters={
        "q": "x / 2", "top": {"value": 1, "uncertainty": "uniform(0.5, 1)"},
        "x": {"value": 0.5, "uncertainty": "uniform(0, top)"},
    })  # fmt: skip
    net.add("A", states=["yes", "no"], table=[0.4, 0.6]).add("B", states=["yes", "no"], **rule)
    drawn = whatif.draws(net, "P(A=yes)", 30, evidence={"B": "no"})
    assert (drawn.x < drawn.top).all()
    np.testing.assert_allclose(drawn.answer, (0.4 - 0.2 * drawn.x) / (1 - 0.2 * drawn.x))


def test_tables_with_counts_are_drawn():
    net = BayesianNetwork().add_plate("i", 2).add("E[i]", states=["yes", "no"], counts=[2, 8])
    both = "P(E[1]=yes, E[2]=yes)"
    drawn = whatif.draws(net, both, 200).answer
    assert stats.kstest(np.sqrt(drawn), stats.beta(2, 8).cdf).pvalue > 0.01
    np.testing.assert_allclose(whatif.draws(net, lambda each: each.ask(both), 200).answer, drawn)


def test_a_faulty_draw_is_named():
    net = bayesnet.loads(SURVEY.replace("beta(3, 7)", "normal(0.3, 0.2)"))
    first = int(np.argmax(np.random.default_rng(0).standard_normal(1000) < -1.5))
    with pytest.raises(ModelError, match=rf":6: Oil: -[\d.]+ is negative \(at draw {first}, p = -"):
        whatif.draws(net, "E(utility)")
    with pytest.raises(ModelError, match=rf"not a finite number \(at draw {first}\)"):
        whatif.draws(net.with_parameters({"fee": "sqrt(p)"}), "E(utility)")


def test_what_cannot_be_answered_is_refused():
    net = bayesnet.loads(SURVEY)
    with pytest.raises(EvidenceError, match="not one number"):
        whatif.sweep(net, "P(Oil)", {"p": [0.1, 0.2]})
    with pytest.raises(ModelError, match='Did you mean "fee"'):
        whatif.sweep(net, "E(utility)", {"fees": [1]})
    with pytest.raises(bayesnet.ImpossibleEvidenceError, match="at p = 0"):
        whatif.sweep(net, "E(utility | Oil=yes)", {"p": [0.5, 0]})
    with pytest.raises(ModelError, match="nothing is uncertain"):
        whatif.draws(bayesnet.example("sprinkler"), "P(Rain=yes)")


def test_thresholds_equal_their_closed_forms():
    net = bayesnet.loads(SURVEY)
    assert whatif.thresholds(net, "fee", 0, 100) == [30]
    assert whatif.thresholds(net, "p", 0, 1) == [0.05, 0.9]
    assert whatif.thresholds(net, "fee", 0, 20) == []


def test_a_narrow_window_has_two_thresholds():
    net = BayesianNetwork(parameters={"x": 0}).add("Go", decision=["no", "yes"])
    net.add("Pay", utility="1e-6 - (x - 3.3) ** 2 if Go else 0")
    assert whatif.thresholds(net, "x", 0, 10) == pytest.approx([3.299, 3.301], rel=1e-9)


def test_policies_over_cells_that_move_are_not_compared():
    net = BayesianNetwork(parameters={"mean": 1}).add("X", formula="normal(mean, 1)")
    net.add("Go", decision=["no", "yes"], parents="X").add("Pay", utility="X if Go else 0")
    with pytest.raises(ModelError, match="Go goes by X, whose cells move"):
        whatif.thresholds(net, "mean", 0, 3)


def test_what_is_no_network_or_gives_no_one_number_is_refused():
    for call in (
        lambda: whatif.sweep("roof", "E(utility)", {"fee": [1]}),
        lambda: whatif.draws("roof", "E(utility)"),
        lambda: whatif.thresholds("roof", "fee", 0, 1),
    ):
        with pytest.raises(ModelError, match="Give a BayesianNetwork, not str"):
            call()
    with pytest.raises(EvidenceError, match="gives 2 numbers"):
        whatif.sweep(
            bayesnet.loads(SURVEY), lambda n: [0] * int(n.parameters["fee"]), {"fee": [1, 2]}
        )


def test_the_price_at_which_the_drug_pays():
    gain = [cohort(1, price).sum() - cohort(0).sum() for price in (0, 1)]
    found = whatif.thresholds(bayesnet.example("treatment"), "price", 0, 1e4)
    assert found == pytest.approx([gain[0] / (gain[0] - gain[1])], rel=1e-8)


@pytest.mark.parametrize(
    "pump",
    [
        {"formula": "bernoulli(1 - exp(-1e-5 * 8760))"},
        {"table": ["1 - exp(-1e-5 * 8760)", "_"]},
        {"noisy_or": {"when": {"Valve": "yes"}, "link": 0, "leak": "1 - exp(-1e-5 * 8760)"}},
    ],
)
def test_numbers_in_formulas_are_not_left_out(pump):
    net = BayesianNetwork().add("Valve", states=["yes", "no"], table=[1e-6, "_"])
    net.add("Pump", states=["yes", "no"], **pump).add(
        "Top", parents=["Pump", "Valve"], any={"when": "yes"}
    )
    by_rate = net.sensitivity("Top", "yes").iloc[0]
    assert (by_rate.variable, by_rate.value) == ("Pump", 1e-5)
    assert by_rate.derivative == pytest.approx(8760 * math.exp(-0.0876), rel=1e-5)
    swings = Sensitivity(net, "Top", "yes", None).swings(0.1, 10)
    assert [swing.number.variable for swing in swings] == ["Pump", "Pump", "Valve"]
    assert swings[0].answers[1] == pytest.approx(1 - math.exp(-0.0876 * 1.1), rel=1e-4)


def test_the_expected_utility_has_derivatives_by_parameters_and_utilities():
    found = (
        bayesnet.loads(SURVEY).sensitivity("E(utility)").set_index(["variable", "given"]).derivative
    )
    assert found["p", "parameter"] == pytest.approx(100)
    assert found["fee", "parameter"] == pytest.approx(-1)
    assert found["Gain", "Drill=yes, Oil=yes"] == pytest.approx(0.3)


@pytest.mark.parametrize("name", ["sprinkler", "machine"])
def test_moving_each_entry_agrees_with_the_exact_derivatives(name):
    net = bayesnet.example(name)
    target, seen = net.variables[0], net.variables[-1]
    state, evidence = net.states(target)[0], {seen: net.states(seen)[0]}
    exact, moved = (
        net.sensitivity(target, state, evidence),
        net.sensitivity(f"P({target}={state})", evidence=evidence),
    )
    both = exact.merge(moved, on=["variable", "given", "state"])
    assert len(both) > 10
    np.testing.assert_allclose(both.derivative_x, both.derivative_y, rtol=1e-3, atol=1e-6)


def test_a_number_that_cannot_move_is_named():
    net = BayesianNetwork(parameters={"k": 1}).add("A", states=["yes", "no"], table=[0.2, 0.8])
    net.add("B", parents=["A"], at_least={"when": "yes", "k": "k"})
    assert np.isnan(net.sensitivity("B", "yes").iloc[-1].derivative)
    with pytest.warns(BayesNetWarning, match=r"no nearby value: k \(1\)"):
        Sensitivity(net, "B", "yes", None).swings(0.1, 10)


def test_typed_tables_that_run_out_are_an_error():
    text = "plates: {t: 2}\nvariables:\n  Pay[t]: {utility: 100, tables: {1: 100, 2: 97}}"
    with pytest.raises(ModelError, match=r"none for Pay\[3\]"):
        bayesnet.loads(text).resized({"t": 3})
    with pytest.raises(ModelError, match=r"none for Pay\[3\]"):
        bayesnet.loads(text, plates={"t": 3})
    assert bayesnet.loads(text.replace("1: 100, ", ""), plates={"t": 3}).ask("E(utility)") == 297


@pytest.mark.parametrize(
    ("check", "status", "said"),
    [
        ("P(Oil=yes) < 0.5", 0, "ok"),
        ("0.2 < P(Seen=yes | do(Test=yes)) <= p and E(utility) > 2 * fee", 0, "E(utility) = 25"),
        ("P(Oil=yes) > P(Oil=no)", 1, "net.yaml:13: 1 of 1 check failed"),
        ("P(Oil=yes)", 1, "a check is a comparison"),
        ("P(Gas=yes) < 1", 1, 'net.yaml:13: the check "P(Gas=yes) < 1"'),
    ],
)
def test_the_command_runs_the_checks(check, status, said, tmp_path, capsys):
    bayesnet.loads(f"{SURVEY}checks:\n  - {check}\n").resized({}).save(tmp_path / "copy.yaml")
    assert main(["check", str(tmp_path / "copy.yaml")]) == status
    (tmp_path / "net.yaml").write_text(f"{SURVEY}checks:\n  - {check}\n")
    assert main(["check", str(tmp_path / "net.yaml")]) == status
    assert said in "".join(capsys.readouterr())


def test_the_command_sweeps_draws_and_finds_thresholds(tmp_path, capsys):
    (path := tmp_path / "net.yaml").write_text(SURVEY)

    def run(*words):
        assert main(["whatif", str(path), *words, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    assert run("E(utility)", "--sweep", "fee=0..50", "-e", "Test=yes")[2] == pytest.approx(
        {"fee": 10, "answer": 20}
    )
    assert len(run("P(Oil=yes)", "--draws", "7")) == 7
    assert run("--threshold", "fee=0..100", "--set", "p=0.2") == [20]
    assert (
        main(
            [
                "whatif",
                str(path),
                "E(utility)",
                "--sweep",
                "fee=1,2,p=0..1",
                "-o",
                str(tmp_path / "a.svg"),
            ]
        )
        == 0
    )
    assert "p = 0.5" in (tmp_path / "a.svg").read_text("utf-8")


@pytest.fixture
def validator(capsys):
    assert main(["schema"]) == 0
    schema = json.loads(capsys.readouterr().out)
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def test_every_example_and_released_file_is_valid_by_the_schema(validator):
    for path in [*ROOT.glob("networks/*.yaml"), *ROOT.glob("tests/formats/released/*.yaml")]:
        validator.validate(
            json.loads(json.dumps(yaml.safe_load(path.read_text(encoding="utf-8")), default=str))
        )


@pytest.mark.parametrize(
    "text",
    [
        "name: x",
        "variables: {A: {stats: [a]}}",
        "variables: {A: {states: a}}",
        "variables: {A: {bins: [1], closed: up}}",
        "variables: {A: {range: [0, 1]}}",
        "{variables: {}, parameters: {p: {uncertainty: x}}}",
    ],
)
def test_the_schema_finds_slips(validator, text):
    assert not validator.is_valid(yaml.safe_load(text))


STRESS = """
parameters: {load: {value: 300, uncertainty: "normal(300, 10)"}, drift: 0.2}
plates: {t: 3}
variables:
  Stress: {formula: "normal(load, 30)"}
  Breaks: {formula: Stress > 350}
  Depth[t]: {formula: "normal(Depth[t-1] + drift * t, 0.1)", initial: "normal(5 * drift, 0.3)"}
"""


def test_measurements_follow_their_parameters():
    net = bayesnet.loads(STRESS)
    assert whatif.sweep(net, "E(Depth[3])", {"drift": [0.2, 0.5]}).tolist() == pytest.approx(
        [2, 5], 2e-3
    )
    drawn = whatif.draws(net, "P(Breaks=yes)", 3)
    np.testing.assert_allclose(drawn.answer, stats.norm(drawn.load, 30).sf(350), rtol=3e-3)
    found = net.sensitivity("Breaks", "yes").set_index("variable").derivative
    assert found["load"] == pytest.approx(stats.norm(300, 30).pdf(350), rel=0.02)


def test_a_mean_has_draws_and_derivatives():
    net = BayesianNetwork(parameters={"p": {"value": 0.2, "uncertainty": "beta(2, 8)"}})
    net.add("Loss", states=["none", "some"], values=[0, 50], table=["_", "p"])
    drawn = whatif.draws(net, "E(Loss)")
    np.testing.assert_allclose(drawn.answer, 50 * drawn.p)
    assert net.sensitivity("E(Loss)").derivative[0] == pytest.approx(50)


def test_a_bar_in_a_name_is_not_the_bar_of_the_question():
    net = bayesnet.BayesianNetwork(parameters={"p": 0.2})
    net.add("Genes", states=["A|A", "A|B"], table=["p", "_"])
    net.add("u|v", states=["u", "v"], parents="Genes", table=[[0.9, 0.1], [0.2, 0.8]])
    values = {"p": [0.1, 0.3, 0.5]}
    assert whatif.sweep(net, 'P(Genes="A|A")', values).tolist() == pytest.approx(values["p"])
    found = whatif.sweep(net, lambda each: each.query("u|v")["u"], values)
    assert found.tolist() == pytest.approx([0.2 + 0.7 * p for p in values["p"]])


@pytest.mark.parametrize("state", [None, "yes"])
def test_sensitivity_takes_no_list_of_targets(state):
    with pytest.raises(bayesnet.EvidenceError, match="text"):
        bayesnet.example("sprinkler").sensitivity(["Rain"], state)
