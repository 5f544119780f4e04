"""What a run shows: briefly, and live on a terminal."""

import os
import pty
import re
import subprocess
import termios
from contextlib import suppress

from faults import lengthen


def test_a_run_says_why_then_the_leaderboard_then_a_serious_finding(unrun):
    rows = unrun.csv("data/raw/train.csv")
    rows.assign(Parch=rows["Survived"]).to_csv(unrun / "data/raw/train.csv", index=False)
    said = unrun.snakemake()
    order = ["it has not been made yet", "best accuracy", "holdout", "gives the target away", "Report: results"]
    assert sorted(order, key=said.index) == order and len(said.splitlines()) < 25
    assert "\r" not in said and "\x1b" not in said


def test_a_terminal_gets_one_live_line(unrun):
    unrun.edit(lengthen)
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 120))
    run = subprocess.Popen(["snakemake"], cwd=unrun.root, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(ours, 4096):
            shown += chunk
    assert run.wait() == 0
    assert len(re.findall(rb"\r *\d+% [^\r\n]*s left, best accuracy 0\.\d+ \(\w+\)", shown)) > 1
    assert shown.count(b"\n") < 20


def test_snakemakes_own_report_has_the_results_and_no_warning(finished):
    said = finished.snakemake("--report", "snakemake.html")
    assert "arning" not in said and "Missing" not in said
    page = (finished / "snakemake.html").read_text()
    assert all(name in page for name in ("leaderboard.csv", "staged.png", "report.html"))


def test_jobs_and_workers_are_as_many_as_memory_allows(unrun):
    rule = "rule ask:\n    threads: RESOURCES.search_threads\n    resources: mem_mb=10**9\n"
    with (unrun / "Snakefile").open("a") as file:
        file.write(f'\n{rule}    shell: "echo {{threads}} {{resources.mem_mb}} > granted"\n')

    def granted(*options):
        unrun.run("snakemake", "ask", "--cores", "500", *options)
        return tuple(map(int, (unrun / "granted").read_text().split()))

    assert granted("--resources", "mem_mb=2100") == (4, 2100)
    threads, megabytes = granted()
    assert 250 * threads < megabytes <= os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e6
