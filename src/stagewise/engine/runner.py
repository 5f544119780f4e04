"""Running one step: check its stamp, do the work aside, move the outputs into place, stamp them."""

import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stagewise.config.experiment import Experiment
from stagewise.core import paths
from stagewise.core.atomic import partial_path
from stagewise.core.digests import of_text
from stagewise.core.errors import StagewiseError, listed
from stagewise.core.job import Job
from stagewise.engine.launcher import Launcher
from stagewise.engine.worker import Call
from stagewise.provenance.graph import Graph, Step
from stagewise.provenance.history import History
from stagewise.provenance.reads import ReadLog
from stagewise.provenance.staleness import Stamper
from stagewise.provenance.stamp import Stamp

Tell = Callable[[str | float], None]


class Runner:
    def __init__(self, experiment: Experiment, graph: Graph, stamper: Stamper) -> None:
        self._experiment, self._graph, self._stamper = experiment, graph, stamper
        self._history = History()
        self.launcher = Launcher()
        self.cores: int | None = None  # of the run, if its jobs lend them to each other

    def preload(self, steps: list[Step]) -> None:
        if self.launcher.preloading:
            return
        # What one job alone imports is left to it, since that job may turn out to have nothing to do.
        uses = Counter(module for step in steps if step.script for module in self._stamper.code.imports_of(step.script))
        imported = [module for module, count in uses.items() if count > 1]
        self.launcher.preload([*imported, *(module for step in steps for module in step.settings.imports)])

    def run(self, step: Step, threads: int, tell: Tell) -> bool:
        """Bring a step up to date, and return whether that took any work."""
        if not self._stamper.changes(step, afresh=True):
            return False
        assert step.script is not None
        started, before = time.time(), self._stamper.expected(step, self._reads(step), afresh=True)
        outputs = {name: partial_path(Path(path)) for name, path in step.outputs.items()}
        try:
            self.launcher.run(self._call(step.script, step, before, outputs, threads, step.log), tell)
            reads = self._stamper.digests(self._reads(step), afresh=True)
            known = before.inputs | {path: digest for path, digest in before.reads.items() if path in reads}
            edited = [path for path, now in self._stamper.digests(known, afresh=True).items() if now != known[path]]
            edited += [
                path for path in reads.keys() - known if Path(path).exists() and Path(path).stat().st_ctime > started
            ]
            if edited:
                raise StagewiseError(f"{listed(edited)} changed during the run. Run the same command again.")
            for name, partial in outputs.items():
                partial.replace(step.outputs[name])
        finally:
            for partial in outputs.values():
                partial.unlink(missing_ok=True)
        made = self._stamper.digests(step.outputs.values(), afresh=True)
        stamp = before.model_copy(update={"outputs": made, "reads": reads})
        if "submission" in step.outputs and self._experiment.params.data.test:
            self._history.record(self._graph, step, stamp, self._experiment.text)
        stamp.write(Path(step.stamp))
        return True

    def run_shard(self, script: Path, search: Step, threads: int, log: str, tell: Tell, **share: int) -> None:
        if self._stamper.changes(search, afresh=True):
            stamp = self._stamper.expected(search, self._reads(search))
            self.launcher.run(self._call(script, search, stamp, {}, threads, log, **share), tell)

    def check_models(self, searches: list[Step]) -> None:
        """Refuse unknown estimators and parameters, which only the libraries can tell."""
        params = self._experiment.params
        models = {
            "models": {step.settings.model: step.settings.values for step in searches},
            "features": params.features,
            "weighted": bool(params.data.weight),
        }
        job = Job("check", {}, {}, 1, "")
        self.launcher.run(
            Call("stagewise.artifacts.rehearsal.check_models", job, models, f"{paths.LOGS}/check.log"), print
        )

    def _read_log(self, step: Step) -> ReadLog | None:
        own = self._stamper.code.of(None, step.settings.imports).user_hashes
        return ReadLog(of_text(str(own))[:32]) if own else None

    def _reads(self, step: Step) -> list[str]:
        """Return the files that the user's code in this step is known to read."""
        if not (log := self._read_log(step)):
            return []
        reached = self._stamper.code.of(None, step.settings.imports)
        return [path for path in log.files(reached.paths) if path not in reached.hashes and path not in step.files]

    def _call(
        self, script: Path, step: Step, stamp: Stamp, outputs: dict[str, Path], threads: int, log: str, **more: Any
    ) -> Call:
        inputs = {name: Path(path) for name, path in step.inputs.items()}
        job = Job(step.name, inputs, outputs, threads, stamp.digest("inputs", "code", "libraries", "reads"))
        return Call(script, job, step.settings.values | more, log, self._read_log(step), self.cores)
