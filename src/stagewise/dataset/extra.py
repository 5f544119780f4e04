"""Extra rows: trained on in every fold, and never validated or held out."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from stagewise.config.params import Read
from stagewise.core.errors import StagewiseError
from stagewise.core.prediction import Array
from stagewise.core.tasks import Task
from stagewise.dataset.keys import copy_numbers
from stagewise.dataset.roles import Roles
from stagewise.dataset.schema import NO_ROW, ROW, TIME, WEIGHT
from stagewise.dataset.target import labelled
from stagewise.dataset.training import read_time, read_weights
from stagewise.reading.columns import Columns
from stagewise.reading.files import open_later
from stagewise.reading.inference import TypeInference


def read_extra(
    path: Path, like: pa.Table, columns: Columns, roles: Roles, task: Task, read: Read, weight: str | None
) -> tuple[pa.Table, list[str]]:
    """Return a file's labelled rows with the training table's columns, and notes on them."""
    source = open_later(path, read, columns)
    needed = [name for name in (roles.target, *roles.listed, *roles.time) if name in columns.header]
    source.require(needed, "which the training file has")
    typed = columns.parse(
        source.read([name for name in columns.types if name in source.header.names and name in like.column_names]),
        source,
    )
    for name in roles.time:
        if TIME + name in like.column_names:
            typed = typed.append_column(TIME + name, read_time(TypeInference(source, source.read([name]), read), name))
    if weight and weight in source.header.names:
        typed = typed.append_column(WEIGHT, read_weights(source, source.read([weight]), weight, read))
    rows = typed.filter(labelled(typed[roles.target], task))
    notes = [f"{len(rows):,} rows of {path} are trained on, and never validated or held out.", *source.notes()]
    if len(rows) < len(typed):
        notes.append(f"Left out: {len(typed) - len(rows):,} rows of {path} have no {roles.target}.")
    absent = {ROW: NO_ROW, WEIGHT: 1.0}
    filled = {
        field.name: rows[field.name]
        if field.name in rows.column_names
        else pa.repeat(pa.scalar(absent.get(field.name), field.type), len(rows))
        for field in like.schema
    }
    return pa.table(filled).cast(like.schema), notes


def leaking(table: pa.Table, is_extra: Array, roles: Roles, key: Array | None) -> Iterator[tuple[Array, str]]:
    """Yield the extra rows that would show a model the rows that it is scored on, and why."""
    copies = copy_numbers(table.select(roles.listed).columns)
    own = copies[~is_extra]
    # Where rows are alike by chance, as with a few categories, a like row is no copy.
    if (np.bincount(own)[own] > 1).mean() < 0.5:
        yield is_extra & np.isin(copies, own), "are copies of training rows"
    if roles.group and key is not None:
        yield is_extra & np.isin(key, key[~is_extra]), "are in a group of the training file"
    if roles.time and key is not None and key[is_extra].max() > key[~is_extra].min():
        raise StagewiseError(
            f"params.yaml: data.extra has rows later in {roles.time[0]} than the training file's first, so folds would "
            "learn from their future. Keep only earlier rows, or add these to the training file."
        )
