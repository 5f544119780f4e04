"""Comparing stamps with the project as it is, and naming what changed."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic_core import to_jsonable_python

from stagewise.core.errors import listed
from stagewise.core.imports import USER_CODE
from stagewise.provenance import digests
from stagewise.provenance.code import Code
from stagewise.provenance.graph import Step
from stagewise.provenance.stamp import FORMAT, Stamp, flatten

Cause = Literal["absent", "params", "input", "missing", "own code", "code", "library", "output"]


@dataclass(frozen=True)
class Change:
    cause: Cause
    text: str


class Stamper:
    def __init__(self, root: Path = Path(), *, remembered: bool = True) -> None:
        self.root, self._remembered = root, remembered
        self.code = Code(root)
        self._digests: dict[str, str] = {}

    def digests(self, files: Iterable[str], *, afresh: bool = False) -> dict[str, str]:
        found = {}
        for path in files:
            if afresh or path not in self._digests:
                self._digests[path] = digests.of_file(Path(path), self.root, remembered=self._remembered)
            found[path] = self._digests[path]
        return found

    def expected(self, step: Step, reads: Iterable[str] = (), *, afresh: bool = False) -> Stamp:
        """Return the stamp that the step would have if its outputs were made from things as they are."""
        reached = self.code.of(step.script, step.settings.imports)
        inputs, outputs = (
            [path for path in files.values() if path not in step.unhashed] for files in (step.inputs, step.outputs)
        )
        return Stamp.model_construct(
            format=FORMAT,
            step=step.name,
            params=as_stamped(step.settings.values),
            inputs=self.digests(inputs, afresh=afresh),
            outputs=self.digests(outputs, afresh=afresh),
            libraries=reached.libraries,
            code=reached.hashes,
            reads=self.digests(reads, afresh=afresh),
            written=step.settings.written,
        )

    def changes(self, step: Step, *, afresh: bool = False) -> list[Change]:
        """Return why the step's outputs are not to be trusted: nothing, if they are."""
        path = self.root / step.stamp
        if not path.is_file():
            return [Change("absent", "it has not been made yet")]
        altered = [Change("output", f"{step.stamp} was altered")]
        if (then := Stamp.read(path)) is None:
            return altered
        now = self.expected(step, then.reads, afresh=afresh).model_copy(update={"written": then.written})
        return [] if path.read_bytes() == now.text().encode() else list(compare(then, now)) or altered


def as_stamped(values: dict[str, Any]) -> dict[str, Any]:
    return json.loads(json.dumps(to_jsonable_python(values), sort_keys=True))


def compare(then: Stamp, now: Stamp) -> Iterator[Change]:
    before, after = flatten(then.params), flatten(now.params)
    if keys := _differing(before, after):
        edits = (f"{key} {_brief(before.get(key))} -> {_brief(after.get(key))}" for key in keys)
        yield Change("params", f"params changed: {listed(edits, most=3)}")
    inputs = now.inputs | now.reads
    for path in _differing(then.inputs | then.reads, inputs):
        if inputs.get(path) == digests.MISSING:
            yield Change("missing", f"{path} is missing")
        else:
            yield Change("input", f"{path} {'changed' if path in inputs else 'is no longer an input'}")
    files = _differing(then.code, now.code)
    if own := [name for name in files if name.startswith(f"{USER_CODE}/")]:
        yield Change("own code", f"code changed: {listed(own, most=3)}")
    if ours := [name for name in files if name not in own]:
        yield Change("code", f"code changed: {listed(ours, most=3)}")
    for name in _differing(then.libraries, now.libraries):
        yield Change("library", f"{name} changed from {then.libraries.get(name)} to {now.libraries.get(name)}")
    for path in _differing(then.outputs, now.outputs):
        if now.outputs.get(path) == digests.MISSING:
            yield Change("missing", f"{path} is missing")
        elif path in now.outputs:
            yield Change("output", f"{path} was altered")


def _brief(text: str | None) -> str:
    return "unset" if text is None else text if len(text) <= 60 else f"{text[:59]}…"


def _differing(then: dict[str, str], now: dict[str, str]) -> list[str]:
    return [key for key in then | now if then.get(key) != now.get(key)]
