"""Quick measures of how much features tell about the target, on a sample of the given rows."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from stagewise.core.prediction import Array
from stagewise.dataset.table import Dataset
from stagewise.dataset.words import rows_of
from stagewise.learning.text_scores import fit_text_scorer

SAMPLE_ROWS = 5_000
GIVES_AWAY = 0.97
BINS = 64


def importances(data: Dataset, rows: Array) -> Array:
    """Return each feature's importance to a few randomised trees."""
    rows = data.sample(rows, SAMPLE_ROWS, seed=0)
    X = np.clip(data.X[rows], -1e30, 1e30).astype(np.float32)
    tree = DecisionTreeClassifier if data.target.classes else DecisionTreeRegressor
    trees = (tree(max_features="sqrt", max_depth=6, min_samples_leaf=5, random_state=seed) for seed in range(12))
    return np.mean([each.fit(X, data.y[rows]).feature_importances_ for each in trees], axis=0)


def giveaways(data: Dataset, rows: Array) -> list[str]:
    """Return the features that each predict the target almost perfectly."""
    return [feature.name for feature, strength in zip(data.features, strengths(data, rows)) if strength >= GIVES_AWAY]


def strengths(data: Dataset, rows: Array) -> Array:
    """Return, per feature, the share of the target's variance that it alone explains on rows it has not seen."""
    rows = data.sample(rows, SAMPLE_ROWS, seed=0)
    y = data.y[rows]
    wanted = (y[:, None] == np.argsort(-np.bincount(y))[:30]).astype(float) if data.target.classes else y[:, None]
    if not (variance := wanted.var(axis=0).sum()):
        return np.zeros(len(data.features))
    explained = []
    for index, feature in enumerate(data.features):
        column = np.nan_to_num(data.X[rows, index], nan=np.inf)
        if index in data.bags:
            bag = rows_of(data.bags[index], data.X[rows, index])
            text_scorer, columns = fit_text_scorer(bag, y, classify=bool(data.target.classes), seed=0)
            scores = columns[:, : len(text_scorer.intercepts)]
            column = scores.argmax(axis=1) if scores.shape[1] > 1 else scores[:, 0]
        _, cells = np.unique(column, return_inverse=True)
        guesses = [_others_in_cell(cells, wanted)]
        if feature.role != "categorical":
            ranks = np.sort(column).searchsorted(column)
            guesses.append(_others_in_cell(ranks * min(BINS, len(rows) // 5 + 1) // len(rows), wanted))
            ordered = np.argsort(column, kind="stable")
            if cells.max() > BINS:  # the next smaller value's target
                guesses.append(wanted[ordered[np.abs(np.argsort(ordered) - 1)]])
        explained.append(max(1 - ((wanted - guess) ** 2).mean(axis=0).sum() / variance for guess in guesses))
    return np.array(explained)


def _others_in_cell(cells: Array, wanted: Array) -> Array:
    """Return the mean target of the other rows in each row's cell, or the overall mean if it is alone."""
    sums = np.column_stack([np.bincount(cells, column) for column in wanted.T])
    others = np.bincount(cells)[cells, None] - 1
    return np.where(others > 0, (sums[cells] - wanted) / np.maximum(others, 1), wanted.mean(axis=0))
