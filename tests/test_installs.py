"""What must hold on every supported install. `make test-newest` and `make test-lowest` run this too."""

import ast
import re
import sys
import tomllib
from importlib import metadata

import pandas as pd
import pytest
from packaging.utils import canonicalize_name

from stagewise.predict import predict

from projects import CHECKOUT, Project, table

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("classes", [(), ("a", "b")])
def test_a_default_project_runs_and_predicts(tmp_path, classes):
    rows = table(classes=classes).assign(day=pd.date_range("2020-01-01", periods=240))
    rows = rows.assign(title=[f"{('Mr', 'Ms', 'Dr')[n % 3]} Number {n}" for n in range(240)]).sample(
        frac=1, random_state=0
    )
    rows[:200].to_csv(tmp_path / "train.csv", index=False)
    rows[200:].drop(columns="y").to_csv(tmp_path / "test.csv", index=False)
    Project(tmp_path).run("stagewise", "init", "p", "--train", "train.csv", "--test", "test.csv", "--target", "y")
    project = Project(tmp_path / "p")
    project.run(*(("dvc", "repro") if classes else ("snakemake",)))
    project.run("stagewise", "predict", "../test.csv", "-o", "out.csv")
    assert (project / "out.csv").read_bytes() == (project / "results/submission.csv").read_bytes()
    predicted = predict(pd.read_csv(tmp_path / "test.csv"), project.root)
    pd.testing.assert_frame_equal(predicted, pd.read_csv(project / "out.csv"))


def test_an_adaptive_search_runs(here):
    models = {"tree": {"kind": "decision_tree", "grid": {"ccp_alpha": {"low": 0.0, "high": 0.1}}, "trials": 12}}
    here.prepare(table(), models=models, search={"metric": "neg_brier_score"}).run_steps("search_tree")
    assert here.csv("results/models/tree/search.csv")["status"].tolist() == ["ok"] * 12


def test_every_imported_package_is_declared():
    needs = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
    declared = {canonicalize_name(re.match(r"[\w.-]+", each)[0]) for each in needs}
    imported = set()
    for path in (*CHECKOUT.glob("src/stagewise/**/*.py"), *CHECKOUT.glob("scripts/*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if isinstance(node, ast.ImportFrom) else [each.name for each in node.names]
                imported |= {name.partition(".")[0] for name in names}
    # pydantic pins its own core, and CatBoost is an extra.
    imported -= {"stagewise", "catboost", "pydantic_core", *sys.stdlib_module_names}
    providers = metadata.packages_distributions()
    assert [name for name in imported if not declared & set(map(canonicalize_name, providers[name]))] == []
