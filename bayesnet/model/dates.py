"""Dates as numbers, so that they can fall into bins: the days since 1 January 1970."""

import re
from datetime import UTC, date, datetime, timedelta

import numpy as np

DATE_TYPES = ("date", "datetime")
MICROSECONDS_A_DAY = 86_400e6

_EPOCH = datetime(1970, 1, 1)
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?", re.ASCII)


def as_days(value: object) -> float | None:
    """The number of a date or of its text, such as `2024-03-01 12:00`. Zones become UTC."""
    if isinstance(value, np.datetime64):
        value = value.astype("M8[us]").item()
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(text) if _ISO.fullmatch(text := value.strip()) else None
        except ValueError:
            return None
    if not isinstance(value, date) or value != value:
        return None
    moment = value if isinstance(value, datetime) else datetime(value.year, value.month, value.day)
    since = moment - (_EPOCH if moment.tzinfo is None else _EPOCH.replace(tzinfo=UTC))
    return since // timedelta(microseconds=1) / MICROSECONDS_A_DAY


def spelled_date(days: float) -> str:
    """`2024-03-01`, with the time unless it is midnight. A number past the calendar stays one."""
    try:
        moment = _EPOCH + timedelta(microseconds=round(days * MICROSECONDS_A_DAY))
    except OverflowError:
        return str(days)
    return str(moment).removesuffix(" 00:00:00")
