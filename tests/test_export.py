"""A model that leaves the project."""

import io
import json
import shutil
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import stagewise as api
from stagewise.artifacts.archive import zipped
from stagewise.config.kinds import KINDS

from projects import CHECKOUT, Project, blocks, table

TEST = "data/raw/test.csv"
FUNCTION = """
import pandas as pd

def add(rows):
    import helper
    return rows.assign(made=rows["x1"] * helper.FACTOR + rows["sex"].map(pd.read_csv("shifts.csv", index_col=0)["by"]))
"""


def with_code(project, factor):
    (project / "src").mkdir(parents=True)
    (project / "src/features.py").write_text(FUNCTION)
    (project / "src/helper.py").write_text(f"FACTOR = {factor}\n")
    (project / "shifts.csv").write_text(f"sex,by\nF,{factor}\nM,0\n")
    features = {"continuous": ["made", "x2"], "function": "features.add"}
    models = {"linear": {"kind": "logistic", "grid": {}}, "boost": {"kind": "lightgbm", "grid": {"n_estimators": [5]}}}
    models["blend"] = {"kind": "average"}
    options = {"search": {"metric": "roc_auc", "folds": 2}, "submit": {"model": "blend"}}
    project.prepare(table(), table(50, seed=1), features=features, models=models, **options).run_steps("submission")
    return pd.read_csv(project / "results/submission.csv")


def test_exports_outlive_their_projects_and_serve_many_threads(tmp_path, monkeypatch, stagewise):
    expected = {}
    for factor in (1, 3):
        (folder := tmp_path / str(factor)).mkdir()
        monkeypatch.chdir(folder)
        expected[factor] = with_code(Project(folder), factor)
        stagewise("export", "-o", f"../{factor}.zip")
        first = (tmp_path / f"{factor}.zip").read_bytes()
        stagewise("export", "-o", f"../{factor}.zip")
        assert (tmp_path / f"{factor}.zip").read_bytes() == first
        monkeypatch.chdir(tmp_path)
        shutil.rmtree(folder)

    rows, models = table(50, seed=1).drop(columns="y"), {factor: api.load(f"{factor}.zip") for factor in expected}
    rows.to_csv("new.csv", index=False)
    forms = [rows, pa.Table.from_pandas(rows), rows.to_dict("records"), tmp_path / "new.csv"]

    def check(number):
        factor = (1, 3)[number % 2]
        predicted = models[factor].predict(forms[number // 2 % 4])
        pd.testing.assert_frame_equal(predicted.astype({"id": int}), expected[factor])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(check, range(64)))
    assert "features" not in sys.modules and Path.cwd() == tmp_path
    assert "50 predictions" in stagewise("predict", "new.csv", "-o", "out.csv", "--model", "3.zip")
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), expected[3])
    said = stagewise("trace", "3.zip")
    assert all(words in said for words in ("export of blend", "data/raw/train.csv", "src/helper.py", "lightgbm=="))
    with pytest.raises(api.StagewiseError, match="would run that code"):
        api.load("3.zip", allow_code=False)


