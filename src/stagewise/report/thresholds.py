"""What each threshold on the positive class's probability gives, on the submitted model's out-of-fold rows."""

from dataclasses import dataclass

import numpy as np

from stagewise.core.prediction import Array
from stagewise.core.truth import Truth
from stagewise.report.charts import FIRST, GUIDE, Axis, Chart, Series, Style, unit_axis
from stagewise.report.numbers import NumberFormat
from stagewise.report.results import Results

TABLED = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
POINTS = 50


@dataclass(frozen=True)
class Cut:
    """Taking the rows above a threshold as positive."""

    threshold: float
    flagged: float  # the share of rows
    precision: float
    recall: float
    lift: float  # the precision, over the share of positive rows


@dataclass(frozen=True)
class Thresholds:
    tabled: list[Cut]
    used: float
    number: NumberFormat
    charts: list[Chart]


def cuts(is_positive: Truth, chance: Array, thresholds: Array) -> list[Cut]:
    """Return the cut at each threshold that flags any row."""
    order = np.argsort(-chance, kind="stable")
    weights = is_positive.relative_weights[order]
    flagged, found = weights.cumsum(), (weights * is_positive.y[order]).cumsum()
    result = []
    for threshold, count in zip(thresholds, (-chance[order]).searchsorted(-thresholds)):
        if count:
            share, recall = flagged[count - 1] / flagged[-1], found[count - 1] / found[-1]
            result.append(Cut(threshold, share, found[count - 1] / flagged[count - 1], recall, recall / share))
    return result


def thresholds(results: Results) -> Thresholds | None:
    positive, truth = results.schema.target.positive, results.truth[results.validated]
    if positive is None or not (truth.y == positive).any():
        return None
    is_positive = Truth(truth.y == positive, truth.weights)
    chance = results.submitted.out_of_fold.probabilities()[:, positive].astype(float)
    used = results.submitted.chosen.finish.threshold or 0.5
    # The ends of the list are for a class that is rare, or nearly universal.
    rate = is_positive.mean(is_positive.y)
    tabled = {used, *(each for each in TABLED if min(rate / 4, 0.1) <= each <= max(1 - (1 - rate) / 4, 0.9))}
    number = NumberFormat.of_values(list(tabled))
    steps = np.linspace(0, 1, POINTS + 1)
    by_threshold = cuts(is_positive, chance, steps)
    by_share = cuts(is_positive, chance, np.r_[np.quantile(chance, steps[:0:-1]), -1])
    across, lifts = [cut.threshold for cut in by_threshold], [cut.lift for cut in by_share]
    tenth = min(by_share, key=lambda cut: abs(cut.flagged - 0.1))
    charts = [
        Chart(
            "Precision and recall by threshold",
            "The table of thresholds gives the same figures.",
            unit_axis("threshold"),
            unit_axis("precision, recall"),
            [
                Series(across, [cut.precision for cut in by_threshold], FIRST, "precision"),
                Series(across, [cut.recall for cut in by_threshold], Style.numbered(1), "recall"),
                Series([used, used], [0, 1], GUIDE, f"in use: {number(used)}"),
            ],
        ),
        Chart(
            "Lift: precision over the base rate",
            f"The likeliest {tenth.flagged:.0%} of rows have a lift of {tenth.lift:.2f}.",
            unit_axis("share of rows flagged, the likeliest first"),
            Axis.around("lift", lifts, 0),
            [Series([0, 1], [1, 1], GUIDE), Series([cut.flagged for cut in by_share], lifts, dots=len(lifts) == 1)],
        ),
    ]
    return Thresholds(cuts(is_positive, chance, np.array(sorted(tabled))), used, number, charts)
