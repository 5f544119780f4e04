"""What Stagewise's rules do differently from plain Snakemake's.

Stamps, and not file times, decide which of them run. Their scripts run in forks of one server. They keep their old
outputs until the new ones are whole. None of this uses `onstart` and the other hooks, which stay the user's.
"""

import gc
import logging
import os
from collections.abc import Callable, Iterable
from copy import deepcopy
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError
from snakemake.io import is_callable, is_flagged

from stagewise.config.params import Params
from stagewise.core import paths
from stagewise.core.errors import StagewiseError, listed
from stagewise.engine import console, dvc_stages, housekeeping
from stagewise.engine.adapter import records, scheduling
from stagewise.engine.adapter.messages import Messages
from stagewise.engine.adapter.own_rules import OwnRules
from stagewise.engine.adapter.resources import Resources
from stagewise.engine.run import Run
from stagewise.provenance.graph import Step
from stagewise.provenance.stamp import Stamp


class Attachment:
    """Made before Stagewise's rules are read, and told to `adopt` them afterwards."""

    def __init__(self, workflow: Any) -> None:
        gc.freeze()  # what has been imported is no garbage, and searching it takes a fifth of a short run
        with console.refusing():
            self.run = Run()
        self.experiment, self._graph = self.run.experiment, self.run.graph
        self._workflow, self._own = workflow, OwnRules(workflow, self._graph, self.run.stamper)
        self.resources = Resources(workflow, self.experiment)
        self._earlier_rules = {rule.name for rule in workflow.rules}
        self._rules: dict[str, Any] = {}  # ours that run a script
        self._executing = self._busy = False
        workflow.stagewise = self
        self._their_flags = deepcopy(workflow.modifier.default_output_flags)
        workflow.set_default_output_flags(workflow.globals["update"])  # or a job would start by deleting its outputs

    # For the rules

    def wait_for(self, files: Iterable[str], *, if_stale: str | None = None) -> Callable[[Any], list[str]]:
        """Return inputs that only order the jobs, and stay out of the stamp. They may hold for a stale step alone."""

        def inputs(wildcards: Any) -> list[str]:
            if if_stale and not (self._workflow.is_main_process and self.run.reason(self._graph.steps[if_stale])):
                return []
            return list(files)

        return inputs

    # Taking the rules over

    def adopt(self) -> None:
        workflow = self._workflow
        workflow.modifier.default_output_flags = self._their_flags
        for rule in workflow.rules:
            if rule.script and rule.name not in self._earlier_rules:
                self._rules[rule.name] = rule
                self._adopt(rule)
        self._prepare_dag, self._build_dag, self._execute = workflow._prepare_dag, workflow._build_dag, workflow.execute
        workflow._prepare_dag, workflow._build_dag, workflow.execute = self._prepare, self._build, self._run_jobs

    def _adopt(self, rule: Any) -> None:
        script = Path(os.path.normpath(Path(rule.basedir.get_path_or_uri(secret_free=True), rule.script)))
        settings = rule.params.settings
        if rule.has_wildcards():

            def run_shard(
                _: Any, __: Any, ___: Any, wildcards: Any, threads: int, ____: Any, log: Any, *rest: Any
            ) -> None:
                search = self._graph.steps[f"search_{settings.model}"]
                self.run.execute_shard(script, search, wildcards.scatteritem, threads, log[0])

            rule.run_func = run_shard
            return
        inputs = {name: str(path) for name, path in rule.input.items() if not is_callable(path)}
        outputs = {name: str(path) for name, path in rule.output.items()}
        stamp = outputs.pop("stamp")
        self._graph.add(step := Step(rule.name, settings, inputs, outputs, stamp, script, str(rule.log[0])))
        rule.run_func = lambda _input, _output, _params, _wildcards, threads, *_: self.run.execute(step, threads)

    # Building the graph of jobs

    def _prepare(self, *arguments: Any, **options: Any) -> None:
        workflow = self._workflow
        self._own_rules = [rule for rule in workflow.rules if rule.output and rule.name not in self._rules]
        self._prepare_dag(*arguments, **options | {"nolock": True})  # a kill would leave Snakemake's lock behind
        records.leave_out(workflow.persistence, lambda job: job.rule.name in self._rules, self._log_of)
        if not workflow.is_main_process:  # a cluster job reads the Snakefile again, and decides nothing
            return
        with console.refusing():
            self._check_start()
        dag, steps = workflow.dag, list(self._graph.steps.values())
        self._asked, self._allowed = {rule.name for rule in dag.forcerules}, dag.rules_allowed_for_needrun
        for step in steps:
            if self._asked & {step.name, step.settings.model} or not dag.forcefiles.isdisjoint(step.files):
                self.run.forced.add(step.name)
            self._rules[step.name].set_input(*self._lookups_made_by_rules(step))
        self._update_needrun, dag.update_needrun = dag.update_needrun, self._decide

    def _log_of(self, path: str) -> tuple[str, str] | None:
        if path.startswith(paths.RUN):
            return "shard", ""
        step = self._graph.makers.get(path)
        return (step.name, step.log) if step and step.script else None

    def _made_by_own_rule(self, path: str) -> bool:
        return any(rule.is_producer(path) for rule in self._own_rules)

    def _lookups_made_by_rules(self, step: Step) -> list[str]:
        """Return the files that the step's user code names or has read, and that a rule must make first."""
        if not self._own_rules or not (reached := self.run.stamper.code.of(None, step.settings.imports)).user_hashes:
            return []
        stamp = Stamp.read(Path(step.stamp))
        read = stamp.reads if stamp and reached.user_hashes.items() <= stamp.code.items() else {}
        return [path for path in sorted({*map(os.path.normpath, reached.paths), *read}) if self._made_by_own_rule(path)]

    def _check_start(self) -> None:
        given = self._workflow.config_settings
        if (given.config or given.configfiles) and (not self._own_rules or given.config.keys() & Params.model_fields):
            raise StagewiseError(
                "--config and --configfile would hide a change from DVC. "
                "Edit params.yaml, or use `dvc exp run -S key=value`."
            )
        data = self.experiment.params.data
        for key, file in (("train", data.train), ("test", data.test), *(("extra", each) for each in data.extra or ())):
            if file and self._executing and not Path(file).exists() and not self._made_by_own_rule(file):
                if Path(f"{file}.dvc").exists():
                    raise StagewiseError(f"{file} is tracked by DVC but is not here. Run `dvc pull`.")
                raise StagewiseError(f"params.yaml: data.{key}: there is no file {file}. Correct the path.")
            if file and any(
                is_flagged(each, "temp") and each.match(file) for rule in self._own_rules for each in rule.output
            ):
                raise StagewiseError(f"{file} is data.{key}, which results are traced to. Remove temp() from it.")
            if file in self._graph.makers:
                raise StagewiseError(f"params.yaml: data.{key}: Stagewise writes {file} itself. Choose another name.")

    async def _decide(self, *arguments: Any, **options: Any) -> None:
        """Force the stale jobs, and bar Snakemake's own checks from the rest. Jobs below a forced one follow it."""
        dag = self._workflow.dag
        ours = [job for job in dag.jobs if job.rule.name in self._rules]
        for processor in dag.dag_processors:  # one would import a notebook library, to see that our scripts exist
            processor.processed_jobs.update(ours)
        own = [job for job in dag.jobs if job.rule in self._own_rules]
        settled = set(self._rules)
        for job in ours:
            if (step := self._graph.steps.get(job.rule.name)) and self.run.own_reason(step):
                dag.forcerules.add(job.rule)
                settled.remove(step.name)
        if own:
            self._own.review(own, ours)
            dag.forcefiles.update(file for job in self._own.reasons for file in job.output)
            unsettled = {
                job.rule.name
                for job in own
                if job not in self._own.settled or not dag.forcefiles.isdisjoint(job.output)
            }
            settled |= {job.rule.name for job in own} - unsettled - self._asked
        dag.rules_allowed_for_needrun = set(self._allowed or (rule.name for rule in self._workflow.rules)) - settled
        await self._update_needrun(*arguments, **options)

    def _build(self) -> None:
        self._build_dag()
        workflow = self._workflow
        if not (self._executing and workflow.is_main_process):
            return
        names = {job.rule.name for job in workflow.dag.needrun_jobs()}
        steps = [step for step in self._graph.steps.values() if step.script and step.name in names]
        if workflow.dryrun:
            with console.refusing():
                self.run.check(steps)
            return
        self._follow_jobs()
        if workflow.touch:
            return
        with console.refusing():
            housekeeping.tidy(self._is_made)
            self._own.tidy()
            jobs = list(workflow.dag.needrun_jobs())
            own = {
                self._own.steps[job].name: self._own.reasons.get(job) or str(workflow.dag.reason(job))[:150]
                for job in jobs
                if job in self._own.steps
            }
            self._busy = bool(steps or own)
            if self._busy:
                self.run.start(steps, own, quiet=self._quiet)
        if workflow.local_exec:
            scheduling.start_slow_models_first(workflow.dag, self._graph)
            # Snakemake alone knows of the cores that the user's jobs take.
            if steps and not own and not self.resources.table_is_huge:
                scheduling.count_searches_as_one_core(jobs, self._graph)
                self.run.lend_cores(workflow.cores)
        workflow.iocache.clear()  # files have gone since Snakemake looked

    # Running the jobs

    @property
    def _quiet(self) -> bool:
        return bool({"all", "progress"} & set(map(str, self._workflow.output_settings.quiet or ())))

    def _follow_jobs(self) -> None:
        dag, persistence = self._workflow.dag, self._workflow.persistence
        started, finish, check_output_mtime = persistence.started, dag.finish, dag.check_output_mtime

        def start(job: Any, external_jobid: str | None = None) -> None:
            self._own.started(job)
            started(job, external_jobid)

        async def finish_job(job: Any, *arguments: Any, **options: Any) -> Any:
            for each in job if job.is_group() else [job]:
                self._own.finished(each)
                if not self._workflow.touch:
                    self.run.finished(self._own.steps[each].name if each in self._own.steps else each.rule.name)
            return await finish(job, *arguments, **options)

        async def check_times(job: Any, *arguments: Any) -> None:
            if job.rule.name not in self._rules:  # a raw file from the future is no matter to a stamp
                await check_output_mtime(job, *arguments)

        persistence.started, dag.finish, dag.check_output_mtime = start, finish_job, check_times

    def _run_jobs(self, executor_plugin: Any, *arguments: Any, **options: Any) -> Any:
        workflow, executor = self._workflow, executor_plugin.common_settings
        self._executing = True
        brief = not executor.dryrun_exec and not workflow.output_settings.verbose
        logging.getLogger("snakemake.logging").addFilter(Messages(self.run, self._rules.__contains__, brief=brief))
        if not workflow.is_main_process or executor.dryrun_exec:
            return self._execute(executor_plugin, *arguments, **options)
        if executor.local_exec:
            # The limit on starting jobs spares a cluster. Here its timer only delays the end, or spins on a core.
            workflow.scheduling_settings.max_jobs_per_timespan = None
            self.resources.limit_memory()
        with console.refusing(), housekeeping.lock():
            if Path("dvc.yaml").exists() and "cmd: snakemake report" in Path("dvc.yaml").read_text("utf-8"):
                console.say("`dvc repro` will not build your own rules in this older project. Run `stagewise upgrade`.")
            try:
                outcome = self._execute(executor_plugin, *arguments, **options)
            except WorkflowError:
                lost = [job.rule.name for job in getattr(workflow.scheduler, "failed", ()) if not job.is_group()]
                if failure := self.run.failure(
                    [name for name in lost if name in self._rules.keys() & self._graph.steps]
                ):
                    raise SystemExit(failure) from None
                raise
            finally:
                self.run.progress.close()
            if not executor.touch_exec and not workflow.remote_execution_settings.immediate_submit:
                self._conclude()
        return outcome

    def _conclude(self) -> None:
        jobs = list(self._workflow.dag.jobs)
        ours = {
            job.rule.name: self._graph.steps[job.rule.name]
            for job in jobs
            if job.rule.name in self._rules.keys() & self._graph.steps
        }
        if self._busy:
            self.run.confirm([*ours.values(), *(self._own.steps[job] for job in jobs if job in self._own.steps)])
        self.run.stamper.code.remember()
        if added := dvc_stages.watch(self._stage_files(ours.values()), self._is_made):
            console.say(f"dvc.yaml now lists {listed(added)}, so that DVC sees a change there.")
        if self._busy and "all" not in map(str, self._workflow.output_settings.quiet or ()):
            for line in console.results(self.experiment, ours):
                console.say(line)

    def _is_made(self, path: str) -> bool:
        return path in self._graph.makers or self._made_by_own_rule(path)

    def _stage_files(self, ours: Iterable[Step]) -> dict[str, dvc_stages.Files]:
        """Return the files of the user's that each of DVC's stages reads and writes."""
        stages = {name: dvc_stages.Files([], []) for name in ("prepare", "train", "report")}
        for step in ours:
            stage = (
                "prepare" if step.stamp.startswith(paths.PROCESSED) else "train" if step.settings.model else "report"
            )
            stamp = (
                Stamp.read(Path(step.stamp))
                if self.run.stamper.code.of(None, step.settings.imports).user_hashes
                else None
            )
            stages[stage].inputs.extend(path for path in step.inputs.values() if path not in self._graph.makers)
            stages[stage].inputs.extend(stamp.reads if stamp else ())
        complete = "render" in {step.name for step in ours}  # only then is it known which stage needs a job
        for job, step in self._own.steps.items():
            if job in self._own.upstream or complete:
                files = stages["prepare" if job in self._own.upstream else "report"]
                files.inputs.extend(path for path in step.inputs.values() if path not in step.unhashed)
                files.inputs.extend(os.path.relpath(path) for path in (job.rule.snakefile, *self._workflow.configfiles))
                files.outputs.extend(
                    path for path in step.outputs.values() if path not in step.unhashed and Path(path).exists()
                )
        return stages

    def review_own_rules(self) -> None:
        """Add the user's own jobs to the graph, with no run."""
        if any(rule.output and rule.name not in self._rules for rule in self._workflow.rules):
            self._prepare(forceall=False, ignore_incomplete=True, lock_warn_only=True)
            self._build_dag()
