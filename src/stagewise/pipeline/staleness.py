"""Comparing stamps with the project as it is, and naming what changed."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic_core import to_jsonable_python

from stagewise.errors import listed
from stagewise.imports import USER_CODE
from stagewise.pipeline import digests
from stagewise.pipeline.code import Code
from stagewise.pipeline.plan import Step
from stagewise.pipeline.stamp import FORMAT, Stamp, flatten

Cause = Literal["absent", "params", "input", "own code", "code", "library", "output"]


@dataclass(frozen=True)
class Change:
    cause: Cause
    text: str


class Stamper:
    def __init__(self, root: Path = Path(), *, remembered: bool = True) -> None:
        self.root, self._remembered = root, remembered
        self._code = Code(root)
        self._digests: dict[str, str] = {}

    def digest(self, path: str, *, afresh: bool = False) -> str:
        if afresh or path not in self._digests:
            self._digests[path] = digests.of_file(Path(path), self.root, remembered=self._remembered)
        return self._digests[path]

    def expected(self, step: Step, *, afresh: bool = False) -> Stamp:
        """Return the stamp that the step would have if its outputs were made from things as they are."""
        code, libraries = self._code.of(step.modules, step.user_code)
        return Stamp.model_construct(
            format=FORMAT,
            step=step.name,
            params=json.loads(json.dumps(to_jsonable_python(step.settings), sort_keys=True)),
            inputs={path: self.digest(path, afresh=afresh) for path in (*step.raw.values(), *step.inputs.values())},
            outputs={path: self.digest(path, afresh=afresh) for path in step.outputs.values()},
            libraries=libraries,
            code=code,
        )

    def changes(self, step: Step, *, afresh: bool = False) -> list[Change]:
        """Return why the step's outputs are not to be trusted: nothing, if they are."""
        path = self.root / step.stamp
        if not path.is_file():
            return [Change("absent", "it has not been made yet")]
        now = self.expected(step, afresh=afresh)
        if path.read_bytes() == now.text().encode():
            return []
        then = Stamp.read(path)
        return (then and list(_changes(then, now))) or [Change("output", f"{step.stamp} was altered")]


def _changes(then: Stamp, now: Stamp) -> Iterator[Change]:
    before, after = flatten(then.params), flatten(now.params)
    if keys := _differing(before, after):
        edits = (f"{key} {before.get(key, 'unset')} -> {after.get(key, 'unset')}" for key in keys)
        yield Change("params", f"params changed: {listed(edits, most=3)}")
    for path in _differing(then.inputs, now.inputs):
        states = {None: "is no longer an input", digests.MISSING: "is missing"}
        yield Change("input", f"{path} {states.get(now.inputs.get(path), 'changed')}")
    files = _differing(then.code, now.code)
    if own := [name for name in files if name.startswith(f"{USER_CODE}/")]:
        yield Change("own code", f"code changed: {listed(own, most=3)}")
    if ours := [name for name in files if name not in own]:
        yield Change("code", f"code changed: {listed(ours, most=3)}")
    for name in _differing(then.libraries, now.libraries):
        yield Change("library", f"{name} changed from {then.libraries.get(name)} to {now.libraries.get(name)}")
    for path in _differing(then.outputs, now.outputs):
        if path in now.outputs:
            yield Change("output", f"{path} {'is missing' if now.outputs[path] == digests.MISSING else 'was altered'}")


def _differing(then: dict[str, str], now: dict[str, str]) -> list[str]:
    return [key for key in then | now if then.get(key) != now.get(key)]
