"""The rows that an estimator is fitted on, made ready for it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from stagewise.config.params import Preprocess
from stagewise.config.recipes import SCREEN, Recipe
from stagewise.core.errors import StagewiseError
from stagewise.core.imports import import_object
from stagewise.core.prediction import Array
from stagewise.core.shared import shared
from stagewise.core.truth import Truth
from stagewise.dataset.schema import Feature, Target
from stagewise.dataset.table import Dataset
from stagewise.learning import transforms
from stagewise.learning.frames import Learned, Naming, name_columns
from stagewise.learning.preprocess import (
    Preprocessor,
    TargetScale,
    bags_of,
    batches,
    joined,
    make_preprocessor,
    repeating,
)
from stagewise.learning.text_scores import fit_text_scorer

CROSS_FITTED = {"many", "encoded", "crosses"}
STOPPING_SHARE = 0.15
MOST_REPEATED_ROWS = 200_000


class Prepared:
    """Some rows made ready for an estimator, with the preprocessor that did it."""

    def __init__(self, data: Dataset, rows: Array, recipe: Recipe) -> None:
        settings = recipe.preprocess
        assert settings is not None
        self._data, self._recipe = data, recipe
        self.rows = data.sample(rows, recipe.rows, recipe.seed)
        self.classes = len(data.target.classes)
        self.truth = data.truth[self.rows]
        if recipe.log_target and self.truth.y.min() < 0:
            raise ValueError("a target with negative values has no logarithm")
        self.scale = TargetScale.fit(recipe, self.truth.y)
        self.y = self.scale.forward(self.truth.y)
        X = data.X[self.rows]
        encoded = list(repeating(X, data.features)) if settings.encode_numbers else []
        self._transformer, columns = self._fit(settings, data.features, X, encoded)
        texts = [
            fit_text_scorer(bag, self.y, classify=self.classes > 0, seed=recipe.seed) for bag in bags_of(X, data.bags)
        ]
        self.preprocessor = Preprocessor(transforms.branches_of(self._transformer), [scorer for scorer, _ in texts])
        parts = [columns, *(scores for _, scores in texts)]
        if settings.transformer:
            parts += self._learn(settings, X)
        indices = self._transformer.output_indices_
        self._crossed = bool(texts or settings.transformer or indices.keys() & CROSS_FITTED)
        native = settings.encode == "native" and "few" in indices
        self.categorical = list(range(columns.shape[1]))[indices["few"]] if native else []
        if recipe.kind == "custom" and (settings.frame or settings.encode == "native"):
            self.preprocessor = replace(self.preprocessor, naming=self._naming(sum(part.shape[1] for part in parts)))
        self.X = self.preprocessor.framed(joined(parts))

    def _fit(
        self, settings: Preprocess, features: list[Feature], X: Array, encoded: Sequence[int] = ()
    ) -> tuple[Any, Array]:
        truth, seed = Truth(self.y, self.truth.weights), self._recipe.seed
        return _fit_transformer(settings, features, self._data.target, X, truth, encoded=encoded, seed=seed)

    def _learn(self, settings: Preprocess, X: Array) -> list[Array]:
        """Fit the user's transformer. Its columns are then filled and scaled as continuous ones are."""
        learned, columns = Learned.fit(str(settings.transformer), X, self.y, self._data.features, self._recipe.seed)
        if not learned.kept:
            return []
        features = [Feature(name=name, source=name, role="continuous") for name in learned.names]
        transformer, columns = self._fit(Preprocess(impute=settings.impute, scale=settings.scale), features, columns)
        self.preprocessor = replace(
            self.preprocessor, learned=learned, learned_branches=transforms.branches_of(transformer)
        )
        return [columns]

    def _naming(self, width: int) -> Naming:
        widths = {
            name: part.stop - part.start
            for name, part in self._transformer.output_indices_.items()
            if name != "remainder"
        }
        naming = name_columns(dict(zip(widths, self.preprocessor.branches)), widths, self._data.features)
        learned = self.preprocessor.learned.names if self.preprocessor.learned else []
        texts = [f"(text {number + 1})" for number in range(width - len(naming.names) - len(learned))]
        return replace(
            naming,
            names=[*naming.names, *texts, *(f"{name} (learned)" if name in naming.names else name for name in learned)],
        )

    def directions(self) -> tuple[int, ...]:
        """Return, for each column, the way in which `monotone` lets the estimator's own output move with it."""
        if self.classes > 2:
            raise ValueError("`monotone` needs a regression or two classes")
        wanted = {name.casefold(): way for name, way in (self._recipe.monotone or {}).items()}
        sign = -1 if self._data.target.positive == 0 else 1
        return tuple(sign * wanted.get(name.casefold(), 0) for name in self._naming(self.X.shape[1]).names)

    def stopping_rows(self) -> tuple[Array, Array]:
        """Return which of these rows to fit on, and which to watch for early stopping: the latest, or whole groups."""
        key = np.arange(len(self.rows)) if self._data.key is None else self._data.key[self.rows]
        ranks = np.unique(key, return_inverse=True)[1]
        if not self._data.by_time:
            ranks = np.random.default_rng(self._recipe.seed).permutation(ranks.max() + 1)[ranks]
        watched = ranks >= np.quantile(ranks, 1 - STOPPING_SHARE, method="higher")
        if self.classes:
            watched[np.unique(self.y, return_index=True)[1]] = False  # every class is fitted on
        return np.flatnonzero(~watched), np.flatnonzero(watched)

    def transform(self, rows: Array) -> Array:
        """Return these rows of the same table, made ready."""
        matrix = np.empty((len(rows), self.X.shape[1]))
        for batch in batches(*matrix.shape):
            matrix[batch] = self.preprocessor.matrix(self._data.X[rows[batch]], self._data.bags)
        return self.preprocessor.framed(matrix)

    def check_plain_form(self) -> None:
        """Refuse a scikit-learn whose transformers no longer do what their plain arrays do."""
        X = self._data.X[self.rows[:50]]
        theirs = self._transformer.transform(X)
        if not np.allclose(np.hstack(list(transforms.apply(self.preprocessor.branches, X))), theirs, equal_nan=True):
            raise StagewiseError(
                "This scikit-learn preprocesses in a new way. Install an earlier one, or upgrade Stagewise."
            )

    @cached_property
    def seen(self) -> Array:
        """The fitting rows as a prediction sees them. Encodings by the target are cross-fitted only for the fit."""
        return self.transform(self.rows) if self._crossed else self.X


