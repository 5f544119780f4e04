"""Draw the holdout and the folds."""

from stagewise.learning.splitting import make_splits
from stagewise.params import Split
from stagewise.pipeline.job import Job
from stagewise.schema import KEY
from stagewise.steps.inputs import Inputs
from stagewise.stored import read_parquet, write_splits


def split(job: Job, *, split: Split, folds: int, repeats: int, seed: int) -> None:
    inputs = Inputs(job)
    keyed = split.group or split.time or split.copies == "together"
    key = read_parquet(job.inputs["train"], [KEY])[KEY].to_numpy() if keyed else None
    splits = make_splits(inputs.y, inputs.target, key, split, folds=folds, repeats=repeats, seed=seed)
    write_splits(job.outputs["split"], splits)
