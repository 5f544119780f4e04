"""One run of the workflow: which steps are out of date, doing them, and saying how it went."""

import json
import shutil
import signal
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from stagewise.config import experiment
from stagewise.core import paths
from stagewise.core.errors import StagewiseError, describe, listed
from stagewise.engine import console, housekeeping
from stagewise.engine.launcher import INTERRUPTED
from stagewise.engine.progress import Progress
from stagewise.engine.runner import Runner, Tell
from stagewise.engine.worker import logged_seconds
from stagewise.provenance.graph import Graph, Step
from stagewise.provenance.staleness import Stamper

FAILURES = f"{paths.RUN}/failures"


class StepFailed(Exception):
    """Tells Snakemake that a job failed. The cause is shown once, when the run ends."""


class Run:
    def __init__(self) -> None:
        self.experiment, self.graph, self.stamper = experiment.load(), Graph(), Stamper()
        self.forced: set[str] = set()
        self.progress = Progress({}, self.experiment.scoring, shown=False)
        self._runner = Runner(self.experiment, self.graph, self.stamper)
        self._reasons: dict[str, str | None] = {}
        self._failures: dict[str, str] = {}
        self._started = False

    def own_reason(self, step: Step) -> str | None:
        """Return why a step must run whatever the steps before it do."""
        if step.name not in self._reasons:
            changes = [] if step.name in self.forced else self.stamper.changes(step)
            texts = ["forced"] if step.name in self.forced else [change.text for change in changes]
            self._reasons[step.name] = "; ".join(texts[:2]) or None
        return self._reasons[step.name]

    def reason(self, step: Step) -> str | None:
        """Return why a step may have to run."""
        if own := self.own_reason(step):
            return own
        stale = [each.name for each in self.graph.lineage(step)[:-1] if self.own_reason(each)]
        return f"it follows {listed(stale, most=3)}" if stale else None

    def start(self, steps: list[Step], others: Mapping[str, str], *, quiet: bool) -> None:
        """Prepare for these steps, and for the user's own jobs, which come with their reasons."""
        self._started = True
        signal.signal(signal.SIGINT, self._interrupt)
        if steps:
            self._runner.preload(steps)
        if not quiet:
            why = {step.name: reason for step in steps if (reason := self.own_reason(step))}
            for line in console.reasons({**others, **why}, len(steps) - len(why)):
                console.say(line)
        for step in steps:  # what can be hashed while the server imports its libraries
            self.stamper.code.of(step.script, step.settings.imports)
            self.stamper.digests(path for path in step.inputs.values() if path not in self.graph.makers)
        self.check(steps)
        housekeeping.break_links(path for step in steps for path in step.files)
        for step in steps:
            if step.name in self.forced:
                Path(step.stamp).unlink(missing_ok=True)
                if step.is_search:
                    shutil.rmtree(Path(paths.SCORES, step.settings.values["recipe"].kind), ignore_errors=True)
        seconds = {step.name: _expected_seconds(step) for step in steps} | dict.fromkeys(others, 1.0)
        self.progress = Progress(seconds, self.experiment.scoring, shown=not quiet)
        for step in self.graph.steps.values():
            if step.name not in seconds and not self._reasons.get(step.name, "unchecked"):
                self._note_score(step)

    def lend_cores(self, count: int) -> None:
        """Have the jobs share out this many cores among themselves."""
        self._runner.cores = count

    def check(self, steps: list[Step]) -> None:
        """Refuse the models that could not be searched or saved."""
        if searches := [step for step in steps if step.is_search]:
            self._runner.preload(searches)
            self._runner.check_models(searches)

    def execute(self, step: Step, threads: int) -> None:
        self._guarded(step, lambda tell: self._runner.run(step, threads, tell))

    def execute_shard(self, script: Path, search: Step, scatteritem: str, threads: int, log: str) -> None:
        number, count = map(int, scatteritem.split("-of-"))
        self._guarded(
            search,
            lambda tell: self._runner.run_shard(script, search, threads, log, tell, number=number - 1, count=count),
        )

    def finished(self, name: str) -> None:
        if step := self.graph.steps.get(name):
            self._note_score(step)
        self.progress.advance(name, 1)

    def confirm(self, steps: Collection[Step]) -> None:
        """Fail if anything was edited during the run, so that DVC does not record old results under new params."""
        if experiment.load().params != self.experiment.params:
            raise StagewiseError("params.yaml changed during the run, so the results are out of date. Run again.")
        self.stamper.code.remember()
        housekeeping.prune_scores(name for name, step in self.graph.steps.items() if step.is_search)
        stamper = Stamper()
        for step in steps:
            if changes := [change for change in stamper.changes(step) if step.script or change.cause == "input"]:
                raise StagewiseError(f"{step.name} is already out of date: {changes[0].text}. Run again.")

    def failure(self, lost: Collection[str]) -> str:
        """Return why the run failed, or nothing if only the user's own jobs did. The `lost` steps failed too."""
        if self._runner.launcher.stopped:
            return INTERRUPTED
        unexplained = dict.fromkeys(lost, f"Its job was lost or killed. See {paths.LOGS}/, then run again.")
        return console.failures(
            unexplained | {path.name: path.read_text() for path in Path(FAILURES).glob("*")} | self._failures
        )

    def _guarded(self, step: Step, work: Callable[[Tell], Any]) -> None:
        def tell(news: str | float) -> None:
            if isinstance(news, str):
                self.progress.say(news)
            else:
                self.progress.advance(step.name, 0.95 * news)

        try:
            self._runner.preload([step])  # for a cluster job, which has no `start`
            work(tell)
        except (StagewiseError, OSError) as error:
            self._failures[step.name] = describe(error)
            if not self._started:
                Path(FAILURES).mkdir(parents=True, exist_ok=True)
                Path(FAILURES, step.name).write_text(describe(error))
            raise StepFailed from None

    def _note_score(self, step: Step) -> None:
        if step.script and step.settings.model and "chosen" in step.outputs:
            self.progress.scored(
                step.settings.model, json.loads(Path(step.outputs["chosen"]).read_bytes())["curve"][-1]
            )

    def _interrupt(self, *_: object) -> None:
        self._runner.launcher.stop()
        raise KeyboardInterrupt


def _expected_seconds(step: Step) -> float:
    """Return what the step took last time, or else a guess on the scale of a small table."""
    space = step.settings.values.get("space")
    guess = 0.5 + 0.01 * space.size if space else 0.7 if step.name in ("probe_models", "render") else 0.1
    return logged_seconds(step.log) or guess
