"""CSV and TSV files, as people save them."""

import bz2
import codecs
import csv
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import chardet
import clevercsv
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from stagewise.errors import StagewiseError, listed
from stagewise.params import Read
from stagewise.reading.header import find_header
from stagewise.reading.sources import Source

BLOCK_BYTES = 4 * 2**20
SAMPLE_BYTES = 2**16
SAMPLE_ROWS = 100
# What spreadsheets save in. Fewer choices make a guess from a few accents much safer.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "gb18030", "cp932", "cp949", "big5hkscs"),
)
ENCODING_REMEDY = "Save it as UTF-8, or name its encoding with read.encoding in params.yaml (--encoding for init)."


def _only_member(path: Path) -> IO[bytes]:
    archive = zipfile.ZipFile(path)
    names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
    if len(names) != 1:
        raise StagewiseError(f"{path} holds {len(names)} files: {listed(names)}. Unpack it, and name one.")
    return archive.open(names[0])


OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
    ".zst": lambda path: io.BufferedReader(pa.input_stream(path)),
}


class Delimited(Source):
    def __init__(self, path: Path, read: Read) -> None:
        self.name, self._path = str(path), path
        self.encoding = read.encoding or ""
        csv.field_size_limit(BLOCK_BYTES)
        with self._explained():
            self.encoding = codecs.lookup(read.encoding or self._detect_encoding()).name
            if self.encoding == "utf-8":
                self.encoding = "utf-8-sig"
            self.separator = read.separator or self._sniff_separator()
            first = list(islice(self._records(), SAMPLE_ROWS + (read.header_row or 0)))
        self.header = find_header([row for _, row in first], self.name, read.header_row)
        self._header_line = first[self.header.row][0]

    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        with self._explained(), self._open() as file:
            for batch in pyarrow.csv.open_csv(file, **self._options()):
                yield _without_blank_rows(pa.table(batch)).select(columns)

    def read(self, columns: Sequence[str]) -> pa.Table:
        with self._explained(), self._open() as file:
            return _without_blank_rows(pyarrow.csv.read_csv(file, **self._options())).select(columns)

    def place(self, row: int) -> str:
        return self.places([row])[0]

    def places(self, rows: Sequence[int]) -> list[str]:
        wanted = set(rows)
        records = enumerate(islice(self._data(), max(rows, default=-1) + 1))
        return [f"line {line}" for row, (line, _) in records if row in wanted]

    def _open(self) -> IO[bytes]:
        return OPENERS.get(self._path.suffix.lower(), lambda path: path.open("rb"))(self._path)

    def _detect_encoding(self) -> str:
        with self._open() as file:
            sample = file.read(SAMPLE_BYTES)
            # Plain ASCII says nothing, so the sample is the first text that has more in it.
            while sample.isascii() and b"\0" not in sample and (more := file.read(BLOCK_BYTES)):
                sample = more
            if b"\0" not in sample:
                lines = (sample + file.readline(SAMPLE_BYTES)).splitlines(keepends=True)
                sample = b"".join(line for line in lines if not line.isascii())
        if (encoding := chardet.detect(sample, include_encodings=ENCODINGS)["encoding"]) is None:
            raise StagewiseError(f"{self.name} is not text. Stagewise reads CSV, TSV, .parquet and .xlsx files.")
        return encoding

    def _sniff_separator(self) -> str:
        with io.TextIOWrapper(self._open(), self.encoding) as text:
            sample = "".join(islice(iter(lambda: text.readline(SAMPLE_BYTES), ""), 30))
        dialect = clevercsv.Sniffer().sniff(sample[:SAMPLE_BYTES].replace("\0", ""), delimiters=[",", ";", "\t", "|"])
        return (dialect and dialect.delimiter) or ","

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Yield each record with the line on which it ends."""
        with io.TextIOWrapper(self._open(), self.encoding, newline="") as text:
            reader = csv.reader(text, delimiter=self.separator or ",")
            for row in reader:
                yield reader.line_num, row

    def _data(self) -> Iterator[tuple[int, list[str]]]:
        return ((line, row) for line, row in self._records() if line > self._header_line and "".join(row).strip())

    def _options(self) -> dict[str, Any]:
        names = self.header.names
        return {
            "read_options": pyarrow.csv.ReadOptions(
                column_names=names,
                skip_rows=self._header_line,
                encoding="utf8" if self.encoding == "utf-8-sig" else self.encoding,
                block_size=BLOCK_BYTES,
            ),
            "parse_options": pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=True,
                invalid_row_handler=lambda row: "error" if row.text.strip(f'{self.separator} \t"\x1a') else "skip",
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
            raise StagewiseError(f"{self.name} is not all {self.encoding} text. {ENCODING_REMEDY}") from None
        except (KeyError, IndexError):
            raise
        except LookupError:
            raise StagewiseError(f"Unknown encoding {self.encoding!r}. Try utf-8, cp1252 or gbk.") from None
        except (OSError, EOFError, csv.Error, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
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


def _without_blank_rows(table: pa.Table) -> pa.Table:
    blank = None
    for column in table.columns:
        empty = pc.equal(pc.utf8_trim_whitespace(column), "")
        blank = empty if blank is None else pc.and_(blank, empty)
        if not pc.any(blank).as_py():
            return table
    return table.filter(pc.invert(blank))
