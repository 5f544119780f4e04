"""Score the reference stump, and make the rows for decision regions and permutation importance."""

import pyarrow as pa

from stagewise.artifacts.inputs import Inputs
from stagewise.artifacts.tables import write_json, write_parquet
from stagewise.core.job import Job
from stagewise.evaluation.baseline import Baseline, check_metric, score_stump
from stagewise.evaluation.probes import plan_probes, probe_rows


def main(job: Job, *, metric: str, regions: list[str] | None, tune_threshold: bool) -> None:
    inputs = Inputs(job)
    data, splits = inputs.data, inputs.splits
    check_metric(data, metric, tune_threshold)
    probes = plan_probes(data, splits, regions)
    rows = probe_rows(probes, data, splits)
    write_parquet(job.outputs["probes"], pa.table(list(rows.T), names=[feature.name for feature in data.features]))
    write_json(job.outputs["survey"], Baseline(probes, score_stump(data, splits, metric)))
