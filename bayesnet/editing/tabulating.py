"""A network with measurements or counts, as one of tables that people will read."""

from contextlib import suppress

from bayesnet.editing.arcs import sum_out
from bayesnet.editing.declarations import rename
from bayesnet.errors import BayesNetError
from bayesnet.inference.evidence import Evidence
from bayesnet.inference.refinement.assembly import number_name
from bayesnet.inference.refinement.discretising import cut
from bayesnet.model.model import Model
from bayesnet.model.variable import Look


def discretised(model: Model, evidence: Evidence | None = None, *, entries: float = 1e6) -> Model:
    """A step of a formula stays a variable only where that keeps the tables much smaller."""
    found = _with_fine_names(cut(model, evidence, entries=entries)[0], model)
    for name in [n for n in found.variables if n not in model.variables and "(step " in n]:
        step = found.variables[name]
        own = step.tables["table"].size
        sizes = [child.tables["table"].size for child in found.children(step) if child.tables]
        joined = own * sum(sizes) // len(step.states) ** 2
        if len(sizes) == 1 and joined <= 2 * (own + sum(sizes)):
            with suppress(BayesNetError):
                found = sum_out(found, name)
    return found


def _with_fine_names(model: Model, before: Model) -> Model:
    """A number's fine cells take its name, and "X (bins)" serves any child that sees its bins."""
    model.checks = ()  # they stay with the name, as the typed text does
    for name, own in before.variables.items():
        if own.is_number and (fine := model.variables.get(number_name(name))):
            look = own.look._replace(labels=())
            model.store(fine.changed(description=own.description, look=look))
            model.store(model.variables[name].changed(look=Look(labels=own.look.labels)))
            model = rename(rename(model, name, binned := f"{name} (bins)"), fine.name, name)
            if not model.children(model.variables[binned]):
                model.remove(binned)
    model.variables = before.variables | model.variables  # in their old order
    model.checks, model.source = before.checks, before.source
    return model