@pytest.mark.parametrize("classes", [(), ("a", "b"), ("a", "b", "c")])
def test_every_kind_is_saved_with_no_module_of_ours_and_predicts_what_it_did(here, classes):
    task = "classification" if classes else "regression"
    models = {name: {"kind": name, "grid": {}} for name, kind in KINDS.items() if kind.form(task) and name != "custom"}
    for name in models.keys() & {"bagging", "random_forest", "extra_trees", "adaboost", "gbdt", "xgboost", "lightgbm"}:
        models[name]["fixed"] = {"n_estimators": 4}
    models["hist_gbdt"] |= {"fixed": {"max_iter": 4}, "preprocess": {"encode": "native"}}
    models["mlp"]["fixed"], models["catboost"]["fixed"] = {"max_iter": 5}, {"iterations": 4}
    models["extra_trees"]["preprocess"] = {"impute": "none"}
    train = table(120, classes=classes).assign(x2=lambda rows: rows["x2"].where(rows["id"] % 7 > 0))
    here.prepare(train, train, models=models, data={"task": task}, search={"folds": 2})
    here.run_steps(*(f"submit_{name}" for name in models))
    for name in models:
        # The first is by the fitted estimator, and the second by what was saved.
        fitted, loaded = (pd.read_parquet(f"results/models/{name}/{file}.parquet") for file in ("full", "test"))
        pd.testing.assert_frame_equal(loaded, fitted, rtol=1e-6, check_dtype=False)
        assert b"stagewise" not in (here / f"results/models/{name}/model.zip").read_bytes()
    saved = [
        zipfile.ZipFile(f"results/models/{name}/model.zip").read("model.json")
        for name in ("extra_trees", "gaussian_process", "ridge", "lightgbm", "stacking")
    ]
    assert not any(b"skops" in each for each in saved)


def rewritten(path, change):
    """Rewrite an export, with a change to the JSON of its one model."""
    with zipfile.ZipFile(path) as file:
        entries = {name: file.read(name) for name in file.namelist()}
    (name,) = (name for name in entries if name.startswith("models/"))
    with zipfile.ZipFile(io.BytesIO(entries[name])) as file:
        change(state := json.loads(file.read("model.json")))
        entries[name] = zipped({"model.json": json.dumps(state).encode(), "arrays.bin": file.read("arrays.bin")})
    path.write_bytes(zipped(entries))


def test_a_damaged_foreign_or_changed_file_gets_one_line(here, stagewise):
    here.prepare(
        table(classes=()), table(), models={"near": {"kind": "knn", "grid": {}}}, data={"task": "regression"}
    ).run_steps("leaderboard")
    stagewise("export", "-o", "model.zip")
    whole, path = (here / "model.zip").read_bytes(), here / "other.zip"

    def refusal():
        said = stagewise("predict", TEST, "-o", "out.csv", "--model", path, status=2)
        assert said.count("\n") == 1
        return said

    for content in (
        whole[:-40],
        whole[:900] + bytes([whole[900] ^ 1]) + whole[901:],
        b"id,y\n",
        zipped({"a.txt": b""}),
    ):
        path.write_bytes(content)
        assert "damaged" in refusal()
    path.write_bytes(whole)
    rewritten(path, lambda state: state["fits"][0]["scale"].update(centre=0.5))
    assert "would predict other numbers" in refusal()
    rewritten(path, lambda state: state["libraries"].update({"scikit-learn": "1.2.0"}))
    assert "needs scikit-learn==1.2.0" in refusal()
    rewritten(path, lambda state: state.update(format=3))
    assert "Upgrade Stagewise" in refusal()
    assert "overwrite" in stagewise("export", "-o", "results/models/near/model.zip", status=2)


def test_only_what_a_model_depends_on_refuses_it(finished, monkeypatch, stagewise):
    monkeypatch.chdir(finished.root)
    finished.edit(lambda params: params.update(report={"regions": ["Age", "SibSp"], "importance": ["tree"]}))
    finished.edit(lambda params: params["data"].pop("test"))
    (finished / "src/README.md").write_text("Notes")
    monkeypatch.setitem(KINDS["logistic"].classification.fixed, "max_iter", 7)  # as an upgrade may
    stagewise("predict", TEST, "-o", "out.csv")
    assert (finished / "out.csv").read_bytes() == (finished / "results/submission.csv").read_bytes()

    finished.edit(lambda params: params["models"]["adaboost"].update(grid={"n_estimators": [2]}))
    stagewise("predict", TEST, "-o", "out.csv", "--model", "blend")
    assert "search_adaboost is out of date" in stagewise("predict", TEST, "-o", "out.csv", status=2)
    finished.edit(lambda params: params["split"].update(seed=1))
    assert "split is out of date" in stagewise("predict", TEST, "-o", "out.csv", "--model", "blend", status=2)


