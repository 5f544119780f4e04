"""Choosing the split that mirrors how new rows will differ from the training rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from stagewise.config.params import Split
from stagewise.core.errors import StagewiseError, listed
from stagewise.core.prediction import Array
from stagewise.dataset.keys import copy_numbers, first_copies, group_numbers, time_ranks
from stagewise.dataset.schema import Target
from stagewise.dataset.splitters import ONLY_TRAINED_ROWS, make_splits
from stagewise.reading.cells import is_text
from stagewise.setup.request import Request
from stagewise.setup.signs import Sign, copy_sign, group_signs, time_signs

HOLDOUT, SEED, FOLDS = 0.15, 1992, 5
OVERSAMPLED, NOT_OVERSAMPLED = 0.25, 0.05  # shares of a class's rows that repeat an earlier one
LONG_TAIL = 10  # with this many classes, a few of one or two rows are no sign of a slip


@dataclass(frozen=True)
class SplitChoice:
    keys: dict[str, Any] = field(default_factory=dict)  # of `split` in params.yaml
    reasons: list[str] = field(default_factory=list)
    most_folds: int = FOLDS
    new_groups: str | None = None  # a column whose values will all be new, and so teach nothing


@dataclass(frozen=True)
class Tables:
    train: pa.Table  # every column but the target
    test: pa.Table  # those that it shares; none if there is no test file
    features: list[str]
    y: Array
    target: Target

    def take(self, rows: Array) -> Tables:
        return replace(self, train=self.train.take(rows), y=self.y[rows])

    def distinct_rows(self) -> Array:
        return first_copies([*self.train.select(self.features).columns, pa.chunked_array([self.y])])


def find_copies(tables: Tables) -> Sign | None:
    shared = [name for name in tables.features if tables.test.schema.get_field_index(name) >= 0]
    return copy_sign(tables.train.select(tables.features), tables.test.select(shared))


def oversampled(tables: Tables) -> str | None:
    """Return a class whose rows are mostly copies, where another's are not."""
    if not tables.target.classes:
        return None
    distinct = np.bincount(tables.y[tables.distinct_rows()])
    surplus = 1 - distinct / np.bincount(tables.y)
    uneven = surplus.max() > OVERSAMPLED and surplus[distinct.argmax()] < NOT_OVERSAMPLED
    return tables.target.classes[surplus.argmax()] if uneven else None


def choose_split(tables: Tables, request: Request) -> SplitChoice:
    rare = _rare_classes(tables)
    refused = []
    for key, sign in _options(tables, request):
        value = "together" if key == "copies" else sign.columns[0] if len(sign.columns) == 1 else sign.columns
        how = "Identical rows stay together" if key == "copies" else f"Split by {key}, {listed(sign.columns)}"
        for folds in range(FOLDS, 1 if sign.certain else FOLDS - 1, -1):
            try:
                _try(
                    tables,
                    Split.model_validate({"holdout": HOLDOUT, "seed": SEED, key: value} | rare.keys),
                    sign,
                    folds,
                )
            except StagewiseError as error:
                problem = error
            else:
                new = sign.columns[0] if key == "group" and sign.certain else None
                return SplitChoice({key: value} | rare.keys, [f"{how}: {sign.why}.", *rare.reasons], folds, new)
        if request.group or request.time:
            raise problem
        if sign.certain:
            refused.append(f"Scores may be too good: {sign.why}, but the rows are too few to be split that way.")
    if request.random_split:
        why = "as --random-split asks"
    elif refused:
        why = "for want of a better way"
    elif tables.test.num_columns:
        why = "as the test file seems to be"
    else:
        why = "as the rows show no order in time, no groups and no copies"
    return replace(rare, reasons=[f"Split at random, {why}.", *refused[:1], *rare.reasons])


def _options(tables: Tables, request: Request) -> Iterator[tuple[str, Sign]]:
    if request.time and is_text(tables.train[request.time]):
        raise StagewiseError(f"--time: {request.time!r} is not dates or numbers. Name a column that is.")
    for key, column in (("group", request.group), ("time", request.time)):
        if column:
            yield key, Sign([column], f"--{key} asks for it", certain=True)
    if request.random_split:
        return
    copies = find_copies(tables)
    distinct = tables.take(tables.distinct_rows()) if copies else tables
    times = list(time_signs(tables.train, tables.test, tables.y))
    clocks = {name for sign in times for name in sign.columns}
    groups = [sign for sign in group_signs(distinct.train, distinct.test, distinct.y) if sign.columns[0] not in clocks]
    options = [("time", sign) for sign in times] + [("group", sign) for sign in groups]
    if times and groups and groups[0].certain and _groups_span_time(tables.train, groups[0], times[0]):
        options.insert(0, ("group", groups[0]))
    yield from sorted(options, key=lambda option: not option[1].certain)
    if copies:
        yield "copies", copies


def _groups_span_time(table: pa.Table, group: Sign, time: Sign) -> bool:
    """Whether a split by time would leave most held-out rows with an earlier row of their group."""
    order = np.argsort(time_ranks(table.select(time.columns).columns), kind="stable")
    earlier, held = np.split(
        group_numbers(table.select(group.columns).columns)[order], [int(len(order) * (1 - HOLDOUT))]
    )
    return bool(np.isin(held, earlier).mean() > 0.5)


def _try(tables: Tables, split: Split, sign: Sign, folds: int) -> None:
    columns = tables.train.select(sign.columns or tables.features).columns
    key = time_ranks(columns) if split.time else group_numbers(columns) if split.group else copy_numbers(columns)
    for count in {folds, min(folds, FOLDS - 1)}:  # a large table gets one fold fewer
        make_splits(tables.y, tables.target, key, split, folds=count, repeats=1, seed=2)


def _rare_classes(tables: Tables) -> SplitChoice:
    target = tables.target
    if not target.classes or (counts := np.bincount(tables.y)).min() * (1 - HOLDOUT) >= FOLDS + 1:
        return SplitChoice()
    label, rarest = target.classes[counts.argmin()], counts.min()
    tiny = np.flatnonzero(counts <= ONLY_TRAINED_ROWS)
    if not len(tiny):
        reason = f"The class {label!r} has {rarest} rows, so some folds may validate none of it."
    elif len(counts) >= LONG_TAIL and counts[tiny].sum() < len(tables.y) / 2:
        names = listed((target.classes[index] for index in tiny), most=5)
        reason = f"Classes of one or two rows are trained on and never scored: {names}."
    else:
        raise StagewiseError(
            f"The class {label!r} of {target.name!r} has {rarest} row{'s' * int(rarest > 1)}: too few for "
            f"{FOLDS} folds. Add rows, merge the class into another, or remove its rows. "
            "If the target is a quantity, pass --task regression."
        )
    return SplitChoice({"rare_classes": "allow"}, [reason])
