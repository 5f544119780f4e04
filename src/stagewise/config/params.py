"""The schema of params.yaml. `docs/params.md` is generated from it."""

import operator
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag, field_validator, model_validator

from stagewise.core.errors import suggest
from stagewise.core.tasks import Task

FORMAT = 1

Seed = Annotated[int, Field(ge=0, lt=2**32)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for key in given:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}. {suggest(key, cls.model_fields)}")
        return {key: value for key, value in given.items() if value is not None}


def _key(default: Any, description: str, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


def _later_key(description: str, **limits: Any) -> Any:
    """A key that is left out of stamps while it is unset, so that projects from before it stay up to date."""
    return Field(None, description=description, exclude_if=lambda value: value is None, **limits)


def as_list(names: str | list[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else names or []


class Data(Section):
    train: str = _key(..., "The labelled table.")
    test: str | None = _key(None, "The table to predict. Without it there are no submissions.")
    target: str = _key(..., "The column to predict.")
    id: str | None = _key(None, "The column that names each row in a submission.")
    weight: str | None = _later_key("A column of row weights. Rows of weight 0 are left out.")
    extra: list[str] | None = _later_key("More labelled tables, which are trained on and never validated or held out.")
    first_id: int | None = _later_key("Number the rows from here, in a file that lacks the `id` column.")
    task: Task | None = _key(None, "By default, the task of `search.metric`.")
    positive: str | bool | None = _key(
        None, "The positive one of two classes. By default the yes-like one, or else the rarer."
    )


class Read(Section):
    encoding: str | None = _key(None, "Text encoding, such as `cp1252`. Detected by default.")
    separator: str | None = _key(None, "Field separator. Detected by default.", min_length=1, max_length=1)
    header_row: int | None = _key(None, "The row that holds the names, from 1. Detected by default.", ge=1)
    sheet: str | None = _key(None, "The sheet of a workbook. Needed when several hold a table.")
    decimal: Literal[".", ","] | None = _key(None, "Decimal mark. Decided from the values by default.")
    day_first: bool | None = _key(None, "Whether `01/02/2024` is 1 February. Decided from the values by default.")
    gaps: list[str] = _key([], "More spellings of a missing value, such as `-200`.")

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "".encode(name or "utf-8")
        except LookupError:
            raise ValueError(f"unknown encoding {name!r}. Try utf-8, cp1252 or gbk.") from None
        return name


class Features(Section):
    continuous: list[str] = _key([], "Measured numbers.")
    discrete: list[str] = _key([], "Counts. Booleans may go here too.")
    categorical: list[str] = _key([], "Categories and booleans, with any number of levels.")
    dates: list[str] = _key([], "Dates and times, which become calendar parts.")
    codes: list[str] = _key([], "Compound codes such as `B/0/P`, which are split into their parts.")
    # Left out of stamps while empty, as released projects stored them.
    text: list[str] = _key([], "Free text and names, which are split into words.", exclude_if=operator.not_)
    function: str | None = _key(None, "`module.function` under `src/` that adds row-wise columns.")

    def roles(self) -> list[tuple[str, str]]:
        """Return each listed column with its role."""
        names = ("continuous", "discrete", "categorical", "dates", "codes", "text")
        return [(column, role) for role in names for column in getattr(self, role)]


class Preprocess(Section):
    impute: Literal["mean", "median", "none"] = _key(
        "mean", "What fills gaps in numbers. Under `mean`, discrete columns take their most frequent value."
    )
    flag_gaps: bool = _key(False, "Add a 0/1 column for each number column with gaps.")
    scale: Literal["minmax", "standard", "robust", "quantile", "none"] = _key("minmax", "How numbers are scaled.")
    splines: int = _key(0, "Knots of a cubic spline basis added for each continuous column; 0 adds none.", ge=0)
    pairs: int = _key(
        0, "Add the sum, difference and ratio of each two of this many most important number columns.", ge=0, le=30
    )
    arithmetic: int | None = _later_key(
        "Add up to this many ratios, differences, products and sums of two numbers, screened inside each fold.",
        ge=0,
        le=200,
    )
    crosses: int | None = _later_key(
        "Add the target encodings of up to this many pairs of categories or counts, screened inside each fold.",
        ge=0,
        le=200,
    )
    category_gaps: Literal["most_frequent", "level"] = _key("most_frequent", "What a blank category becomes.")
    encode: Literal["onehot", "ordinal", "target", "native"] = _key(
        "onehot",
        "How categories are encoded. `native` is for the boosters from `hist_gbdt` on, and for an `estimator`.",
    )
    max_levels: int = _key(
        50, "Columns with more levels get cross-fitted target encoding, whatever `encode` says.", ge=2, le=250
    )
    encode_numbers: bool = _key(
        False, "Also target-encode, value by value, each continuous column of whole numbers that repeat, as ids do."
    )
    transformer: str | None = _later_key(
        "Import path of a scikit-learn transformer that adds columns. A model's own `''` turns it off."
    )
    frame: bool | None = _later_key("Give an `estimator` a DataFrame with named columns. `encode: native` does so too.")
    target: Literal["none", "log", "standard"] = _key(
        "none", "The scale on which a regression is fitted. `rmsle` always fits on the log."
    )

    @property
    def screens(self) -> bool:
        return bool(self.arithmetic or self.crosses)


class Split(Section):
    holdout: float = _key(0.25, "The share of rows held out. 0 searches on every row.", ge=0, lt=1)
    seed: Seed = _key(1992, "Seed of the holdout.")
    group: str | list[str] | None = _key(
        None, "Keep rows that share this column's value, or these columns', on one side of every split."
    )
    time: str | list[str] | None = _key(
        None, "Validate and hold out only rows later than those trained on. A list is such as `[year, month]`."
    )
    copies: Literal["together", "drop"] | None = _later_key(
        "Keep rows with the same features on one side of every split, or keep one of each set of identical rows."
    )
    rare_classes: Literal["refuse", "allow"] = _key(
        "refuse",
        "Whether a class may have fewer rows than there are folds. One of one or two rows is then only trained on.",
    )


class Search(Section):
    metric: str | None = _key(None, "What the search optimises. By default `accuracy`, or `rmse` for regression.")
    folds: int = _key(5, "Cross-validation folds.", ge=2, le=100)
    repeats: int = _key(1, "How often the folds are drawn.", ge=1, le=100)
    seed: Seed = _key(2, "Seed of the folds, of sampled grids and of estimators that are given none.")
    racing: bool = _key(False, "Drop candidates that are clearly behind after a few folds.")
    tune_threshold: bool = _key(False, "Tune a binary decision threshold on out-of-fold predictions.")


class Submit(Section):
    model: str | None = _key(
        None, "The model behind `results/submission.csv`. By default, the leader or the `preferred` one."
    )
    form: Literal["labels", "probabilities"] | None = _key(
        None, "By default probabilities under `roc_auc` and `log_loss`, and labels or values otherwise."
    )
    threshold: float | None = _later_key(
        "Predict the positive class above this probability, in place of a tuned one.",
        gt=0,
        lt=1,
    )
    header: list[str] | None = _key(
        None, "The submission's column names. The id's is the first, unless `data.id` names another."
    )


class Report(Section):
    regions: list[str] | None = _key(
        None,
        "Two number features for the decision regions. By default, the most important.",
        min_length=2,
        max_length=2,
    )
    importance: list[str] = _key([], "Models, besides the submitted one, whose importance is shown.")


class Range(Section):
    low: int | float = _key(..., "The least value.")
    high: int | float = _key(..., "The greatest. If both are whole numbers, so is every value.")
    log: bool = _key(False, "Draw values evenly on the log scale.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if not self.low < self.high or (self.log and self.low <= 0):
            raise ValueError("a range needs `low` below `high`, and above 0 with `log`.")
        return self

    @property
    def is_whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)


Values = Annotated[
    Annotated[list[Any], Tag("[list]")] | Annotated[Range, Tag("[range]")],
    Discriminator(lambda given: "[range]" if isinstance(given, dict | Range) else "[list]"),
]
Grid = dict[str, Values]


class Model(Section):
    kind: str | None = _key(None, "One of the [kinds](models.md). Not needed with `estimator`.")
    estimator: str | None = _key(None, "Import path of any scikit-learn-compatible estimator.")
    trusted: list[str] | None = _later_key(
        "Packages, besides those of its `estimator` and `transformer`, whose classes its saved form may hold."
    )
    base: str | None = _key(None, "The kind that `bagging` or `adaboost` repeats, or that `stacking` trains.")
    fixed: dict[str, Any] = _key({}, "Parameters that are not searched, under the estimator's own names.")
    grid: Grid | list[Grid] | None = _key(
        None,
        "Lists or ranges to search, or a list of such grids. By default the kind's grid; `{}` searches nothing.",
    )
    sample: int | None = _key(None, "Search this many candidates, drawn from the grid with `search.seed`.", ge=1)
    trials: int | None = _later_key(
        "Search adaptively, for this many trials.",
        ge=1,
        le=10_000,
    )
    monotone: dict[str, Literal[-1, 1]] | None = _later_key(
        "Number columns with which a booster's prediction may only rise (1) or fall (-1)."
    )
    racing: bool | None = _key(None, "Overrides `search.racing`.")
    preprocess: Preprocess | None = _key(None, "Overrides keys of the top-level `preprocess`.")
    rows: int | None = _key(None, "Fit on a seeded sample of at most this many rows.", ge=10)
    final: Literal["refit", "fold_average"] = _key("refit", "One refit, or the average of a model per fold.")
    stretch: float | None = _later_key(
        "Give the refit this many times the chosen size, since it has more rows than a fold.", ge=0.1, le=10
    )
    seeds: int | None = _later_key("Average this many refits, each with another seed.", ge=1, le=100)
    preferred: bool | None = _later_key("Submit this model in place of the leader, unless that is clearly better.")
    members: list[str] | None = _key(None, "A combiner's members. By default, every learner.", min_length=1)
    weights: list[float] | dict[str, float] | None = _key(
        None, "Weights of a `weighted_average` or `weighted_vote`, in order or by name. Learned by default."
    )


class Params(Section):
    version: int = _key(FORMAT, "The format of this file.")
    data: Data
    read: Read = Field(default_factory=Read)
    features: Features
    preprocess: Preprocess = Field(default_factory=Preprocess)
    split: Split = Field(default_factory=Split)
    search: Search = Field(default_factory=Search)
    submit: Submit = Field(default_factory=Submit)
    report: Report = Field(default_factory=Report)
    models: dict[str, Model] = Field(min_length=1)

    @property
    def preferred(self) -> str | None:
        return next((name for name, model in self.models.items() if model.preferred), None)
