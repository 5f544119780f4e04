"""A pandas DataFrame, or a list of dicts, as a table."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from stagewise.reading.columns import Columns, Text
from stagewise.reading.header import match_name
from stagewise.reading.sources import InMemory, Renamed, Source


def frame_table(frame: pd.DataFrame) -> pa.Table:
    return pa.table([_array(values) for _, values in frame.items()], names=_names(frame.columns))


def open_frame(frame: pd.DataFrame, columns: Columns) -> Source:
    table = frame_table(frame)
    for index, name in enumerate(table.column_names):
        kind = table[index].null_count and columns.types.get(match_name(name, columns.header))
        if isinstance(kind, Text) and kind.lost_in_pandas:
            table = table.set_column(
                index, name, _array(_with_lost_words(frame.iloc[:, index], kind.lost_in_pandas, name))
            )
    return Renamed(InMemory("The data frame", table), list(columns.types))


def open_records(rows: Sequence[Mapping[str, Any]], columns: Columns) -> Source:
    """A key that only some of the rows have is a gap in the others."""
    keys = list(dict.fromkeys(key for row in rows for key in row))
    table = pa.table([_array([row.get(key) for row in rows]) for key in keys], names=_names(keys))
    return Renamed(InMemory("The list of rows", table), list(columns.types))


def _names(labels: Iterable[object]) -> list[str]:
    return [" ".join(str(label).split()) for label in labels]


def _array(values: Any) -> pa.Array:
    """Return values of one type as they are, and a mixture as text."""
    try:
        array = pa.array(values, from_pandas=True)
        if not isinstance(getattr(array.type, "value_type", array.type), pa.BaseExtensionType):
            return array
    except pa.ArrowException, OverflowError:
        pass
    return pa.array([None if pd.isna(value) is True else str(value) for value in values], pa.string())


def _with_lost_words(values: pd.Series, words: list[str], name: str) -> pd.Series:
    """Put back a level such as `NA` or `None`, which `pd.read_csv` turns into a gap."""
    if values.isin(words).any():
        return values
    if len(words) > 1:
        warnings.warn(
            f"A gap in {name!r} may be any of {words}, and is taken for {words[0]!r}, the commonest in training. "
            "To tell them apart, read the file with pd.read_csv(..., keep_default_na=False).",
            stacklevel=5,
        )
    return values.astype(object).fillna(words[0])
