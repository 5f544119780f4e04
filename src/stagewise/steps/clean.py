"""Make the features of the training file, and replay them on the test file."""

from collections import Counter
from contextlib import ExitStack

import pyarrow as pa
import pyarrow.compute as pc

from stagewise.errors import StagewiseError, suggest
from stagewise.kinds import Task
from stagewise.params import Features, Read
from stagewise.pipeline.job import Job
from stagewise.reading.columns import Columns
from stagewise.reading.features import decide_features, feature_table, read_features
from stagewise.reading.files import open_table
from stagewise.reading.function import add_columns, check_row_wise
from stagewise.reading.matrix import count_unseen, unseen_note
from stagewise.reading.target import decide_target
from stagewise.schema import KEY, ROW, Schema
from stagewise.stored import parquet_writer, read_json, read_parquet, write_json, write_parquet
from stagewise.submission import Layout


def clean(
    job: Job, *, target: str, id: str | None, task: Task, features: Features, group: str | None, time: str | None,
    positive: str | bool | None,
) -> None:  # fmt: skip
    columns, typed = read_json(job.inputs["columns"], Columns), read_parquet(job.inputs["table"])
    table = typed.drop_columns([target, ROW])
    if features.function:
        listed = [column for column, _ in features.roles()]
        given, table = table, add_columns(table, features.function, columns, listed)
        for column in filter(None, (*listed, group, time)):
            if column not in table.column_names:
                raise StagewiseError(
                    f"params.yaml names the column {column!r}, which neither the training file nor "
                    f"{features.function} gives. {suggest(column, table.column_names)}"
                )
        check_row_wise(given, table, features.function, columns, listed)
    schema = Schema(
        columns=columns,
        function=features.function,
        id=id,
        target=decide_target(target, typed[target], task, positive),
        features=decide_features(table, features),
    )
    cleaned = feature_table(table, schema).append_column(target, typed[target]).append_column(ROW, typed[ROW])
    if key := group or time:
        if key == target:
            raise StagewiseError("params.yaml: split: rows cannot be split by the target. Name another column.")
        cleaned = cleaned.append_column(KEY, _ranks(table[key], key, is_time=bool(time)))
    write_parquet(job.outputs["train"], cleaned)
    write_json(job.outputs["schema"], schema)


def _ranks(column: pa.ChunkedArray, name: str, *, is_time: bool) -> pa.Array:
    if is_time and pa.types.is_string(column.type):
        raise StagewiseError(
            f"params.yaml: split.time: {name!r} is not all dates or numbers. List it under features.dates."
        )
    if column.null_count:
        raise StagewiseError(
            f"params.yaml: split: {name!r} is blank in {column.null_count:,} rows. Fill or remove them."
        )
    return pc.rank(column, tiebreaker="dense").cast(pa.int64())


def clean_test(job: Job, *, read: Read, probabilities: bool, header: list[str] | None) -> None:
    schema = read_json(job.inputs["schema"], Schema)
    Layout.of_submission(schema.id, schema.target, probabilities, header)  # refuses a header that cannot be filled
    unseen = Counter[str]()
    with ExitStack() as stack:
        writer = None
        # A row group per batch, so that a submission is predicted in the same batches as by `stagewise predict`.
        for table in read_features(open_table(job.inputs["test"], read), schema):
            writer = writer or stack.enter_context(parquet_writer(job.outputs["test"], table.schema))
            writer.write_table(table, row_group_size=len(table))
            unseen += count_unseen(table, schema.features)
    if unseen:
        job.say(unseen_note(unseen))
