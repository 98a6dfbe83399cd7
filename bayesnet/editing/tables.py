"""New numbers for a table: all its rows, or some."""

from typing import Any

import numpy as np

from bayesnet.base.text import printable
from bayesnet.editing.drafts import follow, has_arithmetic, require_table, store, with_new_tables
from bayesnet.errors import ModelError
from bayesnet.language.outline import check_parents
from bayesnet.language.slots import slot_of
from bayesnet.language.tables import slot_reader, with_tables
from bayesnet.model.model import Model
from bayesnet.model.variable import Slot, Variable
from bayesnet.reading.declaration import Declaration


def set_table(model: Model, name: str, table: Any, initial: Any = None) -> Model:
    """Replace a variable's shared table, or give one instance its own. Counts are dropped."""
    model.check_resolved()
    variable, members = model.find(name, utilities=True)
    written = Declaration(variable.label, {})
    if members:
        if variable.rule is not None or not variable.tables or initial is not None:
            cause = "one instance takes only a table, and only where the others have theirs"
            raise written.error(f"{cause}. Set the table of {printable(variable.name)} as a whole")
        own, _ = slot_reader(variable, members, written, model).read(table)
        return _with_slot(model, variable, members, own)
    if table is None:
        raise written.error("set_table needs a table")
    if initial is None:
        initial = variable.written_tables.get("initial")
    keys = {"table": table} if initial is None else {"table": table, "initial": initial}
    kind = "chance" if variable.kind == "decision" else variable.kind
    outline = variable.changed(rule=None, kind=kind, seen=())
    check_parents(outline, written, model)
    filled = with_tables(outline, written._replace(keys=keys), model)
    filled = filled.changed(fixed=variable.fixed)
    if variable.is_number:  # the formulas below it are left with only its bins to read
        follow(draft := model.updated([filled]), model, variable.name)
        vars(model).update(vars(draft))
    model.store(filled)
    return model


def set_rows(model: Model, name: str, rows: Any) -> Model:
    """Change some rows of a variable's table, or give one instance a table of its own."""
    model.check_resolved()
    variable, members = model.find(name, utilities=True)
    require_table(variable, "it has no rows to change")
    own: Slot = members or "table"
    if slot_of(variable, own, model.plates) not in variable.tables:
        cure = "Name one instance" if variable.tables else "Give it all its rows with set_table"
        raise ModelError(f"{printable(name)} has no table whose rows could change. {cure}")
    slot = slot_of(variable.changed(tables=variable.written_tables), own, model.plates)
    reader = slot_reader(variable, own, Declaration(variable.label, {}), model)
    table, named = reader.read(rows, variable.tables[slot])
    if slot in variable.shorthand:
        short = tuple((dict(variable.shorthand[slot]) | dict(named)).items())
        variable = variable.changed(shorthand={**variable.shorthand, own: short})
    return _with_slot(model, variable, own, table)


def _with_slot(model: Model, variable: Variable, slot: Slot, table: np.ndarray) -> Model:
    """An instance that gets a table is free of any intervention."""
    fixed = {members: state for members, state in variable.fixed.items() if members != slot}
    tables = {**variable.written_tables, slot: table}
    changed = with_new_tables(variable, tables).changed(fixed=fixed)
    if has_arithmetic(changed):  # an index gives the other instances their tables again
        store(model, changed)
    else:
        model.store(changed)
    return model
