"""Read the training file into typed columns."""

from stagewise.errors import StagewiseError
from stagewise.kinds import Task
from stagewise.params import Features, Read
from stagewise.pipeline.job import Job
from stagewise.reading.columns import Nature
from stagewise.reading.files import open_table
from stagewise.reading.training import read_training, target_nature
from stagewise.schema import ROW
from stagewise.stored import write_json, write_parquet

NATURES: dict[str, Nature] = {
    "continuous": "number",
    "discrete": "number",
    "categorical": "text",
    "codes": "text",
    "text": "text",
    "dates": "date",
}


def ingest(
    job: Job,
    *,
    target: str,
    id: str | None,
    task: Task,
    features: Features,
    group: str | None,
    time: str | None,
    read: Read,
) -> None:
    source = open_table(job.inputs["train"], read)
    named = {"data.target": target, "data.id": id, "split.group": group, "split.time": time}
    for key, column in named.items():
        if column and (key.startswith("data") or not features.function):
            source.require([column], f"which params.yaml names as {key}")
    natures: dict[str, Nature | None] = {}
    if features.function:  # it may read any column, and it makes those that the file lacks
        natures = dict.fromkeys(source.header.names)
    else:
        source.require([column for column, _ in features.roles()], "which params.yaml lists under features")
    wanted: list[tuple[str | None, Nature | None]] = [(time, None), (group, "text")]
    wanted += [(column, NATURES[role]) for column, role in features.roles()]
    wanted += [(id, "exact"), (target, target_nature(task))]
    natures |= {column: nature for column, nature in wanted if column and column in source.header.names}

    columns, table, kept = read_training(source, natures, target, task, read)
    if ROW in table.column_names:
        raise StagewiseError(f"{source.name}: the column name {ROW!r} is reserved. Rename that column.")
    if kept.intake.unlabelled:
        job.say(kept.intake.note(target))
    write_parquet(job.outputs["table"], table.append_column(ROW, [kept.rows + 1]))
    write_json(job.outputs["columns"], columns)
    write_json(job.outputs["intake"], kept.intake)
