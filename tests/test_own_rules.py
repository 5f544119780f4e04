"""Nothing that a user adds goes stale: with the real Snakemake, DVC and git."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from faults import kill
from projects import Project, blocks, table

pytestmark = pytest.mark.slow

JOIN, TOP = blocks("own-rules.md", "snakemake")
CLEAN = "Data and pipelines are up to date."
NOTHING = "Nothing to be done"


def add_rules(project, text, *targets):
    snakefile = project / "Snakefile"
    wanted = "".join(f'\n        "{target}",' for target in targets)
    snakefile.write_text(snakefile.read_text().replace("rules.report.input,", f"rules.report.input,{wanted}") + text)


def rewrite(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def lines_of(project):
    return len((project / "results/top.csv").read_text().splitlines())


def test_an_edited_rule_reruns_under_both_tools_and_across_checkouts(finished):
    add_rules(finished, TOP, "results/top.csv")
    assert "dvc.yaml now lists results/top.csv" in finished.run("dvc", "repro")
    assert lines_of(finished) == 3 and finished.computed() == set()
    finished.run("dvc", "repro")
    assert CLEAN in finished.run("dvc", "status") and NOTHING in finished.snakemake()
    finished.commit("A")

    rewrite(finished / "Snakefile", "lines=3", "lines=2")
    assert "top: its rule changed" in finished.snakemake()
    assert lines_of(finished) == 2
    rewrite(finished / "Snakefile", "> {output}", "| tail -n 1 > {output}")
    finished.run("dvc", "repro")
    assert lines_of(finished) == 1

    finished.run("git", "checkout", ".")
    finished.run("dvc", "checkout")
    assert "results/top.csv was altered" in finished.run("stagewise", "trace", "results/top.csv", ok=False)
    finished.run("dvc", "repro")
    assert lines_of(finished) == 3
    (finished / "results/top.csv").unlink()
    finished.run("dvc", "repro")
    assert lines_of(finished) == 3 and finished.computed() == set()


def test_a_rule_makes_the_tables(unrun, tmp_path):
    fares = unrun / "data/raw/fares.csv"
    fares.write_text("Pclass,UsualFare\n1,80\n2,20\n3,13\n")
    add_rules(unrun, JOIN)
    unrun.edit(lambda params: params.update(YAML(typ="safe").load(blocks("own-rules.md", "yaml")[0])))
    unrun.run("dvc", "remote", "add", "--default", "store", tmp_path / "store")
    unrun.run("dvc", "repro")
    assert CLEAN in unrun.run("dvc", "status") and NOTHING in unrun.snakemake()
    assert "join (part=train), from data/raw/train.csv" in unrun.run("stagewise", "trace", "results/submission.csv")
    unrun.commit("A")
    unrun.run("dvc", "push")
    under_a = unrun.hashes()

    rewrite(fares, "3,13", "3,99")
    assert "data/raw/fares.csv changed" in unrun.run("stagewise", "trace", "results/submission.csv", ok=False)
    predict = ["stagewise", "predict", "data/processed/joined_test.csv", "-o", tmp_path / "out.csv"]
    assert "data/raw/fares.csv changed" in unrun.run(*predict, ok=False)
    unrun.snakemake()
    assert "search_tree" in unrun.computed()

    # DVC brings back A's tables, while Snakemake's own record is still of the later ones.
    unrun.run("git", "checkout", ".")
    unrun.run("dvc", "checkout", "--force")
    assert NOTHING in unrun.snakemake() and unrun.hashes() == under_a
    rewrite(fares, "3,13", "3,99")
    unrun.snakemake()
    assert "99" in set(unrun.csv("data/processed/joined_train.csv")["UsualFare"])

    unrun.run("git", "clone", "-q", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    assert (clone / "results").is_dir()
    clone.run("dvc", "pull")
    assert NOTHING in clone.snakemake()


SLOW = """
rule slow:
    output: "slow.txt"
    shell: "echo half > {output}; test -e hurry || sleep 60; echo whole >> {output}"
onstart:
    print("my start")
onerror:
    print("my error")
