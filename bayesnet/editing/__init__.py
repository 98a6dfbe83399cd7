"""Changes to a network. Each returns the changed model, and a failure changes nothing.

Those that touch one family work in place, so that their cost is not that of the whole network.
"""

from bayesnet.editing.arcs import add_arc, remove_arc, reverse_arc
from bayesnet.editing.declarations import edit, remove, rename, resized
from bayesnet.editing.states import set_states
from bayesnet.editing.tables import set_rows

__all__ = [
    "add_arc",
    "edit",
    "remove",
    "remove_arc",
    "rename",
    "resized",
    "reverse_arc",
    "set_rows",
    "set_states",
]
