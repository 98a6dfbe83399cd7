"""Formulas: their values, their errors, and that they are never run."""

import math
import random
import sys
from itertools import product

import numpy as np
import pytest
from scipy import stats

import bayesnet
from bayesnet import BayesianNetwork, BayesNetError, ModelError, TooLargeError
from tests.rules.rule_oracle import assert_same_answers

HEAT = {"states": ["normal", "warm", "hot"], "bins": [65, 80], "range": [20, 120]}
DEGREES = ["low", "medium", "high"]


def parents():
    net = BayesianNetwork()
    net.add("Load", states=[0, 1, 2], table=[0.2, 0.3, 0.5])
    net.add("Size", states=["big", "small"], values=[5, -1.5], table=[0.4, 0.6])
    net.add("Wear", states=DEGREES, table=[0.2, 0.3, 0.5])
    net.add("Rust", states=DEGREES, table=[0.6, 0.3, 0.1])
    net.add("Rain", states=["no", "yes"], table=[0.8, 0.2])
    net.add("X", bins=[1], range=[0, 2], table=[0.5, 0.5])
    net.add("Y", bins=[1], range=[0, 2], table=[0.5, 0.5])
    return net.add("Open", bins=[1, 5], table=[0.5, 0.25, 0.25])


def table(formula, **keys):
    return parents().add("Z", formula=formula, **keys).table("Z")


def results(formula, **keys):
    """The state that each row comes to."""
    found = table(formula, **keys)
    rows = found.values.reshape(-1, len(found.states))
    assert (rows.max(axis=1) == 1).all()
    return " ".join(found.states[i] for i in rows.argmax(axis=1))


def test_the_values_of_the_design():
    heat = table("normal(55 + 14 * Load, 8)", **HEAT)["2"].values
    assert heat == pytest.approx([0.012225, 0.341606, 0.646169], abs=1e-6)
    assert table("X + Y", bins=[1]).values[0, 0, 0] == pytest.approx(0.5, abs=0.005)


@pytest.mark.parametrize(
    ("formula", "keys", "expected"),
    [
        ("Load > 0", {}, "no yes yes"),
        ("Load > 0", {"states": ["false", "true"]}, "false true true"),
        ("0 < Load <= 1", {}, "no yes no"),
        ("not Rain", {}, "yes no"),
        ("Rain == True", {}, "no yes"),
        ("Wear >= medium", {}, "no yes yes"),
        ("Wear not in ('low', high)", {}, "no yes no"),
        ("Load in [0, 2]", {}, "yes no yes"),
        ("Wear < Rust", {}, "no yes yes no no yes no no no"),
        ("min(Wear, medium)", {}, "low medium medium"),
        ("max(Wear, Rust)", {}, "low medium high medium medium high high high high"),
        ("Wear if Rain else low", {"states": DEGREES}, "low low low medium low high"),
        ("up if Rain else down", {}, "down up"),
        ("Size == big", {}, "yes no"),
        ("Size * 2", {}, "10 -3"),
        ("(Wear == high) + Load", {}, "0 1 2 0 1 2 1 2 3"),
        ("0.1 * Load + 0.2", {}, "0.2 0.3 0.4"),
        ("0.1 * Load + 0.2 == 0.3", {}, "no yes no"),
        ("0.3 - 0.1 * Load - 0.2", {}, "0.1 0 -0.1"),
        ("0.1 * Load + 0.2", {"bins": [0.3], "states": ["a", "b"]}, "a a b"),
        ("Load", {"bins": [1], "closed": "left", "states": ["a", "b"]}, "a b b"),
        ("Load", {"bins": [1, 1], "states": ["a", "b", "c"]}, "a b c"),
        ("2 * Load", {"states": ["c", "a", "b"], "values": [4, 0, 2]}, "a b c"),
        ("many if Load > 1 else Load", {"states": [0, 1, "many"]}, "0 1 many"),
        ("1 / Load if Load > 0 else 0", {}, "0 1 0.5"),
        ("Load == 0 or log(Load) > 0", {}, "yes no yes"),
        ("round(sqrt(Load), 2) + log(8, 2)", {}, "3 4 4.41"),
        ("Open > 5", {}, "no no yes"),
        ("1 < Open <= 5", {}, "no yes no"),
        ("Load\n  + 1", {}, "1 2 3"),
        ("normal(30 * Load + 30, 0)", HEAT, "normal normal hot"),
        (7, {}, "7"),
    ],
)
def test_what_a_formula_comes_to(formula, keys, expected):
    assert results(formula, **keys) == expected


