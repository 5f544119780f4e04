"""Against release 0.2.0, which is taken from this repository's history and run with the same packages and params."""

import compileall
import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from statistics import median

from ruamel.yaml import YAML

import tables
from measure import CORES, ENVIRONMENT, TINY, Ratio, make_cold, run, snakemake

RELEASE = "5556f59"
ONE_ROW = """
import statistics, timeit, pandas
from stagewise.predict import predict
row = pandas.read_csv("data/raw/train.csv", nrows=1)
{setup}
print(statistics.median(timeit.repeat(call, number=1, repeat=15)))
"""


def unpack(folder: Path) -> list[str]:
    """Return the words that make a command use the release."""
    checkout = Path(__file__).parents[1]
    archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=checkout, capture_output=True, check=True)
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    # The release would refuse its own models, for the class in which SciPy now keeps a spline.
    with (folder / "src/stagewise/saved.py").open("a") as module:
        module.write('TRUSTED += ("scipy.interpolate._bsplines.",)\n')
    compileall.compile_dir(folder / "src", quiet=1)
    return ["env", f"PYTHONPATH={folder / 'src'}"]


def released_project(folder: Path, old: list[str], metric: str = "roc_auc") -> Path:
    """Make the release's default project for the folder's train.csv."""
    run(*old, "stagewise", "init", "old", "--train", "train.csv", "--target", "y", "--metric", metric, cwd=folder)
    return folder / "old"


def paired_projects(folder: Path, old: list[str]) -> tuple[Path, Path]:
    """Make the release's default project, and the same project upgraded."""
    shutil.copytree(released_project(folder, old), folder / "new")
    run("stagewise", "upgrade", cwd=folder / "new")
    return folder / "old", folder / "new"


def small(folder: Path) -> Iterator[Ratio]:
    old = unpack(folder)
    tables.write_table(folder / "train.csv", 200 if TINY else 1_000)
    projects = paired_projects(folder, old)

    def compared(command: list[str], before: Callable[[Path], object]) -> Iterator[float]:
        """Yield the release's median seconds and ours. They take turns, so that a slow spell hits both."""
        seconds: dict[Path, list[float]] = {project: [] for project in projects}
        for _, (project, release) in product(range(1 if TINY else 3), zip(projects, (old, []))):
            before(project)
            seconds[project].append(run(*release, *command, cwd=project).seconds)
        return map(median, seconds.values())

    def grow_grid(project: Path) -> None:
        params = YAML(typ="safe").load(project / "params.yaml")
        values = params["models"]["linear"]["grid"]["C"]
        values.append(round(2 * max(values), 1))
        (project / "params.yaml").write_text(json.dumps(params))

    command = ["snakemake", "--cores", str(CORES)]
    yield Ratio("A cold run on 1,000 rows", *compared(command, make_cold), least=1.5)
    yield Ratio("One value added to a grid, then `snakemake`", *compared(command, grow_grid), least=1.5)
    for project, release in zip(projects, (old, [])):
        run(*release, "dvc", "repro", cwd=project)
    yield Ratio("The same, then `dvc repro`", *compared(["dvc", "repro"], grow_grid), least=2)
    yield from one_row(folder, old)


def _cold_runs(folder: Path, what: str, least: float) -> Iterator[Ratio]:
    before, after = paired_projects(folder, old := unpack(folder))
    seconds = run(*old, "snakemake", "--cores", CORES, cwd=before).seconds
    yield Ratio(f"A cold run on {what}", seconds, snakemake(cwd=after).seconds, least=least)
    cost = snakemake(cwd=tables.default_project(folder), watch_memory=True)
    yield Ratio("The same, with the params that `init` writes now", seconds, cost.seconds, least=least)
    yield Ratio("Its peak memory, against 1.5 GB", cost.megabytes, 1_500, most=1, unit="MB")


def wide(folder: Path) -> Iterator[Ratio]:
    tables.write_wide(folder / "train.csv", *((60, 20) if TINY else (200, 5_000)))
    yield from _cold_runs(folder, "200 rows by 5,000 columns", 3)


def text(folder: Path) -> Iterator[Ratio]:
    tables.write_reviews(folder / "train.csv", 200 if TINY else 35_000)
    yield from _cold_runs(folder, "35,000 texts", 2)


def classes(folder: Path) -> Iterator[Ratio]:
    tables.write_classes(folder / "train.csv", *((200, 3) if TINY else (15_000, 26)))
    before = released_project(folder, old := unpack(folder), "log_loss")
    projects = before, tables.default_project(folder, "log_loss")
    costs = [
        run(*release, "snakemake", "--cores", CORES, cwd=project, watch_memory=True)
        for project, release in zip(projects, (old, []))
    ]
    yield Ratio("Each release's default project on 26 classes", *(cost.seconds for cost in costs), least=2)
    sizes = (sum(path.stat().st_size for path in project.glob("results/**/*")) / 1e6 for project in projects)
    yield Ratio("Their `results/`", *sizes, least=4, unit="MB")
    losses = (json.loads((project / "results/metrics.json").read_text())["blend"]["holdout"] for project in projects)
    yield Ratio("Their blends' log loss on the holdout", *losses, least=1, unit="")
    yield Ratio("The new one's peak memory, against 1.5 GB", costs[1].megabytes, 1_500, most=1, unit="MB")


def one_row(folder: Path, old: list[str]) -> Iterator[Ratio]:
    run("stagewise", "export", "-o", "model.zip", "--model", "blend", cwd=folder / "new")

    def milliseconds(release: list[str], project: str, setup: str) -> float:
        command = [*release, sys.executable, "-c", ONE_ROW.format(setup=setup)]
        return 1000 * float(subprocess.check_output(command, cwd=folder / project, env=ENVIRONMENT))

    in_project = 'call = lambda: predict(row, model="blend")'
    exported = 'import stagewise; model = stagewise.load("model.zip"); call = lambda: model.predict(row)'
    before = milliseconds(old, "old", in_project)
    for what, setup in (("an exported default blend", exported), ("`predict()`", in_project)):
        yield Ratio(
            f"One row through {what}, against 0.2.0's `predict()`",
            before,
            milliseconds([], "new", setup),
            least=25,
            unit="ms",
        )
