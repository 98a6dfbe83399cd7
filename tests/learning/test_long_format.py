import warnings

import numpy as np
import pandas as pd
import pytest

import bayesnet
from bayesnet import BayesianNetwork, BayesNetWarning, EvidenceError
from bayesnet.inference.sequences.trellis import Trellis
from tests.chains import OUTSIDE, as_evidence, pivoted, random_chain, random_runs

LONG = {"index": {"t": "day"}, "by": "run"}
LENGTHS = [1, 4, 2, 4, 5, 3, 1, 4]
TABLE = {"x": [0.9, 0.1], "y": [0.2, 0.8]}


@pytest.fixture(params=["trellis", "unrolled"])
def either_way(request, monkeypatch):
    if request.param == "unrolled":
        monkeypatch.setattr(Trellis, "is_affordable", lambda *_: False)


def numbers(net):
    return np.concatenate(
        [each for v in net._model.variables.values() for each in v.counts.values()], axis=None
    )


def markov(size=2):
    return BayesianNetwork().add_plate("t", size).add("X[t]", parents="X[t-1]")


def series(text, **columns):
    return pd.DataFrame({"X": list(text), **columns})


@pytest.mark.parametrize("seed", range(7))
def test_a_long_fit_equals_the_pivoted_fit(either_way, seed):
    rows = random_runs(seed, LENGTHS * 3, empty=0.25 * (seed > 1))
    rows["w"] = rows["run"] % 3
    wide = pivoted(rows).assign(w=np.arange(24) % 3)
    options = {"prior": "current", "weights": "w", "max_iter": 3, "restarts": 1}
    with warnings.catch_warnings(action="ignore"):  # three iterations do not converge
        long = random_chain(seed, 2).fit(rows, **options, **LONG)
        expected = random_chain(seed, 5).fit(wide, **options)
    assert long.history == pytest.approx(expected.history)
    assert numbers(long) == pytest.approx(numbers(expected))
    assert long.plates == {"t": ("1", "2")}


@pytest.mark.parametrize("seed", range(7))
def test_answers_equal_queries_of_each_run(either_way, seed):
    rows, net = random_runs(seed, LENGTHS, zeros=seed % 2), random_chain(seed, 2, seed % 2)
    whole = random_chain(seed, 5, seed % 2)
    logs = net.log_likelihood(rows, **LONG)
    assert logs.index.name == "run"
    assert logs.to_dict() == pytest.approx(
        {run: whole.log_evidence(as_evidence(own)) for run, own in rows.groupby("run")}
    )
    for target in ["A", "C", "Ever", "S", "U"]:
        beliefs = net.predict_proba(rows, target, **LONG)
        assert beliefs.index.equals(rows.index)
        for _, own in rows.groupby("run"):
            smoothed = whole.marginals(as_evidence(own.drop(columns=target, errors="ignore")))
            ahead = whole.marginals(as_evidence(own))
            last = own["day"][own[target].notna()].max() if target in own else np.nan
            for label, day in own["day"].items():
                name = target if target in OUTSIDE else f"{target}[{day // 10}]"
                expected = ahead if day > last else smoothed
                assert beliefs.loc[label].to_numpy() == pytest.approx(expected[name].values)
    assert net.predict(rows, "U", **LONG).tolist() == beliefs.idxmax(axis=1).tolist()


@pytest.mark.parametrize("seed", range(5))
def test_past_equals_a_query_of_the_rows_so_far(either_way, seed):
    rows, whole = random_runs(seed, [1, 4, 3], zeros=seed % 2), random_chain(seed, 4, seed % 2)
    for target in ["A", "C", "Ever", "S"]:
        beliefs = whole.predict_proba(rows, target, past=True, **LONG)
        for _, own in rows.groupby("run"):
            for label, day in own["day"].items():
                name = target if target in OUTSIDE else f"{target}[{day // 10}]"
                evidence = as_evidence(own[own["day"] <= day]) | {name: None}
                expected = whole.query(name, evidence).values
                assert beliefs.loc[label].to_numpy() == pytest.approx(expected)


