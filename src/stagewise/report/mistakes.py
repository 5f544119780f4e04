"""Where the submitted model goes wrong, on rows that it was not fitted on: its worst rows and its weak segments."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from stagewise.core.prediction import Array, Prediction
from stagewise.dataset.matrix import to_matrix
from stagewise.dataset.schema import ID, ROW
from stagewise.evaluation.segments import Segment, weak_segments
from stagewise.learning.preprocess import TargetScale
from stagewise.report.numbers import RATE, NumberFormat, feature_value, percent
from stagewise.report.results import Results

WORST_ROWS, MOST_SEGMENTS = 10, 8
SHOWN_FEATURES = 3  # of each worst row


@dataclass(frozen=True)
class TextTable:
    header: list[str]
    rows: list[list[str]]


def worst_positions(results: Results) -> Array:
    """Return the out-of-fold rows with the largest errors, or the least probability of their actual class."""
    y, prediction = results.parts(results.submitted)["cv"]
    if prediction.proba is None:
        badness = _errors(y, prediction, results.scale)
    else:
        badness = -prediction.proba[np.arange(len(y)), y]
    return np.argsort(-badness, kind="stable")[:WORST_ROWS]


def _errors(y: Array, prediction: Prediction, scale: TargetScale) -> Array:
    if prediction.proba is not None:
        return (y != prediction.value).astype(float)
    values = np.maximum(prediction.value, 0) if scale.log else prediction.value
    return np.abs(scale.forward(y) - scale.forward(values))


def worst_table(results: Results, positions: Array, table: pa.Table, leading: list[str]) -> TextTable:
    """Describe these out-of-fold rows, which `table` holds, with their values in the leading columns."""
    y, prediction = results.y[results.validated[positions]], results.submitted.out_of_fold[positions]
    classes, number = results.schema.target.classes, results.target_number
    id, id_title = (ID, str(results.schema.id)) if ID in table.column_names else (ROW, "Row")
    columns = [(id_title, ["blank" if each is None else str(each) for each in table[id].to_pylist()])]
    if classes:
        columns += [
            ("Actual", [classes[label] for label in y]),
            ("Predicted", [classes[label] for label in prediction.value]),
            ("Probability of actual", [RATE(each) for each in prediction.probabilities()[np.arange(len(y)), y]]),
        ]
    else:
        columns += [
            ("Actual", [number(each) for each in y]),
            ("Predicted", [number(each) for each in prediction.value]),
            ("Actual − predicted", [number.signed(each) for each in y - prediction.value]),
        ]
    by_name = {feature.name: feature for feature in results.schema.features}
    features = [by_name[name] for name in leading if name in by_name][:SHOWN_FEATURES]
    for feature, values in zip(features, to_matrix(table, features)[0].T):
        number = NumberFormat.of_values(values)
        columns.append((feature.name, [feature_value(feature, value, number) for value in values]))
    return TextTable([title for title, _ in columns], [list(row) for row in zip(*(cells for _, cells in columns))])


def segment_table(results: Results) -> TextTable:
    sample, classes = results.sample, results.schema.target.classes
    errors = _errors(results.y[sample.rows], results.submitted.out_of_fold[sample.positions], results.scale)
    segments = weak_segments(sample.X, results.schema.features, errors)[:MOST_SEGMENTS]
    number: Callable[[float], str]
    title, number = "Mean error", results.target_number
    if classes:
        title, number = "Wrong", percent
    elif results.scale.log:
        title, number = "Mean log error", RATE
    return TextTable(
        ["Segment", title, "Elsewhere", "Rows"],
        [[_name(each), number(each.error), number(each.elsewhere), f"{each.rows:,}"] for each in segments],
    )


def _name(segment: Segment) -> str:
    feature = segment.feature
    if segment.span is None:
        return f"{feature.name} is blank"
    low, high = (feature_value(feature, end, NumberFormat.of_values(segment.span)) for end in segment.span)
    return f"{feature.name} is {low}" if low == high else f"{feature.name} is {low} to {high}"
