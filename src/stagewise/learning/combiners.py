"""Ways to combine what other models predict. None of them refits a member."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import logsumexp, softmax

from stagewise.config.recipes import Recipe
from stagewise.core.imports import import_object
from stagewise.core.prediction import REJECTED, Array, Prediction, thinned
from stagewise.core.truth import Truth
from stagewise.dataset.schema import Target
from stagewise.learning import estimators
from stagewise.learning.adapters.plain import is_count
from stagewise.learning.estimators import Values
from stagewise.learning.preprocess import TargetScale

Members = Sequence[Prediction]

FLOOR = 1e-6  # of a probability whose logarithm is taken
SMOOTHING = 1e-3  # added to each probability in a geometric mean, since a forest says 0 too readily
EVENNESS = 10  # the penalty on unequal exponents
MOST_WEIGHING_ROWS = 100_000
LEAST_RESAMPLED_ROWS = 30


class Combiner:
    options: ClassVar[Values] = {}  # its parameters, with their defaults

    def __init__(self, recipe: Recipe, candidate: Values, target: Target) -> None:
        self.recipe, self.candidate, self.target = recipe, candidate, target
        self.values = self.options | recipe.fixed | candidate
        self.classes = len(target.classes)
        self.scale = TargetScale(recipe.log_target)
        weights = np.array(recipe.weights or [1.0] * len(recipe.members))
        self.state: dict[str, Any] = {"weights": weights}  # all that is saved

    def fit(self, members: Members, truth: Truth | Array) -> None:
        """Learn from the members' out-of-fold predictions."""
        self._fit(members, Truth.of(truth))

    def _fit(self, members: Members, truth: Truth) -> None:
        pass

    def predict(self, members: Members) -> Prediction:
        raise NotImplementedError

    @property
    def shares(self) -> list[float] | None:
        weights = self.state["weights"]
        return (weights / weights.sum()).tolist()

    def _outputs(self, members: Members) -> list[Array]:
        if self.classes:
            return [member.probabilities().astype(float) for member in members]
        return [self.scale.forward(member.value) for member in members]


class Average(Combiner):
    def predict(self, members: Members) -> Prediction:
        weights = self.state["weights"]
        mean = sum(weight * output for weight, output in zip(weights, self._outputs(members))) / weights.sum()
        return self._of_mean(mean)

    def _of_mean(self, mean: Array) -> Prediction:
        return Prediction.from_proba(mean) if self.classes else self.scale.back(Prediction(mean))


class WeightedAverage(Average):
    """Adds, round by round, the member that most improves the metric, or else the log loss or squared error.

    With `resamples`, it does so on that many random parts of the rows and sums the weights, which steadies them.
    Each part is a `subsample` of the rows, and a smaller one evens the weights more.
    With `geometric`, that share of each probability comes from a weighted geometric mean, in which one member can
    rule a class out.
    """

    options: ClassVar[Values] = {"rounds": 40, "resamples": 1, "subsample": 0.5, "calibrate": False, "geometric": 0}

    def _fit(self, members: Members, truth: Truth) -> None:
        if not all(is_count(self.values[key]) for key in ("rounds", "resamples")):
            raise ValueError("`rounds` and `resamples` must be whole numbers of at least 1")
        if not (isinstance(self.values["subsample"], int | float) and 0 < self.values["subsample"] <= 1):
            raise ValueError("`subsample` is a share from 0 to 1")
        share = self.values["geometric"]
        if share and not (self.classes and isinstance(share, int | float) and 0 < share <= 1):
            raise ValueError("`geometric` is for classification, and is a share from 0 to 1")
        if share and self.recipe.weights:
            raise ValueError("`geometric` learns its own weights, so it cannot go with `weights`")
        some = thinned(len(truth), MOST_WEIGHING_ROWS)
        members, truth = [member[some] for member in members], truth[some]
        if self.recipe.weights is None:
            self.state["weights"] = (self._greedy_by_metric if self.recipe.metric else self._greedy)(
                self._outputs(members), truth
            )
        if self.values["calibrate"] and self.classes:
            logs, rows = np.log(super().predict(members).probabilities() + FLOOR), np.arange(len(truth))
            best = minimize_scalar(
                lambda power: -truth.mean(np.log(softmax(power * logs, axis=1)[rows, truth.y])), bounds=(0.5, 3)
            )
            self.state["power"] = float(best.x)
        if share:
            self.state["exponents"] = _fit_exponents(self._logs(members), truth)

    def _logs(self, members: Members) -> Array:
        return np.log(np.array(self._outputs(members)) + SMOOTHING)

    def _greedy(self, outputs: list[Array], truth: Truth) -> Array:
        if self.classes:
            options = np.array([output[np.arange(len(truth)), truth.y] + FLOOR for output in outputs])
        else:
            options = np.array(outputs) - self.scale.forward(truth.y)
        counts = np.zeros(len(options))
        for rows in self._resamples(len(truth)):
            some, weights = options[:, rows], truth.relative_weights[rows]
            total = np.zeros(some.shape[1])
            for _ in range(self.values["rounds"]):
                losses = -np.log(total + some) if self.classes else (total + some) ** 2
                best = (losses if truth.weights is None else losses * weights).sum(axis=1).argmin()
                counts[best] += 1
                total += some[best]
        return counts

    def _greedy_by_metric(self, outputs: list[Array], truth: Truth) -> Array:
        scorer, counts = self.target.scorer(str(self.recipe.metric)), np.zeros(len(outputs))
        for rows in self._resamples(len(truth)):
            some, scored = np.array(outputs)[:, rows], truth[rows]
            total = np.zeros_like(some[0])
            for taken in range(1, self.values["rounds"] + 1):
                merits = [scorer.metric.sign * scorer(scored, self._of_mean(mean)) for mean in (total + some) / taken]
                best = np.nan_to_num(merits, nan=-np.inf).argmax()
                counts[best] += 1
                total += some[best]
        return counts

    def _resamples(self, rows: int) -> list[Array | slice]:
        random, count = np.random.default_rng(self.recipe.seed), self.values["resamples"]
        share = max(self.values["subsample"], min(0.5, LEAST_RESAMPLED_ROWS / rows))
        return [slice(None)] if count == 1 else [random.random(rows) < share for _ in range(count)]

    def predict(self, members: Members) -> Prediction:
        mean = super().predict(members)
        if "power" in self.state:
            mean = Prediction.from_proba(softmax(self.state["power"] * np.log(mean.probabilities() + FLOOR), axis=1))
        if share := self.values["geometric"]:
            pooled = softmax(np.tensordot(self.state["exponents"], self._logs(members), 1), axis=1)
            mean = Prediction.from_proba((1 - share) * mean.probabilities() + share * pooled)
        return mean

    @property
    def shares(self) -> list[float] | None:
        share, exponents = self.values["geometric"], self.state.get("exponents", np.zeros(1))
        if not exponents.any():
            return super().shares
        return ((1 - share) * np.array(super().shares) + share * exponents / exponents.sum()).tolist()


