"""What `marginals`, `mpe`, `map` and `plan` return."""

from dataclasses import dataclass, field

from bayesnet.base.text import aligned, and_more, byte_size, counted, listing, printable
from bayesnet.model.distribution import Distribution

_STEPS_SHOWN = 200


class Marginals(dict[str, Distribution]):
    """A dict of posteriors by name, which a notebook shows as bars."""

    __slots__ = ()

    def _repr_html_(self) -> str | None:
        from bayesnet.drawing.bars import as_bars

        is_intact = all(isinstance(each, Distribution) for each in self.values())
        return as_bars(self) if is_intact else None


@dataclass(frozen=True)
class Explanation:
    """The most probable states of some variables.

    `log_joint` is ln P(states, evidence), and `probability` is P(states | evidence).
    """

    states: dict[str, str]
    log_joint: float
    probability: float


@dataclass(frozen=True, repr=False)
class Plan:
    """How a query would be answered: the variables in their order of elimination, and the cost.

    `peak_bytes` is the memory that its tables take at the fullest moment. `operations` counts the
    multiplications over all its `slices`, of which there is one unless memory is short.
    """

    order: tuple[str, ...]
    peak_bytes: int
    operations: int
    slices: int
    _title: str
    _saving: str
    _sliced: tuple[str, ...]
    _steps: tuple[tuple[str, str, int], ...] = field(compare=False)

    def __repr__(self) -> str:
        lines = [f"Plan for {printable(self._title)}", self._saving]
        if self._sliced:
            lines.append(
                f"{counted(self.slices, 'slice')}, one for each state of {listing(self._sliced)}. "
                "Each takes these steps."
            )
        if self._steps:
            shown = enumerate(self._steps[:_STEPS_SHOWN], 1)
            rows = [[str(i), out, kept, f"{size:,}"] for i, (out, kept, size) in shown]
            lines.append(aligned([["step", "sum out", "leaves a factor over", "entries"], *rows]))
        lines.append(and_more(len(self._steps) - _STEPS_SHOWN, "step"))
        lines.append(
            f"{counted(len(self.order), 'variable')} to sum out, "
            f"{counted(self.operations, 'multiplication')}, "
            f"{byte_size(self.peak_bytes)} at the peak"
        )
        return "\n".join(filter(None, lines))
