"""Bagging and forests: the first n learners are the ensemble of n."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from stagewise.core.prediction import Array, Prediction
from stagewise.learning.adapters.plain import is_count
from stagewise.learning.adapters.staged import Reader, StagedAdapter, StagedSharing, Visit
from stagewise.learning.adapters.trees import SEED_BOUND, Grower, effective_tree
from stagewise.learning.estimators import Values
from stagewise.learning.prepared import Prepared

# What a forest hands to its trees untouched.
TREE_PARAMS = {"criterion", "max_depth", "max_features", "max_leaf_nodes", "min_samples_leaf", "min_samples_split"}


class ForestAdapter(StagedAdapter):
    def stages(self, estimator: Any, X: Array) -> Iterator[Reader]:
        total: Any = 0
        margins: Any = 0
        has_margins = hasattr(estimator, "decision_function")
        for count, (learner, seen) in enumerate(self._learners(estimator, X), 1):
            total = total + self._output(learner, seen)
            if has_margins:
                margins = margins + learner.decision_function(seen)
            yield partial(self.mean, total, margins if has_margins else None, count)

    def out_of_bag(self, estimator: Any, data: Prepared) -> tuple[Array, Prediction] | None:
        total = np.zeros((len(data.X), self.classes) if self.classes else len(data.X))
        counts = np.zeros(len(data.X))
        for (learner, seen), drawn in zip(self._learners(estimator, data.X), estimator.estimators_samples_):
            missed = np.bincount(drawn, minlength=len(data.X)) == 0
            if missed.any():
                total[missed] += self._output(learner, seen[missed])
                counts += missed
        if not len(rows := np.flatnonzero(counts)):
            return None
        return rows, self.mean(total[rows], None, counts[rows, None] if self.classes else counts[rows])

    def _learners(self, estimator: Any, X: Array) -> Iterator[tuple[Any, Array]]:
        """Yield each learner with the columns that it takes."""
        if self._of_trees:
            X = X.astype(np.float32)
        if not self.recipe.base:
            return ((learner, X) for learner in estimator.estimators_)
        return (
            (learner, X[:, columns]) for learner, columns in zip(estimator.estimators_, estimator.estimators_features_)
        )

    @property
    def _of_trees(self) -> bool:
        return self.recipe.base is None or self.recipe.base.startswith("sklearn.tree.")

    def _output(self, learner: Any, X: Array) -> Array:
        if not self.classes:
            return learner.tree_.predict(X)[:, 0] if self._of_trees else learner.predict(X)
        if not hasattr(learner, "predict_proba"):
            return np.eye(self.classes)[learner.predict(X)]
        shares = learner.tree_.predict(X) if self._of_trees else learner.predict_proba(X)
        if len(learner.classes_) == self.classes:
            return shares
        proba = np.zeros((len(X), self.classes))
        proba[:, learner.classes_.astype(int)] = shares
        return proba

    def mean(self, total: Array, margins: Array | None, count: Array | int) -> Prediction:
        mean = total / count
        if not self.classes:
            return Prediction(mean)
        return Prediction(mean.argmax(axis=1), mean, None if margins is None else margins / count)

    def predict(self, estimator: Any, X: Array) -> Prediction:
        if not self.recipe.base:
            return super().predict(estimator, X)
        for read in self.stages(estimator, X):  # noqa: B007
            pass
        return read()


class ForestSharing(StagedSharing):
    adapter: ForestAdapter

    def effective(self, values: Values, width: int) -> Values:
        return super().effective(values, width) if self.recipe.base else effective_tree(values, width)

    def grow(self, candidate: Values, data: Prepared, valid: Array, visit: Visit) -> None:
        forest = self.adapter.build(candidate)
        if not self._can_drive(self.recipe.fixed | candidate, forest, data, valid):
            self.adapter.watch(forest, data, (data.seen, valid), visit)
            return
        rows, everything = len(data.X), np.concatenate([data.seen, valid], dtype=np.float32)
        tree = type(forest.estimator)(**{key: getattr(forest, key) for key in TREE_PARAMS})
        grower, seeds = Grower(tree, data.X, data.y), np.random.RandomState(forest.random_state)
        total: Any = 0
        for count in range(1, forest.n_estimators + 1):
            seed = seeds.randint(SEED_BOUND)  # of both the bootstrap sample and the tree
            drawn = (
                np.bincount(grower.seeded(seed).randint(0, rows, rows), minlength=rows) if forest.bootstrap else None
            )
            output = grower.grow(seed, drawn).predict(everything)
            total = total + (output if self.classes else output[:, 0])
            visit([partial(self.adapter.mean, part, None, count) for part in (total[:rows], total[rows:])])

    def _can_drive(self, values: Values, forest: Any, data: Prepared, valid: Array) -> bool:
        return (
            not self.recipe.base
            and values.keys() <= {*TREE_PARAMS, "n_estimators", "bootstrap", "random_state"}
            and type(forest.bootstrap) is bool
            and is_count(forest.random_state, 0)
            and data.truth.weights is None
            and Grower.takes(data.X, data.seen, valid)
        )
