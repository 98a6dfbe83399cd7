"""Runs as rows of the whole network, with its plates resized to fit them.

This serves every model, but runs of very different sizes each need a network and a plan.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesnet.base import limits
from bayesnet.base.arrays import positions_by_group
from bayesnet.base.text import counted, listing, printable
from bayesnet.compile.expansion import Expansion
from bayesnet.compile.steps import reindexed
from bayesnet.data.distinct import combined
from bayesnet.data.encoding import EMPTY, code_type
from bayesnet.data.runs import PlateAxis, Runs
from bayesnet.engine import Engine
from bayesnet.engine.batches import by_pattern
from bayesnet.errors import EvidenceError, ImpossibleEvidenceError, TooLargeError
from bayesnet.inference.evidence import Findings
from bayesnet.inference.questions.posteriors import marginal_vector
from bayesnet.inference.rows import coded
from bayesnet.model.model import Model
from bayesnet.model.plates import Plate
from bayesnet.model.variable import instance_count

_MOST_PADDING = 1.5  # times a run's own length

Codes = Mapping[str, np.ndarray]
"""By bare name, a variable's state in each of the sorted rows, or -1."""


def empty_codes(model: Model, lines: int, rows: int) -> np.ndarray:
    widest = max(len(variable.states) for variable in model.variables.values())
    return np.full((lines, rows), EMPTY, code_type(widest))


def instance_nodes(
    expansion: Expansion, name: str, members: Mapping[str, np.ndarray], rows: int
) -> np.ndarray:
    """The instance of a variable that each row speaks of, given the rows' places in the plates."""
    variable, position = expansion.model.variables[name], np.zeros(rows, np.int64)
    for plate, size in zip(variable.plates, expansion.shape(variable), strict=True):
        position = position * size + np.minimum(members.get(plate, 0), size - 1)
    return position + expansion.nodes(variable).start


class Piece(NamedTuple):
    """Part of the data as a network and rows for it: `codes[i, row]` is the state of `nodes[i]`."""

    engine: Engine
    nodes: list[int]
    codes: np.ndarray


class _Group:
    """The runs of one size, as the rows of a `piece`. `lanes` has the run of each of `rows`."""

    def __init__(self, expansion: Expansion, runs: Runs, rows: np.ndarray, codes: Codes) -> None:
        self.rows, members = rows, {plate: places[rows] for plate, places in runs.members.items()}
        self.runs, self.lanes = np.unique(runs.run[rows], return_inverse=True)
        self.instances = partial(instance_nodes, expansion, members=members, rows=len(rows))
        wide = empty_codes(expansion.model, expansion.size, len(self.runs))
        used = np.zeros(expansion.size, bool)
        for name, line in codes.items():
            nodes = self.instances(name)
            wide[nodes, self.lanes], used[nodes] = line[rows], True
        self.piece = Piece(Engine(expansion), np.flatnonzero(used).tolist(), wide[used])


