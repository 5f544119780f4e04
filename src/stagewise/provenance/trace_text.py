"""A trace as lines for the terminal: the verdict first."""

from collections.abc import Iterator

from stagewise.core.errors import listed
from stagewise.provenance.stamp import flatten
from stagewise.provenance.trace import Trace

SHORT = 12  # characters of a hash that are shown
MOST_CHANGES = 8
VERDICTS = {
    "current": "Up to date: every hash matches.",
    "raw": "A raw file: no step makes it.",
    "stale": "Stale. Run `snakemake` to make it again.",
    "altered": "Altered since it was made. Run `snakemake` to make it again.",
    "old": "An earlier submission: the project has changed since.",
    "unknown": "Unknown: no step makes this file, and no record or commit has its hash.",
}


def lines(found: Trace, *, full: bool) -> Iterator[str]:
    yield VERDICTS[found.status]
    steps_by_change: dict[str, list[str]] = {}
    for name, step in reversed(found.steps.items()):
        for change in step.changes:
            steps_by_change.setdefault(change, []).append(name)
    changes = [f"  {change} ({listed(names, most=3)})" for change, names in steps_by_change.items()]
    yield from changes if full else changes[:MOST_CHANGES]

    yield f"\n{found.file}  sha256 {found.sha256[:SHORT]}"
    if found.step:
        yield from _tree(found, found.step, "", "", set()) if full else _chain(found)
    for record in found.records if full or not found.step else found.records[-1:]:
        yield f"Made as {record.file} on {record.time}, with the params in {record.params}"
        if full or not found.step:
            yield from (f"  raw: {path} {digest[:SHORT]}" for path, digest in record.raw.items())
            yield f"  code: {record.code[:SHORT]}; {_versions(record.libraries)}"
    for revision in found.revisions:
        yield f"Commit {revision.commit[:SHORT]} ({revision.name}): {revision.evidence}"
    if found.step and not full:
        yield "--full shows every step's params, hashes, code and library versions."


def _chain(found: Trace) -> Iterator[str]:
    """Yield a line per rule back to the raw files, with all the models' steps of one rule together."""
    models: dict[str, list[str]] = {}
    raw: dict[str, dict[str, str]] = {}
    for name, step in found.steps.items():
        rule = name.removesuffix(f"_{step.model}") if step.model else name
        models.setdefault(rule, []).extend([step.model] if step.model else [])
        raw.setdefault(rule, {}).update(step.raw)
    for rule, names in models.items():
        files = listed((f"{path} {digest[:SHORT]}" for path, digest in raw[rule].items()), most=5)
        yield f"  ← {rule}{f' of {listed(names[::-1], most=5)}' if names else ''}{f', from {files}' if files else ''}"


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
