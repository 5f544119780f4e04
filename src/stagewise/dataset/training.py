"""Reading the training file: its labelled rows, with the type of each column decided."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

from stagewise.config.params import Read
from stagewise.core.errors import StagewiseError
from stagewise.core.tasks import Task
from stagewise.dataset.target import labelled
from stagewise.reading.columns import Columns
from stagewise.reading.guessing import Nature
from stagewise.reading.inference import TypeInference
from stagewise.reading.sources import Source, Subset

NAMED_ROWS = 10


class Intake(BaseModel, frozen=True):
    """What became of the training file's rows."""

    rows: int
    unlabelled: int
    first_unlabelled: list[str]
    notes: list[str] = []  # of what else was left out, or read as a gap

    def lines(self, target: str) -> list[str]:
        if not self.unlabelled:
            return self.notes
        more = ", …" if self.unlabelled > len(self.first_unlabelled) else ""
        rows = "1 row has" if self.unlabelled == 1 else f"{self.unlabelled:,} rows have"
        return [f"Left out: {rows} no {target} ({', '.join(self.first_unlabelled)}{more}).", *self.notes]


@dataclass(frozen=True)
class Labelled:
    """The training file's rows that have a target."""

    source: Source
    raw: pa.Table
    inference: TypeInference
    rows: np.ndarray  # their indices among the file's rows
    intake: Intake

    def parse(self, natures: Mapping[str, Nature | None]) -> tuple[Columns, pa.Table, Intake]:
        columns, table = self.inference.decide(natures)
        columns.count_unusable(self.raw, table, self.source)
        return columns, table, self.intake.model_copy(update={"notes": list(self.source.notes())})


def keep_labelled(source: Source, table: pa.Table, target: str, task: Task, read: Read) -> Labelled:
    inference = TypeInference(source, table, read)
    _, typed = inference.decide({target: target_nature(task)})
    has_label = labelled(typed[target], task).to_numpy()
    rows, blank = np.flatnonzero(has_label), np.flatnonzero(~has_label)
    if not len(rows):
        raise StagewiseError(f"{source.name}: the target {target!r} is blank in every row. Name a column with values.")
    intake = Intake(
        rows=len(table), unlabelled=len(blank), first_unlabelled=source.locate_all(blank[:NAMED_ROWS].tolist())
    )
    if len(blank):
        table = table.take(rows)
        inference = TypeInference(Subset(source, rows.tolist()), table, read)
    return Labelled(source, table, inference, rows, intake)


def read_time(inference: TypeInference, name: str) -> pa.ChunkedArray:
    """Return a column as dates or numbers if it holds them, whatever other role it has."""
    return inference.decide({name: inference.guess(name).nature})[1][name]


def read_weights(source: Source, table: pa.Table, name: str, read: Read) -> pa.ChunkedArray:
    weights = TypeInference(source, table, read).decide({name: "number"})[1][name]
    if len(bad := np.flatnonzero(~(weights.to_numpy() >= 0))):
        raise StagewiseError(
            f"{source.name}, {source.locate(int(bad[0]))}: the weight {name!r} is blank or negative, "
            f"as in {len(bad):,} rows. Give each a weight; 0 leaves a row out."
        )
    return weights


def target_nature(task: Task) -> Nature:
    return "number" if task == "regression" else "text"
