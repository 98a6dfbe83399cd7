"""Numbers and dates, cut into bins by learn and fit."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

import bayesnet
from bayesnet import BayesianNetwork, BayesNetWarning, EvidenceError, ModelError

AGES = np.arange(20, 80).repeat(10)
PATIENTS = pd.DataFrame({"age": AGES, "sick": np.arange(600) % 10 < np.where(AGES < 50, 1, 5)})
DAYS = pd.date_range("2024-01-01", periods=200).repeat(3)
SALES = pd.DataFrame({"day": DAYS, "price": np.where(DAYS > "2024-03-10", "new", "old")})


def alone(column, **options):
    return BayesianNetwork().add("x").fit(pd.DataFrame({"x": column}), **options)


def values(net, name):
    return net._model.variables[name].scale.values


def test_whole_ages_are_cut_unless_their_states_are_asked_for():
    assert len(bayesnet.learn(PATIENTS).states("age")) == 10
    for frame, bins in (PATIENTS, {"age": None}), (PATIENTS.astype("category"), "auto"):
        assert len(bayesnet.learn(frame, bins=bins).states("age")) == 60


def test_auto_cuts_where_another_column_changes():
    learned = bayesnet.learn(PATIENTS, bins="auto")
    fitted = BayesianNetwork.from_arcs([("age", "sick")]).fit(PATIENTS, bins="auto")
    for net in learned, fitted:
        assert 49 in net.bins("age")
        risks = [net.query("sick", {"age": years})[True] for years in (49, 50)]
        assert risks == pytest.approx([0.1, 0.5], abs=0.04)


def test_auto_finds_every_band_of_a_grade():
    score = np.random.default_rng(0).integers(0, 80, 2000)
    net = bayesnet.learn(pd.DataFrame({"score": score, "grade": score // 10}), bins="auto")
    assert set(net.bins("score")) >= set(range(9, 70, 10))


def test_auto_finds_the_one_column_that_matters_among_many():
    noise = pd.DataFrame(np.random.default_rng(0).integers(3, size=(600, 40))).add_prefix("n")
    frame = noise.join(PATIENTS)
    assert 49 in BayesianNetwork.from_arcs([], frame).fit(frame).bins("age")


def test_numbers_that_tell_only_of_each_other_get_an_arc():
    x, noise, other = np.random.default_rng(0).normal(size=(3, 1000))
    net = bayesnet.learn(pd.DataFrame({"x": x, "y": x**2 + noise / 4, "z": other}), bins="auto")
    assert [set(arc) for arc in net.graph.edges] == [{"x", "y"}]


@pytest.mark.parametrize("convert", [list, np.float32, lambda x: [*map(str, x[1:]), "?"]])
def test_measurements_are_cut_unasked(convert):
    x = np.random.default_rng(0).random(500)
    net = alone(convert(x))
    assert net.query("x").expectation(values(net, "x")) == pytest.approx(x.mean(), abs=0.01)


def test_a_count_makes_bins_of_equal_weight_whose_values_are_their_means():
    net = alone(np.arange(100.0), bins=4, strength=0)
    assert net.bins("x") == (24.5, 49.5, 74.5)
    assert values(net, "x") == (12, 37, 62, 87)


def test_ties_do_not_use_up_the_bins():
    net = alone([0] * 900 + list(range(1, 101)), bins=3)
    assert net.bins("x") == (0.5, 50.5)


def test_weights_count_as_repeated_rows():
    counted = PATIENTS.value_counts().reset_index(name="n")
    for bins in "auto", 5:
        nets = [
            BayesianNetwork.from_arcs([("age", "sick")]).fit(frame, weights=weights, bins=bins)
            for frame, weights in ((counted, "n"), (PATIENTS, None))
        ]
        assert nets[0].bins("age") == nets[1].bins("age")
        assert values(nets[0], "age") == values(nets[1], "age")


def test_a_dask_frame_gets_the_same_bins():
    dd = pytest.importorskip("dask.dataframe")
    rows = dd.from_pandas(PATIENTS, npartitions=3)
    net = BayesianNetwork.from_arcs([("age", "sick")]).fit(rows, bins="auto")
    in_memory = BayesianNetwork.from_arcs([("age", "sick")]).fit(PATIENTS)
    assert net._model.variables["age"].scale == in_memory._model.variables["age"].scale
    np.testing.assert_allclose(net.table("sick").values, in_memory.table("sick").values)


def test_the_instances_of_a_plate_share_their_cuts():
    random = np.random.default_rng(0)
    high = random.random((300, 2)) < 0.3
    readings = high * 10 + random.integers(0, 100, (300, 2)) / 20
    frame = pd.DataFrame(np.c_[high, readings], columns=["H[1]", "H[2]", "R[1]", "R[2]"])
    net = BayesianNetwork().add_plate("i", 2).add("H[i]").add("R[i]", parents=["H[i]"])
    assert net.fit(frame).query("R[2]").expectation() == pytest.approx(readings.mean(), rel=0.01)
    assert net.query("H[1]", {"R[1]": 14})[1] > 0.95


@pytest.mark.parametrize("cuts", [[2, 10], (-np.inf, 2, 10, np.inf), np.array([2.0, 10])])
def test_own_cuts_are_closed_on_the_right_and_may_leave_a_bin_empty(cuts):
    net = alone([1, 2, 3, np.nan], bins={"x": cuts}, strength=0)
    assert net.table("x").values.tolist() == pytest.approx([2 / 3, 1 / 3, 0])


@pytest.mark.parametrize(
    ("bins", "error", "cause"),
    [
        ("quantile", ModelError, 'Give "auto", a count'),
        (True, ModelError, "cannot be"),
        (1, ModelError, "from 2"),
        ([30, 50], ModelError, "cuts belong to a column"),
        ({"Age": 3}, ModelError, 'Did you mean "age"'),
        ({"age": [50, 30]}, ModelError, "each above the last"),
        ({"age": ["old"]}, ModelError, '"old" is no number'),
        ({"sick": 3}, EvidenceError, '"sick" holds "True"'),
    ],
)
def test_bad_bins_are_refused(bins, error, cause):
    with pytest.raises(error, match=cause):
        bayesnet.learn(PATIENTS, bins=bins)


def test_bins_for_a_variable_that_has_its_states_must_agree_with_them():
    again = pd.DataFrame({"x": [1, 1]})
    assert alone([1, 2], bins={"x": [1.5]}).fit(again, bins={"x": [1.5]}).bins("x") == (1.5,)
    with pytest.raises(ModelError, match="x has other states already"):
        alone([1, 2]).fit(pd.DataFrame({"x": [1, 2]}), bins={"x": 2})


@pytest.mark.parametrize("right", [True, False])
@pytest.mark.parametrize("convert", [lambda cut: cut, lambda cut: cut.astype(str)])
def test_the_intervals_of_pandas_become_bins(right, convert):
    cut = pd.cut([1, 7, 8, 12], [0, 5, 10, 15], right=right)
    net = alone(convert(cut))
    assert net.states("x") == tuple(map(str, cut.categories))
    assert net.query("x", {"x": 7}).values.tolist() == [0, 1, 0]
    assert net.query("x", {"x": 5}).values.argmax() == (not right)
    with pytest.raises(EvidenceError, match="its range is 0 to 15"):
        net.query("x", {"x": 16})


def test_intervals_of_dates_become_bins_too():
    net = alone(pd.cut(DAYS, pd.to_datetime(["2023-12-31", "2024-02-01", "2025-01-01"])))
    assert net.query("x", {"x": "2024-02-02"}).values.tolist() == [0, 1]


def test_the_numbers_behind_qcut_fit_its_rounded_intervals():
    x = pd.Series([1.00049, 2, 3, 4.00049], name="x")
    assert np.isfinite(alone(pd.qcut(x, 3)).log_likelihood(x.to_frame())).all()


def test_intervals_with_a_hole_between_them_stay_plain_states():
    assert alone(["(0, 5]", "(10, 15]"]).bins("x") is None


@pytest.mark.parametrize(
    "convert",
    [
        lambda days: days,
        lambda days: days.dt.date,
        lambda days: days.astype(str),
        lambda days: days.astype(str).astype("category"),
        lambda days: days.astype("date32[pyarrow]"),
        lambda days: days.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
    ],
)
def test_dates_are_cut_and_taken_as_evidence_after_a_save(convert, tmp_path):
    frame = SALES.assign(day=convert(SALES["day"]))
    bayesnet.learn(frame, bins="auto").save(tmp_path / "sales.yaml")
    net = bayesnet.load(tmp_path / "sales.yaml")
    assert any(state.endswith(" 2024-03-10]") for state in net.states("day"))
    assert net.predict(frame, "price").tolist() == SALES["price"].tolist()
    for day in "2024-03-11", date(2030, 1, 1), np.datetime64("2024-03-11", "ns"), DAYS[-1]:
        assert net.query("price", {"day": day})["new"] > 0.97
    with pytest.raises(EvidenceError, match="day is a date"):
        net.query("price", {"day": 2024})


@pytest.mark.parametrize(
    "form", ["%d %b %Y", "%B %d, %Y", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y %H:%M", "%Y/%m/%d"]
)
def test_dates_in_any_clear_spelling_are_the_same_dates(form):
    frame = SALES.assign(day=DAYS.strftime(form))
    net = bayesnet.learn(frame)
    assert net.states("day") == bayesnet.learn(SALES).states("day")
    assert net.predict(frame, "price").tolist() == SALES["price"].tolist()


def test_dates_that_could_be_read_two_ways_are_pointed_out():
    frame = SALES.assign(day=DAYS.strftime("%d/%m/%Y"))[DAYS.day <= 12]
    for rows, effect in (frame, "is not cut"), (frame[::3], "Leaving out"):
        with pytest.warns(BayesNetWarning, match=f"{effect}.*written as 2024-03-01"):
            bayesnet.learn(rows, bins="auto")
    with pytest.raises(EvidenceError, match='"02/01/2024" may be 2024-01-02 or 2024-02-01'):
        bayesnet.learn(SALES).predict(frame, "price", unknown="skip")


def test_the_steps_of_a_chain_follow_dates_in_any_clear_spelling():
    days = pd.date_range("2024-01-30", periods=4).strftime("%d %b %Y")
    rows = pd.DataFrame({"day": days, "Umbrella": ["yes", "yes", "no", "yes"]})
    net = bayesnet.example("umbrella")
    found = net.predict_proba(rows.iloc[[2, 0, 3, 1]], "Rain", index={"t": "day"}).sort_index()
    np.testing.assert_allclose(found, net.predict_proba(rows, "Rain", index={"t": None}))


def test_dates_take_dates_as_cuts():
    net = bayesnet.learn(SALES, bins={"day": ["2024-02-01", date(2024, 3, 10)]})
    assert net.states("day")[1] == "(2024-02-01, 2024-03-10]"


def test_a_numpy_date_finds_its_state_and_its_nat_is_unobserved():
    net = alone(DAYS[:6])
    assert net.query("x", {"x": np.datetime64("2024-01-02T00:00")})["2024-01-02"] == 1
    assert net.query("x", {"x": np.datetime64("NaT", "s")})["2024-01-02"] == 0.5


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        (None, "every cell is empty"),
        (" ", "every cell is empty"),
        (np.arange(600), "numbers the rows"),
        ([f"p{i % 400}" for i in range(600)], "400 distinct values"),
        (["n/k", *map(str, np.arange(599) / 7)], '"n/k" among its numbers'),
    ],
)
def test_learn_leaves_out_what_it_cannot_learn_from(column, cause):
    with pytest.warns(BayesNetWarning, match=f"Leaving out extra .*{cause}"):
        net = bayesnet.learn(
            PATIENTS.assign(extra=column), forbidden=[("extra", "age")], bins={"age": 2}
        )
    assert net.variables == ("age", "sick")


def test_a_column_that_is_asked_for_stays():
    frame = PATIENTS.assign(row=np.arange(600))
    assert bayesnet.learn(frame, bins={"row": 2, "age": 2}).bins("row") == (299.5,)
    with pytest.warns(BayesNetWarning, match="Leaving out row"):
        assert "row" not in bayesnet.learn(frame, bins="auto").variables


@pytest.mark.parametrize("form", ["${:,}", "{} €", "{}.5%", "{} kg"])
def test_numbers_with_a_unit_are_not_taken_for_identifiers(form):
    rows = pd.DataFrame({"amount": map(form.format, range(1000, 1060)), "sold": [0, 1] * 30})
    with pytest.warns(BayesNetWarning, match="Leaving out amount .its numbers have a symbol"):
        bayesnet.learn(rows)
    with pytest.warns(BayesNetWarning, match="not cut into bins: its numbers have a symbol"):
        bayesnet.learn(pd.concat([rows] * 3), bins="auto")


def test_a_stray_word_is_named_also_in_a_categorical_as_files_give_it():
    size = pd.Categorical(["about 12", *map(str, range(100, 159))])
    with pytest.warns(BayesNetWarning, match='size .it holds "about 12" among its numbers'):
        bayesnet.learn(pd.DataFrame({"size": size, "sold": [0, 1] * 30}))
