"""The parts that dates and compound codes are split into."""

import re
from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from stagewise.reading.cells import as_text

CODE_SEPARATOR = re.compile(r"[/_|:-]+")
MOST_CODE_PARTS = 6

CALENDAR: dict[str, Callable[[Any], Any]] = {
    "days since 1970": lambda moments: pc.divide(
        moments.cast(pa.timestamp("ms")).cast(pa.int64()).cast(pa.float64()), 86_400_000
    ),
    "year": pc.year,
    "month": pc.month,
    "day": pc.day,
    "weekday": pc.day_of_week,
    "day of year": pc.day_of_year,
    "hour": lambda moments: pc.add(pc.hour(moments), pc.divide(pc.minute(moments), 60.0)),
}


def calendar_part(moments: pa.ChunkedArray, part: str) -> pa.ChunkedArray:
    return CALENDAR[part](moments).cast(pa.float64())


def code_part(codes: pa.ChunkedArray, number: int) -> pa.ChunkedArray:
    """Return one part of each code, counted from 1, and null where it has fewer."""
    piece = "[^/_|:-]"
    pattern = rf"^(?:{piece}*{CODE_SEPARATOR.pattern}){{{number - 1}}}(?P<part>{piece}+)"
    return pc.utf8_trim_whitespace(pc.struct_field(pc.extract_regex(as_text(codes), pattern), "part"))


def digits_as_numbers(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.match_substring_regex(texts, r"^\d{1,15}$"), texts, None).cast(pa.float64())
