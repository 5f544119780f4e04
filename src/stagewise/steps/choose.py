"""The outputs of any search, a learner's or a combiner's."""

import json
from collections.abc import Iterator

import numpy as np

from stagewise.learning.cache import Result
from stagewise.learning.calibration import cross_finish
from stagewise.learning.candidates import Scores
from stagewise.outcomes import Chosen
from stagewise.pipeline.job import Job
from stagewise.prediction import concatenate
from stagewise.schema import ID, ROW
from stagewise.scoring import padded
from stagewise.steps.inputs import Inputs
from stagewise.stored import read_parquet, write_csv, write_json, write_parquet


def write_choice(job: Job, inputs: Inputs, scores: Scores, winner: list[Result], tune_threshold: bool) -> None:
    header, *rows = _search_table(scores)
    write_csv(job.outputs["search"], [str(name) for name in header], rows)
    failed = [why for word, why in map(scores.status, range(len(rows))) if word == "failed"]
    if failed:
        job.say(f"{len(failed)} of {len(rows)} candidates failed and are listed in search.csv. The first: {failed[0]}")

    layout, target = inputs.splits.out_of_fold, inputs.target
    raw = concatenate([result.prediction for result in winner if result.prediction is not None])
    tune = target.scorer(scores.metric.name) if tune_threshold else None
    finish, finished = cross_finish(raw, inputs.y[layout.rows], layout, len(target.classes), tune)
    column, name = (ID, inputs.schema.id) if inputs.schema.id in inputs.schema.columns.header else (ROW, "row")
    ids = read_parquet(job.inputs["train"], [column])[column].take(layout.rows)
    leading = {"id" if name in ("fold", "prediction") else name: ids, "fold": layout.folds}
    write_parquet(job.outputs["out_of_fold"], inputs.predictions.table(finished, leading))

    curves = [result.curve or [result.valid] for result in winner]
    curve = np.column_stack([padded(each, max(map(len, curves))) for each in curves]).mean(axis=1)
    write_json(job.outputs["chosen"], Chosen(scores.candidates[scores.winner()], finish, curve.tolist()))


def _search_table(scores: Scores) -> Iterator[list[object]]:
    """Yield the header and the rows, under the names of GridSearchCV's `cv_results_`."""
    keys = sorted({key for candidate in scores.candidates for key in candidate})
    valid, train, ranks = scores.table("valid"), scores.table("train"), scores.ranks()
    splits = [f"split{fold}" for fold in range(valid.shape[1])]
    yield [
        *(f"param_{key}" for key in keys),
        *(f"{name}_test_score" for name in (*splits, "mean", "std", "rank")),
        *(f"{name}_train_score" for name in (*splits, "mean", "std")),
        *("params", "status", "reason"),
    ]
    for place, candidate in enumerate(scores.candidates):
        yield [
            *(str(candidate.get(key, "")) for key in keys),
            *np.r_[valid[place], valid[place].mean(), valid[place].std()].tolist(),
            int(ranks[place]),
            *np.r_[train[place], train[place].mean(), train[place].std()].tolist(),
            json.dumps(candidate, default=str, ensure_ascii=False),
            *scores.status(place),
        ]
