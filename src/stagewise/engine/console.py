"""What a run says on the terminal as it starts and as it ends."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from stagewise.artifacts.leaderboard import leader, read_leaderboard
from stagewise.config.experiment import Experiment
from stagewise.core import paths
from stagewise.core.errors import StagewiseError, describe, listed
from stagewise.core.metrics import show_score
from stagewise.provenance.graph import Step

MOST_REASONS = 8
MOST_MODELS = 25


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@contextmanager
def refusing() -> Iterator[None]:
    """End the process with one message if the block raises an error that the user can put right."""
    try:
        yield
    except (StagewiseError, OSError) as error:
        raise SystemExit(f"Error: {describe(error)}") from None


def reasons(why: Mapping[str, str], following: int) -> Iterator[str]:
    """Yield why steps run, with those of one reason together."""
    steps_by_reason: dict[str, list[str]] = {}
    for name, reason in why.items():
        steps_by_reason.setdefault(reason, []).append(name)
    for reason, names in list(steps_by_reason.items())[:MOST_REASONS]:
        yield f"{listed(names, most=3)}: {reason}"
    if others := following + sum(map(len, list(steps_by_reason.values())[MOST_REASONS:])):
        yield f"{others} more {'steps' if others > 1 else 'step'} may rerun after these; `snakemake -n` says why."


def failures(causes: Mapping[str, str]) -> str:
    steps_by_cause: dict[str, list[str]] = {}
    for name, cause in sorted(causes.items()):
        steps_by_cause.setdefault(cause, []).append(name)
    return "\n".join(f"Error in {listed(names)}: {cause}" for cause, names in steps_by_cause.items())


def results(experiment: Experiment, steps: Mapping[str, Step]) -> Iterator[str]:
    """Yield the scores, the serious findings and the files to open, as far as these steps give them."""
    if "leaderboard" in steps:
        yield from ("", *_leaderboard(experiment.scoring.title), "")
    else:
        for model in experiment.entries:
            if step := steps.get(f"evaluate_{model}"):
                scores = json.loads(Path(step.outputs["metrics"]).read_bytes())
                parts = (f"{part} {show_score(scores[part].get(experiment.metric))}" for part in ("cv", "holdout"))
                yield f"{model}: {', '.join(parts)}"
    if "audit" in steps:
        for finding in json.loads(Path(paths.AUDIT).read_bytes())["findings"]:
            yield f"{finding['title']}. {finding['text']}"
    if "submission" in steps and experiment.params.data.test:
        model = experiment.params.submit.model or leader(Path(paths.LEADERBOARD))
        yield f"Submission: {paths.SUBMISSION}, from {model}"
    if "render" in steps:
        yield f"Report: {paths.REPORT}"


def _leaderboard(title: str) -> Iterator[str]:
    rows = read_leaderboard(Path(paths.LEADERBOARD))
    parts = ("cv", "holdout", "train")
    width = max(len(title), *(len(row["model"]) for row in rows)) + 2
    yield f"{title:<{width}}" + "".join(f"{part:>12}" for part in parts)
    for row in rows[:MOST_MODELS]:
        yield f"{row['model']:<{width}}" + "".join(f"{show_score(float(row[part] or 'nan')):>12}" for part in parts)
    if len(rows) > MOST_MODELS:
        yield f"and {len(rows) - MOST_MODELS} more in {paths.LEADERBOARD}"
