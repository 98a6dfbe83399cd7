"""What the rules share in putting themselves into plain words."""

from decimal import Decimal
from typing import NamedTuple

_MOST_ITEMS = 30


class Names(NamedTuple):
    """What a reader calls one instance, and each of its parents in order."""

    own: str
    parents: list[str]


def chance(probability: float) -> str:
    """As a percentage with four digits, or with those that keep it below 100%."""
    digits = 14 if 0.9999 < probability < 1 else 4
    return f"{Decimal(f'{100 * probability:.{digits}g}'):f}%"


def itemised(sentence: str, items: list[str], last: str = "") -> list[str]:
    """A sentence, and then the first of the items that it introduces."""
    more = f"and {len(items) - _MOST_ITEMS:,} more" if len(items) > _MOST_ITEMS else ""
    return [sentence, *items[:_MOST_ITEMS], *filter(None, [more, last])]
