"""What a column of text holds, by the share of its rows."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np

from stagewise.reading.dates import are_dates
from stagewise.reading.numbers import Counts, decide_unit, duration_unit, is_gap_with_unit, with_millions
from stagewise.reading.spellings import MULTIPLIERS, SECONDS, Shown, duration_terms

Nature = Literal["number", "date", "text", "exact"]

MOSTLY = 0.97  # a column is numbers or dates with slips, not text, when this share of its rows is
FEW_VALUES = 20
MOST_RANGES = 50  # more, with no spaces and no plain number among them, are codes such as 555-1234
MOST_DATES = 300  # the different texts that are tried as dates
_CODE = re.compile(r"0\d+|\d{16,}")
_PLAIN = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][-+]\d\d?)?", re.ASCII)


@dataclass(frozen=True)
class Guess:
    nature: Nature
    share: float = 1.0  # of the rows, which are numbers or dates
    odd: str | None = None  # the commonest text that is not
    plain: bool = True  # without bounds, ranges, durations, multipliers or a second unit


def guess_nature(counts: Counts) -> Guess:
    if not counts or any(map(_CODE.fullmatch, counts)):
        return Guess("text", 0)  # codes, which a number would not keep whole
    if all(map(_PLAIN.fullmatch, counts)):
        return Guess("number")
    texts = list(counts)[:MOST_DATES]
    if any(re.search(r"\d\D+\d|[a-z]\W\d", text, re.IGNORECASE) for text in texts[:20]):
        dated = dict(zip(texts, are_dates(texts)))
        if np.average(list(dated.values()), weights=[counts[text] for text in texts]) >= MOSTLY:
            return Guess("date", *_share({text: counts[text] for text in texts}, {t for t in texts if dated[t]}))
    return _guess_numbers(with_millions(counts))


def _guess_numbers(counts: Counts) -> Guess:
    shown = {text: number for text in counts if (number := Shown.of(text))}
    if timed := duration_unit(counts):
        fitting = {text for text in counts if duration_terms(text)}
        fitting |= {text for text, number in shown.items() if number.unit.lower() in ("", *SECONDS)}
    else:
        unit, strays = decide_unit(counts)
        units = {each.lower() for each in ("", unit, *strays)}
        fitting = {text for text, number in shown.items() if number.unit.lower() in units}
        fitting |= {text for text in counts if is_gap_with_unit(text, unit)}
    share, odd = _share(counts, fitting)
    # Among a few numbers, a word that recurs is one more level and no slip.
    level = odd is not None and len(counts) <= 2 * FEW_VALUES and counts[odd] > 2
    worded = any(text[-1].isalpha() or not number.exact for text, number in shown.items() if text in fitting)
    if len(counts) <= FEW_VALUES and worded and len(fitting) < len(counts) and (share < MOSTLY or len(fitting) < 3):
        return Guess("text", 0)  # levels such as 1Story and Split
    if share < MOSTLY or level:
        return Guess("text", share, odd)
    if _are_labels(shown):
        return Guess("text", 0)
    plain = (
        not timed
        and fitting <= shown.keys()
        and all(number.exact for number in shown.values())
        and len({number.currency + number.suffix for number in shown.values()} - {""}) < 2
        and not any(number.suffix in MULTIPLIERS and number.suffix != unit for number in shown.values())
    )
    return Guess("number", share, odd, plain)


def _share(counts: Counts, fitting: Collection[str]) -> tuple[float, str | None]:
    odd = max((text for text in counts if text not in fitting), key=counts.__getitem__, default=None)
    return sum(counts[text] for text in fitting) / sum(counts.values()), odd


def _are_labels(shown: dict[str, Shown]) -> bool:
    """Whether numbers would lose what the texts say: `<=50K` is not `>50K`, and `555-1234` is no range."""
    if all(number.exact for number in shown.values()):
        return False
    if len(shown) <= FEW_VALUES:
        return len({(number.value("."), number.unit) for number in shown.values()}) < len(shown)
    return len(shown) > MOST_RANGES and all(number.upper and " " not in text for text, number in shown.items())
