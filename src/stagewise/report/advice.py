"""Advice on each model, as one entry to paste into params.yaml. No holdout score is used here.

An edit adds candidates and keeps those that worked, so the search decides whether it helps.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from stagewise.config.written import one_line, rounded
from stagewise.learning import estimators
from stagewise.learning.adapters.plain import adapter_for
from stagewise.learning.adapters.staged import StagedAdapter
from stagewise.report.results import ModelResult, Results

# As shares of the distance from a constant guess to a perfect score.
OVERFIT_GAP = 0.3
WORTHWHILE_GAIN = 0.01
# Factors that make a model simpler, by the parameter's family, in order of preference.
SIMPLER = {
    "min_samples_leaf": 3,
    "max_depth": 0.5,
    "depth": 0.5,
    "num_leaves": 0.5,
    "max_leaf_nodes": 0.5,
    "n_neighbors": 2,
    "alpha": 10,
    "C": 0.1,
}
SHARES = ("max_features", "max_samples", "subsample", "colsample", "l1_ratio")
MORE_ITERATIONS, LEAST_ITERATIONS = 10, 1_000


@dataclass(frozen=True)
class Reason:
    topic: str
    text: str  # `backticks` mark params
    add: dict[str, Any] = field(default_factory=dict)  # a value for the grid, by parameter
    remove: dict[str, list[Any]] = field(default_factory=dict)
    fix: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Advice:
    model: str
    reasons: list[Reason]
    entry: str | None  # the model's whole entry as YAML, if any reason has an edit


def advise(results: Results) -> Iterator[Advice]:
    for model in results.models.values():
        reasons = [*_failures(model), *_not_converged(results, model)]
        space = model.entry.space
        if not (space.has_ranges or space.trials or space.sample):  # a draw from a larger grid might lose the winner
            for check in (_rising, _edges, _overfitting, _class_weights):
                taken = {key for reason in reasons for key in (*reason.add, *reason.remove, *reason.fix)}
                reasons += [reason for reason in check(results, model) if not taken & reason.add.keys()]
        if reasons:
            edited = any(reason.add or reason.remove or reason.fix for reason in reasons)
            yield Advice(model.name, reasons, _yaml(model.name, _entry(results, model, reasons)) if edited else None)


def _entry(results: Results, model: ModelResult, reasons: list[Reason]) -> dict[str, Any]:
    """Return the entry as the user wrote it, with every edit. A default grid is written out, or it would be lost."""
    entry = results.params.models[model.name].model_dump(exclude_unset=True)
    fixed = dict(entry.pop("fixed", {}))
    written = entry.pop("grid", None)
    grids = [dict(grid) for grid in ([written] if isinstance(written, dict) else written or model.entry.space.grids)]
    for reason in reasons:
        fixed |= reason.fix
        for grid in grids:
            for key in reason.fix:
                grid.pop(key, None)
            for key in reason.remove.keys() & grid.keys():
                grid[key] = [value for value in grid[key] if repr(value) not in map(repr, reason.remove[key])]
        for key, value in reason.add.items():
            fixed.pop(key, None)
            for grid in grids:
                values = grid.get(key) or [_unsearched_value(results, model, key)]
                values = [*values, value] if value not in values else values
                grid[key] = sorted(values) if all(map(_is_number, values)) else values
    grids = [grid for grid in grids if all(grid.values())]
    return entry | ({"fixed": fixed} if fixed else {}) | {"grid": grids[0] if len(grids) == 1 else grids}


def _yaml(name: str, entry: dict[str, Any]) -> str:
    """Return an entry with a line per key, indented as it is under `models`."""
    return "\n".join([f"  {one_line(name)}:", *(f"    {key}: {one_line(value)}" for key, value in entry.items())])


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _settings(results: Results, model: ModelResult) -> dict[str, Any]:
    """Return every parameter of the chosen candidate's estimator, with the defaults."""
    recipe = model.entry.recipe
    if recipe.traits.combiner and not recipe.base:
        return {}
    return estimators.build(recipe, model.chosen.values, results.schema.target).get_params()


def _unsearched_value(results: Results, model: ModelResult, key: str) -> Any:
    """Return what a parameter is in a grid that does not list it."""
    recipe = model.entry.recipe
    if key in recipe.fixed:
        return recipe.fixed[key]
    if key == _size(results, model):
        return len(model.chosen.curve)
    return estimators.bare(recipe, recipe.fixed | model.chosen.values).get_params().get(key)


def _size(results: Results, model: ModelResult) -> str | None:
    """Return the parameter that counts an ensemble's learners."""
    adapter = None if model.staged is None else adapter_for(model.entry.recipe, results.schema.target)
    return adapter.size if isinstance(adapter, StagedAdapter) else None


def _failures(model: ModelResult) -> Iterator[Reason]:
    failed = model.search["status"] == "failed"
    if not failed.any():
        return
    working = {(key, repr(value)) for candidate in model.search["params"][~failed] for key, value in candidate.items()}
    lists = {key for grid in model.entry.space.grids for key, values in grid.items() if isinstance(values, list)}
    broken = {
        key: values
        for key in model.searched
        if key in lists
        and (values := [each for each in model.tried(key) if (key, repr(each)) not in working])
        and not (model.entry.space.sample or model.entry.space.trials)  # a draw may have tried a good value just once
    }
    remedy = f"Drop what never worked from `{'`, `'.join(broken)}`." if broken else "Correct the grid."
    text = (
        f"{failed.sum():,} of {len(failed):,} candidates failed: {model.search['reason'][failed].iloc[0].rstrip('.')}."
    )
    yield Reason("failed", f"{text} {remedy}", remove=broken)


