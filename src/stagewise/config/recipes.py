"""A model's entry with every default filled in."""

import math
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from stagewise.config.kinds import KINDS, Form, Kind
from stagewise.config.params import Grid, Model, Params, Preprocess, Range
from stagewise.core import limits
from stagewise.core.errors import StagewiseError, suggest
from stagewise.core.imports import module_of
from stagewise.core.metrics import METRICS, Metric
from stagewise.core.tasks import Task

ADAPTIVE_SEARCH = "stagewise.search.adaptive.AdaptiveSearch"  # by name, so that no other search depends on Optuna
SCREEN = "stagewise.learning.screening.Screen"  # likewise for LightGBM


@dataclass(frozen=True)
class Recipe:
    """All that it takes to fit one candidate, except the candidate's own values."""

    kind: str
    task: Task
    estimator: str
    base: str | None  # import path of the wrapped estimator
    fixed: dict[str, Any]
    preprocess: Preprocess | None  # combiners have none
    log_target: bool
    rows: int | None
    seed: int
    members: tuple[str, ...] = ()
    weights: tuple[float, ...] | None = None
    trusted: tuple[str, ...] = ()
    monotone: dict[str, int] | None = None
    metric: str | None = None  # that a combiner weighs its members by, in place of log loss or squared error

    @property
    def packages(self) -> tuple[str, ...]:
        """Those whose classes its saved form may hold."""
        own = [self.estimator if self.kind == "custom" else None, self.preprocess and self.preprocess.transformer]
        return (*(module_of(path).partition(".")[0] for path in own if isinstance(path, str) and path), *self.trusted)

    @property
    def traits(self) -> Kind:
        return KINDS[self.kind]


@dataclass(frozen=True)
class Space:
    """The candidates of a search."""

    grids: list[Grid]
    sample: int | None = None
    racing: bool = False
    trials: int | None = None

    @property
    def has_ranges(self) -> bool:
        return any(isinstance(values, Range) for grid in self.grids for values in grid.values())

    @property
    def size(self) -> int:
        if self.trials or self.has_ranges:
            return self.trials or self.sample or 0
        whole = sum(math.prod(len(each) for each in grid.values() if isinstance(each, list)) for grid in self.grids)
        return min(whole, self.sample or whole)


@dataclass(frozen=True)
class Entry:
    recipe: Recipe
    space: Space
    final: str
    stretch: float | None = None
    seeds: int | None = None


def resolve(name: str, params: Params, task: Task, metric: Metric | str) -> Entry:
    try:
        return _resolve(params.models[name], params, task, METRICS[metric] if isinstance(metric, str) else metric)
    except ValueError as error:
        raise StagewiseError(f"params.yaml: models.{name}: {error}") from None


def _resolve(model: Model, params: Params, task: Task, metric: Metric) -> Entry:
    kind = model.kind or "custom"
    form = _form(kind, task)
    _refuse_foreign_keys(model, kind, form)
    if kind == "custom" and not model.estimator:
        raise ValueError("give a `kind`, or an `estimator` by import path.")

    fixed, default_grid, scaling = form.fixed, form.grid, form.preprocess
    base = None
    if form.base:
        base_kind = model.base or form.base
        base = _form(base_kind, task)
        if KINDS[base_kind].combiner or base.base or not base.estimator:
            raise ValueError(f"{base_kind!r} cannot be a base. Choose a single learner, such as decision_tree.")
        if kind == "stacking":
            fixed, default_grid = base.fixed, base.grid
        else:
            fixed = {f"estimator__{key}": value for key, value in base.fixed.items()}
            scaling = base.preprocess
            if model.base not in (None, form.base):
                default_grid = {key: values for key, values in form.grid.items() if "__" not in key}
            elif kind == "adaboost":  # the library's own default tree
                fixed["estimator__max_depth"] = 1 if task == "classification" else 3

    combiner = KINDS[kind].combiner
    members = _members(model, params) if combiner else ()
    preprocess = None if combiner else _preprocess(model, params, scaling, kind, task)
    recipe = Recipe(
        kind=kind,
        task=task,
        estimator=model.estimator or form.estimator,
        base=base.estimator if base else None,
        fixed=fixed | model.fixed,
        preprocess=preprocess,
        log_target=metric.name == "rmsle" or (preprocess is not None and preprocess.target == "log"),
        rows=model.rows,
        seed=params.search.seed,
        members=members,
        weights=_weights(model, members),
        trusted=tuple(model.trusted or ()),
        monotone=_monotone(model, params, preprocess),
        metric=metric.name if kind == "weighted_average" and metric.blends else None,
    )
    racing = not (combiner or model.trials) and (params.search.racing if model.racing is None else model.racing)
    if model.stretch and model.final != "refit":
        raise ValueError("`stretch` is for a refit, which has more rows than a fold. Remove it, or `final`.")
    return Entry(recipe, _space(model, default_grid, racing), model.final, model.stretch, model.seeds)


def _form(kind: str, task: Task) -> Form:
    if kind not in KINDS:
        raise ValueError(f"unknown kind {kind!r}. {suggest(kind, KINDS)}")
    if (form := KINDS[kind].form(task)) is None:
        able = ", ".join(name for name, other in KINDS.items() if other.form(task))
        raise ValueError(f"the kind {kind!r} has no {task} form. Remove the entry, or choose from: {able}.")
    if (extra := KINDS[kind].extra) and not find_spec(extra):
        raise ValueError(f"the kind {kind!r} needs its library. Run `pip install {extra}`.")
    return form


