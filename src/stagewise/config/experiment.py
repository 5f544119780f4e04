"""Loading params.yaml, and every check of it that needs neither the data nor scikit-learn."""

import re
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from stagewise.config.params import FORMAT, Params
from stagewise.config.recipes import Entry, resolve
from stagewise.core.errors import StagewiseError, suggest
from stagewise.core.imports import UserCode
from stagewise.core.metrics import DEFAULT_METRIC, METRICS, Metric
from stagewise.core.scorers import find_metric, metric_modules
from stagewise.core.tasks import Task

PARAMS_FILE = "params.yaml"
RULE_NAMES = (
    *("all", "prepare", "train", "report", "ingest", "clean", "clean_test", "split", "survey"),
    *("audit", "leaderboard", "probe_models", "render", "submission"),
)
MODEL_RULES = ("search", "shard", "refit", "evaluate", "submit")


@dataclass(frozen=True)
class Experiment:
    text: str
    params: Params
    task: Task
    scoring: Metric
    entries: dict[str, Entry]

    @property
    def metric(self) -> str:
        return self.scoring.name

    def with_members(self, model: str) -> list[str]:
        """Return a model and all its members, each after its own."""
        below = (part for member in self.entries[model].recipe.members for part in self.with_members(member))
        return list(dict.fromkeys([*below, model]))

    @property
    def probabilities(self) -> bool:
        """Whether submissions hold probabilities."""
        form = self.params.submit.form
        return self.scoring.probabilistic if form is None else form == "probabilities"


def load(root: Path = Path()) -> Experiment:
    try:
        return parse((root / PARAMS_FILE).read_bytes().decode("utf-8"), root)
    except FileNotFoundError:
        raise StagewiseError(
            f"There is no {PARAMS_FILE} here. Run this in a project's folder, or make one with `stagewise init`."
        ) from None
    except UnicodeDecodeError:
        raise StagewiseError(f"{PARAMS_FILE} is not UTF-8 text. Save it as UTF-8.") from None


def parse(text: str, root: Path = Path()) -> Experiment:
    params = _validate(text)
    task, metric = _task_and_metric(params, root)
    _check_columns(params)
    _check_names(params)
    _check_options(params, task, metric)
    entries = {name: resolve(name, params, task, metric) for name in params.models}
    if (submitted := params.submit.model) and entries[submitted].recipe.traits.rejects:
        raise _refusal("submit.model", f"{submitted!r} rejects rows, so it is never submitted. Choose another.")
    try:
        TopologicalSorter({name: entry.recipe.members for name, entry in entries.items()}).prepare()
    except CycleError as error:
        raise _refusal("models", f"{' -> '.join(error.args[1])} are members of each other. Remove one.") from None
    return Experiment(text, params, task, metric, entries)


def _refusal(where: str, why: str) -> StagewiseError:
    return StagewiseError(f"{PARAMS_FILE}: {where}: {why}" if where else f"{PARAMS_FILE}: {why}")


