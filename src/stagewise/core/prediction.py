"""What a model says about some rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

REJECTED = -1  # the class of a row on which a majority vote does not answer


@dataclass(frozen=True)
class Prediction:
    value: Array  # class numbers, or the predicted numbers
    proba: Array | None = None  # a column per class
    margin: Array | None = None  # one-dimensional for two classes

    @classmethod
    def from_proba(cls, proba: Array) -> Prediction:
        if proba.shape[1] == 2:  # `argmax` is slow along so short an axis
            return cls((proba[:, 1] > proba[:, 0]).astype(np.intp), proba)
        return cls(proba.argmax(axis=1), proba)

    @classmethod
    def from_margin(cls, margin: Array, proba: Array | None = None) -> Prediction:
        return cls((margin > 0).astype(np.intp) if margin.ndim == 1 else margin.argmax(axis=1), proba, margin)

    def __len__(self) -> int:
        return len(self.value)

    def __getitem__(self, rows: Array | slice) -> Prediction:
        return _merge([self], lambda arrays: arrays[0][rows])

    def probabilities(self) -> Array:
        assert self.proba is not None, "margins are calibrated before probabilities are needed"
        return self.proba

    def ranking(self) -> Array:
        """Return what orders rows towards the second of two classes: margins first, as in scikit-learn."""
        return self.probabilities()[:, 1] if self.margin is None else self.margin


def _merge(parts: Sequence[Prediction], how: Callable[[list[Array]], Array]) -> Prediction:
    return Prediction(
        how([part.value for part in parts]),
        how(proba) if (proba := [part.proba for part in parts if part.proba is not None]) else None,
        how(margin) if (margin := [part.margin for part in parts if part.margin is not None]) else None,
    )


def concatenate(parts: Sequence[Prediction]) -> Prediction:
    return _merge(parts, np.concatenate)


def average(parts: Sequence[Prediction]) -> Prediction:
    """Return the mean prediction of several fits of one model."""
    if len(parts) == 1:
        return parts[0]
    mean = _merge(parts, lambda arrays: np.mean(arrays, axis=0))
    if mean.proba is not None:
        return Prediction.from_proba(mean.proba)
    return mean if mean.margin is None else Prediction.from_margin(mean.margin)


def thinned(rows: int, most: int) -> slice:
    """Return a slice of at most `most` evenly spaced rows."""
    return slice(None, None, -(-rows // most))


def perfect_prediction(y: Array, classes: int) -> Prediction:
    return Prediction(y, np.eye(classes)[y] if classes else None)
