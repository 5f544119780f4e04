"""Draw the holdout and the folds."""

from stagewise.artifacts.inputs import Inputs
from stagewise.artifacts.tables import read_parquet, write_splits
from stagewise.config.params import Split
from stagewise.core.job import Job
from stagewise.dataset.schema import KEY, NO_ROW, ROW
from stagewise.dataset.splitters import make_splits


def main(job: Job, *, split: Split, folds: int, repeats: int, seed: int) -> None:
    inputs = Inputs(job)
    keyed = split.group or split.time or split.copies == "together"
    key = read_parquet(job.inputs["train"], [KEY])[KEY].to_numpy() if keyed else None
    extra = read_parquet(job.inputs["train"], [ROW])[ROW].to_numpy() == NO_ROW
    splits = make_splits(inputs.y, inputs.target, key, split, folds=folds, repeats=repeats, seed=seed, extra=extra)
    write_splits(job.outputs["split"], splits)
