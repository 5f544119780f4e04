"""Stamps for the jobs of the user's own rules.

Snakemake's record of a job stays in `.snakemake/`, which neither git nor DVC restores. A stamp holds the same facts,
and the outputs' hashes, and travels with the results.
"""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from snakemake.io import is_flagged

from stagewise.config.settings import Settings
from stagewise.core import paths
from stagewise.core.digests import of_text
from stagewise.provenance import digests
from stagewise.provenance.graph import Graph, Step
from stagewise.provenance.staleness import Stamper
from stagewise.provenance.stamp import Stamp

UNHASHED = ("temp", "pipe", "service", "ancient", "storage_object")


class OwnRules:
    def __init__(self, workflow: Any, graph: Graph, stamper: Stamper) -> None:
        self._workflow, self._graph, self._stamper = workflow, graph, stamper
        self.steps: dict[Any, Step] = {}  # by job
        self.reasons: dict[Any, str] = {}  # of the jobs that must run
        self.settled: set[Any] = set()  # the jobs that need not, whatever the times of their files
        self.upstream: set[Any] = set()  # the jobs that Stagewise's steps are made from
        self._before: dict[Any, Stamp] = {}

    def review(self, own: list[Any], ours: list[Any]) -> None:
        """Compare each job that is new to the graph with its stamp."""
        dag = self._workflow.dag
        self.upstream = set(dag.bfs(dag.dependencies, *ours)).intersection(own)
        for job in own:
            # A job that waits for a checkpoint does not know its inputs yet.
            if job not in self.steps and not any(is_flagged(file, "checkpoint_target") for file in job.input):
                step = self.steps[job] = self._step(job)
                self._graph.add(step)
                self._judge(job, step)

    def _judge(self, job: Any, step: Step) -> None:
        changes = self._stamper.changes(step)
        # Snakemake makes a missing file only if something needs it. A file that a job with no input fetched may stay.
        stale = [each for each in changes if each.cause != "missing" and (job.input or each.cause != "absent")]
        protected = any(is_flagged(file, "protected") for file in job.output)
        if stale and not (protected and stale[0].cause == "absent"):
            self.reasons[job] = stale[0].text.replace("params changed: ", "its rule changed: ")
        elif not changes and not step.unhashed and not (job.conda_env_spec or job.container_img_url):
            self.settled.add(job)

    def started(self, job: Any) -> None:
        if step := self.steps.get(job):
            self._before[job] = self._stamper.expected(replace(step, outputs={}), afresh=True)

    def finished(self, job: Any) -> None:
        if step := self.steps.get(job):
            now = self._stamper.expected(step, afresh=True)
            # Within a group, a job's inputs are made after the group has started.
            before = {path: was for path, was in self._before.pop(job, now).inputs.items() if was != digests.MISSING}
            now.model_copy(update={"inputs": now.inputs if job.group else now.inputs | before}).write(self._placed(job))

    def tidy(self) -> None:
        """Put each stamp with the stage that now needs its job, and remove those of rules that are gone."""
        for job, step in list(self.steps.items()):
            if job in self.upstream and Path(step.stamp).exists():
                Path(step.stamp).replace(self._placed(job))
        for folder in (paths.OWN_STAMPS_BEFORE, paths.OWN_STAMPS_AFTER):
            for path in Path(folder).glob(f"*{paths.STAMP}"):
                if not self._workflow.is_rule(path.name.removesuffix(paths.STAMP).partition("@")[0]):
                    path.unlink()

    def _placed(self, job: Any) -> Path:
        step = self.steps[job]
        if job in self.upstream:
            self.steps[job] = replace(step, stamp=f"{paths.OWN_STAMPS_BEFORE}/{Path(step.stamp).name}")
        (path := Path(self.steps[job].stamp)).parent.mkdir(parents=True, exist_ok=True)
        return path

    def _step(self, job: Any) -> Step:
        rule, wildcards = job.rule, ", ".join(f"{key}={value}" for key, value in sorted(job.wildcards_dict.items()))
        file = f"{rule.name}{f'@{of_text(wildcards)[:16]}' if wildcards else ''}{paths.STAMP}"
        stamp = f"{paths.OWN_STAMPS_BEFORE}/{file}"
        code = [rule.shellcmd or rule.run_func_src, rule.wrapper, rule.template_engine]
        values = {"code": of_text(str(code))[:12], "params": self._workflow.persistence._params(job)}
        made = (file for maker in self._workflow.dag.dependencies[job] for file in maker.output if file in job.input)
        return Step(
            name=f"{rule.name} ({wildcards})" if wildcards else rule.name,
            settings=Settings(values),
            inputs={str(number): str(path) for number, path in enumerate([*job.input, *_scripts(job)])},
            outputs={str(number): str(path) for number, path in enumerate(job.output)},
            stamp=stamp if Path(stamp).exists() else f"{paths.OWN_STAMPS_AFTER}/{file}",
            unhashed=frozenset(
                str(path)
                for path in (*job.input, *job.output, *made)
                if any(is_flagged(path, flag) for flag in UNHASHED)
            ),
        )


def _scripts(job: Any) -> list[str]:
    """Return the job's script or notebook, and the project's programs that its shell command names."""
    rule = job.rule
    named = [
        str(each).format(wildcards=job.wildcards, params=job.params) for each in (rule.script, rule.notebook) if each
    ]
    files = [Path(rule.basedir.get_path_or_uri(secret_free=True), name) for name in named]
    files += map(Path, re.findall(r"[\w./-]+\.(?:py|R|r|sh|jl|sql|awk)\b", rule.shellcmd or ""))
    here = Path.cwd().resolve()
    inside = [
        file.resolve().relative_to(here) for file in files if file.is_file() and file.resolve().is_relative_to(here)
    ]
    return [file.as_posix() for file in inside if file.as_posix() not in job.output]
