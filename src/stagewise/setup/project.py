"""Writing a project's files, and putting them under git and DVC."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import jinja2
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from ruamel.yaml import YAML

from stagewise import experiment
from stagewise.errors import StagewiseError, listed
from stagewise.setup.request import Request

RAW = "data/raw"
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
    names = {key: re.sub(r"[^\w.-]", "_", file.name).lstrip(".-") for key, file in files.items()}
    if names["train"] == names.get("test"):
        names["test"] = f"test_{names['test']}"
    chosen = portfolio(draft, request.effort)
    read = request.read.model_dump(exclude_defaults=True)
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
        *(f"  {role}: {listed(columns, most=12)}" for role, columns in roles.items()),
        *(f"Left out {name}: {why}." for name, why in draft.left_out.items()),
        *draft.notes,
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
    environment.filters["yaml"] = _yaml
    return environment.get_template(template).render(**values)


def _yaml(value: Any) -> str:
    """Return a value on one line, with quotes only where YAML would read plain text as something else."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_yaml(key)}: {_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    plain = (
        isinstance(value, str)
        and re.fullmatch(r"[^\W\d][\w ./()-]*(?<! )", value)
        and value.lower() not in ("yes", "no", "on", "off")
    )
    return value if plain and YAML(typ="safe").load(value) == value else json.dumps(value, ensure_ascii=False)


def _copier(file: Path) -> Writer:
    return lambda path: shutil.copyfile(file, path)


def _next_steps(folder: Path) -> str:
    return (
        f"Next: {'' if folder.resolve() == Path.cwd() else f'cd {shlex.quote(str(folder))} && '}snakemake --cores all"
    )


def _refuse_overwriting(folder: Path, names: list[str]) -> None:
    if folder.exists() and not folder.is_dir():
        raise StagewiseError(f"{folder} is a file. Name a folder for the project.")
    if taken := [name for name in names if name not in (*APPENDED, "src/features.py") and (folder / name).exists()]:
        raise StagewiseError(
            f"{folder} already has {listed(taken)}, and init overwrites nothing. Choose another folder."
        )


def _create(folder: Path, params: str, raw: Mapping[str, Writer | None], *, cached: bool) -> None:
    task = experiment.parse(params).task
    pins = "requirements-stagewise.txt" if (folder / "requirements.txt").exists() else "requirements.txt"
    texts = {name: render(template, task=task, pins=pins) for name, template in TEMPLATES.items()}
    texts |= {"params.yaml": params, pins: pinned_versions()}
    _refuse_overwriting(folder, [*texts, *(f"{RAW}/{name}" for name, write in raw.items() if write)])
    if not shutil.which("git"):
        raise StagewiseError("A project needs git, which is not installed. Install it, and run this again.")

    (folder / RAW).mkdir(parents=True, exist_ok=True)
    for name, write in raw.items():
        if write:
            write(folder / RAW / name)
    _start_repositories(folder)
    for name, text in texts.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.write_text(text, "utf-8")
        elif name in APPENDED:
            with path.open("a", encoding="utf-8") as file:
                file.write(f"\n{text}")
    _track(folder, [f"{RAW}/{name}" for name in raw], cached=cached)


def _git(folder: Path, *arguments: str) -> str | None:
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True, check=False)
    return done.stdout.strip() if done.returncode == 0 else None


def _dvc(folder: Path, *arguments: str) -> None:
    done = subprocess.run(
        [sys.executable, "-m", "dvc", *arguments], cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise StagewiseError(f"`dvc {arguments[0]}` failed in {folder}: {done.stderr.strip()}")


def _start_repositories(folder: Path) -> None:
    # DVC cannot work in a folder that the enclosing repository ignores.
    if _git(folder, "rev-parse", "--git-dir") is None or _git(folder, "check-ignore", ".dvc/config"):
        _git(folder, "init", "--quiet")
    if not (folder / ".dvc").exists():
        _dvc(folder, "init", "--quiet", *(["--subdir"] if _git(folder, "rev-parse", "--show-prefix") else []))
        with (folder / ".dvc/config").open("a") as config:
            config.write("[core]\n    analytics = false\n    check_update = false\n")


def _track(folder: Path, files: list[str], *, cached: bool) -> None:
    """Put raw files under DVC. Those that git holds stay there, so that a clone needs no `dvc pull`."""
    files = [file for file in files if not (folder / f"{file}.dvc").exists()]
    for file in files:
        if not cached or _git(folder, "ls-files", file):
            (folder / f"{file}.dvc").write_text(f"outs:\n- path: {Path(file).name}\n  hash: md5\n  cache: false\n")
    if files:
        _dvc(folder, "add", "--quiet", *files)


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
