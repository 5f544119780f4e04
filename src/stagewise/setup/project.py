"""Writing a project's files, and putting them under git and DVC."""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import jinja2
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from stagewise.config import experiment
from stagewise.config.written import one_line
from stagewise.core.errors import StagewiseError, listed
from stagewise.core.git import git
from stagewise.setup import repository
from stagewise.setup.request import Request

RAW = "data/raw"
KEEP_RESULTS = "results/.gitkeep"  # so that a clone has the folder
APPENDED = (".gitignore", ".dvcignore", ".gitattributes")  # lines are added to these if they exist
TEMPLATES = {
    "Snakefile": "Snakefile",
    "dvc.yaml": "dvc.yaml.jinja",
    "profiles/default/config.yaml": "default_profile.yaml",
    "profiles/slurm/config.yaml": "slurm_profile.yaml",
    "src/features.py": "features.py.jinja",
    ".gitignore": "gitignore",
    ".dvcignore": "dvcignore",
    ".gitattributes": "gitattributes",
}

Writer = Callable[[Path], object]


def init_example(folder: Path, name: str) -> list[str]:
    from stagewise.setup.examples import raw_files

    params = (resources.files("stagewise.setup.examples") / name / "params.yaml").read_text("utf-8")
    _create(folder, params, raw_files(name), cached=False)
    return [f"Made the {name} example in {folder}.", _next_steps(folder)]


def init_table(folder: Path, request: Request) -> list[str]:
    from stagewise.setup.infer import infer
    from stagewise.setup.portfolio import portfolio

    _refuse_overwriting(folder, ["params.yaml", *TEMPLATES])
    draft = infer(request)
    files = {key: file for key, file in (("train", request.train), ("test", request.test)) if file}
    names = {
        key: re.sub(r"[^\w.-]", "_", file.resolve().name if file.is_dir() else file.name).lstrip(".-")
        for key, file in files.items()
    }
    if names["train"] == names.get("test"):
        names["test"] = f"test_{names['test']}"
    chosen = portfolio(draft, request.effort)
    read = draft.read.model_dump(exclude_defaults=True)
    params = render(
        "params.yaml.jinja",
        draft=draft,
        chosen=chosen,
        read=read,
        effort=request.effort,
        paths={key: f"{RAW}/{name}" for key, name in names.items()},
    )
    raw: dict[str, Writer | None] = {}
    for key, file in files.items():
        there = folder / RAW / names[key]
        raw[names[key]] = None if there.exists() and there.samefile(file) else _copier(file)
    _create(folder, params, raw, cached=True)

    target = draft.target
    kind = f"{len(target.classes)} classes ({listed(target.classes, most=5)})" if target.classes else "a number"
    roles = draft.features.model_dump(exclude_defaults=True)
    return [
        f"Made a project in {folder}: {target.task} of {target.name}, {kind}, "
        f"from {draft.rows:,} rows, scored by {draft.metric}.",
        *([] if target.positive is None else [f"The positive class is {target.classes[target.positive]!r}."]),
        *(f"  {role}: {listed(columns, most=12)}" for role, columns in roles.items()),
        *(f"Left out {name}: {why}." for name, why in draft.left_out.items()),
        *draft.notes,
        *draft.split.reasons,
        *chosen.notes,
        f"Models ({request.effort} effort): {listed(chosen.models, most=30)}.",
        f"Correct any of this in {folder / 'params.yaml'}.",
        _next_steps(folder),
    ]


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("stagewise.setup"),
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["yaml"] = one_line
    return environment.get_template(template).render(**values)


def _copier(file: Path) -> Writer:
    return lambda path: shutil.copytree(file, path) if file.is_dir() else shutil.copyfile(file, path)


def _next_steps(folder: Path) -> str:
    return (
        f"Next: {'' if folder.resolve() == Path.cwd() else f'cd {shlex.quote(str(folder))} && '}snakemake --cores all"
    )


def _refuse_overwriting(folder: Path, names: list[str]) -> None:
    if folder.exists() and not folder.is_dir():
        raise StagewiseError(f"{folder} is a file. Name a folder for the project.")
    if taken := [
        name for name in names if name not in (*APPENDED, "src/features.py", KEEP_RESULTS) and (folder / name).exists()
    ]:
        raise StagewiseError(
            f"{folder} already has {listed(taken)}, and init overwrites nothing. Choose another folder."
        )


def _create(folder: Path, params: str, raw: Mapping[str, Writer | None], *, cached: bool) -> None:
    task = experiment.parse(params).task
    pins = "requirements-stagewise.txt" if (folder / "requirements.txt").exists() else "requirements.txt"
    texts = {name: render(template, task=task, pins=pins) for name, template in TEMPLATES.items()}
    texts |= {"params.yaml": params, KEEP_RESULTS: "", pins: pinned_versions()}
    _refuse_overwriting(folder, [*texts, *(f"{RAW}/{name}" for name, write in raw.items() if write)])
    if not shutil.which("git"):
        raise StagewiseError("A project needs git, which is not installed. Install it, and run this again.")

    pointers = [f"{RAW}/{name}{suffix}" for name in raw for suffix in ("", ".dvc")]
    with _undone_on_failure(folder, [*texts, *pointers, f"{RAW}/.gitignore", ".dvc", ".git"]):
        (folder / RAW).mkdir(parents=True, exist_ok=True)
        for name, write in raw.items():
            if write:
                write(folder / RAW / name)
        repository.start(folder)
        for name, text in texts.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.write_text(text, "utf-8")
            elif name in APPENDED:
                with path.open("a", encoding="utf-8") as file:
                    file.write(f"\n{text}")
        repository.track(folder, [f"{RAW}/{name}" for name in raw], cached=cached)


@contextmanager
def _undone_on_failure(folder: Path, names: list[str]) -> Iterator[None]:
    """Leave these paths, and the folders above them, as they were if the block fails."""
    paths = [folder.resolve() / name for name in names]
    new = {each for path in paths for each in (path, *path.parents) if not os.path.lexists(each)}
    appended = {path: path.read_bytes() for path in paths if path.name in APPENDED and path.is_file()}
    try:
        yield
    except BaseException:
        if folder.resolve() / ".dvc" in new and folder.is_dir():  # `dvc init` has staged its files
            git(folder, "rm", "-rqf", "--cached", "--ignore-unmatch", ".dvc", ".dvcignore")
        for path in new:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        for path, content in appended.items():
            path.write_bytes(content)
        raise


def pinned_versions() -> str:
    """Return the installed version of everything that Stagewise needs."""
    versions: dict[str, str] = {}
    waiting, seen = [("stagewise", "")], set()
    while waiting:
        name, extra = waiting.pop()
        if (name, extra) not in seen:
            seen.add((name, extra))
            distribution = metadata.distribution(name)
            versions[name] = distribution.version
            for needed in map(Requirement, distribution.requires or ()):
                if not needed.marker or needed.marker.evaluate({"extra": extra}):
                    waiting += [(canonicalize_name(needed.name), each) for each in ("", *needed.extras)]
    return (
        f"# What this project was made with, beside Stagewise {versions.pop('stagewise')}.\n"
        "# `dvc repro` notices an upgrade through this file, so refresh it after one: pip freeze > this file.\n"
    ) + "".join(f"{name}=={version}\n" for name, version in sorted(versions.items()))
