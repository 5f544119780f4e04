"""The holdout and the folds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stagewise.core.prediction import Array

NEVER_VALIDATED = -1


@dataclass(frozen=True)
class Splits:
    train: Array  # row numbers, in the order in which models see them
    holdout: Array
    assignments: list[Array]  # per repeat, the fold in which each training row is validated
    by_time: bool = False
    groups: Array | None = None  # per labelled row

    @cached_property
    def per_repeat(self) -> int:
        return int(self.assignments[0].max()) + 1

    def __len__(self) -> int:
        return self.per_repeat * len(self.assignments)

    def fitting(self, fold: int) -> Array:
        repeat, number = divmod(fold, self.per_repeat)
        assigned = self.assignments[repeat]
        return self.train[assigned < number if self.by_time else assigned != number]

    def validating(self, fold: int) -> Array:
        repeat, number = divmod(fold, self.per_repeat)
        return self.train[self.assignments[repeat] == number]

    @cached_property
    def out_of_fold(self) -> OutOfFold:
        rows = [self.validating(fold) for fold in range(len(self))]
        folds = np.repeat(np.arange(len(self)), [len(each) for each in rows])
        return OutOfFold(np.concatenate(rows), folds, self.per_repeat, self.by_time)


@dataclass(frozen=True)
class OutOfFold:
    """The layout of out-of-fold predictions: each fold's validation rows, one fold after another."""

    rows: Array
    folds: Array
    per_repeat: int
    by_time: bool

    def __len__(self) -> int:
        return int(self.folds[-1]) + 1

    def inside(self, fold: int) -> Array:
        return np.flatnonzero(self.folds == fold)

    def outside(self, fold: int) -> Array:
        """Return the predictions that may fit whatever is then scored on this fold."""
        if self.by_time and fold > 0:
            return np.flatnonzero(self.folds < fold)
        # Another repeat holds this fold's own rows.
        return np.flatnonzero((self.folds != fold) & (self.folds // self.per_repeat == fold // self.per_repeat))

    @property
    def first_repeat(self) -> Array:
        return np.flatnonzero(self.folds < self.per_repeat)
