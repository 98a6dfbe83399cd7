"""From format 1 to format 2: spelling out what a file meant by the keys that it left out."""

from contextlib import suppress
from itertools import pairwise

from bayesnet import BayesianNetwork
from bayesnet.compile.decision_order import decision_sequence
from bayesnet.compile.expansion import Expansion
from bayesnet.editing.arcs import add_arc
from bayesnet.errors import ModelError, TooLargeError
from bayesnet.language import building
from bayesnet.language.keys import keys_of
from bayesnet.model.graphs import with_ancestors
from bayesnet.model.model import Model
from bayesnet.model.plates import join_indices


def upgraded(model: Model) -> tuple[Model, list[str]]:
    """The model as format 1 meant it, and a line for each key or arc added."""
    draft, added = model.copy(), []
    for variable in model.variables.values():
        if not variable.is_unclear or (unsaid := variable.unsaid) is None:
            continue
        keys = keys_of(variable, model)
        holder = keys[variable.rule_key] if unsaid.in_rule else keys
        holder[unsaid.key] = unsaid.in_format_1
        building.redeclare(draft, variable, keys)
        added.append(f"{variable.label}: added {unsaid.key}: {unsaid.in_format_1}")
    sequence = decision_sequence(Expansion(draft)).decisions
    for parent, child in _ordering_arcs(draft, sequence):
        with suppress(ModelError):  # an arc holds for all instances, so it may not suit some
            ordered = add_arc(draft.copy(), parent, child)
            if decision_sequence(Expansion(ordered)).decisions == sequence:
                draft = ordered
                added.append(f"{child}: added the parent {parent}, which was decided first")
    return draft, added


def _ordering_arcs(model: Model, sequence: list[int]) -> list[tuple[str, str]]:
    """Arcs between successive decisions that none orders. Format 1 took them as declared."""
    expansion, is_ordered = Expansion(model), {}
    for first, second in pairwise(sequence):
        (earlier, before), (later, after) = map(expansion.instance, (first, second))
        members = dict(zip(later.plates, after, strict=True))
        indices = [
            plate if members.get(plate, member) == member else f"{plate}-1"
            for plate, member in zip(earlier.plates, before, strict=True)
        ]
        arc = join_indices(earlier.name, indices), later.name
        if arc not in is_ordered:
            is_ordered[arc] = first in with_ancestors([second], expansion.parents_of)
    arcs = [arc for arc, ordered in is_ordered.items() if not ordered]
    # Members that have nothing to do with each other should not become a chain.
    in_plates = any(parent not in model.variables for parent, _ in arcs)
    return [] if in_plates and _can_decide(model) else arcs


def _can_decide(model: Model) -> bool:
    try:
        BayesianNetwork._of(model).decide()
    except (ModelError, TooLargeError):
        return False
    return True
