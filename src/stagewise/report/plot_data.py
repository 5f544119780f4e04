"""The tables that `dvc plots` draws."""

from collections.abc import Iterable, Sequence

import numpy as np

from stagewise.core.prediction import thinned
from stagewise.dataset.submission import REJECTED_LABEL
from stagewise.report.curves import Chances
from stagewise.report.results import ModelResult, Results

MOST_ROWS = 2_000

Table = tuple[Sequence[str], Iterable[Sequence[object]]]


def plot_tables(results: Results, model: ModelResult) -> dict[str, Table]:
    target = results.schema.target
    truth, prediction = list(results.parts(model).values())[-1]
    some = thinned(len(truth), MOST_ROWS)
    actual, predicted = truth[some], prediction.value[some]
    tables: dict[str, Table] = {}
    if model.staged is not None:
        tables["staged"] = list(model.staged.columns), list(model.staged.itertuples(index=False))
    if not target.classes:
        return tables | {"residuals": (["predicted", "residual"], zip(predicted, actual - predicted))}
    chances = Chances.of(truth, prediction, target.positive)
    labels = np.array([*target.classes, REJECTED_LABEL], dtype=object)
    return tables | {
        "roc": (
            ["false_positive_rate", "true_positive_rate"],
            zip(*chances.roc()) if chances.defined else [(0, 0)],
        ),
        "confusion": (["actual", "predicted"], zip(labels[actual], labels[predicted])),
    }
