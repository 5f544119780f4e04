"""The search of a combiner. It is fitted on some folds' out-of-fold predictions and scored on another's."""

from stagewise.config.recipes import Recipe, Space
from stagewise.core.errors import describe
from stagewise.core.prediction import Array
from stagewise.core.truth import Truth
from stagewise.dataset.folds import OutOfFold
from stagewise.dataset.schema import Target
from stagewise.learning.combiners import Members, combiner_for
from stagewise.learning.estimators import Values
from stagewise.search.cache import Result
from stagewise.search.candidates import Scores, list_candidates
from stagewise.search.trials import score_pair


def search_combiner(
    members: Members,
    truth: Truth | Array,
    layout: OutOfFold,
    target: Target,
    recipe: Recipe,
    space: Space,
    metric: str,
) -> Scores:
    truth = Truth.of(truth)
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
