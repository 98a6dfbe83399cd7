"""What noisy-OR and noisy-MAX share: each cause has an effect of its own, and the highest wins."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayesnet.model.nodes import Nodes, Parameter, certain
from bayesnet.model.rules.rule import Inputs


class Effect(NamedTuple):
    """What one cause brings about: a distribution for each of the conditions in `given`.

    `choice` has, for each state of the cause, the position of its row, or -1 if it does nothing.
    """

    given: tuple[str, ...]
    rows: Sequence[np.ndarray]
    choice: tuple[int, ...]


def higher(first: np.ndarray, second: np.ndarray, *, falling: bool = False) -> np.ndarray:
    """The distribution of the higher of two degrees. It only adds, so tiny chances survive."""
    rising = np.s_[..., :: -1 if falling else 1]
    first, second = first[rising], second[rising]
    highest = first * second.cumsum(axis=-1)
    highest[..., 1:] += first[..., :-1].cumsum(axis=-1) * second[..., 1:]
    return highest[rising]


def expose_effects(
    nodes: Nodes,
    node: int,
    inputs: Inputs,
    effects: Sequence[Effect],
    leak: np.ndarray,
    *,
    falling: bool,
    shown: Sequence[int],
) -> None:
    """Lay out an instance with a node for each effect, whose table holds the rule's own rows.

    `shown` are the states whose numbers the user wrote.
    """
    child, size = inputs.child, len(inputs.child.states)

    def stored(given: tuple[str, ...], rows: Sequence[np.ndarray]) -> int:
        if (child.name, given) not in nodes.exposed:
            start = nodes.exposed[child.name, given] = nodes.store(np.array(rows))
            nodes.parameters += [
                Parameter(child, each, start + row * size, shown) for row, each in enumerate(given)
            ]
        return nodes.exposed[child.name, given]

    nothing, highest = (
        certain(size, size - 1 if falling else 0),
        nodes.derive(_highest, size, falling),
    )
    so_far = nodes.add(size, [], stored(("leak",), [leak]), determined=False)
    for parent, effect in zip(nodes.parents[node], effects, strict=True):
        if effect.given:
            count = len(effect.given) + 1
            choice = nodes.derive(_chosen, effect.choice, count)
            row = nodes.add(count, [parent], choice, determined=True)
            own = nodes.add(
                size, [row], stored(effect.given, [*effect.rows, nothing]), determined=False
            )
            so_far = nodes.add(size, [so_far, own], highest, determined=True)
    nodes.connect(node, [so_far], nodes.derive(np.eye, size))


def _chosen(choice: tuple[int, ...], count: int) -> np.ndarray:
    return np.eye(count)[list(choice)]


def _highest(size: int, falling: bool) -> np.ndarray:
    return higher(np.eye(size)[:, None], np.eye(size), falling=falling)
