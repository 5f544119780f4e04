"""Tables to read from: parquet files, workbooks and data frames, and what all sources share."""

import datetime
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from stagewise import limits
from stagewise.errors import StagewiseError, listed, suggest
from stagewise.params import Read
from stagewise.reading.header import NO_HEADER, Header, find_header, name_columns

BATCH_ROWS = 65_536


class Source(ABC):
    """A table with a header. Its cells are text, unless the format stores types."""

    name: str
    header: Header
    separator: str | None = None

    @abstractmethod
    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        """Yield these columns, a bounded number of rows at a time."""

    def read(self, columns: Sequence[str]) -> pa.Table:
        batches = list(self.batches(columns))
        return pa.concat_tables(batches) if batches else pa.table({})

    def place(self, row: int) -> str:
        """Return where a user finds a row of data, counted from 0."""
        return f"row {row + 1}"

    def places(self, rows: Sequence[int]) -> list[str]:
        return [self.place(row) for row in rows]

    def require(self, columns: Sequence[str], why: str) -> None:
        if missing := [column for column in columns if column not in self.header.names]:
            others = [name for name in self.header.names if name not in columns]
            hint = NO_HEADER if self.header.doubtful else suggest(missing[0], others) if others else "Add it."
            raise StagewiseError(f"{self.name} has no column {listed(map(repr, missing))}, {why}. {hint}")


class Subset(Source):
    """Some rows of another source, which are still named by their places in it."""

    def __init__(self, whole: Source, rows: Sequence[int]) -> None:
        self.name, self.header, self.separator = whole.name, whole.header, whole.separator
        self._whole, self._rows = whole, rows

    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        yield self._whole.read(columns).take(self._rows)

    def place(self, row: int) -> str:
        return self._whole.place(self._rows[row])


class Parquet(Source):
    def __init__(self, path: Path) -> None:
        self.name = str(path)
        try:
            self._file = pq.ParquetFile(path)
        except pa.ArrowInvalid:
            raise StagewiseError(f"{path} is not a whole parquet file. Export it again.") from None
        self.header = name_columns(self._file.schema_arrow.names, self.name)

    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        for batch in self._file.iter_batches(BATCH_ROWS, columns=columns):
            yield pa.table(batch)


class InMemory(Source):
    def __init__(self, name: str, table: pa.Table) -> None:
        self.name, self._table = name, table
        self.header = name_columns(table.column_names, name)

    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        for start in range(0, len(self._table), BATCH_ROWS):
            yield self._table.select(columns).slice(start, BATCH_ROWS)


class Workbook(InMemory):
    def __init__(self, path: Path, read: Read) -> None:
        cells = _sheet(path, read.sheet)
        texts = [[_text(cell) for cell in row] for row in cells[: 100 + (read.header_row or 0)]]
        header = find_header(texts, str(path), read.header_row)
        self._rows = [i for i in range(header.row + 1, len(cells)) if any(cell != "" for cell in cells[i])]
        columns = {name: column_of([cells[i][j] for i in self._rows]) for j, name in enumerate(header.names)}
        super().__init__(str(path), pa.table(columns))
        self.header = header

    def place(self, row: int) -> str:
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
