"""Deciding each column's type from the training file, and replaying it on every file."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from typing import Annotated, Literal, TypeVar

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, Field

from stagewise.errors import StagewiseError
from stagewise.params import Read
from stagewise.reading.cells import GAP_WORDS, Ambiguous, Unreadable, as_text, is_text, trimmed
from stagewise.reading.dates import Date, decide_date, share_of_dates
from stagewise.reading.numbers import (
    Mark,
    Number,
    Shown,
    decide_number,
    only_mark,
    plain_numbers,
    without_gaps,
)
from stagewise.reading.sources import Source

Nature = Literal["number", "date", "text", "exact"]

Result = TypeVar("Result")

SAMPLE_ROWS = 5_000
MOSTLY = 0.97  # a column is numbers or dates with slips, not text, when this share of it is


class Text(BaseModel, frozen=True):
    type: Literal["text"] = "text"
    exact: bool = False  # ids keep their spaces
    number: Number | None = None  # how to read it, if all of it is numbers

    def parse(self, column: pa.ChunkedArray, gaps: Sequence[str]) -> pa.ChunkedArray:
        return as_text(column) if self.exact else trimmed(column, ("", *gaps))


ColumnType = Annotated[Number | Date | Text, Field(discriminator="type")]


class Columns(BaseModel, frozen=True):
    """The types of the columns that are read."""

    types: dict[str, ColumnType]
    gaps: list[str]
    header: list[str]  # every column of the training file

    def parse(self, table: pa.Table, source: Source, *, first_row: int = 0) -> pa.Table:
        def parsed(name: str) -> pa.ChunkedArray:
            with located(source, name, table[name], first_row):
                return self.types[name].parse(table[name], self.gaps)

        return pa.table(_per_column(parsed, table.column_names))


def _per_column(work: Callable[[str], Result], names: Collection[str]) -> dict[str, Result]:
    """Work on as many columns at once as Arrow may use threads."""
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return dict(zip(names, pool.map(work, names)))


@contextmanager
def located(source: Source, name: str, column: pa.ChunkedArray, first_row: int = 0) -> Iterator[None]:
    """Turn an unreadable cell into an error that says where it is."""
    try:
        yield
    except Unreadable as error:
        row = first_row + pc.index(trimmed(column, ()), error.value).as_py()
        raise StagewiseError(
            f"{source.name}, {source.place(row)}, column {name!r}: {error.value[:80]!r} {error.why}"
        ) from None
    except pa.ArrowNotImplementedError:
        raise StagewiseError(
            f"{source.name}, column {name!r}: values of type {column.type} cannot be used. Remove the column."
        ) from None


class Typist:
    """Decides the types of a training table's columns."""

    def __init__(self, source: Source, table: pa.Table, read: Read) -> None:
        if not len(table):
            raise StagewiseError(f"{source.name} has a header and no rows. Add rows of data.")
        self._source, self._table, self._read = source, table, read
        self._gaps = (*GAP_WORDS, *read.gaps)

    def decide(self, natures: Mapping[str, Nature | None]) -> tuple[Columns, pa.Table]:
        """Type and parse the columns. One with no nature given has it guessed."""

        def typed(name: str) -> tuple[Number | Date | Text, pa.ChunkedArray]:
            with located(self._source, name, self._table[name]):
                return self._type(name, natures[name] or self.guess(name))

        found = _per_column(typed, natures)
        types = {name: kind for name, (kind, _) in found.items()}
        columns = Columns(types=types, gaps=self._read.gaps, header=self._source.header.names)
        return columns, pa.table({name: column for name, (_, column) in found.items()})

    def guess(self, name: str, *, mostly: float = 1.0) -> Nature:
        """Return what a column holds. With `mostly` below 1, a few slips do not make it text."""
        column = self._table[name]
        if not is_text(column):
            if pa.types.is_temporal(column.type):
                return "date"
            return "text" if pa.types.is_boolean(column.type) else "number"
        texts = self._sample(name) or self._distinct(column)[:SAMPLE_ROWS]
        if not texts or any(re.fullmatch(r"0\d+|\d{16,}", text) for text in texts):
            return "text"  # codes, which a number would not keep whole
        needed = 1.0 if len(texts) < 20 else mostly
        shown = [number for number in map(Shown.of, texts) if number]
        units = {number.unit for number in shown if number.unit}
        dated = any(re.search(r"\d\D+\d|[a-z]\W\d", text, re.IGNORECASE) for text in texts[:20])
        nature: Nature
        if len(shown) >= needed * len(texts) and (
            len(units) < 2 or sum(not s.unit for s in shown) >= needed * len(texts)
        ):
            nature = "number"
        elif dated and share_of_dates(texts[:300]) >= needed:
            nature = "date"
        else:
            return "text"
        if needed == 1 and nature == "number" and plain_numbers(column, self._read.gaps) is None:
            try:
                self._type(name, nature)
            except Unreadable as error:
                return nature if mostly < 1 and isinstance(error, Ambiguous) else "text"
        return nature

    def _type(self, name: str, nature: Nature) -> tuple[Number | Date | Text, pa.ChunkedArray]:
        column, read = self._table[name], self._read
        kind: Number | Date | Text
        if nature == "number":
            if not self._dots_may_group(name) and (numbers := plain_numbers(column, read.gaps)) is not None:
                mark = self._mark_of_file if is_text(column) and not _has_dot(column) else "."
                grouped = read.decimal is not None or self._source.separator == ","
                return Number(decimal=mark or ".", grouped=grouped), without_gaps(numbers, read.gaps)
            kind = decide_number(self._distinct(column), given=read.decimal, of_file=self._mark_of_file)
        elif nature == "date":
            kind = decide_date(self._distinct(column), day_first=read.day_first)
        elif nature == "text" and self.guess(name) == "number":
            number, _ = self._type(name, "number")
            assert isinstance(number, Number)
            kind = Text(number=number)
        else:
            kind = Text(exact=nature == "exact")
        return kind, kind.parse(column, read.gaps)

    def _dots_may_group(self, name: str) -> bool:
        """Whether `1.234` may be a thousand and more."""
        if not is_text(self._table[name]) or self._read.decimal == ".":
            return False
        return self._read.decimal == "," or (only_mark(self._sample(name, 50)) != "." and self._mark_of_file == ",")

    @cached_property
    def _mark_of_file(self) -> Mark | None:
        if self._read.decimal:
            return self._read.decimal
        samples = (self._sample(name, 200) for name in self._table.column_names if is_text(self._table[name]))
        marks = {only_mark(texts) for texts in samples if all(map(Shown.of, texts))} - {None}
        if len(marks) == 1:
            return marks.pop()
        return "." if self._source.separator == "," else None

    def _sample(self, name: str, rows: int = SAMPLE_ROWS) -> list[str]:
        column = self._table[name]
        return self._distinct(column[:rows])

    def _distinct(self, column: pa.ChunkedArray) -> list[str]:
        return trimmed(column, self._gaps).unique().drop_null().to_pylist()


def _has_dot(column: pa.ChunkedArray) -> bool:
    return any(pc.any(pc.match_substring(as_text(part), ".")).as_py() for part in (column[:1000], column))
