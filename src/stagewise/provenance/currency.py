"""Whether a project's saved model is still the one that its params, data and code would give.

Only the stamps are read, and not the rules. An upgrade of Stagewise or of a library leaves a model usable.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stagewise.config import settings
from stagewise.config.experiment import Experiment
from stagewise.config.settings import Settings
from stagewise.core import paths
from stagewise.core.errors import StagewiseError, suggest
from stagewise.core.imports import USER_CODE
from stagewise.provenance import digests
from stagewise.provenance.staleness import Stamper, as_stamped, compare
from stagewise.provenance.stamp import Stamp
from stagewise.provenance.syntax import short_hash


class Currency:
    def __init__(self, root: Path, experiment: Experiment) -> None:
        self._root, self._experiment, self._stamper = root, experiment, Stamper(root)
        self.stamps: dict[str, Stamp] = {}  # those that were found to hold, by step
        self.files: set[str] = set()  # all that was looked at

    def require_model(self, model: str) -> None:
        self.require_search(model)
        for member in self._experiment.entries[model].recipe.members:
            self.require_model(member)
        self._require(f"{paths.MODELS}/{model}/refit", settings.refit(self._experiment, model), needed=True)

    def require_leaderboard(self) -> None:
        for model in self._experiment.entries:
            self.require_evaluation(model, needed=False)
        self._require(f"{paths.STAMPS}/leaderboard", settings.leaderboard(self._experiment), needed=True)

    def require_evaluation(self, model: str, *, needed: bool = True) -> None:
        self.require_search(model)
        self._require(f"{paths.MODELS}/{model}/evaluate", settings.evaluate(self._experiment, model), needed=needed)

    def require_search(self, model: str, *, needed: bool = False) -> None:
        if model not in self._experiment.entries:
            raise StagewiseError(f"There is no model {model!r}. {suggest(model, self._experiment.entries)}")
        if "split" not in self.stamps:
            self._require_data()
        self._require(f"{paths.MODELS}/{model}/search", settings.search(self._experiment, model), needed=needed)

    def _require_data(self) -> None:
        for step in (settings.ingest, settings.clean, settings.split):
            self._require(f"{paths.PROCESSED}/{step.__name__}", step(self._experiment))
        train = self._experiment.params.data.train
        if (ingest := self.stamps.get("ingest")) and Path(train) not in map(Path, ingest.inputs):
            raise StagewiseError(f"ingest is out of date: data.train is now {train}. Run `snakemake` first.")
        for stamp in self._own_rules():
            self._check(stamp, stamp.params, needed=False)

    def _own_rules(self) -> Iterator[Stamp]:
        """Yield the stamps of the user's rules that made the training table, or what that is made from."""
        found = filter(None, map(Stamp.read, (self._root / paths.OWN_STAMPS_BEFORE).glob(f"*{paths.STAMP}")))
        makers = {path: stamp for stamp in found for path in stamp.outputs}
        waiting = [path for stamp in self.stamps.values() for path in stamp.inputs | stamp.reads]
        while waiting:
            if stamp := makers.pop(waiting.pop(), None):
                waiting += stamp.inputs
                yield stamp

    def _require(self, stem: str, now: Settings, *, needed: bool = False) -> None:
        """A step that is not `needed` may lack its stamp or outputs, since only the models may have been pulled."""
        self.files.add(f"{stem}{paths.STAMP}")
        if stamp := Stamp.read(self._root / f"{stem}{paths.STAMP}"):
            unedited = stamp.written and stamp.written == now.written
            self._check(
                stamp, stamp.params if unedited else _comparable(as_stamped(now.values), stamp.params), needed=needed
            )
        elif needed:
            raise StagewiseError(f"{stem}{paths.STAMP} has not been made yet. Run `snakemake` first.")

    def _check(self, then: Stamp, params: dict[str, object], *, needed: bool) -> None:
        if then.step in self.stamps:
            return
        own = {name: self._hash(name) for name in then.code if name.startswith(f"{USER_CODE}/")}
        self.files.update(then.inputs, then.reads, own, then.outputs if needed else ())
        present = {
            path: digest for path, digest in self._stamper.digests(then.inputs).items() if digest != digests.MISSING
        }
        now = {
            "params": params,
            "inputs": then.inputs | present,
            "reads": self._stamper.digests(then.reads),
            "code": then.code | own,
            "outputs": self._stamper.digests(then.outputs) if needed else then.outputs,
        }
        if change := next(compare(then, then.model_copy(update=now)), None):
            raise StagewiseError(f"{then.step} is out of date: {change.text}. Run `snakemake` first.")
        self.stamps[then.step] = then

    def _hash(self, name: str) -> str:
        path = self._root / name
        return short_hash(path.read_bytes()) if path.is_file() else digests.MISSING


def _comparable(now: Any, then: Any) -> Any:
    """Return today's settings without the keys that the stamp's release lacked, where they are unset."""
    if not isinstance(now, dict) or not isinstance(then, dict):
        return now
    kept = {key: value for key, value in now.items() if key in then or value not in (None, [], "")}
    return {key: value if key == "fixed" else _comparable(value, then.get(key)) for key, value in kept.items()}