def test_the_row_after_a_series_follows_from_its_last_value():
    order = {"index": {"t": None}}
    net = markov().fit(series(("a" * 12 + "b" * 8) * 50), **order)
    rows = pd.DataFrame({"X": [*"aabb", None]})
    for past in True, False:
        beliefs = net.predict_proba(rows, "X", past=past, **order)
        assert beliefs["b"].iloc[-1] == pytest.approx(0.875, abs=1e-3)
    assert net.predict(rows, "X", past=True, **order).tolist() == list("aaabb")
    with pytest.raises(EvidenceError, match="past=True needs"):
        net.predict(pd.DataFrame({"X[1]": ["a"]}), "X[2]", past=True)


def test_the_past_of_a_long_run_does_not_underflow():
    net = bayesnet.example("umbrella")
    rows = pd.DataFrame({"Umbrella": ["yes", "no"] * 3000})
    found = net.predict_proba(rows, "Rain", past=True, index={"t": None})["yes"]
    weather = net.filter()
    expected = [weather.step({"Umbrella": seen})["Rain"]["yes"] for seen in rows["Umbrella"][:30]]
    assert [*found[:2], *found[-2:]] == pytest.approx([*expected[:2], *expected[-2:]])


def test_draws_fill_a_run_from_its_joint_posterior():
    net = bayesnet.example("umbrella", plates={"t": 3})
    seen = ["yes", None, "no"]
    rows = pd.DataFrame({"run": np.arange(6000) // 3, "Umbrella": seen * 2000, "Rain": None})
    [drawn] = net.impute(rows, draws=1, seed=0, index={"t": None}, by="run")
    rain = (drawn["Rain"] == "yes").to_numpy().reshape(-1, 3)
    both = net.query(["Rain[1]", "Rain[2]"], {"Umbrella": seen})["yes", "yes"]
    assert (rain[:, 0] & rain[:, 1]).mean() == pytest.approx(both, abs=0.035)


def test_a_long_sample_is_the_wide_one_stacked():
    net = random_chain(1, 4)
    rows, wide = net.sample(5, seed=0, **LONG), net.sample(5, seed=0)
    assert rows[["run", "day"]].iloc[3:5].to_numpy().tolist() == [[1, 4], [2, 1]]
    assert pivoted(rows)[wide.columns].to_numpy().tolist() == wide.to_numpy().tolist()
    assert list(net.sample(1, index={"t": None})) == list(net.sample(0, **LONG))[2:]
    assert net.sample(2, index={"t": None})["run"].tolist() == [1] * 4 + [2] * 4
    with pytest.raises(EvidenceError, match="that a variable has"):
        net.sample(1, index={"t": "A"})


SKIPPING = np.array([1, 2, 30, 31])
DAYS = pd.Timestamp("2024-03-01") + pd.to_timedelta(SKIPPING, "D")


@pytest.mark.parametrize(
    "steps",
    [
        SKIPPING,
        SKIPPING.astype(float),
        SKIPPING.astype(str),
        [f"day {day}" for day in SKIPPING],
        DAYS,
        DAYS.date,
        DAYS.astype(str),
        DAYS.tz_localize("Europe/Paris"),
        DAYS.to_period("D"),
        pd.to_timedelta(SKIPPING, "h"),
        pd.date_range("2020-01-01", periods=40, freq="MS")[SKIPPING],
        pd.date_range("2020-01-01", periods=40, freq="W")[SKIPPING],
    ],
)
def test_skipped_steps_are_refused(steps):
    with pytest.raises(EvidenceError, match=r"skips 27 steps between row 1 and row 2.*empty.*None"):
        markov().fit(series("aabb", day=steps), index={"t": "day"})


@pytest.mark.parametrize(
    "steps",
    [
        [0, 3, 6, 12],
        [0.5, 1.5, 2.5, 9],
        pd.date_range("2024-01-01", periods=4, freq="MS"),
        pd.date_range("2024-03-30", periods=4, freq="D", tz="Europe/Paris"),
        pd.date_range("2024-03-31", periods=4, freq="h", tz="Europe/Paris"),
    ],
)
def test_regular_steps_and_irregular_visits_are_taken_in_order(steps):
    net = markov().fit(series("aabb", day=steps), strength=0, index={"t": "day"})
    assert net.table("X")["a", "b"] == 0.5


@pytest.mark.parametrize("seed", range(4))
def test_impute_equals_the_best_completion_of_each_run(seed):
    rows = random_runs(seed, [1, 3, 2, 3])
    filled = random_chain(seed, 2).impute(rows, **LONG)
    assert filled.index.equals(rows.index)
    assert filled.where(rows.notna()).fillna("").equals(rows.fillna(""))
    for run, own in rows.groupby("run"):
        net = random_chain(seed, len(own))
        expected = net.log_likelihood(net.impute(pivoted(own).astype(object)))[0]
        found = net.log_evidence(as_evidence(filled[filled["run"] == run]))
        assert found == pytest.approx(expected)


@pytest.mark.parametrize("score", ["loglik", "bic", "bdeu"])
def test_a_long_score_equals_the_pivoted_score(score):
    rows, net = random_runs(0, LENGTHS * 5, empty=0), random_chain(0, 5)
    assert net.score(rows, score, **LONG) == pytest.approx(net.score(pivoted(rows), score))


def test_one_series_down_the_rows():
    rows = series("aaabbaaabb")
    net = markov().fit(rows, strength=0, index={"t": None})
    assert net.table("X")["a", "b"] == pytest.approx(1 / 3)
    assert len(net.log_likelihood(rows, index={"t": None})) == 1
    with pytest.raises(EvidenceError, match=r'index=\{"t": None\}'):
        markov().fit(rows, strength=0)
    with pytest.raises(EvidenceError, match=r'index=\{"t": None\}'):
        net.log_likelihood(rows)


def test_partial_fit_adds_runs():
    rows = random_runs(0, LENGTHS, empty=0)
    net = random_chain(0, 2).fit(rows[rows["run"] < 3], "uniform", **LONG)
    net.partial_fit(rows[rows["run"] >= 3], **LONG)
    assert numbers(net) == pytest.approx(numbers(random_chain(0, 2).fit(rows, "uniform", **LONG)))


def test_a_kept_sensor_stays_while_em_runs():
    rows = random_runs(3, LENGTHS)
    net = random_chain(3, 2).fit(rows, "current", keep=["B", "S"], tol=0.01, **LONG)
    logs = [np.log(t).sum() for t in net._model.variables["B"].tables.values()]
    assert logs == [
        np.log(t).sum() for t in random_chain(3, 2)._model.variables["B"].tables.values()
    ]


@pytest.mark.parametrize(
    "steps",
    [
        [2, 9, 10],
        ["2", "9", "10"],
        ["visit 2", "visit 9", "visit 10"],
        ["2023-12-31", "2024-01-02 08:00", "2024-01-02T09:00"],
        pd.to_datetime(["2023-12-31", "2024-01-02", "2024-02-01"], utc=True),
        pd.to_datetime(["2023-12-31", "2024-01-02", "2024-02-01"]).date,
        pd.period_range("2023-11", periods=3, freq="M"),
        pd.Categorical(["Mon", "Tue", "Fri"], ["Mon", "Tue", "Fri"], ordered=True),
        pd.Categorical([2, 9, 10], [10, 2, 9]),
    ],
)
def test_steps_follow_time_whatever_the_order_of_the_rows(steps):
    net = markov().fit(series("abc", day=steps).iloc[[2, 0, 1]], index={"t": "day"})
    assert net._model.variables["X"].counts["table"].tolist() == [[1, 2, 1], [1, 1, 2], [1, 1, 1]]


def test_runs_may_be_named_by_several_columns_or_by_the_frame_s_index():
    rows = series("abab", site=list("nnss"), id=[1, 2, 1, 1], day=[1, 1, 1, 2])
    net = markov().fit(rows, index={"t": "day"}, by=["site", "id"])
    logs = net.log_likelihood(rows.set_index(["id", "day"]), index={"t": "day"}, by=["site", "id"])
    assert np.exp(logs).to_dict() == pytest.approx({("n", 1): 0.6, ("n", 2): 0.4, ("s", 1): 0.4})


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        ({}, {"index": {"time": "day"}}, 'no plate "time"'),
        ({}, {"index": {"t": "dya"}}, 'no column "dya". Did you mean "day"'),
        ({}, {"index": None, "by": "run"}, "needs an index"),
        ({}, {"by": None}, "Two rows have the same day: row 0 and row 2"),
        ({"day": [1, None, 1]}, {}, 'Column "day", row 1: the cell is empty'),
        ({"run": ["p", " ", "q"]}, {}, 'Column "run", row 1: the cell is empty'),
        ({"day": ["12/01/2024", "01/02/2024", "01/02/2024"]}, {}, "does not tell the order"),
        ({"S": list("xyx")}, {}, '"S" differs between row 0 and row 1'),
        ({"w": [1, 2, 1]}, {"weights": "w"}, "row 1 has another weight"),
        ({"A": list("xxq")}, {}, 'row 2: A has no state "q"'),
    ],
)
def test_a_table_that_is_not_in_long_format_is_refused(change, options, cause):
    rows = pd.DataFrame(
        {"run": [1, 1, 2], "day": [1, 2, 1], "A": list("xyx"), "Ever": "x"} | change
    )
    with pytest.raises(EvidenceError, match=cause):
        random_chain(0, 2).fit(rows, "current", **(LONG | options))


