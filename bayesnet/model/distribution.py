"""Distribution: an array of probabilities with the names of its axes."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from itertools import islice, product
from numbers import Real
from typing import TYPE_CHECKING, Any, SupportsFloat

import numpy as np

from bayesnet.base.text import Report, and_more, counted, listing, printable, quoted, with_state
from bayesnet.errors import EvidenceError
from bayesnet.model.scale import NumericStates
from bayesnet.model.states import StateIndex, as_number
from bayesnet.model.tables import summed
from bayesnet.model.variable import UTILITY_STATES

if TYPE_CHECKING:
    import pandas as pd

_ROWS_SHOWN = 60
Values = Mapping[Any, float] | Sequence[float] | None


class Distribution:
    """Probabilities over `variables`, perhaps for each state of those `given`.

    `values` has an axis for each given variable and then one for each of the others. Index it by
    state: `d["yes"]`, `d["a", "b"]`, `d[given, state]`.
    """

    __slots__ = ("_error", "_given", "_intervened", "_names", "_states", "values")
    error: float = 0.0  # relative, where measurements or counts had to be cut into cells

    def __init__(
        self,
        names: tuple[str, ...],
        states: tuple[tuple[str, ...], ...],
        values: np.ndarray,
        given: int = 0,
        error: np.ndarray | None = None,
    ) -> None:
        self._names = names
        self._states = states
        self.values = values
        self._given = given
        self._error = error
        self._intervened: Collection[str] = ()  # those of the given that are set, and not seen

    @property
    def variables(self) -> tuple[str, ...]:
        return self._names[self._given :]

    @property
    def given(self) -> tuple[str, ...]:
        return self._names[: self._given]

    @property
    def states(self) -> tuple[Any, ...]:
        """The states of its one variable; for a joint, their combinations."""
        own = self._states[self._given :]
        return tuple(own[0]) if len(own) == 1 else tuple(product(*own))

    @property
    def standard_error(self) -> "Distribution | None":
        """For an estimate from `approximate`, each entry's standard error. None if exact."""
        if self._error is None:
            return None
        return Distribution(self._names, tuple(map(tuple, self._states)), self._error, self._given)

    def __getitem__(self, key: Any) -> Any:
        """A probability; or, for states of the given variables alone, the distribution there."""
        keys = key if isinstance(key, tuple) else (key,)
        used = len(keys)
        if used != len(self._names) and not 0 < used <= self._given:
            raise EvidenceError(
                f"{quoted(key)} names {counted(used, 'state')}: "
                f"give one for each of {listing(self._names)}"
            )
        where = tuple(
            states.index(state)
            if isinstance(state, str) and state in states
            else StateIndex(states).position(state, name)
            for name, states, state in zip(self._names, self._states, keys, strict=False)
        )
        return float(self.values[where]) if used == len(self._names) else self._part(where)

    def _part(self, where: tuple[int, ...]) -> "Distribution":
        used, rest = len(where), self.values[where].copy()
        part = Distribution(self._names[used:], self._states[used:], rest, self._given - used)
        part._intervened = self._intervened
        return part

    def _summed(self, axis: int, chosen: Collection[str]) -> "Distribution":
        """With one state on this axis, which is any of those chosen."""
        states, twin = self._states[axis], copy(self)
        positions = [i for i, state in enumerate(states) if state in chosen]
        label = ", ".join(states[position] for position in positions)
        own = (label if len(positions) == 1 else f"{{{label}}}",)
        twin._states = (*self._states[:axis], own, *self._states[axis + 1 :])
        twin.values = summed(self.values, {axis: [positions]}).clip(max=1)
        return twin

    def __iter__(self) -> Iterator[Any]:
        return iter(self._states[0]) if len(self._states) == 1 else product(*self._states)

    def __len__(self) -> int:
        return self.values.size

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype=dtype, copy=copy)

    def keys(self) -> list[Any]:
        """The states, or their combinations, so that `dict(d)` is `d.to_dict()`."""
        return list(self)

    def items(self) -> Iterator[tuple[Any, float]]:
        return zip(self, self.values.ravel().tolist(), strict=True)

    def to_dict(self) -> dict[Any, float]:
        """Probabilities by state; by tuple of states where there are several axes."""
        return dict(self.items())

    def to_pandas(self) -> "pd.Series | pd.DataFrame":
        """A Series by state; with given variables, a DataFrame with a row for each combination."""
        import pandas as pd

        def index(axes: slice) -> pd.Index:
            names, states = self._names[axes], self._states[axes]
            if len(names) == 1:
                return pd.Index(list(states[0]), name=names[0])
            return pd.MultiIndex.from_product(states, names=names)

        own = index(slice(self._given, None))
        if not self._given:
            return pd.Series(self.values.flatten(), index=own, name="probability")
        rows = self.values.reshape(-1, len(own)).copy()
        return pd.DataFrame(rows, index=index(slice(self._given)), columns=own)

    def expectation(self, values: Values = None) -> Any:
        """The mean, of the variable's own numbers or of `values` (by state, or in order).

        Its own are its `values`, or else its states' names, or the middles of its bins.
        With given variables this is an array with their axes, as are `variance` and `entropy`.
        """
        return _plain(self.values @ self._numbers(values))

    def variance(self, values: Values = None) -> Any:
        """The variance, with `values` as for `expectation`."""
        numbers = self._numbers(values)
        deviations = numbers - (self.values @ numbers)[..., None]
        if values is None and isinstance(states := self._states[-1], NumericStates):
            deviations = np.hypot(deviations, states.scale.spreads or 0)
        return _plain((self.values * deviations**2).sum(-1))

    def quantile(self, q: float) -> Any:
        """The least of its numbers that is not exceeded with at least the probability `q`."""
        numbers = self._numbers(None)
        order = np.argsort(numbers)
        below = self.values[..., order].cumsum(axis=-1)
        reached = (below >= checked_level(q) * (1 - 1e-12)) & (below > 0)
        first = numbers[order][reached.argmax(axis=-1)]
        return _plain(np.where(reached.any(axis=-1), first, np.nan))

    def entropy(self, *, base: float = 2) -> Any:
        """The entropy, in bits unless another base is given."""
        logs = np.log(np.where(self.values > 0, self.values, 1))
        own = tuple(range(self._given, self.values.ndim))
        return _plain(0.0 - (self.values * logs).sum(axis=own) / np.log(base))

    def _numbers(self, values: Values) -> np.ndarray:
        if len(self.variables) != 1:
            raise EvidenceError(f"{listing(self.variables)}: a joint has no one mean. Query one")
        name, states = self._names[-1], self._states[-1]
        numbers: list[Any]
        if values is None and isinstance(states, NumericStates):
            numbers = list(states.numbers)
        elif values is None:
            numbers = [as_number(state) for state in states]
        elif hasattr(values, "items"):
            index = StateIndex(states)
            found = {index.position(state, name): number for state, number in values.items()}
            numbers = [found.get(position) for position in range(len(states))]
        else:
            numbers = list(values) if isinstance(values, Iterable) else []
        if len(numbers) != len(states) or not all(isinstance(n, SupportsFloat) for n in numbers):
            raise EvidenceError(
                f"{printable(name)} needs a number for each of its states ({listing(states)}): "
                "pass values={state: number}, or give the variable values, or bins with a range"
            )
        return np.array(numbers, dtype=np.float64)

    def _moments(self) -> str:
        """`mean 71.3 °C, sd 12.4 °C` for one numeric variable with nothing given; else empty."""
        moments = self._row_moments(0) if len(self._states) == 1 else None
        return "mean {}, sd {}".format(*moments) if moments else ""

    def _row_moments(self, row: int) -> tuple[str, str] | None:
        states = self._states[-1]
        if not isinstance(states, NumericStates):
            return None
        return states.moments(self.values.reshape(-1, len(states))[row])

    @property
    def _digits(self) -> int:
        """How many of a number's digits hold."""
        is_cut = self.error and self._error is None
        return min(6, max(2, math.floor(-math.log10(self.error)))) if is_cut else 6

    def _report(self) -> Report:
        conditions = (f"do({name})" if name in self._intervened else name for name in self.given)
        given = f" | {', '.join(conditions)}" if self._given else ""
        across = self._given > 0 and len(self.variables) == 1
        down = len(self._names) - across
        numbers = self.values.reshape(-1, len(self._states[-1]) if across else 1)
        columns = (with_state(self._names[-1], state) for state in self._states[-1])
        header = list(columns) if across else ["probability"]
        sign, header = ("U", ["utility"]) if self._states[-1] == UTILITY_STATES else ("P", header)
        if self._error is not None:
            numbers, header = np.c_[numbers, self._error.ravel()], [*header, "standard error"]
        rows = islice(zip(product(*self._states[:down]), numbers, strict=True), _ROWS_SHOWN)
        body = [[*key, *(f"{number:.{self._digits}g}" for number in row)] for key, row in rows]
        if across and self._row_moments(0):
            header += ["mean", "sd"]
            body = [[*cells, *(self._row_moments(i) or ())] for i, cells in enumerate(body)]
        title = f"{sign}({', '.join(self.variables)}{given})"
        notes = [and_more(len(numbers) - len(body), "row"), self._moments()]
        return Report(title, [[*self._names[:down], *header], *body], notes)

    def __repr__(self) -> str:
        return self._report().as_text(indent="")

    def _repr_html_(self) -> str:
        return self._report().as_html()


def checked_level(q: object) -> float:
    if isinstance(q, bool) or not isinstance(q, Real) or not 0 <= float(q) <= 1:
        raise EvidenceError(f"q is {q!r}: give a probability, such as 0.95")
    return float(q)


def _plain(result: np.ndarray) -> Any:
    return float(result) if np.ndim(result) == 0 else result
