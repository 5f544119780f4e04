import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor as Exact
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from stagewise.learning.gaussian import REACH, GaussianProcessClassifier, GaussianProcessRegressor
from stagewise.learning.matern import LEAST_NOISE, likelihood_slope


def waves(rows, seed, columns=4):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns))
    return X, np.sin(3 * X[:, 0]) * np.cos(3 * X[:, 1]) + 0.05 * random.normal(size=rows)


@pytest.mark.parametrize("seed", range(3))
def test_the_slope_is_that_of_the_library_s_likelihood(seed):
    (X, y), logs = waves(60, seed), np.random.default_rng(seed).normal(size=6) / 2
    signal = Matern(np.sqrt(3) / np.exp(logs[:4]), nu=1.5) + WhiteKernel(LEAST_NOISE, "fixed")
    kernel = ConstantKernel(np.exp(logs[5])) * signal + WhiteKernel(np.exp(logs[4]))
    _, slope = Exact(kernel, alpha=0, optimizer=None).fit(X, y).log_marginal_likelihood(kernel.theta, True)
    np.testing.assert_allclose(likelihood_slope(X, y[:, None], logs), [*-slope[1:5], slope[5], slope[0]], rtol=1e-6)


def test_one_cell_predicts_as_the_library_does():
    (X, y), (new, _) = waves(200, 0), waves(50, 1)
    ours = GaussianProcessRegressor(random_state=0).fit(X, y)
    centred = [each - np.median(X, axis=0) for each in (X, new)]
    X_squeezed, new_squeezed = (each / np.sqrt(1 + (each / REACH) ** 2) for each in centred)
    exact = Exact(Matern(np.sqrt(3) / ours.scales_, nu=1.5), alpha=ours.noise_, optimizer=None, normalize_y=True)
    np.testing.assert_allclose(ours.predict(new), exact.fit(X_squeezed, y).predict(new_squeezed), atol=1e-8)


def test_columns_of_noise_get_small_scales():
    scales = GaussianProcessRegressor(random_state=0).fit(*waves(1500, 0, columns=6)).scales_
    assert scales[:2].min() > 5 * scales[2:].max()


def test_cells_learn_from_the_rows_beyond_the_sample_and_ignore_the_batch():
    (X, y), (new, truth) = waves(2000, 0, columns=2), waves(300, 1, columns=2)
    whole, sample = (GaussianProcessRegressor(cell_rows=100, random_state=0).fit(X[:n], y[:n]) for n in (2000, 100))
    assert np.std(whole.predict(new) - truth) < 0.6 * np.std(sample.predict(new) - truth)
    np.testing.assert_allclose([whole.predict(row[None])[0] for row in new], whole.predict(new), atol=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_tied_constant_and_huge_columns_stay_solvable(seed):
    random = np.random.default_rng(seed)
    rows, levels = random.choice([3, 40, 400]), random.integers(1, 4, size=3)
    X = random.integers(levels, size=(rows, 3)) * 10.0 ** random.choice([-9, 0, 30], size=3)
    y = X[:, 0] > 0 if seed % 2 else np.arange(rows) % 3
    for kind in (GaussianProcessRegressor, GaussianProcessClassifier):
        predicted = kind(cell_rows=50, random_state=seed).fit(X, y.astype(int)).predict(X)
        assert np.isfinite(predicted).all()
        if seed % 2 and X[:, 0].max() >= 1:
            assert (predicted.round() == y).all()
