"""The outputs of any evaluation, a learner's or a combiner's."""

import math

from stagewise.artifacts.inputs import Inputs
from stagewise.artifacts.outcomes import Notes
from stagewise.artifacts.tables import write_csv, write_json
from stagewise.core.job import Job
from stagewise.core.metrics import ClassCounts
from stagewise.core.prediction import Prediction, thinned
from stagewise.evaluation.scoring import all_scorers, score_all, score_folds

PartScores = dict[str, dict[str, float]]

# A learner stores at most so many values or probabilities of its training rows, and a combiner's train score is theirs.
TRAINING_VALUES = 50_000


def write_evaluation(
    job: Job,
    inputs: Inputs,
    parts: dict[str, Prediction],
    notes: Notes,
    metric: str,
    *,
    rejects: bool = False,
    extra: PartScores | None = None,
) -> PartScores:
    y, splits, target = inputs.truth, inputs.splits, inputs.target
    scorers = all_scorers(target, metric)
    out_of_fold, full = (inputs.predictions.read(job.inputs[name]) for name in ("out_of_fold", "full"))
    held = "holdout" in parts
    kept = thinned(len(splits.train), TRAINING_VALUES // max(len(target.classes), 1))
    fitted = splits.train if len(parts["train"]) == len(splits.train) else splits.train[kept]
    scores = {
        "cv": score_folds(y, out_of_fold, splits.out_of_fold, scorers, rejects=rejects),
        "train": score_all(y[fitted], parts["train"], scorers, rejects=rejects),
        "holdout": score_all(y[splits.holdout], parts["holdout"], scorers, rejects=rejects) if held else {},
        "full": score_all(y, full, scorers, rejects=rejects),
    } | (extra or {})
    defined = {
        part: {name: value for name, value in each.items() if math.isfinite(value)} for part, each in scores.items()
    }
    write_json(job.outputs["metrics"], defined)
    stored = parts | {"train": parts["train"][kept]} if fitted is splits.train else parts
    inputs.predictions.write_parts(job.outputs["judged"], stored)
    write_json(job.outputs["notes"], notes)

    if target.classes:
        shown = {"cv": (splits.out_of_fold.rows, out_of_fold)} | (
            {"holdout": (splits.holdout, parts["holdout"])} if held else {}
        )
        counts = {
            part: ClassCounts.of(y[rows], each.value, len(target.classes)) for part, (rows, each) in shown.items()
        }
        write_csv(
            job.outputs["per_class"],
            ["part", "class", "precision", "recall", "f1", "support"],
            (
                (part, *row)
                for part, each in counts.items()
                for row in zip(target.classes, each.precision, each.recall, each.f1, each.actual)
            ),
        )
    return scores