def test_crossed_plates():
    net = bayesnet.example("grades", plates={"student": 3})
    rows = pd.DataFrame(
        {
            "who": ["ann", "bo", "ann", "cy"],
            "what": ["logic", "logic", "algebra", "algebra"],
            "Grade": ["pass", "fail", "fail", None],
            "Ability": ["high", None, None, None],
        }
    )
    index = {"student": "who", "course": "what"}
    seen = {"Grade": [["fail", "pass"], [None, "fail"], None], "Ability[1]": "high"}
    assert net.log_likelihood(rows, index=index)[0] == pytest.approx(net.log_evidence(seen))
    expected = [net.query(f"Difficulty[{course}]", seen)["hard"] for course in rows["what"]]
    assert net.predict_proba(rows, "Difficulty", index=index)["hard"].tolist() == pytest.approx(
        expected
    )
    best = net.map(["Ability[2]", "Ability[3]", "Grade[3,algebra]"], seen).states
    filled = net.impute(rows, index=index)
    assert filled["Ability"].tolist() == ["high", best["Ability[2]"], "high", best["Ability[3]"]]
    with pytest.raises(EvidenceError, match="Add course to the index"):
        net.log_likelihood(rows, index={"student": "who"})


@pytest.mark.parametrize("shared_cause", [False, True])
def test_a_chain_inside_a_plate_has_a_length_for_each_member(shared_cause):
    net = BayesianNetwork().add_plate("p", 2).add_plate("t", 3)
    net.add("G", states=["x", "y"], table=[0.3, 0.7])
    net.add("H[p, t]", states=["x", "y"], parents="H[p, t-1]", initial=[0.4, 0.6], table=TABLE)
    net.add("O[p, t]", parents="H[p, t], G" if shared_cause else "H[p, t]", all={"when": "x"})
    rows = pd.DataFrame(
        {"p": list("aaabb"), "day": [1, 2, 3, 7, 8], "O": ["yes", "no"] * 2 + ["no"]}
    )
    expected = net.log_evidence({"O": [["yes", "no", "yes"], ["no", "no", None]]})
    logs = net.log_likelihood(rows, index={"p": "p", "t": "day"})
    assert logs.tolist() == pytest.approx([expected])