@shared
def _fit_transformer(
    settings: Preprocess,
    features: list[Feature],
    target: Target,
    X: Array,
    truth: Truth,
    *,
    encoded: Sequence[int],
    seed: int,
) -> tuple[Any, Array]:
    """Return the fitted transformer, and these rows' columns."""
    screen = None
    if settings.screens:
        screen = import_object(SCREEN).fit(X, truth.y, classify=bool(target.classes), seed=seed)
    transformer = make_preprocessor(settings, features, target, rows=len(X), seed=seed, encoded=encoded, screen=screen)
    columns = transformer.fit_transform(X, truth.y)
    if truth.weights is not None:  # imputers take no weights, so they are fitted again on repeated rows
        repeated = np.repeat(np.arange(len(X)), _repeats(truth.weights))
        for name, fitted, own in transformer.transformers_:
            if name in ("continuous", "discrete", "splines", "few"):
                columns[:, transformer.output_indices_[name]] = fitted.fit(X[:, own][repeated]).transform(X[:, own])
    return transformer, columns


def _repeats(weights: Array) -> Array:
    """Return how often to repeat each row: its weight, if those are whole and few, or else in about that proportion."""
    most = max(len(weights), min(20 * len(weights), MOST_REPEATED_ROWS))
    exact = (weights == weights.round()).all() and weights.sum() <= MOST_REPEATED_ROWS
    return np.maximum((weights if exact else weights * most / weights.sum()).round(), 1).astype(int)