def _validate(text: str) -> Params:
    try:
        # YAML 1.2, as DVC reads it: `1e-3` is a number and `no` is a word.
        document = YAML(typ="safe", pure=True).load(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or error
        raise _refusal(f"line {mark.line + 1}" if mark else "", f"not valid YAML: {problem}.") from None
    if not isinstance(document, dict):
        raise _refusal("", "it must hold the sections data, features and models.")
    if (version := document.get("version", FORMAT)) != FORMAT:
        raise _refusal("version", f"this Stagewise reads format {FORMAT}, not {version!r}. Upgrade Stagewise.")
    try:
        return Params.model_validate(document)
    except ValidationError as error:
        raise _explain(error) from None


def _explain(error: ValidationError) -> StagewiseError:
    first = error.errors()[0]
    # Besides keys, a location names the branches of a union that were tried.
    where = ".".join(str(part) for part in first["loc"] if "[" not in str(part))
    match first["type"]:
        case "value_error":
            why = str(first["ctx"]["error"])
        case "missing":
            why = "this key is required. Add it."
        case "literal_error":
            choices = re.findall(r"'([^']*)'", first["ctx"]["expected"])
            why = f"unknown value {first['input']!r}. {suggest(first['input'], choices)}"
        case "list_type":
            why = f"this must be a list. Write [{first['input']}]."
        case "model_type" | "dict_type":
            why = f"this must be `key: value` pairs, not {first['input']!r}."
        case _:
            why = f"{first['msg']}, not {first['input']!r}."
    return _refusal(where, why)


def _task_and_metric(params: Params, root: Path) -> tuple[Task, Metric]:
    name = params.search.metric or DEFAULT_METRIC[params.data.task or "classification"]
    try:
        with UserCode(root).active() if metric_modules(name) else nullcontext():
            metric = find_metric(name, params.data.task)
    except StagewiseError as error:
        raise _refusal("search.metric", str(error)) from None
    task = params.data.task or metric.task
    if task != metric.task:
        fitting = ", ".join(name for name, other in METRICS.items() if other.task == task)
        raise _refusal("search.metric", f"{name} does not score {task}. Choose from: {fitting}.")
    return task, metric


def _check_columns(params: Params) -> None:
    columns = Counter(column for column, _ in params.features.roles())
    if not columns:
        raise _refusal("features", "no column is listed. List at least one.")
    for column, count in columns.items():
        if count > 1:
            raise _refusal("features", f"{column!r} is listed twice. Give it one role.")
    if params.data.target in (*columns, params.data.id, params.data.weight):
        raise _refusal(
            "data.target", f"{params.data.target!r} cannot also be a feature, the id or the weight. Remove it there."
        )


def _check_names(params: Params) -> None:
    taken = {*RULE_NAMES, *(f"{rule}_{name}" for rule in MODEL_RULES for name in params.models)}
    folders = Counter(name.lower() for name in params.models)
    for name in params.models:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,59}", name):
            raise _refusal("models", f"{name!r} cannot name a rule. Use a letter, then letters, digits, _ or -.")
        if name in taken or folders[name.lower()] > 1:
            raise _refusal("models", f"the name {name!r} is taken by another rule. Try '{name}_model'.")
    if len(preferred := [name for name, model in params.models.items() if model.preferred]) > 1:
        raise _refusal("models", f"{' and '.join(preferred)} are each `preferred`. Keep that key on one.")
    named = [("report.importance", name) for name in params.report.importance]
    for where, wanted in [("submit.model", params.submit.model), *named]:
        if wanted is not None and wanted not in params.models:
            raise _refusal(where, f"unknown model {wanted!r}. {suggest(wanted, params.models)}")


def _check_options(params: Params, task: Task, metric: Metric) -> None:
    if params.split.group and params.split.time:
        raise _refusal("split", "rows are split by `group` or by `time`, not both. Keep one.")
    if params.split.copies == "together" and (params.split.group or params.split.time):
        raise _refusal("split.copies", "`together` is a split of its own. Remove it, or `group` or `time`.")
    if params.data.first_id is not None and not params.data.id:
        raise _refusal("data.first_id", "this needs `data.id`, to name the column. Add it.")
    if params.split.time and params.search.repeats > 1:
        raise _refusal("search.repeats", "folds by time are the same every time. Remove `repeats`.")
    if params.search.tune_threshold and not metric.tunable:
        raise _refusal("search.tune_threshold", f"no threshold can be tuned for {metric.name}. Remove this key.")
    if task == "regression" and params.submit.threshold:
        raise _refusal("submit.threshold", "a regression has no classes. Remove this key.")
    if task == "regression" and params.submit.form == "probabilities":
        raise _refusal("submit.form", "a regression has no probabilities. Remove this key.")
    if task == "regression" and params.data.positive is not None:
        raise _refusal("data.positive", "a regression has no classes. Remove this key.")
