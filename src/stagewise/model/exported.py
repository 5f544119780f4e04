"""An exported model: one zip file that predicts with no project."""

import io
import os
import shutil
import tempfile
import weakref
from pathlib import Path

from stagewise.artifacts.archive import zipped
from stagewise.artifacts.model_file import read_state, to_bytes
from stagewise.core.atomic import replacing
from stagewise.core.errors import StagewiseError, listed
from stagewise.model.card import CARD_FILE, opened, read_card
from stagewise.model.model import Model


def export(model: Model, out: Path) -> None:
    card, root = model.card, model.root
    if outside := [path for path in card.reads if Path(path).is_absolute() or ".." in Path(path).parts]:
        raise StagewiseError(
            f"Your code reads {listed(outside)}, outside the project, and an export could not hold that. "
            "Move it into the project, and read it by a relative path."
        )
    entries = {
        CARD_FILE: card.model_dump_json(indent=1).encode(),
        "requirements.txt": "".join(f"{each}\n" for each in card.requirements).encode(),
    }
    entries |= {f"models/{name}.zip": to_bytes(model.states[name]) for name in card.parts}
    for name in sorted({*card.code, *card.reads}):
        if root and (root / name).is_file():
            entries[f"project/{name}"] = (root / name).read_bytes()
    with replacing(out) as partial:
        partial.write_bytes(zipped(entries, compressed=True))


def load_export(path: Path, *, allow_code: bool = True) -> Model:
    card, root = read_card(path), None
    with opened(path) as file:
        states = {name: read_state(io.BytesIO(file.read(f"models/{name}.zip")), str(path)) for name in card.parts}
        abouts = [state["about"] for state in states.values()]
        runs_code = card.code or any(
            each["schema"]["function"] or each["recipe"]["kind"] == "custom" or each["recipe"].get("trusted")
            for each in abouts
        )
        if runs_code and not allow_code:
            raise StagewiseError(
                f"{path} has your own function, estimator or transformer, and loading would run that code."
            )
        if card.code or card.reads:
            folder = tempfile.mkdtemp(prefix="stagewise-")
            file.extractall(folder, [name for name in file.namelist() if name.startswith("project/")])
            (root := Path(folder, "project").resolve()).mkdir(exist_ok=True)
    try:
        model = Model(card, states, root, str(path))
    except BaseException:
        if root:
            shutil.rmtree(root.parent)
        raise
    if root:
        weakref.finalize(model, _remove, root.parent, os.getpid())
    return model


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # and not a server's forked worker
        shutil.rmtree(folder, ignore_errors=True)
