"""Bins that fall give the answers of the same bins rising, in the opposite order."""

import pandas as pd
import pytest

import bayesnet
from bayesnet import BayesianNetwork, EvidenceError, ModelError

STATES, CUTS, TABLE = ["zero", "low", "mid", "high"], [0, 2, 7], [0.1, 0.2, 0.3, 0.4]


def network(falling, formula=None, **keys):
    way = slice(None, None, -1 if falling else 1)
    keys |= {"states": STATES[way], "bins": CUTS[way], "range": [0, 12], "falling": falling}
    net = BayesianNetwork().add("X", table=TABLE[way], **keys)
    return net.add("Y", formula=formula, outside="drop", **keys) if formula else net


@pytest.mark.parametrize("closed", ["left", "right"])
@pytest.mark.parametrize(
    "formula", ["X / 2", "poisson(X + 1)", "normal(X, 2)", "7 if X > 2 else 0", "2 if X > 3 else 9"]
)
def test_formulas(formula, closed):
    up, down = (network(falling, formula, closed=closed) for falling in (False, True))
    assert down.table("Y").values[::-1, ::-1] == pytest.approx(up.table("Y").values)


@pytest.mark.parametrize("kind", ["number", "integer"])
def test_questions(kind):
    net = network(True, type=kind)
    assert [net.ask(f"P(X={number})") for number in (0, 2, 2.5, 7, 12)] == pytest.approx(
        [0.1, 0.2, 0.3, 0.3, 0.4]
    )
    assert net.ask("P(X > 2)") == pytest.approx(0.7)
    assert net.query("X").expectation() == pytest.approx(0.2 + 0.3 * 4.5 + 0.4 * 9.5)
    with pytest.raises(EvidenceError, match="its range is 0 to 12"):
        net.ask("P(X=13)")


@pytest.mark.parametrize("kind", ["number", "integer"])
def test_data(kind):
    net = network(True, type=kind)
    drawn = net.sample(4000, seed=1, as_data=True)["X"]
    shares = pd.cut(drawn, [-1, *CUTS, 12]).value_counts(normalize=True, sort=False)
    assert shares.tolist() == pytest.approx(TABLE, abs=0.03)
    fitted = net.fit(pd.DataFrame({"X": [0, 12, 8, 2]}), "uniform")
    assert fitted.table("X").values == pytest.approx([3 / 8, 1 / 8, 2 / 8, 2 / 8])


def test_an_edit_and_a_save_keep_the_order(tmp_path):
    net = network(True).edit("X", label="Depth")
    net.save(tmp_path / "a.yaml")
    assert bayesnet.load(tmp_path / "a.yaml").ask("P(X=9)") == pytest.approx(0.4)
    assert net.edit("X", bins=None).bins("X") is None


def test_cuts_that_rise_are_refused():
    with pytest.raises(ModelError, match="must fall"):
        BayesianNetwork().add("X", bins=[1, 2], falling=True)


@pytest.mark.parametrize(("word", "cuts"), [("yes", [7, 2]), ("no", [2, 7])])
def test_falling_takes_the_words_of_any_flag(word, cuts):
    net = bayesnet.loads(f"variables: {{X: {{bins: {cuts}, falling: {word}}}}}")
    assert (net.states("X")[0] == "(7, inf)") == (word == "yes")