class Unrolled:
    """Runs, prepared for questions. A Trellis answers the same ones, but for `filled`."""

    def __init__(
        self, model: Model, runs: Runs, axes: Sequence[PlateAxis], codes: Codes, target: str
    ) -> None:
        self._model, self._runs, self._codes, self._target = model, runs, codes, target
        sizes = {axis.plate.name: _sizes(model, runs, axis) for axis in axes}
        shapes, self._groups = combined([np.zeros(len(runs.labels), np.int8), *sizes.values()]), []
        for rows in positions_by_group(shapes[runs.run]):
            own = {plate: int(size[runs.run[rows[0]]]) for plate, size in sizes.items()}
            self._groups.append(_Group(_resized(model, own), runs, rows, codes))
        self.pieces = [group.piece for group in self._groups]

    def piece_weights(self, weights: np.ndarray) -> list[np.ndarray]:
        """What each row of each piece counts for, given the runs' weights."""
        return [weights[group.runs] for group in self._groups]

    def log_likelihoods(self) -> np.ndarray:
        """ln P(run) for each run."""
        logs = np.empty(len(self._runs.labels))
        for group in self._groups:
            logs[group.runs] = coded.log_likelihoods(*group.piece)
        return logs

    def expected_counts(
        self, engines: Sequence[Engine], weights: np.ndarray, threads: int | None
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """Under other numbers for the pieces: each one's expected counts, and ln P(run)."""
        counts, logs = [], np.empty(len(weights))
        for engine, group in zip(engines, self._groups, strict=True):
            (_, nodes, codes), shares = group.piece, weights[group.runs]
            own, logs[group.runs] = coded.expected_counts(engine, nodes, codes, shares, threads)
            counts.append(own)
        return counts, logs

    def posteriors(self) -> np.ndarray:
        """The target's posterior in each row, given the whole run; NaN where that is impossible."""
        states = self._model.variables[self._target].states
        beliefs = np.full((len(self._runs.run), len(states)), np.nan)
        for group in self._groups:
            (engine, nodes, codes), targets = group.piece, group.instances(self._target)
            for own, at in zip(codes.T, positions_by_group(group.lanes), strict=True):
                findings = Findings(compress(zip(nodes, own.tolist(), strict=True), own >= 0))
                with suppress(ImpossibleEvidenceError):
                    vector = marginal_vector(engine, findings, np.unique(targets[at]).tolist())
                    first = engine.state_offsets[targets[at]]
                    beliefs[group.rows[at]] = vector[first[:, None] + np.arange(len(states))]
        return beliefs

    def filtered(self, plate: str) -> np.ndarray:
        """The same, given only the earlier steps of the plate, and its own but for the target."""
        step, variables = self._runs.members[plate], self._model.variables
        beliefs = np.empty((len(step), len(variables[self._target].states)))
        for group in self._groups:
            (engine, nodes, codes), steps = group.piece, step[group.rows]
            known_from = np.zeros(engine.expansion.size, np.int64)
            for name in self._codes:
                if plate in variables[name].plates:
                    known_from[group.instances(name)] = steps + (name == self._target)
            targets = group.instances(self._target)
            for at in positions_by_group(combined([targets, steps])):
                known, target = known_from[nodes] <= steps[at[0]], int(targets[at[0]])
                so_far = list(compress(nodes, known)), codes[np.ix_(known, group.lanes[at])]
                beliefs[group.rows[at]] = coded.posteriors(engine, target, *so_far)
        return beliefs

    def filled(self, fill: coded.Fill, copies: int) -> dict[str, np.ndarray]:
        """Copies of the codes, with each run's gaps filled jointly. Impossible runs keep theirs."""
        completed = {name: np.tile(line, (copies, 1)) for name, line in self._codes.items()}
        for group in self._groups:
            engine, nodes, codes = group.piece
            lines = {name: np.searchsorted(nodes, group.instances(name)) for name in completed}
            # An instance that has no row in a run is no gap of it, and is summed out.
            present, best = np.zeros(codes.shape, bool), np.tile(codes, (copies, 1, 1))
            for own in lines.values():
                present[own, group.lanes] = True
            for lanes in by_pattern(present):
                kept = np.flatnonzero(present[:, lanes[0]])
                some = codes[np.ix_(kept, lanes)]
                best[:, kept[:, None], lanes] = fill(engine, [nodes[line] for line in kept], some)
            for name, own in lines.items():
                completed[name][:, group.rows] = best[:, own, group.lanes]
        return completed


def _sizes(model: Model, runs: Runs, axis: PlateAxis) -> np.ndarray:
    """The plate's size in each run."""
    plate = axis.plate
    if axis.declared:
        return np.full(len(runs.labels), plate.size)
    positions = runs.members[plate.name]
    sizes = np.maximum.reduceat(positions, runs.starts) + 1
    over = [
        variable.label
        for variable in model.variables.values()
        if any(plate.name in variable.free_plates(parent) for parent in variable.parents)
    ]
    if len(runs.members) == 1 and not (over or model.decisions):
        # Empty steps at the end change nothing, so runs of about one length can share a network.
        similar = np.floor(np.log(sizes) / np.log(_MOST_PADDING))
        return pd.Series(sizes).groupby(similar).transform("max").to_numpy()
    if over and axis.within:
        outer = combined([runs.run, *(runs.members[name] for name in axis.within)])
        if (pd.Series(positions).groupby(outer).transform("max") + 1 != sizes[runs.run]).any():
            raise EvidenceError(
                f"{listing(over)} runs over the plate {printable(plate.name)}, so each "
                f"{' and '.join(axis.within)} of a run needs the same number of its members. "
                "Add rows with empty cells for those that were not observed"
            )
    return sizes


def _resized(model: Model, sizes: dict[str, int]) -> Expansion:
    changed = {p: Plate(p, size) for p, size in sizes.items() if size != model.plates[p].size}
    plates = model.plates | changed
    described = listing(f"{size:,} of {printable(plate)}" for plate, size in sizes.items())
    needed = sum(instance_count(variable, plates) for variable in model.variables.values())
    if needed > limits.VARIABLES:
        raise TooLargeError(
            f"A run with {described} expands to {counted(needed, 'variable')}; the limit is "
            f"{limits.VARIABLES:,}. Split it into shorter runs"
        )
    expansion = Expansion(reindexed(model, changed))
    for variable in model.variables.values():
        spanned = (plate for parent in variable.parents for plate in variable.free_plates(parent))
        if variable.rule is None or changed.keys().isdisjoint(spanned):
            continue
        inputs = expansion.inputs_of(variable, first=False)
        states = variable.rule.usual_states(sum(inputs.spans))
        if len(states) > len(variable.states):
            raise EvidenceError(
                f"{printable(variable.label)} counts up to {len(variable.states) - 1:,}, but a run "
                f"has {described}. Declare a larger plate"
            )
        if len(states) in (0, len(variable.states)):  # a count just leaves its top states unused
            variable.rule.check(inputs)
    return expansion
