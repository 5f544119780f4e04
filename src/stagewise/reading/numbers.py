"""Numbers as programs write them and as spreadsheets show them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from stagewise.reading.cells import GAP_WORDS, Ambiguous, Unreadable, distinct, is_text, spread, trimmed

Mark = Literal[".", ","]

BOOLEANS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_CURRENCY = r"[A-Z]{0,2}[$€£¥￥₹₩₽₺]|(?:USD|EUR|GBP|CHF|CNY|RMB|JPY|INR|CAD|AUD|kr\.?|Rs\.?)"
_SHOWN = re.compile(
    rf"'?(?P<open>\()?(?P<sign>[-+−–])?\s*(?P<before>{_CURRENCY})?\s*(?P<late_sign>[-−(])?"
    r"(?P<digits>[.,]?\d(?:[\d.,]|[\s'’](?=\d{3}))*)(?P<power>[eE][-+]?\d+)?(?P<minus>-)?"
    r"\s*(?P<after>[%‰$€£¥₹₩₽₺]|°?[^\W\d_]{1,8}(?:[/.][^\W\d_]{0,4})?[²³]?|°)?\s*(?P<close>\))?"
)
_DIGITS = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}(?:[{other}\s'’]\d{{3}})+{lakhs})(?:[{mark}]\d*)?")
    for mark, other, lakhs in ((".", ",", r"|[1-9]\d?(?:,\d\d)+,\d{3}"), (",", ".", ""))
}
NUMBER_REMEDY = "Correct it, or list it under read.gaps in params.yaml (--gap for init) if it means a missing value."
MARK_REMEDY = "Set read.decimal in params.yaml (--decimal for init) to '.' or ','."


@dataclass(frozen=True)
class Shown:
    """A number taken apart, before its decimal mark is known."""

    digits: str
    power: str
    negative: bool
    unit: str

    @classmethod
    def of(cls, text: str) -> "Shown | None":
        if not (found := _SHOWN.fullmatch(text)):
            return None
        if bool(found["close"]) != bool(found["open"] or found["late_sign"] == "("):
            return None
        negative = found["sign"] not in (None, "+") or bool(found["late_sign"] or found["minus"] or found["close"])
        shown = cls(found["digits"], found["power"] or "", negative, (found["before"] or "") + (found["after"] or ""))
        return shown if shown.fits(".") or shown.fits(",") else None

    def fits(self, mark: Mark) -> bool:
        return _DIGITS[mark].fullmatch(self.digits) is not None

    def value(self, mark: Mark) -> float:
        plain = re.sub(rf"[^\d{mark}]", "", self.digits).replace(",", ".")
        shift = int(self.power[1:] or 0) - (2 if self.unit == "%" else 0)
        return float(f"{'-' * self.negative}{plain}e{shift}")


class Number(BaseModel, frozen=True):
    type: Literal["number"] = "number"
    decimal: Mark = "."
    unit: str = ""
    # Whether training showed thousands separators. If not, `1,234` in a later file is ambiguous.
    grouped: bool = False

    def parse(self, column: pa.ChunkedArray, gaps: Sequence[str]) -> pa.ChunkedArray:
        numbers = plain_numbers(column, gaps) if self.decimal == "." or not is_text(column) else None
        if numbers is None:
            texts, places = distinct(trimmed(column, (*GAP_WORDS, *gaps)))
            numbers = pa.chunked_array([spread(map(self.value, texts), places)])
        return without_gaps(numbers, gaps)

    def value(self, text: str) -> float:
        if text.lower() in BOOLEANS:
            return BOOLEANS[text.lower()]
        shown = Shown.of(text)
        if shown is None or shown.unit not in ("", self.unit):
            raise Unreadable(text, f"is not a number{f' in {self.unit}' if self.unit else ''}. {NUMBER_REMEDY}")
        other: Mark = "," if self.decimal == "." else "."
        if not shown.fits(self.decimal) or (other in shown.digits and shown.fits(other) and not self.grouped):
            raise Unreadable(
                text,
                f"does not use this column's decimal mark, {self.decimal!r}. Spell all its numbers one way.",
            )
        return shown.value(self.decimal)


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
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            continue
    return None


def without_gaps(numbers: pa.ChunkedArray, gaps: Sequence[str]) -> pa.ChunkedArray:
    """Return null for infinities, and for numbers such as -200 that stand for a gap."""
    known = pc.is_finite(numbers)
    for gap in gaps:
        if shown := Shown.of(gap):
            known = pc.and_(known, pc.not_equal(numbers, shown.value("." if shown.fits(".") else ",")))
    return numbers if pc.all(known, min_count=0).as_py() else pc.if_else(known, numbers, None)


def only_mark(texts: Sequence[str]) -> Mark | None:
    """Return the decimal mark that these texts give away, if they do."""
    votes = Counter[Mark]()
    for shown in map(Shown.of, texts):
        if shown and shown.fits(".") != shown.fits(","):
            votes["." if shown.fits(".") else ","] += 1
    return votes.most_common(1)[0][0] if votes else None


def decide_number(texts: Sequence[str], *, given: Mark | None, of_file: Mark | None) -> Number:
    """Decide how a column spells its numbers, from its distinct texts or else from the rest of its file."""
    shown = {text: number for text in texts if (number := Shown.of(text))}
    mark = given or only_mark(texts) or of_file
    if mark is None and (ambiguous := [text for text, number in shown.items() if "," in number.digits]):
        raise Ambiguous(ambiguous[0], f"may have a decimal comma or a thousands separator. {MARK_REMEDY}")
    units = Counter(number.unit for number in shown.values() if number.unit)
    other = "." if mark == "," else ","
    return Number(
        decimal=mark or ".",
        # A unit that few cells have is more likely a slip.
        unit=next((unit for unit, count in units.most_common(1) if count > len(shown) / 2), ""),
        grouped=given is not None or any(other in number.digits for number in shown.values()),
    )
