"""The interface of the native module. Each folder's interface.pxi says what each part does."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

IN_EVERY_ROW: int
IN_SOME_ROWS: int
_Report = Callable[[float], object] | None

class Graph:
    def __init__(
        self,
        sizes: np.ndarray,
        starts: np.ndarray,
        scopes: np.ndarray,
        tables: np.ndarray,
        bounds: np.ndarray,
        sums: np.ndarray,
        visible: int,
        directed: bool,
    ) -> None: ...

class Factors:
    graph: Graph
    def __init__(self, graph: Graph, values: np.ndarray) -> None: ...

class Program:
    feasible: bool
    operations: float
    n_steps: int
    n_leaves: int
    dense_entries: float
    mixes_sums_and_maxima: bool
    improvement: Any
    wiring: Any
    order: list[int]
    family_scores: np.ndarray
    def peak_bytes(self, keep: bool) -> float: ...
    def repays_simplifying(self, per_entry: float, per_leaf: float) -> bool: ...
    def described(self) -> list[tuple[str, tuple[int, ...], int, tuple[int, ...]]]: ...

class Pass:
    logs: bool
    log_scale: float
    log_total: float
    def log_totals(self) -> np.ndarray: ...
    def result(self, in_logs: bool = False) -> np.ndarray: ...
    def marginals(self, report: _Report = None) -> np.ndarray: ...
    def add_counts(self, totals: np.ndarray, weights: np.ndarray) -> None: ...
    def derivatives(
        self, entries: np.ndarray, log_weight: float, by_likelihoods: bool, report: _Report = None
    ) -> np.ndarray: ...
    def states(self, uniforms: np.ndarray | None = None) -> np.ndarray: ...

class Tree:
    cost: float
    sweep_cost: float
    def __init__(self, program: Program, tallies: Container[int] = ()) -> None: ...
    def anneal(
        self, sweeps: int, first_coldness: float, last_coldness: float, most_entries: float
    ) -> None: ...
    def slice_one(self, only_maxed: bool) -> bool: ...
    def recipe(self) -> tuple[list[int], list[tuple[int, int]], dict[int, int]]: ...

class Shortcut:
    def __init__(
        self, factors: Factors, known: dict[str, Any], limits: tuple[float, float, float]
    ) -> None: ...
    def marginals(self, evidence: Any, max_memory: float) -> Any: ...
    def posterior(self, target: Any, evidence: Any, max_memory: float) -> Any: ...

def plan(
    factors: Factors,
    findings: Mapping[int, int | Sequence[float]],
    keep: tuple[int, ...],
    maximise: tuple[int, ...],
    wanted: tuple[int, ...] | None,
    relevant: bool,
    singly: bool,
) -> Program: ...
def replan_greedily(graph: Graph, program: Program, effort: float) -> Program: ...
def replan(
    graph: Graph,
    program: Program,
    order: list[int],
    pairs: list[tuple[int, int]] | None,
    sliced: Iterable[int],
) -> Program: ...
def simplify(
    factors: Factors,
    program: Program,
    findings: Iterable[int | Sequence[float]],
    for_marginals: bool,
    drawing: bool,
) -> tuple[int, float, Factors, np.ndarray, dict[int, list[int]], list[Any]]: ...
def run(
    factors: Factors,
    program: Program,
    findings: Iterable[int | Sequence[float]],
    keep: bool,
    logs: bool,
    threads: int,
    report: _Report,
) -> Pass: ...
def run_lanes(factors: Factors, program: Program, states: np.ndarray, keep: bool) -> Pass: ...
def forward_backward(
    logs: np.ndarray,
    offsets: np.ndarray,
    widths: np.ndarray,
    paths: np.ndarray,
    weights: np.ndarray | None,
    states: int,
    seen: np.ndarray | None = None,
    by_copy: bool = False,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
def use_wide_vectors(wanted: bool) -> bool: ...
def scan_bif(
    text: str,
) -> tuple[str, list[tuple[str, tuple[str, ...], list[str], np.ndarray]], list[list[Any]]]: ...
def grow_member(
    codes: np.ndarray,
    sizes: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    is_searched: np.ndarray,
    *,
    classes: int,
    cell_limit: int,
    seed: int,
) -> tuple[tuple[np.ndarray, np.ndarray, np.ndarray], np.ndarray]: ...
def tune_member(
    codes: np.ndarray,
    sizes: np.ndarray,
    parents: np.ndarray,
    entries: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    scores: np.ndarray,
    share: float,
) -> None: ...
def member_log_likelihoods(
    codes: np.ndarray, sizes: np.ndarray, parents: np.ndarray, entries: np.ndarray, classes: int
) -> np.ndarray: ...

class CodedRows:
    def __init__(self, codes: np.ndarray, weights: np.ndarray, sizes: Sequence[int]) -> None: ...

def regressed_shares(
    counts: np.ndarray, scores: np.ndarray, terms: Sequence[Sequence[int]], ridges: Sequence[float]
) -> np.ndarray: ...
def log_rising(starts: np.ndarray, steps: np.ndarray) -> np.ndarray: ...

class Families:
    def __init__(
        self,
        data: CodedRows,
        penalty: float,
        strength: float,
        demands: np.ndarray,
        max_parents: int,
        most_entries: int,
        tie: float,
        bins: tuple[object, ...],
    ) -> None: ...
    def score_of(self, child: int, parents: Sequence[int]) -> float: ...

class OrderSearch:
    order: list[int]
    family_scores: np.ndarray
    def __init__(self, families: Families, order: Sequence[int]) -> None: ...
    def parents(self) -> list[tuple[int, ...]]: ...
    def move(self, variables: np.ndarray, shares: np.ndarray, slack: float) -> float: ...
    def turn(self, variables: np.ndarray, allowances: np.ndarray) -> float: ...

class GapSampler:
    def __init__(self, data: CodedRows, empty: np.ndarray, families: list[list[int]]) -> None: ...
    def sweep(self, shares: np.ndarray) -> np.ndarray: ...

def count_side_by_side(
    codes: np.ndarray, sizes: np.ndarray, contexts: np.ndarray, lines: int, weights: np.ndarray
) -> np.ndarray: ...

class OverBudget(Exception): ...

class Diagram:
    def __init__(
        self,
        factors: Factors,
        decisions: list[int],
        known: list[list[int]],
        scopes: list[list[int]],
        tables: list[np.ndarray],
    ) -> None: ...

def solve(
    diagram: Diagram,
    findings: Mapping[int, Any],
    helper: Any,
    max_memory: float,
    *,
    threads: int,
    refining: bool,
    rehearsing: bool,
) -> tuple[float, list[tuple[int, tuple[int, ...], np.ndarray]]]: ...
def elimination_order(sizes: list[int], scopes: list[list[int]], kept: int) -> list[int] | None: ...
