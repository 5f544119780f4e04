"""Numbers such as -999 that stand in for a missing value."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from stagewise.core.prediction import Array


def _outlying(values: Array) -> float | None:
    """Return a value that recurs far outside the rest: a negative one, or a run of nines."""
    known = values[~np.isnan(values)]
    distinct, counts = np.unique(known, return_counts=True)
    if len(distinct) < 3:
        return None
    if counts[0] > 2 and distinct[0] <= -9 and distinct[0] < 5 * min(distinct[1], -1):
        return float(distinct[0])
    if counts[-1] > 2 and distinct[-1] >= 999 and _is_nines(distinct[-1]) and distinct[-1] > 5 * abs(distinct[-2]):
        return float(distinct[-1])
    return None


def _is_nines(value: float) -> bool:
    return re.fullmatch(r"-?9+(?:\.9+)?", spelled(value)) is not None


def spelled(value: float) -> str:
    return f"{value:.15g}"


def in_features(table: pa.Table) -> dict[float, list[str]]:
    """Return each suspect value with the columns in which it stands out."""
    columns: dict[float, list[str]] = {}
    for name, column in zip(table.column_names, table.columns):
        if pa.types.is_floating(column.type) and (value := _outlying(column[:50_000].to_numpy())) is not None:
            columns.setdefault(value, []).append(name)
    return columns


def in_target(y: Array, features: Mapping[float, list[str]]) -> tuple[float | None, bool]:
    """Return a suspect value, and whether it surely is a gap: it is all nines, or features hold it too."""
    value = _outlying(y)
    return value, value is not None and (_is_nines(value) or value in features)
