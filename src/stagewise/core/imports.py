"""Importing what params.yaml names: a library's class, or code under the project's `src/`."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import EXTENSION_SUFFIXES, SOURCE_SUFFIXES, ExtensionFileLoader, FileFinder, SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from stagewise.core.errors import StagewiseError, describe, suggest

USER_CODE = "src"


def module_of(path: str) -> str:
    """Return the module of `module.name` or `module:name`."""
    return path.replace(":", ".").rpartition(".")[0]


def import_object(path: str) -> Any:
    module_name = module_of(path)
    name = path[len(module_name) + 1 :]
    if not module_name:
        raise StagewiseError(f"{path!r} is not an import path. Write it as module.name.")
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        raise StagewiseError(
            f"Cannot import {path}: there is no module {error.name!r}. Install its package, "
            f"or put your own module in {USER_CODE}/."
        ) from None
    except Exception as error:
        raise StagewiseError(f"Cannot import {path}: {describe(error)}. Correct {module_name}.") from None
    if not hasattr(module, name):
        public = [other for other in dir(module) if not other.startswith("_")]
        raise StagewiseError(f"{module_name} has no {name!r}. {suggest(name, public)}")
    return getattr(module, name)


class _FromSource(SourceFileLoader):
    """Neither reads nor writes bytecode, which Python trusts whenever its source has the same size and second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


@contextmanager
def project_code(root: Path) -> Iterator[None]:
    """Import from this project's `src/` as it is now, and from nowhere else that stamps do not track."""
    folder = (root / USER_CODE).resolve()
    before, path = set(sys.modules), sys.path[:]
    sys.path[:] = [str(folder), *(entry for entry in path if Path(entry).resolve() != root.resolve())]

    def finder(entry: str) -> FileFinder:
        if not Path(entry).is_relative_to(folder) or Path(entry).is_relative_to(folder / "stagewise"):
            raise ImportError
        return FileFinder(entry, (ExtensionFileLoader, EXTENSION_SUFFIXES), (_FromSource, SOURCE_SUFFIXES))

    def forget_finders() -> None:
        for entry in [entry for entry in sys.path_importer_cache if entry.startswith(str(folder))]:
            del sys.path_importer_cache[entry]

    forget_finders()
    sys.path_hooks.insert(0, finder)
    try:
        yield
    finally:
        sys.path[:] = path
        sys.path_hooks.remove(finder)
        forget_finders()
        for name in set(sys.modules) - before:
            file = getattr(sys.modules[name], "__file__", None) or ""
            if file.startswith(str(folder)) and name.partition(".")[0] != "stagewise":
                del sys.modules[name]
