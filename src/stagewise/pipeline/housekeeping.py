"""Putting a project's folder in order before jobs start."""

import fcntl
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from stagewise.atomic import PARTIAL, replacing
from stagewise.errors import StagewiseError
from stagewise.pipeline import paths
from stagewise.pipeline.plan import Plan

RUNS = f"{paths.SCRATCH}/run"  # markers that last for one run


def lock() -> IO[str]:
    """Return an open file that holds the project's lock. The system releases it however the process ends."""
    Path(".snakemake").mkdir(exist_ok=True)
    file = Path(".snakemake/stagewise.lock").open("a")  # noqa: SIM115
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise StagewiseError("Another run is working in this folder. Wait for it to end, or stop it.") from None
    return file


def leftovers(plan: Plan) -> list[Path]:
    """Return results that the params no longer ask for. Files under other names are the user's."""
    ours = {*paths.MODEL_FILES.values(), *paths.PROCESSED_FILES.values()}
    found = (*Path(paths.MODELS).glob("*/*"), *Path(paths.PROCESSED).glob("*"))
    named = [path for path in found if path.name in ours or path.name.endswith(paths.STAMP)]
    plots = [
        path for kind in ("staged", "roc", "confusion", "residuals") for path in Path(paths.PLOTS, kind).glob("*.csv")
    ]
    return [path for path in (*named, *plots) if path.as_posix() not in plan.makers]


def tidy(plan: Plan) -> None:
    """Remove leftovers, and what a killed run left behind."""
    for folder in (".snakemake/backups", RUNS):
        shutil.rmtree(folder, ignore_errors=True)
    partial = [
        path for folder in (paths.RESULTS, paths.PROCESSED, paths.SCRATCH) for path in Path(folder).rglob(f"{PARTIAL}*")
    ]
    for path in (*leftovers(plan), *partial):
        path.unlink(missing_ok=True)
    for model in Path(paths.MODELS).glob("*/"):
        if not any(model.iterdir()):
            model.rmdir()


def break_links(files: Iterable[str]) -> None:
    """Replace links into DVC's cache by copies: Snakemake touches outputs, and restores them in place."""
    for path in map(Path, files):
        if path.is_symlink() and not path.exists():
            path.unlink()
        elif path.exists() and (path.is_symlink() or path.stat().st_nlink > 1 or not path.stat().st_mode & 0o200):
            with replacing(path) as copy:
                shutil.copyfile(path, copy)
