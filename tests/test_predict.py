import io
import py_compile
import subprocess
import zipfile
from contextlib import chdir

import pandas as pd
import pytest
import skops.io

from stagewise.artifacts import foreign
from stagewise.artifacts.archive import zipped
from stagewise.core.errors import StagewiseError
from stagewise.predict import predict
from stagewise.reading import delimited

from projects import table

TEST = "data/raw/test.csv"


@pytest.fixture
def project(finished, monkeypatch):
    monkeypatch.chdir(finished.root)
    return finished


def test_the_test_file_gives_the_submission_in_any_form(project, stagewise, monkeypatch):
    expected, rows = (project / "results/submission.csv").read_bytes(), project.csv(TEST)
    rows[rows.columns[::-1]].assign(extra="x").to_csv("other.csv", sep=";", index=False, encoding="utf-16")
    pd.read_csv(TEST).to_parquet("other.parquet")
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 4000)  # several batches
    for file in (TEST, "other.csv", "other.parquet"):
        assert "418 predictions" in stagewise("predict", file, "-o", "out.csv")
        assert (project / "out.csv").read_bytes() == expected


def test_probabilities_have_a_column_per_class(project, stagewise):
    stagewise("predict", TEST, "-o", "out.csv", "--model", "blend", "--probabilities")
    written = pd.read_csv("out.csv")
    assert list(written) == ["PassengerId", "0", "1"]
    assert (written["0"] + written["1"]).tolist() == pytest.approx([1] * 418)
    assert (written["1"] > 0.5).tolist() == (
        project.csv("results/models/blend/submission.csv")["Survived"] == "1"
    ).tolist()


def test_a_data_frame_from_another_folder(finished):
    frame = pd.read_csv(finished / TEST).set_index("Name")
    predicted = predict(frame, finished.root)
    assert predicted.index.equals(frame.index)
    assert predicted.to_numpy().tolist() == pd.read_csv(finished / "results/submission.csv").to_numpy().tolist()


def test_values_that_pandas_has_changed_find_their_levels(here):
    train = table().assign(region=["NA", "EU", "AS"] * 80, zip=["02134", "10001"] * 120)
    train["y"] = 100 * (train["region"] == "NA") + 50 * (train["zip"] == "02134") + train["x1"]
    features = {"continuous": ["x1"], "categorical": ["region", "zip"]}
    models = {"linear": {"kind": "ridge", "grid": {}}}
    here.prepare(train, train, features=features, models=models, search={"metric": "rmse"}).run_steps("submission")
    pd.testing.assert_frame_equal(predict(pd.read_csv(TEST)), pd.read_csv("results/submission.csv"))


def test_a_read_only_project_predicts(here, stagewise, tmp_path_factory):
    (here / "src/__pycache__").mkdir(parents=True)
    (here / "src/mine.py").write_text("def add(rows):\n    return rows.assign(made=rows.x1 * 2)\n")
    py_compile.compile("src/mine.py")
    here.prepare(table(), table(seed=1), features={"continuous": ["made"], "function": "mine.add"}).run_steps(
        "submission"
    )
    view, out = tmp_path_factory.mktemp("view"), tmp_path_factory.mktemp("out") / "out.csv"
    if subprocess.run(["mount", "--bind", "-o", "ro", here.root, view], capture_output=True).returncode:
        pytest.skip("a read-only mount needs root")
    try:
        with chdir(view):
            stagewise("predict", TEST, "-o", out)
            assert "is read-only" in stagewise("predict", TEST, "-o", "out.csv", status=2)
    finally:
        subprocess.run(["umount", "--lazy", view], check=True)
    assert out.read_bytes() == (here / "results/submission.csv").read_bytes()


def test_mistakes_are_named_and_lose_nothing(project, stagewise):
    (project / "out.csv").write_text("earlier")
    project.csv(TEST).drop(columns="Fare").to_csv("short.csv", index=False)
    project.csv(TEST).replace({"Age": {"62": "abc"}}).to_csv("slip.csv", index=False)
    for arguments, message in (
        (["short.csv"], "no column 'Fare'"),
        (["slip.csv"], "slip.csv, line 4, column 'Age': 'abc'"),
        (["absent.csv"], "There is no file"),
        ([TEST, "--model", "trea"], "Did you mean 'tree'?"),
        ([TEST, "-o", "data/raw/train.csv"], "could overwrite data"),
        ([TEST, "-o", "history/submissions.jsonl"], "could overwrite data"),
        ([TEST, "-o", "results/submission.csv"], "could overwrite data"),
        ([TEST, "-o", "params.yaml"], "End it in .csv"),
    ):
        assert message in stagewise("predict", "-o", "out.csv", *arguments, status=2)
    project.edit(lambda params: params["models"]["tree"].update(grid={"max_depth": [1]}))
    assert "Run `snakemake` first" in stagewise("predict", TEST, "-o", "out.csv", "--model", "blend", status=2)
    assert (project / "out.csv").read_text() == "earlier"


@pytest.mark.parametrize(
    ("name", "packages"),
    [
        ("zipfile.is_zipfile", ()),
        ("sklearn.neighbors._base.partial", ("sklearn",)),  # which it only imports
        ("sklearn.neighbors._base._get_weights", ()),
        ("sklearn.datasets._base.clear_data_home", ("sklearn",)),
    ],
)
def test_a_saved_estimator_that_names_a_function_or_a_stranger_is_refused(name, packages):
    module, _, function = name.rpartition(".")
    schema = zipfile.ZipFile(io.BytesIO(skops.io.dumps(zipfile.is_zipfile))).read("schema.json").decode()
    forged = schema.replace('"is_zipfile"', f'"{function}"').replace('"zipfile"', f'"{module}"')
    with pytest.raises(StagewiseError, match="not safe to load"):
        foreign.loads(zipped({"schema.json": forged.encode()}), packages=packages, own=())


def test_a_loaded_model_is_kept_until_its_project_changes(project, monkeypatch):
    rows = pd.read_csv(TEST)
    first = predict(rows)
    with monkeypatch.context() as patch:
        patch.delattr("stagewise.model.saved.read_state")
        assert predict(rows).equals(first)
    project.edit(lambda params: params["search"].update(folds=3))
    with pytest.raises(StagewiseError, match="out of date"):
        predict(rows)
