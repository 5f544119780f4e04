"""Default projects on large tables, and the commands that follow them, each against a tenth of the rows."""

from collections.abc import Iterator
from pathlib import Path

import tables
from measure import TINY, Cost, Ratio, make_cold, run, snakemake, tenfold


def _cold_run(folder: Path, rows: int, effort: str) -> tuple[Path, Cost]:
    (folder := folder / str(rows)).mkdir()
    tables.write_table(folder / "train.csv", 200 if TINY else rows)
    project = tables.default_project(folder, effort=effort)
    (folder / "train.csv").unlink()
    return project, snakemake(cwd=project, watch_memory=True)


def million(folder: Path) -> Iterator[Ratio]:
    projects, (large, small) = zip(*(_cold_run(folder, rows, "standard") for rows in (1_000_000, 100_000)))
    yield Ratio("A default project on 1,000,000 rows, against 100,000", large.seconds, small.seconds, most=12)
    yield Ratio("Its peak memory, against 4 GB", large.megabytes, 4_000, most=1, unit="MB")
    yield from tenfold(
        "the report", *(snakemake(cwd=make_cold(each, "results/stamps"), watch_memory=True) for each in projects)
    )
    export = ["stagewise", "export", "-o", "model.zip"]
    yield from tenfold("`export`", *(run(*export, cwd=each, watch_memory=True) for each in projects))

    def cost(command: list[str], rows: int) -> Cost:
        tables.write_table(folder / "new.csv", 30 if TINY else rows)
        return run("stagewise", *command, folder / "new.csv", cwd=projects[0], watch_memory=True)

    yield from tenfold("`evaluate` of 200,000", *(cost(["evaluate"], rows) for rows in (200_000, 20_000)))
    yield from tenfold("`explain` of 300", *(cost(["explain", "-o", "why.csv"], rows) for rows in (300, 30)))


def ten_million(folder: Path) -> Iterator[Ratio]:
    large, small = (_cold_run(folder, rows, "quick")[1] for rows in (10_000_000, 1_000_000))
    yield Ratio("`quick` on 10,000,000 rows, against 1,000,000", large.seconds, small.seconds, most=12)
    yield Ratio("Its peak memory, against 16 GB", large.megabytes, 16_000, most=1, unit="MB")
