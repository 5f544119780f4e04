"""The levels of a category, and the classes of a target."""

import math
import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from stagewise.prediction import Array
from stagewise.reading.cells import as_text, distinct, spread

_NUMBER = re.compile(r"(-?(?:0|[1-9]\d*))(?:[.,](\d*?)0*)?")


def level_key(text: str) -> str:
    """Return what two spellings of one level share: `3` and `3.0`, `TRUE` and `True`, or text that looks alike."""
    if text.lower() in ("true", "false"):
        return text.lower()
    if found := _NUMBER.fullmatch(text):
        return f"{found[1]}.{found[2]}" if found[2] else found[1]
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def find_levels(column: pa.ChunkedArray) -> list[str]:
    """Return the levels as first spelled, numbers in numeric order ahead of text."""
    spellings: dict[str, str] = {}
    for text in as_text(column).unique().drop_null().to_pylist():
        spellings.setdefault(level_key(text), text)
    order = sorted(spellings, key=lambda key: (float(key) if is_number(key) else math.inf, key))
    return [spellings[key] for key in order]


class LevelIndex:
    def __init__(self, levels: Sequence[str]) -> None:
        self._places = {level_key(level): place for place, level in enumerate(levels)}

    def codes(self, column: pa.ChunkedArray) -> Array:
        """Return each row's place among the levels: NaN for a gap, and one past the last for a new level."""
        if not len(column):
            return np.empty(0)
        texts, places = distinct(column if pa.types.is_dictionary(column.type) else as_text(column))
        return spread((self._places.get(level_key(text), len(self._places)) for text in texts), places)
