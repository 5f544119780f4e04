"""How often `predict --interval` holds the true value, on the public regression tables.

python benchmarks/intervals.py DATA
"""

import argparse
import runpy
import tempfile
from pathlib import Path

import pandas as pd

from measure import TINY, run, snakemake

COVERAGES = (0.5, 0.8, 0.9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data.resolve()
    suite, arena = runpy.run_path(str(data / "suite.py")), pd.read_csv(data / "arena/cases.tsv", sep="\t")
    with tempfile.TemporaryDirectory() as scratch:
        suite["cut"](suite["CASES"]["houses"], houses := Path(scratch, "houses"))
        cases = {data / "arena" / each.case: each.target for each in arena.itertuples() if each.metric == "rmse"}
        print(f"| table | test rows | {' | '.join(f'asked {each:g}' for each in COVERAGES)} |\n{'| --- ' * 5}|")
        for folder, target in list((cases | {houses: "SalePrice"}).items())[: 1 if TINY else None]:
            project = Path(scratch, f"{folder.name}-project")
            run(
                "stagewise",
                "init",
                project,
                "--train",
                "train.csv",
                "--test",
                "test.csv",
                "--target",
                target,
                cwd=folder,
            )
            snakemake("leaderboard", cwd=project)
            truth, shares = pd.read_csv(folder / "truth.csv").iloc[:, 0], []
            for coverage in COVERAGES:
                run("stagewise", "predict", folder / "test.csv", "-o", "out.csv", "--interval", coverage, cwd=project)
                out = pd.read_csv(project / "out.csv")
                shares.append(f"{truth.between(out['lower'], out['upper']).mean():.3f}")
            print(f"| {folder.name} | {len(truth)} | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    main()
