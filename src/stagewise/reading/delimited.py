"""CSV and TSV files, as people save them."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from compression import zstd
from contextlib import contextmanager
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

import clevercsv
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from stagewise.config.params import Read
from stagewise.core.errors import StagewiseError, listed
from stagewise.reading import encoding
from stagewise.reading.cells import PADDING, is_blank
from stagewise.reading.footer import LAST_ROWS, count_footer
from stagewise.reading.header import FIRST_ROWS, find_header
from stagewise.reading.quoting import FIRST_LINES, uses_quoting
from stagewise.reading.sources import Source

BLOCK_BYTES = 4 * 2**20
EDGE = 2**16  # how much of a file's start and end is looked at closely


def _only_member(path: Path) -> IO[bytes]:
    archive = zipfile.ZipFile(path)
    files = (PurePosixPath(member.filename) for member in archive.infolist() if not member.is_dir())
    names = [str(file) for file in files if not file.name.startswith(".") and file.name != "Thumbs.db"]
    if len(names) != 1:
        raise StagewiseError(f"{path} holds {len(names)} files: {listed(names)}. Unpack it, and name one.")
    return archive.open(names[0])


OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
    ".zst": zstd.open,
}


class Delimited(Source):
    encoding: str
    separator: str

    def __init__(self, path: Path, read: Read, expected: Sequence[str], usual_encoding: str | None) -> None:
        self.name, self._path = str(path), path
        csv.field_size_limit(BLOCK_BYTES)
        with self._explained(), self._open() as file:
            self.encoding = read.encoding or encoding.unicode_form(file.read(EDGE), self.name)
            try:
                start, end, last_quote = self._scan()
            except UnicodeError:
                if read.encoding or self.encoding != encoding.UTF8:
                    raise
                with self._open() as again:
                    self.encoding = encoding.legacy_encoding(again, self.name, usual_encoding)
                start, end, last_quote = self._scan()
            self.separator = read.separator or _sniff_separator(start)
            # A line has at least one character, so no later one holds a quote. Often only the header does.
            quoted = islice(self._lines(), FIRST_LINES + last_quote)
            self._quoting = last_quote < 0 or uses_quoting(quoted, self.separator, self.name)
            first = list(islice(self._records(self._lines()), FIRST_ROWS + (read.header_row or 0)))
        self.header = find_header([row for _, row in first], self.name, read.header_row, expected)
        self._header_line = first[self.header.last_row][0]
        last = [row for _, row in self._records(io.StringIO(end, newline=""))][-LAST_ROWS:]
        under = last[len(last) - count_footer(last, len(self.header.names)) :]
        # The last line of a value with line breaks may look like a note, but it ends in a quote.
        self.footer = [row for row in under if not is_blank(row) and '"' not in "".join(row)]

    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        with self._explained(), self._open() as file:
            for batch in pyarrow.csv.open_csv(file, **self._options()):
                yield self._only_data(pa.table(batch)).select(columns)

    def _read(self, columns: Sequence[str]) -> pa.Table:
        with self._explained(), self._open() as file:
            return self._only_data(pyarrow.csv.read_csv(file, **self._options())).select(columns)

    def locate(self, row: int) -> str:
        return self.locate_all([row])[0]

    def locate_all(self, rows: Sequence[int]) -> list[str]:
        wanted = set(rows)
        records = enumerate(islice(self._data(), max(rows, default=-1) + 1))
        return [f"line {line}" for row, (line, _) in records if row in wanted]

    def _open(self) -> IO[bytes]:
        return OPENERS.get(self._path.suffix.lower(), lambda path: path.open("rb"))(self._path)

    def _text(self) -> IO[str]:
        return io.TextIOWrapper(self._open(), self.encoding, newline="")

    def _lines(self) -> Iterator[str]:
        with self._text() as text:
            yield from text

    def _scan(self) -> tuple[str, str, int]:
        """Decode the whole file. Return its start, its end and the position of its last quote, or -1."""
        with self._text() as text:
            start = end = text.read(EDGE)
            last_quote, length = start.rfind('"'), len(start)
            while block := text.read(BLOCK_BYTES):
                end, length = (end + block[-EDGE:])[-EDGE:], length + len(block)
                if '"' in block:
                    last_quote = length
        return start.removeprefix("\ufeff"), end, last_quote

    def _records(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        """Yield each record with the line on which it ends."""
        quoting: Any = csv.QUOTE_MINIMAL if self._quoting else csv.QUOTE_NONE
        reader = csv.reader((line.removeprefix("\ufeff") for line in lines), delimiter=self.separator, quoting=quoting)
        for row in reader:
            yield reader.line_num, row

    def _is_data(self, row: list[str]) -> bool:
        return not is_blank(row) and row not in self.footer

    def _data(self) -> Iterator[tuple[int, list[str]]]:
        records = self._records(self._lines())
        return ((line, row) for line, row in records if line > self._header_line and self._is_data(row))

    def _only_data(self, table: pa.Table) -> pa.Table:
        """Return the table without its blank rows and its footer."""
        for row in ([""] * table.num_columns, *self.footer):
            if len(row) == table.num_columns:
                table = _without(table, row)
        return table

    def _options(self) -> dict[str, Any]:
        def uneven(row: pyarrow.csv.InvalidRow) -> str:
            return "error" if any(self._is_data(cells) for _, cells in self._records([row.text])) else "skip"

        names = self.header.names
        return {
            "read_options": pyarrow.csv.ReadOptions(
                column_names=names,
                skip_rows=self._header_line,
                encoding="utf8" if self.encoding == encoding.UTF8 else self.encoding,
                block_size=BLOCK_BYTES,
            ),
            "parse_options": pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                quote_char='"' if self._quoting else False,
                newlines_in_values=self._quoting,
                invalid_row_handler=uneven,
            ),
            "convert_options": pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        }

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            try:
                yield
            except pa.ArrowInvalid as error:
                raise StagewiseError(self._first_bad_row(error)) from None
        except UnicodeError:
            raise StagewiseError(f"{self.name} is not all {self.encoding} text. {encoding.REMEDY}") from None
        except (OSError, EOFError, csv.Error, lzma.LZMAError, zipfile.BadZipFile, zlib.error, zstd.ZstdError) as error:
            raise StagewiseError(f"{self.name} cannot be read ({error}). Export or download it again.") from None

    def _first_bad_row(self, error: pa.ArrowInvalid) -> str:
        width, line = len(self.header.names), 0
        for line, row in self._data():
            if len(row) != width:
                return (
                    f"{self.name}, line {line}: the header has {width} values and this line {len(row)}. Remove the "
                    f"line if it is a note, or put quotes around any value with {self.separator!r} or a line break."
                )
        if not line:
            return f"{self.name} has a header and no rows. Add rows of data."
        return f"{self.name} cannot be read as a table ({error}). Export it again."


def _sniff_separator(start: str) -> str:
    lines = "".join(start.replace("\0", "").splitlines(keepends=True)[:30])
    dialect = clevercsv.Sniffer().sniff(lines, delimiters=[",", ";", "\t", "|"])
    return (dialect and dialect.delimiter) or ","


def _without(table: pa.Table, row: Sequence[str]) -> pa.Table:
    same = None
    for column, cell in zip(table.columns, row):
        equal = pc.equal(pc.utf8_trim(column, PADDING), cell.strip(PADDING))
        same = equal if same is None else pc.and_(same, equal)
        if not pc.any(same).as_py():
            return table
    return table.filter(pc.invert(same))
