import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stagewise.artifacts.rehearsal import check_entry
from stagewise.config import experiment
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
        (["--train", "train.csv", "--target", "Sexx"], "Did you mean 'sex'?"),
        ([*TABLE, "--metric", "rocauc"], "Did you mean 'roc_auc'?"),
        ([*TABLE, "--metric", "rmse"], "is not a number"),
        ([*TABLE, "--id", "y"], "both the target and the id"),
        (["--train", "train.csv", "--target", "rare"], "class 'c' of 'rare' has 2 rows"),
        ([*TABLE, "--positive", "z"], "--positive: no class 'z'"),
        ([*TABLE, "--time", "sex"], "is not dates or numbers"),
        ([*TABLE, "--group", "sex"], "groups are too few"),
        ([*TABLE, "--encoding", "latin-99"], "unknown encoding"),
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


@pytest.mark.parametrize(
    ("sample", "metric", "first", "probabilities"),
    [
        ({"y": 0, "id": range(240)}, "accuracy", "0", False),
        ({"id": range(240), "y": 0.5}, "accuracy", "0", False),
        ({"id": range(240), "y": 0}, "roc_auc", "0", True),
        ({"y": "a", "row_id": range(500, 740)}, "log_loss", "500", True),  # the test file alone has it
        ({"ImageId": range(1, 241), "Label": 0}, "f1", "1", False),  # neither file has it
    ],
)
def test_a_sample_gives_the_columns_and_the_metric_the_form(here, stagewise, sample, metric, first, probabilities):
    table().to_csv("train.csv", index=False)
    table().drop(columns="y").assign(row_id=range(500, 740)).to_csv("test.csv", index=False)
    pd.DataFrame(sample).to_csv("sample.csv", index=False)
    files = ["--test", "test.csv", "--sample-submission", "sample.csv"]
    stagewise("init", ".", *TABLE, *files, "--metric", metric, "--effort", "quick")
    here.run_steps("submit_linear")
    submission = here.csv("results/models/linear/submission.csv")
    assert list(submission) == list(sample)
    values = submission.pop("Label" if "Label" in sample else "y")
    assert submission.iloc[0, 0] == first and (set(values) != {"a", "b"}) == probabilities
    stagewise("predict", "test.csv", "-o", "out.csv", "--model", "linear")
    assert (here / "out.csv").read_bytes() == (here / "results/models/linear/submission.csv").read_bytes()


@pytest.mark.parametrize(
    ("rare", "usual", "positive"),
    [
        *(("fraud", "legit", "fraud"), ("spam", "ham", "spam"), ("1", "2", "1"), ("F", "M", "F")),
        *(
            ("no", "yes", "yes"),
            ("0", "1", "1"),
            ("-1", "1", "1"),
            ("N", "Y", "Y"),
            ("not churned", "churned", "churned"),
        ),
    ],
)
def test_the_positive_class_is_the_yes_like_or_else_the_rarer(here, rare, usual, positive):
    train = table(classes=(rare, usual, usual, usual))
    target = draft_of(train).target
    assert target.classes[target.positive] == positive
    assert target.classes[draft_of(train, positive=usual).target.positive] == usual


def test_noise_has_a_poor_f1_and_the_submission_is_the_chance_of_fraud(here, stagewise):
    train = table(600, classes=("fraud", *["legit"] * 19), noise=1e6)
    train.to_csv("train.csv", index=False)
    said = stagewise("init", ".", *TABLE, "--test", "train.csv", "--metric", "roc_auc", "--effort", "quick")
    assert "The positive class is 'fraud'" in said
    here.run_steps("submit_linear", "evaluate_linear")
    assert here.json("results/models/linear/metrics.json")["cv"]["f1"] < 0.2
    assert here.csv("results/models/linear/submission.csv", dtype=float)["y"].mean() == pytest.approx(0.05, abs=0.02)


def test_minus_999_in_the_target_is_a_gap(here):
    train = table(classes=())
    train.loc[::25, "y"] = -999
    draft = draft_of(train)
    assert draft.read.gaps == ["-999"] and draft.sample.y.min() > 0
    assert "Left out: 10 rows have no y (line 2, line 27" in draft.notes[1]
    train.loc[::25, "y"] = -100  # this may be a real loss
    assert draft_of(train).rows == 240 and "gaps: [-100]" in draft_of(train).notes[0]


