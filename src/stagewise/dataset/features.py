"""From typed columns to features: decided on the training table, then applied to any table."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stagewise.core import limits
from stagewise.core.errors import StagewiseError
from stagewise.dataset.file_schema import FileSchema
from stagewise.dataset.function import add_columns
from stagewise.dataset.parts import CALENDAR, MOST_CODE_PARTS, calendar_part, code_part, digits_as_numbers
from stagewise.dataset.schema import ID, Feature
from stagewise.dataset.words import LENGTHS, split_words
from stagewise.reading.cells import Unreadable, as_text
from stagewise.reading.dates import Date
from stagewise.reading.levels import find_levels
from stagewise.reading.numbers import Number
from stagewise.reading.sources import Source

FEW_LEVELS = 12


def decide_features(table: pa.Table, roles: Sequence[tuple[str, str]]) -> list[Feature]:
    features: list[Feature] = []
    for name, role in roles:
        match role:
            case "continuous" | "discrete":
                features.append(Feature(name=name, source=name, role=role))
            case "categorical":
                features.append(_category(name, name, table[name]))
            case "dates":
                features += _calendar(name, table[name])
            case "codes":
                features += _code_parts(name, table[name])
            case "text":
                features += _text_parts(name, table[name])
    if not features:
        raise StagewiseError("params.yaml: features: every listed column is constant. List one that varies.")
    return features


def _category(name: str, source: str, column: pa.ChunkedArray, part: int | None = None) -> Feature:
    column = pa.chunked_array([column.unique()])
    if (count := len(column)) > limits.LEVELS:
        raise StagewiseError(
            f"The category {name!r} has {count:,} levels, and the limit is {limits.LEVELS:,}. "
            "It looks like an id: remove it from `features`."
        )
    return Feature(name=name, source=source, role="categorical", part=part, levels=find_levels(column))


def _calendar(name: str, column: pa.ChunkedArray) -> Iterator[Feature]:
    for part in CALENDAR:
        feature = Feature(name=f"{name} ({part})", source=name, role="continuous", part=part)
        span = pc.min_max(feature_column(column, feature)).as_py()
        within_a_day = part == "days since 1970" and (span["max"] or 0) - (span["min"] or 0) < 1
        if span["min"] != span["max"] and not within_a_day:
            yield feature


def _code_parts(name: str, column: pa.ChunkedArray) -> Iterator[Feature]:
    for number in range(1, MOST_CODE_PARTS + 1):
        part, title = code_part(column, number), f"{name} (part {number})"
        if (count := len(part.unique().drop_null())) < 2:
            continue
        if count > FEW_LEVELS and digits_as_numbers(part).null_count == part.null_count:
            yield Feature(name=title, source=name, role="continuous", part=number)
        else:
            yield _category(title, name, part, number)


def _text_parts(name: str, column: pa.ChunkedArray) -> Iterator[Feature]:
    yield Feature(name=f"{name} (words)", source=name, role="text")
    yield from (Feature(name=f"{name} ({part})", source=name, role="continuous", part=part) for part in LENGTHS)
    if repeats(column):
        yield _category(name, name, column)


def repeats(column: pa.ChunkedArray) -> bool:
    """Whether enough rows share a value for a category to learn from."""
    return pc.count_distinct(column).as_py() <= min(limits.LEVELS, 0.9 * (len(column) - column.null_count))


def feature_column(column: pa.ChunkedArray, feature: Feature) -> pa.ChunkedArray:
    # What the user's function made has not been through a column type yet.
    try:
        if feature.role == "text":
            return split_words(column)
        if feature.part in LENGTHS:
            return LENGTHS[str(feature.part)](column)
        if isinstance(feature.part, str):
            moments = column if pa.types.is_timestamp(column.type) else Date().parse(column, ())
            return calendar_part(moments, feature.part)
        if feature.part is not None:
            column = code_part(column, feature.part)
            return column if feature.role == "categorical" else digits_as_numbers(column)
        return as_text(column) if feature.role == "categorical" else Number().parse(column, ())
    except Unreadable as error:
        raise StagewiseError(
            f"The column {feature.source!r} holds {error.value!r}, which its role in params.yaml cannot take. "
            "List it under features.categorical, or correct the function that makes it."
        ) from None


def feature_table(table: pa.Table, schema: FileSchema) -> pa.Table:
    """Return the id, if the table has it, and every feature."""
    ids = {ID: table[schema.id]} if schema.id in table.column_names else {}
    return pa.table(ids | {each.name: feature_column(table[each.source], each) for each in schema.features})


def read_features(
    source: Source,
    schema: FileSchema,
    *,
    with_id: bool = True,
    around_function: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> Iterator[pa.Table]:
    """Yield the features of a file other than the training file, in batches."""
    known = [name for name in schema.columns.types if name != schema.target.name]
    source.require(
        [name for name in schema.sources if name in schema.columns.types], "which params.yaml lists as a feature"
    )
    if schema.id and with_id and schema.first_id is None:
        source.require([schema.id], "which params.yaml names as data.id")
    used, present = {*schema.sources, schema.id}, set(source.header.names)
    wanted = [name for name in known if name in present and (schema.function or name in used)]
    first_row = 0
    for batch in source.batches(wanted):
        if len(batch):
            table = schema.columns.parse(batch, source, first_row=first_row)
            if schema.function:
                with around_function():
                    table = add_columns(table, schema.function, schema.columns, schema.sources)
                made = set(table.column_names)
                if missing := [name for name in schema.sources if name not in made]:
                    raise StagewiseError(f"{schema.function} makes no {missing[0]!r} for these rows. Make it for any.")
            if schema.first_id is not None and schema.id not in table.column_names:
                numbers = schema.first_id + first_row + np.arange(len(table))
                table = table.append_column(schema.id, pa.array(numbers).cast(pa.string()))
            yield feature_table(table, schema)
            first_row += len(batch)
    if not first_row:
        raise StagewiseError(f"{source.name} has a header and no rows. Add rows of data.")
