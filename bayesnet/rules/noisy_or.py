"""`noisy_or`: each firing parent may bring the effect about, and so may something else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress
from typing import Any, Self

import numpy as np

from bayesnet.base.text import counted
from bayesnet.model.parameters import Worked, worked_table
from bayesnet.model.shorthand import ANY
from bayesnet.model.variable import Parent
from bayesnet.rules.aggregate import Gate, read_then, read_when
from bayesnet.rules.effects import Effect, Noisy, WrittenEffect
from bayesnet.rules.rule import PARENTS_SHOWN, Codes, Inputs
from bayesnet.rules.settings import RuleReading
from bayesnet.rules.wording import Names, chance, itemised

Link = float | tuple[float, ...] | dict[Parent, float]
"""One for all; one for each declared parent or each instance, in order; or by parent."""


@dataclass(frozen=True)
class NoisyOr(Noisy, Gate):
    key = "noisy_or"
    link: Link
    leak: float

    @classmethod
    def read(cls, reading: RuleReading) -> Self:
        settings = reading.settings(["when", "link"], ["leak", "then"])
        when = read_when(reading)
        link = _read_link(reading, settings["link"])
        if isinstance(when, dict):  # the links may have named more parents
            reading.by_parent("when", settings["when"], complete=True)
        leak = reading.probability("leak", settings.get("leak", 0.0))
        return cls(when, read_then(reading), link, leak)

    def check(self, inputs: Inputs) -> None:
        super().check(inputs)
        count = sum(inputs.spans)
        if isinstance(self.link, tuple) and len(self.link) not in (count, len(inputs.spans)):
            cause = f"link has {counted(len(self.link), 'number')} for {counted(count, 'parent')}"
            raise inputs.error(f"{cause}: give one number, or one for each")

    def links(self, inputs: Inputs) -> list[float]:
        """The link of each parent of an instance."""
        declared, spans = inputs.child.parents, inputs.spans
        if isinstance(self.link, dict):
            return [self.link[parent] for parent in inputs.parents]
        links = np.array(self.link, object, ndmin=1)  # so that each keeps its arithmetic
        if len(links) != sum(spans):
            links = np.repeat(np.broadcast_to(links, len(spans)), spans)
        if inputs.first:
            links = links[np.repeat([not parent.lagged for parent in declared], spans)]
        return links.tolist()

    def falls(self, inputs: Inputs) -> bool:
        return not self.is_reversed(inputs)

    def background(self, inputs: Inputs) -> np.ndarray:
        return self._row(inputs, self.leak)

    def _row(self, inputs: Inputs, chance: float) -> np.ndarray:
        """It remembers the chance's arithmetic."""
        row = self.oriented(inputs, np.array([chance, 1 - chance]))
        if not isinstance(chance, Worked):
            return row
        return worked_table(row, self.oriented(inputs, np.array([chance, ANY], object)))

    def all_effects(self, inputs: Inputs) -> list[Effect]:
        order = 1 if self.falls(inputs) else -1

        @cache
        def effect(fires: tuple[bool, ...], link: float) -> Effect:
            return tuple([(link * firing, 1 - link * firing)[::order] for firing in fires])

        return list(map(effect, inputs.once(self.fires), inputs.once(self.links)))

    def rows(self, inputs: Inputs, codes: Codes) -> np.ndarray:
        fired, silent = np.array([self.leak, 1 - self.leak])
        causes = zip(inputs.once(self.fires), inputs.once(self.links), codes, strict=True)
        for fires, link, code in causes:
            acts = np.array([link * firing for firing in fires], float)[code]
            fired, silent = fired + silent * acts, silent * (1 - acts)
        return self.oriented(inputs, np.concatenate([fired[..., None], silent[..., None]], axis=-1))

    def written_states(self, inputs: Inputs) -> Sequence[int]:
        return [int(self.is_reversed(inputs))]

    def written_effects(self, inputs: Inputs) -> list[WrittenEffect]:
        """A link for each declared parent, or for each instance if they were listed so."""
        names = list(map(str, inputs.parents))
        if isinstance(self.link, tuple) and len(self.link) == sum(inputs.spans):
            present = dict.fromkeys(inputs.parents)
            names = [name for parent in present for name in inputs.spanned(parent)]
        effects = []
        causes = zip(names, inputs.parents, self.fires(inputs), self.links(inputs), strict=True)
        for name, parent, fires, link in causes:
            given = f"{name}={' or '.join(compress(inputs.sources[parent].states, fires))}"
            choice = tuple(0 if firing else -1 for firing in fires)
            effects.append(WrittenEffect((given,), [self._row(inputs, link)], choice))
        return effects

    def written(self) -> dict[str, Any]:
        link: Any = list(self.link) if isinstance(self.link, tuple) else self.link
        if isinstance(link, dict):
            link = {str(parent): each for parent, each in link.items()}
        return super().written() | {"link": link, "leak": self.leak}

    def sentence(self, inputs: Inputs, names: Names) -> list[str]:
        fires, silent = self.outcomes(inputs)
        causes = zip(self.conditions(inputs, names), inputs.once(self.links), strict=True)
        return itemised(
            f"Each of these causes, on its own, has this chance to make {names.own} = {fires}. "
            f"If none does, {names.own} = {silent}.",
            [f"{condition}: {chance(link)}" for condition, link in causes],
            f"Anything else: {chance(self.leak)}" if self.leak else "",
        )

    def summary(self, parents: Sequence[Parent]) -> list[str]:
        if isinstance(self.link, dict):
            links = [self.link[parent] for parent in parents]
        else:
            links = np.array(self.link, ndmin=1).tolist()
        leak = f"leak {self.leak:.3g}"
        if not 1 < len(links) == len(parents) <= PARENTS_SHOWN:
            ends = dict.fromkeys(f"{end(links, default=0):.3g}" for end in (min, max))
            return [*self._headed("noisy-OR"), f"link {' to '.join(ends)}", leak]
        pairs = list(zip(parents, links, strict=True))  # by name: a layout reorders the parents
        if not isinstance(self.when, dict):
            return [*self._headed("noisy-OR"), *(f"{p} {link:.3g}" for p, link in pairs), leak]
        said = [f"{p} = {' or '.join(self.when[p])}: {link:.3g}" for p, link in pairs]
        return ["noisy-OR" + (f", then {self.then}" if self.then else ""), *said, leak]


def _read_link(reading: RuleReading, link: Any) -> Link:
    names = list(map(str, reading.parents))
    if hasattr(link, "iloc") and set(link.index) == set(names):  # pandas, labelled by parent
        link = link.loc[names]
    if isinstance(link, Mapping):
        by_parent = reading.by_parent("link", link, complete=True)
        return {parent: reading.probability("link", each) for parent, each in by_parent.items()}
    if isinstance(link, list | tuple) or np.ndim(link) > 0:
        return tuple(reading.probability("link", each) for each in link)
    return reading.probability("link", link)
