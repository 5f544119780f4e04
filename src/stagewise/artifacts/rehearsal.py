"""Checks of the models that only their libraries can make, before any search."""

import inspect
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from stagewise.artifacts import foreign
from stagewise.config.params import Features, Range
from stagewise.config.recipes import Recipe, Space
from stagewise.core.errors import StagewiseError, describe, suggest
from stagewise.core.imports import import_object, user_modules
from stagewise.core.job import Job
from stagewise.dataset.schema import Feature, Target
from stagewise.dataset.table import Dataset
from stagewise.learning import estimators
from stagewise.learning.adapters.plain import adapter_for
from stagewise.learning.prepared import Prepared

ROWS = 120


def check_models(job: Job, *, models: Mapping[str, Mapping[str, Any]], features: Features, weighted: bool) -> None:
    for name, settings in models.items():
        check_entry(name, settings["recipe"], settings["space"], weighted=weighted)
        try:
            _rehearse(settings["recipe"], _first_candidate(settings["space"]), features)
        except Exception as error:
            raise StagewiseError(
                f"params.yaml: models.{name}: it could not be saved and loaded: {describe(error)}"
            ) from None


def _first_candidate(space: Space) -> dict[str, Any]:
    return {key: values.low if isinstance(values, Range) else values[0] for key, values in space.grids[0].items()}


def check_entry(name: str, recipe: Recipe, space: Space, *, weighted: bool = False) -> None:
    """Refuse an entry whose estimator cannot be made, or does not have a parameter that it names."""
    given = dict.fromkeys(key for grid in space.grids for key in grid) | recipe.fixed | _first_candidate(space)
    try:
        if recipe.preprocess and recipe.preprocess.transformer:
            import_object(recipe.preprocess.transformer)
        if recipe.traits.combiner and not recipe.base:
            valid = list(import_object(recipe.estimator).options)
        else:
            estimator = estimators.bare(recipe, given)
            estimators.check_task(estimator, recipe)
            valid = import_object(recipe.traits.adapter).parameters(estimator, recipe, given)
            fitted = estimator.estimator if recipe.kind == "adaboost" else estimator
            if weighted and not _takes_weights(fitted):
                raise StagewiseError(
                    f"{type(fitted).__name__} takes no row weights. Remove this model, or data.weight."
                )
        for key in given:
            if key not in valid:
                wrapped = [each for each in valid if each.endswith(f"__{key}")]
                raise StagewiseError(f"unknown parameter {key!r}. {suggest(wrapped[0] if wrapped else key, valid)}")
    except Exception as error:
        hint = "" if isinstance(error, StagewiseError) else ". Name a scikit-learn-compatible estimator class."
        raise StagewiseError(f"params.yaml: models.{name}: {describe(error)}{hint}") from None


def _takes_weights(estimator: Any) -> bool:
    return "sample_weight" in inspect.signature(estimator.fit).parameters


def _rehearse(recipe: Recipe, candidate: dict[str, Any], listed: Features) -> None:
    """Fit the user's estimator or transformer on a few made-up rows, then save it and load it."""
    if recipe.preprocess is None or not (recipe.kind == "custom" or recipe.preprocess.transformer):
        return
    data = _made_up(recipe, listed)
    try:
        with warnings.catch_warnings(action="ignore"):
            adapter, prepared = adapter_for(recipe, data.target), Prepared(data, np.arange(ROWS), recipe)
            learned = prepared.preprocessor.learned
            fitted = [(learned.transformer, recipe.packages)] if learned else []
            if recipe.kind == "custom":
                adapter.fit(estimator := adapter.build(candidate), prepared)
                fitted.append((estimator, ()))
    except Exception:
        return  # it may need the real rows; if not, the search's first fit says why it fails
    for each, whole in fitted:
        foreign.loads(foreign.dumps(each), packages=recipe.packages, own=[*user_modules(), *whole])


def _made_up(recipe: Recipe, listed: Features) -> Dataset:
    random = np.random.default_rng(0)
    features = [Feature(name=name, source=name, role="continuous") for name in (*listed.continuous, *listed.discrete)]
    features += [
        Feature(name=name, source=name, role="categorical", levels=["a", "b", "c"]) for name in listed.categorical
    ]
    features = features or [Feature(name="x", source="x", role="continuous")]
    X = np.column_stack([random.random(ROWS) if each.is_number else random.integers(3, size=ROWS) for each in features])
    if recipe.task == "regression":
        return Dataset(X.astype(float), 1 + random.random(ROWS), features, Target(name="y", task=recipe.task))
    target = Target(name="y", task=recipe.task, classes=["0", "1"], positive=1)
    return Dataset(X.astype(float), np.arange(ROWS) % 2, features, target)
