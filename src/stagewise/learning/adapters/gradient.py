"""scikit-learn's two gradient boosters."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.utils.extmath import softmax

from stagewise.core.prediction import Array, Prediction
from stagewise.learning.adapters.staged import Reader, StagedAdapter, StagedSharing
from stagewise.learning.adapters.trees import effective_tree
from stagewise.learning.estimators import Values
from stagewise.learning.prepared import Prepared


class _Booster(StagedAdapter):
    zero_is_positive = False

    def stages(self, estimator: Any, X: Array) -> Iterator[Reader]:
        outputs = estimator.staged_decision_function(X) if self.classes else estimator.staged_predict(X)
        return (partial(self._read, estimator, output) for output in outputs)

    def predict(self, estimator: Any, X: Array) -> Prediction:
        return self._read(estimator, estimator.decision_function(X) if self.classes else estimator.predict(X))

    def _read(self, estimator: Any, output: Array) -> Prediction:
        if not self.classes:
            return Prediction(output)
        if self.classes > 2:
            return Prediction.from_margin(output, softmax(output))
        margin = output.ravel()
        positive = expit(2 * margin if estimator.loss == "exponential" else margin)
        labels = margin >= 0 if self.zero_is_positive else margin > 0
        return Prediction(labels.astype(np.intp), np.column_stack([1 - positive, positive]), margin)


class GradientAdapter(_Booster):
    zero_is_positive = True


class GradientSharing(StagedSharing):
    def effective(self, values: Values, width: int) -> Values:
        return effective_tree(values, width)


class HistogramAdapter(_Booster):
    size, monotone_key = "max_iter", "monotonic_cst"

    def fit(self, estimator: Any, data: Prepared, **options: Any) -> None:
        if data.categorical:
            estimator.set_params(categorical_features=data.categorical)
        super().fit(estimator, data, **options)
