"""Make the features of the training file."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from stagewise.artifacts.tables import read_json, read_parquet, write_json, write_parquet
from stagewise.config.params import Features
from stagewise.core.errors import StagewiseError, listed, suggest
from stagewise.core.job import Job
from stagewise.core.prediction import Array
from stagewise.core.tasks import Task
from stagewise.dataset.extra import leaking
from stagewise.dataset.features import decide_features, feature_table
from stagewise.dataset.file_schema import FileSchema
from stagewise.dataset.function import add_columns, check_row_wise
from stagewise.dataset.keys import copy_numbers, first_copies, group_numbers, time_ranks
from stagewise.dataset.roles import Roles
from stagewise.dataset.schema import KEY, NO_ROW, ROW, TIME, WEIGHT
from stagewise.dataset.target import decide_target
from stagewise.reading.cells import is_text
from stagewise.reading.columns import Columns
from stagewise.reading.header import match_name


def main(
    job: Job,
    *,
    target: str,
    id: str | None,
    task: Task,
    features: Features,
    group: str | list[str] | None,
    time: str | list[str] | None,
    positive: str | bool | None,
    copies: str | None = None,
    first_id: int | None = None,
    weight: str | None = None,
) -> None:
    columns, typed = read_json(job.inputs["columns"], Columns), read_parquet(job.inputs["table"])
    target = match_name(target, columns.header)
    given = table = typed.select([name for name in typed.column_names if name in columns.types and name != target])
    if features.function:
        wanted = [match_name(name, columns.header) for name, _ in features.roles()]
        table = add_columns(given, features.function, columns, wanted)
    roles = Roles.of([*table.column_names, target], target=target, id=id, features=features, group=group, time=time)
    used = [*roles.listed, *roles.group, *roles.time]
    known, present = {*given.column_names, *used}, set(table.column_names)
    unlisted = [name for name in table.column_names if name not in known]
    if features.function:
        for name in used:
            if name not in present:
                raise StagewiseError(
                    f"params.yaml names the column {name!r}, which neither the training file nor "
                    f"{features.function} gives. {suggest(name, table.column_names)}"
                )
        check_row_wise(given, table, features.function, columns, roles.listed)
    if unlisted:
        job.say(
            f"No model gets {listed(unlisted)}, which {features.function} adds. To use one, list it under features."
        )

    kept = np.ones(len(table), bool)
    for unwanted, why in _unwanted(table, typed, roles, copies):
        if unwanted.any():
            job.say(f"Left out {unwanted.sum():,} {why}.")
            kept &= ~unwanted
    if not kept.all():
        table, typed = table.filter(kept), typed.filter(kept)
    schema = FileSchema(
        columns=columns,
        function=features.function,
        id=roles.id,
        first_id=first_id,
        weight=weight and match_name(weight, columns.header),
        target=decide_target(target, typed[target], task, positive),
        features=decide_features(table, roles.features),
        unlisted=unlisted,
    )
    if positive is None and schema.target.positive is not None:
        job.say(f"The positive class is {schema.target.classes[schema.target.positive]!r}. data.positive changes it.")
    cleaned = feature_table(table, schema).append_column(target, typed[target]).append_column(ROW, typed[ROW])
    if weight:
        cleaned = cleaned.append_column(WEIGHT, typed[WEIGHT])
    if (key := _split_key(table, typed, roles, copies)) is not None:
        cleaned = cleaned.append_column(KEY, [key])
    write_parquet(job.outputs["train"], cleaned)
    write_json(job.outputs["schema"], schema)


def _unwanted(table: pa.Table, typed: pa.Table, roles: Roles, copies: str | None) -> Iterator[tuple[Array, str]]:
    if WEIGHT in typed.column_names:
        yield typed[WEIGHT].to_numpy() == 0, "rows of weight 0"
    if copies == "drop":
        first = first_copies([*table.select(roles.listed).columns, typed[roles.target]])
        yield ~np.isin(np.arange(len(table)), first), "rows that are copies of others, as split.copies asks"
    if (is_extra := typed[ROW].to_numpy() == NO_ROW).any():
        for rows, why in leaking(table, is_extra, roles, _split_key(table, typed, roles, copies)):
            yield rows, f"extra rows that {why}"


def _split_key(table: pa.Table, typed: pa.Table, roles: Roles, copies: str | None) -> Array | None:
    if roles.group:
        return group_numbers(table.select(roles.group).columns)
    if not roles.time:
        return copy_numbers(table.select(roles.listed).columns) if copies == "together" else None
    times = {name: table[name] for name in roles.time}
    times |= {name: typed[TIME + name] for name in times if is_text(times[name]) and TIME + name in typed.column_names}
    if texts := [name for name, column in times.items() if is_text(column)]:
        raise StagewiseError(f"params.yaml: split.time: {texts[0]!r} is not dates or numbers. Name a column that is.")
    return time_ranks(list(times.values()))
