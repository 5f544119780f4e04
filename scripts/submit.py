"""Predict the test file with a saved model. A combiner takes what its members have predicted."""

from contextlib import ExitStack

import pyarrow.parquet as pq

from stagewise.artifacts.model_file import from_state, read_state
from stagewise.artifacts.tables import Predictions, parquet_writer
from stagewise.config.recipes import Recipe
from stagewise.core.imports import user_modules
from stagewise.core.job import Job
from stagewise.dataset.matrix import Rows, to_matrix
from stagewise.dataset.schema import ID
from stagewise.dataset.submission import Layout, write_header, write_rows


def main(job: Job, *, recipe: Recipe, probabilities: bool, header: list[str] | None) -> None:
    path = job.inputs["model"]
    model = from_state(read_state(path, str(path)), str(path), user_modules())
    schema, test = model.about.schema, pq.ParquetFile(job.inputs["test"])
    layout, predictions = (
        Layout.of_submission(schema.id, schema.target, probabilities, header),
        Predictions(schema.target),
    )
    members = [pq.ParquetFile(job.inputs[f"{name}/test"]) for name in recipe.members]
    with job.outputs["submission"].open("wb") as file, ExitStack() as stack:
        write_header(file, layout)
        writer = None
        for batch in range(test.num_row_groups):
            rows = test.read_row_group(batch)
            of_members = [predictions.of(member.read_row_group(batch)) for member in members]
            prediction = model.predict(of_members or Rows(*to_matrix(rows, schema.features)))
            write_rows(file, layout.table(rows[ID] if schema.id else None, prediction, schema.target))
            table = predictions.table(prediction)  # in full, for combiners
            writer = writer or stack.enter_context(parquet_writer(job.outputs["test"], table.schema))
            writer.write_table(table, row_group_size=len(table))
