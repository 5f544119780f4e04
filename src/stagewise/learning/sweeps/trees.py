"""Tree parameters that are spelled differently and grow the same tree."""

import math
from collections.abc import Iterator

from stagewise.learning.estimators import Values
from stagewise.learning.preprocess import Prepared
from stagewise.learning.sweeps.plain import Score, Sweep, Trial, is_count
from stagewise.prediction import Array


def effective_tree(values: Values, width: int | None, prefix: str = "") -> Values:
    """Return the values as the tree resolves them. Any value that it would refuse is left alone."""
    split, leaf, features = (f"{prefix}{name}" for name in ("min_samples_split", "min_samples_leaf", "max_features"))
    resolved = dict(values)
    if is_count(values.get(split, 2), 2) and is_count(values.get(leaf, 1)):
        resolved[split] = max(values.get(split, 2), 2 * values.get(leaf, 1))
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


class TreeSweep(Sweep):
    def effective(self, values: Values, width: int) -> Values:
        return effective_tree(values, width)

    def run(self, candidates: list[Values], data: Prepared, valid: Array, curve: Score | None) -> Iterator[Trial]:
        (trial,) = super().run(candidates[:1], data, valid, curve)
        for place in range(len(candidates)):
            yield Trial(place, trial.train, trial.valid)
