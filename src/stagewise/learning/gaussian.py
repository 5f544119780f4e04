"""A Gaussian process that learns a scale per column, at a cost that grows about in line with the rows.

scikit-learn's own needs rows x rows x columns of memory to learn those scales, and cubic time to fit.
"""

import math
from typing import Any, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import check_scalar, validate_data

from stagewise.core.prediction import Array
from stagewise.learning.matern import kernel_blocks, learn_scales

REACH = 3  # columns are squeezed to within this of their median, so that an outlier still has neighbours
HALF = 0.55  # the two sides of a cut overlap, so that a row beside it has neighbours all round

# All that a prediction needs. Saved models store these names.
FITTED = ("mean_", "spread_", "median_", "scales_", "points_", "layers_", "classes_", "n_features_in_")

# A cell's `rows` and their `weights`, or a cut: a `direction`, where along it (`at`), and the two `sides`.
Node = dict[str, Any]


class GaussianProcess(BaseEstimator):
    """For standardised columns. `steps` of gradient ascent choose their scales, which `shrinkage` pulls together.

    A table of over `cell_rows` rows gets one process on a sample. It is then cut into cells of at most that size,
    each with a process of its own for what the first leaves unexplained.
    """

    def __init__(
        self, *, steps: int = 50, shrinkage: float = 40.0, cell_rows: int = 1500, random_state: int | None = None
    ) -> None:
        self.steps, self.shrinkage, self.cell_rows, self.random_state = steps, shrinkage, cell_rows, random_state

    def _fit(self, X: Array, wanted: Array, weights: Array | None) -> Self:
        """A row's weight divides its noise."""
        self._trust = np.ones(len(X)) if weights is None else np.maximum(weights / np.mean(weights), 1e-9)
        check_scalar(self.steps, "steps", int, min_val=0, max_val=1000)
        check_scalar(self.shrinkage, "shrinkage", (int, float), min_val=0)
        check_scalar(self.cell_rows, "cell_rows", int, min_val=10, max_val=10_000)
        random = np.random.default_rng(self.random_state)
        self.mean_, self.spread_ = wanted.mean(axis=0), math.sqrt(wanted.var(axis=0).mean()) or 1.0
        self.median_, wanted = np.median(X, axis=0), (wanted - self.mean_) / self.spread_
        X = self._squeeze(X)
        self.scales_, self.noise_ = learn_scales(X, wanted, steps=self.steps, shrinkage=self.shrinkage, random=random)
        self.points_ = X * self.scales_
        self.layers_ = [self._grow(random.permutation(len(X))[: self.cell_rows], wanted)]
        if len(X) > self.cell_rows:
            self.layers_.append(self._grow(np.arange(len(X)), wanted - self._ask(self.layers_[0], self.points_)))
        return self

    def _outputs(self, X: Any) -> Array:
        points = self._squeeze(validate_data(self, X, reset=False, dtype=float)) * self.scales_
        return sum(self._ask(layer, points) for layer in self.layers_) * self.spread_ + self.mean_

    def _squeeze(self, X: Array) -> Array:
        return (X - self.median_) / np.hypot(1, (X - self.median_) / REACH)

    def _grow(self, rows: Array, wanted: Array) -> Node:
        points = self.points_[rows]
        if len(rows) <= self.cell_rows:
            kernel = np.vstack(list(kernel_blocks(points, points)))
            kernel.flat[:: len(rows) + 1] += self.noise_ / self._trust[rows]
            factor = cho_factor(kernel.T, lower=True, overwrite_a=True, check_finite=False)
            return {"rows": rows, "weights": cho_solve(factor, wanted[rows], check_finite=False)}
        direction = randomized_svd(points - points.mean(axis=0), 1, n_iter=2, random_state=0)[2][0]
        along = points @ direction
        order, half = rows[np.argsort(along, kind="stable")], math.ceil(HALF * len(rows))
        sides = [self._grow(side, wanted) for side in (order[:half], order[-half:])]
        # Just past the median, so that rounding cannot send the median row either way.
        return {"direction": direction, "at": float(np.median(along)) + 1e-9, "sides": sides}

    def _ask(self, node: Node, points: Array) -> Array:
        if "rows" in node:
            return np.vstack([block @ node["weights"] for block in kernel_blocks(points, self.points_[node["rows"]])])
        outputs, above = np.empty((len(points), len(self.mean_))), points @ node["direction"] > node["at"]
        for side, rows in zip(node["sides"], (~above, above)):
            if rows.any():
                outputs[rows] = self._ask(side, points[rows])
        return outputs


class GaussianProcessRegressor(RegressorMixin, GaussianProcess):
    def fit(self, X: Any, y: Any, sample_weight: Array | None = None) -> Self:
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True)
        return self._fit(X, y[:, None], sample_weight)

    def predict(self, X: Any) -> Array:
        return self._outputs(X)[:, 0]


class GaussianProcessClassifier(ClassifierMixin, GaussianProcess):
    """Fits +1 for a row's class and -1 for the others, so it gives margins, as a ridge classifier does."""

    def fit(self, X: Any, y: Any, sample_weight: Array | None = None) -> Self:
        X, y = validate_data(self, X, y, dtype=float)
        self.classes_ = np.unique(y)
        fitted = self.classes_[1:] if len(self.classes_) == 2 else self.classes_
        return self._fit(X, np.where(y[:, None] == fitted, 1.0, -1.0), sample_weight)

    def decision_function(self, X: Any) -> Array:
        margins = self._outputs(X)
        return margins[:, 0] if len(self.classes_) == 2 else margins

    def predict(self, X: Any) -> Array:
        return self.labels(self.decision_function(X))

    def labels(self, margins: Array) -> Array:
        return self.classes_[margins.argmax(axis=1) if margins.ndim == 2 else (margins > 0).astype(np.intp)]
