"""CatBoost, which takes categories as they are."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import catboost
import numpy as np
import pandas as pd

from stagewise.core.prediction import Array, Prediction
from stagewise.learning.adapters.staged import Reader, StagedAdapter
from stagewise.learning.estimators import Values
from stagewise.learning.portable import State
from stagewise.learning.prepared import Prepared

SIZE_ALIASES = ("n_estimators", "num_boost_round", "num_trees")


class CatBoostAdapter(StagedAdapter):
    size, default_size, monotone_key = "iterations", 1000, "monotone_constraints"

    def has_stages(self, values: Values) -> bool:
        # With no learning rate given, it picks one by the number of rounds.
        fixed_rate = values.get("learning_rate") is not None
        return (
            super().has_stages(values)
            and fixed_rate
            and not values.keys() & {*SIZE_ALIASES, "model_shrink_rate"}
            and not self.recipe.monotone
        )

    def fit(self, estimator: Any, data: Prepared, **options: Any) -> None:
        estimator.set_params(cat_features=data.categorical)
        super().fit(estimator, data, **options)

    def constraints(self, directions: tuple[int, ...]) -> Any:
        return list(directions)

    def shaped(self, estimator: Any, X: Array) -> Any:
        categories = (
            estimator.get_cat_feature_indices() if estimator.is_fitted() else estimator.get_param("cat_features")
        )
        return (
            pd.DataFrame(X).fillna(dict.fromkeys(categories, -1)).astype(dict.fromkeys(categories, int))
            if categories
            else X
        )

    def stages(self, estimator: Any, X: Array) -> Iterator[Reader]:
        staged = estimator.staged_predict_proba if self.classes else estimator.staged_predict
        return (partial(self.read, output) for output in staged(self.shaped(estimator, X), thread_count=1))

    def predict(self, estimator: Any, X: Array) -> Prediction:
        predict = estimator.predict_proba if self.classes else estimator.predict
        return self.read(predict(self.shaped(estimator, X), thread_count=1))

    def read(self, output: Array) -> Prediction:
        return Prediction.from_proba(output) if self.classes else Prediction(output)

    def dump(self, estimator: Any) -> State:
        notes = estimator.get_metadata()
        for key in ("model_guid", "train_finish_time", "training"):  # they differ between two fits
            if key in notes:
                del notes[key]
        with tempfile.TemporaryDirectory() as folder:
            estimator.save_model(path := str(Path(folder, "model")))
            return {"form": "catboost", "model": np.fromfile(path, np.uint8)}

    def load(self, state: State) -> Any:
        estimator = catboost.CatBoostClassifier() if self.classes else catboost.CatBoostRegressor()
        return estimator.load_model(blob=state["model"].tobytes())
