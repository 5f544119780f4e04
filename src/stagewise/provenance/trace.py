"""What a result was made from, and whether it still holds."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stagewise.core.errors import StagewiseError
from stagewise.core.git import git
from stagewise.provenance import history
from stagewise.provenance.graph import Graph, Step
from stagewise.provenance.history import History
from stagewise.provenance.staleness import Stamper
from stagewise.provenance.stamp import Stamp


@dataclass(frozen=True)
class Traced:
    """One step, as its stamp records it."""

    model: str | None
    parents: list[str]
    raw: dict[str, str]
    params: dict[str, Any]
    outputs: dict[str, str]
    code: dict[str, str]
    code_hash: str
    libraries: dict[str, str]
    changes: list[str]


@dataclass(frozen=True)
class Revision:
    commit: str
    name: str  # of the experiment, or the commit's subject
    evidence: str


@dataclass(frozen=True)
class Trace:
    file: str
    sha256: str
    status: str  # current, raw, stale, altered, old or unknown
    step: str | None = None
    steps: dict[str, Traced] = field(default_factory=dict)
    records: list[history.Record] = field(default_factory=list)
    revisions: list[Revision] = field(default_factory=list)


def trace(file: Path, graph: Graph) -> Trace:
    if not file.is_file():
        raise StagewiseError(f"There is no file {file}. Check the path, or run `snakemake` to make it.")
    stamper = Stamper(remembered=False)
    (digest,) = stamper.digests([str(file)]).values()
    # Resolve the folder alone: the file may be a link into DVC's cache.
    path = file.parent.resolve() / file.name
    name = path.relative_to(Path.cwd()).as_posix() if path.is_relative_to(Path.cwd()) else str(file)
    records = list(
        {(record.file, record.params, str(record.raw)): record for record in History().find(digest)}.values()
    )
    revisions = list(_revisions(file, records)) if file.suffix == ".csv" or records else []

    step = graph.makers.get(name) or _maker_of_copy(graph, digest)
    if step is None:
        raw = any(name in each.inputs.values() for each in graph.steps.values())
        status = "raw" if raw else "old" if records or revisions else "unknown"
        return Trace(name, digest, status, records=records, revisions=revisions)
    steps = {each.name: _traced(each, graph, stamper) for each in reversed(graph.lineage(step))}
    altered = name in step.outputs.values() and steps[step.name].outputs.get(name, digest) != digest
    status = "altered" if altered else "stale" if any(each.changes for each in steps.values()) else "current"
    return Trace(name, digest, status, step.name, steps, records, revisions)


def _maker_of_copy(graph: Graph, digest: str) -> Step | None:
    for step in reversed(graph.steps.values()):
        if (stamp := Stamp.read(Path(step.stamp))) and digest in stamp.outputs.values():
            return step
    return None


def _traced(step: Step, graph: Graph, stamper: Stamper) -> Traced:
    stamp = Stamp.read(Path(step.stamp)) or Stamp(
        step=step.name, params={}, inputs={}, outputs={}, libraries={}, code={}
    )
    return Traced(
        model=step.settings.model,
        parents=[parent.name for parent in graph.parents(step)],
        raw={path: digest for path, digest in (stamp.inputs | stamp.reads).items() if path not in graph.makers},
        params=stamp.params,
        outputs=stamp.outputs,
        code=stamp.code,
        code_hash=stamp.code_hash,
        libraries=stamp.libraries,
        # Snakemake lets an own rule's files be deleted once they have been used.
        changes=[change.text for change in stamper.changes(step) if step.script or change.cause != "missing"],
    )


def _git(*arguments: str) -> str:
    return git(Path(), *arguments) or ""


def _revisions(file: Path, records: list[history.Record]) -> Iterator[Revision]:
    """Yield the commits and DVC experiments that locked this file, or else that hold its params."""
    md5 = hashlib.md5(file.read_bytes(), usedforsecurity=False).hexdigest()
    touching = _git("log", "--all", "--format=%H", f"-S{md5}", "--", "dvc.lock").split()
    found = {
        commit: "its dvc.lock holds this file" for commit in touching if md5 in _git("show", f"{commit}:./dvc.lock")
    }
    for copy in {record.params for record in records} if not found else ():
        blob = _git("hash-object", "--no-filters", copy)
        for commit in _git("log", "--all", "--format=%H", f"--find-object={blob}", "--", "params.yaml").split():
            if _git("rev-parse", f"{commit}:./params.yaml") == blob:
                found[commit] = "it holds the same params.yaml"
    for commit, evidence in found.items():
        refs = _git("for-each-ref", "--format=%(refname)", f"--points-at={commit}", "refs/exps").split()
        names = [f"DVC experiment {ref.rpartition('/')[2]}" for ref in refs if len(ref.split("/")[2]) == 2]
        if names or not refs:  # the other refs are DVC's own bookkeeping
            yield Revision(commit, names[0] if names else _git("log", "-1", "--format=%s", commit), evidence)
