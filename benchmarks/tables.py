"""Seeded tables of any size, and projects for them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from ruamel.yaml import YAML

from measure import TINY, run

NUMBERS = [f"x{number}" for number in range(20)]
COUNTS = [f"n{number}" for number in range(4)]
CATEGORIES = [f"c{number}" for number in range(4)]


def write_table(path: Path, rows: int) -> None:
    """Write 30 columns: an id, 20 numbers, 4 counts, 4 categories and a binary target. Some numbers have gaps."""
    random = np.random.default_rng(rows)
    numbers, counts = random.normal(size=(20, rows)).round(5), random.poisson(3, size=(4, rows))
    levels = random.integers([[2], [3], [5], [8]], size=(4, rows))
    signal = numbers[0] + numbers[1] * numbers[2] + np.sin(2 * numbers[3]) + 0.3 * counts[0] + levels[2] % 2
    columns: dict[str, Any] = {"id": np.arange(rows)}
    for place, name in enumerate(NUMBERS):
        columns[name] = pa.array(numbers[place], mask=random.random(rows) < (0.05 if place % 5 == 4 else 0))
    columns |= dict(zip(COUNTS, counts))
    columns |= {name: pa.array([f"level {n}" for n in range(8)]).take(each) for name, each in zip(CATEGORIES, levels)}
    columns["y"] = (signal + random.normal(size=rows) > 1.3).astype(int)
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))


def write_wide(path: Path, rows: int, columns: int) -> None:
    """Write numbers in correlated blocks, as genes come, of which two blocks decide a binary target."""
    random = np.random.default_rng(columns)
    factors = random.normal(size=(40, rows))
    numbers = factors[np.arange(columns) % 40] + 2 * random.normal(size=(columns, rows))
    y = (factors[0] - factors[1] + 0.7 * random.normal(size=rows) > 0).astype(int)
    pyarrow.csv.write_csv(pa.table({f"g{at}": each.round(3) for at, each in enumerate(numbers)} | {"y": y}), path)


def write_classes(path: Path, rows: int, classes: int) -> None:
    """Write 16 whole numbers. Each class is six overlapping clusters of a bent space of eight dimensions."""
    random = np.random.default_rng(rows)
    centres, bend = random.normal(size=(6 * classes, 8)), random.normal(size=(8, 16))
    clusters = random.integers(len(centres), size=rows)
    points = np.tanh((centres[clusters] + 0.35 * random.normal(size=(rows, 8))) @ bend / 3)
    numbers = (7.5 + 7 * points + 0.4 * random.normal(size=points.shape)).round().astype(int)
    labels = [f"class {cluster % classes}" for cluster in clusters]
    pyarrow.csv.write_csv(pa.table({f"n{at}": each for at, each in enumerate(numbers.T)} | {"y": labels}), path)


def write_reviews(path: Path, rows: int) -> None:
    """Write texts of about 80 made-up words at Zipf's frequencies, where one word in ten leans towards a class."""
    random = np.random.default_rng(rows)
    syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
    words = np.array(["".join(random.choice(syllables, 1 + len(str(rank)) // 2)) for rank in range(30_000)])
    leanings = random.normal(size=len(words)) * (random.random(len(words)) < 0.1)
    chances, lengths = 1 / np.arange(3, len(words) + 3), 5 + random.geometric(1 / 75, rows)
    texts = np.split(random.choice(len(words), lengths.sum(), p=chances / chances.sum()), lengths.cumsum()[:-1])
    signal = np.array([leanings[text].sum() / len(text) ** 0.5 for text in texts]) + 0.1 * random.normal(size=rows)
    columns = {"review": [" ".join(words[text]) for text in texts], "helpful": random.poisson(2, rows)}
    pyarrow.csv.write_csv(pa.table(columns | {"y": (signal > np.median(signal)).astype(int)}), path)


def titanic(folder: Path) -> Path:
    run("stagewise", "init", folder, "--example", "titanic", cwd=folder.parent)
    if TINY:
        params = YAML(typ="safe").load(folder / "params.yaml")
        params["models"] = {name: params["models"][name] for name in ("stump", "adaboost")}
        params["models"]["adaboost"]["grid"] = {"n_estimators": [2, 4], "learning_rate": [0.1, 0.2, 0.4, 0.6, 0.8]}
        (folder / "params.yaml").write_text(json.dumps(params))
    return folder


def default_project(folder: Path, metric: str = "roc_auc", effort: str = "standard") -> Path:
    """Return what `init` makes of the folder's train.csv."""
    options = ["--target", "y", "--metric", metric, "--effort", effort]
    run("stagewise", "init", effort, "--train", "train.csv", *options, cwd=folder)
    return folder / effort


def project(folder: Path, rows: int, models: dict[str, Any], metric: str = "roc_auc") -> Path:
    write_table(titanic(folder) / "data/raw/train.csv", 150 + rows // 1000 if TINY else rows)
    params = {
        "data": {"train": "data/raw/train.csv", "target": "y", "id": "id"},
        "features": {"continuous": NUMBERS, "discrete": COUNTS, "categorical": CATEGORIES},
        "search": {"metric": metric},
        "models": models,
    }
    (folder / "params.yaml").write_text(json.dumps(params))
    return folder
