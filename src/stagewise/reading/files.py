"""Opening a user's file, whatever its format."""

from collections.abc import Sequence
from pathlib import Path

from stagewise.config.params import Read
from stagewise.core import limits
from stagewise.core.errors import StagewiseError
from stagewise.reading.columns import Columns
from stagewise.reading.delimited import Delimited
from stagewise.reading.parquet import Parquet
from stagewise.reading.sources import Renamed, Source
from stagewise.reading.workbook import Workbook

UNREAD_FORMATS = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "JSON"),
    **dict.fromkeys((".feather", ".arrow"), "Arrow"),
    **dict.fromkeys((".rds", ".rda", ".rdata"), "R"),
    **{".arff": "ARFF", ".sav": "SPSS", ".dta": "Stata", ".sas7bdat": "SAS", ".xml": "XML", ".pkl": "pickle"},
}


def open_later(path: Path, read: Read, columns: Columns) -> Source:
    """Open a file to predict. Unless it is marked or valid as Unicode, it is in the training file's encoding."""
    names = list(dict.fromkeys([*columns.header, *columns.types]))
    source = open_table(path, read.model_copy(update={"encoding": None}), names, read.encoding or columns.encoding)
    return Renamed(source, names)


def open_table(path: Path, read: Read, expected: Sequence[str] = (), usual_encoding: str | None = None) -> Source:
    """Open a table. The `expected` names help to find its header, and `usual_encoding` is the training file's."""
    if not path.exists():
        raise StagewiseError(f"There is no file {path}. Check the path.")
    size = sum(part.stat().st_size for part in path.rglob("*")) if path.is_dir() else path.stat().st_size
    if size > limits.FILE_BYTES:
        raise StagewiseError(
            f"{path} is {size / 1e9:.0f} GB, and the limit is {limits.FILE_BYTES / 1e9:.0f} GB. Use part of it."
        )
    suffix = path.suffix.lower()
    if path.is_dir() or suffix in (".parquet", ".pq"):
        return Parquet(path)
    if suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
        return Workbook(path, read, expected)
    if suffix in UNREAD_FORMATS:
        raise StagewiseError(
            f"{path} is in {UNREAD_FORMATS[suffix]} format, which Stagewise does not read. Save it as CSV or parquet."
        )
    return Delimited(path, read, expected, usual_encoding)
