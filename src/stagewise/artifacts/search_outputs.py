"""The outputs of any search, a learner's or a combiner's."""

import json
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq

from stagewise.artifacts.inputs import Inputs
from stagewise.artifacts.outcomes import Chosen
from stagewise.artifacts.tables import read_parquet, write_csv, write_json, write_parquet
from stagewise.core.job import Job
from stagewise.core.prediction import concatenate
from stagewise.dataset.schema import ID, ROW
from stagewise.evaluation.scoring import padded
from stagewise.learning.calibration import Postprocessing, cross_postprocess
from stagewise.search.cache import Result
from stagewise.search.candidates import Scores


def write_choice(
    job: Job, inputs: Inputs, scores: Scores, winner: list[Result], tune_threshold: bool, threshold: float | None
) -> None:
    header, *rows = _search_table(scores)
    write_csv(job.outputs["search"], [str(name) for name in header], rows)
    failed = [why for word, why in map(scores.status, range(len(rows))) if word == "failed"]
    if failed:
        job.say(f"{len(failed)} of {len(rows)} candidates failed and are listed in search.csv. The first: {failed[0]}")

    layout, target = inputs.splits.out_of_fold, inputs.target
    raw = concatenate([result.prediction for result in winner if result.prediction is not None])
    tune = target.scorer(scores.metric.name) if tune_threshold and threshold is None else None
    finish, finished = cross_postprocess(raw, inputs.truth[layout.rows], layout, len(target.classes), tune)
    if threshold is not None:
        by_hand = Postprocessing(None, threshold, target.positive)
        finish, finished = replace(by_hand, calibration=finish.calibration), by_hand.apply(finished)
    column, name = (ID, str(inputs.schema.id)) if ID in pq.read_schema(job.inputs["train"]).names else (ROW, "row")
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
    for index, candidate in enumerate(scores.candidates):
        yield [
            *(str(candidate.get(key, "")) for key in keys),
            *np.r_[valid[index], valid[index].mean(), valid[index].std()].tolist(),
            int(ranks[index]),
            *np.r_[train[index], train[index].mean(), train[index].std()].tolist(),
            json.dumps(candidate, default=str, ensure_ascii=False),
            *scores.status(index),
        ]
