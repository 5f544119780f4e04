"""Reading the training file: its labelled rows, with the type of each column decided."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

from stagewise.errors import StagewiseError
from stagewise.kinds import Task
from stagewise.params import Read
from stagewise.reading.columns import Columns, Nature, Typist
from stagewise.reading.sources import Source, Subset
from stagewise.reading.target import labelled

NAMED_ROWS = 10


class Intake(BaseModel, frozen=True):
    """What became of the training file's rows."""

    rows: int
    unlabelled: int
    first_unlabelled: list[str]

    def note(self, target: str) -> str:
        more = ", …" if self.unlabelled > len(self.first_unlabelled) else ""
        rows = "1 row has" if self.unlabelled == 1 else f"{self.unlabelled:,} rows have"
        return f"Left out: {rows} no {target} ({', '.join(self.first_unlabelled)}{more})."


@dataclass(frozen=True)
class Labelled:
    typist: Typist  # for the labelled rows
    rows: np.ndarray  # their places among the file's rows
    intake: Intake


def keep_labelled(source: Source, table: pa.Table, target: str, task: Task, read: Read) -> Labelled:
    typist = Typist(source, table, read)
    _, typed = typist.decide({target: target_nature(task)})
    has_label = labelled(typed[target], task).to_numpy()
    rows, blank = np.flatnonzero(has_label), np.flatnonzero(~has_label)
    if not len(rows):
        raise StagewiseError(f"{source.name}: the target {target!r} is blank in every row. Name a column with values.")
    intake = Intake(rows=len(table), unlabelled=len(blank), first_unlabelled=source.places(blank[:NAMED_ROWS].tolist()))
    if len(blank):
        typist = Typist(Subset(source, rows.tolist()), table.take(rows), read)
    return Labelled(typist, rows, intake)


def target_nature(task: Task) -> Nature:
    return "number" if task == "regression" else "text"


def read_training(
    source: Source, natures: Mapping[str, Nature | None], target: str, task: Task, read: Read
) -> tuple[Columns, pa.Table, Labelled]:
    kept = keep_labelled(source, source.read(list(natures)), target, task, read)
    return *kept.typist.decide(natures), kept
