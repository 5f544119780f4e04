"""The user's own function of row-wise features."""

import traceback
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stagewise.core.errors import StagewiseError, describe
from stagewise.core.imports import import_object
from stagewise.reading.cells import Unreadable, as_text, distinct, per_row
from stagewise.reading.columns import Columns, Text
from stagewise.reading.levels import level_key
from stagewise.reading.numbers import Number

RANDOM_ROWS, MOST_LONE_ROWS = 8, 40  # that the function is given one at a time


def add_columns(table: pa.Table, function: str, columns: Columns, wanted: Sequence[str]) -> pa.Table:
    """Return the table with those wanted columns that the function makes or changes."""
    given = pd.DataFrame({name: _shown(table[name], columns.types[name]) for name in table.column_names})
    call = import_object(function)
    try:
        made = call(given.copy())
    except KeyError as error:
        raise StagewiseError(
            f"{function} asks for the column {error}, which it was not given. It gets every column of the "
            "file except the target. Add the column to the file, or correct the function."
        ) from None
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        where = f" at {Path(frames[1].filename).name}, line {frames[1].lineno}" if len(frames) > 1 else ""
        raise StagewiseError(f"{function} failed{where}: {describe(error)}. Correct the function.") from None
    if not isinstance(made, pd.DataFrame) or not made.index.equals(given.index):
        raise StagewiseError(f"{function} must return a DataFrame with the rows it was given, in their order.")

    result = dict(zip(table.column_names, table.columns))
    for name in made.columns:
        if name not in given or (name in wanted and not made[name].equals(given[name])):
            values = made[name]
            if values.dtype == object or isinstance(values.dtype, pd.CategoricalDtype):
                values = values.astype(str).where(values.notna())
            result[str(name)] = pa.chunked_array([pa.array(values)])
    return pa.table(result)


def check_row_wise(table: pa.Table, whole: pa.Table, function: str, columns: Columns, wanted: Sequence[str]) -> None:
    """Refuse a function whose value for a row depends on other rows: it would leak across folds."""
    order = np.random.default_rng(0).permutation(len(table))
    made = [name for name in wanted if name not in table.column_names or not whole[name].equals(table[name])]
    for rows in (
        order[: min(500, max(1, len(table) // 3))],
        *([row] for row in _telling_rows(table, whole, made, order)),
    ):
        try:
            alone = add_columns(table.take(rows), function, columns, wanted)
        except StagewiseError:
            continue  # a prediction that fails on so few rows says so, and gives no wrong number
        for name in wanted:
            if name in alone.column_names and not _same(alone[name], whole[name].take(rows)):
                raise StagewiseError(
                    f"{function} gives {name!r} other values when it sees other rows, so it would leak across folds "
                    "and change at prediction. Compute it from each row alone; `preprocess` fills gaps and scales."
                )


def _telling_rows(table: pa.Table, whole: pa.Table, made: Sequence[str], order: np.ndarray) -> list[int]:
    """Return a few rows, then those that filling or clipping would touch: each column's extremes, and a gap."""
    rows = order[:RANDOM_ROWS].tolist()
    for column in whole.select(made).columns:
        if not pa.types.is_null(column.type) and not pa.types.is_nested(column.type):
            ranks = pc.sort_indices(column).to_numpy()
            rows += [ranks[0], ranks[len(column) - column.null_count - 1]]
    rows += [pc.index(column.is_null(), True).as_py() for column in table.columns if column.null_count]
    return list(dict.fromkeys(map(int, rows)))[:MOST_LONE_ROWS]


def _same(left: pa.ChunkedArray, right: pa.ChunkedArray) -> bool:
    if all(pa.types.is_floating(side.type) or pa.types.is_integer(side.type) for side in (left, right)):
        return np.allclose(left.to_numpy(), right.to_numpy(), rtol=1e-9, atol=1e-12, equal_nan=True)
    if any(pa.types.is_temporal(side.type) for side in (left, right)):
        return left.to_pylist() == right.to_pylist()
    ours, theirs = ([text and level_key(text) for text in as_text(side).to_pylist()] for side in (left, right))
    return ours == theirs


def _shown(column: pa.ChunkedArray, kind: object) -> pd.Series:
    """Return a column as the function sees it: a category of numbers is numbers."""
    if isinstance(kind, Text) and kind.number:
        texts, indices = distinct(column)
        return pd.Series(per_row((_number_or_gap(kind.number, text) for text in texts), indices))
    return column.to_pandas()


def _number_or_gap(number: Number, text: str) -> float:
    try:
        return number.value(text)
    except Unreadable:
        return np.nan
