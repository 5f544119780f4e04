"""The inputs that most steps share, each read when first needed."""

from collections.abc import Sequence
from functools import cached_property

import pyarrow.parquet as pq

from stagewise.artifacts.outcomes import Chosen
from stagewise.artifacts.tables import Predictions, read_json, read_matrix, read_parquet, read_splits, read_truth
from stagewise.core.job import Job
from stagewise.core.prediction import Array, Prediction
from stagewise.core.truth import Truth
from stagewise.dataset.folds import Splits
from stagewise.dataset.schema import KEY, WEIGHT, Schema
from stagewise.dataset.table import Dataset


class Inputs:
    def __init__(self, job: Job) -> None:
        self.paths = job.inputs
        self.schema = read_json(job.inputs["schema"], Schema)
        self.target = self.schema.target
        self.predictions = Predictions(self.target)

    @cached_property
    def y(self) -> Array:
        return read_truth(self.paths["train"], self.target)

    @cached_property
    def data(self) -> Dataset:
        X, bags = read_matrix(self.paths["train"], self.schema)
        key = self._column(KEY)
        return Dataset(
            X,
            self.y,
            self.schema.features,
            self.target,
            bags,
            self.truth.weights,
            key,
            key is not None and self.splits.by_time,
        )

    @cached_property
    def truth(self) -> Truth:
        return Truth(self.y, self._column(WEIGHT))

    def _column(self, name: str) -> Array | None:
        present = name in pq.read_schema(self.paths["train"]).names
        return read_parquet(self.paths["train"], [name])[name].to_numpy() if present else None

    @cached_property
    def splits(self) -> Splits:
        return read_splits(self.paths["split"])

    @cached_property
    def chosen(self) -> Chosen:
        return read_json(self.paths["chosen"], Chosen)

    def of_members(self, members: Sequence[str], file: str) -> list[Prediction]:
        return [self.predictions.read(self.paths[f"{name}/{file}"]) for name in members]