def test_moved_columns_are_named_and_like_rows_are_not(here, stagewise):
    def rows(seed, year):
        return table(600, seed=seed).assign(day=pd.date_range(f"{year}-01-01", periods=600))

    features = {"continuous": ["x1", "x2"], "categorical": ["sex"], "dates": ["day"]}
    here.prepare(rows(0, 2020), features=features).run_steps("leaderboard")
    for seed in range(1, 6):
        rows(seed, 2022)[: 6 * seed**3].to_csv("new.csv", index=False)
        assert "moved" not in stagewise("predict", "new.csv", "-o", "out.csv")
    moved = rows(1, 2022).assign(x1=np.nan, x2=lambda rows: 100 * rows["x2"].abs(), sex="F")
    moved.to_csv("new.csv", index=False)
    said = stagewise("predict", "new.csv", "-o", "out.csv")
    assert all(words in said for words in ("x1 (blank in 100% of rows", "x2 (mean", "sex (")) and "day" not in said
    with pytest.warns(UserWarning, match=r"x2 \(mean"):
        api.load(".").predict(moved[:1].assign(x2=500.0))


def test_evaluate_scores_a_file_and_compares_two_models(here, stagewise):
    from sklearn.metrics import roc_auc_score

    models = {"linear": {"kind": "logistic", "grid": {}}, "stump": {"kind": "stump"}}
    new = table(500, seed=1)
    here.prepare(table(), new, models=models, search={"metric": "roc_auc"}).run_steps("submission")
    auc = roc_auc_score(new["y"][1:] == "b", pd.read_csv("results/submission.csv")["y"][1:])
    new.assign(y=new["y"].where(new["id"] > 0)).to_csv("new.csv", index=False)
    stagewise("export", "-o", "old.zip", "--model", "stump")

    said = stagewise("evaluate", "new.csv")
    _, _, score, low, _, high, holdout = said.splitlines()[2].split()
    assert float(low) < float(score) == round(auc, 4) < float(high) and "499 rows" in said and "log loss" in said
    assert float(holdout) == round(here.json("results/metrics.json")["linear"]["holdout"], 4)
    for other, verdict in (("old.zip", "linear"), ("linear", "cannot tell")):
        compared = stagewise("evaluate", "new.csv", "--model", other, "--model", "linear").partition("better\n")[2]
        assert compared.splitlines()[0].endswith(verdict)
    assert "trained on this very file" in stagewise("evaluate", "data/raw/train.csv")
    assert "has no column 'y'" in stagewise("evaluate", TEST, status=2)
    new.assign(y="c").to_csv("new.csv", index=False)
    assert "line 2: the model knows no class 'c'" in stagewise("evaluate", "new.csv", status=2)


@pytest.mark.slow
def test_the_manuals_example_runs_in_a_jupyter_kernel(tmp_path):
    from jupyter_client.manager import start_new_kernel

    for name in ("train.csv", "test.csv"):
        shutil.copy(CHECKOUT / "data/raw" / name, tmp_path)
    checks = """
assert "blend" in board.index and len(out_of_fold) == 757 and list(one) == ["PassengerId", "0", "1"]
pd.testing.assert_frame_equal(scored, pd.read_csv("titanic/results/submission.csv"))
(project.root / "params.yaml").write_text((project.root / "params.yaml").read_text().replace("- Age", "- Agee"))
project.run()
"""
    manager, client = start_new_kernel(cwd=tmp_path)
    try:
        first, second = (
            client.execute_interactive(code, timeout=300, output_hook=lambda _: None)["content"]
            for code in (*blocks("using-a-model.md", "python"), checks)
        )
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert first["status"] == "ok", first
    assert second["ename"] == "StagewiseError" and "Did you mean 'Age'?" in second["evalue"], second
