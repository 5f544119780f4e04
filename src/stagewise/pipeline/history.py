"""An append-only record of every submission, which ties a file to its params even if nothing was committed."""

import datetime
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from stagewise.atomic import replacing
from stagewise.pipeline import digests, paths
from stagewise.pipeline.plan import Plan, Step
from stagewise.pipeline.stamp import Stamp

RECORD = f"{paths.HISTORY}/submissions.jsonl"


class Record(BaseModel, frozen=True):
    format: int = 1
    sha256: str
    file: str
    time: str
    params: str  # a copy of params.yaml
    raw: dict[str, str]
    code: str
    libraries: dict[str, str]


def _project() -> Path:
    """Return the real project, which `dvc exp run --temp` runs a short-lived copy of."""
    here = Path.cwd()
    if (repo := os.environ.get("DVC_ROOT")) and here.is_relative_to(Path(repo, ".dvc", "tmp")):
        return Path(repo)
    return here


def record(plan: Plan, step: Step, stamp: Stamp) -> None:
    stamps = [stamp, *filter(None, (Stamp.read(Path(each.stamp)) for each in plan.lineage(step)[:-1]))]
    root, text = _project(), plan.experiment.text
    params = f"{paths.HISTORY}/params/{digests.of_text(text)[:16]}.yaml"
    if not (root / params).exists():
        with replacing(root / params) as partial:
            partial.write_bytes(text.encode())
    file = step.outputs["submission"]
    line = Record(
        sha256=stamp.outputs[file],
        file=file,
        time=datetime.datetime.now().astimezone().isoformat(timespec="seconds"),
        params=params,
        raw={path: digest for each in stamps for path, digest in each.inputs.items() if path not in plan.makers},
        code=digests.of_text(str(sorted({pair for each in stamps for pair in each.code.items()})))[:16],
        libraries={name: version for each in stamps for name, version in each.libraries.items()},
    ).model_dump_json()
    with (root / RECORD).open("a+b", buffering=0) as records:
        records.seek(max(0, records.seek(0, os.SEEK_END) - 1))
        torn = records.read(1) not in (b"", b"\n")  # by a full disk
        records.write(b"\n" * torn + line.encode() + b"\n")


def find(sha256: str) -> Iterator[Record]:
    if Path(RECORD).exists():
        for line in Path(RECORD).read_bytes().splitlines():
            with suppress(ValidationError):
                if sha256.encode() in line and (found := Record.model_validate_json(line)).sha256 == sha256:
                    yield found
