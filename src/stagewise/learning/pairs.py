"""Pairs of columns, which a tree can only approximate with many splits."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from stagewise.core.prediction import Array, thinned
from stagewise.learning.transforms import arithmetic, crosses, pairs

RANKING_ROWS = 3_000


class Pairs(TransformerMixin, BaseEstimator):
    """Combines each two of the `count` columns that a small forest finds most important."""

    def __init__(self, count: int, classify: bool, seed: int) -> None:
        self.count, self.classify, self.seed = count, classify, seed

    def fit(self, X: Array, y: Array) -> Pairs:
        some = thinned(len(y), RANKING_ROWS)
        kind: Any = ExtraTreesClassifier if self.classify else ExtraTreesRegressor
        forest = kind(30, min_samples_leaf=5, max_features=0.5, random_state=self.seed).fit(X[some], y[some])
        self.columns_ = np.argsort(-forest.feature_importances_, kind="stable")[: self.count]
        spreads = X[:, self.columns_].std(axis=0)
        self.spreads_ = np.where(spreads > 0, spreads, 1)
        return self

    def transform(self, X: Array) -> Array:
        return pairs(X, self.columns_, self.spreads_)


class Arithmetic(TransformerMixin, BaseEstimator):
    """Combines the numbers that screening chose."""

    def __init__(self, pairs: Array) -> None:
        self.pairs = pairs

    def fit(self, X: Array, y: Array) -> Arithmetic:
        self.n_features_in_ = X.shape[1]
        return self

    def transform(self, X: Array) -> Array:
        return arithmetic(X, self.pairs)


class Crosses(Arithmetic):
    """Makes one category of each two that screening chose."""

    def transform(self, X: Array) -> Array:
        return crosses(X, self.pairs)
