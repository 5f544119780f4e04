"""Predicting from the rows that a network places nearby, as in ModernNCA (Ye and others, 2024)."""

from dataclasses import dataclass

import autograd.numpy as traced
import numpy as np
from autograd.tracer import getval

from stagewise.core.prediction import Array

SOFTENING = 0.01  # added to a squared distance, whose root has no slope at 0
FAINTEST = -30  # the logarithm of the least share in a vote; smaller numbers are slow to compute with
BARRED = -1e4


@dataclass(frozen=True)
class Neighbours:
    """Rows that vote. Saved models store these fields."""

    points: Array  # by member, row and dimension
    targets: Array  # by member, row and output
    log_weights: Array  # that broadcast to member, asking row and voting row

    @classmethod
    def of_batch(cls, points: Array, rows: Array, targets: Array, weights: Array) -> Neighbours:
        """Let each member's `rows` vote on each other, and none on itself."""
        barred = BARRED * (rows[:, :, None] == rows[:, None, :]).astype(np.float32)
        return cls(points, targets[rows].astype(np.float32), barred + logarithms(weights[rows])[:, None, :])

    def vote(self, points: Array) -> Array:
        """Return the mean target near each point, where a row's say falls by e with each unit of distance."""
        own, theirs = (traced.sum(each * each, axis=2) for each in (points, self.points))
        products = traced.matmul(-2 * points, traced.swapaxes(self.points, 1, 2))
        logs = self.log_weights - traced.sqrt(traced.abs(products + own[:, :, None] + theirs[:, None, :]) + SOFTENING)
        shares = traced.exp(traced.maximum(logs - getval(logs).max(axis=2, keepdims=True), FAINTEST))
        return traced.matmul(shares, self.targets) / traced.sum(shares, axis=2, keepdims=True)


def logarithms(weights: Array) -> Array:
    return np.log(np.maximum(weights, 1e-30), dtype=np.float32)
