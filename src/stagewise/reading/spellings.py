"""Taking apart a number as people write it: with separators, a currency or unit, as a bound, a range or a duration."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from stagewise.reading.cells import half_width

Mark = Literal[".", ","]

_CURRENCY = r"[A-Z]{0,2}[$€£¥￥₹₩₽₺]|(?:USD|EUR|GBP|CHF|CNY|RMB|JPY|INR|CAD|AUD|kr\.?|Rs\.?)"
_SHOWN = re.compile(
    rf"'?(?P<bound>[<>]=?|[≤≥~≈])?\s*(?P<open>\()?(?P<sign>[-+−–])?\s*(?P<before>{_CURRENCY})?\s*(?P<late_sign>[-−(])?"
    r"(?P<digits>[.,]?\d(?:[\d.,]|[\s'’](?=\d{3}))*)(?P<power>[eE][-+]?\d+)?(?P<minus>-)?(?P<more>\+)?"
    r"(?P<space>\s*)(?P<after>[%‰$€£¥₹₩₽₺]|°?[^\W\d_]{1,8}(?:[/.][^\W\d_]{0,4})?[²³]?|°)?"
    r"(?:\s*(?P<last>[$€£¥₹₩₽₺])|\s+(?P<word>[^\W\d_]{2,12}))?(?P<plus>\+)?\s*(?P<close>\))?"
)
_DIGITS = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}(?:[{other}\s'’]\d{{3}})+{lakhs})(?:[{mark}]\d*)?")
    for mark, other, lakhs in ((".", ",", r"|[1-9]\d?(?:,\d\d)+,\d{3}"), (",", ".", ""))
}
_RANGE = re.compile(r"(.*?\d[^\s\d–—~-]*)\s*(?:[-–—~]|\sto\s)\s*(.+)")
# As powers of ten.
MULTIPLIERS = {
    **dict.fromkeys(("k", "K", "thousand"), 3),
    **dict.fromkeys(("M", "mn", "Mio", "million", "Million"), 6),
    **dict.fromkeys(("B", "bn", "billion", "Billion"), 9),
    **{"万": 4, "lakh": 5, "Lakh": 5, "crore": 7, "Crore": 7, "亿": 8},
}
SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3_600),
    **dict.fromkeys(("d", "day", "days"), 86_400),
    **dict.fromkeys(("wk", "wks", "week", "weeks"), 604_800),
    **dict.fromkeys(("mo", "mos", "month", "months"), 2_629_800),
    **dict.fromkeys(("y", "yr", "yrs", "year", "years"), 31_557_600),
}
_TERM = rf"(\d+(?:\.\d+)?)\s*({'|'.join(sorted(SECONDS, key=len, reverse=True))})(?![a-z])"
_DURATION = re.compile(rf"(?:pt)?(?P<terms>(?:{_TERM}[\s,.]*(?:and )?)+)(?P<clock>\d\d?:\d\d:\d\d(?:\.\d+)?)?")


@dataclass(frozen=True)
class Shown:
    """A number taken apart, before its decimal mark is known."""

    digits: str
    power: int
    negative: bool
    currency: str
    suffix: str  # a multiplier such as K, or a unit
    word: str  # a unit after a multiplier
    bound: bool  # as in `<5` or `100+`
    upper: Shown | None = None  # the other end of a range

    @classmethod
    def of(cls, text: str) -> Shown | None:
        text = half_width(text)
        if shown := cls._single(text):
            return shown
        ends = _RANGE.fullmatch(text)
        if not ends or not (low := cls._single(ends[1])) or not (high := cls._single(ends[2])):
            return None
        low = replace(low, currency=low.currency or high.currency, word=low.word or high.word)
        high = replace(high, currency=low.currency)
        if not low.suffix and replace(low, suffix=high.suffix).value(".") < high.value("."):
            low = replace(low, suffix=high.suffix)  # 10-20K, and not 500-1K
        # Otherwise it is a date, a score or a code.
        rising = low.value(".") < high.value(".") or low.value(",") < high.value(",")
        zero_led = any(re.match(r"0\d", end.digits) for end in (low, high))
        return replace(low, upper=high) if rising and not zero_led and low.unit == high.unit else None

    @classmethod
    def _single(cls, text: str) -> Shown | None:
        if not (found := _SHOWN.fullmatch(text)):
            return None
        if bool(found["close"]) != bool(found["open"] or found["late_sign"] == "("):
            return None
        currency, suffix, word = found["before"] or found["last"] or "", found["after"] or "", found["word"] or ""
        if currency and suffix == "m":
            suffix = "M"  # of money, and so not metres
        masked = re.fullmatch("[xX]{2,}", suffix)  # a postcode such as 017xx
        if masked or (word and suffix not in MULTIPLIERS):
            return None
        shown = cls(
            digits=found["digits"],
            power=int((found["power"] or "e0")[1:]),
            negative=found["sign"] not in (None, "+") or bool(found["late_sign"] or found["minus"] or found["close"]),
            currency=currency,
            suffix=suffix,
            word=word,
            bound=bool(found["bound"] or found["more"] or found["plus"]),
        )
        return shown if shown.fits(".") or shown.fits(",") else None

    @property
    def unit(self) -> str:
        return self.currency + (self.word if self.suffix in MULTIPLIERS else self.suffix)

    @property
    def exact(self) -> bool:
        return not self.bound and self.upper is None

    def fits(self, mark: Mark) -> bool:
        return _DIGITS[mark].fullmatch(self.digits) is not None and (self.upper is None or self.upper.fits(mark))

    def value(self, mark: Mark, *, multiplied: bool = True) -> float:
        """Return the number, the value of a bound or the middle of a range."""
        whole, _, fraction = re.sub(rf"[^\d{mark}]", "", self.digits).partition(mark)
        shift = self.power - (2 if self.suffix == "%" else 0) + (MULTIPLIERS.get(self.suffix, 0) if multiplied else 0)
        value = float(f"{'-' if self.negative else ''}{whole or 0}.{fraction.replace(mark, '')}e{shift}")
        return value if self.upper is None else (value + self.upper.value(mark, multiplied=multiplied)) / 2


def duration_terms(text: str) -> list[tuple[float, int]]:
    """Return the terms of a duration such as `2h 10m`, each with its unit in seconds; none for other text."""
    if not (found := _DURATION.fullmatch(half_width(text).lower())):
        return []
    terms = [(float(count), SECONDS[unit]) for count, unit in re.findall(_TERM, found["terms"])]
    if found["clock"]:
        terms += zip(map(float, found["clock"].split(":")), (3_600, 60, 1))
    return terms
