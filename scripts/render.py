"""Write the report, and the tables that `dvc plots` draws."""

import json

import pandas as pd

from stagewise.artifacts.inputs import Inputs
from stagewise.artifacts.leaderboard import leader, read_leaderboard
from stagewise.artifacts.outcomes import Chosen, Notes
from stagewise.artifacts.some_rows import read_rows
from stagewise.artifacts.tables import read_json, write_csv
from stagewise.config.params import Params
from stagewise.config.recipes import Entry
from stagewise.core.job import Job
from stagewise.dataset.file_schema import FileSchema
from stagewise.dataset.training import Intake
from stagewise.evaluation.audit import Audit
from stagewise.evaluation.baseline import Baseline
from stagewise.evaluation.probing import Probe
from stagewise.evaluation.sample import Sample
from stagewise.provenance.stamp import Stamp
from stagewise.report.explanation import explain
from stagewise.report.mistakes import worst_positions, worst_table
from stagewise.report.page import make_page
from stagewise.report.plot_data import plot_tables
from stagewise.report.results import ModelResult, Results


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
    probes = read_json(job.inputs["importance"], dict[str, Probe])
    explanations = {name: explain(results, probe) for name, probe in probes.items()}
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
