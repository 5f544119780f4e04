"""Each model's part of the page."""

from dataclasses import dataclass

from matplotlib.figure import Figure

from stagewise.core.metrics import ClassCounts
from stagewise.core.prediction import Array
from stagewise.evaluation.uncertainty import PairedTest
from stagewise.report import curves, figures
from stagewise.report.curves import Chances
from stagewise.report.figures import Points, Style
from stagewise.report.plotting import COLOURS, DASHES, PARTS, staged_figure, to_svg
from stagewise.report.results import ModelResult, Results

MOST_CURVES = 6  # past this many classes, their curves are pooled
MOST_TABLED_CLASSES = 40
PART_NAMES = {"cv": "out-of-fold rows", "holdout": "holdout"}


@dataclass(frozen=True)
class Plot:
    caption: str
    svg: str
    class_key: bool = False


@dataclass(frozen=True)
class Section:
    plots: list[Plot]
    behind_leader: bool  # by the paired test
    rows: str  # which rows the tables count
    counts: ClassCounts | None
    confusion: Array | None
    importance: dict[str, float]


def make_section(results: Results, model: ModelResult, points: Points | None, test: PairedTest) -> Section:
    target, parts = results.schema.target, results.parts(model)
    part = list(parts)[-1]
    truth, prediction = parts[part]
    drawn: dict[str, Figure] = {}
    if model.searched:
        drawn["Score by searched parameter"] = figures.parameter_effects(results, model)
    if model.staged is not None:
        stages = {name: model.staged[name].tolist() for name in PARTS}
        drawn["Score after each learner"] = staged_figure(
            stages, results.metric, results.survey.stump, model.notes.stopped_at
        )
    if target.classes:
        drawn |= _probability_figures(results, model, part)
    else:
        fit, residuals = figures.residual_figures(truth, prediction, target.name)
        drawn |= {
            f"Predicted against actual, {PART_NAMES[part]}": fit,
            f"Residuals, {PART_NAMES[part]}": residuals,
        }
    plots = [Plot(caption, to_svg(figure)) for caption, figure in drawn.items()]
    if points:
        plots.append(Plot(_regions_caption(results, model), to_svg(figures.regions(results, model, points)), True))
    classes = len(target.classes)
    wanted = model.name in (results.leader, *results.params.report.importance)
    return Section(
        plots=plots,
        behind_leader=test.differs(parts["cv"][1]),
        rows=PART_NAMES[part],
        counts=ClassCounts.of(truth, prediction.value, classes) if classes else None,
        confusion=curves.confusion(truth, prediction, target) if 0 < classes <= MOST_TABLED_CLASSES else None,
        importance=curves.importance(results, model) if wanted else {},
    )


def _probability_figures(results: Results, model: ModelResult, last: str) -> dict[str, Figure]:
    target, parts = results.schema.target, results.parts(model)
    chances: dict[Style, Chances]
    if 2 < len(target.classes) <= MOST_CURVES:
        about = f"each class against the rest, {PART_NAMES[last]}"
        styles = [(name, COLOURS[label], DASHES[label % len(DASHES)]) for label, name in enumerate(target.classes)]
        chances = {style: Chances.of(*parts[last], label) for label, style in enumerate(styles)}
    else:
        about = (
            "all classes pooled"
            if target.positive is None
            else f"for {target.name} = {target.classes[target.positive]}"
        )
        chances = {PARTS[part]: Chances.of(*pair, target.positive) for part, pair in parts.items()}
    chances = {style: each for style, each in chances.items() if each.defined}
    kinds = (
        ("ROC", Chances.roc, "false positive rate", "true positive rate"),
        ("Precision and recall", Chances.precision_recall, "recall", "precision"),
        ("Calibration", Chances.calibration, "predicted probability", "observed share"),
    )
    return {
        f"{title}, {about}": figures.unit_square(
            {style: line(each) for style, each in chances.items()},
            across,
            up,
            diagonal=across != "recall",
            dots=title == "Calibration",
        )
        for title, line, across, up in kinds
        if chances
    }


def _regions_caption(results: Results, model: ModelResult) -> str:
    what = "Decision regions" if results.schema.target.classes else "Predictions"
    white = " White is rejected." if model.entry.recipe.traits.rejects else ""
    if len(results.schema.features) == 2:
        return f"{what}, under the training rows.{white}"
    held = "other features are held at their median or most frequent value, so points may differ"
    return f"{what} on a slice: {held}.{white}"
