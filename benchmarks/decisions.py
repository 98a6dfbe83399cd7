"""Solving influence diagrams: the public ones beside pyAgrum, and a chain at three lengths."""

import json
import statistics
import warnings
from typing import Any

import pyagrum as gum

import bayesnet
from benchmarks.common import duration, geometric_mean, median_seconds, print_table, public, timed

_REPEATS = 51


def to_influence_diagram(net: bayesnet.BayesianNetwork) -> Any:
    """The diagram in pyAgrum, handed over as arrays."""
    peer = gum.InfluenceDiagram()
    for name in net.variables:
        add = peer.addDecisionNode if name in net.decisions else peer.addChanceNode
        add(gum.LabelizedVariable(name, name, list(net.states(name))))
    for name in net.utilities:
        peer.addUtilityNode(gum.LabelizedVariable(name, name, 1))
    for name in (*net.variables, *net.utilities):
        for parent in reversed(net.parents(name)):  # pyAgrum's last arc is the slowest axis
            peer.addArc(parent, name)
        if name not in net.decisions:
            table = peer.utility(name) if name in net.utilities else peer.cpt(name)
            table.fillWith(net.table(name).values.ravel().tolist())
    return peer


def solved_by_pyagrum(diagram: Any, order: list[str]) -> float:
    """`order` is that of the decisions, if they must remember what earlier ones knew."""
    solver = gum.ShaferShenoyLIMIDInference(diagram)
    if order:
        solver.addNoForgettingAssumption(order)
    solver.makeInference()
    return solver.MEU()["mean"]


def first_call(net: bayesnet.BayesianNetwork) -> float:
    """On a network that has answered nothing yet, and so has to lay out its arrays."""
    return statistics.median(timed(net.copy().decide)[0] for _ in range(_REPEATS))


def public_diagrams() -> None:
    rows, ratios = [], []
    for name, facts in json.loads(public("decisions/expected.json").read_text()).items():
        net = bayesnet.load(public(f"decisions/{name}"))
        peer, order = (
            to_influence_diagram(net),
            [net.variables[d] for d in net.decide()._solution.diagram.decisions],
        )
        for value in (net.decide().expected_utility, solved_by_pyagrum(peer, order)):
            assert abs(value - facts["expected_utility"]) < 1e-6, (name, value)
        ours, first = median_seconds(net.decide, _REPEATS), first_call(net)
        theirs = median_seconds(lambda p=peer, o=order: solved_by_pyagrum(p, o), _REPEATS)
        ratios.append((theirs / ours, theirs / first))
        times = map(duration, (ours, first, theirs))
        rows.append([name, *times, *(f"{ratio:.1f}×" for ratio in ratios[-1])])
    means = (f"{geometric_mean(column):.1f}×" for column in zip(*ratios, strict=True))
    header = ["diagram", "bayesnet", "its first call", "pyAgrum", "speed-up", "on the first call"]
    print_table("Influence diagrams", header, [*rows, ["geometric mean", "", "", "", *means]])


def chains() -> None:
    rows = []
    for steps in (100, 1_000, 10_000):
        net = bayesnet.example("maintenance", plates={"month": steps})
        ours = median_seconds(lambda net=net: net.copy().decide())
        policies = timed(net.decide()._all_advice)[0]
        theirs = "not tried"
        if steps <= 100:
            seconds, value = timed(lambda net=net: solved_by_pyagrum(to_influence_diagram(net), []))
            assert abs(value - net.decide().expected_utility) < 1e-6
            theirs = duration(seconds)
        rows.append([f"{steps:,}", *map(duration, (ours, policies)), theirs])
    header = ["steps", "`decide`, first call", "every table of options", "pyAgrum, with no memory"]
    print_table("A chain of decisions whose state is observed", header, rows)


if __name__ == "__main__":
    gum.setNumberOfThreads(1)
    with warnings.catch_warnings(action="ignore", category=bayesnet.BayesNetWarning):
        public_diagrams()
    chains()
