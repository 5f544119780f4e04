"""Several perceptrons that share their hidden weights, as in TabM (Gorishniy, Kotelnikov and Babenko, 2025).

Each member has its own scale for every input, its own biases and its own output layer.
"""

import math
from collections.abc import Sequence

import autograd.numpy as traced
import numpy as np
from autograd.extend import defvjp, primitive

from stagewise.core.prediction import Array

Weights = dict[str, Array]  # saved models store these names

EMBEDDING = 4  # values that stand for each number
RAMP = 1 / 3  # the slope of the activation's gate


def initial_weights(
    numbers: Array,
    flags: Array,
    start: Array,
    *,
    members: int,
    width: int,
    depth: int,
    flip: bool,
    waves: int,
    frequency: float,
    random: np.random.Generator,
) -> Weights:
    """Return weights for inputs shaped like these, whose outputs are near `start`."""
    count, ramps, _ = numbers.shape
    inputs, normal = count * EMBEDDING + flags.shape[1], random.standard_normal
    embedding = np.zeros((count, EMBEDDING, ramps))  # so that each number starts as a straight line
    embedding[..., 0] = normal((count, EMBEDDING)) / math.sqrt(EMBEDDING)
    noise = normal((members, 1, inputs))
    weights = {"embedding": embedding, "gate": np.ones(inputs), "scale": np.sign(noise) if flip else 1 + noise / 2}
    for layer in range(depth):
        size, variance = (width, width) if layer else (inputs, max(1, count + flags.shape[1] / 2))
        weights[f"hidden {layer}"] = normal((size, width)) / math.sqrt(variance)
        weights[f"bias {layer}"] = 0.3 * normal((members, 1, width))
    weights["output"] = 0.3 * normal((members, width, len(start))) / math.sqrt(width)
    weights["output bias"] = np.tile(start, (members, 1, 1))
    if waves:  # as in RealMLP (Holzmüller, Grinsztajn and Steinwart, 2024)
        weights["frequency"] = 2 * math.pi * frequency * normal((count, waves, 1))
        weights["phase"] = 2 * math.pi * random.random((count, waves, 1))
        weights["embedding"] = np.dstack([embedding, 0.5 * normal((count, EMBEDDING, waves)) / math.sqrt(waves)])
    return {name: each.astype(np.float32) for name, each in weights.items()}


def forward(weights: Weights, numbers: Array, flags: Array, *, split: bool, masks: Sequence[Array] = ()) -> Array:
    """Return each member's outputs: for every row or, with `split`, for its own equal share of the rows."""
    members, rows = len(weights["scale"]), len(flags)
    if "frequency" in weights:
        waves = traced.cos(numbers[:, :1] * weights["frequency"] + weights["phase"])
        numbers = traced.concatenate([numbers, waves], axis=1)
    embedded = traced.reshape(traced.matmul(weights["embedding"], numbers), (len(numbers) * EMBEDDING, rows))
    x = traced.concatenate([traced.transpose(embedded), flags], axis=1)
    shares = members if split else 1
    x = traced.reshape(x, (shares, rows // shares, x.shape[1])) * (weights["scale"] * weights["gate"])
    each = x.shape[1]
    for layer in range(sum(name.startswith("hidden") for name in weights)):
        x = traced.matmul(traced.reshape(x, (members * each, x.shape[2])), weights[f"hidden {layer}"])
        x = _swish(traced.reshape(x, (members, each, x.shape[1])) + weights[f"bias {layer}"])
        if masks:
            x = x * masks[layer]
    return traced.matmul(x, weights["output"]) + weights["output bias"]


def _gate(x: Array) -> Array:
    """A straight ramp in place of the logistic function, which would take longer than the layer's product."""
    gate = x * RAMP
    gate += 0.5
    return np.clip(gate, 0, 1, out=gate)


@primitive  # type: ignore[untyped-decorator]
def _swish(x: Array) -> Array:
    return x * _gate(x)


def _swish_slope(x: Array) -> Array:
    return _gate(x) + RAMP * x * (np.abs(x) < 0.5 / RAMP)


defvjp(_swish, lambda value, x: lambda gradient: gradient * _swish_slope(x))
