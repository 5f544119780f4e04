"""The outputs of any refit, a learner's or a combiner's."""

from collections.abc import Sequence
from dataclasses import replace

from stagewise.artifacts.inputs import Inputs
from stagewise.artifacts.model_file import About, Part, from_state, to_bytes, to_state
from stagewise.artifacts.tables import read_json, write_parquet
from stagewise.config.recipes import Recipe
from stagewise.core.imports import user_modules
from stagewise.core.job import Job
from stagewise.core.prediction import Prediction
from stagewise.dataset.file_schema import FileSchema
from stagewise.dataset.matrix import Rows
from stagewise.evaluation.drift import Profile
from stagewise.learning.combiners import Combiner
from stagewise.learning.fitting import Learner
from stagewise.learning.intervals import Intervals


def write_model(
    job: Job, inputs: Inputs, recipe: Recipe, model: Learner | Combiner, given: Rows | Sequence[Prediction]
) -> None:
    """Save a model, with what it predicts for the labelled rows that it is `given`."""
    about = About(read_json(job.inputs["schema"], FileSchema), recipe, inputs.chosen.values, inputs.chosen.finish)
    part = Part(about, model, Profile.of(given.X, inputs.schema.features) if isinstance(given, Rows) else None)
    if not inputs.target.classes:
        layout = inputs.splits.out_of_fold
        rows, predicted = layout.rows[layout.first_repeat], inputs.predictions.read(job.inputs["out_of_fold"]).value
        usable = [index for index, feature in enumerate(inputs.schema.features) if feature.role != "text"]
        part = replace(
            part,
            intervals=Intervals.fit(inputs.data.X[rows], usable, inputs.truth[rows], predicted[layout.first_repeat]),
        )
    state = to_state(part, given)
    from_state(state, "The fitted model", user_modules())  # fail now if it will not load
    job.outputs["model"].write_bytes(to_bytes(state))
    write_parquet(job.outputs["full"], inputs.predictions.table(part.predict(given)))
