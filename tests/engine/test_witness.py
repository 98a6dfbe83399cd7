"""Findings far from the target cost little, and are still refused if they are impossible."""

import math

import numpy as np
import pytest

import bayesnet
from tests.inference.oracle import random_table, yes_no


def beside_a_target(random, one_size):
    net = yes_no(bayesnet.BayesianNetwork(), "Target", [], 0.25)
    sizes = random.permutation([one_size, *random.integers(2, 5, 39)]).tolist()
    for i, size in enumerate(sizes):
        parents = random.permutation(range(max(0, i - 6), i))[:2].astype(int).tolist()
        table = random_table(random, [*(sizes[parent] for parent in parents), size], 0.5)
        states = [f"s{k}" for k in range(size)]
        net.add(f"V{i}", states=states, parents=[f"V{parent}" for parent in parents], table=table)
    return net


def test_distant_findings_are_refused_just_when_they_are_impossible():
    outcomes = []
    for seed in range(8):
        random = np.random.default_rng(seed)
        net = beside_a_target(random, 300 if seed == 0 else 2)  # too many for the worlds
        rows = net.sample(12, seed=seed).drop(columns="Target")
        for row in range(len(rows)):
            names = random.choice(rows.columns, 14, replace=False)
            evidence = rows.loc[row, names].to_dict() | rows.loc[0, names[:3]].to_dict()
            outcomes.append(net.log_evidence(evidence) > -math.inf)
            if outcomes[-1]:
                assert net.query("Target", evidence)["yes"] == pytest.approx(0.25)
            else:
                with pytest.raises(bayesnet.ImpossibleEvidenceError):
                    net.query("Target", evidence)
    assert any(outcomes) and not all(outcomes)
