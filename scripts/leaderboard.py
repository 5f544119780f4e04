"""Rank the models by their cross-validated score."""

import json
import math

from stagewise.artifacts.tables import write_csv, write_json
from stagewise.core.job import Job
from stagewise.core.metrics import shown_with
from stagewise.core.scorers import find_metric
from stagewise.core.tasks import Task

PARTS = ("cv", "holdout", "train", "full")


def main(job: Job, *, metric: str, kinds: list[tuple[str, str]], task: Task | None = None) -> None:
    chosen = find_metric(metric, task)
    scores = {name: json.loads(job.inputs[f"{name}/metrics"].read_bytes()) for name, _ in kinds}
    ranked = sorted(kinds, key=lambda entry: -chosen.sign * scores[entry[0]]["cv"][metric])
    others = [each.name for each in shown_with(chosen)]
    columns = {part: (part, metric) for part in PARTS} | {
        f"{part}_{name}": (part, name) for part in PARTS for name in others
    }
    write_csv(
        job.outputs["leaderboard"],
        ["model", "kind", "metric", *columns],
        (
            [
                name,
                kind,
                metric,
                *(scores[name][part].get(measure, math.nan) for part, measure in columns.values()),
            ]
            for name, kind in ranked
        ),
    )
    brief = {
        name: {part: each[part][metric] for part in PARTS[:2] if metric in each[part]} for name, each in scores.items()
    }
    write_json(job.outputs["metrics"], brief)
