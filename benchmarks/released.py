"""Against release 0.2.0, which is taken from this repository's history and run with the same packages and params."""

import compileall
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import tables
from measure import ENVIRONMENT, TINY, Ratio, run, snakemake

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
    compileall.compile_dir(folder / "src", quiet=1)
    return ["env", f"PYTHONPATH={folder / 'src'}"]


def one_row(folder: Path) -> Iterator[Ratio]:
    old = unpack(folder)
    tables.write_table(folder / "train.csv", 200 if TINY else 1_000)
    run(*old, "stagewise", "init", "old", "--train", "train.csv", "--target", "y", "--metric", "roc_auc", cwd=folder)
    shutil.copytree(folder / "old", folder / "new")
    run("stagewise", "upgrade", cwd=folder / "new")
    run(*old, "snakemake", cwd=folder / "old")
    snakemake(cwd=folder / "new")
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
