"""Whole commands, start-up included, against plain scripts."""

import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from stagewise.config import experiment

import tables
from measure import CORES, TINY, Cost, Ratio, make_cold, run, snakemake, tenfold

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

    def prepare(project: Path, watch_memory: bool = False) -> Cost:
        make_cold(project, "data/processed", ".stagewise/hashes")
        return snakemake("split", cwd=project, watch_memory=watch_memory)

    pairs = [
        (prepare(large).seconds, run(sys.executable, "-c", CONVERT, cwd=large).seconds) for _ in range(1 if TINY else 5)
    ]
    yield Ratio("Ingest, clean and split of 1,000,000 rows, against pyarrow", *map(median, zip(*pairs)), most=2.5)
    yield from tenfold("ingest, clean and split", prepare(large, True), prepare(small, True))
    snakemake(cwd=small)
    peak = snakemake(cwd=make_cold(large), watch_memory=True).megabytes
    yield Ratio("Peak memory of XGBoost's whole chain on them, against 4 GB", peak, 4000, most=1, unit="MB")

    rounds = len((large / "results/models/xgboost/staged.csv").read_text().splitlines()) - 1
    fit = FIT.format(numbers=tables.NUMBERS + tables.COUNTS, categories=tables.CATEGORIES, rounds=rounds)
    run(sys.executable, "-c", fit, cwd=large)
    library = run(sys.executable, "-c", PREDICT, cwd=large).seconds
    yield Ratio(
        "`stagewise predict` on them, against pyarrow and the library",
        run(*predict, cwd=large).seconds,
        library,
        most=1.5,
    )
    yield from tenfold("`predict`", *(run(*predict, cwd=each, watch_memory=True) for each in (large, small)))
