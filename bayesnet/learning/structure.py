"""Learning a network's arcs from a frame."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bayesnet.base.progress import progress
from bayesnet.base.seeds import generator
from bayesnet.base.text import listing, quoted, suggestion
from bayesnet.data.dataset import Dataset, Reading
from bayesnet.data.encoding import check_unknown
from bayesnet.errors import EvidenceError, ModelError
from bayesnet.learning import columns, incomplete
from bayesnet.learning.chains import TwoSteps
from bayesnet.learning.dirichlet import Prior
from bayesnet.learning.em import EMOptions
from bayesnet.learning.experiments import with_switches, without_switches
from bayesnet.learning.fitting import fit_tables
from bayesnet.learning.scores import check_score
from bayesnet.learning.search.binned import thinned
from bayesnet.learning.search.constraints import Arcs, Constraints, read_constraints
from bayesnet.learning.search.objective import Objective, Sample
from bayesnet.learning.search.stages import Advance, search
from bayesnet.model.arguments import check_choice, items
from bayesnet.model.graphs import Graph, undecided_arcs
from bayesnet.model.model import Model
from bayesnet.model.tables import checked_shape


@dataclass(frozen=True, kw_only=True)
class Options(Reading):
    """The arguments of `learn`, as given. No value is unknown, since the rows give the states."""

    score: str = "bic"
    max_parents: int | None = None
    required: Arcs = ()
    forbidden: Arcs = ()
    seed: Any = 0
    tiers: Any = None
    bins: Any = None
    prior: str = "auto"
    strength: float | None = None

    def __post_init__(self) -> None:
        # An iterator can be read only once.
        vars(self).update({k: list(v) for k, v in vars(self).items() if isinstance(v, Iterator)})

    @classmethod
    def read(cls, keywords: Mapping[str, Any]) -> "Options":
        known = [field.name for field in fields(cls)]
        if strange := [keyword for keyword in keywords if keyword not in known]:
            raise TypeError(
                f"learn has no option {quoted(strange[0])}.{suggestion(strange[0], known)} "
                f"Its options: {listing(known)}"
            )
        return cls(**keywords)


class Part(NamedTuple):
    """One search: among the columns of `data`, which for the `steps` of a long table are pairs."""

    data: Dataset
    objective: Objective
    steps: TwoSteps | None

    def search(self, rng: np.random.Generator, advance: Advance, *, resample: bool) -> Graph:
        """The best graph for the rows, or for a bootstrap resample of them."""
        objective = self.objective
        if resample:
            objective = replace(objective, sample=objective.sample.resampled(rng))
        graph = search(objective, rng, advance)
        graph = incomplete.reconsidered(graph, objective, final=not resample)
        if self.steps is None or not (first := Sample.of(self.steps.first)).rows:
            return graph
        return self._with_first_step(graph, first.resampled(rng) if resample else first, rng)

    def _with_first_step(self, graph: Graph, first: Sample, rng: np.random.Generator) -> Graph:
        """The graph, and any further arcs that the runs' first rows call for."""
        size, sizes = len(first.sizes), self.data.sizes
        constraints = self.objective.constraints.beyond(graph[:size])
        binned = [variable for variable in self.objective.binned if variable < size]
        objective = replace(self.objective, sample=first, constraints=constraints, binned=binned)
        joined = list(graph)
        for child, found in enumerate(search(objective, rng)):
            parents = tuple(sorted({*graph[child], *found}))
            entries = math.prod(sizes[each] for each in (*parents, child))
            if len(parents) <= constraints.max_parents and entries <= columns.LARGE_TABLE:
                joined[child] = parents
        return joined

    def affordable(self, graph: Graph) -> Graph:
        outline = self.steps.outline if self.steps else partial(columns.with_arcs, self.data)
        return thinned(graph, self.objective, outline)


class Problem:
    """A frame's rows, and the `parts` that together give its network arcs.

    A long table has one for the arcs into a step, and one for the variables outside the plate.
    """

    def __init__(self, rows: Dataset, options: Options) -> None:
        if rows.rows.weights is not None and not rows.rows.weights.any():
            raise EvidenceError(
                "weights: every row has the weight 0, so there is nothing to learn from"
            )
        self._rows, self._options = rows, options
        self._steps = steps = None if rows.long is None else TwoSteps.of(rows)
        data = steps.pairs if steps else rows
        columns.check_memory(data)
        given = [list(items(options.required)), list(items(options.forbidden)), options.tiers]
        required, forbidden, tiers = steps.bare(given) if steps else given
        names, sizes, most = data.names, data.sizes, options.max_parents
        constraints = read_constraints(names, required, forbidden, tiers, most, rows.left_out)
        for name, size, parents in zip(names, sizes, constraints.required, strict=True):
            checked_shape(name, [*(sizes[parent] for parent in parents), size])
        if steps:
            constraints, among_outer = steps.divided(constraints)
        self.parts = [self._part(data, constraints, steps)]
        if steps and steps.outer.variables:
            self.parts.append(self._part(steps.outer, among_outer, None))

    def _part(self, data: Dataset, constraints: Constraints, steps: TwoSteps | None) -> Part:
        data, constraints = with_switches(data, constraints)
        binned = [place for place, v in enumerate(data.variables) if v.scale.bins is not None]
        score, strength = self._options.score, self._options.strength or 1.0
        return Part(data, Objective(Sample.of(data), constraints, score, strength, binned), steps)

    def solved(self) -> Model:
        """A fitted model with a variable for each column, and the best arcs that are found."""
        with progress("Learning arcs", len(self.parts)) as advance:
            seed = self._options.seed
            graphs = [part.search(generator(seed), advance, resample=False) for part in self.parts]
        return self.fitted(graphs)

    def fitted(self, graphs: Sequence[Graph]) -> Model:
        """The model with these arcs, a graph for each part, and tables from all the rows."""
        rows, options = self._rows, self._options
        graphs = list(map(Part.affordable, self.parts, graphs))
        if self._steps:
            model = self._steps.outline(*graphs)
        else:
            model = columns.with_arcs(rows, without_switches(graphs[0], len(rows.columns)))
        for part, graph in zip(self.parts, graphs, strict=True):
            names = part.data.names
            for parent, child in sorted(undecided_arcs(graph, part.objective.constraints.pins)):
                variable = model.variables[names[child]]
                model.store(variable.changed(undecided=(*variable.undecided, names[parent])))
        # With "bdeu", the strength is the score's, and the tables' only if their prior is named.
        is_the_scores = options.score == "bdeu" and options.prior == "auto"
        prior = Prior(options.prior, None if is_the_scores else options.strength)
        return fit_tables(model, rows, prior, EMOptions(options.seed))


def read_problem(frame: Any, options: Options) -> Problem:
    return Problem(read_data(frame, options), options)


def read_data(frame: Any, options: Options) -> Dataset:
    """The frame's columns, but for those that hold nothing to learn from."""
    check_score(options.score, 1.0 if options.strength is None else options.strength)
    check_choice("prior", options.prior, ("auto", "uniform", "bdeu"))
    check_unknown(options.unknown, fitting=True)
    if options.score == "loglik" and options.max_parents is None:
        raise ModelError(
            'Every arc raises the score "loglik", so it would join all the columns. '
            'Give max_parents, or use "bic"'
        )
    families: dict[str, list[str]] = {}
    for arc in items(options.required):
        ends = [str(end).partition("[")[0] if options.index else str(end) for end in items(arc)]
        if ends:
            families.setdefault(ends[-1], ends[-1:]).extend(ends[:-1])
    return columns.read_columns(frame, options, options.bins, list(families.values()))
