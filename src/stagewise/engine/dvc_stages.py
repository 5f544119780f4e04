"""Keeping dvc.yaml aware of the files that the user's rules and code read and write."""

import io
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLError

from stagewise.core.atomic import replacing

DVC_FILE = Path("dvc.yaml")
WATCHED = {"persist": True, "cache": False}  # DVC notices a change to such an output, and does not store it


@dataclass(frozen=True)
class Files:
    """What one stage's jobs read and write."""

    inputs: list[str]
    outputs: list[str]


def edited(text: str, change: Callable[[Any], object]) -> str:
    """Return a YAML file's text after a change to its content, with its comments and layout kept."""
    yaml = YAML()
    yaml.width, yaml.preserve_quotes = 10_000, True
    yaml.indent(mapping=2, sequence=4, offset=2)
    document = yaml.load(text)
    before = repr(document)
    change(document)
    if repr(document) == before:
        return text
    yaml.dump(document, written := io.StringIO())
    return written.getvalue()


def watch(files: Mapping[str, Files], is_made: Callable[[str], bool]) -> list[str]:
    """Add to each stage the files that DVC would not see, and return them."""
    added: list[str] = []

    def change(document: Any) -> None:
        stages = document["stages"]
        for name, used in files.items():
            deps, outs = stages[name]["deps"], stages[name]["outs"]
            for entry in list(outs):
                if isinstance(entry, dict) and list(entry.values()) == [WATCHED] and not is_made(*entry):
                    outs.remove(entry)
            tracked = [
                path for stage in stages.values() for key in ("outs", "metrics") for path in _paths(stage.get(key))
            ]
            for path in used.outputs:
                if not _covered(path, [*tracked, *deps]) and not Path(f"{path}.dvc").exists():
                    (options := CommentedMap(WATCHED)).fa.set_flow_style()
                    outs.insert(0, {path: options})  # a comment under the list stays there
                    added.append(path)
            for path in used.inputs:
                if not _covered(path, [*deps, *_paths(outs)]) and not is_made(path) and Path(path).exists():
                    deps.append(path)
                    added.append(path)

    try:
        text = edited(before := DVC_FILE.read_text("utf-8"), change)
    except FileNotFoundError, YAMLError, KeyError, TypeError:  # the project does not use these stages
        return []
    if text != before:
        with replacing(DVC_FILE) as partial:
            partial.write_text(text, "utf-8")
    return added


def _paths(entries: Iterable[Any] | None) -> list[str]:
    return [entry if isinstance(entry, str) else next(iter(entry)) for entry in entries or ()]


def _covered(path: str, by: Collection[str]) -> bool:
    return any(Path(os.path.relpath(path)).is_relative_to(os.path.relpath(each)) for each in by)
