"""The columns of a submission, and writing it."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from stagewise.core.errors import StagewiseError, listed
from stagewise.core.prediction import REJECTED, Prediction
from stagewise.dataset.schema import Target
from stagewise.reading.cells import is_text
from stagewise.reading.header import match_name
from stagewise.reading.levels import LevelIndex

REJECTED_LABEL = "(rejected)"


@dataclass(frozen=True)
class Layout:
    id: str | None
    # Each value column's name, with the class whose probability it holds, or None for the prediction itself.
    columns: dict[str, int | None]
    id_index: int = 0

    @staticmethod
    def value_names(id: str | None, header: list[str]) -> list[str]:
        """Return a header without its id, which is the first name unless another is the id's own."""
        if not id:
            return header
        own = match_name(id, header)
        return [name for name in header if name != own] if own in header else header[1:]

    @classmethod
    def of_classes(cls, id: str | None, target: Target) -> Layout:
        if not target.classes:
            raise StagewiseError("A regression has no probabilities. Ask for its values.")
        return cls(id, {label: index for index, label in enumerate(target.classes)})

    @classmethod
    def of_submission(cls, id: str | None, target: Target, probabilities: bool, header: list[str] | None) -> Layout:
        names, id_index = [target.name], 0
        if header:
            names = cls.value_names(id, header)
            id_index = next((index for index, name in enumerate(header) if name not in names), 0)
            id = id and header[id_index]
        if len(names) == 1 and (not probabilities or target.positive is not None):
            return cls(id, {names[0]: target.positive if probabilities else None}, id_index)
        if probabilities and not header:
            return cls.of_classes(id, target)
        indices = [class_of_column(name, target.classes) for name in names]
        if not probabilities or len(indices) != len(target.classes) or len(set(indices) - {None}) != len(indices):
            wanted = f"a column for each class ({listed(target.classes)})" if probabilities else "one column"
            raise StagewiseError(
                f"params.yaml: submit.header: {'after the id, ' if id else ''}it must name {wanted}, "
                f"not {listed(names) or 'none'}. Correct it, or submit.form."
            )
        return cls(id, dict(zip(names, indices)), id_index)

    @property
    def header(self) -> list[str]:
        return self._with_id(self.id, list(self.columns))

    def _with_id(self, id: Any, others: list[Any]) -> list[Any]:
        return [*others[: self.id_index], id, *others[self.id_index :]] if self.id else others

    def table(self, ids: pa.ChunkedArray | None, prediction: Prediction, target: Target) -> pa.Table:
        value = prediction.value
        if target.classes:
            value = pa.array([*target.classes, REJECTED_LABEL]).take(
                np.where(value == REJECTED, len(target.classes), value)
            )
        columns = [value if index is None else prediction.probabilities()[:, index] for index in self.columns.values()]
        return pa.table(self._with_id(ids, columns), names=self.header)


def class_of_column(name: str, classes: list[str]) -> int | None:
    """Return the class that a column such as `C` or `Status_C` stands for."""
    endings = [name, *(name[index + 1 :] for index, letter in enumerate(name) if letter in "_ .-=")]
    return next((index for index in map(LevelIndex(classes).find, endings) if index is not None), None)


def write_header(file: IO[bytes], layout: Layout, more: Sequence[str] = ()) -> None:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow([*layout.header, *more])
    file.write(line.getvalue().encode())


def write_rows(file: IO[bytes], table: pa.Table) -> None:
    """Write ids and labels exactly, with quotes only if one of them needs them."""
    texts = [column for column in table.columns if is_text(column)]
    quote = any(pc.any(pc.match_substring_regex(column, '[",\r\n]')).as_py() for column in texts)
    pyarrow.csv.write_csv(
        table,
        file,
        pyarrow.csv.WriteOptions(include_header=False, quoting_style="needed" if quote else "none"),
    )
