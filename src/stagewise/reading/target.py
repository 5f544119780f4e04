"""The target column: its classes, and the rows that have none."""

import pyarrow as pa
import pyarrow.compute as pc

from stagewise import limits
from stagewise.errors import StagewiseError, listed, suggest
from stagewise.kinds import Task
from stagewise.reading.cells import GAP_WORDS, trimmed
from stagewise.reading.levels import find_levels, is_number, level_key
from stagewise.schema import Target


def labelled(column: pa.ChunkedArray, task: Task) -> pa.ChunkedArray:
    """Return which rows have a target. Among numbers, a word such as `NA` is a gap; among words, a class."""
    if task == "regression":
        return column.is_valid()
    values = [text for text in column.unique().drop_null().to_pylist() if text.lower() not in GAP_WORDS]
    worded = not values or not all(is_number(text) or level_key(text) in ("true", "false") for text in values)
    return trimmed(column, ("nan", "#n/a", "<na>") if worded else GAP_WORDS).is_valid()


def decide_target(name: str, column: pa.ChunkedArray, task: Task, positive: str | bool | None) -> Target:
    count = pc.count_distinct(column).as_py()
    classes = find_levels(column) if task == "classification" and count <= limits.CLASSES else []
    if (len(classes) or count) < 2:
        raise StagewiseError(f"The target {name!r} has fewer than two values, so there is nothing to predict.")
    if task == "regression":
        return Target(name=name, task=task)
    if not classes:
        raise StagewiseError(
            f"The target {name!r} has {count:,} classes, and the limit is {limits.CLASSES:,}. "
            "If it is a quantity, use `task: regression` and a metric such as rmse."
        )
    if positive is None:
        return Target(name=name, task=task, classes=classes, positive=1 if len(classes) == 2 else None)
    if len(classes) > 2:
        raise StagewiseError(f"params.yaml: data.positive needs two classes, not {listed(classes)}. Remove it.")
    keys = [level_key(label) for label in classes]
    if (key := level_key(str(positive))) not in keys:
        raise StagewiseError(f"params.yaml: data.positive: no class {positive!r}. {suggest(positive, classes)}")
    return Target(name=name, task=task, classes=classes, positive=keys.index(key))
