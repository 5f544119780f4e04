"""`init` chooses the split that mirrors the test file, so that the test file bears the holdout score out."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score, root_mean_squared_error

from stagewise.setup.infer import infer
from stagewise.setup.request import Request

from projects import table


def oversampled(seed=0):
    train, test = (table(2000, classes=(0,) * 7 + (1,), seed=seed + part, noise=2.5) for part in (0, 100))
    copies = train[train["y"] == 1].sample(1500, replace=True, random_state=seed)
    return pd.concat([train, copies]).sample(frac=1, random_state=seed), test


def visits(seed=0, name="patient"):
    random = np.random.default_rng(seed)
    patients = table(600, classes=(0, 1), seed=seed, noise=1.5).rename(columns={"id": name})
    rows = patients.loc[patients.index.repeat(8)].assign(pulse=random.normal(size=4800))
    rows["x1"] += random.normal(scale=0.01, size=4800)
    return rows[:3200].sample(frac=1, random_state=seed), rows[3200:]


def days(seed=0):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=1150), "x": random.normal(size=1150)})
    rows["y"] = rows["x"] + 0.1 * np.arange(1150) + random.normal(size=1150)
    return rows[:1000], rows[1000:]


def each(change, pair):
    return tuple(map(change, pair))


def cut_at_random(pair):
    rows = pd.concat(pair).sample(frac=1, random_state=0)
    return rows[: len(rows) * 3 // 4], rows[len(rows) * 3 // 4 :]


def calendar(rows):
    return rows.assign(year=rows["day"].dt.year, month=rows["day"].dt.month).drop(columns="day")


def split_of(train, test=None, **options):
    train.to_csv("train.csv", index=False)
    if test is not None:
        test.drop(columns="y").to_csv("test.csv", index=False)
        options["test"] = Path("test.csv")
    return infer(Request.of({"train": Path("train.csv"), "target": "y"} | options)).split.keys


RELATED = {
    "oversampled": (oversampled, {"copies": "drop"}),
    "doubled": (
        lambda seed: (pd.concat([table(seed=seed)] * 2).drop(columns="id"), table(seed=9)),
        {"copies": "together"},
    ),
    "visits": (visits, {"group": "patient"}),
    "named visits": (
        lambda seed: each(
            lambda rows: rows.astype({"case_id": str}).replace("^", "P", regex=True), visits(seed, "case_id")
        ),
        {"group": "case_id"},
    ),
    "days": (days, {"time": "day"}),
    "shuffled days": (lambda seed: each(lambda rows: rows.sample(frac=1, random_state=0), days(seed)), {"time": "day"}),
    "numbered days": (lambda seed: each(lambda rows: rows.assign(day=rows.index), days(seed)), {"time": "day"}),
    "year and month": (lambda seed: each(calendar, days(seed)), {"time": ["year", "month"]}),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("case", RELATED)
def test_the_split_mirrors_the_test_file_and_is_cautious_without_one(here, case, seed):
    make, keys = RELATED[case]
    train, test = make(seed)
    assert split_of(train, test) == keys
    assert split_of(train) == keys
    assert split_of(train, test, random_split=True) == {}
    assert split_of(*cut_at_random((train, test[:0]))) == {}


@pytest.mark.parametrize("seed", range(5))
def test_unrelated_rows_are_split_at_random(here, seed):
    random = np.random.default_rng(seed)
    rows = table(800, seed=seed).assign(
        born=pd.Timestamp("1950-01-01") + pd.to_timedelta(random.integers(20_000, size=800), unit="D"),
        month=np.arange(800) % 12 + 1,
        town=[f"town {n}" for n in random.integers(60, size=800)],
        **{f"n{number}": random.integers(1500, size=800) for number in range(30)},
    )
    assert split_of(rows) == split_of(rows[:770], rows[770:]) == {}


def test_options_override_what_is_inferred(here):
    train, test = days()
    assert split_of(train.assign(shop=np.arange(1000) % 50), test, group="SHOP") == {"group": "shop"}
    assert split_of(table(), time="id") == {"time": "id"}


@pytest.mark.parametrize(
    ("make", "options", "reason"),
    [
        (oversampled, ["--metric", "roc_auc"], "'1' seems oversampled"),
        (visits, ["--metric", "roc_auc"], "Split by group, patient: 100% of the test rows have a new patient"),
        (days, [], "Split by time, day: the test file's rows come later"),
        (lambda: each(lambda rows: rows.assign(t=rows.index), days()), ["--id", "day"], "Split by time, day"),
    ],
)
def test_the_test_file_bears_the_holdout_score_out(here, stagewise, make, options, reason):
    train, test = make()
    train.to_csv("train.csv", index=False)
    test.drop(columns="y").to_csv("test.csv", index=False)
    said = stagewise("init", ".", "--train", "train.csv", "--test", "test.csv", "--target", "y", *options)
    assert reason in said and reason in (here / "params.yaml").read_text()
    here.edit(lambda params: params.update(models={"boost": params["models"]["boost"] | {"grid": {}}}))
    here.run_steps("submission")
    holdout, predicted = (
        here.json("results/metrics.json")["boost"]["holdout"],
        pd.read_csv("results/submission.csv")["y"],
    )
    if "roc_auc" in options:
        assert holdout == pytest.approx(roc_auc_score(test["y"].astype(int), predicted), abs=0.1)
    else:
        assert 0.6 < holdout / root_mean_squared_error(test["y"], predicted) < 1.6


def test_air_quality_is_split_by_time(shared_data):
    draft = infer(Request.of({"train": shared_data / "air-quality-eu/AirQualityUCI.csv", "target": "NO2(GT)"}))
    assert draft.split.keys == {"time": "Date"} and draft.read.gaps == ["-200"]


def test_a_row_with_no_time_is_only_trained_on_and_one_with_no_group_is_its_own(here):
    train = table().assign(key=lambda rows: (rows["id"] // 4).where(rows["id"] % 10 > 0))
    folds = {}
    for by in ("time", "group"):
        here.prepare(train, split={by: "key"}, features={"continuous": ["x1"]}).run_steps("split")
        folds[by] = pd.read_parquet("data/processed/split.parquet").set_index("#row").sort_index()[::10]
    assert (folds["time"]["fold_0"] == -1).all() and folds["group"]["group"].is_unique
