"""Each model's part of the page."""

from dataclasses import dataclass

from stagewise.core.metrics import ClassCounts
from stagewise.core.prediction import Array
from stagewise.report import curves, figures
from stagewise.report.charts import Chart, DotPlot
from stagewise.report.results import ModelResult, Results


@dataclass(frozen=True)
class Detail:
    """How much is drawn for a model."""

    dots: int
    confused_classes: int  # with more classes there is no confusion table
    listed_classes: int


SUBMITTED, OTHER = Detail(2_000, 40, 100), Detail(300, 12, 12)


@dataclass(frozen=True)
class Section:
    plots: list[Chart | DotPlot]
    counts: ClassCounts | None  # on the out-of-fold rows, as the confusion is
    listed_classes: int
    confusion: Array | None


def make_section(results: Results, model: ModelResult) -> Section:
    target, (truth, prediction) = results.schema.target, results.parts(model)["cv"]
    detail, classes = SUBMITTED if model is results.submitted else OTHER, len(target.classes)
    plots: list[Chart | DotPlot] = []
    if model.staged is not None:
        plots.append(figures.staged_curves(results, model))
    if classes:
        plots += figures.probability_charts(results, model)
    else:
        plots += figures.residual_charts(results, truth, prediction, detail.dots)
    if regions := figures.regions(results, model):
        plots.append(regions)
    if model.searched:
        plots.append(figures.parameter_scores(results, model))
    return Section(
        plots=plots,
        counts=ClassCounts.of(truth, prediction.value, classes) if classes else None,
        listed_classes=detail.listed_classes,
        confusion=curves.confusion(truth, prediction, target) if 0 < classes <= detail.confused_classes else None,
    )
