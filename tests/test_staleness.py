"""Never stale, never needless: with the real Snakemake, DVC and git."""

import json
import os
import shutil

import pytest

from projects import CHECKOUT, Project, steps_of

pytestmark = pytest.mark.slow

REPORTING = {"leaderboard", "submission", "probe_models", "render"}
CLEAN = "Data and pipelines are up to date."


def shallow(params):
    params["models"]["tree"]["grid"] = {"max_depth": [1]}


def test_dvc_after_snakemake_computes_nothing(finished):
    finished.run("dvc", "repro")
    assert finished.computed() == set()
    assert CLEAN in finished.run("dvc", "status")
    assert "Nothing to be done" in finished.snakemake()
    assert "digraph" in finished.snakemake("--dag")
    assert all(stage in finished.run("dvc", "dag") for stage in ("prepare", "train", "report"))


def test_snakemake_after_dvc_computes_nothing_and_one_core_gives_the_same_bytes(unrun, finished_template):
    unrun.run("dvc", "repro")
    assert "Nothing to be done" in unrun.snakemake()
    assert CLEAN in unrun.run("dvc", "status")
    assert unrun.hashes() == finished_template.hashes()
    unrun.run("snakemake", "--cores", "1", "--forceall")
    assert steps_of("adaboost") <= unrun.computed()
    assert unrun.hashes() == finished_template.hashes()


def test_editing_adding_and_removing_models(finished):
    finished.run("dvc", "repro")
    finished.commit("A")
    finished.edit(shallow)
    assert "models.tree.grid.max_depth" in finished.run("dvc", "params", "diff")
    assert "params changed: space.grids.max_depth [2, 3] -> [1]" in finished.snakemake()
    assert finished.computed() == steps_of("tree", "blend") | REPORTING

    finished.edit(lambda params: params["models"].update(stump={"kind": "stump"}))
    finished.snakemake()
    assert finished.computed() == steps_of("stump") | REPORTING

    finished.edit(lambda params: params["models"].pop("adaboost"))
    finished.run("dvc", "repro")
    assert finished.computed() == REPORTING
    assert not list((finished / "results").rglob("adaboost*"))
    assert CLEAN in finished.run("dvc", "status")


def test_adding_a_test_file_and_removing_a_model_in_one_edit(unrun):
    unrun.edit(lambda params: params["data"].pop("test"))
    unrun.snakemake()
    unrun.edit(lambda params: params["data"].update(test="data/raw/test.csv"))
    unrun.edit(lambda params: params["models"].pop("adaboost"))
    unrun.snakemake()
    assert set(unrun.csv("results/leaderboard.csv")["model"]) == {"tree", "logistic", "blend"}
    assert len(unrun.csv("results/submission.csv")) == 418


def test_touching_keeps_the_stamps_and_passes_nothing_stale(finished):
    before = finished.hashes()
    finished.edit(shallow)
    finished.snakemake("--touch", "--forceall")
    assert finished.hashes() == before
    finished.snakemake()
    assert finished.computed() == steps_of("tree", "blend") | REPORTING


def test_one_model_alone(unrun):
    unrun.snakemake("adaboost")
    assert {step for step in unrun.computed() if "_" in step} - {"clean_test"} == steps_of("adaboost")
    unrun.snakemake()
    unrun.snakemake("-R", "search_adaboost")
    assert unrun.computed() == {"search_adaboost"}
    assert "10 scores computed" in (unrun / "logs/search_adaboost.log").read_text()


def test_raw_files_are_known_by_their_bytes(finished):
    train, test = finished / "data/raw/train.csv", finished / "data/raw/test.csv"
    os.utime(train, (2**32, 2**32))
    assert "Nothing to be done" in finished.snakemake()

    test.write_bytes(test.read_bytes().replace(b",34.5,", b",3.5,"))
    finished.snakemake()
    assert "submit_tree" in finished.computed()
    assert not [step for step in finished.computed() if step.startswith(("search", "refit", "evaluate"))]

    train.write_bytes(train.read_bytes().replace(b"\n1,0,3,", b"\n1,1,3,"))
    os.utime(train, (2**32, 2**32))
    finished.snakemake()
    assert steps_of("adaboost", "tree", "logistic", "blend") <= finished.computed()


def test_going_back_and_forth_between_params(finished):
    finished.run("dvc", "repro")
    finished.commit("A")
    under_a = finished.hashes()
    finished.edit(shallow)
    finished.run("dvc", "repro")
    under_b = finished.hashes()
    assert under_a != under_b

    finished.run("git", "checkout", ".")
    finished.run("dvc", "checkout")
    assert "Nothing to be done" in finished.snakemake()
    assert finished.hashes() == under_a
    finished.edit(shallow)
    finished.run("dvc", "repro")
    assert finished.hashes() == under_b


def test_one_is_not_one_point_zero(finished):
    for features in (1, 1.0):
        finished.edit(lambda params, value=features: params["models"]["tree"].update(fixed={"max_features": value}))
        finished.run("dvc", "repro")
        assert "search_tree" in finished.computed()


