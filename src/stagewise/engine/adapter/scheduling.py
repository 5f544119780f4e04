"""Keeping every core of a local run busy."""

from collections.abc import Iterable
from typing import Any

from stagewise.engine.worker import WORKED, logged_seconds
from stagewise.provenance.graph import Graph


def count_searches_as_one_core(jobs: Iterable[Any], graph: Graph) -> None:
    """Let other jobs start beside a search, whose last folds leave cores idle. `core/cores.py` keeps to `--cores`."""
    for job in jobs:
        if (step := graph.steps.get(job.rule.name)) and step.is_search:
            job.scheduler_resources["_cores"] = 1


def start_slow_models_first(dag: Any, graph: Graph) -> None:
    """Among jobs of one priority, prefer the model whose search was most work, so that it does not finish alone."""
    given = dag.priority

    def priority(job: Any) -> float:
        step = graph.steps.get(job.rule.name)
        search = graph.steps.get(f"search_{step.settings.model}") if step else None
        seconds = (logged_seconds(search.log, WORKED) if search else None) or 0
        return given(job) + seconds / (1 + seconds)

    dag.priority = priority
