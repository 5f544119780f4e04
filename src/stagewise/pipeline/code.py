"""The code and the libraries that a step runs, found by following imports in the source text."""

import hashlib
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from importlib import metadata, resources
from pathlib import Path

from stagewise.imports import USER_CODE

_IMPORT = re.compile(r"^ *(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))", re.MULTILINE)
# Distributions by the name that they are imported under. The first one installed counts.
_DISTRIBUTIONS = {
    "sklearn": ("scikit-learn",),
    "xgboost": ("xgboost-cpu", "xgboost"),
    "python_calamine": ("python-calamine",),
}
_NO_BEARING = {"stagewise", "pydantic", "pydantic_core", "markupsafe", "ruamel", *sys.stdlib_module_names}


@cache
def library_version(module: str) -> tuple[str, str] | None:
    for lookup in (lambda: _DISTRIBUTIONS.get(module, (module,)), lambda: _installed().get(module, ())):
        for distribution in lookup():
            with suppress(metadata.PackageNotFoundError):
                return _DISTRIBUTIONS.get(module, (distribution,))[-1], metadata.version(distribution)
    return None


@cache
def _installed() -> dict[str, list[str]]:
    return dict(metadata.packages_distributions())


def _short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _imports(source: bytes) -> set[str]:
    found = set()
    for package, names, module in _IMPORT.findall(source.decode(errors="replace")):
        found.add(package or module)
        if package.startswith("stagewise"):
            found.update(f"{package}.{name}" for name in re.findall(r"\b[a-z_]+\b", names))
    return found


class Code:
    """Reads each file once, so one Code is one moment's view."""

    def __init__(self, root: Path = Path()) -> None:
        self._root = root
        self._package = Path(str(resources.files("stagewise")))
        self._known: dict[tuple[tuple[str, ...], bool], tuple[dict[str, str], dict[str, str]]] = {}

    def of(self, modules: tuple[str, ...], user_code: bool) -> tuple[dict[str, str], dict[str, str]]:
        """Return a hash per source file, and a version per library."""
        if (modules, user_code) not in self._known:
            reached = self._reach(modules)
            files = {
                name: digest for module in reached for name, digest in self._modules.get(module, ({}, ()))[0].items()
            }
            tops = {module.partition(".")[0] for module in reached}
            if user_code:
                files |= {name: _short_hash(content) for name, content in self._user_files.items()}
                sources = (content for name, content in self._user_files.items() if name.endswith(".py"))
                tops |= {module.partition(".")[0] for content in sources for module in _imports(content)}
                tops -= {Path(name).parts[1].removesuffix(".py") for name in self._user_files}
            if "sklearn" in tops:
                tops |= {"numpy", "scipy"}
            libraries = dict(filter(None, map(library_version, tops - _NO_BEARING - {""})))
            self._known[modules, user_code] = dict(sorted(files.items())), dict(sorted(libraries.items()))
        return self._known[modules, user_code]

    def _reach(self, modules: Iterable[str]) -> set[str]:
        reached, waiting = set(), set(modules)
        while waiting:
            reached.add(module := waiting.pop())
            waiting |= self._modules.get(module, ({}, set[str]()))[1] - reached
        return reached

    @cached_property
    def _modules(self) -> dict[str, tuple[dict[str, str], set[str]]]:
        """Per module of the package, the hashes of its files and what it imports."""
        modules = {}
        for path in self._package.rglob("[!_]*.py"):
            source = path.read_bytes()
            name = f"stagewise/{path.relative_to(self._package).as_posix()}"
            files = {name: _short_hash(source)}
            if (assets := path.with_suffix("")).is_dir():  # a module's templates are in a folder of its name
                for asset in assets.iterdir():
                    if asset.is_file():
                        files[f"{name[:-3]}/{asset.name}"] = _short_hash(asset.read_bytes())
            modules[name[:-3].replace("/", ".")] = files, _imports(source)
        return modules

    @cached_property
    def _user_files(self) -> dict[str, bytes]:
        folder = self._root / USER_CODE
        names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
        return {
            f"{USER_CODE}/{name.as_posix()}": (folder / name).read_bytes()
            for name in names
            if name.parts[0] != "stagewise" and not any(part.startswith((".", "__pycache__")) for part in name.parts)
        }
