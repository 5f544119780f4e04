"""Features as the matrix that models take."""

from collections import Counter

import numpy as np
import pyarrow as pa

from stagewise.core.errors import listed
from stagewise.core.prediction import Array
from stagewise.dataset.schema import Feature
from stagewise.dataset.words import Bags, to_bag


def to_matrix(table: pa.Table, features: list[Feature]) -> tuple[Array, Bags]:
    """Return features as one matrix, with gaps as NaN. A category is an index among its levels, a text in its bag."""
    matrix, bags = np.empty((len(table), len(features)), order="F"), {}
    for index, feature in enumerate(features):
        column = table[feature.name]
        if feature.role == "text":
            matrix[:, index], bags[index] = to_bag(column)
        else:
            matrix[:, index] = column.to_numpy() if feature.is_number else feature.index.codes(column)
    return matrix, bags


def count_unseen(table: pa.Table, features: list[Feature]) -> Counter[str]:
    """Count, per category, the rows whose level the training file does not have."""
    categories = (feature for feature in features if feature.role == "categorical")
    return +Counter(
        {each.name: int((each.index.codes(table[each.name]) == len(each.levels)).sum()) for each in categories}
    )


def unseen_note(unseen: Counter[str]) -> str:
    counts = listed(f"{name} {count:,}" for name, count in unseen.items())
    return f"Rows with a level that the training file lacks, which are still scored: {counts}."