"""


def test_a_killed_rule_runs_again_and_own_hooks_leave_ours_in_place(finished):
    add_rules(finished, SLOW, "slow.txt")
    run = finished.start()
    finished.wait_for("slow.txt")
    assert "Another run is working in this folder" in finished.snakemake(ok=False)
    kill(run, "group")
    (finished / "hurry").touch()
    assert "my start" in finished.snakemake()
    assert (finished / "slow.txt").read_text() == "half\nwhole\n"

    finished.edit(lambda params: params["models"]["tree"].update(grid={"max_depth": [-1]}))
    said = finished.snakemake(ok=False)
    assert "my error" in said and "Every candidate failed" in said.splitlines()[-1]


ELABORATE = """
checkpoint pieces:
    input: "results/leaderboard.csv"
    output: directory("pieces")
    shell: "mkdir {output}; tail -n 2 {input} | split -l 1 - {output}/"
rule shout:
    input: "pieces/{piece}"
    output: temp("loud/{piece}")
    script: "scripts/shout.py"
def loud(wildcards):
    return expand("loud/{piece}", piece=sorted(glob_wildcards(checkpoints.pieces.get().output[0] + "/{p,a.}").p))
rule gather_loud:
    input: loud
    output: "loud.txt"
    shell: "cat {input} > {output}"
rule broken:
    output: "broken.txt"
    shell: "echo half > {output}; exit 3"
"""


def test_checkpoints_scripts_temporary_files_and_failures(finished):
    (finished / "scripts").mkdir()
    script = finished / "scripts/shout.py"
    script.write_text("open(snakemake.output[0], 'w').write(open(snakemake.input[0]).read().upper())\n")
    add_rules(finished, ELABORATE, "loud.txt")
    finished.snakemake()
    assert "ACCURACY" in (finished / "loud.txt").read_text()
    assert NOTHING in finished.snakemake()
    rewrite(script, "upper", "title")
    finished.run("dvc", "repro")
    assert "Accuracy" in (finished / "loud.txt").read_text()
    assert "scripts/shout.py" in YAML(typ="safe").load(finished / "dvc.yaml")["stages"]["report"]["deps"]
    assert "Error in rule broken" in finished.snakemake("broken", ok=False)
    assert not (finished / "broken.txt").exists()


LOOKUP = """
import pandas as pd
from pathlib import Path

def add(rows):
    fares = pd.read_csv(Path("lookups") / ("fares" + ".csv")).set_index("Pclass")["UsualFare"]
    return rows.assign(UsualFare=rows["Pclass"].map(fares))
"""


def test_a_file_that_the_function_reads_is_an_input(unrun):
    (unrun / "lookups").mkdir()
    (fares := unrun / "lookups/fares.csv").write_text("Pclass,UsualFare\n1,80\n2,20\n3,13\n")
    (unrun / "src/mine.py").write_text(LOOKUP)
    unrun.edit(lambda params: params["features"].update(function="mine.add", continuous=["Age", "UsualFare"]))
    unrun.snakemake()
    unrun.run("dvc", "repro")
    unrun.commit("A")
    (unrun / "src/README.md").write_text("Notes")
    assert NOTHING in unrun.snakemake()

    rewrite(fares, "3,13", "3,99")
    assert "lookups/fares.csv changed" in unrun.run("stagewise", "trace", "results/submission.csv", ok=False)
    assert "lookups/fares.csv changed" in unrun.run(
        "stagewise", "predict", "data/raw/test.csv", "-o", "o.csv", ok=False
    )
    (unrun / "src/README.md").unlink()
    unrun.run("dvc", "repro")
    assert {"clean", "clean_test", "search_tree"} <= unrun.computed()
    unrun.run("git", "checkout", ".")
    unrun.run("dvc", "checkout")
    assert NOTHING in unrun.snakemake()


def test_a_rule_makes_the_file_that_the_function_reads(unrun):
    add_rules(unrun, '\nrule factor:\n    output: "data/processed/factor.txt"\n    shell: "echo 2 > {output}"\n')
    body = 'rows.assign(made=rows["SibSp"] * int(open("data/processed/factor.txt").read()))'
    (unrun / "src/mine.py").write_text(f"def add(rows):\n    return {body}\n")
    unrun.edit(lambda params: params["features"].update(function="mine.add", continuous=["made"]))
    unrun.snakemake("prepare")
    rewrite(unrun / "Snakefile", "echo 2", "echo 3")
    unrun.snakemake("prepare")
    assert {"clean", "clean_test"} <= unrun.computed()


ESTIMATOR = """
import importlib
import pyarrow.parquet
from sklearn.dummy import DummyRegressor

