"""The plain path, which every shortcut must equal: one fit per candidate."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeGuard

from stagewise.config.recipes import Recipe
from stagewise.core.imports import import_object
from stagewise.core.prediction import Array, Prediction
from stagewise.dataset.schema import Target
from stagewise.learning import estimators, portable
from stagewise.learning.estimators import Values
from stagewise.learning.preprocess import Prepared


@dataclass(frozen=True)
class Trial:
    """What one candidate predicts in one fold, on the scale on which it was fitted."""

    index: int  # among the candidates that were run together
    train: Prediction
    valid: Prediction
    curve: list[float] | None = None


Score = Callable[[Prediction], float]


class Adapter:
    """Fits the candidates of one kind. A subclass says which candidates share work, and shares it."""

    def __init__(self, recipe: Recipe, target: Target) -> None:
        self.recipe, self.target = recipe, target
        self.classes = len(target.classes)

    def shared(self, values: Values) -> Sequence[str]:
        """Return the parameters in which candidates may differ and still be run together."""
        return ()

    def effective(self, values: Values, width: int) -> Values:
        """Return values that are equal for candidates that fit the same model on this many columns."""
        return values

    def cost(self, candidate: Values) -> float:
        """Return a rough relative cost, so that long fits start first."""
        return 1

    def run(self, candidates: list[Values], data: Prepared, valid: Array, curve: Score | None) -> Iterator[Trial]:
        """Yield a trial per candidate. `curve` scores each stage, for kinds that have stages."""
        for index, candidate in enumerate(candidates):
            estimator = self.build(candidate)
            self.fit(estimator, data)
            yield Trial(index, self.predict(estimator, data.seen), self.predict(estimator, valid))

    def build(self, candidate: Values) -> Any:
        return estimators.build(self.recipe, candidate, self.target)

    def fit(self, estimator: Any, data: Prepared) -> None:
        estimator.fit(data.X, data.y)

    def predict(self, estimator: Any, X: Array) -> Prediction:
        return estimators.predict(estimator, X, self.classes)

    def out_of_bag(self, estimator: Any, data: Prepared) -> tuple[Array, Prediction] | None:
        """Return the fitting rows that some learner missed, and what those learners predict for them."""
        return None

    def dump(self, estimator: Any) -> portable.State:
        """Return a fitted estimator as a saved model holds it."""
        return portable.dump(estimator)

    def load(self, state: portable.State) -> Any:
        """Return something that `predict` takes."""
        return portable.load(state)


def adapter_for(recipe: Recipe, target: Target) -> Adapter:
    return import_object(recipe.traits.adapter)(recipe, target)


def is_count(value: object, least: int = 1) -> TypeGuard[int]:
    return type(value) is int and value >= least
