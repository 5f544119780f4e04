"""Driving a project as a user would, and making small tables for it."""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from stagewise import workflow
from stagewise.config import experiment
from stagewise.engine.adapter.parsing import read_graph
from stagewise.engine.runner import Runner
from stagewise.provenance import digests
from stagewise.provenance.staleness import Stamper

CHECKOUT = Path(__file__).parents[1]
TINY = {
    "adaboost": {"kind": "adaboost", "grid": {"n_estimators": [3, 6], "learning_rate": [0.5]}},
    "tree": {"kind": "decision_tree", "grid": {"max_depth": [2, 3]}},
    "logistic": {"kind": "logistic", "grid": {}},
    "blend": {"kind": "weighted_average", "members": ["tree", "logistic"]},
}
MODEL_RULES = ("search", "refit", "evaluate", "submit")


def steps_of(*models):
    return {f"{rule}_{model}" for model in models for rule in MODEL_RULES}


class InProcess:
    """Stands in for the launcher where a test is about the steps, and not about Snakemake."""

    preloading = True

    def run(self, call, tell):
        for path in call.job.outputs.values():
            path.parent.mkdir(parents=True, exist_ok=True)
        call()


def graph():
    return read_graph(workflow.path())


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (CHECKOUT / "docs" / page).read_text(), re.DOTALL)


class Project:
    def __init__(self, root):
        self.root = root

    def __truediv__(self, path):
        return self.root / path

    def copy(self, root):
        shutil.copytree(self.root, root, symlinks=True)
        return Project(root)

    def run(self, *command, ok=True, env=None):
        """Run a command, and return all that it printed."""
        shutil.rmtree(self / "logs", ignore_errors=True)
        done = subprocess.run(
            list(map(str, command)), cwd=self.root, env=os.environ | (env or {}), text=True, timeout=900,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )  # fmt: skip
        assert (done.returncode == 0) == ok, done.stdout[-4000:]
        assert "Traceback" not in done.stdout, done.stdout[-4000:]
        return done.stdout

    def snakemake(self, *arguments, **options):
        return self.run("snakemake", "--cores", "2", *arguments, **options)

    def start(self, *arguments):
        """Start `snakemake` in a session of its own, as a terminal would."""
        return subprocess.Popen(
            ["snakemake", "--cores", "2", *arguments], cwd=self.root, text=True, start_new_session=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )  # fmt: skip

    def wait_for(self, pattern, count=1):
        deadline = time.monotonic() + 120
        while len(list(self.root.glob(pattern))) < count:
            assert time.monotonic() < deadline, f"{pattern} never appeared"
            time.sleep(0.01)

    def computed(self):
        """Return the steps that did work in the last command."""
        return {log.stem for log in (self / "logs").glob("*.log") if "finished in" in log.read_text()} - {"check"}

    def commit(self, message):
        self.run("git", "add", "-A")
        self.run("git", "commit", "-qm", message)

    def edit(self, change):
        yaml = YAML(typ="safe")
        params = yaml.load(self / "params.yaml")
        change(params)
        (self / "params.yaml").write_text(json.dumps(params, indent=1, ensure_ascii=False), "utf-8")

    def hashes(self):
        """Return every tracked output's hash; for a saved model, that of what it was made from."""
        files = [path for folder in ("results", "data/processed") for path in (self / folder).rglob("*")]
        return {
            str(path.relative_to(self.root)): digests.of_file(path, remembered=False)
            for path in files
            if path.is_file()
        }

    def json(self, path):
        return json.loads((self / path).read_bytes())

    def csv(self, path, **options):
        return pd.read_csv(self / path, **({"dtype": str, "keep_default_na": False} | options))

    def prepare(self, train, test=None, **params):
        """Write a table and params for it. Numbers are continuous and text is categorical, unless given."""
        (self / "data/raw").mkdir(parents=True, exist_ok=True)
        data = {"train": "data/raw/train.csv", "target": "y"} | ({"id": "id"} if "id" in train else {})
        train.to_csv(self / data["train"], index=False)
        if test is not None:
            data["test"] = "data/raw/test.csv"
            test.drop(columns="y", errors="ignore").to_csv(self / data["test"], index=False)
        columns = train.drop(columns=["y", "id"], errors="ignore")
        numbers = list(columns.select_dtypes("number"))
        features = {"continuous": numbers, "categorical": [name for name in columns if name not in numbers]}
        params = (
            {"features": features, "models": {"tree": TINY["tree"]}} | params | {"data": data | params.get("data", {})}
        )
        (self / "params.yaml").write_text(json.dumps(params, ensure_ascii=False), "utf-8")
        return self

    def run_steps(self, *names):
        """Bring steps up to date in this process. The project must be the working directory."""
        steps = graph()
        runner = Runner(experiment.load(), steps, Stamper())
        runner.launcher = InProcess()
        runner.check_models([step for step in steps.steps.values() if step.is_search])
        wanted = steps.lineage(*(steps.steps[name] for name in names or steps.steps))
        return {step.name for step in wanted if runner.run(step, 1, print)}


def table(rows=240, classes=("a", "b"), seed=0, noise=1.0):
    """Return a table with an id, two numbers, a category and a target; with no classes, a regression."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"id": np.arange(rows), "x1": random.normal(size=rows), "x2": random.normal(size=rows)})
    frame["sex"] = random.choice(["F", "M"], rows)
    signal = frame["x1"] - 0.5 * frame["x2"] + (frame["sex"] == "F") + noise * random.normal(size=rows)
    if classes:
        return frame.assign(y=np.array(classes, dtype=object)[pd.qcut(signal, len(classes), labels=False)])
    return frame.assign(y=np.exp(0.3 * signal + 3))
