"""Everything that the report is made from, as typed values."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stagewise.artifacts.outcomes import Chosen, Notes
from stagewise.config.params import Params, Range
from stagewise.config.recipes import Entry
from stagewise.core.metrics import Metric, Scorer
from stagewise.core.prediction import Array, Prediction, perfect_prediction
from stagewise.core.truth import Truth
from stagewise.dataset.file_schema import FileSchema
from stagewise.dataset.folds import Splits
from stagewise.dataset.training import Intake
from stagewise.evaluation.audit import Audit
from stagewise.evaluation.baseline import Baseline
from stagewise.evaluation.sample import Sample
from stagewise.learning.preprocess import TargetScale
from stagewise.report.numbers import NumberFormat

STAGED_POINTS = 80
RARE = 0.35  # of an even share


@dataclass(frozen=True)
class ModelResult:
    name: str
    entry: Entry
    scores: dict[str, dict[str, float]]  # by part, then by metric
    search: pd.DataFrame  # search.csv, with `params` parsed
    chosen: Chosen
    notes: Notes
    staged: pd.DataFrame | None
    out_of_fold: Prediction  # of the first repeat
    holdout: Prediction | None
    plane: Prediction | None

    @property
    def kind(self) -> str:
        return self.entry.recipe.kind

    @cached_property
    def searched(self) -> dict[str, list[object]]:
        """Each parameter that took several values, with those values in the grid's order."""
        values: dict[str, dict[str, object]] = {}
        for grid in self.entry.space.grids:
            for key, given in grid.items():
                listed = sorted(self.tried(key)) if isinstance(given, Range) else given
                values.setdefault(key, {}).update({repr(value): value for value in listed})
        return {key: list(each.values()) for key, each in values.items() if len(each) > 1}

    def tried(self, key: str) -> list[Any]:
        """Return the values that the search's candidates gave a parameter."""
        return list({repr(each[key]): each[key] for each in self.search["params"] if key in each}.values())

    def staged_line(self, part: str) -> tuple[Array, Array] | None:
        """Return some stages, evenly spaced on a log scale, and the scores after them."""
        if self.staged is None or np.isnan(scores := self.staged[part].to_numpy(float)).all():
            return None
        stages = np.unique(np.geomspace(1, len(scores), STAGED_POINTS).round()).astype(int)
        return stages, scores[stages - 1]

    def scores_at(self, key: str, value: object) -> Array:
        """Return the cross-validated scores of the candidates that have this value."""
        has = [key in candidate and repr(candidate[key]) == repr(value) for candidate in self.search["params"]]
        return self.search["mean_test_score"][has].dropna().to_numpy()


@dataclass(frozen=True)
class Results:
    version: str  # of Stagewise
    params: Params
    schema: FileSchema
    metric: Metric
    truth: Truth
    splits: Splits
    intake: Intake
    audit: Audit
    survey: Baseline
    sample: Sample
    models: dict[str, ModelResult]
    submitted: ModelResult

    @cached_property
    def leader(self) -> ModelResult:
        """The best model by cross-validation that answers every row."""
        answering = (model for model in self.models.values() if not model.entry.recipe.traits.rejects)
        return max(answering, key=lambda model: self.metric.sign * self.score(model, "cv"))

    def number_of(self, metric: str) -> NumberFormat:
        return NumberFormat.of_scores([model.scores["cv"].get(metric, np.nan) for model in self.models.values()])

    @cached_property
    def number(self) -> NumberFormat:
        """The format of the chosen metric."""
        return self.number_of(self.metric.name)

    @cached_property
    def target_number(self) -> NumberFormat:
        """The format of a regression's values and errors."""
        return NumberFormat.of_scores(self.y.std())

    @property
    def scale(self) -> TargetScale:
        """The scale on which the metric measures a regression's errors."""
        return TargetScale(log=self.metric.name == "rmsle")

    @property
    def counts_rows_alike(self) -> bool:
        """Whether the metric is the share of right rows, to which a rare class matters little."""
        return self.metric.name == "accuracy"

    @cached_property
    def rare_class(self) -> tuple[str, float] | None:
        """The rarest class and its share of the training rows, if the classes are imbalanced."""
        if not (classes := self.schema.target.classes):
            return None
        shares = np.bincount(self.y[self.splits.train]) / len(self.splits.train)
        return (classes[shares.argmin()], shares.min()) if shares.min() < RARE / len(shares) else None

    @property
    def y(self) -> Array:
        return self.truth.y

    @cached_property
    def scorer(self) -> Scorer:
        return self.schema.target.scorer(self.metric.name)

    @cached_property
    def validated(self) -> Array:
        """The rows of the out-of-fold predictions."""
        layout = self.splits.out_of_fold
        return layout.rows[layout.first_repeat]

    def scored_parts(self, model: ModelResult) -> dict[str, tuple[Truth, Prediction]]:
        """Return the parts with their rows' weights, which scores use and plots do not."""
        rows = {"cv": self.validated, "holdout": self.splits.holdout}
        return {part: (self.truth[rows[part]], prediction) for part, (_, prediction) in self.parts(model).items()}

    def parts(self, model: ModelResult) -> dict[str, tuple[Array, Prediction]]:
        """Return the truth and the prediction of each part that a model was not fitted on, the holdout last."""
        # Margins from different folds are on different scales, which calibration has removed.
        parts = {"cv": (self.y[self.validated], replace(model.out_of_fold, margin=None))}
        return parts | ({"holdout": (self.y[self.splits.holdout], model.holdout)} if model.holdout else {})

    def score(self, model: ModelResult, part: str) -> float:
        return model.scores.get(part, {}).get(self.metric.name, np.nan)

    def constant_score(self, rows: Array) -> float:
        """Return what the best constant guess, chosen on the training part, scores on these rows."""
        weighted, classes = self.truth[self.splits.train], len(self.schema.target.classes)
        known = weighted.y
        if classes:
            shares = np.bincount(known, weighted.relative_weights, classes) / len(known)
            labels = dict.fromkeys([shares.argmax(), self.scorer.positive or 0])
            guesses = [Prediction(np.array([label]), shares[None]) for label in labels]
        else:
            logged = np.expm1(np.log1p(np.maximum(known, 0)).mean())
            guesses = [
                Prediction(np.array([value]))
                for value in (weighted.mean(known), logged, *np.quantile(known, np.arange(1, 20) / 20))
            ]

        def score(truth: Truth, guess: Prediction) -> float:
            return self.scorer(truth, guess[np.zeros(len(truth), int)])

        return score(self.truth[rows], max(guesses, key=lambda guess: self.metric.sign * score(weighted, guess)))

    @cached_property
    def reach(self) -> float:
        """The distance from a constant guess to a perfect score: the yardstick of what is a large difference."""
        truth = self.truth[self.validated]
        perfect = self.scorer(truth, perfect_prediction(truth.y, len(self.schema.target.classes)))
        return abs(perfect - self.constant_score(self.validated)) or 1.0
