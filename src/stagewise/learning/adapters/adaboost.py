"""AdaBoost. On a small table the library spends most of a round on checks, so the search drives the trees."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.extmath import softmax

from stagewise.core.prediction import Array, Prediction
from stagewise.learning.adapters.plain import Score, Trial, is_count
from stagewise.learning.adapters.staged import Reader, StagedAdapter, StagedSharing, Visit
from stagewise.learning.adapters.trees import SEED_BOUND, Grower, effective_tree, least_split
from stagewise.learning.estimators import Values
from stagewise.learning.prepared import Prepared

EPSILON = np.finfo(float).eps
SPLIT = "estimator__min_samples_split"


class Votes:
    """The weighted votes of the learners so far, summed as AdaBoostClassifier sums them."""

    def __init__(self, rows: int, classes: int) -> None:
        self._sums = np.zeros((rows, classes))
        self._ballots = np.where(np.eye(classes, dtype=bool), 1, -1 / (classes - 1))
        self._weights: list[float] = []

    def add(self, labels: Array, weight: float) -> None:
        self._sums += (self._ballots * weight).take(labels, axis=0)
        self._weights.append(weight)

    def read(self, rows: slice = slice(None)) -> Prediction:
        shares = self._sums[rows] / np.sum(self._weights)
        classes = shares.shape[1]
        margin = shares[:, 1] - shares[:, 0] if classes == 2 else shares
        return Prediction.from_margin(margin, softmax(shares / (classes - 1), copy=False))


@dataclass
class Chain:
    """The trees of the last boosting. One with a larger min_samples_split often starts with the same trees."""

    split: int = 0
    trees: list[Any] = field(default_factory=list)

    def raise_split(self, tree: Any) -> None:
        """Keep the first trees that this one's setting would grow too: they tried to split no smaller node."""
        counts = is_count(tree.min_samples_split) and is_count(tree.min_samples_leaf) and not tree.ccp_alpha
        split = least_split(tree.min_samples_split, tree.min_samples_leaf) if counts else 0

        def differs(nodes: Any) -> bool:
            sizes, deepest = nodes.n_node_samples, tree.max_depth or np.inf
            tried = (sizes >= self.split) & (nodes.impurity > 0) & (nodes.compute_node_depths() <= deepest)
            return bool((sizes[tried] < split).any())

        kept = takewhile(lambda nodes: not differs(nodes), self.trees) if 0 < self.split <= split else ()
        self.trees, self.split = list(kept), split


class AdaBoostAdapter(StagedAdapter):
    def stages(self, estimator: Any, X: Array) -> Iterator[Reader]:
        if not self.classes:
            outputs = np.column_stack([learner.predict(X) for learner in estimator.estimators_])
            for count in range(1, outputs.shape[1] + 1):
                yield partial(_weighted_median, outputs[:, :count], estimator.estimator_weights_)
            return
        votes = Votes(len(X), self.classes)
        for learner, weight in zip(estimator.estimators_, estimator.estimator_weights_):
            votes.add(learner.predict(X), weight)
            yield votes.read

    def predict(self, estimator: Any, X: Array) -> Prediction:
        return list(self.stages(estimator, X))[-1]()


class AdaBoostSharing(StagedSharing):
    adapter: AdaBoostAdapter
    _chain: Chain

    def shared(self, values: Values) -> Sequence[str]:
        sizes = super().shared(values)
        return (*sizes, SPLIT) if sizes and is_count(values.get(SPLIT), 2) else sizes

    def run(self, candidates: list[Values], data: Prepared, valid: Array, curve: Score | None) -> Iterator[Trial]:
        indices_by_split = defaultdict(list)
        for index, candidate in enumerate(candidates):
            indices_by_split[effective_tree(self.recipe.fixed | candidate, None, "estimator__").get(SPLIT)].append(
                index
            )
        self._chain = Chain()
        for _, indices in sorted(indices_by_split.items()):
            for trial in super().run([candidates[index] for index in indices], data, valid, curve):
                yield replace(trial, index=indices[trial.index])

    def grow(self, candidate: Values, data: Prepared, valid: Array, visit: Visit) -> None:
        booster = self.adapter.build(candidate)
        if not self._can_drive(self.recipe.fixed | candidate, booster, data, valid):
            self.adapter.watch(booster, data, (data.seen, valid), visit)
            return
        rows = len(data.X)
        parts = [data.X, valid] if data.seen is data.X else [data.X, data.seen, valid]
        everything = np.concatenate(parts, dtype=np.float32)
        votes = Votes(len(everything), self.classes)
        end = len(everything) - len(valid)
        readers = (partial(votes.read, slice(end - rows, end)), partial(votes.read, slice(end, None)))
        for labels, weight in _boost(booster, everything, data.y, self.classes, self._chain):
            votes.add(labels, weight)
            visit(readers)

    def _can_drive(self, values: Values, booster: Any, data: Prepared, valid: Array) -> bool:
        own = {key for key in values if not key.startswith("estimator__")}
        return (
            self.recipe.base == "sklearn.tree.DecisionTreeClassifier"
            and own <= {"n_estimators", "learning_rate", "random_state"}
            and type(booster.learning_rate) in (int, float)
            and 0 < booster.learning_rate <= 10
            and is_count(booster.random_state, 0)
            and data.truth.weights is None
            and Grower.takes(data.X, valid)
        )


def _boost(booster: Any, everything: Array, y: Array, classes: int, chain: Chain) -> Iterator[tuple[Array, float]]:
    """Yield each round's labels for all rows, and its weight. The fitting rows come first."""
    tree = booster.estimator
    class_weights = compute_sample_weight(tree.class_weight, y)
    chain.raise_split(tree)
    tree.class_weight = None
    seeds, grower = np.random.RandomState(booster.random_state), Grower(tree, everything[: len(y)], y)
    weights = np.ones(len(y)) / len(y)
    for stage in range(booster.n_estimators):
        weights = np.maximum(weights, EPSILON)
        seed = seeds.randint(SEED_BOUND)
        if stage == len(chain.trees):
            chain.trees.append(grower.grow(seed, weights * class_weights))
        nodes = chain.trees[stage]
        labels = nodes.value[:, 0].argmax(axis=1).take(nodes.apply(everything))
        wrong = labels[: len(y)] != y
        error = (wrong * weights).sum() / weights.sum()
        if error <= 0:
            yield labels, 1.0
            return
        if error >= 1 - 1 / classes:
            if stage == 0:
                raise ValueError("the first tree is no better than chance, so there is nothing to boost")
            return
        weight = booster.learning_rate * (np.log((1 - error) / error) + np.log(classes - 1.0))
        yield labels, weight
        weights = np.exp(np.log(weights) + weight * wrong)
        if not np.isfinite(total := weights.sum()):
            return
        weights /= total


def _weighted_median(outputs: Array, weights: Array) -> Prediction:
    order = outputs.argsort(axis=1)
    mass = weights[order].cumsum(axis=1)
    middle = (mass >= 0.5 * mass[:, -1:]).argmax(axis=1)
    rows = np.arange(len(outputs))
    return Prediction(outputs[rows, order[rows, middle]])