class Looks(DummyRegressor):
    def fit(self, X, y):
        open("fits.log", "a").write("fit")
        helper = importlib.import_module("hel" + "per")
        shift = pyarrow.parquet.read_table("shift.parquet")["x1"][0].as_py() + float(open(helper.NAME).read())
        return super().fit(X, y + shift)
"""


@pytest.mark.parametrize("changed", ["computed.txt", "shift.parquet", "src/helper.py"])
def test_what_an_estimator_reads_is_an_input_and_spoils_the_score_cache(here, changed):
    (here / "src").mkdir()
    (here / "src/mine.py").write_text(ESTIMATOR)
    (here / "src/helper.py").write_text('NAME = "computed" + ".txt"\n')
    for name, number in (("computed.txt", 1), ("other.txt", 50)):
        (here / name).write_text(str(number))
    table(2).to_parquet("shift.parquet")
    here.prepare(table(classes=()), models={"mine": {"estimator": "mine.Looks"}}, search={"metric": "rmse"})
    here.run_steps("search_mine")
    before = here.json("results/models/mine/chosen.json")["curve"]
    assert here.run_steps("search_mine") == set()
    if changed == "shift.parquet":
        table(2).assign(x1=50.0).to_parquet(changed)
    else:
        rewrite(here / changed, *(("1", "50") if changed == "computed.txt" else ("computed", "other")))
    assert here.run_steps("search_mine") == {"search_mine"}
    assert here.json("results/models/mine/chosen.json")["curve"][0] > before[0] + 30


def test_the_record_of_submissions_survives_git_clean_and_travels(finished, tmp_path):
    sent = shutil.copy(finished / "results/submission.csv", tmp_path / "sent.csv")
    finished.run("git", "clean", "-fdxq")
    assert not (finished / "history").exists()
    (record, *_) = json.loads(finished.run("stagewise", "trace", sent, "--json", ok=False))["records"]
    assert (finished / record["params"]).read_bytes() == (finished / "params.yaml").read_bytes()

    finished.edit(lambda params: params.update(models={"stump": {"kind": "stump"}}))
    finished.snakemake()
    finished.commit("B")
    finished.run("git", "clone", "-q", ".", tmp_path / "clone")
    assert "An earlier submission" in Project(tmp_path / "clone").run("stagewise", "trace", sent, ok=False)

    finished.run("git", "checkout", "-q", "HEAD~")
    finished.snakemake()
    finished.run("git", "checkout", "-q", "-")  # no record stands in its way


def test_a_project_of_the_first_format_runs_and_is_upgraded_with_its_edits(unrun):
    files = ("dvc.yaml", "profiles/default/config.yaml")
    today = {name: YAML(typ="safe").load(unrun / name) for name in files}
    zipfile.ZipFile(Path(__file__).with_name("released") / "format-1-generated.zip").extractall(unrun.root)
    add_rules(unrun, TOP, "results/top.csv")
    rewrite(unrun / files[1], "cores: all", "cores: 2  # my laptop")
    assert "Run `stagewise upgrade`" in unrun.snakemake()
    rewrite(unrun / "Snakefile", "lines=3", "lines=2")
    unrun.snakemake()
    assert lines_of(unrun) == 2

    assert "Updated profiles/default/config.yaml, dvc.yaml, .gitignore" in unrun.run("stagewise", "upgrade")
    assert "up to date" in unrun.run("stagewise", "upgrade")
    assert "# my laptop" in (unrun / files[1]).read_text()
    upgraded = {name: YAML(typ="safe").load(unrun / name) for name in files}
    assert upgraded[files[1]] == today[files[1]] | {"cores": 2}
    upgraded["dvc.yaml"]["stages"]["report"]["outs"].pop(0)  # results/top.csv
    assert upgraded["dvc.yaml"] == today["dvc.yaml"]
    rewrite(unrun / "Snakefile", "lines=2", "lines=4")
    assert "upgrade" not in unrun.run("dvc", "repro").replace(str(unrun.root), "")
    assert lines_of(unrun) == 4 and "history/" in unrun.run("git", "status", "--short")
