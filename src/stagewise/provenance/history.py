"""The record of every submission, which ties a file to its params even if nothing was committed.

Each run writes files of its own under `history/`, so that commits and branches never conflict over them. A copy
inside the git folder outlives `git clean` and `git checkout`.
"""

import datetime
import os
import secrets
import shutil
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ValidationError

from stagewise.core import paths
from stagewise.core.atomic import replacing
from stagewise.core.digests import of_text
from stagewise.core.git import git
from stagewise.provenance.graph import Graph, Step
from stagewise.provenance.stamp import Stamp


class Record(BaseModel, frozen=True):
    format: int = 1
    sha256: str
    file: str
    time: str
    params: str  # a copy of params.yaml
    raw: dict[str, str]
    code: str
    libraries: dict[str, str]


class History:
    def __init__(self) -> None:
        self._root, self._lock = Path.cwd(), threading.Lock()
        # `dvc exp run --temp` runs a short-lived copy of the real project.
        if (repo := os.environ.get("DVC_ROOT")) and self._root.is_relative_to(Path(repo, ".dvc", "tmp")):
            self._root = Path(repo)
        self._run = f"{paths.HISTORY}/{datetime.datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"

    @cached_property
    def _spare(self) -> Path | None:
        """The folder that stands for the project's inside the git folder."""
        if (found := git(self._root, "rev-parse", "--git-common-dir", "--show-prefix")) is None:
            return None
        folder, _, prefix = found.partition("\n")
        return self._root / folder / "stagewise" / prefix

    def record(self, graph: Graph, step: Step, stamp: Stamp, params: str) -> None:
        stamps = [stamp, *filter(None, (Stamp.read(Path(each.stamp)) for each in graph.lineage(step)[:-1]))]
        file = step.outputs["submission"]
        read = {path: digest for each in stamps for path, digest in (each.inputs | each.reads).items()}
        line = Record(
            sha256=stamp.outputs[file],
            file=file,
            time=datetime.datetime.now().astimezone().isoformat(timespec="seconds"),
            params=f"{self._run}.yaml",
            raw={path: digest for path, digest in read.items() if path not in graph.makers},
            code=of_text(str(sorted({pair for each in stamps for pair in each.code.items()})))[:16],
            libraries={name: version for each in stamps for name, version in each.libraries.items()},
        ).model_dump_json()
        with self._lock:
            if not (self._root / f"{self._run}.jsonl").exists():
                self.restore()
            for root in filter(None, (self._root, self._spare)):
                records = root / f"{self._run}.jsonl"
                earlier = records.read_text("utf-8") if records.exists() else ""
                if not earlier:
                    with replacing(root / f"{self._run}.yaml") as partial:
                        partial.write_bytes(params.encode())
                with replacing(records) as partial:
                    partial.write_text(f"{earlier}{line}\n", "utf-8")

    def restore(self) -> None:
        """Keep a spare of every record, and bring back those that were removed before any commit held them."""
        if not self._spare:
            return
        here, spare = _files(self._root), _files(self._spare)
        lost = spare - here
        if lost:
            log = git(
                self._root,
                "log",
                "--exclude=refs/exps/*",
                "--exclude=refs/stash",
                "--all",
                "--relative",
                "--format=",
                "--name-only",
                "--",
                paths.HISTORY,
            )
            lost -= set((log or "").splitlines())
        for source, target, names in ((self._root, self._spare, here - spare), (self._spare, self._root, lost)):
            for name in names:
                with replacing(target / name) as partial:
                    shutil.copyfile(source / name, partial)

    def find(self, sha256: str) -> Iterator[Record]:
        seen = set()
        for root in filter(None, (self._root, self._spare)):
            for path in sorted((root / paths.HISTORY).glob("*.jsonl")):
                for line in path.read_bytes().splitlines():
                    if sha256.encode() in line and line not in seen:
                        seen.add(line)
                        with suppress(ValidationError):
                            if (found := Record.model_validate_json(line)).sha256 == sha256:
                                yield found.model_copy(update={"params": os.path.relpath(root / found.params)})


def _files(root: Path) -> set[str]:
    found = (path for path in (root / paths.HISTORY).rglob("[!.]*") if path.is_file())
    return {path.relative_to(root).as_posix() for path in found}
