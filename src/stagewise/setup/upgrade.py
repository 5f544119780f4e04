"""Bringing the files that an earlier `init` wrote up to date. Only the lines that must change are touched."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml.error import YAMLError

from stagewise.config import experiment
from stagewise.core.atomic import replacing
from stagewise.core.errors import StagewiseError, describe
from stagewise.engine.dvc_stages import edited
from stagewise.provenance.history import History
from stagewise.setup.project import KEEP_RESULTS

# Stagewise's steps no longer need these, and they took Snakemake's guarantees from the user's own rules.
DROPPED_SETTINGS = {
    "rerun-triggers": ["mtime"],
    "drop-metadata": True,
    "nolock": True,
    "ignore-incomplete": True,
    "force-use-threads": True,
}


def _profile(text: str) -> str:
    def change(settings: Any) -> None:
        for key, value in DROPPED_SETTINGS.items():
            if settings.get(key) == value:
                del settings[key]
        settings.setdefault("rerun-incomplete", True)

    return re.sub(
        r"\n# Stamps decide what is stale.*\n# The workflow checks these settings.\n", "", edited(text, change)
    )


def _stages(text: str) -> str:
    return re.sub(r"(cmd: .*\bsnakemake\b.*?) report\b", r"\1", text)


def _ignored(text: str) -> str:
    return re.sub(r"(?m)^/results/$", f"/results/*\n!/{KEEP_RESULTS}", re.sub(r"(?m)^/history/\n", "", text))


CHANGES: dict[str, Callable[[str], str]] = {
    "profiles/default/config.yaml": _profile,
    "dvc.yaml": _stages,
    ".gitignore": _ignored,
}


def upgrade() -> Iterator[str]:
    """Upgrade the project in the working directory, and yield each file that changed."""
    experiment.load()
    texts = {}
    for name, change in CHANGES.items():
        if Path(name).exists():
            try:
                if (text := change(before := Path(name).read_text("utf-8"))) != before:
                    texts[name] = text
            except (YAMLError, AttributeError, UnicodeError) as error:
                raise StagewiseError(
                    f"{name} cannot be read ({describe(error)}). Correct it; nothing was changed."
                ) from None
    if not Path(KEEP_RESULTS).exists():
        texts[KEEP_RESULTS] = ""
    History().restore()  # before git stops ignoring the record, and `git clean` could take it
    for name, text in texts.items():
        with replacing(Path(name)) as partial:
            partial.write_text(text, "utf-8")
        yield name
