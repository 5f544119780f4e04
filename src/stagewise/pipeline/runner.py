"""Running one step: check its stamp, do the work aside, move the outputs into place, stamp them."""

from pathlib import Path
from typing import Any

from stagewise.atomic import partial_path, replacing
from stagewise.errors import StagewiseError, listed
from stagewise.pipeline import history, paths
from stagewise.pipeline.job import Job
from stagewise.pipeline.launcher import Launcher
from stagewise.pipeline.plan import Plan, Step
from stagewise.pipeline.staleness import Stamper
from stagewise.pipeline.stamp import Stamp


class Runner:
    def __init__(self, plan: Plan, stamper: Stamper) -> None:
        self._plan, self._stamper = plan, stamper
        self.launcher = Launcher()

    def run(self, step: Step, threads: int) -> bool:
        """Bring a step up to date, and return whether that took any work."""
        if not self._stamper.changes(step, afresh=True):
            return False
        before = self._stamper.expected(step, afresh=True)
        outputs = {name: partial_path(Path(path)) for name, path in step.outputs.items()}
        try:
            self.launcher.run(step.action, self._job(step, before, outputs, threads), step.settings, step.log)
            if edited := [
                path for path, was in before.inputs.items() if self._stamper.digest(path, afresh=True) != was
            ]:
                raise StagewiseError(f"{listed(edited)} changed during the run. Run the same command again.")
            for name, partial in outputs.items():
                partial.replace(step.outputs[name])
        finally:
            for partial in outputs.values():
                partial.unlink(missing_ok=True)
        made = {path: self._stamper.digest(path, afresh=True) for path in step.outputs.values()}
        stamp = before.model_copy(update={"outputs": made})
        if "submission" in step.outputs and self._plan.experiment.params.data.test:
            history.record(self._plan, step, stamp)
        with replacing(Path(step.stamp)) as partial:
            partial.write_text(stamp.text())
        return True

    def run_shard(self, search: Step, number: int, count: int, threads: int, log: str) -> None:
        if self._stamper.changes(search, afresh=True):
            job = self._job(search, self._stamper.expected(search), {}, threads)
            self.launcher.run("search.shard", job, search.settings | {"number": number, "count": count}, log)

    def check_models(self, searches: list[Step]) -> None:
        """Refuse unknown estimators and parameters, which only the libraries can tell."""
        entries: dict[Any, Any] = {step.model: (step.settings["recipe"], step.settings["space"]) for step in searches}
        self.launcher.run(
            "search.check", Job("check", {}, {}, 1, "", ""), {"entries": entries}, f"{paths.LOGS}/check.log"
        )

    def _job(self, step: Step, stamp: Stamp, outputs: dict[str, Path], threads: int) -> Job:
        inputs = {name: Path(path) for name, path in (step.raw | step.inputs).items()}
        origin = ("inputs", "code", "libraries")
        return Job(step.name, inputs, outputs, threads, stamp.digest(*origin), stamp.digest(*origin, "params"))
