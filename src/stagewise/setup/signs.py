"""Signs that rows are related: by time, by group, or as copies. With a test file, the sign is how it differs."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stagewise.core.metrics import area_under_roc
from stagewise.core.prediction import Array
from stagewise.dataset.keys import copy_numbers, row_hashes, time_ranks
from stagewise.reading.cells import is_text

LATER = 0.8  # the chance that a test row is later than a training row
BEYOND = 0.99  # the same for a number whose name says nothing of time
IN_ORDER = 0.9  # of the steps from one row's time to the next
ALIKE = 0.3  # the correlation between the targets of neighbours in time
STANDARD_ERRORS = 4
COMPARED_ROWS = 50_000  # of each file, in judging whether one comes later
LEAST_COPIES, LEAST_GROUPED = 0.02, 0.2  # shares of rows
LEAST_GROUPS = 20

CALENDAR = (("year", "yr"), ("quarter",), ("month", "mnth"), ("week",), ("day",), ("hour", "hr"))
TIME_WORDS = {"date", "datetime", "time", "timestamp", "dt", "t", "period", "step", "epoch", *sum(CALENDAR, ())}
BIRTH_WORDS = {"birth", "birthday", "birthdate", "born", "dob"}
ENTITY_WORDS = {
    *("patient", "subject", "participant", "person", "customer", "client", "user", "member", "account", "student"),
    *("household", "player", "speaker", "device", "machine", "engine", "animal", "session"),
}


@dataclass(frozen=True)
class Sign:
    columns: list[str]
    why: str
    certain: bool  # the test file shows it


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def names_an_entity(name: str) -> bool:
    words = [word for word in _words(name) if word not in ("name", "code", "no", "nr", "number", "key")]
    return (
        words[-1:] in (["id"], ["uuid"], ["guid"], ["pid"], ["uid"])
        or words[:1] == ["id"]
        or "".join(words).removesuffix("id") in ENTITY_WORDS
    )


def _joined(train: pa.Table, test: pa.Table, names: Sequence[str]) -> list[pa.ChunkedArray]:
    return [pa.chunked_array([*train[name].chunks, *test[name].cast(train[name].type).chunks]) for name in names]


# Time


def time_signs(train: pa.Table, test: pa.Table, y: Array) -> Iterator[Sign]:
    """Yield the columns to split by time, the likeliest first."""
    tested = set(test.column_names)
    ours, theirs = (_some_rows(table) for table in (train, test))
    for names, timelike in _clocks(train):
        title = " and ".join(names)
        if set(names) <= tested:
            ranks = time_ranks(_joined(ours, theirs, names))
            later = area_under_roc(np.arange(len(ranks)) >= len(ours), ranks)
            noise = STANDARD_ERRORS * math.sqrt((1 / len(ours) + 1 / len(theirs)) / 12)
            if later >= max(LATER if timelike else BEYOND, min(0.5 + noise, BEYOND)) and (timelike or noise < 0.5):
                yield Sign(names, f"the test file's rows come later in {title}", certain=True)
        elif timelike and not BIRTH_WORDS.intersection(_words(title)):
            if _in_order(train, names):
                yield Sign(names, f"the rows are in order of {title}", certain=False)
            elif pa.types.is_timestamp(train[names[0]].type) and _neighbours_alike(train[names[0]], y):
                yield Sign(names, f"rows that are close in {title} have like targets", certain=False)


def _some_rows(table: pa.Table) -> pa.Table:
    if len(table) <= COMPARED_ROWS:
        return table
    return table.take(np.sort(np.random.default_rng(0).choice(len(table), COMPARED_ROWS, replace=False)))


def _clocks(table: pa.Table) -> Iterator[tuple[list[str], bool]]:
    """Yield the columns that could order the rows, with whether they are known to be times."""
    numbers = [name for name in table.column_names if pa.types.is_floating(table[name].type)]
    dates = [name for name in table.column_names if pa.types.is_timestamp(table[name].type)]
    for name in sorted(dates, key=lambda name: table[name].null_count):
        if table[name].null_count < len(table) / 2:
            yield [name], True
    parts = [next((name for name in numbers if name.lower() in spellings), None) for spellings in CALENDAR]
    if len(calendar := list(filter(None, parts))) > 1:
        yield calendar, True
    yield from (([name], True) for name in numbers if TIME_WORDS.intersection(_words(name)))
    for name in numbers:
        if not names_an_entity(name) and not _counts_rows(table[name]):
            yield [name], False


def _counts_rows(column: pa.ChunkedArray) -> bool:
    return bool((np.diff(column.to_numpy()) == 1).mean() > 0.6)


def _in_order(table: pa.Table, names: list[str]) -> bool:
    """Whether time runs one way down the file, or down each of several series."""
    steps = np.sign(np.diff(time_ranks(table.select(names).columns)))
    steps = steps[steps != 0]
    one_way = max((steps > 0).mean(), (steps < 0).mean()) if len(steps) >= 5 else 0
    first = table[names[0]]
    cyclic = pa.types.is_floating(first.type) and (pc.max(first).as_py() or 0) <= 60  # as months and hours are
    return bool(one_way >= (1 if cyclic else IN_ORDER))


def _neighbours_alike(times: pa.ChunkedArray, y: Array) -> bool:
    order = np.lexsort([np.random.default_rng(0).random(len(y)), time_ranks([times])])
    values = y[order] == np.bincount(y).argmax() if y.dtype.kind == "i" else y[order].argsort().argsort()
    centred = values - values.mean()
    return bool(centred[1:] @ centred[:-1] > max(ALIKE, STANDARD_ERRORS / math.sqrt(len(y))) * (centred @ centred))


# Groups and copies


def _repeated(numbers: Array) -> float:
    """Return the share of rows that have another like them: what a random test row's chance of one would be."""
    return float((np.bincount(numbers)[numbers] > 1).mean())


