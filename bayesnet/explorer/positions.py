"""A file's own arrangement, with room made for cards, which are larger than icons."""

import numpy as np

Position = tuple[float, float] | None

_ICON = np.array([50, 30])  # two variables nearer than this cannot have been placed side by side
_BETWEEN_GROUPS = 90
_LEAST_GAP = 14  # of the room round a card, what it gives up rather than move


def as_placed(positions: list[Position], groups: list[str], room: np.ndarray) -> np.ndarray:
    """The cards' centres. `room` is the width and height that each needs, with a gap round it."""
    placed = np.array([position is not None for position in positions])
    at = np.array([position or (0, 0) for position in positions], float) / 2  # safe to subtract
    _, group = np.unique(groups, return_inverse=True)
    if not _groups_collide(at[placed], group[placed]):
        group[:] = 0
    blocks = [np.flatnonzero(placed & (group == each)) for each in np.unique(group[placed])]
    centres = np.zeros(room.shape)
    for block in blocks:
        centres[block] = _spread(at[block], room[block])
    _shelve(centres, room, blocks, top=0)
    below = (centres + room / 2)[placed, 1].max()
    _shelve(centres, room, list(np.flatnonzero(~placed)[:, None]), top=below, gap=0)
    return centres


def _groups_collide(at: np.ndarray, group: np.ndarray) -> bool:
    """Whether each group seems to have a canvas of its own, as each of GeNIe's submodels has."""
    near = (np.abs(at[:, None] - at) < _ICON / 2).all(axis=-1)
    return bool((near & (group[:, None] != group)).any())


def _spread(at: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Stretch the positions until most cards are clear of each other. The rest then move down."""
    at = (at - at.min(axis=0)) / (np.ptp(at, axis=0).max() or 1)
    with np.errstate(divide="ignore", over="ignore"):
        # For each pair, the stretch across that would part them, and the stretch down.
        across, down = (
            np.add.outer(size, size) / 2 / np.abs(np.subtract.outer(place, place))
            for size, place in zip(room.T, at.T, strict=True)
        )
    stretches = []
    for ratio in (1, 1.4, 0.7, 2):
        needed = np.minimum(across, down / ratio)
        needed[needed > 1e6] = 0  # a card and itself, or two in one place
        stretches.append(np.quantile(needed.max(axis=1), 0.8) * np.array([1, ratio]))
    centres = at * min(stretches, key=np.prod)
    order = np.argsort(centres[:, 1], kind="stable")
    for count, card in enumerate(order):
        above = order[:count]
        clear = (room[above] + room[card]) / 2 - _LEAST_GAP
        in_line = np.abs(centres[above, 0] - centres[card, 0]) < clear[:, 0]
        centres[card, 1] = (centres[above, 1] + clear[:, 1])[in_line].max(initial=centres[card, 1])
    return centres


def _shelve(
    centres: np.ndarray,
    room: np.ndarray,
    blocks: list[np.ndarray],
    top: float,
    gap: float = _BETWEEN_GROUPS,
) -> None:
    """Move blocks of cards into rows, from left to right, so that they fill about a window."""
    corners = [(centres - room / 2)[block].min(axis=0) for block in blocks]
    sizes = [
        (centres + room / 2)[block].max(axis=0) - corner + gap
        for block, corner in zip(blocks, corners, strict=True)
    ]
    width = np.sqrt(2 * sum(size.prod() for size in sizes))
    left, bottom = 0.0, top
    for block, corner, size in zip(blocks, corners, sizes, strict=True):
        if left + size[0] > width:
            left, top = 0, bottom
        centres[block] += (left, top) - corner
        left, bottom = left + size[0], max(bottom, top + size[1])
