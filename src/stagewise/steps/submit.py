"""Predict the test file with a learner's saved model."""

from collections.abc import Callable
from contextlib import ExitStack

import pyarrow as pa
import pyarrow.parquet as pq

from stagewise.learning.fitting import Learner
from stagewise.pipeline.job import Job
from stagewise.prediction import Prediction
from stagewise.reading.matrix import to_matrix
from stagewise.recipes import Recipe
from stagewise.saved import About, load
from stagewise.schema import ID
from stagewise.stored import Predictions, parquet_writer
from stagewise.submission import Layout, write_header, write_rows


def submit(job: Job, *, recipe: Recipe, probabilities: bool, header: list[str] | None) -> None:
    saved = load(job.inputs["model"], recipe)
    learner, features = saved.model, saved.about.schema.features
    assert isinstance(learner, Learner)
    write_submission(
        job, saved.about, lambda _, rows: learner.predict(*to_matrix(rows, features)), probabilities, header
    )


def write_submission(
    job: Job,
    about: About,
    predict: Callable[[int, pa.Table], Prediction],
    probabilities: bool,
    header: list[str] | None,
) -> None:
    """Write the submission, and the full predictions that combiners read. `predict` takes a batch and its number."""
    schema, test = about.schema, pq.ParquetFile(job.inputs["test"])
    layout = Layout.of_submission(schema.id, schema.target, probabilities, header)
    with job.outputs["submission"].open("wb") as file, ExitStack() as stack:
        write_header(file, layout)
        writer = None
        for batch in range(test.num_row_groups):
            rows = test.read_row_group(batch)
            prediction = about.finish.apply(predict(batch, rows))
            write_rows(file, layout.table(rows[ID] if schema.id else None, prediction, schema.target))
            table = Predictions(schema.target).table(prediction)
            writer = writer or stack.enter_context(parquet_writer(job.outputs["test"], table.schema))
            writer.write_table(table, row_group_size=len(table))
