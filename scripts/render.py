"""Write the report, and the tables that `dvc plots` draws."""

import json

import numpy as np
import pandas as pd

from stagewise.artifacts.inputs import Inputs
from stagewise.artifacts.leaderboard import leader, read_leaderboard
from stagewise.artifacts.outcomes import Chosen, Notes
from stagewise.artifacts.tables import read_json, read_parquet, write_csv
from stagewise.config.params import Params
from stagewise.config.recipes import Entry
from stagewise.core.job import Job
from stagewise.dataset.file_schema import FileSchema
from stagewise.dataset.table import Dataset
from stagewise.dataset.training import Intake
from stagewise.evaluation.audit import Audit
from stagewise.evaluation.baseline import Baseline
from stagewise.provenance.stamp import Stamp
from stagewise.report.figures import MOST_DOTS, Points
from stagewise.report.page import make_page
from stagewise.report.plot_data import plot_tables
from stagewise.report.results import ModelResult, Results


def main(job: Job, *, params: Params, metric: str, entries: dict[str, Entry]) -> None:
    inputs, board = Inputs(job), job.inputs["leaderboard"]
    results = Results(
        params=params,
        schema=read_json(job.inputs["schema"], FileSchema),
        metric=inputs.target.scorer(metric).metric,
        truth=inputs.truth,
        splits=inputs.splits,
        intake=read_json(job.inputs["intake"], Intake),
        audit=read_json(job.inputs["audit"], Audit),
        survey=read_json(job.inputs["survey"], Baseline),
        models={row["model"]: _model(inputs, row["model"], entries[row["model"]]) for row in read_leaderboard(board)},
        leader=leader(board),
    )
    stamps = [read_json(path, Stamp) for name, path in job.inputs.items() if name.endswith("_stamp")]
    job.outputs["report"].write_text(make_page(results, _points(inputs, results), stamps, job.threads), "utf-8")
    for name, model in results.models.items():
        for kind, (header, rows) in plot_tables(results, model).items():
            write_csv(job.outputs[f"{name}/{kind}"], header, rows)


def _model(inputs: Inputs, name: str, entry: Entry) -> ModelResult:
    files = {key.removeprefix(f"{name}/"): path for key, path in inputs.paths.items() if key.startswith(f"{name}/")}
    parts = inputs.predictions.read_parts(files["judged"], ("holdout", "probes"))
    return ModelResult(
        name=name,
        entry=entry,
        scores=json.loads(files["metrics"].read_bytes()),
        search=pd.read_csv(files["search"], converters={"params": json.loads}),
        chosen=read_json(files["chosen"], Chosen),
        notes=read_json(files["notes"], Notes),
        staged=pd.read_csv(files["staged"], engine="pyarrow") if "staged" in files else None,
        out_of_fold=inputs.predictions.read(files["out_of_fold"])[inputs.splits.out_of_fold.first_repeat],
        holdout=parts.get("holdout"),
        probes=parts["probes"],
    )


def _points(inputs: Inputs, results: Results) -> Points | None:
    if not (features := [inputs.schema.features[index] for index in results.survey.probes.axes]):
        return None
    X = np.column_stack(
        [column.to_numpy() for column in read_parquet(inputs.paths["train"], [each.name for each in features]).columns]
    )
    rows = Dataset(X, inputs.y, features, inputs.target).sample(inputs.splits.train, MOST_DOTS, seed=0)
    return Points(X[rows, 0], X[rows, 1], inputs.y[rows])
