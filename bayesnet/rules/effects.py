"""What noisy-OR and noisy-MAX share: each cause has an effect of its own, and the highest wins."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from bayesnet.model.tables import certain
from bayesnet.rules.nodes import MAXIMISED, Nodes, RuleRow, chosen
from bayesnet.rules.rule import Highest, Inputs, Rule

Row = tuple[float, ...]
Effect = tuple[Row, ...]
"""What a cause alone brings about: for each of its states, a distribution."""

_MOST_COUNTS = 2**18  # combinations of them
LEAST_LOG = -600  # of an entry that a float holds with all its digits


class WrittenEffect(NamedTuple):
    """The rows that a rule has for one cause, one for each of the conditions in `given`.

    `choice` has, for each state of the cause, the position of its row, or -1 if it does nothing.
    """

    given: tuple[str, ...]
    rows: Sequence[np.ndarray]
    choice: tuple[int, ...]


class Noisy(Rule):
    has_parameters = True

    @abstractmethod
    def falls(self, inputs: Inputs) -> bool:
        """Whether the first state is the highest degree."""

    @abstractmethod
    def background(self, inputs: Inputs) -> np.ndarray:
        """The distribution when no cause acts."""

    @abstractmethod
    def all_effects(self, inputs: Inputs) -> list[Effect]:
        """For each parent of an instance."""

    @abstractmethod
    def written_effects(self, inputs: Inputs) -> list[WrittenEffect]:
        """The same, as the numbers that can be learned or varied."""

    def written_states(self, inputs: Inputs) -> Sequence[int]:
        """Those whose chances the user writes."""
        return range(len(inputs.child.states))

    def nothing(self, inputs: Inputs) -> np.ndarray:
        size = len(inputs.child.states)
        return certain(size, size - 1 if self.falls(inputs) else 0)

    def combining(self, inputs: Inputs) -> Highest:
        rising = np.s_[::-1] if self.falls(inputs) else np.s_[:]
        effects = map(cache(lambda rows: np.array(rows)[:, rising]), inputs.once(self.all_effects))
        levels = np.arange(len(inputs.child.states))[rising]
        return Highest(list(effects), self.background(inputs)[rising], levels)

    def lay_out(self, nodes: Nodes, node: int, inputs: Inputs) -> None:
        """Each node of the chain is the highest degree that the leak or a cause so far has made."""
        if inputs.is_small and not inputs.once(self.underflows):
            super().lay_out(nodes, node, inputs)
            return
        if nodes.decided is not None and _fold_by_counts(nodes, node, inputs.once(self.combining)):
            return
        order, (which, steps, sure) = nodes.folding_order(node), inputs.once(self._steps)
        causes, used = [nodes.parents[node][i] for i in order], [which[i] for i in order]
        stored = [nodes.derive(steps.__getitem__, step) for step in range(len(steps))]
        offsets = [stored[step] for step in used]
        leak = tuple(self.background(inputs).tolist())
        first = nodes.add(len(leak), [], nodes.derive(np.array, leak), determined=_is_sure([leak]))
        so_far = nodes.chain(first, causes[:-1], offsets[:-1], map(sure.__getitem__, used))
        nodes.connect(node, [so_far, causes[-1]], offsets[-1])

    def underflows(self, inputs: Inputs) -> bool:
        """Whether a small table could have an entry that is too small for a float."""
        return False

    def _steps(self, inputs: Inputs) -> tuple[list[int], list[np.ndarray], list[bool]]:
        """Which of the distinct effects each cause has, their tables, and whether each is sure."""
        effects: dict[Effect, int] = {}
        which = [effects.setdefault(each, len(effects)) for each in inputs.once(self.all_effects)]
        steps = _level_step(list(chain(*effects)), self.falls(inputs))  # quickest all at once
        ends = pairwise(accumulate(map(len, effects), initial=0))
        return which, [steps[:, start:end] for start, end in ends], list(map(_is_sure, effects))

    def expose(self, nodes: Nodes, node: int, inputs: Inputs) -> None:
        """Each effect has a node, whose table holds the rule's own rows."""
        child, size, shown = inputs.child, len(inputs.child.states), self.written_states(inputs)

        def stored(given: tuple[str, ...], rows: Sequence[np.ndarray]) -> int:
            if (child.name, given) not in nodes.exposed:
                start = nodes.exposed[child.name, given] = nodes.store(np.array(rows))
                for row, each in enumerate(given):
                    nodes.rule_rows.append(RuleRow(child, each, start + row * size, shown))
            return nodes.exposed[child.name, given]

        highest, nothing = nodes.derive(_highest, size, self.falls(inputs)), self.nothing(inputs)
        so_far = nodes.add(size, [], stored(("leak",), [self.background(inputs)]), determined=False)
        effects = zip(nodes.parents[node], inputs.once(self.written_effects), strict=True)
        for parent, (given, rows, choice) in effects:
            if given:
                choosing = nodes.derive(chosen, choice, len(given) + 1)
                row = nodes.add(len(given) + 1, [parent], choosing, determined=True)
                own = nodes.add(size, [row], stored(given, [*rows, nothing]), determined=False)
                so_far = nodes.add(size, [so_far, own], highest, determined=True)
        nodes.connect(node, [so_far], nodes.derive(np.eye, size))


