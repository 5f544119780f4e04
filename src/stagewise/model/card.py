"""What is known about a model beside its fitted parts."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from stagewise.config.params import Read
from stagewise.core.errors import StagewiseError, describe, listed
from stagewise.core.metrics import show_score
from stagewise.provenance.stamp import flatten

CARD_FILE = "stagewise.json"


def is_export(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as file:
            return CARD_FILE in file.namelist()
    except OSError, zipfile.BadZipFile, NotImplementedError, ValueError:
        return False


class Format(BaseModel, frozen=True):
    format: int = 2


class Form(BaseModel, frozen=True):
    """What a submission holds."""

    probabilities: bool
    header: list[str] | None


class Card(Format, frozen=True):
    """An exported file holds this as stagewise.json."""

    stagewise: str
    model: str
    parts: list[str]  # the model and all its members, each after its own
    form: Form
    read: Read
    metric: str
    scores: dict[str, dict[str, float]]  # by part of the data, then by metric
    requirements: list[str]
    code: list[str]  # the user's source files
    reads: list[str]  # the files that they open
    raw: dict[str, str]  # the hashes of the files that it was made from
    stamps: list[dict[str, Any]]


@contextmanager
def opened(path: Path) -> Iterator[zipfile.ZipFile]:
    if not path.is_file():
        raise StagewiseError(f"There is no file {path}. Check the path.")
    if not is_export(path):
        raise StagewiseError(f"{path} is damaged, or is not an exported model. Make one with `stagewise export`.")
    try:
        with zipfile.ZipFile(path) as file:
            yield file
    except (zipfile.BadZipFile, zlib.error, KeyError, ValidationError, EOFError, NotImplementedError) as error:
        raise StagewiseError(f"{path} is damaged ({describe(error)}). Copy or export it again.") from None


def read_card(path: Path) -> Card:
    """Return what an exported file says of itself. This runs none of it."""
    with opened(path) as file:
        if damaged := file.testzip():
            raise zipfile.BadZipFile(f"{damaged} has changed")
        text = file.read(CARD_FILE)
        if (format := Format.model_validate_json(text).format) != Format().format:
            raise StagewiseError(
                f"{path} has format {format}, and this Stagewise reads {Format().format}. Upgrade Stagewise."
            )
        return Card.model_validate_json(text)


def card_lines(card: Card, *, full: bool) -> Iterator[str]:
    """Yield what made an exported model."""
    members = f", of {listed(card.parts[:-1], most=30)}" if card.parts[1:] else ""
    yield f"An intact export of {card.model}{members}, by Stagewise {card.stagewise}."
    if scores := [
        f"{part} {show_score(each[card.metric])}" for part, each in card.scores.items() if card.metric in each
    ]:
        yield f"  {card.metric}: {', '.join(scores)}"
    yield from (f"  from {path} {digest[:12]}" for path, digest in card.raw.items())
    yield f"  code that loading runs: {listed(card.code, most=30) or 'none of the project'}"
    yield f"  needs: {', '.join(card.requirements)}"
    if not full:
        yield "--full shows every step's params."
        return
    for stamp in card.stamps:
        settings = (f"{key}={text}" for key, text in flatten(stamp["params"]).items() if text not in ("null", "[]"))
        yield f"{stamp['step']}: {listed(settings, most=60)}"
