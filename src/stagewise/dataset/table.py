"""Every labelled row as numbers."""

from dataclasses import dataclass, field

import numpy as np

from stagewise.core.prediction import Array
from stagewise.core.truth import Truth
from stagewise.dataset.schema import Feature, Target
from stagewise.dataset.words import Bags


@dataclass(frozen=True)
class Dataset:
    X: Array  # a column per feature: gaps as NaN, categories as indices among their levels, texts in their bags
    y: Array  # class numbers, or values
    features: list[Feature]
    target: Target
    bags: Bags = field(default_factory=dict)
    weights: Array | None = None
    key: Array | None = None  # each row's group, or its place in time
    by_time: bool = False

    @property
    def truth(self) -> Truth:
        return Truth(self.y, self.weights)

    def sample(self, rows: Array, most: int | None, seed: int) -> Array:
        """Return at most about `most` of the rows, in order, with every class in proportion."""
        if most is None or len(rows) <= most:
            return rows
        order = np.random.default_rng(seed).permutation(len(rows))
        if not self.target.classes:
            return rows[np.sort(order[:most])]
        labels = self.y[rows[order]]
        of_class = (order[labels == label] for label in np.unique(labels))
        return rows[np.sort(np.concatenate([each[: max(1, len(each) * most // len(rows))] for each in of_class]))]
