"""Putting a project under git and DVC."""

import subprocess
import sys
from pathlib import Path

from stagewise.core.errors import StagewiseError
from stagewise.core.git import git

# For a repository that ignores all of data/: git then sees the pointers to raw files, and still no data.
SEE_POINTERS = "!/data/\n/data/*\n!/data/raw/\n/data/raw/*\n!/data/raw/*.dvc\n"


def _dvc(folder: Path, *arguments: str) -> None:
    done = subprocess.run(
        [sys.executable, "-m", "dvc", *arguments], cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise StagewiseError(f"`dvc {arguments[0]}` failed, so no project was made. {done.stderr.strip()}")


def start(folder: Path) -> None:
    # DVC cannot work in a folder that the enclosing repository ignores.
    if git(folder, "rev-parse", "--git-dir") is None or git(folder, "check-ignore", ".dvc/config"):
        git(folder, "init", "--quiet")
    if not (folder / ".dvc").exists():
        _dvc(folder, "init", "--quiet", *(["--subdir"] if git(folder, "rev-parse", "--show-prefix") else []))
        with (folder / ".dvc/config").open("a") as config:
            config.write("[core]\n    analytics = false\n    check_update = false\n")


def track(folder: Path, files: list[str], *, cached: bool) -> None:
    """Put raw files under DVC. Those that git holds stay there, so that a clone needs no `dvc pull`."""
    files = [file for file in files if not (folder / f"{file}.dvc").exists()]
    if not files:
        return
    if git(folder, "check-ignore", *(f"{file}.dvc" for file in files)):
        with (folder / ".gitignore").open("a") as ignored:
            ignored.write(SEE_POINTERS)
    for file in files:
        if not cached or git(folder, "ls-files", file):
            (folder / f"{file}.dvc").write_text(f"outs:\n- path: {Path(file).name}\n  hash: md5\n  cache: false\n")
    _dvc(folder, "add", "--quiet", *files)
