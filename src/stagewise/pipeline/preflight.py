"""Checks of how the workflow was started."""

import os
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from stagewise.errors import StagewiseError
from stagewise.pipeline.plan import Plan


def check_settings(workflow: Any) -> None:
    if workflow.config:
        raise StagewiseError(
            "--config and --configfile would hide a change from DVC. "
            "Edit params.yaml, or use `dvc exp run -S key=value`."
        )
    execution = workflow.execution_settings
    if execution is None:  # --dag and the like run nothing
        return
    holds = {
        "rerun-triggers: [mtime]": {str(trigger) for trigger in workflow.dag_settings.rerun_triggers} == {"mtime"},
        "nolock: true": not execution.lock,
        "ignore-incomplete: true": execution.ignore_incomplete,
        "force-use-threads: true": execution.use_threads,
    }
    if missing := [setting for setting, held in holds.items() if not held]:
        raise StagewiseError(
            f"The workflow needs these settings in profiles/default/config.yaml: {'; '.join(missing)}. "
            "Restore that file, and do not override them."
        )


def check_raw_files(plan: Plan) -> None:
    for step in plan.steps.values():
        for key, file in step.raw.items():
            if Path(file).exists():
                _check_dvc_watches(Path(file))
            elif Path(f"{file}.dvc").exists():
                raise StagewiseError(f"{file} is tracked by DVC but is not here. Run `dvc pull`.")
            else:
                raise StagewiseError(f"params.yaml: data.{key}: there is no file {file}. Correct the path.")


def _check_dvc_watches(file: Path) -> None:
    if "DVC_STAGE" in os.environ and Path("dvc.yaml").exists():
        stages = YAML(typ="safe").load(Path("dvc.yaml")).get("stages", {})
        watched = [Path(dep).absolute() for stage in stages.values() for dep in stage.get("deps", ())]
        if not any(file.absolute().is_relative_to(dep) for dep in watched):
            raise StagewiseError(
                f"DVC would not see a change to {file}. "
                "Move it into data/raw, or add it to the deps of `prepare` in dvc.yaml."
            )
