"""A stamp covers all the code that its step runs, and no other."""

import sys
from pathlib import Path

import pytest

import stagewise
from stagewise.provenance.code import Code
from stagewise.provenance.syntax import scan

from projects import InProcess, graph, table

KINDS = ("adaboost", "xgboost", "lightgbm", "gbdt", "bagging")
# What hands a step its work, and has no bearing on the result.
HARNESS = {"core/imports.py", "core/job.py", "core/atomic.py", "core/errors.py", "engine/worker.py"}


def test_every_file_that_a_step_enters_is_in_its_stamp(here, monkeypatch):
    models = {kind: {"kind": kind, "grid": {"n_estimators": [2]}} for kind in KINDS}
    models |= {kind: {"kind": kind, "grid": {}} for kind in ("knn", "rbf_svm", "stump", "stacking")}
    models["network"] = {"kind": "network", "grid": {"rounds": [1]}, "preprocess": {"arithmetic": 2}}
    here.prepare(table(), table(seed=1), models=models, search={"folds": 2})
    entered, run = {}, InProcess.run

    def watched(self, call, tell):
        files = entered.setdefault(call.job.name, set())
        sys.settrace(lambda frame, *_: files.add(frame.f_code.co_filename))
        try:
            run(self, call, tell)
        finally:
            sys.settrace(None)

    monkeypatch.setattr(InProcess, "run", watched)
    here.run_steps()
    package = Path(stagewise.__file__).parent
    for name, step in graph().steps.items():
        ours = {str(Path(file).relative_to(package)) for file in entered[name] if file.startswith(str(package))}
        stamped = set(here.json(step.stamp)["code"])
        assert ours - HARNESS and {f"stagewise/{file}" for file in ours - HARNESS} <= stamped, name
        assert f"scripts/{step.script.name}" in stamped
    for kind in ("xgboost", "lightgbm"):
        assert kind in here.json(f"results/models/{kind}/search.stamp.json")["libraries"]
    search = here.json("results/models/gbdt/search.stamp.json")
    assert not {"xgboost", "matplotlib", "python-calamine", "chardet"} & set(search["libraries"])
    assert not [file for file in search["code"] if file.endswith(("workbook.py", "numbers.py", "errors.py"))]


def test_imports_are_followed_in_every_form(here):
    files = {
        "mine/__init__.py": "from ._private import helper",
        "mine/_private.py": "import os, scipy.stats as stats",
        "mine/deep/entry.py": "from . import (\n  beside,  # noqa\n)\ndef f():\n    from ..above import g; import lone",
        "mine/deep/beside.py": "'''import unused'''",
        "mine/above.py": "",
        "lone.py": "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import unused",
        "unused.py": "",
    }
    for name, text in files.items():
        (here / f"src/{name}").parent.mkdir(parents=True, exist_ok=True)
        (here / f"src/{name}").write_text(text)
    reached = Code().of(None, ("mine.deep.entry",))
    assert set(reached.hashes) == {f"src/{name}" for name in files} - {"src/unused.py"}
    assert list(reached.libraries) == ["scipy"]


@pytest.mark.parametrize(
    ("edited", "same"),
    [
        (
            '"""More."""\n\n\ndef f():  # it\'s\n    """A\n    b."""\n    # "\n    return "a # b", """c\n\nd"""\n',
            True,
        ),
        ('def f():\n    return "a # c", """c\n\nd"""\n', False),
        ('def f():\n    return "a # b", """c\nd"""\n', False),
    ],
)
def test_only_comments_and_docstrings_are_left_out_of_a_hash(edited, same):
    source = 'def f():\n    return "a # b", """c\n\nd"""\n'
    assert (scan(source.encode(), "stagewise").digest == scan(edited.encode(), "stagewise").digest) == same
