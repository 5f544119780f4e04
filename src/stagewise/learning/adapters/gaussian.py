"""A Gaussian process: its labels come from its margins, which halves the cost of predicting."""

from typing import Any

from stagewise.core.prediction import Array, Prediction
from stagewise.learning.adapters.plain import Adapter
from stagewise.learning.gaussian import FITTED, GaussianProcessClassifier, GaussianProcessRegressor
from stagewise.learning.portable import State


class GaussianAdapter(Adapter):
    def predict(self, estimator: Any, X: Array) -> Prediction:
        if not self.classes:
            return super().predict(estimator, X)
        margins = estimator.decision_function(X)
        return Prediction(estimator.labels(margins), None, margins)

    def dump(self, estimator: Any) -> State:
        return {"form": "gaussian_process"} | {
            name: vars(estimator)[name] for name in FITTED if name in vars(estimator)
        }

    def load(self, state: State) -> Any:
        estimator = GaussianProcessClassifier() if self.classes else GaussianProcessRegressor()
        for name in state.keys() & FITTED:
            setattr(estimator, name, state[name])
        return estimator
