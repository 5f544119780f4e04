"""What a result was made from, and whether it still holds."""

import hashlib
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stagewise import experiment
from stagewise.errors import StagewiseError, listed
from stagewise.pipeline import history, paths
from stagewise.pipeline.plan import Plan, Step
from stagewise.pipeline.staleness import Stamper
from stagewise.pipeline.stamp import Stamp, flatten

SHORT = 12  # characters of a hash that are shown


@dataclass(frozen=True)
class Traced:
    """One step, as its stamp records it."""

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
    status: str  # a key of VERDICTS
    step: str | None = None
    steps: dict[str, Traced] = field(default_factory=dict)
    records: list[history.Record] = field(default_factory=list)
    revisions: list[Revision] = field(default_factory=list)


def trace(file: Path) -> Trace:
    if not file.is_file():
        raise StagewiseError(f"There is no file {file}. Check the path, or run `snakemake` to make it.")
    plan, stamper = Plan(experiment.load()), Stamper(remembered=False)
    digest = stamper.digest(str(file))
    # Resolve the folder alone: the file may be a link into DVC's cache.
    place = file.parent.resolve() / file.name
    name = place.relative_to(Path.cwd()).as_posix() if place.is_relative_to(Path.cwd()) else str(file)
    records = list({(record.file, record.params, str(record.raw)): record for record in history.find(digest)}.values())
    revisions = list(_revisions(file, records)) if file.suffix == ".csv" or records else []

    step = plan.makers.get(name) or _maker_of_copy(plan, digest)
    if step is None:
        raw = any(name in each.raw.values() for each in plan.steps.values())
        status = "raw" if raw else "old" if records or revisions else "unknown"
        return Trace(name, digest, status, records=records, revisions=revisions)
    steps = {each.name: _traced(each, plan, stamper) for each in reversed(plan.lineage(step))}
    altered = name in step.outputs.values() and steps[step.name].outputs.get(name, digest) != digest
    status = "altered" if altered else "stale" if any(each.changes for each in steps.values()) else "current"
    return Trace(name, digest, status, step.name, steps, records, revisions)


def _maker_of_copy(plan: Plan, digest: str) -> Step | None:
    for step in reversed(plan.steps.values()):
        if (stamp := Stamp.read(Path(step.stamp))) and digest in stamp.outputs.values():
            return step
    return None


def _traced(step: Step, plan: Plan, stamper: Stamper) -> Traced:
    stamp = Stamp.read(Path(step.stamp)) or Stamp(
        step=step.name, params={}, inputs={}, outputs={}, libraries={}, code={}
    )
    return Traced(
        parents=[parent.name for parent in plan.parents(step)],
        raw={
            path: digest
            for path, digest in stamp.inputs.items()
            if not path.startswith((paths.PROCESSED, paths.RESULTS))
        },
        params=stamp.params,
        outputs=stamp.outputs,
        code=stamp.code,
        code_hash=stamp.code_hash,
        libraries=stamp.libraries,
        changes=[change.text for change in stamper.changes(step)],
    )


def _git(*arguments: str) -> str:
    return subprocess.run(
        ["git", *arguments], capture_output=True, text=True, errors="replace", check=False
    ).stdout.strip()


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


VERDICTS = {
    "current": "Up to date: every hash matches.",
    "raw": "A raw file: no step makes it.",
    "stale": "Stale. Run `snakemake` to make it again.",
    "altered": "Altered since it was made. Run `snakemake` to make it again.",
    "old": "An earlier submission: the project has changed since.",
    "unknown": "Unknown: no step makes this file, and no record or commit has its hash.",
}


def lines(found: Trace) -> Iterator[str]:
    yield f"{found.file}  sha256 {found.sha256[:SHORT]}"
    if found.step:
        yield from _tree(found, found.step, "", "", set())
    for record in found.records:
        yield f"\nMade as {record.file} on {record.time}"
        yield f"  params: {record.params}"
        yield from (f"  raw: {path} {digest[:SHORT]}" for path, digest in record.raw.items())
        yield f"  code: {record.code[:SHORT]}; {_versions(record.libraries)}"
    for revision in found.revisions:
        yield f"Commit {revision.commit[:SHORT]} ({revision.name}): {revision.evidence}"
    yield f"\n{VERDICTS[found.status]}"
    steps_by_change: dict[str, list[str]] = {}
    for name, step in reversed(found.steps.items()):
        for change in step.changes:
            steps_by_change.setdefault(change, []).append(name)
    yield from (f"  {change} ({listed(names, most=3)})" for change, names in steps_by_change.items())


def _tree(found: Trace, name: str, branch: str, indent: str, shown: set[str]) -> Iterator[str]:
    step = found.steps[name]
    shown.add(name)
    yield f"{branch}{name}{'  OUT OF DATE' if step.changes else ''}"
    settings = [f"{key}={text}" for key, text in flatten(step.params).items() if text not in ("null", "[]")]
    details = {
        "raw": ", ".join(f"{path} {digest[:SHORT]}" for path, digest in step.raw.items()),
        "made": listed(f"{path} {digest[:SHORT]}" for path, digest in step.outputs.items()),
        "params": listed(settings, most=40),
        "code": f"{step.code_hash} ({len(step.code)} files); {_versions(step.libraries)}",
        "also from": listed((parent for parent in step.parents if parent in shown), most=100),
    }
    new = [parent for parent in reversed(step.parents) if parent not in shown]
    yield from (f"{indent}{'│' if new else ' '} {label}: {text}" for label, text in details.items() if text)
    for number, parent in enumerate(new, 1):
        fork, trunk = ("└─ ", "   ") if number == len(new) else ("├─ ", "│  ")
        if parent in shown:
            yield f"{indent}{fork}{parent} (see above)"
        else:
            yield from _tree(found, parent, indent + fork, indent + trunk, shown)


def _versions(libraries: dict[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in libraries.items())
