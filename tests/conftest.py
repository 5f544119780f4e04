import os
import shutil
import sys
from pathlib import Path

import pytest

from stagewise.core import one_thread  # noqa: F401

# The commands under test are those of the environment that runs the tests.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
os.environ |= {"DVC_NO_ANALYTICS": "1", "GIT_CONFIG_GLOBAL": os.devnull}
for role in ("AUTHOR", "COMMITTER"):
    os.environ |= {f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.invalid"}

from projects import TINY, Project  # noqa: E402


@pytest.fixture(scope="session")
def unrun_template(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("unrun") / "project")
    Project(project.root.parent).run("stagewise", "init", project.root, "--example", "titanic")
    project.edit(lambda params: params.update(models=TINY))
    project.commit("Start")
    return project


@pytest.fixture(scope="session")
def finished_template(unrun_template, tmp_path_factory):
    project = unrun_template.copy(tmp_path_factory.mktemp("finished") / "project")
    project.snakemake()
    return project


@pytest.fixture
def unrun(unrun_template, tmp_path):
    """The Titanic example with a few tiny models, committed and never run."""
    return unrun_template.copy(tmp_path / "project")


@pytest.fixture
def finished(finished_template, tmp_path):
    """The same, after one `snakemake`."""
    return finished_template.copy(tmp_path / "project")


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty project in the working directory, for running steps in this process."""
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(os.environ.get("STAGEWISE_DATA", "absent")).resolve()
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "STAGEWISE_DATA does not name the folder of public tables"
        )
    return folder


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture
def stagewise(monkeypatch, capsys):
    """Run the `stagewise` command in this process, check its exit status, and return what it printed."""
    from stagewise.cli import main

    def run(*arguments, status=0):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["stagewise", *map(str, arguments)])
        found, said = main(), "".join(capsys.readouterr())
        assert found == status, said
        return said

    return run
