"""Building the libraries' estimators from a recipe, and reading their predictions."""

import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor

from stagewise.config.recipes import Recipe
from stagewise.core.errors import StagewiseError, suggest
from stagewise.core.imports import import_object
from stagewise.core.prediction import Array, Prediction
from stagewise.dataset.schema import Target
from stagewise.learning.portable import Forest, Linear
from stagewise.reading.levels import LevelIndex

Values = dict[str, Any]


def build(recipe: Recipe, candidate: Values, target: Target) -> Any:
    """Return an unfitted estimator. It is seeded unless params seed it, and uses one thread."""
    values = {key: _for_class_numbers(key, value, target) for key, value in (recipe.fixed | candidate).items()}
    estimator = bare(recipe, values)
    known = estimator.get_params()
    if type(estimator).__module__.startswith("catboost"):  # it lists only what has been set, and refuses two aliases
        quiet = {} if values.keys() & {"verbose", "silent", "logging_level"} else {"logging_level": "Silent"}
        seed = {} if values.keys() & {"random_seed", "random_state"} else {"random_seed": recipe.seed}
        return estimator.set_params(**quiet | seed | values | {"thread_count": 1, "allow_writing_files": False})
    defaults = {key: recipe.seed for key in known if key.endswith("random_state") and known[key] is None}
    seeded = {key: value for key, value in values.items() if key not in defaults or value is not None}
    threads: Values = {
        key: 1 for key in known if key.endswith("n_jobs") and not type(estimator).__module__.startswith("sklearn")
    }
    threads |= {key: None for key in values if key.endswith("n_jobs") and key not in threads}
    return estimator.set_params(**(defaults | seeded | threads))


def bare(recipe: Recipe, values: Values) -> Any:
    if recipe.traits.combiner:
        assert recipe.base is not None
        return import_object(recipe.base)()
    factory = import_object(recipe.estimator)
    if recipe.base:
        return factory(estimator=import_object(recipe.base)())
    required = [name for name, given in inspect.signature(factory).parameters.items() if given.default is given.empty]
    return factory(**{name: values[name] for name in required if name in values})


def _for_class_numbers(key: str, value: Any, target: Target) -> Any:
    """Return class weights by class number, which is all that estimators see of labels."""
    if not key.endswith("class_weight") or not isinstance(value, Mapping):
        return value
    numbers = {label: LevelIndex(target.classes).find(str(label)) for label in value}
    for label, number in numbers.items():
        if number is None:
            raise ValueError(f"{key} names no class {label!r}. {suggest(label, target.classes)}")
    return {numbers[label]: weight for label, weight in value.items()}


def check_task(estimator: Any, recipe: Recipe) -> None:
    if not (is_classifier if recipe.task == "classification" else is_regressor)(estimator):
        raise StagewiseError(f"{recipe.estimator} does not do {recipe.task}. Name an estimator that does.")


# For these, the label follows from an output that is computed anyway.
_LABEL_IS_MOST_PROBABLE = (
    "sklearn.tree",
    "sklearn.ensemble._forest",
    "sklearn.neural_network",
    "lightgbm",
    "xgboost",
)


def predict(estimator: Any, X: Array, classes: int) -> Prediction:
    """Return everything that a fitted estimator says about the rows."""
    if isinstance(estimator, Linear | Forest):
        return estimator.prediction(X)
    if not classes:
        return Prediction(np.asarray(estimator.predict(X), dtype=float).ravel())
    proba = estimator.predict_proba(X) if hasattr(estimator, "predict_proba") else None
    if proba is not None and type(estimator).__module__.startswith(_LABEL_IS_MOST_PROBABLE):
        return Prediction.from_proba(proba)
    margin = estimator.decision_function(X) if hasattr(estimator, "decision_function") else None
    labels = np.asarray(estimator.predict(X)).ravel().astype(np.intp)
    if proba is None and margin is None:
        proba = np.eye(classes)[labels]
    return Prediction(labels, proba, margin)
