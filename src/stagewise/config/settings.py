"""What each step sees of params.yaml. A step reruns when that changes, and for no other edit."""

import json
from dataclasses import dataclass, field
from typing import Any

from stagewise.config.experiment import Experiment
from stagewise.core.digests import of_text
from stagewise.core.imports import module_of


@dataclass(frozen=True)
class Settings:
    values: dict[str, Any] = field(default_factory=dict)  # the keyword arguments of the script's `main`
    imports: tuple[str, ...] = ()  # the modules that it imports by name: a library's, or the user's own
    model: str | None = None
    # A hash of the params behind these values as the user wrote them, which a change of a default leaves alone.
    written: str = ""


def ingest(experiment: Experiment) -> Settings:
    return Settings(_columns(experiment) | {"read": experiment.params.read})


def clean(experiment: Experiment) -> Settings:
    params = experiment.params
    later = {"copies": params.split.copies, "first_id": params.data.first_id}
    given = {key: value for key, value in later.items() if value is not None}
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
    return Settings(
        {"metric": experiment.metric, "regions": params.report.regions, "tune_threshold": params.search.tune_threshold}
    )


def search(experiment: Experiment, model: str) -> Settings:
    entry = experiment.entries[model]
    tune = experiment.params.search.tune_threshold and not entry.recipe.traits.rejects
    return _of_model(experiment, model, space=entry.space, metric=experiment.metric, tune_threshold=tune)


def refit(experiment: Experiment, model: str) -> Settings:
    entry = experiment.entries[model]
    if entry.recipe.traits.combiner:
        return _of_model(experiment, model)
    return _of_model(experiment, model, final=entry.final)


def evaluate(experiment: Experiment, model: str) -> Settings:
    return _of_model(experiment, model, metric=experiment.metric)


def submit(experiment: Experiment, model: str) -> Settings:
    return _of_model(experiment, model, **_form(experiment))


def leaderboard(experiment: Experiment) -> Settings:
    kinds = [(name, entry.recipe.kind) for name, entry in experiment.entries.items()]  # in order: ties go to the first
    return Settings({"metric": experiment.metric, "kinds": kinds})


def submission(experiment: Experiment) -> Settings:
    return Settings({"model": experiment.params.submit.model} | _form(experiment))


def audit(experiment: Experiment) -> Settings:
    return Settings()


def render(experiment: Experiment) -> Settings:
    return Settings({"params": experiment.params, "metric": experiment.metric, "entries": experiment.entries})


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
    ]
    imports = module_of(recipe.traits.adapter), module_of(recipe.estimator)
    return Settings({"recipe": recipe} | values, imports, model, of_text(json.dumps(written, sort_keys=True))[:16])
