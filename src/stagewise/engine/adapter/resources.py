"""The cores and memory that Stagewise's rules ask for, and how much a local run may use."""

import os
from pathlib import Path
from typing import Any

from stagewise.config.experiment import Experiment

SHARDED_SCORES = 200  # a search of fewer candidates times folds on a small table is one job
SMALL_MEGABYTES, HUGE_MEGABYTES = 10, 500
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def machine_megabytes() -> int:
    """Return the machine's memory, or its container's share of it."""
    total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    limit = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.exists() else ""
    return min(total, int(limit) if limit.isdigit() else total) // 10**6


class Resources:
    def __init__(self, workflow: Any, experiment: Experiment) -> None:
        self._workflow, self._experiment = workflow, experiment

    def limit_memory(self) -> None:
        """Have Snakemake keep local jobs within the machine's memory, unless `--resources` gives another limit."""
        limits = self._workflow.global_resources
        if not any(name in limits for name in ("mem", "mem_mb", "mem_mib")):
            limits["mem_mb"] = machine_megabytes()

    def search_threads(self, wildcards: Any) -> int:
        """Locally, as many cores as there is memory for. On a cluster the profile's `max-threads` decides."""
        settings, limits = self._workflow.resource_settings, self._workflow.global_resources
        if self._workflow.local_exec or not settings.max_threads:
            most = limits["mem_mb"].value if "mem_mb" in limits else machine_megabytes()
            counts = range(self._workflow.cores, 1, -1)
            return next((threads for threads in counts if self.memory(wildcards, threads) <= most), 1)
        limits["_cores"] = max(settings.max_threads, settings.cores or 1)
        return settings.max_threads

    def memory(self, wildcards: Any, threads: int) -> int:
        """Return an estimate in MB, from the size of the training file."""
        return int(1000 + threads * 250 + (2 + 2 * threads) * self._megabytes())

    @property
    def table_is_small(self) -> bool:
        """Whether a fit is over sooner than a cluster would start it."""
        return self._megabytes() < SMALL_MEGABYTES

    @property
    def table_is_huge(self) -> bool:
        """Whether another job's copy of it costs more than an idle core. A search's workers share one copy."""
        return self._megabytes() > HUGE_MEGABYTES

    def is_large_search(self, model: str) -> bool:
        search = self._experiment.params.search
        space = self._experiment.entries[model].space
        is_large = space.size * search.folds * search.repeats >= SHARDED_SCORES or not self.table_is_small
        return is_large and not space.trials  # each trial waits for the earlier ones

    def _megabytes(self) -> float:
        """Roughly the size of the training file as plain text."""
        train = Path(self._experiment.params.data.train)
        size = sum(part.stat().st_size for part in (train, *train.rglob("*")) if part.is_file())
        return size / 1e6 * (1 if train.suffix in (".csv", ".tsv") else 4)
