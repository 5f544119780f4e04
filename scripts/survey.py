"""Score the reference stump, and choose the plane of the decision regions."""

from stagewise.artifacts.inputs import Inputs
from stagewise.artifacts.tables import write_json
from stagewise.core.job import Job
from stagewise.evaluation.baseline import Baseline, check_metric, score_stump
from stagewise.evaluation.regions import plan_plane


def main(job: Job, *, metric: str, regions: list[str] | None, tune_threshold: bool) -> None:
    inputs = Inputs(job)
    data, splits = inputs.data, inputs.splits
    check_metric(data, metric, tune_threshold)
    write_json(job.outputs["survey"], Baseline(plan_plane(data, splits, regions), score_stump(data, splits, metric)))
