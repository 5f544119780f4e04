"""Making, running and reading a project from Python."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from stagewise.artifacts.leaderboard import leader
from stagewise.config import experiment
from stagewise.core import paths
from stagewise.core.errors import StagewiseError
from stagewise.model.model import Model
from stagewise.predict import export_model, load
from stagewise.provenance.currency import Currency
from stagewise.reading.frames import frame_table

type Given = pd.DataFrame | str | os.PathLike[str]


class Project:
    """A project's folder, as `stagewise init` or `stagewise.init` made it.

    >>> project = stagewise.Project("churn").run()  # doctest: +SKIP
    >>> project.leaderboard()[["cv", "holdout"]]  # doctest: +SKIP
    """

    def __init__(self, folder: str | os.PathLike[str] = ".") -> None:
        self.root = Path(folder).resolve()
        experiment.load(self.root)

    def __repr__(self) -> str:
        return f"stagewise.Project({str(self.root)!r})"

    def run(self, *targets: str, cores: int | None = None) -> Project:
        """Bring the results up to date, as `snakemake` does, or only those of the models named."""
        command = [sys.executable, "-m", "snakemake", *targets, "--cores", str(cores or "all")]
        # The user's own rules may call this environment's commands. A notebook's plotting backend is not for them.
        environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
        environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
        errors, last = [], ""
        with subprocess.Popen(
            command, cwd=self.root, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as process:
            try:
                for line in process.stdout or ():
                    print(line, end="")
                    last = line.strip() or last
                    errors += [last] if line.startswith("Error") else []
            except KeyboardInterrupt:
                process.send_signal(signal.SIGINT)
                raise
        if process.returncode:
            raise StagewiseError("\n".join(errors) or last)
        return self

    def leaderboard(self) -> pd.DataFrame:
        """Return a row per model, the best cross-validated score first."""
        self._currency().require_leaderboard()
        return pd.read_csv(self.root / paths.LEADERBOARD, index_col="model", keep_default_na=False, na_values="")

    def out_of_fold(self, model: str | None = None) -> pd.DataFrame:
        """Return each training row's id, fold and prediction by a fit that did not see it; by default the leader's."""
        currency = self._currency()
        if not (model := model or experiment.load(self.root).params.submit.model):
            currency.require_leaderboard()
            model = leader(self.root / paths.LEADERBOARD)
        currency.require_search(model, needed=True)
        return pd.read_parquet(self.root / paths.MODELS / model / "out_of_fold.parquet")

    def load(self, model: str | None = None) -> Model:
        """Return a model; by default the submitted one."""
        return load(self.root, model=model)

    def export(self, path: str | os.PathLike[str], model: str | None = None) -> Path:
        """Write one file that `stagewise.load` reads with no project."""
        export_model(self.load(model), Path(path))
        return Path(path)

    def _currency(self) -> Currency:
        return Currency(self.root, experiment.load(self.root))


def init(
    folder: str | os.PathLike[str], train: Given, target: str, *, test: Given | None = None, **options: Any
) -> Project:
    """Make a project from DataFrames or files, and print what was inferred.

    The options are those of `stagewise init`, such as `id`, `metric`, `effort`, `positive`, `group` and `time`.

    >>> project = stagewise.init("churn", train, "Churn", test=test, metric="roc_auc")  # doctest: +SKIP
    >>> project.run().load().predict(test)  # doctest: +SKIP
    """
    from stagewise.setup.project import init_table
    from stagewise.setup.request import Request

    tables = {"train": train, "test": test, "sample_submission": options.pop("sample_submission", None)}
    with tempfile.TemporaryDirectory() as scratch:
        files = {
            name: _as_file(given, Path(scratch, f"{name}.parquet"))
            for name, given in tables.items()
            if given is not None
        }
        given = {name: value for name, value in options.items() if value is not None}
        *notes, _ = init_table(Path(folder), Request.of(given | files | {"target": target}))
    print("\n".join(notes).replace(f"{scratch}{os.sep}", ""))
    return Project(folder)


def _as_file(given: Given, path: Path) -> Path:
    if not isinstance(given, pd.DataFrame):
        return Path(given)
    # An index with a name may be the id. One without is a position, and says nothing.
    named = [name for name in given.index.names if name is not None and name not in given]
    frame = given.reset_index(named) if named else given
    pq.write_table(frame_table(frame), path)
    return path
