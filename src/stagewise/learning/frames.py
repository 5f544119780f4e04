"""The matrix as a DataFrame with names, for the user's transformers and estimators."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from stagewise.core.errors import StagewiseError, describe
from stagewise.core.imports import import_object
from stagewise.core.prediction import Array
from stagewise.dataset.schema import Feature
from stagewise.learning import transforms


def feature_frame(X: Array, features: Sequence[Feature]) -> pd.DataFrame:
    """Return numbers as they are, and categories as their text. A gap and a new level are both missing."""
    columns: dict[str, Any] = {}
    for feature, column in zip(features, X.T):
        if feature.is_number:
            columns[feature.name] = column.copy()
        elif feature.role == "categorical":
            levels = np.array([*feature.levels, None], dtype=object)
            columns[feature.name] = pd.Series(levels[np.nan_to_num(column, nan=-1).astype(int)], dtype="str")
    return pd.DataFrame(columns)


@dataclass(frozen=True)
class Learned:
    """The user's transformer, fitted, and the columns that it adds."""

    transformer: Any
    features: list[Feature]
    kept: list[int]  # of its outputs: the numbers that are not its inputs passed on
    names: list[str]

    @classmethod
    def fit(cls, path: str, X: Array, y: Array, features: list[Feature], seed: int) -> tuple[Learned, Array]:
        found, frame = import_object(path), feature_frame(X, features)
        try:
            transformer = found() if isinstance(found, type) or not hasattr(found, "fit") else clone(found)
            unseeded = [
                key for key, value in transformer.get_params().items() if key.endswith("random_state") and value is None
            ]
            made = _as_frame(
                transformer.set_params(**dict.fromkeys(unseeded, seed)).fit_transform(frame.copy(), pd.Series(y))
            )
        except Exception as error:
            raise StagewiseError(f"preprocess.transformer {path} failed: {describe(error)}") from None
        if len(made) != len(frame):
            raise StagewiseError(f"preprocess.transformer {path} must return the rows that it was given")
        new = [
            (index, name, column)
            for index, (name, column) in enumerate(made.items())
            if not _passed_on(name, column, frame)
        ]
        for _, name, column in new:
            if not pd.api.types.is_numeric_dtype(column):
                raise StagewiseError(f"preprocess.transformer {path} makes {name!r}, which is not numbers. Encode it")
        learned = cls(transformer, features, [index for index, *_ in new], [f"{name}" for _, name, _ in new])
        return learned, learned._numbers(made)

    def columns(self, X: Array) -> Array:
        return self._numbers(_as_frame(self.transformer.transform(feature_frame(X, self.features))))

    def _numbers(self, made: pd.DataFrame) -> Array:
        numbers = made.iloc[:, self.kept].to_numpy(float, na_value=np.nan)
        return np.where(np.isfinite(numbers), numbers, np.nan)


def _as_frame(made: Any) -> pd.DataFrame:
    if isinstance(made, pd.DataFrame):
        return made.reset_index(drop=True)
    return pd.DataFrame(made.toarray() if hasattr(made, "toarray") else made).infer_objects()


def _passed_on(name: object, column: pd.Series, given: pd.DataFrame) -> bool:
    if name not in given:
        return False
    if pd.api.types.is_numeric_dtype(given[name]) and pd.api.types.is_numeric_dtype(column):
        return np.allclose(column.to_numpy(float, na_value=np.nan), given[name], rtol=1e-6, atol=0, equal_nan=True)
    return not pd.api.types.is_numeric_dtype(column)


@dataclass(frozen=True)
class Naming:
    """The names of a preprocessed matrix's columns, and the levels of those that are native categories."""

    names: list[str]
    levels: dict[str, list[str]]

    def frame(self, X: Array) -> pd.DataFrame:
        frame = pd.DataFrame(X, columns=self.names)
        for name, levels in self.levels.items():
            frame[name] = pd.Categorical.from_codes(frame[name].fillna(-1).astype(int), levels)
        return frame


def name_columns(branches: dict[str, transforms.Branch], widths: dict[str, int], features: Sequence[Feature]) -> Naming:
    """A column that stands for one feature has its name, a one-hot column is `name=level`, and others are numbered."""
    names, levels = list[str](), {}
    for title, branch in branches.items():
        own = [features[index] for index in branch["columns"]]
        if title == "few":
            encoder = branch["transforms"][-1]
            labels = [
                [each.levels[int(code)] if code >= 0 else "(blank)" for code in codes]
                for each, codes in zip(own, encoder["levels"])
            ]
            if encoder["tag"] == "one_hot":
                names += [f"{each.name}={label}" for each, of_one in zip(own, labels) for label in of_one]
                continue
            if np.isnan(encoder["unknown"][0]):
                levels = {each.name: of_one for each, of_one in zip(own, labels)}
        if title in ("continuous", "discrete", "many", "few") and widths[title] == len(own):
            names += [each.name for each in own]
        else:
            names += [f"({title} {number})" for number in range(1, widths[title] + 1)]
    return Naming(names, levels)
