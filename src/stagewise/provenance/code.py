"""The code and the libraries that a step runs, found by following imports from its script."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from importlib import resources
from pathlib import Path

from stagewise.core import paths
from stagewise.core.atomic import replacing
from stagewise.core.imports import USER_CODE
from stagewise.core.versions import library_version
from stagewise.provenance.syntax import Syntax, scan, short_hash

SCANNED = f"{paths.SCRATCH}/scanned.json"
# These word messages, check params or hand work around, and change no result.
_NO_BEARING = {
    *(
        "stagewise.core.errors",
        "stagewise.core.job",
        "stagewise.core.imports",
        "stagewise.core.atomic",
        "stagewise.core.versions",
        "stagewise.core.cores",
    ),
    *("stagewise", "pydantic", "pydantic_core", "markupsafe", "ruamel", *sys.stdlib_module_names),
}


@dataclass(frozen=True)
class Module:
    hashes: dict[str, str]  # of its source and templates
    imports: list[str]
    paths: list[str]  # where the user's code may be naming a file


@dataclass(frozen=True)
class Reached:
    hashes: dict[str, str]
    libraries: dict[str, str]
    paths: list[str]

    @property
    def user_hashes(self) -> dict[str, str]:
        return {name: digest for name, digest in self.hashes.items() if name.startswith(f"{USER_CODE}/")}


class Code:
    """Reads each file once, so one Code is one moment's view."""

    def __init__(self, root: Path = Path()) -> None:
        self._root = root
        self._installed = Path(str(resources.files("stagewise"))).parent
        self.of = cache(self._of)
        self._module = cache(self._find)
        self._is_folder = cache(lambda name: (root / USER_CODE / name).is_dir())
        self._scanned: dict[str, Syntax] = {}
        with suppress(OSError, ValueError, TypeError):
            self._scanned = {key: Syntax(**each) for key, each in json.loads((root / SCANNED).read_bytes()).items()}
        self._kept = set(self._scanned)

    def remember(self) -> None:
        """Keep what was scanned, which is most of the time of a run with nothing to do."""
        if self._scanned.keys() != self._kept:
            with suppress(OSError), replacing(self._root / SCANNED) as partial:
                partial.write_text(json.dumps({key: asdict(each) for key, each in self._scanned.items()}))

    def imports_of(self, script: Path) -> list[str]:
        return self._scan(script.read_bytes(), "").imports

    def _of(self, script: Path | None, imports: Sequence[str]) -> Reached:
        hashes, named, outside = dict[str, str](), set[str](), set[str]()
        waiting, seen = list(imports), set[str]()
        if script:
            syntax = self._scan(script.read_bytes(), "")
            hashes[f"scripts/{script.name}"] = syntax.digest
            waiting += syntax.imports
        while waiting:
            if (name := waiting.pop()) in seen:
                continue
            seen.add(name)
            if name.startswith("stagewise.") and name in _NO_BEARING:
                continue
            if module := self._module(name):
                hashes |= module.hashes
                named.update(module.paths)
                waiting += module.imports
            elif "." not in name and not self._is_folder(name):
                outside.add(name)
            if package := name.rpartition(".")[0]:  # which runs too
                waiting.append(package)
        if "sklearn" in outside:
            outside |= {"numpy", "scipy"}
        libraries = dict(filter(None, map(library_version, outside - _NO_BEARING)))
        return Reached(dict(sorted(hashes.items())), dict(sorted(libraries.items())), sorted(named))

    def _find(self, name: str) -> Module | None:
        ours = name.partition(".")[0] == "stagewise"
        folder, stem = self._installed if ours else self._root / USER_CODE, name.replace(".", "/")
        file = next((each for each in (f"{stem}/__init__.py", f"{stem}.py") if _is_file(folder / each)), None)
        if file is None:
            return None
        source = (folder / file).read_bytes()
        syntax = self._scan(source, file.rpartition("/")[0].replace("/", "."))
        if not ours:
            # Every byte of the user's code counts, since it may read its own docstrings.
            beside = (Path(USER_CODE, file).parent, Path(), Path("data/raw"), Path("data"))
            named = [(each / path).as_posix() for path in syntax.paths for each in beside]
            return Module({f"{USER_CODE}/{file}": short_hash(source)}, syntax.imports, named)
        hashes = {file: syntax.digest}
        if file == f"{stem}.py":
            hashes |= dict(_templates(folder, stem))
        return Module(hashes, syntax.imports, [])

    def _scan(self, source: bytes, package: str) -> Syntax:
        key = f"{sys.implementation.cache_tag} {package} {short_hash(source)}"
        if key not in self._scanned:
            self._scanned[key] = scan(source, package)
        return self._scanned[key]


def _is_file(path: Path) -> bool:
    # A file system that ignores case would take the class `Dataset` for the module `dataset`.
    return path.is_file() and path.name in (each.name for each in path.parent.iterdir())


def _templates(folder: Path, stem: str) -> Iterator[tuple[str, str]]:
    """Yield the hashes of a module's templates, which are in a folder of its name."""
    for path in (folder / stem).glob("*.*"):
        yield f"{stem}/{path.name}", short_hash(path.read_bytes())
