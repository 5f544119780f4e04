"""Each column's contribution to a prediction: Shapley values, estimated from sampled orders of the columns.

A walk starts at a background row and takes the explained row's values one column at a time. Each column is credited
with the change that its step makes, so the credits add up to the whole difference. Every order is also walked in
reverse, which shares what two columns do together exactly. All rows take the same walks, so what a row is told does
not depend on the other rows.
"""

from dataclasses import dataclass

import numpy as np

from stagewise.core.prediction import Array
from stagewise.evaluation.black_box import BlackBox
from stagewise.evaluation.importance import importance

ROW_STEPS = 1_000  # about how many predictions one row takes
LEAST_BACKGROUND, MOST_BACKGROUND = 8, 32
# A walk's cost is its steps times the columns, so in a wide table only the leading columns get a step each.
WALK_VALUES, LEAST_STEPS = 62_500, 30


@dataclass(frozen=True)
class Walks:
    background: Array
    steps: Array  # for each original column, the step that it belongs to

    @classmethod
    def plan(cls, box: BlackBox, sorted_sample: Array) -> Walks:
        """Plan the walks from a sample of the training table, of which each column is sorted."""
        names = list(box.columns)
        steps = np.arange(len(names))
        if (most := max(LEAST_STEPS, WALK_VALUES // len(names))) < len(names):
            leading = importance(box, _made_up(sorted_sample, len(sorted_sample)), most)
            numbers = {name: number for number, name in enumerate(leading)}
            steps = np.array([numbers.get(name, len(leading)) for name in names])
        count = min(max(ROW_STEPS // (2 * (int(steps.max()) + 1)), LEAST_BACKGROUND), MOST_BACKGROUND)
        return cls(_made_up(sorted_sample, count), steps)

    @property
    def pooled(self) -> int:
        """How many columns share the last step, and its credit evenly; 0 if each has its own."""
        count = int(np.bincount(self.steps)[-1])
        return count if count > 1 else 0

    def contributions(self, box: BlackBox, X: Array, explained: Array) -> tuple[Array, Array]:
        """Return each row's baseline, and its contributions by column, to the output that `explained` numbers."""
        sizes, starts = np.bincount(self.steps), box.outputs(self.background)
        ends = box.outputs(X)[np.arange(len(X)), explained]
        credits, random = np.zeros((len(X), len(sizes))), np.random.default_rng(0)
        for origin, start in zip(self.background, starts):
            order = random.permutation(len(sizes))
            for turns in (order, len(sizes) - 1 - order):  # when each step is taken
                turn_of_feature = turns[self.steps[box.column_numbers]]
                path = _walk(box, X, explained, origin, turn_of_feature, start[explained], ends)
                credits += np.diff(path, axis=1)[:, turns]
        credits /= 2 * len(self.background) * sizes
        return starts.mean(axis=0)[explained], credits[:, self.steps]


def _made_up(sorted_sample: Array, count: int) -> Array:
    """Return rows that hold evenly spaced quantiles of each column, paired at random."""
    quantiles = sorted_sample[((np.arange(count) + 0.5) * len(sorted_sample) / count).astype(int)]
    return np.random.default_rng(0).permuted(quantiles, axis=0)


def _walk(box: BlackBox, X: Array, explained: Array, origin: Array, turns: Array, starts: Array, ends: Array) -> Array:
    """Return each row's output before the walk and after each turn. A turn that changes no value is not predicted."""
    changes = np.zeros((len(X), turns.max() + 2), bool)
    rows, features = np.nonzero((origin != X) & ~(np.isnan(X) & np.isnan(origin)))
    changes[rows, turns[features] + 1] = True
    latest = np.maximum.accumulate(changes * np.arange(changes.shape[1]), axis=1)
    path = np.zeros(changes.shape)
    path[:, 0] = starts
    arrived = np.arange(len(X)), latest[:, -1]
    path[arrived], changes[arrived] = ends, False
    rows, taken = np.nonzero(changes)
    for start in range(0, len(rows), box.batch_rows):
        some, after = rows[start : start + box.batch_rows], taken[start : start + box.batch_rows]
        outputs = box.outputs(np.where(turns < after[:, None], X[some], origin))
        path[some, after] = outputs[np.arange(len(some)), explained[some]]
    return np.take_along_axis(path, latest, axis=1)
