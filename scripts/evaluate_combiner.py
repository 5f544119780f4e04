"""Combine the members' predictions of the training part and of the holdout, and score them."""

from stagewise.artifacts.evaluation_outputs import write_evaluation
from stagewise.artifacts.inputs import Inputs
from stagewise.artifacts.outcomes import Notes
from stagewise.config.recipes import Recipe
from stagewise.core.job import Job
from stagewise.learning.combiners import combiner_for


def main(job: Job, *, recipe: Recipe, metric: str) -> None:
    inputs = Inputs(job)
    combiner = combiner_for(recipe, inputs.chosen.values, inputs.target)
    combiner.fit(inputs.of_members(recipe.members, "out_of_fold"), inputs.truth[inputs.splits.out_of_fold.rows])
    members = [inputs.predictions.read_parts(job.inputs[f"{name}/judged"]) for name in recipe.members]
    parts = {
        part: inputs.chosen.finish.apply(combiner.predict([each[part] for each in members])) for part in members[0]
    }
    notes = Notes(shares=dict(zip(recipe.members, combiner.shares)) if combiner.shares else None)
    write_evaluation(job, inputs, parts, notes, metric, rejects=recipe.traits.rejects)
