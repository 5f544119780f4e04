"""Each finding is provoked by one table or entry, all stay quiet on a clean one, and every edit can be applied."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML
from scipy.stats import ks_2samp

from stagewise.dataset.schema import Feature
from stagewise.evaluation.drift import distances

from projects import CHECKOUT, table

CLEAN, TEST = table(800), table(400, seed=1)
RARE, RARE_OF_THREE = (table(400, classes=("rare", *usual * 6)) for usual in (["usual"] * 2, ["one", "other"]))
LINEAR = {"kind": "logistic", "grid": {"C": [0.1, 1.0, 10.0, 100.0]}}
SETTLED = {"kind": "gbdt", "fixed": {"max_depth": 1, "learning_rate": 0.3}, "grid": {"n_estimators": [20, 40, 160]}}
TREE = {"kind": "decision_tree"}
SLOW = {"kind": "gbdt", "fixed": {"learning_rate": 0.02, "n_estimators": 8}, "grid": {}}
PROVOKING = {
    "overfitting": (TREE | {"fixed": {"max_depth": 30}, "grid": {}}, "`max_depth: 15`"),
    "edge": (TREE | {"grid": [{"max_depth": [1]}, {"max_depth": [2], "criterion": ["entropy"]}]}, "Try `4`"),
    "rising": (SLOW, "`n_estimators: 16`"),
    "failed": (TREE | {"grid": {"max_depth": [-10, 3]}}, "1 of 2 candidates failed"),
    "not_converged": (LINEAR | {"fixed": {"max_iter": 3}}, "Raise `max_iter`"),
}


def section(project):
    page = (project / "results/report.html").read_text()
    return re.sub("</?code>", "`", re.search(r'<section id="findings">.*?</section>', page, re.DOTALL)[0])


def topics(project):
    """Return the text of the findings by topic."""
    found = {}
    for topic, text in re.findall(r'data-topic="(\w+)">(?=(.*?)</div>)', section(project), re.DOTALL):
        found[topic] = found.get(topic, "") + text
    return found


def findings(here, train=CLEAN, test=None, metric="log_loss", **params):
    here.prepare(train, test, **{"models": {"it": LINEAR}} | params, search={"metric": metric}).run_steps("render")
    return topics(here)


def apply_every_edit(project):
    """Do to params.yaml what the page says, and return the models whose entries were replaced."""
    text, load = section(project), YAML(typ="safe").load
    entries = [load(html.unescape(entry)) for entry in re.findall(r"<pre>(.*?)</pre>", text, re.DOTALL)]
    names = [name for entry in entries for name in entry]
    assert len(names) == len(set(names))

    def change(params):
        for entry in entries:
            params["models"] |= entry
        for edit in map(html.unescape, re.findall(r'<p class="edit">(.*?)</p>', text)):
            if setting := re.search(r"[Ss]et `(\w+)\.(\w+)` to `(\w+)`", edit):
                params.setdefault(setting[1], {})[setting[2]] = load(setting[3])
            else:
                removed = re.findall("`(.*?)`", re.search(r"[Rr]emove (.*) from `features`", edit)[1])
                for columns in params["features"].values():
                    columns[:] = [name for name in columns if name not in removed]

    project.edit(change)
    return names


def assert_answered(here, before, expected):
    apply_every_edit(here)
    here.run_steps("render")
    for topic, words in expected.items():
        assert words in before[topic] and words not in topics(here).get(topic, ""), topic


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_each_models_finding_is_provoked_and_its_edit_answers_it(here):
    before = findings(here, models={topic: entry for topic, (entry, _) in PROVOKING.items()})
    assert_answered(here, before, {topic: words for topic, (_, words) in PROVOKING.items()})


@pytest.mark.parametrize("split", [{}, {"group": "shop"}])
def test_each_finding_about_the_data_is_provoked_and_its_edit_answers_it(here, split):
    train = pd.concat([RARE, RARE[:100]]).assign(shop=np.arange(500) // 5)
    train["paid"] = np.where(train["y"] == "rare", 0, train["id"] + 1)
    test = train.assign(x2=train["x2"] + 1)
    before = findings(here, train, test, "f1", features={"continuous": ["x1", "x2", "paid"]}, split=split)
    expected = {"imbalance": "rare has", "duplicates": "split.copies", "giveaway": "Remove `paid`", "drift": "x2 ("}
    assert_answered(here, before, expected)


def test_every_finding_stays_quiet_on_a_clean_table(here):
    assert findings(here, test=TEST, models={"linear": LINEAR, "boost": SETTLED}) == {}


def test_a_metric_of_probabilities_gets_no_class_weights(here):
    findings(here, train=RARE_OF_THREE)
    assert "class_weight" not in section(here) and "imbalance" not in section(here)


def test_passengers_who_look_alike_are_not_copies(here):
    passengers = pd.read_csv(CHECKOUT / "data/raw/train.csv").rename(columns={"Survived": "y"})
    passengers = passengers[["y", "Age", "Fare", "SibSp", "Parch", "Pclass", "Sex", "Embarked"]]
    for train, topic in ((passengers, []), (pd.concat([passengers, passengers[:300]]), ["duplicates"])):
        here.prepare(train).run_steps("audit")
        assert [each["topic"] for each in here.json("results/audit.json")["findings"]] == topic


@pytest.mark.parametrize(
    ("train", "metric", "effort", "topic"),
    [
        (table(120, (), noise=2), "rmse", "standard", "overfitting"),
        (RARE_OF_THREE[:200], "balanced_accuracy", "quick", "class_weight"),
    ],
)
def test_the_edits_to_a_project_from_init_run_and_lose_nothing(
    here, stagewise, tmp_path_factory, train, metric, effort, topic
):
    train.to_csv(file := tmp_path_factory.mktemp("table") / "train.csv", index=False)
    stagewise("init", ".", "--train", file, "--target", "y", "--metric", metric, "--effort", effort)
    here.edit(lambda params: params["search"].update(folds=2))
    here.run_steps("render")
    assert topic in topics(here)
    before, edited = here.json("results/metrics.json"), apply_every_edit(here)
    assert edited and {f"search_{name}" for name in edited} <= here.run_steps("render")
    sign, after = -1 if metric == "rmse" else 1, here.json("results/metrics.json")
    assert all(sign * (after[name]["cv"] - before[name]["cv"]) >= -1e-9 for name in edited)
    assert not {"failed", "class_weight"} & topics(here).keys()


@pytest.mark.parametrize("seed", range(5))
def test_the_distance_between_numbers_is_scipys(seed):
    random = np.random.default_rng(seed)
    ours, theirs = random.poisson(3, (400, 1)).astype(float), random.normal(5, 2, (300, 1)).round(seed)
    found = distances(ours, theirs, [Feature(name="x", source="x", role="continuous")])
    assert found["x"] == pytest.approx(ks_2samp(ours[:, 0], theirs[:, 0]).statistic)
