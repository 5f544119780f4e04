"""Features as the matrix that models take."""

from collections import Counter

import numpy as np
import pyarrow as pa

from stagewise.errors import listed
from stagewise.prediction import Array
from stagewise.schema import Feature


def to_matrix(table: pa.Table, features: list[Feature]) -> Array:
    """Return features as one matrix, with categories as the places of their levels and gaps as NaN."""
    matrix = np.empty((len(table), len(features)), order="F")
    for place, feature in enumerate(features):
        column = table[feature.name]
        matrix[:, place] = feature.index.codes(column) if feature.role == "categorical" else column.to_numpy()
    return matrix


def count_unseen(table: pa.Table, features: list[Feature]) -> Counter[str]:
    """Count, per category, the rows whose level the training file does not have."""
    categories = (feature for feature in features if feature.role == "categorical")
    return +Counter(
        {each.name: int((each.index.codes(table[each.name]) == len(each.levels)).sum()) for each in categories}
    )


def unseen_note(unseen: Counter[str]) -> str:
    counts = listed(f"{name} {count:,}" for name, count in unseen.items())
    return f"Rows with a level that the training file lacks, which are still scored: {counts}."
