"""The network as a scikit-learn estimator, trained in rounds."""

import math
from collections.abc import Iterator
from typing import Any, Self

import autograd.numpy as traced
import numpy as np
from autograd import make_vjp
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, check_scalar, validate_data

from stagewise.core.prediction import Array, thinned
from stagewise.learning.network.inputs import Encoding
from stagewise.learning.network.layers import Weights, forward, initial_weights
from stagewise.learning.network.neighbours import Neighbours, logarithms
from stagewise.learning.network.optimiser import Optimiser

BATCH_ROWS = 256  # shared out among the members
VOTING_BATCH_ROWS = 512  # for each member, since they are each other's neighbours
VOTING_ROWS = 20_000  # that a fitted network keeps
LEAST_VOTE = 1e-4
PREDICTED_ROWS = 128  # at a time, which keeps the members' activations in the processor's cache
MASK_ROWS = 4_096  # dropout takes its masks from a table of this many, since drawing them costs more than a layer
WHOLE = {"rounds": 1_000, "members": 64, "width": 2_048, "depth": 8, "bins": 256}  # with their greatest values


class Network(BaseEstimator):
    """A round is `pace` times the square root of the rows in batches, so a larger table trains for longer.

    With `flip`, each member starts with its own signs on the inputs, which suits noisy targets. With `waves`, each
    number also enters as that many cosines, whose frequencies are learnt. With `neighbours`, the network places rows
    in that many dimensions, and the training rows nearby vote.
    """

    def __init__(
        self,
        *,
        rounds: int = 10,
        pace: float = 1.0,
        members: int = 8,
        width: int = 96,
        depth: int = 2,
        bins: int = 16,
        waves: int = 0,
        frequency: float = 0.3,
        neighbours: int = 0,
        dropout: float = 0.1,
        flip: bool = True,
        learning_rate: float = 0.02,
        embedding_rate: float = 0.3,
        random_state: int | None = None,
    ) -> None:
        self.rounds, self.pace, self.members, self.width, self.depth = rounds, pace, members, width, depth
        self.bins, self.dropout, self.flip, self.random_state = bins, dropout, flip, random_state
        self.waves, self.frequency, self.neighbours = waves, frequency, neighbours
        self.learning_rate, self.embedding_rate = learning_rate, embedding_rate

    def fit(self, X: Any, y: Any, sample_weight: Array | None = None) -> Self:
        for _ in self.fit_rounds(X, y, sample_weight):
            pass
        return self

    def fit_rounds(self, X: Any, y: Any, sample_weight: Array | None = None) -> Iterator[None]:
        """Fit, and yield after each round, when the estimator predicts as one of that many rounds does."""
        self._check_params()
        X, y = validate_data(self, X, y, dtype=float)
        trust = np.ones(len(y)) if sample_weight is None else check_array(sample_weight, dtype=float, ensure_2d=False)
        if trust.shape != y.shape or not trust.any():
            raise ValueError("each row needs one weight, and they cannot all be zero")
        trust = trust / trust.mean()
        wanted, start = self._learn_target(y, trust)
        random = np.random.default_rng(self.random_state)
        self.encoding_ = Encoding.fit(X, self.bins)
        weights = self._initial_weights(X, start, random)
        optimiser = Optimiser(weights, self.learning_rate, self.embedding_rate)
        self.weights_: Weights = optimiser.average
        self.voters_: Neighbours | None = None

        each = min(VOTING_BATCH_ROWS, len(X)) if self.neighbours else BATCH_ROWS // self.members
        size, by_member = each * self.members, (self.members, each, -1)
        kept = np.float32(1 / (1 - self.dropout)) * (random.random((MASK_ROWS + size, self.width)) >= self.dropout)

        def batch_outputs(weights: Weights, rows: Array, masks: list[Array]) -> Array:
            outputs = forward(weights, *self.encoding_.apply(X[rows], np.float32), split=True, masks=masks)
            if not self.neighbours:
                return outputs
            return self._unlink(Neighbours.of_batch(outputs, rows.reshape(-1, each), wanted, trust).vote(outputs))

        batches = _batches(len(X), size, random)
        for _ in range(self.rounds):
            for _ in range(math.ceil(self.pace * math.sqrt(len(X)))):
                rows, firsts = next(batches), random.integers(MASK_ROWS, size=self.depth if self.dropout else 0)
                masks = [kept[first : first + size].reshape(by_member) for first in firsts]
                backward, outputs = make_vjp(batch_outputs)(weights, rows, masks)
                # The slope of the log loss, and of the squared error, with respect to the outputs.
                errors = (self._link(outputs).reshape(size, -1) - wanted[rows]) * trust[rows, None] / size
                optimiser.step(backward(errors.reshape(by_member).astype(np.float32)))
            if self.neighbours:
                some = thinned(len(X), VOTING_ROWS)
                points = np.concatenate(list(self._last_layer(X[some])), axis=1)
                self.voters_ = Neighbours(points, wanted[None, some].astype(float), logarithms(trust[some]))
            yield

    def outputs(self, X: Array) -> Array:
        """Return the members' mean."""
        blocks = self._last_layer(X)
        if self.voters_:
            blocks = map(self._unlink, map(self.voters_.vote, blocks))
        return self._finish(np.concatenate([self._link(block).mean(axis=0) for block in blocks]))

    def _last_layer(self, X: Array) -> Iterator[Array]:
        """Yield a block of rows at a time. Double precision gives a row the same numbers in any batch and machine."""
        weights = {name: each.astype(float, copy=False) for name, each in self.weights_.items()}
        for first in range(0, len(X), PREDICTED_ROWS):
            yield forward(weights, *self.encoding_.apply(X[first : first + PREDICTED_ROWS], float), split=False)

    def _initial_weights(self, X: Array, start: Array, random: np.random.Generator) -> Weights:
        shape = {name: getattr(self, name) for name in ("members", "width", "depth", "flip", "waves", "frequency")}
        start = np.zeros(self.neighbours) if self.neighbours else start
        return initial_weights(*self.encoding_.apply(X[:1], np.float32), start, **shape, random=random)

    def _check_params(self) -> None:
        for name, most in WHOLE.items():
            check_scalar(getattr(self, name), name, int, min_val=1, max_val=most)
        for name in ("waves", "neighbours"):
            check_scalar(getattr(self, name), name, int, min_val=0, max_val=256)
        for name, most in (("pace", 100), ("frequency", 100), ("learning_rate", 1), ("embedding_rate", 100)):
            check_scalar(getattr(self, name), name, (int, float), min_val=0, max_val=most, include_boundaries="right")
        check_scalar(self.dropout, "dropout", (int, float), min_val=0, max_val=0.9)

    def _learn_target(self, y: Array, trust: Array) -> tuple[Array, Array]:
        """Return what the linked outputs should be, and the best constant outputs."""
        raise NotImplementedError

    def _link(self, outputs: Array) -> Array:
        raise NotImplementedError

    def _unlink(self, means: Array) -> Array:
        """Return the outputs that `_link` would turn into these means."""
        raise NotImplementedError

    def _finish(self, mean: Array) -> Array:
        raise NotImplementedError


