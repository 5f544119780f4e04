"""Conformal intervals around a regression's predictions, from its out-of-fold errors."""

from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from stagewise.core.errors import StagewiseError
from stagewise.core.prediction import Array, thinned
from stagewise.core.truth import Truth
from stagewise.learning import portable

MOST_ROWS = 5_000
MOST_COLUMNS = 30
FOLDS = 4
FLOOR = 0.2  # of the mean error, added to every expected one


@dataclass(frozen=True)
class Intervals:
    """A small forest says how large a row's error is expected to be. Errors in those units give the quantiles."""

    columns: Array  # the features that the forests read, after the prediction
    forests: list[portable.State]
    floor: float
    errors: Array  # sorted
    shares: Array  # of the rows' weight, up to and with each error
    least: float | None  # 0, if the target never goes below it

    @classmethod
    def fit(cls, X: Array, usable: list[int], truth: Truth, predicted: Array) -> Intervals:
        some = thinned(len(truth), MOST_ROWS)
        X, truth, predicted = X[some], truth[some], predicted[some]
        errors = truth.y - predicted
        sizes, floor = np.abs(errors), FLOOR * np.abs(errors).mean() or 1e-12
        columns = _most_related(X, usable, sizes)
        table = np.column_stack([predicted, X[:, columns]])
        folds, expected, forests = np.arange(len(truth)) % FOLDS, np.empty(len(truth)), []
        for fold in range(min(FOLDS, len(truth))):  # no row's own error says how large it should be
            forest = ExtraTreesRegressor(6, min_samples_leaf=max(15, len(truth) // 60), random_state=fold)
            forests.append(portable.dump(forest.fit(table[folds != fold], sizes[folds != fold])))
            expected[folds == fold] = forest.predict(table[folds == fold])
        order = np.argsort(scaled := errors / (expected + floor), kind="stable")
        shares = truth.relative_weights[order].cumsum() / (len(truth) + 1)
        return cls(columns, forests, float(floor), scaled[order], shares, 0.0 if truth.y.min() >= 0 else None)

    def around(self, X: Array, predicted: Array, coverage: float) -> tuple[Array, Array]:
        tail = (1 - coverage) / 2
        low, high = self.shares.searchsorted(tail, "right") - 1, self.shares.searchsorted(1 - tail)
        if low < 0 or high == len(self.errors):
            raise StagewiseError(
                f"{len(self.errors):,} out-of-fold rows are too few for a coverage of {coverage:g}. Ask for less."
            )
        table = np.column_stack([predicted, X[:, self.columns]])
        expected = np.mean([portable.load(each).prediction(table).value for each in self.forests], axis=0) + self.floor
        lower, upper = (predicted + expected * self.errors[index] for index in (low, high))
        return (lower, upper) if self.least is None else (np.maximum(lower, self.least), np.maximum(upper, self.least))


def _most_related(X: Array, usable: list[int], sizes: Array) -> Array:
    if len(usable) <= MOST_COLUMNS:
        return np.array(usable, int)
    ranks = X[:, usable].argsort(axis=0, kind="stable").argsort(axis=0) - (len(X) - 1) / 2
    return np.array(usable)[np.argsort(-np.abs(sizes.argsort().argsort() @ ranks), kind="stable")[:MOST_COLUMNS]]
