"""LightGBM: stages are read while it trains, when it has every row's running sum at hand."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import lightgbm
import numpy as np

from stagewise.config.recipes import Recipe
from stagewise.core.prediction import Array, Prediction
from stagewise.learning.adapters.staged import StagedAdapter, Visit
from stagewise.learning.estimators import Values
from stagewise.learning.portable import State
from stagewise.learning.prepared import Prepared

FEW_ROWS = 500  # for which starting threads costs more than it saves


@cache
def _aliases() -> dict[str, list[str]]:
    """Return every name of each parameter, as the library itself lists them."""
    return lightgbm.basic._ConfigAliases._get_all_param_aliases()


class LightGBMAdapter(StagedAdapter):
    monotone_key = "monotone_constraints"

    @classmethod
    def parameters(cls, estimator: Any, recipe: Recipe, given: Values) -> list[str]:
        return [*estimator.get_params(), *(name for names in _aliases().values() for name in names)]

    def has_stages(self, values: Values) -> bool:
        unstaged = {
            name for key in ("num_iterations", "early_stopping_round", "linear_tree") for name in _aliases()[key]
        }
        boosting = {values.get(name, "gbdt") for name in _aliases()["boosting"]}
        return super().has_stages(values) and boosting == {"gbdt"} and not values.keys() & (unstaged - {self.size})

    def fit(self, estimator: Any, data: Prepared, **options: Any) -> None:
        super().fit(estimator, data, categorical_feature=data.categorical or "auto", **options)

    def watch(self, estimator: Any, data: Prepared, watched: Sequence[Array], visit: Visit) -> None:
        latest: list[Array] = []

        def keep(outputs: Array, _: object) -> tuple[str, float, bool]:
            latest.append(outputs.copy())
            return "", 0.0, False

        def read(booster: lightgbm.Booster, rows: lightgbm.Dataset) -> Prediction:
            booster.eval(rows, "", keep)
            return self._prediction(latest.pop())

        readers: list[Any] = []

        def attach(training: lightgbm.callback.CallbackEnv) -> None:
            if readers:
                return
            booster: Any = training.model
            fitting = booster.train_set
            for X in watched:
                rows = fitting if X is data.X else fitting.create_valid(X, np.zeros(len(X)), params=fitting.params)
                if rows is not fitting:
                    booster.add_valid(rows, "")
                readers.append(partial(read, booster, rows))

        # Rows attached later would miss the starting score if the first round found no split.
        attach.before_iteration = True  # type: ignore[attr-defined]

        def after_round(training: lightgbm.callback.CallbackEnv) -> None:
            visit(readers)

        self.fit(estimator.set_params(metric="None"), data, callbacks=[attach, after_round])

    def predict(self, estimator: Any, X: Array) -> Prediction:
        booster = estimator if isinstance(estimator, lightgbm.Booster) else estimator.booster_
        threads = 1 if len(X) < FEW_ROWS else 0  # 0 is as many as OpenMP allows
        return self._prediction(np.asarray(booster.predict(X, num_threads=threads)))

    def _prediction(self, output: Array) -> Prediction:
        if not self.classes:
            return Prediction(output)
        return Prediction.from_proba(np.column_stack([1 - output, output]) if output.ndim == 1 else output)

    def dump(self, estimator: Any) -> State:
        return {"form": "lightgbm", "model": np.frombuffer(estimator.booster_.model_to_string().encode(), np.uint8)}

    def load(self, state: State) -> Any:
        return lightgbm.Booster(model_str=state["model"].tobytes().decode())