@pytest.mark.parametrize(
    ("formula", "law"),
    [
        ("normal(Load, 1.5)", lambda x: stats.norm(x, 1.5)),
        ("normal(sd=1.5, mean=Load)", lambda x: stats.norm(x, 1.5)),
        ("lognormal(Load, 0.5)", lambda x: stats.lognorm(0.5, scale=math.exp(x))),
        ("uniform(Load - 1, 3)", lambda x: stats.uniform(x - 1, 4 - x)),
        ("triangular(0, Load, 2)", lambda x: stats.triang(x / 2, 0, 2)),
        ("beta(Load + 1, 2)", lambda x: stats.beta(x + 1, 2)),
        ("gamma(Load + 1, 2)", lambda x: stats.gamma(x + 1, scale=1 / 2)),
        ("exponential(Load + 1)", lambda x: stats.expon(scale=1 / (x + 1))),
        ("weibull(Load + 1, 3)", lambda x: stats.weibull_min(x + 1, scale=3)),
        ("poisson(Load)", stats.poisson),
        ("binomial(3 * Load, 0.4)", lambda x: stats.binom(3 * x, 0.4)),
        ("bernoulli(Load / 2)", lambda x: stats.bernoulli(x / 2)),
    ],
)
@pytest.mark.parametrize("ends", [(-0.5, 4.5), (-math.inf, math.inf)])
def test_each_state_gets_its_mass_within_the_range(formula, law, ends):
    cuts = [0.25, 1, 2.5]
    masses = np.array([np.diff(law(x).cdf([ends[0], *cuts, ends[1]])) for x in range(3)])
    expected = masses / masses.sum(axis=1, keepdims=True)
    assert table(formula, bins=cuts, range=ends, outside="drop").values == pytest.approx(expected)


def test_counts_fall_on_cuts_and_on_numbered_states():
    masses = stats.poisson(2).pmf([0, 1])
    left = table("poisson(2)", bins=[1, 2], range=[0, math.inf], closed="left")
    assert left.values == pytest.approx([*masses, 1 - masses.sum()])
    assert table("binomial(Load, 0.5)").to_pandas().loc["2"].to_dict() == pytest.approx(
        {"0": 0.25, "1": 0.5, "2": 0.25}
    )
    dropped = table("poisson(2)", states=[1, 0], outside="drop")
    assert dropped.values == pytest.approx([2 / 3, 1 / 3])


def test_tiny_chances_survive_in_both_tails():
    found = table("normal(0, 1)", bins=[-20, 20]).values
    assert found[[0, 2]] == pytest.approx([stats.norm.sf(20)] * 2, rel=1e-9, abs=0)
    assert table("bernoulli(1e-20) or bernoulli(2e-20)")["yes"] == pytest.approx(
        3e-20, rel=1e-9, abs=0
    )


def test_chance_in_conditions_and_branches():
    found = table("failed if Rain and not bernoulli(0.9) else ok", states=["ok", "failed"])
    assert found.values == pytest.approx(np.array([[1, 0], [0.9, 0.1]]))
    found = table("uniform(0, 4) if bernoulli(Load / 2) else 3", bins=[1])
    assert found.values[:, 0] == pytest.approx([0, 0.125, 0.25])


def test_a_variable_with_bins_is_spread_over_them():
    assert table("X * Y < 0.5").values[0, 0, 0] == pytest.approx(0.5 + math.log(2) / 2, abs=0.005)
    assert table("X > 0.25").values[:, 0] == pytest.approx([0.75, 1], abs=0.005)
    assert table("X - X == 0").values[:, 0].tolist() == [1, 1]
    assert table("bernoulli(X / 2)").values[:, 0] == pytest.approx([0.25, 0.75])
    net = BayesianNetwork()
    for name in "ABCD":
        net.add(name, bins=[], range=[0, 1], table=[1])
    assert net.add("Z", formula="A + B + C + D < 1").ask("P(Z=yes)") == pytest.approx(
        1 / 24, abs=0.01
    )


def random_number(chance, depth):
    if not depth:
        return chance.choice(["Load", "Size", "2", "0.5", "3"])
    a, b = (random_number(chance, chance.randrange(depth)) for _ in range(2))
    forms = [f"({a} + {b})", f"({a} - {b})", f"({a} * {b})", f"({a} / 4)", f"(-{a}) ** 2"]
    forms += [f"max({a}, {b})", f"abs({a})", f"({a} if {random_truth(chance, depth - 1)} else {b})"]
    return chance.choice(forms)


