"""Single trees: parameters that grow the same tree, and fitting many without the checks of each."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import sklearn

from stagewise.core.prediction import Array
from stagewise.learning.adapters.plain import Score, Sharing, Trial, is_count
from stagewise.learning.estimators import Values
from stagewise.learning.prepared import Prepared

SEED_BOUND = np.iinfo(np.int32).max
# Growing an ensemble's trees ourselves copies how these versions of scikit-learn seed them. Any other fits its own.
TESTED_VERSIONS = ("1.9.", "1.10.")


def least_split(split: int, leaf: int) -> int:
    """Return the size of the smallest node that a tree tries to split."""
    return max(split, 2 * leaf)


def effective_tree(values: Values, width: int | None, prefix: str = "") -> Values:
    """Return the values as the tree resolves them. Any value that it would refuse is left alone."""
    split, leaf, features = (f"{prefix}{name}" for name in ("min_samples_split", "min_samples_leaf", "max_features"))
    resolved = dict(values)
    if is_count(values.get(split, 2), 2) and is_count(values.get(leaf, 1)):
        resolved[split] = least_split(values.get(split, 2), values.get(leaf, 1))
    if width is not None and features in values:
        match values[features]:
            case None:
                resolved[features] = width
            case "sqrt":
                resolved[features] = max(1, int(math.sqrt(width)))
            case "log2":
                resolved[features] = max(1, int(math.log2(width)))
            case float(share) if 0 < share <= 1:
                resolved[features] = max(1, int(share * width))
    return resolved


class Grower:
    """Grows an ensemble's trees with one estimator. On a small table, cloning and checking cost more than growing."""

    def __init__(self, tree: Any, X: Array, y: Array) -> None:
        self._tree, self._X, self._y = tree, np.asfortranarray(X, np.float32), y
        tree.random_state = np.random.RandomState()

    @staticmethod
    def takes(*tables: Array) -> bool:
        tested = sklearn.__version__.startswith(TESTED_VERSIONS)
        return tested and all(np.abs(X).max() <= np.finfo(np.float32).max for X in tables)  # false with gaps

    def seeded(self, seed: int) -> np.random.RandomState:
        self._tree.random_state.seed(seed)
        return self._tree.random_state

    def grow(self, seed: int, weights: Array | None) -> Any:
        """Return a new tree's nodes. Only the first has its parameters checked."""
        self.seeded(seed)
        with sklearn.config_context(skip_parameter_validation=hasattr(self._tree, "tree_"), assume_finite=True):
            return self._tree.fit(self._X, self._y, sample_weight=weights, check_input=False).tree_


class TreeSharing(Sharing):
    def effective(self, values: Values, width: int) -> Values:
        return effective_tree(values, width)

    def run(self, candidates: list[Values], data: Prepared, valid: Array, curve: Score | None) -> Iterator[Trial]:
        (trial,) = super().run(candidates[:1], data, valid, curve)
        for index in range(len(candidates)):
            yield Trial(index, trial.train, trial.valid)
