"""Preprocessing from plain arrays equals scikit-learn's own, checked against the live library."""

import random

import numpy as np
import pytest

from stagewise.config.params import Preprocess
from stagewise.learning import transforms
from stagewise.learning.preprocess import make_preprocessor

from test_search import random_data


@pytest.mark.parametrize("seed", range(40))
def test_random_settings_on_new_rows(seed):
    chance = random.Random(seed)
    impute = chance.choice(["mean", "median", "none"])
    settings = Preprocess(
        impute=impute,
        flag_gaps=chance.random() < 0.5,
        scale=chance.choice(["minmax", "standard", "robust", "quantile", "none"]),
        splines=chance.choice([0, 2, 5]) if impute != "none" else 0,
        pairs=chance.choice([0, 3]),
        category_gaps=chance.choice(["most_frequent", "level"]),
        encode=chance.choice(["onehot", "ordinal", "target", "native"]),
    )
    data, new = random_data(seed, chance.choice([0, 2, 3])), random_data(3 * seed + 30, 2).X
    if seed % 4 == 0:
        data.X[:, 0] = chance.choice([7.0, np.nan if impute != "none" else 0.0])
    new[:20, :3] *= 50
    transformer = make_preprocessor(settings, data.features, data.target, rows=100, seed=0, encoded=[1] * (seed % 2))
    transformer.fit(data.X, data.y)
    for X in (data.X, new, new[:1]):
        ours = np.hstack(list(transforms.apply(transforms.branches_of(transformer), X)))
        np.testing.assert_allclose(ours, transformer.transform(X), rtol=1e-12, atol=1e-12)