def random_truth(chance, depth):
    if depth and chance.random() < 0.5:
        a, b = random_truth(chance, depth - 1), random_truth(chance, depth - 1)
        return chance.choice([f"({a} and {b})", f"({a} or {b})", f"(not {a})"])
    sign = chance.choice(["<", "<=", "==", "!=", ">", ">="])
    return f"{random_number(chance, depth)} {sign} {random_number(chance, 0)}"


@pytest.mark.parametrize("seed", range(40))
def test_a_formula_means_what_python_would(seed):
    formula = random_number(random.Random(seed), 3)
    found = table(formula, parents=["Size", "Load"])
    expected = [eval(formula, {"Size": s, "Load": x}) for s, x in product([5, -1.5], range(3))]
    assert found.expectation().ravel() == pytest.approx(expected)


def test_a_formula_answers_as_its_table(tmp_path):
    net = parents().add("Z", formula="bernoulli(logistic(Load - Size))")
    chance = 1 / (1 + np.exp(-np.subtract.outer([0, 1, 2], [5, -1.5])))
    rows = np.stack([chance, 1 - chance], axis=-1)
    plain = parents().add("Z", states=["yes", "no"], parents=["Load", "Size"], table=rows)
    net.save(tmp_path / "net.yaml")
    text = (tmp_path / "net.yaml").read_text()
    assert text.endswith("  Z:\n    formula: bernoulli(logistic(Load - Size))\n")
    assert_same_answers(bayesnet.loads(text), plain, np.random.default_rng(0))


def test_many_rows_are_in_their_order():
    net = BayesianNetwork()
    for name, size in zip("ABCD", (7, 50, 3, 130), strict=True):
        net.add(name, states=range(size), table=0)
    net.add("Z", parents=list("DCBA"), formula="A * B > D + C")
    d, c, b, a = np.indices((130, 3, 50, 7))
    assert np.array_equal(net.table("Z").values[..., 0], a * b > d + c)


@pytest.mark.parametrize(
    "name", ["yield", "µ", "ﬁ", "温度", "तापमान", "beta", "flow rate", "a`b", "if"]
)
def test_any_name_can_be_written(name, tmp_path):
    net = BayesianNetwork().add(name, states=["pass", "None", "it's"], table=[0.2, 0.3, 0.5])
    spelled = f"`{name.replace('`', '``')}`" if name in ("flow rate", "a`b", "if") else name
    net.add("Z", formula=f"""{spelled} in (pass, "it's") and {spelled} != None""")
    net.save(tmp_path / "net.yaml")
    assert bayesnet.load(tmp_path / "net.yaml").ask("P(Z=yes)") == pytest.approx(0.7)


def test_a_state_stays_one_when_a_variable_takes_its_name(tmp_path):
    net = parents().add("Z", formula="Wear == high").add("high", states=DEGREES, table="low")
    net.save(tmp_path / "net.yaml")
    assert bayesnet.load(tmp_path / "net.yaml").ask("P(Z=yes)") == pytest.approx(0.5)


def test_the_results_of_a_formula_stay_unsaid_and_follow_an_edit(tmp_path):
    net = parents().add("Z", formula="80 * Load")
    net.save(tmp_path / "net.yaml")
    assert (tmp_path / "net.yaml").read_text().endswith("  Z:\n    formula: 80 * Load\n")
    assert net.edit("Z", formula="3 * Load").states("Z") == ("0", "3", "6")


def test_states_follow_from_formulas_in_any_order_and_plates_of_any_size():
    text = """
    plates: {i: 2}
    variables:
      Twice: {formula: 2 * Next}
      Next: {formula: Count + 1}
      Count: {parents: "Big[i]", count: {when: yes}}
      Big[i]: {formula: "Die[i] > 1"}
      Die[i]: {states: [1, 2], table: [0.5, 0.5]}
    """
    assert bayesnet.loads(text).query("Twice").to_dict() == {"2": 0.25, "4": 0.5, "6": 0.25}
    assert bayesnet.loads(text, plates={"i": 3}).query("Twice").expectation() == pytest.approx(5)


