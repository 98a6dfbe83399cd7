"""d-separation, against networkx."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import bayesnet
from bayesnet.compile.expansion import Expansion

PLATED = """
plates: {t: 4, i: 2}
variables:
  Late:    {parents: ["B[3]"]}
  A[t]:    {parents: ["B[t-1]", Root]}
  B[t]:    {parents: ["A[t]", "Input[t]"]}
  C[t, i]: {parents: ["C[t-1, i]", "A[t-1]"]}
  Any[t]:  {parents: ["D[t, i]"], any: {when: yes}}
  D[t, i]: {states: [yes, no], parents: ["C[t, i]"]}
  Input[t]: {}
  Root:    {}
"""


def assert_agrees_with_networkx(net, random, trials):
    for _ in range(trials):
        names = random.permutation(net.variables).tolist()
        one, other, given = np.cumsum(random.integers([1, 1, 0], [3, 3, 6]))
        sets = names[:one], names[one:other], names[other:given]
        assert net.independent(*sets) == nx.is_d_separator(net.graph, *map(set, sets))


@pytest.mark.parametrize("seed", range(20))
def test_random_graphs(seed):
    random = np.random.default_rng(seed)
    arcs = [(f"V{i}", f"V{j}") for j in range(12) for i in range(j) if random.random() < 0.2]
    order = random.permutation(12) if seed % 2 else range(12)
    net = bayesnet.BayesianNetwork.from_arcs(arcs, [f"V{i}" for i in order])
    assert_agrees_with_networkx(net, random, 40)


def test_plates_chains_and_interventions():
    net = bayesnet.loads(PLATED).do({"D[2,1]": "yes"})
    assert_agrees_with_networkx(net, np.random.default_rng(0), 600)


def test_neighbours_in_a_long_chain_are_all_that_is_visited(monkeypatch):
    net = bayesnet.example("umbrella", plates={"t": 400_000})
    visited, parents_of = [], Expansion.parents_of
    monkeypatch.setattr(Expansion, "parents_of", lambda e, n: visited.append(n) or parents_of(e, n))
    assert net.independent("Rain[199999]", "Rain[200001]", "Rain[200000]")
    assert not net.independent("Rain[199999]", "Rain[200001]", "Umbrella[200000]")
    assert len(visited) < 10
    assert not {"names", "parents", "graph"} & vars(net._expansion()).keys()


def test_a_frame_is_not_taken_for_its_column_names():
    net = bayesnet.BayesianNetwork.from_arcs([("A", "B")])
    with pytest.raises(bayesnet.EvidenceError, match="independence_test"):
        net.independent("A", "B", pd.DataFrame({"A": [0], "B": [1]}))