def test_an_aggregate_runs_over_the_rows_of_its_own_run():
    net = BayesianNetwork().add_plate("i", 3).add("X[i]", states=["a", "b"], table=[0.1, 0.9])
    net.add("Any", parents="X[i]", any={"when": "a"}).add("N", parents="X[i]", count={"when": "a"})
    rows = pd.DataFrame({"run": [1, 2, 2, 3, 3, 3, 3], "X": None})
    long = {"index": {"i": None}, "by": "run"}
    chances = net.predict_proba(rows, "Any", **long)["no"]
    assert chances.tolist() == pytest.approx([0.9, 0.81, 0.81] + [0.9**4] * 4)
    counts = net.predict_proba(rows[:3], "N", **long).to_numpy()
    assert counts[:2] == pytest.approx(np.array([[0.9, 0.1, 0, 0], [0.81, 0.18, 0.01, 0]]))
    with pytest.raises(EvidenceError, match="N counts up to 3, but a run has 4"):
        net.predict_proba(rows, "N", **long)


def test_members_with_tables_of_their_own_are_found_by_name():
    net = BayesianNetwork().add_plate("coin", ["p", "q"]).add("X[coin]", shared=False)
    rows = series("aabab", coin=list("qpqqp"), run=[1, 1, 2, 3, 3])
    net.fit(rows, strength=0, index={"coin": "coin"}, by="run")
    assert [net.table(f"X[{coin}]")["a"] for coin in "pq"] == pytest.approx([1 / 2, 2 / 3])
    with pytest.raises(EvidenceError, match='row 0: the plate coin has no member "r"'):
        net.log_likelihood(series("a", coin=["r"]), index={"coin": "coin"})


