"""Learning the arcs of a chain from a long table."""

import numpy as np
import pandas as pd
import pytest

import bayesnet
from bayesnet import EvidenceError, ModelError

LONG = {"index": {"t": "day"}, "by": "who"}


@pytest.fixture(scope="module")
def visits():
    """Sex → Ward outside the plate; Ward and the last Ill and Drug → Ill → Drug; and noise."""
    rng, rows = np.random.default_rng(0), []
    for who in range(400):
        sex = rng.random() < 0.5
        ward, ill, drug = rng.random() < 0.15 + 0.7 * sex, False, False
        for day in range(rng.integers(2, 16)):
            ill = rng.random() < 0.05 + 0.3 * ward + 0.6 * (ill and not drug)
            drug = rng.random() < 0.1 + 0.5 * ill
            rows.append([f"p{who}", day, ill, sex, drug, ward, rng.random() < 0.5])
    columns = ["who", "day", "Ill", "Sex", "Drug", "Ward", "Noise"]
    return pd.DataFrame(rows, columns=columns).sample(frac=1, random_state=0)


def parents(net):
    return {name: set(net.parents(name)) for name in ["Ill", "Sex", "Drug", "Ward", "Noise"]}


def test_arcs_within_a_step_from_the_step_before_and_outside_the_plate(visits, tmp_path):
    net = bayesnet.learn(visits, tiers=[["Sex"], ["Ward"]], **LONG)
    assert parents(net) == {
        "Ill": {"Ward", "Ill[t-1]", "Drug[t-1]"},
        "Sex": set(),
        "Drug": {"Ill[t]"},
        "Ward": {"Sex"},
        "Noise": set(),
    }
    assert len(net.plates["t"]) == 15
    women = visits.groupby("who")["Sex"].first().sum()
    assert net.table("Sex")[True] == pytest.approx((women + 1) / 402)  # a run counts once
    net.save(tmp_path / "net.yaml")
    logs = bayesnet.load(tmp_path / "net.yaml").log_likelihood(visits, **LONG)
    assert logs.to_numpy() == pytest.approx(net.log_likelihood(visits, **LONG).to_numpy())


def test_gaps_leave_the_arcs_as_they_are(visits):
    gaps = np.random.default_rng(1).random(visits.shape) < [0, 0, 0.05, 0.5, 0.05, 0.5, 0.05]
    found = parents(bayesnet.learn(visits.astype(object).mask(gaps), **LONG))
    assert (found["Ill"], found["Drug"]) == ({"Ward", "Ill[t-1]", "Drug[t-1]"}, {"Ill[t]"})


def test_constraints_name_the_step_before(visits):
    net = bayesnet.learn(
        visits, required=[("Drug[t-1]", "Noise[t]")], forbidden=[("Ill[t-1]", "Ill")], **LONG
    )
    assert net.parents("Noise") == ("Drug[t-1]",)
    assert "Ill[t-1]" not in net.parents("Ill")
    for arc, cause in [(("Ill", "Ill[t-1]"), "in the past"), (("Ill", "Sex"), "throughout a run")]:
        with pytest.raises(ModelError, match=cause):
            bayesnet.learn(visits, required=[arc], **LONG)


def test_runs_of_one_row_are_refused(visits):
    with pytest.raises(EvidenceError, match="just one row"):
        bayesnet.learn(visits[visits["day"] == 0], **LONG)
