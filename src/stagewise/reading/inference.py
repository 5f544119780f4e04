"""Deciding each column's type from the training file."""

from collections.abc import Mapping
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from stagewise.config.params import Read
from stagewise.core.errors import StagewiseError
from stagewise.reading.cells import GAP_WORDS, PANDAS_GAPS, Unreadable, as_text, is_text, trimmed
from stagewise.reading.columns import Columns, Text, located, per_column
from stagewise.reading.dates import Date, decide_date
from stagewise.reading.guessing import Guess, Nature, guess_nature
from stagewise.reading.numbers import Counts, Number, decide_number, only_mark, plain_numbers, without_gaps
from stagewise.reading.sources import Source
from stagewise.reading.spellings import Mark, Shown

SAMPLE_ROWS = 5_000


class TypeInference:
    def __init__(self, source: Source, table: pa.Table, read: Read) -> None:
        if not len(table):
            raise StagewiseError(f"{source.name} has a header and no rows. Add rows of data.")
        self._source, self._table, self._read = source, table, read
        self._gaps = (*GAP_WORDS, *read.gaps)

    def decide(self, natures: Mapping[str, Nature | None]) -> tuple[Columns, pa.Table]:
        """Type and parse the columns. One with no nature given is text unless all of it is plain numbers or dates."""

        def typed(name: str) -> tuple[Number | Date | Text, pa.ChunkedArray]:
            with located(self._source, name, self._table[name]):
                return self._type(name, natures[name] or self._certain(name))

        found = per_column(typed, natures)
        columns = Columns(
            types={name: kind for name, (kind, _) in found.items()},
            gaps=self._read.gaps,
            header=self._source.header.names,
            encoding=self._source.encoding,
        )
        return columns, pa.table({name: column for name, (_, column) in found.items()})

    def guess(self, name: str) -> Guess:
        """Return what most of a column holds, from evenly spaced rows."""
        column = self._table[name]
        if not is_text(column):
            if pa.types.is_temporal(column.type) and not pa.types.is_duration(column.type):
                return Guess("date")
            return Guess("text", 0) if pa.types.is_boolean(column.type) else Guess("number")
        return guess_nature(self._sample(name) or self._counts(column))

    def _certain(self, name: str) -> Nature:
        guess = self.guess(name)
        if guess.share < 1 or not guess.plain:
            return "text"
        if guess.nature == "number" and plain_numbers(self._table[name], self._read.gaps) is None:
            try:
                self._type(name, "number")
            except Unreadable:
                return "text"
        return guess.nature

    def _type(self, name: str, nature: Nature) -> tuple[Number | Date | Text, pa.ChunkedArray]:
        column, read = self._table[name], self._read
        kind: Number | Date | Text
        if nature == "number" and pa.types.is_duration(column.type):
            kind = Number(seconds=1)
        elif nature == "number":
            if not self._dots_may_group(name) and (numbers := plain_numbers(column, read.gaps)) is not None:
                mark = self._mark_of_file if is_text(column) and not _has_dot(column) else "."
                grouped = read.decimal is not None or self._source.separator == ","
                return Number(decimal=mark or ".", grouped=grouped), without_gaps(numbers, read.gaps)
            kind = decide_number(self._counts(column), given=read.decimal, of_file=self._mark_of_file)
        elif nature == "date":
            kind = decide_date(list(self._counts(column)), day_first=read.day_first)
        elif nature == "exact":
            kind = Text(exact=True)
        else:
            return self._text(name)
        return kind, kind.parse(column, read.gaps)

    def _text(self, name: str) -> tuple[Text, pa.ChunkedArray]:
        text = Text().parse(self._table[name], self._read.gaps)
        number = self._type(name, "number")[0] if self._certain(name) == "number" else None
        assert number is None or isinstance(number, Number)
        some = list(self._sample(name))
        padded = all(map(str.isdigit, some)) and len(set(map(len, some))) == 1 and any(each[0] == "0" for each in some)
        lost = _count_values(text.filter(pc.is_in(text, pa.array(PANDAS_GAPS))))
        if lost and text.null_count:
            lost[""] = text.null_count
        kind = Text(
            number=number,
            digits=len(some[0]) if padded else None,
            lost_in_pandas=sorted(lost, key=lambda word: -lost[word]),
        )
        return kind, text

    def _dots_may_group(self, name: str) -> bool:
        """Whether `1.234` may be a thousand and more."""
        if not is_text(self._table[name]) or self._read.decimal == ".":
            return False
        return self._read.decimal == "," or (self._mark_of_file == "," and only_mark(self._sample(name, 50)) != ".")

    @cached_property
    def _mark_of_file(self) -> Mark | None:
        if self._read.decimal:
            return self._read.decimal
        samples = (self._sample(name, 200) for name in self._table.column_names if is_text(self._table[name]))
        marks: set[Mark] = set()
        for texts in samples:
            may_add = "." not in marks or any("," in text or text.count(".") > 1 for text in texts)
            if may_add and all(map(Shown.of, texts)) and (mark := only_mark(texts)):
                marks.add(mark)
        if len(marks) == 1:
            return marks.pop()
        return "." if self._source.separator == "," else None

    def _sample(self, name: str, rows: int = SAMPLE_ROWS) -> Counts:
        column = self._table[name]
        if len(column) > rows:
            starts = range(0, len(column), len(column) // 10)
            column = pa.chunked_array([chunk for start in starts for chunk in column.slice(start, rows // 10).chunks])
        return self._counts(column)

    def _counts(self, column: pa.ChunkedArray) -> Counts:
        return _count_values(trimmed(column, self._gaps))


def _count_values(column: pa.ChunkedArray) -> dict[str, int]:
    values, counts = pc.value_counts(column.drop_null()).flatten()
    return dict(zip(values.to_pylist(), counts.to_pylist()))


def _has_dot(column: pa.ChunkedArray) -> bool:
    return any(pc.any(pc.match_substring(as_text(part), ".")).as_py() for part in (column[:1000], column))
