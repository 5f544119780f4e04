"""Opening a user's file, whatever its format."""

from pathlib import Path

from stagewise import limits
from stagewise.errors import StagewiseError
from stagewise.params import Read
from stagewise.reading.delimited import Delimited
from stagewise.reading.sources import Parquet, Source, Workbook


def open_table(path: Path, read: Read) -> Source:
    if not path.is_file():
        raise StagewiseError(f"There is no file {path}. Check the path.")
    if (size := path.stat().st_size) > limits.FILE_BYTES:
        raise StagewiseError(
            f"{path} is {size / 1e9:.0f} GB, and the limit is {limits.FILE_BYTES / 1e9:.0f} GB. Use part of it."
        )
    match path.suffix.lower():
        case ".parquet" | ".pq":
            return Parquet(path)
        case ".xlsx" | ".xlsm" | ".xls" | ".ods":
            return Workbook(path, read)
    return Delimited(path, read)
