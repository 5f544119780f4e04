"""Write the report, and the tables that `dvc plots` draws."""

import json

import pandas as pd

from stagewise.artifacts.inputs import Inputs
from stagewise.artifacts.leaderboard import leader, read_leaderboard
from stagewise.artifacts.model_file import from_state, read_state
from stagewise.artifacts.outcomes import Chosen, Notes
from stagewise.artifacts.some_rows import read_rows
from stagewise.artifacts.tables import read_json, write_csv
from stagewise.config.params import Params
from stagewise.config.recipes import Entry
from stagewise.core.imports import user_modules
from stagewise.core.job import Job
from stagewise.dataset.file_schema import FileSchema
from stagewise.dataset.matrix import Rows, to_matrix
from stagewise.dataset.training import Intake
from stagewise.evaluation.audit import Audit
from stagewise.evaluation.baseline import Baseline
from stagewise.evaluation.black_box import BlackBox
from stagewise.model.parts import predict_parts, with_members
from stagewise.provenance.stamp import Stamp
from stagewise.report.explanation import PROBED_ROWS, Explanation, explain
from stagewise.report.mistakes import worst_positions, worst_table
from stagewise.report.page import make_page
from stagewise.report.plot_data import plot_tables
from stagewise.report.results import ModelResult, Results, Sample


def main(job: Job, *, params: Params, metric: str, entries: dict[str, Entry], version: str) -> None:
    inputs, board = Inputs(job), job.inputs["leaderboard"]
    models = {row["model"]: _model(inputs, row["model"], entries[row["model"]]) for row in read_leaderboard(board)}
    positions, rows = Sample.choose(inputs.splits, len(inputs.schema.features))
    results = Results(
        version=version,
        params=params,
        schema=read_json(job.inputs["schema"], FileSchema),
        metric=inputs.target.scorer(metric).metric,
        truth=inputs.truth,
        splits=inputs.splits,
        intake=read_json(job.inputs["intake"], Intake),
        audit=read_json(job.inputs["audit"], Audit),
        survey=read_json(job.inputs["survey"], Baseline),
        sample=Sample(positions, rows, read_rows(job.inputs["train"], rows), inputs.schema.features),
        models=models,
        submitted=models[params.submit.model or leader(board)],
    )
    explained = dict.fromkeys([results.submitted.name, *params.report.importance])
    explanations = {name: _explanation(job, results, entries, name) for name in explained}
    worst = worst_positions(results)
    leading = list(explanations[results.submitted.name].importance)
    table = worst_table(results, worst, read_rows(job.inputs["train"], results.validated[worst]), leading)
    stamps = [read_json(path, Stamp) for name, path in job.inputs.items() if name.endswith("_stamp")]
    job.outputs["report"].write_text(make_page(results, explanations, table, stamps, job.threads), "utf-8")
    for name, model in results.models.items():
        for kind, (header, lines) in plot_tables(results, model).items():
            write_csv(job.outputs[f"{name}/{kind}"], header, lines)


def _model(inputs: Inputs, name: str, entry: Entry) -> ModelResult:
    files = {key.removeprefix(f"{name}/"): path for key, path in inputs.paths.items() if key.startswith(f"{name}/")}
    parts = inputs.predictions.read_parts(files["judged"], ("holdout", "plane"))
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
        plane=parts.get("plane"),
    )


def _explanation(job: Job, results: Results, entries: dict[str, Entry], name: str) -> Explanation:
    """Ask the saved model about made-up rows."""
    files = {part: job.inputs[f"{part}/model"] for part in with_members(entries, name)}
    parts = {part: from_state(read_state(file, str(file)), str(file), user_modules()) for part, file in files.items()}
    X, bags = to_matrix(results.sample.table[:PROBED_ROWS], results.schema.features)
    box = BlackBox(lambda rows: predict_parts(parts, Rows(rows, bags), job.threads), results.schema)
    return explain(results, box, X, with_effects=name == results.submitted.name)
