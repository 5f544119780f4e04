"""The Matérn 3/2 kernel, and the scale of each column that makes the data most likely under it."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.linalg import inv

from stagewise.core.prediction import Array

BLOCK_ROWS = 64  # a block of the kernel matrix stays in the processor's cache
BATCH_ROWS = 300
RATE = 0.15
LEAST_NOISE = 1e-3  # as a share of the signal; it keeps identical rows solvable


def kernel_blocks(points: Array, known: Array) -> Iterator[Array]:
    """Yield the kernel matrix, some of its rows at a time."""
    left, right = _factors(points, known)
    for start in range(0, len(points), BLOCK_ROWS):
        distances = _root(left[start : start + BLOCK_ROWS] @ right)
        yield np.exp(-distances) * (1 + distances)


def learn_scales(
    X: Array, wanted: Array, *, steps: int, shrinkage: float, random: np.random.Generator
) -> tuple[Array, float]:
    """Return each column's scale and the noise's share of the signal, by Adam on random batches of rows."""
    wanted, size = wanted.astype(np.float32), min(len(X), BATCH_ROWS)
    logs = np.r_[np.full(X.shape[1], -0.5 * math.log(2 * X.var(axis=0).sum() or 1)), math.log(0.3), 0]
    momentum, energy = np.zeros_like(logs), np.zeros_like(logs)
    for step in range(1, steps + 1):
        rows = random.choice(len(X), size, replace=False)
        slope = likelihood_slope(X[rows], wanted[rows], logs)
        slope[:-2] -= shrinkage * size / len(X) * (logs[:-2] - logs[:-2].mean())
        momentum, energy = 0.7 * momentum + 0.3 * slope, 0.95 * energy + 0.05 * slope**2
        rate = RATE * min(1, 2.5 * (1 - (step - 1) / steps))
        logs += rate * momentum / (1 - 0.7**step) / (np.sqrt(energy / (1 - 0.95**step)) + 1e-8)
    return np.exp(logs[:-2]), math.exp(logs[-2] - logs[-1]) + LEAST_NOISE


def likelihood_slope(X: Array, wanted: Array, logs: Array) -> Array:
    """Return the gradient of the log marginal likelihood in `logs`: of the scales, the noise and the signal."""
    points, (noise, signal) = X * np.exp(logs[:-2]), np.exp(logs[-2:]).tolist()
    # Distances need double precision, as they are small differences of large squares. The rest has that of `wanted`.
    distances = _root(np.matmul(*_factors(points, points)).astype(wanted.dtype))
    identity = np.eye(len(X), dtype=wanted.dtype)
    decay = np.exp(-distances)
    kernel = decay * (1 + distances) + LEAST_NOISE * identity
    inverse = inv(signal * kernel + noise * identity, assume_a="pos", check_finite=False)
    weights = inverse @ wanted
    excess = weights @ weights.T / wanted.shape[1] - inverse
    pulls = (excess * decay).astype(float)
    of_scales = signal * (((pulls @ points) * points).sum(axis=0) - pulls.sum(axis=1) @ points**2)
    return np.r_[of_scales, noise * np.trace(excess) / 2, signal * (excess * kernel).sum() / 2]


def _factors(points: Array, known: Array) -> tuple[Array, Array]:
    """Return two matrices whose product is the squared distances."""
    ours, theirs = ((each**2).sum(axis=1) for each in (points, known))
    return np.column_stack([points, ours, np.ones_like(ours)]), np.vstack([-2 * known.T, np.ones_like(theirs), theirs])


def _root(squares: Array) -> Array:
    return np.sqrt(np.abs(squares, out=squares), out=squares)  # rounding can take a zero below zero
