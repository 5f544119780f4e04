"""Findings in plain words, each with the edit that answers it. No holdout score is used here."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from stagewise.core.metrics import show_score
from stagewise.evaluation.findings import Finding
from stagewise.report.results import ModelResult, Results

# As shares of the distance from a constant guess to a perfect score.
OVERFIT_GAP = 0.3
WORTHWHILE_GAIN = 0.01
RARE = 0.35  # of an even share
# A parameter that makes a model simpler, by the parameter's family, in order of preference.
SIMPLER = (
    ("min_samples_leaf", "raise"),
    ("max_depth", "lower"),
    ("num_leaves", "lower"),
    ("max_leaf_nodes", "lower"),
    ("n_neighbors", "raise"),
    ("alpha", "raise"),
    ("C", "lower"),
)
SIZES = ("n_estimators", "max_iter", "iterations")
SHARES = ("max_features", "max_samples", "subsample", "colsample", "l1_ratio")


def find_all(results: Results) -> list[Finding]:
    checks = (
        _imbalance,
        _failures,
        _not_converged,
        _overfitting,
        _edges,
        _rising,
    )
    return [*results.audit.findings, *(finding for check in checks for finding in check(results))]


def _imbalance(results: Results) -> Iterator[Finding]:
    target, metric = results.schema.target, results.metric.name
    if not target.classes:
        return
    shares = np.bincount(results.y[results.splits.train]) / len(results.splits.train)
    if shares.min() >= RARE / len(shares):
        return
    edit = "To give rare classes more say in the labels, add `class_weight: balanced` under a model's `fixed`."
    if metric == "accuracy":
        edit = "Accuracy hardly notices the rare class. Set `search.metric` to `balanced_accuracy`, `f1` or `roc_auc`."
    elif (
        target.positive is not None
        and results.metric.tunable
        and not results.params.submit.threshold
        and not results.params.search.tune_threshold
    ):
        edit = "Set `search.tune_threshold: true`."
    text = f"The class {target.classes[shares.argmin()]} has {shares.min():.1%} of the rows."
    yield Finding("imbalance", "The classes are imbalanced", text, [edit])


def _with_status(results: Results, status: str) -> Iterator[tuple[ModelResult, Any]]:
    for model in results.models.values():
        if len(rows := model.search[model.search["status"] == status]):
            yield model, rows


def _failures(results: Results) -> Iterator[Finding]:
    edits = [
        f"Correct `models.{model.name}.grid`. {len(rows)} of {len(model.search)} failed: {rows['reason'].iloc[0]}"
        for model, rows in _with_status(results, "failed")
    ]
    if edits:
        yield Finding("failed", "Some candidates failed", "A failed candidate never wins.", edits)


def _not_converged(results: Results) -> Iterator[Finding]:
    edits = [
        f"Raise `models.{model.name}.fixed.max_iter` ({len(rows)} of {len(model.search)} candidates)."
        for model, rows in _with_status(results, "not converged")
    ]
    if edits:
        yield Finding(
            "not_converged",
            "Some fits did not converge",
            "The solver stopped at its limit, so they may score below their best.",
            edits,
        )


def _overfitting(results: Results) -> Iterator[Finding]:
    edits = []
    for model in results.models.values():
        best = model.search.loc[model.search["rank_test_score"].idxmin()]
        train, valid = best["mean_train_score"], best["mean_test_score"]
        if not model.entry.recipe.members and results.metric.sign * (train - valid) > OVERFIT_GAP * results.reach:
            keys = model.entry.recipe.fixed | model.chosen.values
            moves = (f"{way} `{key}`" for name, way in SIMPLER for key in keys if key.rpartition("__")[2] == name)
            move = next(
                moves,
                "lower `estimator__max_depth`" if model.entry.recipe.base else "search a parameter that limits it",
            )
            edits.append(
                f"In `models.{model.name}.grid`, {move} ({show_score(train)} fitted, {show_score(valid)} validated)."
            )
    if edits:
        yield Finding(
            "overfitting",
            "Some models overfit",
            "They score far better on the rows they were fitted on. That is usual for forests and neighbours, "
            "so keep a simpler setting only if it validates better.",
            edits,
        )


def _edges(results: Results) -> Iterator[Finding]:
    edits = []
    for model in results.models.values():
        for key, values in () if model.entry.space.has_ranges or model.entry.space.trials else model.searched.items():
            chosen = model.chosen.values.get(key)
            numbers = sorted(
                value for value in values if isinstance(value, int | float) and not isinstance(value, bool)
            )
            # As a share, 1.0 is everything; as a count, 1 is the least.
            if len(numbers) < len(values) or (key.endswith(SHARES) and len(set(map(type, numbers))) > 1):
                continue
            if chosen not in (numbers[0], numbers[-1]) or (model.staged is not None and key in SIZES):
                continue
            inner = numbers[1] if chosen == numbers[0] else numbers[-2]
            at_edge, inside = (results.metric.sign * model.scores_at(key, value) for value in (chosen, inner))
            further = _beyond(key, chosen, inner)
            if further is not None and len(inside) and at_edge.max() - inside.max() > WORTHWHILE_GAIN * results.reach:
                edits.append(f"{_growing(results, model, key, further)}: {key} is best at {chosen}.")
    if edits:
        yield Finding(
            "edge",
            "A best value is at the edge of its grid",
            "A value beyond it may be better. Only the new candidates will be fitted.",
            edits,
        )


def _growing(results: Results, model: ModelResult, key: str, value: float) -> str:
    """Return the edit that adds a value to a grid. A default grid has to be written out, or it would be lost."""
    if results.params.models[model.name].grid is not None:
        return f"Add `{value}` to `models.{model.name}.grid.{key}`"
    (grid,) = model.entry.space.grids
    grown = json.dumps(grid | {key: [*(model.searched.get(key) or [len(model.chosen.curve)]), value]}).replace('"', "")
    return f"Set `models.{model.name}.grid` to `{grown}`"


def _beyond(key: str, edge: Any, inner: float) -> float | None:
    """Return the next value past a grid's edge, or None if the parameter ends there."""
    if edge <= 0 or inner <= 0:
        return None if edge <= 0 else edge * 2
    further = edge * min(max(edge / inner, 0.1), 10)
    if isinstance(edge, int):
        further = round(further) if round(further) != edge else edge + (1 if edge > inner else -1)
        return further if further >= (2 if key.endswith(("_split", "leaves", "leaf_nodes")) else 1) else None
    if any(share in key for share in SHARES) and further > 1:
        return 1.0 if edge < 1 else None
    return float(f"{further:.2g}")


def _rising(results: Results) -> Iterator[Finding]:
    edits = []
    for model in results.models.values():
        curve, size = (
            results.metric.sign * np.array(model.chosen.curve),
            next((key for key in SIZES if key in model.chosen.values | model.entry.recipe.fixed), "n_estimators"),
        )
        tried = [value for value in model.searched.get(size, ()) if isinstance(value, int)]
        if (
            model.staged is None
            or model.notes.stopped_at
            or model.entry.space.has_ranges
            or len(curve) < max([4, *tried])
        ):
            continue
        quarter = len(curve) // 4
        if curve[-quarter:].mean() - curve[-2 * quarter : -quarter].mean() > WORTHWHILE_GAIN * results.reach:
            if size in model.entry.recipe.fixed:
                edits.append(f"Set `models.{model.name}.fixed.{size}` to `{2 * len(curve)}`.")
            else:
                edits.append(f"{_growing(results, model, size, 2 * len(curve))}.")
    if edits:
        yield Finding(
            "rising",
            "A staged curve is still improving",
            "The cross-validated score had not levelled off at the last learner.",
            edits,
        )
