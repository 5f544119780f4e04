"""The bundled examples, whole, from an installed package."""

import sys

import pandas as pd
import pytest

from projects import CHECKOUT, Project

pytestmark = pytest.mark.slow

# AdaBoost's weights pass through exp and log, whose last bit differs in NumPy's AVX-512 code. Ties between splits
# then fall the other way, in scikit-learn as here. The reference figures are those of a processor without it.
WITHOUT_AVX512 = {"NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR"}
REFERENCE = {"stump": (0.7978, 0.7534, 0.766), "adaboost": (0.8323, 0.7848, 0.792), "gbdt": (0.8248, 0.8027, 0.782)}


def install(source, folder):
    """Install the package alone, ahead of the checkout on the path, and return the environment that uses it."""
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--target", folder / "site"]
    Project(folder).run(sys.executable, "-m", "pip", "install", *options, source)
    return {"PYTHONPATH": str(folder / "site")}


def example(name, folder, env):
    Project(folder).run(folder / "site/bin/stagewise", "init", name, "--example", name, env=env)
    project = Project(folder / name)
    where = project.run(sys.executable, "-c", "import stagewise.workflow as w; print(w.path())", env=env)
    assert where.startswith(str(folder))
    return project


@pytest.fixture(scope="module")
def titanic(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    Project(folder).run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, CHECKOUT)
    env = install(next(folder.glob("*.whl")), folder) | WITHOUT_AVX512
    project = example("titanic", folder, env)
    said = project.snakemake(env=env)
    assert "Report: results/report.html" in said and "weighted_average" in said.split("accuracy")[-1]
    assert len(said.splitlines()) <= 60
    return project


@pytest.mark.xdist_group("titanic")
def test_titanic_gives_the_reference_scores(titanic):
    split, train = (pd.read_parquet(titanic / f"data/processed/{name}.parquet") for name in ("split", "train"))
    assert train["#id"][split["#row"][split["holdout"]]].astype(int).sum() == 98863
    scores = titanic.json("results/metrics.json")
    for name, (cv, holdout, _) in REFERENCE.items():
        assert scores[name] == pytest.approx({"cv": cv, "holdout": holdout}, abs=5e-5)
    assert [len(titanic.csv(f"results/models/{name}/search.csv")) for name in REFERENCE] == [1, 324, 48]
    assert (titanic / "results/report.html").stat().st_size < 5e6
    assert not any(str(titanic.root).encode() in (titanic / path).read_bytes() for path in titanic.hashes())


@pytest.mark.xdist_group("titanic")
def test_titanic_submissions_score_the_reference_on_kaggle(titanic, shared_data):
    truth = pd.read_csv(shared_data / "titanic/test_truth.csv")
    for name, (*_, score) in REFERENCE.items():
        submission = pd.read_csv(titanic / f"results/models/{name}/submission.csv")
        assert submission["PassengerId"].equals(truth["PassengerId"])
        assert (submission["Survived"] == truth["Survived"]).mean() == pytest.approx(score, abs=5e-4)


def test_blobs_from_a_git_install_under_dvc(tmp_path):
    env = install(f"git+{CHECKOUT.as_uri()}", tmp_path)
    blobs = example("blobs", tmp_path, env)
    blobs.run("dvc", "repro", env=env)
    board = blobs.csv("results/leaderboard.csv", dtype={"holdout": float})
    assert len(board) == 13 and board["holdout"].min() > 0.6
    assert (blobs / "results/report.html").read_text().count(
        "<figcaption>Decision regions, under the training rows"
    ) == 13
