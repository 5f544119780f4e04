"""A stamp covers all the code that its step runs."""

import sys
from pathlib import Path

from stagewise import experiment
from stagewise.pipeline.plan import Plan

from projects import InProcess, table

KINDS = ("adaboost", "xgboost", "lightgbm", "gbdt", "bagging")
# What hands a step its work, and has no bearing on the result.
HARNESS = {"stagewise/imports.py"}


def test_every_file_that_a_step_enters_is_in_its_stamp(here, monkeypatch):
    models = {kind: {"kind": kind, "grid": {"n_estimators": [2]}} for kind in KINDS}
    models |= {kind: {"kind": kind, "grid": {}} for kind in ("knn", "rbf_svm", "stump", "stacking")}
    here.prepare(table(), table(seed=1), models=models, search={"folds": 2})
    entered, run = {}, InProcess.run

    def watched(self, action, job, settings, log):
        files = entered.setdefault(job.name, set())
        sys.settrace(lambda frame, *_: files.add(frame.f_code.co_filename))
        try:
            run(self, action, job, settings, log)
        finally:
            sys.settrace(None)

    monkeypatch.setattr(InProcess, "run", watched)
    here.run_steps()
    source = Path(experiment.__file__).parents[1]
    for name, step in Plan(experiment.load()).steps.items():
        ours = {str(Path(file).relative_to(source)) for file in entered[name] if file.startswith(str(source))}
        ours = {file for file in ours - HARNESS if not file.endswith("__init__.py")}  # those hold a docstring alone
        assert len(ours) > 1 and ours <= set(here.json(step.stamp)["code"]), name
    for kind in ("xgboost", "lightgbm"):
        assert kind in here.json(f"results/models/{kind}/search.stamp.json")["libraries"]
    assert not {"xgboost", "matplotlib"} & set(here.json("results/models/gbdt/search.stamp.json")["libraries"])