def test_a_state_recovers_from_below_the_smallest_float(either_way):
    net = BayesianNetwork().add_plate("t", 2)
    stays, shows = np.eye(2), [[1 - 1e-9, 1e-9], [1e-9, 1 - 1e-9]]
    net.add("H[t]", states=["a", "b"], parents="H[t-1]", initial=[0.5, 0.5], table=stays)
    net.add("X[t]", states=["a", "b"], parents="H[t]", table=shows)
    beliefs = net.predict_proba(series("a" * 60 + "b" * 60), "H", index={"t": None})
    assert beliefs.to_numpy() == pytest.approx(0.5)


def test_an_impossible_run_spoils_only_its_own_rows(either_way):
    net = BayesianNetwork().add_plate("t", 2)
    net.add("X[t]", states=["a", "b"], parents="X[t-1]", initial=[0.5, 0.5], table=np.eye(2))
    net.add("Y[t]", states=["a", "b"], parents="X[t]", table=np.eye(2))
    rows, long = series("aaab", run=[1, 1, 2, 2]), {"index": {"t": None}, "by": "run"}
    assert np.exp(net.log_likelihood(rows, **long)).tolist() == [0.5, 0]
    with pytest.warns(BayesNetWarning, match="probability 0 to 2 rows, beginning with row 2"):
        assert net.predict(rows, "Y", **long).isna().tolist() == [False, False, True, True]


def test_a_frame_with_no_rows_has_no_answers():
    net, rows = random_chain(0, 2), random_runs(0, [2])[:0]
    assert net.predict_proba(rows, "A", **LONG).shape == (0, len(net.states("A")))
    assert net.log_likelihood(rows, **LONG).empty
    assert net.impute(rows, **LONG).empty
    with pytest.raises(EvidenceError, match="no rows"):
        net.fit(rows, **LONG)


