"""XGBoost: one quantised matrix per fold, and predictions that grow a tree at a time."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

import numpy as np
import xgboost

from stagewise.core.prediction import Array, Prediction
from stagewise.learning.adapters.staged import Reader, StagedAdapter, StagedSharing, Visit
from stagewise.learning.estimators import Values
from stagewise.learning.portable import State
from stagewise.learning.prepared import Prepared

# Parameters that the wrapper hands to the booster untouched, and that leave the matrix alone.
DRIVEN = {
    *("n_estimators", "learning_rate", "max_depth", "max_leaves", "grow_policy", "min_child_weight", "gamma"),
    *("subsample", "colsample_bytree", "colsample_bylevel", "colsample_bynode", "reg_alpha", "reg_lambda"),
    *(
        "max_delta_step",
        "scale_pos_weight",
        "max_cat_to_onehot",
        "max_cat_threshold",
        "random_state",
        "max_bin",
    ),
}


class XGBoostAdapter(StagedAdapter):
    monotone_key = "monotone_constraints"

    def has_stages(self, values: Values) -> bool:
        return (
            super().has_stages(values)
            and values.get("booster") in (None, "gbtree")
            and values.get("objective") != "multi:softmax"
            and not any(key in values for key in ("rate_drop", "missing"))
        )

    def fit(self, estimator: Any, data: Prepared, **options: Any) -> None:
        if data.categorical:
            estimator.set_params(enable_categorical=True, feature_types=_feature_types(data))
        super().fit(estimator, data, verbose=False, **options)

    def stages(self, estimator: Any, X: Array) -> Iterator[Reader]:
        booster = estimator.get_booster()
        matrix = xgboost.DMatrix(X, feature_types=booster.feature_types, enable_categorical=True, nthread=1)
        return (partial(self.read, booster, matrix, stage + 1) for stage in range(booster.num_boosted_rounds()))

    def read(self, booster: xgboost.Booster, matrix: xgboost.DMatrix, stage: int) -> Prediction:
        # The booster keeps each matrix's running sum, so this adds only the trees since the last call.
        output = booster.predict(matrix, iteration_range=(0, stage), validate_features=False)
        if not self.classes:
            return Prediction(output.astype(float))
        return Prediction.from_proba(np.column_stack([1 - output, output]) if output.ndim == 1 else output)

    def dump(self, estimator: Any) -> State:
        return {"form": "xgboost", "model": np.frombuffer(estimator.get_booster().save_raw("ubj"), np.uint8)}

    def load(self, state: State) -> Any:
        estimator = (xgboost.XGBClassifier if self.classes else xgboost.XGBRegressor)()
        estimator.load_model(bytearray(state["model"]))
        return estimator.set_params(missing=self.recipe.fixed.get("missing", np.nan))


class XGBoostSharing(StagedSharing):
    adapter: XGBoostAdapter

    def grow(self, candidate: Values, data: Prepared, valid: Array, visit: Visit) -> None:
        if (
            not (self.recipe.fixed | candidate).keys() <= DRIVEN
            or self.recipe.monotone
            or data.truth.weights is not None
        ):
            super().grow(candidate, data, valid, visit)
            return
        estimator = self.adapter.build(candidate)
        params = estimator.get_xgb_params()
        if self.classes > 2:
            params |= {"objective": "multi:softprob", "num_class": self.classes}
        fitting = _quantised(data, estimator.max_bin)
        plain = partial(xgboost.DMatrix, feature_types=_feature_types(data), enable_categorical=True, nthread=1)
        watched = [fitting if data.seen is data.X else plain(data.seen), plain(valid)]
        booster = xgboost.Booster(params, [fitting])
        for stage in range(self.adapter.length(candidate)):
            booster.update(fitting, stage)
            visit([partial(self.adapter.read, booster, matrix, stage + 1) for matrix in watched])


def _feature_types(data: Prepared) -> list[str] | None:
    return ["c" if index in data.categorical else "q" for index in range(data.X.shape[1])] if data.categorical else None


@lru_cache(maxsize=1)
def _quantised(data: Prepared, max_bin: int | None) -> xgboost.QuantileDMatrix:
    return xgboost.QuantileDMatrix(
        data.X,
        data.y,
        feature_types=_feature_types(data),
        enable_categorical=True,
        max_bin=max_bin,
        nthread=1,
    )