def _unshared(ours: Array, theirs: Array, least: float) -> tuple[float, float] | None:
    """Return the shares of training and test rows that have a like training row, if the second is far lower."""
    expected, found = _repeated(ours), float(np.isin(theirs, ours).mean())
    noise = STANDARD_ERRORS * math.sqrt(expected * (1 - expected) * (1 / len(theirs) + 2 / len(ours)))
    return (expected, found) if expected >= least and expected - found > max(noise, expected / 3) else None


def copy_sign(train: pa.Table, test: pa.Table) -> Sign | None:
    """Both tables hold the features alone."""
    if test.column_names == train.column_names:
        numbers = copy_numbers(_joined(train, test, train.column_names))
        if not (shares := _unshared(numbers[: len(train)], numbers[len(train) :], LEAST_COPIES)):
            return None
        why = f"{shares[0]:.0%} of the training rows have a copy there, but only {shares[1]:.0%} of the test rows do"
        return Sign([], why, certain=True)
    if (share := _repeated(copy_numbers(train.columns))) < LEAST_COPIES:
        return None
    random = np.random.default_rng(0)
    shuffled = row_hashes(random.permutation(copy_numbers([column])) for column in train.columns)
    if share < 3 * _repeated(np.unique(shuffled, return_inverse=True)[1]):
        return None
    return Sign([], f"{share:.0%} of the rows have a copy, far more than chance gives", certain=False)


def group_signs(train: pa.Table, test: pa.Table, y: Array) -> list[Sign]:
    """Return the columns to split by group, the likeliest first."""
    found, tested = [], set(test.column_names)
    for name in train.column_names:
        known = train[name].drop_null()
        if len(known) < len(train) / 2:
            continue
        if name in tested:
            numbers = copy_numbers(_joined(train, test, [name]))
            ours, theirs = np.split(numbers, [len(train)])
            ours, theirs = ours[train[name].is_valid().to_numpy()], theirs[test[name].is_valid().to_numpy()]
            if len(theirs) and (shares := _unshared(ours, theirs, LEAST_GROUPED)):
                why = f"{1 - shares[1]:.0%} of the test rows have a new {name}, where chance gives {1 - shares[0]:.0%}"
                found.append((round(shares[0] - shares[1], 1), Sign([name], why, certain=True)))
        elif seeming := _entity(train, name, y):
            found.append((0, Sign([name], seeming, certain=False)))
    found.sort(key=lambda each: (each[0], names_an_entity(each[1].columns[0]), is_text(train[each[1].columns[0]])))
    return [sign for _, sign in reversed(found)]


def _entity(table: pa.Table, name: str, y: Array) -> str | None:
    """Return why a column seems to name things that have several rows each."""
    column = table[name]
    groups = copy_numbers([column])
    count = groups.max() + 1
    if pa.types.is_timestamp(column.type) or count < LEAST_GROUPS or _repeated(groups[column.is_valid()]) < 0.5:
        return None
    why = f"{name} has {len(groups) / count:.1f} rows for each of its {count:,} values"
    if names_an_entity(name):
        return why
    if np.count_nonzero(np.diff(groups)) < 1.2 * count and is_text(column):
        return f"{why}, and they lie together"
    if not is_text(column) and np.count_nonzero(np.diff(groups)) >= 1.2 * count:
        return None
    first = np.unique(groups, return_index=True)[1][groups]
    later = first != np.arange(len(groups))
    others = (copy_numbers([table[other]]) for other in table.column_names if other != name)
    for values in (y, *others):
        by_chance = np.mean(values == np.random.default_rng(0).permutation(values))
        if by_chance < (0.9 if values is y else 0.1) and np.mean(values[later] == values[first[later]]) > 0.99:
            return f"{why}, and they share {'their target' if values is y else 'other values'}"
    return None
