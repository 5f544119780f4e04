"""The formats of the files that steps hand to each other."""

import csv
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from stagewise.core.prediction import REJECTED, Array, Prediction
from stagewise.dataset.folds import Splits
from stagewise.dataset.matrix import to_matrix
from stagewise.dataset.schema import Schema, Target
from stagewise.dataset.words import Bags
from stagewise.reading.levels import LevelIndex


def write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(to_jsonable_python(value), indent=1, ensure_ascii=False) + "\n", "utf-8")


def read_json[Value](path: Path, kind: type[Value]) -> Value:
    return TypeAdapter(kind).validate_python(json.loads(path.read_bytes()))


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table for people. Text that a spreadsheet would run as a formula gets a leading quote."""

    def cell(value: object) -> object:
        if isinstance(value, str):
            return f"'{value}" if re.match(r"[=@\t\r]|[+-](?![\d.]+$)", value) else value
        return "" if value != value else value

    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([cell(value) for value in row] for row in (header, *rows))


def parquet_writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    texts = [field.name for field in schema if not pa.types.is_floating(field.type) and not field.name.startswith("#")]
    # Measured numbers hardly compress, and trying doubles the time of a write.
    codecs = {field.name: "none" if pa.types.is_floating(field.type) else "snappy" for field in schema}
    return pq.ParquetWriter(path, schema, use_dictionary=texts, compression=codecs, write_statistics=False)


def write_parquet(path: Path, table: pa.Table) -> None:
    with parquet_writer(path, table.schema) as writer:
        writer.write_table(table)


def read_parquet(path: Path, columns: Sequence[str] | None = None, *, levels: Sequence[str] = ()) -> pa.Table:
    return pq.ParquetFile(path, read_dictionary=levels, pre_buffer=False).read(columns)


def read_truth(path: Path, target: Target) -> Array:
    column = read_parquet(path, [target.name], levels=[target.name] if target.classes else [])[target.name]
    return LevelIndex(target.classes).codes(column).astype(np.intp) if target.classes else column.to_numpy()


def read_matrix(path: Path, schema: Schema) -> tuple[Array, Bags]:
    categories = [feature.name for feature in schema.features if feature.role == "categorical"]
    matrix = to_matrix(read_parquet(path, [each.name for each in schema.features], levels=categories), schema.features)
    pa.default_memory_pool().release_unused()
    return matrix


def write_splits(path: Path, splits: Splits) -> None:
    """Write the training rows in the order in which models see them, then the holdout."""
    rows = np.concatenate([splits.train, splits.holdout])
    held = np.arange(len(rows)) >= len(splits.train)
    columns = {"#row": rows, "holdout": held}
    for repeat, folds in enumerate(splits.assignments):
        columns[f"fold_{repeat}"] = pa.array(np.resize(folds, len(rows)), mask=held)
    if splits.groups is not None:
        columns["group"] = splits.groups[rows]
    write_parquet(path, pa.table(columns, metadata={"by_time": json.dumps(splits.by_time)}))


def read_splits(path: Path) -> Splits:
    table = read_parquet(path)
    rows, held = table["#row"].to_numpy(), table["holdout"].to_numpy()
    return Splits(
        rows[~held],
        rows[held],
        [table[name].drop_null().to_numpy() for name in table.column_names if name.startswith("fold_")],
        json.loads(table.schema.metadata[b"by_time"]),
        table["group"].to_numpy()[np.argsort(rows)] if "group" in table.column_names else None,
    )


@dataclass(frozen=True)
class Predictions:
    """Reads and writes predictions, with labels as the training file spells them."""

    target: Target

    def table(self, prediction: Prediction, leading: Mapping[str, Any] | None = None) -> pa.Table:
        classes, value = self.target.classes, prediction.value
        columns = dict(leading or {}) | {
            "prediction": pa.array(classes).take(pa.array(value, mask=value == REJECTED)) if classes else value
        }
        if prediction.proba is not None:
            columns |= {f"probability {label}": prediction.proba[:, index] for index, label in enumerate(classes)}
        if prediction.margin is not None and len(classes) <= 2:  # more classes are ranked by their probabilities
            columns["margin 0"] = prediction.margin
        return pa.table(columns)

    def of(self, table: pa.Table) -> Prediction:
        if not self.target.classes:
            return Prediction(table["prediction"].to_numpy())
        labels = np.nan_to_num(LevelIndex(self.target.classes).codes(table["prediction"]), nan=REJECTED)
        own = table.column_names[table.column_names.index("prediction") :]
        proba = [table[name].to_numpy() for name in own if name.startswith("probability ")]
        margin = table["margin 0"].to_numpy() if "margin 0" in own and len(proba) <= 2 else None
        return Prediction(labels.astype(np.intp), np.column_stack(proba) if proba else None, margin)

    def read(self, path: Path) -> Prediction:
        return self.of(read_parquet(path, levels=["prediction"] if self.target.classes else []))

    def write_parts(self, path: Path, parts: Mapping[str, Prediction]) -> None:
        """Write a row group per part."""
        tables = [self.table(part, {"part": pa.repeat(name, len(part))}) for name, part in parts.items()]
        with parquet_writer(path, tables[0].schema) as writer:
            for table in tables:
                writer.write_table(table.cast(tables[0].schema), row_group_size=len(table))

    def read_parts(self, path: Path, wanted: Sequence[str] | None = None) -> dict[str, Prediction]:
        file = pq.ParquetFile(path, read_dictionary=["part", "prediction"] if self.target.classes else ["part"])
        names = [file.read_row_group(group, ["part"])["part"][0].as_py() for group in range(file.num_row_groups)]
        return {
            name: self.of(file.read_row_group(group)) for group, name in enumerate(names) if name in (wanted or names)
        }
