"""The edges of all of a graph's numbers, and moving them to where the posterior is."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from bayesnet.engine.limits import current_resources
from bayesnet.inference.refinement import cells as cutting
from bayesnet.inference.refinement.cells import NONE, TINY, Cells
from bayesnet.inference.refinement.graph import Graph, Node
from bayesnet.inference.refinement.landmarks import landmarks
from bayesnet.inference.refinement.layout import Impossible, Layout, Masses
from bayesnet.inference.refinement.tables import Family, Reach
from bayesnet.rules.formula.steps import divisors

_CELLS = (48, 48, 24, 14, 7)  # of a number, by how many numbers its largest table has
_MOST_ATOMS, _TILTED_STATES = 256, 8
_FAR, _FURTHEST = 7.5, 37  # normal scores, to which the first cells reach
_MOST_MIXED = 600  # values of a count, each in a cell of its own, for a mix that is only compared
_FREE_ROUNDS, _ROUNDS_FOR_MOMENTS, _MOST_ROUNDS = 5, 14, 30
_AT_A_POLE, _AT_AN_END, _MATTERS = 1e-6, 1e-7, 1e-12  # shares of a posterior
_FALL, _STEEPEST = 3, 60  # of the log density across a cell: as aimed at, and as heeded
TAILS = 0  # beside the powers of the moments, a tilt that serves the quantiles


class Grids:
    """The edges of each number, by its key. `coarsening` divides how many cells they aim at.

    `infinite` has the key and the power of each moment that never stopped asking for other cuts.
    """

    finest: Layout  # the last on which an answer was read

    def __init__(self, graph: Graph, coarsening: float = 1) -> None:
        self.graph = graph
        self.numbers: dict[Hashable, list[Node]] = defaultdict(list)
        for node in graph.hidden:
            if not node.step.size:
                self.numbers[node.key].append(node)
        axes = {key: 1 for key, nodes in self.numbers.items() if any(n.fine for n in nodes)}
        for node in (*graph.hidden, *(batches[0].nodes[0] for batches in graph.readings.values())):
            keys = [each.key for each in (node, *node.numbers.values()) if each.key in axes]
            axes |= {key: max(axes[key], len(keys)) for key in keys}
        self.wanted = {key: _CELLS[min(count, 4)] / coarsening for key, count in axes.items()}
        self.edges: dict[Hashable, np.ndarray] = {}
        self.units: dict[Hashable, float] = {}  # the usual width of its first cells
        self.infinite: set[Hashable] = set()
        self._reach: dict[Hashable, Reach] = {}
        self._kept: dict[Hashable, tuple[float, float]] = {}
        self._peaks: dict[Hashable, dict[float, float]] = defaultdict(dict)
        mixes = (node for node in graph.hidden if node.is_mix and not node.fine)
        self._mixed = {count.key for node in mixes for count in node.free}
        self.spans: dict[Node, tuple[float, float]] = {}  # any reading in these is to be served
        self._random, self._furthest = np.random.default_rng(0), _FAR
        # A number that was observed without noise draws the cuts to a single point.
        is_sharp = any(node.observed and node.step.plain for node in graph.nodes)
        self._narrowest = 1e-8 if is_sharp else 1e-11

    def cuts(self, key: Hashable) -> np.ndarray:
        return np.array(sorted(set().union(*(node.cuts for node in self.numbers[key]))))

    def ends(self, key: Hashable) -> tuple[float, float]:
        """The least and the greatest that a number can be."""
        atoms, low, high = self._reach[key]
        return atoms.min(initial=low), atoms.max(initial=high)

    def layout(self, parts: int = 0) -> Layout:
        """With `parts`, the edges are final, and each interval that matters is in so many parts."""
        layout, is_known = Layout(self.graph, final=parts > 0), bool(parts and self._reach)
        self._reach = self._reach if is_known else {}
        for node in (node for node in self.graph.hidden if not node.step.size):
            key, family = node.key, layout.family(node)
            if not is_known:
                self._reach[key] = family.reach.joined(self._reach.get(key, Reach(NONE)))
            new, old = self._cells(key, family, parts), layout.cells.get(key)
            if old is None or not np.array_equal(old.middles, new.middles):
                layout.cells[key] = new
                if peaks := self._peaks[key]:
                    layout.peaked[key] = new.pinned_near(peaks)
        return layout

    def marked_layout(self) -> Layout:
        """With the cuts that plain steps ask of the numbers they read."""
        layout, is_new = self.layout(), False
        for node in reversed(self.graph.hidden):
            if node.step.draws or node.step.size or self.graph.pooled:
                continue
            for name, number in node.numbers.items():
                if number.key in self.edges and layout.cells[number.key].intervals:
                    found = landmarks(layout.family(node), node, name)
                    number.cuts |= found
                    is_new |= bool(found)
        return self.layout() if is_new else layout

    def _cells(self, key: Hashable, family: Family, parts: int) -> Cells:
        cuts, whole = self.cuts(key), all(node.whole for node in self.numbers[key])
        atoms, low, high = self._reach[key]
        if len(atoms) > _MOST_ATOMS or (key not in self.wanted and low <= high):
            low, high = self.ends(key)
            atoms = atoms[cutting.nearest_of(cuts, atoms)[1]] if len(cuts) else NONE
        if low > high:
            return Cells(NONE, atoms if len(atoms) else np.zeros(1), whole)
        if not whole and any(node.is_mix for node in self.numbers[key]):  # it may be on a cut
            atoms = np.union1d(atoms, cuts[(cuts >= low) & (cuts <= high)])
        if key not in self.wanted:
            return Cells(cutting.around(cuts, whole), NONE if whole else atoms, whole)
        if key not in self.edges:
            levels = np.linspace(0, 1, int(self.wanted[key]) + 1)
            self.edges[key] = np.quantile(family.trial(self._random, self._furthest), levels)
            self.units.setdefault(key, float(np.median(np.diff(self.edges[key]))))
        edges, trimmed = self.edges[key], (False, False)
        if not parts:
            edges = self.edges[key] = cutting.fitted(edges, low, high, cuts, whole)
        elif self.graph.pooled:  # bins hold a point only between two of their cuts
            edges = cutting.divided(edges, parts, whole)
            edges = cutting.tidied(edges, cutting.edges_at(atoms, whole), whole)
        else:
            first, last = edges.searchsorted(self._kept.get(key, edges[[0, -1]]))
            trimmed = first > 1, last + 1 < len(edges)
            edges = cutting.divided(edges[max(first - 1, 0) : last + 1], parts, whole)
        if whole:  # a cell of one whole number is that point already
            atoms = atoms[~(np.isin(atoms - 0.5, edges) & np.isin(atoms + 0.5, edges))]
        return Cells(edges, atoms, whole, trimmed)

    def adapt(
        self,
        states: Sequence[int] = (),
        measured: Sequence[Node] = (),
        *,
        jointly: bool = True,
        rounds: int = _MOST_ROUNDS,
        powers: Sequence[float] = (1, 2, TAILS),
    ) -> None:
        """Follow the posterior, and the posteriors that weigh rare `states` and far numbers more.

        Unless they are asked for `jointly`, only a few states get a turn, and no tail is trimmed.
        """
        spared = current_resources().tolerance / 100 / (1 + len(self.wanted))
        negligible = min(spared, 1e-9 if measured else 1) if jointly else 1e-16
        negligible = min([negligible, *(min(p, 1 - p) / 1e5 for p in powers if 0 < p < 1)])
        for turn in range(rounds if self.wanted else 0):
            layout = self.marked_layout()
            try:
                posteriors = self._posteriors(layout, states, measured, powers, jointly=jointly)
            except Impossible:
                if turn == rounds - 1 or not self._widened():
                    raise
                continue
            asked = (posteriors["plain"][s] for s in states)
            is_unseen = any(len(chances) == 2 and not chances.all() for chances in asked)
            if jointly and is_unseen and self._widened():
                continue
            restless: set[Hashable] = set()
            for key, rows in self._by_key(posteriors).items():
                if (cells := layout.cells[key]).intervals:
                    labels, masses = list(rows), np.array([*rows.values()])[:, : cells.intervals]
                    self._kept[key] = cutting.bulk(cells.edges, masses, negligible)
                    if self._finds_peaks(key, cells, masses[0]):
                        restless.add("plain")
                    asking = self._regrid(key, cells, labels, masses, turn)
                    restless.update(labels[i] for i in asking)
            if not restless:
                break
            if turn >= _ROUNDS_FOR_MOMENTS and "plain" not in restless:
                self.infinite |= {label for label in restless if isinstance(label, tuple)}
        if self.wanted and self.graph.known.nodes and layout.underflows(posteriors["plain"]):
            raise Impossible
        for node in measured if self.wanted else ():
            if any(_may_be_zero(layout, node.numbers[each]) for each in divisors(node.step.tree)):
                self.infinite |= {(node.key, 1), (node.key, 2)}

    def _finds_peaks(self, key: Hashable, cells: Cells, masses: np.ndarray) -> bool:
        """A reading of min(A, B) or of A ** 2 gives single values of A a chance of their own."""
        if cells.whole or self.graph.sharp.isdisjoint(self.numbers[key]):
            return False
        before = self._peaks[key]
        self._peaks[key] = cutting.peaks(cells, masses, self.cuts(key), self.units[key])
        return len(self._peaks[key]) > len(before)

    def _posteriors(
        self,
        layout: Layout,
        states: Sequence[int],
        measured: Sequence[Node],
        powers: Sequence[float],
        *,
        jointly: bool,
    ) -> dict[Hashable, Masses]:
        numbers = [node.id for key in self.wanted for node in self.numbers[key]]
        plain = layout.marginals([*numbers, *states])
        found: dict[Hashable, Masses] = {"plain": plain}
        tilts = {s: 1 / (plain[s] + floor_for(len(plain[s]))) * (plain[s] > 0) for s in states}
        rare = sorted((s for s in states if tilts[s].max() > 20), key=lambda s: -tilts[s].max())
        del rare[_TILTED_STATES:]
        for group in filter(None, [rare] if jointly else [[state] for state in rare]):
            found[f"states {group}"] = layout.marginals(numbers, {s: tilts[s] for s in group})
        for node, (low, high) in self.spans.items():
            cells = layout.cells[node.key]
            lows, highs = np.maximum(cells.ends[0], low), np.minimum(cells.ends[1], high)
            widths = np.maximum(highs - lows + cells.whole, 0)  # within the span
            if (tilt := widths / (plain[node.id] + 1e-280) * (plain[node.id] > 0)).any():
                found[f"span {node.id}"] = layout.marginals(numbers, {node.id: tilt})
        for node in measured:
            own = plain[node.id]
            for power in (power for power in powers if (node.key, power) not in self.infinite):
                tilt = _tilt(layout.cells[node.key], own, power)
                if jointly and tilt @ own > 0 and len(numbers) > 1:
                    found[node.key, power] = layout.marginals(numbers, {node.id: tilt})
                elif tilt @ own > 0:
                    found.setdefault((node.key, power), {})[node.id] = own * tilt / (own @ tilt)
        return found

    def _by_key(self, posteriors: dict[Hashable, Masses]) -> dict[Hashable, dict[Hashable, Any]]:
        """For each number, its posteriors by their labels, as the mean over its instances."""
        key_of = {node.id: key for key in self.wanted for node in self.numbers[key]}
        found: dict[Hashable, Any] = {key: defaultdict(float) for key in self.wanted}
        for label, masses in posteriors.items():
            for node in filter(key_of.__contains__, masses):
                found[key_of[node]][label] += masses[node] / len(self.numbers[key_of[node]])
        return found

    def _regrid(
        self, key: Hashable, cells: Cells, labels: list[Any], masses: np.ndarray, turn: int
    ) -> np.ndarray:
        """Move a number's edges. Gives the rows of `masses` that asked for much to change."""
        edges, widths, count = cells.edges, np.diff(cells.edges), self.wanted[key]
        pieces, matters = cutting.shares(cells, masses) * count, masses.max(axis=0) > _MATTERS
        is_moment = [isinstance(label, tuple) and label[1] >= 1 for label in labels]
        poles = cutting.poles(masses) & np.c_[is_moment] & (not cells.whole)
        pieces = np.maximum(pieces, 8 * poles)
        has_gaps = not cells.whole and any(node.countable for node in self.numbers[key])
        spanned = [i for i, label in enumerate(labels) if str(label).startswith("span")]
        if spanned and not has_gaps:
            # However far out a reading is, the prior is to be about even within its cells.
            falls = cutting.changes(cells, masses[:1], _STEEPEST) / _FALL
            pieces[spanned] = np.maximum(pieces[spanned], falls * (masses[spanned] > 1e-6))
        least = self._narrowest * np.minimum(np.abs(edges[:-1]), np.abs(edges[1:]))
        # Inside a law, a cell's mass is a difference of two chances, which keeps fewer digits.
        is_inside = edges[0] < 0 < edges[-1] and not self.graph.sharp.isdisjoint(self.numbers[key])
        is_read = self.graph.pooled and not self.graph.conditions.keys().isdisjoint(
            self.numbers[key]
        )
        at_zero = (1e-11 if is_inside or is_read else 1e-20) * self.units[key] + TINY
        least = np.maximum(least, 0.25 if cells.whole else at_zero)
        # Cuts could go to and fro, so in time no cell that matters may grow, and then none at all.
        stays = (matters & (turn >= _FREE_ROUNDS)) | (turn >= 2 * _FREE_ROUNDS)
        fewest = np.where(stays, 0.95, 1e-30)
        aimed = np.maximum(widths / np.maximum(pieces.max(axis=0), fewest), 2 * least)
        few = max(8 * count, _MOST_MIXED if key in self._mixed else 0)
        if cells.whole and widths[matters].sum() <= few:
            aimed[matters], pieces = 1, np.maximum(pieces, 9 * matters)
        at_ends = masses[:, [0, -1]] > _AT_AN_END
        lower, higher = self._beyond(key, at_ends[:, 0].any(), at_ends[:, 1].any())
        aimed = np.concatenate([(edges[0] - lower) / 4, aimed, (higher - edges[-1]) / 4])
        wider = np.concatenate([lower, edges, higher])
        self.edges[key] = cutting.graded(wider, aimed, self.cuts(key), cells.whole)
        splits = (pieces > 2.5) & (widths > 4 * least) & matters | poles
        return np.flatnonzero(splits.any(axis=1) | (at_ends @ [len(lower), len(higher)] > 0))

    def _beyond(self, key: Hashable, down: Any, up: Any) -> tuple[np.ndarray, np.ndarray]:
        """An edge further down and one further up, if they are wanted and the number gets there."""
        (_, low, high), edges = self._reach[key], self.edges[key]
        first, middle, last = edges[[0, len(edges) // 2, -1]]
        margin = 1e-6 * (last - first)
        lower = np.array([max(low, first - 4 * (middle - first), -1e150)] if down else [])
        higher = np.array([min(high, last + 4 * (last - middle) + 2 * margin, 1e150)] if up else [])
        return lower[lower < first - margin], higher[higher > last + margin]

    def _widened(self) -> bool:
        """Start again, once, with cells as far out as a float can tell a chance from none."""
        was_narrow, self._furthest = self._furthest < _FURTHEST, _FURTHEST
        if was_narrow:
            self.edges.clear()
        return was_narrow


def _may_be_zero(layout: Layout, number: Node) -> bool:
    """Whether it is 0, or passes through 0, with a chance that counts."""
    if number.value is not None:
        return False
    sides = np.sign(layout.cells_of(number).middles).astype(int) + 1
    below, at, above = np.bincount(sides, layout.marginals([number.id])[number.id], 3)
    return bool(at + min(below, above) > _AT_A_POLE)


def floor_for(states: int) -> float:
    """The probability below which a state's digits are not pursued."""
    return 1e-290 if states <= 2 else 1e-12


def _tilt(cells: Cells, masses: np.ndarray, power: float) -> np.ndarray:
    """Weights for a number's cells that bring out what a moment, or the quantiles, depend on.

    A `power` between 0 and 1 is the level of one quantile.
    """
    if power < 1:
        order = np.argsort(cells.middles)
        below = (masses[order].cumsum() - masses[order] / 2)[order.argsort()]
        if power == TAILS:
            return 1 / (np.minimum(below, 1 - below) + 0.003)
        beyond = below if power < 0.5 else np.maximum(1 - below, 0)
        return 1 / (beyond + min(power, 1 - power)) ** 2
    median = cutting.quantiles(cells, masses, [0.5])
    distances = np.sqrt((cells.middles - median) ** 2 + cells.variances)
    return (distances / distances.max()) ** power
