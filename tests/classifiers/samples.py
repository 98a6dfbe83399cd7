"""Tables for the classifiers' tests."""

import numpy as np
import pandas as pd
import pytest

from bayesnet.classifiers import AODE, KDB, SPODE, TAN, Ensemble, NaiveBayes

NETWORKS = [NaiveBayes, SPODE, TAN, KDB]
every_network = pytest.mark.parametrize("kind", NETWORKS)
every_kind = pytest.mark.parametrize("kind", [*NETWORKS, AODE, Ensemble])


def chained(rows=300, features=5, seed=0):
    """Three-valued text features, each of which follows the class and the one before it."""
    rng = np.random.default_rng(seed)
    classes, last, columns = rng.integers(3, size=rows), np.zeros(rows, int), {}
    for i in range(features):
        last = np.where(rng.random(rows) < 0.6, (last + classes) % 3, rng.integers(3, size=rows))
        columns[f"f{i}"] = np.array(list("abc"))[last]
    return pd.DataFrame(columns), pd.Series(np.array(list("xyz"))[classes], name="Y")


def mixed(rows=300, seed=0):
    """A column of each common type, all informative."""
    rng = np.random.default_rng(seed)
    sick = rng.random(rows) < 0.4

    def hint():
        return sick ^ (rng.random(rows) < 0.25)

    frame = pd.DataFrame(
        {
            "cough": np.where(hint(), "dry", "none"),
            "smoker": hint(),
            "visits": hint() + rng.integers(2, size=rows),
            "pain": pd.Categorical(np.where(hint(), "high", "low"), ["low", "mid", "high"]),
            "fever": (37 + 1.5 * sick + rng.normal(0, 0.6, rows)).round(1),
            "age": 25 * sick + rng.integers(20, 60, rows),
        }
    )
    return frame, pd.Series(np.where(sick, "flu", "well"), name="Y")


def with_gaps(frame, share=0.25, seed=1):
    return frame.astype({c: "boolean" for c in frame if frame[c].dtype == bool}).mask(
        np.random.default_rng(seed).random(frame.shape) < share
    )
