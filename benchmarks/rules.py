"""Rules as they grow: a noisy-MAX of many causes, and formulas with a million rows."""

from functools import partial

import numpy as np

import bayesnet
from benchmarks.common import duration, median_seconds, print_table

EFFECT, LEAK, PRIOR = [0.9, 0.07, 0.03], [0.99, 0.01, 0], 0.001
CUTS = list(range(1, 100))
PARENTS = {
    "20 of 2 states": (20, "states: [0, 1]"),
    "6 of 10 states": (6, f"states: {list(range(10))}"),
    "3 of 100 bins": (3, f"bins: {CUTS}, range: [0, 100]"),
}
FORMULAS = [
    ("20 of 2 states", "{sum} >= 10", "states: [yes, no]"),
    ("6 of 10 states", "{sum}", "unit: points"),
    ("6 of 10 states", "bernoulli(logistic({sum} - 27))", "states: [yes, no]"),
    ("6 of 10 states", "normal({sum}, 5)", "bins: [15, 25, 35, 45]"),
    ("3 of 100 bins", "{sum}", "bins: [100, 150, 200]"),
    ("3 of 100 bins", "normal({sum}, 5)", "bins: [50, 100, 150, 200]"),
]


def noisy_max_text(causes: int) -> str:
    """Each cause is a variable of its own, so the file grows with them."""
    names = [f"C{i}" for i in range(causes)]
    lines = [f"  {name}: {{states: [on, off], table: [{PRIOR}, _]}}" for name in names]
    lines += ["  Effect:", "    states: [none, mild, severe]", "    noisy_max:"]
    lines += [f"      leak: {LEAK}", "      causes:"]
    lines += [f"        {name}: {{on: {EFFECT}}}" for name in names]
    return "\n".join(["variables:", *lines])


def diagnose(text: str) -> float:
    return float(bayesnet.loads(text).marginals({"Effect": "severe"})["C0"]["on"])


def closed_form(causes: int) -> float:
    """P(C0 = on | Effect = severe)."""
    stays_below = 1 - PRIOR * EFFECT[-1]
    if_on = 1 - (1 - EFFECT[-1]) * stays_below ** (causes - 1)
    return PRIOR * if_on / (1 - stays_below**causes)


def noisy_max() -> None:
    rows = []
    for causes in (100, 1000, 10_000):
        job = partial(diagnose, noisy_max_text(causes))
        remark = "" if np.isclose(job(), closed_form(causes), 1e-9, 0) else " (wrong)"
        seconds = median_seconds(job, 3)
        rows.append([f"{causes:,}", duration(seconds) + remark, duration(seconds / causes)])
    title = "A noisy-MAX, from the file to every marginal"
    print_table(title, ["causes", "time", "for each cause"], rows)


def formula_text(parents: str, formula: str, keys: str) -> str:
    count, states = PARENTS[parents]
    names = [f"X{i}" for i in range(count)]
    first = '"[0, 1]"' if "bins" in states else "0"
    lines = [f"  {name}: {{{states}, table: {first}}}" for name in names]
    lines += ["  Y:", f"    {keys}", f"    formula: {formula.format(sum=' + '.join(names))}"]
    return "\n".join(["variables:", *lines])


def first_answer(text: str) -> None:
    bayesnet.loads(text).query("Y")


def formulas() -> None:
    rows = []
    for parents, formula, keys in FORMULAS:
        text = formula_text(parents, formula, keys)
        load, ask = partial(bayesnet.loads, text), partial(first_answer, text)
        states = len(load().states("Y"))
        shown = f"`{formula.format(sum='sum')}`"
        rows.append(
            [shown, parents, states, *(duration(median_seconds(j, 3)) for j in (load, ask))]
        )
    title = "A formula with a million rows"
    print_table(title, ["formula", "parents", "states", "to load", "to load and answer"], rows)


def main() -> None:
    noisy_max()
    formulas()


if __name__ == "__main__":
    main()
