"""Features as the matrix that models take."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from stagewise.core.errors import listed
from stagewise.core.prediction import Array
from stagewise.dataset.schema import Feature
from stagewise.dataset.words import Bags, to_bag


@dataclass(frozen=True)
class Rows:
    X: Array
    bags: Bags


def without_texts(X: Array, features: list[Feature]) -> Rows:
    """Return these rows with a gap for each text, so that they need no words."""
    X, texts = X.copy(), [index for index, feature in enumerate(features) if feature.role == "text"]
    X[:, texts] = np.nan
    return Rows(X, dict.fromkeys(texts, to_bag(pa.chunked_array([[None]], pa.string()))[1]) if texts else {})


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


def count_unseen(X: Array, features: list[Feature]) -> Counter[str]:
    """Count, per category, the rows whose level the training file does not have."""
    new = [len(each.levels) if each.role == "categorical" else np.nan for each in features]
    counts = np.equal(X, new).sum(axis=0)
    return Counter({each.name: int(count) for each, count in zip(features, counts) if count})


def unseen_note(unseen: Counter[str]) -> str:
    counts = listed(f"{name} {count:,}" for name, count in unseen.items())
    return f"Rows with a level that the training file lacks, which are still scored: {counts}."
