"""A parquet file, or a folder of them, which may be partitioned."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from stagewise.core.errors import StagewiseError
from stagewise.reading.header import name_columns
from stagewise.reading.sources import BATCH_ROWS, Source


class Parquet(Source):
    def __init__(self, path: Path) -> None:
        self.name, self._path = str(path), path
        try:
            schema = pq.ParquetDataset(path).schema if path.is_dir() else pq.read_schema(path)
        except pa.ArrowInvalid, IndexError:
            whole = "folder of parquet files. Name a table" if path.is_dir() else "whole parquet file. Export it again"
            raise StagewiseError(f"{path} is not a {whole}.") from None
        self.header = name_columns(schema.names, self.name)
        self.index = [name for name in (schema.pandas_metadata or {}).get("index_columns", ()) if name in schema.names]

    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        try:
            if self._path.is_dir():
                from pyarrow.dataset import dataset

                parts = dataset(self._path, partitioning="hive")
                batches = parts.to_batches(columns=list(columns), batch_size=BATCH_ROWS)
            else:
                batches = pq.ParquetFile(self._path).iter_batches(BATCH_ROWS, columns=columns)
            for batch in batches:
                yield self._plain(pa.table(batch))
        except (pa.ArrowException, OSError) as error:
            raise StagewiseError(f"{self.name} cannot be read ({error}). Export it again.") from None
