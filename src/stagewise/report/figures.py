"""The report's plots."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from stagewise.core.prediction import Array, Prediction, thinned
from stagewise.evaluation.probes import SLICE_SIDE
from stagewise.report.curves import Line
from stagewise.report.plotting import COLOURS, GREY, legend, new_figure, shortened
from stagewise.report.results import ModelResult, Results

MARKERS = {"o": "●", "^": "▲", "s": "■", "D": "◆", "v": "▼"}
MOST_DOTS = 300
MOST_VALUES = 10  # of one parameter

Style = tuple[str, str, str]  # label, colour, dash


@dataclass(frozen=True)
class Points:
    """Some labelled rows, on the two features of the decision regions."""

    across: Array
    up: Array
    y: Array


def class_style(label: int) -> tuple[str, str]:
    """Return a colour and a marker. Their counts share no factor, so 40 classes all differ."""
    return COLOURS[label % len(COLOURS)], list(MARKERS)[label % len(MARKERS)]


def unit_square(lines: Mapping[Style, Line], across: str, up: str, *, diagonal: bool, dots: bool = False) -> Figure:
    figure, axes = new_figure(across, up, top=0.3 + 0.15 * (len(lines) > 3))
    if diagonal:
        axes.plot([0, 1], [0, 1], ":", color=GREY, linewidth=1)
    for (label, colour, dash), line in lines.items():
        marker = "o" if dots or len(line[0]) < 3 else ""
        axes.plot(*line, linestyle=dash, color=colour, label=shortened(label, 16), marker=marker, markersize=3)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    legend(axes, columns=3)
    return figure


def parameter_effects(results: Results, model: ModelResult) -> Figure:
    """Draw, for each value of each searched parameter, its candidates' range of scores and their best."""
    rows: list[tuple[str, Array | None, bool]] = []
    for key, values in list(model.searched.items())[:8]:
        chosen = repr(model.chosen.values.get(key))
        shown = {repr(values[index]) for index in np.linspace(0, len(values) - 1, MOST_VALUES).round().astype(int)}
        rows.append((key, None, False))
        rows += [
            (str(value), model.scores_at(key, value), repr(value) == chosen)
            for value in values
            if repr(value) in {*shown, chosen}
        ]
    figure, axes = new_figure(
        f"cross-validated {results.metric.title}", "", height=max(2.0, 0.85 + 0.15 * len(rows)), top=0.3
    )
    axes.set(yticks=[], ylim=(len(rows) - 0.4, -0.6))
    axes.spines["left"].set_visible(False)
    for height, (text, scores, _) in enumerate(rows):
        heading = scores is None
        axes.text(
            -0.2 if heading else -0.02,
            height,
            shortened(text, 50 if heading else 10),
            transform=axes.get_yaxis_transform(),
            ha="left" if heading else "right",
            va="center",
            fontsize=8,
            fontweight="bold" if heading else "normal",
        )
    scored = [
        (height, scores, chosen)
        for height, (_, scores, chosen) in enumerate(rows)
        if scores is not None and len(scores)
    ]
    best = np.min if results.metric.loss else np.max
    axes.hlines(
        [row[0] for row in scored],
        [row[1].min() for row in scored],
        [row[1].max() for row in scored],
        color="#bbbbbb",
        label="all candidates",
    )
    for label, is_chosen, marker, colour in (
        ("best", False, "o", COLOURS[0]),
        ("chosen", True, "D", COLOURS[5]),
    ):
        these = [row for row in scored if row[2] == is_chosen]
        axes.plot(
            [best(row[1]) for row in these],
            [row[0] for row in these],
            marker,
            color=colour,
            markersize=4,
            label=label,
        )
    legend(axes)
    return figure


def residual_figures(truth: Array, prediction: Prediction, name: str) -> tuple[Figure, Figure]:
    some = thinned(len(truth), MOST_DOTS)
    actual, predicted = truth[some], prediction.value[some]
    fit, axes = new_figure(f"actual {name}", "predicted", top=0.1)
    axes.plot(*[[actual.min(), actual.max()]] * 2, ":", color=GREY, linewidth=1)
    axes.plot(actual, predicted, ".", color=COLOURS[0], markersize=4, markeredgewidth=0)
    residuals, axes = new_figure(f"predicted {name}", "actual − predicted", top=0.1)
    axes.axhline(0, linestyle=":", color=GREY, linewidth=1)
    axes.plot(predicted, actual - predicted, ".", color=COLOURS[0], markersize=4, markeredgewidth=0)
    return fit, residuals


def regions(results: Results, model: ModelResult, points: Points) -> Figure:
    probes, target = results.survey.probes, results.schema.target
    across, up = (results.schema.features[index].name for index in probes.axes)
    figure, axes = new_figure(across, up, top=0.1)
    plane = model.probes.value[: probes.slice_rows].reshape(SLICE_SIDE, SLICE_SIDE)
    (left, right), (bottom, top) = probes.spans
    extent = left, right, bottom, top
    if target.classes:
        tints = [0.7 + 0.3 * np.array(to_rgb(class_style(label)[0])) for label in range(len(target.classes))]
        axes.imshow(
            np.array([*tints, np.ones(3)])[plane],
            extent=extent,
            origin="lower",
            aspect="auto",
            interpolation="none",
        )
        for label in np.unique(points.y):
            colour, marker = class_style(label)
            mine = points.y == label
            axes.plot(points.across[mine], points.up[mine], marker, color=colour, markersize=3.2, markeredgewidth=0)
        if len(target.classes) > len(COLOURS):  # tints repeat, so name the larger regions
            for label in np.flatnonzero(np.bincount(plane[plane >= 0]) > 0.03 * plane.size):
                cells = np.argwhere(plane == label)
                row, column = (cells[np.abs(cells - cells.mean(axis=0)).sum(axis=1).argmin()] + 0.5) / SLICE_SIDE
                axes.text(
                    column,
                    row,
                    shortened(target.classes[label], 12),
                    transform=axes.transAxes,
                    ha="center",
                    fontsize=7,
                )
    else:
        low, high = np.quantile(points.y, [0.02, 0.98])
        image = axes.imshow(
            plane,
            "viridis",
            vmin=low,
            vmax=high,
            extent=extent,
            origin="lower",
            aspect="auto",
            interpolation="none",
        )
        axes.scatter(
            points.across,
            points.up,
            9,
            points.y,
            cmap="viridis",
            vmin=low,
            vmax=high,
            edgecolors="white",
            linewidths=0.3,
        )
        bar = figure.colorbar(image, ax=axes, fraction=0.16, pad=0.03, format=axes.yaxis.get_major_formatter())
        bar.set_label(shortened(target.name, 35))
    axes.set(xlim=(left, right), ylim=(bottom, top))
    return figure
