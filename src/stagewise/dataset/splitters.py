"""Drawing the holdout and the folds: stratified, by group or by time."""

import math
import warnings

import numpy as np
from sklearn.model_selection import (
    GroupKFold,
    GroupShuffleSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
    train_test_split,
)

from stagewise.config.params import Split
from stagewise.core.errors import StagewiseError, listed
from stagewise.core.prediction import Array
from stagewise.dataset.folds import NEVER_VALIDATED, Splits
from stagewise.dataset.schema import Target

MOST_STRATIFIED_GROUPS = 5_000  # stratifying takes a Python loop over the groups
QUANTILES = 10
ONLY_TRAINED_ROWS = 2  # a class of no more rows cannot be both learned and scored


def make_splits(
    y: Array,
    target: Target,
    key: Array | None,
    split: Split,
    *,
    folds: int,
    repeats: int,
    seed: int,
    extra: Array | None = None,
) -> Splits:
    """Split the rows. `key` ranks each row's time, or numbers its group. `extra` rows are only trained on."""
    extra = np.zeros(len(y), bool) if extra is None else extra
    rare = extra
    if target.classes and split.rare_classes == "allow":
        rare = extra | (np.bincount(y)[y] <= ONLY_TRAINED_ROWS)
        if key is not None and not split.time:
            rare = np.isin(key, key[rare])
    scored, unscored = np.flatnonzero(~rare), np.flatnonzero(rare)
    drawn = _draw(y[scored], target, None if key is None else key[scored], split, folds, repeats, seed)
    splits = Splits(
        np.r_[scored[drawn.train], unscored],
        scored[drawn.holdout],
        [np.r_[each, np.full(len(unscored), NEVER_VALIDATED, each.dtype)] for each in drawn.assignments],
        by_time=drawn.by_time,
        groups=None if drawn.by_time else key,
    )
    if target.classes:
        _check_every_fit_has_every_class(splits, y, target)
    return splits


def _draw(y: Array, target: Target, key: Array | None, split: Split, folds: int, repeats: int, seed: int) -> Splits:
    held = math.ceil(split.holdout * len(y))
    if len(y) - held < 2 * folds:
        raise StagewiseError(
            f"{len(y)} labelled rows are too few for {folds} folds and a holdout of {split.holdout:g}. "
            "Add rows, or lower search.folds or split.holdout in params.yaml."
        )
    if target.classes and split.rare_classes == "refuse":
        _check_class_counts(y, y, target, folds)
    if split.time:
        assert key is not None
        return _by_time(key, held, folds)
    strata = y if target.classes else _quantiles(y, folds, held)
    train, holdout = _hold_out(strata, key, split, held)
    if target.classes and split.rare_classes == "refuse":
        _check_class_counts(y[train], y, target, folds)
    # One generator for all repeats, as in RepeatedStratifiedKFold.
    random = np.random.RandomState(seed)
    groups = None if key is None else key[train]
    return Splits(train, holdout, [_deal(strata[train], groups, folds, random) for _ in range(repeats)])


def _quantiles(y: Array, folds: int, held: int) -> Array:
    bins = max(1, min(QUANTILES, (len(y) - held) // (2 * folds), held or QUANTILES))
    strata = np.empty(len(y), int)
    strata[np.argsort(y, kind="stable")] = np.arange(len(y)) * bins // len(y)
    return strata


def _hold_out(strata: Array, groups: Array | None, split: Split, held: int) -> tuple[Array, Array]:
    rows = np.arange(len(strata))
    if not held:
        return rows, rows[:0]
    if groups is None and held < len(np.unique(strata)):  # too few for each class to have one
        by_class = np.lexsort([np.random.default_rng(split.seed).random(len(rows)), strata])
        holdout = by_class[np.arange(held) * len(rows) // held]
        return np.setdiff1d(rows, holdout), np.sort(holdout)
    try:
        if groups is not None:
            return next(
                GroupShuffleSplit(1, test_size=split.holdout, random_state=split.seed).split(rows, groups=groups)
            )
        train, holdout = train_test_split(rows, stratify=strata, test_size=split.holdout, random_state=split.seed)
    except ValueError as error:
        raise StagewiseError(
            f"No holdout of {split.holdout:g} can be drawn: {error} Change split.holdout in params.yaml, or add rows."
        ) from None
    return train, holdout


def _deal(strata: Array, groups: Array | None, folds: int, random: np.random.RandomState) -> Array:
    splitter = StratifiedKFold
    if groups is not None:
        if (count := len(np.unique(groups))) < folds:
            raise StagewiseError(f"{count} groups are too few for {folds} folds. Lower search.folds in params.yaml.")
        splitter = StratifiedGroupKFold if count <= MOST_STRATIFIED_GROUPS else GroupKFold
    if np.bincount(strata).max() < folds:
        raise StagewiseError(f"No class has rows for {folds} folds. Lower search.folds in params.yaml, or add rows.")
    assigned = np.empty(len(strata), np.int16)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # rare classes are checked by name
        for fold, (_, rows) in enumerate(
            splitter(folds, shuffle=True, random_state=random).split(strata, strata, groups)
        ):
            assigned[rows] = fold
    if len(np.unique(assigned)) < folds:
        raise StagewiseError(f"The groups are too uneven to fill {folds} folds. Lower search.folds in params.yaml.")
    return assigned


def _by_time(times: Array, held: int, folds: int) -> Splits:
    order = np.argsort(times, kind="stable")
    ordered = times[order]
    # Rows of one moment stay together.
    end = ordered.searchsorted(ordered[-held]) if held else len(order)
    starts = ordered.searchsorted(ordered[np.arange(1, folds + 1) * end // (folds + 1)])
    if len(np.unique([0, *starts, end])) < folds + 2:
        raise StagewiseError(
            f"split.time has too few different times for {folds} folds and the holdout. "
            "Lower search.folds in params.yaml, or name a finer column."
        )
    assigned = starts.searchsorted(np.arange(end), side="right") + NEVER_VALIDATED
    return Splits(order[:end], order[end:], [assigned.astype(np.int16)], by_time=True)


def _check_class_counts(searched: Array, y: Array, target: Target, folds: int) -> None:
    counts = np.bincount(searched, minlength=len(target.classes))
    if counts[rarest := int(counts.argmin())] >= folds:
        return
    total = int((y == rarest).sum())
    outside = f", {counts[rarest]} of them outside the holdout" if counts[rarest] < total else ""
    others = [label for index, label in enumerate(target.classes) if counts[index] < folds and index != rarest]
    raise StagewiseError(
        f"The class {target.classes[rarest]!r} of {target.name!r} has {total} row{'s' * (total != 1)}{outside}: "
        f"too few for {folds} folds.{f' So have {listed(others)}.' if others else ''} You can lower search.folds or "
        "set `split.rare_classes: allow` in params.yaml, add rows, merge the class into another, or remove its rows."
    )


def _check_every_fit_has_every_class(splits: Splits, y: Array, target: Target) -> None:
    for fold in range(len(splits)):
        counts = np.bincount(y[splits.fitting(fold)], minlength=len(target.classes))
        if not counts.all():
            label = int(counts.argmin())
            raise StagewiseError(
                f"Fold {fold} would train on no row of the class {target.classes[label]!r}, which has "
                f"{(y == label).sum()} rows. Merge the class into another, remove its rows, or change `split`."
            )
