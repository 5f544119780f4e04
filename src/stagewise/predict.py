"""Scoring new rows with a project's saved models."""

import os
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
from threadpoolctl import threadpool_limits

from stagewise.artifacts.leaderboard import leader
from stagewise.artifacts.model_file import Saved, load
from stagewise.config import experiment
from stagewise.core import paths
from stagewise.core.atomic import replacing
from stagewise.core.errors import StagewiseError, suggest
from stagewise.core.imports import project_code
from stagewise.core.prediction import Array, Prediction
from stagewise.dataset.features import read_features
from stagewise.dataset.matrix import count_unseen, to_matrix, unseen_note
from stagewise.dataset.schema import ID
from stagewise.dataset.submission import Layout, write_header, write_rows
from stagewise.dataset.words import Bags
from stagewise.learning.combiners import Combiner
from stagewise.provenance.currency import Currency
from stagewise.provenance.stamp import Stamp
from stagewise.reading.files import open_later
from stagewise.reading.frames import open_frame
from stagewise.reading.levels import is_number
from stagewise.reading.sources import Source

PROTECTED = ("data/raw", paths.PROCESSED, paths.HISTORY, "src", ".dvc", ".git", "requirements.txt")


class Predictor:
    """A project's model, with its members if it has any. `probabilities=None` gives the submission's form."""

    def __init__(self, root: Path, model: str | None, probabilities: bool | None) -> None:
        self._experiment = experiment.load(root)
        self._currency = Currency(root, self._experiment)
        self._root, self._probabilities = root, probabilities
        self.params = self._experiment.params
        if not (model := model or self.params.submit.model):
            self._currency.require_leaderboard()
            model = leader(root / paths.LEADERBOARD)
        if model not in self.params.models:
            raise StagewiseError(f"There is no model {model!r}. {suggest(model, self.params.models)}")
        self.model = model
        self._saved: dict[str, Saved] = {}
        self._currency.require_model(model)
        self._load(model)
        self.schema = self._saved[model].about.schema
        self.notes: list[str] = []  # of what was left out, lost or new in the rows

    def layout(self, source: Source) -> Layout:
        header, id = self.params.submit.header, self.schema.id
        if id and id not in source.header.names and self.schema.first_id is None:
            header, id = header and Layout.value_names(id, header), None
        if self._probabilities:
            return Layout.of_classes(id, self.schema.target)
        if self._probabilities is False and self._experiment.probabilities:
            return Layout.of_submission(id, self.schema.target, False, None)
        return Layout.of_submission(id, self.schema.target, self._experiment.probabilities, header)

    def tables(self, source: Source) -> Iterator[pa.Table]:
        layout, unseen = self.layout(source), Counter[str]()
        for rows in read_features(source, self.schema, with_id=False):
            unseen += count_unseen(rows, self.schema.features)
            # As in the pipeline: more BLAS threads would round differently.
            with threadpool_limits(1, "blas"):
                prediction = self._predict(self.model, to_matrix(rows, self.schema.features), {})
            yield layout.table(rows[ID] if layout.id else None, prediction, self.schema.target)
        self.notes = [*source.notes(), *([unseen_note(unseen)] if unseen else [])]

    def check_writable(self, out: Path, file: Path) -> None:
        """Refuse a path at which predictions would replace anything but other predictions."""
        stamps = filter(None, map(Stamp.read, self._root.glob(f"{paths.RESULTS}/**/*{paths.STAMP}")))
        made = [path for stamp in stamps for path in stamp.outputs]
        read = [path for stamp in self._currency.stamps.values() for path in stamp.inputs | stamp.reads]
        kept = [file, *(self._root / path for path in (*PROTECTED, self.params.data.test, *made, *read) if path)]
        places = (out.resolve(), out.parent.resolve() / out.name)
        if any(place.is_relative_to(path.resolve()) for path in kept for place in places):
            raise StagewiseError(f"Writing to {out} could overwrite data or results. Choose another path after -o.")
        replaceable = out.is_file() and out.suffix.lower() in (".csv", ".txt")
        if (out.exists() and not replaceable) or out.suffix.lower() in (".parquet", ".xlsx", ".gz", ".zip"):
            raise StagewiseError(f"Predictions are written as plain CSV, which {out} does not name. End it in .csv.")
        folder = next(each for each in out.absolute().parents if each.exists())
        if not os.access(folder, os.W_OK):
            raise StagewiseError(f"{folder} is read-only. Choose another path after -o.")

    def _predict(self, name: str, rows: tuple[Array, Bags], known: dict[str, Prediction]) -> Prediction:
        if name not in known:
            about, model = self._saved[name].about, self._saved[name].model
            if isinstance(model, Combiner):
                raw = model.predict([self._predict(member, rows, known) for member in about.recipe.members])
            else:
                raw = model.predict(*rows)
            known[name] = about.finish.apply(raw)
        return known[name]

    def _load(self, name: str) -> None:
        if name not in self._saved:
            recipe = self._experiment.entries[name].recipe
            saved = self._saved[name] = load(self._root / paths.MODELS / name / "model.skops", recipe)
            if saved.about.schema.function != self.params.features.function:
                raise StagewiseError(f"{name} was trained with another features.function. Run `snakemake` first.")
            for member in recipe.members:
                self._load(member)


def predict_file(
    file: Path, out: Path, *, model: str | None = None, probabilities: bool | None = None
) -> tuple[Predictor, int]:
    """Write predictions for a file, a batch at a time, and return how many."""
    with project_code(Path()):
        predictor = Predictor(Path(), model, probabilities)
        predictor.check_writable(out, file)
        source, rows = open_later(file, predictor.params.read, predictor.schema.columns), 0
        with replacing(out) as partial, partial.open("wb") as written:
            write_header(written, predictor.layout(source))
            for table in predictor.tables(source):
                write_rows(written, table)
                rows += len(table)
    return predictor, rows


def predict(
    frame: pd.DataFrame,
    project: str | Path = ".",
    *,
    model: str | None = None,
    probabilities: bool | None = None,
) -> pd.DataFrame:
    """Return what `stagewise predict` would write for these rows, under the frame's own index."""
    with project_code(Path(project)):
        predictor = Predictor(Path(project), model, probabilities)
        source = open_frame(frame, predictor.schema.columns)
        layout, tables = predictor.layout(source), list(predictor.tables(source))
    for note in predictor.notes:
        warnings.warn(note, stacklevel=2)
    predicted = pa.concat_tables(tables).to_pandas().set_axis(frame.index)
    for name, label in layout.columns.items():
        if label is None and predictor.schema.target.classes:
            predicted[name] = _typed_labels(predicted[name], predictor.schema.target.classes)
    if layout.id and predictor.schema.id in source.header.names:
        predicted[layout.id] = frame.iloc[:, source.header.names.index(predictor.schema.id)].array
    elif layout.id:
        predicted[layout.id] = pd.to_numeric(predicted[layout.id])
    return predicted


def _typed_labels(labels: "pd.Series", classes: list[str]) -> "pd.Series":
    """Return labels as pandas would read them from the training file."""
    if not labels.isin(classes).all():  # a majority vote has rejected some rows
        return labels
    if all(is_number(label) and "," not in label for label in classes):
        return labels.map(dict(zip(classes, pd.to_numeric(classes))))
    if all(label.lower() in ("true", "false") for label in classes):
        return labels.str.lower() == "true"
    return labels
