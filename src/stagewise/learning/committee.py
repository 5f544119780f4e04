"""The search of a combiner. It is fitted on some folds' out-of-fold predictions and scored on another's."""

from stagewise.errors import describe
from stagewise.learning.cache import Result
from stagewise.learning.candidates import Scores, list_candidates
from stagewise.learning.combiners import Members, combiner_for
from stagewise.learning.estimators import Values
from stagewise.learning.splits import OutOfFold
from stagewise.learning.trials import score_pair
from stagewise.prediction import Array
from stagewise.recipes import Recipe, Space
from stagewise.schema import Target


def search_combiner(
    members: Members,
    truth: Array,
    layout: OutOfFold,
    target: Target,
    recipe: Recipe,
    space: Space,
    metric: str,
) -> Scores:
    candidates, scorer = list_candidates(space, recipe.seed), target.scorer(metric)

    def trial(candidate: Values, fold: int) -> Result:
        fitting, valid = layout.outside(fold), layout.inside(fold)
        try:
            combiner = combiner_for(recipe, candidate, target)
            combiner.fit([member[fitting] for member in members], truth[fitting])
            train, validated = (combiner.predict([member[rows] for member in members]) for rows in (fitting, valid))
            scores = score_pair(scorer, (truth[fitting], train), (truth[valid], validated), len(target.classes))
        except (ValueError, TypeError) as error:
            return Result(error=describe(error))
        return Result(*scores, prediction=validated)

    results: list[list[Result | None]] = [
        [trial(candidate, fold) for fold in range(len(layout))] for candidate in candidates
    ]
    return Scores(candidates, results, scorer.metric)
