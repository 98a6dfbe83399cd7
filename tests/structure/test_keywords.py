"""`unknown`, `index` and `by` are on every call that takes a frame."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import bayesnet
from bayesnet import EvidenceError
from bayesnet.structure import consensus, cross_validate, independence_test
from tests.learning.graphs import D

LONG = {"index": {"t": "day"}, "by": "who"}


@pytest.mark.parametrize(
    "call",
    [
        lambda frame, **options: bayesnet.learn(frame, **options).graph.edges,
        lambda frame, **options: consensus(frame, resamples=2, **options).graph.edges,
        partial(bayesnet.arc_strength, resamples=2),
        partial(cross_validate, folds=2),
        partial(independence_test, a="A", b="B"),
    ],
)
def test_no_value_is_unknown_where_the_states_come_from_the_rows(call):
    assert str(call(D, unknown="skip")) == str(call(D, unknown="add")) == str(call(D))
    with pytest.raises(EvidenceError, match='unknown cannot be "drop"'):
        call(D, unknown="drop")


@pytest.fixture(scope="module")
def diary():
    rng = np.random.default_rng(0)
    who = np.arange(40).repeat(6)
    sex, town = rng.integers(0, 2, (2, 40))[:, who]
    rain = (rng.random(240) < 0.2).cumsum() % 2
    columns = {"who": who, "day": np.arange(240) % 6, "sex": sex, "town": town, "Rain": rain}
    return pd.DataFrame(columns).assign(Wet=rain ^ (rng.random(240) < 0.2), n=who % 3 + 1)


@pytest.mark.parametrize("weights", [None, "n"])
def test_the_g_test_of_long_rows_equals_that_of_rows_arranged_by_hand(diary, weights):
    test, shuffled = (
        partial(independence_test, weights=weights),
        diary.sample(frac=1, random_state=0),
    )
    pairs = diary.assign(before=diary.groupby("who")["Rain"].shift())
    for found, expected in [
        (
            test(shuffled, "Wet", "Rain[t-1]", "Rain[t]", **LONG),
            test(pairs, "Wet", "before", "Rain"),
        ),
        (test(shuffled, "Wet", "Rain", "sex", **LONG), test(diary, "Wet", "Rain", "sex")),
        (test(shuffled, "sex", "town", **LONG), test(diary[diary["day"] == 0], "sex", "town")),
    ]:
        assert (found.statistic, found.df) == (pytest.approx(expected.statistic), expected.df)


@pytest.mark.parametrize("name", ["sex[t-1]", "day"])
def test_the_g_test_names_what_has_no_steps(diary, name):
    with pytest.raises(EvidenceError, match="cannot be tested"):
        independence_test(diary, "Rain", name, **LONG)


@pytest.mark.parametrize("first, second", [("Rain[t]", "Wet[t]"), ("Wet[t]", "Rain[t]")])
def test_tiers_may_name_the_step(diary, first, second):
    rows, past = diary[["who", "day", "Rain", "Wet"]], ["Rain[t-1]", "Wet[t-1]"]
    forbidden = [(before, now) for before in past for now in (first, second)]
    net = bayesnet.learn(rows, forbidden=forbidden, tiers=[[first], [second]], **LONG)
    assert net.parents(second.removesuffix("[t]")) == (first,)
