"""Seeded simulations: an interval covers the true score, and the paired test errs, as often as they claim."""

import numpy as np
import pytest
from scipy.special import expit

from stagewise.core.metrics import METRICS, Scorer
from stagewise.core.prediction import Prediction
from stagewise.evaluation.uncertainty import Estimate, PairedTest, interval

TRIALS = 200


def draw(random, rows, metric):
    signal = random.normal(size=rows)
    if METRICS[metric].task == "regression":
        return signal + random.normal(size=rows), Prediction(signal)
    chance = expit(1.5 * signal - 0.5)
    return (random.random(rows) < chance).astype(int), Prediction.from_proba(np.column_stack([1 - chance, chance]))


@pytest.mark.parametrize(("metric", "copies"), [("accuracy", 1), ("roc_auc", 1), ("f1", 1), ("rmse", 1), ("mae", 4)])
@pytest.mark.slow
def test_coverage(metric, copies):
    random, scorer = np.random.default_rng(0), Scorer(METRICS[metric], 1)
    true, rows = scorer(*draw(random, 10**6, metric)), np.repeat(np.arange(220), copies)
    covered = 0
    for _ in range(TRIALS):
        truth, prediction = draw(random, 220, metric)
        low, high = interval(scorer, truth[rows], prediction[rows], rows if copies > 1 else None)
        covered += low <= true <= high
    assert 0.91 <= covered / TRIALS <= 0.985


@pytest.mark.parametrize(
    ("rows", "worse", "least", "most"), [(300, 1, 0.01, 0.1), (300, 2, 0.9, 1), (6000, 1, 0.01, 0.1)]
)
def test_the_paired_test_tells_apart_only_models_that_differ(rows, worse, least, most):
    random, scorer, told = np.random.default_rng(0), Scorer(METRICS["rmse"], None), 0
    for _ in range(TRIALS):
        truth, best = draw(random, rows, "rmse")
        one, other = (Prediction(best.value + noise * random.normal(size=rows)) for noise in (0.5, 0.5 * worse))
        told += PairedTest(scorer, truth, one).compare(other).differs
    assert least <= told / TRIALS <= most


@pytest.mark.parametrize(("harder", "least", "most"), [(1, 0, 0.12), (1.5, 0.9, 1)])
def test_two_scores_disagree_only_if_their_rows_differ(harder, least, most):
    random, scorer, told, trials = np.random.default_rng(0), Scorer(METRICS["rmse"], None), 0, 60
    for _ in range(trials):
        estimates = []
        for rows, scale in ((600, 1), (150, harder)):
            truth, prediction = scale * random.normal(size=rows), Prediction(np.zeros(rows))
            score, around = scorer(truth, prediction), PairedTest(scorer, truth, prediction).compare(prediction)
            estimates.append(Estimate(score, score + around.low, score + around.high))
        told += estimates[0].disagrees_with(estimates[1])
    assert least <= told / trials <= most
