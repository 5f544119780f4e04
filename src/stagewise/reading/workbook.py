"""A sheet of an Excel or OpenDocument workbook."""

import datetime
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from stagewise.config.params import Read
from stagewise.core import limits
from stagewise.core.errors import StagewiseError, listed, suggest
from stagewise.reading.cells import is_blank
from stagewise.reading.footer import LAST_ROWS, count_footer
from stagewise.reading.header import FIRST_ROWS, find_header
from stagewise.reading.sources import InMemory


class Workbook(InMemory):
    def __init__(self, path: Path, read: Read, expected: Sequence[str]) -> None:
        cells = _sheet(path, read.sheet)
        first, last = (
            [[_text(cell) for cell in row] for row in rows]
            for rows in (cells[: FIRST_ROWS + (read.header_row or 0)], cells[-LAST_ROWS:])
        )
        header = find_header(first, str(path), read.header_row, expected)
        under = count_footer(last, len(header.names))
        self._rows = [i for i in range(header.last_row + 1, len(cells) - under) if not is_blank(map(str, cells[i]))]
        columns = {name: column_of([cells[i][j] for i in self._rows]) for j, name in enumerate(header.names)}
        super().__init__(str(path), pa.table(columns))
        self.header = header
        self.footer = [row for row in last[len(last) - under :] if not is_blank(row)]

    def locate(self, row: int) -> str:
        return f"row {self._rows[row] + 1}"


def _sheet(path: Path, name: str | None) -> list[list[Any]]:
    from python_calamine import CalamineError, CalamineWorkbook

    if path.stat().st_size > limits.WORKBOOK_BYTES:
        raise StagewiseError(f"{path} is over the {limits.WORKBOOK_BYTES // 10**6} MB limit of a workbook. Use CSV.")
    try:
        book = CalamineWorkbook.from_path(path)
        if name is not None and name not in book.sheet_names:
            raise StagewiseError(f"{path} has no sheet {name!r}. {suggest(name, book.sheet_names)}")
        sheets = [
            book.get_sheet_by_name(each, load_merged_cells=False) for each in ([name] if name else book.sheet_names)
        ]
    except CalamineError as error:
        raise StagewiseError(f"{path} cannot be read as a workbook ({error}). Save it again, or as CSV.") from None
    tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1] or sheets[:1]
    if len(tables) > 1:
        raise StagewiseError(
            f"{path} has tables on several sheets: {listed(sheet.name for sheet in tables)}. "
            "Name one with read.sheet in params.yaml, or --sheet for init."
        )
    return tables[0].to_python(skip_empty_area=False)


def column_of(cells: Sequence[Any]) -> pa.Array:
    """Return Python values as numbers if they all are, and otherwise as text."""
    if all(cell == "" or type(cell) is float for cell in cells):
        return pa.array([None if cell == "" else cell for cell in cells], pa.float64())
    return pa.array([_text(cell) for cell in cells], pa.string())


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return cell.isoformat(" ") if isinstance(cell, datetime.datetime) else str(cell)
