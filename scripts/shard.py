"""Score one share of a search's candidates into the score cache, where the search then finds them."""

from stagewise.artifacts.inputs import Inputs
from stagewise.config.recipes import Recipe, Space
from stagewise.core.job import Job
from stagewise.search.grid import GridSearch


def main(job: Job, *, recipe: Recipe, space: Space, metric: str, number: int, count: int, **unused: object) -> None:
    inputs = Inputs(job)
    GridSearch.in_job(job, inputs.data, inputs.splits, recipe, space, metric).run_shard(number, count)
