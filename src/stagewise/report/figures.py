"""The plots of one model."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stagewise.core.prediction import Array, Prediction, thinned
from stagewise.dataset.submission import REJECTED_LABEL
from stagewise.report.charts import FIRST, GUIDE, Axis, Chart, DotPlot, Series, Span, Style, unit_axis
from stagewise.report.curves import Chances, Line
from stagewise.report.numbers import RATE, NumberFormat
from stagewise.report.results import ModelResult, Results

MOST_PARAMETERS, MOST_VALUES = 8, 10
MOST_CURVES = 6  # past this many classes, their curves are pooled
REGION_DOTS, WORST_DOTS = 300, 50
BANDS = 6  # of a regression's predictions on the plane; style.css has a colour for each
PART_STYLES = {"cv": FIRST, "train": Style.numbered(1), "holdout": Style.numbered(2)}
PART_TITLES = {"cv": "cross-validated", "train": "train", "holdout": "holdout"}
PART_ROWS = {"cv": "out-of-fold rows", "holdout": "holdout rows"}


def parameter_scores(results: Results, model: ModelResult) -> DotPlot:
    """Draw, for each value of each searched parameter, its candidates' range of scores and their best."""
    best, groups = np.min if results.metric.loss else np.max, {}
    for key, values in list(model.searched.items())[:MOST_PARAMETERS]:
        chosen = repr(model.chosen.values.get(key))
        shown = {repr(values[index]) for index in np.linspace(0, len(values) - 1, MOST_VALUES).round().astype(int)}
        groups[key] = [
            Span(_parameter(value), best(scores), scores.min(), scores.max(), repr(value) == chosen)
            for value in values
            if repr(value) in {*shown, chosen} and len(scores := model.scores_at(key, value))
        ]
    caption = "Best score by searched parameter, on a line that spans its candidates. The chosen value is bold."
    return DotPlot.of(caption, results.metric.title, results.number, groups)


