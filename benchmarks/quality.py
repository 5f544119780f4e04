"""The default project's loss and time on real tables, through the public commands.

    python benchmarks/quality.py DATA                   the suite's own cuts, beside the AutoML tools
    python benchmarks/quality.py DATA --cuts 3 --effort standard thorough
                                                        other cuts and scikit-learn's tables, effort against effort

DATA holds the public tables, `suite.py`, which cuts and scores them, and the peers' results in `peers.tsv`.
"""

import argparse
import csv
import random
import runpy
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import pandas as pd
from sklearn import datasets

from measure import TINY, run, snakemake

Tables = list[list[str]]  # each a CSV file, its target and its metric
BUNDLED = {"digits": "log_loss", "breast_cancer": "log_loss", "diabetes": "rmse"}


def other_cuts(suite: dict[str, Any], count: int, tables: Tables, folder: Path) -> Iterator[tuple[str, Any]]:
    """Yield cases whose rows are shuffled, so that the suite's fixed cut holds out other ones."""
    cases = dict(suite["CASES"])
    for name, metric in () if TINY else BUNDLED.items():
        getattr(datasets, f"load_{name}")(as_frame=True).frame.to_csv(folder / f"{name}.csv", index=False)
        cases[name] = suite["Case"](folder / f"{name}.csv", "target", metric)
    cases |= {Path(file).stem: suite["Case"](Path(file), target, metric) for file, target, metric in tables}
    for name, case in cases.items():
        with case.source.open(newline="", encoding=case.encoding) as file:
            header, *rows = csv.reader(file, delimiter=case.separator)
        for seed in range(1, count + 1):
            random.Random(seed).shuffle(rows)
            with (source := folder / f"{name}-{seed}.csv").open("w", newline="", encoding=case.encoding) as file:
                csv.writer(file, delimiter=case.separator).writerows([header, *rows])
            yield source.stem, suite["Case"](**vars(case) | {"source": source})


def loss_and_seconds(suite: dict[str, Any], case: Any, effort: str, folder: Path) -> tuple[float, float]:
    suite["cut"](case, folder)
    project, predictions = folder / "project", folder / "predictions.csv"
    table = ["--train", "train.csv", "--test", "test.csv", "--target", case.target, *["--id", case.id] * bool(case.id)]
    run("stagewise", "init", project, *table, "--metric", case.metric, "--effort", effort, cwd=folder)
    seconds = snakemake(cwd=project).seconds
    form = [] if case.metric == "rmse" else ["--probabilities"]
    run("stagewise", "predict", folder / "test.csv", "-o", predictions, *form, cwd=project)
    return suite["loss"](case, folder, predictions), seconds


def against_peers(suite: dict[str, Any], peers: pd.DataFrame, effort: str, folder: Path) -> None:
    losses = peers.pivot(index="case", columns="peer", values="loss")
    print(f"| table | {effort} | seconds | {' | '.join(losses.columns)} | ours / best |\n{'| --- ' * 7}|")
    ratios, times = {}, []
    for name, case in suite["CASES"].items():
        loss, seconds = loss_and_seconds(suite, case, effort, folder / effort / name)
        ratios[name] = loss / losses.loc[name].min()
        times.append(seconds)
        theirs = " | ".join(f"{each:.5g}" for each in losses.loc[name])
        print(f"| {name} | {loss:.5g} | {seconds:.1f} | {theirs} | {ratios[name]:.3f} |", flush=True)
    without = {name: geometric_mean(ratios[other] for other in ratios if other != name) for name in ratios}
    worst = max(without, key=without.__getitem__)
    print(f"\nGeometric means: {geometric_mean(ratios.values()):.3f} of the best peer's loss (target 0.97),")
    print(f"{without[worst]:.3f} without {worst} (target 1.00), {geometric_mean(times):.1f} s (target 20).\n")


def against_each_other(suite: dict[str, Any], cuts: int, tables: Tables, efforts: list[str], folder: Path) -> None:
    results = []
    for name, case in other_cuts(suite, cuts, tables, folder):
        results.append({effort: loss_and_seconds(suite, case, effort, folder / effort / name) for effort in efforts})
        print(name, *(f"{key} {loss:.5g} in {took:.1f} s;" for key, (loss, took) in results[-1].items()), flush=True)
    for effort in efforts:  # a loss of zero has no ratio
        ratios = [each[effort][0] / each[efforts[0]][0] for each in results if all(loss for loss, _ in each.values())]
        print(
            f"{effort}: {geometric_mean(ratios):.3f} of {efforts[0]}'s loss, lower on {sum(r < 1 for r in ratios)} "
            f"of {len(ratios)} cuts, {geometric_mean(each[effort][1] for each in results):.1f} s"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--effort", nargs="+", default=["standard"])
    parser.add_argument("--cuts", type=int, default=0)
    parser.add_argument("--table", nargs=3, action="append", default=[], help="with --cuts: CSV, target and metric")
    parser.add_argument("--keep", type=Path, help="leave the projects in this new folder")
    arguments = parser.parse_args()
    suite = runpy.run_path(str(arguments.data.resolve() / "suite.py"))
    if TINY:
        suite["CASES"] = {name: suite["CASES"][name] for name in ("titanic", "credit")}
    with tempfile.TemporaryDirectory() as scratch:
        (folder := (arguments.keep or Path(scratch)).resolve()).mkdir(exist_ok=True)
        if arguments.cuts:
            against_each_other(suite, arguments.cuts, arguments.table, arguments.effort, folder)
            return
        for effort in arguments.effort:
            against_peers(suite, pd.read_csv(arguments.data / "peers.tsv", sep="\t"), effort, folder)


if __name__ == "__main__":
    main()
