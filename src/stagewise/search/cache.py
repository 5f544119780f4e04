"""Scores kept per candidate and fold. An entry is named by its own hash, so a damaged one is ignored."""

import hashlib
import io
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stagewise.core import paths
from stagewise.core.atomic import replacing
from stagewise.core.prediction import Prediction

Key = tuple[str, int]  # a candidate's values as JSON, and a fold


@dataclass(frozen=True)
class Result:
    train: float = np.nan
    valid: float = np.nan
    converged: bool = True
    error: str = ""
    prediction: Prediction | None = None
    curve: list[float] | None = None


class ScoreCache:
    """One folder holds the scores of one data set, split, recipe, code and set of library versions."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def claim(self, user: str) -> ScoreCache:
        """Note that this search is using the folder now, which keeps it from being pruned."""
        assert self._folder is not None
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / f"{user}{paths.CLAIM}").touch()
        return self

    def load(self, candidates: set[str] | None) -> dict[Key, Result]:
        results: dict[Key, Result] = {}
        for path in self._folder.glob("*.scores") if self._folder else ():
            content = path.read_bytes()
            if hashlib.sha256(content).hexdigest() != path.stem:
                continue
            stream = io.BytesIO(content)
            for candidate, fold, train, valid, converged, curve, names in json.loads(stream.readline()):
                arrays = {name: np.load(stream) for name in names}
                if (candidates is None or candidate in candidates) and (arrays or (candidate, fold) not in results):
                    prediction = Prediction(**arrays) if arrays else None
                    results[candidate, fold] = Result(train, valid, converged, "", prediction, curve)
        return results

    def store(self, results: dict[Key, Result]) -> None:
        index, body = [], io.BytesIO()
        for key, result in results.items():
            if not result.error:  # a failure may be the machine's, so it is tried again
                outputs = vars(result.prediction) if result.prediction else {}
                arrays = {name: array for name, array in outputs.items() if array is not None}
                index.append([*key, result.train, result.valid, result.converged, result.curve, list(arrays)])
                for array in arrays.values():
                    np.save(body, array)
        if self._folder and index:
            content = json.dumps(index).encode() + b"\n" + body.getvalue()
            with replacing(self._folder / f"{hashlib.sha256(content).hexdigest()}.scores") as partial:
                partial.write_bytes(content)
