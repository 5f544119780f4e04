"""Read the training file into typed columns."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from stagewise.artifacts.tables import write_json, write_parquet
from stagewise.config.params import Features, Read
from stagewise.core.errors import StagewiseError, suggest
from stagewise.core.job import Job
from stagewise.core.tasks import Task
from stagewise.dataset.extra import read_extra
from stagewise.dataset.roles import Roles
from stagewise.dataset.schema import ROW, TIME, WEIGHT
from stagewise.dataset.training import keep_labelled, read_time, read_weights, target_nature
from stagewise.reading.columns import Text
from stagewise.reading.files import open_table
from stagewise.reading.guessing import Nature
from stagewise.reading.header import match_name
from stagewise.reading.sources import Source, Subset

NATURES: dict[str, Nature] = {
    "continuous": "number",
    "discrete": "number",
    "categorical": "text",
    "codes": "text",
    "text": "text",
    "dates": "date",
}


def main(
    job: Job,
    *,
    target: str,
    id: str | None,
    task: Task,
    features: Features,
    group: str | list[str] | None,
    time: str | list[str] | None,
    read: Read,
    weight: str | None = None,
    extra: Sequence[str] = (),
) -> None:
    source = open_table(job.inputs["train"], read, [target])
    header = source.header.names
    roles = Roles.of(header, target=target, id=id, features=features, group=group, time=time)
    natures = _natures(source, roles, task, has_function=features.function is not None)
    if ROW in natures:
        raise StagewiseError(f"{source.name}: the column name {ROW!r} is reserved. Rename that column.")

    if weight := weight and match_name(weight, header):
        source.require([weight], "which params.yaml names as data.weight")

    kept = keep_labelled(
        source, source.read(list(dict.fromkeys([*natures, *filter(None, [weight])]))), roles.target, task, read
    )
    columns, table, intake = kept.parse(natures)
    for name in roles.time:  # it orders the rows, even if it is also the id or a category
        if isinstance(columns.types.get(name), Text):
            table = table.append_column(TIME + name, read_time(kept.inference, name))
    table = table.append_column(ROW, [kept.rows + 1])
    if weight:
        table = table.append_column(WEIGHT, read_weights(Subset(source, kept.rows.tolist()), kept.raw, weight, read))
    for path in extra:
        rows, notes = read_extra(Path(path), table, columns, roles, task, read, weight)
        table, intake = pa.concat_tables([table, rows]), intake.model_copy(update={"notes": [*intake.notes, *notes]})
    for line in intake.lines(roles.target):
        job.say(line)
    if roles.id and roles.id not in header:
        job.say(f"{source.name} has no {roles.id!r}, so only the test file gives that id. {suggest(id, header)}")
        columns = columns.model_copy(update={"types": columns.types | {roles.id: Text(exact=True)}})
    write_parquet(job.outputs["table"], table)
    write_json(job.outputs["columns"], columns)
    write_json(job.outputs["intake"], intake)


def _natures(source: Source, roles: Roles, task: Task, *, has_function: bool) -> dict[str, Nature | None]:
    """Return the columns to read, each with what it must hold if params say."""
    source.require([roles.target], "which params.yaml names as data.target")
    natures: dict[str, Nature | None] = {}
    if has_function:  # it may read any column, and it makes those that the file lacks
        natures = dict.fromkeys(source.header.names)
    else:
        source.require(roles.group, "which params.yaml names as split.group")
        source.require(roles.time, "which params.yaml names as split.time")
        source.require(roles.listed, "which params.yaml lists under features")
    wanted: list[tuple[str | None, Nature | None]] = [(name, None) for name in roles.time]
    wanted += [(name, "text") for name in roles.group]
    wanted += [(name, NATURES[role]) for name, role in roles.features]
    wanted += [(roles.id, "exact"), (roles.target, target_nature(task))]
    return natures | {name: nature for name, nature in wanted if name and name in source.header.names}
