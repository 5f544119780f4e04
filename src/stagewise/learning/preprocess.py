"""Imputing, scaling and encoding. Always fitted on the rows that a model is fitted on, and no others."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.compose import ColumnTransformer
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    QuantileTransformer,
    RobustScaler,
    SplineTransformer,
    StandardScaler,
    TargetEncoder,
)

from stagewise.config.params import Preprocess
from stagewise.config.recipes import Recipe
from stagewise.core.prediction import Array, Prediction
from stagewise.dataset.schema import Feature, Target
from stagewise.dataset.words import LENGTHS, Bags, rows_of
from stagewise.learning import transforms
from stagewise.learning.frames import Learned, Naming
from stagewise.learning.pairs import Arithmetic, Crosses, Pairs
from stagewise.learning.text_scores import TextScorer

BATCH_VALUES, BATCH_ROWS = 2_000_000, 65_536
GAP_LEVEL = -1
NUMBER_SMOOTHING = 10  # rows' worth of the overall mean in a number's encoding


def repeating(X: Array, features: list[Feature]) -> dict[int, int]:
    """Return, by index, how many values each continuous column has, if they are whole and many rows share one."""
    counts = {}
    for index, feature in enumerate(features):
        known = X[~np.isnan(X[:, index]), index]
        whole = feature.role == "continuous" and feature.part not in LENGTHS and (known == known.round()).all()
        if whole and (count := len(np.unique(known))) < 0.8 * len(known):
            counts[index] = count
    return counts


def make_preprocessor(
    settings: Preprocess,
    features: list[Feature],
    target: Target,
    *,
    rows: int,
    seed: int,
    encoded: Sequence[int] = (),
    screen: Any = None,
) -> Any:
    """Return an unfitted transformer: continuous, discrete, then categorical columns.

    `encoded` numbers come twice. A `screen` of the fitting rows chooses the pairs that the settings ask for.
    """
    continuous, discrete, categories = (
        [index for index, feature in enumerate(features) if feature.role == role]
        for role in ("continuous", "discrete", "categorical")
    )
    most = 2 if settings.encode == "target" else settings.max_levels
    many = [index for index in categories if len(features[index].levels) > most]
    few = [index for index in categories if index not in many]

    def scaler() -> list[Any]:
        return {
            "minmax": [MinMaxScaler()],
            "standard": [StandardScaler()],
            "robust": [RobustScaler()],
            "quantile": [
                QuantileTransformer(n_quantiles=min(rows, 100), output_distribution="normal", random_state=seed)
            ],
            "none": [],
        }[settings.scale]

    def imputer(strategy: str) -> list[Any]:
        if settings.impute == "none":
            return []
        return [SimpleImputer(strategy="median" if settings.impute == "median" else strategy, keep_empty_features=True)]

    def category_imputer() -> Any:
        strategy = "constant" if settings.category_gaps == "level" else "most_frequent"
        return SimpleImputer(strategy=strategy, fill_value=GAP_LEVEL, keep_empty_features=True)

    kind = "continuous" if not target.classes else "binary" if len(target.classes) == 2 else "multiclass"
    target_encoder = partial(TargetEncoder, target_type=kind, cv=KFold(min(5, rows), shuffle=True, random_state=seed))
    branches = [
        ("continuous", [*imputer("mean"), *scaler()], continuous),
        ("discrete", [*imputer("most_frequent"), *scaler()], discrete),
        ("many", [category_imputer(), target_encoder(), *scaler()], many),
        ("encoded", [target_encoder(smooth=NUMBER_SMOOTHING), *scaler()], list(encoded)),
    ]
    if settings.splines:
        ranks = QuantileTransformer(n_quantiles=min(rows, 100), random_state=seed)
        branches.append(("splines", [*imputer("mean"), ranks, SplineTransformer(settings.splines)], continuous))
    if min(settings.pairs, len(continuous + discrete)) > 1:
        filler = SimpleImputer(strategy="median", keep_empty_features=True)
        pairs = Pairs(settings.pairs, bool(target.classes), seed)
        branches.append(("pairs", [filler, pairs, *scaler()], continuous + discrete))
    if settings.arithmetic and len(chosen := screen.arithmetic_pairs(continuous + discrete, settings.arithmetic)):
        branches.append(("arithmetic", [Arithmetic(chosen), *imputer("median"), *scaler()], continuous + discrete))
    if settings.crosses and len(chosen := screen.category_pairs(categories + discrete, settings.crosses)):
        steps = [Crosses(chosen), target_encoder(smooth=NUMBER_SMOOTHING), *scaler()]
        branches.append(("crosses", steps, categories + discrete))
    if settings.flag_gaps:
        branches.append(("gaps", [MissingIndicator(error_on_new=False)], continuous + discrete))
    branches.append(("few", [category_imputer(), _encoder(settings)], few))
    return ColumnTransformer(
        [
            (name, make_pipeline(*steps) if steps else "passthrough", columns)
            for name, steps, columns in branches
            if columns
        ],
        sparse_threshold=0,
    )


def _encoder(settings: Preprocess) -> Any:
    if settings.encode == "onehot":
        return OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    unknown = np.nan if settings.encode == "native" else -1
    return OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=unknown)


@dataclass(frozen=True)
class TargetScale:
    """The scale on which a regression is fitted."""

    log: bool = False
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def fit(cls, recipe: Recipe, y: Array) -> TargetScale:
        scale = cls(recipe.log_target)
        if recipe.preprocess is None or recipe.preprocess.target != "standard":
            return scale
        values = scale.forward(y)
        return cls(scale.log, float(values.mean()), float(values.std()) or 1.0)

    def forward(self, values: Array) -> Array:
        if self == TargetScale():
            return values
        return ((np.log1p(values) if self.log else values) - self.centre) / self.spread

    def back(self, prediction: Prediction) -> Prediction:
        if self == TargetScale():
            return prediction
        values = prediction.value.astype(float) * self.spread + self.centre
        # Keep a wild extrapolation finite, and an amount from going below zero.
        return Prediction(np.expm1(np.clip(values, 0, 300)) if self.log else values)


@dataclass(frozen=True)
class Preprocessor:
    branches: list[transforms.Branch]
    text_scorers: list[TextScorer]  # one for each text feature
    learned: Learned | None = None
    learned_branches: list[transforms.Branch] = field(default_factory=list)  # that fill and scale its columns
    naming: Naming | None = None  # for an estimator that takes a DataFrame

    def transform(self, X: Array, bags: Bags) -> Any:
        return self.framed(self.matrix(X, bags))

    def matrix(self, X: Array, bags: Bags) -> Array:
        scored = (scorer.columns(bag) for scorer, bag in zip(self.text_scorers, bags_of(X, bags), strict=True))
        learned = transforms.apply(self.learned_branches, self.learned.columns(X)) if self.learned else ()
        return joined([*transforms.apply(self.branches, X), *scored, *learned])

    def framed(self, matrix: Array) -> Any:
        return self.naming.frame(matrix) if self.naming else matrix


def joined(parts: list[Array]) -> Array:
    return np.concatenate(parts, axis=1, out=np.empty((len(parts[0]), sum(part.shape[1] for part in parts))))


def batches(rows: int, width: int) -> list[slice]:
    """Return slices of so few rows that their copies stay small."""
    size = min(BATCH_VALUES // width + 1, BATCH_ROWS)
    return [slice(start, start + size) for start in range(0, rows, size)]


def bags_of(X: Array, bags: Bags) -> list[csr_array]:
    return [rows_of(bag, X[:, index]) for index, bag in bags.items()]
