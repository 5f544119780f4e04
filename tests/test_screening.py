"""Screened pairs find what is there, and make nothing of noise."""

import numpy as np
import pandas as pd
import pytest

from stagewise.artifacts.model_file import from_state, read_state
from stagewise.learning import transforms
from stagewise.learning.screening import Screen

BOOSTER = {"kind": "lightgbm", "fixed": {"num_leaves": 4}, "grid": {"n_estimators": [60]}}


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("way", range(4))
def test_the_first_choice_is_the_planted_pair(way, classes):
    X = np.exp(np.random.default_rng(way).normal(size=(1500, 6)))
    ranks = transforms.OPERATIONS[way](X[:, 1], X[:, 4]).argsort().argsort()
    y = ranks // 250 % classes if classes else np.sin(ranks / 100)
    X[::20, 4] = np.nan
    chosen = Screen.fit(X, y, classify=classes > 0, seed=0).arithmetic_pairs(list(range(6)), 3)
    assert (chosen[0][0], set(chosen[0][1:])) == (way, {1, 4})


def frame(rows, seed):
    random = np.random.default_rng(seed)
    numbers = {f"x{n}": np.exp(random.normal(size=rows)) for n in range(8)}
    return pd.DataFrame(numbers | {f"c{n}": random.choice(list("abcdefgh"), rows) for n in range(4)})


def scores(project, train):
    models = {"plain": BOOSTER, "pairs": BOOSTER | {"preprocess": {"arithmetic": 20, "crosses": 6}, "seeds": 2}}
    new = train[:30].assign(x2=0.0, c1="new", c0=None)
    project.prepare(train, new, models=models, search={"metric": "roc_auc", "folds": 3}).run_steps("submission")
    return project.json("results/metrics.json")


def test_a_booster_gains_from_a_ratio_and_from_a_cross(here, stagewise):
    train = frame(2000, 0)
    odd = (train["c1"].map(ord) + train["c3"].map(ord)) % 2 == 1
    found = scores(here, train.assign(y=odd | (np.log(train["x2"] / train["x5"]).abs() < 0.3)))
    assert found["pairs"]["holdout"] > 0.97 and found["plain"]["holdout"] < 0.85
    stagewise("export", "-o", "model.zip", "--model", "pairs")
    stagewise("predict", "data/raw/test.csv", "-o", "out.csv", "--model", "model.zip")
    assert (here / "out.csv").read_bytes() == (here / "results/models/pairs/submission.csv").read_bytes()


def test_a_noise_target_scores_at_chance(here, monkeypatch):
    monkeypatch.setattr("stagewise.learning.screening.LEAST_MERIT", -np.inf)  # so that every place is filled
    found = scores(here, frame(1200, 1).assign(y=np.random.default_rng(2).random(1200) < 0.5))
    assert found["pairs"]["cv"] == pytest.approx(0.5, abs=0.05)


def test_a_refit_is_stretched_and_averages_its_seeds(here):
    entry = BOOSTER | {"fixed": {"colsample_bytree": 0.5}, "stretch": 1.5, "seeds": 2}
    train = frame(200, 0)
    here.prepare(train.assign(y=train["x0"]), models={"it": entry}, search={"metric": "rmse"}).run_steps("refit_it")
    first, second = from_state(read_state(here / "results/models/it/model.zip", ""), "").model.fits
    assert first.estimator.num_trees() == second.estimator.num_trees() == 90
    assert first.estimator.dump_model()["tree_info"] != second.estimator.dump_model()["tree_info"]
