"""Putting a project's folder in order before jobs start."""

import fcntl
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from stagewise.core import paths
from stagewise.core.atomic import PARTIAL, replacing
from stagewise.core.errors import StagewiseError
from stagewise.provenance.stamp import Stamp

KEPT_SETUPS = 3  # so that going back on an edit or two fits nothing


@contextmanager
def lock() -> Iterator[None]:
    """Hold the project's lock, which the system releases however the process ends."""
    Path(".snakemake").mkdir(exist_ok=True)
    with Path(".snakemake/stagewise.lock").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StagewiseError("Another run is working in this folder. Wait for it to end, or stop it.") from None
        shutil.rmtree(paths.RUN, ignore_errors=True)
        try:
            yield
        finally:
            shutil.rmtree(paths.SHARED, ignore_errors=True)


def leftovers(is_wanted: Callable[[str], bool]) -> Iterator[Path]:
    """Yield the results that a step once made and no rule makes now. Files that no stamp names are the user's."""
    for folder in (paths.PROCESSED, f"{paths.MODELS}/*", paths.STAMPS):
        for path in Path().glob(f"{folder}/*{paths.STAMP}"):
            stamp = Stamp.read(path)
            for name in map(os.path.normpath, (*(stamp.outputs if stamp else ()), path)):
                if name.startswith((f"{paths.PROCESSED}/", f"{paths.RESULTS}/")) and not is_wanted(name):
                    yield Path(name)


def tidy(is_wanted: Callable[[str], bool]) -> None:
    """Remove leftovers, and what a killed run left behind."""
    folders = (paths.RESULTS, paths.PROCESSED, paths.SCRATCH, paths.HISTORY)
    for path in [*leftovers(is_wanted), *(path for each in folders for path in Path(each).rglob(f"{PARTIAL}*"))]:
        path.unlink(missing_ok=True)
    for model in Path(paths.MODELS).glob("*/"):
        if not any(model.iterdir()):
            model.rmdir()


def prune_scores(searches: Iterable[str]) -> None:
    """Remove the cached scores that none of these searches has used in its last few set-ups."""
    kept = set()
    for search in searches:
        claims = sorted(Path(paths.SCORES).glob(f"*/*/{search}{paths.CLAIM}"), key=lambda path: path.stat().st_mtime_ns)
        kept |= {claim.parent for claim in claims[-KEPT_SETUPS:]}
    for folder in set(Path(paths.SCORES).glob("*/*")) - kept:
        shutil.rmtree(folder, ignore_errors=True)


def break_links(files: Iterable[str]) -> None:
    """Replace links into DVC's cache by copies, since Snakemake touches outputs."""
    for path in map(Path, files):
        if path.is_symlink() and not path.exists():
            path.unlink()
        elif path.exists() and (path.is_symlink() or path.stat().st_nlink > 1 or not path.stat().st_mode & 0o200):
            with replacing(path) as copy:
                shutil.copyfile(path, copy)
