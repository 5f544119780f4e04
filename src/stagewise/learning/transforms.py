"""Fitted imputers, scalers and encoders, as plain arrays.

scikit-learn fits them. They are applied from these arrays, which every version can read, and without the checks that
take most of a single row's time. Each is known by a tag, which saved models store.
"""

import math
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any

import numpy as np
from scipy.interpolate import BSpline
from scipy.special import ndtri

from stagewise.core.prediction import Array

Transform = dict[str, Any]  # its `tag` and its arguments
Branch = dict[str, Any]  # some `columns`, and the `transforms` that they pass through

EDGE = 1e-7  # of a rank, which keeps its normal score finite
OPERATIONS = (np.divide, np.subtract, np.multiply, np.add)  # saved models store their numbers
HUGE = 1e30  # in place of infinity
GAP = -0.5  # in a cross, where no level or count has that value


def branches_of(transformer: Any) -> list[Branch]:
    """Return what a fitted ColumnTransformer does."""
    return [
        {"columns": list(columns), "transforms": [_transform_of(step) for _, step in getattr(fitted, "steps", ())]}
        for name, fitted, columns in transformer.transformers_
        if name != "remainder"
    ]


def _transform_of(step: Any) -> Transform:
    # By the class's name, since a model of format 1 is read without its classes.
    match type(step).__name__:
        case "SimpleImputer":
            return {"tag": "fill", "values": np.asarray(step.statistics_, float)}
        case "MinMaxScaler":
            return {"tag": "stretch", "factors": step.scale_, "shifts": step.min_}
        case "StandardScaler":
            return {"tag": "standardise", "centres": step.mean_, "scales": step.scale_}
        case "RobustScaler":
            return {"tag": "standardise", "centres": step.center_, "scales": step.scale_}
        case "QuantileTransformer":
            normal = step.output_distribution == "normal"
            return {"tag": "rank", "quantiles": step.quantiles_, "shares": step.references_, "normal": normal}
        case "SplineTransformer":
            return {"tag": "splines", "knots": np.array([each.t for each in step.bsplines_]), "degree": step.degree}
        case "MissingIndicator":
            return {"tag": "flag_gaps", "columns": step.features_}
        case "OneHotEncoder":
            return {"tag": "one_hot", "levels": step.categories_}
        case "OrdinalEncoder":
            return {"tag": "look_up", "levels": step.categories_, "codes": None, "unknown": [step.unknown_value]}
        case "TargetEncoder":
            unknown = np.atleast_1d(step.target_mean_)
            return {"tag": "look_up", "levels": step.categories_, "codes": step.encodings_, "unknown": unknown}
        case "Arithmetic":
            return {"tag": "arithmetic", "pairs": step.pairs}
        case "Crosses":
            return {"tag": "crosses", "pairs": step.pairs}
        case "Pairs":
            return {"tag": "pairs", "columns": step.columns_, "scales": step.spreads_}
    raise ValueError(f"no plain form of {type(step).__name__}")


def apply(branches: list[Branch], X: Array) -> Iterator[Array]:
    """Yield each branch's columns."""
    for branch in branches:
        columns = X[:, branch["columns"]]
        for transform in branch["transforms"]:
            columns = _APPLY[transform["tag"]](
                columns, **{key: each for key, each in transform.items() if key != "tag"}
            )
        yield columns


def _fill(X: Array, values: Array) -> Array:
    return np.where(np.isnan(X), values, X)


def _rank(X: Array, quantiles: Array, shares: Array, normal: bool) -> Array:
    ranks, falling = np.empty_like(X), -shares[::-1]
    for index, (column, edges) in enumerate(zip(X.T, quantiles.T)):
        # From both ends, so that a value that many rows share gets the middle of their ranks.
        ranks[:, index] = 0.5 * (np.interp(column, edges, shares) - np.interp(-column, -edges[::-1], falling))
    ranks[quantiles[-1] < X + EDGE if normal else quantiles[-1] == X] = 1
    ranks[quantiles[0] > X - EDGE if normal else quantiles[0] == X] = 0
    ranks[np.isnan(X)] = np.nan
    least = EDGE - np.spacing(1)
    return np.clip(ndtri(ranks), ndtri(least), ndtri(1 - least)) if normal else ranks


def _splines(X: Array, knots: Array, degree: int) -> Array:
    identity = np.eye(knots.shape[1] - degree - 1)
    inside = np.clip(X, knots[:, degree], knots[:, -degree - 1])
    values = np.empty((*X.shape, len(identity)))
    distinct, numbers = np.unique(knots, axis=0, return_inverse=True)  # columns of ranks have the same knots
    for number, each in enumerate(distinct):
        columns = numbers.ravel() == number
        values[:, columns] = BSpline.construct_fast(each, identity, degree, False)(inside[:, columns])
    return values.reshape(len(X), -1)


def _find(column: Array, levels: Array) -> tuple[Array, Array]:
    """Return each value's index among the sorted levels, and whether it is one of them."""
    indices = np.minimum(levels.searchsorted(column), len(levels) - 1)
    found = levels[indices]
    return indices, (found == column) | ((found != found) & (column != column))


def _look_up(X: Array, levels: list[Array], codes: list[Array] | None, unknown: Array) -> Array:
    """Give each level its index, or else its codes: one for each value of `unknown`."""
    width = len(unknown)
    encoded = np.empty((len(X), X.shape[1] * width))
    for column, (values, known) in enumerate(zip(X.T, levels)):
        indices, is_known = _find(values, known)
        for output, other in enumerate(unknown, column * width):
            encoded[:, output] = np.where(is_known, indices if codes is None else codes[output][indices], other)
    return encoded


def pairs(X: Array, columns: Array, scales: Array) -> Array:
    scaled = (X[:, columns] / scales).T
    return np.column_stack(
        [each for a, b in combinations(scaled, 2) for each in (a + b, b - a, b / (np.abs(a) + 0.01))]
    )


def arithmetic(X: Array, pairs: Array) -> Array:
    """Return a column for each row of `pairs`, which holds an operation's number and two columns."""
    combined = np.empty((len(pairs), len(X)))
    with np.errstate(all="ignore"):
        for row, (way, a, b) in zip(combined, pairs):
            OPERATIONS[way](X[:, a], X[:, b], out=row)
    return np.clip(combined, -HUGE, HUGE, out=combined).T


def crosses(X: Array, pairs: Array) -> Array:
    """Return a value for each combination of two columns' values. Whole numbers never share one."""
    known = np.where(np.isnan(X), GAP, X)
    return known[:, pairs[:, 0]] * math.pi + known[:, pairs[:, 1]]


_APPLY: dict[str, Callable[..., Array]] = {
    "fill": _fill,
    "stretch": lambda X, factors, shifts: X * factors + shifts,
    "standardise": lambda X, centres, scales: (X - centres) / scales,
    "rank": _rank,
    "splines": _splines,
    "flag_gaps": lambda X, columns: np.isnan(X[:, columns]),
    "one_hot": lambda X, levels: np.hstack([column[:, None] == known for column, known in zip(X.T, levels)]),
    "look_up": _look_up,
    "pairs": pairs,
    "arithmetic": arithmetic,
    "crosses": crosses,
}
