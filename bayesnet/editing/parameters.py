"""Other values for the parameters. Only the tables and the rules that use them are worked again."""

from collections.abc import Mapping
from typing import Any

from bayesnet.editing.drafts import follow
from bayesnet.language import building
from bayesnet.language.keys import keys_of
from bayesnet.language.parameters import store_parameters
from bayesnet.language.slots import uses
from bayesnet.model.model import Model
from bayesnet.model.variable import Variable
from bayesnet.rules.formula import Formula

Revised = tuple[Model, list[str]]
"""A model with other values, and the names of the variables that differ in it."""


def with_parameters(model: Model, parameters: Mapping[str, Any]) -> Revised:
    model.check_resolved()
    draft = model.copy()
    store_parameters(draft, parameters)
    moved = {name for name, value in draft.values.items() if model.values.get(name) != value}
    added = moved - model.values.keys()  # a formula may have such a word for a state
    users = {}
    for variable in model.with_utilities().variables.values():
        words = variable.rule.source.words if isinstance(variable.rule, Formula) else []
        if uses(variable) & moved or any(word.name in added for word in words):
            users[variable] = keys_of(variable, model)
    return redeclared(draft, model, users)


def redeclared(draft: Model, before: Model, keys: Mapping[Variable, Mapping[str, Any]]) -> Revised:
    """The draft, in which these variables are read again from their keys."""
    for variable, own in keys.items():
        building.redeclare(draft, variable, own)
        follow(draft, before, variable.name)
    declared = (*draft.variables.values(), *draft.utilities.values())
    return draft, [each.name for each in declared if each is not before.declared(each.name)]
