"""Scoring new rows with a project's saved models, or with an exported one."""

import os
from pathlib import Path

import pandas as pd

from stagewise.artifacts.tables import write_csv
from stagewise.core import paths
from stagewise.core.atomic import replacing
from stagewise.core.errors import StagewiseError
from stagewise.dataset.submission import write_header, write_rows
from stagewise.model.card import is_export
from stagewise.model.exported import export, load_export
from stagewise.model.model import BOUNDS, PROCESS, Model
from stagewise.provenance.stamp import Stamp

PROTECTED = ("data/raw", paths.PROCESSED, paths.HISTORY, "src", ".dvc", ".git", "requirements.txt")

_LOADED: dict[tuple[Path, str | None], tuple[Model, dict[Path, object]]] = {}


def load(path: str | os.PathLike[str], *, model: str | None = None, allow_code: bool = True) -> Model:
    """Load an exported file, or a project's model: by default the submitted one.

    A project's model is refused if its params, data or code have changed since it was trained. With
    `allow_code=False`, an exported file is refused if it has a feature function or an own estimator.

    >>> stagewise.load("model.zip").predict(pd.read_csv("new.csv"))  # doctest: +SKIP
    >>> stagewise.load("churn", model="boost").predict("new.csv", probabilities=True)  # doctest: +SKIP
    """
    if Path(path).is_dir():
        from stagewise.model.saved import load_saved  # it needs packages that an exported model does not

        with PROCESS:
            return load_saved(Path(path), model)[0]
    if model:
        raise StagewiseError(f"{path} holds one model. Leave out `model`, or name a project's folder.")
    with PROCESS:
        return load_export(Path(path), allow_code=allow_code)


def named_model(name: str | None) -> Model:
    """Return what `--model` names: an exported file, or a model of the project in the working directory."""
    if name and ("." in name or "/" in name or is_export(Path(name))):
        return load(name)
    return load(".", model=name)


def predict(
    frame: pd.DataFrame,
    project: str | Path = ".",
    *,
    model: str | None = None,
    probabilities: bool | None = None,
    interval: float | None = None,
) -> pd.DataFrame:
    """Return what `stagewise predict` would write for these rows, under the frame's own index.

    The model is loaded once, and again whenever a file that it depends on has been touched.
    """
    from stagewise.model.saved import load_saved

    with PROCESS:
        key = Path(project).resolve(), model
        if key not in _LOADED or any(_signature(path) != was for path, was in _LOADED[key][1].items()):
            loaded, files = load_saved(*key)
            _LOADED[key] = loaded, {path: _signature(path) for path in files}
        loaded = _LOADED[key][0]
    return loaded.predict(frame, probabilities=probabilities, interval=interval)


def _signature(path: Path) -> object:
    if path.is_dir():
        return [(part, _signature(part)) for part in sorted(path.iterdir())]
    status = path.stat() if path.exists() else None
    return status and (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def predict_file(
    model: Model, file: Path, out: Path, *, probabilities: bool | None = None, interval: float | None = None
) -> tuple[int, list[str]]:
    """Write predictions for a file, a batch at a time. Return how many, and notes on the rows."""
    _check_csv(out, file)
    source, rows, notes = model.open(file), 0, list[str]()
    layout = model.layout(source, probabilities)
    with replacing(out) as partial, partial.open("wb") as written:
        write_header(written, layout, BOUNDS if interval else ())
        for batch in model.batches(source, notes, interval):
            write_rows(written, batch.table(layout, model.schema.target))
            rows += len(batch.prediction)
    return rows, notes


def explain_file(model: Model, file: Path, out: Path, *, label: str | None = None) -> list[str]:
    """Write each row's contributions, a batch at a time. Return notes, of which the last says what was written."""
    _check_csv(out, file)
    explainer, rows, notes = model.explainer(label), 0, list[str]()
    with replacing(out) as partial:
        for table in model.explanations(model.open(file), explainer, notes):
            if not rows:
                write_csv(partial, table.column_names, [])
            with partial.open("ab") as written:
                write_rows(written, table)
            rows += len(table)
    return [
        *notes,
        f"Explained {rows:,} predictions of {model.card.model} in {out}. Each adds up to {explainer.subject}.",
    ]


def _check_csv(out: Path, file: Path) -> None:
    replaceable = out.is_file() and out.suffix.lower() in (".csv", ".txt")
    check_writable(out, file)
    if (out.exists() and not replaceable) or out.suffix.lower() in (".parquet", ".xlsx", ".gz", ".zip"):
        raise StagewiseError(f"The output is written as plain CSV, which {out} does not name. End it in .csv.")


def export_model(model: Model, out: Path) -> None:
    check_writable(out)
    if out.suffix.lower() != ".zip" or (out.exists() and not is_export(out)):
        raise StagewiseError(f"{out} must be a new .zip file, or an earlier export. Choose another path after -o.")
    export(model, out)


def check_writable(out: Path, *inputs: Path) -> None:
    """Refuse a path that is read-only, or holds these inputs, or the data or results of a project."""
    kept, places = list(inputs), (out.resolve(), out.parent.resolve() / out.name)
    for root in {Path.cwd(), *places[1].parents}:
        if (root / "params.yaml").is_file():
            stamps = (
                path for each in (paths.RESULTS, paths.PROCESSED) for path in root.glob(f"{each}/**/*{paths.STAMP}")
            )
            tracked = [
                path
                for stamp in map(Stamp.read, stamps)
                if stamp
                for path in stamp.inputs | stamp.reads | stamp.outputs
            ]
            kept += [root / path for path in {*PROTECTED, *tracked}]
    if any(place.is_relative_to(path) for path in map(Path.resolve, kept) for place in places):
        raise StagewiseError(f"Writing to {out} could overwrite data or results. Choose another path after -o.")
    folder = next(each for each in out.absolute().parents if each.exists())
    if not os.access(folder, os.W_OK):
        raise StagewiseError(f"{folder} is read-only. Choose another path after -o.")
