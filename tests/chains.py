"""Seeded random networks over a plate `t`, and long tables of their runs."""

import numpy as np
import pandas as pd

from bayesnet import BayesianNetwork

STEP = ["A", "B", "C"]
OUTSIDE = ["R", "S", "U"]


def random_chain(seed, length, zeros=False):
    """R → S → U lie outside the plate; A, B and C have random parents; Ever is a rule's chain."""
    rng = np.random.default_rng(seed)
    sizes = {name: int(rng.integers(2, 4)) for name in OUTSIDE + STEP}

    def table(parents, name):
        shape = [sizes[parent[0]] for parent in parents]
        rows = rng.dirichlet(np.ones(sizes[name]), shape)
        if zeros:
            rows = np.where(rows < 0.15, 0, rows)
        return rows / rows.sum(-1, keepdims=True)

    def states(name):
        return list("xyz"[: sizes[name]])

    net = BayesianNetwork().add_plate("t", length)
    for name, parents in zip(OUTSIDE, [[], ["R"], ["S"]], strict=True):
        net.add(name, states=states(name), parents=parents, table=table(parents, name))
    for position, name in enumerate(STEP):
        now = [p for p in ["R", "S"] if rng.random() < 0.25]
        now += [f"{p}[t]" for p in STEP[:position] if rng.random() < 0.6]
        parents = now + [f"{p}[t-1]" for p in STEP if rng.random() < 0.35]
        initial = table(now, name) if parents != now else None
        net.add(
            f"{name}[t]",
            states=states(name),
            parents=parents,
            table=table(parents, name),
            initial=initial,
        )
    rule = {"when": "x", "link": [0.9, 0.3], "leak": 0.1}
    return net.add("Ever[t]", states=["x", "y"], parents="Ever[t-1], A[t]", noisy_or=rule)


def random_runs(seed, lengths, zeros=False, empty=0.25):
    """Shuffled rows of runs of these lengths. Some cells are empty, and some columns absent."""
    rng, rows = np.random.default_rng(seed), []
    wide = random_chain(seed, max(lengths), zeros).sample(len(lengths), seed=seed)
    for run, length in enumerate(lengths):
        cells = {k: None if rng.random() < empty else v for k, v in wide.iloc[run].items()}
        for t in range(1, length + 1):
            own = {name: cells[f"{name}[{t}]"] for name in [*STEP, "Ever"]}
            rows.append({"run": run, "day": 10 * t, **own, **{n: cells[n] for n in OUTSIDE}})
    absent = [name for name in [*OUTSIDE, "A", "B", "Ever"] if empty and rng.random() < 0.4]
    return pd.DataFrame(rows).drop(columns=absent).sample(frac=1, random_state=seed)


def as_evidence(run):
    """One run's rows as evidence for the whole network."""
    run = run.sort_values("day")
    cells = {name: run[name].iloc[0] for name in OUTSIDE if name in run}
    for name in run.columns.intersection([*STEP, "Ever"]):
        cells |= {f"{name}[{t}]": value for t, value in enumerate(run[name], 1)}
    return cells


def pivoted(rows):
    return pd.DataFrame([as_evidence(run) for _, run in rows.groupby("run")])