def higher(first: np.ndarray, second: np.ndarray, *, falling: bool = False) -> np.ndarray:
    """The distribution of the higher of two degrees. It only adds, so tiny chances survive."""
    if falling:
        return higher(first[..., ::-1], second[..., ::-1])[..., ::-1]
    highest = first * second.cumsum(axis=-1)
    highest[..., 1:] += first[..., :-1].cumsum(axis=-1) * second[..., 1:]
    return highest


def _is_sure(rows: Sequence[Row]) -> bool:
    return set(chain(*rows)) <= {0, 1}


def _level_step(rows: Sequence[Row] | np.ndarray, falling: bool = False) -> np.ndarray:
    """The highest level, by the level so far and the state of a cause that has these effects."""
    return higher(np.eye(len(rows[0]))[:, None], np.array(rows), falling=falling)


def _highest(size: int, falling: bool) -> np.ndarray:
    return _level_step(np.eye(size), falling)


def _fold_by_counts(nodes: Nodes, node: int, highest: Highest) -> bool:
    """Lay out an instance for a most probable explanation, if many causes have the same effect.

    A chain of degrees must be summed out, which ties all the maximised causes together. But only
    the number of causes with each effect matters, and a count is determined, so it is maximised.
    """
    assert nodes.decided is not None
    parents, size = nodes.parents[node], len(highest.background)
    if nodes.decided[node] >= 0 and highest.levels[nodes.decided[node]] == 0:
        _fold_silence(nodes, node, highest)
        return True
    effects = [tuple(map(tuple, each.tolist())) for each in highest.effects]
    maximised = (nodes.decided[parents] == MAXIMISED).tolist()
    groups: dict[Row, list[int]] = {}
    for i in np.flatnonzero(maximised).tolist():
        for row in dict.fromkeys(row for row in effects[i] if any(row[1:])):
            groups.setdefault(row, []).append(i)
    combinations = math.prod(len(group) + 1 for group in groups.values())
    if combinations >= min(_MOST_COUNTS, 2 ** sum(maximised)):
        return False
    steps = []
    for row, group in groups.items():
        terms = [(parents[i], tuple(each == row for each in effects[i])) for i in group]
        total, count = nodes.total(terms), len(group)
        steps += [(total, nodes.derive(_step_by_count, row, count, s)) for s in _shares(row, count)]
    for parent, rows, is_counted in zip(parents, effects, maximised, strict=True):
        if not is_counted:
            steps.append((parent, nodes.derive(_level_step, rows)))
    leak = nodes.derive(np.array, tuple(highest.background.tolist()))
    so_far = nodes.add(size, [], leak, determined=False)
    for cause, step in steps:
        so_far = nodes.add(size, [so_far, cause], step, determined=False)
    nodes.connect(node, [so_far], nodes.derive(chosen, tuple(highest.levels.tolist()), size))
    return True


def _fold_silence(nodes: Nodes, node: int, highest: Highest) -> None:
    """No cause has acted, so the chain needs only its lowest level, and ties no causes together."""
    steps = [nodes.derive(np.array, tuple(each[:, 0].tolist())) for each in highest.effects]
    start = nodes.add(1, [], nodes.derive(np.ones, 1), determined=False)
    last = nodes.chain(start, nodes.parents[node], steps, determined=())
    nodes.connect(node, [last], nodes.store(highest.background[highest.levels]))


def _shares(row: Row, count: int) -> list[range]:
    """The causes in lots, since the chance that all fail to act can be too small for a float."""
    lowest = next(chance for chance in row if chance > 0)
    most = max(1, int(LEAST_LOG / math.log(lowest))) if lowest < 1 else count
    return [range(start, min(count, start + most)) for start in range(0, count, most)]


def _step_by_count(row: Row, count: int, share: range) -> np.ndarray:
    """As `_level_step`, by how many of `count` causes act. Only those in the share are applied."""
    powers = [certain(len(row), 0)]
    for _ in share:
        powers.append(higher(powers[-1], np.array(row)))
    return _level_step(np.array(powers)[np.clip(np.arange(count + 1) - share.start, 0, len(share))])
