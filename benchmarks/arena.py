"""The default project on TabArena's tables, beside the losses that TabArena publishes for the same rows.

    python benchmarks/arena.py DATA [--effort quick standard thorough] [--release] [--tables NAME ...]

DATA/arena holds a folder per table, `published.tsv` and `score.py`. With --release, 0.2.0 is timed too,
on every fourth table.
"""

import argparse
import runpy
import shutil
import tempfile
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import pandas as pd

import stagewise

import released
from measure import CORES, TINY, run

REFERENCE = "autogluon-best"
LEAST, MOST = 0.8, 1.25  # of one table's ratio, so that no table decides the mean


def cold_seconds(case: Any, effort: str, project: Path, release: list[str]) -> float:
    files = ["--train", case.source / "train.csv", "--test", case.source / "test.csv"]
    options = ["--target", case.target, "--metric", case.metric, "--effort", effort]
    run(*release, "stagewise", "init", project, *files, *options, cwd=project.parent)
    return run(*release, "snakemake", "--cores", CORES, cwd=project).seconds


def loss_of(score: dict[str, Any], case: Any, project: Path) -> float:
    form = {} if case.metric == "rmse" else {"probabilities": True}
    predicted = stagewise.load(project).predict(case.source / "test.csv", **form)
    predicted.to_csv(project / "predicted.csv", index=False)
    return score["loss"](case, case.source, project / "predicted.csv")


def figure(losses: pd.Series, reference: pd.Series) -> float:
    return geometric_mean((losses / reference).clip(LEAST, MOST))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--effort", nargs="+", default=["standard"])
    parser.add_argument("--release", action="store_true")
    parser.add_argument("--tables", nargs="+", default=["diabetes"] if TINY else None)
    arguments = parser.parse_args()
    arena = arguments.data.resolve() / "arena"
    score = runpy.run_path(str(arena / "score.py"))
    cases = {name: case for name, case in score["cases"]().items() if name in (arguments.tables or [name])}
    published = pd.read_csv(arena / "published.tsv", sep="\t").query("case in @cases")
    losses, seconds = (published.pivot(index="case", columns="peer", values=each) for each in ("loss", "seconds"))
    with tempfile.TemporaryDirectory() as scratch:
        old, project = released.unpack(Path(scratch)), Path(scratch, "project")
        for effort in arguments.effort:
            slowdowns = []
            for number, (name, case) in enumerate(cases.items()):
                seconds.loc[name, effort] = cold_seconds(case, effort, project, [])
                losses.loc[name, effort] = loss_of(score, case, project)
                shutil.rmtree(project)
                ratio = losses.loc[name, effort] / losses.loc[name, REFERENCE]
                said = f"{name}, {effort}: {ratio:.3f} of {REFERENCE}'s loss in {seconds.loc[name, effort]:.1f} s"
                if arguments.release and number % 4 == 0:
                    before = cold_seconds(case, effort, project, old)
                    shutil.rmtree(project)
                    slowdowns.append(seconds.loc[name, effort] / before)
                    said += f"; 0.2.0 takes {before:.1f} s"
                print(said, flush=True)
            if slowdowns:
                print(f"{effort} takes {geometric_mean(slowdowns):.2f} times as long as 0.2.0's", flush=True)
    print("\n| method | figure | seconds a table |\n| --- | --- | --- |")
    figures = {method: figure(losses[method], losses[REFERENCE]) for method in losses}
    for method in sorted(figures, key=figures.__getitem__):
        print(f"| {method} | {figures[method]:.3f} | {geometric_mean(seconds[method].clip(lower=1)):,.0f} |")


if __name__ == "__main__":
    main()
