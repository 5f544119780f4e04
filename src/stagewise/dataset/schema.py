"""What was decided from the training file: features, levels and classes."""

from functools import cached_property
from typing import Literal

from pydantic import BaseModel

from stagewise.core.metrics import Scorer
from stagewise.core.scorers import find_metric
from stagewise.core.tasks import Task
from stagewise.reading.levels import LevelIndex

Role = Literal["continuous", "discrete", "categorical", "text"]

# Columns that sit beside the features and the target, which keep their own names.
ID, ROW, KEY, WEIGHT = "#id", "#row", "#split", "#weight"
NO_ROW = 0  # in place of the number of a row that is not from the training file
TIME = "#time "  # before the name of a text column that is also read as a time


class Feature(BaseModel, frozen=True):
    name: str
    source: str  # the column it comes from
    role: Role
    part: str | int | None = None  # a calendar part, a text's length, or the number of a code's part
    levels: list[str] = []

    @property
    def is_number(self) -> bool:
        return self.role in ("continuous", "discrete")

    @cached_property
    def index(self) -> LevelIndex:
        return LevelIndex(self.levels)


class Target(BaseModel, frozen=True):
    name: str
    task: Task
    classes: list[str] = []
    positive: int | None = None  # set for two classes only

    def scorer(self, metric: str) -> Scorer:
        return Scorer(find_metric(metric, self.task), self.positive, tuple(self.classes))


class Schema(BaseModel, frozen=True):
    id: str | None
    target: Target
    features: list[Feature]

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(feature.source for feature in self.features))
