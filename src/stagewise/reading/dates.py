"""Dates and times of day in their usual spellings."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import BaseModel

from stagewise.prediction import Array
from stagewise.reading.cells import GAP_WORDS, Unreadable, distinct, spread, trimmed

Order = Literal["ymd", "dmy", "mdy"]

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME = (
    r"(?P<hour>\d\d?)(?::|\.(?=\d\d\.))(?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:\.\d+)?))?"
    r"\s*(?P<half>[ap]m)?\s*(?:z|utc|gmt|[-+]\d\d:?\d\d)?"
)
_MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]*\.?"
_DAYS = (
    r"(?P<a>\d{4}|\d\d?)(?P<gap>[-/.])\s?(?P<b>\d\d?)(?P=gap)\s?(?P<c>\d{4}|\d\d?)",
    r"(?P<year>\d{4})年(?P<month>\d\d?)月(?P<day>\d\d?)日",
    r"(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)",
    r"(?P<year>(?:19|20)\d\d)[-/](?P<month>[01]\d)",
    rf"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<month>{_MONTH})[-/ ,]*(?P<year>\d{{4}}|\d\d)",
    rf"(?P<month>{_MONTH})[-/ ]?(?P<day>\d\d?)(?:st|nd|rd|th)?[-/ ,]+(?P<year>\d{{4}}|\d\d)",
    rf"(?P<month>{_MONTH})[- ](?P<year>\d{{4}})",
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_SPELLINGS = [*(re.compile(rf"{_WEEKDAY}{day}(?:[t ,]+{_TIME})?") for day in _DAYS), re.compile(_TIME)]
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?")
ORDER_REMEDY = "Set read.day_first in params.yaml to true or false (--day-first or --no-day-first for init)."


class Date(BaseModel, frozen=True):
    """Read as the clock showed it: a time zone is ignored. A time alone falls on 1 January 1970."""

    type: Literal["date"] = "date"
    order: Order = "ymd"

    def parse(self, column: pa.ChunkedArray, gaps: Sequence[str]) -> pa.ChunkedArray:
        texts, places = distinct(trimmed(column, (*GAP_WORDS, *gaps)))
        moments = seconds(texts, self.order)
        if np.isnan(moments).any():
            raise Unreadable(
                texts[np.isnan(moments).argmax()],
                "is not a date as this column spells them. Correct it, or write dates as 2024-12-31.",
            )
        return pa.chunked_array([pd.to_datetime(spread(np.floor(moments), places), unit="s").as_unit("ms")])


def seconds(texts: Sequence[str], order: Order) -> Array:
    """Return seconds since 1970 for each text, and NaN for one that is not a date."""
    if all(map(_ISO.fullmatch, texts)):
        moments = pd.to_datetime(pd.Series(texts, dtype=str), format="ISO8601", errors="coerce")
        return ((moments - pd.Timestamp(0)) / pd.Timedelta(seconds=1)).to_numpy(float)
    parts = pd.DataFrame([_parts(text.lower(), order) for text in texts], columns=["year", "month", "day", "time"])
    days = pd.to_datetime(parts[["year", "month", "day"]], errors="coerce")
    return ((days - pd.Timestamp(0).as_unit("s")) / pd.Timedelta(seconds=1) + parts["time"]).to_numpy(float)


def _parts(text: str, order: Order) -> tuple[int, int, int, float]:
    invalid = (1970, 1, 1, np.nan)
    if not (found := next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)):
        return invalid
    part = found.groupdict()
    if "a" in part:
        year_first = len(part["a"]) == 4
        if order == "ymd" and not year_first:
            return invalid
        names = {"y": "year", "m": "month", "d": "day"}
        part |= {names[letter]: part[key] for letter, key in zip("ymd" if year_first else order, "abc")}
    if len(year := part.get("year", "1970")) == 1 or len(part.get("day", "")) > 2:
        return invalid
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    month = part.get("month", "1")
    hour, minute, second = (float(part[key] or 0) for key in ("hour", "minute", "second"))
    if hour > 24 or minute > 59 or second >= 61:
        return invalid
    if part["half"]:
        hour = hour % 12 + (12 if part["half"] == "pm" else 0)
    number = int(month) if month.isdigit() else MONTHS.index(month[:3]) + 1
    return century + int(year), number, int(part.get("day", 1)), hour * 3600 + minute * 60 + second


def share_of_dates(texts: Sequence[str]) -> float:
    orders: tuple[Order, ...] = ("dmy", "mdy")
    return max(float(np.isfinite(seconds(texts, order)).mean()) for order in orders)


def decide_date(texts: Sequence[str], *, day_first: bool | None) -> Date:
    if day_first is not None:
        return Date(order="dmy" if day_first else "mdy")
    if np.isfinite(seconds(texts, "ymd")).all():
        return Date()
    day_led, month_led = seconds(texts, "dmy"), seconds(texts, "mdy")
    lead = np.isfinite(day_led).sum() - np.isfinite(month_led).sum()
    differ = np.flatnonzero(np.abs(day_led - month_led) > 0)
    if lead == 0 and len(differ):
        raise Unreadable(texts[differ[0]], f"may have its day or its month first. {ORDER_REMEDY}")
    return Date(order="dmy" if lead >= 0 else "mdy")
