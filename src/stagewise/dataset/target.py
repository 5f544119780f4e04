"""The target column: its classes, and the rows that have none."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stagewise.core import limits
from stagewise.core.errors import StagewiseError, listed, suggest
from stagewise.core.tasks import Task
from stagewise.dataset.schema import Target
from stagewise.reading.cells import GAP_WORDS, trimmed
from stagewise.reading.levels import LevelIndex, find_levels, is_number, level_key

YES = ("yes", "true", "positive", "pos", "ja", "oui", "si", "sí", "sim", "是")
NO = ("no", "false", "negative", "neg", "none", "nein", "non", "否", "0", "-1")
LETTERS = {"y": "n", "t": "f", "j": "n"}  # each yes-like only beside its own opposite


def labelled(column: pa.ChunkedArray, task: Task) -> pa.ChunkedArray:
    """Return which rows have a target. Among numbers, a word such as `NA` is a gap; among words, a class."""
    if task == "regression":
        return column.is_valid()
    values = [text for text in column.unique().drop_null().to_pylist() if text.lower() not in GAP_WORDS]
    worded = not values or not all(is_number(text) or level_key(text) in ("true", "false") for text in values)
    return trimmed(column, ("nan", "#n/a", "<na>") if worded else GAP_WORDS).is_valid()


def decide_target(
    name: str,
    column: pa.ChunkedArray,
    task: Task,
    positive: str | bool | None,
    *,
    given_as: str = "params.yaml: data.positive",
) -> Target:
    count = pc.count_distinct(column).as_py()
    classes = find_levels(column) if task == "classification" and count <= limits.CLASSES else []
    if (len(classes) or count) < 2:
        raise StagewiseError(f"The target {name!r} has fewer than two values, so there is nothing to predict.")
    if task == "regression" and positive is not None:
        raise StagewiseError(f"{given_as}: a regression has no classes. Remove it, or set the task to classification.")
    if task == "regression":
        return Target(name=name, task=task)
    if not classes:
        raise StagewiseError(
            f"The target {name!r} has {count:,} classes, and the limit is {limits.CLASSES:,}. "
            "If it is a quantity, use `task: regression` and a metric such as rmse."
        )
    if positive is None:
        index = _default_positive(classes, column) if len(classes) == 2 else None
        return Target(name=name, task=task, classes=classes, positive=index)
    if len(classes) > 2:
        raise StagewiseError(f"{given_as} needs two classes, not {listed(classes)}. Remove it.")
    if (index := LevelIndex(classes).find(str(positive))) is None:
        raise StagewiseError(f"{given_as}: no class {positive!r}. {suggest(positive, classes)}")
    return Target(name=name, task=task, classes=classes, positive=index)


def _default_positive(classes: list[str], column: pa.ChunkedArray) -> int:
    """Return the yes-like class if there is one, and otherwise the rarer, or else the last."""
    words = [level_key(label).casefold() for label in classes]
    for index, (word, other) in enumerate((words, words[::-1])):
        denies = re.fullmatch(rf"(?:no|not|non)[\W_]*{re.escape(word)}", other)
        if word in YES or (other in NO and word not in NO) or LETTERS.get(word) == other or denies:
            return index
    first, last = np.bincount(LevelIndex(classes).codes(column).astype(int))
    return 0 if first < last else 1
