import json
import shutil

import pytest

SUBMISSION = "results/submission.csv"


@pytest.fixture
def project(finished, monkeypatch):
    monkeypatch.chdir(finished.root)
    return finished


def test_every_result_traces_back_to_the_raw_file(project, stagewise):
    raw = project.json("data/processed/ingest.stamp.json")["inputs"]
    for path in project.hashes():
        if "/tree/" in path or (path.count("/") == 1 and not path.endswith(".gitkeep")):
            found = json.loads(stagewise("trace", path, "--json"))
            assert found["status"] == "current" and found["steps"]["ingest"]["raw"] == raw
    brief = stagewise("trace", SUBMISSION).splitlines()
    assert brief[0].startswith("Up to date") and len(brief) < 20 and "data/raw/train.csv" in "".join(brief)
    said = stagewise("trace", SUBMISSION, "--full")
    assert all(words in said for words in ("search_tree", "max_depth=[2, 3]", "scikit-learn 1.", "data/raw/test.csv"))


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (SUBMISSION, "Altered since it was made"),
        ("data/raw/train.csv", "data/raw/train.csv changed"),
        ("results/models/tree/model.zip", "model.zip was altered"),
        ("data/processed/split.stamp.json", "split.stamp.json was altered"),
    ],
)
def test_a_changed_file_is_named(project, stagewise, file, message):
    with (project / file).open("ab") as changed:
        changed.write(b"\n")
    assert message in stagewise("trace", SUBMISSION, status=1)


def test_changed_params_are_named_and_concern_only_their_model(project, stagewise):
    project.edit(lambda params: params["models"]["tree"].update(grid={"max_depth": [1]}))
    assert "max_depth [2, 3] -> [1]" in stagewise("trace", "results/models/blend/submission.csv", status=1)
    assert "Up to date" in stagewise("trace", "results/models/adaboost/submission.csv")


@pytest.mark.parametrize("committed", [False, True])
def test_an_old_submission_is_tied_to_its_params(project, stagewise, committed):
    project.edit(lambda params: params.update(models={"deep": {"kind": "decision_tree", "grid": {"max_depth": [9]}}}))
    params = (project / "params.yaml").read_bytes()
    project.run_steps("submission")
    shutil.copy(SUBMISSION, "../sent.csv")
    if committed:
        project.commit("Try a deep tree")
    project.edit(lambda params: params["models"]["deep"].update(grid={"max_depth": [1]}))
    project.run_steps("submission")

    found = json.loads(stagewise("trace", "../sent.csv", "--json", status=1))
    assert found["status"] == "old"
    assert {(project / record["params"]).read_bytes() for record in found["records"]} == {params}
    assert set(found["records"][0]["raw"]) == {"data/raw/train.csv", "data/raw/test.csv"}
    assert [revision["name"] for revision in found["revisions"]] == ["Try a deep tree"] * committed
    assert "Unknown" in stagewise("trace", "Snakefile", status=1)
