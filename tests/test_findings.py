"""Each finding is provoked by one table or entry, and all stay quiet on a clean one."""

import re

import numpy as np
import pandas as pd
import pytest

from projects import table

CLEAN, TEST = table(800), table(400, seed=1)
LINEAR = {"kind": "logistic", "grid": {"C": [0.1, 1.0, 10.0, 100.0]}}
SETTLED = {"kind": "gbdt", "fixed": {"max_depth": 1, "learning_rate": 0.3}, "grid": {"n_estimators": [20, 40, 160]}}
PROVOKED = {
    "overfitting": ({"models": {"it": {"kind": "decision_tree", "grid": {"max_depth": [30]}}}}, "lower `max_depth`"),
    "edge": ({"models": {"it": {"kind": "decision_tree", "grid": {"max_depth": [1, 2]}}}}, "Add `4` to"),
    "rising": ({"models": {"it": SETTLED | {"fixed": {"learning_rate": 0.02}, "grid": {"n_estimators": [8]}}}}, "`16`"),
    "failed": ({"models": {"it": {"kind": "decision_tree", "grid": {"max_depth": [-10, 3]}}}}, "1 of 2 failed"),
    "not_converged": ({"models": {"it": LINEAR | {"fixed": {"max_iter": 3}}}}, "models.it.fixed.max_iter"),
    "imbalance": ({"train": table(800, classes=("rare", *["usual"] * 11))}, "The class rare has 8"),
    "duplicates": ({"train": pd.concat([CLEAN, CLEAN[:100]])}, "split.copies"),
    "giveaway": ({"train": CLEAN.assign(paid=np.where(CLEAN["y"] == "a", 0, CLEAN["id"] + 1))}, "Remove paid"),
    "drift": ({"test": TEST.assign(x2=TEST["x2"] + 1)}, "x2 ("),
}


def findings(here, train=CLEAN, test=None, models=None):
    search = {"metric": "log_loss"}
    here.prepare(train, test, models=models or {"it": LINEAR}, search=search).run_steps("render")
    page = re.sub("</?code>", "`", (here / "results/report.html").read_text())
    return dict(re.findall(r'data-topic="(\w+)">(.*?)</div>', page, re.DOTALL))


@pytest.mark.parametrize("topic", PROVOKED)
def test_a_finding_is_provoked_and_names_its_edit(here, topic):
    given, words = PROVOKED[topic]
    assert words in findings(here, **given)[topic]


def test_every_finding_stays_quiet_on_a_clean_table(here):
    assert findings(here, test=TEST, models={"linear": LINEAR, "boost": SETTLED}) == {}
