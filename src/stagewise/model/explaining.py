"""A model's contributions for a table of rows, as the columns that `stagewise explain` writes."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from stagewise.core.errors import StagewiseError, suggest
from stagewise.core.prediction import Array, Prediction
from stagewise.dataset.matrix import Rows, to_matrix
from stagewise.dataset.schema import ID, Schema
from stagewise.dataset.words import Bags
from stagewise.evaluation.black_box import BlackBox
from stagewise.evaluation.contributions import Walks
from stagewise.evaluation.drift import Profile
from stagewise.reading.levels import LevelIndex

BASELINE = "baseline"


class Explainer:
    """Explains a predicted value, or the probability of a class: by default the positive, or else the likeliest."""

    def __init__(
        self, predict: Callable[[Rows], Prediction], schema: Schema, profile: Profile | None, label: object = None
    ) -> None:
        self._predict, self._schema, self._profile = predict, schema, profile
        self._walks: Walks | None = None
        target = schema.target
        self._output = target.positive if target.classes else 0
        if label is not None:
            if not target.classes:
                raise StagewiseError("A regression has no classes. Name none, and its predicted value is explained.")
            self._output = LevelIndex(target.classes).find(str(label))
            if self._output is None:
                raise StagewiseError(f"The model knows no class {label!r}. {suggest(label, target.classes)}")

    def tables(self, features: pa.Table, id: str | None) -> Iterator[pa.Table]:
        """Yield the id, the class if it varies by row, the baseline and the contributions, some rows at a time."""
        X, bags = to_matrix(features, self._schema.features)
        box, target = BlackBox(partial(self._predict_with, bags), self._schema), self._schema.target
        if self._walks is None:
            sample = (self._profile or Profile.of(X, self._schema.features)).sample.copy()
            sample[:, list(bags)] = np.nan  # a model keeps no training texts
            self._walks = Walks.plan(box, sample)
        for start in range(0, len(X), box.batch_rows):
            some = X[start : start + box.batch_rows]
            columns = {id: features[ID][start : start + len(some)]} if id else {}
            if self._output is None:
                explained = box.outputs(some).argmax(axis=1)
                columns[target.name] = pa.array(target.classes).take(explained)
            else:
                explained = np.full(len(some), self._output)
            baseline, contributions = self._walks.contributions(box, some, explained)
            for name, values in ((BASELINE, baseline), *zip(box.columns, contributions.T)):
                while name in columns:
                    name = f"{name} (column)"
                columns[name] = values
            yield pa.table(columns)

    def _predict_with(self, bags: Bags, X: Array) -> Prediction:
        return self._predict(Rows(X, bags))

    @property
    def subject(self) -> str:
        """What each row adds up to."""
        target = self._schema.target
        if not target.classes:
            return f"the predicted {target.name}"
        if self._output is None:
            return f"the probability of its likeliest class, which {target.name} names"
        return f"the probability that {target.name} is {target.classes[self._output]}"

    def notes(self) -> Iterator[str]:
        if not self._profile:
            yield "This model predates samples of the training columns, so the baseline comes from these rows."
        if self._walks and self._walks.pooled:
            yield f"The table is wide, so its {self._walks.pooled:,} least important columns share one sum evenly."
