import numpy as np
import pytest
from sklearn.model_selection import RepeatedStratifiedKFold

from stagewise.artifacts.tables import read_splits, write_splits
from stagewise.config.params import Split
from stagewise.dataset.schema import Target
from stagewise.dataset.splitters import make_splits

from projects import table

CLASSES = Target(name="y", task="classification", classes=["a", "b"], positive=1)
AMOUNT = Target(name="y", task="regression")


def pairs(splits):
    """Return the rows that are fitted on and the rows that are scored, for each fold and for the holdout."""
    folds = [(splits.fitting(fold), splits.validating(fold)) for fold in range(len(splits))]
    return [*folds, (splits.train, splits.holdout)]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("by", ["group", "time", None])
def test_no_row_group_or_later_time_crosses_a_split(by, seed, tmp_path):
    random = np.random.default_rng(seed)
    rows, folds = random.integers(150, 400), int(random.integers(2, 6))
    y, target = (random.integers(2, size=rows), CLASSES) if seed % 2 else (random.normal(size=rows), AMOUNT)
    key = random.integers(40, size=rows) if by else None
    made = make_splits(y, target, key, Split(**{by: "key"} if by else {}), folds=folds, repeats=1, seed=seed)
    write_splits(tmp_path / "split", made)
    splits = read_splits(tmp_path / "split")
    assert sorted([*splits.train, *splits.holdout]) == list(range(rows)) and len(splits) == folds
    for fitted, scored in pairs(splits):
        assert len(scored) and not set(fitted) & set(scored)
        assert not by or not set(key[fitted]) & set(key[scored])
        assert by != "time" or key[fitted].max() < key[scored].min()


def test_repeated_folds_are_those_of_scikit_learn():
    y = np.arange(90) % 2
    splits = make_splits(y, CLASSES, None, Split(holdout=0), folds=3, repeats=2, seed=7)
    expected = RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=7).split(y, y)
    assert [scored.tolist() for _, scored in pairs(splits)[:-1]] == [scored.tolist() for _, scored in expected]
    layout = splits.out_of_fold
    assert not any(set(layout.rows[layout.inside(fold)]) & set(layout.rows[layout.outside(fold)]) for fold in range(6))


def test_a_regression_is_stratified_on_quantiles():
    y = np.random.default_rng(0).lognormal(size=1000)
    splits = make_splits(y, AMOUNT, None, Split(holdout=0.2), folds=4, repeats=1, seed=0)
    assert [(y[scored] > np.quantile(y, 0.9)).sum() for _, scored in pairs(splits)] == [20] * 5


@pytest.mark.parametrize(
    "params",
    [
        {"split": {"group": "shop"}},
        {"split": {"time": "day"}},
        {"split": {"holdout": 0}, "search": {"repeats": 2, "metric": "log_loss"}},
    ],
)
def test_each_way_to_split_runs_to_the_report(here, params):
    train = table().assign(shop=np.arange(240) // 6, day=[f"2024-{1 + n % 12:02}-15" for n in range(240)])
    models = {"svm": {"kind": "linear_svm", "grid": {}}, "stump": {"kind": "stump"}, "stack": {"kind": "stacking"}}
    here.prepare(train, features={"continuous": ["x1", "x2"]}, models=models, **params).run_steps()
    words = {"group": "split by group, shop", "time": "split by time, day", "holdout": "There is no holdout"}
    assert words[next(iter(params["split"]))] in (here / "results/report.html").read_text()


def test_holdout_labels_choose_nothing(here):
    train = table().assign(day=np.arange(240))
    models = {"tree": {"kind": "decision_tree"}, "svm": {"kind": "linear_svm"}, "blend": {"kind": "weighted_average"}}
    params = {"split": {"time": "day"}, "search": {"metric": "f1", "tune_threshold": True}, "models": models}
    params["data"] = {"positive": "b"}
    seen = []
    for labels in (train["y"], train["y"].where(train["day"] < 180, train["y"].map({"a": "b", "b": "a"}))):
        here.prepare(train.assign(y=labels), **params).run_steps("leaderboard")
        board = here.csv("results/leaderboard.csv")
        chosen = [here.json(f"results/models/{name}/chosen.json") for name in models]
        seen.append((board[["model", "cv"]].to_dict(), chosen, board["holdout"].tolist()))
    assert seen[0][:2] == seen[1][:2] and seen[0][2] != seen[1][2]
