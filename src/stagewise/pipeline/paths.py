"""Where a project keeps things, relative to its folder."""

from collections.abc import Sequence

PROCESSED = "data/processed"
RESULTS = "results"
MODELS = "results/models"
PLOTS = "results/plots"
LEADERBOARD = "results/leaderboard.csv"
REPORT = "results/report.html"
SUBMISSION = "results/submission.csv"
LOGS = "logs"
HISTORY = "history"
SCRATCH = ".stagewise"  # always safe to delete between runs
SCORES = ".stagewise/scores"

MODEL_FILES = {
    "search": "search.csv",
    "chosen": "chosen.json",
    "out_of_fold": "out_of_fold.parquet",
    "model": "model.skops",
    "full": "full.parquet",
    "metrics": "metrics.json",
    "judged": "judged.parquet",
    "notes": "notes.json",
    "per_class": "per_class.csv",
    "staged": "staged.csv",
    "staged_plot": "staged.png",
    "test": "test.parquet",
    "submission": "submission.csv",
}
PROCESSED_FILES = {
    "table": "table.parquet",
    "columns": "columns.json",
    "intake": "intake.json",
    "train": "train.parquet",
    "schema": "schema.json",
    "test": "test.parquet",
    "split": "split.parquet",
    "probes": "probes.parquet",
    "survey": "survey.json",
}
STAMP = ".stamp.json"


def processed(*names: str) -> dict[str, str]:
    return {name: f"{PROCESSED}/{PROCESSED_FILES[name]}" for name in names}


def of_model(model: str, *names: str) -> dict[str, str]:
    return {name: f"{MODELS}/{model}/{MODEL_FILES[name]}" for name in names}


def of_models(models: Sequence[str], *names: str) -> dict[str, str]:
    """Return several models' files, each under the key `model/name`."""
    return {f"{model}/{name}": path for model in models for name, path in of_model(model, *names).items()}