def _refuse_foreign_keys(model: Model, kind: str, form: Form) -> None:
    combiner = KINDS[kind].combiner
    takes = {
        "estimator": kind == "custom",
        "monotone": KINDS[kind].monotone,
        "stretch": KINDS[kind].staged,
        "preferred": not KINDS[kind].rejects,
        "base": form.base is not None,
        "members": combiner,
        "weights": kind in ("weighted_average", "weighted_vote"),
    } | dict.fromkeys(("preprocess", "rows", "final", "seeds", "racing", "trials", "trusted"), not combiner)
    for key in sorted(model.model_fields_set):
        if not takes.get(key, True):
            raise ValueError(f"the kind {kind!r} takes no `{key}`. Remove that key.")


def _preprocess(model: Model, params: Params, of_kind: dict[str, Any], kind: str, task: Task) -> Preprocess:
    given = [part.model_dump(exclude_unset=True) for part in (params.preprocess, model.preprocess) if part]
    preprocess = Preprocess(**{key: value for part in (of_kind, *given) for key, value in part.items()})
    if preprocess.encode == "native" and not KINDS[kind].native:
        raise ValueError(f"the kind {kind!r} cannot take `encode: native`. Use onehot, ordinal or target.")
    if preprocess.frame and kind != "custom":
        raise ValueError("`preprocess.frame` is for an `estimator` of your own. Set it on that model alone.")
    if preprocess.splines == 1 or (preprocess.splines and preprocess.impute == "none"):
        raise ValueError("`splines` needs at least 2 knots, and an `impute` other than none.")
    if preprocess.target != "none" and task == "classification":
        raise ValueError("`preprocess.target` is for regression. Remove it.")
    return preprocess


def _monotone(model: Model, params: Params, preprocess: Preprocess | None) -> dict[str, int] | None:
    if not model.monotone or not preprocess:
        return None
    numbers = [*params.features.continuous, *params.features.discrete]
    for column in model.monotone:
        if column not in numbers:
            raise ValueError(f"monotone: {column!r} is not a number feature. {suggest(column, numbers)}")
    if any(
        (preprocess.splines, preprocess.pairs, preprocess.screens, preprocess.encode_numbers, preprocess.transformer)
    ):
        raise ValueError(
            "`monotone` cannot hold through splines, pairs, arithmetic, crosses, encode_numbers or a transformer. "
            "Turn those off."
        )
    return dict(model.monotone)


def _space(model: Model, default: dict[str, list[Any]], racing: bool) -> Space:
    grids: list[Grid]
    if model.grid is None:
        grids = [{key: values for key, values in default.items() if key not in model.fixed}]
    else:
        grids = [model.grid] if isinstance(model.grid, dict) else model.grid or [{}]
    for grid in grids:
        for key, values in grid.items():
            if not values:
                raise ValueError(f"grid.{key} is empty. List at least one value, or remove it.")
            if key in model.fixed and all(key in other for other in grids):
                raise ValueError(f"{key!r} is in both `fixed` and `grid`. Keep one.")
    space = Space(grids, model.sample, racing, model.trials)
    if model.trials and (model.sample or model.racing or len(grids) > 1):
        raise ValueError("`trials` takes one grid, and neither `sample` nor `racing`. Remove those.")
    if space.has_ranges and not (model.trials or model.sample):
        raise ValueError("a grid with a range needs a budget. Add `trials: 40`, or `sample`.")
    if space.size > limits.CANDIDATES:
        raise ValueError(
            f"the grid has {space.size:,} candidates, and the limit is {limits.CANDIDATES:,}. "
            "List fewer values, or draw some with `sample`."
        )
    return space


def _members(model: Model, params: Params) -> tuple[str, ...]:
    learners = [
        name for name, other in params.models.items() if not (other.kind in KINDS and KINDS[other.kind].combiner)
    ]
    members = model.members or (list(model.weights) if isinstance(model.weights, dict) else learners)
    if not members:
        raise ValueError("a combiner needs members. Add at least one learner to `models`.")
    for member in members:
        if member not in params.models:
            raise ValueError(f"unknown member {member!r}. {suggest(member, params.models)}")
        if (kind := KINDS.get(params.models[member].kind or "")) and kind.rejects:
            raise ValueError(f"{member!r} rejects rows, so it cannot be a member. Use a plurality_vote.")
        if members.count(member) > 1:
            raise ValueError(f"the member {member!r} is listed twice. List it once, and give it a weight.")
    return tuple(members)


def _weights(model: Model, members: tuple[str, ...]) -> tuple[float, ...] | None:
    if (given := model.weights) is None:
        return None
    if len(given) != len(members) or (isinstance(given, dict) and set(given) != set(members)):
        raise ValueError(f"give one weight for each member: {', '.join(members)}.")
    weights = tuple(given[member] for member in members) if isinstance(given, dict) else tuple(given)
    if min(weights) < 0 or not 0 < sum(weights) < math.inf:
        raise ValueError("weights must be finite, not negative, and not all zero.")
    return weights
