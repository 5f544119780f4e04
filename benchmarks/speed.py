"""Every speed ratio, each beside its baseline, as a Markdown table. Run nothing else meanwhile.

python benchmarks/speed.py [GROUP ...]
"""

import argparse
import os
import tempfile
import warnings
from pathlib import Path

from stagewise.core import one_thread  # noqa: F401

import adaptive
import commands
import large
import released
import searches

GROUPS = {
    group.__name__: group
    for group in (
        searches.adaboost,
        searches.sizes,
        searches.kinds,
        searches.racing,
        commands.titanic,
        commands.scale,
        adaptive.adaptive,
        released.small,
        released.wide,
        released.text,
        released.classes,
        large.million,
        large.ten_million,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(GROUPS)}; by default all")
    names = parser.parse_args().groups or GROUPS
    warnings.simplefilter("ignore")
    os.environ["PYTHONWARNINGS"] = "ignore"
    print("| work | measured | ratio | target |\n| --- | --- | --- | --- |")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            for ratio in GROUPS[name](Path(folder)):
                print(ratio.row(), flush=True)


if __name__ == "__main__":
    main()
