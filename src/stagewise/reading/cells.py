"""What every column type shares: cells as trimmed text, gaps, and values that cannot be read."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stagewise.core.prediction import Array

# In a column of numbers or dates. In a category these are values like any other.
GAP_WORDS = (
    *("", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "missing", "unknown", "<na>", "\\n"),
    *("?", "-", "--", "–", "—", ".", "#n/a", "#div/0!", "#value!", "#num!", "#null!", "#ref!"),
    *("inf", "-inf", "+inf", "infinity", "-infinity"),
)
# What `pd.read_csv` turns into a gap, even in a category.
PANDAS_GAPS = (
    *("NA", "N/A", "n/a", "None", "NULL", "null", "NaN", "nan", "-NaN", "-nan", "<NA>"),
    *("#N/A", "#NA", "#N/A N/A", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"),
)
# Every kind of space, the NULs of fixed-width exports, and the mark that ended a DOS file.
PADDING = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\0\x1a"
_HALF_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {0x3000: 0x20}


class Unreadable(Exception):
    """A cell that its column's type cannot take. The reader adds the file, line and column."""

    def __init__(self, value: str, why: str) -> None:
        self.value, self.why = value, why


class Ambiguous(Unreadable):
    """A number that can be read two ways."""


def is_blank(row: Iterable[str]) -> bool:
    return not any(cell.strip(PADDING) for cell in row)


def half_width(text: str) -> str:
    """Return full-width digits, letters and marks as the usual ones."""
    return text if text.isascii() else text.translate(_HALF_WIDTH)


def is_text(column: pa.ChunkedArray) -> bool:
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    return pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_null(kind)


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_floating(column.type):
        whole = pc.and_(pc.equal(column, pc.floor(column)), pc.less(pc.abs(column), 2.0**62))
        digits = pc.if_else(whole, column, 0).cast(pa.int64(), safe=False).cast(pa.string())
        return pc.if_else(pc.is_nan(column), None, pc.if_else(whole, digits, column.cast(pa.string())))
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, "True", "False")
    return column if pa.types.is_large_string(column.type) else column.cast(pa.string())


def trimmed(column: pa.ChunkedArray, gaps: Iterable[str]) -> pa.ChunkedArray:
    """Return the cells without their padding, and null where they spell a gap in any case."""
    text = pc.utf8_trim(as_text(column), PADDING)
    words = [gap.lower() for gap in gaps]
    is_gap = pc.is_in(pc.utf8_lower(text) if any(words) else text, pa.array(words, pa.string()))
    return pc.if_else(is_gap, None, text) if pc.any(is_gap).as_py() else text


def distinct(column: pa.ChunkedArray) -> tuple[list[str], Array]:
    """Return the different texts in order of appearance, and each row's index among them (-1 for null)."""
    encoded = pc.dictionary_encode(column).combine_chunks()
    return encoded.dictionary.to_pylist(), encoded.indices.fill_null(-1).to_numpy()


def per_row(values: Iterable[float], indices: Array) -> Array:
    """Return a value per row from a value per distinct text."""
    return np.array([*values, np.nan])[indices]
