"""The inputs that most steps share, each read when first needed."""

from functools import cached_property

from stagewise.learning.dataset import Dataset
from stagewise.learning.splits import Splits
from stagewise.pipeline.job import Job
from stagewise.prediction import Array
from stagewise.schema import Schema
from stagewise.stored import Predictions, read_json, read_matrix, read_splits, read_truth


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
        return Dataset(X, self.y, self.schema.features, self.target, bags)

    @cached_property
    def splits(self) -> Splits:
        return read_splits(self.paths["split"])
