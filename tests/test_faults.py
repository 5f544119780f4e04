"""Each fault loses nothing, and a rerun ends in the bytes of an undisturbed run."""

import os
import random
import re
import shutil
import signal
import subprocess
import time

import pytest

from faults import all_end, kill, lengthen, only_whole_results, session

pytestmark = pytest.mark.slow

SCORES = ".stagewise/scores/adaboost/*/*.scores"


@pytest.fixture(scope="module")
def undisturbed(unrun_template, tmp_path_factory):
    project = unrun_template.copy(tmp_path_factory.mktemp("slow") / "project")
    project.edit(lengthen)
    project.snakemake()
    return project.hashes()


@pytest.fixture
def searching(unrun):
    """A run in the middle of a long search."""
    unrun.edit(lengthen)
    run = unrun.start()
    unrun.wait_for(SCORES, 10)
    yield run
    if run.poll() is None:
        kill(run, "group")


def scores_computed(project):
    return int(re.search(r"(\d+) scores computed", (project / "logs/search_adaboost.log").read_text())[1])


def test_kills_at_seeded_moments(unrun, undisturbed):
    unrun.edit(lengthen)
    chance = random.Random(0)
    for victim in ("main", "group", "worker", "main", "group"):
        run, done = unrun.start(), len(list(unrun.root.glob(SCORES)))
        unrun.wait_for(SCORES, done + chance.randint(1, 30))
        time.sleep(chance.uniform(0, 0.05))
        assert run.poll() is None and len(session(run)) > 2
        kill(run, victim)
        assert run.returncode and not (unrun / "results/report.html").exists()
        assert only_whole_results(unrun, undisturbed)
    unrun.snakemake()
    assert unrun.hashes() == undisturbed


def test_a_killed_search_resumes_from_its_finished_candidates(unrun, searching, undisturbed):
    kill(searching, "main")
    finished = len(list(unrun.root.glob(SCORES)))
    unrun.snakemake()
    assert finished >= 10 and scores_computed(unrun) == 48 * 5 - finished
    assert unrun.hashes() == undisturbed


def test_a_killed_worker_costs_only_its_own_model(unrun, searching, undisturbed):
    said = kill(searching, "worker")
    assert searching.returncode and "Error in search_adaboost: A worker was killed" in said and "Traceback" not in said
    assert (unrun / "results/models/blend/submission.csv").exists()
    unrun.snakemake()
    assert unrun.hashes() == undisturbed


@pytest.mark.parametrize("send", [os.killpg, os.kill])
def test_ctrl_c_stops_every_worker(unrun, searching, undisturbed, send):
    assert len(session(searching)) > 3
    send(searching.pid, signal.SIGINT)
    said = searching.communicate(timeout=10)[0]
    assert all_end(searching) and searching.returncode
    assert "Interrupted" in said and "Traceback" not in said
    assert not (unrun / "results/models/adaboost/search.csv").exists()
    unrun.snakemake()
    assert unrun.hashes() == undisturbed


def test_a_second_run_is_refused(unrun, searching, undisturbed):
    os.killpg(searching.pid, signal.SIGSTOP)
    second = unrun.start()
    said = second.communicate(timeout=120)[0]
    os.killpg(searching.pid, signal.SIGCONT)
    assert second.returncode and "Another run is working in this folder" in said
    searching.communicate(timeout=120)
    assert searching.returncode == 0 and unrun.hashes() == undisturbed


@pytest.mark.parametrize(
    ("file", "old", "new"), [("params.yaml", b"1992", b"1993"), ("data/raw/train.csv", b"\n1,0,3,", b"\n1,1,3,")]
)
def test_an_edit_during_a_run_fails_it(unrun, searching, undisturbed, file, old, new):
    original = (unrun / file).read_bytes()
    (unrun / file).write_bytes(original.replace(old, new))
    said = searching.communicate(timeout=120)[0]
    assert searching.returncode and f"{file} changed" in said
    unrun.run("stagewise", "trace", "results/submission.csv", ok=False)
    (unrun / file).write_bytes(original)
    unrun.snakemake()
    assert unrun.hashes() == undisturbed


