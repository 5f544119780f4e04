"""Reading a few rows of a large table."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from stagewise.core.prediction import Array


def read_rows(path: Path, rows: Array) -> pa.Table:
    """Return these rows of a parquet file, in this order, holding one batch of the others at a time."""
    wanted, order = np.unique(rows, return_inverse=True)
    batches, start = [], 0
    for batch in pq.ParquetFile(path, pre_buffer=False).iter_batches():
        first, last = wanted.searchsorted([start, start + len(batch)])
        batches.append(batch.take(wanted[first:last] - start))
        start += len(batch)
    return pa.Table.from_batches(batches).take(order)
