"""The target's values in some rows, with the rows' weights."""

from dataclasses import dataclass

import numpy as np

from stagewise.core.prediction import Array


@dataclass(frozen=True)
class Truth:
    y: Array  # class numbers, or values
    weights: Array | None = None

    @classmethod
    def of(cls, given: Truth | Array) -> Truth:
        return given if isinstance(given, Truth) else cls(given)

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Array | slice) -> Truth:
        return Truth(self.y[rows], None if self.weights is None else self.weights[rows])

    def mean(self, values: Array) -> float:
        return float(np.average(values, weights=self.weights))

    @property
    def relative_weights(self) -> Array:
        """Weights whose mean is 1, for where a penalty is measured in rows."""
        return np.ones(len(self)) if self.weights is None else self.weights / self.weights.mean()
