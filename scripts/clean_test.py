"""Replay the training file's features on the test file."""

from collections import Counter
from contextlib import ExitStack

from stagewise.artifacts.tables import parquet_writer, read_json
from stagewise.config.params import Read
from stagewise.core.job import Job
from stagewise.dataset.features import read_features
from stagewise.dataset.file_schema import FileSchema
from stagewise.dataset.matrix import count_unseen, to_matrix, unseen_note
from stagewise.dataset.submission import Layout
from stagewise.reading.files import open_later


def main(job: Job, *, read: Read, probabilities: bool, header: list[str] | None) -> None:
    schema = read_json(job.inputs["schema"], FileSchema)
    Layout.of_submission(schema.id, schema.target, probabilities, header)  # refuses a header that cannot be filled
    source, unseen = open_later(job.inputs["test"], read, schema.columns), Counter[str]()
    categories = [feature for feature in schema.features if feature.role == "categorical"]
    with ExitStack() as stack:
        writer = None
        # A row group per batch, so that a submission is predicted in the same batches as by `stagewise predict`.
        for table in read_features(source, schema):
            writer = writer or stack.enter_context(parquet_writer(job.outputs["test"], table.schema))
            writer.write_table(table.cast(writer.schema), row_group_size=len(table))
            unseen += count_unseen(to_matrix(table, categories)[0], categories)
    for note in source.notes():
        job.say(note)
    if unseen:
        job.say(unseen_note(unseen))
