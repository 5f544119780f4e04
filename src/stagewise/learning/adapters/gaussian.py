"""A Gaussian process: its labels come from its margins, which halves the cost of predicting."""

from typing import Any

from stagewise.core.prediction import Array, Prediction
from stagewise.learning.adapters.plain import Adapter


class GaussianAdapter(Adapter):
    def predict(self, estimator: Any, X: Array) -> Prediction:
        if not self.classes:
            return super().predict(estimator, X)
        margins = estimator.decision_function(X)
        return Prediction(estimator.labels(margins), None, margins)
