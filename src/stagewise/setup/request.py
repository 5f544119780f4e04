"""What the user asked `init` for."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from stagewise.config.params import Read
from stagewise.core.errors import StagewiseError, suggest
from stagewise.core.scorers import find_metric
from stagewise.core.tasks import EFFORTS, Task
from stagewise.reading.header import match_name
from stagewise.reading.sources import Source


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
    positive: str | None = None
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    random_split: bool = False

    def matched(self, train: Source) -> Request:
        """Return the request with its columns as the training file spells them."""
        names: dict[str, Any] = {}
        for option in ("target", "weight", "group", "time"):
            if given := getattr(self, option):
                names[option] = match_name(given, train.header.names)
                train.require([names[option]], f"which --{option} names")
        if len(set(names.values())) < len(names):
            raise StagewiseError("The target, the weight and the split each need a column of their own.")
        return replace(self, **names)

    @classmethod
    def of(cls, options: dict[str, Any]) -> Request:
        known = [*(each.name for each in fields(cls) if each.name != "read"), *Read.model_fields]
        for name in options.keys() - known:
            raise StagewiseError(f"init has no option {name!r}. {suggest(name, known)}")
        for name, choices in (("effort", EFFORTS), ("task", get_args(Task))):
            if options.get(name, choices[0]) not in choices:
                raise StagewiseError(f"Unknown {name} {options[name]!r}. {suggest(options[name], choices)}")
        if "target" not in options:
            raise StagewiseError("Name the column to predict with --target.")
        if (metric := options.get("metric")) is not None:
            try:
                task = find_metric(metric, options.get("task")).task
            except StagewiseError as error:
                raise StagewiseError(f"--metric: {error}") from None
            if options.get("task", task) != task:
                raise StagewiseError(
                    f"{metric} does not score {options['task']}. Leave out --task, or change --metric."
                )
            options = options | {"task": task}
        if options.get("separator") in ("\\t", "tab"):
            options = options | {"separator": "\t"}
        try:
            read = Read(**{key: value for key, value in options.items() if key in Read.model_fields})
        except ValidationError as error:
            first = error.errors()[0]
            why = first["msg"].removeprefix("Value error, ").rstrip(".")
            raise StagewiseError(f"--{str(first['loc'][0]).replace('_', '-')}: {why}.") from None
        return cls(read=read, **{key: value for key, value in options.items() if key not in Read.model_fields})
