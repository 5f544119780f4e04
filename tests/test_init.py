import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stagewise import experiment
from stagewise.learning.estimators import check_entry
from stagewise.setup.infer import infer
from stagewise.setup.portfolio import portfolio
from stagewise.setup.request import Request

from projects import Project, table

TABLE = ["--train", "train.csv", "--target", "y"]


def draft_of(train, **options):
    train.to_csv("train.csv", index=False)
    return infer(Request.of({"train": Path("train.csv"), "target": "y"} | options))


def test_roles_are_inferred_and_what_is_left_out_is_explained(here, stagewise):
    train = table().assign(
        constant=1,
        copy=lambda rows: rows["y"],
        later=np.arange(240) % 7,
        comment=[f"said something about case {n}" for n in range(240)],
        ticket=[f"T{n:05}" for n in range(240)],
        title=[f"{('Mr', 'Ms', 'Dr')[n % 3]} Number {n}" for n in range(240)],
        children=np.arange(240) % 4,
        flag=[True, False, None] * 80,
        day=pd.date_range("2020-01-01", periods=240),
        cabin=[f"{'ABC'[n % 3]}/{n // 2}/{'PS'[n // 2 % 2]}" if n else None for n in range(240)],
        strong=lambda rows: np.where(rows["y"] == "a", 0.5, 7.5),
    )
    train["no: #1"] = train["x1"] * 2
    train.to_csv("train.csv", index=False)
    train.drop(columns=["y", "later"]).to_csv("test.csv", index=False)
    said = stagewise("init", "p", *TABLE, "--test", "test.csv")
    for reason in (
        *("constant: it is constant", "copy: it is a copy of the target", "later: the test file does not have it"),
        *("comment: it is free text", "ticket: it is an id", "Check strong: kept", "Took id as the id"),
    ):
        assert reason in said
    assert experiment.load(here / "p").params.features.model_dump(exclude_defaults=True) == {
        "continuous": ["x1", "x2", "strong", "no: #1"],
        "discrete": ["children"],
        "categorical": ["sex", "flag"],
        "dates": ["day"],
        "codes": ["cabin"],
        "text": ["title"],
    }
    listed = Project(here / "p").run("git", "ls-files", "--cached", "--others", "--exclude-standard").split()
    assert "data/raw/train.csv.dvc" in listed and "data/raw/train.csv" not in listed


def test_inside_a_repository_nothing_is_overwritten_and_the_project_runs_uncommitted(here, stagewise):
    here.run("git", "init", "-q")
    table(classes=()).drop(columns="id").to_csv("train.csv", index=False)
    for name in (".gitignore", "requirements.txt"):
        (here / name).write_text("mine")
    stagewise("init", ".", *TABLE, "--effort", "quick")
    assert (here / "requirements.txt").read_text() == "mine"
    assert (here / ".gitignore").read_text().startswith("mine\n")
    assert "scikit-learn==" in (here / "requirements-stagewise.txt").read_text()
    params = (here / "params.yaml").read_text()
    assert "overwrites nothing" in stagewise("init", ".", *TABLE, status=2)
    assert (here / "params.yaml").read_text() == params and "task: regression" in params
    assert "Report: results/report.html" in here.run("dvc", "repro")
    assert "up to date" in here.run("dvc", "status")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--train", "train.csv"], "--target"),
        (["--train", "absent.csv", "--target", "y"], "There is no file"),
        (["--train", "train.csv", "--target", "Sex"], "Did you mean 'sex'?"),
        ([*TABLE, "--metric", "rocauc"], "Did you mean 'roc_auc'?"),
        ([*TABLE, "--metric", "rmse"], "is not a number"),
        ([*TABLE, "--id", "y"], "both the target and the id"),
        (["--train", "train.csv", "--target", "rare"], "class 'c' of 'rare' has 2 rows"),
        (["--example", "blobs", "--effort", "quick"], "Leave out --effort"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_folder(here, stagewise, arguments, message):
    table(62).assign(rare=["a", "b"] * 30 + ["c"] * 2).to_csv("train.csv", index=False)
    assert message in stagewise("init", "p", *arguments, status=2)
    assert not (here / "p").exists()


@pytest.mark.parametrize(
    ("classes", "sample", "probabilities"),
    [
        ("ab", {"Answer": "a"}, False),
        ("ab", {"Answer": 0.5}, True),
        ("abc", {"y_c": 0.3, "y_a": 0.3, "y_b": 0.4}, True),
    ],
)
def test_a_sample_submission_gives_the_header_and_the_form(here, stagewise, classes, sample, probabilities):
    train = table(classes=tuple(classes))
    train.to_csv("train.csv", index=False)
    train[["id"]].assign(**sample).to_csv("sample.csv", index=False)
    stagewise("init", ".", *TABLE, "--test", "train.csv", "--sample-submission", "sample.csv", "--effort", "quick")
    here.run_steps("submit_linear")
    submission = here.csv("results/models/linear/submission.csv")
    assert list(submission) == ["id", *sample]
    first = submission.iloc[:, 1]
    said_last = first.astype(float) > 0.5 if probabilities else first == classes[-1]
    assert (said_last == (train["y"] == classes[-1])).mean() > 0.7


@pytest.mark.parametrize("effort", ["quick", "standard", "thorough"])
@pytest.mark.parametrize("classes", [(), ("a", "b"), tuple("abcdefghij")])
def test_a_portfolio_is_valid_and_bounded_at_any_size(here, effort, classes):
    draft = draft_of(table(classes=classes))
    for rows in (240, 20_000, 10**6):
        chosen = portfolio(replace(draft, rows=rows), effort)
        sections = {key: getattr(chosen, key) for key in ("preprocess", "split", "search", "models")}
        given = {"data": {"train": "a.csv", "target": "y"}, "features": {"continuous": ["x1"]}} | sections
        entries = experiment.parse(json.dumps(given)).entries
        for name, entry in entries.items():
            check_entry(name, entry.recipe, entry.space)
    kinds = {entry.recipe.kind: entry.recipe.rows for entry in entries.values()}
    assert not kinds.keys() & {"rbf_svm", "knn", "gbdt", "gaussian_process"} and chosen.notes
    assert all(rows for kind, rows in kinds.items() if kind not in ("lightgbm", "weighted_average"))


def test_a_number_that_stands_for_a_gap_is_pointed_out(here, stagewise):
    train = table()
    train.to_csv("clean.csv", index=False)
    train.loc[:9, ["x1", "x2"]] = -200
    train.to_csv("coded.csv", index=False)
    assert "gaps: [-200]" in stagewise("init", "coded", "--train", "coded.csv", "--target", "y")
    assert "gaps" not in stagewise("init", "clean", "--train", "clean.csv", "--target", "y")
