"""What probing a model found, as charts and words."""

from dataclasses import dataclass

import numpy as np

from stagewise.core.prediction import Array
from stagewise.dataset.schema import Feature
from stagewise.evaluation.effects import Effect
from stagewise.evaluation.probing import Probe
from stagewise.report.charts import COLOURS, Axis, Chart, DotPlot, Series, Span, Style
from stagewise.report.numbers import RATE, NumberFormat, shortened
from stagewise.report.results import Results

MOST_CLASSES = 4  # drawn in one effect
END_LEVELS = 4  # drawn from each end
WIGGLE = 0.3  # the share of a curve's height that it may go back, and still be said to go one way


@dataclass(frozen=True)
class Explanation:
    importance: dict[str, float]
    number: NumberFormat  # of the prediction
    plots: list[Chart | DotPlot]


def explain(results: Results, probe: Probe) -> Explanation:
    target = results.schema.target
    number = RATE if target.classes else results.target_number
    title = "probability" if target.classes else f"predicted {target.name}"
    if target.positive is not None:
        title = f"probability of {target.name} = {target.classes[target.positive]}"
    # One scale, so that a weak effect looks weak.
    axis = Axis.around(title, [], *(np.take(each.outputs, _outputs(results, each), axis=1) for each in probe.effects))
    features = {feature.name: feature for feature in results.schema.features}
    plots: list[Chart | DotPlot] = []
    for effect in probe.effects:
        draw = _curve if features[effect.feature].is_number else _levels
        plots.append(draw(results, features[effect.feature], effect, axis, number))
    return Explanation(probe.importance, number, plots)


def _outputs(results: Results, effect: Effect) -> list[int]:
    """Return which outputs to draw: of several classes, those that move most."""
    target = results.schema.target
    if len(target.classes) <= 2:
        return [target.positive or 0]
    return np.argsort(-np.ptp(effect.outputs, axis=0), kind="stable")[:MOST_CLASSES].tolist()


def _curve(results: Results, feature: Feature, effect: Effect, axis: Axis, number: NumberFormat) -> Chart:
    name, classes, outputs = feature.name, results.schema.target.classes, _outputs(results, effect)
    values, means = np.array(effect.values), np.array(effect.outputs)
    series = [Series(values, means[:, outputs[0]], dots=True)]
    subject = "the probability" if classes else "the prediction"
    if len(classes) > 2:
        subject = f"the probability of {classes[outputs[0]]}"
        # A class keeps its colour from plot to plot, as long as there are colours enough.
        series = [
            Series(
                values,
                means[:, label],
                Style.numbered(label if len(classes) <= COLOURS else rank),
                classes[label],
                dots=True,
            )
            for rank, label in enumerate(sorted(outputs))
        ]
    curve, value = means[:, outputs[0]], NumberFormat.of_values(values)
    return Chart(
        f"As {name} grows, {subject} {direction(curve)}",
        f"It is {' and '.join(f'{number(curve[end])} at {value(values[end])}' for end in (0, -1))}.",
        Axis.around(name, values, whole=not value.decimals),
        axis,
        series,
    )


def direction(curve: Array) -> str:
    """Return the shape of a curve in words."""
    if not (slack := WIGGLE * np.ptp(curve)):
        return "stays level"

    def climbs(part: Array) -> bool:
        return bool((np.maximum.accumulate(part) - part).max() <= slack)

    for sign, first, then in ((1, "rises", "falls"), (-1, "falls", "rises")):
        turn = (sign * curve).argmax()
        if climbs(sign * curve):
            return first
        if climbs(sign * curve[: turn + 1]) and climbs(-sign * curve[turn:]) and not climbs(-sign * curve):
            return f"{first}, then {then}"
    return "goes up and down"


def _levels(results: Results, feature: Feature, effect: Effect, axis: Axis, number: NumberFormat) -> DotPlot:
    classes, output = results.schema.target.classes, _outputs(results, effect)[0]
    if feature.role == "text":
        labels = [shortened(text, 60) for text in results.sample.table[feature.name].take(effect.rows).to_pylist()]
        tried = f"{len(labels)} of its texts"
    else:
        labels = [feature.levels[int(value)] for value in effect.values]
        tried = "its levels" if len(labels) == len(feature.levels) else f"{len(labels)} frequent levels"
    spans = [Span(label, value, value, value) for label, value in zip(labels, np.array(effect.outputs)[:, output])]
    spans.sort(key=lambda span: -span.value)
    if len(spans) > 2 * END_LEVELS:
        spans, tried = spans[:END_LEVELS] + spans[-END_LEVELS:], f"the highest and lowest of {tried}"
    subject = f"probability of {classes[output]}" if len(classes) > 2 else axis.title
    return DotPlot(f"{feature.name}: the {subject}, for {tried}", axis, number, {"": spans})
