"""The published values: the watermelon example, and eight public tables."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score

from bayesnet.classifiers import AODE, KDB, TAN, NaiveBayes
from tests.shared import SHARED, needs_shared

pytestmark = needs_shared
SETS = "car", "vote", "mushroom", "chess", "nursery", "soybean", "letter"


@cache
def expected():
    return json.loads((SHARED / "data" / "expected.json").read_text(encoding="utf-8"))


@cache
def table(name):
    numeric = expected()["datasets"][name]["numeric"]
    frame = pd.read_csv(SHARED / "data" / f"{name}.csv", dtype=str).fillna("?")
    frame = frame.astype({c: float if c in numeric else "category" for c in frame})
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def accuracy(model, name, tested=5):
    X, y = table(name)
    tests = [np.arange(len(y)) % 5 == fold for fold in range(tested)]
    right = sum((model.fit(X[~t], y[~t]).predict(X[t]) == y[t]).sum() for t in tests)
    return 100 * right / np.sum(tests)


@pytest.mark.parametrize(
    ("model", "columns", "key"),
    [
        (NaiveBayes(alpha=0, numeric="gaussian"), 8, "unsmoothed"),
        (NaiveBayes(numeric="gaussian"), 8, "laplace"),
        (AODE(min_count=1), 6, "aode_categorical"),
    ],
)
def test_the_watermelon_example(model, columns, key):
    frame, book = pd.read_csv(SHARED / "data" / "watermelon.csv"), expected()["watermelon"]
    model.fit(frame.iloc[:, :columns], frame["好瓜"])
    (posterior,) = model.predict_proba(pd.DataFrame([book["sample"]]))
    assert posterior[list(model.classes_).index("是")] == pytest.approx(book[key], abs=1e-9)


@pytest.mark.parametrize("name", SETS)
def test_the_reference_accuracies(name):
    reference = expected()["datasets"][name]["accuracy"]
    assert accuracy(NaiveBayes(), name) == pytest.approx(reference["naive_bayes"], abs=0.0051)
    assert accuracy(AODE(), name) == pytest.approx(reference["aode"], abs=0.0051)
    assert accuracy(TAN(), name) == pytest.approx(reference["tan"], abs=1)


def test_gaussian_naive_bayes_has_the_reference_accuracy():
    reference = expected()["datasets"]["credit-g"]
    model = NaiveBayes(numeric="gaussian", numeric_columns=reference["numeric"])
    assert accuracy(model, "credit-g") == pytest.approx(reference["accuracy"]["naive_bayes"])


@pytest.mark.parametrize("name", SETS)
def test_the_tree_has_the_reference_weight(name):
    X, y = table(name)
    arcs = [arc for arc in TAN().fit(X, y).network_.graph.edges if y.name not in arc]
    codes = {column: X[column].cat.codes.to_numpy() for column in X}
    classes = y.cat.codes.to_numpy()
    weight = sum(
        rows.mean() * mutual_info_score(codes[parent][rows], codes[child][rows])
        for rows in (classes == each for each in np.unique(classes))
        for parent, child in arcs
    )
    assert weight == pytest.approx(expected()["datasets"][name]["tan_weight_nats"], abs=1e-8)


def test_kdb_averages_over_96_percent():
    # One fold of a large table has more rows than most of the other tables.
    found = [accuracy(KDB(), name, 1 if len(table(name)[1]) > 8000 else 5) for name in SETS]
    assert np.mean(found) > 96.3
