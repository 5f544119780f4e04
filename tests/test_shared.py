"""Work that a run's jobs share is done once, and changes no result."""

import time

import numpy as np
import pytest

from stagewise.core import paths, shared
from stagewise.core.shared import sharing_in

from projects import table


@pytest.fixture
def doubling():
    calls = []

    @shared.shared
    def double(X, *, shift=0):
        calls.append(X)
        time.sleep(0.002)
        return 2 * X + shift

    return double, calls


def test_only_equal_arguments_share_a_result(doubling, tmp_path):
    (double, calls), X = doubling, np.arange(6.0).reshape(2, 3)
    different = [X, X.reshape(3, 2), X.T, X.astype(int), X[:, ::2], X + 1]
    with sharing_in(tmp_path):
        for each in (*different, *(each.copy(order="K") for each in different[:4])):
            np.testing.assert_array_equal(double(each), 2 * each, strict=True)
        assert len(calls) == len(different)
        np.testing.assert_array_equal(double(X, shift=1), 2 * X + 1)
    double(X)
    assert len(calls) == len(different) + 2


@pytest.mark.parametrize("limit", ["MOST_BYTES", "FOLDER_BYTES", "BYTES_PER_SECOND"])
def test_what_is_too_large_is_not_kept(doubling, tmp_path, monkeypatch, limit):
    monkeypatch.setattr(shared, limit, 1_000)
    with sharing_in(tmp_path):
        doubling[0](np.zeros(10_000))
    assert not list(tmp_path.iterdir())


def test_models_that_share_get_the_bytes_of_those_that_do_not(here):
    train = table()
    train["review"] = [f"{sex} said {y} {number % 7}" for number, (sex, y) in enumerate(zip(train["sex"], train["y"]))]
    train.loc[::5, "review"] = "no word"
    here.prepare(
        train,
        train,
        features={"continuous": ["x1", "x2"], "categorical": ["sex"], "text": ["review"]},
        preprocess={"arithmetic": 2, "encode": "target"},
        models={"linear": {"kind": "logistic", "grid": {}}, "tree": {"kind": "decision_tree", "grid": {}}},
    )
    here.run_steps("submit_linear", "submit_tree")
    alone = here.hashes()
    for stamp in here.root.glob("results/models/*/*.stamp.json"):
        stamp.unlink()
    for scores in here.root.glob(f"{paths.SCORES}/*/*/*.scores"):
        scores.unlink()
    with sharing_in(here / "shared"):
        here.run_steps("submit_linear")
        kept = set((here / "shared").iterdir())
        assert "search_tree" in here.run_steps("submit_tree")
    assert len(kept) > 10 and len(set((here / "shared").iterdir()) - kept) < 4
    assert here.hashes() == alone
