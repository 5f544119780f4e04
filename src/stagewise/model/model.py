"""A model with all that it needs to predict a table."""

import threading
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import dataclass
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
from threadpoolctl import ThreadpoolController

from stagewise.artifacts.model_file import State, from_state
from stagewise.core.errors import StagewiseError, listed
from stagewise.core.imports import UserCode, import_object, user_modules
from stagewise.core.prediction import Array, Prediction, thinned
from stagewise.core.scorers import typed_labels
from stagewise.dataset.features import read_features
from stagewise.dataset.matrix import Rows, count_unseen, to_matrix, unseen_note
from stagewise.dataset.schema import ID, Target
from stagewise.dataset.submission import Layout
from stagewise.model.card import Card
from stagewise.model.explaining import Explainer
from stagewise.model.parts import predict_parts
from stagewise.reading.files import open_later
from stagewise.reading.frames import open_frame, open_records
from stagewise.reading.sources import InMemory, Renamed, Source

type Table = pd.DataFrame | pa.Table | Sequence[Mapping[str, Any]] | str | PathLike[str]

BOUNDS = ("lower", "upper")
COMPARED_ROWS = 10_000  # of those predicted, which are compared with the training rows
# The thread pools of BLAS, the imported modules and the working directory all belong to the whole process.
PROCESS = threading.RLock()


@dataclass(frozen=True)
class Batch:
    ids: pa.ChunkedArray | None
    prediction: Prediction
    bounds: dict[str, Array]  # `lower` and `upper`, if an interval was asked for

    def table(self, layout: Layout, target: Target) -> pa.Table:
        table = layout.table(self.ids, self.prediction, target)
        for name, values in self.bounds.items():
            table = table.append_column(name, [values])
        return table


