"""Snakemake's own messages, less those that the progress display and the stamps make needless."""

import logging
from collections.abc import Callable

from stagewise.engine.run import Run, StepFailed

# Of a real run, which has the progress display.
ROUTINE_EVENTS = ("run_info", "resources_info", "progress", "job_finished", "job_started")
ROUTINE = (
    *("Building DAG", "Using shell", "Select jobs to execute", "Touching output file .stagewise/"),
    *("Complete log", "Updating checkpoint", "Elapsed time"),
)
# These would only repeat, as a traceback or in Snakemake's terms, what a step's own message says.
REPEATS = (StepFailed.__name__, "(updating job failed)", "because a job execution failed", "Reasons:\n")


class Messages(logging.Filter):
    def __init__(self, run: Run, is_ours: Callable[[str], bool], *, brief: bool) -> None:
        super().__init__()
        self._run, self._is_ours, self._brief = run, is_ours, brief

    def filter(self, record: logging.LogRecord) -> bool:
        event, text = str(getattr(record, "event", "")), record.getMessage()
        rule = getattr(record, "rule_name", "")
        if any(words in text for words in REPEATS) or (event == "job_error" and self._is_ours(rule)):
            return False
        if self._brief and record.levelno <= logging.INFO:
            is_target = event == "job_info" and not getattr(record, "output", None)
            if event in ROUTINE_EVENTS or text.startswith(ROUTINE) or is_target or self._is_ours(rule):
                return False
        if event == "job_info" and (step := self._run.graph.steps.get(rule)) and step.script:
            record.rule_msg = f"{rule}: {self._run.reason(step) or 'it follows a rule of yours'}"
        self._run.progress.clear()
        return True
