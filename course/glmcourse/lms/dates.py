"""Dates and times as people, spreadsheets and Moodle write them."""

import datetime as dt
import re
from collections.abc import Iterable

from dateutil import parser

_NUMBERS = re.compile(r"(?<![\d/.:-])(\d\d?)[/-](\d\d?)[/-]\d\d")
_DOTTED = re.compile(r"(?<![\d.])(?<!\d{4}\. )\d\d?\. ?\d\d?\. ?\d\d")
# dateutil reads GMT+8 as POSIX does, 8 hours behind. People and Google Forms mean 8 hours ahead.
_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)")
# A part that the text leaves out differs between the readings under these two defaults.
_DEFAULTS = dt.datetime(2000, 1, 1), dt.datetime(2004, 3, 28, 23, 0, 59)


def parse(text: str, *, deadline: bool, day_first: bool | None = None) -> dt.datetime:
    """A deadline lasts to the end of the day or minute that it names.

    Raises ValueError, with the end of a sentence that starts with the text.
    """
    if (numbers := _NUMBERS.search(text)) and day_first is None:
        first, second = map(int, numbers.groups())
        if first != second and max(first, second) <= 12:
            raise ValueError("could be either of two days. Pass --dates dmy or --dates mdy")
    day_first = bool(_DOTTED.search(text) or (numbers and day_first))
    text = _BEFORE_OFFSET.sub("", text)
    try:
        low, high = (
            parser.parse(text, default=default, dayfirst=day_first, tzinfos=_zone)
            for default in _DEFAULTS
        )
    except (ValueError, OverflowError):
        low, high = _DEFAULTS
    if low.date() != high.date():
        raise ValueError("cannot be read in only one way. Write it as 2027-02-01 17:00")
    if low.hour == high.hour:
        return low.replace(second=59) if deadline and not low.second else low
    if not deadline:
        raise ValueError("has no time of day. Add it")
    return high.replace(minute=59)


def is_day_first(texts: Iterable[str]) -> bool | None:
    """Dates such as 25/02/2027 tell how the whole file is written."""
    pairs = [tuple(map(int, found.groups())) for text in texts if (found := _NUMBERS.search(text))]
    orders = {first > 12 for first, second in pairs if max(first, second) > 12}
    return orders.pop() if len(orders) == 1 else None


def _zone(name: str | None, offset: int | None) -> dt.tzinfo | None:
    """Abbreviations such as CST mean different things in different countries."""
    if name not in (None, "UTC", "GMT", "Z"):
        raise ValueError(name)
    return None if offset is None else dt.timezone(dt.timedelta(seconds=offset))
