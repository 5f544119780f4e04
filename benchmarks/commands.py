"""Whole commands, start-up included, against plain scripts."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from stagewise.config import experiment

import tables
from measure import CORES, TINY, Ratio, run, snakemake

MILLION = 1_000_000
BOOST = {"kind": "xgboost", "grid": {"n_estimators": [25, 50, 75, 100]}}
CONVERT = """
import pyarrow.csv, pyarrow.parquet
pyarrow.parquet.write_table(pyarrow.csv.read_csv("data/raw/train.csv"), "copy.parquet")
"""
FIT = """
import pandas, pickle, xgboost
from sklearn import compose, impute, pipeline, preprocessing
table = pandas.read_csv("data/raw/train.csv", nrows=100_000)
prepare = compose.make_column_transformer(
    (pipeline.make_pipeline(impute.SimpleImputer(), preprocessing.MinMaxScaler()), {numbers}),
    (preprocessing.OneHotEncoder(sparse_output=False), {categories}),
)
model = pipeline.make_pipeline(prepare, xgboost.XGBClassifier(n_estimators={rounds}))
pickle.dump(model.fit(table, table["y"]), open("model.pickle", "wb"))
"""
PREDICT = """
import pickle, pyarrow.csv
pickle.load(open("model.pickle", "rb")).predict_proba(pyarrow.csv.read_csv("data/raw/train.csv").to_pandas())
"""


def make_cold(project: Path, *folders: str) -> Path:
    for folder in folders or ("results", "data/processed", ".stagewise", ".snakemake"):
        shutil.rmtree(project / folder, ignore_errors=True)
    return project


def titanic(folder: Path) -> Iterator[Ratio]:
    script = [sys.executable, Path(__file__).with_name("baseline.py"), CORES]
    entries = experiment.load(tables.titanic(folder)).entries
    learners = [name for name, entry in entries.items() if not entry.recipe.members]
    for what, models, targets, least in (
        ("A cold `snakemake adaboost`", ["adaboost"], ["adaboost"], 6),
        ("The whole Titanic pipeline, against its searches alone", learners, [], 4),
    ):
        seconds = snakemake(*targets, cwd=make_cold(folder)).seconds
        yield Ratio(what, run(*script, *models, cwd=folder).seconds, seconds, least=least)

    (empty := folder / "empty").mkdir()
    (empty / "Snakefile").touch()
    idle = zip(*((snakemake(cwd=folder).seconds, snakemake(cwd=empty).seconds) for _ in range(1 if TINY else 7)))
    yield Ratio("Nothing to do, against an empty Snakefile", *map(median, idle), most=1.5)


def scale(folder: Path) -> Iterator[Ratio]:
    small, large = (tables.project(folder / str(rows), rows, {"xgboost": BOOST}) for rows in (MILLION // 10, MILLION))
    predict = ["stagewise", "predict", "data/raw/train.csv", "-o", "out.csv"]

    def cost(project: Path, work: str, watch_memory: bool) -> float:
        if work == "predict":
            spent = run(*predict, cwd=project, watch_memory=watch_memory)
        else:
            target, cold = (
                ("split", "data/processed") if work == "ingest, clean and split" else (work, "results/stamps")
            )
            spent = snakemake(target, cwd=make_cold(project, cold, ".stagewise/hashes"), watch_memory=watch_memory)
        return spent.megabytes if watch_memory else spent.seconds

    pairs = [
        (cost(large, "ingest, clean and split", False), run(sys.executable, "-c", CONVERT, cwd=large).seconds)
        for _ in range(1 if TINY else 5)
    ]
    yield Ratio("Ingest, clean and split of 1,000,000 rows, against pyarrow", *map(median, zip(*pairs)), most=3)
    snakemake(cwd=small)
    peak = snakemake(cwd=make_cold(large), watch_memory=True).megabytes
    yield Ratio("Peak memory of XGBoost's whole chain on them, against 4 GB", peak, 4000, most=1, unit="MB")

    rounds = len((large / "results/models/xgboost/staged.csv").read_text().splitlines()) - 1
    fit = FIT.format(numbers=tables.NUMBERS + tables.COUNTS, categories=tables.CATEGORIES, rounds=rounds)
    run(sys.executable, "-c", fit, cwd=large)
    library = run(sys.executable, "-c", PREDICT, cwd=large).seconds
    yield Ratio(
        "`stagewise predict` on them, against pyarrow and the library", cost(large, "predict", False), library, most=1.5
    )
    for work in ("predict", "report", "ingest, clean and split"):
        for unit in ("s", "MB"):
            costs = (cost(project, work, unit == "MB") for project in (large, small))
            yield Ratio(f"Ten times the rows: {work}", *costs, most=12, unit=unit)
