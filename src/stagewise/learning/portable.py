"""scikit-learn's linear models and forests as plain arrays, which predict the same under any version of it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from stagewise.core.prediction import Array, Prediction

State = dict[str, Any]  # a fitted estimator as a saved model holds it: its `form`, and what that form needs

LINEAR = ("LogisticRegression", "Ridge", "RidgeClassifier", "Perceptron", "LinearSVC", "LinearSVR")
TREES = tuple(
    kind + task for kind in ("DecisionTree", "RandomForest", "ExtraTrees") for task in ("Classifier", "Regressor")
)
PATHS = 2**15  # rows times trees that are walked at once, which keeps them in the processor's cache


@dataclass(frozen=True)
class Foreign:
    """An estimator with no plain form, which is saved as its library's objects."""

    estimator: Any


@dataclass(frozen=True)
class Linear:
    slopes: Array
    intercepts: Array
    classes_: Array | None
    logistic: bool

    def prediction(self, X: Array) -> Prediction:
        outputs = X @ self.slopes.T + self.intercepts
        margin = outputs[:, 0] if outputs.shape[1] == 1 else outputs
        if self.classes_ is None:
            return Prediction(margin)
        proba = None
        if self.logistic:
            proba = softmax(margin, axis=1) if margin.ndim == 2 else np.column_stack([1 - expit(margin), expit(margin)])
        return Prediction(self.classes_[Prediction.from_margin(margin).value], proba, margin)


@dataclass(frozen=True)
class Forest:
    """All the trees' splits in one list. A child below zero is a leaf: its complement indexes `values`."""

    roots: Array
    columns: Array
    thresholds: Array
    children: Array  # left and right
    gaps_go_right: Array
    values: Array
    classes_: Array | None

    @classmethod
    def of(cls, trees: list[Any], classes: Array | None) -> Forest:
        states = [tree.tree_.__getstate__() for tree in trees]
        nodes = np.concatenate([state["nodes"] for state in states])
        sizes = [len(state["nodes"]) for state in states]
        starts = np.cumsum([0, *sizes[:-1]])
        is_leaf = nodes["left_child"] < 0
        values, leaves = _shared_values(np.concatenate([state["values"][:, 0] for state in states])[is_leaf])
        numbers = ((~is_leaf).cumsum() - 1).astype(np.int32)
        numbers[is_leaf] = ~leaves
        splits, offsets = nodes[~is_leaf], np.repeat(starts, sizes)[~is_leaf]
        return cls(
            roots=numbers[starts],
            columns=splits["feature"].astype(np.int32),
            thresholds=splits["threshold"],
            children=numbers[np.column_stack([splits["left_child"] + offsets, splits["right_child"] + offsets])],
            gaps_go_right=splits["missing_go_to_left"] == 0,
            values=values,
            classes_=classes,
        )

    def prediction(self, X: Array) -> Prediction:
        X = np.ascontiguousarray(X, np.float32)  # as scikit-learn's trees see it
        step = max(1, PATHS // len(X))
        total = np.zeros((len(X), self.values.shape[1]))
        for first in range(0, len(self.roots), step):
            outputs = self.values[self._leaves(X, self.roots[first : first + step])]
            outputs[0] += total
            total = outputs.cumsum(axis=0)[-1]  # tree by tree, so that a row's sum is the same in any batch
        mean = total / len(self.roots)
        return Prediction(mean[:, 0]) if self.classes_ is None else Prediction(self.classes_[mean.argmax(axis=1)], mean)

    def _leaves(self, X: Array, roots: Array) -> Array:
        """Return the leaf of each of these trees for each row."""
        cells, children, has_gaps = X.ravel(), self.children.ravel(), np.isnan(X).any()
        ends = np.repeat(roots, len(X))
        paths = np.flatnonzero(ends >= 0)
        nodes, rows = ends[paths], paths % len(X) * X.shape[1]
        while len(paths):
            values = cells.take(rows + self.columns.take(nodes))
            right = values > self.thresholds.take(nodes)
            if has_gaps:
                right |= np.isnan(values) & self.gaps_go_right.take(nodes)
            nodes = children.take(2 * nodes + right)
            if nodes.min() < 0:
                ends[paths] = nodes
                going = np.flatnonzero(nodes >= 0)
                paths, nodes, rows = paths.take(going), nodes.take(going), rows.take(going)
        return ~ends.reshape(len(roots), len(X))


def _shared_values(values: Array) -> tuple[Array, Array]:
    """Return the leaves' values with one row for all the leaves of one class alone, and each leaf's row."""
    classes = values.shape[1]
    pure = (values.max(axis=1) == 1) & (np.count_nonzero(values, axis=1) == 1)
    rows = np.where(pure, values.argmax(axis=1), classes + (~pure).cumsum() - 1)
    return np.vstack([np.eye(classes), values[~pure]]), rows


def dump(estimator: Any) -> State:
    kind = type(estimator)
    name, classes = (
        kind.__name__ if kind.__module__.startswith("sklearn.") else "",
        getattr(estimator, "classes_", None),
    )
    if name in LINEAR:
        if binarizer := getattr(estimator, "_label_binarizer", None):
            classes = binarizer.classes_
        linear = Linear(np.atleast_2d(estimator.coef_), np.atleast_1d(estimator.intercept_), classes, name == LINEAR[0])
        return {"form": "linear"} | vars(linear)
    if name in TREES:
        return {"form": "forest"} | vars(Forest.of(getattr(estimator, "estimators_", [estimator]), classes))
    return {"form": "foreign", "estimator": Foreign(estimator)}


def load(state: State) -> Any:
    fields = {key: value for key, value in state.items() if key != "form"}
    return (
        fields["estimator"].estimator
        if state["form"] == "foreign"
        else {"linear": Linear, "forest": Forest}[state["form"]](**fields)
    )
