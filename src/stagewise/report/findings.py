"""Findings about the project as a whole, each with the edit that answers it. No holdout score is used here."""

from collections.abc import Iterator

from stagewise.evaluation.findings import Finding
from stagewise.report.numbers import percent
from stagewise.report.results import Results


def find_all(results: Results) -> list[Finding]:
    return [*results.audit.findings, *_imbalance(results)]


def _imbalance(results: Results) -> Iterator[Finding]:
    """A metric of probabilities gains nothing from a threshold or from class weights, so it has no such finding."""
    target, metric, params = results.schema.target, results.metric, results.params
    if not (rare := results.rare_class):
        return
    if results.counts_rows_alike:
        edit = "If the rare class matters, set `search.metric` to `balanced_accuracy`. Accuracy hardly notices it."
    elif (
        target.positive is not None and metric.tunable and not (params.submit.threshold or params.search.tune_threshold)
    ):
        edit = "Set `search.tune_threshold` to `true`."
    else:
        return
    text = f"The class {rare[0]} has {percent(rare[1])} of the rows."
    yield Finding("imbalance", "The classes are imbalanced", text, [edit])
