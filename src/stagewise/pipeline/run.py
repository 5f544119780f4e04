"""One run of the workflow: which steps are out of date, and what the rules and hooks call.

Stamps decide what is stale. Snakemake is told through each rule's inputs: those of a settled step are
marked ancient, and a stale step gets one more, which is newer than its outputs.
"""

import atexit
import gc
import json
import logging
import os
import shutil
import signal
import tempfile
import uuid
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from stagewise import experiment
from stagewise.errors import StagewiseError, describe, listed
from stagewise.metrics import show_score
from stagewise.pipeline import console, housekeeping, paths, preflight
from stagewise.pipeline.launcher import INTERRUPTED
from stagewise.pipeline.plan import Plan, Step
from stagewise.pipeline.runner import Runner
from stagewise.pipeline.staleness import Stamper

SHARDED_SCORES = 200  # a search of fewer candidates times folds on a small table is one job
SMALL_MEGABYTES = 10
FAILURES = f"{housekeeping.RUNS}/failures"


class Run:
    def __init__(self, workflow: Any, *, ancient: Callable[[str], Any], update: Callable[[str], Any]) -> None:
        gc.freeze()  # what has been imported is no garbage, and searching it takes a fifth of a short run
        self._workflow, self._ancient, self._update = workflow, ancient, update
        self.tidied = f"{housekeeping.RUNS}/tidied-{uuid.uuid4().hex}"
        self._failures: dict[str, str] = {}
        # A cluster job parses the Snakefile again, always with --force, and decides nothing.
        self._deciding = workflow.is_main_process
        with console.refusing():
            self.plan = Plan(experiment.load())
            self._stamper = Stamper()
            self._runner = Runner(self.plan, self._stamper)
            if self._deciding:
                preflight.check_raw_files(self.plan)
        logging.getLogger("snakemake.logging").addFilter(console.Unrepeated(set(self.plan.steps)))

    # For the rules

    @property
    def models(self) -> list[str]:
        return list(self.plan.experiment.entries)

    def steps(self, *rules: str, combiners: bool | None = None) -> list[Step]:
        steps = (step for step in self.plan.steps.values() if step.rule in rules)
        return [step for step in steps if combiners in (None, step.combines)]

    def is_small(self, step: Step) -> bool:
        """Whether a step is over sooner than a cluster would start it."""
        return step.combines or self._megabytes < SMALL_MEGABYTES

    def inputs(self, step: Step, gather: Callable[[str], list[str]] | None = None) -> Callable[[Any], dict[str, Any]]:
        """Return an input function: Snakemake says what is forced only after it has parsed the rules."""

        def of(wildcards: Any) -> dict[str, Any]:
            # A settled step waits for nothing: if Snakemake ran it, it would skip stale steps below it.
            if step.name not in self._why:
                return {name: self._ancient(path) for name, path in step.inputs.items()}
            files = step.inputs | {f"after_{number}": path for number, path in enumerate(step.after)}
            shards = gather(self.shard_marker(step)) if gather and self.shardable(step) else []
            for path in step.files:
                if os.path.lexists(path) and os.lstat(path).st_mtime >= Path(self._trigger).stat().st_mtime:
                    os.utime(path, (0, 0), follow_symlinks=False)  # dated in the future
            return files | {"trigger": self._trigger, "shards": shards if len(shards) > 1 else []}

        return of

    def outputs(self, step: Step) -> dict[str, Any]:
        return {name: self._update(path) for name, path in (step.outputs | {"stamp": step.stamp}).items()}

    def targets(self, *, stage: str | None = None, model: str | None = None) -> list[str]:
        """Return the stamps of a stage or a model, and a job for `tidy` if there are old results to remove."""
        stamps = [
            step.stamp for step in self.plan.steps.values() if step.stage == stage or (model and step.model == model)
        ]
        return stamps + ([self.tidied] if stage and self._deciding and housekeeping.leftovers(self.plan) else [])

    def shardable(self, step: Step) -> bool:
        search = self.plan.experiment.params.search
        return step.settings["space"].size * search.folds * search.repeats >= SHARDED_SCORES or not self.is_small(step)

    def shard_marker(self, step: Step) -> str:
        return f"{housekeeping.RUNS}/shards/{step.name}/{{scatteritem}}"

    def reason(self, step: Step) -> Callable[[Any], str]:
        return lambda wildcards: self._why.get(step.name, "it was asked for")

    def search_threads(self, wildcards: Any) -> int:
        """On a cluster the profile's `max-threads` decides, whatever the login node has."""
        settings = self._workflow.resource_settings
        if self._workflow.local_exec or not settings.max_threads:
            return self._workflow.cores
        self._workflow.global_resources["_cores"] = max(settings.max_threads, settings.cores or 1)
        return settings.max_threads

    def memory(self, wildcards: Any, threads: int) -> int:
        """Return an estimate in MB, from the size of the training file."""
        return int(1000 + threads * 250 + (2 + 2 * threads) * self._megabytes)

    @cached_property
    def _megabytes(self) -> float:
        """Roughly the size of the training file as plain text."""
        train = Path(self.plan.experiment.params.data.train)
        size = sum(part.stat().st_size for part in (train, *train.rglob("*")) if part.is_file())
        return size / 1e6 * (1 if train.suffix in (".csv", ".tsv") else 4)

    def execute(self, name: str, threads: int) -> None:
        step = self.plan.steps[name]
        if not self._guarded(name, lambda: self._runner.run(step, threads)):
            console.say(f"{name}: kept, since nothing that it is made from changed")

    def execute_shard(self, name: str, scatteritem: str, threads: int, log: str) -> None:
        number, count = map(int, scatteritem.split("-of-"))
        self._guarded(name, lambda: self._runner.run_shard(self.plan.steps[name], number - 1, count, threads, log))

    # For the hooks

    def start(self) -> None:
        jobs = {job.rule.name for job in self._workflow.dag.needrun_jobs()}
        steps = [step for name, step in self.plan.steps.items() if name in jobs]
        if self._workflow.local_exec:
            # The limit on starting jobs spares a cluster. Here its timer only delays the end, or spins on a core.
            self._workflow.scheduler.job_rate_limiter = None
        signal.signal(signal.SIGINT, self._interrupt)
        with console.refusing():
            self._lock = housekeeping.lock()
            if steps:
                self._runner.launcher.preload(module for step in steps for module in step.modules)
            if searches := [step for step in steps if step.rule == "search"]:
                self._runner.check_models(searches)
            housekeeping.tidy(self.plan)
            housekeeping.break_links(path for step in steps for path in step.files)
            for step in steps:
                if step.name in self._forced and not self._workflow.touch:
                    Path(step.stamp).unlink(missing_ok=True)
                    if step.rule == "search":
                        shutil.rmtree(Path(paths.SCORES, step.settings["recipe"].kind), ignore_errors=True)

    def succeed(self) -> None:
        jobs = {job.rule.name for job in self._workflow.dag.jobs}
        with console.refusing():
            self._confirm(jobs)
        if "leaderboard" in jobs:
            console.say(f"\n{console.leaderboard(self.plan.experiment.metric)}\n")
        else:
            for step in self.steps("evaluate"):
                if step.name in jobs:
                    scores = json.loads(Path(step.outputs["metrics"]).read_bytes())
                    parts = (
                        f"{part} {show_score(scores[part].get(self.plan.experiment.metric))}"
                        for part in ("cv", "holdout")
                    )
                    console.say(f"{step.model}: {', '.join(parts)}")
        if "submission" in jobs and self.plan.experiment.params.data.test:
            console.say(f"Submission: {paths.SUBMISSION}")
        if "render" in jobs:
            console.say(f"Report: {paths.REPORT}")

    def fail(self) -> None:
        if self._runner.launcher.stopped:
            raise SystemExit(INTERRUPTED)
        failures = {path.name: path.read_text() for path in Path(FAILURES).glob("*")} | self._failures
        for job in self._workflow.scheduler.failed:
            if job.rule.name in self.plan.steps:
                failures.setdefault(job.rule.name, f"Its job was lost or killed. See {paths.LOGS}/, then run again.")
        steps_by_cause: dict[str, list[str]] = {}
        for name, cause in sorted(failures.items()):
            steps_by_cause.setdefault(cause, []).append(name)
        if failures:
            raise SystemExit("\n".join(f"Error in {listed(names)}: {cause}" for cause, names in steps_by_cause.items()))

    def _guarded(self, name: str, work: Callable[[], Any]) -> Any:
        self._runner.launcher.preload(self.plan.steps[name].modules)  # for a cluster job, which has no `start`
        try:
            return work()
        except (StagewiseError, OSError) as error:
            self._failures[name] = describe(error)
            if not self._deciding:
                Path(FAILURES).mkdir(parents=True, exist_ok=True)
                Path(FAILURES, name).write_text(describe(error))
            raise console.StepFailed from None

    def _interrupt(self, *_: object) -> None:
        self._runner.launcher.stop()
        raise KeyboardInterrupt

    def _confirm(self, jobs: set[str]) -> None:
        """Fail if anything was edited during the run, so that DVC does not record old results under new params."""
        plan, stamper = Plan(experiment.load()), Stamper()
        if plan.experiment.params != self.plan.experiment.params:
            raise StagewiseError("params.yaml changed during the run, so the results are out of date. Run again.")
        if not self._workflow.touch:
            for name, step in plan.steps.items():
                if name in jobs and (changes := stamper.changes(step)):
                    raise StagewiseError(f"{name} is already out of date: {changes[0].text}. Run again.")

    @cached_property
    def _trigger(self) -> str:
        with console.refusing():
            file = tempfile.NamedTemporaryFile(dir=".snakemake", prefix="stale-")  # noqa: SIM115
        atexit.register(file.close)
        return os.path.relpath(file.name)

    @cached_property
    def _forced(self) -> set[str]:
        settings = self._workflow.dag_settings
        asked = {*settings.forcerun, *(settings.targets if settings.forcetargets else ())}
        asked = {os.path.relpath(each) for each in asked}
        return {
            name
            for name, step in self.plan.steps.items()
            if settings.forceall or asked & {name, step.model, *step.files}
        }

    @cached_property
    def _why(self) -> dict[str, str]:
        """Return the steps that are forced, stale or downstream of one that is, each with its reason."""
        why: dict[str, str] = {}
        if not self._deciding:
            return why
        with console.refusing():
            preflight.check_settings(self._workflow)
        for step in self.plan.lineage(*self.plan.steps.values()):
            upstream = [parent.name for parent in self.plan.parents(step) if parent.name in why]
            if step.name in self._forced:
                why[step.name] = "forced"
            elif changes := self._stamper.changes(step):
                why[step.name] = "; ".join(change.text for change in changes[:4])
            elif upstream:
                why[step.name] = f"it follows {listed(upstream, most=3)}"
        return why
