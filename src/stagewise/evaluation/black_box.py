"""Any model as a function from rows to numbers, which is all that explaining it takes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stagewise.core.prediction import Array, Prediction
from stagewise.dataset.schema import Schema

# Made-up rows are predicted in batches: large enough to spread a call's cost, and small enough for memory.
BATCH_VALUES, BATCH_ROWS = 1_500_000, 8_000


@dataclass(frozen=True)
class BlackBox:
    predict: Callable[[Array], Prediction]
    schema: Schema

    @cached_property
    def columns(self) -> dict[str, list[int]]:
        """The features that each original column became."""
        columns: dict[str, list[int]] = {}
        for index, feature in enumerate(self.schema.features):
            columns.setdefault(feature.source, []).append(index)
        return columns

    @cached_property
    def column_numbers(self) -> Array:
        """For each feature, the number of its original column."""
        numbers = {name: number for number, name in enumerate(self.columns)}
        return np.array([numbers[feature.source] for feature in self.schema.features])

    @property
    def batch_rows(self) -> int:
        return min(BATCH_ROWS, BATCH_VALUES // (len(self.schema.features) + len(self.schema.target.classes)))

    def outputs(self, X: Array) -> Array:
        """Return a column of predicted values, or a column of probabilities per class."""
        batches = (self.predict(X[start : start + self.batch_rows]) for start in range(0, len(X), self.batch_rows))
        return np.concatenate(
            [each.value[:, None] if each.proba is None else each.proba for each in batches], dtype=float
        )

    def outputs_of_each(self, blocks: Iterable[Array]) -> Array:
        """Return the outputs of blocks of equally many rows, by block, row and output. Few are held at a time."""
        done, waiting, rows = [], list[Array](), 0
        for block in blocks:
            rows = len(block)
            if waiting and (len(waiting) + 1) * rows > self.batch_rows:
                done.append(self.outputs(np.concatenate(waiting)))
                waiting = []
            waiting.append(block)
        outputs = np.concatenate([*done, self.outputs(np.concatenate(waiting))])
        return outputs.reshape(-1, rows, outputs.shape[1])
