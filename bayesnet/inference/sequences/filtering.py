"""Following a chain as its readings arrive: the forward algorithm, one step at a time."""

import math
from collections.abc import Iterator
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np

from bayesnet.base.text import counted, listing, printable, quoted
from bayesnet.compile import steps
from bayesnet.engine import Engine, Goal, Request, memory_limit, plan, run, within
from bayesnet.errors import BayesNetError, EvidenceError, ImpossibleEvidenceError, ModelError
from bayesnet.inference.evidence import Evidence, Findings, read_evidence, spelled, stated
from bayesnet.inference.questions.posteriors import check_joint, marginal_vector
from bayesnet.inference.questions.results import Marginals
from bayesnet.model.arguments import is_whole
from bayesnet.model.model import Model
from bayesnet.model.plates import Plate, split_indices
from bayesnet.model.variable import Variable

_BAND = math.log(1e100)  # the widest ratio between two entries of a message in one table
_ENGINES_KEPT = 64


class _State(NamedTuple):
    """All that the steps so far tell of those to come.

    `message` is a factor over the `scope`, in logarithms: the posterior of the last step's
    unobserved carried variables and of the plate's outer parents, divided by the `prior` of the
    outer ones. The next step holds the network outside the plate, which multiplies that back in.
    """

    steps: int
    log_evidence: float
    scope: tuple[int, ...]
    message: np.ndarray
    observed: dict[int, int]  # the last step's carried variables that are not in the scope
    outside: dict[str, Any]  # the findings outside the plate, which hold at every step
    prior: np.ndarray | None


