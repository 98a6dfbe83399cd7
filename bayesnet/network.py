"""BayesianNetwork and the functions that load one. Each method hands over to the layers below.

A layer is imported when it is first called, so that a new process loads only what it uses.
"""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from bayesnet import formats
from bayesnet.base.limits import QUERY_BYTES
from bayesnet.base.text import counted, printable
from bayesnet.compile.expansion import Expansion
from bayesnet.engine import Engine, within
from bayesnet.engine.limits import checked_bytes
from bayesnet.errors import ModelError, warn
from bayesnet.inference.evidence import Evidence
from bayesnet.inference.prepared import Prepared
from bayesnet.inference.questions import posteriors
from bayesnet.inference.questions.results import Explanation, Marginals, Plan
from bayesnet.language import building
from bayesnet.language.parameters import store_parameters
from bayesnet.model.distribution import Distribution
from bayesnet.model.model import Model
from bayesnet.reading.declaration import Declaration, read_description

if TYPE_CHECKING:
    import graphviz
    import networkx as nx
    import pandas as pd

    from bayesnet.data.dataset import Reading
    from bayesnet.drawing import Drawing
    from bayesnet.explorer import Page
    from bayesnet.inference.decisions.strategy import Strategy
    from bayesnet.inference.sequences.filtering import Filter

Names = str | Iterable[str]
Arcs = Iterable[tuple[str, str]]
Index = Mapping[str, Hashable | None]
By = Hashable | list[Hashable] | None
FilePath = str | os.PathLike[str]
Frame = Any  # a pandas or Polars DataFrame, an Arrow table or, where it says so, a Dask frame


