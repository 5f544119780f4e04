"""The models side by side: their scores with intervals, their staged curves, and what combining them gained."""

from dataclasses import dataclass

import numpy as np

from stagewise.core.parallel import map_unordered
from stagewise.evaluation.uncertainty import Estimate, PairedTest, interval
from stagewise.report.charts import Axis, Chart, Series, Style
from stagewise.report.figures import PART_TITLES, staged_chart
from stagewise.report.results import ModelResult, Results


@dataclass(frozen=True)
class Standings:
    cv: dict[str, Estimate]
    holdout: Estimate | None  # of the submitted model
    tied: list[str]  # with the leader, by the paired test
    axis: Axis


def standings(results: Results, workers: int) -> Standings:
    def groups(rows: np.ndarray) -> np.ndarray | None:
        return None if results.splits.groups is None else results.splits.groups[rows]

    test = PairedTest(results.scorer, *results.scored_parts(results.leader)["cv"], groups(results.validated))
    compared = dict(
        map_unordered(
            lambda name: test.compare(results.scored_parts(results.models[name])["cv"][1]),
            list(results.models),
            workers,
        )
    )
    cv = {}
    for name, model in results.models.items():
        score = results.score(model, "cv")
        cv[name] = Estimate(score, score + compared[name].low, score + compared[name].high)
    holdout = None
    if held := results.scored_parts(results.submitted).get("holdout"):
        ends = interval(results.scorer, *held, groups(results.splits.holdout))
        holdout = Estimate(results.score(results.submitted, "holdout"), *ends)
    drawn = [
        (each.score, each.low, each.high, results.score(results.models[name], "holdout")) for name, each in cv.items()
    ]
    return Standings(
        cv,
        holdout,
        [name for name in results.models if name != results.leader.name and not compared[name].differs],
        Axis.around(results.metric.title, drawn),
    )


def staged_overlays(results: Results) -> list[Chart]:
    """Draw every ensemble's curve on the same axes, cross-validated and on the holdout."""
    staged = [model for model in results.models.values() if model.staged is not None]
    curves = {
        part: [
            Series(*line, Style.numbered(number), model.name, dots=len(line[0]) == 1)
            for number, model in enumerate(staged)
            if (line := model.staged_line(part))
        ]
        for part in results.survey.stump
    }
    if not (drawn := [np.ravel(curve.up) for each in curves.values() for curve in each]):
        return []
    # A first learner can score so badly that it would flatten every curve. So the axis goes only as far behind the
    # last scores and the stump's as those are apart.
    kept, scores = np.r_[[each[-1] for each in drawn], list(results.survey.stump.values())], np.concatenate(drawn)
    merits = results.metric.sign * kept
    worst = 2 * np.nanmin(merits) - np.nanmax(merits)
    up = Axis.around(results.metric.title, kept, scores[results.metric.sign * scores >= worst])
    note = ", before a threshold is set" if any(model.chosen.finish.threshold for model in staged) else ""
    return [
        staged_chart(results, f"{PART_TITLES[part].capitalize()} score after each learner{note}", each, part, up)
        for part, each in curves.items()
        if each
    ]


@dataclass(frozen=True)
class Gain:
    """A combiner against its best member by cross-validation. Positive is better."""

    member: str
    cv: float
    holdout: float


def gain_of(results: Results, combiner: ModelResult) -> Gain:
    best = next(model for name, model in results.models.items() if name in combiner.entry.recipe.members)
    cv, holdout = (
        results.metric.sign * (results.score(combiner, part) - results.score(best, part)) for part in ("cv", "holdout")
    )
    return Gain(best.name, cv, holdout)
