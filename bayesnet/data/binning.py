"""The one binner: where to cut a column of numbers.

Each method takes the column's distinct numbers in rising order, and the rows at each of them.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from bayesnet.base.arrays import x_log_x
from bayesnet.model.bins import Bins, Interval
from bayesnet.model.dates import DATE_TYPES

MOST_BINS = 10  # from `auto_cuts`
FEWEST_ROWS = 5  # behind any number that a network keeps, so that no one row shows
HEAP_SHARE = 0.05
_HEAP_HEIGHT = 4  # times the weight of the median value
_OUTER_SCORE = 1.9  # the normal score of the last cut among ten bins
_GROUPS = 256
_STEP_NATS = 10  # that a step must tell of a column, beyond one for each of its states
_STEP_SHARE = 0.97  # of that, which the cut must fall short of where it is
_LEEWAY = 0.1  # of the smaller bin beside it, by which a cut may move to be a round number


def supervised_cuts(values: np.ndarray, counts: np.ndarray) -> tuple[float, ...]:
    """Fayyad and Irani's cuts: split for as long as a cut pays for its own description (MDL)."""
    cuts = []
    waiting = [(0, len(values))]
    while waiting:
        start, stop = waiting.pop()
        if (below := _best_split(counts[start:stop])) is not None:
            split = start + below
            cuts.append(_between(float(values[split - 1]), float(values[split])))
            waiting += [(start, split), (split, stop)]
    return tuple(sorted(cuts))


def _best_split(counts: np.ndarray) -> int | None:
    """How many values fall below the best cut, or None if no cut pays for its own description."""
    running = counts.cumsum(axis=0)
    if len(counts) < 2 or (rows := running[-1].sum()) <= 1:
        return None
    whole, lower = running[-1], running[:-1]
    upper = whole - lower
    remaining = _nats(lower) + _nats(upper)
    best = int(remaining.argmin())
    classes = int(np.count_nonzero(whole))
    cost = math.log(rows - 1) + math.log(3**classes - 2)
    cost += _code_book(lower[best]) + _code_book(upper[best]) - _code_book(whole)
    return best + 1 if classes > 1 and _nats(whole) - remaining[best] > cost else None


def _nats(counts: np.ndarray) -> np.ndarray:
    """The entropy of the classes, times the number of rows."""
    return x_log_x(counts.sum(axis=-1)) - x_log_x(counts).sum(axis=-1)


def _code_book(counts: np.ndarray) -> float:
    """The number of classes present, times their entropy."""
    return float(np.count_nonzero(counts) * _nats(counts) / counts.sum()) if counts.any() else 0.0


def _between(low: float, high: float) -> float:
    """The midpoint, without the digits that nobody wants in a state's name."""
    middle = low / 2 + high / 2
    for digits in range(6, 18):
        cut = float(f"{middle:.{digits}g}")
        if abs(cut - middle) <= (high - low) / 100 and low <= cut < high:
            return cut
    return low


