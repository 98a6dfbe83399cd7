"""Long tables of a hidden chain: EM against hmmlearn, unequal runs, and the filter."""

import logging
import statistics
import warnings
from functools import partial

import numpy as np
import pandas as pd
from hmmlearn.hmm import CategoricalHMM

import bayesnet
from benchmarks.common import duration, median_seconds, print_table, timed

LONG = {"index": {"t": "step"}, "by": "run"}
ITERATIONS = 10


def random_tables(states: int, symbols: int, seed: int) -> list[np.ndarray]:
    """The start, the transitions and the emissions."""
    rng = np.random.default_rng(seed)
    return [
        rng.dirichlet(np.ones(states)),
        rng.dirichlet(np.ones(states), states),
        rng.dirichlet(np.ones(symbols), states),
    ]


def network(start: np.ndarray, moves: np.ndarray, shows: np.ndarray) -> bayesnet.BayesianNetwork:
    states, symbols = ([str(i) for i in range(size)] for size in shows.shape)
    net = bayesnet.BayesianNetwork().add_plate("t", 2)
    net.add("H[t]", states=states, parents="H[t-1]", initial=start, table=moves)
    return net.add("X[t]", states=symbols, parents="H[t]", table=shows)


def long_table(lengths: list[int], tables: list[np.ndarray]) -> pd.DataFrame:
    """One draw of the chain, cut into runs of these lengths."""
    rng, rows = np.random.default_rng(0), sum(lengths)
    _, moves, shows = (table.cumsum(axis=-1) for table in tables)
    hidden, state = np.empty(rows, int), 0
    for row, chance in enumerate(rng.random(rows)):
        hidden[row] = state = moves[state, :-1].searchsorted(chance)
    symbols = (shows[hidden, :-1] < rng.random((rows, 1))).sum(axis=1)
    run = np.repeat(np.arange(len(lengths)), lengths)
    return pd.DataFrame({"run": run, "step": np.arange(rows), "X": symbols})


def fit(rows: pd.DataFrame, start: list[np.ndarray]) -> bayesnet.BayesianNetwork:
    options = {"strength": 0, "tol": 0, "max_iter": ITERATIONS, "restarts": 0}
    with warnings.catch_warnings(action="ignore"):  # it is not meant to converge
        return network(*start).fit(rows, "current", **options, **LONG)


def peer_fit(rows: pd.DataFrame, start: list[np.ndarray], implementation: str) -> CategoricalHMM:
    states, symbols = start[2].shape
    peer = CategoricalHMM(
        states,
        n_features=symbols,
        n_iter=ITERATIONS,
        tol=-np.inf,
        init_params="",
        implementation=implementation,
    )
    peer.startprob_, peer.transmat_, peer.emissionprob_ = (table.copy() for table in start)
    return peer.fit(rows[["X"]].to_numpy(), np.bincount(rows["run"]))


def against_hmmlearn() -> None:
    lines = []
    for states, symbols in [(2, 2), (4, 8), (16, 32)]:
        rows = long_table([100] * 1000, random_tables(states, symbols, 0))
        start = random_tables(states, symbols, 1)
        ways = [timed(partial(peer_fit, rows, start, way)) for way in ("scaling", "log")]
        theirs, peer = min(ways, key=lambda way: way[0])
        np.testing.assert_allclose(fit(rows, start).table("H").values, peer.transmat_, atol=1e-8)
        ours = median_seconds(partial(fit, rows, start), 3)
        each = [duration(seconds / ITERATIONS) for seconds in (ours, theirs)]
        lines.append([f"{states} states, {symbols} symbols", *each, f"{theirs / ours:.1f}×"])
    title = f"An iteration of EM on 1,000 runs of 100 steps (a whole fit ÷ {ITERATIONS})"
    print_table(title, ["chain", "bayesnet", "hmmlearn", "speed-up"], lines)


def unequal_runs() -> None:
    shapes = {
        "1,000 of 100": [100] * 1000,
        "one each of 1 to 447": list(range(1, 448)),
        "25,000 of 2, and one of 50,000": [2] * 25_000 + [50_000],
        "one of 100,000": [100_000],
        "10,000 of 100": [100] * 10_000,
        "one of 1,000,000": [1_000_000],
    }
    start, by_row = random_tables(4, 8, 1), {}
    for name, lengths in shapes.items():
        rows = long_table(lengths, random_tables(4, 8, 0))
        by_row[name] = median_seconds(partial(fit, rows, start), 3) / ITERATIONS / len(rows)
    equal = next(iter(by_row.values()))
    lines = [[name, duration(1000 * own), f"{own / equal:.2f}"] for name, own in by_row.items()]
    header = ["runs", "an iteration, per 1,000 rows", "÷ the first line's"]
    print_table("EM on runs of unequal lengths", header, lines)


def filter_steps(far: int = 100_000, repeats: int = 500) -> None:
    """Two filters take turns, so that both meet the same noise."""
    net, readings = bayesnet.example("umbrella"), [{"Umbrella": "yes"}, {"Umbrella": "no"}]
    old, early, late = net.filter(), [], []
    for step in range(far):
        old.step(readings[step % 3 % 2])
    for _ in range(repeats):
        young = net.filter()
        for step in range(9):
            young.step(readings[step % 3 % 2])
        early.append(timed(partial(young.step, readings[0]))[0])
        late.append(timed(partial(old.step, readings[0]))[0])
    first, last = statistics.median(early), statistics.median(late)
    line = [duration(first), duration(last), f"{last / first:.2f}"]
    print_table("A step of the umbrella's filter", ["step 10", f"step {far:,}", "ratio"], [line])


def main() -> None:
    logging.disable(logging.WARNING)  # hmmlearn reports each rounding error as a fall
    against_hmmlearn()
    unequal_runs()
    filter_steps()


if __name__ == "__main__":
    main()
