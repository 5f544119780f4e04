"""The number by which each row is split: its group, its place in time, or the set of copies that it belongs to."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stagewise.core.prediction import Array
from stagewise.reading.levels import LevelIndex, find_levels


def row_hashes(columns: Iterable[Array]) -> Array:
    hashes: Array = np.zeros(1, np.uint64)
    for column in columns:
        hashes = hashes * np.uint64(1_000_003) + pd.util.hash_array(column)
    return hashes


def copy_numbers(columns: Iterable[pa.ChunkedArray]) -> Array:
    """Return a number per row, which identical rows share."""
    codes = (pc.dictionary_encode(column, "encode").combine_chunks().indices.to_numpy() for column in columns)
    return pd.factorize(row_hashes(codes))[0]


def first_copies(columns: Iterable[pa.ChunkedArray]) -> Array:
    """Return the rows that repeat no earlier one."""
    return np.unique(copy_numbers(columns), return_index=True)[1]


def group_numbers(columns: Sequence[pa.ChunkedArray]) -> Array:
    """Return a number per combination of values. A row with a gap is a group of its own."""
    ranks = [_ranks(column) for column in columns]
    blank = np.any([each == 0 for each in ranks], axis=0)
    return _dense([np.where(blank, np.arange(len(blank)) + 1, 0), *ranks])


def time_ranks(columns: Sequence[pa.ChunkedArray]) -> Array:
    """Return each row's place in time, by the first column and then the next. A gap comes first of all."""
    return _dense([_ranks(column) for column in columns])


def _ranks(column: pa.ChunkedArray) -> Array:
    """Return dense ranks from 1, and 0 for a gap."""
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return np.nan_to_num(LevelIndex(find_levels(column)).codes(column) + 1).astype(np.int64)
    return np.where(column.is_null().to_numpy(), 0, pc.rank(column, tiebreaker="dense").to_numpy()).astype(np.int64)


def _dense(keys: Sequence[Array]) -> Array:
    ranks = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        ranks = np.unique(ranks * (key.max() + 1) + key, return_inverse=True)[1]
    return ranks + 1
