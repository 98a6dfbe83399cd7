"""Plates, chains and aggregates as they grow: from the file's text to the answer."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import bayesnet
from benchmarks import peers
from benchmarks.common import duration, median_seconds, print_table, traced_peak

CHAIN = """
plates: {t: 1}
variables:
  Rain[t]:
    states: [yes, no]
    parents: Rain[t-1]
    initial: [0.5, 0.5]
    table: {yes: [0.7, 0.3], no: [0.3, 0.7]}
  Seen[t]:
    states: [yes, no]
    parents: Rain[t]
    table: {yes: [0.9, 0.1], no: [0.2, 0.8]}
"""
CHILDREN = """
plates: {t: 1}
variables:
  Rain: {states: [yes, no], table: [0.3, 0.7]}
  Seen[t]: {states: [yes, no], parents: Rain, table: {yes: [0.6, 0.4], no: [0.4, 0.6]}}
"""
CAUSES = """
plates: {t: 1}
variables:
  Cause[t]: {states: [yes, no], table: [0.001, 0.999]}
  Effect:
    parents: Cause[t]
"""
STATES = ["yes", "no"]
FIRST, STEP, SENSOR = [[0.5, 0.5]], [[0.7, 0.3], [0.3, 0.7]], [[0.9, 0.1], [0.2, 0.8]]


def observations(size: int) -> list[str]:
    return np.random.default_rng(0).choice(STATES, size).tolist()


def answer(text: str, size: int, target: str, evidence: Any) -> np.ndarray:
    return bayesnet.loads(text, plates={"t": size}).query(target, evidence).values


def growth() -> None:
    noisy_or = CAUSES + "    noisy_or: {when: yes, link: 0.8, leak: 0.01}"
    count = CAUSES + "    count: {when: yes}"
    sizes = (1000, 10_000, 100_000)
    jobs: list[tuple[str, str, tuple[int, ...], Callable[[int], tuple[str, Any]]]] = [
        ("chain", CHAIN, sizes, lambda n: (f"Rain[{n // 2}]", {"Seen": observations(n)})),
        ("observed children", CHILDREN, sizes, lambda n: ("Rain", {"Seen": observations(n)})),
        ("noisy-OR", noisy_or, sizes, lambda n: ("Cause[1]", {"Effect": "yes"})),
        ("count", count, (1000, 2000, 4000), lambda n: ("Cause[1]", {"Effect": 2})),
    ]
    rows = []
    for name, text, members, question in jobs:
        for size in members:
            job = partial(answer, text, size, *question(size))
            seconds, peak = median_seconds(job, 3), traced_peak(job)
            rows.append([name, f"{size:,}", duration(seconds), f"{peak / 2**20:.1f}"])
    print_table("Plates, from the file to the answer", ["model", "size", "time", "MiB"], rows)


def chain_in_pyagrum(way: int, size: int, target: str, evidence: Any) -> np.ndarray:
    import pyagrum as gum

    peer = gum.BayesNet()
    for t in range(size):
        rain, seen = (peer.add(gum.LabelizedVariable(f"{v}{t}", "", STATES)) for v in "RS")
        peer.addArc(rain, seen)
        if t:
            peer.addArc(rain - 2, rain)
        peer.cpt(rain).fillWith([p for row in (STEP if t else FIRST) for p in row])
        peer.cpt(seen).fillWith([p for row in SENSOR for p in row])
    engine = (gum.VariableElimination, gum.LazyPropagation)[way](peer)
    return peers.pyagrum_posterior(engine, target, evidence)


def chain_in_pgmpy(size: int, target: str, evidence: Any) -> np.ndarray:
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    peer = DiscreteBayesianNetwork()
    for t in range(size):
        before = [f"R{t - 1}"] if t else []
        for name, parents, table in (
            (f"R{t}", before, STEP if t else FIRST),
            (f"S{t}", [f"R{t}"], SENSOR),
        ):
            peer.add_node(name)
            peer.add_edges_from((parent, name) for parent in parents)
            states = dict.fromkeys([name, *parents], STATES)
            cpd = TabularCPD(name, 2, np.transpose(table), parents, [2] * len(parents), states)
            peer.add_cpds(cpd)
    return peers.pgmpy_queries(peer)[0](target, evidence)


def against_the_peers(size: int = 1000) -> None:
    seen = observations(size)
    job = partial(answer, CHAIN, size, f"Rain[{size // 2}]", {"Seen": seen})
    question = size, f"R{size // 2 - 1}", {f"S{t}": state for t, state in enumerate(seen)}
    ours, times = median_seconds(job), []
    for way in (partial(chain_in_pyagrum, 0), partial(chain_in_pyagrum, 1), chain_in_pgmpy):
        seconds, found = min(peers.capped(way, [question] * 3, math.inf), key=lambda r: r[0])
        wrong = found is not None and not np.allclose(found, job(), atol=1e-8)
        times.append((seconds, " (wrong)" if wrong else ""))
    cells = [duration(seconds) + remark for seconds, remark in (min(times[:2]), times[2])]
    print_table(
        "Building a chain and answering once",
        ["steps", "bayesnet", "pyAgrum", "pgmpy", "speed-up"],
        [[f"{size:,}", duration(ours), *cells, f"{min(times)[0] / ours:.0f}×"]],
    )


def main() -> None:
    growth()
    against_the_peers()


if __name__ == "__main__":
    main()