@pytest.mark.parametrize(
    ("formula", "keys", "message"),
    [
        ("2 * Lod", {}, 'character 5, "Lod": unknown name. Did you mean "Load"'),
        ("Wear >= medum", {}, 'character 9, "medum": .*Did you mean "medium"'),
        ("sqr(Load)", {}, 'Did you mean "sqrt"'),
        ("Load + Size", {"parents": ["Load"]}, "not among the parents"),
        ("Wear = low", {}, "write =="),
        ("Load ^ 2", {}, r"Write \*\*"),
        ("0,5 * Load", {}, "decimal comma"),
        ("2 Load", {}, "an operator is missing"),
        ("low if Rain", {}, "a if condition else b"),
        ("max(Load, 1", {}, "never closed"),
        ("1 / Load", {}, "given Load = 0, this is not a finite number"),
        ("Load", {"states": [0, 1]}, "given Load = 2, the result is 2, which fits no state"),
        ("Wear", {"states": DEGREES[:2]}, "given Wear = high, the result is high, which is no"),
        ("60 * Load", HEAT, "given Load = 0, the result is 0, outside the range"),
        ("Load", {"states": ["a", "b"]}, "Give it bins or values"),
        ("Load > 1", {"states": ["ok", "failed"]}, "failed if … else ok"),
        ("Wear + 1", {}, "Give it values"),
        ("Open + 1", {}, "give it a finite range"),
        ("Open > 4", {}, "give it a finite range"),
        ("X == 1", {}, "never exactly one number"),
        ("Wear and Rain", {}, "Wear is not yes or no"),
        ("Wear < Rain", {}, "are not those of"),
        ("Load + normal(0, 1)", HEAT, "Put the arithmetic inside"),
        ("normal(Load)", HEAT, r"normal\(mean, sd\)"),
        ("normal(50, 1 - Load)", HEAT, r"given Load = 2, this is normal\(50, -1\)"),
        ("normal(0, 1)", {"states": [0, 1]}, "needs bins"),
        ("uniform(0, 10)", HEAT, "none of this falls within the range"),
        ("bernoulli(Load)", {}, "p lies between 0 and 1"),
        ("binomial(Load, 0.5)", {"states": [0, 1]}, "25% of its distribution falls outside"),
    ],
)
def test_a_bad_formula_says_where_and_why(formula, keys, message):
    net = parents()
    with pytest.raises(ModelError, match=message):
        net.add("Z", formula=formula, **keys)
    assert "Z" not in net.variables


IN_A_FILE = "variables:\n  A: {states: [0, 1], table: 0}\n  Z:\n    formula: %s\n"


@pytest.mark.parametrize(
    "formula",
    [
        "A.real",
        "__import__('os').system('false')",
        "open('file', 'w')",
        "(lambda x: x)(A)",
        "max(*A)",
        "max(x for x in A)",
        "f'{A}'",
        "9**9**9",
        "1e999",
        "9" * 5000,
        "(" * 10_000,
        "(" * 10_000 + "A" + ")" * 10_000,
        "(" * 4000 + "A" + ")" * 4000,
        "-" * 9000 + "A",
        "A" + "+A" * 4000,
        "A" + "**A" * 3000,
        "not " * 2000 + "A",
        "(" * 60 + "A" + ") in (0, 1)" * 60,
        "0 < (" * 60 + "A" + ") < 2" * 60,
    ],
    ids=lambda formula: formula[:20],
)
def test_what_is_no_formula_is_refused_with_its_line(formula):
    with pytest.raises(ModelError) as caught:
        bayesnet.loads(IN_A_FILE % f'"{formula}"')
    assert caught.value.line == 4
    assert len(str(caught.value)) < 500


def test_the_deepest_formula_fits_on_the_stack():
    assert sys.getrecursionlimit() >= 1000
    assert results("0 if Load > 5 else " * 97 + "Load") == "0 1 2"
    assert results("abs(" * 99 + "Load" + ")" * 99) == "0 1 2"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Z: {formula: max(A, 1)}", "cut at its comma"),
        ("Z: {formula: max(A, 1) > 0, states: [yes, no]}", "cut at its comma"),
        ("Z: {formula: A[t] > 0}", "a formula with brackets needs quotes"),
        ("Z:\n    formula: `A` > 0", "needs quotes round the whole"),
    ],
)
def test_slips_between_yaml_and_a_formula_are_named(text, message):
    with pytest.raises(ModelError, match=message):
        bayesnet.loads(f"variables:\n  {text}\n")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("states: [0, 1]\n    formula: Z[t-1]", "add initial"),
        ("initial: up\n    formula: Z[t-1]", "List them"),
        ("formula: A[i]", "put it in sum, mean, min or max"),
    ],
)
def test_what_a_formula_needs_in_plates(keys, message):
    text = "plates: {t: 2, i: 2}\nvariables:\n  A[i]: {states: [0, 1], table: 0}\n  Z[t]:\n    "
    with pytest.raises(ModelError, match=message):
        bayesnet.loads(text + keys)


