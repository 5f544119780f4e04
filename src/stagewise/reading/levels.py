"""The levels of a category, and the classes of a target."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from stagewise.core.prediction import Array
from stagewise.reading.cells import as_text, distinct, half_width, per_row

_NUMBER = re.compile(r"(-?(?:0|[1-9]\d*))(?:[.,](\d*?)0*)?")
LONGEST_CODE = 5


def level_key(text: str) -> str:
    """Return what two spellings of one level share: `3` and `3.0`, `TRUE` and `True`, or text that looks alike."""
    if text.lower() in ("true", "false"):
        return text.lower()
    if found := _NUMBER.fullmatch(text):
        return f"{found[1]}.{found[2]}" if found[2] else found[1]
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")


def _loose_key(text: str) -> str:
    """Return the level's key whatever its letter case and the width of its characters."""
    return level_key(half_width(text)).casefold()


def _is_code(text: str) -> bool:
    """Whether its letter case may be all that tells it from another level, as in `mW`, `Aa` or `x7Q`."""
    if text.lower() == text.upper() or text.lower() in ("no", "ok") or len(text) > LONGEST_CODE:
        return False
    return len(text) < 3 or any(map(str.isdigit, text)) or text not in (text.lower(), text.upper(), text.title())


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def find_levels(column: pa.ChunkedArray) -> list[str]:
    """Return the levels as first spelled, numbers in numeric order ahead of text."""
    texts = as_text(column).unique().drop_null().to_pylist()
    codes = {_loose_key(text) for text in texts if _is_code(text)}
    spellings: dict[str, str] = {}
    for text in texts:
        spellings.setdefault(level_key(text) if _loose_key(text) in codes else _loose_key(text), text)
    return sorted(spellings.values(), key=_order)


def _order(level: str) -> tuple[float, str]:
    key = level_key(level)
    return float(key) if is_number(key) else math.inf, key


class LevelIndex:
    def __init__(self, levels: Sequence[str]) -> None:
        self._count = len(levels)
        self._indices = {level_key(level): index for index, level in enumerate(levels)}
        loose = {index: _loose_key(level) for index, level in enumerate(levels) if not _is_code(level)}
        sharing = Counter(loose.values())
        self._loose = {key: index for index, key in loose.items() if sharing[key] == 1}

    def find(self, text: str) -> int | None:
        """Return the index of the level that a text spells."""
        index = self._indices.get(level_key(text))
        return self._loose.get(_loose_key(text)) if index is None else index

    def codes(self, column: pa.ChunkedArray) -> Array:
        """Return each row's index among the levels: NaN for a gap, and one past the last for a new level."""
        if not len(column):
            return np.empty(0)
        texts, indices = distinct(column if pa.types.is_dictionary(column.type) else as_text(column))
        return per_row((self._count if index is None else index for index in map(self.find, texts)), indices)