def test_dask_frames_whose_runs_each_lie_in_one_partition():
    dd = pytest.importorskip("dask.dataframe")
    rows, net = random_runs(2, LENGTHS), random_chain(2, 2)
    parts = [rows[rows["run"] % 2 == odd] for odd in (0, 1, 2)]
    lazy = dd.concat([dd.from_pandas(part, 1, sort=False) for part in parts])
    logs = net.log_likelihood(lazy, **LONG).compute().sort_index()
    assert logs.to_numpy() == pytest.approx(net.log_likelihood(rows, **LONG).to_numpy())
    beliefs = net.predict_proba(lazy, "A", **LONG).compute().loc[rows.index]
    assert beliefs.to_numpy() == pytest.approx(net.predict_proba(rows, "A", **LONG).to_numpy())
    options = {"prior": "current", "tol": 0.05, "restarts": 0, **LONG}
    fits = [numbers(net.copy().fit(frame, **options)) for frame in (lazy, rows)]
    assert fits[0] == pytest.approx(fits[1])
    with pytest.raises(EvidenceError, match=r"lies in several partitions.*shuffle"):
        net.fit(dd.from_pandas(rows.reset_index(drop=True), 2), **options)


def test_padding_adds_no_counts():
    """Three short runs and a long one, in a wide frame."""
    net = bayesnet.example("umbrella", plates={"t": 200})
    wide = net.sample(4, seed=0).filter(like="Umbrella").astype(object)
    wide.iloc[:3, 5:] = None
    wide.iloc[0, 2] = None
    variables = net.fit(wide, "current", 1, tol=1, restarts=0)._model.variables
    prior = 2  # one imaginary row for each state of the parent
    assert variables["Rain"].counts["table"].sum() == pytest.approx(3 * 4 + 199 + prior)
    assert variables["Umbrella"].counts["table"].sum() == pytest.approx(3 * 5 - 1 + 200 + prior)


def test_impute_names_the_cure_for_many_gaps_under_a_hidden_chain():
    net, long = bayesnet.example("umbrella"), {"index": {"t": None}}
    rows = pd.DataFrame({"Umbrella": ["yes", None] * 60})
    with pytest.raises(bayesnet.TooLargeError, match="Add an empty column"):
        net.impute(rows, **long)
    assert set(net.impute(rows.assign(Rain=None), **long)["Umbrella"]) == {"yes"}


def test_decisions_are_set_by_their_column_and_never_summed_over(either_way):
    net = BayesianNetwork().add_plate("t", 3)
    wears = {"good, no": [0.7, 0.3], "bad, no": [0, 1], "_, yes": [1, 0]}
    net.add("M[t]", states=["good", "bad"], parents="M[t-1], Fix[t-1]", initial=[1, 0], table=wears)
    net.add("Fix[t]", decision=["yes", "no"], parents="M[t]")
    rows = pd.DataFrame({"run": [1, 1, 1, 2, 2], "Fix": ["no", "no", "no", "yes", "no"]})
    long = {"index": {"t": None}, "by": "run"}
    assert net.predict_proba(rows, "M", **long)["good"].tolist() == pytest.approx(
        [1, 0.7, 0.49, 1, 1]
    )
    seen = rows.assign(M=["good", None, "good", "good", "good"])
    assert np.exp(net.log_likelihood(seen, **long)).tolist() == pytest.approx([0.49, 1])
    fitted = net.copy().fit(seen, "current", strength=0.1, **long)
    assert fitted.table("M")["good", "no", "good"] == pytest.approx(2.07 / 2.1, abs=0.01)
    with pytest.raises(EvidenceError, match="still open"):
        net.log_likelihood(seen.assign(Fix=[None, "no", "no", "no", "no"]), **long)
    running = net.filter()
    running.step({"Fix": "no"})
    assert running.step({"Fix": "no"})["M"]["good"] == pytest.approx(0.7)
    with pytest.raises(EvidenceError, match="still open"):
        running.step()