def even_cuts(
    values: np.ndarray, weights: np.ndarray, rows: np.ndarray, bins: int, *, dated: bool
) -> tuple[float, ...]:
    """The cuts into at most so many bins, as nearly equal in weight as ties allow."""
    between = _between_dates if dated else _between
    splits = _even_splits(weights, min(bins, int(rows.sum()) // FEWEST_ROWS))
    cuts = [between(float(values[split - 1]), float(values[split])) for split in splits]
    return _with_enough_rows(cuts, (), values, rows)


class Partners(NamedTuple):
    """How the states of other columns go with a column's values, taken in narrow groups."""

    edges: np.ndarray  # the position of each group's first value, and then the number of values
    counts: np.ndarray  # by group and state, with the columns' states side by side
    starts: np.ndarray  # of each column's states


def narrow_groups(weights: np.ndarray) -> np.ndarray:
    """The `edges` of groups of about equal weight."""
    return np.array([0, *_even_splits(weights, _GROUPS), len(weights)])


def auto_cuts(
    values: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    most: int,
    kind: str,
    partners: Partners | None,
) -> tuple[float, ...]:
    """A bin for each heap and, for the other rows, round cuts at evenly spaced normal scores."""
    most = min(most, max(2, int(math.sqrt(rows.sum()))))
    heaps = _heaps(weights, rows, most // 2)
    around = _around_heaps(values, heaps, kind)
    rest = weights.copy()
    rest[heaps] = 0
    bins = min(most - len(around), int(math.sqrt(rows[rest > 0].sum())))
    cuts = _score_cuts(values[rest > 0], rest[rest > 0], bins, kind) if bins > 1 else []
    if partners is not None:
        cuts = _moved_to_steps(cuts, around, values, partners, kind)
    return _with_enough_rows(cuts, around, values, rows)


def _heaps(weights: np.ndarray, rows: np.ndarray, most: int) -> list[int]:
    """The positions of the heaviest values that stand far above the others, rising."""
    if len(weights) < 2:
        return []
    least = max(HEAP_SHARE * weights.sum(), _HEAP_HEIGHT * np.median(weights))
    found = np.flatnonzero((weights >= least) & (rows >= FEWEST_ROWS))
    return sorted(found[np.argsort(-weights[found], kind="stable")[:most]].tolist())


def _around_heaps(values: np.ndarray, heaps: list[int], kind: str) -> list[float]:
    """The cuts that set the heaps apart. Two equal cuts make a bin of that one number."""
    cuts = []
    for heap in heaps:
        value, is_last = float(values[heap]), heap == len(values) - 1
        if heap > 0 and heap - 1 not in heaps:
            if kind in ("integer", "date"):
                cuts.append(max(min(value - 1, math.nextafter(value, -math.inf)), values[heap - 1]))
            else:
                cuts.append(_round_cut(values[heap - 1], value, kind) if is_last else value)
        if not is_last:
            cuts.append(value)
    return list(map(float, cuts))


def _score_cuts(values: np.ndarray, weights: np.ndarray, bins: int, kind: str) -> list[float]:
    if len(values) <= bins:
        lows, highs = values[:-1], values[1:]
    else:
        outer = _OUTER_SCORE * math.sqrt((bins - 2) / (MOST_BINS - 2))
        shares = np.array([NormalDist().cdf(z) for z in np.linspace(-outer, outer, bins - 1)])
        widths = np.diff(shares, prepend=0, append=1)
        leeway = _LEEWAY * np.minimum(widths[:-1], widths[1:])
        middles = (weights.cumsum() - weights / 2) / weights.sum()
        first, last = (np.searchsorted(middles, shares + each) for each in (-leeway, leeway))
        lows = values[first.clip(1, len(values) - 1) - 1]
        highs = values[last.clip(1, len(values) - 1)]
    return sorted({_round_cut(low, high, kind) for low, high in zip(lows, highs, strict=True)})


def _moved_to_steps(
    cuts: list[float], fixed: list[float], values: np.ndarray, partners: Partners, kind: str
) -> list[float]:
    """Where another column changes abruptly, as a grade does with a mark, the nearest cut goes."""
    edges, counts, starts = partners
    places = np.searchsorted(edges, np.searchsorted(values, [*cuts, *fixed], "right")).tolist()
    moved, chance = list(cuts), _STEP_NATS + np.diff(starts, append=counts.shape[1])

    def nats(counts: np.ndarray) -> np.ndarray:
        rows = np.add.reduceat(counts, starts, axis=-1)
        return x_log_x(rows) - np.add.reduceat(x_log_x(counts), starts, axis=-1)

    settled: set[int] = set()
    for number, here in enumerate(places[: len(cuts)]):
        start = max(place for place in (0, *places) if place < here)
        stop = min((place for place in places if place > here), default=len(counts))
        if not start < here < stop:
            continue
        running = counts[start:stop].cumsum(axis=0)
        gains = nats(running[-1]) - nats(running[:-1]) - nats(running[-1] - running[:-1])
        distance = np.abs(np.arange(start + 1, stop) - here)[:, None] / (stop - start)
        advantage = _STEP_SHARE * gains - gains[here - start - 1] - 3 * distance * chance
        advantage = (advantage * (gains > chance)).max(axis=1)
        best = start + 1 + int(advantage.argmax())
        nearer = (p for p in places if abs(p - best) < abs(here - best) and p not in settled)
        if advantage.max() > 0 and next(nearer, None) is None:
            low, high = values[(edges[best - 1 : best + 1] + edges[best : best + 2]) // 2]
            moved[number], places[number] = _round_cut(low, high, kind), best
        settled.add(places[number])
    return sorted(set(moved))


def _round_cut(low: float, high: float, kind: str) -> float:
    """The number of fewest digits from `low` to just below `high`, and on neither if it can be."""
    low, high = float(low), float(high)
    if kind in DATE_TYPES:
        return _between_dates(low, high)
    if kind == "integer" and high - low == 1:
        return low
    rounded = (float(f"{low / 2 + high / 2:.{digits}g}") for digits in range(1, 18))
    return next((cut for cut in (0.0, *rounded) if low < cut < high), low)


def _with_enough_rows(
    cuts: Sequence[float], fixed: Sequence[float], values: np.ndarray, rows: np.ndarray
) -> tuple[float, ...]:
    """The `fixed` cuts, and those of the others that leave enough rows on either side."""
    running = np.concatenate([[0], rows.cumsum()])
    taken = [0, running[-1], *running[np.searchsorted(values, Bins(fixed).tops, "right")]]
    kept = list(fixed)
    for cut, below in zip(cuts, running[np.searchsorted(values, cuts, "right")], strict=True):
        if np.abs(np.subtract(taken, below)).min() >= FEWEST_ROWS:
            kept.append(cut)
            taken.append(below)
    return tuple(sorted(kept))


def fine_cuts(values: np.ndarray, weights: np.ndarray, bins: int) -> tuple[float, ...]:
    """Cuts at the quantiles, for hundreds of bins. Quicker than `even_cuts`, and less even."""
    values, weights = values[weights > 0], weights[weights > 0]
    if len(values) > bins:
        quantiles = np.floor((weights.cumsum() - weights / 2) / weights.sum() * bins + 1e-9)
        splits = np.flatnonzero(np.diff(quantiles))
        low, high = values[splits], values[splits + 1]
    else:
        low, high = values[:-1], values[1:]
    with np.errstate(all="ignore"):  # a rounding that overflows is not used
        scale = 10.0 ** np.ceil(2 - np.log10(high - low)).clip(0)
        rounded = np.rint((low / 2 + high / 2) * scale) / scale
    return tuple(np.where((low <= rounded) & (rounded < high), rounded, low).tolist())


def clear_of_lone_values(
    cuts: Sequence[float], values: np.ndarray, rows: np.ndarray
) -> tuple[float, ...]:
    """The same bins of rows, with no cut halfway to an outlier, which it would give away."""
    if not cuts:
        return ()
    running, moved = np.concatenate([[0], rows.cumsum()]), list(cuts)
    quartiles = values[np.searchsorted(running[1:], running[-1] * np.array([0.25, 0.75]))]
    reach = float(quartiles[1]) - float(quartiles[0]) or 1.0
    above = np.searchsorted(values, cuts, "right")
    for cut in np.flatnonzero(values[above] / 2 - values[above - 1] / 2 > reach):
        split = above[cut]
        low, high = float(values[split - 1]), float(values[split])
        near = running[np.searchsorted(values, [low - (high - low), high + (high - low)], "right")]
        is_low_lone, is_high_lone = np.abs(near - running[split]) < FEWEST_ROWS
        if is_low_lone or is_high_lone:
            start = high - reach if not is_high_lone and high - reach < high else low
            moved[cut] = _round_cut(start, high if is_low_lone else low + reach, "number")
    return tuple(moved)


def bin_means(
    values: np.ndarray, weights: np.ndarray, cuts: Sequence[float], fewest: int = FEWEST_ROWS
) -> tuple[float, ...] | None:
    """The mean of each bin, none of which may be empty, or its stand-in if it has too few rows."""
    if not len(values) or not (cuts or weights.sum() >= fewest):
        return None
    edges = np.concatenate([[0], np.searchsorted(values, cuts, "right"), [len(values)]])
    starts, sizes = edges[:-1], np.diff(edges)
    shares = weights / np.repeat(np.add.reduceat(weights, starts), sizes)
    means = np.add.reduceat(shares * values, starts)
    means = means.clip(values[starts], values[starts + sizes - 1])
    for state in np.flatnonzero(np.add.reduceat(weights, starts) < fewest):
        means[state] = stand_in(Bins(cuts).intervals[state])
    return tuple(means.tolist())


def stand_in(interval: Interval) -> float:
    """A bin's middle or, if it is open, its number that is nearest to its one cut."""
    ends = [end for end in interval[:2] if math.isfinite(end)]
    return within(interval, sum(end / len(ends) for end in ends))


def within(interval: Interval, number: float) -> float:
    low, high, has_low, has_high = interval
    least = low if has_low else math.nextafter(low, math.inf)
    return min(max(number, least), high if has_high else math.nextafter(high, -math.inf))


def _even_splits(weights: np.ndarray, bins: int) -> list[int]:
    """How many values fall below each cut. The bins share evenly what the earlier ones leave."""
    if len(weights) <= bins:
        return list(range(1, len(weights)))
    running = np.concatenate([[0], weights.cumsum()])
    splits = [0]
    for left in range(bins, 1, -1):
        aim = running[splits[-1]] + (running[-1] - running[splits[-1]]) / left
        above = min(int(np.searchsorted(running, aim)), len(weights))
        nearest = above - int(aim - running[above - 1] < running[above] - aim)
        splits.append(min(max(nearest, splits[-1] + 1), len(weights) - left + 1))
    return splits[1:]


def _between_dates(low: float, high: float) -> float:
    """A whole day, hour, minute or second near the midpoint, if one lies between the two."""
    for per_day in (1, 24, 24 * 60, 24 * 60 * 60):
        cut = math.floor((low + high) / 2 * per_day) / per_day
        if low <= cut < high:
            return cut
    return low
