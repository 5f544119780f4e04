"""Totals and notes under a table."""

import re
from collections.abc import Sequence

from stagewise.reading.cells import is_blank
from stagewise.reading.header import Rows

LAST_ROWS = 100
_TOTAL = re.compile(r"(?:(?:grand|sub)[ -]?)?(?:totals?|sum|summe|gesamt|合计|总计|合計)\s*:?", re.IGNORECASE)
_NOTE = re.compile(r"(?:totals?|sources?|notes?)\b.*:.*", re.IGNORECASE)


def count_footer(rows: Rows, width: int) -> int:
    """Return how many of these last rows of a file lie under its table, blank ones included."""
    end = len(rows)
    while end > 1 and (is_blank(rows[end - 1]) or _is_footer(rows[end - 1], rows[: end - 1], width)):
        end -= 1
    return len(rows) - end


def _is_footer(row: Sequence[str], above: Rows, width: int) -> bool:
    filled = [(column, cell.strip()) for column, cell in enumerate(row) if not is_blank([cell])]
    column, label = filled[0]
    if any(len(other) > column and other[column].strip() == label for other in above):
        return False  # a level of that column
    if _TOTAL.fullmatch(label):
        return True
    if len(filled) > 1 or width == 1 or not re.search(r"[^\W\d]{3}", label):
        return False
    return bool(_NOTE.fullmatch(label)) or (len(row) == 1 and " " in label) or is_blank(above[-1])
