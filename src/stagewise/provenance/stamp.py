"""A stamp: what a step's outputs were made from. It is written last, and travels with the outputs."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from stagewise.core.atomic import replacing
from stagewise.core.digests import of_text

FORMAT = 1


class Stamp(BaseModel, frozen=True):
    format: int = FORMAT
    step: str
    params: dict[str, Any]
    inputs: dict[str, str]
    outputs: dict[str, str]
    libraries: dict[str, str]
    code: dict[str, str]
    reads: dict[str, str] = {}  # the files that the user's code opened
    written: str = ""  # see Settings.written; it never makes a step stale

    @classmethod
    def read(cls, path: Path) -> Stamp | None:
        try:
            return cls.model_validate(json.loads(path.read_bytes()))
        except OSError, ValueError, ValidationError:
            return None

    def text(self) -> str:
        return (
            json.dumps({key: value for key, value in self if value or key not in ("reads", "written")}, indent=1) + "\n"
        )

    def write(self, path: Path) -> None:
        with replacing(path) as partial:
            partial.write_text(self.text())

    def digest(self, *parts: str) -> str:
        return of_text(json.dumps([getattr(self, part) for part in parts]))

    @property
    def code_hash(self) -> str:
        return self.digest("code")[:12]


def flatten(value: Any, prefix: str = "") -> dict[str, str]:
    """Return each setting as JSON text under its dotted key, so that 1 and 1.0 differ."""
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        value = value[0] if len(value) == 1 else dict(enumerate(value))
    if not isinstance(value, dict):
        return {prefix: json.dumps(value, ensure_ascii=False)}
    return {
        key: text for name, item in value.items() for key, text in flatten(item, f"{prefix}.{name}".lstrip(".")).items()
    }
