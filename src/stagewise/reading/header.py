"""Finding the header among a file's first rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from stagewise.core import limits
from stagewise.core.errors import StagewiseError
from stagewise.reading.cells import PADDING

Rows = Sequence[Sequence[str]]

FIRST_ROWS = 100
MOST_HEADER_ROWS = 3
NO_HEADER = "Its first row holds data, so it seems to have no header row. Add a line of column names."


@dataclass(frozen=True)
class Header:
    row: int  # counted from 0
    names: list[str]
    unnamed: list[str]  # the names given to columns that have none
    doubtful: bool = False  # it may be a row of data
    underlined: bool = False  # by a row of dashes, as database clients write

    @property
    def last_row(self) -> int:
        return self.row + self.underlined


def match_name(name: str, columns: Sequence[str]) -> str:
    """Return the column that a name stands for: itself, or the only one that differs from it in letter case."""
    if name in columns:
        return name
    fitting = [column for column in columns if column.casefold() == name.casefold()]
    return fitting[0] if len(fitting) == 1 else name


def absent(names: Iterable[str], among: Iterable[str]) -> list[str]:
    """Return the names that are not among the others, in order."""
    known = set(among)
    return [name for name in names if name not in known]


def find_header(rows: Rows, file: str, header_row: int | None = None, expected: Sequence[str] = ()) -> Header:
    rows = [[cell.strip(PADDING) for cell in row] for row in rows]
    filled = [sum(map(bool, row)) for row in rows]
    if any(row and row[0].lower().startswith("@relation") for row in rows):
        raise StagewiseError(f"{file} is in ARFF format, which Stagewise does not read. Save it as CSV or parquet.")
    if not any(filled):
        raise StagewiseError(f"{file} is empty. It needs a header row and rows of data.")
    width = Counter(len(row) for row, cells in zip(rows[::-1], filled[::-1]) if cells).most_common(1)[0][0]
    if header_row is None:
        usual = max(cells for row, cells in zip(rows, filled) if len(row) == width)
        # A title has fewer cells than the table, or leaves most of them blank.
        at = next(i for i, row in enumerate(rows) if filled[i] > usual / 2 and len(row) >= min(usual, width))
        at = _row_with_names(rows, at, expected)
    elif (at := header_row - 1) >= len(rows):
        raise StagewiseError(f"{file} has no row {header_row}. Correct read.header_row in params.yaml.")

    cells = [" ".join(cell.split()) for cell in rows[at]]
    while len(cells) > width and not cells[-1]:
        cells.pop()
    if len(cells) == width - 1 and not any(row[-1] for row in rows[at + 1 :] if len(row) == width):
        cells.append("")
    like_data = [_like_data(cell, column, rows[at + 1 :]) for column, cell in enumerate(cells) if cell]
    numbered = cells == [str(number) for number in range(len(cells))]
    if header_row is None and len(rows) > at + 1 and all(like_data) and not numbered:
        raise StagewiseError(f"{file}: {NO_HEADER}")
    header = name_columns(cells, file, row=at, doubtful=sum(like_data) > 0.4 * len(like_data))
    return replace(header, underlined=len(rows) > at + 2 and _is_underline(rows[at + 1], rows[at + 2 :]))


def _is_underline(row: Sequence[str], below: Rows) -> bool:
    filled = {column: cell for column, cell in enumerate(row) if cell}
    if len(filled) < 2 or any(cell.strip("-–—=") for cell in filled.values()):
        return False
    return not all(_like_data(cell, column, below) for column, cell in filled.items())  # "-" may be a level


def _row_with_names(rows: Rows, first: int, expected: Sequence[str]) -> int:
    """Return, of several header rows, the one that holds most of the expected names."""
    wanted = {name.casefold() for name in expected}
    found = {first: sum(cell.casefold() in wanted for cell in rows[first])}
    for at, row in enumerate(rows[first + 1 : first + MOST_HEADER_ROWS], first + 1):
        if not any(_like_data(cell, column, rows[at + 1 :]) for column, cell in enumerate(row) if cell):
            found[at] = sum(cell.casefold() in wanted for cell in row)
    return max(found, key=found.__getitem__)


def name_columns(cells: Sequence[str], file: str, *, row: int = 0, doubtful: bool = False) -> Header:
    if len(cells) > limits.COLUMNS:
        raise StagewiseError(f"{file} has {len(cells):,} columns, and the limit is {limits.COLUMNS:,}. Keep fewer.")
    names = [cell or f"column {number}" for number, cell in enumerate(cells, 1)]
    for name, count in Counter(names).items():
        if count > 1:
            remedy = NO_HEADER if doubtful else "Rename or remove all but one."
            raise StagewiseError(f"{file} has {count} columns named {name!r}. {remedy}")
    return Header(row, names, [name for name, cell in zip(names, cells) if not cell], doubtful)


def _like_data(cell: str, column: int, below: Rows) -> bool:
    if re.fullmatch(r"[-+]?\d[\d.,/:-]*", cell):
        return True
    return any(column < len(row) and row[column] == cell for row in below)
