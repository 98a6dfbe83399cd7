"""A shortcut for plain BIF, as bnlearn, pgmpy and aGrUM write it and most published networks are.

The native scanner reads the tables where they lie in the text, and keeps no lines. It accepts only
what the full reader reads without a word, and gives the same model. At anything else it gives up,
so that every message comes from the full reader. That reader's modules are not imported here: in a
new process, that alone takes many times longer than reading a small file.
"""

from itertools import accumulate

import numpy as np
from _bayesnet_native import scan_bif

from bayesnet.base import limits
from bayesnet.model.cycles import find_cycle
from bayesnet.model.model import Model
from bayesnet.model.tables import check_rows, give_up
from bayesnet.model.variable import Parent, Variable

_BLANK = Variable("")


def read_regular(text: str) -> Model | None:
    """The network, or None if the file is in another dialect or has a fault."""
    if not text.isascii() or text.startswith("//"):  # such a comment may be the description
        return None
    try:
        name, scanned, rounded = scan_bif(text)
        for matrices in rounded:
            _normalise(matrices)
    except ValueError:
        return None
    arcs = [len(parents) for _, _, parents, _ in scanned]
    if not 0 < len(arcs) <= limits.VARIABLES:
        return None
    if sum(arcs) > limits.ARCS or max(arcs) > limits.TABLE_PARENTS:
        return None
    reference = {own: Parent(own) for own, _, _, _ in scanned}.__getitem__
    model = Model(name)
    for own, states, names, table in scanned:
        parents, tables = tuple(map(reference, names)), {"table": table}
        model.store(_BLANK.changed(name=own, states=states, parents=parents, tables=tables))
    return model if find_cycle(model.variables) is None else None


def _normalise(matrices: list[np.ndarray]) -> None:
    """Check them together, since a check of each would take longer than the scan."""
    rows = np.concatenate(matrices)
    check_rows(rows, give_up)
    for matrix, end in zip(matrices, accumulate(map(len, matrices)), strict=True):
        matrix[...] = rows[end - len(matrix) : end]
