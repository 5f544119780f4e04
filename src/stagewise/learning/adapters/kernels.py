"""The RBF SVM: one kernel matrix serves every C."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from stagewise.core.prediction import Array, Prediction
from stagewise.learning.adapters.plain import Adapter, Score, Sharing, Trial
from stagewise.learning.estimators import Values
from stagewise.learning.prepared import Prepared

MOST_ROWS = 8_000  # a kernel matrix of 0.5 GB per worker
BATCH_ROWS = 128
SHARED = ("C", "epsilon", "class_weight")


class KernelAdapter(Adapter):
    def predict(self, estimator: Any, X: Array) -> Prediction:
        if hasattr(estimator, "predict_proba") or getattr(estimator, "decision_function_shape", "ovr") != "ovr":
            return super().predict(estimator, X)
        if self.classes > 2:
            # A margin is a class's votes plus less than a third, so one pass over the kernel gives both outputs.
            margin = estimator.decision_function(X)
            return Prediction((margin if estimator.break_ties else margin.round()).argmax(axis=1), margin=margin)
        if estimator.kernel == "rbf" and len(estimator.support_) and np.isfinite(X).all():
            # The library computes the kernel a pair of rows at a time, several times slower.
            batches = np.array_split(X, -(-len(X) // BATCH_ROWS))
            kernels = (_kernel(batch, estimator.support_vectors_, estimator.gamma) for batch in batches)
            sums = [np.einsum("ij,j->i", kernel, estimator.dual_coef_[0]) for kernel in kernels]
            output = np.concatenate(sums) + estimator.intercept_[0]
        else:
            output = estimator.decision_function(X) if self.classes else estimator.predict(X)
        return Prediction((output >= 0).astype(np.intp), margin=output) if self.classes else Prediction(output)

    def fit(self, estimator: Any, data: Prepared, **options: Any) -> None:
        if estimator.gamma in ("scale", "auto"):
            estimator.set_params(gamma=_gamma(estimator.gamma, data.X))
        super().fit(estimator, data, **options)


class KernelSharing(Sharing):
    adapter: KernelAdapter

    def shared(self, values: Values) -> Sequence[str]:
        gamma = values.get("gamma", "scale")
        known = values.keys() <= {*SHARED, "gamma", "random_state", "tol", "max_iter", "cache_size"}
        return SHARED if known and (gamma in ("scale", "auto") or (type(gamma) in (int, float) and gamma > 0)) else ()

    def run(self, candidates: list[Values], data: Prepared, valid: Array, curve: Score | None) -> Iterator[Trial]:
        values = self.recipe.fixed | candidates[0]
        if len(data.X) > MOST_ROWS or not self.shared(values):
            yield from super().run(candidates, data, valid, curve)
            return
        gamma = _gamma(values.get("gamma", "scale"), data.X)
        kernel = _kernel(data.X, data.X, gamma)
        rows = [
            kernel if data.seen is data.X else _kernel(data.seen, data.X, gamma),
            _kernel(valid, data.X, gamma),
        ]
        for index, candidate in enumerate(candidates):
            estimator = (
                self.adapter.build(candidate).set_params(kernel="precomputed").fit(kernel, data.y, data.truth.weights)
            )
            yield Trial(index, self.adapter.predict(estimator, rows[0]), self.adapter.predict(estimator, rows[1]))


def _gamma(setting: str | float, X: Array) -> float:
    if setting == "scale":
        return 1 / (X.shape[1] * X.var()) if X.var() else 1.0
    return 1 / X.shape[1] if setting == "auto" else float(setting)


def _kernel(rows: Array, fitting: Array, gamma: float) -> Array:
    # cdist, unlike a matrix product, gives equal rows exactly equal values.
    kernel = cdist(rows, fitting, "sqeuclidean")
    kernel *= -gamma
    return np.exp(kernel, out=kernel)