class Filter:
    """Follows a chain as readings arrive. Every step takes the same time, and none is stored."""

    def __init__(self, model: Model, plate: str | None) -> None:
        model.check_numbers()
        self._plate = plate = _plate_to_follow(model, plate)
        self._summaries = steps.summaries(model, plate)
        self._model = model = _followed_part(model, plate, self._summaries)
        self._carried, self._max_memory = steps.carried_over(model, plate), memory_limit()
        self._first = first = self._step(1)
        self._outer = first.select(steps.outer_parents(model, plate))
        outside = [name for name, each in model.variables.items() if plate not in each.plates]
        self._outside = {first.name(node) for node in first.select(outside)}
        self._start()

    def _start(self) -> None:
        self._state = _State(0, 0.0, (), np.zeros(()), {}, {}, None)
        later, self._reader = self._step(2), Engine(self._first)
        roots = [root for name in self._carried for root in later.before(name)]
        self._before = dict(zip(self._first.select(self._carried), roots, strict=True))
        # The roots that stand for the step before are uniform, which is no part of the model.
        self._correction = sum(math.log(len(later.variables[root].states)) for root in roots)
        self._engines: dict[tuple[bool, tuple[int, ...]], Engine] = {}
        self._is_indexed = bool(steps.indexed(self._model))

    def _step(self, number: int) -> steps.Step:
        plate, carried = self._plate, self._carried if number > 1 else ()
        model = steps.reindexed(self._model, {plate: Plate(plate, number)}, {plate: str(number)})
        return steps.Step.of(model, plate, first=number == 1, carried=carried)

    def __repr__(self) -> str:
        return f"<Filter along {printable(self._plate)}: {counted(self.steps, 'step')}>"

    @property
    def steps(self) -> int:
        """How many steps have been taken."""
        return self._state.steps

    @property
    def log_evidence(self) -> float:
        """ln P(all the evidence so far)."""
        return self._state.log_evidence

    def step(self, evidence: Evidence | None = None) -> Marginals:
        """Take the next step's evidence, by bare names, and give each variable's posterior there.

        A step that fails is not taken.
        """
        try:
            findings = self._read(evidence)
        except EvidenceError:
            self._check_names(evidence if hasattr(evidence, "items") else {})
            raise
        for name, earlier in self._state.outside.items():
            if findings.get(name, earlier) != earlier:
                raise EvidenceError(
                    f"{printable(name)} lies outside the plate, so it is the same at every step, "
                    f"and it was given as {spelled(earlier)}. Start a new filter for a new run"
                )
        with within(self._max_memory):
            beliefs, self._state = self._advance(self._state, findings)
        return beliefs

    def forecast(self, steps: int = 1) -> list[Marginals]:
        """The posteriors at each of the next steps, with no more evidence. No step is taken."""
        if not is_whole(steps) or steps < 0:
            raise BayesNetError(f"steps is a whole number, 0 or more, not {quoted(steps)}")
        state, forecasts = self._state, []
        for _ in range(steps):
            with within(self._max_memory):
                beliefs, state = self._advance(state, {})
            forecasts.append(beliefs)
        return forecasts

    def _read(self, evidence: Evidence | None) -> dict[str, Any]:
        return dict(read_evidence(self._reader, evidence).described(self._reader))

    def _check_names(self, evidence: Any) -> None:
        """Explain a name that the whole network has, and one step of it has not."""
        for name, _ in evidence.items():
            bare, indices = split_indices(str(name))
            if bare in self._summaries:
                raise EvidenceError(
                    f"{printable(bare)} depends on all the steps, so a filter leaves it out. "
                    "Use query, or make it a chain"
                )
            variable = self._first.model.variables.get(bare)
            if variable is not None and len(indices) > len(variable.plates):
                raise EvidenceError(
                    f"a filter counts the steps itself: write {printable(variable.label)}, "
                    f"not {printable(name)}"
                )

    def _advance(self, state: _State, given: dict[str, Any]) -> tuple[Marginals, _State]:
        given = state.outside | given
        seen = read_evidence(self._reader, given).states()
        outer = [node for node in self._outer if node not in seen]
        scope = outer + [node for node in self._before if node not in seen]
        log_total, vector, log_joint = self._posteriors(state, given, scope)
        outside, prior = {name: given[name] for name in given if name in self._outside}, state.prior
        if prior is None or len(outside) > len(state.outside):
            _, prior = _log_joint(self._reader, outer, read_evidence(self._reader, outside))
        divisor = prior.reshape(prior.shape + (1,) * (len(scope) - len(outer)))
        labels = self._reader.labels
        return Marginals({name: label(vector[span]) for name, label, span in labels}), _State(
            state.steps + 1,
            state.log_evidence + log_total + (self._correction if state.steps else 0),
            tuple(self._before.get(node, node) for node in scope),
            log_joint - np.where(divisor > -np.inf, divisor, 0),
            {root: seen[node] for node, root in self._before.items() if node in seen},
            outside,
            prior,
        )

    def _posteriors(
        self, state: _State, given: dict[str, Any], scope: list[int]
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """Given the past: ln P(the new findings), the marginals, and ln of the scope's joint."""
        totals, joints, vectors = [], [], []
        for engine, scale in self._bands(state):
            findings = read_evidence(engine, given)
            findings |= {**state.observed, engine.flat.visible - 1: 0}
            log_total, log_joint = _log_joint(engine, scope, findings)
            if log_total > -np.inf:
                totals.append(scale + log_total)
                joints.append(scale + log_joint)
                vectors.append(marginal_vector(engine, findings))
        if not totals:
            names = listing(starmap(stated, given.items()))
            raise ImpossibleEvidenceError(
                f"the evidence at step {state.steps + 1:,} is impossible after what came before: "
                f"{names}. Check it, or the zeros in the tables. The step was not taken",
                conflict=given,
            )
        total = np.logaddexp.reduce(totals)
        return float(total), np.exp(totals - total) @ vectors, np.logaddexp.reduce(joints) - total

    def _bands(self, state: _State) -> Iterator[tuple[Engine, float]]:
        """The next step with the message as a table, and the logarithm of that table's scale.

        A hypothesis may fall below the smallest float and later recover. So a message whose
        entries lie that far apart is split into bands of similar size, and their results add up.
        """
        engine, left = self._engine(state), state.message
        while (scale := float(left.max())) > -np.inf:
            band = left >= scale - _BAND
            likelihood = np.where(band, np.exp(left - scale), 0)
            values = engine.flat.values.copy()
            engine.flat.blocks[-1].of(values)[...] = np.stack([likelihood, 1 - likelihood], -1)
            yield engine.with_values(values), scale
            left = np.where(band, -np.inf, left)

    def _engine(self, state: _State) -> Engine:
        """The next step's network. The past is an observed child of the message's scope."""
        key = (state.steps > 0, state.scope)
        if key not in self._engines or self._is_indexed:
            step = self._step(state.steps + 1)
            parents = tuple(map(step.as_parent, state.scope))
            table = np.full((*state.message.shape, 2), 0.5)
            past = Variable("the steps so far", (), ("seen", "other"), parents, {"table": table})
            if len(self._engines) >= _ENGINES_KEPT:
                self._engines.clear()
            self._engines[key] = Engine(step.with_variable(past))
        return self._engines[key]


def _log_joint(engine: Engine, nodes: list[int], findings: Findings) -> tuple[float, np.ndarray]:
    """ln P(findings), and ln P(the nodes' states, findings)."""
    check_joint(engine, nodes)
    result = run(plan(engine, Request(Goal.TOTAL, findings, keep=tuple(nodes))))
    if result.log_total == -np.inf:
        return result.log_total, np.array(-np.inf)
    return result.log_total, result.log_joint().reshape(engine.flat.sizes[nodes]) + result.log_total


def _plate_to_follow(model: Model, plate: str | None) -> str:
    if not model.plates:
        raise ModelError(
            "a filter follows a chain, and the network has no plate. "
            "Declare one, and give a variable a parent at the step before, such as Rain[t-1]"
        )
    chains = list(dict.fromkeys(v.chain for v in model.variables.values() if v.chain))
    candidates = chains or list(model.plates)
    if plate is None and len(candidates) == 1:
        return candidates[0]
    if not isinstance(plate, str) or plate not in model.plates:
        raise ModelError(f"name the plate that the filter follows, one of: {listing(candidates)}")
    return plate


def _followed_part(model: Model, plate: str, summaries: set[str]) -> Model:
    """The model without what depends on all the steps. Each of its steps must be like the last."""
    part = steps.ancestral(model, model.variables.keys() - summaries)
    cause = steps.why_members_differ(part, plate, but_indices=True)
    if needed := sorted(summaries.intersection(part.variables)):
        cause = cause or f"each step depends on {listing(needed)}, and so on all the others"
    if cause:
        raise ModelError(f"a filter needs steps that are all alike, but {cause}. Use query")
    return part
