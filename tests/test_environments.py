"""An export in other real environments. `make test-lowest` and `test-newest` run these, against the pinned one."""

import shutil
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from projects import CHECKOUT, Project, table

pytestmark = pytest.mark.environments

PINNED, OTHER = CHECKOUT / ".venv/bin", Path(sys.executable).parent
PLAIN = ("blend", "linear", "extra_trees")
OTHERS = {
    "near": {"kind": "knn", "grid": {}},
    "boosted": {"kind": "adaboost", "grid": {"n_estimators": [5]}},
    "histogram": {"kind": "hist_gbdt", "grid": {"max_iter": [5]}},
    "xgboost": {"kind": "xgboost", "grid": {"n_estimators": [5]}},
}


@pytest.mark.parametrize(("trains", "loads"), [(PINNED, OTHER), (OTHER, PINNED)], ids=["from pinned", "to pinned"])
def test_a_model_predicts_the_same_across_an_upgrade_or_names_its_versions(tmp_path, trains, loads):
    rows = table(300).assign(title=[f"{('Mr', 'Ms', 'Dr')[n % 3]} Number {n}" for n in range(300)])
    rows[:240].to_csv(tmp_path / "train.csv", index=False)
    rows[240:].to_csv(tmp_path / "test.csv", index=False)
    project, files = Project(tmp_path), ["--train", "train.csv", "--test", "test.csv"]
    project.run(trains / "stagewise", "init", ".", *files, "--target", "y", "--metric", "roc_auc")
    project.edit(
        lambda params: params["models"]["blend"].update(members=[name for name in params["models"] if name != "blend"])
    )
    project.edit(lambda params: params["models"].update(OTHERS))
    project.run(trains / "snakemake", "train")
    for name in (*PLAIN, *OTHERS):
        project.run(trains / "stagewise", "export", "-o", f"{name}.zip", "--model", name)
        predict = f"{loads}/stagewise predict test.csv -o {name}.csv --model {name}.zip || echo refused"
        said = project.run("sh", "-c", predict)
        if name in OTHERS and "refused" in said:
            assert len(said.splitlines()) == 2 and " needs " in said and "==" in said
        else:
            expected = pd.read_csv(project / f"results/models/{name}/submission.csv")
            pd.testing.assert_frame_equal(
                pd.read_csv(project / f"{name}.csv"), expected, rtol=1e-6 if name in OTHERS else 1e-9
            )


def test_telco_predicts_in_a_bare_environment_once_its_project_is_gone(tmp_path, shared_data):
    data, here = shared_data / "telco-churn/Telco-Customer-Churn.csv", Project(tmp_path)
    options = ["--train", data, "--test", data, "--target", "Churn", "--metric", "roc_auc"]
    here.run("stagewise", "init", "churn", *options)
    project = Project(tmp_path / "churn")
    project.edit(lambda params: params.update(submit={"model": "blend"}))
    project.snakemake("submission")
    project.run("stagewise", "export", "-o", "../model.zip")
    submission = (project / "results/submission.csv").read_bytes()
    shutil.rmtree(project.root)

    zipfile.ZipFile(tmp_path / "model.zip").extract("requirements.txt", tmp_path)
    here.run(PINNED / "uv", "venv", "--python", sys.executable, "bare")
    for wanted in (["--no-deps", CHECKOUT], ["-r", "requirements.txt"]):
        here.run(PINNED / "uv", "pip", "install", "--python", "bare", *wanted)
    installed = here.run(PINNED / "uv", "pip", "freeze", "--python", "bare")
    assert not [name for name in ("snakemake", "dvc", "matplotlib") if f"\n{name}==" in installed]
    here.run("bare/bin/stagewise", "predict", data, "-o", "out.csv", "--model", "model.zip")
    assert (tmp_path / "out.csv").read_bytes() == submission
    shutil.copy(data, tmp_path / "new.csv")
    code = "import pandas, stagewise\nrows = pandas.read_csv('new.csv')\n"
    code += "stagewise.load('model.zip').predict(rows).to_csv('out.csv', index=False)"
    here.run("bare/bin/python", "-c", code)
    (tmp_path / "expected.csv").write_bytes(submission)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out.csv"), pd.read_csv(tmp_path / "expected.csv"), rtol=1e-12)
    assert "An intact export of blend" in here.run("bare/bin/stagewise", "trace", "model.zip")
