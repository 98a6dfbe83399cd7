"""Rows to learn from, every DAG on a few variables, and what equivalent DAGs have in common."""

from itertools import combinations, product

import networkx as nx
import pandas as pd

from bayesnet import BayesianNetwork
from tests.learning.enumeration import random_frame

D = pd.DataFrame([(0, 0)] * 40 + [(0, 1)] * 10 + [(1, 0)] * 10 + [(1, 1)] * 40, columns=["A", "B"])


def lawn(rows=3000):
    """Rain and Hose meet in Wet, which leads to Slip. Sun only follows Summer."""
    net, states = BayesianNetwork(), ["y", "n"]
    for name in "Rain", "Hose", "Summer":
        net.add(name, states=states, table=[0.4, 0.6])
    table = [[[0.95, 0.05], [0.8, 0.2]], [[0.8, 0.2], [0.05, 0.95]]]
    net.add("Wet", states=states, parents=["Rain", "Hose"], table=table)
    for child, parent in ("Slip", "Wet"), ("Sun", "Summer"):
        net.add(child, states=states, parents=[parent], table=[[0.85, 0.15], [0.1, 0.9]])
    return net, random_frame(net, rows)


def orientations(pairs, may_drop=False):
    """The arcs of each DAG that joins these pairs or, with `may_drop`, some of them."""
    options = [[[(a, b)], [(b, a)], *[[]] * may_drop] for a, b in pairs]
    for choice in product(*options):
        arcs = {arc for part in choice for arc in part}
        if nx.is_directed_acyclic_graph(nx.DiGraph(list(arcs))):
            yield arcs


def skeleton(arcs):
    return {frozenset(arc) for arc in arcs}


def colliders(arcs):
    joined = skeleton(arcs)
    return {
        (frozenset([a, b]), child)
        for (a, child), (b, other) in combinations(arcs, 2)
        if child == other and frozenset([a, b]) not in joined
    }


def equivalent(first, second):
    """Verma and Pearl's test."""
    return skeleton(first) == skeleton(second) and colliders(first) == colliders(second)
