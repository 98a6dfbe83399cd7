import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bayesnet import BayesianNetwork, BayesNetWarning, ModelError, load
from bayesnet.variation.tables import Posterior
from tests.learning.enumeration import joint_with, random_frame, random_network, structure_of


def coin(**options):
    return BayesianNetwork().add("A").fit(pd.DataFrame({"A": list("hhhhhhhtte")}), **options)


@pytest.mark.parametrize("estimate", ["mean", "map"])
@pytest.mark.parametrize("level", [0.5, 0.99])
def test_one_tables_entry_gets_its_exact_beta_interval(estimate, level):
    interval = coin(estimate=estimate).credible_interval("A", level=level)
    assert list(interval.columns) == ["lower", "mean", "upper"]
    for state, seen in {"e": 2, "h": 8, "t": 3}.items():
        lower, upper = stats.beta(seen, 13 - seen).interval(level)
        np.testing.assert_allclose(interval.loc[state], [lower, seen / 13, upper])


def test_a_diagnosis_under_a_consistent_prior_gets_its_exact_beta_interval():
    frame = pd.DataFrame({"A": list("aabb"), "B": list("xyxy"), "n": [6, 1, 2, 9]})
    net = BayesianNetwork.from_arcs([("A", "B")]).fit(frame, "bdeu", 4, weights="n")
    interval = net.credible_interval("A", {"B": "x"}).loc["a"]
    lower, upper = stats.beta(7, 3).interval(0.9)
    np.testing.assert_allclose(interval, [lower, 0.7, upper], atol=0.01)


@pytest.mark.parametrize("rows", [20, 200])
def test_intervals_cover_the_truth_as_often_as_they_claim(rows):
    covered = []
    for seed in range(80):
        truth = random_network(seed, size=4)  # its tables are draws from the uniform prior
        net = structure_of(truth).fit(random_frame(truth, rows, seed + 1000))
        belief = joint_with(truth, {"V3": "a"}).sum(axis=(1, 2, 3))
        lower, _, upper = net.credible_interval("V0", {"V3": "a"}, level=0.8).iloc[0]
        covered.append(lower <= belief[0] / belief.sum() <= upper)
    assert np.mean(covered) == pytest.approx(0.8, abs=0.09)


def test_an_average_over_many_sparse_rows_is_no_surer_than_its_column():
    random, causes = np.random.default_rng(0), list("abcdefghij")
    frame = pd.DataFrame(random.random((300, 10)) < 0.5, columns=causes)
    frame["y"] = random.random(300) < 0.2 + 0.2 * frame.a
    net = BayesianNetwork.from_arcs([(cause, "y") for cause in causes]).fit(frame)
    lower, _, upper = net.credible_interval("y").loc["True"]
    least, most = stats.beta(frame.y.sum(), 300 - frame.y.sum()).interval(0.9)
    assert lower < frame.y.mean() < upper
    assert upper - lower == pytest.approx(most - least, rel=0.3)


def sparse_fit(chance, random):
    """The network of 200 rows over eight causes, and one more row."""
    causes, states = list("abcdefgh"), random.random((8, 201)) < 0.5
    frame = pd.DataFrame(states.T, columns=causes).assign(y=random.random(201) < chance(states))
    net = BayesianNetwork.from_arcs([(cause, "y") for cause in causes]).fit(frame[:200])
    return net, frame.iloc[200, :8]


@pytest.mark.parametrize(
    ("chance", "given"),
    [
        (lambda x: 0.1 + 0.8 * (x[0] ^ x[1]), 2),
        (lambda x: 0.1 + 0.4 * (x[0] & x[1]), 2),
        (lambda x: 0.1 + 0.7 * (x[0] & x[1] & x[2]), 3),
    ],
    ids=["exclusive or", "and", "and of three"],
)
def test_the_draws_of_a_sparse_table_cover_what_the_regression_misses(chance, given):
    truth = chance(np.indices([2] * 8).astype(bool)).reshape(2**given, -1).mean(axis=1)
    random, covered = np.random.default_rng(0), []
    for _ in range(40):
        model = sparse_fit(chance, random)[0]._model
        drawn = Posterior(model, model.variables["y"], "table", random).draw(150)[..., 1]
        lower, upper = np.quantile(drawn.reshape(150, 2**given, -1).mean(axis=2), [0.1, 0.9], 0)
        covered.append((lower <= truth) & (truth <= upper))
    assert np.mean(covered) == pytest.approx(0.82, abs=0.1)