def _parameter(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else "null" if value is None else str(value)


def staged_chart(results: Results, caption: str, curves: list[Series], part: str, up: Axis) -> Chart:
    """Draw scores by the number of learners, with the stump's score on `part`."""
    longest, stump = max(float(np.asarray(curve.across).max()) for curve in curves), results.survey.stump[part]
    ends = (f"{curve.label} {results.number(np.ravel(curve.up)[-1])}" for curve in curves)
    log = longest >= 20
    return Chart(
        caption,
        f"At the last learner: {', '.join(ends)}. A stump scores {results.number(stump)}.",
        Axis("learners (log scale)" if log else "learners", 0.9, 1.1 * longest, log=log, whole=True),
        up,
        [*curves, Series([0.9, 1.1 * longest], [stump, stump], GUIDE, "a stump")],
    )


def staged_curves(results: Results, model: ModelResult) -> Chart:
    curves = [
        Series(*line, PART_STYLES[part], title, dots=len(line[0]) == 1)
        for part, title in PART_TITLES.items()
        if (line := model.staged_line(part))
    ]
    up = Axis.around(results.metric.title, results.survey.stump["cv"], *(curve.up for curve in curves))
    return staged_chart(results, "Score after each learner", curves, "cv", up)


def probability_charts(results: Results, model: ModelResult) -> Iterator[Chart]:
    target, parts = results.schema.target, results.parts(model)
    if 2 < len(target.classes) <= MOST_CURVES:
        about = f"each class against the rest, {PART_ROWS['cv']}"
        curves = [(name, Style.numbered(at), Chances.of(*parts["cv"], at)) for at, name in enumerate(target.classes)]
    else:
        about = "all classes pooled"
        if target.positive is not None:
            about = f"for {target.name} = {target.classes[target.positive]}"
        curves = [(PART_ROWS[part], PART_STYLES[part], Chances.of(*parts[part], target.positive)) for part in parts]
    curves = [(label, style, chances) for label, style, chances in curves if chances.defined]
    kinds = (
        ("ROC", Chances.roc, "false positive rate", "true positive rate", True, False),
        ("Precision and recall", Chances.precision_recall, "recall", "precision", False, False),
        ("Calibration", Chances.calibration, "predicted probability", "observed share", True, True),
    )
    for title, draw, across, up, diagonal, dots in kinds if curves else ():
        lines = {(label, style): draw(chances) for label, style, chances in curves}
        series = [Series(*line, style, label, dots=dots) for (label, style), line in lines.items()]
        middles = "; ".join(f"{label}: {_middle(line, across, up)}" for (label, _), line in lines.items())
        guides = [Series([0, 1], [0, 1], GUIDE)] if diagonal else []
        yield Chart(f"{title}, {about}", f"{middles}.", unit_axis(across), unit_axis(up), [*guides, *series])


def _middle(line: Line, across: str, up: str) -> str:
    middle = len(line[0]) // 2
    return f"{up} {RATE(line[1][middle])} at {across} {RATE(line[0][middle])}"


def residual_charts(results: Results, truth: Array, prediction: Prediction, most: int) -> list[Chart]:
    """Draw at most about `most` out-of-fold rows, and always those with the largest errors."""
    name, errors = results.schema.target.name, truth - prediction.value
    drawn, rows = np.arange(len(truth)), f"all {len(truth):,} out-of-fold rows"
    if len(truth) > most:
        drawn = np.union1d(drawn[thinned(len(truth), most)], np.argsort(-np.abs(errors), kind="stable")[:WORST_DOTS])
        rows = f"{len(drawn):,} of {len(truth):,} out-of-fold rows, with the {WORST_DOTS} worst among them"
    actual, predicted, number = truth[drawn], prediction.value[drawn], results.target_number
    summary = f"Actual less predicted runs from {number(errors.min())} to {number(errors.max())}."
    both, across = Axis.around(f"actual {name}", actual, predicted), Axis.around(f"predicted {name}", predicted)
    ends = [both.low, both.high]
    return [
        Chart(
            f"Predicted against actual: {rows}",
            summary,
            both,
            replace(both, title="predicted"),
            [Series(ends, ends, GUIDE), Series(actual, predicted, line=False, dots=True)],
        ),
        Chart(
            f"Residuals: {rows}",
            summary,
            across,
            Axis.around("actual − predicted", errors, 0),
            [Series([across.low, across.high], [0, 0], GUIDE), Series(predicted, errors[drawn], line=False, dots=True)],
        ),
    ]


def regions(results: Results, model: ModelResult) -> Chart | None:
    plane, target = results.survey.plane, results.schema.target
    if not plane or not model.plane:
        return None
    points, y = results.sample.X[:REGION_DOTS, plane.axes], results.y[results.sample.rows[:REGION_DOTS]]
    cells = model.plane.value.reshape(plane.side, plane.side)
    if target.classes:
        names, styles = target.classes, [Style.numbered(label) for label in range(len(target.classes))]
    else:
        edges = np.unique(np.quantile(y, np.arange(1, BANDS) / BANDS, method="nearest"))
        texts = list(map(NumberFormat.of_values(edges), edges))
        names = [f"under {texts[0]}", *(f"from {text}" for text in texts)]
        styles = [Style(f"b{band * (BANDS - 1) // len(edges)}") for band in range(len(names))]
        cells, y = np.digitize(cells, edges), np.digitize(y, edges)
    labels, counts = np.unique(cells, return_counts=True)
    largest = (
        f"{[*names, REJECTED_LABEL][labels[at]]} {counts[at] / cells.size:.0%}" for at in np.argsort(-counts)[:5]
    )
    across, up = (Axis(results.schema.features[index].name, *span) for index, span in zip(plane.axes, plane.spans))
    shown = np.union1d(y, labels[labels >= 0])
    return Chart(
        _regions_caption(results, model, len(y)),
        f"Shares of the plane: {', '.join(largest)}.",
        across,
        up,
        [Series(points[y == at, 0], points[y == at, 1], styles[at], names[at], line=False, dots=True) for at in shown],
        [(styles[label], cells == label) for label in labels if label >= 0],
    )


def _regions_caption(results: Results, model: ModelResult, dots: int) -> str:
    what = "Decision regions" if results.schema.target.classes else f"Predicted {results.schema.target.name}"
    blank = " Blank is rejected." if model.entry.recipe.traits.rejects else ""
    some = f" ({dots:,} of them)" if dots < len(results.splits.train) else ""
    if len(results.schema.features) == 2:
        return f"{what}, under the training rows{some}.{blank}"
    held = "Other features are held at their median or most frequent value, so points may differ."
    return f"{what} on a slice, under the training rows{some}. {held}{blank}"
