"""How a column spells its numbers: decided from the training file, and replayed on every file."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import median
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from stagewise.reading.cells import GAP_WORDS, Ambiguous, Unreadable, distinct, is_text, per_row, trimmed
from stagewise.reading.spellings import MULTIPLIERS, SECONDS, Mark, Shown, duration_terms

Counts = Mapping[str, int]  # rows by text

BOOLEANS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
LARGEST = float(np.finfo(np.float32).max)  # trees work in single precision, and a larger number stands for a gap
STRAY_SHARE = 0.03  # of a column's rows, which may be in another unit
NUMBER_REMEDY = "Correct it, or list it under read.gaps in params.yaml (--gap for init) if it means a missing value."
MARK_REMEDY = "Set read.decimal in params.yaml (--decimal for init) to '.' or ','."


class Number(BaseModel, frozen=True):
    type: Literal["number"] = "number"
    decimal: Mark = "."
    unit: str = ""
    # Whether training showed thousands separators. If not, `1,234` in a later file is ambiguous.
    grouped: bool = False
    stray_units: list[str] = []  # a few training rows were in these, and such cells are gaps
    seconds: int | None = None  # in a column of durations, those of the unit that it is read in
    millions: bool = False  # `m` is a million and `b` a billion, since `k` stands beside them
    largest: float = 1.0  # in a column of percentages, as a fraction

    def parse(self, column: pa.ChunkedArray, gaps: Sequence[str]) -> pa.ChunkedArray:
        if pa.types.is_duration(column.type):
            ticks = pa.scalar(1, pa.duration("s")).cast(column.type).value * (self.seconds or SECONDS.get(self.unit, 1))
            return pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), float(ticks))
        numbers = plain_numbers(column, gaps) if self.decimal == "." or not is_text(column) else None
        if numbers is None or (self.unit == "%" and is_text(column)):
            texts, indices = distinct(trimmed(column, (*GAP_WORDS, *gaps)))
            strays = self._strays(texts, np.bincount(indices[indices >= 0]))
            values = (math.nan if text in strays else self.value(text) for text in texts)
            return without_gaps(pa.chunked_array([per_row(values, indices)]), gaps)
        numbers = without_gaps(numbers, gaps)
        if self.unit == "%" and (largest := pc.max(numbers).as_py()):
            self._check_fraction(largest, trimmed(column, ())[pc.index(numbers, largest).as_py()].as_py())
        return numbers

    def value(self, text: str) -> float:
        if text.lower() in BOOLEANS:
            return BOOLEANS[text.lower()]
        if self.seconds and (terms := duration_terms(text)):
            return sum(count * unit for count, unit in terms) / self.seconds
        if is_gap_with_unit(text, self.unit):
            return math.nan
        shown = Shown.of(_capitalised(text) if self.millions else text)
        if shown is None or not self._takes(shown):
            raise Unreadable(text, f"is not a number{f' in {self.unit}' if self.unit else ''}. {NUMBER_REMEDY}")
        other: Mark = "," if self.decimal == "." else "."
        if not shown.fits(self.decimal) or (other in shown.digits and shown.fits(other) and not self.grouped):
            raise Unreadable(
                text,
                f"does not use this column's decimal mark, {self.decimal!r}. Spell all its numbers one way.",
            )
        value = shown.value(self.decimal, multiplied=not self._is_unit(shown))
        if self.unit == "%" and not shown.unit:
            self._check_fraction(value, text)
        return value * SECONDS[shown.unit.lower()] / self.seconds if self.seconds and shown.unit else value

    def _is_unit(self, shown: Shown) -> bool:
        """Whether its suffix is the column's unit, as K may be, and so multiplies nothing."""
        return (shown.currency + shown.suffix).lower() == self.unit.lower()

    def _takes(self, shown: Shown) -> bool:
        if self.seconds:
            return shown.unit.lower() in ("", *SECONDS)
        return shown.unit.lower() in ("", self.unit.lower()) or self._is_unit(shown)

    def _strays(self, texts: Sequence[str], counts: np.ndarray) -> set[str]:
        """Return the texts in another unit, if training had that unit too or they are few."""
        if not self.unit or self.millions:
            return set()
        others = {text: shown.unit for text in texts if (shown := Shown.of(text)) and not self._takes(shown)}
        rows = sum(count for text, count in zip(texts, counts) if text in others)
        return {text for text, unit in others.items() if unit in self.stray_units or rows <= STRAY_SHARE * counts.sum()}

    def _check_fraction(self, value: float, text: str) -> None:
        if value > 1.5 * self.largest:
            raise Unreadable(
                text,
                "has no % sign, as the training file's values have, and is too large for a fraction. Add the sign.",
            )


def _capitalised(text: str) -> str:
    return re.sub(r"(?<=\d)\s?[mb]\b", lambda found: found[0].upper(), text)