class BayesianNetwork:
    """A discrete Bayesian network. A change that fails changes nothing.

    Evidence maps a variable to a state, a set of states, likelihoods by state or, for a plate
    variable's bare name, a list by member. `max_memory` is in bytes.
    """

    def __init__(
        self, name: str = "", *, description: str = "", parameters: Mapping[str, Any] | None = None
    ) -> None:
        model = Model(str(name), read_description(description, None))
        store_parameters(model, parameters)
        self._become(model)

    @classmethod
    def _of(cls, model: Model) -> Self:
        network = cls()
        network._prepared = Prepared(model)
        return network

    @classmethod
    def from_arcs(cls, arcs: Arcs, variables: Iterable[str] = ()) -> Self:
        """Structure alone, from (parent, child) pairs or a DiGraph. `fit` takes the states."""
        return cls._of(building.from_arcs(arcs, variables))

    def _become(self, model: Model) -> Self:
        """Forget all that was prepared. The model may be its own, changed in place."""
        self._prepared = Prepared(model, edited=True)
        return self

    @property
    def _model(self) -> Model:
        return self._prepared.model

    def _expansion(self) -> Expansion:
        return self._prepared.expansion()

    def _engine(self) -> Engine:
        return self._prepared.engine()

    def __getstate__(self) -> dict[str, Any]:
        return {"model": self._model}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._become(state["model"].copy())

    def __repr__(self) -> str:
        size = counted(self._expansion().size, "variable")
        return f"<BayesianNetwork {printable(self.name) or '(unnamed)'}: {size}>"

    # Building

    def add(self, name: str, **keys: Any) -> Self:
        """Add a variable, with the keys of the YAML format: `states`, `parents`, `table`, …"""
        given = {key: value for key, value in keys.items() if value is not None}
        building.add(self._model, Declaration(name, given))
        return self._become(self._model)

    def add_plate(self, name: str, members: int | Iterable[object]) -> Self:
        """Add a plate: a size (members 1 to n) or a list of names."""
        self._model.add_plate(name, members)
        return self._become(self._model)

    def set_table(self, name: str, table: Any, *, initial: Any = None) -> Self:
        """Replace a table: a variable's, a plate's shared one, or one instance's."""
        from bayesnet.editing.tables import set_table

        set_table(self._model, name, table, initial)
        self._prepared = self._prepared.with_new_table(name)
        return self

    def remove(self, name: str, *, sum_out: bool = False) -> Self:
        """Remove a variable that has no children.

        With `sum_out` it may have some. They gain the arcs that keep the joint of the rest.
        """
        from bayesnet.editing import declarations

        return self._become(declarations.remove(self._model, name, sum_out))

    def add_arc(self, parent: str, child: str) -> Self:
        """Add a parent. The child's rows repeat for each of its states, so no answer changes."""
        from bayesnet.editing import arcs

        return self._become(arcs.add_arc(self._model, parent, child))

    def remove_arc(self, parent: str, child: str) -> Self:
        """Remove a parent. The child's table becomes P(child | its other parents)."""
        from bayesnet.editing import arcs

        return self._become(arcs.remove_arc(self._model, parent, child))

    def reverse_arc(self, parent: str, child: str) -> Self:
        """Turn an arc round, and add those that are needed to keep the joint distribution."""
        from bayesnet.editing import arcs

        return self._become(arcs.reverse_arc(self._model, parent, child))

    def rename(self, name: str, new: str) -> Self:
        """Rename a variable everywhere, in rules and formulas too."""
        from bayesnet.editing import declarations

        return self._become(declarations.rename(self._model, name, new))

    def set_states(self, name: str, states: Mapping[Any, Any] | Iterable[Any]) -> Self:
        """Rename or merge states with a mapping; reorder them, or add some, with a list."""
        from bayesnet.editing.states import set_states

        return self._become(set_states(self._model, name, states))

    def set_rows(self, name: str, rows: Any) -> Self:
        """Change the rows that are named, and keep the others."""
        from bayesnet.editing import tables

        return self._become(tables.set_rows(self._model, name, rows))

    def edit(self, name: str, **keys: Any) -> Self:
        """Replace any keys of the YAML format. `None` removes one."""
        from bayesnet.editing import declarations

        return self._become(declarations.edit(self._model, name, keys))

    def resized(self, plates: Mapping[str, Any]) -> Self:
        """A new network in which these plates have other sizes, or other members."""
        from bayesnet.editing.declarations import resized

        return self._of(resized(self._model, plates))

    def with_parameters(self, parameters: Mapping[str, Any]) -> Self:
        """A new network in which these parameters have other values, or are added."""
        from bayesnet.editing.parameters import with_parameters

        return self._with_numbers(*with_parameters(self._model, parameters))

    def _with_numbers(self, model: Model, changed: list[str]) -> Self:
        """The network of a model in which only these variables differ. It shares the plans."""
        twin = self._of(model)
        twin._prepared.share_plans(self._prepared, changed)
        return twin

    def copy(self) -> Self:
        """A network that later changes to this one do not reach."""
        return self._of(self._model.copy())

    def do(self, interventions: Evidence) -> Self:
        """A new network in which each variable is cut from its parents and set to its state."""
        from bayesnet.inference.interventions import do

        return self._of(do(self._expansion(), interventions))

    def discretised(self, evidence: Evidence | None = None) -> Self:
        """An ordinary network, in which measurements and counts have fine bins and tables.

        The bins are finest where the evidence puts the posterior. It is not entered.
        """
        from bayesnet.editing.tabulating import discretised

        if not self._prepared.numbers():
            return self.copy()
        return self._of(discretised(self._model, evidence))

    def save(self, path: FilePath) -> None:
        """Write the format that the suffix names. The file is replaced only when complete."""
        if not self._prepared.numbers() or formats.format_of(os.fspath(path))[0] == "yaml":
            return formats.save(self._model, path)
        from bayesnet.editing.tabulating import discretised

        formats.save(discretised(self._model, entries=2e5), path)
        return warn("Each number was cut into fine bins. Save as .yaml to keep the formulas")

    # Looking

    @property
    def name(self) -> str:
        return self._model.name

    @property
    def description(self) -> str:
        return self._model.description

    @property
    def variables(self) -> tuple[str, ...]:
        """The variables in declared order. A plate variable appears as its instances."""
        return self._expansion().names

    @property
    def decisions(self) -> tuple[str, ...]:
        """The decisions among the variables."""
        return self._expansion().instance_names(self._model.decisions.values())

    @property
    def utilities(self) -> tuple[str, ...]:
        """The utilities, which are not among the variables."""
        return self._expansion().instance_names(self._model.utilities.values())

    @property
    def plates(self) -> dict[str, tuple[str, ...]]:
        """The members of each plate."""
        return {name: plate.members for name, plate in self._model.plates.items()}

    @property
    def parameters(self) -> dict[str, float]:
        """The value of each parameter."""
        return dict(self._prepared.values)

    @property
    def graph(self) -> nx.DiGraph:
        """The arcs, as a frozen networkx.DiGraph."""
        return self._expansion().graph

    def states(self, name: str) -> tuple[str, ...]:
        """A variable's states; none while they wait for `fit`."""
        return self._model.find(name)[0].states

    def bins(self, name: str) -> tuple[float, ...] | None:
        """The cuts that sort numbers into a variable's states, if it has any."""
        bins = self._model.find(name)[0].scale.bins
        return None if bins is None else tuple(bins.cuts)

    def about(self, name: str) -> dict[str, Any]:
        """Its label, labels, position, color, group, description and unit, where it has them."""
        return self._model.find(name, utilities=True)[0].about

    def parents(self, name: str) -> tuple[str, ...]:
        """The parents of a variable or instance; for a plate variable's bare name, as declared."""
        variable, members = self._model.find(name, utilities=True)
        if members is None or not self._model.plates:
            return tuple(map(str, variable.parents))
        self._model.check_resolved()
        expansion = self._expansion().with_utilities
        return tuple(map(expansion.name, expansion.parents_of(expansion.node(name))))

    def table(self, name: str) -> Distribution:
        """A copy of the variable's table: its distribution given its parents."""
        if numbers := self._prepared.numbers():
            from bayesnet.inference.refinement import questions

            return questions.table(numbers, name, self._engine)
        return self._expansion().with_utilities.distribution(name)

    def independent(self, first: Names, second: Names, given: Names = ()) -> bool:
        """Whether the graph alone makes them independent (d-separation)."""
        from bayesnet.compile import independence

        return independence.separated(self._expansion(), first, second, given)

    def markov_blanket(self, name: str) -> tuple[str, ...]:
        """The parents, the children and the children's other parents, in declared order."""
        from bayesnet.compile import independence

        return independence.markov_blanket(self._expansion(), name)

    # Asking

    def query(
        self, targets: Names, evidence: Evidence | None = None, *, max_memory: float = QUERY_BYTES
    ) -> Distribution:
        """P(targets | evidence), exactly, with the axes in the order asked."""
        if max_memory is not QUERY_BYTES:
            max_memory = checked_bytes(max_memory)
        engine = self._prepared.ready or self._prepared.engine_for(targets, evidence)
        usual = engine.shortcut.posterior(targets, evidence, max_memory) if engine else None
        if usual is not None:
            return usual
        with within(max_memory):
            if engine:
                return posteriors.posterior(engine, targets, evidence)
            return self._prepared.answer("posterior", targets, evidence)

    def ask(
        self, question: str, evidence: Evidence | None = None, *, max_memory: float = QUERY_BYTES
    ) -> Any:
        """Answer `P(Rain | GrassWet=yes)`: a Distribution, or a float for `P(Rain=yes | …)`."""
        with within(max_memory):
            return self._prepared.ask(question, evidence)

    def log_evidence(
        self, evidence: Evidence | None = None, *, max_memory: float = QUERY_BYTES
    ) -> float:
        """ln P(evidence); minus infinity where it is impossible."""
        with within(max_memory):
            return self._prepared.answer("log_evidence", evidence)

    def plan(
        self, targets: Names, evidence: Evidence | None = None, *, max_memory: float = QUERY_BYTES
    ) -> Plan:
        """How `query` would go about it, with nothing large allocated. Takes `ask`'s text too."""
        from bayesnet.inference.questions import asking

        with within(max_memory):
            return asking.plan(self._prepared, targets, evidence)

    def marginals(
        self, evidence: Evidence | None = None, *, max_memory: float = QUERY_BYTES
    ) -> dict[str, Distribution]:
        """The posterior of every variable, the observed ones too."""
        if max_memory is not QUERY_BYTES:
            max_memory = checked_bytes(max_memory)
        engine = self._prepared.ready or self._prepared.engine_for()
        if engine and (usual := engine.shortcut.marginals(evidence, max_memory)):
            return Marginals(usual)
        with within(max_memory):
            return Marginals(self._prepared.answer("marginals", evidence))

    def mpe(
        self, evidence: Evidence | None = None, *, max_memory: float = QUERY_BYTES
    ) -> Explanation:
        """The most probable joint state of every unobserved variable."""
        return self.explanations(1, evidence, max_memory=max_memory)[0]

    def map(
        self, targets: Names, evidence: Evidence | None = None, *, max_memory: float = QUERY_BYTES
    ) -> Explanation:
        """The most probable joint state of the targets, with the other variables summed out."""
        return self.explanations(1, evidence, targets, max_memory=max_memory)[0]

    def explanations(
        self,
        k: int,
        evidence: Evidence | None = None,
        targets: Names | None = None,
        *,
        max_memory: float = QUERY_BYTES,
    ) -> list[Explanation]:
        """The k likeliest joint states of the targets, or of all that is unobserved, best first."""
        with within(max_memory):
            return self._prepared.answer("most_probable", targets, evidence, k)

    def sample(
        self,
        n: int,
        evidence: Evidence | None = None,
        seed: Any = None,
        *,
        as_data: bool | None = None,
        index: Index | None = None,
        by: By = None,
        max_memory: float = QUERY_BYTES,
    ) -> pd.DataFrame:
        """`n` independent rows from the exact posterior; with `index`, `n` runs of a long table.

        A variable with a `type` gives numbers, booleans or dates, drawn within its bins if it has
        them. Others give the states' names. `as_data` asks for values, or names, throughout.
        """
        from bayesnet.inference.rows.frames import stacked

        with within(max_memory):
            rows = self._prepared.answer("sample", n, evidence, seed, as_data)
        return rows if index is None and by is None else stacked(rows, self._expansion(), index, by)

    def approximate(
        self,
        targets: Names,
        evidence: Evidence | None = None,
        samples: int = 100_000,
        seed: Any = None,
    ) -> Distribution:
        """An estimate of P(targets | evidence) by importance sampling, with `.standard_error`."""
        return self._prepared.answer("approximate", targets, evidence, samples, seed)

    def next_test(
        self,
        targets: Names,
        evidence: Evidence | None = None,
        candidates: Names | None = None,
        *,
        costs: Mapping[str, float] | None = None,
        max_memory: float = QUERY_BYTES,
    ) -> pd.Series:
        """The bits that observing each candidate is expected to tell of the targets, best first.

        With `costs`, by name, they are bits for each unit of cost.
        """
        from bayesnet.inference.questions.diagnosis import per_cost

        bits = partial(self._prepared.answer, "next_test", targets, evidence)
        with within(max_memory):
            if costs is None:
                return bits(candidates)
            return per_cost(self._expansion(), bits, candidates, costs)

    def impact(
        self,
        target: str,
        evidence: Evidence | None = None,
        *,
        state: object = None,
        max_memory: float = QUERY_BYTES,
    ) -> pd.DataFrame:
        """How far each finding moved the posterior, against leaving it out. Largest first.

        `state` is the state to report on, by default the likeliest.
        """
        with within(max_memory):
            return self._prepared.answer("impact", target, evidence, state)

    def sensitivity(
        self,
        target: str,
        state: object = None,
        evidence: Evidence | None = None,
        *,
        max_memory: float = QUERY_BYTES,
    ) -> pd.DataFrame:
        """The derivative of P(target = state | evidence) by each number, largest first.

        Without a state, the target is a question that gives a number, such as `E(utility)`.
        """
        from bayesnet.variation.sensitivity import Sensitivity

        with within(max_memory):
            return Sensitivity(self, target, state, evidence).derivatives()

    def filter(self, *, plate: str | None = None, max_memory: float = QUERY_BYTES) -> Filter:
        """A Filter, which follows a chain as its readings arrive, for any number of steps."""
        from bayesnet.inference.sequences.filtering import Filter

        with within(max_memory):
            if self._prepared.numbers():
                from bayesnet.inference.sequences.growing import GrowingFilter

                return GrowingFilter(self._model, plate)
            return Filter(self._model, plate)

    # Deciding

    def decide(
        self, evidence: Evidence | None = None, *, max_memory: float = QUERY_BYTES
    ) -> Strategy:
        """The strategy with the greatest expected utility. Evidence may fix a decision."""
        from bayesnet.inference.decisions.strategy import Strategy

        with within(max_memory):
            return Strategy(self._prepared.solution(evidence), self._of)

    def value_of_information(
        self,
        variable: Names,
        decision: str,
        evidence: Evidence | None = None,
        *,
        max_memory: float = QUERY_BYTES,
    ) -> float:
        """How much the expected utility rises if the variable is known before that decision."""
        from bayesnet.inference.decisions.solving import value_of_information

        with within(max_memory):
            return value_of_information(self._prepared.solution(evidence), variable, decision)

    # Frames: each row is evidence. `threads` defaults to the cores available.
    # With `index`, a frame is in long format: it maps each plate to the column of its members, and
    # `by` tells the runs apart.

    def predict_proba(
        self,
        frame: Frame,
        target: str,
        *,
        past: bool = False,
        index: Index | None = None,
        by: By = None,
        unknown: str = "error",
        threads: int | None = None,
        max_memory: float = QUERY_BYTES,
    ) -> Frame:
        """The target's posterior for each row, a column per state. Takes a Dask frame too.

        With `past`, a row of a long table is answered from the rows before it, the target's values
        among them, and from its own other columns.
        """
        reading = _reading(unknown, index, by)
        with within(max_memory, threads):
            return self._prepared.answer("predict_proba", frame, target, reading, past)

    def predict(
        self,
        frame: Frame,
        target: str,
        *,
        as_data: bool | None = None,
        past: bool = False,
        index: Index | None = None,
        by: By = None,
        unknown: str = "error",
        threads: int | None = None,
        max_memory: float = QUERY_BYTES,
    ) -> pd.Series:
        """The target's most probable state for each row. `as_data` is as in `sample`."""
        reading = _reading(unknown, index, by)
        with within(max_memory, threads):
            return self._prepared.answer("predict", frame, target, reading, as_data, past)

    def log_likelihood(
        self,
        frame: Frame,
        *,
        index: Index | None = None,
        by: By = None,
        unknown: str = "error",
        threads: int | None = None,
        max_memory: float = QUERY_BYTES,
    ) -> pd.Series:
        """ln P(row), or with `index` ln P(run), with empty cells summed out. Takes Dask too."""
        reading = _reading(unknown, index, by)
        with within(max_memory, threads):
            return self._prepared.answer("log_likelihood", frame, reading)

    def impute(
        self,
        frame: Frame,
        draws: int | None = None,
        seed: Any = None,
        *,
        index: Index | None = None,
        by: By = None,
        unknown: str = "error",
        threads: int | None = None,
        max_memory: float = QUERY_BYTES,
    ) -> Any:
        """The frame with its gaps filled: numbers by posterior means, states by the likeliest.

        With `draws`, a list of that many frames, each filled by a draw from the posterior.
        """
        reading = _reading(unknown, index, by)
        with within(max_memory, threads):
            return self._prepared.answer("impute", frame, reading, draws, seed)

    # Learning

    def fit(
        self,
        frame: Frame,
        prior: str = "auto",
        strength: float | None = None,
        estimate: str = "mean",
        weights: Any = None,
        *,
        weighting: str | None = None,
        intervened: Hashable | None = None,
        bins: Any = None,
        keep: Names = (),
        index: Index | None = None,
        by: By = None,
        unknown: str = "error",
        seed: Any = 0,
        tol: float = 1e-6,
        max_iter: int = 200,
        restarts: int | None = None,
    ) -> Self:
        """Learn the tables, in place and all or nothing. Takes a Dask frame too.

        The `prior` "auto" follows a regression on the parents. `strength` imaginary rows go to each
        cell (`"uniform"`), each table (`"bdeu"`) or each row of today's table (`"current"`).
        Empty cells and absent columns are handled by EM.
        Whole `weights` are counts, and others a survey's, unless `weighting` says which they are.
        `intervened` is a column that names the variables that an experiment set in each row.
        `bins` is as in `learn`, the tables in `keep` stay as they are, and a value that is no state
        is an `"error"`, or with `unknown="skip"` an empty cell, or with `"add"` a new state.
        `index` and `by` read a long table, such as `index={"t": "visit"}, by="patient"`.
        """
        from bayesnet.learning import fitting

        reading = _reading(unknown, index, by, weights, weighting, intervened)
        model, frame, keep = self._prepared.to_fit(frame, reading, keep)
        chosen = fitting.Prior("auto" if prior is None else prior, strength, estimate)
        options = fitting.EMOptions(seed, tol, max_iter, restarts)
        fitted = fitting.fit(model, frame, reading, chosen, options, keep, bins)
        return self._become(self._prepared.learned(fitted))

    def partial_fit(
        self,
        frame: Frame,
        *,
        weights: Any = None,
        weighting: str | None = None,
        intervened: Hashable | None = None,
        strength: float | None = None,
        keep: Names = (),
        index: Index | None = None,
        by: By = None,
        unknown: str = "error",
        seed: Any = 0,
        tol: float = 1e-6,
        max_iter: int = 200,
    ) -> Self:
        """Learn from more rows: the posterior so far is the prior. Takes a Dask frame too."""
        from bayesnet.learning import fitting

        reading = _reading(unknown, index, by, weights, weighting, intervened)
        options = fitting.EMOptions(seed, tol, max_iter)
        model, frame, keep = self._prepared.to_fit(frame, reading, keep)
        prior = fitting.Prior("current", strength, resumes=True)
        fitted = fitting.fit(model, frame, reading, prior, options, keep)
        return self._become(self._prepared.learned(fitted))

    @property
    def history(self) -> tuple[float, ...]:
        """EM's objective at each iteration of the last fit; empty if that needed no EM."""
        return self._model.history

    def credible_interval(
        self,
        target: str,
        evidence: Evidence | None = None,
        level: float = 0.9,
        *,
        max_memory: float = QUERY_BYTES,
    ) -> pd.DataFrame:
        """`lower`, `mean` and `upper` for each state, from the tables' Dirichlet posteriors."""
        from bayesnet.variation import intervals

        with within(max_memory):
            return intervals.credible_interval(self, target, evidence, level)

    def score(
        self,
        frame: Frame,
        score: str = "bic",
        *,
        strength: float = 1.0,
        index: Index | None = None,
        by: By = None,
        unknown: str = "error",
    ) -> float:
        """How well the structure suits the data: `loglik`, `aic`, `bic` or `bdeu`."""
        from bayesnet.learning import scores

        reading = _reading(unknown, index, by)
        if cut := self._prepared.cut():
            return scores.score_with_numbers(cut, frame, reading, score, strength)
        return scores.score(self._model, frame, reading, score, strength)

    # Drawing

    def to_graphviz(
        self,
        evidence: Evidence | None = None,
        expand: bool = False,
        *,
        tables: bool = False,
        around: Names | None = None,
        depth: int | None = None,
        arcs: pd.DataFrame | None = None,
    ) -> graphviz.Digraph:
        """The picture. Evidence shades what is observed and gives the rest their posteriors.

        `around` keeps only those variables, and those within `depth` arcs of them (by default 1).
        `arcs`, a table from `arc_strength` or `bayesnet.structure`, shows how strong each arc is
        and whether its direction is decided.
        """
        from bayesnet import drawing
        from bayesnet.inference.questions import pictures

        figure = drawing.figure_of(self._expansion(), expand, around, depth)
        if evidence is not None:
            pictures.add_answers(figure, self._prepared, evidence)
        return drawing.to_graphviz(figure, tables=tables, arcs=arcs)

    def draw(
        self,
        path: FilePath | None = None,
        evidence: Evidence | None = None,
        expand: bool = False,
        *,
        tables: bool = False,
        around: Names | None = None,
        depth: int | None = None,
        arcs: pd.DataFrame | None = None,
    ) -> Drawing | None:
        """Write the picture as SVG, PNG, PDF or DOT, by the suffix; with no path, show it."""
        from bayesnet import drawing

        picture = self.to_graphviz(
            evidence, expand, tables=tables, around=around, depth=depth, arcs=arcs
        )
        return drawing.render(picture, path)

    def explore(self, path: FilePath | None = None, evidence: Evidence | None = None) -> Page:
        """One HTML file on which anyone can click findings. In a notebook it shows itself."""
        from bayesnet import explorer

        if self._prepared.numbers():
            from bayesnet.inference.tabled import Tabled

            cut = Tabled(self._model, evidence, for_page=True)
            return explorer.explore(self._model, cut.engine, path, evidence, cut.breaks)
        return explorer.explore(self._model, self._engine(), path, evidence)

    def _repr_svg_(self) -> str | None:
        from bayesnet import drawing

        return drawing.notebook_svg(self._expansion())


def checked_network(net: object) -> BayesianNetwork:
    if not isinstance(net, BayesianNetwork):
        raise ModelError(
            f"Give a BayesianNetwork, not {type(net).__name__}. BayesianNetwork.from_arcs makes "
            "one from (parent, child) pairs or a networkx.DiGraph"
        )
    return net


def _reading(*keywords: Any) -> Reading:
    from bayesnet.data.dataset import Reading

    return Reading(*keywords)


def load(
    path: FilePath, *, plates: Mapping[str, Any] | None = None, encoding: str | None = None
) -> BayesianNetwork:
    """Read a network in the format that the suffix names. `plates` resizes its plates.

    Without an `encoding` the text is UTF-8, or what an XML file declares.
    """
    return BayesianNetwork._of(formats.load(path, plates, encoding))


def loads(
    text: str, format: str = "yaml", *, plates: Mapping[str, Any] | None = None
) -> BayesianNetwork:
    """Read a network from text."""
    return BayesianNetwork._of(formats.loads(text, format, plates))


def example(name: str, *, plates: Mapping[str, Any] | None = None) -> BayesianNetwork:
    """One of the networks that come with the package, such as "sprinkler"."""
    return load(formats.example_path(name), plates=plates)
