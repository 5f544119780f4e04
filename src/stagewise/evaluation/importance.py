"""Permutation importance: how far a model's prediction moves when a column is shuffled.

The model itself is asked about every column. Those of a wide table are first shuffled in groups, and the groups that
move it most are split until single columns are left.
"""

from collections.abc import Sequence

import numpy as np

from stagewise.core.prediction import Array
from stagewise.evaluation.black_box import BlackBox

MOST_SINGLY = 250  # columns; more are first tried in groups
SPLIT = 4  # a leading group is split into this many
SPARE = 1.25  # more groups go on to the next round than columns are wanted, as a round's few rows are noisy
ROUND_ROWS, ROUND_VALUES = 2_000, 4_000_000  # predicted in one round
LEAST_ROWS, MOST_ROWS = 8, 300  # on which one group is shuffled


def importance(box: BlackBox, X: Array, most: int) -> dict[str, float]:
    """Return the `most` columns that move the prediction furthest, with how far on average, the largest first."""
    kept = round(most * SPARE)
    groups = [[name] for name in box.columns]
    if len(groups) > MOST_SINGLY:
        groups = _split(list(box.columns), kept * SPLIT)
    while len(groups) > 2 * kept or any(len(group) > 1 for group in groups):
        moves = movements(box, X, [[index for name in group for index in box.columns[name]] for group in groups])
        leading = np.argsort(-moves, kind="stable")[:kept]
        groups = [part for index in leading for part in _split(groups[index], SPLIT)]
    moves = movements(box, X, [box.columns[name] for (name,) in groups])
    return {groups[index][0]: float(moves[index]) for index in np.argsort(-moves, kind="stable")[:most]}


def _split(names: list[str], parts: int) -> list[list[str]]:
    return [names[start::parts] for start in range(min(parts, len(names)))]


def movements(box: BlackBox, X: Array, groups: Sequence[list[int]]) -> Array:
    """Return, per group of features, the mean distance that shuffling it moves the prediction.

    For classes, that is the probability that changes class.
    """
    affordable = min(ROUND_ROWS, ROUND_VALUES // X.shape[1]) // len(groups)
    random = np.random.default_rng(0)
    rows = np.resize(random.permutation(len(X)), min(max(affordable, LEAST_ROWS), MOST_ROWS))
    intact, (donated, chances) = X[rows], _other_values(box, X, rows, random)

    def shuffled(features: list[int]) -> Array:
        block = intact.copy()
        block[:, features] = donated[:, features]
        return block

    outputs = box.outputs_of_each(map(shuffled, [[], *groups]))
    distances = np.abs(outputs[1:] - outputs[0]).sum(axis=2) / (2 if box.schema.target.classes else 1)
    return np.array([np.mean(each * chances[:, group].max(axis=1)) for each, group in zip(distances, groups)])


def _other_values(box: BlackBox, X: Array, rows: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """Return, for these rows, values from rows that differ, and the chance that a shuffle would bring such a row.

    A plain shuffle of a few rows might never change a column whose other values are rare. Each column has donors of
    its own, or two that the model sets against each other would cancel in a group.
    """
    filled, numbers = np.nan_to_num(X, nan=np.inf), box.column_numbers
    starts = np.flatnonzero(np.diff(numbers, prepend=-1))  # a column's features lie together
    donors, chances = [], []
    for row in rows:
        differing = np.logical_or.reduceat(filled != filled[row], starts, axis=1).cumsum(axis=0, dtype=np.int32)
        donors.append((differing > random.random(len(starts)) * differing[-1]).argmax(axis=0))
        chances.append(differing[-1] / len(X))
    return np.take_along_axis(X, np.array(donors)[:, numbers], axis=0), np.array(chances)[:, numbers]
