"""A project as each released format stored it still opens: its params, stamps, saved models and record."""

import zipfile
from pathlib import Path

import pandas as pd
import pytest

from stagewise.provenance.trace import trace

from projects import graph


@pytest.mark.parametrize(
    ("name", "models"),
    [
        ("format-1", ["linear", "forest", "xgboost", "lightgbm", "blend"]),
        ("format-1-text", ["linear", "gaussian", "blend"]),
        ("format-2", ["linear", "forest", "gaussian", "xgboost", "lightgbm", "blend", "stack"]),
        ("format-2-own", ["mine", "linear", "stack"]),  # with a feature function and a file that it reads
        ("format-2-network", ["network", "pairs", "blend"]),
        ("format-2-voters", ["near", "waves"]),  # compressed, as a large model is
    ],
)
def test_a_stored_project_predicts_and_traces_with_no_rerun(here, stagewise, name, models):
    zipfile.ZipFile(Path(__file__).with_name("released") / f"{name}.zip").extractall(here.root)
    for model in models:
        stagewise("predict", "data/raw/test.csv", "-o", "out.csv", "--model", model)
        submission = Path("results/models", model, "submission.csv")
        pd.testing.assert_frame_equal(pd.read_csv("out.csv"), pd.read_csv(submission))
        found = trace(submission, graph())
        assert found.records and found.steps["ingest"].raw
        stagewise("export", "-o", "out.zip", "--model", model)
        stagewise("predict", "data/raw/test.csv", "-o", "exported.csv", "--model", "out.zip")
        assert Path("exported.csv").read_bytes() == Path("out.csv").read_bytes()
    if Path("stack.zip").exists():  # as that release exported it
        stagewise("predict", "data/raw/test.csv", "-o", "exported.csv", "--model", "stack.zip")
        assert Path("exported.csv").read_bytes() == Path("out.csv").read_bytes()