def test_the_interval_of_one_rare_row_covers_the_truth():
    covered = []
    for seed in range(8):
        net, row = sparse_fit(lambda x: 0.02 + 0.06 * x[0], np.random.default_rng(seed))
        lower, _, upper = net.credible_interval("y", row.to_dict(), level=0.8).loc["True"]
        covered.append(lower <= 0.02 + 0.06 * row.a <= upper)
    assert sum(covered) >= 6


def test_only_a_state_that_a_row_never_showed_has_its_interval_widened():
    rows = [(a, b, y) for a in "01" for b in "01" for y in "nnny" * 10 if a + b + y != "11y"]
    net = BayesianNetwork.from_arcs([("A", "Y"), ("B", "Y")])
    net.fit(pd.DataFrame(rows, columns=["A", "B", "Y"]))
    lower, mean, upper = net.credible_interval("Y", {"A": "0", "B": "1"}).loc["y"]
    assert (lower, upper) == pytest.approx(stats.beta(42 * mean, 42 * (1 - mean)).interval(0.9))
    _, mean, upper = net.credible_interval("Y", {"A": "1", "B": "1"}).loc["y"]
    assert upper >= stats.beta(0.5, 32 * (1 - mean)).ppf(0.95) - 1e-9


def test_an_observed_target_is_certain():
    interval = coin().credible_interval("A", {"A": "h"})
    np.testing.assert_allclose(interval, [[0] * 3, [1] * 3, [0] * 3], atol=1e-12)


def test_tables_without_counts_are_taken_as_exact_with_a_warning_where_they_matter():
    net = coin().add("B", states=["x", "y"], parents=["A"], table=[[0, 1], [0.5, 0.5], [0, 1]])
    halved = net.credible_interval("A").loc["h"] / 2
    with pytest.warns(BayesNetWarning, match="tables of B as exact"):
        np.testing.assert_allclose(net.credible_interval("B").loc["x"], halved, atol=0.02)


@pytest.mark.parametrize("gaps", ["at random", "mostly where B is x"])
def test_intervals_after_em_cover_the_truth(gaps, tmp_path):
    covered, widths = [], []
    for seed in range(60):
        random = np.random.default_rng(seed)
        a = random.random(1000) < 0.3
        b = random.random(1000) < np.where(a, 0.8, 0.3)
        seen = random.random(1000) < (0.1 if gaps == "at random" else np.where(b, 0.03, 0.3))
        frame = pd.DataFrame(
            {"A": np.where(seen, np.where(a, "x", "y"), None), "B": np.where(b, "x", "y")}
        )
        net = BayesianNetwork.from_arcs([("A", "B")]).fit(frame, max_iter=2000)
        lower, _, upper = net.credible_interval("A", level=0.95).loc["x"]
        covered.append(lower <= 0.3 <= upper)
        widths.append(upper - lower)
    assert np.mean(covered) >= 0.9
    assert np.mean(widths) < (0.25 if gaps == "at random" else 0.45)
    net.save(tmp_path / "net.yaml")
    pd.testing.assert_frame_equal(
        load(tmp_path / "net.yaml").credible_interval("A"), net.credible_interval("A")
    )


def test_events_that_share_counts_share_their_draw():
    net = BayesianNetwork().add_plate("i", 3).add("E[i]", states=["yes", "no"], counts=[0.5, 500])
    net.add("Top", parents="E[i]", all={"when": "yes"})
    rate = stats.beta(0.5, 500)
    _, mean, upper = net.credible_interval("Top").loc["yes"]
    assert (mean, upper) == pytest.approx((rate.moment(3), rate.ppf(0.95) ** 3), rel=0.05)


def test_tiny_counts_are_drawn_without_underflow():
    net = BayesianNetwork().add("A", states=[0, 1], counts=[1e-4, 1e-4])
    net.add("B", states=[0, 1], parents=["A"], counts=[[900, 100], [100, 900]])
    np.testing.assert_allclose(net.credible_interval("B").loc["0"], [0.09, 0.5, 0.91], atol=0.01)


def test_a_network_without_counts_has_no_intervals():
    with pytest.raises(ModelError, match="needs the counts"):
        random_network(0).credible_interval("V0")


@pytest.mark.parametrize("level", [0, 1, 90, "0.9", float("nan")])
def test_a_level_lies_between_0_and_1(level):
    with pytest.raises(ModelError, match="between 0 and 1"):
        coin().credible_interval("A", level=level)
