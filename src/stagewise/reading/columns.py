"""The type of each column, which is replayed on every file."""

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Annotated, Literal

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, Field

from stagewise.core.errors import StagewiseError
from stagewise.reading.cells import GAP_WORDS, Unreadable, as_text, trimmed
from stagewise.reading.dates import Date
from stagewise.reading.numbers import Number
from stagewise.reading.sources import Source


class Text(BaseModel, frozen=True):
    type: Literal["text"] = "text"
    exact: bool = False  # ids keep their spaces
    number: Number | None = None  # how to read it, if all of it is numbers
    digits: int | None = None  # the length of codes such as 02134, whose zeros are lost when they are stored as numbers
    # The values, commonest first, that pandas reads as gaps. An empty text stands for true gaps.
    lost_in_pandas: list[str] = []

    def parse(self, column: pa.ChunkedArray, gaps: Sequence[str]) -> pa.ChunkedArray:
        if self.exact:
            return pc.utf8_rtrim(as_text(column), "\0")
        text = trimmed(column, ("", *gaps))
        if self.digits and (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
            return pc.utf8_lpad(text, self.digits, "0")
        return text


ColumnType = Annotated[Number | Date | Text, Field(discriminator="type")]


class Columns(BaseModel, frozen=True):
    """The types of the columns that are read."""

    types: dict[str, ColumnType]
    gaps: list[str]
    header: list[str]  # every column of the training file
    encoding: str | None = None

    def parse(self, table: pa.Table, source: Source, *, first_row: int = 0) -> pa.Table:
        def parsed(name: str) -> pa.ChunkedArray:
            with located(source, name, table[name], first_row):
                return self.types[name].parse(table[name], self.gaps)

        typed = pa.table(per_column(parsed, table.column_names))
        self.count_unusable(table, typed, source)
        return typed

    def count_unusable(self, raw: pa.Table, typed: pa.Table, source: Source) -> None:
        """Tell the source which cells became gaps although they spell none, as `null bhp` and 1.8e308 do."""
        for name, column in zip(typed.column_names, typed.columns):
            if column.null_count > raw[name].null_count and not isinstance(self.types[name], Text):
                lost = trimmed(raw[name].filter(column.is_null()), (*GAP_WORDS, *self.gaps)).drop_null()
                if len(lost):
                    count, example = source.unusable.get(name, (0, lost[0].as_py()))
                    source.unusable[name] = count + len(lost), example


def per_column[Result](work: Callable[[str], Result], names: Collection[str]) -> dict[str, Result]:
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
            f"{source.name}, {source.locate(row)}, column {name!r}: {error.value[:80]!r} {error.why}"
        ) from None
    except pa.ArrowNotImplementedError:
        raise StagewiseError(
            f"{source.name}, column {name!r}: values of type {column.type} cannot be used. Remove the column."
        ) from None
