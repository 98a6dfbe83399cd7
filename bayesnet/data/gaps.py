"""The one list of gap markers: what people and programs write in a cell that has no value."""

from bayesnet.model.states import folded, is_missing

_MARKERS = frozenset(["", "?", "na", "n/a", "#n/a", "nan"])


def is_gap(value: object) -> bool:
    """Whether the value is null, blank, or a marker in any letter case.

    Ask only once the value has been found to be no state: `NA` may be a region.
    """
    if not isinstance(value, str):
        return is_missing(value)
    return folded(value) in _MARKERS and value.strip() != "Na"  # sodium
