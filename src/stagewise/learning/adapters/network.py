"""The neural network: a stage is a round of training."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from stagewise.core.prediction import Array, Prediction
from stagewise.learning.adapters.staged import StagedAdapter, Visit
from stagewise.learning.network.estimator import NetworkClassifier, NetworkRegressor
from stagewise.learning.network.inputs import Encoding
from stagewise.learning.network.neighbours import Neighbours
from stagewise.learning.portable import State
from stagewise.learning.prepared import Prepared


class NetworkAdapter(StagedAdapter):
    size = "rounds"

    def watch(self, estimator: Any, data: Prepared, watched: Sequence[Array], visit: Visit) -> None:
        readers = [partial(self.predict, estimator, X) for X in watched]
        for _ in estimator.fit_rounds(data.X, data.y, data.truth.weights):
            visit(readers)

    def predict(self, estimator: Any, X: Array) -> Prediction:
        outputs = estimator.outputs(X)
        return Prediction.from_proba(outputs) if self.classes else Prediction(outputs)

    def dump(self, estimator: Any) -> State:
        fitted = {"encoding": vars(estimator.encoding_), "weights": estimator.weights_}
        if estimator.voters_:
            fitted["voters"] = vars(estimator.voters_)
        return {"form": "network", "target": {name: getattr(estimator, name) for name in self._of_target}} | fitted

    def load(self, state: State) -> Any:
        estimator = NetworkClassifier() if self.classes else NetworkRegressor()
        estimator.encoding_ = Encoding(**state["encoding"])
        estimator.weights_ = {name: each.astype(float) for name, each in state["weights"].items()}
        estimator.voters_ = Neighbours(**state["voters"]) if "voters" in state else None
        for name in self._of_target:
            setattr(estimator, name, state["target"][name])
        return estimator

    @property
    def _of_target(self) -> tuple[str, ...]:
        return ("classes_",) if self.classes else ("mean_", "spread_")
