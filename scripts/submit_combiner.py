"""Combine the members' predictions of the test file."""

import pyarrow.parquet as pq

from stagewise.artifacts.model_file import load
from stagewise.artifacts.model_outputs import write_submission
from stagewise.artifacts.tables import Predictions
from stagewise.config.recipes import Recipe
from stagewise.core.job import Job
from stagewise.core.prediction import Prediction
from stagewise.learning.combiners import Combiner


def main(job: Job, *, recipe: Recipe, probabilities: bool, header: list[str] | None) -> None:
    saved = load(job.inputs["model"], recipe)
    combiner, predictions = saved.model, Predictions(saved.about.schema.target)
    assert isinstance(combiner, Combiner)
    files = [pq.ParquetFile(job.inputs[f"{name}/test"]) for name in recipe.members]

    def predict(batch: int, _: object) -> Prediction:
        return combiner.predict([predictions.of(file.read_row_group(batch)) for file in files])

    write_submission(job, saved.about, predict, probabilities, header)
