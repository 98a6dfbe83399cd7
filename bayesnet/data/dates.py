"""Dates spelled as `31/01/2024` or `31 Jan 2024`. Only the column can tell the day's place."""

import re
from collections.abc import Hashable, Iterable
from contextlib import suppress
from itertools import product
from typing import Any

import pandas as pd

from bayesnet.base.text import quoted
from bayesnet.errors import EvidenceError

LOCAL_DATE = re.compile(r"\s*(\d{4}[./]\d\d?[./]\d\d?|(\w{1,9}[-./, ]{1,2}){2}\d{4})( [\d:]+)?\s*")
_ORDERS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_TIMES = ("", " %H:%M", " %H:%M:%S")


def readings(values: Iterable[Any]) -> list[dict[str, str]]:
    """Each way to read all such dates among the values: their spellings as `2024-01-31`."""
    texts = [value for value in values if isinstance(value, str) and LOCAL_DATE.fullmatch(value)]
    if not texts:
        return []
    plain, found = [re.sub("[-./, ]+", " ", text.strip()) for text in texts], set()
    for order, time in product(_ORDERS, _TIMES):
        with suppress(ValueError):
            found.add(tuple(pd.to_datetime(plain, format=order + time).astype(str)))
    return [dict(zip(texts, spellings, strict=True)) for spellings in sorted(found)]


def with_iso_dates(values: list[Any], label: Hashable) -> list[Any]:
    """A column's distinct values, with such dates respelled. A doubt is an error."""
    first, *others = readings(values) or [{}]
    if others:
        text = next(text for text in first if first[text] != others[0][text])
        raise EvidenceError(
            f"In the column {quoted(label)}, {quoted(text)} may be {first[text]} or "
            f"{others[0][text]}, and no other row tells which. Write the dates as 2024-03-01"
        )
    return [first.get(value, value) if isinstance(value, str) else value for value in values]
