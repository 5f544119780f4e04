"""Predict the test file with a learner's saved model."""

from stagewise.artifacts.model_file import load
from stagewise.artifacts.model_outputs import write_submission
from stagewise.config.recipes import Recipe
from stagewise.core.job import Job
from stagewise.dataset.matrix import to_matrix
from stagewise.learning.fitting import Learner


def main(job: Job, *, recipe: Recipe, probabilities: bool, header: list[str] | None) -> None:
    saved = load(job.inputs["model"], recipe)
    learner, features = saved.model, saved.about.schema.features
    assert isinstance(learner, Learner)
    write_submission(
        job, saved.about, lambda _, rows: learner.predict(*to_matrix(rows, features)), probabilities, header
    )
