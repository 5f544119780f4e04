"""Snakemake's record of jobs, which it keeps for the user's rules alone."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from stagewise.engine.worker import logged_seconds


def leave_out(
    persistence: Any, is_ours: Callable[[Any], bool], log_of: Callable[[str], tuple[str, str] | None]
) -> None:
    """Record, mark and back up nothing for Stagewise's steps: each has a stamp, and writes its outputs atomically.

    `log_of` gives the rule and the log of one of their outputs, and nothing for any other file.
    """
    started, finished, metadata = persistence.started, persistence.finished, persistence.metadata
    backup, restore = persistence.backup_output, persistence.restore_output

    def start(job: Any, external_jobid: str | None = None) -> None:
        if not is_ours(job):
            started(job, external_jobid)

    async def finish(job: Any) -> None:
        if not is_ours(job):
            await finished(job)

    def describe(path: Any) -> Any:
        """Answer `snakemake --report` from the step's log."""
        if not (found := log_of(str(path))):
            return metadata(path)
        from snakemake.persistence import MetadataRecord

        (rule, log), file = found, Path(path)
        end = file.stat().st_mtime if file.exists() else 0
        return MetadataRecord(rule=rule, job_hash=0, starttime=end - (logged_seconds(log) or 0), endtime=end)

    persistence.started, persistence.finished, persistence.metadata = start, finish, describe
    persistence.backup_output = lambda path: log_of(str(path)) or backup(path)
    persistence.restore_output = lambda path: bool(log_of(str(path))) or restore(path)