def test_damaged_outputs_stamps_and_cache_entries_are_made_again(finished):
    whole = finished.hashes()
    truncated = [
        "data/processed/train.parquet",
        "results/models/tree/search.stamp.json",
        "results/models/tree/model.zip",
    ]
    for path in (*map(finished.root.joinpath, truncated), *sorted(finished.root.glob(".stagewise/scores/*/*/*"))[::2]):
        path.write_bytes(path.read_bytes()[:100])
    for path in (
        finished / "results/models/logistic/model.zip",
        *sorted(finished.root.glob(".stagewise/scores/*/*/*"))[1::2],
    ):
        path.write_bytes(path.read_bytes().replace(b"0", b"1", 40))
    for name in ("results/submission.csv", "results/models/adaboost/search.stamp.json"):
        with (finished / name).open("a") as file:
            file.write(" ")
    (finished / "results/models/blend/metrics.json").unlink()
    os.utime(finished / "results/submission.csv", (2**32, 2**32))
    finished.snakemake()
    assert finished.hashes() == whole


GREEDY = """
import os, resource
import numpy as np
from sklearn.dummy import DummyClassifier

class Greedy(DummyClassifier):
    def fit(self, X, y):
        if os.environ.get("SHORT_OF_MEMORY"):
            resource.setrlimit(resource.RLIMIT_AS, (2**34, 2**34))
            np.ones(2**32)
        return super().fit(X, y)
"""


def test_a_worker_out_of_memory_fails_its_model_and_no_candidate(unrun, tmp_path):
    (unrun / "src/greedy.py").write_text(GREEDY)
    unrun.edit(lambda params: params["models"].update(greedy={"estimator": "greedy.Greedy"}))
    other = unrun.copy(tmp_path / "other")
    other.snakemake()
    said = unrun.snakemake(ok=False, env={"SHORT_OF_MEMORY": "1"})
    assert said.splitlines()[-1].startswith("Error in search_greedy: Out of memory")
    unrun.snakemake()
    assert not [step for step in unrun.computed() if step.endswith(("tree", "adaboost", "blend"))]
    assert unrun.hashes() == other.hashes()


@pytest.mark.parametrize("free_kb", [40, 400, 1100])
def test_a_full_disk(unrun_template, finished_template, tmp_path, free_kb):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root")
    try:
        project = unrun_template.copy(disk / "project")
        (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free - free_kb * 1024))
        assert "The disk is full" in project.snakemake(ok=False)
        (disk / "ballast").unlink()
        project.snakemake()
        assert project.hashes() == finished_template.hashes()
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize("link", ["hardlink", "symlink"])
def test_a_linked_dvc_cache_is_never_written_through(finished, link):
    finished.run("dvc", "config", "cache.type", link)
    finished.run("dvc", "repro")
    finished.commit("A")
    whole, search = finished.hashes(), finished / "results/models/tree/search.csv"
    assert search.is_symlink() or search.stat().st_nlink > 1
    cache = {
        path: (path.read_bytes(), path.stat().st_mtime_ns)
        for path in (finished / ".dvc/cache").rglob("*")
        if path.is_file()
    }
    assert "Nothing to be done" in finished.snakemake()
    finished.edit(lambda params: params["models"]["tree"].update(grid={"max_depth": [1]}))
    finished.edit(lambda params: params["models"]["adaboost"].update(grid={"n_estimators": [-1]}))
    assert "Every candidate failed" in finished.snakemake(ok=False)
    assert all((path.read_bytes(), path.stat().st_mtime_ns) == was for path, was in cache.items())
    finished.run("git", "checkout", ".")
    finished.snakemake()
    assert finished.hashes() == whole
