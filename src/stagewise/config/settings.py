"""What each step sees of params.yaml. A step reruns when that changes, and for no other edit."""

import json
from dataclasses import dataclass, field, replace
from importlib import metadata
from typing import Any

from stagewise.config.experiment import Experiment
from stagewise.config.recipes import ADAPTIVE_SEARCH, SCREEN
from stagewise.core.digests import of_text
from stagewise.core.imports import module_of
from stagewise.core.scorers import metric_modules


@dataclass(frozen=True)
class Settings:
    values: dict[str, Any] = field(default_factory=dict)  # the keyword arguments of the script's `main`
    imports: tuple[str, ...] = ()  # the modules that it imports by name: a library's, or the user's own
    model: str | None = None
    # A hash of the params behind these values as the user wrote them, which a change of a default leaves alone.
    written: str = ""


def ingest(experiment: Experiment) -> Settings:
    data = experiment.params.data
    return Settings(
        _columns(experiment) | {"read": experiment.params.read} | _if_set(weight=data.weight, extra=data.extra)
    )


def clean(experiment: Experiment) -> Settings:
    params = experiment.params
    given = _if_set(copies=params.split.copies, first_id=params.data.first_id, weight=params.data.weight)
    return Settings(_columns(experiment) | {"positive": params.data.positive} | given, _function(experiment))


def clean_test(experiment: Experiment) -> Settings:
    return Settings({"read": experiment.params.read} | _form(experiment), _function(experiment))


def split(experiment: Experiment) -> Settings:
    search = experiment.params.search
    return Settings(
        {"split": experiment.params.split, "folds": search.folds, "repeats": search.repeats, "seed": search.seed}
    )


def survey(experiment: Experiment) -> Settings:
    params = experiment.params
    thresholded = params.search.tune_threshold or params.submit.threshold is not None
    values = {"metric": experiment.metric, "regions": params.report.regions, "tune_threshold": thresholded}
    return Settings(values, metric_modules(experiment.metric))


def search(experiment: Experiment, model: str) -> Settings:
    entry, params = experiment.entries[model], experiment.params
    answers = not entry.recipe.traits.rejects
    values = {
        "space": entry.space,
        "metric": experiment.metric,
        "tune_threshold": params.search.tune_threshold and answers,
    }
    found = _of_model(experiment, model, **values, **_if_set(threshold=params.submit.threshold if answers else None))
    searching = (module_of(entry.recipe.traits.sharing), *([module_of(ADAPTIVE_SEARCH)] if entry.space.trials else []))
    return replace(found, imports=(*found.imports, *searching))


def refit(experiment: Experiment, model: str) -> Settings:
    entry = experiment.entries[model]
    if entry.recipe.traits.combiner:
        return _of_model(experiment, model)
    return _of_model(experiment, model, final=entry.final, **_if_set(stretch=entry.stretch, seeds=entry.seeds))


def evaluate(experiment: Experiment, model: str) -> Settings:
    return _of_model(experiment, model, metric=experiment.metric)


def submit(experiment: Experiment, model: str) -> Settings:
    return _of_model(experiment, model, **_form(experiment))


def leaderboard(experiment: Experiment) -> Settings:
    kinds = [(name, entry.recipe.kind) for name, entry in experiment.entries.items()]  # in order: ties go to the first
    modules = metric_modules(experiment.metric)
    given = _if_set(task=experiment.task if modules else None, preferred=experiment.params.preferred)
    return Settings({"metric": experiment.metric, "kinds": kinds} | given, modules)


def submission(experiment: Experiment) -> Settings:
    return Settings({"model": experiment.params.submit.model} | _form(experiment))


def audit(experiment: Experiment) -> Settings:
    return Settings()


def probe_models(experiment: Experiment) -> Settings:
    params, models = experiment.params, experiment.entries
    parts = {model: experiment.with_members(model) for model in models}
    # It predicts with the submitted model, which may be any of them.
    imports = {module for model in models for module in _imports(experiment, model)}
    values = {"submitted": params.submit.model, "others": params.report.importance, "parts": parts}
    return Settings(values, tuple(sorted(imports)))


def render(experiment: Experiment) -> Settings:
    values = {"params": experiment.params, "metric": experiment.metric, "entries": experiment.entries}
    return Settings(values | {"version": metadata.version("stagewise")}, metric_modules(experiment.metric))


def _if_set(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _columns(experiment: Experiment) -> dict[str, Any]:
    params = experiment.params
    return {
        "target": params.data.target,
        "id": params.data.id,
        "task": experiment.task,
        "features": params.features,
        "group": params.split.group,
        "time": params.split.time,
    }


def _function(experiment: Experiment) -> tuple[str, ...]:
    function = experiment.params.features.function
    return (module_of(function),) if function else ()


def _form(experiment: Experiment) -> dict[str, Any]:
    return {"probabilities": experiment.probabilities, "header": experiment.params.submit.header}


def _of_model(experiment: Experiment, model: str, **values: Any) -> Settings:
    recipe = experiment.entries[model].recipe
    params = experiment.params
    sections = (params.models[model], params.preprocess, params.search)
    written = [
        *(each.model_dump(mode="json", exclude_unset=True) for each in sections),
        experiment.task,
        recipe.members,
        params.submit.threshold,
    ]
    digest = of_text(json.dumps(written, sort_keys=True))[:16]
    return Settings({"recipe": recipe} | values, _imports(experiment, model), model, digest)


def _imports(experiment: Experiment, model: str) -> tuple[str, ...]:
    recipe = experiment.entries[model].recipe
    named = (recipe.traits.adapter, recipe.estimator, recipe.preprocess.transformer if recipe.preprocess else None)
    screen = SCREEN if recipe.preprocess and recipe.preprocess.screens else None
    return (*(module_of(path) for path in (*named, screen) if path), *metric_modules(experiment.metric))
