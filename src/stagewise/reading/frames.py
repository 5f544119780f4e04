"""A pandas DataFrame as a table to predict."""

import warnings

import pandas as pd
import pyarrow as pa

from stagewise.reading.columns import Columns, Text
from stagewise.reading.header import match_name
from stagewise.reading.sources import InMemory, Renamed, Source


def open_frame(frame: pd.DataFrame, columns: Columns) -> Source:
    names = [" ".join(str(name).split()) for name in frame.columns]
    arrays = []
    for name, (_, values) in zip(names, frame.items()):
        kind = columns.types.get(match_name(name, columns.header))
        if isinstance(kind, Text) and kind.lost_in_pandas:
            values = _with_lost_words(values, kind.lost_in_pandas, name)
        arrays.append(pa.array(values.astype(str).where(values.notna()) if values.dtype == object else values))
    return Renamed(InMemory("The data frame", pa.table(arrays, names=names)), list(columns.types))


def _with_lost_words(values: "pd.Series", words: list[str], name: str) -> "pd.Series":
    """Put back a level such as `NA` or `None`, which `pd.read_csv` turns into a gap."""
    if not values.isna().any() or values.isin(words).any():
        return values
    if len(words) > 1:
        warnings.warn(
            f"A gap in {name!r} may be any of {words}, and is taken for {words[0]!r}, the commonest in training. "
            "To tell them apart, read the file with pd.read_csv(..., keep_default_na=False).",
            stacklevel=4,
        )
    return values.astype(object).fillna(words[0])
