"""Rank the models by their cross-validated score. If one is preferred, mark it or a clearly better one."""

import json
import math

from stagewise.artifacts.inputs import Inputs
from stagewise.artifacts.tables import write_csv, write_json
from stagewise.config.kinds import KINDS
from stagewise.core.job import Job
from stagewise.core.metrics import shown_with
from stagewise.core.scorers import find_metric
from stagewise.core.tasks import Task
from stagewise.evaluation.uncertainty import PairedTest

PARTS = ("cv", "holdout", "train", "full")


def main(
    job: Job, *, metric: str, kinds: list[tuple[str, str]], task: Task | None = None, preferred: str | None = None
) -> None:
    chosen = find_metric(metric, task)
    scores = {name: json.loads(job.inputs[f"{name}/metrics"].read_bytes()) for name, _ in kinds}
    ranked = sorted(kinds, key=lambda entry: -chosen.sign * scores[entry[0]]["cv"][metric])
    marks = {}
    if preferred:
        best = next(name for name, kind in ranked if not KINDS[kind].rejects)
        default = best if best != preferred and _is_clearly_better(Inputs(job), metric, best, preferred) else preferred
        marks = {name: ["yes" if name == default else ""] for name, _ in kinds}
    others = [each.name for each in shown_with(chosen)]
    columns = {part: (part, metric) for part in PARTS} | {
        f"{part}_{name}": (part, name) for part in PARTS for name in others
    }
    write_csv(
        job.outputs["leaderboard"],
        ["model", "kind", "metric", *columns, *(["default"] if marks else [])],
        (
            [
                name,
                kind,
                metric,
                *(scores[name][part].get(measure, math.nan) for part, measure in columns.values()),
                *marks.get(name, ()),
            ]
            for name, kind in ranked
        ),
    )
    brief = {
        name: {part: each[part][metric] for part in PARTS[:2] if metric in each[part]} for name, each in scores.items()
    }
    write_json(job.outputs["metrics"], brief)


def _is_clearly_better(inputs: Inputs, metric: str, model: str, other: str) -> bool:
    layout, groups, scorer = inputs.splits.out_of_fold, inputs.splits.groups, inputs.target.scorer(metric)
    rows = layout.rows[layout.first_repeat]
    ours, theirs = (each[layout.first_repeat] for each in inputs.of_members([model, other], "out_of_fold"))
    truth = inputs.truth[rows]
    ahead = scorer.metric.sign * (scorer(truth, ours) - scorer(truth, theirs)) > 0
    return ahead and PairedTest(scorer, truth, ours, None if groups is None else groups[rows]).compare(theirs).differs