@pytest.mark.parametrize(
    ("formula", "keys", "message"),
    [
        ("A + B + C + D > 0", {}, "entries"),
        ("beta(A + 1, B + C + 1)", {"bins": [0.25, 0.5]}, "steps"),
        ("A * 200 + B", {}, "distinct results"),
    ],
)
def test_a_costly_formula_is_refused_before_the_work(formula, keys, message):
    net = BayesianNetwork()
    for name in "ABCD":
        net.add(name, states=range(200), table=0)
    with pytest.raises(TooLargeError, match=message):
        net.add("Z", formula=formula, **keys)


def test_huge_parameters_count_against_the_cost():
    net = BayesianNetwork().add("A", states=range(200), table=0)
    with pytest.raises(ModelError, match="takes too long"):
        net.add("Z", formula="beta(1e9 - A, 1e9)", bins=np.linspace(0.4999, 0.5001, 320))


PIECES = [
    *("Load", "Size", "Wear", "Rust", "Rain", "X", "Open", "Z", "low", "'high'", "`X`", "yes"),
    *("0", "1", "2.5", "1e300", "1e-300", "+", "-", "*", "/", "**", "<", "<=", "==", "!=", "="),
    *("(", ")", ",", "[", "]", "{", "}", " if ", " else ", " and ", " or ", " not ", " in "),
    *("max(", "round(", "log(", "exp(", "normal(", "bernoulli(", "binomial(", "poisson(", "beta("),
    *("triangular(", "gamma(", "weibull(", "sd=", ".", ":", "'", "`", "\\", "\n", "\0", "é", "²"),
]
SHAPES = ["{}", "{} + {}", "{} / {}", "{} ** {}", "{} < {}", "{} == {}", "{} in ({}, {})", "not {}"]
SHAPES += ["{} if {} else {}", "{} and {}", "{} or {}", "-{}", "({})", "({})", "({})"]
SHAPES += [
    f"{piece}{{}}{more})"
    for piece in PIECES
    if piece[1:].endswith("(")
    for more in ("", ", {}", ", {}, {}")
]


def grown(chance, depth):
    if not depth:
        return chance.choice(PIECES[:17] if chance.random() < 0.3 else ["Load", "X", "1", "2.5"])
    return chance.choice(SHAPES[:15] if chance.random() < 0.6 else SHAPES).format(
        *(grown(chance, chance.randrange(depth)) for _ in range(3))
    )


@pytest.mark.filterwarnings("ignore::bayesnet.BayesNetWarning")
@pytest.mark.parametrize("seed", range(4))
def test_any_text_gives_a_table_or_a_clear_error(seed):
    chance, net, accepted = random.Random(seed), parents(), 0
    kinds = [{}, {"states": DEGREES}, {"states": [0, 1, 2]}, {"bins": [0, 0, 2]}, HEAT]
    for _ in range(150):
        formula = grown(chance, chance.randrange(1, 4))
        if chance.random() < 0.3:
            at = chance.randrange(len(formula) + 1)
            formula = formula[:at] + "".join(chance.choices(PIECES, k=2)) + formula[at:]
        try:
            rows = net.copy().add("Z", formula=formula, **chance.choice(kinds)).query("Z").values
        except BayesNetError:
            continue
        accepted += 1
        assert rows.min() >= 0 and np.allclose(rows.sum(axis=-1), 1), formula
    assert accepted > 8


@pytest.mark.parametrize("new", [("spills", "holds"), ("no", "yes"), ("Load", "all is well")])
@pytest.mark.parametrize(
    "formula",
    [
        "Load > 1",
        "(Load > 1) or (not Rain)",
        "bernoulli(0.2) if Rain else (no if X > 1 else Y < 1)",
    ],
)
def test_the_states_of_a_truth_can_be_renamed(formula, new, tmp_path):
    net = parents().add("Z", states=["yes", "no"], formula=formula)
    before = net.table("Z").values
    net.set_states("Z", dict(zip(("yes", "no"), new, strict=True))).save(tmp_path / "net.yaml")
    loaded = bayesnet.load(tmp_path / "net.yaml")
    assert loaded.states("Z") == new and np.array_equal(loaded.table("Z").values, before)
