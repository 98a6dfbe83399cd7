"""The published answers on the 24 networks of the Bayesian Network Repository."""

import json

import pytest

import bayesnet
from tests.shared import SHARED, needs_shared

QUERIES = SHARED / "networks" / "queries.json"
NETWORKS = json.loads(QUERIES.read_text()) if QUERIES.exists() else {}


@needs_shared
@pytest.mark.parametrize("name", NETWORKS)
def test_the_published_answers(name):
    net = bayesnet.load(SHARED / "networks" / f"{name}.bif.gz")
    for number, query in enumerate(NETWORKS[name]):
        target, evidence = query["target"], query["evidence"]
        posterior = pytest.approx(query["posterior"], abs=1e-8)
        assert net.query(target, evidence).to_dict() == posterior
        assert net.log_evidence(evidence) == pytest.approx(query["log_evidence"], abs=1e-8)
        if number < 2:
            assert net.marginals(evidence)[target].to_dict() == posterior
        if "mpe_log_joint" in query:
            best = net.mpe(evidence)
            assert best.log_joint == pytest.approx(query["mpe_log_joint"], abs=1e-8)
            assert net.log_evidence(evidence | best.states) == pytest.approx(best.log_joint)