def test_a_column_that_is_mostly_numbers_is_named(here):
    draft = draft_of(table().assign(rooms=["1", "2", "3", "studio"] * 60))
    assert "rooms" in draft.features.categorical and "rooms is 75% numbers" in "".join(draft.notes)


def test_the_header_is_the_row_with_the_target_in_any_letter_case(here):
    (here / "train.csv").write_text(",X1,X2,X3,Label\n" + table().rename(columns={"y": "Paid"}).to_csv(index=False))
    draft = infer(Request.of({"train": Path("train.csv"), "target": "paid"}))
    assert (draft.target.name, draft.rows, draft.features.continuous) == ("Paid", 240, ["x1", "x2"])


@pytest.mark.parametrize("index", [None, "position"])
def test_the_index_of_pandas_is_no_feature(here, index):
    train = table().drop(columns="id").sort_values("y", ignore_index=True).sample(frac=1, random_state=0)
    train.rename_axis(index).to_parquet("train.parquet")
    assert infer(Request.of({"train": Path("train.parquet"), "target": "y"})).features.continuous == ["x1", "x2"]


def test_a_partitioned_folder_is_a_table_and_a_changed_part_is_seen(here, stagewise):
    table().to_parquet("parts", partition_cols=["sex"])
    stagewise("init", ".", "--train", "parts", "--target", "y", "--effort", "quick")
    assert here.run_steps("clean") == {"ingest", "clean"} and not here.run_steps("clean")
    next((here / "data/raw/parts").rglob("*.parquet")).unlink()
    assert "ingest" in here.run_steps("clean")


def test_classes_of_one_row_in_a_long_tail_are_only_trained_on(here, stagewise):
    train = table(650, classes=[f"c{n}" for n in range(100)])
    train = pd.concat([train, table(50, seed=1).assign(y=[f"lone{n}" for n in range(50)])]).drop(columns="id")
    train.to_csv("train.csv", index=False)
    assert "never scored: lone0" in stagewise("init", ".", *TABLE, "--effort", "quick")
    here.edit(lambda params: params.update(models={"tree": {"kind": "stump"}, "blend": params["models"]["blend"]}))
    here.run_steps("leaderboard")
    split = pd.read_parquet("data/processed/split.parquet").set_index("#row").sort_index()
    assert (split["fold_0"][650:] == -1).all() and (split["fold_0"][:650] != -1).all()


def test_a_repository_that_ignores_data_keeps_ignoring_it(here, stagewise):
    here.run("git", "init", "-q")
    (here / ".gitignore").write_text("data/\n")
    table().to_csv("train.csv", index=False)
    stagewise("init", "p", *TABLE)
    (here / "p/data/secret.txt").touch()
    seen = here.run("git", "ls-files", "--cached", "--others", "--exclude-standard", "p/data").split()
    assert seen == ["p/data/raw/train.csv.dvc"]


def test_a_failure_of_dvc_leaves_nothing_behind(here, stagewise):
    here.run("git", "init", "-q")
    (here / ".dvcignore").write_text("*.csv\n")
    table().to_csv("train.csv", index=False)
    before = here.run("git", "status", "--short", "--ignored")
    assert "no project was made" in stagewise("init", ".", *TABLE, status=2)
    assert here.run("git", "status", "--short", "--ignored") == before
    assert (here / ".dvcignore").read_text() == "*.csv\n" and not (here / "data").exists()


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
    assert not kinds.keys() & {"rbf_svm", "knn", "gbdt", "gaussian_process", "network"} and chosen.notes
    assert all(rows for kind, rows in kinds.items() if kind not in ("lightgbm", "weighted_average"))


def test_a_number_that_stands_for_a_gap_is_pointed_out(here, stagewise):
    train = table()
    train.to_csv("clean.csv", index=False)
    train.loc[:9, ["x1", "x2"]] = -200
    train.to_csv("coded.csv", index=False)
    assert "gaps: [-200]" in stagewise("init", "coded", "--train", "coded.csv", "--target", "y")
    assert "gaps" not in stagewise("init", "clean", "--train", "clean.csv", "--target", "y")
