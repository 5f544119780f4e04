"""What the user asked `init` for."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from stagewise.errors import StagewiseError, suggest
from stagewise.kinds import Task
from stagewise.metrics import METRICS
from stagewise.params import Read


@dataclass(frozen=True)
class Request:
    train: Path
    target: str
    read: Read
    test: Path | None = None
    id: str | None = None
    metric: str | None = None
    task: Task | None = None
    effort: str = "standard"
    sample_submission: Path | None = None

    @classmethod
    def of(cls, options: dict[str, Any]) -> "Request":
        if "target" not in options:
            raise StagewiseError("Name the column to predict with --target.")
        if (metric := options.get("metric")) is not None:
            if metric not in METRICS:
                raise StagewiseError(f"Unknown metric {metric!r}. {suggest(metric, METRICS)}")
            if options.get("task", METRICS[metric].task) != METRICS[metric].task:
                raise StagewiseError(
                    f"{metric} does not score {options['task']}. Leave out --task, or change --metric."
                )
            options = options | {"task": METRICS[metric].task}
        if options.get("separator") in ("\\t", "tab"):
            options = options | {"separator": "\t"}
        try:
            read = Read(**{key: value for key, value in options.items() if key in Read.model_fields})
        except ValidationError as error:
            raise StagewiseError(
                f"--{str(error.errors()[0]['loc'][0]).replace('_', '-')}: {error.errors()[0]['msg']}."
            ) from None
        return cls(read=read, **{key: value for key, value in options.items() if key not in Read.model_fields})
