"""Networks and comparisons that the tests of the file formats share."""

import numpy as np

import bayesnet
from bayesnet import BayesianNetwork

SUFFIXES = ["bif", "xmlbif", "net", "xdsl", "uai", "dne"]
NAMED = [suffix for suffix in SUFFIXES if suffix != "uai"]

# P(C | A, B) with A slowest. No two rows are alike, so any other order shows.
TABLE = np.array([[[0.1, 0.9], [0.2, 0.8], [0.3, 0.7]], [[0.4, 0.6], [0.5, 0.5], [1, 0]]])


def collider(names=("A", "B", "C"), states=("x", "y", "z"), description="", name="collider"):
    a, b, c = names
    net = BayesianNetwork(name, description=description)
    net.add(a, states=["yes", "no"], table=[0.25, 0.75], description=description)
    net.add(b, states=list(states), table=[0.5, 0.3, 0.2])
    net.add(c, states=["on", "off"], parents=[a, b], table=TABLE)
    return net


def random_network(seed, numbered=False):
    """One-state variables, unsorted parents and tiny numbers included. UAI needs `numbered`."""
    random, net = np.random.default_rng(seed), BayesianNetwork("random")
    for position in range(random.integers(1, 8)):
        parents = [str(name) for name in random.permutation(net.variables)[: random.integers(4)]]
        size = random.integers(1, 5)
        shape = [len(net.states(parent)) for parent in parents]
        net.add(
            str(position) if numbered else f"V{position}",
            states=[str(state) if numbered else f"s{state}" for state in range(size)],
            parents=parents,
            table=random.dirichlet(np.full(size, 0.1), shape),
        )
    return net


def contents(net):
    """Every name and digit of a network."""
    return [
        (name, net.states(name), net.parents(name), net.table(name).values.tolist())
        for name in net.variables
    ]


def reloaded(net, path):
    net.save(path)
    return bayesnet.load(path)


def through_yaml(net, path):
    """The network after a trip to YAML, and from there to `path`."""
    return reloaded(reloaded(net, path.with_suffix(".yaml")), path)