def _fit_exponents(logs: Array, truth: Truth) -> Array:
    """Return the power of each member's probabilities that makes their product the most likely."""
    weights = truth.relative_weights[:, None]
    right = (logs[:, np.arange(len(truth)), truth.y] * weights.T).sum(axis=1)

    def loss(exponents: Array) -> tuple[float, Array]:
        pooled, unequal = np.tensordot(exponents, logs, 1), exponents - exponents.mean()
        totals = logsumexp(pooled, axis=1, keepdims=True)
        slope = np.tensordot(logs, weights * np.exp(pooled - totals)) - right + EVENNESS * unequal
        return (weights * totals).sum() - exponents @ right + EVENNESS / 2 * unequal @ unequal, slope

    return minimize(loss, np.full(len(logs), 1 / len(logs)), jac=True, bounds=[(0, None)] * len(logs)).x


class PluralityVote(Combiner):
    """Ties go to the first class. Its probabilities are the shares of the vote."""

    def predict(self, members: Members) -> Prediction:
        votes = np.zeros((len(members[0]), self.classes))
        for member, weight in zip(members, self.state["weights"]):
            votes[np.arange(len(votes)), member.value] += weight
        return Prediction(votes.argmax(axis=1), votes / self.state["weights"].sum())


class MajorityVote(PluralityVote):
    def predict(self, members: Members) -> Prediction:
        vote = super().predict(members)
        return Prediction(np.where(vote.probabilities().max(axis=1) > 0.5, vote.value, REJECTED), vote.proba)


class WeightedVote(PluralityVote):
    """Weighs each member by the log odds of its being right, as AdaBoost does."""

    def _fit(self, members: Members, truth: Truth) -> None:
        if self.recipe.weights is None:
            right = np.array(
                [(truth.relative_weights @ (member.value == truth.y) + 1) / (len(truth) + 2) for member in members]
            )
            weights = np.maximum(np.log(right / (1 - right)) + np.log(self.classes - 1), 0)
            self.state["weights"] = weights if weights.any() else np.ones(len(members))


class Stacking(Combiner):
    def _fit(self, members: Members, truth: Truth) -> None:
        stacker = estimators.build(self.recipe, self.candidate, self.target)
        X, y = self._table(members), self.scale.forward(truth.y)
        self.state = {"centre": 0.0, "spread": 1.0}
        if not self.classes:  # so that one grid suits a target in any unit
            self.state = {"centre": float(y.mean()), "spread": float(y.std()) or 1.0}
            X, y = self._standard(X), self._standard(y)
        self.state["stacker"] = stacker.fit(X, y, **({} if truth.weights is None else {"sample_weight": truth.weights}))

    def predict(self, members: Members) -> Prediction:
        stacker = self.state["stacker"]
        prediction = estimators.predict(stacker, self._standard(self._table(members)), self.classes)
        if not self.classes:
            return TargetScale(self.scale.log, self.state["centre"], self.state["spread"]).back(prediction)
        if prediction.proba is None or len(stacker.classes_) == self.classes:
            return prediction
        proba = np.zeros((len(prediction), self.classes))  # a rare class was missing from its rows
        proba[:, stacker.classes_] = prediction.proba
        return Prediction(prediction.value, proba)

    @property
    def shares(self) -> None:
        return None

    def _standard(self, values: Array) -> Array:
        return (values - self.state["centre"]) / self.state["spread"]

    def _table(self, members: Members) -> Array:
        return np.column_stack([output[:, 1] if self.classes == 2 else output for output in self._outputs(members)])


def combiner_for(recipe: Recipe, candidate: Values, target: Target) -> Combiner:
    # By kind, and not by the recipe's own path, which may come from a saved file.
    form = recipe.traits.form(recipe.task)
    assert form is not None
    return import_object(form.estimator)(recipe, candidate, target)
