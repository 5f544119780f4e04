"""Params are checked before any work, and a mistake gets one message with its remedy."""

import pytest

from stagewise.artifacts.rehearsal import check_entry
from stagewise.config.experiment import parse
from stagewise.config.kinds import KINDS
from stagewise.core.errors import StagewiseError

START = "data: {train: a.csv, target: y}\nfeatures: {continuous: [x]}\n"
TREE = "models: {tree: {kind: decision_tree}}\n"


def checked(text):
    experiment = parse(text)
    for name, entry in experiment.entries.items():
        check_entry(name, entry.recipe, entry.space)
    return experiment


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("models: {a: {kind: adabost}}", "Did you mean 'adaboost'"),
        ("models: {a: {kind: gbdt, gird: {}}}", "Did you mean 'grid'"),
        ("models: {a: {kind: gbdt, grid: {n_estimator: [5]}}}", "Did you mean 'n_estimators'"),
        ("models: {a: {kind: adaboost, fixed: {max_depth: 2}}}", "Did you mean 'estimator__max_depth'"),
        ("models: {a: {kind: xgboost, fixed: {max_dept: 2}}}", "Did you mean 'max_depth'"),
        ("models: {a: {kind: gbdt, grid: {max_depth: 3}}}", r"Write \[3\]"),
        ("models: {a: {kind: gbdt, grid: {max_depth: []}}}", "is empty"),
        ("models: {a: {kind: gbdt, fixed: {max_depth: 1}, grid: {max_depth: [2]}}}", "both `fixed` and `grid`"),
        ("models: {a: {kind: gbdt, members: [a]}}", "takes no `members`"),
        ("models: {a: {kind: knn, preprocess: {encode: native}}}", "cannot take `encode: native`"),
        ("models: {a: {estimator: sklearn.svm.SVCC}}", "Did you mean 'SVC'"),
        ("models: {a: {estimator: sklearn.svm.SVR}}", "does not do classification"),
        ("models: {a: {estimator: absent.Model}}", "no module 'absent'"),
        ("models: {report: {kind: gbdt}}", "Try 'report_model'"),
        ("models: {../up: {kind: gbdt}}", "cannot name a rule"),
        ("models: {a: {kind: average}}", "needs members"),
        ("models: {tree: {kind: stump}, a: {kind: average, members: [tre]}}", "Did you mean 'tree'"),
        ("models: {a: {kind: average, members: [b]}, b: {kind: average, members: [a]}}", "members of each other"),
        ("models: {t: {kind: stump}, a: {kind: weighted_vote, weights: [1, 2]}}", "one weight for each member"),
        ("models: {t: {kind: stump}, v: {kind: majority_vote}}\nsubmit: {model: v}", "never submitted"),
        ("models: {a: {kind: naive_bayes}}\nsearch: {metric: rmse}", "has no regression form"),
        (f"models: {{a: {{kind: gbdt, grid: { {key: [*range(10)] for key in 'abcdef'} }}}}}", "the limit is 100,000"),
        (TREE + "serch: {}", "Did you mean 'search'"),
        (TREE + "search: {metric: auc_roc}", "unknown metric"),
        (TREE + "search: {folds: 1}", "search.folds"),
        (TREE + "search: {metric: roc_auc, tune_threshold: true}", "no threshold can be tuned for roc_auc"),
        (TREE + "preprocess: {scale: standart}", "Did you mean 'standard'"),
        (TREE + "split: {group: a, time: b}", "not both"),
        (TREE + "submit: {model: trea}", "Did you mean 'tree'"),
        (TREE + "version: 2", "Upgrade Stagewise"),
        (TREE + TREE, "line 4: not valid YAML"),
        ("models:\n\ttree: 1", "line 4: not valid YAML"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(StagewiseError, match=rf"^params\.yaml: .*{message}"):
        checked(START + text)


def test_yaml_is_read_as_dvc_reads_it():
    text = START.replace("target: y", "target: no") + "models: {a: {kind: gbdt, grid: {learning_rate: [1e-3]}}}"
    experiment = parse(text)
    assert experiment.params.data.target == "no"
    assert experiment.entries["a"].space.grids == [{"learning_rate": [0.001]}]


@pytest.mark.parametrize(("task", "metric"), [("classification", "f1"), ("regression", "mae")])
def test_a_kind_alone_is_a_whole_entry_and_the_metric_implies_the_task(task, metric):
    kinds = [name for name, kind in KINDS.items() if kind.form(task) and name != "custom"]
    models = ", ".join(f"{kind}: {{kind: {kind}}}" for kind in kinds)
    experiment = checked(f"{START}search: {{metric: {metric}}}\nmodels: {{{models}}}")
    assert experiment.task == task
    assert "log2" in experiment.entries["random_forest"].space.grids[0]["max_features"]
    assert experiment.entries["stacking"].recipe.members == tuple(kind for kind in kinds if not KINDS[kind].combiner)