def with_millions(counts: Counts) -> Counts:
    """Return the texts with `1.2m` as `1.2M`, if others are such as `900k`."""
    if not any(re.search(r"\d\s?[kK]\b", text) for text in counts):
        return counts
    merged = Counter[str]()
    for text, rows in counts.items():
        merged[_capitalised(text)] += rows
    return merged


def is_gap_with_unit(text: str, unit: str) -> bool:
    """Whether it is such as `null bhp` or `$-`."""
    return bool(unit) and text.removeprefix(unit).removesuffix(unit).strip().lower() in GAP_WORDS


def plain_numbers(column: pa.ChunkedArray, gaps: Sequence[str]) -> pa.ChunkedArray | None:
    """Return the column as numbers if it holds only gaps and numbers as programs write them."""
    if not is_text(column):
        return None if pa.types.is_temporal(column.type) else column.cast(pa.float64(), safe=False)
    for cleaned in (
        lambda: column,
        lambda: pc.if_else(pc.equal(column, ""), None, column),
        lambda: trimmed(column, (*GAP_WORDS, *gaps)),
    ):
        try:
            cells = cleaned()
            cells[:1000].cast(pa.float64())  # a cast fails slowly, so try a little first
            return cells.cast(pa.float64())
        except pa.ArrowInvalid, pa.ArrowNotImplementedError:
            continue
    return None


def without_gaps(numbers: pa.ChunkedArray, gaps: Sequence[str]) -> pa.ChunkedArray:
    """Return null for infinities and their like, and for numbers such as -200 that stand for a gap."""
    known = pc.less(pc.abs(numbers), LARGEST)
    for gap in gaps:
        if (shown := Shown.of(gap)) and shown.exact:
            known = pc.and_(known, pc.not_equal(numbers, shown.value("." if shown.fits(".") else ",")))
    return numbers if pc.all(known, min_count=0).as_py() else pc.if_else(known, numbers, None)


def only_mark(texts: Iterable[str]) -> Mark | None:
    """Return the decimal mark that these texts give away, if they do."""
    votes = Counter[Mark]()
    for shown in map(Shown.of, texts):
        if shown and shown.fits(".") != shown.fits(","):
            votes["." if shown.fits(".") else ","] += 1
    return votes.most_common(1)[0][0] if votes else None


def decide_number(counts: Counts, *, given: Mark | None, of_file: Mark | None) -> Number:
    """Decide how a column spells its numbers, from its own texts or else from the rest of its file."""
    as_given, counts = counts, with_millions(counts)
    shown = {text: number for text in counts if (number := Shown.of(text))}
    mark = given or only_mark(counts) or of_file or _mark_by_size(shown)
    other = "." if mark == "," else ","
    grouped = given is not None or any(other in number.digits for number in shown.values())
    if seconds := duration_unit(counts):
        return Number(decimal=mark, grouped=grouped, seconds=seconds)
    unit, strays = decide_unit(counts)
    largest = max((number.value(mark) for number in shown.values() if number.unit == "%"), default=1.0)
    return Number(
        decimal=mark, grouped=grouped, unit=unit, stray_units=strays, millions=counts != as_given, largest=largest
    )


def _mark_by_size(shown: Mapping[str, Shown]) -> Mark:
    """Take `1,000` among whole hundreds for a thousand. Among other values it may as well be one."""
    ambiguous = [text for text, number in shown.items() if "," in number.digits]
    whole = [number.value(".") for number in shown.values() if number.digits.isdigit()]
    if ambiguous and not (whole and median(whole) > math.sqrt(1000) and max(whole) < 1000):
        raise Ambiguous(ambiguous[0], f"may have a decimal comma or a thousands separator. {MARK_REMEDY}")
    return "."


def decide_unit(counts: Counts) -> tuple[str, list[str]]:
    """Return the unit of most rows, and those that a few others have. A rare unit alone is more likely a slip."""
    units, total = Counter[str](), sum(counts.values())
    for text, rows in counts.items():
        if shown := Shown.of(text):
            kelvin = text.endswith(" K") and not shown.currency
            units["K" if kelvin else shown.unit] += rows
    unit, rows = max(units.items(), key=lambda each: each[1], default=("", 0))
    if not unit or rows <= total / 2 or (unit in MULTIPLIERS and len(units) > 1):
        return "", []
    strays = [other for other in units if other.lower() not in ("", unit.lower())]
    return unit, strays if sum(units[other] for other in strays) <= STRAY_SHARE * total else []


def duration_unit(counts: Counts) -> int | None:
    """Return, in seconds, the smallest unit of a column of durations that is not all in one spelling of one unit."""
    terms = {text: found for text in counts if (found := duration_terms(text))}
    if sum(counts[text] for text in terms) <= sum(counts.values()) / 2:
        return None
    spellings = {shown.unit if (shown := Shown.of(text)) else None for text in terms}
    units = {unit for found in terms.values() for _, unit in found}
    months_or_minutes = {SECONDS["y"], SECONDS["m"]} <= units and SECONDS["h"] not in units
    return None if months_or_minutes or (len(spellings) == 1 and None not in spellings) else min(units)