def test_a_fresh_clone_reruns_nothing_after_a_pull(finished, tmp_path):
    finished.run("dvc", "remote", "add", "--default", "store", tmp_path / "store")
    finished.run("dvc", "repro")
    finished.commit("A")
    finished.run("dvc", "push")
    finished.run("git", "clone", "-q", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    clone.run("dvc", "pull")
    assert "Nothing to be done" in clone.snakemake()
    assert CLEAN in clone.run("dvc", "status")
    assert "holds this file" in clone.run("stagewise", "trace", "results/submission.csv")


def test_dvc_experiments_and_views(finished, tmp_path):
    finished.edit(lambda params: params.update(submit={"model": "tree"}))
    finished.run("dvc", "repro")
    finished.commit("A")
    finished.run("dvc", "exp", "run", "--temp", "-n", "aside", "-S", "models.tree.grid.max_depth=[9]")
    finished.run("dvc", "exp", "run", "-n", "here", "-S", "models.adaboost.grid.n_estimators=[2]")
    assert finished.computed() == steps_of("adaboost") | REPORTING
    shown = finished.run("dvc", "exp", "show", "--csv")
    assert all(word in shown for word in ("aside", "here", "tree.cv"))

    finished.run("dvc", "exp", "apply", "aside")
    assert "Nothing to be done" in finished.snakemake()
    difference = finished.run("dvc", "metrics", "diff")
    assert "tree.cv" in difference and "adaboost" not in difference
    plots = json.loads(finished.run("dvc", "plots", "diff", "--json"))
    assert not plots.get("errors")
    assert {
        "results/plots/staged/adaboost.csv",
        "results/plots/roc/tree.csv",
        "results/plots/confusion/blend.csv",
    } <= set(plots["data"])

    shutil.copy(finished / "results/submission.csv", tmp_path / "sent.csv")
    finished.run("git", "checkout", ".")
    finished.run("dvc", "checkout")
    traced = finished.run("stagewise", "trace", tmp_path / "sent.csv", ok=False)
    assert "DVC experiment aside" in traced and "history/" in traced


def test_code_and_library_versions_rerun_what_uses_them(finished, tmp_path):
    package = shutil.copytree(CHECKOUT / "src/stagewise", tmp_path / "site/stagewise")
    for folder in ("workflow", "scripts"):
        shutil.copytree(CHECKOUT / folder, package / "bundled" / folder)
    env = {"PYTHONPATH": str(tmp_path / "site")}
    searches = {"search_adaboost", "search_tree", "search_logistic"}

    for file in ("core/errors.py", "search/grid.py"):
        (package / file).write_text((package / file).read_text().replace('"""', '"""Reworded. ', 1) + "# edited\n")
    assert "Nothing to be done" in finished.snakemake(env=env)

    for file in ("report/findings.py", "report/page/style.css"):
        with (package / file).open("a") as source:
            source.write("EDITED = 1\n")
        assert f"code changed: stagewise/{file}" in finished.snakemake(env=env)
        assert finished.computed() == {"render"}

    with (package / "search/grid.py").open("a") as source:
        source.write("EDITED = 1\n")
    assert "code changed: stagewise/search/grid.py" in finished.snakemake(env=env)
    assert finished.computed() == searches | {"render"}

    (info := tmp_path / "site/scikit_learn-99.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: scikit-learn\nVersion: 99.0\n")
    assert "to 99.0" in finished.snakemake(env=env)
    assert searches <= finished.computed()
    assert "10 scores computed" in (finished / "logs/search_tree.log").read_text()


def test_a_dry_run_changes_nothing_and_an_idle_run_imports_no_scikit_learn(finished):
    before = finished.hashes()
    said = finished.snakemake(env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "stagewise.engine.run" in said and " sklearn\n" not in said
    finished.edit(lambda params: params["models"].pop("adaboost"))
    finished.edit(shallow)
    assert "search_tree: params changed" in finished.snakemake("-n")
    assert finished.hashes() == before


@pytest.mark.parametrize(
    ("arguments", "change", "message"),
    [
        (["--config", "seed=1"], None, "Edit params.yaml"),
        ([], lambda params: params["models"]["tree"].update(kind="adabost"), "Did you mean 'adaboost'?"),
        (
            [],
            lambda params: params["models"]["adaboost"].update(fixed={"n_estimator": 5}),
            "Did you mean 'n_estimators'?",
        ),
        ([], lambda params: params["features"].update(continuous=["Agee"]), "Did you mean 'Age'?"),
        ([], lambda params: params["data"].update(test="data/raw/absent.csv"), "there is no file"),
    ],
)
def test_a_mistake_ends_in_one_message_before_any_search(unrun, arguments, change, message):
    if change:
        unrun.edit(change)
    said = unrun.snakemake(*arguments, ok=False)
    assert said.count(message) == 1 and message in said.splitlines()[-1]
    assert not list(unrun.root.glob("logs/search_*"))


def test_the_score_cache_keeps_only_recent_set_ups(finished):
    for seed in (1, 3, 4):
        finished.edit(lambda params, seed=seed: params["search"].update(seed=seed))
        finished.edit(lambda params: params["models"].pop("adaboost", None))
        finished.snakemake("search_tree")
    folders = [path.parent.name for path in (finished / ".stagewise/scores").glob("*/*")]
    assert sorted(folders) == ["decision_tree"] * 3 + ["logistic"]
