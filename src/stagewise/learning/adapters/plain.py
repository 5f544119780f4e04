"""How any scikit-learn estimator is fitted, read and saved, and the plain search: one fit per candidate."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeGuard

from stagewise.config.recipes import Recipe
from stagewise.core.imports import import_object
from stagewise.core.prediction import Array, Prediction
from stagewise.core.truth import Truth
from stagewise.dataset.schema import Target
from stagewise.learning import estimators, portable
from stagewise.learning.estimators import Values
from stagewise.learning.prepared import Prepared


@dataclass(frozen=True)
class Trial:
    """What one candidate predicts in one fold, on the scale on which it was fitted."""

    index: int  # among the candidates that were run together
    train: Prediction
    valid: Prediction
    curve: list[float] | None = None


Score = Callable[[Prediction], float]


class Adapter:
    """Fits, reads and saves the estimators of one kind."""

    monotone_key = ""  # the parameter that takes a direction per column

    def __init__(self, recipe: Recipe, target: Target) -> None:
        self.recipe, self.target = recipe, target
        self.classes = len(target.classes)

    def build(self, candidate: Values) -> Any:
        return estimators.build(self.recipe, candidate, self.target)

    @classmethod
    def parameters(cls, estimator: Any, recipe: Recipe, given: Values) -> list[str]:
        """Return the names that it takes. The user's class may take any, if it has `**kwargs`."""
        taken = inspect.signature(type(estimator)).parameters.values()
        open_ended = recipe.kind == "custom" and any(each.kind is each.VAR_KEYWORD for each in taken)
        named = [each.name for each in taken if each.kind is not each.VAR_KEYWORD]
        return [*estimator.get_params(), *named, *recipe.traits.keywords, *(given if open_ended else ())]

    def fit(self, estimator: Any, data: Prepared, **options: Any) -> None:
        if self.recipe.monotone:
            estimator.set_params(**{self.monotone_key: self.constraints(data.directions())})
        X, truth = data.X, Truth(data.y, data.truth.weights)
        taken = inspect.signature(estimator.fit).parameters
        if stops_early(estimator.get_params(deep=False)) and taken.keys() & {"eval_set", "eval_X"}:
            fitted, watched = data.stopping_rows()
            rows, watched_truth = self.shaped(estimator, X.take(watched, axis=0)), truth[watched]
            options |= (
                {"eval_X": rows, "eval_y": watched_truth.y}
                if "eval_X" in taken
                else {"eval_set": [(rows, watched_truth.y)]}
            )
            if truth.weights is not None:
                names = taken.keys() & {"eval_sample_weight", "sample_weight_eval_set"}
                options |= {name: [watched_truth.weights] for name in names}
            X, truth = X.take(fitted, axis=0), truth[fitted]
        if truth.weights is not None:
            options["sample_weight"] = truth.weights
        estimator.fit(self.shaped(estimator, X), truth.y, **options)

    def constraints(self, directions: tuple[int, ...]) -> Any:
        return directions

    def shaped(self, estimator: Any, X: Array) -> Any:
        """Return rows in the form that the estimator takes."""
        return X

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


class Sharing:
    """Runs a search's candidates. A subclass says which of them share work, and must give the scores that this does."""

    def __init__(self, adapter: Adapter) -> None:
        self.adapter, self.recipe, self.classes = adapter, adapter.recipe, adapter.classes

    def free_size(self, values: Values) -> str | None:
        """Return the parameter whose every smaller value comes with one fit."""
        return None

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
            estimator = self.adapter.build(candidate)
            self.adapter.fit(estimator, data)
            yield Trial(index, self.adapter.predict(estimator, data.seen), self.adapter.predict(estimator, valid))


def adapter_for(recipe: Recipe, target: Target) -> Adapter:
    return import_object(recipe.traits.adapter)(recipe, target)


def sharing_for(recipe: Recipe, target: Target) -> Sharing:
    return import_object(recipe.traits.sharing)(adapter_for(recipe, target))


def stops_early(values: Values) -> bool:
    return any(values.get(key) for key in ("early_stopping_rounds", "early_stopping_round", "od_wait"))


def is_count(value: object, least: int = 1) -> TypeGuard[int]:
    return type(value) is int and value >= least