class Model:
    """A trained model, as `stagewise.load` returns it. Several threads may share one.

    `card` says what made it, and what it scored.
    """

    def __init__(self, card: Card, states: Mapping[str, State], root: Path | None, origin: str) -> None:
        """`root` holds the user's code and the files that it reads, and `origin` names the model in errors."""
        self.card, self.states, self.root = card, states, root
        self._code = UserCode(root) if root and card.code else None
        with self.own_setting():
            own = user_modules(root) if root and self._code else ()
            self._parts = {name: from_state(states[name], f"{name} in {origin}", own) for name in card.parts}
            self.schema = self._parts[card.model].about.schema
            if self._code and self.schema.function:
                import_object(self.schema.function)  # now, so that a later edit changes nothing
        self._profile = next(filter(None, (part.profile for part in self._parts.values())), None)

    def __repr__(self) -> str:
        return f"<stagewise.Model {self.card.model}, of {self.schema.target.name}>"

    def predict(self, rows: Table, *, probabilities: bool | None = None, interval: float | None = None) -> pd.DataFrame:
        """Return the submission's columns for a DataFrame, an Arrow table, a list of dicts or a file.

        `probabilities=True` gives a column per class, and `False` gives labels. `interval=0.9` adds `lower` and `upper`
        to a regression. Columns that have moved since training, and new levels, are named in a warning.

        >>> model.predict([{"tenure": 3, "Contract": "Month-to-month"}])  # doctest: +SKIP
        """
        source, notes = self.open(rows), list[str]()
        layout, target = self.layout(source, probabilities), self.schema.target
        tables = [batch.table(layout, target) for batch in self.batches(source, notes, interval)]
        labels = [name for name, label in layout.columns.items() if label is None]
        return self._frame(tables, rows, source, notes, id=layout.id, labels=labels)

    def explain(self, rows: Table, *, label: object = None) -> pd.DataFrame:
        """Return the id, `baseline` and each original column's contribution. A row's add up to its prediction.

        For classes, that is the probability of `label`. By default it is the positive one of two classes. Of more, it
        is each row's likeliest, which a column with the target's name gives.

        >>> model.explain(test).drop(columns=["customerID", "baseline"]).abs().mean()  # doctest: +SKIP
        """
        source, notes = self.open(rows), list[str]()
        tables = list(self.explanations(source, self.explainer(label), notes))
        return self._frame(tables, rows, source, notes, id=self.schema.id, labels=[self.schema.target.name])

    def _frame(
        self,
        tables: list[pa.Table],
        rows: Table,
        source: Source,
        notes: list[str],
        *,
        id: str | None,
        labels: list[str],
    ) -> pd.DataFrame:
        """Return the answer for these rows, with ids and labels in the caller's types, and warn of the notes."""
        for note in notes:
            warnings.warn(note, stacklevel=3)
        answer, classes = pa.concat_tables(tables), self.schema.target.classes
        columns = {name: column.to_numpy() for name, column in zip(answer.column_names, answer.columns)}
        for name in labels:
            if classes and name in columns:
                columns[name] = _typed_labels(columns[name], classes)
        if id and (ids := self._given_ids(rows, source)) is not None:
            columns[id] = ids
        return pd.DataFrame(columns, rows.index if isinstance(rows, pd.DataFrame) else None)

    def _given_ids(self, rows: Table, source: Source) -> Any:
        """Return the ids in the type that they came in. Those of a file stay text, and so exact."""
        if (id := str(self.schema.id)) not in source.header.names:
            return None
        if isinstance(rows, pd.DataFrame):
            return rows.iloc[:, source.header.names.index(id)].array
        return None if isinstance(rows, str | PathLike) else source.read([id])[0].to_numpy()

    def open(self, rows: Table) -> Source:
        columns = self.schema.columns
        if isinstance(rows, str | PathLike):
            with PROCESS:
                return open_later(Path(rows), self.card.read, columns)
        if isinstance(rows, pd.DataFrame):
            return open_frame(rows, columns)
        if isinstance(rows, pa.Table):
            return Renamed(InMemory("The table", rows), list(columns.types))
        if isinstance(rows, Sequence) and all(isinstance(row, Mapping) for row in rows):
            return open_records(cast(Sequence[Mapping[str, Any]], rows), columns)
        raise StagewiseError(f"Pass a DataFrame, an Arrow table, a list of dicts or a path, not {type(rows).__name__}.")

    def layout(self, source: Source, probabilities: bool | None) -> Layout:
        """Return the columns of the output. `probabilities=None` gives the submission's form."""
        form, id, target = self.card.form, self.schema.id, self.schema.target
        header = form.header
        if id and id not in source.header.names and self.schema.first_id is None:
            header, id = header and Layout.value_names(id, header), None
        if probabilities:
            return Layout.of_classes(id, target)
        if probabilities is False and form.probabilities:
            return Layout.of_submission(id, target, False, None)
        return Layout.of_submission(id, target, form.probabilities, header)

    def batches(self, source: Source, notes: list[str], interval: float | None = None) -> Iterator[Batch]:
        """Yield the predictions, and then add to `notes` what was left out, lost, new or moved in the rows."""
        intervals = self._parts[self.card.model].intervals
        if interval is not None and (not intervals or not 0 < interval < 1):
            remedy = (
                "Train it again."
                if not intervals and not self.schema.target.classes
                else "Leave it out, or ask for one such as 0.9."
            )
            raise StagewiseError(
                f"An interval needs a regression of this release, and a coverage between 0 and 1. {remedy}"
            )
        features, unseen, seen = self.schema.features, Counter[str](), []
        for table in self._features(source):
            with PROCESS:
                rows = Rows(*to_matrix(table, features))
                prediction = self._predict(rows)
            unseen += count_unseen(rows.X, features)
            seen.append(rows.X[thinned(len(rows.X), COMPARED_ROWS)].copy())
            if sum(map(len, seen)) > 5 * COMPARED_ROWS:
                seen = [each[::2] for each in seen]
            bounds = intervals.around(rows.X, prediction.value, interval) if intervals and interval else ()
            yield Batch(table[ID] if ID in table.column_names else None, prediction, dict(zip(BOUNDS, bounds)))
        notes += source.notes()
        if unseen:
            notes.append(unseen_note(unseen))
        if self._profile and (moved := list(self._profile.moved(np.concatenate(seen)))):
            notes.append(f"Columns have moved since training, so predictions may be off: {listed(moved, most=12)}.")

    def explainer(self, label: object = None) -> Explainer:
        return Explainer(self._predict, self.schema, self._profile, label)

    def explanations(self, source: Source, explainer: Explainer, notes: list[str]) -> Iterator[pa.Table]:
        """Yield the contributions, and then add to `notes` what was left out of the rows or of the method."""
        for features in self._features(source):
            yield from explainer.tables(features, self.schema.id if ID in features.column_names else None)
        notes += [*source.notes(), *explainer.notes()]

    def _features(self, source: Source) -> Iterator[pa.Table]:
        tables = read_features(source, self.schema, with_id=False, around_function=self.own_setting)
        while True:
            with PROCESS:
                if (table := next(tables, None)) is None:
                    return
            yield table

    def _predict(self, rows: Rows) -> Prediction:
        with self.own_setting():
            return predict_parts(self._parts, rows)

    @contextmanager
    def own_setting(self) -> Iterator[None]:
        """Work as the pipeline did: with the user's code and files, and one BLAS thread, since more round otherwise."""
        with PROCESS, ExitStack() as stack:
            stack.enter_context(_thread_pools().limit(limits=1))
            if self._code:
                stack.enter_context(self._code.active())
            if self.root and self.card.reads:
                stack.enter_context(chdir(self.root))
            yield


@cache
def _thread_pools() -> Any:
    return ThreadpoolController().select(user_api="blas")


def _typed_labels(labels: np.ndarray, classes: list[str]) -> Any:
    """Return labels as pandas would read them from the training file."""
    indices = pd.Index(classes).get_indexer(labels)
    return labels if indices.min() < 0 else typed_labels(classes)[indices]  # a majority vote may reject rows
