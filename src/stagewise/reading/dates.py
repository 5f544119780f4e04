"""Dates and times of day in their usual spellings."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import BaseModel

from stagewise.core.prediction import Array
from stagewise.reading.cells import GAP_WORDS, Unreadable, distinct, half_width, per_row, trimmed

Order = Literal["ymd", "dmy", "mdy"]

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME = (
    r"(?P<hour>\d\d?)(?::|\.(?=\d\d\.))(?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:\.\d+)?))?"
    r"\s*(?P<half>[ap]m)?\s*(?P<zone>z|utc|gmt|[-+]\d\d(?::?\d\d)?)?"
)
_MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]*\.?"
_DAYS = (
    r"(?P<a>\d{4}|\d\d?)(?P<gap>[-/.])\s?(?P<b>\d\d?)(?P=gap)\s?(?P<c>\d{4}|\d\d?)",
    r"(?P<year>\d{4})年(?P<month>\d\d?)月(?P<day>\d\d?)日",
    r"(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)",
    r"(?P<year>(?:19|20)\d\d)[-/](?P<month>[01]\d)",
    r"(?P<month>[01]?\d)/(?P<year>(?:19|20)\d\d)",
    rf"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<month>{_MONTH})[-/ ,]*(?P<year>\d{{4}}|\d\d)",
    rf"(?P<month>{_MONTH})(?:[- ](?=\d{{4}})|[-/]|\s?')(?P<year>\d{{4}}|\d\d)",
    rf"(?P<month>{_MONTH})[-/ ]?(?P<day>\d\d?)(?:st|nd|rd|th)?[-/ ,]+(?P<year>\d{{4}}|\d\d)",
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_SPELLINGS = [*(re.compile(rf"{_WEEKDAY}{day}(?:[t ,]+{_TIME})?") for day in _DAYS), re.compile(_TIME)]
_ISO = re.compile(r"[12]\d{3}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?", re.ASCII)
_SERIAL = re.compile(r"\d{5}(?:[.,]\d+)?")  # Excel's count of days, from 1927 on
SERIAL_OF_1970 = 25_569
LAST_SHORT_YEAR = 2049
DAY = 86_400
ORDER_REMEDY = "Set read.day_first in params.yaml to true or false (--day-first or --no-day-first for init)."


class Date(BaseModel, frozen=True):
    """A time alone falls on 1 January 1970."""

    type: Literal["date"] = "date"
    order: Order = "ymd"
    first_year: int = 1969  # of the hundred that two digits can stand for
    # The training file's usual zone, in seconds east. Times in another are moved to it; with none, zones are ignored.
    zone: int | None = None

    def parse(self, column: pa.ChunkedArray, gaps: Sequence[str]) -> pa.ChunkedArray:
        texts, indices = distinct(trimmed(column, (*GAP_WORDS, *gaps)))
        moments = self.seconds(texts)
        for index in np.flatnonzero(np.isnan(moments)):
            if _SERIAL.fullmatch(text := texts[index]):
                moments[index] = round((float(text.replace(",", ".")) - SERIAL_OF_1970) * DAY)
            elif not _is_placeholder(text):
                raise Unreadable(
                    text, "is not a date as this column spells them. Correct it, or write it as 2024-12-31."
                )
        milliseconds = per_row(np.floor(moments) * 1000, indices)
        return pa.chunked_array([pa.array(milliseconds, from_pandas=True).cast(pa.int64()).cast(pa.timestamp("ms"))])

    def seconds(self, texts: Sequence[str]) -> Array:
        """Return seconds since 1970 for each text, and NaN for one that is not a date."""
        if all(map(_ISO.fullmatch, texts)):
            moments = pd.to_datetime(pd.Series(texts, dtype=str), format="ISO8601", errors="coerce")
            return ((moments - pd.Timestamp(0).as_unit("s")) / pd.Timedelta(1, "s").as_unit("s")).to_numpy(float, True)
        year, month, day, time = np.array([self._parts(text) for text in texts]).T
        months = ((year - 1970) * 12 + month - 1).astype(int).astype("datetime64[M]")
        days = months.astype("datetime64[D]") + (day - 1).astype(int).astype("timedelta64[D]")
        real = (days.astype("datetime64[M]") == months) & (month >= 1) & (month <= 12) & (year > 1) & (year < 9999)
        return np.where(real, days.astype(int) * DAY + time, np.nan)

    def _parts(self, text: str) -> tuple[int, int, int, float]:
        invalid = (1970, 1, 1, np.nan)
        if not (part := _fields(text, self.order)):
            return invalid
        if len(year := part.get("year", "1970")) == 1 or len(part.get("day", "")) > 2:
            return invalid
        hour, minute, second = (float(part[key] or 0) for key in ("hour", "minute", "second"))
        if hour > 24 or minute > 59 or second >= 61:
            return invalid
        if part["half"]:
            hour = hour % 12 + (12 if part["half"] == "pm" else 0)
        shift = self.zone - _offset(part["zone"]) if part["zone"] and self.zone is not None else 0
        month = part.get("month", "1")
        return (
            int(year) if len(year) == 4 else self.first_year + (int(year) - self.first_year) % 100,
            int(month) if month.isdigit() else MONTHS.index(month[:3]) + 1,
            int(part.get("day", 1)),
            hour * 3600 + minute * 60 + second + shift,
        )


def _fields(text: str, order: Order) -> dict[str, str]:
    """Return the named parts of a date, or none if it is not one."""
    text = half_width(text).lower()
    if not (found := next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)):
        return {}
    part = found.groupdict()
    if "a" not in part:
        return part
    year_first = len(part["a"]) == 4
    if order == "ymd" and not year_first:
        return {}
    names = {"y": "year", "m": "month", "d": "day"}
    return part | {names[letter]: part[key] for letter, key in zip("ymd" if year_first else order, "abc")}


def _is_placeholder(text: str) -> bool:
    """Whether it is such as 9999-12-31, which databases write for no date."""
    return _fields(text, "dmy").get("year") in ("9999", "0000", "0001")


def _offset(zone: str) -> int:
    digits = re.sub(r"\D", "", zone).ljust(4, "0")
    return (int(digits[:2]) * 3600 + int(digits[2:]) * 60) * (-1 if zone.startswith("-") else 1)


def are_dates(texts: Sequence[str]) -> Array:
    """Return which texts are dates, in the order of day and month that fits most of them."""
    fitting = max((np.isfinite(Date(order=order).seconds(texts)) for order in ("dmy", "mdy")), key=np.sum)
    return fitting | np.array([_is_placeholder(text) for text in texts])


def decide_date(texts: Sequence[str], *, day_first: bool | None) -> Date:
    order = _decide_order(texts) if day_first is None else "dmy" if day_first else "mdy"
    fields = [_fields(text, order) for text in texts if not _ISO.fullmatch(text)]
    zones = Counter(_offset(part["zone"]) for part in fields if part.get("zone"))
    years = sorted({int(part["year"]) for part in fields if len(part.get("year", "")) == 2})
    return Date(
        order=order,
        first_year=_first_year(years) if years else Date().first_year,
        zone=zones.most_common(1)[0][0] if zones else None,
    )


def _decide_order(texts: Sequence[str]) -> Order:
    if np.isfinite(year_led := Date().seconds(texts)).all():
        return "ymd"
    day_led, month_led = Date(order="dmy").seconds(texts), Date(order="mdy").seconds(texts)
    if np.isfinite(year_led).sum() == np.isfinite(day_led).sum() == np.isfinite(month_led).sum():
        return "ymd"
    lead = np.isfinite(day_led).sum() - np.isfinite(month_led).sum()
    differ = np.flatnonzero(np.abs(day_led - month_led) > 0)
    if lead == 0 and len(differ):
        raise Unreadable(texts[int(differ[0])], f"may have its day or its month first. {ORDER_REMEDY}")
    return "dmy" if lead >= 0 else "mdy"


def _first_year(years: list[int]) -> int:
    """Return where to start counting two-digit years, so that these form one span with room on both sides."""
    last, first = max(pairwise([years[-1] - 100, *years]), key=lambda pair: pair[1] - pair[0])
    latest = LAST_SHORT_YEAR - (LAST_SHORT_YEAR - last) % 100
    return latest + (first - last) // 2 - 99
