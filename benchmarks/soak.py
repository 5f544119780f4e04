"""Kill runs at seeded moments, and check that each project still ends in the bytes of an undisturbed run.

python benchmarks/soak.py [--kills 200] [--seed 0]
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import tables

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from faults import kill, lengthen, only_whole_results
from projects import TINY, Project


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    chance = random.Random(arguments.seed)
    with tempfile.TemporaryDirectory() as scratch:
        template = Project(tables.titanic(Path(scratch, "template")))
        template.edit(lambda params: params.update(models=TINY))
        template.edit(lengthen)
        reference, started = template.copy(Path(scratch, "undisturbed")), time.monotonic()
        reference.snakemake()
        seconds, undisturbed = time.monotonic() - started, reference.hashes()

        kills = projects = 0
        while kills < arguments.kills:
            project = template.copy(Path(scratch, str(projects := projects + 1)))
            while True:
                run = project.start()
                with suppress(subprocess.TimeoutExpired):
                    run.communicate(timeout=chance.uniform(0.1, 0.55) * seconds if kills < arguments.kills else None)
                    assert run.returncode == 0, f"a run failed by itself after {kills} kills"
                    break
                kill(run, chance.choice(("main", "group", "newest")))
                kills += run.returncode != 0
                assert only_whole_results(project, undisturbed), f"kill {kills} left a wrong result"
            assert project.hashes() == undisturbed, f"the results differ after {kills} kills"
            print(f"{kills} kills; {projects} projects ended in the same bytes", flush=True)


if __name__ == "__main__":
    main()