class NetworkRegressor(RegressorMixin, Network):
    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.outputs(validate_data(self, X, reset=False, dtype=float))

    def _learn_target(self, y: Array, trust: Array) -> tuple[Array, Array]:
        self.mean_, self.spread_ = float(np.average(y, weights=trust)), float(y.std())
        return (y[:, None] - self.mean_) / (self.spread_ or 1), np.zeros(1)

    def _link(self, outputs: Array) -> Array:
        return outputs

    def _unlink(self, means: Array) -> Array:
        return means

    def _finish(self, mean: Array) -> Array:
        return mean[:, 0] * self.spread_ + self.mean_


class NetworkClassifier(ClassifierMixin, Network):
    """Two classes have one output."""

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.outputs(validate_data(self, X, reset=False, dtype=float))

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _learn_target(self, y: Array, trust: Array) -> tuple[Array, Array]:
        check_classification_targets(y)
        self.classes_: Array = np.unique(y)
        if len(self.classes_) < 2:
            raise ValueError("the rows have only one class")
        wanted = y[:, None] == self.classes_
        logs = np.log(trust @ wanted + 1e-6)
        return (wanted[:, 1:], np.diff(logs)) if len(logs) == 2 else (wanted, logs - logs.mean())

    def _link(self, outputs: Array) -> Array:
        return expit(outputs) if len(self.classes_) == 2 else softmax(outputs, axis=-1)

    def _unlink(self, means: Array) -> Array:
        logs = traced.log(means + LEAST_VOTE)
        return logs - traced.log(1 + LEAST_VOTE - means) if len(self.classes_) == 2 else logs

    def _finish(self, mean: Array) -> Array:
        return np.column_stack([1 - mean, mean]) if len(self.classes_) == 2 else mean


def _batches(rows: int, size: int, random: np.random.Generator) -> Iterator[Array]:
    """Yield batches without end, from one shuffle of the rows after another."""
    waiting = np.empty(0, int)
    while True:
        while len(waiting) < size:
            waiting = np.r_[waiting, random.permutation(rows)]
        yield waiting[:size]
        waiting = waiting[size:]
