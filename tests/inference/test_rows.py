"""However rows are grouped, batched and threaded, each gets the answer to its own query."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bayesnet
from bayesnet.engine import batches
from tests.inference.oracle import random_oracle


@pytest.mark.parametrize("by_pattern", [False, True])
@pytest.mark.parametrize("threads", [1, 3])
def test_rows_equal_queries(monkeypatch, by_pattern, threads):
    monkeypatch.setattr(batches, "_TASK_OPERATIONS", 2000)
    monkeypatch.setattr(batches, "_PLANNING_OPERATIONS", -1e9 if by_pattern else 1e9)
    for seed in range(10):
        oracle, random = random_oracle(seed)
        net, target = oracle.network(), oracle.names[0]
        frame = net.sample(600, seed=seed)
        frame = frame.mask(random.random(frame.shape) < 0.3)
        found = net.predict_proba(frame, target, threads=threads)
        logs, filled = (
            net.log_likelihood(frame, threads=threads),
            net.impute(frame, threads=threads),
        )
        for label, row in frame[::37].iterrows():
            seen = row.dropna().to_dict()
            assert logs[label] == pytest.approx(oracle.log_evidence(seen))
            best = oracle.joint(filled.loc[label].to_dict()).sum()
            assert best == pytest.approx(oracle.joint(seen).max())
            seen.pop(target, None)
            assert_allclose(found.loc[label], oracle.posterior([target], seen), atol=1e-12)


def test_a_memory_limit_shrinks_the_batches_and_then_refuses():
    net = bayesnet.example("machine")
    frame = net.sample(100, seed=0)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.3)
    assert_allclose(net.log_likelihood(frame, max_memory=3000), net.log_likelihood(frame))
    with pytest.raises(bayesnet.TooLargeError):
        net.log_likelihood(frame, max_memory=10)