def _not_converged(results: Results, model: ModelResult) -> Iterator[Reason]:
    if not (count := (model.search["status"] == "not converged").sum()):
        return
    limits = {
        key: max(MORE_ITERATIONS * value, LEAST_ITERATIONS)
        for key, value in _settings(results, model).items()
        if key.endswith("max_iter") and _is_number(value) and value > 0
    }
    text = f"{count:,} of {len(model.search):,} candidates stopped before they converged."
    yield Reason("not_converged", " ".join([text, *(f"Raise `{key}`." for key in limits)]), fix=limits)


def _rising(results: Results, model: ModelResult) -> Iterator[Reason]:
    if not (size := _size(results, model)) or model.notes.stopped_at:
        return
    curve = results.metric.sign * np.array(model.chosen.curve)
    if len(curve) < max([4, *filter(_is_number, model.tried(size))]):
        return
    quarter = len(curve) // 4
    if curve[-quarter:].mean() - curve[-2 * quarter : -quarter].mean() > WORTHWHILE_GAIN * results.reach:
        text = f"The score was still improving at the last learner. Try `{size}: {2 * len(curve)}` too."
        yield Reason("rising", text, add={size: 2 * len(curve)})


def _edges(results: Results, model: ModelResult) -> Iterator[Reason]:
    if model.entry.recipe.members and not model.entry.recipe.base:  # its options only steady its weights
        return
    for key, values in model.searched.items():
        chosen, numbers = model.chosen.values.get(key), sorted(filter(_is_number, values))  # type: ignore[type-var]
        # As a share, 1.0 is everything; as a count, 1 is the least.
        if len(numbers) < len(values) or (key.endswith(SHARES) and len(set(map(type, numbers))) > 1):
            continue
        if chosen not in (numbers[0], numbers[-1]) or key == _size(results, model):
            continue
        inner: Any = numbers[1] if chosen == numbers[0] else numbers[-2]
        at_edge, inside = (results.metric.sign * model.scores_at(key, value) for value in (chosen, inner))
        further = _beyond(key, chosen, inner)
        if further is not None and len(inside) and at_edge.max() - inside.max() > WORTHWHILE_GAIN * results.reach:
            text = f"`{key}` is best at {chosen}, the edge of its grid. Try `{further}` too."
            yield Reason("edge", text, add={key: further})


def _beyond(key: str, edge: Any, inner: float) -> float | None:
    """Return the next value past a grid's edge, or None if the parameter ends there."""
    if edge <= 0 or inner <= 0:
        return None if edge <= 0 else _scaled(key, edge, 2)
    return _scaled(key, edge, min(max(edge / inner, 0.1), 10))


def _scaled(key: str, value: Any, factor: float) -> float | None:
    """Return another value, of the same type and about `factor` times as large, if the parameter allows one."""
    further = value * factor
    if isinstance(value, int) and key.rpartition("__")[2] not in ("C", "alpha"):
        further = round(further) if round(further) != value else value + (1 if factor > 1 else -1)
        return further if further >= (2 if key.endswith(("_split", "leaves", "leaf_nodes")) else 1) else None
    if any(share in key for share in SHARES) and further > 1:
        return 1.0 if value < 1 else None
    if key.endswith(("_leaf", "_split")) and further >= 0.5:  # as a share of the rows
        return None
    return rounded(further)


def _overfitting(results: Results, model: ModelResult) -> Iterator[Reason]:
    best = model.search.loc[model.search["rank_test_score"].idxmin()]
    train, valid = best["mean_train_score"], best["mean_test_score"]
    if model.entry.recipe.members or not results.metric.sign * (train - valid) > OVERFIT_GAP * results.reach:
        return
    written = model.entry.recipe.fixed | model.chosen.values
    limits = ((key, factor) for family, factor in SIMPLER.items() for key in written if key.split("__")[-1] == family)
    key, factor = next(((key, factor) for key, factor in limits if _is_positive(written[key])), ("", 1))
    if not key or (simpler := _scaled(key, written[key], factor)) is None:
        return
    if not any(_is_positive(value) and (value - written[key]) * (factor - 1) > 0 for value in model.tried(key)):
        scores = f"{results.number(train)} on the rows it was fitted on, and {results.number(valid)} on others"
        yield Reason("overfitting", f"It scores {scores}. Try the simpler `{key}: {simpler}` too.", add={key: simpler})


def _is_positive(value: Any) -> bool:
    return _is_number(value) and value > 0


def _class_weights(results: Results, model: ModelResult) -> Iterator[Reason]:
    """Class weights spoil probabilities, and for two classes a threshold does their work."""
    metric, recipe = results.metric, model.entry.recipe
    by_threshold = results.schema.target.positive is not None and (metric.tunable or results.params.submit.threshold)
    if not results.rare_class or metric.probabilistic or results.counts_rows_alike or by_threshold or recipe.members:
        return
    if not model.tried("class_weight") and _settings(results, model).get("class_weight", "absent") is None:
        text = f"The class {results.rare_class[0]} is rare. Try `class_weight: balanced` too."
        yield Reason("class_weight", text, add={"class_weight": "balanced"})
