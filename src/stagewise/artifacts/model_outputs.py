"""The outputs of any refit and any submission, a learner's or a combiner's."""

from collections.abc import Callable
from contextlib import ExitStack

import pyarrow as pa
import pyarrow.parquet as pq

from stagewise.artifacts.model_file import About, Saved, save
from stagewise.artifacts.tables import Predictions, parquet_writer, write_parquet
from stagewise.core.digests import of_bytes, of_text
from stagewise.core.job import Job
from stagewise.core.prediction import Prediction
from stagewise.dataset.schema import ID
from stagewise.dataset.submission import Layout, write_header, write_rows


def write_model(job: Job, saved: Saved, own_rows: Prediction) -> None:
    table = Predictions(saved.about.schema.target).table(saved.about.finish.apply(own_rows))
    write_parquet(job.outputs["full"], table)
    # Its predictions tell apart two fits of an estimator that cannot be seeded.
    save(job.outputs["model"], saved, identity=of_text(job.identity + of_bytes(job.outputs["full"])))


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
