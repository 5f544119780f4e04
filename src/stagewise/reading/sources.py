"""What every table shares, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import pyarrow as pa

from stagewise.core.errors import StagewiseError, listed, suggest
from stagewise.reading.header import NO_HEADER, Header, Rows, absent, match_name, name_columns

LONG_TEXT_BYTES = 2**29  # past this a column gets 64-bit offsets, since Arrow's usual text ends at 2 GB
BATCH_ROWS = 65_536


class Source(ABC):
    """A table with a header. Its cells are text, unless the format stores types."""

    name: str
    header: Header
    separator: str | None = None
    encoding: str | None = None
    footer: Rows = ()  # totals and notes under the table, which are left out
    index: Sequence[str] = ()  # the columns that pandas stored its index in

    @cached_property
    def unusable(self) -> dict[str, tuple[int, str]]:
        """By column, how many cells were read as gaps although they spell none, and the first of them."""
        return {}

    def notes(self) -> Iterator[str]:
        """Yield what was left out or lost in reading so far."""
        if self.header.underlined:
            yield f"Left out the line of dashes under the header in {self.name}."
        for row in self.footer:
            yield f"Left out a line under the table in {self.name}: {' '.join(filter(None, row))[:80]!r}."
        for name, (count, example) in self.unusable.items():
            cells = "1 cell" if count == 1 else f"{count:,} cells"
            yield f"Read as gaps: {cells} of {name} in {self.name}, such as {example[:40]!r}."

    @abstractmethod
    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        """Yield these columns, a bounded number of rows at a time."""

    def read(self, columns: Sequence[str]) -> pa.Table:
        table = self._read(columns)
        for index, (name, column) in enumerate(zip(table.column_names, table.columns)):
            if pa.types.is_string(column.type) and column.nbytes > LONG_TEXT_BYTES:
                table = table.set_column(index, name, column.cast(pa.large_string()))
        return table

    def _read(self, columns: Sequence[str]) -> pa.Table:
        batches = list(self.batches(columns))
        return pa.concat_tables(batches) if batches else pa.table({})

    def _plain(self, table: pa.Table) -> pa.Table:
        """Return a table whose text is stored in the plain way, and not as bytes, views or a dictionary."""
        columns = {}
        for name, column in zip(table.column_names, table.columns):
            if pa.types.is_dictionary(column.type):
                column = column.cast(column.type.value_type)
            if "binary" in str(column.type).partition("<")[0] or pa.types.is_string_view(column.type):
                try:
                    column = column.cast(pa.large_string())
                except pa.ArrowInvalid:
                    raise StagewiseError(f"{self.name}, column {name!r}: its bytes are not text. Remove it.") from None
            columns[name] = column
        return pa.table(columns)

    def locate(self, row: int) -> str:
        """Return where a user finds a row of data, counted from 0."""
        return f"row {row + 1}"

    def locate_all(self, rows: Sequence[int]) -> list[str]:
        return [self.locate(row) for row in rows]

    def require(self, columns: Sequence[str], why: str) -> None:
        if missing := absent(columns, self.header.names):
            others = absent(self.header.names, columns)
            hint = NO_HEADER if self.header.doubtful else suggest(missing[0], others) if others else "Add it."
            raise StagewiseError(f"{self.name} has no column {listed(map(repr, missing))}, {why}. {hint}")


class Subset(Source):
    """Some rows of another source, which are still named by their indices in it."""

    def __init__(self, whole: Source, rows: Sequence[int]) -> None:
        self.name, self.header, self.separator = whole.name, whole.header, whole.separator
        self.encoding, self._whole, self._rows = whole.encoding, whole, rows

    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        yield self._whole.read(columns).take(self._rows)

    def locate(self, row: int) -> str:
        return self._whole.locate(self._rows[row])


class Renamed(Source):
    """A later file under the training file's names, where only their letter case differs."""

    def __init__(self, source: Source, known: Sequence[str]) -> None:
        self.name, self.footer, self._source = source.name, source.footer, source
        others = absent(source.header.names, known)
        ours = {match_name(name, others): name for name in absent(known, source.header.names)}
        self._theirs = {ours.get(name, name): name for name in source.header.names}
        self.header = replace(source.header, names=list(self._theirs))

    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        for batch in self._source.batches([self._theirs[name] for name in columns]):
            yield batch.rename_columns(list(columns))

    def locate(self, row: int) -> str:
        return self._source.locate(row)


class InMemory(Source):
    def __init__(self, name: str, table: pa.Table) -> None:
        self.name, self._table = name, table
        self.header = name_columns(table.column_names, name)

    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        for start in range(0, len(self._table), BATCH_ROWS):
            yield self._plain(self._table.select(columns).slice(start, BATCH_ROWS))
