from functools import partial

import numpy as np
import pytest
from sklearn import metrics

from stagewise.core.metrics import METRICS, Scorer
from stagewise.core.prediction import Prediction


@pytest.mark.parametrize(("classes", "positive"), [(2, 1), (2, 0), (4, None)])
@pytest.mark.parametrize("seed", range(5))
def test_classification_equals_scikit_learn(classes, positive, seed):
    random = np.random.default_rng(seed)
    truth = random.permutation(np.arange(50) % classes)
    counts = random.integers(1, 4, size=(50, classes))  # many ties
    proba = counts / counts.sum(axis=1, keepdims=True)
    labels = proba.argmax(axis=1)
    how = {"average": "macro"} if positive is None else {"pos_label": positive}
    expected = {
        "accuracy": metrics.accuracy_score(truth, labels),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, labels),
        "precision": metrics.precision_score(truth, labels, zero_division=0, **how),
        "recall": metrics.recall_score(truth, labels, **how),
        "f1": metrics.f1_score(truth, labels, **how),
        "roc_auc": metrics.roc_auc_score(truth, proba[:, 1] if classes == 2 else proba, multi_class="ovr"),
        "log_loss": metrics.log_loss(truth, proba),
    }
    found = {name: Scorer(METRICS[name], positive)(truth, Prediction(labels, proba)) for name in expected}
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("rmse", metrics.root_mean_squared_error),
        ("rmsle", metrics.root_mean_squared_log_error),
        ("mae", metrics.mean_absolute_error),
        ("r2", partial(metrics.r2_score, force_finite=True)),
    ],
)
def test_regression_equals_scikit_learn(name, reference):
    truth, values = np.random.default_rng(0).exponential(size=(2, 40))
    assert Scorer(METRICS[name], None)(truth, Prediction(values)) == pytest.approx(reference(truth, values))
    assert METRICS[name].loss == (name != "r2")
