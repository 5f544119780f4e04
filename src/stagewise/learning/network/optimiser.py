"""Muon for the hidden weights and Adam for the rest, with a running average of where they have been.

The rate is constant, and the average does the work of a decay. So the first rounds of a long run are a short run.
"""

import math

import numpy as np

from stagewise.core.prediction import Array
from stagewise.learning.network.layers import Weights

MOMENTUM, SQUARES_MOMENTUM = 0.9, 0.97
WARM_STEPS = 10
DECAY = 0.05
GATE_RATE = 3  # times the rate, so that useless inputs are soon turned down
AVERAGED_SHARE = 0.2  # roughly, of the steps so far
# The quintic of Muon (Jordan and others, 2024), which takes every singular value towards 1.
NEWTON_SCHULZ, NEWTON_SCHULZ_STEPS = (3.4445, -4.775, 2.0315), 4


class Optimiser:
    def __init__(self, weights: Weights, rate: float, embedding_rate: float) -> None:
        self.weights, self.average = weights, {name: each.copy() for name, each in weights.items()}
        self._rates = dict.fromkeys(weights, rate) | {"embedding": rate * embedding_rate, "gate": rate * GATE_RATE}
        self._means = {name: np.zeros_like(each) for name, each in weights.items()}
        self._squares = {name: np.zeros_like(each) for name, each in weights.items()}
        self._steps = 0

    def step(self, gradients: Weights) -> None:
        self._steps += 1
        for name, weights in self.weights.items():
            rate = self._rates[name] * min(1, self._steps / WARM_STEPS)
            if name.startswith("hidden") or name == "output":
                weights *= 1 - rate * DECAY
            weights -= rate * self._direction(name, gradients[name])
            self.average[name] += (weights - self.average[name]) / (1 + AVERAGED_SHARE * self._steps)

    def _direction(self, name: str, gradient: Array) -> Array:
        mean, squares = self._means[name], self._squares[name]
        mean += (1 - MOMENTUM) * (gradient - mean)
        if name.startswith("hidden"):  # scaled to the size of a typical step of Adam's
            return 0.2 * math.sqrt(max(mean.shape)) * _orthogonal(MOMENTUM * mean + (1 - MOMENTUM) * gradient)
        squares += (1 - SQUARES_MOMENTUM) * (gradient * gradient - squares)
        correction = math.sqrt(1 - SQUARES_MOMENTUM**self._steps) / (1 - MOMENTUM**self._steps)
        return correction * mean / (np.sqrt(squares) + 1e-8)


def _orthogonal(matrix: Array) -> Array:
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    a, b, c = NEWTON_SCHULZ
    matrix = matrix / (np.linalg.norm(matrix) + 1e-12)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        matrix = a * matrix + (b * gram + c * (gram @ gram.T)) @ matrix
    return matrix
