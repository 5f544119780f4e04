"""The neural network: its gradient, what it can learn, and its manners as an estimator."""

import numpy as np
import pytest
from autograd.test_util import check_grads
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from stagewise.learning.network.estimator import NetworkClassifier, NetworkRegressor
from stagewise.learning.network.inputs import Encoding
from stagewise.learning.network.layers import forward, initial_weights
from stagewise.learning.network.neighbours import Neighbours

SMALL = {"rounds": 2, "width": 16, "members": 2, "bins": 4, "random_state": 0}
WAVES, NEAR = {"waves": 3}, {"neighbours": 4}


@parametrize_with_checks(
    [kind(**SMALL | sort) for kind in (NetworkClassifier, NetworkRegressor) for sort in ({}, WAVES | NEAR)],
    expected_failed_checks=lambda _: {"check_sample_weight_equivalence_on_dense_data": "batches are drawn by row"},
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("waves", [0, 3])
def test_the_gradient_equals_finite_differences(waves):
    random = np.random.default_rng(0)
    X = np.column_stack([random.normal(size=(12, 2)), random.integers(2, size=12)])
    inputs = Encoding.fit(X, 3).apply(X, float)
    shape = {"members": 3, "width": 5, "depth": 2, "flip": False, "waves": waves, "frequency": 0.3}
    weights = initial_weights(*inputs, np.zeros(2), **shape, random=random)
    weights = {name: each.astype(float) for name, each in weights.items()}
    check_grads(lambda weights: forward(weights, *inputs, split=True), modes=["rev"], order=1)(weights)


def test_no_row_votes_on_itself():
    rows, targets = np.array([[0, 1, 0]]), np.array([[5.0], [7.0]])
    points = np.array([[[0.0], [9.0], [0.0]]])
    votes = Neighbours.of_batch(points, rows, targets, np.ones(2)).vote(points)
    np.testing.assert_allclose(votes.ravel(), [7, 5, 7])


def test_neighbours_are_found_along_the_columns_that_matter():
    random = np.random.default_rng(0)
    X = random.normal(size=(900, 12))
    y = X[:, 0] * X[:, 1] > 0
    network = NetworkClassifier(rounds=4, neighbours=8, members=1, depth=1, width=32, flip=False, random_state=0)
    plain = KNeighborsClassifier().fit(X[:700], y[:700]).score(X[700:], y[700:])
    assert network.fit(X[:700], y[:700]).score(X[700:], y[700:]) > plain + 0.1


def test_waves_learn_what_one_bin_cannot():
    X = np.random.default_rng(0).uniform(-2, 2, size=(600, 1))
    y = np.sin(9 * X[:, 0])
    small = {"rounds": 3, "bins": 1, "width": 8, "depth": 1, "dropout": 0, "flip": False, "random_state": 0}
    plain, waved = (NetworkRegressor(**small, waves=waves, frequency=2).fit(X, y).score(X, y) for waves in (0, 16))
    assert waved > plain + 0.4


def test_it_learns_a_wave_in_a_skewed_column_and_a_product():
    random = np.random.default_rng(0)
    X = random.normal(size=(1200, 4))
    y = np.sin(4 * X[:, 0]) + X[:, 1] * X[:, 2]
    X[:, 0] = np.exp(3 * X[:, 0])
    network = NetworkRegressor(rounds=6, dropout=0, flip=False, embedding_rate=1, width=32, random_state=0)
    assert network.fit(X[:900], y[:900]).score(X[900:], y[900:]) > 0.85


@pytest.mark.parametrize("seed", range(6))
def test_a_row_gets_the_same_finite_numbers_alone_and_in_a_batch(seed):
    random = np.random.default_rng(seed)
    kinds = [np.ones(90), random.integers(2, size=90), random.poisson(0.1, 90), 1e20 * random.standard_cauchy(90)]
    X = np.column_stack(kinds[: 1 + seed % 4])
    network = NetworkClassifier(**SMALL | [{}, WAVES, NEAR][seed // 2]).fit(X, np.arange(90) % (2 + seed % 3))
    new = np.vstack([X, -1e30 * X[:3], np.full_like(X[:1], 1e38)])
    together = network.predict_proba(new)
    np.testing.assert_allclose(together.sum(axis=1), 1)
    np.testing.assert_allclose([network.predict_proba(row[None])[0] for row in new], together, rtol=1e-10)


@pytest.mark.parametrize("sort", [{}, NEAR])
def test_weights_decide_between_rows_that_disagree(sort):
    X, y = np.tile(np.arange(10.0), 20)[:, None], np.arange(200) // 100
    network = NetworkClassifier(**SMALL | sort).fit(X, y, np.where(y, 9, 1))
    assert network.predict_proba(X)[:, 1].mean() == pytest.approx(0.9, abs=0.03)
