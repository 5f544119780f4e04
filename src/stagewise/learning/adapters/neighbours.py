"""k-nearest neighbours: one query serves every k and both weightings."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from stagewise.core.prediction import Array, Prediction
from stagewise.learning.adapters.plain import Score, Sharing, Trial, is_count
from stagewise.learning.estimators import Values
from stagewise.learning.prepared import Prepared

DEFAULT_K = 5
TREE_WIDTH = 15  # up to this many columns the library searches a tree, whose answer for a row ignores other rows


class NeighbourSharing(Sharing):
    def shared(self, values: Values) -> Sequence[str]:
        known = values.keys() <= {"n_neighbors", "weights", "p"} and values.get("p", 2) in (1, 2)
        valid = is_count(values.get("n_neighbors", 1)) and values.get("weights", "uniform") in (
            "uniform",
            "distance",
        )
        return ("n_neighbors", "weights") if known and valid else ()

    def run(self, candidates: list[Values], data: Prepared, valid: Array, curve: Score | None) -> Iterator[Trial]:
        values = [self.recipe.fixed | candidate for candidate in candidates]
        ks = [each.get("n_neighbors", DEFAULT_K) for each in values]
        if not self.shared(values[0]):
            yield from super().run(candidates, data, valid, curve)
            return
        # The library searches by brute force from half the rows up, which rounds distances differently.
        sharing = {k for k in ks if k + 1 < len(data.X) // 2}
        estimator = self.adapter.build(candidates[0])
        self.adapter.fit(estimator.set_params(n_neighbors=max(sharing, default=1)), data)
        found = [_neighbours(estimator, X, sharing) if sharing else {} for X in (data.seen, valid)]
        for index, (k, each) in enumerate(zip(ks, values)):
            if k in sharing:
                by_distance = each.get("weights") == "distance"
                train, validated = (self._vote(*of_rows[k], data.y, by_distance) for of_rows in found)
                yield Trial(index, train, validated)
            else:
                (trial,) = super().run([candidates[index]], data, valid, curve)
                yield Trial(index, trial.train, trial.valid)

    def _vote(self, distances: Array, neighbours: Array, y: Array, by_distance: bool) -> Prediction:
        weights = np.ones_like(distances)
        if by_distance:
            with np.errstate(divide="ignore"):
                weights = np.where((distances == 0).any(axis=1, keepdims=True), distances == 0, 1 / distances)
        if not self.classes:
            return Prediction((y[neighbours] * weights).sum(axis=1) / weights.sum(axis=1))
        votes = np.zeros((len(weights), self.classes))
        for column in range(weights.shape[1]):
            votes[np.arange(len(weights)), y[neighbours[:, column]]] += weights[:, column]
        return Prediction(votes.argmax(axis=1), votes / votes.sum(axis=1, keepdims=True))


def _neighbours(estimator: Any, X: Array, ks: set[int]) -> dict[int, tuple[Array, Array]]:
    """Return, per k, the distances and neighbours that a query for just that k finds."""
    distances, neighbours = estimator.kneighbors(X, max(ks) + 1)
    found = {}
    for k in ks:
        near, who = distances[:, :k].copy(), neighbours[:, :k].copy()
        # Which of several equally distant rows comes k-th depends on k, so ask again for those.
        if (tied := distances[:, k - 1] == distances[:, k]).any():
            rows = tied if X.shape[1] <= TREE_WIDTH else slice(None)
            near[rows], who[rows] = estimator.kneighbors(X[rows], k)
        found[k] = near, np.take_along_axis(who, np.lexsort((who, near)), axis=1)
    return found
